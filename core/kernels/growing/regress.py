"""Score every column at a node by the squared error that its best two-way split removes.

Each column's rows are sorted once, as keys of (code << 32 | place in the level), and the keys are handed down
from level to level in order. Sums are taken about the node's own mean, so large targets lose no precision.
"""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, interpretable, lean_kernel
from gainly.core.kernels.growing.ordering import (
    keep_winner,
    mark_members,
    note_cut,
    set_member,
    sort_positions,
)
from gainly.core.kernels.layout import (
    ELIGIBLE,
    ONE_VALUE,
    TOO_FEW_ROWS,
    BestSplits,
    Codes,
    Frontier,
    Scores,
    SplitRules,
)
from gainly.core.support.arrays import Floats, Ints


class Sums(NamedTuple):
    """Working space."""

    by_row: Floats  # (rows of the level, 2) each one's weight, and that times its distance from the mean
    by_value: Floats  # (3, most values) the same two for a category's values, and their quotient
    code: Ints  # (most values,)
    order: Ints


@interpretable
@lean_kernel
def describe(level: Frontier, target: Floats, statistics: Floats) -> None:
    """Fill in each node's weight, mean and squared error."""
    for node in range(len(statistics)):
        start, end = level.start[node], level.start[node + 1]
        first = target[level.rows[start]] if end > start else 0.0
        weight = 0.0
        total = 0.0
        error = 0.0
        for i in range(start, end):
            weight = weight + level.weights[i]
            total = total + level.weights[i] * (target[level.rows[i]] - first)
        mean = first + total / weight if weight > 0 else 0.0
        for i in range(start, end):
            distance = target[level.rows[i]] - mean
            error += level.weights[i] * distance * distance
        statistics[node, 0] = weight
        statistics[node, 1] = mean
        statistics[node, 2] = error


@helper
def _find_places(rows: Ints, child_rows: Ints, first: int, end: int, places: Ints) -> None:
    """Find each row's place in a child, or -1 if it is not there. A child keeps its parent's row order."""
    for i in range(len(rows)):
        is_there = first < end and child_rows[first] == rows[i]
        places[i] = first if is_there else -1
        first += is_there


@interpretable
@lean_kernel
def hand_down(
    level: Frontier, parents: Ints, below: Frontier, keys: Ints, new_keys: Ints, places: Ints
) -> None:
    """Fill `new_keys` for the level `below`, which holds the two children of each of `parents`."""
    for number in range(len(parents)):
        start = level.start[parents[number]]
        end = level.start[parents[number] + 1]
        first = below.start[2 * number]
        middle = below.start[2 * number + 1]
        last = below.start[2 * number + 2]
        lefts = places[0]
        rights = places[1]
        _find_places(level.rows[start:end], below.rows, first, middle, lefts[start:end])
        _find_places(level.rows[start:end], below.rows, middle, last, rights[start:end])
        shares_rows = last - first > end - start
        for at in range(start, start if shares_rows else end):
            lefts[at] = max(lefts[at], rights[at])
        for column in range(len(keys)):
            target = new_keys[column]
            left = first
            right = middle
            for key in keys[column, start:end]:
                i = np.uint32(key)
                if not shares_rows:  # No branch to mispredict.
                    goes_right = lefts[i] >= middle
                    target[np.uint64(right if goes_right else left)] = key - i + lefts[i]
                    left, right = left + 1 - goes_right, right + goes_right
                    continue
                if lefts[i] >= 0:
                    target[left] = key - i + lefts[i]
                    left = left + 1
                if rights[i] >= 0:
                    target[right] = key - i + rights[i]
                    right = right + 1


@helper
def _saved(weight: float, total: float, known: float, known_total: float) -> tuple[float, float]:
    """The squared error that setting one side apart removes, as a numerator and a denominator."""
    gap = total * known - known_total * weight
    return gap * gap, weight * (known - weight) * known


@helper
def _best_cut(
    keys: Ints,
    ahead: Ints,
    by_row: Floats,
    known: float,
    known_total: float,
    least: float,
    tie: float,
    trace: Floats,
) -> tuple[float, int]:
    """The squared error saved, and the place of the last key before the cut; both -1 without one.

    The rows of the keys `ahead` lie before every cut.
    """
    weight = 0.0
    total = 0.0
    best = -1.0 - 2 * tie
    place = -1
    for key in ahead:
        weight = weight + by_row[np.uint32(key), 0]
        total = total + by_row[np.uint32(key), 1]
    for i in range(len(keys) - 1):
        row = np.uint32(keys[i])
        below = keys[i] >> 32
        above = keys[i + 1] >> 32
        weight = weight + by_row[row, 0]
        total = total + by_row[row, 1]
        if below == above:
            continue
        saved, divisor = _saved(weight, total, known, known_total)
        is_admissible = min(weight, known - weight) > least
        if saved > (best + tie) * divisor and is_admissible:
            best = saved / divisor
            place = i
        if len(trace):
            note_cut(trace, below, above, saved / divisor, is_admissible)
    return best, place


