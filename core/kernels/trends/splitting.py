"""Split a leaf by a test, unless that would break a trend."""

import math
import sys

from gainly.core.kernels.compile import helper, subroutine
from gainly.core.kernels.growing.decisions import last_code_within
from gainly.core.kernels.growing.partition import code_of
from gainly.core.kernels.growing.regress import fill_regression_statistics
from gainly.core.kernels.layout import Frontier
from gainly.core.kernels.trends.layout import (
    EVERY_VALUE,
    MISSING,
    N_LEAVES,
    N_NODES,
    N_SUBSETS,
    UNSEEN,
    VALUE_BITS,
    Growth,
    Problem,
    Space,
)
from gainly.core.kernels.trends.neighbours import keeps_trends, reach_in_column
from gainly.core.support.arrays import Ints

_ABOVE_ALL = sys.float_info.max  # Only missing values lie above this threshold.
_START, _NEXT, _LAST_CODE = range(3)  # the lines of `Space.by_branch`


@helper
def _find_branches(problem: Problem, tree: Growth, space: Space, node: int) -> int:
    """Note each row's branch under a node's test, and where each branch starts. Count those with rows."""
    codes = problem.codes
    column = tree.column[node]
    n_branches = tree.branches[node]
    is_number = codes.is_number[column]
    starts = space.by_branch[_START]
    last_codes = space.by_branch[_LAST_CODE]
    for branch in range(n_branches + 1):
        starts[branch] = 0
        last_codes[branch] = codes.n_values[column]
        if is_number and branch < n_branches - 1:
            last_codes[branch] = last_code_within(codes, column, tree.thresholds[node, branch])
    for row in tree.rows[tree.start[node] : tree.end[node]]:
        code = code_of(codes, column, row)
        if code == codes.n_values[column]:
            branch = tree.missing[node]
        elif is_number:
            branch = 0
            for cut in range(n_branches - 1):
                branch += code > last_codes[cut]
        else:
            branch = tree.sides[tree.subset[node], code]
        space.branch_of_row[row] = branch
        starts[branch + 1] += 1
    n_with_rows = 0
    for branch in range(n_branches):
        n_with_rows += starts[branch + 1] > 0
        starts[branch + 1] += starts[branch]
    return n_with_rows


@helper
def _sort_by_branch(rows: Ints, n_branches: int, space: Space) -> None:
    """Copy a node's rows to `space.rows`, branch by branch. Within a branch they keep their order."""
    places = space.by_branch[_NEXT]
    for branch in range(n_branches):
        places[branch] = space.by_branch[_START, branch]
    for row in rows:
        branch = space.branch_of_row[row]
        space.rows[places[branch]] = row
        places[branch] += 1


@helper
def _copy_back(space: Space, rows: Ints) -> None:
    for i in range(len(rows)):
        rows[i] = space.rows[i]


@helper
def _make_children(problem: Problem, tree: Growth, space: Space, node: int) -> None:
    """Make a node's children from the rows in `space.rows`. One without rows has its parent's rate."""
    first = tree.first_child[node]
    n_branches = tree.branches[node]
    starts = space.by_branch[_START, : n_branches + 1]
    statistics = tree.statistics[first : first + n_branches]
    for i in range(starts[n_branches]):
        space.weights[i] = problem.weights[space.rows[i]]
    if problem.positive < 0:
        fill_regression_statistics(Frontier(starts, space.rows, space.weights), problem.numbers, statistics)
    for branch in range(n_branches):
        weight = statistics[branch, 0]
        rate = statistics[branch, 1 if problem.positive < 0 else 0]
        if problem.positive >= 0:
            for k in range(statistics.shape[1]):
                statistics[branch, k] = 0.0
            for i in range(starts[branch], starts[branch + 1]):
                statistics[branch, problem.classes[space.rows[i]]] += space.weights[i]
            weight = 0.0
            for k in range(statistics.shape[1]):
                weight += statistics[branch, k]
            rate = statistics[branch, problem.positive] / weight
        space.branch_weights[branch] = weight
        child = first + branch
        tree.rate[child] = rate if starts[branch + 1] > starts[branch] else tree.rate[node]
        tree.rate_bounds[child, 0] = tree.rate_bounds[child, 1] = tree.rate[child]
        tree.start[child] = tree.start[node] + starts[branch]
        tree.end[child] = tree.start[node] + starts[branch + 1]
        tree.parent[child] = node
        tree.depth[child] = tree.depth[node] + 1


