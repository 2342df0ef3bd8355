"""A key for any input of a stage. Equal keys mean equal values.

Whatever a stage is given or returns is never changed afterwards, so a large value is digested only once.
"""

import hashlib
import weakref
from collections.abc import Hashable
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

# By an object's id, a weak reference to it and its fingerprint.
_known: dict[int, tuple[weakref.ref[Any], Hashable]] = {}


def remember(value: object, key: Hashable) -> Hashable:
    """Make `key` the fingerprint of this very object for as long as it lives, and give the key back."""
    identity = id(value)
    known = _known  # The callback may run at exit, when the module's globals are gone.
    known[identity] = weakref.ref(value, lambda _: known.pop(identity, None)), key
    return key


def digest(key: Hashable) -> bytes:
    return hashlib.sha256(ascii(key).encode()).digest()


def fingerprint(value: object) -> Hashable:
    """Derive a cache key from a value.

    An object with a `cache_key` is known by that, and any other dataclass by the fields that it compares.
    """
    if value is None or isinstance(value, str | int | float):
        return value
    if entry := _known.get(id(value)):
        reference, remembered = entry
        if reference() is value:
            return remembered
    if isinstance(value, tuple | list):
        return tuple(map(fingerprint, value))
    if isinstance(value, dict):
        return "dict", tuple(map(fingerprint, value)), tuple(map(fingerprint, value.values()))
    if isinstance(value, frozenset):
        return "set", *sorted(value)
    if isinstance(value, np.ndarray):
        content = hashlib.sha256(np.ascontiguousarray(value).data).digest()
        return remember(value, (value.dtype.str, value.shape, content))
    if (key := getattr(value, "cache_key", None)) is not None:
        return remember(value, digest((type(value).__name__, key)))
    if is_dataclass(value):
        parts = [fingerprint(getattr(value, part.name)) for part in fields(value) if part.compare]
        return remember(value, digest((type(value).__name__, *parts)))
    raise TypeError(f"A {type(value).__name__} cannot be an input of a cached stage.")
