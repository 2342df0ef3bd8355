"""Whether a leaf keeps the trends against its neighbours, which a row reaches as one column moves."""

import math

from gainly.core.kernels.compile import helper, subroutine
from gainly.core.kernels.trends.layout import EVERY_VALUE, MISSING, UNSEEN, Growth, Problem, Regions, Space


@helper
def reach_in_column(tree: Growth, node: int, column: int) -> tuple[float, float, int, int]:
    """The values of a column that can reach a node, as the four fields of `Regions`."""
    while node and tree.column[tree.parent[node]] != column:
        node = tree.parent[node]
    reach = tree.reach  # The root's holds every value.
    return reach.low[node], reach.high[node], reach.values[node], reach.others[node]


@helper
def _note_region(tree: Growth, leaf: int, region: Regions) -> None:
    """Narrow each column of `region` to the values that reach a leaf."""
    node = leaf
    while node:
        column = tree.column[tree.parent[node]]
        region.low[column] = max(region.low[column], tree.reach.low[node])
        region.high[column] = min(region.high[column], tree.reach.high[node])
        region.values[column] &= tree.reach.values[node]
        region.others[column] &= tree.reach.others[node]
        node = tree.parent[node]


@helper
def _clear_region(tree: Growth, leaf: int, region: Regions) -> None:
    node = leaf
    while node:
        node = tree.parent[node]
        column = tree.column[node]
        region.low[column] = -math.inf
        region.high[column] = math.inf
        region.values[column] = EVERY_VALUE
        region.others[column] = UNSEEN | MISSING


@helper
def _share_a_value(region: Regions, column: int, reach: Regions, node: int) -> bool:
    is_in_range = max(region.low[column], reach.low[node]) < min(region.high[column], reach.high[node])
    shares_known_value = is_in_range and (region.values[column] & reach.values[node]) != 0
    return bool(shares_known_value or (region.others[column] & reach.others[node]) != 0)


@helper
def _breaks_trend(tree: Growth, space: Space, rate: float, top: int, trend_column: int, sign: int) -> bool:
    """Whether a leaf with this rate and `space.region` breaks a trend against some leaf under `top`.

    A subtree is skipped if the leaf's rows cannot move there, or if its rates could break no trend.
    """
    region = space.region
    low, high, values, _ = reach_in_column(tree, top, trend_column)
    if not (values and region.values[trend_column]):  # A missing value does not move.
        return False
    space.pending[0] = top
    space.pending_ranges[0, 0] = low
    space.pending_ranges[0, 1] = high
    n_pending = 1
    while n_pending:
        n_pending -= 1
        node = space.pending[n_pending]
        low = space.pending_ranges[n_pending, 0]
        high = space.pending_ranges[n_pending, 1]
        column = tree.column[node]
        for child in range(tree.first_child[node], tree.first_child[node] + tree.branches[node]):
            if column == trend_column:
                low = tree.reach.low[child]
                high = tree.reach.high[child]
                is_reached = tree.reach.values[child] != 0
            else:
                is_reached = _share_a_value(region, column, tree.reach, child)
            to_lowest = sign * (tree.rate_bounds[child, 0] - rate)
            to_highest = sign * (tree.rate_bounds[child, 1] - rate)
            may_break_below = low < region.high[trend_column] and max(to_lowest, to_highest) > 0
            may_break_above = high > region.low[trend_column] and min(to_lowest, to_highest) < 0
            if not (is_reached and (may_break_below or may_break_above)):
                continue
            if not tree.branches[child]:
                return True
            space.pending[n_pending] = child
            space.pending_ranges[n_pending, 0] = low
            space.pending_ranges[n_pending, 1] = high
            n_pending += 1
    return False


@subroutine
def keeps_trends(problem: Problem, tree: Growth, space: Space, leaf: int, top: int) -> bool:
    """Whether a leaf keeps every trend against its neighbours among the leaves under the node `top`."""
    _note_region(tree, leaf, space.region)
    is_kept = True
    for trend in range(len(problem.trend_columns)):
        column = problem.trend_columns[trend]
        if _breaks_trend(tree, space, tree.rate[leaf], top, column, problem.trend_signs[trend]):
            is_kept = False
            break
    _clear_region(tree, leaf, space.region)
    return is_kept
