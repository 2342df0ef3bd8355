"""Score every column at a node, and choose the winner.

A column is first reduced to its class weights per value present at the node: narrow columns by counting
all at once, wide ones by sorting. Helpers take few arrays, since numba's compile time grows with each.
"""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.arrays import Flags, Floats, Ints
from gainly.core.kernels.compile import helper, lean_kernel
from gainly.core.kernels.layout import Criterion, Data, Level

# J48's constants.
NEIGHBOUR_GAP = 1e-5  # No cut lies between values closer than this.
SIDE_SHARE = 0.1  # Each side of a cut holds this share of the rows per class...
SIDE_CAP = 25.0  # ...but never needs more than this.
AVERAGE_SLACK = 1e-3  # A gain this far below the average still counts as average.

_INSERTION_SORT_ROWS = 48
_ROUNDING = 2.3e-16
_LOW_BITS = np.uint64(0x0101010101010101)  # One addition under this mask counts eight flags.


# What became of a column at a node. The first two are candidates.
ELIGIBLE, BELOW_AVERAGE, ONE_VALUE, TOO_FEW_ROWS, PENALISED = range(5)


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


class Values(NamedTuple):
    """The values of the column at hand that are present at the node, ascending."""

    code: Ints
    at: Ints  # where each one's class weights start in `table`
    table: Floats  # class weights per bin, then per value of one wide column; all zero between nodes


class Scratch(NamedTuple):
    """Working space. Class weights go by a class's position among those present at the node."""

    values: Values
    local: Ints  # (C,) that position, or -1
    own_class: Ints  # (N,) uint32, that position for each of the node's rows
    by_class: Floats  # (4, C) the node's weights, the known rows', and two rows for scanning cuts
    seen: Ints  # (bins,) all zero between nodes
    flag_weights: Floats  # (C + 2, flags) the class weights of the rows that have each flag set
    tally: Ints  # (flags / 8,) uint64, each holding eight counters of one byte...
    counters: Ints  # ...and the same memory as uint8
    keys: Ints  # (3, at least N and 256) for sorting


class Winners(NamedTuple):
    """One entry per node of a level."""

    column: Ints  # -1 if none wins
    gain: Floats
    below: Ints
    above: Ints
    candidates: Ints


class _Node(NamedTuple):
    """The totals that scoring a column starts from."""

    n_present: int
    weight: float
    known: float
    information: float  # of the known rows: their weight times their entropy
    tolerance: float


@helper
def _x_log_x(x: float, n_log_n: Floats, tolerance: float) -> float:
    whole = int(x)
    if whole == x and np.uint64(whole) < np.uint64(len(n_log_n)):
        return n_log_n[np.uint64(whole)]  # type: ignore[no-any-return]
    return x * math.log2(x) if x >= tolerance else 0.0


@helper
def _gain(saved: float, node: _Node) -> float:
    """Bits per row of the node, from the bits saved on the rows that have a value."""
    return saved / node.weight if saved * node.known > node.tolerance * node.weight else 0.0


@helper
def _values_by_count(
    first: int, end: int, commonest: int, totals: Floats, noise: float, seen: Ints, found: Values
) -> int:
    """List the values among the bins from `first` to `end`, recovering the commonest by subtraction."""
    code, at, table = found
    n, place = 0, 0
    for own_bin in range(first, end):
        if own_bin == commonest:
            place = n
        if seen[np.uint64(own_bin)] or own_bin == commonest:
            seen[np.uint64(own_bin)] = 0
            code[n], at[n] = own_bin - first, own_bin * len(totals)
            n += 1
    if n == 1:
        return 1
    present = False
    for k in range(len(totals)):
        rest = totals[k]
        for i in range(n):
            rest -= table[np.uint64(at[i] + k)]
        table[np.uint64(at[place] + k)] = rest if rest > noise else 0.0
        present |= rest > noise
    if present:
        return n
    for i in range(place, n - 1):
        code[i], at[i] = code[i + 1], at[i + 1]
    return n - 1


