"""Score every column at a node, and choose the winner.

A column is first reduced to its class weights per value present at the node: narrow columns by counting
all at once, wide ones by sorting. One pair of functions then scores either kind.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gainly.core.arrays import Floats, Ints
from gainly.core.kernels.compile import helper, lean_kernel
from gainly.core.kernels.layout import Criterion, Data, Level

# J48's constants.
NEIGHBOUR_GAP = 1e-5  # No cut lies between values closer than this.
SIDE_SHARE = 0.1  # Each side of a cut holds this share of the rows per class...
SIDE_CAP = 25.0  # ...but never needs more than this.
AVERAGE_SLACK = 1e-3  # A gain this far below the average still counts as average.

_INSERTION_SORT_ROWS = 48
_ROUNDING = 2.3e-16


class Verdict(IntEnum):
    """What became of a column at a node. The first two are candidates."""

    ELIGIBLE = 0
    BELOW_AVERAGE = 1
    ONE_VALUE = 2
    TOO_FEW_ROWS = 3
    PENALISED = 4


class Scores(NamedTuple):
    """One entry per column. The figures mean nothing where the verdict is ONE_VALUE."""

    verdict: Ints
    gain: Floats  # after the penalty
    penalty: Floats
    split_information: Floats
    ratio: Floats
    known: Floats  # the weight of the rows that have a value
    below: Ints  # for a number, the codes on either side of the best cut; -1 if there is none
    above: Ints


class Scratch(NamedTuple):
    """Working space. `table` and `seen` are all zero between nodes."""

    table: Floats  # class weights per bin, then per value of one wide column
    seen: Ints  # (bins,)
    code: Ints  # the values present in the column at hand...
    at: Ints  # ...and where each one's class weights start in `table`
    local: Ints  # (C,) a class's position among those present at the node
    totals: Floats  # (C,) from here on, by that position
    known: Floats
    left: Floats
    terms: Floats
    keys: Ints  # (2, N)
    digits: Ints  # (256,)


class Trace(NamedTuple):
    """Where to record every cut of one column, by the code below the cut."""

    column: int
    gain: Floats
    above: Ints
    admissible: Ints


class Winners(NamedTuple):
    """One entry per node of a level."""

    column: Ints  # -1 if none wins
    gain: Floats
    below: Ints
    above: Ints
    candidates: Ints


@helper
def _x_log_x(x: float, n_log_n: Floats, tolerance: float) -> float:
    whole = int(x)
    if whole == x and 0 <= whole < len(n_log_n):
        return n_log_n[np.uint64(whole)]  # type: ignore[no-any-return]
    return x * math.log2(x) if x >= tolerance else 0.0


@helper
def _count_bins(data: Data, rows: Ints, weights: Floats, n_present: int, work: Scratch) -> None:
    table, seen, row_start = work.table, work.seen, data.bins.row_start
    stride = np.uint64(n_present)  # Unsigned indices spare numba's check for negative ones.
    for i in range(len(rows)):
        row, weight = rows[i], weights[i]
        own_class = np.uint64(work.local[data.classes[row]])
        for own_bin in data.bins.of_rows[row_start[row] : row_start[row + 1]]:
            table[own_bin * stride + own_class] += weight
            seen[own_bin] = 1


@helper
def _values_by_count(data: Data, column: int, n_present: int, noise: float, work: Scratch) -> int:
    """List a narrow column's values, recovering the commonest code's weights by subtraction."""
    first, table = data.bins.start[column], work.table
    commonest = first + data.bins.commonest[column]
    n, place = 0, 0
    for own_bin in range(first, data.bins.start[column + 1]):
        if own_bin == commonest:
            place = n
        if work.seen[np.uint64(own_bin)] or own_bin == commonest:
            work.seen[np.uint64(own_bin)] = 0
            work.code[n], work.at[n] = own_bin - first, own_bin * n_present
            n += 1
    if n == 1:
        return 1
    present = False
    for k in range(n_present):
        rest = work.totals[k]
        for i in range(n):
            rest -= table[np.uint64(work.at[i] + k)]
        table[np.uint64(work.at[place] + k)] = rest if rest > noise else 0.0
        present |= rest > noise
    if present:
        return n
    for i in range(place, n - 1):
        work.code[i], work.at[i] = work.code[i + 1], work.at[i + 1]
    return n - 1


@helper
def _sort_keys(keys: Ints, n: int, largest_code: int, digits: Ints) -> int:
    """Sort keys[0, :n] by the code in their upper half, and return the row of `keys` with the result."""
    if n <= _INSERTION_SORT_ROWS:
        only = keys[0]
        for i in range(1, n):
            key, j = only[i], i
            while j > 0 and only[j - 1] > key:
                only[j] = only[j - 1]
                j -= 1
            only[j] = key
        return 0
    side, shift = 0, 32
    while largest_code >> (shift - 32):
        source, target = keys[side], keys[1 - side]
        for digit in range(256):
            digits[digit] = 0
        for i in range(n):
            digits[(source[i] >> shift) & 255] += 1
        before = 0
        for digit in range(256):
            digits[digit], before = before, before + digits[digit]
        for i in range(n):
            digit = (source[i] >> shift) & 255
            target[np.uint64(digits[digit])] = source[i]
            digits[digit] += 1
        side, shift = 1 - side, shift + 8
    return side


@helper
def _values_by_sort(
    data: Data, column: int, rows: Ints, weights: Floats, n_present: int, work: Scratch
) -> int:
    """List a wide column's values."""
    codes = data.codes.wide[~data.codes.slot[column]]
    for i in range(len(rows)):
        work.keys[0, i] = np.int64(codes[rows[i]]) << 32 | i
    keys = work.keys[_sort_keys(work.keys, len(rows), data.codes.n_values[column], work.digits)]
    n, last = 0, -1
    for j in range(len(rows)):
        code, i = keys[j] >> 32, keys[j] & 0xFFFFFFFF
        n += code != last
        at, last = (len(work.seen) + n - 1) * n_present, code
        work.code[n - 1], work.at[n - 1] = code, at
        work.table[at + work.local[data.classes[rows[i]]]] += weights[i]
    return n


