"""The best two-way test for some rows, where each side ends in a new leaf or in a subtree that stays."""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compact.layout import COLUMN, ENTROPY, ERRORS, SQUARES, Objective, Problem, Space
from gainly.core.kernels.compile import helper, subroutine
from gainly.core.kernels.growing.ordering import sort_positions
from gainly.core.kernels.impurity import x_log_x
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.tolerances import TINY

# What the first and the second side end in.
TWO_LEAVES, LEAF_AND_SUBTREE, TWO_SUBTREES = range(3)

_ORDERS_TRIED = (
    4  # A category's values are ordered by the share of each of this many of the heaviest classes.
)
_PRIOR_ROWS = 3.0  # A rare value is drawn towards the middle of that order, as if by this many average rows.


class Aim(NamedTuple):
    sides: int
    balance: float  # Above 0, a gain is divided by this power of the split information, as in C4.5.


@helper
def least_cost(sums: Floats, costs: Floats) -> tuple[int, float]:
    """The class to predict, and its loss."""
    n_classes = len(sums) - 2
    best = 0
    least = math.inf
    for predicted in range(n_classes):
        loss = 0.0 if len(costs) else sums[n_classes] - sums[predicted]
        for actual in range(len(costs)):
            loss += sums[actual] * costs[actual, predicted]
        best = predicted if loss < least else best
        least = min(loss, least)
    return best, least


@helper
def complete_shares(sums: Floats) -> None:
    """Give class 0 the weight that the other classes leave."""
    rest = sums[-2]
    for k in range(1, len(sums) - 2):
        rest -= sums[k]
    sums[0] = max(rest, 0.0)


@helper
def leaf_score(sums: Floats, objective: Objective, n_log_n: Floats) -> float:
    """A leaf's score. Under SQUARES it leaves out a term that is the same for every tree."""
    n_classes = len(sums) - 2
    weight = sums[n_classes]
    terms = 0.0
    if objective.measure == SQUARES:
        for k in range(n_classes):
            terms += sums[k] * sums[k]
        return float(-terms / weight)
    if objective.measure == ENTROPY:
        for k in range(n_classes):
            terms += x_log_x(sums[k], n_log_n, TINY, False)
        errors = least_cost(sums, objective.costs)[1] if objective.error_weight else 0.0
        return x_log_x(weight, n_log_n, TINY, False) - terms + objective.error_weight * errors
    loss = least_cost(sums, objective.costs)[1]
    return loss + objective.optimism * math.sqrt(max(loss, 0.0))


@helper
def _count(problem: Problem, rows: Ints, columns: Ints, losses: Floats, table: Floats) -> None:
    """Sum rows by bin into `table`. If it has no room for amounts, rows with zero `losses` are skipped."""
    stride = np.uint64(table.shape[1])
    flat = table.reshape(-1)
    at_weight = stride - np.uint64(2)
    at_loss = stride - np.uint64(1)
    for row in rows:
        cells = problem.by_row[row]
        weight = problem.weights[row]
        if not len(losses):
            k = np.uint64(problem.classes[row])
            amount = problem.amounts[row]
            for column in columns:
                at = np.uint64(problem.first_bin[column] + cells[column]) * stride
                flat[at + k] += amount
                flat[at + at_weight] += weight
        elif at_weight:
            k = np.uint64(problem.classes[row])
            amount = problem.amounts[row]
            loss = losses[row]
            for column in columns:
                at = np.uint64(problem.first_bin[column] + cells[column]) * stride
                flat[at + k] += amount
                flat[at + at_weight] += weight
                flat[at + at_loss] += loss
        else:
            loss = losses[row]
            for column in columns:
                at = np.uint64(problem.first_bin[column] + cells[column]) * np.uint64(2)
                flat[at] += weight
                flat[at + np.uint64(1)] += loss


@helper
def _best_place(
    bins: Floats, order: Ints, sides: int, objective: Objective, n_log_n: Floats, sums: Floats
) -> tuple[float, int, float]:
    """The least score, how many of the bins go first, and their weight. Minus that many if they go second."""
    width = bins.shape[1]
    total = sums[0, :width]
    first = sums[1, :width]
    second = sums[2, :width]
    best = math.inf
    place = 0
    best_weight = 0.0
    least = objective.min_leaf * (sides != TWO_SUBTREES)
    for k in range(width):
        first[k] = 0.0
    for i in range(len(order) - 1):
        line = bins[np.uint64(order[i])]
        for k in range(width):
            first[k] += line[k]
            second[k] = total[k] - first[k]
        if min(first[-2], second[-2]) < least:
            continue
        score = first[-1]
        swapped = second[-1]
        if sides != TWO_SUBTREES:
            one = leaf_score(first, objective, n_log_n)
            other = leaf_score(second, objective, n_log_n)
            score, swapped = (
                (one + other, math.inf) if sides == TWO_LEAVES else (one + swapped, other + score)
            )
        if min(score, swapped) < best - objective.tie:
            best = min(score, swapped)
            place = i + 1 if score <= swapped else -i - 1
            best_weight = first[-2]
    return best, place, best_weight


