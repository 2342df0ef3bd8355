"""One date or time, as seconds since 1970. Exported Python files hold a copy, so it needs no library."""

import re
import unicodedata
from datetime import datetime

MONTHS = [
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
]
# Zones by name, with their hours east of UTC. Forms write them after a time.
ZONES = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "ast": -4}
ZONES |= {"bst": 1, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "kst": 9}
ZONES |= {"sgt": 8, "hkt": 8, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_MONTH_NAME = r"(?P<month>[a-z]{3,9})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
# `half` is the a or p of a.m. and p.m., and `noon` is the Chinese word for either.
_CLOCK = (
    r"(?P<noon>[上下]午)? ?(?P<hour>\d\d?)[:时](?P<minute>\d\d)分?(?::?(?P<second>\d\d(?:[.,]\d+)?)秒?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?"
    rf"(?P<zone>(?:z|utc|gmt)?(?P<offset>(?:[+-]\d\d|(?<=[ct])[+-]\d)(?::?\d\d)?)?|{'|'.join(ZONES)})"
)
_DATES = (
    # 2024-12-31, 2024/dec/31, 2024年12月31日
    r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?|[a-z]{3}) ?[-/.月] ?(?P<day>\d\d?) ?[日号]?",
    # 31/12/2024, 12-31-24. Only the whole column can tell which of `one` and `other` is the day.
    r"(?P<one>\d\d?)(?P<mark>[-/.]) ?(?P<other>\d\d?)(?P=mark) ?(?P<year>\d{4}|\d\d)",
    # tue, 31st dec 2024
    rf"{_WEEKDAY}{_DAY}[- /]?{_MONTH_NAME},?[- /]?(?P<year>\d{{4}}|\d\d)",
    # december 31, 2024
    rf"{_WEEKDAY}{_MONTH_NAME}[- ]{_DAY},?[- ](?P<year>\d{{4}})",
    # dec 2024
    rf"{_MONTH_NAME}[- ](?P<year>\d{{4}})",
    # 2024-12, 2024年12月
    r"(?P<year>(?:1[89]|2[01])\d\d)(?:-(?=\d\d$)|年)(?P<month>\d\d?)月?",
    # 20241231
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    # 2024-q4
    r"(?P<year>(?:1[89]|2[01])\d\d)[- ]?q(?P<quarter>[1-4])",
)
_LAYOUTS = [*(rf"{date}(?:(?:t|,? (?:at )?|(?<=日)){_CLOCK})?" for date in _DATES), _CLOCK]
DATE_PATTERNS = [re.compile(layout, re.ASCII) for layout in _LAYOUTS]
_USUAL_FIRST_YEAR = 1969  # So 69 is 1969, and 68 is 2068.


def moment_parts(text: str) -> dict[str, str]:
    """Split a date or time into named fields, such as "year" and "hour". Other text gives an empty dict.

    A date such as 05/03/2024 has "one", "mark" and "other" in place of "day" and "month".
    """
    plain = " ".join(unicodedata.normalize("NFKC", text[:80]).lower().split())
    for pattern in DATE_PATTERNS:
        if match := pattern.fullmatch(plain):
            return {name: part for name, part in match.groupdict().items() if part}
    return {}


def _month_number(written: str) -> int:
    if written.isdigit():
        return int(written)
    return [name.startswith(written) for name in MONTHS].index(True) + 1


def _offset_of(parts: dict[str, str]) -> str:
    """Write a time's zone as ISO 8601 does, such as +02 for GMT+2. Without a zone, give Z."""
    if parts.get("zone") in ZONES:
        return f"{ZONES[parts['zone']]:+03}"
    return re.sub(r"^([+-])(\d)((:?\d\d)?)$", r"\g<1>0\2\3", parts.get("offset", "Z"))


def moment_of(
    parts: dict[str, str], day_first: bool = False, first_year: int | None = None, to_utc: bool = False
) -> float | None:
    """Turn the fields from `moment_parts` into seconds since 1970, or None if they make no valid moment.

    The clock counts as written, whatever its zone, unless `to_utc` is set. A time with no date is on
    1970-01-01. A year of two digits lies in the hundred years from `first_year`.
    """
    day = parts.get("day", "1")
    first_month_of_quarter = 3 * int(parts.get("quarter", "1")) - 2
    month = parts.get("month", str(first_month_of_quarter))
    if "mark" in parts:
        day, month = (parts["one"], parts["other"]) if day_first else (parts["other"], parts["one"])
    year = int(parts.get("year", "1970"))
    hour = int(parts.get("hour", "0"))
    if len(parts.get("year", "")) == 2:
        earliest = first_year or _USUAL_FIRST_YEAR
        year = earliest + (year - earliest) % 100
    half_of_day = parts.get("half") or parts.get("noon")
    if half_of_day and hour <= 12:
        hour %= 12
        if half_of_day in ("p", "下午"):
            hour += 12
    offset = _offset_of(parts) if to_utc else "Z"
    clock = f"{hour:02}:{parts.get('minute', '00')}:{parts.get('second', '00')}{offset}"
    try:
        moment = datetime.fromisoformat(f"{year:04}-{_month_number(month):02}-{int(day):02}T{clock}")
    except ValueError:
        return None
    return moment.timestamp() if parts else None
