"""Score all the categories with two values at once, from their bits.

Such a column is a flag, which is set in the rows that have its second value. `Bins` gives the layout.
"""

from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper
from gainly.core.kernels.growing.ordering import set_member
from gainly.core.kernels.impurity import (
    Totals,
    class_term,
    counts_empty_branches,
    gain_per_row,
    keep_score,
    weighted_impurity,
    x_log_x,
)
from gainly.core.kernels.layout import ELIGIBLE, TOO_FEW_ROWS, Bins, Scores, SplitRules
from gainly.core.support.arrays import Floats, Ints

_LOW_BITS = np.uint64(0x1111111111111111)  # One addition under this mask counts sixteen flags, up to 15.
_EVEN_BITS = np.uint64(0x5555555555555555)
_LOW_PAIRS = np.uint64(0x3333333333333333)
_LOW_HALVES = np.uint64(0x0F0F0F0F0F0F0F0F)
_MOST_IN_HALF_BYTE = 15
_MOST_IN_BYTE = 255


class FlagCounts(NamedTuple):
    """Working space for `score_flags`."""

    weights: Floats  # (C, flags) the class weights of the rows that have each flag set; zero between nodes
    sums: Floats  # (3, flags) the weight with each flag set; the sums of class terms with it set and unset
    varying: Ints  # (flags,) uint32, those that differ among the node's rows
    tally: Ints  # (flags / 8,) uint64, each holding eight counters of one byte
    counters: Ints  # (flags,) the memory of `tally`, seen as uint8


@helper
def _tally_rows(flags: Ints, rows: Ints, tally: Ints) -> None:
    """Count how many of up to 15 rows have each flag set, and add that to the flag's byte in `tally`.

    One addition counts many flags. Three rows at a time are counted in fields of two bits, these are summed
    in half bytes, and those are added to whole bytes.
    """
    one = np.uint64(1)
    two = np.uint64(2)
    three = np.uint64(3)
    four = np.uint64(4)
    n_in_threes = len(rows) - len(rows) % 3
    for word in range(flags.shape[1]):
        # Each half byte of count_k counts the rows that have bit k of that half byte set.
        count_0 = count_1 = count_2 = count_3 = np.uint64(0)
        for i in range(0, n_in_threes, 3):
            even = odd = np.uint64(0)
            for j in range(3):
                bits = flags[np.uint32(rows[np.uint64(i + j)]), word]
                even = even + (bits & _EVEN_BITS)
                odd = odd + (bits >> one & _EVEN_BITS)
            count_0 = count_0 + (even & _LOW_PAIRS)
            count_1 = count_1 + (odd & _LOW_PAIRS)
            count_2 = count_2 + (even >> two & _LOW_PAIRS)
            count_3 = count_3 + (odd >> two & _LOW_PAIRS)
        for i in range(n_in_threes, len(rows)):
            bits = flags[np.uint32(rows[np.uint64(i)]), word]
            count_0 = count_0 + (bits & _LOW_BITS)
            count_1 = count_1 + (bits >> one & _LOW_BITS)
            count_2 = count_2 + (bits >> two & _LOW_BITS)
            count_3 = count_3 + (bits >> three & _LOW_BITS)
        for bit, halves in enumerate((count_0, count_1, count_2, count_3)):
            tally[np.uint64(8 * word + bit)] += halves & _LOW_HALVES
            tally[np.uint64(8 * word + bit + 4)] += halves >> four & _LOW_HALVES


@helper
def _weigh_flags(flags: Ints, rows: Ints, row_class: Ints, weights: Floats, work: FlagCounts) -> None:
    """Add to `work.weights` the class weights of the rows that have each flag set."""
    tally = work.tally
    counters = work.counters
    first = 0
    while first < len(rows):
        # Rows of one class and weight are tallied together, as many as a counter can hold.
        k = row_class[first]
        weight = weights[first]
        end = first + 1
        while end < min(len(rows), first + _MOST_IN_BYTE) and weights[end] == weight and row_class[end] == k:
            end += 1
        for i in range(len(tally)):
            tally[i] = 0
        for start in range(first, end, _MOST_IN_HALF_BYTE):
            _tally_rows(flags, rows[start : min(start + _MOST_IN_HALF_BYTE, end)], tally)
        target = work.weights[k]
        for flag in range(len(counters)):
            target[flag] += counters[flag] * weight
        first = end


