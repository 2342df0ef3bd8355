"""Grow one tree of a forest or of boosting. No tree is kept: the rows to predict go down it as it grows."""

from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, kernel, subroutine
from gainly.core.support.arrays import Flags, Floats, Ints

_LEAST_GAIN = 1e-12
_SORTED_BY_INSERTION = 24


class Cells(NamedTuple):
    by_column: Ints  # (F, rows) uint8, each cell's bin. A column's last bin is for missing values.
    n_bins: Ints  # (F,)
    is_ordered: Flags  # (F,)


class Sums(NamedTuple):
    """What a row adds to a node. A split maximises the sum of amount² / weight over children and outputs."""

    outputs: Ints  # (rows,) uint32: its class, or 0
    amounts: Floats  # its weight, its weighted number, or its gradient
    weights: Floats  # or its hessian
    n_outputs: int


class Limits(NamedTuple):
    min_leaf: int
    ridge: float  # is added to a node's weight
    smoothing: float  # A category's mean is drawn towards its node's by this weight, before they are sorted.


class Space(NamedTuple):
    """Working space. A line holds each output's amount, the weight and the number of rows."""

    by_bin: Floats  # (256, line), all zero between columns
    lines: Floats  # (2, line): the node's, and its first child's
    used: Ints  # (256,) the bins that have rows
    keys: Floats  # (256,)


def space_for(n_outputs: int) -> Space:
    return Space(
        np.zeros((256, n_outputs + 2)), np.zeros((2, n_outputs + 2)), np.zeros(256, np.int64), np.zeros(256)
    )


@helper
def _total(sums: Sums, rows: Ints, line: Floats) -> None:
    for k in range(len(line)):
        line[k] = 0.0
    weight = 0.0
    for row in rows:
        line[sums.outputs[row]] += sums.amounts[row]
        weight += sums.weights[row]
    line[sums.n_outputs] = weight
    line[sums.n_outputs + 1] = len(rows)


@helper
def _count(column: Ints, n_bins: int, sums: Sums, rows: Ints, space: Space) -> int:
    """Sum the rows by bin, list the bins that have any in ascending order, and return their number."""
    flat = space.by_bin.reshape(-1)
    stride = np.uint64(sums.n_outputs + 2)
    at_weight = stride - np.uint64(2)
    at_rows = stride - np.uint64(1)
    n_used = 0
    is_small = len(rows) < _SORTED_BY_INSERTION
    for row in rows:
        at = np.uint64(column[row]) * stride
        if is_small and flat[at + at_rows] == 0:
            place = n_used
            while place and space.used[place - 1] > column[row]:
                space.used[place] = space.used[place - 1]
                place -= 1
            space.used[place] = column[row]
            n_used += 1
        flat[at + np.uint64(sums.outputs[row])] += sums.amounts[row]
        flat[at + at_weight] += sums.weights[row]
        flat[at + at_rows] += 1.0
    for code in range(0 if is_small else n_bins):
        space.used[n_used] = code
        n_used += space.by_bin[code, sums.n_outputs + 1] > 0
    return n_used


@helper
def _sort_by_mean(n_used: int, n_outputs: int, smoothing: float, space: Space) -> None:
    """Order categories by the mean of the node's heaviest output, along which the best subset lies."""
    node = space.lines[0]
    lead = 0
    for k in range(n_outputs):
        lead = k if node[k] > node[lead] else lead
    prior = smoothing * node[lead] / node[n_outputs]
    for i in range(n_used):
        code = space.used[i]
        place = i
        key = (space.by_bin[code, lead] + prior) / (space.by_bin[code, n_outputs] + smoothing + _LEAST_GAIN)
        while place and space.keys[place - 1] > key:
            space.keys[place] = space.keys[place - 1]
            space.used[place] = space.used[place - 1]
            place -= 1
        space.keys[place] = key
        space.used[place] = code


