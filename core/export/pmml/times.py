"""Fields that read dates, times and durations from text, by the patterns that Gainly itself uses.

PMML has types for dates, but JPMML refuses most layouts, and pypmml takes them for missing.
Here each layout is rewritten as a list of parts, such as @2024|12|31, and the rest is arithmetic.
"""

import re
from calendar import monthrange
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from gainly.core.export.pmml.elements import Expression, Fields, apply, looked_up, or_else, total
from gainly.core.models.reading_steps import ReadDate
from gainly.core.values import durations, timestamps
from gainly.core.values.notations import DAY

_DAYS_TO_1970 = 719_469  # from the day before March of the year 0
_SECONDS = r"^(-?)([0-9]+\.?[0-9]*(?:e-?[0-9]+)?)$"
_PARTS_OF_A_DATE = ("year", "month", "day", "hour", "minute", "second", "half", "offset")
_MONTHS = {
    **{str(number): number for number in range(1, 13)},
    **{name[:3]: number for number, name in enumerate(timestamps.MONTHS, 1)},
    **{f"q{quarter}": 3 * quarter - 2 for quarter in range(1, 5)},
}


class Moment(NamedTuple):
    """Fields for a date. `seconds` is missing where the cell is; the others are then of no use."""

    seconds: Element
    parts: dict[str, Element]  # those that a column can be derived from


def _in_java(pattern: re.Pattern[str]) -> str:
    """A pattern for a whole text, with its groups numbered and not named."""
    numbered = re.sub(r"\(\?P<\w+>", "(", pattern.pattern)
    return "^" + re.sub(r"\(\?P=(\w+)\)", lambda name: f"\\{pattern.groupindex[name[1]]}", numbered) + "$"


def _date_rewrites(step: ReadDate) -> Iterator[tuple[str, str]]:
    """Yield each layout that the column may have, with its replacement."""
    day_first = step.notation.day_first
    for pattern in timestamps.DATE_PATTERNS:
        groups = {name: f"${number}" for name, number in pattern.groupindex.items()}
        if ("year" in groups) == (step.notation.shows == "time") or ("mark" in groups and day_first is None):
            continue
        if "mark" in groups:
            groups["day" if day_first else "month"] = groups["one"]
            groups["month" if day_first else "day"] = groups["other"]
        if "quarter" in groups:
            groups["month"] = "q" + groups["quarter"]
        groups["half"] += groups["noon"]
        groups = {"year": "1970", "month": "1", "day": "1"} | groups
        yield _in_java(pattern), "@" + "|".join(groups[name] for name in _PARTS_OF_A_DATE)


class _Parts:
    """The parts of a text. They are all 0 if it is missing or has no known layout, so that sums can run."""

    def __init__(self, fields: Fields, name: str, text: Element, rewrites: dict[str, str]) -> None:
        self._fields = fields
        self._name = name
        listed = apply("replace", apply("lowercase", or_else(text, "?")), r"(\s)\s+", "$1")
        for pattern, replacement in rewrites.items():
            listed = apply("replace", listed, pattern, replacement)
        listed = fields.text(f"{name} in parts", listed)
        self.has_layout = apply("matches", listed, r"^@[^|]*(\|[^|]*){7}$")
        self._listed = fields.text(
            f"{name} in parts, or none", apply("if", self.has_layout, listed, "@|||||||")
        )

    def text(self, position: int) -> Element:
        """A part with a 0 before it, so that it is never empty."""
        return apply("replace", self._listed, rf"^@(?:[^|]*\|){{{position}}}([^|]*).*$", "0$1")

    def number(self, position: int, part: str) -> Element:
        return self._fields.number(f"{self._name}: {part}", apply("replace", self.text(position), ",", "."))


def _floor_of(number: Expression, divisor: float) -> Element:
    return apply("floor", apply("/", number, divisor))


def _days_since_year_0(fields: Fields, name: str, year: Element, month: Element, day: Element) -> Element:
    """Years are counted from March, so that a leap day comes last."""
    years = apply("if", apply("lessOrEqual", month, 2), apply("-", year, 1), year)
    years = fields.number(f"{name}: years from March", years)
    leap_days = apply("-", total(_floor_of(years, 4), _floor_of(years, 400)), _floor_of(years, 100))
    months = apply("modulo", total(month, 9), 12)
    days = total(apply("*", years, 365), leap_days, _floor_of(total(apply("*", months, 153), 2), 5), day)
    return fields.number(f"{name}: days", days)


