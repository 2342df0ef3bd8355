"""Work that is done behind the pages. Visitors who want the same result share one job."""

import threading
import time
from collections.abc import Callable, Hashable
from queue import SimpleQueue
from typing import Any, Generic, TypeVar, cast
from weakref import WeakSet, WeakValueDictionary, ref

from gainly.core.host.log import log_failure
from gainly.core.i18n.messages import Message
from gainly.core.support.fingerprints import fingerprint
from gainly.core.support.progress import Progress

Value = TypeVar("Value")
_lock = threading.Lock()


class Unwanted(Exception):
    """Nobody waits for the result any more."""


class _Job:
    def __init__(self) -> None:
        self.value: object = None
        self.is_done = self.is_queued = False
        self.askers: WeakSet[Background[Any]] = WeakSet()

    def give_up_if_unwanted(self) -> None:
        with _lock:
            if self.is_done or not any(asker.waits_for(self) for asker in self.askers):
                raise Unwanted


class Worker:
    """A thread that does one job at a time. It calls `rest` between steps, which may raise `Unwanted`."""

    def __init__(self, rest: Callable[[], None], quiet_seconds: float) -> None:
        self._rest = rest
        self._quiet_seconds = quiet_seconds
        self._line: SimpleQueue[tuple[ref[_Job], float]] = SimpleQueue()
        self._work: dict[ref[_Job], Callable[[Progress], object]] = {}
        self._begun = threading.Lock()
        self.jobs: WeakValueDictionary[Hashable, _Job] = WeakValueDictionary()

    def start(self, job: _Job, work: Callable[[Progress], object]) -> None:
        key = ref(job, lambda gone: self._work.pop(gone, None))  # A dropped job frees its table at once.
        self._work[key] = work
        self._line.put((key, time.monotonic() + self._quiet_seconds))
        if self._begun.acquire(blocking=False):
            threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while True:
            self._do(*self._line.get())

    def _do(self, key: "ref[_Job]", due: float) -> None:
        time.sleep(max(due - time.monotonic(), 0) if key() else 0)  # The page that asked is drawn first.
        if (job := key()) is None:
            return

        def progress(share: float, doing: Message | None) -> None:
            job.give_up_if_unwanted()
            self._rest()

        work = self._work.pop(key)
        try:
            progress(0, None)
            job.value = work(progress)
            job.is_done = True
        except Unwanted:
            pass
        except Exception as error:  # The page goes on without the result.
            log_failure("Work behind the page", error)
            job.is_done = True
        job.is_queued = False


class Background(Generic[Value]):
    """The latest result that one visitor asked for. Asking for another, or dropping this, ends that wish."""

    def __init__(self, bytes_of: Callable[[Value], int]) -> None:
        self._bytes_of = bytes_of
        self._basis = object()
        self._job = _Job()
        self._is_present: Callable[[], bool] = lambda: True

    def waits_for(self, job: _Job) -> bool:
        return job is self._job and self._is_present()

    @property
    def is_pending(self) -> bool:
        return self._job.is_queued and not self._job.is_done

    def _want(self, basis: object, worker: Worker) -> _Job:
        if basis != self._basis:
            with _lock:
                self._basis, self._job = basis, worker.jobs.setdefault(fingerprint(basis), _Job())
                self._job.askers.add(self)
        return self._job

    def found(self, basis: object, worker: Worker) -> Value | None:
        return cast(Value | None, self._want(basis, worker).value)

    def keep(self, basis: object, worker: Worker, value: Value) -> Value:
        job = self._want(basis, worker)
        job.value = value
        job.is_done = True
        return value

    def ask(
        self, basis: object, worker: Worker, work: Callable[[Progress], Value], is_present: Callable[[], bool]
    ) -> None:
        """Start the work unless it is done or under way. It stops once none who asked `is_present`."""
        job = self._want(basis, worker)
        self._is_present = is_present
        with _lock:
            is_new = not (job.is_queued or job.is_done)
            job.is_queued = not job.is_done
        if is_new:
            worker.start(job, work)

    def drop(self) -> None:
        self._basis, self._job = object(), _Job()

    def holdings(self) -> list[tuple[object, int]]:
        value = cast(Value | None, self._job.value)
        return [] if value is None else [(value, self._bytes_of(value))]
