"""Time and memory of reading the MNIST CSV, beside pandas. Each process loads only its own reader.

python benchmarks/reading.py FOLDER
"""

import gzip
import multiprocessing
import tempfile
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

from measuring import (
    ROOT,
    heading,
    large_tables,
    print_machine,
    resting_megabytes,
    row,
    side_by_side,
    with_peak,
)

READERS = "gainly.core:read_table", "reading:through_arrow", "pandas:read_csv"


def through_arrow(path):
    """`read_table` without its own reader for small whole numbers."""
    with patch("gainly.core.reading.files.delimited.parse_small_whole_numbers", return_value=None):
        return resolve_name(READERS[0])(path)


def memory_of(name, path):
    """Megabytes of the process before reading, at the peak, and afterwards."""
    reader = resolve_name(name)
    reader(ROOT / "data" / "penguins.csv")  # What a first call loads is not counted in the rise.
    before = resting_megabytes()
    _table, rise = with_peak(lambda: reader(path))
    return before, before + rise, resting_megabytes()


if __name__ == "__main__":
    print_machine()
    heading("Reading the MNIST CSV", "Seconds", "MB of the process before", "At its peak", "Afterwards")
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch) / "mnist.csv"
        table.write_bytes(gzip.decompress((large_tables() / "mnist-train.csv.gz").read_bytes()))
        times = side_by_side(*(partial(resolve_name(name), table) for name in READERS))
        for name, time in zip(READERS, times, strict=True):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                memory = pool.apply(memory_of, (name, table))
                row(name, f"{time:.2f}", *(f"{megabytes:,.0f}" for megabytes in memory))
