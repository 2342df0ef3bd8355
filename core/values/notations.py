"""How a column's numbers are written: bare, with a unit, as dates or as durations."""

import math
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Literal

from gainly.core.values.durations import duration_of
from gainly.core.values.numbers import shown, spelled
from gainly.core.values.timestamps import moment_of, moment_parts

DAY = 86_400
_LONGEST = 1e20  # A longer duration is written as bare seconds.
_EPOCH = datetime(1970, 1, 1)
_FIRST, _LAST = (
    (moment - _EPOCH).total_seconds() for moment in (datetime.min, datetime(9999, 12, 31, 23, 59, 59))
)


class Written(float):
    """A date or a duration in a recipe or a model. It counts as its seconds, and is saved as its text."""

    text: str


class Moment(Written):
    """A date or a time of day."""


class Duration(Written):
    """A length of time."""


def duration_in(text: str) -> Duration | None:
    if (seconds := duration_of(text)) is None:
        return None
    duration = Duration(seconds)
    duration.text = text
    return duration


def seconds_in(text: str) -> Written | None:
    """Parse a date, a time of day or a duration, or return None."""
    moment = moment_in(text)
    return duration_in(text) if moment is None else moment


def moment_in(text: str) -> Moment | None:
    """Parse a date or time in any unambiguous layout, or return None. Bare digits are a number."""
    parts = {} if text.isdigit() else moment_parts(text)
    if "mark" in parts or (seconds := moment_of(parts, to_utc=True)) is None:
        return None
    moment = Moment(seconds)
    moment.text = text
    return moment


def as_datetime(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=min(max(seconds, _FIRST), _LAST))


@dataclass(frozen=True)
class Notation:
    prefix: str = ""
    suffix: str = ""

    @property
    def unit(self) -> str:
        return self.prefix or self.suffix

    @property
    def is_share(self) -> bool:
        return self.suffix in ("%", "‰")

    def _with_unit(self, text: str) -> str:
        digits = text.lstrip("-−")
        before = self.prefix + " " * self.prefix[-1:].isalpha()
        after = " " * (self.suffix not in ("", "%", "‰", "元", "円")) + self.suffix
        return f"{text[: len(text) - len(digits)]}{before}{digits}{after}"

    def spelled(self, number: float) -> str:
        """Write a number for paths and labels, from which it is read back."""
        return spelled(number)

    def stored(self, number: float) -> float | str:
        """The value that stands for a number in JSON."""
        return float(number)

    def written(self, number: float) -> str:
        """Write a number for a file that people read."""
        return self._with_unit(spelled(number)) if math.isfinite(number) else spelled(number)

    def shown(self, number: float) -> str:
        could_be_a_year = not self.unit and 1800 <= number <= 2100
        return spelled(number) if could_be_a_year else self._with_unit(shown(number))

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value not in ("", None)}


@dataclass(frozen=True)
class DateNotation(Notation):
    shows: Literal["date", "datetime", "time"] = "date"
    is_utc: bool = False
    # Of a layout such as 05/03/2024, if the column has one.
    mark: Literal["/", ".", "-"] | None = None
    day_first: bool | None = None
    first_year: int | None = None  # of the hundred years in which those of two digits lie
    has_zone: bool | None = None
    to_utc: bool | None = None  # Models of formats 1 and 2 count a time with a zone in UTC.

    @property
    def example(self) -> str | None:
        """The last day of 2024 in the column's own layout, if it has one."""
        return self.mark and self.mark.join(("31", "12", "2024") if self.day_first else ("12", "31", "2024"))

    def spelled(self, number: float) -> str:
        if math.isinf(number):
            return spelled(number)
        moment = as_datetime(number)
        text = moment.isoformat(" ", "auto" if moment.second or moment.microsecond else "minutes")
        if self.shows == "time" and 0 <= number < DAY:
            return text[11:]
        return text.removesuffix(" 00:00") if self.shows == "date" else text

    def stored(self, number: float) -> float | str:
        return self.spelled(number) if _FIRST <= number <= _LAST else float(number)

    def written(self, number: float) -> str:
        return self.spelled(number) + " UTC" * (self.is_utc and math.isfinite(number))

    def shown(self, number: float) -> str:
        return self.written(number)

    def cut_near(self, wanted: float, below: float, above: float) -> float:
        """The roundest moment near `wanted` that separates `below` from `above`."""
        for step in (DAY, 3600, 60, 1):
            for cut in (wanted // step * step, (wanted // step + 1) * step):
                if below <= cut < above:
                    return cut
        return below


@dataclass(frozen=True)
class DurationNotation(Notation):
    shows: Literal["duration"] = "duration"

    def spelled(self, number: float) -> str:
        if not abs(number) < _LONGEST:
            return spelled(number)
        left = Decimal(repr(abs(float(number))))
        parts = []
        for unit, size in (("d", DAY), ("h", 3600), ("min", 60)):
            count, left = divmod(left, size)
            parts += [f"{count:f} {unit}"] * bool(count)
        parts += [f"{left.normalize():f} s"] * bool(left or not parts)
        return "-" * bool(number < 0) + " ".join(parts)

    def written(self, number: float) -> str:
        return self.spelled(number)

    def shown(self, number: float) -> str:
        return self.spelled(number).replace("-", "−")


PLAIN = Notation()
DURATIONS = DurationNotation()


def notation_from(keys: dict[str, Any]) -> Notation:
    """The inverse of `as_dict`."""
    if keys.get("shows") == DURATIONS.shows:
        return DURATIONS
    return DateNotation(**keys) if "shows" in keys else Notation(**keys)
