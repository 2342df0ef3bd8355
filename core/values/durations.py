"""One length of time, as seconds. Exported Python files hold a copy, so it needs no library."""

import re
import unicodedata
from decimal import Decimal

_COUNT = r"([0-9]{1,24}(?:\.[0-9]{1,24})?)"
_UNITS = ("d|days?|天", "h|hrs?|hours?|小时", "min|mins|minutes?|分钟?", "s|secs?|seconds?|秒")
_IN_WORDS = re.compile("".join(rf"(?:{_COUNT} ?(?:{unit}),? ?)?" for unit in _UNITS))
_IN_ISO = re.compile(rf"p(?:{_COUNT}d)?(?:t(?:{_COUNT}h)?(?:{_COUNT}m)?(?:{_COUNT}s)?)?")
AS_A_CLOCK = re.compile(
    r"(?:([0-9]{1,24}) days?,? \+?)?([0-9]{1,24}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?"
)
# Each has groups for days, hours, minutes and seconds.
DURATION_PATTERNS = (AS_A_CLOCK, _IN_WORDS, _IN_ISO)


def duration_of(text: str) -> float | None:
    """The seconds in 1 h 30 min, 1:30, 0 days 01:30:00 or PT1H30M, or else None."""
    plain = " ".join(unicodedata.normalize("NFKC", text[:100]).replace("−", "-").lower().split())
    body = plain.removeprefix("-")
    clock = AS_A_CLOCK.fullmatch(body)
    if not (match := clock or _IN_WORDS.fullmatch(body) or _IN_ISO.fullmatch(body)) or not any(
        match.groups()
    ):
        return None
    days, *rest = (
        Decimal(count or 0) * size for count, size in zip(match.groups(), (86400, 3600, 60, 1), strict=True)
    )
    if body != plain and clock and clock[1]:  # Python and pandas give the sign to the days alone.
        return float(sum(rest) - days)
    return float((days + sum(rest)) * (1 if body == plain else -1))
