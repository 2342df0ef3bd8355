"""Score every column at a node, and choose the winner.

A column is first reduced to its class weights per value present at the node: narrow columns by counting
all at once, wide ones by sorting. Helpers take few arrays, since numba's compile time grows with each.
"""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, interpretable, lean_kernel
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
from gainly.core.kernels.ordering import keep_winner, mark_members, note_cut, sort_positions
from gainly.core.recipe.criteria import GAIN_RATIO_CODE, GINI_CODE
from gainly.core.support.arrays import Flags, Floats, Ints

# J48's constants.
NEIGHBOUR_GAP = 1e-5  # No cut lies between values closer than this.
SIDE_SHARE = 0.1  # Each side of a cut holds this share of the rows per class...
SIDE_CAP = 25.0  # ...but never needs more than this.
AVERAGE_SLACK = 1e-3  # A gain this far below the average still counts as average.

EXACT_SUBSETS = 12  # With more than two classes, every subset of up to this many values is tried.
ORDERS_TRIED = 12  # Past that, the values are ordered by the shares of at most this many classes.

_INSERTION_SORT_ROWS = 48
_ROUNDING = 2.3e-16
_LOW_BITS = np.uint64(0x0101010101010101)  # One addition under this mask counts eight flags.


class Values(NamedTuple):
    """The values of the column at hand that are present at the node, ascending."""

    code: Ints
    at: Ints  # where each one's class weights start in `table`
    table: Floats  # class weights per bin, then per value of one wide column; all zero between nodes


class Scratch(NamedTuple):
    """Working space. Class weights go by a class's position among those present at the node."""

    values: Values
    local: Ints  # (C,) that position, or -1
    row_class: Ints  # (N,) uint32, that position for each of the node's rows
    by_class: Floats  # (5, C) the node's weights, the known rows', and three rows for scanning cuts
    seen: Ints  # (bins,) uint8, all zero between nodes...
    seen_words: Ints  # ...and the same memory as uint64
    flag_weights: Floats  # (C + 3, flags) the class weights of the rows that have each flag set
    tally: Ints  # (flags / 8,) uint64, each holding eight counters of one byte...
    counters: Ints  # ...and the same memory as uint8
    keys: Ints  # (3, at least N and 256) for sorting
    shares: Floats  # (most values,) for ordering a category's values...
    order: Ints  # ...into this


class _Node(NamedTuple):
    """The totals that scoring a column starts from."""

    n_present: int
    weight: float
    known: float
    impurity: float  # of the known rows, times their weight
    tolerance: float
    tie: float


@helper
def _x_log_x(x: float, n_log_n: Floats, tolerance: float) -> float:
    whole = int(x)
    if whole == x and np.uint64(whole) < np.uint64(len(n_log_n)):
        return n_log_n[np.uint64(whole)]  # type: ignore[no-any-return]
    return x * math.log2(x) if x >= tolerance else 0.0


# These three define the criteria. An impurity is made of the total weight and a sum with a term per class.
@helper
def _term(class_weight: float, rule: SplitRules, logs: Floats) -> float:
    if rule.criterion == GINI_CODE:
        return class_weight * class_weight
    return _x_log_x(class_weight, logs, rule.tolerance)


@helper
def _impurity(weight: float, terms: float, rule: SplitRules, logs: Floats) -> float:
    """The impurity of some rows, times their weight."""
    if rule.criterion == GINI_CODE:
        return weight - terms / weight if weight > 0 else 0.0
    return _x_log_x(weight, logs, rule.tolerance) - terms


@helper
def _score(gain: float, ratio: float, rule: SplitRules) -> float:
    return ratio if rule.criterion == GAIN_RATIO_CODE else gain


@interpretable
@lean_kernel
def weighted_impurities(class_weights: Floats, rule: SplitRules, logs: Floats, found: Floats) -> None:
    """For pruning and the working, by the very arithmetic that chooses splits."""
    for node in range(len(found)):
        weight, terms = 0.0, 0.0
        for class_weight in class_weights[node]:
            weight, terms = weight + class_weight, terms + _term(class_weight, rule, logs)
        found[node] = max(_impurity(weight, terms, rule, logs), 0.0)


