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
from gainly.core.kernels.growing.ordering import count_turns, keep_winner, set_member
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
WINNER_ONLY = -2  # Pass this as `traced` to `find_best_splits` to skip all that only explains the choice.
_ROUNDING = 2.3e-16  # just over the relative precision of a 64-bit float


class Scratch(NamedTuple):
    """Working space for `find_best_splits`.

    Class weights are indexed by position: the classes present at the node are numbered from 0.
    """

    local: Ints  # (C,) each class's position, or -1 if it is absent
    row_class: Ints  # (N,) uint32, the position of the class of each of the node's rows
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
    """Number the classes present at a node, and sum their weights into `totals`.

    `local` and `row_class` are filled in as `Scratch` describes. Return the number of classes present, the
    total weight, and the weight of the lightest row.
    """
    for k in range(len(local)):
        local[k] = -1
        totals[k] = 0.0
    n_present = int(np.int64(0))  # Not a literal 0: numba would compile twice.
    weight = 0.0
    lightest = math.inf
    last_label = -1
    position = 0
    total = 0.0
    for i in range(len(rows)):
        fetch_cell(classes, rows, i)
        label = classes[np.uint32(rows[i])]
        if label != last_label:  # Rows come class by class, so the sum can stay in a register.
            if local[label] < 0:
                local[label] = n_present
                n_present += 1
            totals[position] = total
            position = local[label]
            last_label = label
            total = totals[position]
        row_class[i] = position
        total = total + weights[i]
        weight = weight + weights[i]
        lightest = min(lightest, weights[i])
    totals[position] = total
    return n_present, weight, lightest


