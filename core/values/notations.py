"""How a column's numbers are written: bare, with a unit, as dates or as durations."""

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Literal

from gainly.core.values.durations import duration_of
from gainly.core.values.numbers import shown, spelled
from gainly.core.values.timestamps import moment_of, moment_parts

DAY = 86_400  # seconds
_LONGEST_DURATION = 1e20  # A longer duration is written as bare seconds.
_EPOCH = datetime(1970, 1, 1)
# The range of `datetime`, in seconds since 1970.
_EARLIEST = (datetime.min - _EPOCH).total_seconds()
_LATEST = (datetime(9999, 12, 31, 23, 59, 59) - _EPOCH).total_seconds()
_UNSPACED_SUFFIXES = ("", "%", "‰", "元", "円")


class Written(float):
    """A date or a duration in a recipe or a model. It counts as its seconds, and is saved as its text."""

    text: str


class Moment(Written):
    """A date or a time of day."""


class Duration(Written):
    """A length of time."""


def parse_duration(text: str) -> Duration | None:
    """Parse a duration as seconds that remember their text, or return None."""
    if (seconds := duration_of(text)) is None:
        return None
    duration = Duration(seconds)
    duration.text = text
    return duration


def parse_moment_or_duration(text: str) -> Written | None:
    """Parse a date, a time of day or a duration, or return None."""
    moment = parse_moment(text)
    return parse_duration(text) if moment is None else moment


def parse_moment(text: str) -> Moment | None:
    """Parse a date or time in any unambiguous layout, or return None. Bare digits are a number."""
    parts = {} if text.isdigit() else moment_parts(text)
    if "mark" in parts or (seconds := moment_of(parts, to_utc=True)) is None:
        return None
    moment = Moment(seconds)
    moment.text = text
    return moment


def as_datetime(seconds: float) -> datetime:
    """Turn seconds since 1970 into a datetime, clipped to the years 1 to 9999."""
    return _EPOCH + timedelta(seconds=min(max(seconds, _EARLIEST), _LATEST))


@dataclass(frozen=True)
class Notation:
    """How a column's numbers are written: bare, or with a unit before or after them, as in $5 and 5%.

    Dates and durations have subclasses.
    """

    prefix: str = ""
    suffix: str = ""

    @property
    def unit(self) -> str:
        return self.prefix or self.suffix

    @property
    def is_share(self) -> bool:
        return self.suffix in ("%", "‰")

    def _with_unit(self, text: str) -> str:
        """Add the unit to a written number. The sign stays in front, as in -$5."""
        digits = text.lstrip("-−")
        sign = text[: len(text) - len(digits)]
        before = f"{self.prefix} " if self.prefix[-1:].isalpha() else self.prefix
        after = self.suffix if self.suffix in _UNSPACED_SUFFIXES else f" {self.suffix}"
        return f"{sign}{before}{digits}{after}"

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
        """Write a number for the screen, with its unit. Thousands are grouped, except in a likely year."""
        return spelled(number) if self._could_be_a_year(number) else self._grouped(number)

    def _could_be_a_year(self, number: float) -> bool:
        return not self.unit and 1800 <= number <= 2100

    def _grouped(self, number: float) -> str:
        return self._with_unit(shown(number))

    def showing_together(self, numbers: Iterable[float]) -> Callable[[float], str]:
        """Choose how to show numbers that stand side by side. They count as years only if all could be."""
        finite = filter(math.isfinite, numbers)
        return self.shown if all(map(self._could_be_a_year, finite)) else self._grouped

    def as_dict(self) -> dict[str, Any]:
        """Give the fields that are set, for storing. `notation_from` reads them back."""
        return {key: value for key, value in asdict(self).items() if value not in ("", None)}


@dataclass(frozen=True)
class DateNotation(Notation):
    """How a column's dates or times are read and written. Its numbers are seconds since 1970."""

    shows: Literal["date", "datetime", "time"] = "date"
    is_utc: bool = False  # The times were converted to UTC, and are written with "UTC" after them.
    # The separator and the order of a layout such as 05/03/2024, if the column has one.
    mark: Literal["/", ".", "-"] | None = None
    day_first: bool | None = None
    first_year: int | None = None  # of the hundred years in which those of two digits lie
    has_zone: bool | None = None  # Some times name a zone, but all count by the clock as written.
    to_utc: bool | None = None  # Models of formats 1 and 2 count a time with a zone in UTC.

    @property
    def example(self) -> str | None:
        """The last day of 2024 in the column's own layout, if it has one."""
        fields = ("31", "12", "2024") if self.day_first else ("12", "31", "2024")
        return self.mark and self.mark.join(fields)

    def spelled(self, number: float) -> str:
        if math.isinf(number):
            return spelled(number)
        moment = as_datetime(number)
        text = moment.isoformat(" ", "auto" if moment.second or moment.microsecond else "minutes")
        if self.shows == "time" and 0 <= number < DAY:
            return text.partition(" ")[2]
        return text.removesuffix(" 00:00") if self.shows == "date" else text

    def stored(self, number: float) -> float | str:
        return self.spelled(number) if _EARLIEST <= number <= _LATEST else float(number)

    def written(self, number: float) -> str:
        text = self.spelled(number)
        return f"{text} UTC" if self.is_utc and math.isfinite(number) else text

    def shown(self, number: float) -> str:
        return self.written(number)

    def showing_together(self, numbers: Iterable[float]) -> Callable[[float], str]:
        return self.shown

    def cut_near(self, wanted: float, below: float, above: float) -> float:
        """The roundest moment near `wanted` that separates `below` from `above`."""
        for step in (DAY, 3600, 60, 1):
            for cut in (wanted // step * step, (wanted // step + 1) * step):
                if below <= cut < above:
                    return cut
        return below


@dataclass(frozen=True)
class DurationNotation(Notation):
    """How a column's durations are written, as in 1 h 30 min. Its numbers are seconds."""

    shows: Literal["duration"] = "duration"

    def spelled(self, number: float) -> str:
        if not abs(number) < _LONGEST_DURATION:
            return spelled(number)
        seconds_left = Decimal(repr(abs(float(number))))
        parts = []
        for unit, size in (("d", DAY), ("h", 3600), ("min", 60)):
            count, seconds_left = divmod(seconds_left, size)
            if count:
                parts.append(f"{count:f} {unit}")
        if seconds_left or not parts:
            parts.append(f"{seconds_left.normalize():f} s")
        sign = "-" if number < 0 else ""
        return sign + " ".join(parts)

    def written(self, number: float) -> str:
        return self.spelled(number)

    def shown(self, number: float) -> str:
        return self.spelled(number).replace("-", "−")

    def showing_together(self, numbers: Iterable[float]) -> Callable[[float], str]:
        return self.shown


PLAIN = Notation()
DURATIONS = DurationNotation()


def notation_from(keys: dict[str, Any]) -> Notation:
    """Rebuild a notation from the fields that `Notation.as_dict` gave."""
    if keys.get("shows") == DURATIONS.shows:
        return DURATIONS
    return DateNotation(**keys) if "shows" in keys else Notation(**keys)