@helper
def _gain(saved: float, node: _Node) -> float:
    """Per row of the node, from the impurity removed from the rows that have a value."""
    return saved / node.weight if saved * node.known > node.tie * node.weight else 0.0


@helper
def _values_by_count(
    first: int,
    end: int,
    commonest: int,
    totals: Floats,
    noise: float,
    seen: Ints,
    seen_words: Ints,
    found: Values,
) -> int:
    """List the values among the bins from `first` to `end`, recovering the commonest by subtraction."""
    code, at, table = found
    n, place, seen[np.uint64(commonest)] = 0, 0, 1
    for word in range(first >> 3, (end + 7) >> 3):
        if seen_words[np.uint64(word)]:  # A small node has few of a column's values.
            for bin_index in range(max(first, 8 * word), min(end, 8 * word + 8)):
                code[np.uint64(n)], at[np.uint64(n)] = bin_index - first, bin_index * len(totals)
                place = n if bin_index == commonest else place
                n += int(seen[np.uint64(bin_index)])
                seen[np.uint64(bin_index)] = 0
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
    keys: Ints, row_class: Ints, weights: Floats, n_bins: int, n_present: int, found: Values
) -> int:
    """List the values among sorted keys. Their class weights go after those of the bins."""
    code, at, table = found
    n, last = 0, -1
    for key in keys:
        n += key >> 32 != last
        last, i, start = key >> 32, np.uint32(key), (n_bins + n - 1) * n_present
        code[np.uint64(n - 1)], at[np.uint64(n - 1)] = last, start
        table[np.uint64(start + row_class[i])] += weights[i]
    return n


@helper
def _score_category(
    found: Values, n: int, node: _Node, rule: SplitRules, logs: Floats
) -> tuple[float, float, int]:
    """Return the gain, the sum of w log w over the branches, and how many of them are large enough."""
    after, branch_terms, large_enough = 0.0, 0.0, 0
    for i in range(n):
        branch, terms = 0.0, 0.0
        for k in range(node.n_present):
            weight = found.table[np.uint64(found.at[i] + k)]
            branch, terms = branch + weight, terms + _term(weight, rule, logs)
        after += _impurity(branch, terms, rule, logs)
        branch_terms += _x_log_x(branch, logs, node.tolerance)
        large_enough += rule.min_leaf - branch < node.tolerance
    return _gain(node.impurity - after, node), branch_terms, large_enough


@helper
def _put_last_first(found: Values, n: int) -> None:
    for i in range(n - 1, 0, -1):
        found.code[i], found.code[i - 1] = found.code[i - 1], found.code[i]
        found.at[i], found.at[i - 1] = found.at[i - 1], found.at[i]


@helper
def _score_number(
    found: Values,
    n: int,
    node: _Node,
    rule: SplitRules,
    logs: Floats,
    numbers: Floats,
    by_class: Floats,
    trace: Floats,
) -> tuple[float, float, int, int, int, int]:
    """The same at the best cut, with the number of admissible cuts and the codes on either side of it.

    Missing values that are listed lie above all the numbers in one turn, and below them in another. The
    last figure is their side.
    """
    known, lefts, left_terms, right_terms = by_class[1], by_class[2], by_class[3], by_class[4]
    tolerance, gap, missing = node.tolerance, NEIGHBOUR_GAP * rule.j48, len(numbers)
    least, side = rule.min_leaf, SIDE_SHARE * node.known / by_class.shape[1]
    if rule.j48 and side - least >= tolerance:
        least = SIDE_CAP if side - SIDE_CAP > tolerance else side
    cuts, best, best_left, best_below, best_above, best_turn = 0, 0.0, 0.0, -1, -1, 0
    for turn in range(1 + (found.code[n - 1] == missing)):
        _put_last_first(found, n * turn)
        left = 0.0
        for k in range(node.n_present):
            lefts[k], left_terms[k], right_terms[k] = 0.0, 0.0, _term(known[k], rule, logs)
        for i in range(n - 1):
            on_left, on_right = 0.0, 0.0
            for k in range(node.n_present):
                weight = found.table[np.uint64(found.at[i] + k)]
                if weight > 0:
                    left += weight
                    lefts[k] += weight
                    left_terms[k], right_terms[k] = (
                        _term(lefts[k], rule, logs),
                        _term(known[k] - lefts[k], rule, logs),
                    )
                on_left, on_right = on_left + left_terms[k], on_right + right_terms[k]
            below, above = found.code[i], found.code[i + 1]
            admissible = least - min(left, node.known - left) < tolerance
            if not (admissible or len(trace)) or below == missing:
                continue
            if above != missing and not numbers[np.uint64(below)] + gap < numbers[np.uint64(above)]:
                continue
            after = _impurity(left, on_left, rule, logs) + _impurity(node.known - left, on_right, rule, logs)
            gain = _gain(node.impurity - after, node)
            if len(trace):
                note_cut(trace, below, above, gain, admissible)
            cuts += admissible
            if admissible and (gain - best > rule.tie or cuts == 1):
                best, best_left = gain if gain > rule.tie else 0.0, left
                best_below, best_above, best_turn = below, above, turn
    terms = _x_log_x(best_left, logs, tolerance) + _x_log_x(node.known - best_left, logs, tolerance)
    return best, terms, cuts, best_below, best_above, 1 - best_turn


