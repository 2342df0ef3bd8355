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

# A category's values are ordered by the share of each of this many of the heaviest classes.
_ORDERS_TRIED = 4
_PRIOR_ROWS = 3.0  # A rare value is drawn towards the middle of that order, as if by this many average rows.
_SPREAD_OFFSET = 0.02  # This is added to the split information, so that no gain is divided by nearly zero.


class Aim(NamedTuple):
    """What kind of test `best_test` is to look for."""

    sides: int  # TWO_LEAVES, LEAF_AND_SUBTREE or TWO_SUBTREES
    balance: float  # Above 0, a gain is divided by this power of the split information, as in C4.5.


@helper
def least_cost(sums: Floats, costs: Floats) -> tuple[int, float]:
    """Choose the class whose prediction costs a leaf least. Return it, and its loss.

    `sums` is the leaf's line of statistics. If `costs` is empty, each error costs 1.
    """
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
    """In a line of statistics, give class 0 the weight that the other classes leave. See `Problem`."""
    rest = sums[-2]
    for k in range(1, len(sums) - 2):
        rest -= sums[k]
    sums[0] = max(rest, 0.0)


@helper
def leaf_score(sums: Floats, objective: Objective, n_log_n: Floats) -> float:
    """Score a leaf from its line of statistics. Less is better.

    Under SQUARES, the score leaves out a term that is the same for every tree.
    """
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
def _sum_by_bin(problem: Problem, rows: Ints, columns: Ints, losses: Floats, table: Floats) -> None:
    """Add the rows' amounts, weights and `losses` to the line of each of their bins in `table`.

    `losses` may be empty. A table that is two wide gets only the weights and losses.
    """
    stride = np.uint64(table.shape[1])
    flat = table.reshape(-1)
    weight_offset = stride - np.uint64(2)
    loss_offset = stride - np.uint64(1)
    for row in rows:
        cells = problem.by_row[row]
        weight = problem.weights[row]
        if not len(losses):
            k = np.uint64(problem.classes[row])
            amount = problem.amounts[row]
            for column in columns:
                line_start = np.uint64(problem.first_bin[column] + cells[column]) * stride
                flat[line_start + k] += amount
                flat[line_start + weight_offset] += weight
        elif weight_offset:  # The table has room for amounts.
            k = np.uint64(problem.classes[row])
            amount = problem.amounts[row]
            loss = losses[row]
            for column in columns:
                line_start = np.uint64(problem.first_bin[column] + cells[column]) * stride
                flat[line_start + k] += amount
                flat[line_start + weight_offset] += weight
                flat[line_start + loss_offset] += loss
        else:
            loss = losses[row]
            for column in columns:
                line_start = np.uint64(problem.first_bin[column] + cells[column]) * np.uint64(2)
                flat[line_start] += weight
                flat[line_start + np.uint64(1)] += loss


@helper
def _best_cut(
    bins: Floats, order: Ints, sides: int, objective: Objective, n_log_n: Floats, sums: Floats
) -> tuple[float, int, float]:
    """Find the best place to cut the bins in this `order`. `sums[0]` must hold their total.

    Return the least score, the number of bins before the cut, and their weight. The number is negated if
    those bins go to the second side. Without a cut, the score is infinite and the number is 0.
    """
    width = bins.shape[1]
    total = sums[0, :width]
    first = sums[1, :width]
    second = sums[2, :width]
    best = math.inf
    place = 0
    best_weight = 0.0
    least_weight = 0.0 if sides == TWO_SUBTREES else objective.min_leaf
    for k in range(width):
        first[k] = 0.0
    for i in range(len(order) - 1):
        line = bins[np.uint64(order[i])]
        for k in range(width):
            first[k] += line[k]
            second[k] = total[k] - first[k]
        if min(first[-2], second[-2]) < least_weight:
            continue
        score = first[-1]
        swapped = second[-1]  # the score if the bins so far go to the second side instead
        if sides != TWO_SUBTREES:
            first_as_leaf = leaf_score(first, objective, n_log_n)
            second_as_leaf = leaf_score(second, objective, n_log_n)
            if sides == TWO_LEAVES:
                score = first_as_leaf + second_as_leaf
                swapped = math.inf
            else:  # One side is the leaf, and the other has its losses in the subtree.
                score = first_as_leaf + second[-1]
                swapped = second_as_leaf + first[-1]
        if min(score, swapped) < best - objective.tie:
            best = min(score, swapped)
            place = i + 1 if score <= swapped else -i - 1
            best_weight = first[-2]
    return best, place, best_weight