@helper
def _best_cut(n_used: int, first: int, n_outputs: int, limits: Limits, space: Space) -> tuple[float, int]:
    """The best score, and the last place among the used bins that goes left. The bin `first` does anyway."""
    node = space.lines[0]
    left = space.lines[1]
    best = 0.0
    cut = -1
    for k in range(n_outputs + 2):
        left[k] = space.by_bin[first, k] if first >= 0 else 0.0
    for place in range(n_used - 1):
        line = space.by_bin[space.used[place]]
        below = 0.0
        above = 0.0
        for k in range(n_outputs):
            left[k] += line[k]
            below += left[k] * left[k]
            above += (node[k] - left[k]) * (node[k] - left[k])
        left[n_outputs] += line[n_outputs]
        left[n_outputs + 1] += line[n_outputs + 1]
        if limits.min_leaf <= left[n_outputs + 1] <= node[n_outputs + 1] - limits.min_leaf:
            weight = left[n_outputs]
            score = below / (weight + limits.ridge) + above / (
                max(node[n_outputs] - weight, 0.0) + limits.ridge
            )
            if score > best:
                best = score
                cut = place
    return best, cut


@subroutine
def _split(
    cells: Cells,
    sums: Sums,
    rows: Ints,
    columns: Ints,
    n_wanted: int,
    limits: Limits,
    space: Space,
    sides: Ints,
) -> tuple[float, int]:
    """The gain and column of the best split among the first columns that vary. It fills each bin's side."""
    n_outputs = sums.n_outputs
    node = space.lines[0]
    unsplit = 0.0
    for k in range(n_outputs):
        unsplit += node[k] * node[k] / (node[n_outputs] + limits.ridge)
    best = unsplit * (1 + 1e-9) + _LEAST_GAIN
    chosen = -1
    for column in columns:
        n_bins = cells.n_bins[column]
        is_ordered = cells.is_ordered[column]
        n_used = _count(cells.by_column[column], n_bins, sums, rows, space)
        has_missing = space.used[n_used - 1] == n_bins - 1
        if not is_ordered:
            _sort_by_mean(n_used, n_outputs, limits.smoothing, space)
        for turn in range(2 if is_ordered and has_missing else 1):  # Missing values go right, and then left.
            score, cut = _best_cut(n_used - turn, n_bins - 1 if turn else -1, n_outputs, limits, space)
            if score > best:
                best = score
                chosen = column
                n_left = 0.0
                for place in range(cut + 1):
                    n_left += space.by_bin[space.used[place], n_outputs + 1]
                larger = 2 * n_left < len(rows)
                middle = (space.used[cut] + space.used[cut + 1] - 1) // 2
                for code in range(n_bins):
                    sides[code] = code > middle if is_ordered and code < n_bins - 1 else larger
                for place in range(n_used):
                    sides[space.used[place]] = cut < place < n_used - turn
        for place in range(n_used):
            for k in range(n_outputs + 2):
                space.by_bin[space.used[place], k] = 0.0
        n_wanted -= n_used > 1
        if not n_wanted:
            break
    return best - unsplit, chosen


@helper
def _divide(column: Ints, sides: Ints, rows: Ints, spare: Ints) -> int:
    """Put the rows that go left first, in their order, and return their number."""
    n_left = np.uint64(0)
    n_right = np.uint64(0)
    for i in range(len(rows)):
        row = rows[i]
        side = np.uint64(sides[column[row]])
        rows[n_left] = row
        spare[n_right] = row
        n_left += np.uint64(1) - side
        n_right += side
    for i in range(n_right):
        rows[n_left + np.uint64(i)] = spare[i]
    return int(n_left)