@helper
def _move_value(found: Values, value: int, sign: float, side: Floats) -> None:
    for k in range(len(side)):
        side[k] += sign * found.table[np.uint64(found.at[value] + k)]


@helper
def _two_way_gain(side: Floats, known: Floats, node: _Node, rule: SplitRules, logs: Floats) -> float:
    """From the class weights of one side; -1 if either side has too few rows."""
    weight, terms, other_terms = 0.0, 0.0, 0.0
    for k in range(len(side)):
        weight, terms = weight + side[k], terms + _term(side[k], rule, logs)
        other_terms += _term(known[k] - side[k], rule, logs)
    if rule.min_leaf - min(weight, node.known - weight) >= rule.tolerance:
        return -1.0
    after = _impurity(weight, terms, rule, logs) + _impurity(node.known - weight, other_terms, rule, logs)
    return _gain(node.impurity - after, node)


@helper
def _score_subsets(
    work: Scratch, n: int, turns: int, node: _Node, rule: SplitRules, logs: Floats, members: Ints
) -> float:
    """The gain of a category's best two subsets, which go into `members`; -1 if none are admissible.

    An ordered category has `turns`: one, and a second with its missing values first if they are listed.
    """
    found, known, side, order = (
        work.values,
        work.by_class[1],
        work.by_class[2][: node.n_present],
        work.order[:n],
    )
    best, orders, has_two_classes = -1.0, 0, node.n_present <= 2
    if n <= EXACT_SUBSETS and not (has_two_classes or turns):
        for k in range(len(side)):
            side[k] = 0.0
        chosen = 0
        for step in range(1, 1 << (n - 1)):  # In Gray's code, each step moves one value. The first stays.
            value = 1
            while not step >> (value - 1) & 1:
                value += 1
            chosen ^= 1 << value
            _move_value(found, value, 1.0 if chosen >> value & 1 else -1.0, side)
            gain = _two_way_gain(side, known, node, rule, logs)
            if gain - best > rule.tie:
                best = gain
                for i in range(n):
                    members[i] = 2 * found.code[i] + (chosen >> i & 1)
        return best
    # For two classes the best subsets are known to be the two ends of this order (Breiman and others).
    most_orders = 1 if has_two_classes else ORDERS_TRIED
    for by in range(turns or node.n_present):
        if not turns and (known[by] * node.n_present < node.known - rule.tolerance or orders == most_orders):
            continue
        orders += 1
        for i in range(n):
            weight = 0.0
            for k in range(len(side)):
                weight += found.table[np.uint64(found.at[i] + k)]
            work.shares[i] = (i + by) % n if turns else found.table[np.uint64(found.at[i] + by)] / weight
        sort_positions(work.shares, order)
        for k in range(len(side)):
            side[k] = 0.0
        n_before = 0
        for i in range(n - 1):
            _move_value(found, order[i], 1.0, side)
            gain = _two_way_gain(side, known, node, rule, logs)
            if gain - best > rule.tie:
                best, n_before = gain, i + 1
        if n_before:
            mark_members(found.code, order, n_before, members)
    return best


