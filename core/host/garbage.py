"""Free unused memory, in a process that is Gainly's own."""

import ctypes
import gc
import platform

# At Python's 700 objects between collections, they take a third of the time to load a large model.
# The older generations come round sooner instead, so that a closed tab's table is still freed.
_THRESHOLDS = (20_000, 2, 2)


def collect_garbage_seldom() -> None:
    """Make the garbage collector run less often. This affects the whole process."""
    gc.set_threshold(*_THRESHOLDS)


def skip_last_collection() -> None:
    """Spare a process that is about to exit the search for garbage among all that it has imported."""
    gc.freeze()


def give_back_freed_memory() -> None:
    """Collect the garbage, and have glibc return its free pages to the system, as others do by themselves."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
