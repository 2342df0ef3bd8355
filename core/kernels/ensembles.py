"""Grow one tree of a forest or of boosting. No tree is kept: the rows to predict go down it as it grows."""

from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, kernel, subroutine
from gainly.core.support.arrays import Flags, Floats, Ints

_LEAST_GAIN = 1e-12
_LEAST_RELATIVE_GAIN = 1e-9  # as a share of the score without a split
_PURE_SHARE = 1 - 1e-12  # A node is pure if one class has this share of its weight.
_SORTED_BY_INSERTION = 24  # With fewer rows, sorting their bins is quicker than looking through all bins.
_MOST_BINS = 256

# A forest draws its columns with Lehmer's generator of random numbers.
_MODULUS = 2_147_483_647
_MULTIPLIER = 48_271

# A node's rows are two slices: one of the rows that the tree grows on, and one of those it only predicts.
_START, _END, _ASKED_START, _ASKED_END = range(4)


class Cells(NamedTuple):
    """A table as bins, with the training rows first and the rows to predict last. F is its columns."""

    by_column: Ints  # (F, rows) uint8, each cell's bin. A column's last bin is for missing values.
    n_bins: Ints  # (F,)
    is_ordered: Flags  # (F,)


class Sums(NamedTuple):
    """What a row adds to a node. A split maximises the sum of amount² / weight over children and outputs."""

    outputs: Ints  # (rows,) uint32: its class, or 0
    amounts: Floats  # (rows,) its weight, its weighted number, or its gradient
    weights: Floats  # (rows,) its weight, or its hessian
    n_outputs: int  # the number of classes that a forest votes on, and else 1


class Limits(NamedTuple):
    """The settings that keep a tree from fitting noise."""

    min_leaf: int  # the fewest rows on each side of a split
    ridge: float  # This is added to a node's weight, which shrinks its score and its step.
    smoothing: float  # A category's mean is drawn towards its node's by this weight, before they are sorted.


class Space(NamedTuple):
    """Working space. A line holds each output's amount, the weight and the number of rows."""

    by_bin: Floats  # (256, line), all zero between columns
    lines: Floats  # (2, line): the node's, and its first child's
    used: Ints  # (256,) the bins that have rows
    keys: Floats  # (256,) the means by which the bins of a category are sorted


def space_for(n_outputs: int) -> Space:
    """Allocate one thread's working space."""
    width = n_outputs + 2
    return Space(
        by_bin=np.zeros((_MOST_BINS, width)),
        lines=np.zeros((2, width)),
        used=np.zeros(_MOST_BINS, np.int64),
        keys=np.zeros(_MOST_BINS),
    )


@helper
def _sum_rows(sums: Sums, rows: Ints, line: Floats) -> None:
    """Fill `line` with the rows' amount for each output, their weight and their number."""
    for k in range(len(line)):
        line[k] = 0.0
    weight = 0.0
    for row in rows:
        line[sums.outputs[row]] += sums.amounts[row]
        weight += sums.weights[row]
    line[sums.n_outputs] = weight
    line[sums.n_outputs + 1] = len(rows)


@helper
def _sum_by_bin(column: Ints, n_bins: int, sums: Sums, rows: Ints, space: Space) -> int:
    """Sum the rows by bin, list the bins that have any in ascending order, and return their number."""
    flat = space.by_bin.reshape(-1)
    stride = np.uint64(sums.n_outputs + 2)
    weight_offset = stride - np.uint64(2)
    rows_offset = stride - np.uint64(1)
    n_used = 0
    is_small = len(rows) < _SORTED_BY_INSERTION
    for row in rows:
        line_start = np.uint64(column[row]) * stride
        if is_small and flat[line_start + rows_offset] == 0:
            place = n_used
            while place and space.used[place - 1] > column[row]:
                space.used[place] = space.used[place - 1]
                place -= 1
            space.used[place] = column[row]
            n_used += 1
        flat[line_start + np.uint64(sums.outputs[row])] += sums.amounts[row]
        flat[line_start + weight_offset] += sums.weights[row]
        flat[line_start + rows_offset] += 1.0
    if not is_small:
        for code in range(n_bins):
            space.used[n_used] = code
            n_used += space.by_bin[code, sums.n_outputs + 1] > 0
    return n_used


@helper
def _sort_by_mean(n_used: int, n_outputs: int, smoothing: float, space: Space) -> None:
    """Order categories by the mean of the node's heaviest output, along which the best subset lies."""
    node = space.lines[0]
    heaviest = 0
    for k in range(n_outputs):
        heaviest = k if node[k] > node[heaviest] else heaviest
    prior = smoothing * node[heaviest] / node[n_outputs]
    for i in range(n_used):
        code = space.used[i]
        place = i
        key = (space.by_bin[code, heaviest] + prior) / (
            space.by_bin[code, n_outputs] + smoothing + _LEAST_GAIN
        )
        while place and space.keys[place - 1] > key:
            space.keys[place] = space.keys[place - 1]
            space.used[place] = space.used[place - 1]
            place -= 1
        space.keys[place] = key
        space.used[place] = code