@helper
def _sorted_keys(codes: Ints, rows: Ints, largest_code: int, keys: Ints) -> int:
    """Sort each row's (code << 32 | position), and return the row of `keys` that holds the result."""
    n, source, digits = len(rows), keys[0], keys[2]
    for i in range(n):
        key, j = np.int64(codes[np.uint32(rows[i])]) << 32 | i, i
        while n <= _INSERTION_SORT_ROWS and j > 0 and source[j - 1] > key:
            source[j] = source[j - 1]
            j -= 1
        source[j] = key
    side, shift = 0, 32
    while n > _INSERTION_SORT_ROWS and largest_code >> (shift - 32):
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
def _values_by_order(
    keys: Ints, own_class: Ints, weights: Floats, n_bins: int, n_present: int, found: Values
) -> int:
    """List the values among sorted keys. Their class weights go after those of the bins."""
    code, at, table = found
    n, last = 0, -1
    for key in keys:
        n += key >> 32 != last
        last, i, start = key >> 32, np.uint32(key), (n_bins + n - 1) * n_present
        code[np.uint64(n - 1)], at[np.uint64(n - 1)] = last, start
        table[np.uint64(start + own_class[i])] += weights[i]
    return n


@helper
def _score_category(
    found: Values, n: int, node: _Node, least: float, logs: Floats
) -> tuple[float, float, int]:
    """Return the gain, the sum of w log w over the branches, and how many of them are large enough."""
    branch_terms, class_terms, large_enough = 0.0, 0.0, 0
    for i in range(n):
        branch = 0.0
        for k in range(node.n_present):
            weight = found.table[np.uint64(found.at[i] + k)]
            branch += weight
            class_terms += _x_log_x(weight, logs, node.tolerance)
        branch_terms += _x_log_x(branch, logs, node.tolerance)
        large_enough += least - branch < node.tolerance
    return _gain(node.information - (branch_terms - class_terms), node), branch_terms, large_enough


@helper
def _score_number(
    found: Values,
    n: int,
    node: _Node,
    least: float,
    logs: Floats,
    numbers: Floats,
    gap: float,
    by_class: Floats,
    trace: Floats,
) -> tuple[float, float, int, int]:
    """The same at the best cut, but with the number of admissible cuts and the place of the best one."""
    known, lefts, terms, tolerance = by_class[1], by_class[2], by_class[3], node.tolerance
    for k in range(node.n_present):
        lefts[k], terms[k] = 0.0, _x_log_x(known[k], logs, tolerance)
    cuts, left, best, best_terms, place = 0, 0.0, 0.0, _x_log_x(node.known, logs, tolerance), -1
    for i in range(n - 1):
        class_terms = 0.0
        for k in range(node.n_present):
            weight = found.table[np.uint64(found.at[i] + k)]
            if weight > 0:
                left += weight
                lefts[k] += weight
                terms[k] = _x_log_x(lefts[k], logs, tolerance) + _x_log_x(
                    known[k] - lefts[k], logs, tolerance
                )
            class_terms += terms[k]
        below, above = found.code[i], found.code[i + 1]
        if not numbers[np.uint64(below)] + gap < numbers[np.uint64(above)]:
            continue
        admissible = least - min(left, node.known - left) < tolerance
        branch_terms = _x_log_x(left, logs, tolerance) + _x_log_x(node.known - left, logs, tolerance)
        gain = _gain(node.information - (branch_terms - class_terms), node)
        if len(trace):
            trace[below, 0], trace[below, 1], trace[below, 2] = gain, above, admissible
        cuts += admissible
        if admissible and (gain - best > tolerance or cuts == 1):
            best, best_terms, place = gain if gain > tolerance else 0.0, branch_terms, i
    return best, best_terms, cuts, place


@helper
def _count_bins(
    row_start: Ints,
    of_rows: Ints,
    rows: Ints,
    own_class: Ints,
    weights: Floats,
    n_present: int,
    table: Floats,
    seen: Ints,
) -> None:
    stride = np.uint64(n_present)  # Unsigned indices spare numba's check for negative ones.
    for i in range(len(rows)):
        row, weight, k = np.uint32(rows[i]), weights[i], np.uint64(own_class[i])
        for at in range(np.uint64(row_start[row]), np.uint64(row_start[row + np.uint32(1)])):
            own_bin = of_rows[at]
            table[own_bin * stride + k] += weight
            seen[own_bin] = 1


