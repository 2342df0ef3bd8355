"""What the benchmarks share: clocks, a memory gauge, and how results are printed."""

import ctypes
import gc
import os
import platform
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]


def large_tables():
    """The folder named on the command line, which holds the full MNIST and Census-Income tables."""
    if len(sys.argv) < 2 or not (Path(sys.argv[1]) / "mnist-train.csv.gz").exists():
        sys.exit("Name a folder with mnist-train.csv.gz and the other tables that docs/performance.md lists.")
    return Path(sys.argv[1])


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def side_by_side(*works, turns=5):
    """The best time of each. They take turns, so that a busy spell weighs on all alike."""
    times = [[seconds(work) for work in works] for _ in range(turns)]
    return [min(own) for own in zip(*times, strict=True)]


def resting_megabytes():
    gc.collect()
    with suppress(OSError, AttributeError):  # glibc keeps freed pages, which would hide the next rise.
        ctypes.CDLL("libc.so.6").malloc_trim(0)
    return psutil.Process().memory_info().rss / 1e6


def family_of(process_id):
    return [psutil.Process(process_id), *psutil.Process(process_id).children(recursive=True)]


@contextmanager
def watching_memory(process_id=None, every=0.001):
    """Yield a list that fills with the process's resident megabytes."""
    family = family_of(process_id) if process_id else [psutil.Process()]
    samples = []
    done = threading.Event()

    def watch():
        while not done.wait(every):
            samples.append(sum(one.memory_info().rss for one in family) / 1e6)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()


def with_peak(work):
    """The result, and how many megabytes the process rose by while it was computed."""
    before = resting_megabytes()
    with watching_memory() as samples:
        result = work()
    return result, max([before, *samples]) - before


def print_machine():
    processor = platform.processor()
    with suppress(OSError, IndexError):
        processor = (
            Path("/proc/cpuinfo").read_text("utf-8").split("model name")[1].splitlines()[0].strip("\t :")
        )
    memory = psutil.virtual_memory().total / 1e9
    print(f"{processor}, {os.cpu_count()} cores, {memory:.0f} GB, Python {platform.python_version()}")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
