"""Score a category: with a branch for each value, or as two subsets."""

from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper
from gainly.core.kernels.growing.histograms import Entries
from gainly.core.kernels.growing.ordering import mark_members, set_member, sort_positions
from gainly.core.kernels.impurity import Totals, class_term, gain_per_row, weighted_impurity, x_log_x
from gainly.core.kernels.layout import SplitRules
from gainly.core.support.arrays import Floats, Ints

EXACT_SUBSETS = 12  # With more than two classes, every subset of up to this many values is tried.
ORDERS_TRIED = 12  # Past that, the values are ordered by the shares of at most this many classes.


class Values(NamedTuple):
    """The values of a category that are present at the node, ascending."""

    code: Ints
    table: Floats  # their class weights, end to end
    shares: Floats  # for ordering them...
    order: Ints  # ...into this


@helper
def sum_by_value(entries: Entries, start: int, end: int, n_present: int, found: Values) -> int:
    """Sum the entries' class weights by value into `found`, and return the number of values."""
    n = 0
    last = -1
    for at in range(np.uint64(start), np.uint64(end)):
        if entries.code[at] != last:
            found.code[n] = last = entries.code[at]
            for k in range(n_present):
                found.table[np.uint64(n * n_present + k)] = 0.0
            n += 1
        found.table[np.uint64((n - 1) * n_present + entries.label[at])] += entries.weight[at]
    return n


@helper
def _move_value(found: Values, value: int, sign: float, side: Floats) -> None:
    for k in range(len(side)):
        side[k] += sign * found.table[np.uint64(value * len(side) + k)]


@helper
def _two_way_gain(side: Floats, known: Floats, node: Totals, rule: SplitRules, logs: Floats) -> float:
    """A two-way split's gain from the class weights of one side; -1 if either side has too few rows."""
    weight = 0.0
    terms = 0.0
    other_terms = 0.0
    for k in range(len(side)):
        weight = weight + side[k]
        terms = terms + class_term(side[k], rule, logs)
        other_terms += class_term(known[k] - side[k], rule, logs)
    if rule.min_leaf - min(weight, node.known - weight) >= rule.tolerance:
        return -1.0
    after = weighted_impurity(weight, terms, rule, logs) + weighted_impurity(
        node.known - weight, other_terms, rule, logs
    )
    return gain_per_row(node.impurity - after, node)


@helper
def score_subsets(
    found: Values,
    by_class: Floats,
    n: int,
    turns: int,
    node: Totals,
    rule: SplitRules,
    logs: Floats,
    members: Ints,
) -> float:
    """The gain of a category's best two subsets, which go into `members`; -1 if none are admissible.

    An ordered category has `turns`: one, and a second with its missing values first if they are listed.
    """
    known = by_class[1]
    side = by_class[2][: node.n_present]
    order = found.order[:n]
    best = -1.0
    orders = 0
    has_two_classes = node.n_present <= 2
    if n <= EXACT_SUBSETS and not (has_two_classes or turns):
        for k in range(len(side)):
            side[k] = 0.0
        chosen = 0
        for step in range(1, 1 << (n - 1)):  # In Gray's code, each step moves one value. The first stays.
            value = 1
            while not step >> (value - 1) & 1:
                value += 1
            chosen ^= 1 << value
            _move_value(found, value, 1.0 if chosen >> value & 1 else -1.0, side)
            gain = _two_way_gain(side, known, node, rule, logs)
            if gain - best > rule.tie:
                best = gain
                for i in range(n):
                    set_member(members, i, found.code[i], chosen >> i & 1)
        return best
    # For two classes the best subsets are known to be the two ends of this order (Breiman and others).
    most_orders = 1 if has_two_classes else ORDERS_TRIED
    for by in range(turns or node.n_present):
        if not turns and (known[by] * node.n_present < node.known - rule.tolerance or orders == most_orders):
            continue
        orders += 1
        for i in range(n):
            weight = 0.0
            for k in range(len(side)):
                weight += found.table[np.uint64(i * len(side) + k)]
            found.shares[i] = (i + by) % n if turns else found.table[np.uint64(i * len(side) + by)] / weight
        sort_positions(found.shares, order)
        for k in range(len(side)):
            side[k] = 0.0
        n_before = 0
        for i in range(n - 1):
            _move_value(found, order[i], 1.0, side)
            gain = _two_way_gain(side, known, node, rule, logs)
            if gain - best > rule.tie:
                best = gain
                n_before = i + 1
        if n_before:
            mark_members(found.code, order, n_before, members)
    return best


@helper
def score_branches(
    found: Values, n: int, node: Totals, rule: SplitRules, logs: Floats
) -> tuple[float, float, int]:
    """Return the gain, the sum of w log w over the branches, and how many of them are large enough."""
    after = 0.0
    branch_terms = 0.0
    large_enough = 0
    for i in range(n):
        branch = 0.0
        terms = 0.0
        for k in range(node.n_present):
            weight = found.table[np.uint64(i * node.n_present + k)]
            branch = branch + weight
            terms = terms + class_term(weight, rule, logs)
        after += weighted_impurity(branch, terms, rule, logs)
        branch_terms += x_log_x(branch, logs, node.tolerance)
        large_enough += rule.min_leaf - branch < node.tolerance
    return gain_per_row(node.impurity - after, node), branch_terms, large_enough
