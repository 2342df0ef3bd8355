"""Find the best cut of a number.

A first pass gives each cut an upper bound without taking a logarithm. A second scores, by the criterion's
own arithmetic, only the cuts whose bound leaves them a chance. So the choice is that of scoring them all.

A cut is admissible if each side has enough weight. Where missing values count as a value, both passes take
two turns: the missing values lie above all the numbers in turn 0, and below them in turn 1.
"""

import math

import numpy as np

from gainly.core.kernels.compile import helper
from gainly.core.kernels.growing.histograms import Entries
from gainly.core.kernels.growing.ordering import note_cut
from gainly.core.kernels.impurity import Totals, class_term, gain_per_row, weighted_impurity, x_log_x
from gainly.core.kernels.layout import SplitRules
from gainly.core.recipe.criteria import GINI_CODE
from gainly.core.support.arrays import Floats

# J48's constants.
NEIGHBOUR_GAP = 1e-5  # No cut lies between values closer than this.
SIDE_SHARE = 0.1  # Each side of a cut holds this share of the rows per class...
SIDE_CAP = 25.0  # ...but never needs more than this.

_STEPS = 512  # The entropy of a share is bounded by straight lines over this many equal intervals.
_NEARLY_BEST = 0.95  # The first search skips the cuts whose bound is under this share of the highest.

# These stand in place of a bound, which is never negative.
_INADMISSIBLE = -1.0  # A side would have too little weight.
_NO_CUT = -2.0  # The next entry has the same value, or one too close to it.

Span = tuple[int, int, int]  # where a column's entries start, where those of missing values do, and their end


def _lines_around_entropy() -> tuple[Floats, Floats]:
    """For each step of a share from 0 to 1, a line under the entropy of two classes and a line over it.

    They are a chord and a tangent, as (intercept, slope) end to end, with the share counted in steps.
    """
    steps = np.arange(_STEPS)
    shares = np.arange(1, 2 * _STEPS) / (2 * _STEPS)
    entropy = np.pad(-shares * np.log2(shares) - (1 - shares) * np.log2(1 - shares), 1)
    chord = np.diff(entropy[::2])
    tangent = np.log2(1 / shares[::2] - 1) / _STEPS
    under = np.stack([entropy[:-1:2] - chord * steps, chord], axis=1)
    over = np.stack([entropy[1::2] - tangent * (steps + 0.5), tangent], axis=1)
    return under.ravel(), over.ravel()


_UNDER, _OVER = _lines_around_entropy()


@helper
def _entropy_bound(lines: Floats, steps: float) -> float:
    """Bound the entropy of the share `steps / _STEPS`: from below with `_UNDER`, from above with `_OVER`."""
    line_start = 2 * min(int(steps), _STEPS - 1)
    return lines[np.uint64(line_start)] + lines[np.uint64(line_start + 1)] * steps  # type: ignore[no-any-return]


@helper
def _start_turn(entries: Entries, span: Span, turn: int, left_by_class: Floats) -> tuple[float, int]:
    """Reset the class weights on the left of the cut: to nothing in turn 0, to the missing values in turn 1.

    Return the weight on the left, and the end of the entries after which a cut can lie.
    """
    left_weight = 0.0
    for k in range(len(left_by_class)):
        left_by_class[k] = 0.0
    _, first_missing, end = span
    if turn:
        for entry in range(first_missing, end):
            left_by_class[entries.label[entry]] += entries.weight[entry]
            left_weight += entries.weight[entry]
    if turn or first_missing == end:  # Nothing lies above the last number, so no cut follows it.
        return left_weight, first_missing - 1
    return left_weight, first_missing


