"""Properties and other values that are computed once for each object."""

import functools
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, TypeVar, cast

__all__ = ["cached_property", "kept_with"]
Value = TypeVar("Value")
_MOST_KEPT = 16
_ABSENT = object()

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        """A lock-free cached property. Python 3.11's shared lock would let one large table stall everyone."""

        def __get__(self, instance: object, owner: type | None = None) -> object:
            return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))


def kept_with(owner: object, key: Hashable, make: Callable[[], Value]) -> Value:
    """What `make` gives, kept with an unchanging owner under a key of all else that it depends on."""
    kept = vars(owner).setdefault("_kept", {})
    if (found := kept.get(key, _ABSENT)) is _ABSENT:
        if len(kept) >= _MOST_KEPT:
            kept.clear()
        found = kept[key] = make()
    return cast(Value, found)
