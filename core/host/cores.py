"""Lend idle cores to one large piece of work."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from gainly.core.host.machine import n_cores
from gainly.core.host.settings import host_number

_MOST_THREADS = 4  # Each needs working space of its own.
_busy: set[object] = set()
_lock = threading.Lock()


@contextmanager
def using_cores(most: int = 1) -> Iterator[int]:
    """Count this thread as busy, claim idle cores up to `most` in all, and yield the number of threads."""
    thread = threading.get_ident()
    with _lock:
        taken = {thread} - _busy | {object() for _ in range(min(most - 1, n_cores() - len(_busy | {thread})))}
        _busy.update(taken)
    try:
        yield len(taken | {thread})
    finally:
        with _lock:
            _busy.difference_update(taken)


def on_idle_cores(work: Callable[[int, int], object]) -> None:
    """Call `work` here and on each idle core, with the thread's number, 0 here, and how many there are."""
    with using_cores(int(host_number("GAINLY_THREADS", _MOST_THREADS))) as count:
        if count == 1:
            work(0, count)
            return
        with ThreadPoolExecutor(count) as pool:
            others = [pool.submit(work, number, count) for number in range(1, count)]
            work(0, count)
            for other in others:
                other.result()