@helper
def _count_flags(
    flags: Ints,
    rows: Ints,
    own_class: Ints,
    weights: Floats,
    tally: Ints,
    counters: Ints,
    flag_weights: Floats,
) -> None:
    first = 0
    while first < len(rows):
        # Rows of one class and weight are tallied together, as many as a counter can hold.
        k, weight, end = own_class[first], weights[first], first + 1
        while end < min(len(rows), first + 255) and weights[end] == weight and own_class[end] == k:
            end += 1
        for word in range(flags.shape[1]):
            for bit in range(0, 8, 4):
                a = b = c = d = np.uint64(0)
                for i in range(first, end):
                    x = flags[np.uint64(rows[i]), word] >> np.uint64(bit)
                    a, b = a + (x & _LOW_BITS), b + (x >> np.uint64(1) & _LOW_BITS)
                    c, d = c + (x >> np.uint64(2) & _LOW_BITS), d + (x >> np.uint64(3) & _LOW_BITS)
                at = 8 * word + bit
                tally[at], tally[at + 1], tally[at + 2], tally[at + 3] = a, b, c, d
        target = flag_weights[k]
        for flag in range(len(counters)):
            target[flag] += counters[flag] * weight
        first = end


@helper
def _sum_flags(
    flag_weights: Floats, totals: Floats, whole_rows: bool, logs: Floats, tolerance: float
) -> None:
    """Move the class rows into the last two: each flag's weight, and its sum of w log w over the classes."""
    raised, class_terms = flag_weights[-2], flag_weights[-1]
    for flag in range(len(raised)):
        raised[flag], class_terms[flag] = 0.0, 0.0
    for k in range(len(totals)):
        own, total = flag_weights[k], totals[k]
        for flag in range(len(raised)):
            weight, own[flag] = own[flag], 0.0
            raised[flag] += weight
            if whole_rows:
                class_terms[flag] += logs[np.uint32(weight)] + logs[np.uint32(total - weight)]
            else:
                class_terms[flag] += _x_log_x(weight, logs, tolerance) + _x_log_x(
                    total - weight, logs, tolerance
                )


@helper
def _score_columns(
    data: Data,
    rule: Criterion,
    rows: Ints,
    weights: Floats,
    work: Scratch,
    scores: Scores,
    traced: int,
    trace: Floats,
) -> None:
    codes, bins, classes, logs = data.codes, data.bins, data.classes, data.n_log_n
    found, local, tolerance = work.values, work.local, rule.tolerance
    totals, known_weights = work.by_class[0], work.by_class[1]
    for k in range(len(local)):
        local[k], totals[k] = -1, 0.0
    n_present = int(np.int64(0))  # Not a literal 0: numba would compile twice.
    weight, lightest, own_class = 0.0, math.inf, work.own_class
    for i in range(len(rows)):
        label = np.uint32(classes[np.uint32(rows[i])])
        if local[label] < 0:
            local[label] = n_present
            n_present += 1
        own_class[i] = local[label]
        totals[own_class[i]] += weights[i]
        weight, lightest = weight + weights[i], min(lightest, weights[i])
    totals = totals[:n_present]
    noise = max(lightest / 2, len(rows) * weight * _ROUNDING)  # A smaller remainder is rounding, not a row.
    weight_term = information = _x_log_x(weight, logs, tolerance)
    for total in totals:
        information -= _x_log_x(total, logs, tolerance)
    whole = _Node(n_present, weight, weight, information, tolerance)
    if len(work.seen):
        _count_bins(bins.row_start, bins.of_rows, rows, own_class, weights, n_present, found.table, work.seen)
    if len(work.tally):
        _count_flags(bins.flags, rows, own_class, weights, work.tally, work.counters, work.flag_weights)
        _sum_flags(work.flag_weights, totals, lightest == 1, logs, tolerance)
    # With no minimum, J48 counts empty branches, so a category with one value is still a candidate.
    any_category = rule.j48 and rule.min_leaf < tolerance

    for column in range(len(scores.verdict)):
        node, verdict, gain, penalty, terms = whole, ONE_VALUE, 0.0, 0.0, weight_term
        flag, slot, is_number = bins.flag[column], codes.slot[column], codes.is_number[column]
        if flag >= 0:
            raised = work.flag_weights[-2, flag]
            lighter = min(raised, weight - raised)
            if lighter > noise:
                terms = _x_log_x(raised, logs, tolerance) + _x_log_x(weight - raised, logs, tolerance)
                gain = _gain(information - (terms - work.flag_weights[-1, flag]), node)
                verdict = ELIGIBLE if rule.min_leaf - lighter < tolerance else TOO_FEW_ROWS
        else:
            if slot >= 0:
                first, end = bins.start[column], bins.start[column + 1]
                listed = _values_by_count(
                    first, end, first + bins.commonest[column], totals, noise, work.seen, found
                )
            else:
                keys = work.keys[_sorted_keys(codes.wide[~slot], rows, codes.n_values[column], work.keys)]
                listed = _values_by_order(
                    keys[: len(rows)], own_class, weights, len(work.seen), n_present, found
                )
            n = listed - (listed > 0 and found.code[listed - 1] == codes.n_values[column])
            if n >= 2:
                known, class_terms = 0.0, 0.0
                for k in range(n_present):
                    known_weights[k] = totals[k] - (found.table[found.at[n] + k] if n < listed else 0.0)
                    known += known_weights[k]
                    class_terms += _x_log_x(known_weights[k], logs, tolerance)
                node = _Node(
                    n_present, weight, known, _x_log_x(known, logs, tolerance) - class_terms, tolerance
                )
            if n >= 2 and is_number:
                least, side = rule.min_leaf, SIDE_SHARE * node.known / len(local)
                if rule.j48 and side - least >= tolerance:
                    least = SIDE_CAP if side - SIDE_CAP > tolerance else side
                numbers, gap = codes.values[codes.value_start[column] :], NEIGHBOUR_GAP * rule.j48
                own_trace = trace[: len(trace) * (column == traced)]
                gain, terms, cuts, place = _score_number(
                    found, n, node, least, logs, numbers, gap, work.by_class, own_trace
                )
                scores.below[column], scores.above[column] = (
                    found.code[place] if cuts else -1,
                    found.code[place + 1],
                )
                penalty = math.log2(cuts) / weight if rule.j48 and cuts else 0.0
                verdict = PENALISED if rule.j48 and gain - penalty < tolerance else ELIGIBLE
                verdict = verdict if cuts else TOO_FEW_ROWS
            elif n >= 2:
                gain, terms, large_enough = _score_category(found, n, node, rule.min_leaf, logs)
                verdict = ELIGIBLE if large_enough >= 2 else TOO_FEW_ROWS
            for k in range(n_present):
                for i in range(listed):
                    found.table[np.uint64(found.at[i] + k)] = 0.0
        scores.verdict[column] = verdict = ELIGIBLE if any_category and not is_number else verdict
        if verdict != ONE_VALUE:
            spread = weight_term - terms - _x_log_x(weight - node.known, logs, tolerance)
            scores.gain[column], scores.penalty[column], scores.known[column] = (
                gain - penalty,
                penalty,
                node.known,
            )
            scores.split_information[column] = spread / weight
            scores.ratio[column] = (gain - penalty) * weight / spread if spread >= tolerance else 0.0