@helper
def _bound_cuts(
    entries: Entries,
    span: Span,
    turn: int,
    node: Totals,
    rule: SplitRules,
    logs: Floats,
    numbers: Floats,
    by_class: Floats,
    bounds: Floats,
) -> tuple[int, float]:
    """Fill `bounds` with an upper bound on the weighted impurity that a cut after each entry removes.

    Return the number of admissible cuts, and their highest bound.

    Mutual information is symmetric: it is the entropy of the two sides, less that of the sides within each
    class. So an entry changes two terms only, however many classes there are.
    """
    known = by_class[1]
    left_by_class = by_class[2][: node.n_present]
    class_terms = by_class[3]  # each class's term in the entropy within classes
    scales = by_class[4]  # These turn a class's weight on the left into steps of its share.
    least_side = rule.min_leaf
    j48_side = SIDE_SHARE * node.known / by_class.shape[1]
    if rule.j48 and j48_side - least_side >= node.tolerance:
        least_side = SIDE_CAP if j48_side - SIDE_CAP > node.tolerance else j48_side
    left_weight, end = _start_turn(entries, span, turn, left_by_class)
    gap = NEIGHBOUR_GAP if rule.j48 else 0.0
    highest_code = len(numbers) - 1
    # The margins cover rounding, and the terms that `x_log_x` takes for zero.
    margin = 1e-9 * node.known + 128 * (node.n_present + 1) * node.tolerance
    within_classes = 0.0
    scale = _STEPS / node.known
    n_cuts = 0
    highest = 0.0
    # Gini's sums of squared class weights start from a margin for the rounding of their updates.
    left_squares = right_squares = 1e-15 * (span[2] - span[0]) * node.known * node.known
    for k in range(node.n_present):
        scales[k] = _STEPS / known[k] if known[k] > 0 else 0.0
        class_terms[k] = known[k] * _entropy_bound(_UNDER, left_by_class[k] * scales[k]) if turn else 0.0
        within_classes = within_classes + class_terms[k]
        left_squares = left_squares + left_by_class[k] ** 2
        right_squares = right_squares + (known[k] - left_by_class[k]) ** 2
    for i in range(span[0], end):
        entry = np.uint64(i)
        label = entries.label[entry]
        weight = entries.weight[entry]
        left_of_class = left_by_class[label] + weight
        left_by_class[label] = left_of_class
        left_weight += weight
        if rule.criterion == GINI_CODE:
            left_squares += weight * (2 * left_of_class - weight)
            right_squares -= weight * (2 * (known[label] - left_of_class) + weight)
            left_impurity = weighted_impurity(left_weight, left_squares, rule, logs)
            right_impurity = weighted_impurity(node.known - left_weight, right_squares, rule, logs)
            bound = node.impurity - left_impurity - right_impurity
        else:
            term = known[label] * _entropy_bound(_UNDER, left_of_class * scales[label])
            within_classes = within_classes + (term - class_terms[label])
            class_terms[label] = term
            bound = node.known * _entropy_bound(_OVER, left_weight * scale) - within_classes
        below, above = entries.code[entry], entries.code[np.uint64(i + 1)]
        is_apart = numbers[np.uint32(below)] + gap < numbers[np.uint32(min(above, highest_code))]
        is_cut = is_apart | (above > highest_code)
        admissible = is_cut & (least_side - min(left_weight, node.known - left_weight) < node.tolerance)
        # Without a branch, this gives the bound of an admissible cut, or else _INADMISSIBLE or _NO_CUT.
        bound = admissible * (abs(bound) + margin) + (_NO_CUT + is_cut + admissible)
        bounds[entry] = bound
        n_cuts = n_cuts + admissible
        highest = max(highest, bound)
    return n_cuts, highest


@helper
def _gain_at(
    left_by_class: Floats, left_weight: float, known: Floats, node: Totals, rule: SplitRules, logs: Floats
) -> float:
    """A cut's exact gain, from the class weights on its left and those of all the `known` rows."""
    left_terms = 0.0
    right_terms = 0.0
    for k in range(len(left_by_class)):
        left_terms += class_term(left_by_class[k], rule, logs)
        right_terms += class_term(known[k] - left_by_class[k], rule, logs)
    after = weighted_impurity(left_weight, left_terms, rule, logs)
    after += weighted_impurity(node.known - left_weight, right_terms, rule, logs)
    return gain_per_row(node.impurity - after, node)