@helper
def _order_values(bins: Floats, present: Ints, by: int, with_loss: bool, space: Space) -> None:
    """Order values by their share of one class; if `with_loss`, by how far that beats what is right now."""
    total = space.sums[0, : bins.shape[1]]
    order = space.order[1, : len(present)]
    mean = (total[by] + with_loss * total[-1]) / total[-2]
    for i in range(len(present)):
        line = bins[present[i]]
        space.keys[i] = (line[by] + with_loss * line[-1] + _PRIOR_ROWS * mean) / (line[-2] + _PRIOR_ROWS)
        space.keys[i] = line[-1] / line[-2] if bins.shape[1] == 2 else space.keys[i]
    sort_positions(space.keys, order)
    for i in range(len(order)):
        order[i] = present[order[i]]


@helper
def _heaviest_left(weights: Floats) -> int:
    """Return the heaviest remaining class, and take it out of `weights`."""
    best = 0
    for k in range(len(weights)):
        best = k if weights[k] > weights[best] else best
    weights[best] = -math.inf
    return best


@helper
def _write_test(order: Ints, place: int, n_bins: int, is_ordered: bool, heavier: int, line: Ints) -> None:
    """Write a test into a line. Empty bins go to the heavier side, or for a threshold to the nearer one."""
    n_first = abs(place)
    flip = int(place < 0)
    missing = n_bins - 1
    for code in range(n_bins):
        line[code] = heavier ^ flip
    if is_ordered:
        below, above = order[n_first - 1], order[n_first]
        last = -1 if below == missing else missing if above == missing else (below + above - 1) // 2
        for code in range(missing):
            line[code] = (code > last) ^ flip
    for i in range(len(order)):
        line[order[i]] = (i >= n_first) ^ flip


@subroutine
def best_test(
    problem: Problem,
    objective: Objective,
    aim: Aim,
    rows: Ints,
    columns: Ints,
    losses: Floats,
    space: Space,
    line: Ints,
) -> float:
    """Write the test into a node's `line`, and return its score with its price: infinite if there is none.

    `losses` holds each row's loss in the subtree; with two subtrees, how much greater it is in the first.
    """
    table = space.differences if aim.sides == TWO_SUBTREES else space.statistics
    _count(problem, rows, columns, losses, table)
    width = table.shape[1]
    best = math.inf
    best_rank = math.inf
    steps = len(rows) * len(columns)
    total = space.sums[0, :width]
    n_classes = width - 2
    with_loss = aim.sides == LEAF_AND_SUBTREE and objective.measure == ERRORS
    n_orders = 1 if n_classes <= 2 and not with_loss else min(n_classes, _ORDERS_TRIED)
    for number in range(len(columns)):
        column = columns[number]
        bins = table[problem.first_bin[column] : problem.first_bin[column + 1]]
        listed = space.order[0]
        n = 0
        for code in range(len(bins)):
            listed[n + 1] = code
            n += bins[code, width - 2] > 0
        present = listed[1 : n + 1]
        is_ordered = problem.is_ordered[column]
        for code in present[: n * (problem.has_shares and n_classes > 0)]:
            complete_shares(bins[code])
        for k in range(width if number == 0 else 0):
            total[k] = 0.0
            for code in present:
                total[k] += bins[code, k]
        for k in range(n_classes):
            space.sums[3, k] = total[k]
        has_missing = n > 0 and present[n - 1] == len(bins) - 1
        for turn in range(0 if n < 2 else 1 + has_missing if is_ordered else n_orders):
            listed[0] = len(bins) - 1  # The missing values come last in one turn, and first in the other.
            order = listed[1 - turn : n + 1 - turn] if is_ordered else space.order[1, :n]
            if not is_ordered:
                by = _heaviest_left(space.sums[3, :n_classes]) if n_classes else 0
                _order_values(bins, present, by, with_loss, space)
            score, place, weight = _best_place(bins, order, aim.sides, objective, problem.n_log_n, space.sums)
            score += objective.price * problem.log_choices[column]
            rank = score
            share = weight / total[-2]
            if aim.balance and place:
                spread = -share * math.log2(share) - (1 - share) * math.log2(1 - share)
                rank -= leaf_score(total, objective, problem.n_log_n)
                rank *= (spread + 0.02) ** (-aim.balance if rank < 0 else 0.0)
            if rank < best_rank - objective.tie:
                best = score
                best_rank = rank
                line[COLUMN] = column
                _write_test(order, place, len(bins), is_ordered, int(share < 0.5), line)
            steps += 3 * n * (width + 3)
        for code in present:
            for k in range(width):
                bins[code, k] = 0.0
        steps += len(bins) + 30
    space.work[0] += steps
    return best