@helper
def _gain(saved: float, known: float, weight: float, tolerance: float) -> float:
    """Bits per row of the node, from the bits saved on the rows that have a value."""
    return saved / weight if saved * known > tolerance * weight else 0.0


class _Node(NamedTuple):
    """The totals that scoring a column starts from."""

    n_present: int
    weight: float
    known: float
    information: float  # of the known rows: their weight times their entropy


@helper
def _score_category(
    data: Data, rule: Criterion, column: int, n: int, node: _Node, work: Scratch, scores: Scores
) -> float:
    """Record the column's verdict and gain, and return the sum of w log w over its branches."""
    branch_terms, class_terms, large_enough = 0.0, 0.0, 0
    for i in range(n):
        branch = 0.0
        for k in range(node.n_present):
            weight = work.table[np.uint64(work.at[i] + k)]
            branch += weight
            class_terms += _x_log_x(weight, data.n_log_n, rule.tolerance)
        branch_terms += _x_log_x(branch, data.n_log_n, rule.tolerance)
        large_enough += rule.min_leaf - branch < rule.tolerance
    if rule.j48 and rule.min_leaf < rule.tolerance:
        large_enough = data.codes.n_values[column]
    saved = node.information - (branch_terms - class_terms)
    scores.gain[column] = _gain(saved, node.known, node.weight, rule.tolerance)
    scores.verdict[column] = Verdict.ELIGIBLE if large_enough >= 2 else Verdict.TOO_FEW_ROWS
    return branch_terms


@helper
def _score_number(
    data: Data, rule: Criterion, column: int, n: int, node: _Node, work: Scratch, scores: Scores, trace: Trace
) -> float:
    """The same for a number, at its best cut."""
    tolerance, logs = rule.tolerance, data.n_log_n
    values = data.codes.values[data.codes.value_start[column] :]
    least, gap = rule.min_leaf, NEIGHBOUR_GAP if rule.j48 else 0.0
    side = SIDE_SHARE * node.known / data.n_classes
    if rule.j48 and side - least >= tolerance:
        least = SIDE_CAP if side - SIDE_CAP > tolerance else side
    for k in range(node.n_present):
        work.left[k], work.terms[k] = 0.0, _x_log_x(work.known[k], logs, tolerance)
    cuts, left, best, best_terms = 0, 0.0, 0.0, 0.0
    for i in range(n - 1):
        class_terms = 0.0
        for k in range(node.n_present):
            weight = work.table[np.uint64(work.at[i] + k)]
            if weight > 0:
                left += weight
                work.left[k] += weight
                right = work.known[k] - work.left[k]
                work.terms[k] = _x_log_x(work.left[k], logs, tolerance) + _x_log_x(right, logs, tolerance)
            class_terms += work.terms[k]
        below, above = work.code[i], work.code[i + 1]
        if not values[below] + gap < values[above]:
            continue
        admissible = least - min(left, node.known - left) < tolerance
        branch_terms = _x_log_x(left, logs, tolerance) + _x_log_x(node.known - left, logs, tolerance)
        gain = _gain(node.information - (branch_terms - class_terms), node.known, node.weight, tolerance)
        if column == trace.column:
            trace.gain[below], trace.above[below], trace.admissible[below] = gain, above, admissible
        cuts += admissible
        if admissible and (gain - best > tolerance or cuts == 1):
            best, best_terms = gain if gain > tolerance else 0.0, branch_terms
            scores.below[column], scores.above[column] = below, above
    if rule.j48 and cuts:
        scores.penalty[column] = math.log2(cuts) / node.weight
    scores.gain[column] = best - scores.penalty[column]
    if cuts == 0:
        scores.verdict[column] = Verdict.TOO_FEW_ROWS
        return _x_log_x(node.known, logs, tolerance)
    penalised = rule.j48 and scores.gain[column] < tolerance
    scores.verdict[column] = Verdict.PENALISED if penalised else Verdict.ELIGIBLE
    return best_terms


