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
WIDEST_DIGIT = 11  # The radix sort takes at most this many bits in one pass.
_INSERTION_SORT_KEYS = 24  # Up to this many keys are sorted by insertion instead.


class Entries(NamedTuple):
    """A column's values at a node, as a list of entries in ascending order of code.

    Each entry is some weight of one class at one value. A value's entries lie side by side.
    """

    code: Ints  # int32
    label: Ints  # uint32, the class's position among those present at the node
    weight: Floats


class Gathered(NamedTuple):
    """Working space for counting or sorting a node's cells.

    A key is (code or bin << 32 | the row's position at the node). Each array of keys has two lines, between
    which the sort moves them.
    """

    table: Floats  # class weights per bin; all zero between nodes
    keys: Ints  # (2, cells of the table / CELLS_PER_KEY) for the narrow columns
    wide_keys: Ints  # (2, N) for one wide column at a time
    digits: Ints  # the radix sort's counters: 2 ** WIDEST_DIGIT, or twice the most keys if that is less


@helper
def _sort_keys(keys: Ints, n_keys: int, largest: int, digits: Ints) -> int:
    """Sort the first `n_keys` of `keys[0]`, and return which line of `keys`, 0 or 1, holds the result.

    This is a radix sort on the upper 32 bits, whose value is at most `largest`.
    """
    source = keys[0]
    if n_keys <= _INSERTION_SORT_KEYS:
        for i in range(1, n_keys):
            key = source[i]
            j = i
            while j > 0 and source[np.uint64(j - 1)] > key:
                source[np.uint64(j)] = source[np.uint64(j - 1)]
                j -= 1
            source[np.uint64(j)] = key
        return 0
    bits = 1
    digit_bits = 1
    while largest >> bits:
        bits += 1
    while digit_bits < WIDEST_DIGIT and n_keys >> digit_bits:
        digit_bits += 1
    passes = (bits + digit_bits - 1) // digit_bits
    digit_bits = (bits + passes - 1) // passes
    mask = (1 << digit_bits) - 1
    for turn in range(passes):
        source = keys[turn & 1]
        target = keys[1 - (turn & 1)]
        shift = 32 + turn * digit_bits
        for digit in range(mask + 1):
            digits[digit] = 0
        for i in range(n_keys):
            digits[np.uint64((source[i] >> shift) & mask)] += 1
        before = 0
        for digit in range(mask + 1):
            count = digits[digit]
            digits[digit] = before
            before = before + count
        for i in range(n_keys):
            key = source[i]
            key_digit = np.uint64((key >> shift) & mask)
            destination = digits[key_digit]
            target[np.uint64(destination)] = key
            digits[key_digit] = destination + 1
    return passes & 1


@subroutine
def gather_bins(
    bins: Bins, rows: Ints, row_class: Ints, weights: Floats, n_present: int, work: Gathered
) -> tuple[int, int]:
    """Gather the bins of a node's rows for `list_narrow`: as sorted keys if they are few, else in the table.

    Return the line of `work.keys` that holds the sorted keys, and their number, which is -1 if the table was
    used.
    """
    row_start = bins.row_start
    of_rows = bins.of_rows
    table = work.table
    keys = work.keys[0]
    most_keys = bins.start[-1] * n_present // CELLS_PER_KEY
    n_keys = 0
    for i in range(len(rows) if len(of_rows) else 0):
        n_keys += row_start[np.uint32(rows[i]) + np.uint32(1)] - row_start[np.uint32(rows[i])]
        if n_keys > most_keys:
            break
    uses_table = n_keys > most_keys
    stride = np.uint64(n_present)
    filled = 0
    for i in range(len(rows) if n_keys else 0):
        fetch_bins(row_start, of_rows, rows, i)
        row = np.uint32(rows[i])
        weight = weights[i]
        k = np.uint64(row_class[i])
        row_bins = of_rows[row_start[row] : row_start[row + np.uint32(1)]]
        if uses_table:
            for bin_index in row_bins:
                table[bin_index * stride + k] += weight
        else:
            target = keys[filled:]
            for j in range(len(row_bins)):
                target[j] = np.int64(row_bins[j]) << 32 | i
            filled += len(row_bins)
    sorted_line = _sort_keys(work.keys, filled, bins.start[-1], work.digits)
    return sorted_line, (-1 if uses_table else n_keys)


