"""Send rows down a tree to predict them."""

from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, interpretable, lean_kernel
from gainly.core.kernels.growing.decisions import last_code_within, n_thresholds
from gainly.core.kernels.growing.partition import code_of, majority_of, range_holding, subset_holding
from gainly.core.kernels.layout import Codes, Nodes
from gainly.core.support.arrays import Floats, Ints, Numbers
from gainly.core.support.tolerances import EPSILON


class Routes(NamedTuple):
    """Where prediction took each row. `shares` and `arrivals` are filled only if they have room."""

    predicted: Numbers  # the heaviest class
    end: Ints  # the node that took most of the row
    unseen_at: Ints  # a node that met a category it never saw, or -1
    shares: Floats  # (rows, C), or (rows, 1) with the predicted number
    arrivals: Floats  # (nodes, groups) the amounts that reached each node, by the row's group


class Tally(NamedTuple):
    """What each row adds to `Routes.arrivals` at every node that it reaches."""

    group: Ints  # the column of `arrivals` that the row adds to
    amount: Floats


class Walk(NamedTuple):
    """Working space for `route_rows`.

    What a row meets at a node lies side by side, since a large tree exceeds the cache.
    """

    steps: Ints  # (nodes, 4) int32: the kind of node, its column, its cut and its first child
    weight: Floats  # (nodes,) of the training rows
    pending: Ints  # a stack of the nodes that parts of a shared-out row have yet to go on from
    parts: Floats  # the fraction of the row that waits at each pending node
    shares: Floats  # the current row's class shares, or its one predicted number


# The columns of `Walk.steps`. The cut is the last code that takes the first branch.
_KIND, _COLUMN, _CUT_CODE, _FIRST_CHILD = range(4)

# The kinds of node. No training row reached an _EMPTY one. A _CUT has one threshold, _RANGES have several,
# and _VALUES have a branch for each value.
_EMPTY, _LEAF, _CUT, _RANGES, _SUBSETS, _VALUES = range(6)


@helper
def _fill_steps(codes: Codes, nodes: Nodes, walk: Walk) -> None:
    """Copy what routing needs to know of each node into `walk.steps`."""
    tests = nodes.tests
    for node in range(len(walk.steps)):
        kind = _EMPTY if walk.weight[node] < EPSILON else _LEAF
        cut = 0
        if kind == _LEAF and not nodes.stop[node]:
            n_cuts = n_thresholds(tests, node)
            if tests.subset[node, 1] > tests.subset[node, 0]:
                kind = _SUBSETS
            elif n_cuts == 1:
                kind = _CUT
                cut = last_code_within(codes, tests.column[node], tests.thresholds[node, 0])
            else:
                kind = _RANGES if n_cuts else _VALUES
        step = walk.steps[node]
        step[_KIND] = kind
        step[_COLUMN] = tests.column[node]
        step[_CUT_CODE] = cut
        step[_FIRST_CHILD] = nodes.first_child[node]


@interpretable
@lean_kernel
def route_rows(
    codes: Codes, nodes: Nodes, rows: Ints, tally: Tally, tolerance: float, walk: Walk, routes: Routes
) -> None:
    """Send `rows` down a tree, and write their predictions into `routes`.

    A missing value follows every branch by weight, unless the split names one for it.
    """
    tests = nodes.tests
    statistics = nodes.statistics
    steps = walk.steps
    weight = walk.weight
    shares = walk.shares
    is_regression = len(shares) < statistics.shape[1]
    tallying = len(routes.arrivals) > 0
    _fill_steps(codes, nodes, walk)
    for i in range(len(rows)):
        for k in range(len(shares)):
            shares[k] = 0.0
        walk.pending[0] = 0
        walk.parts[0] = 1.0
        n_pending = 1
        largest_part = 0.0
        routes.unseen_at[i] = -1
        while n_pending:
            n_pending -= 1
            node = walk.pending[n_pending]
            part = walk.parts[n_pending]
            last_filled = node  # The last node on the way that holds training rows.
            while True:
                if tallying:
                    routes.arrivals[node, tally.group[i]] += part * tally.amount[i]
                kind = steps[node, _KIND]
                column = steps[node, _COLUMN]
                first_child = np.int64(steps[node, _FIRST_CHILD])
                last_filled = last_filled if kind == _EMPTY else node
                if kind <= _LEAF:
                    break
                code = code_of(codes, column, rows[i])
                missing_code = codes.n_values[column]
                if code > missing_code:  # Training never saw this category.
                    routes.unseen_at[i] = node
                if code == missing_code and tests.missing[node] >= 0:
                    node = first_child + tests.missing[node]
                elif code == missing_code:  # Share the row out among the children.
                    for child in range(first_child + nodes.branches[node] - 1, first_child - 1, -1):
                        if weight[child] >= EPSILON:
                            walk.pending[n_pending] = child
                            walk.parts[n_pending] = part * weight[child] / weight[node]
                            n_pending += 1
                    part = 0.0
                    break
                elif kind == _SUBSETS:
                    members = tests.members[tests.subset[node, 0] : tests.subset[node, 1]]
                    branch = subset_holding(members, code)
                    node = first_child + (nodes.others[node] if branch < 0 else branch)
                elif code > missing_code:
                    break
                elif kind == _CUT:
                    node = first_child + int(code > steps[node, _CUT_CODE])
                elif kind == _RANGES:
                    node = first_child + range_holding(codes, tests, node, code)
                else:
                    node = first_child + code
            for k in range(len(shares)):
                if is_regression:
                    shares[k] += part * statistics[last_filled, 1]
                else:
                    shares[k] += part * statistics[last_filled, k] / weight[last_filled]
            if part > largest_part:
                routes.end[i] = node
                largest_part = part
        routes.predicted[i] = majority_of(shares, tolerance)
        if len(routes.shares):
            for k in range(len(shares)):
                routes.shares[i, k] = shares[k]
