"""Tell which of two classes is the event: the thing that happened, or that a test looks for."""

import re

# Pairs of which the first is the event. Short labels mean this only beside their partner.
_PAIRS = {("1", "0"), ("1", "-1"), ("+1", "-1"), ("y", "n"), ("t", "f"), ("+", "-"), ("left", "stayed")}
_EVENT = re.compile(
    r"yes|true|pos(itive)?|present|event|case|dead|died|death|ill|sick|churn(ed)?|fraud|是|有|阳性"
)
_NO_EVENT = re.compile(r"false|neg(ative)?|absent|none|normal|healthy|well|alive|benign|control|否|阴性|正常")
_NEGATED = re.compile(r"(no|not|non|without|never)(\b|_).*|[无非未不没].*")
_NEGATING_PREFIXES = ("no", "not", "non")


def _plain(label: str) -> str:
    return re.sub(r"(?<=\d)\.0+$", "", label.casefold())


def _is_the_event(label: str, other: str) -> bool:
    other_negates_it = any(other == prefix + label for prefix in _NEGATING_PREFIXES)
    other_is_no_event = _NO_EVENT.fullmatch(other) or _NEGATED.fullmatch(other)
    return bool((label, other) in _PAIRS or _EVENT.fullmatch(label) or other_negates_it or other_is_no_event)


def event_among(first: str, second: str) -> str | None:
    """Give the label that names the event, as "yes", "1" and "CAD" beside "No CAD" do. If in doubt, None."""
    is_first = _is_the_event(_plain(first), _plain(second))
    is_second = _is_the_event(_plain(second), _plain(first))
    if is_first == is_second:
        return None
    return first if is_first else second
