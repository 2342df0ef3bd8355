"""Python's collector of cycles, set for a process that is Gainly's own."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # At Python's 700, it takes a third of the time to load a large model.


def collect_seldom() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