@helper
def _score_columns(
    data: Data, rule: Criterion, rows: Ints, weights: Floats, work: Scratch, scores: Scores, trace: Trace
) -> None:
    tolerance, logs = rule.tolerance, data.n_log_n
    for own_class in range(data.n_classes):
        work.local[own_class] = -1
    n_present, weight, lightest = 0, 0.0, math.inf
    for i in range(len(rows)):
        own_class = data.classes[rows[i]]
        if work.local[own_class] < 0:
            work.local[own_class], work.totals[n_present] = n_present, 0.0
            n_present += 1
        work.totals[work.local[own_class]] += weights[i]
        weight, lightest = weight + weights[i], min(lightest, weights[i])
    # What a subtraction leaves below this is rounding, not a row.
    noise = max(lightest / 2, len(rows) * weight * _ROUNDING)
    weight_term = information = _x_log_x(weight, logs, tolerance)
    for k in range(n_present):
        information -= _x_log_x(work.totals[k], logs, tolerance)
    _count_bins(data, rows, weights, n_present, work)
    # With no minimum, J48 counts empty branches, so a category with one value is still a candidate.
    any_category = rule.j48 and rule.min_leaf < tolerance

    for column in range(len(scores.verdict)):
        if data.codes.slot[column] >= 0:
            listed = _values_by_count(data, column, n_present, noise, work)
        else:
            listed = _values_by_sort(data, column, rows, weights, n_present, work)
        has_missing = listed > 0 and work.code[listed - 1] == data.codes.n_values[column]
        n, is_number = listed - has_missing, data.codes.is_number[column]
        scores.verdict[column] = Verdict.ONE_VALUE
        if n >= 2 or (any_category and not is_number):
            node = _Node(n_present, weight, weight, information)
            if has_missing:
                known, class_terms = 0.0, 0.0
                for k in range(n_present):
                    work.known[k] = work.totals[k] - work.table[work.at[n] + k]
                    known += work.known[k]
                    class_terms += _x_log_x(work.known[k], logs, tolerance)
                node = _Node(n_present, weight, known, _x_log_x(known, logs, tolerance) - class_terms)
            elif is_number:
                for k in range(n_present):
                    work.known[k] = work.totals[k]
            scores.penalty[column], scores.below[column], scores.known[column] = 0.0, -1, node.known
            if is_number:
                terms = _score_number(data, rule, column, n, node, work, scores, trace)
            else:
                terms = _score_category(data, rule, column, n if n >= 2 else 0, node, work, scores)
            spread = weight_term - terms - _x_log_x(weight - node.known, logs, tolerance)
            if n < 2:
                scores.gain[column], spread = 0.0, 0.0
            scores.split_information[column] = spread / weight
            scores.ratio[column] = scores.gain[column] * weight / spread if spread >= tolerance else 0.0
        for i in range(listed):
            for k in range(n_present):
                work.table[np.uint64(work.at[i] + k)] = 0.0


@helper
def _choose(data: Data, rule: Criterion, scores: Scores) -> tuple[int, int, float]:
    """Return the winning column or -1, the number of candidates, and their average gain."""
    total, averaged, candidates = 0.0, 0, 0
    for column in range(len(scores.verdict)):
        if scores.verdict[column] == Verdict.ELIGIBLE:
            candidates += 1
            if not (rule.j48 and data.many_valued[column]):
                total, averaged = total + scores.gain[column], averaged + 1
    if averaged == 0:
        return -1, candidates, math.nan
    average = total / averaged
    floor = average - (AVERAGE_SLACK if rule.j48 else rule.tolerance) if rule.above_average else -math.inf
    winner, best = -1, 0.0
    for column in range(len(scores.verdict)):
        if scores.verdict[column] != Verdict.ELIGIBLE:
            continue
        score = scores.ratio[column] if rule.by_ratio else scores.gain[column]
        if scores.gain[column] < floor:
            scores.verdict[column] = Verdict.BELOW_AVERAGE
        elif score - best > rule.tolerance and (rule.j48 or scores.gain[column] > rule.tolerance):
            winner, best = column, score
    return winner, candidates, average


@lean_kernel
def find_winners(
    data: Data,
    rule: Criterion,
    level: Level,
    nodes: Ints,
    work: Scratch,
    scores: Scores,
    trace: Trace,
    winners: Winners,
) -> float:
    """Fill in the winner of each of `nodes`. `scores` and the returned average gain are the last node's."""
    average = math.nan
    for node in nodes:
        start, end = level.start[node], level.start[node + 1]
        _score_columns(data, rule, level.rows[start:end], level.weights[start:end], work, scores, trace)
        column, winners.candidates[node], average = _choose(data, rule, scores)
        winners.column[node] = column
        if column >= 0:
            winners.gain[node] = scores.gain[column]
            winners.below[node], winners.above[node] = scores.below[column], scores.above[column]
    return average
