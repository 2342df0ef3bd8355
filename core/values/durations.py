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
_SECONDS_PER_UNIT = (86400, 3600, 60, 1)


def duration_of(text: str) -> float | None:
    """Parse a duration such as 1 h 30 min, 1:30, 0 days 01:30:00 or PT1H30M as seconds, or give None."""
    plain = " ".join(unicodedata.normalize("NFKC", text[:100]).replace("−", "-").lower().split())
    is_negative = plain.startswith("-")
    unsigned = plain.removeprefix("-")
    clock = AS_A_CLOCK.fullmatch(unsigned)
    match = clock or _IN_WORDS.fullmatch(unsigned) or _IN_ISO.fullmatch(unsigned)
    if not match or not any(match.groups()):
        return None
    from_days, *from_smaller_units = (
        Decimal(count or 0) * size for count, size in zip(match.groups(), _SECONDS_PER_UNIT, strict=True)
    )
    if is_negative and clock and clock[1]:  # Python and pandas give the sign to the days alone.
        return float(sum(from_smaller_units) - from_days)
    sign = -1 if is_negative else 1
    return float((from_days + sum(from_smaller_units)) * sign)
