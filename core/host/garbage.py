"""Python's collector of cycles, set for a process that is Gainly's own."""

import gc

# At Python's 700 objects between collections, they take a third of the time to load a large model.
# The older generations come round sooner instead, so that a closed tab's table is still freed.
_THRESHOLDS = (20_000, 2, 2)


def collect_garbage_seldom() -> None:
    """Make the garbage collector run less often. This affects the whole process."""
    gc.set_threshold(*_THRESHOLDS)
