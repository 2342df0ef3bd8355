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
_ENTRY_BYTES = 4_000  # counted for each entry, on top of its result's `nbytes`
_SECONDS_BETWEEN_REPORTS = 0.2
_LONGEST_SILENT_WAIT = 5.0  # seconds that a thread with no progress listener waits for another's result
_ALLOWED_KEYWORDS = {"cache", "progress"}


class StageCache:
    """A cache of stages, which are plain functions. Keys derive from all arguments, so none is forgotten."""

    def __init__(self, budget_bytes: int | None) -> None:
        """Make a cache of at most this size. With a budget of None, nothing is kept and no key is derived."""
        self._budget = budget_bytes
        self.used_bytes = 0
        # Each result with its size in bytes, the least recently used first.
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        # Results that something still holds, even if the budget has pushed them out of the entries.
        self._in_use: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        # For each stage that a thread is computing, an event that is set when it ends.
        self._under_way: dict[Hashable, threading.Event] = {}
        self._lock = threading.Lock()

    def run(
        self, stage: Callable[Inputs, Result], /, *inputs: Inputs.args, **services: Inputs.kwargs
    ) -> Result:
        """Give `stage(*inputs)`, from the cache if it is there.

        A thread that wants what another is computing waits for it, and takes over if that one fails or is
        cancelled. Only `cache` and `progress`, which cannot change the result, are passed by keyword.
        """
        if self._budget is None:
            return stage(*inputs, **services)
        is_local = "<" in stage.__qualname__  # A lambda or a closure could have inputs that the key misses.
        if is_local or services.keys() - _ALLOWED_KEYWORDS:
            raise TypeError("A stage is a function of a module, and takes all its inputs by position.")
        key = stage.__module__, stage.__qualname__, fingerprint(inputs)
        while (cached := self._find(key)) is None:
            checkpoint()
            own_claim = threading.Event()
            with self._lock:
                claim = self._under_way.setdefault(key, own_claim)
            if claim is own_claim:
                try:
                    cached = self._find(key)
                    if cached is not None:  # Another thread finished it while the checkpoint waited.
                        break
                    return self._store(key, stage(*inputs, **services))
                finally:
                    self._under_way.pop(key).set()
            progress = cast(Progress, services.get("progress", silently))
            if progress is not silently:
                while not claim.wait(_SECONDS_BETWEEN_REPORTS):
                    progress(0.0, WAITING_FOR_THE_SAME_WORK)
            elif not claim.wait(_LONGEST_SILENT_WAIT):
                # This thread might hold the turn in the queue that the other one needs, so stop waiting.
                return self._store(key, stage(*inputs, **services))
        return cast(Result, cached)

    def _find(self, key: Hashable) -> object:
        """Look up a result, and mark it as recently used. If there is none, give None."""
        with self._lock:
            if key not in self._entries:
                return self._in_use.get(key)
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def _store(self, key: Hashable, result: Result) -> Result:
        """Cache a result that has just been computed, and give it back."""
        if is_dataclass(result):  # Its fingerprint, as a later stage's input, is the key that made it.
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
                _, (_, oldest_size) = self._entries.popitem(last=False)
                self.used_bytes -= oldest_size


NO_CACHE = StageCache(None)
