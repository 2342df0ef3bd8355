"""Lend idle cores to one large piece of work."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from gainly.core.host.machine import n_cores
from gainly.core.host.settings import host_number

_MOST_THREADS = 4  # for one piece of work, since each thread needs working space of its own
_busy: set[object] = set()  # an entry for each core in use: a busy thread's id, or a token for a lent core
_lock = threading.Lock()


@contextmanager
def using_cores(most: int = 1) -> Iterator[int]:
    """Count this thread as busy, claim idle cores up to `most` in all, and yield the number of threads."""
    thread = threading.get_ident()
    with _lock:
        n_idle = n_cores() - len(_busy | {thread})
        n_borrowed = max(0, min(most - 1, n_idle))
        taken: set[object] = {object() for _ in range(n_borrowed)}
        if thread not in _busy:  # Otherwise an enclosing call has counted it, and will release it.
            taken.add(thread)
        _busy.update(taken)
    try:
        yield 1 + n_borrowed
    finally:
        with _lock:
            _busy.difference_update(taken)


def on_idle_cores(work: Callable[[int, int], object]) -> None:
    """Call `work(number, count)` in this thread and in one more for each idle core, and wait for them all.

    `count` is the number of threads, which GAINLY_THREADS limits. `number` is 0 in this thread.
    """
    with using_cores(int(host_number("GAINLY_THREADS", _MOST_THREADS))) as count:
        if count == 1:
            work(0, count)
            return
        with ThreadPoolExecutor(count) as pool:
            others = [pool.submit(work, number, count) for number in range(1, count)]
            work(0, count)
            for other in others:
                other.result()


def in_turns(jobs: Sequence[Iterator[float]], *, on_several_cores: bool) -> Iterator[float]:
    """Run independent jobs to their end, a step at a time. A step yields the share of its job that is done.

    After each turn, yield the share of all the work that is done. No job runs while the caller has control,
    so it may rest or give up there.
    """
    shares = [0.0] * len(jobs)
    waiting = deque(range(len(jobs)))
    stepped: list[int] = []

    def take_step(thread: int, _: int) -> None:
        if thread < len(waiting):
            number = waiting[thread]
            shares[number] = next(jobs[number], math.inf)
            stepped.append(number)

    while waiting:
        if on_several_cores:
            on_idle_cores(take_step)
        else:
            take_step(0, 1)
        for number in stepped:
            waiting.remove(number)
            if shares[number] < math.inf:
                waiting.append(number)
        stepped.clear()
        yield sum(min(share, 1.0) for share in shares) / len(jobs)
