"""Properties and other values that are computed once for each object."""

import functools
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, TypeVar, cast

__all__ = ["cached_property", "kept_with"]
Value = TypeVar("Value")
_MOST_KEPT = 16  # values for one owner; one more clears them all
_ABSENT = object()

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        """A lock-free cached property. Python 3.11's shared lock would let one large table stall everyone."""

        def __get__(self, instance: object, owner: type | None = None) -> object:
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


def kept_with(owner: object, key: Hashable, make: Callable[[], Value]) -> Value:
    """Call `make` once, and keep its result on `owner` for later calls with the same key.

    The owner must never change, and the key must hold everything else that the result depends on.
    """
    kept = vars(owner).setdefault("_kept", {})
    value = kept.get(key, _ABSENT)
    if value is _ABSENT:
        if len(kept) >= _MOST_KEPT:
            kept.clear()
        value = kept[key] = make()
    return cast(Value, value)