@helper
def _add_commonest(code: int, end: int, totals: Floats, noise: float, rest: Floats, entries: Entries) -> int:
    """Insert the entries of a column's commonest `code`, and return where the entries then start.

    Its class weights are what the other entries leave of the node's `totals`. Those entries run from
    `len(totals)` to `end`, so there are spare places in front. `rest` is working space.
    """
    n_present = len(totals)
    n_below = 0
    n_classes = 0
    for k in range(n_present):
        rest[k] = totals[k]
    for entry in range(np.uint64(n_present), np.uint64(end)):
        rest[entries.label[entry]] -= entries.weight[entry]
        n_below += entries.code[entry] < code
    for k in range(n_present):
        n_classes += rest[k] > noise
    start = n_present - n_classes
    for i in range(n_below):  # Move the entries of lower codes forward, to open a gap after them.
        new = np.uint64(start + i)
        old = np.uint64(n_present + i)
        entries.code[new] = entries.code[old]
        entries.label[new] = entries.label[old]
        entries.weight[new] = entries.weight[old]
    place = start + n_below
    k = 0
    while place < n_present + n_below:  # Write always and advance sometimes: no branch to mispredict.
        entries.code[np.uint64(place)] = code
        entries.label[np.uint64(place)] = k
        entries.weight[np.uint64(place)] = rest[k]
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
    entries: Entries,
) -> tuple[int, int, int]:
    """List a narrow column's entries from what `gather_bins` gathered.

    They come from `table`, whose cells are reset to zero, or from the front of `keys`; the other must be
    empty. Return the start and the end of the entries, and the number of keys used. A column that has only
    its commonest value gets no entries.
    """
    first_bin = bins.start[column]
    end_bin = bins.start[column + 1]
    n_present = len(totals)
    n_keys_used = 0
    end = n_present  # The places before this are kept for the commonest value's entries.
    for code in range(end_bin - first_bin if len(table) else 0):
        cells = table[(first_bin + code) * n_present :]
        for k in range(n_present):
            entry = np.uint64(end)
            weight = cells[k]
            cells[k] = 0.0
            entries.code[entry] = code
            entries.label[entry] = k
            entries.weight[entry] = weight
            end += weight > 0
    for key in keys:
        if key >> 32 >= end_bin:
            break
        entry = np.uint64(end)
        position = np.uint64(key & 0xFFFFFFFF)
        entries.code[entry] = (key >> 32) - first_bin
        entries.label[entry] = row_class[position]
        entries.weight[entry] = weights[position]
        end = end + 1
        n_keys_used = n_keys_used + 1
    if end == n_present:
        return end, end, n_keys_used
    start = _add_commonest(bins.commonest[column], end, totals, noise, rest, entries)
    return start, end, n_keys_used


@subroutine
def list_wide(
    codes: Ints, largest: int, rows: Ints, row_class: Ints, weights: Floats, work: Gathered, entries: Entries
) -> None:
    """List one entry for each row of a wide column, sorted by code."""
    keys = work.wide_keys[0]
    for i in range(len(rows)):
        fetch_cell(codes, rows, i)
        keys[i] = np.int64(codes[np.uint32(rows[i])]) << 32 | i
    sorted_line = _sort_keys(work.wide_keys, len(rows), largest, work.digits)
    keys = work.wide_keys[sorted_line]
    for entry in range(len(rows)):
        position = np.uint64(keys[entry] & 0xFFFFFFFF)
        entries.code[entry] = keys[entry] >> 32
        entries.label[entry] = row_class[position]
        entries.weight[entry] = weights[position]