@helper
def _known_totals(known: Floats, node: Totals, rule: SplitRules, logs: Floats) -> Totals:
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
    """Fill `scores` with every column's verdict and best split at the node that holds these rows.

    `traced` and `trace` are as in `find_best_splits`.
    """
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
    class_weights = by_class[0][:n_present]
    known = by_class[1]
    noise = max(lightest / 2, len(rows) * weight * _ROUNDING)
    without_impurity = Totals(n_present, weight, weight, 0.0, tolerance, rule.tie, noise)
    all_rows = _known_totals(class_weights, without_impurity, rule, logs)
    weight_term = x_log_x(weight, logs, tolerance)
    for column in range(len(scores.verdict)):
        scores.verdict[column] = ONE_VALUE
    if len(bins.flagged):
        wants_gain_only = traced == WINNER_ONLY and rule.criterion != GAIN_RATIO_CODE
        score_flags(
            bins,
            rows,
            row_class,
            weights,
            class_weights,
            all_rows,
            rule,
            logs,
            work.flags,
            scores,
            wants_gain_only,
        )
    sorted_line, n_keys = gather_bins(bins, rows, row_class, weights, n_present, work.gathered)
    keys = work.gathered.keys[sorted_line][: max(n_keys, 0)]

    for column in bins.unflagged:
        node = all_rows
        verdict = ONE_VALUE
        gain = 0.0
        penalty = 0.0
        branch_terms = weight_term
        slot = codes.slot[column]
        is_number = codes.is_number[column]
        missing_code = codes.n_values[column]

        # List the column's entries, from `start` to `end`. Those of missing values come last.
        if slot >= 0:
            table_size = len(work.gathered.table) if n_keys < 0 else 0
            table = work.gathered.table[:table_size]
            start, end, n_keys_used = list_narrow(
                bins, column, table, keys, row_class, weights, class_weights, noise, by_class[2], entries
            )
            keys = keys[n_keys_used:]
        else:
            start = 0
            end = len(rows)
            list_wide(codes.wide[~slot], missing_code, rows, row_class, weights, work.gathered, entries)
        first_missing = end
        while first_missing > start and entries.code[first_missing - 1] == missing_code:
            first_missing -= 1
        last = end if codes.keeps_missing[column] else first_missing

        # Score the entries up to `last`, if they hold more than one value.
        if last > start and entries.code[start] != entries.code[last - 1]:
            for k in range(n_present):
                known[k] = class_weights[k]
            for entry in range(last, end):
                known[entries.label[entry]] -= entries.weight[entry]
            node = _known_totals(known, all_rows, rule, logs) if last < end else all_rows
            members = scores.members[scores.member_start[column] :]
            lists_missing = last > first_missing
            if is_number:
                numbers = codes.values[codes.value_start[column] : codes.value_start[column + 1]]
                column_trace = trace[: len(trace) if column == traced else 0]
                gain, branch_terms, n_cuts, below, above, missing_side = best_cut(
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
                scores.below[column] = below
                scores.above[column] = above
                scores.n_members[column] = lists_missing
                if lists_missing:
                    set_member(members, 0, missing_code, missing_side)
                penalty = math.log2(n_cuts) / weight if rule.j48 and n_cuts else 0.0
                if not n_cuts:
                    verdict = TOO_FEW_ROWS
                elif rule.j48 and gain - penalty < tolerance:
                    verdict = PENALISED
                else:
                    verdict = ELIGIBLE
            else:
                n_values = sum_by_value(entries, start, last, n_present, work.values)
                if rule.two_way:
                    turns = count_turns(codes.is_ordered[column], lists_missing)
                    gain = score_subsets(work.values, by_class, n_values, turns, node, rule, logs, members)
                    verdict = ELIGIBLE if gain >= 0 else TOO_FEW_ROWS
                    scores.n_members[column] = n_values if gain >= 0 else 0
                    gain = max(gain, 0.0)
                else:
                    gain, branch_terms, n_large_enough = score_branches(
                        work.values, n_values, node, rule, logs
                    )
                    verdict = ELIGIBLE if n_large_enough >= 2 else TOO_FEW_ROWS

        if counts_empty_branches(rule) and not is_number:
            verdict = ELIGIBLE
        scores.verdict[column] = verdict
        if verdict == ELIGIBLE or (verdict != ONE_VALUE and traced != WINNER_ONLY):
            spread = weight_term - branch_terms - x_log_x(weight - node.known, logs, tolerance)
            keep_score(scores, column, gain, penalty, spread, node, rule)


@helper
def _choose_winner(
    verdicts: Ints, gains: Floats, scores: Floats, many_valued: Flags, rule: SplitRules
) -> tuple[int, int, float]:
    """Choose a column. Return the winner or -1, the number of candidates and their mean gain.

    Where the rules ask for an average gain, a candidate that falls short gets the verdict BELOW_AVERAGE.
    """
    total_gain = 0.0
    n_averaged = 0
    n_candidates = 0
    for column in range(len(verdicts)):
        is_candidate = verdicts[column] == ELIGIBLE
        is_averaged = is_candidate & (not (rule.j48 & many_valued[column]))
        total_gain = total_gain + gains[column] * is_averaged
        n_averaged = n_averaged + is_averaged
        n_candidates = n_candidates + is_candidate
    if n_averaged == 0:
        return -1, n_candidates, math.nan
    average = total_gain / n_averaged
    slack = AVERAGE_SLACK if rule.j48 else rule.tolerance
    least_gain = average - slack if rule.above_average else -math.inf
    winner = -1
    best = 0.0
    for column in range(len(verdicts)):
        score = scores[column]
        matters = (gains[column] < least_gain) | (score - best > rule.tie)
        if not (matters & (verdicts[column] == ELIGIBLE)):  # As one test, this is seldom mispredicted.
            continue
        if gains[column] < least_gain:
            verdicts[column] = BELOW_AVERAGE
        elif score - best > rule.tie and (rule.j48 or gains[column] > rule.tie):
            winner = column
            best = score
    return winner, n_candidates, average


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
    """Find the best split by class of each of `nodes`, and write it into `best_splits`.

    Afterwards `scores` holds the last node's scores, and the average gain of its candidates is returned.

    `traced` is a number column whose every cut is to be recorded, or -1. For each cut, trace[code below] gets
    (gain, code above, whether admissible). If `traced` is WINNER_ONLY, `scores` holds only what choosing the
    winner needs.
    """
    average = math.nan
    for node in nodes:
        start, end = level.start[node], level.start[node + 1]
        _score_columns(
            data, rule, level.rows[start:end], level.weights[start:end], work, scores, traced, trace
        )
        column, best_splits.candidates[node], average = _choose_winner(
            scores.verdict, scores.gain, scores.score, data.many_valued, rule
        )
        keep_winner(scores, column, node, start, best_splits)
    return average
