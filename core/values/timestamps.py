"""One date or time, as seconds since 1970. Exported Python files hold a copy, so it needs no library."""

import re
import unicodedata
from datetime import datetime

MONTHS = [
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
]
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_NAME = r"(?P<month>[a-z]{3,9})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_CLOCK = (
    r"(?P<noon>[上下]午)? ?(?P<hour>\d\d?)[:时](?P<minute>\d\d)分?(?::?(?P<second>\d\d(?:[.,]\d+)?)秒?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>(?:z|utc|gmt)?(?P<offset>[+-]\d\d(?::?\d\d)?)?)"
)
_DATES = (
    r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?|[a-z]{3}) ?[-/.月] ?(?P<day>\d\d?) ?[日号]?",
    r"(?P<one>\d\d?)(?P<mark>[-/.]) ?(?P<other>\d\d?)(?P=mark) ?(?P<year>\d{4}|\d\d)",
    rf"{_WEEKDAY}{_DAY}[- /]?{_NAME},?[- /]?(?P<year>\d{{4}}|\d\d)",
    rf"{_WEEKDAY}{_NAME}[- ]{_DAY},?[- ](?P<year>\d{{4}})",
    rf"{_NAME}[- ](?P<year>\d{{4}})",
    r"(?P<year>(?:1[89]|2[01])\d\d)(?:-(?=\d\d$)|年)(?P<month>\d\d?)月?",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    r"(?P<year>(?:1[89]|2[01])\d\d)[- ]?q(?P<quarter>[1-4])",
)
_LAYOUTS = [*(rf"{date}(?:(?:t|,? (?:at )?|(?<=日)){_CLOCK})?" for date in _DATES), _CLOCK]
DATE_PATTERNS = [re.compile(layout, re.ASCII) for layout in _LAYOUTS]


def moment_parts(text: str) -> dict[str, str]:
    """The fields of a date or time by name; empty if the text is not laid out as one."""
    plain = " ".join(unicodedata.normalize("NFKC", text[:80]).lower().split())
    for pattern in DATE_PATTERNS:
        if match := pattern.fullmatch(plain):
            return {name: part for name, part in match.groupdict().items() if part}
    return {}


def _month(written: str) -> int:
    if written.isdigit():
        return int(written)
    return [name.startswith(written) for name in MONTHS].index(True) + 1


def moment_of(
    parts: dict[str, str], day_first: bool = False, first_year: int | None = None, to_utc: bool = False
) -> float | None:
    """Seconds since 1970 by the clock as written, or None. A time with no date is on 1970-01-01.

    A year of two digits lies in the hundred years from `first_year`.
    """
    day = parts.get("day", "1")
    month = parts.get("month", str(3 * int(parts.get("quarter", "1")) - 2))
    if "mark" in parts:
        day, month = (parts["one"], parts["other"]) if day_first else (parts["other"], parts["one"])
    year = int(parts.get("year", "1970"))
    hour = int(parts.get("hour", "0"))
    if len(parts.get("year", "")) == 2:
        year = (first := first_year or 1969) + (year - first) % 100
    if (half := parts.get("half") or parts.get("noon")) and hour <= 12:
        hour = hour % 12 + 12 * (half in ("p", "下午"))
    offset = parts.get("offset", "Z") if to_utc else "Z"
    clock = f"{hour:02}:{parts.get('minute', '00')}:{parts.get('second', '00')}{offset}"
    try:
        moment = datetime.fromisoformat(f"{year:04}-{_month(month):02}-{int(day):02}T{clock}")
    except ValueError:
        return None
    return moment.timestamp() if parts else None
