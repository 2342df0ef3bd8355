"""A bounded store of finished stages, so that a change redoes only what depends on it."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import is_dataclass
from typing import Any, ParamSpec, TypeVar, cast
from weakref import WeakValueDictionary

from gainly.core.support.fingerprints import digest, fingerprint, remember
from gainly.core.support.progress import WAITING_FOR_THE_SAME_WORK, Progress, checkpoint, silently

Inputs = ParamSpec("Inputs")
Result = TypeVar("Result")
_ENTRY_BYTES = 4_000
_SECONDS_BETWEEN_REPORTS = 0.2
_LONGEST_SILENT_WAIT = 5.0
_SERVICES = {"cache", "progress"}


class StageCache:
    """A cache of stages, which are plain functions. Keys derive from all arguments, so none is forgotten."""

    def __init__(self, budget_bytes: int | None) -> None:
        """Without a budget, nothing is kept and no key is derived."""
        self._budget = budget_bytes
        self.used_bytes = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._in_use: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._under_way: dict[Hashable, threading.Event] = {}
        self._lock = threading.Lock()

    def run(
        self, stage: Callable[Inputs, Result], /, *inputs: Inputs.args, **services: Inputs.kwargs
    ) -> Result:
        """The stage's result. A thread that wants what another is computing waits for it, and
        takes over if that one fails or is cancelled.

        Only `cache` and `progress`, which cannot change the result, are passed by keyword.
        """
        if self._budget is None:
            return stage(*inputs, **services)
        if "<" in stage.__qualname__ or services.keys() - _SERVICES:
            raise TypeError("A stage is a function of a module, and takes all its inputs by position.")
        key = stage.__module__, stage.__qualname__, fingerprint(inputs)
        while (found := self._find(key)) is None:
            checkpoint()
            with self._lock:
                other = self._under_way.setdefault(key, mine := threading.Event())
            if other is mine:
                try:
                    if (found := self._find(key)) is not None:  # It came while the checkpoint waited.
                        break
                    return self._computed(key, stage(*inputs, **services))
                finally:
                    self._under_way.pop(key).set()
            if (progress := cast(Progress, services.get("progress", silently))) is not silently:
                while not other.wait(_SECONDS_BETWEEN_REPORTS):
                    progress(0.0, WAITING_FOR_THE_SAME_WORK)
            elif not other.wait(_LONGEST_SILENT_WAIT):  # It might hold the turn that the other thread needs.
                return self._computed(key, stage(*inputs, **services))
        return cast(Result, found)

    def _find(self, key: Hashable) -> object:
        with self._lock:
            if key not in self._entries:
                return self._in_use.get(key)
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def _computed(self, key: Hashable, result: Result) -> Result:
        if is_dataclass(result):  # As the input of a later stage, it goes by where it came from.
            remember(result, digest(key))
        self._keep(key, result, self._budget or 0)
        return result

    def _keep(self, key: Hashable, result: object, budget: int) -> None:
        """Cache a result. Past the budget the oldest are forgotten, unless they are still in use."""
        size = getattr(result, "nbytes", 0) + _ENTRY_BYTES
        with self._lock:
            with suppress(TypeError):  # A tuple or a list takes no weak reference.
                self._in_use[key] = result
            if key not in self._entries and size <= budget:
                self._entries[key] = result, size
                self.used_bytes += size
            while self.used_bytes > budget:
                self.used_bytes -= self._entries.popitem(last=False)[1][1]


NO_CACHE = StageCache(None)