@helper
def _list_varying(work: FlagCounts, n_flags: int, node: Totals, wants_all: bool) -> int:
    """List in `work.varying` the flags that differ among the node's rows, and return their number.

    With `wants_all`, list every flag. `work.sums[0]` gets the weight of the rows that have each flag set.
    """
    set_weight = work.sums[0]
    n_varying = 0
    for flag in range(n_flags):
        set_weight[flag] = 0.0
    for k in range(node.n_present):
        of_class = work.weights[k]
        for flag in range(n_flags):
            set_weight[flag] += of_class[flag]
    for flag in range(n_flags):
        work.varying[np.uint64(n_varying)] = flag
        n_varying += wants_all | (min(set_weight[flag], node.weight - set_weight[flag]) > node.noise)
    return n_varying


@helper
def _sum_terms(work: FlagCounts, varying: Ints, totals: Floats, rule: SplitRules, logs: Floats) -> None:
    """Sum `class_term` on both sides of each varying flag into `work.sums`, and clear `work.weights`.

    The sums are indexed by position in `varying`.
    """
    set_terms = work.sums[1]
    unset_terms = work.sums[2]
    for i in range(len(varying)):
        set_terms[i] = 0.0
        unset_terms[i] = 0.0
    for k in range(len(totals)):
        of_class = work.weights[k]
        total = totals[k]
        # Whole numbers have their logarithms in a table, so a test for zero would cost more than it saves.
        whole_term = class_term(total, rule, logs)
        skipped = -1.0 if total == int(total) else 0.0  # No weight is -1, so then none is skipped.
        for i in range(len(varying)):
            weight = of_class[varying[i]]
            if weight == skipped:
                unset_terms[i] += whole_term
            else:
                set_terms[i] += class_term(weight, rule, logs)
                unset_terms[i] += class_term(total - weight, rule, logs)
        for flag in range(len(of_class)):
            of_class[flag] = 0.0


@helper
def score_flags(
    bins: Bins,
    rows: Ints,
    row_class: Ints,
    weights: Floats,
    totals: Floats,
    node: Totals,
    rule: SplitRules,
    logs: Floats,
    work: FlagCounts,
    scores: Scores,
    wants_gain_only: bool,
) -> None:
    """Score the binary columns. Those that have only one value at the node are left as they are."""
    _weigh_flags(bins.flags, rows, row_class, weights, work)
    n_varying = _list_varying(work, len(bins.flagged), node, counts_empty_branches(rule))
    varying = work.varying[:n_varying]
    _sum_terms(work, varying, totals, rule, logs)
    weight_term = x_log_x(node.weight, logs, node.tolerance)
    for i in range(len(varying)):
        column = bins.flagged[varying[i]]
        set_weight = work.sums[0, varying[i]]
        unset_weight = node.weight - set_weight
        after = weighted_impurity(set_weight, work.sums[1, i], rule, logs)
        after += weighted_impurity(unset_weight, work.sums[2, i], rule, logs)
        has_enough_rows = counts_empty_branches(rule) | (
            rule.min_leaf - min(set_weight, unset_weight) < node.tolerance
        )
        scores.verdict[column] = ELIGIBLE if has_enough_rows else TOO_FEW_ROWS
        gain = gain_per_row(node.impurity - after, node)
        scores.gain[column] = scores.score[column] = gain
        if not wants_gain_only:
            terms = x_log_x(set_weight, logs, node.tolerance) + x_log_x(unset_weight, logs, node.tolerance)
            keep_score(scores, column, gain, 0.0, weight_term - terms, node, rule)
        if rule.two_way:
            scores.n_members[column] = 2
            set_member(scores.members, scores.member_start[column], 0, 0)
            set_member(scores.members, scores.member_start[column] + 1, 1, 1)
