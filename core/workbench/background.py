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
    """One result that is computed in the background, with the visitors who asked for it."""

    def __init__(self) -> None:
        self.value: object = None
        self.is_done = False
        self.is_queued = False  # It stays set while the job runs.
        self.askers: WeakSet[Background[Any]] = WeakSet()

    def give_up_if_unwanted(self) -> None:
        with _lock:
            if self.is_done or not any(asker.waits_for(self) for asker in self.askers):
                raise Unwanted


class Worker:
    """A thread that does one job at a time.

    A job starts no sooner than `quiet_seconds` after it was queued. At each report of progress the thread
    calls `rest`, which may wait or raise `Unwanted`.
    """

    def __init__(self, rest: Callable[[], None], quiet_seconds: float) -> None:
        self._rest = rest
        self._quiet_seconds = quiet_seconds
        self._queue: SimpleQueue[tuple[ref[_Job], float]] = SimpleQueue()  # each job with its earliest start
        self._work: dict[ref[_Job], Callable[[Progress], object]] = {}
        self._thread_started = threading.Lock()  # The first job takes it, and it is never released.
        # The jobs that a visitor still follows, by the fingerprint of their basis
        self.jobs: WeakValueDictionary[Hashable, _Job] = WeakValueDictionary()

    def start(self, job: _Job, work: Callable[[Progress], object]) -> None:
        """Queue a job, and start the worker's thread if this is its first."""
        key = ref(job, lambda gone: self._work.pop(gone, None))  # A dropped job frees its table at once.
        self._work[key] = work
        self._queue.put((key, time.monotonic() + self._quiet_seconds))
        if self._thread_started.acquire(blocking=False):
            threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while True:
            self._run_job(*self._queue.get())

    def _run_job(self, key: "ref[_Job]", due: float) -> None:
        delay = max(due - time.monotonic(), 0) if key() else 0
        time.sleep(delay)  # The page that asked is drawn first.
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
    """One visitor's handle on a result that is computed in the background.

    A result is known by its basis, the inputs that it depends on. The handle follows only the latest basis:
    asking for another, or dropping the handle, withdraws the request for the last one.
    """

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

    def _job_for(self, basis: object, worker: Worker) -> _Job:
        """Follow the job for this basis, which all visitors who want the same result share, and give it."""
        if basis != self._basis:
            with _lock:
                job = worker.jobs.setdefault(fingerprint(basis), _Job())
                self._basis = basis
                self._job = job
                self._job.askers.add(self)
        return self._job

    def result_for(self, basis: object, worker: Worker) -> Value | None:
        """Give the result for this basis, or None if there is none yet. This starts no work."""
        return cast(Value | None, self._job_for(basis, worker).value)

    def store_result(self, basis: object, worker: Worker, value: Value) -> Value:
        """Record a result that was computed elsewhere as the one for this basis, and give it back."""
        job = self._job_for(basis, worker)
        job.value = value
        job.is_done = True
        return value

    def ask(
        self, basis: object, worker: Worker, work: Callable[[Progress], Value], is_present: Callable[[], bool]
    ) -> None:
        """Start the work, unless it is done or under way.

        `is_present` tells whether this visitor is still there. The work stops once none who asked for it is.
        """
        job = self._job_for(basis, worker)
        self._is_present = is_present
        with _lock:
            is_new = not (job.is_queued or job.is_done)
            job.is_queued = not job.is_done
        if is_new:
            worker.start(job, work)

    def drop(self) -> None:
        """Withdraw the request, and let go of its result."""
        self._basis = object()  # It equals no basis.
        self._job = _Job()

    def holdings(self) -> list[tuple[object, int]]:
        value = cast(Value | None, self._job.value)
        return [] if value is None else [(value, self._bytes_of(value))]