@helper
def _branch_for_new_values(problem: Problem, tree: Growth, space: Space, node: int) -> int:
    """The branch of a category's split that a new value takes. One for missing values alone takes none."""
    missing = tree.missing[node]
    is_missing_apart = True
    for code in range(problem.codes.n_values[tree.column[node]]):
        is_missing_apart &= tree.sides[tree.subset[node], code] != missing
    if is_missing_apart:
        space.branch_weights[missing] = -1.0
    elif problem.others_follow_missing:
        return int(missing)
    largest = 0
    for branch in range(tree.branches[node]):
        largest = branch if space.branch_weights[branch] > space.branch_weights[largest] else largest
    return largest


@helper
def _categories_of_branch(sides: Ints, is_ordered: bool, branch: int) -> tuple[float, float, int]:
    """The range and the bits of the categories that take a branch, as in `Regions`."""
    lowest = -1
    highest = -1
    values = 0
    for code in range(len(sides)):
        if sides[code] == branch:
            lowest = code if lowest < 0 else lowest
            highest = code
            values |= 1 << (code % VALUE_BITS)
    if is_ordered and values:
        return lowest - 1.0, float(highest), EVERY_VALUE
    return -math.inf, math.inf, values


@helper
def _note_reach(problem: Problem, tree: Growth, space: Space, node: int) -> None:
    """Note which values of a node's column reach each of its children."""
    codes = problem.codes
    column = tree.column[node]
    n_branches = tree.branches[node]
    low_above, high_above, values_above, others_above = reach_in_column(tree, node, column)
    for_new_values = -1 if codes.is_number[column] else _branch_for_new_values(problem, tree, space, node)
    for branch in range(n_branches):
        if codes.is_number[column]:
            low = tree.thresholds[node, branch - 1] if branch else -math.inf
            high = tree.thresholds[node, branch] if branch < n_branches - 1 else math.inf
            values = 0 if low == _ABOVE_ALL else EVERY_VALUE
        else:
            sides = tree.sides[tree.subset[node], : codes.n_values[column]]
            low, high, values = _categories_of_branch(sides, codes.is_ordered[column], branch)
        others = MISSING * (branch == tree.missing[node]) | UNSEEN * (branch == for_new_values)
        child = tree.first_child[node] + branch
        tree.reach.low[child] = max(low, low_above)
        tree.reach.high[child] = min(high, high_above)
        tree.reach.values[child] = values & values_above
        tree.reach.others[child] = others & others_above


@helper
def _adopt_children(tree: Growth, space: Space, node: int) -> None:
    """Hand a node's rows down to its new children, and widen the bounds on the rates above them."""
    n_branches = tree.branches[node]
    _copy_back(space, tree.rows[tree.start[node] : tree.end[node]])
    for line in range(len(tree.by_code)):
        rows = tree.by_code[line, tree.start[node] : tree.end[node]]
        _sort_by_branch(rows, n_branches, space)
        _copy_back(space, rows)
    for child in range(tree.first_child[node], tree.first_child[node] + n_branches):
        above = child
        while above:
            above = tree.parent[above]
            tree.rate_bounds[above, 0] = min(tree.rate_bounds[above, 0], tree.rate[child])
            tree.rate_bounds[above, 1] = max(tree.rate_bounds[above, 1], tree.rate[child])
    tree.counts[N_NODES] += n_branches
    tree.counts[N_LEAVES] += n_branches - 1


@subroutine
def split_leaf(problem: Problem, tree: Growth, space: Space, node: int, is_checked: bool) -> bool:
    """Split a leaf by the test and the number of branches that were written into it. Say if that was done.

    It stays a leaf if all its rows go one way or, with `is_checked`, if a child would break a trend.
    """
    first = tree.first_child[node] = tree.counts[N_NODES]
    n_branches = tree.branches[node]
    is_split = _find_branches(problem, tree, space, node) > 1
    if is_split:
        _sort_by_branch(tree.rows[tree.start[node] : tree.end[node]], n_branches, space)
        _make_children(problem, tree, space, node)
        _note_reach(problem, tree, space, node)
    # The new leaves are compared with one another first, since the bounds above them do not cover them yet.
    for turn in range(2 if is_checked else 0):
        for child in range(first, first + n_branches):
            is_split = is_split and keeps_trends(problem, tree, space, child, node * (1 - turn))
    if is_split:
        _adopt_children(tree, space, node)
        tree.counts[N_SUBSETS] += not problem.codes.is_number[tree.column[node]]
    else:
        tree.branches[node] = 0
    return is_split
