"""A bounded store of finished work, so that a change redoes only what depends on it."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

Value = TypeVar("Value")
_ENTRY_BYTES = 4_000


def _size(value: object) -> int:
    if isinstance(value, tuple) and not hasattr(value, "nbytes"):
        return sum(_size(part) for part in value)
    return int(getattr(value, "nbytes", 0))


@dataclass
class _Store:
    budget: int
    used: int = 0
    entries: OrderedDict[Hashable, tuple[Any, int]] = field(default_factory=OrderedDict)
    in_use: WeakValueDictionary[Hashable, Any] = field(default_factory=WeakValueDictionary)
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True)
class Memo:
    """A view of the store under a key prefix. Keys must name everything that the value depends on."""

    store: _Store | None = None
    prefix: tuple[Hashable, ...] = ()

    @classmethod
    def holding(cls, budget_bytes: int) -> "Memo":
        return cls(_Store(budget_bytes))

    def under(self, *key: Hashable) -> "Memo":
        return Memo(self.store, self.prefix + key)

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """The value for `key`. Past the budget the oldest values are forgotten, unless still in use."""
        store, key = self.store, (self.prefix, key)
        if store is None:
            return compute()
        with store.lock:
            if key in store.entries:
                store.entries.move_to_end(key)
                return cast(Value, store.entries[key][0])
            if (held := store.in_use.get(key)) is not None:
                return cast(Value, held)
        value = compute()
        size = _size(value) + _ENTRY_BYTES
        with store.lock:
            with suppress(TypeError):  # A tuple or a list takes no weak reference.
                store.in_use[key] = value
            if key not in store.entries and size <= store.budget:
                store.entries[key] = value, size
                store.used += size
            while store.used > store.budget:
                store.used -= store.entries.popitem(last=False)[1][1]
        return value


FORGETFUL = Memo()
