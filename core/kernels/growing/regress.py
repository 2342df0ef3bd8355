"""Score every column at a node by the squared error that its best two-way split removes.

Each column's rows are sorted once, as keys of (code << 32 | place in the level), and the keys are handed down
from level to level in order. Sums are taken about the node's own mean, so large targets lose no precision.
"""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, interpretable, lean_kernel
from gainly.core.kernels.growing.ordering import (
    count_turns,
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
    """Working space for `find_least_squares`."""

    by_row: Floats  # (rows of the level, 2) each one's weight, and that times its distance from the mean
    by_value: Floats  # (3, most values) those two sums for each value of a category, and its key for sorting
    code: Ints  # (most values,) the codes of the values that are present
    order: Ints  # (most values,) their positions, sorted by key


@interpretable
@lean_kernel
def fill_regression_statistics(level: Frontier, target: Floats, statistics: Floats) -> None:
    """Fill `statistics` with each node's weight, and the mean and squared error of its `target`."""
    for node in range(len(statistics)):
        start, end = level.start[node], level.start[node + 1]
        origin = target[level.rows[start]] if end > start else 0.0
        weight = 0.0
        total = 0.0
        error = 0.0
        for i in range(start, end):
            weight = weight + level.weights[i]
            total = total + level.weights[i] * (target[level.rows[i]] - origin)
        mean = origin + total / weight if weight > 0 else 0.0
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
def hand_down_keys(
    level: Frontier, parents: Ints, below: Frontier, keys: Ints, new_keys: Ints, places: Ints
) -> None:
    """Fill `new_keys` with the sorted keys of the level `below`, from the `keys` of `level`, without sorting.

    `below` holds the two children of each of `parents`. `places` (2, rows of `level`) is working space.
    """
    for nth in range(len(parents)):
        start = level.start[parents[nth]]
        end = level.start[parents[nth] + 1]
        first = below.start[2 * nth]
        middle = below.start[2 * nth + 1]
        children_end = below.start[2 * nth + 2]
        left_places = places[0]
        right_places = places[1]
        _find_places(level.rows[start:end], below.rows, first, middle, left_places[start:end])
        _find_places(level.rows[start:end], below.rows, middle, children_end, right_places[start:end])
        shares_rows = children_end - first > end - start
        if not shares_rows:  # Each row is in one child only, so one array can hold the places in both.
            for place in range(start, end):
                left_places[place] = max(left_places[place], right_places[place])
        for column in range(len(keys)):
            target = new_keys[column]
            left = first
            right = middle
            for key in keys[column, start:end]:
                old_place = np.uint32(key)  # A new key keeps the code, and swaps this place for the new one.
                if not shares_rows:  # No branch to mispredict.
                    goes_right = left_places[old_place] >= middle
                    target[np.uint64(right if goes_right else left)] = (
                        key - old_place + left_places[old_place]
                    )
                    left = left + 1 - goes_right
                    right = right + goes_right
                    continue
                if left_places[old_place] >= 0:
                    target[left] = key - old_place + left_places[old_place]
                    left = left + 1
                if right_places[old_place] >= 0:
                    target[right] = key - old_place + right_places[old_place]
                    right = right + 1


@helper
def _error_removed(weight: float, total: float, known: float, known_total: float) -> tuple[float, float]:
    """The squared error that a two-way split removes, as a numerator and a denominator.

    `weight` and `total` are one side's weight and weighted sum of targets. `known` and `known_total` are
    those of both sides together.
    """
    gap = total * known - known_total * weight
    return gap * gap, weight * (known - weight) * known


@helper
def _best_cut(
    keys: Ints,
    always_left: Ints,
    by_row: Floats,
    known: float,
    known_total: float,
    least_weight: float,
    tie: float,
    trace: Floats,
) -> tuple[float, int]:
    """Find the cut among a number's sorted `keys` that removes the most squared error.

    Return the error removed, and the place of the last key before the cut. Both are negative without a cut.
    The rows of the keys `always_left` lie before every cut, and each side must exceed `least_weight`.
    """
    weight = 0.0
    total = 0.0
    best = -1.0 - 2 * tie
    place = -1
    for key in always_left:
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
        numerator, divisor = _error_removed(weight, total, known, known_total)
        is_admissible = min(weight, known - weight) > least_weight
        if numerator > (best + tie) * divisor and is_admissible:
            best = numerator / divisor
            place = i
        if len(trace):
            note_cut(trace, below, above, numerator / divisor, is_admissible)
    return best, place


@helper
def _best_subsets(
    keys: Ints,
    turns: int,
    work: Sums,
    known: float,
    known_total: float,
    least_weight: float,
    tie: float,
    members: Ints,
) -> tuple[float, int]:
    """Find the two subsets of a category that remove the most squared error, and write them into `members`.

    Return the error removed and the number of members: negative and 0 without a split. The best subsets are
    the two ends of the values' order by mean. `turns` comes from `count_turns`: it is 0 unless the category
    is ordered.
    """
    weights = work.by_value[0]
    totals = work.by_value[1]
    sort_keys = work.by_value[2]
    n_values = 0
    for key in keys:
        if n_values == 0 or key >> 32 != work.code[n_values - 1]:
            work.code[n_values] = key >> 32
            weights[n_values] = 0.0
            totals[n_values] = 0.0
            n_values = n_values + 1
        weights[n_values - 1] += work.by_row[np.uint32(key), 0]
        totals[n_values - 1] += work.by_row[np.uint32(key), 1]
    order = work.order[:n_values]
    best = -1.0 - 2 * tie
    for turn in range(max(turns, 1)):
        for i in range(n_values):
            if turns:
                sort_keys[i] = (
                    i + turn
                ) % n_values  # Turn 1 moves the last value, the missing one, to the front.
            else:
                sort_keys[i] = totals[i] / weights[i]
        sort_positions(sort_keys, order)
        weight = 0.0
        total = 0.0
        n_before = 0
        for i in range(n_values - 1):
            weight = weight + weights[order[i]]
            total = total + totals[order[i]]
            numerator, divisor = _error_removed(weight, total, known, known_total)
            if numerator > (best + tie) * divisor and min(weight, known - weight) > least_weight:
                best = numerator / divisor
                n_before = i + 1
        if n_before:
            mark_members(work.code, order, n_before, members)
    n_members = n_values if best >= 0 else 0
    return best, n_members


@helper
def _centre_targets(level: Frontier, node: int, target: Floats, by_row: Floats) -> tuple[float, float, float]:
    """Fill `by_row` with the weight of each of a node's rows, and that times its distance from the mean.

    Return the node's weight, the sum of those products (zero but for rounding), and its squared error.
    """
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
    """Find the best regression split of each of `nodes`, and write it into `best_splits`.

    Scores tie within the share `rule.tie` of the node's squared error. Afterwards `scores` holds the last
    node's scores. If `traced` is a number column, `note_cut` records each of its cuts in `trace`.
    """
    least_weight = rule.min_leaf - rule.tolerance
    for node in nodes:
        start, end = level.start[node], level.start[node + 1]
        weight, total, error = _centre_targets(level, node, target, work.by_row)
        winner = -1
        most_removed = 0.0
        tie = rule.tie * error
        n_candidates = 0
        for column in range(len(keys)):
            # The keys of missing values come last. Leave them out, unless they count as a value.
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
                column_trace = trace[: len(trace) if column == traced else 0]
                removed = -math.inf
                place = -1
                scores.n_members[column] = lists_missing
                # The missing values lie above the numbers, and then below them.
                for turn in range(2 if lists_missing else 1):
                    n_in_order = n_known if turn else len(present)
                    removed_in_turn, place_in_turn = _best_cut(
                        present[:n_in_order],
                        present[n_in_order:],
                        work.by_row,
                        known,
                        known_total,
                        least_weight,
                        tie,
                        column_trace,
                    )
                    if removed_in_turn - removed > tie:
                        removed = removed_in_turn
                        place = place_in_turn
                        if lists_missing:
                            set_member(members, 0, codes.n_values[column], 1 - turn)
                for below in range(len(column_trace)):
                    column_trace[below, 0] /= weight
                scores.below[column] = present[place] >> 32 if place >= 0 else -1
                scores.above[column] = present[place + 1] >> 32
            else:
                turns = count_turns(codes.is_ordered[column], lists_missing)
                removed, scores.n_members[column] = _best_subsets(
                    present, turns, work, known, known_total, least_weight, tie, members
                )
            scores.verdict[column] = ELIGIBLE if removed >= 0 else TOO_FEW_ROWS
            scores.known[column] = known
            scores.gain[column] = scores.score[column] = removed / weight if removed > tie else 0.0
            n_candidates += removed >= 0
            if removed - most_removed > tie:
                winner = column
                most_removed = removed
        best_splits.candidates[node] = n_candidates
        keep_winner(scores, winner, node, start, best_splits)
