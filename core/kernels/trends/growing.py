"""Grow a tree that keeps trends: copy splits of the free tree, and then add the best that are allowed."""

import math

import numpy as np

from gainly.core.kernels.compile import helper, lean_kernel
from gainly.core.kernels.layout import BRANCH, CODE, Nodes
from gainly.core.kernels.trends.candidates import list_candidates, order_values, spread_of_targets
from gainly.core.kernels.trends.layout import (
    ABOVE,
    BELOW,
    CANDIDATES_PER_COLUMN,
    LARGER_SIDE,
    MISSING_SIDE,
    N_LEAVES,
    N_LISTS,
    N_NODES,
    N_QUEUED,
    N_SCORED,
    N_SUBSETS,
    NUMBER,
    Growth,
    Problem,
    Queue,
    Space,
)
from gainly.core.kernels.trends.neighbours import keeps_trends
from gainly.core.kernels.trends.splitting import split_leaf
from gainly.core.support.arrays import Flags, Floats, Ints

FINISHED, PAUSED, NEEDS_A_CUT = range(3)  # why `add_best_splits` returns
_CELLS_BETWEEN_PAUSES = 2_000_000
_CUT_DIGITS = 12  # as in preparing/binning.py
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # A float holds these exactly.


@lean_kernel
def copy_splits(
    problem: Problem,
    tree: Growth,
    space: Space,
    free: Nodes,
    is_wanted: Flags,
    is_checked: bool,
    copy_of: Ints,
) -> None:
    """Copy the wanted splits of the `free` tree, from the top down, wherever their node has been copied.

    `copy_of` holds each free node's number in `tree`, or -1. Each split of `free` must name a branch for its
    missing values. With `is_checked`, a split that would break a trend is left out, with all below it.
    """
    tests = free.tests
    for original in range(len(copy_of)):
        node = copy_of[original]
        if node < 0 or tree.branches[node] or not is_wanted[original]:
            continue
        column = tree.column[node] = tests.column[original]
        tree.branches[node] = free.branches[original]
        tree.missing[node] = tests.missing[original]
        tree.subset[node] = tree.counts[N_SUBSETS]
        for cut in range(tests.thresholds.shape[1]):
            tree.thresholds[node, cut] = tests.thresholds[original, cut]
        if not problem.codes.is_number[column]:
            sides = tree.sides[tree.subset[node]]
            for code in range(len(sides)):
                sides[code] = free.others[original]
            for line in range(tests.subset[original, 0], tests.subset[original, 1]):
                sides[tests.members[line, CODE]] = tests.members[line, BRANCH]
        if split_leaf(problem, tree, space, node, is_checked):
            for branch in range(tree.branches[node]):
                copy_of[free.first_child[original] + branch] = tree.first_child[node] + branch


@lean_kernel
def all_leaves_keep_trends(problem: Problem, tree: Growth, space: Space) -> bool:
    root = tree.parent[0]
    for node in range(tree.counts[N_NODES]):
        if not tree.branches[node] and not keeps_trends(problem, tree, space, node, root):
            return False
    return True


@lean_kernel
def sort_rows_of_leaves(wide: Ints, tree: Growth, space: Space, leaf_of_row: Ints, places: Ints) -> None:
    """Fill `tree.by_code`, by two counting sorts for each column. `places` has room for a code or a node."""
    for node in range(tree.counts[N_NODES]):
        if not tree.branches[node]:
            for row in tree.rows[tree.start[node] : tree.end[node]]:
                leaf_of_row[row] = node
    for line in range(len(wide)):
        for code in range(len(places)):
            places[code] = 0
        for row in tree.rows:
            places[wide[line, row] + 1] += 1
        for code in range(1, len(places)):
            places[code] += places[code - 1]
        for row in tree.rows:
            space.rows[places[wide[line, row]]] = row
            places[wide[line, row]] += 1
        for node in range(tree.counts[N_NODES]):
            places[node] = tree.start[node]
        for row in space.rows:
            tree.by_code[line, places[leaf_of_row[row]]] = row
            places[leaf_of_row[row]] += 1


@helper
def _comes_first(queue: Queue, leaf: int, other: int) -> bool:
    gain = queue.next_gain[leaf]
    return bool(gain > queue.next_gain[other] or (gain == queue.next_gain[other] and leaf < other))