@helper
def _best_cut(
    n_used: int, always_left: int, n_outputs: int, limits: Limits, space: Space
) -> tuple[float, int]:
    """Find the best cut in the order of `space.used`. Return its score, and the last place that goes left.

    The bin `always_left` is on the left of every cut, unless it is -1. Without a cut, the place is -1.
    """
    node = space.lines[0]
    left = space.lines[1]
    best = 0.0
    cut = -1
    for k in range(n_outputs + 2):
        left[k] = space.by_bin[always_left, k] if always_left >= 0 else 0.0
    for place in range(n_used - 1):
        line = space.by_bin[space.used[place]]
        left_squares = 0.0
        right_squares = 0.0
        for k in range(n_outputs):
            left[k] += line[k]
            left_squares += left[k] * left[k]
            right_squares += (node[k] - left[k]) * (node[k] - left[k])
        left[n_outputs] += line[n_outputs]
        left[n_outputs + 1] += line[n_outputs + 1]
        if limits.min_leaf <= left[n_outputs + 1] <= node[n_outputs + 1] - limits.min_leaf:
            left_weight = left[n_outputs]
            right_weight = max(node[n_outputs] - left_weight, 0.0)
            score = left_squares / (left_weight + limits.ridge) + right_squares / (
                right_weight + limits.ridge
            )
            if score > best:
                best = score
                cut = place
    return best, cut


@subroutine
def _best_split(
    cells: Cells,
    sums: Sums,
    rows: Ints,
    columns: Ints,
    n_wanted: int,
    limits: Limits,
    space: Space,
    sides: Ints,
) -> tuple[float, int]:
    """Find a node's best split. Return its gain and its column, which is -1 if no split gains.

    Only the first `n_wanted` of the `columns` that vary are tried. `space.lines[0]` must hold the node's
    sums. `sides` gets each bin's side: 0 for left, and 1 for right.
    """
    n_outputs = sums.n_outputs
    node = space.lines[0]
    unsplit = 0.0
    for k in range(n_outputs):
        unsplit += node[k] * node[k] / (node[n_outputs] + limits.ridge)
    best = unsplit * (1 + _LEAST_RELATIVE_GAIN) + _LEAST_GAIN
    best_column = -1
    for column in columns:
        n_bins = cells.n_bins[column]
        is_ordered = cells.is_ordered[column]
        n_used = _sum_by_bin(cells.by_column[column], n_bins, sums, rows, space)
        has_missing = space.used[n_used - 1] == n_bins - 1
        if not is_ordered:
            _sort_by_mean(n_used, n_outputs, limits.smoothing, space)
        for turn in range(2 if is_ordered and has_missing else 1):  # Missing values go right, and then left.
            always_left = n_bins - 1 if turn else -1
            score, cut = _best_cut(n_used - turn, always_left, n_outputs, limits, space)
            if score > best:
                best = score
                best_column = column
                n_left = 0.0
                for place in range(cut + 1):
                    n_left += space.by_bin[space.used[place], n_outputs + 1]
                # An empty bin goes to the nearer side of a threshold, and otherwise to the larger side.
                larger_side = 2 * n_left < len(rows)
                middle = (space.used[cut] + space.used[cut + 1] - 1) // 2
                for code in range(n_bins):
                    is_in_order = is_ordered and code < n_bins - 1
                    sides[code] = code > middle if is_in_order else larger_side
                for place in range(n_used):
                    sides[space.used[place]] = cut < place < n_used - turn
        for place in range(n_used):
            for k in range(n_outputs + 2):
                space.by_bin[space.used[place], k] = 0.0
        if n_used > 1:
            n_wanted -= 1
        if not n_wanted:
            break
    return best - unsplit, best_column


