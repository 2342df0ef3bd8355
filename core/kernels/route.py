"""Send rows down a tree to predict them."""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import interpretable, kernel
from gainly.core.kernels.layout import Codes, Nodes
from gainly.core.kernels.partition import code_of, last_code_within, majority_of, side_of, total_of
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
    """What each row adds to `arrivals`."""

    group: Ints
    amount: Floats


@interpretable
@kernel
def route_rows(
    codes: Codes, nodes: Nodes, has_means: bool, rows: Ints, tally: Tally, tolerance: float, routes: Routes
) -> None:
    """Predict `rows`. A missing value follows every branch by weight, unless the split names one for it."""
    tests, statistics = nodes.tests, nodes.statistics
    n_nodes, n_shares = len(statistics), 1 if has_means else statistics.shape[1]
    weight_of, cut = np.empty(n_nodes, np.float64), np.empty(n_nodes, np.int64)
    for node in range(n_nodes):
        weight_of[node] = statistics[node, 0] if has_means else total_of(statistics[node])
        if not nodes.stop[node]:
            cut[node] = last_code_within(codes, tests.column[node], tests.threshold[node])
    pending, pending_part = np.empty(n_nodes, np.int64), np.empty(n_nodes, np.float64)
    shares = np.empty(n_shares, np.float64)
    tallying = len(routes.arrivals) > 0
    for i in range(len(rows)):
        for k in range(n_shares):
            shares[k] = 0.0
        pending[0], pending_part[0], n_pending, largest_part = 0, 1.0, 1, 0.0
        routes.unseen_at[i] = -1
        while n_pending:
            n_pending -= 1
            node, part = pending[n_pending], pending_part[n_pending]
            last_filled = node  # The last node on the way that holds training rows.
            while True:
                if tallying:
                    routes.arrivals[node, tally.group[i]] += part * tally.amount[i]
                if weight_of[node] >= EPSILON:
                    last_filled = node
                if nodes.stop[node] or last_filled != node:
                    break
                column, first = tests.column[node], nodes.first_child[node]
                code, has_subsets = (
                    code_of(codes, column, rows[i]),
                    tests.subset[node, 1] > tests.subset[node, 0],
                )
                if code > codes.n_values[column]:
                    routes.unseen_at[i] = node
                if code == codes.n_values[column] and tests.missing[node] >= 0:
                    node = first + tests.missing[node]
                elif code == codes.n_values[column]:
                    for child in range(first + nodes.branches[node] - 1, first - 1, -1):
                        if weight_of[child] >= EPSILON:
                            pending[n_pending] = child
                            pending_part[n_pending] = part * weight_of[child] / weight_of[node]
                            n_pending += 1
                    part = 0.0
                    break
                elif has_subsets:
                    side = side_of(tests.members[tests.subset[node, 0] : tests.subset[node, 1]], code)
                    node = first + (nodes.others[node] if side < 0 else side)
                elif code < codes.n_values[column]:
                    node = first + (code if math.isnan(tests.threshold[node]) else int(code > cut[node]))
                else:
                    break
            for k in range(n_shares):
                if has_means:
                    shares[k] += part * statistics[last_filled, 1]
                else:
                    shares[k] += part * statistics[last_filled, k] / weight_of[last_filled]
            if part > largest_part:
                routes.end[i], largest_part = node, part
        routes.predicted[i] = majority_of(shares, tolerance)
        if len(routes.shares):
            for k in range(n_shares):
                routes.shares[i, k] = shares[k]