@helper
def _count_bins(
    row_start: Ints,
    of_rows: Ints,
    rows: Ints,
    row_class: Ints,
    weights: Floats,
    n_present: int,
    table: Floats,
    seen: Ints,
) -> None:
    stride = np.uint64(n_present)  # Unsigned indices spare numba's check for negative ones.
    for i in range(len(rows)):
        row, weight, k = np.uint32(rows[i]), weights[i], np.uint64(row_class[i])
        for at in range(np.uint64(row_start[row]), np.uint64(row_start[row + np.uint32(1)])):
            bin_index = of_rows[at]
            table[bin_index * stride + k] += weight
            seen[bin_index] = 1


@helper
def _count_flags(
    flags: Ints,
    rows: Ints,
    row_class: Ints,
    weights: Floats,
    tally: Ints,
    counters: Ints,
    flag_weights: Floats,
) -> None:
    first = 0
    while first < len(rows):
        # Rows of one class and weight are tallied together, as many as a counter can hold.
        k, weight, end = row_class[first], weights[first], first + 1
        while end < min(len(rows), first + 255) and weights[end] == weight and row_class[end] == k:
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
def _sum_flags(flag_weights: Floats, totals: Floats, rule: SplitRules, logs: Floats) -> None:
    """Move the class rows into the last three: each flag's weight, and the sum of terms on either side."""
    raised, raised_terms, other_terms = flag_weights[-3], flag_weights[-2], flag_weights[-1]
    for flag in range(len(raised)):
        raised[flag], raised_terms[flag], other_terms[flag] = 0.0, 0.0, 0.0
    for k in range(len(totals)):
        of_class, total = flag_weights[k], totals[k]
        whole_term = _term(total, rule, logs)
        for flag in range(len(raised)):
            weight, of_class[flag] = of_class[flag], 0.0
            if weight == 0:
                other_terms[flag] += whole_term
                continue
            raised[flag] += weight
            raised_terms[flag] += _term(weight, rule, logs)
            other_terms[flag] += _term(total - weight, rule, logs)