@helper
def _enqueue(tree: Growth, queue: Queue, leaf: int) -> None:
    """Put a leaf on the heap, if its list has a candidate left."""
    line = queue.list_of[leaf]
    if queue.position[line] >= queue.n_found[line]:
        return
    queue.next_gain[leaf] = queue.gains[line, queue.position[line]]
    place = tree.counts[N_QUEUED]
    tree.counts[N_QUEUED] += 1
    while place and _comes_first(queue, leaf, queue.heap[(place - 1) // 2]):
        queue.heap[place] = queue.heap[(place - 1) // 2]
        place = (place - 1) // 2
    queue.heap[place] = leaf


@helper
def _dequeue(tree: Growth, queue: Queue) -> None:
    """Take the top leaf off the heap."""
    tree.counts[N_QUEUED] -= 1
    size = tree.counts[N_QUEUED]
    last = queue.heap[size]
    place = 0
    while 2 * place + 1 < size:
        below = 2 * place + 1
        below += below + 1 < size and _comes_first(queue, queue.heap[below + 1], queue.heap[below])
        if _comes_first(queue, last, queue.heap[below]):
            break
        queue.heap[place] = queue.heap[below]
        place = below
    queue.heap[place] = last


@helper
def _may_be_split(problem: Problem, tree: Growth, node: int) -> bool:
    weight = 0.0
    n_classes = 0
    for amount in tree.statistics[node, : 1 if problem.positive < 0 else tree.statistics.shape[1]]:
        weight += amount
        n_classes += amount > 0
    is_open = not (tree.branches[node] or tree.is_forced[node]) and tree.depth[node] < problem.most_depth
    is_mixed = n_classes > (0 if problem.positive < 0 else 1)
    return bool(is_open and is_mixed and weight >= problem.least_to_split)


@helper
def _plain_midpoint(below: float, above: float) -> float:
    """The `midpoint` of preparing/binning.py, or NaN where arithmetic alone cannot round it safely."""
    middle = below / 2 + above / 2
    decimals = _CUT_DIGITS - 1 - np.floor(np.log10(abs(middle)))
    if not 0 <= decimals < len(_POWERS_OF_TEN):
        return math.nan
    scale = _POWERS_OF_TEN[int(decimals)]
    digits = np.rint(middle * scale)
    cut = digits / scale
    return float(cut) if abs(middle * scale - digits) < 0.499 and below <= cut < above else math.nan


@helper
def _write_test(problem: Problem, tree: Growth, space: Space, node: int, fields: Ints, cut: float) -> None:
    """Write a candidate's test into its leaf. A category that no row there has goes to the larger side."""
    column = tree.column[node] = fields[NUMBER] // CANDIDATES_PER_COLUMN
    tree.branches[node] = 2
    tree.missing[node] = fields[MISSING_SIDE]
    tree.subset[node] = tree.counts[N_SUBSETS]
    tree.thresholds[node, 0] = cut
    if problem.codes.is_number[column]:
        return
    sides = tree.sides[tree.subset[node]]
    is_ordered = problem.codes.is_ordered[column]
    for code in range(problem.codes.n_values[column]):
        sides[code] = code > fields[BELOW] if is_ordered else fields[LARGER_SIDE]
    if not is_ordered:
        spread = spread_of_targets(problem, tree, node)
        for place in range(order_values(problem, tree, space, node, column, spread)):
            sides[space.present[space.order[place]]] = place > fields[BELOW]


@lean_kernel
def add_best_splits(
    problem: Problem, tree: Growth, queue: Queue, space: Space, most_leaves: int, cut: float, ends: Floats
) -> tuple[int, int]:
    """Add the best splits that keep the trends, until the tree has `most_leaves` or none is left.

    Give why it stopped, and a column. Unless it has FINISHED, call it again. If it NEEDS_A_CUT in that
    column, between the two `ends`, give the next call that `cut`. Otherwise `cut` is NaN.
    """
    codes = problem.codes
    is_checked = bool(np.bool_(True))  # Not a literal: numba would compile `split_leaf` twice.
    n_cells = 0
    while tree.counts[N_LEAVES] < most_leaves:
        if n_cells > _CELLS_BETWEEN_PAUSES:
            return PAUSED, -1
        last_gain = math.inf
        last_number = -1
        if tree.counts[N_SCORED] < tree.counts[N_NODES]:
            node = tree.counts[N_SCORED]
            tree.counts[N_SCORED] += 1
            if not _may_be_split(problem, tree, node):
                continue
            if queue.list_of[node] < 0:
                queue.list_of[node] = tree.counts[N_LISTS]
                tree.counts[N_LISTS] += 1
        elif tree.counts[N_QUEUED]:
            node = queue.heap[0]
            line = queue.list_of[node]
            fields = queue.fields[line, queue.position[line]]
            column = fields[NUMBER] // CANDIDATES_PER_COLUMN
            if codes.is_number[column] and math.isnan(cut):
                ends[0] = codes.values[codes.value_start[column] + fields[BELOW]]
                ends[1] = codes.values[codes.value_start[column] + fields[ABOVE]]
                cut = math.nan if problem.asks_for_cuts[column] else _plain_midpoint(ends[0], ends[1])
                if math.isnan(cut):
                    return NEEDS_A_CUT, column
            _dequeue(tree, queue)
            _write_test(problem, tree, space, node, fields, cut)
            cut = math.nan
            n_cells += tree.end[node] - tree.start[node]
            if split_leaf(problem, tree, space, node, is_checked):
                queue.list_of[tree.first_child[node]] = line
                continue
            queue.position[line] += 1
            has_listed_the_next = queue.position[line] < queue.gains.shape[1]
            if has_listed_the_next or queue.position[line] == queue.n_found[line]:
                _enqueue(tree, queue, node)
                continue
            last_gain = queue.next_gain[node]
            last_number = fields[NUMBER]
        else:
            break
        list_candidates(problem, tree, queue, space, node, last_gain, last_number)
        _enqueue(tree, queue, node)
        n_cells += (tree.end[node] - tree.start[node]) * len(codes.slot)
    return FINISHED, -1
