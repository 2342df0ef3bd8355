"""Work that is done behind the pages, one piece at a time for the whole server."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Generic, TypeVar
from weakref import ref

from gainly.core.host.log import log_failure
from gainly.core.i18n.messages import Message
from gainly.core.support.progress import Progress

Value = TypeVar("Value")
_QUIET_SECONDS = 0.7  # The page that asked for the work is drawn first.
_jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
_begun = threading.Lock()


class _Unwanted(Exception):
    """Nobody waits for the result any more."""


def _serve() -> None:
    while True:
        _jobs.get()()


class Background(Generic[Value]):
    """The latest result that was asked for. Asking for another, or dropping this, cancels the work."""

    def __init__(self, bytes_of: Callable[[Value], int]) -> None:
        self._bytes_of, self._basis = bytes_of, object()
        self._future: Future[Value | None] = Future()

    @property
    def is_done(self) -> bool:
        return self._future.done()

    def found(self, basis: object) -> Value | None:
        return self._future.result() if basis == self._basis and self.is_done else None

    def keep(self, basis: object, value: Value) -> Value:
        self._basis, self._future = basis, Future()
        self._future.set_result(value)
        return value

    def ask(self, basis: object, work: Callable[[Progress], Value], rest: Callable[[], None]) -> None:
        """Start the work unless it is under way. It calls `rest` between its steps."""
        if basis == self._basis:
            return
        self._basis, self._future = basis, Future()
        wanted, due = ref(self._future), time.monotonic() + _QUIET_SECONDS

        def progress(share: float, doing: Message | None) -> None:
            if wanted() is None:
                raise _Unwanted
            rest()

        def job() -> None:
            value = None
            try:
                time.sleep(max(due - time.monotonic(), 0) if wanted() else 0)
                progress(0, None)
                value = work(progress)
            except _Unwanted:
                pass
            except Exception as error:  # The page goes on without the result.
                log_failure("Work behind the page", error)
            if future := wanted():
                future.set_result(value)

        _jobs.put(job)
        if _begun.acquire(blocking=False):
            threading.Thread(target=_serve, daemon=True).start()

    def holdings(self) -> list[tuple[object, int]]:
        value = self.found(self._basis)
        return [] if value is None else [(value, self._bytes_of(value))]
