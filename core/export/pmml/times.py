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
_BARE_SECONDS = r"^(-?)([0-9]+\.?[0-9]*(?:e-?[0-9]+)?)$"
# Every list has eight parts. In a date, "half" is the half of the day, and "offset" that of the time zone.
_PARTS_OF_A_DATE = ("year", "month", "day", "hour", "minute", "second", "half", "offset")
# In a duration, "clock" is that word if the text was like 1:30:00. The last two parts are left empty.
_PARTS_OF_A_DURATION = ("sign", "days", "hours", "minutes", "seconds", "clock")
_MONTHS = {
    **{str(number): number for number in range(1, 13)},
    **{name[:3]: number for number, name in enumerate(timestamps.MONTHS, 1)},
    **{f"q{quarter}": 3 * quarter - 2 for quarter in range(1, 5)},
}


class Moment(NamedTuple):
    """Fields for a date. `seconds` is missing where the cell is; the others are then of no use."""

    seconds: Element
    parts: dict[str, Element]  # those that a column can be derived from


def _java_pattern(pattern: re.Pattern[str]) -> str:
    """Rewrite a pattern for Java, so that it matches a whole text and its groups have no names."""
    numbered = re.sub(r"\(\?P<\w+>", "(", pattern.pattern)
    return "^" + re.sub(r"\(\?P=(\w+)\)", lambda name: f"\\{pattern.groupindex[name[1]]}", numbered) + "$"


def _date_rewrites(step: ReadDate) -> Iterator[tuple[str, str]]:
    """Yield the pattern of each layout that the column may have, with a replacement that lists its parts."""
    day_first = step.notation.day_first
    for pattern in timestamps.DATE_PATTERNS:
        groups = {name: f"${number}" for name, number in pattern.groupindex.items()}
        is_time_of_day = "year" not in groups
        if is_time_of_day != (step.notation.shows == "time"):
            continue
        if "mark" in groups and day_first is None:  # Nothing says which of 05/03 is the day.
            continue
        if "mark" in groups:
            groups["day" if day_first else "month"] = groups["one"]
            groups["month" if day_first else "day"] = groups["other"]
        if "quarter" in groups:
            groups["month"] = "q" + groups["quarter"]
        groups["half"] += groups["noon"]
        groups = {"year": "1970", "month": "1", "day": "1"} | groups
        yield _java_pattern(pattern), "@" + "|".join(groups[name] for name in _PARTS_OF_A_DATE)


class _Parts:
    """Splits the text of a date or a duration into its parts, which `order` names.

    They are all 0 if the text is missing or has no known layout, so that arithmetic on them cannot fail.
    """

    def __init__(
        self, fields: Fields, name: str, text: Element, rewrites: dict[str, str], order: tuple[str, ...]
    ) -> None:
        self._fields = fields
        self._name = name
        self._order = order
        listed = apply("replace", apply("lowercase", or_else(text, "?")), r"(\s)\s+", "$1")
        for pattern, replacement in rewrites.items():
            listed = apply("replace", listed, pattern, replacement)
        listed = fields.text(f"{name} in parts", listed)
        self.has_layout = apply("matches", listed, r"^@[^|]*(\|[^|]*){7}$")
        self._listed = fields.text(
            f"{name} in parts, or none", apply("if", self.has_layout, listed, "@|||||||")
        )

    def text(self, part: str) -> Element:
        """Make an expression for a part's text, with a 0 before it so that it is never empty."""
        position = self._order.index(part)
        return apply("replace", self._listed, rf"^@(?:[^|]*\|){{{position}}}([^|]*).*$", "0$1")

    def number(self, part: str, title: str | None = None) -> Element:
        """Add a field with a part as a number. It is named after the part, unless it has a `title`."""
        digits = apply("replace", self.text(part), ",", ".")
        return self._fields.number(f"{self._name}: {title or part}", digits)


def _floor_of(number: Expression, divisor: float) -> Element:
    return apply("floor", apply("/", number, divisor))


def _days_since_year_0(fields: Fields, name: str, year: Element, month: Element, day: Element) -> Element:
    """Add a field that numbers a date's day. Years start in March here, so that a leap day comes last."""
    years = apply("if", apply("lessOrEqual", month, 2), apply("-", year, 1), year)
    years = fields.number(f"{name}: years from March", years)
    leap_days = apply("-", total(_floor_of(years, 4), _floor_of(years, 400)), _floor_of(years, 100))
    months = apply("modulo", total(month, 9), 12)  # since March
    # The days in that many months from March are (153 * months + 2) // 5.
    days = total(apply("*", years, 365), leap_days, _floor_of(total(apply("*", months, 153), 2), 5), day)
    return fields.number(f"{name}: days", days)