def read_date(fields: Fields, name: str, text: Element, step: ReadDate) -> Moment:
    # A loader may have made the number 20241231.0 of a date.
    rewrites = {r"^([0-9]{8})\.0$": "$1", **dict(_date_rewrites(step))}
    parts = _Parts(fields, name, text, rewrites)
    written_year = parts.number(0, "year as written")
    century = step.notation.first_year or 1969
    in_century = total(century, apply("modulo", total(written_year, 100 - century % 100), 100))
    year = fields.number(
        f"{name}: year", apply("if", apply("lessThan", written_year, 100), in_century, written_year)
    )
    month_name = apply("replace", parts.text(1), "^0*([0-9]+|q[1-4]|[a-z]{3})[a-z]*$", "$1")
    month_name = fields.text(f"{name}: month as written", month_name)
    numbers = {word: str(number) for word, number in _MONTHS.items()}
    lengths = {word: str(monthrange(2000, number)[1]) for word, number in _MONTHS.items()}
    known_month = fields.number(f"{name}: known month", looked_up(month_name, numbers, "double"))
    month = fields.number(f"{name}: month", or_else(known_month, 1))
    last_day = fields.number(f"{name}: last day", looked_up(month_name, lengths, "double"))
    day = parts.number(2, "day")
    written_hour = parts.number(3, "hour as written")
    is_afternoon = apply("matches", parts.text(6), "^0(p|下午)$")
    of_half_a_day = total(apply("modulo", written_hour, 12), apply("if", is_afternoon, 12, 0))
    is_of_a_day = apply("or", apply("equal", parts.text(6), "0"), apply("greaterThan", written_hour, 12))
    hour = fields.number(f"{name}: hour", apply("if", is_of_a_day, written_hour, of_half_a_day))
    minute = parts.number(4, "minute")
    second = parts.number(5, "second")

    days = _days_since_year_0(fields, name, year, month, day)
    midnight = apply("*", apply("-", days, _DAYS_TO_1970), DAY)
    seconds = total(midnight, apply("*", hour, 3600), apply("*", minute, 60), second)
    is_real = apply(
        "and",
        parts.has_layout,
        apply("greaterThan", day, 0),
        apply("lessOrEqual", day, or_else(last_day, 0)),
        apply("lessThan", hour, 24),
        apply("lessThan", minute, 60),
        apply("lessThan", second, 60),
        *[apply("equal", parts.text(7), "0")] * step.in_utc,
    )
    weekday = total(apply("modulo", total(days, 1), 7), 1)
    return Moment(
        fields.number(f"{name} in seconds", apply("if", is_real, seconds)),
        {"year": year, "month": month, "weekday": weekday, "hour": hour},
    )


def read_duration(fields: Fields, name: str, text: Element) -> Element:
    """Read a duration as seconds. A bare number counts as seconds too."""
    rewrites = {_SECONDS: "@$1||||$2|||"}
    for pattern in durations.DURATION_PATTERNS:
        is_clock = "clock" if pattern is durations.AS_A_CLOCK else ""
        rewrites[f"^(-?){pattern.pattern}$"] = f"@$1|$2|$3|$4|$5|{is_clock}||"
    parts = _Parts(fields, name, text, rewrites)
    days = apply("*", parts.number(1, "days"), DAY)
    hours = apply("*", parts.number(2, "hours"), 3600)
    rest = total(hours, apply("*", parts.number(3, "minutes"), 60), parts.number(4, "seconds"))
    # Python and pandas give the sign to the days alone.
    signs_days = apply("and", apply("equal", parts.text(5), "0clock"), apply("notEqual", parts.text(1), "0"))
    negative = apply("if", signs_days, apply("-", rest, days), apply("*", total(days, rest), -1))
    seconds = apply("if", apply("equal", parts.text(0), "0-"), negative, total(days, rest))
    return fields.number(f"{name} in seconds", apply("if", parts.has_layout, seconds))
