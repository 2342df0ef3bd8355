"""Lists of things, as a sentence has them."""

from collections.abc import Sequence

from gainly.core.i18n.messages import Listing, Message, in_context, joined, msg
from gainly.core.preparing.features import Feature

_MOST_NAMED = 15  # A longer list names its first items, and counts the rest.
_MOST_CLAUSES = 8
_BETWEEN_ITEMS = in_context("of things", ", ")


def listed(items: Sequence[object]) -> Message:
    """List some words as a sentence does: a, b and c."""
    if len(items) < 2 or len(items) > _MOST_NAMED:
        return msg("{items}", items=Listing(tuple(items), _MOST_NAMED, _BETWEEN_ITEMS))
    return msg("{items} and {last}", items=joined(items[:-1], _BETWEEN_ITEMS), last=items[-1])


def quoted_list(names: Sequence[str]) -> Message:
    return listed([msg("{text:q}", text=name) for name in names])


def titles(features: Sequence[Feature]) -> Message:
    return quoted_list([feature.title for feature in features])


def as_clauses(clauses: Sequence[Message]) -> Listing:
    return Listing(tuple(clauses), _MOST_CLAUSES, msg("; "))
