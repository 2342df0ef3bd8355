"""Fetch cells before they are needed. In a large table, a deep node's rows lie far apart in memory."""

import numpy as np

from gainly.core.kernels.compile import helper
from gainly.core.kernels.intrinsics import prefetch
from gainly.core.support.arrays import Flags, Floats, Ints

_ROWS_AHEAD = 32  # How many rows ahead of the loop to fetch.
_CELLS_PER_LINE = 16  # So many uint32 cells fill a 64-byte line of the processor's cache.


@helper
def fetch_cell(cells: Ints | Flags | Floats, rows: Ints, i: int) -> None:
    """Prefetch a cell that a loop over `rows`, now at `i`, will soon need."""
    prefetch(cells, rows[np.uint64(min(i + _ROWS_AHEAD, len(rows) - 1))])


@helper
def fetch_bins(row_start: Ints, of_rows: Ints, rows: Ints, i: int) -> None:
    """Prefetch the bins of a row that a loop over `rows`, now at `i`, will soon need.

    The row's start is fetched first, and its bins half as far ahead, when that start has arrived.
    """
    fetch_cell(row_start, rows, i)
    coming_row = rows[np.uint64(min(i + _ROWS_AHEAD // 2, len(rows) - 1))]
    start = row_start[np.uint32(coming_row)]
    prefetch(of_rows, start)
    prefetch(of_rows, start + _CELLS_PER_LINE - 1)
