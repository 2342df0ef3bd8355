"""What the benchmarks share: clocks, a memory gauge, and how results are printed."""

import ctypes
import gc
import os
import platform
import statistics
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
    """Call a function, and give the seconds that it took."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def with_seconds(work):
    """Call a function, and give its result and the seconds that it took."""
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def side_by_side(*works, turns=5):
    """Time several functions, and give the median seconds of each.

    They take turns, so that a busy spell weighs on all alike.
    """
    times_by_turn = [[seconds(work) for work in works] for _ in range(turns)]
    return [statistics.median(times) for times in zip(*times_by_turn, strict=True)]


def resting_megabytes():
    """This process's resident megabytes, once all that it can free has been given back."""
    gc.collect()
    with suppress(OSError, AttributeError):  # glibc keeps freed pages, which would hide the next rise.
        ctypes.CDLL("libc.so.6").malloc_trim(0)
    return psutil.Process().memory_info().rss / 1e6


def process_and_descendants(process_id):
    process = psutil.Process(process_id)
    return [process, *process.children(recursive=True)]


@contextmanager
def watching_memory(process_id=None, every=0.001):
    """Yield a list that gets a sample of resident megabytes `every` so many seconds.

    They are those of the given process with its descendants, or else of this process alone.
    """
    processes = process_and_descendants(process_id) if process_id else [psutil.Process()]
    samples = []
    done = threading.Event()

    def watch():
        while not done.wait(every):
            samples.append(sum(process.memory_info().rss for process in processes) / 1e6)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()


def with_peak(work):
    """Call a function, and give its result and how many megabytes the process rose by meanwhile."""
    before = resting_megabytes()
    with watching_memory() as samples:
        result = work()
    return result, max([before, *samples]) - before


def print_machine():
    processor = platform.processor()
    with suppress(OSError, IndexError):
        after_label = Path("/proc/cpuinfo").read_text("utf-8").split("model name")[1]
        processor = after_label.splitlines()[0].strip("\t :")
    memory = psutil.virtual_memory().total / 1e9
    print(f"{processor}, {os.cpu_count()} cores, {memory:.0f} GB, Python {platform.python_version()}")


def chosen_parts(parts, names):
    """The functions among `parts` that the command line names, or all of them if it names none."""
    return [part for part in parts if not names or part.__name__ in names]


def row(*cells):
    """Print a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    """Start a Markdown table with these headings."""
    print()
    row(*cells)
    row(*["---"] * len(cells))