@helper
def _order_values(bins: Floats, present: Ints, by_class: int, with_loss: bool, space: Space) -> None:
    """Sort a category's `present` bins into `space.order[1]`, by their smoothed share of one class.

    If `with_loss`, their errors in the subtree are added, which sorts them by how far predicting that class
    would beat the subtree. Bins without amounts are sorted by their mean loss.
    """
    total = space.sums[0, : bins.shape[1]]
    order = space.order[1, : len(present)]
    mean = (total[by_class] + with_loss * total[-1]) / total[-2]
    for i in range(len(present)):
        line = bins[present[i]]
        if bins.shape[1] == 2:
            space.keys[i] = line[-1] / line[-2]
        else:
            amount = line[by_class] + with_loss * line[-1]
            space.keys[i] = (amount + _PRIOR_ROWS * mean) / (line[-2] + _PRIOR_ROWS)
    sort_positions(space.keys, order)
    for i in range(len(order)):
        order[i] = present[order[i]]


@helper
def _pop_heaviest(weights: Floats) -> int:
    """Return the heaviest remaining class, and take it out of `weights`."""
    best = 0
    for k in range(len(weights)):
        best = k if weights[k] > weights[best] else best
    weights[best] = -math.inf
    return best


@helper
def _write_test(order: Ints, place: int, n_bins: int, is_ordered: bool, heavier: int, line: Ints) -> None:
    """Write into `line` the side that each bin takes, for a `place` in `order` as `_best_cut` returns it.

    Empty bins go to the `heavier` side, or for a threshold to the nearer one.
    """
    n_first = abs(place)
    flip = int(place < 0)
    missing_bin = n_bins - 1
    for code in range(n_bins):
        line[code] = heavier ^ flip
    if is_ordered:
        below, above = order[n_first - 1], order[n_first]
        if below == missing_bin:
            last_below = -1
        elif above == missing_bin:
            last_below = missing_bin
        else:
            last_below = (below + above - 1) // 2
        for code in range(missing_bin):
            line[code] = (code > last_below) ^ flip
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
    """Find the best two-way test of `rows` on any of `columns`, and write it into a node's `line`.

    Return its score, including its price. That is infinite if there is no test.

    `losses` depends on `aim.sides`. With two leaves it is empty. With a leaf and a subtree, it holds each
    row's loss in the subtree. With two subtrees, it holds how much greater each row's loss is in the first.
    """
    table = space.differences if aim.sides == TWO_SUBTREES else space.statistics
    _sum_by_bin(problem, rows, columns, losses, table)
    width = table.shape[1]
    best = math.inf
    best_rank = math.inf
    steps = len(rows) * len(columns)
    total = space.sums[0, :width]
    n_classes = width - 2
    with_loss = aim.sides == LEAF_AND_SUBTREE and objective.measure == ERRORS
    n_orders = 1 if n_classes <= 2 and not with_loss else min(n_classes, _ORDERS_TRIED)
    for nth in range(len(columns)):
        column = columns[nth]
        bins = table[problem.first_bin[column] : problem.first_bin[column + 1]]
        listed = space.order[0]  # Its first place is kept free for the missing values' bin.
        n_present = 0
        for code in range(len(bins)):
            listed[n_present + 1] = code
            n_present += bins[code, width - 2] > 0
        present = listed[1 : n_present + 1]
        is_ordered = problem.is_ordered[column]
        if problem.has_shares and n_classes > 0:
            for code in present:
                complete_shares(bins[code])
        if nth == 0:  # Every column has the same total.
            for k in range(width):
                total[k] = 0.0
                for code in present:
                    total[k] += bins[code, k]
        for k in range(n_classes):
            space.sums[3, k] = total[k]
        has_missing = n_present > 0 and present[n_present - 1] == len(bins) - 1
        if n_present < 2:
            n_turns = 0
        elif is_ordered:
            n_turns = 2 if has_missing else 1
        else:
            n_turns = n_orders
        for turn in range(n_turns):
            listed[0] = len(bins) - 1  # The missing values come last in one turn, and first in the other.
            order = listed[1 - turn : n_present + 1 - turn] if is_ordered else space.order[1, :n_present]
            if not is_ordered:
                by_class = _pop_heaviest(space.sums[3, :n_classes]) if n_classes else 0
                _order_values(bins, present, by_class, with_loss, space)
            score, place, weight = _best_cut(bins, order, aim.sides, objective, problem.n_log_n, space.sums)
            score += objective.price * problem.log_choices[column]
            rank = score
            share = weight / total[-2]
            if aim.balance and place:
                spread = -share * math.log2(share) - (1 - share) * math.log2(1 - share)
                rank -= leaf_score(total, objective, problem.n_log_n)  # This leaves minus the gain.
                rank *= (spread + _SPREAD_OFFSET) ** (-aim.balance if rank < 0 else 0.0)
            if rank < best_rank - objective.tie:
                best = score
                best_rank = rank
                line[COLUMN] = column
                heavier_side = int(share < 0.5)
                _write_test(order, place, len(bins), is_ordered, heavier_side, line)
            steps += 3 * n_present * (width + 3)
        for code in present:
            for k in range(width):
                bins[code, k] = 0.0
        steps += len(bins) + 30
    space.work[0] += steps
    return best