@kernel
def add_forest_tree(
    cells: Cells,
    sums: Sums,
    rows: Ints,
    asked: Ints,
    n_tried: int,
    limits: Limits,
    seed: int,
    space: Space,
    votes: Floats,
) -> None:
    """Grow a tree on `rows`. Add its leaves' means to the `votes` of the `asked` rows, which come last."""
    spare = np.empty(max(len(rows), len(asked)), np.uint32)
    sides = np.zeros(256, np.uint8)
    columns = np.arange(len(cells.n_bins))
    first_asked = cells.by_column.shape[1] - len(votes)
    pending = np.zeros((len(rows) + 1, 4), np.int64)
    n_pending = 1
    state = seed
    pending[0, 1] = len(rows)
    pending[0, 3] = len(asked)
    while n_pending:
        n_pending -= 1
        start, end, asked_start, asked_end = pending[n_pending]
        if asked_start == asked_end:  # Nobody needs this subtree.
            continue
        here = rows[start:end]
        asked_here = asked[asked_start:asked_end]
        node = space.lines[0]
        column = -1
        _total(sums, here, node)
        is_pure = sums.n_outputs > 1 and node[sums.outputs[here[0]]] >= node[sums.n_outputs] * (1 - 1e-12)
        if len(here) >= 2 * limits.min_leaf and not is_pure:
            # A node's draws depend on its place alone, and so not on which rows are asked.
            state = (seed + 7919 * start + 104_729 * end) % 2_147_483_647 + 1
            for i in range(len(columns)):
                state = state * 48_271 % 2_147_483_647
                other = ((state * state >> 20 & 0xFFFFFF) * (i + 1)) >> 24
                columns[i] = columns[other]
                columns[other] = i
            column = _split(cells, sums, here, columns, n_tried, limits, space, sides)[1]
        if column < 0:
            for k in range(sums.n_outputs):
                mean = node[k] / node[sums.n_outputs]
                for row in asked_here[: len(asked_here) * (mean != 0)]:
                    votes[row - first_asked, k] += mean
            continue
        middle = start + _divide(cells.by_column[column], sides, here, spare)
        asked_middle = asked_start + _divide(cells.by_column[column], sides, asked_here, spare)
        pending[n_pending, 0] = middle
        pending[n_pending, 2] = asked_middle
        n_pending += 1
        pending[n_pending, 0] = start
        pending[n_pending, 1] = middle
        pending[n_pending, 2] = asked_start
        pending[n_pending, 3] = asked_middle
        n_pending += 1


@kernel
def add_boosted_tree(
    cells: Cells,
    sums: Sums,
    rows: Ints,
    others: Ints,
    columns: Ints,
    most_leaves: int,
    limits: Limits,
    rate: float,
    space: Space,
    scores: Floats,
    gains: Floats,
) -> None:
    """Grow a tree on `rows`, best leaf first. Add Newton steps to all `scores`, and its `gains` by column."""
    spare = np.empty(max(len(rows), len(others)), np.uint32)
    sides = np.zeros((most_leaves, 256), np.uint8)
    ranges = np.zeros((most_leaves, 4), np.int64)
    gain = np.zeros(most_leaves)
    step = np.zeros(most_leaves)
    chosen = np.zeros(most_leaves, np.int64)
    n_leaves = 1
    parted = 0
    ranges[0, 1] = len(rows)
    ranges[0, 3] = len(others)
    while True:
        for turn in range(min(n_leaves, 2)):
            leaf = n_leaves - 1 if turn else parted
            node = space.lines[0]
            here = rows[ranges[leaf, 0] : ranges[leaf, 1]]
            _total(sums, here, node)
            step[leaf] = node[0] / (node[1] + limits.ridge)
            chosen[leaf] = -1
            if n_leaves < most_leaves and len(here) >= 2 * limits.min_leaf:
                gain[leaf], chosen[leaf] = _split(
                    cells, sums, here, columns, len(columns), limits, space, sides[leaf]
                )
        parted = -1
        for leaf in range(n_leaves if n_leaves < most_leaves else 0):
            if chosen[leaf] >= 0 and (parted < 0 or gain[leaf] > gain[parted]):
                parted = leaf
        if parted < 0:
            break
        column = cells.by_column[chosen[parted]]
        span = ranges[parted]
        gains[chosen[parted]] += gain[parted]
        middle = span[0] + _divide(column, sides[parted], rows[span[0] : span[1]], spare)
        others_middle = span[2] + _divide(column, sides[parted], others[span[2] : span[3]], spare)
        ranges[n_leaves, 0] = middle
        ranges[n_leaves, 1] = span[1]
        ranges[n_leaves, 2] = others_middle
        ranges[n_leaves, 3] = span[3]
        span[1] = middle
        span[3] = others_middle
        n_leaves += 1
    for leaf in range(n_leaves):
        for row in rows[ranges[leaf, 0] : ranges[leaf, 1]]:
            scores[row] += rate * step[leaf]
        for row in others[ranges[leaf, 2] : ranges[leaf, 3]]:
            scores[row] += rate * step[leaf]
