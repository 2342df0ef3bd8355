"""Score every column at a node, and choose the winner.

Helpers take few arrays, since numba's compile time grows with each.
"""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, interpretable, lean_kernel
from gainly.core.kernels.growing.binary_columns import FlagCounts, score_flags
from gainly.core.kernels.growing.categories import Values, score_branches, score_subsets, sum_by_value
from gainly.core.kernels.growing.cuts import best_cut
from gainly.core.kernels.growing.histograms import Entries, Gathered, gather_bins, list_narrow, list_wide
from gainly.core.kernels.growing.ordering import keep_winner, set_member
from gainly.core.kernels.impurity import (
    Totals,
    class_term,
    counts_empty_branches,
    keep_score,
    weighted_impurity,
    x_log_x,
)
from gainly.core.kernels.layout import (
    BELOW_AVERAGE,
    ELIGIBLE,
    ONE_VALUE,
    PENALISED,
    TOO_FEW_ROWS,
    BestSplits,
    Data,
    Frontier,
    Scores,
    SplitRules,
)
from gainly.core.kernels.prefetch import fetch_cell
from gainly.core.recipe.criteria import GAIN_RATIO_CODE
from gainly.core.support.arrays import Flags, Floats, Ints

AVERAGE_SLACK = 1e-3  # To J48, a gain this far below the average still counts as average.
WINNER_ONLY = -2  # See `find_best_splits`.
_ROUNDING = 2.3e-16


class Scratch(NamedTuple):
    """Working space. Class weights go by a class's position among those present at the node."""

    local: Ints  # (C,) that position, or -1
    row_class: Ints  # (N,) uint32, that position for each of the node's rows
    by_class: Floats  # (5, C) the node's weights, the known rows', and three rows for any use
    gathered: Gathered
    entries: Entries
    bounds: Floats  # (2, entries) for scoring cuts
    values: Values
    flags: FlagCounts


@helper
def _weigh_classes(
    classes: Ints, rows: Ints, weights: Floats, local: Ints, totals: Floats, row_class: Ints
) -> tuple[int, float, float]:
    """Number the classes present and weigh them. Return how many, the total, and the lightest row."""
    for k in range(len(local)):
        local[k] = -1
        totals[k] = 0.0
    n_present = int(np.int64(0))  # Not a literal 0: numba would compile twice.
    weight = 0.0
    lightest = math.inf
    last = -1
    place = 0
    total = 0.0
    for i in range(len(rows)):
        fetch_cell(classes, rows, i)
        label = classes[np.uint32(rows[i])]
        if label != last:  # Rows come class by class, so the sum can stay in a register.
            if local[label] < 0:
                local[label] = n_present
                n_present += 1
            totals[place] = total
            place = local[label]
            last = label
            total = totals[place]
        row_class[i] = place
        total = total + weights[i]
        weight = weight + weights[i]
        lightest = min(lightest, weights[i])
    totals[place] = total
    return n_present, weight, lightest


@helper
def _totals(known: Floats, node: Totals, rule: SplitRules, logs: Floats) -> Totals:
    """The totals of the node's rows that have a value, from their class weights."""
    weight = 0.0
    terms = 0.0
    for k in range(node.n_present):
        weight = weight + known[k]
        terms = terms + class_term(known[k], rule, logs)
    impurity = weighted_impurity(weight, terms, rule, logs)
    return Totals(node.n_present, node.weight, weight, impurity, node.tolerance, node.tie, node.noise)


