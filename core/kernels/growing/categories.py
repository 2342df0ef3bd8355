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
    shares: Floats  # the key that each value is sorted by
    order: Ints  # the positions of the values, sorted by `shares`


@helper
def sum_by_value(entries: Entries, start: int, end: int, n_present: int, values: Values) -> int:
    """Sum the entries' class weights by value into `values`, and return the number of values."""
    n_values = 0
    last_code = -1
    for entry in range(np.uint64(start), np.uint64(end)):
        if entries.code[entry] != last_code:
            last_code = entries.code[entry]
            values.code[n_values] = last_code
            for k in range(n_present):
                values.table[np.uint64(n_values * n_present + k)] = 0.0
            n_values += 1
        values.table[np.uint64((n_values - 1) * n_present + entries.label[entry])] += entries.weight[entry]
    return n_values


@helper
def _move_value(values: Values, value: int, sign: float, side: Floats) -> None:
    """Add one value's class weights to `side`, or with a `sign` of -1 take them away."""
    for k in range(len(side)):
        side[k] += sign * values.table[np.uint64(value * len(side) + k)]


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
    after = weighted_impurity(weight, terms, rule, logs)
    after += weighted_impurity(node.known - weight, other_terms, rule, logs)
    return gain_per_row(node.impurity - after, node)


@helper
def score_subsets(
    values: Values,
    by_class: Floats,
    n_values: int,
    turns: int,
    node: Totals,
    rule: SplitRules,
    logs: Floats,
    members: Ints,
) -> float:
    """Find a category's best two subsets, write them into `members`, and return their gain.

    The gain is -1 if every split leaves a side too few rows. `by_class[1]` holds the class weights of all the
    values. `turns` comes from `count_turns`: it is 0 unless the category is ordered.
    """
    known = by_class[1]
    side = by_class[2][: node.n_present]
    order = values.order[:n_values]
    best = -1.0
    n_orders = 0
    has_two_classes = node.n_present <= 2
    if n_values <= EXACT_SUBSETS and not (has_two_classes or turns):
        for k in range(len(side)):
            side[k] = 0.0
        chosen = 0  # It has a bit for each value, which is set while the value is in the second subset.
        for step in range(
            1, 1 << (n_values - 1)
        ):  # In Gray's code, each step moves one value. The first stays.
            value = 1
            while not step >> (value - 1) & 1:
                value += 1
            chosen ^= 1 << value
            _move_value(values, value, 1.0 if chosen >> value & 1 else -1.0, side)
            gain = _two_way_gain(side, known, node, rule, logs)
            if gain - best > rule.tie:
                best = gain
                for i in range(n_values):
                    set_member(members, i, values.code[i], chosen >> i & 1)
        return best
    # For two classes the best subsets are known to be the two ends of this order (Breiman and others).
    most_orders = 1 if has_two_classes else ORDERS_TRIED
    for by in range(turns or node.n_present):  # `by` is a turn, or the class whose share orders the values.
        if not turns:
            is_below_average = known[by] * node.n_present < node.known - rule.tolerance
            if is_below_average or n_orders == most_orders:
                continue
        n_orders += 1
        for i in range(n_values):
            weight = 0.0
            for k in range(len(side)):
                weight += values.table[np.uint64(i * len(side) + k)]
            if turns:
                values.shares[i] = (
                    i + by
                ) % n_values  # Turn 1 moves the last value, the missing one, to the front.
            else:
                values.shares[i] = values.table[np.uint64(i * len(side) + by)] / weight
        sort_positions(values.shares, order)
        for k in range(len(side)):
            side[k] = 0.0
        n_before = 0
        for i in range(n_values - 1):
            _move_value(values, order[i], 1.0, side)
            gain = _two_way_gain(side, known, node, rule, logs)
            if gain - best > rule.tie:
                best = gain
                n_before = i + 1
        if n_before:
            mark_members(values.code, order, n_before, members)
    return best


@helper
def score_branches(
    values: Values, n_values: int, node: Totals, rule: SplitRules, logs: Floats
) -> tuple[float, float, int]:
    """Score the split that gives each value of a category its own branch.

    Return the gain, the sum of w log w over the branches' weights, and how many branches reach `min_leaf`.
    """
    after = 0.0
    branch_terms = 0.0
    n_large_enough = 0
    for i in range(n_values):
        branch_weight = 0.0
        terms = 0.0
        for k in range(node.n_present):
            weight = values.table[np.uint64(i * node.n_present + k)]
            branch_weight = branch_weight + weight
            terms = terms + class_term(weight, rule, logs)
        after += weighted_impurity(branch_weight, terms, rule, logs)
        branch_terms += x_log_x(branch_weight, logs, node.tolerance)
        n_large_enough += rule.min_leaf - branch_weight < node.tolerance
    return gain_per_row(node.impurity - after, node), branch_terms, n_large_enough