@helper
def best_cut(
    entries: Entries,
    span: Span,
    node: Totals,
    rule: SplitRules,
    logs: Floats,
    numbers: Floats,
    by_class: Floats,
    bounds: Floats,
    trace: Floats,
    must_beat_penalty: bool,
) -> tuple[float, float, int, int, int, int]:
    """Find the cut of a number column that gains most at a node.

    Return its gain, its sum of w log w over the two sides, the number of admissible cuts, the codes below and
    above it (-1 without a cut), and the side of the missing values. `numbers` holds the column's value for
    each code, and `by_class[1]` the class weights of the entries. Unless `trace` is empty, every cut is
    recorded there.

    A cut replaces an earlier one only if it is better by more than a tie. The search may start from a floor
    near the highest bound, provided that the first cut above the floor clears it by that much.

    With `must_beat_penalty`, no cut is sought if the bounds show that none gains more than J48's penalty for
    the number of cuts.
    """
    known = by_class[1]
    left_by_class = by_class[2][: node.n_present]
    start, first_missing, span_end = span
    turns = 2 if span_end > first_missing else 1
    n_cuts = 0
    highest = 0.0
    for turn in range(turns):
        cuts_in_turn, highest_in_turn = _bound_cuts(
            entries, span, turn, node, rule, logs, numbers, by_class, bounds[turn]
        )
        n_cuts = n_cuts + cuts_in_turn
        highest = max(highest, highest_in_turn)
    if must_beat_penalty and n_cuts and highest < math.log2(n_cuts):
        return 0.0, 0.0, n_cuts, -1, -1, 1
    floor = _NEARLY_BEST * highest / node.weight - 4 * rule.tie
    best_gain = 0.0
    best_left = 0.0
    best_entry = -1
    best_turn = 0
    is_traced = len(trace) > 0
    if not n_cuts and not is_traced:
        n_searches = 0
    elif floor > rule.tie and not is_traced:
        n_searches = 2  # The first starts from the floor. The second runs only if that settles nothing.
    else:
        n_searches = 1
    for search in range(n_searches):
        has_floor = search < n_searches - 1
        best_gain = floor if has_floor else _INADMISSIBLE
        best_entry = -1
        is_unsure = False
        # Only a cut whose bound is over the bar is scored.
        if is_traced:
            bar = _NO_CUT
        elif has_floor:
            bar = floor * node.weight
        else:
            bar = _INADMISSIBLE
        for turn in range(turns):
            left_weight, end = _start_turn(entries, span, turn, left_by_class)
            turn_bounds = bounds[turn]
            while end > start and turn_bounds[np.uint64(end - 1)] <= bar:
                end -= 1
            for i in range(start, end):
                entry = np.uint64(i)
                left_by_class[entries.label[entry]] += entries.weight[entry]
                left_weight += entries.weight[entry]
                if turn_bounds[entry] <= bar:
                    continue
                gain = _gain_at(left_by_class, left_weight, known, node, rule, logs)
                admissible = turn_bounds[entry] >= 0
                if is_traced:
                    note_cut(trace, entries.code[i], entries.code[i + 1], gain, admissible)
                if admissible and gain - best_gain > rule.tie:
                    best_gain = gain if gain > rule.tie else 0.0
                    best_left = left_weight
                    best_entry = i
                    best_turn = turn
                    if not is_traced:
                        bar = best_gain * node.weight
                # A first cut within a tie of the floor might have won a search without the floor.
                is_unsure |= admissible and best_entry < 0 and gain > best_gain
        if best_entry >= 0 and not is_unsure:
            break
    terms = x_log_x(best_left, logs, node.tolerance) + x_log_x(node.known - best_left, logs, node.tolerance)
    if best_entry < 0:
        return 0.0, terms, n_cuts, -1, -1, 1
    below = int(entries.code[best_entry])
    above = int(entries.code[best_entry + 1])
    missing_side = 1 - best_turn
    return best_gain, terms, n_cuts, below, above, missing_side