@helper
def _score_columns(
    data: Data,
    rule: SplitRules,
    rows: Ints,
    weights: Floats,
    work: Scratch,
    scores: Scores,
    traced: int,
    trace: Floats,
) -> None:
    codes = data.codes
    bins = data.bins
    logs = data.n_log_n
    by_class = work.by_class
    entries = work.entries
    row_class = work.row_class
    tolerance = rule.tolerance
    n_present, weight, lightest = _weigh_classes(
        data.classes, rows, weights, work.local, by_class[0], row_class
    )
    totals = by_class[0][:n_present]
    known = by_class[1]
    noise = max(lightest / 2, len(rows) * weight * _ROUNDING)
    whole = _totals(totals, Totals(n_present, weight, weight, 0.0, tolerance, rule.tie, noise), rule, logs)
    weight_term = x_log_x(weight, logs, tolerance)
    for column in range(len(scores.verdict)):
        scores.verdict[column] = ONE_VALUE
    if len(bins.flagged):
        by_gain = traced == WINNER_ONLY and rule.criterion != GAIN_RATIO_CODE
        score_flags(bins, rows, row_class, weights, totals, whole, rule, logs, work.flags, scores, by_gain)
    side, n_keys = gather_bins(bins, rows, row_class, weights, n_present, work.gathered)
    keys = work.gathered.keys[side][: max(n_keys, 0)]

    for column in bins.unflagged:
        node = whole
        verdict = ONE_VALUE
        gain = 0.0
        penalty = 0.0
        terms = weight_term
        slot = codes.slot[column]
        is_number = codes.is_number[column]
        missing = codes.n_values[column]
        if slot >= 0:
            table = work.gathered.table[: len(work.gathered.table) * (n_keys < 0)]
            start, end, used = list_narrow(
                bins, column, table, keys, row_class, weights, totals, noise, by_class[2], entries
            )
            keys = keys[used:]
        else:
            start, end = 0, len(rows)
            list_wide(codes.wide[~slot], missing, rows, row_class, weights, work.gathered, entries)
        first_missing = end
        while first_missing > start and entries.code[first_missing - 1] == missing:
            first_missing -= 1
        last = end if codes.keeps_missing[column] else first_missing
        if last > start and entries.code[start] != entries.code[last - 1]:
            for k in range(n_present):
                known[k] = totals[k]
            for at in range(last, end):
                known[entries.label[at]] -= entries.weight[at]
            node = _totals(known, whole, rule, logs) if last < end else whole
            members = scores.members[scores.member_start[column] :]
            lists_missing = last > first_missing
            if is_number:
                numbers = codes.values[codes.value_start[column] : codes.value_start[column + 1]]
                column_trace = trace[: len(trace) * (column == traced)]
                gain, terms, cuts, scores.below[column], scores.above[column], missing_side = best_cut(
                    entries,
                    (start, first_missing, last),
                    node,
                    rule,
                    logs,
                    numbers,
                    by_class,
                    work.bounds,
                    column_trace,
                    rule.j48 and traced == WINNER_ONLY,
                )
                scores.n_members[column] = lists_missing
                if lists_missing:
                    set_member(members, 0, missing, missing_side)
                penalty = math.log2(cuts) / weight if rule.j48 and cuts else 0.0
                verdict = PENALISED if rule.j48 and gain - penalty < tolerance else ELIGIBLE
                verdict = verdict if cuts else TOO_FEW_ROWS
            else:
                n = sum_by_value(entries, start, last, n_present, work.values)
                if rule.two_way:
                    turns = codes.is_ordered[column] * (1 + lists_missing)
                    gain = score_subsets(work.values, by_class, n, turns, node, rule, logs, members)
                    verdict, scores.n_members[column] = (ELIGIBLE, n) if gain >= 0 else (TOO_FEW_ROWS, 0)
                    gain = max(gain, 0.0)
                else:
                    gain, terms, large_enough = score_branches(work.values, n, node, rule, logs)
                    verdict = ELIGIBLE if large_enough >= 2 else TOO_FEW_ROWS
        scores.verdict[column] = verdict = (
            ELIGIBLE if counts_empty_branches(rule) and not is_number else verdict
        )
        if verdict == ELIGIBLE or (verdict != ONE_VALUE and traced != WINNER_ONLY):
            spread = weight_term - terms - x_log_x(weight - node.known, logs, tolerance)
            keep_score(scores, column, gain, penalty, spread, node, rule)


@helper
def _choose(
    verdicts: Ints, gains: Floats, scores: Floats, many_valued: Flags, rule: SplitRules
) -> tuple[int, int, float]:
    """Return the winning column or -1, the number of candidates, and their average gain."""
    total = 0.0
    averaged = 0
    candidates = 0
    for column in range(len(verdicts)):
        candidate = verdicts[column] == ELIGIBLE
        counts = candidate & (not (rule.j48 & many_valued[column]))
        total = total + gains[column] * counts
        averaged = averaged + counts
        candidates = candidates + candidate
    if averaged == 0:
        return -1, candidates, math.nan
    average = total / averaged
    floor = average - (AVERAGE_SLACK if rule.j48 else rule.tolerance) if rule.above_average else -math.inf
    winner = -1
    best = 0.0
    for column in range(len(verdicts)):
        score = scores[column]
        matters = (gains[column] < floor) | (score - best > rule.tie)
        if not (matters & (verdicts[column] == ELIGIBLE)):  # As one test, this is seldom mispredicted.
            continue
        if gains[column] < floor:
            verdicts[column] = BELOW_AVERAGE
        elif score - best > rule.tie and (rule.j48 or gains[column] > rule.tie):
            winner = column
            best = score
    return winner, candidates, average


@interpretable
@lean_kernel
def find_best_splits(
    data: Data,
    rule: SplitRules,
    level: Frontier,
    nodes: Ints,
    work: Scratch,
    scores: Scores,
    traced: int,
    trace: Floats,
    best_splits: BestSplits,
) -> float:
    """Fill in the winner of each of `nodes`. `scores` and the returned average gain are the last node's.

    For the number column `traced`, trace[code below a cut] gets (gain, code above, whether admissible).
    With WINNER_ONLY in its place, `scores` holds only what choosing the winner needs.
    """
    average = math.nan
    for node in nodes:
        start, end = level.start[node], level.start[node + 1]
        _score_columns(
            data, rule, level.rows[start:end], level.weights[start:end], work, scores, traced, trace
        )
        column, best_splits.candidates[node], average = _choose(
            scores.verdict, scores.gain, scores.score, data.many_valued, rule
        )
        keep_winner(scores, column, node, start, best_splits)
    return average
