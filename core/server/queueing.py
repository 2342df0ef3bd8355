"""Pages and heavy work take turns, so that no visitor starves the others."""

import math
import threading
import time
from bisect import insort
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gainly.core.i18n.messages import Message, plural
from gainly.core.server.lines import Line
from gainly.core.support.progress import WAITING_FOR_THE_SAME_WORK, Progress

_SECONDS_BETWEEN_LOOKS = 0.2  # how often a waiting job checks its place in the line, and reports it
# While pages are being made, heavy work rests this many seconds for each second that it has worked, and for
# each page that waits. So it slows down, but never stops.
_REST_PER_SECOND_OF_WORK = 4
_MORE_REST_WHEN_BUSY = 10  # a factor on that rest
_LONGEST_REST = 2.0  # seconds
# The server counts as busy when this many pages were asked for within this many seconds.
_BUSY_PAGES = 15
_BUSY_SECONDS = 5.0
_SECONDS_OVERTAKEN = 3.0  # A quick page goes before a long one that has waited for less than this.


class WorkQueue:
    """A queue that lets only `at_once` heavy jobs run together, each for `turn_seconds` at a time.

    A job counts as heavy once it has had `light_seconds` of processor time. It can be made to wait only where
    it reports its progress. At each such report, a heavy job also calls `give_way`.
    """

    def __init__(
        self,
        at_once: int,
        light_seconds: float = 1.0,
        turn_seconds: float = 10.0,
        give_way: Callable[[], None] = lambda: None,
        line: Line | None = None,
    ) -> None:
        self._at_once = at_once
        self._light_seconds = light_seconds
        self._turn_seconds = turn_seconds
        self._give_way = give_way
        self._line = Line() if line is None else line  # Its first `at_once` jobs are running.
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._line)

    def _leave(self, job: object) -> None:
        with self._changed:
            if self._line.leave(job):
                self._changed.notify_all()

    def _has_turn(self, job: object) -> bool:
        return self._line.ahead_of(job) < self._at_once

    def _wait_for_a_turn(self, job: object, share_done: float, progress: Progress) -> None:
        """Go to the end of the line and wait. Keep reporting progress, so that the listener can cancel."""
        with self._changed:
            self._leave(job)
            self._line.join(job)
        while True:
            with self._changed:
                if self._changed.wait_for(lambda: self._has_turn(job), _SECONDS_BETWEEN_LOOKS):
                    return
                ahead = self._line.ahead_of(job)
            waiting = plural(
                "The server is busy. {count} large job is ahead of yours.",
                "The server is busy. {count} large jobs are ahead of yours.",
                ahead,
            )
            progress(share_done, waiting)

    @contextmanager
    def taking_turns(self, progress: Progress, is_heavy: bool = False) -> Iterator[Progress]:
        """Yield a listener that waits for its turn, to be given to the work in place of `progress`."""
        job = object()
        processor_start = time.thread_time()
        turn_ends = -math.inf
        # The job cannot have used its light seconds before this. The wall clock is far cheaper to read.
        light_until = time.monotonic() + self._light_seconds

        def report(share_done: float, doing: Message) -> None:
            nonlocal turn_ends
            now = time.monotonic()
            if doing is WAITING_FOR_THE_SAME_WORK:
                self._leave(job)
                turn_ends = -math.inf
            elif is_heavy or (
                now > light_until and time.thread_time() - processor_start > self._light_seconds
            ):
                self._give_way()
                if now > turn_ends:
                    self._wait_for_a_turn(job, share_done, progress)
                    turn_ends = time.monotonic() + self._turn_seconds
            progress(share_done, doing)

        try:
            yield report
        finally:
            self._leave(job)


class PageQueue:
    """A queue that lets only `at_once` pages be made together.

    Python runs one thread at a time, so if all pages were made at once, all would be late.
    """

    def __init__(self, at_once: int, turn_seconds: float = 0.7) -> None:
        self._at_once = at_once
        self._turn_seconds = turn_seconds
        self._line: list[int] = []  # the ids of threads, of which the first `at_once` are making pages
        self._due: dict[int, float] = {}  # The waiting threads are in the order of these times.
        self._arrivals = deque([-math.inf] * _BUSY_PAGES, _BUSY_PAGES)  # when the latest pages were asked for
        self._changed = threading.Condition()
        self._per_thread = threading.local()

    @property
    def is_busy(self) -> bool:
        """Whether more pages are being asked for than one visitor would."""
        return len(self._line) > 1 or time.monotonic() - self._arrivals[0] < _BUSY_SECONDS

    def _leave(self, thread: int) -> None:
        with self._changed:
            if thread in self._line:
                self._line.remove(thread)
                del self._due[thread]
                self._changed.notify_all()

    @contextmanager
    def turn(self, is_long: bool = False) -> Iterator[None]:
        """Wait for a turn to make a page. A page that outlasts its turn goes on, but lets the next begin.

        A page that `is_long` is overtaken by the quick pages that arrive soon after it.
        """
        thread = threading.get_ident()
        with self._changed:
            now = time.monotonic()
            self._arrivals.append(now)
            self._due[thread] = now + _SECONDS_OVERTAKEN if is_long else now
            n_running = min(self._at_once, len(self._line))
            insort(self._line, thread, lo=n_running, key=self._due.__getitem__)
            self._changed.wait_for(lambda: thread in self._line[: self._at_once])
        timer = threading.Timer(self._turn_seconds, self._leave, [thread])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            self._leave(thread)

    def give_way(self) -> None:
        """Rest while other visitors' pages are being made. Heavy work calls this between its steps."""
        now = time.perf_counter()  # On Windows, the monotonic clock is too coarse for a short step.
        seconds_worked = now - getattr(self._per_thread, "resumed", now)
        with self._changed:
            self._leave(threading.get_ident())
            n_waiting = len(self._line) - self._at_once
            rest = _REST_PER_SECOND_OF_WORK * seconds_worked * max(n_waiting, 1)
            if self.is_busy:
                rest *= _MORE_REST_WHEN_BUSY
            self._changed.wait_for(lambda: not self._line, min(rest, _LONGEST_REST))
        self._per_thread.resumed = time.perf_counter()