@helper
def _choose(
    verdicts: Ints, gains: Floats, ratios: Floats, many_valued: Flags, rule: Criterion
) -> tuple[int, int, float]:
    """Return the winning column or -1, the number of candidates, and their average gain."""
    total, averaged, candidates = 0.0, 0, 0
    for column in range(len(verdicts)):
        candidate = verdicts[column] == ELIGIBLE
        counts = candidate & (not (rule.j48 & many_valued[column]))
        total, averaged, candidates = (
            total + gains[column] * counts,
            averaged + counts,
            candidates + candidate,
        )
    if averaged == 0:
        return -1, candidates, math.nan
    average = total / averaged
    floor = average - (AVERAGE_SLACK if rule.j48 else rule.tolerance) if rule.above_average else -math.inf
    winner, best = -1, 0.0
    for column in range(len(verdicts)):
        if verdicts[column] != ELIGIBLE:
            continue
        score = ratios[column] if rule.by_ratio else gains[column]
        if gains[column] < floor:
            verdicts[column] = BELOW_AVERAGE
        elif score - best > rule.tolerance and (rule.j48 or gains[column] > rule.tolerance):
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
    traced: int,
    trace: Floats,
    winners: Winners,
) -> float:
    """Fill in the winner of each of `nodes`. `scores` and the returned average gain are the last node's.

    For the number column `traced`, trace[code below a cut] gets (gain, code above, whether admissible).
    """
    average = math.nan
    for node in nodes:
        start, end = level.start[node], level.start[node + 1]
        _score_columns(
            data, rule, level.rows[start:end], level.weights[start:end], work, scores, traced, trace
        )
        column, winners.candidates[node], average = _choose(
            scores.verdict, scores.gain, scores.ratio, data.many_valued, rule
        )
        winners.column[node] = column
        if column >= 0:
            winners.gain[node] = scores.gain[column]
            winners.below[node], winners.above[node] = scores.below[column], scores.above[column]
    return average