def read_date(fields: Fields, name: str, text: Element, step: ReadDate) -> Moment:
    """Add the fields that read a date or a time of day from text, as seconds since 1970."""
    # A loader may have made the number 20241231.0 of a date.
    rewrites = {r"^([0-9]{8})\.0$": "$1", **dict(_date_rewrites(step))}
    parts = _Parts(fields, name, text, rewrites, _PARTS_OF_A_DATE)
    written_year = parts.number("year", "year as written")
    # A year of two digits lies in the hundred years from `first_year`.
    first_year = step.notation.first_year or 1969
    in_century = total(first_year, apply("modulo", total(written_year, 100 - first_year % 100), 100))
    year = fields.number(
        f"{name}: year", apply("if", apply("lessThan", written_year, 100), in_century, written_year)
    )
    month_name = apply("replace", parts.text("month"), "^0*([0-9]+|q[1-4]|[a-z]{3})[a-z]*$", "$1")
    month_name = fields.text(f"{name}: month as written", month_name)
    numbers = {word: str(number) for word, number in _MONTHS.items()}
    lengths = {word: str(monthrange(2000, number)[1]) for word, number in _MONTHS.items()}
    known_month = fields.number(f"{name}: known month", looked_up(month_name, numbers, "double"))
    month = fields.number(f"{name}: month", or_else(known_month, 1))
    last_day = fields.number(f"{name}: last day", looked_up(month_name, lengths, "double"))
    day = parts.number("day")
    written_hour = parts.number("hour", "hour as written")
    is_afternoon = apply("matches", parts.text("half"), "^0(p|下午)$")
    from_12_hour_clock = total(apply("modulo", written_hour, 12), apply("if", is_afternoon, 12, 0))
    is_24_hour_clock = apply(
        "or", apply("equal", parts.text("half"), "0"), apply("greaterThan", written_hour, 12)
    )
    hour = fields.number(f"{name}: hour", apply("if", is_24_hour_clock, written_hour, from_12_hour_clock))
    minute = parts.number("minute")
    second = parts.number("second")

    days = _days_since_year_0(fields, name, year, month, day)
    midnight = apply("*", apply("-", days, _DAYS_TO_1970), DAY)
    seconds = total(midnight, apply("*", hour, 3600), apply("*", minute, 60), second)
    conditions = [
        parts.has_layout,
        apply("greaterThan", day, 0),
        apply("lessOrEqual", day, or_else(last_day, 0)),
        apply("lessThan", hour, 24),
        apply("lessThan", minute, 60),
        apply("lessThan", second, 60),
    ]
    if step.in_utc:  # An offset would have to be applied, so a text with one is refused.
        conditions.append(apply("equal", parts.text("offset"), "0"))
    is_real = apply("and", *conditions)
    weekday = total(apply("modulo", total(days, 1), 7), 1)  # Monday is 1.
    return Moment(
        fields.number(f"{name} in seconds", apply("if", is_real, seconds)),
        {"year": year, "month": month, "weekday": weekday, "hour": hour},
    )


def read_duration(fields: Fields, name: str, text: Element) -> Element:
    """Read a duration as seconds. A bare number counts as seconds too."""
    rewrites = {_BARE_SECONDS: "@$1||||$2|||"}
    for pattern in durations.DURATION_PATTERNS:
        clock = "clock" if pattern is durations.AS_A_CLOCK else ""
        rewrites[f"^(-?){pattern.pattern}$"] = f"@$1|$2|$3|$4|$5|{clock}||"
    parts = _Parts(fields, name, text, rewrites, _PARTS_OF_A_DURATION)
    days = apply("*", parts.number("days"), DAY)
    hours = apply("*", parts.number("hours"), 3600)
    rest = total(hours, apply("*", parts.number("minutes"), 60), parts.number("seconds"))
    # Python and pandas give the sign to the days alone.
    only_days_are_negative = apply(
        "and", apply("equal", parts.text("clock"), "0clock"), apply("notEqual", parts.text("days"), "0")
    )
    negative = apply("if", only_days_are_negative, apply("-", rest, days), apply("*", total(days, rest), -1))
    seconds = apply("if", apply("equal", parts.text("sign"), "0-"), negative, total(days, rest))
    return fields.number(f"{name} in seconds", apply("if", parts.has_layout, seconds))