@helper
def _best_subsets(
    keys: Ints,
    turns: int,
    work: Sums,
    known: float,
    known_total: float,
    least: float,
    tie: float,
    members: Ints,
) -> tuple[float, int]:
    """The same with the number of `members`. The best subsets are the ends of the order by mean.

    An ordered category has `turns`: one, and a second with its missing values first if they are listed.
    """
    weights = work.by_value[0]
    totals = work.by_value[1]
    means = work.by_value[2]
    n = 0
    for key in keys:
        if n == 0 or key >> 32 != work.code[n - 1]:
            work.code[n] = key >> 32
            weights[n] = 0.0
            totals[n] = 0.0
            n = n + 1
        weights[n - 1] += work.by_row[np.uint32(key), 0]
        totals[n - 1] += work.by_row[np.uint32(key), 1]
    order = work.order[:n]
    best = -1.0 - 2 * tie
    for turn in range(max(turns, 1)):
        for i in range(n):
            means[i] = (i + turn) % n if turns else totals[i] / weights[i]
        sort_positions(means, order)
        weight = 0.0
        total = 0.0
        n_before = 0
        for i in range(n - 1):
            weight = weight + weights[order[i]]
            total = total + totals[order[i]]
            saved, divisor = _saved(weight, total, known, known_total)
            if saved > (best + tie) * divisor and min(weight, known - weight) > least:
                best = saved / divisor
                n_before = i + 1
        if n_before:
            mark_members(work.code, order, n_before, members)
    return best, n if best >= 0 else 0


@helper
def _centre(level: Frontier, node: int, target: Floats, by_row: Floats) -> tuple[float, float, float]:
    """Fill in `by_row`. Return the node's weight, what rounding leaves of its total, and its error."""
    start, end = level.start[node], level.start[node + 1]
    weight = 0.0
    total = 0.0
    for i in range(start, end):
        by_row[i, 0] = level.weights[i]
        by_row[i, 1] = target[level.rows[i]] - target[level.rows[start]]
        weight = weight + by_row[i, 0]
        total = total + by_row[i, 0] * by_row[i, 1]
    mean = total / weight
    total = 0.0
    error = 0.0
    for i in range(start, end):
        distance = by_row[i, 1] - mean
        by_row[i, 1] = by_row[i, 0] * distance
        total = total + by_row[i, 1]
        error = error + by_row[i, 1] * distance
    return weight, total, error


@interpretable
@lean_kernel
def find_least_squares(
    codes: Codes,
    target: Floats,
    rule: SplitRules,
    level: Frontier,
    keys: Ints,
    nodes: Ints,
    work: Sums,
    scores: Scores,
    traced: int,
    trace: Floats,
    best_splits: BestSplits,
) -> None:
    """Find each node's best regression split. Scores tie within a share of the node's squared error."""
    least = rule.min_leaf - rule.tolerance
    for node in nodes:
        start, end = level.start[node], level.start[node + 1]
        weight, total, error = _centre(level, node, target, work.by_row)
        winner = -1
        most = 0.0
        tie = rule.tie * error
        candidates = 0
        for column in range(len(keys)):
            last = end
            known = weight
            known_total = total
            while last > start and keys[column, last - 1] >> 32 == codes.n_values[column]:
                last -= 1
                row = np.uint32(keys[column, last])
                known = known - work.by_row[row, 0]
                known_total = known_total - work.by_row[row, 1]
            n_known = last - start
            lists_missing = last < end and codes.keeps_missing[column]
            if lists_missing:
                last = end
                known = weight
                known_total = total
            if last == start or keys[column, start] >> 32 == keys[column, last - 1] >> 32:
                scores.verdict[column] = ONE_VALUE
                continue
            present = keys[column, start:last]
            members = scores.members[scores.member_start[column] :]
            if codes.is_number[column]:
                column_trace = trace[: len(trace) * (column == traced)]
                saved = -math.inf
                place = -1
                scores.n_members[column] = lists_missing
                for turn in range(1 + lists_missing):  # The missing values lie above the numbers, then below.
                    cut = n_known if turn else len(present)
                    found, at = _best_cut(
                        present[:cut],
                        present[cut:],
                        work.by_row,
                        known,
                        known_total,
                        least,
                        tie,
                        column_trace,
                    )
                    if found - saved > tie:
                        saved = found
                        place = at
                        if lists_missing:
                            set_member(members, 0, codes.n_values[column], 1 - turn)
                for below in range(len(column_trace)):
                    column_trace[below, 0] /= weight
                scores.below[column] = present[place] >> 32 if place >= 0 else -1
                scores.above[column] = present[place + 1] >> 32
            else:
                turns = codes.is_ordered[column] * (1 + lists_missing)
                saved, scores.n_members[column] = _best_subsets(
                    present, turns, work, known, known_total, least, tie, members
                )
            scores.verdict[column] = ELIGIBLE if saved >= 0 else TOO_FEW_ROWS
            scores.known[column] = known
            scores.gain[column] = scores.score[column] = saved / weight if saved > tie else 0.0
            candidates += saved >= 0
            if saved - most > tie:
                winner = column
                most = saved
        best_splits.candidates[node] = candidates
        keep_winner(scores, winner, node, start, best_splits)
