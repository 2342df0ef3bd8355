"""Score all the categories with two values at once, from their bits."""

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


class FlagCounts(NamedTuple):
    weights: Floats  # (C, flags) the class weights of the rows that have each flag set; zero between nodes
    sums: Floats  # (3, flags) each flag's weight, and the sum of terms on either side
    varying: Ints  # (flags,) uint32, those that differ among the node's rows
    tally: Ints  # (flags / 8,) uint64, each holding eight counters of one byte...
    counters: Ints  # ...and the same memory as uint8


@helper
def _tally(flags: Ints, rows: Ints, tally: Ints) -> None:
    """Add up to 15 rows. Three are counted in two bits, all in half bytes, and those added to whole ones."""
    one = np.uint64(1)
    two = np.uint64(2)
    three = np.uint64(3)
    four = np.uint64(4)
    n_in_threes = len(rows) - len(rows) % 3
    for word in range(flags.shape[1]):
        a = b = c = d = np.uint64(0)
        for i in range(0, n_in_threes, 3):
            even = odd = np.uint64(0)
            for j in range(3):
                x = flags[np.uint32(rows[np.uint64(i + j)]), word]
                even = even + (x & _EVEN_BITS)
                odd = odd + (x >> one & _EVEN_BITS)
            a = a + (even & _LOW_PAIRS)
            b = b + (odd & _LOW_PAIRS)
            c = c + (even >> two & _LOW_PAIRS)
            d = d + (odd >> two & _LOW_PAIRS)
        for i in range(n_in_threes, len(rows)):
            x = flags[np.uint32(rows[np.uint64(i)]), word]
            a = a + (x & _LOW_BITS)
            b = b + (x >> one & _LOW_BITS)
            c = c + (x >> two & _LOW_BITS)
            d = d + (x >> three & _LOW_BITS)
        for bit, halves in enumerate((a, b, c, d)):
            tally[np.uint64(8 * word + bit)] += halves & _LOW_HALVES
            tally[np.uint64(8 * word + bit + 4)] += halves >> four & _LOW_HALVES


@helper
def _count(flags: Ints, rows: Ints, row_class: Ints, weights: Floats, work: FlagCounts) -> None:
    tally = work.tally
    counters = work.counters
    first = 0
    while first < len(rows):
        # Rows of one class and weight are tallied together, as many as a counter can hold.
        k = row_class[first]
        weight = weights[first]
        end = first + 1
        while end < min(len(rows), first + 255) and weights[end] == weight and row_class[end] == k:
            end += 1
        for i in range(len(tally)):
            tally[i] = 0
        for start in range(first, end, 15):
            _tally(flags, rows[start : min(start + 15, end)], tally)
        target = work.weights[k]
        for flag in range(len(counters)):
            target[flag] += counters[flag] * weight
        first = end


@helper
def _list_varying(work: FlagCounts, n_flags: int, node: Totals, wants_all: bool) -> int:
    raised = work.sums[0]
    n = 0
    for flag in range(n_flags):
        raised[flag] = 0.0
    for k in range(node.n_present):
        of_class = work.weights[k]
        for flag in range(n_flags):
            raised[flag] += of_class[flag]
    for flag in range(n_flags):
        work.varying[np.uint64(n)] = flag
        n += wants_all | (min(raised[flag], node.weight - raised[flag]) > node.noise)
    return n


@helper
def _sum_terms(work: FlagCounts, varying: Ints, totals: Floats, rule: SplitRules, logs: Floats) -> None:
    raised_terms = work.sums[1]
    other_terms = work.sums[2]
    for i in range(len(varying)):
        raised_terms[i] = 0.0
        other_terms[i] = 0.0
    for k in range(len(totals)):
        of_class = work.weights[k]
        total = totals[k]
        # Whole numbers have their logarithms in a table, so a test for zero would cost more than it saves.
        whole_term = class_term(total, rule, logs)
        skipped = -1.0 if total == int(total) else 0.0
        for i in range(len(varying)):
            weight = of_class[varying[i]]
            if weight == skipped:
                other_terms[i] += whole_term
            else:
                raised_terms[i] += class_term(weight, rule, logs)
                other_terms[i] += class_term(total - weight, rule, logs)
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
    _count(bins.flags, rows, row_class, weights, work)
    varying = work.varying[: _list_varying(work, len(bins.flagged), node, counts_empty_branches(rule))]
    _sum_terms(work, varying, totals, rule, logs)
    weight_term = x_log_x(node.weight, logs, node.tolerance)
    for i in range(len(varying)):
        column = bins.flagged[varying[i]]
        raised = work.sums[0, varying[i]]
        other = node.weight - raised
        after = weighted_impurity(raised, work.sums[1, i], rule, logs)
        after += weighted_impurity(other, work.sums[2, i], rule, logs)
        has_room = counts_empty_branches(rule) | (rule.min_leaf - min(raised, other) < node.tolerance)
        scores.verdict[column] = ELIGIBLE if has_room else TOO_FEW_ROWS
        scores.gain[column] = scores.score[column] = gain = gain_per_row(node.impurity - after, node)
        if not wants_gain_only:
            terms = x_log_x(raised, logs, node.tolerance) + x_log_x(other, logs, node.tolerance)
            keep_score(scores, column, gain, 0.0, weight_term - terms, node, rule)
        if rule.two_way:
            scores.n_members[column] = 2
            set_member(scores.members, scores.member_start[column], 0, 0)
            set_member(scores.members, scores.member_start[column] + 1, 1, 1)