@helper
def _partition_rows(column: Ints, sides: Ints, rows: Ints, spare: Ints) -> int:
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
    """Grow one tree of a forest on `rows`, and add its leaves' means to the `votes` of the `asked` rows.

    The asked rows are those to predict, and come last in `cells`. Each node tries `n_tried` random columns.
    Both lists of rows are reordered.
    """
    spare = np.empty(max(len(rows), len(asked)), np.uint32)
    sides = np.zeros(_MOST_BINS, np.uint8)
    columns = np.arange(len(cells.n_bins))
    first_asked = cells.by_column.shape[1] - len(votes)
    pending = np.zeros((len(rows) + 1, 4), np.int64)  # a stack of nodes, each as its two slices
    n_pending = 1
    state = seed
    pending[0, _END] = len(rows)
    pending[0, _ASKED_END] = len(asked)
    while n_pending:
        n_pending -= 1
        start, end, asked_start, asked_end = pending[n_pending]
        if asked_start == asked_end:  # Nobody needs this subtree.
            continue
        node_rows = rows[start:end]
        node_asked = asked[asked_start:asked_end]
        node = space.lines[0]
        column = -1
        _sum_rows(sums, node_rows, node)
        is_pure = (
            sums.n_outputs > 1 and node[sums.outputs[node_rows[0]]] >= node[sums.n_outputs] * _PURE_SHARE
        )
        if len(node_rows) >= 2 * limits.min_leaf and not is_pure:
            # A node's draws depend on its place alone, and so not on which rows are asked.
            state = (seed + 7919 * start + 104_729 * end) % _MODULUS + 1
            for i in range(len(columns)):  # Fisher and Yates's shuffle, in its inside-out form
                state = state * _MULTIPLIER % _MODULUS
                random_24_bits = (state * state >> 20) & 0xFFFFFF
                other = (random_24_bits * (i + 1)) >> 24  # from 0 to i
                columns[i] = columns[other]
                columns[other] = i
            column = _best_split(cells, sums, node_rows, columns, n_tried, limits, space, sides)[1]
        if column < 0:
            for k in range(sums.n_outputs):
                mean = node[k] / node[sums.n_outputs]
                if mean != 0:
                    for row in node_asked:
                        votes[row - first_asked, k] += mean
            continue
        middle = start + _partition_rows(cells.by_column[column], sides, node_rows, spare)
        asked_middle = asked_start + _partition_rows(cells.by_column[column], sides, node_asked, spare)
        # The right child takes the node's place on the stack, and keeps its ends. The left one goes on top.
        pending[n_pending, _START] = middle
        pending[n_pending, _ASKED_START] = asked_middle
        n_pending += 1
        pending[n_pending, _START] = start
        pending[n_pending, _END] = middle
        pending[n_pending, _ASKED_START] = asked_start
        pending[n_pending, _ASKED_END] = asked_middle
        n_pending += 1


@kernel
def add_boosted_tree(
    cells: Cells,
    sums: Sums,
    rows: Ints,
    asked: Ints,
    columns: Ints,
    most_leaves: int,
    limits: Limits,
    rate: float,
    space: Space,
    scores: Floats,
    column_gains: Floats,
) -> None:
    """Grow one tree of boosting on `rows`, best leaf first, and add its predictions to `scores`.

    A leaf predicts its Newton step times `rate`, both for `rows` and for the `asked` rows, which take no part
    in growing. Both lists are reordered. Each split's gain is added to `column_gains`.
    """
    spare = np.empty(max(len(rows), len(asked)), np.uint32)
    sides = np.zeros((most_leaves, _MOST_BINS), np.uint8)
    ranges = np.zeros((most_leaves, 4), np.int64)  # each leaf's two slices
    leaf_gain = np.zeros(most_leaves)
    step = np.zeros(most_leaves)
    best_column = np.zeros(most_leaves, np.int64)
    n_leaves = 1
    split_leaf = 0
    ranges[0, _END] = len(rows)
    ranges[0, _ASKED_END] = len(asked)
    while True:
        # Score the root, or the two new leaves: the left one has its parent's number, and the right the last.
        for turn in range(min(n_leaves, 2)):
            leaf = n_leaves - 1 if turn else split_leaf
            node = space.lines[0]
            leaf_rows = rows[ranges[leaf, _START] : ranges[leaf, _END]]
            _sum_rows(sums, leaf_rows, node)
            step[leaf] = node[0] / (node[1] + limits.ridge)
            best_column[leaf] = -1
            if n_leaves < most_leaves and len(leaf_rows) >= 2 * limits.min_leaf:
                leaf_gain[leaf], best_column[leaf] = _best_split(
                    cells, sums, leaf_rows, columns, len(columns), limits, space, sides[leaf]
                )
        if n_leaves >= most_leaves:
            break
        split_leaf = -1
        for leaf in range(n_leaves):
            if best_column[leaf] >= 0 and (split_leaf < 0 or leaf_gain[leaf] > leaf_gain[split_leaf]):
                split_leaf = leaf
        if split_leaf < 0:
            break
        column = cells.by_column[best_column[split_leaf]]
        span = ranges[split_leaf]
        column_gains[best_column[split_leaf]] += leaf_gain[split_leaf]
        middle = span[_START] + _partition_rows(
            column, sides[split_leaf], rows[span[_START] : span[_END]], spare
        )
        asked_middle = span[_ASKED_START] + _partition_rows(
            column, sides[split_leaf], asked[span[_ASKED_START] : span[_ASKED_END]], spare
        )
        ranges[n_leaves, _START] = middle
        ranges[n_leaves, _END] = span[_END]
        ranges[n_leaves, _ASKED_START] = asked_middle
        ranges[n_leaves, _ASKED_END] = span[_ASKED_END]
        span[_END] = middle
        span[_ASKED_END] = asked_middle
        n_leaves += 1
    for leaf in range(n_leaves):
        for row in rows[ranges[leaf, _START] : ranges[leaf, _END]]:
            scores[row] += rate * step[leaf]
        for row in asked[ranges[leaf, _ASKED_START] : ranges[leaf, _ASKED_END]]:
            scores[row] += rate * step[leaf]
