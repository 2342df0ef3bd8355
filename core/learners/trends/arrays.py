"""Allocate the arrays of kernels/trends/layout.py, for a tree that is at most as large as the free one."""

import numpy as np

from gainly.core.kernels.trends.layout import (
    EVERY_VALUE,
    LARGER_SIDE,
    MISSING,
    N_LEAVES,
    N_LISTS,
    N_NODES,
    UNSEEN,
    Growth,
    Problem,
    Queue,
    Regions,
    Space,
)
from gainly.core.models.tree import Tree
from gainly.core.support.arrays import Floats, Ints

# A leaf that has tried all the candidates on its list is scanned again for more.
_USUAL_LIST = 100  # A wide table gets two for each column.
_SHORTEST_LIST = 8
_MOST_LISTED = 600_000  # in all lists together


def _most_nodes(free: Tree) -> int:
    """The nodes of a tree with as many leaves, and room for the children of one split that is being tried."""
    return 2 * free.n_leaves + max(int(free.branches.max()), 2)


def _whole_regions(count: int) -> Regions:
    return Regions(
        low=np.full(count, -np.inf),
        high=np.full(count, np.inf),
        values=np.full(count, EVERY_VALUE, np.int64),
        others=np.full(count, UNSEEN | MISSING, np.int64),
    )


def single_leaf(problem: Problem, rows: Ints, statistics: Floats, free: Tree) -> Growth:
    """Make a tree of one leaf, which has these rows with these statistics."""
    codes = problem.codes
    size = _most_nodes(free)
    most_categories = int(codes.n_values[~codes.is_number].max(initial=0))
    start, end, parent, depth, first_child, branches, column, missing, subset = np.zeros((9, size), np.int64)
    tree = Growth(
        counts=np.zeros(N_LISTS + 1, np.int64),
        rows=rows.astype(np.int32),
        by_code=np.empty((0, len(rows)), np.int32),
        start=start,
        end=end,
        parent=parent,
        depth=depth,
        first_child=first_child,
        branches=branches,
        column=column,
        thresholds=np.full((size, free.thresholds.shape[1]), np.nan),
        missing=missing,
        subset=subset,
        sides=np.empty((free.n_leaves + 1, most_categories + 1), np.int16),
        is_forced=np.zeros(size, bool),
        statistics=np.zeros((size, len(statistics))),
        rate=np.zeros(size),
        rate_bounds=np.zeros((size, 2)),
        reach=_whole_regions(size),
    )
    tree.counts[[N_NODES, N_LEAVES]] = 1
    tree.end[0] = len(rows)
    tree.statistics[0] = statistics
    tree.rate[0] = statistics[1] if problem.positive < 0 else statistics[problem.positive] / statistics.sum()
    tree.rate_bounds[0] = tree.rate[0]
    return tree


def empty_queue(problem: Problem, free: Tree) -> Queue:
    n_lists = free.n_leaves
    wanted = max(_USUAL_LIST, 2 * len(problem.codes.slot))
    length = max(_SHORTEST_LIST, min(wanted, _MOST_LISTED // n_lists))
    return Queue(
        heap=np.zeros(n_lists, np.int64),
        list_of=np.full(_most_nodes(free), -1, np.int64),
        next_gain=np.zeros(_most_nodes(free)),
        gains=np.empty((n_lists, length)),
        fields=np.empty((n_lists, length, LARGER_SIDE + 1), np.int32),
        position=np.zeros(n_lists, np.int64),
        n_found=np.zeros(n_lists, np.int64),
    )


def working_space(problem: Problem, n_rows: int, free: Tree) -> Space:
    n_codes = int(problem.codes.n_values.max()) + 2
    n_classes = 2 if problem.positive < 0 else free.statistics.shape[1]
    most_branches = max(int(free.branches.max()), 2)
    table = np.empty((n_codes, n_classes))
    return Space(
        branch_of_row=np.zeros(len(problem.weights), np.int16),
        rows=np.empty(n_rows, np.int32),
        weights=np.empty(n_rows),
        by_branch=np.zeros((3, most_branches + 1), np.int64),
        branch_weights=np.zeros(most_branches),
        table=table,
        cells=table.reshape(-1),
        present=np.zeros(n_codes, np.int64),
        order=np.zeros(n_codes, np.int64),
        keys=np.empty(n_codes),
        by_class=np.zeros((3, n_classes)),
        region=_whole_regions(len(problem.codes.slot)),
        pending=np.empty(_most_nodes(free), np.int64),
        pending_ranges=np.empty((_most_nodes(free), 2)),
    )
