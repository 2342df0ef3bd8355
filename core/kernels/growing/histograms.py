"""List a column's values at a node in ascending order, each with weights of classes.

The narrow columns are gathered all at once: counted into a table at a large node, and sorted at a small one,
where that table would be mostly empty. A wide column is sorted by itself.
"""

from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, subroutine
from gainly.core.kernels.layout import Bins
from gainly.core.kernels.prefetch import fetch_bins, fetch_cell
from gainly.core.support.arrays import Floats, Ints

CELLS_PER_KEY = 5  # Reading so many cells of the table takes about as long as sorting one key.
WIDEST_DIGIT = 11
_INSERTION_SORT_KEYS = 24


class Entries(NamedTuple):
    """Each entry is some weight of one class at one value. A value's entries lie side by side."""

    code: Ints  # int32
    label: Ints  # uint32
    weight: Floats


class Gathered(NamedTuple):
    """A key is (code or bin << 32 | the row's position at the node). A sort moves keys between two rows."""

    table: Floats  # class weights per bin; all zero between nodes
    keys: Ints  # (2, cells of the table / CELLS_PER_KEY) for the narrow columns
    wide_keys: Ints  # (2, N)
    digits: Ints  # (2 ** WIDEST_DIGIT,), or twice the most keys if that is less


@helper
def _sort(keys: Ints, n: int, largest: int, digits: Ints) -> int:
    """Sort the first keys of `keys[0]`, and return the row that holds the result."""
    source = keys[0]
    if n <= _INSERTION_SORT_KEYS:
        for i in range(1, n):
            key = source[i]
            j = i
            while j > 0 and source[np.uint64(j - 1)] > key:
                source[np.uint64(j)] = source[np.uint64(j - 1)]
                j -= 1
            source[np.uint64(j)] = key
        return 0
    bits = 1
    width = 1
    while largest >> bits:
        bits += 1
    while width < WIDEST_DIGIT and n >> width:
        width += 1
    passes = (bits + width - 1) // width
    width = (bits + passes - 1) // passes
    mask = (1 << width) - 1
    for turn in range(passes):
        source = keys[turn & 1]
        target = keys[1 - (turn & 1)]
        shift = 32 + turn * width
        for digit in range(mask + 1):
            digits[digit] = 0
        for i in range(n):
            digits[np.uint64((source[i] >> shift) & mask)] += 1
        before = 0
        for digit in range(mask + 1):
            digits[digit], before = before, before + digits[digit]
        for i in range(n):
            key = source[i]
            place = np.uint64((key >> shift) & mask)
            at = digits[place]
            target[np.uint64(at)] = key
            digits[place] = at + 1
    return passes & 1


@subroutine
def gather_bins(
    bins: Bins, rows: Ints, row_class: Ints, weights: Floats, n_present: int, work: Gathered
) -> tuple[int, int]:
    """Return the row of `keys` that holds the sorted ones, and their number; -1 if the table was used."""
    row_start = bins.row_start
    of_rows = bins.of_rows
    table = work.table
    keys = work.keys[0]
    most = bins.start[-1] * n_present // CELLS_PER_KEY
    n = 0
    for i in range(len(rows) if len(of_rows) else 0):
        n += row_start[np.uint32(rows[i]) + np.uint32(1)] - row_start[np.uint32(rows[i])]
        if n > most:
            break
    stride, filled = np.uint64(n_present), 0  # Unsigned indices spare numba's check for negative ones.
    for i in range(len(rows) if n else 0):
        fetch_bins(row_start, of_rows, rows, i)
        row = np.uint32(rows[i])
        weight = weights[i]
        k = np.uint64(row_class[i])
        row_bins = of_rows[row_start[row] : row_start[row + np.uint32(1)]]
        if n > most:
            for bin_index in row_bins:
                table[bin_index * stride + k] += weight
        else:
            target = keys[filled:]
            for j in range(len(row_bins)):
                target[j] = np.int64(row_bins[j]) << 32 | i
            filled += len(row_bins)
    return _sort(work.keys, filled, bins.start[-1], work.digits), -1 if n > most else n


@helper
def _add_commonest(code: int, end: int, totals: Floats, noise: float, rest: Floats, found: Entries) -> int:
    """Add the commonest value's entries by subtraction, in the spare places in front. Return the start."""
    n_present = len(totals)
    n_below = 0
    n_classes = 0
    for k in range(n_present):
        rest[k] = totals[k]
    for at in range(np.uint64(n_present), np.uint64(end)):
        rest[found.label[at]] -= found.weight[at]
        n_below += found.code[at] < code
    for k in range(n_present):
        n_classes += rest[k] > noise
    start = n_present - n_classes
    for i in range(n_below):
        new = np.uint64(start + i)
        old = np.uint64(n_present + i)
        found.code[new] = found.code[old]
        found.label[new] = found.label[old]
        found.weight[new] = found.weight[old]
    place = start + n_below
    k = 0
    while place < n_present + n_below:  # Write always and advance sometimes: no branch to mispredict.
        found.code[np.uint64(place)] = code
        found.label[np.uint64(place)] = k
        found.weight[np.uint64(place)] = rest[k]
        place = place + (rest[k] > noise)
        k = k + 1
    return start


@helper
def list_narrow(
    bins: Bins,
    column: int,
    table: Floats,
    keys: Ints,
    row_class: Ints,
    weights: Floats,
    totals: Floats,
    noise: float,
    rest: Floats,
    found: Entries,
) -> tuple[int, int, int]:
    """From the table or, if that is empty, from the first keys.

    Return the start and the end of the entries, and the keys used. The commonest value alone makes none.
    """
    first = bins.start[column]
    last = bins.start[column + 1]
    n_present = len(totals)
    used = 0
    end = n_present
    for code in range(last - first if len(table) else 0):
        cells = table[(first + code) * n_present :]
        for k in range(n_present):
            at = np.uint64(end)
            weight = cells[k]
            cells[k] = 0.0
            found.code[at] = code
            found.label[at] = k
            found.weight[at] = weight
            end += weight > 0
    for key in keys:
        if key >> 32 >= last:
            break
        at = np.uint64(end)
        i = np.uint64(key & 0xFFFFFFFF)
        found.code[at] = (key >> 32) - first
        found.label[at] = row_class[i]
        found.weight[at] = weights[i]
        end = end + 1
        used = used + 1
    if end == n_present:
        return end, end, used
    return _add_commonest(bins.commonest[column], end, totals, noise, rest, found), end, used


@subroutine
def list_wide(
    codes: Ints, largest: int, rows: Ints, row_class: Ints, weights: Floats, work: Gathered, found: Entries
) -> None:
    """List one entry for each row of a wide column, sorted by code."""
    keys = work.wide_keys[0]
    for i in range(len(rows)):
        fetch_cell(codes, rows, i)
        keys[i] = np.int64(codes[np.uint32(rows[i])]) << 32 | i
    keys = work.wide_keys[_sort(work.wide_keys, len(rows), largest, work.digits)]
    for at in range(len(rows)):
        position = np.uint64(keys[at] & 0xFFFFFFFF)
        found.code[at] = keys[at] >> 32
        found.label[at] = row_class[position]
        found.weight[at] = weights[position]
