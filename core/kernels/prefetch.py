"""Fetch cells before they are needed. In a large table, a deep node's rows lie far apart in memory."""

import numpy as np

from gainly.core.kernels.compile import helper
from gainly.core.kernels.intrinsics import prefetch
from gainly.core.support.arrays import Flags, Ints

_AHEAD = 32
_CELLS_PER_LINE = 16  # of the processor's cache


@helper
def fetch_cell(cells: Ints | Flags, rows: Ints, i: int) -> None:
    """Prefetch a cell that a loop over `rows`, now at `i`, will soon need."""
    prefetch(cells, rows[np.uint64(min(i + _AHEAD, len(rows) - 1))])


@helper
def fetch_bins(row_start: Ints, of_rows: Ints, rows: Ints, i: int) -> None:
    fetch_cell(row_start, rows, i)
    start = row_start[np.uint32(rows[np.uint64(min(i + _AHEAD // 2, len(rows) - 1))])]
    prefetch(of_rows, start)
    prefetch(of_rows, start + _CELLS_PER_LINE - 1)