@helper
def _weigh_classes(classes: Ints, rows: Ints, weights: Floats, work: Scratch) -> tuple[int, float, float]:
    """Number the classes present and weigh them. Return how many, the total, and the lightest row."""
    local, totals, row_class = work.local, work.by_class[0], work.row_class
    for k in range(len(local)):
        local[k], totals[k] = -1, 0.0
    n_present = int(np.int64(0))  # Not a literal 0: numba would compile twice.
    weight, lightest = 0.0, math.inf
    for i in range(len(rows)):
        label = np.uint32(classes[np.uint32(rows[i])])
        if local[label] < 0:
            local[label] = n_present
            n_present += 1
        row_class[i] = local[label]
        totals[row_class[i]] += weights[i]
        weight, lightest = weight + weights[i], min(lightest, weights[i])
    return n_present, weight, lightest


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
    codes, bins, logs = data.codes, data.bins, data.n_log_n
    found, row_class, tolerance = work.values, work.row_class, rule.tolerance
    n_present, weight, lightest = _weigh_classes(data.classes, rows, weights, work)
    totals, known_weights = work.by_class[0][:n_present], work.by_class[1]
    noise = max(lightest / 2, len(rows) * weight * _ROUNDING)  # A smaller remainder is rounding, not a row.
    weight_term, class_terms = _x_log_x(weight, logs, tolerance), 0.0
    for total in totals:
        class_terms += _term(total, rule, logs)
    whole = _Node(n_present, weight, weight, _impurity(weight, class_terms, rule, logs), tolerance, rule.tie)
    if len(work.seen):
        _count_bins(bins.row_start, bins.of_rows, rows, row_class, weights, n_present, found.table, work.seen)
    if len(work.tally):
        _count_flags(bins.flags, rows, row_class, weights, work.tally, work.counters, work.flag_weights)
        _sum_flags(work.flag_weights, totals, rule, logs)
    # With no minimum, J48 counts empty branches, so a category with one value is still a candidate.
    any_category = rule.j48 and rule.min_leaf < tolerance

    for column in range(len(scores.verdict)):
        node, verdict, gain, penalty, terms = whole, ONE_VALUE, 0.0, 0.0, weight_term
        flag, slot, is_number = bins.flag[column], codes.slot[column], codes.is_number[column]
        if flag >= 0:
            raised = work.flag_weights[-3, flag]
            lighter = min(raised, weight - raised)
            if lighter > noise:
                terms = _x_log_x(raised, logs, tolerance) + _x_log_x(weight - raised, logs, tolerance)
                after = _impurity(raised, work.flag_weights[-2, flag], rule, logs)
                after += _impurity(weight - raised, work.flag_weights[-1, flag], rule, logs)
                gain = _gain(node.impurity - after, node)
                verdict = ELIGIBLE if rule.min_leaf - lighter < tolerance else TOO_FEW_ROWS
                if rule.two_way:
                    scores.n_members[column], at = 2, scores.member_start[column]
                    scores.members[at], scores.members[at + 1] = 0, 3
        else:
            if slot >= 0:
                first, end = bins.start[column], bins.start[column + 1]
                listed = _values_by_count(
                    first,
                    end,
                    first + bins.commonest[column],
                    totals,
                    noise,
                    work.seen,
                    work.seen_words,
                    found,
                )
            else:
                keys = work.keys[_sorted_keys(codes.wide[~slot], rows, codes.n_values[column], work.keys)]
                listed = _values_by_order(
                    keys[: len(rows)], row_class, weights, len(work.seen), n_present, found
                )
            has_missing = listed > 0 and found.code[listed - 1] == codes.n_values[column]
            lists_missing = has_missing and codes.keeps_missing[column]
            n, members = (
                listed - (has_missing and not lists_missing),
                scores.members[scores.member_start[column] :],
            )
            if n >= 2:
                known, class_terms = 0.0, 0.0
                for k in range(n_present):
                    known_weights[k] = totals[k] - (found.table[found.at[n] + k] if n < listed else 0.0)
                    known += known_weights[k]
                    class_terms += _term(known_weights[k], rule, logs)
                node = _Node(
                    n_present, weight, known, _impurity(known, class_terms, rule, logs), tolerance, rule.tie
                )
            if n >= 2 and is_number:
                numbers = codes.values[codes.value_start[column] : codes.value_start[column + 1]]
                column_trace = trace[: len(trace) * (column == traced)]
                gain, terms, cuts, scores.below[column], scores.above[column], side = _score_number(
                    found, n, node, rule, logs, numbers, work.by_class, column_trace
                )
                scores.n_members[column] = lists_missing
                if lists_missing:
                    members[0] = 2 * len(numbers) + side
                penalty = math.log2(cuts) / weight if rule.j48 and cuts else 0.0
                verdict = PENALISED if rule.j48 and gain - penalty < tolerance else ELIGIBLE
                verdict = verdict if cuts else TOO_FEW_ROWS
            elif n >= 2 and rule.two_way:
                turns = codes.is_ordered[column] * (1 + lists_missing)
                gain = _score_subsets(work, n, turns, node, rule, logs, members)
                verdict, scores.n_members[column] = (ELIGIBLE, n) if gain >= 0 else (TOO_FEW_ROWS, 0)
                gain = max(gain, 0.0)
            elif n >= 2:
                gain, terms, large_enough = _score_category(found, n, node, rule, logs)
                verdict = ELIGIBLE if large_enough >= 2 else TOO_FEW_ROWS
            for k in range(n_present):
                for i in range(listed):
                    found.table[np.uint64(found.at[i] + k)] = 0.0
        scores.verdict[column] = verdict = ELIGIBLE if any_category and not is_number else verdict
        if verdict != ONE_VALUE:
            spread = weight_term - terms - _x_log_x(weight - node.known, logs, tolerance)
            gain -= penalty
            ratio = gain * weight / spread if spread >= tolerance else 0.0
            scores.gain[column], scores.penalty[column], scores.known[column] = gain, penalty, node.known
            scores.split_information[column], scores.ratio[column] = spread / weight, ratio
            scores.score[column] = _score(gain, ratio, rule)


@helper
def _choose(
    verdicts: Ints, gains: Floats, scores: Floats, many_valued: Flags, rule: SplitRules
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
        score = scores[column]
        if gains[column] < floor:
            verdicts[column] = BELOW_AVERAGE
        elif score - best > rule.tie and (rule.j48 or gains[column] > rule.tie):
            winner, best = column, score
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
