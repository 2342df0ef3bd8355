"""Find the best cut of a number.

A first pass gives each cut an upper bound without taking a logarithm. A second scores, by the criterion's
own arithmetic, only the cuts whose bound leaves them a chance. So the choice is that of scoring them all.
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

_STEPS = 512
_INADMISSIBLE, _NO_CUT = -1.0, -2.0  # in place of a bound
_NEARLY_BEST = 0.95  # of the highest bound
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
def _on_line(lines: Floats, steps: float) -> float:
    at = 2 * min(int(steps), _STEPS - 1)
    return lines[np.uint64(at)] + lines[np.uint64(at + 1)] * steps  # type: ignore[no-any-return]


@helper
def _start_turn(entries: Entries, span: Span, turn: int, lefts: Floats) -> tuple[float, int]:
    """Missing values that are listed lie above all the numbers in turn 0, and below them in turn 1.

    Return the weight on the left, and the end of the entries after which a cut can lie.
    """
    left = 0.0
    for k in range(len(lefts)):
        lefts[k] = 0.0
    for at in range(span[1], span[2] if turn else 0):
        lefts[entries.label[at]] += entries.weight[at]
        left += entries.weight[at]
    return left, span[1] - (turn or span[1] == span[2])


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
    """Bound the impurity that each cut removes. Return the admissible cuts and their highest bound.

    Mutual information is symmetric: it is the entropy of the two sides, less that of the sides within each
    class. So an entry changes two terms only, however many classes there are.
    """
    known = by_class[1]
    lefts = by_class[2][: node.n_present]
    held = by_class[3]
    scales = by_class[4]
    least = rule.min_leaf
    side = SIDE_SHARE * node.known / by_class.shape[1]
    if rule.j48 and side - least >= node.tolerance:
        least = SIDE_CAP if side - SIDE_CAP > node.tolerance else side
    left, end = _start_turn(entries, span, turn, lefts)
    gap = NEIGHBOUR_GAP * rule.j48
    highest_code = len(numbers) - 1
    # The margins cover rounding, and the terms that `x_log_x` takes for zero.
    margin = 1e-9 * node.known + 128 * (node.n_present + 1) * node.tolerance
    within = 0.0
    scale = _STEPS / node.known
    cuts = 0
    highest = 0.0
    on_left = on_right = 1e-15 * (span[2] - span[0]) * node.known * node.known
    for k in range(node.n_present):
        scales[k] = _STEPS / known[k] if known[k] > 0 else 0.0
        held[k] = known[k] * _on_line(_UNDER, lefts[k] * scales[k]) if turn else 0.0
        within = within + held[k]
        on_left = on_left + lefts[k] ** 2
        on_right = on_right + (known[k] - lefts[k]) ** 2
    for i in range(span[0], end):
        at = np.uint64(i)
        label = entries.label[at]
        weight = entries.weight[at]
        lefts[label] = of_class = lefts[label] + weight
        left += weight
        if rule.criterion == GINI_CODE:
            on_left += weight * (2 * of_class - weight)
            on_right -= weight * (2 * (known[label] - of_class) + weight)
            after = weighted_impurity(left, on_left, rule, logs)
            bound = node.impurity - after - weighted_impurity(node.known - left, on_right, rule, logs)
        else:
            term = known[label] * _on_line(_UNDER, of_class * scales[label])
            within = within + (term - held[label])
            held[label] = term
            bound = node.known * _on_line(_OVER, left * scale) - within
        below, above = entries.code[at], entries.code[np.uint64(i + 1)]
        is_apart = numbers[np.uint32(below)] + gap < numbers[np.uint32(min(above, highest_code))]
        is_cut = is_apart | (above > highest_code)
        admissible = is_cut & (least - min(left, node.known - left) < node.tolerance)
        bounds[at] = bound = admissible * (abs(bound) + margin) + (_NO_CUT + is_cut + admissible)
        cuts = cuts + admissible
        highest = max(highest, bound)
    return cuts, highest


@helper
def _gain_at(
    lefts: Floats, left: float, known: Floats, node: Totals, rule: SplitRules, logs: Floats
) -> float:
    on_left = 0.0
    on_right = 0.0
    for k in range(len(lefts)):
        on_left += class_term(lefts[k], rule, logs)
        on_right += class_term(known[k] - lefts[k], rule, logs)
    after = weighted_impurity(left, on_left, rule, logs) + weighted_impurity(
        node.known - left, on_right, rule, logs
    )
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
    must_pay: bool,
) -> tuple[float, float, int, int, int, int]:
    """Return its gain, its sum of w log w over the two sides, the number of admissible cuts, the codes on
    either side of it, and the side of the missing values.

    A cut replaces an earlier one only if it is better by more than a tie. The search may start from a floor
    near the highest bound, provided that the first cut above the floor clears it by that much.

    If it `must_pay` J48's penalty for the number of cuts, and the bounds show that none can, none is sought.
    """
    known = by_class[1]
    lefts = by_class[2][: node.n_present]
    turns = 1 + (span[2] > span[1])
    cuts = 0
    highest = 0.0
    for turn in range(turns):
        bounded = _bound_cuts(entries, span, turn, node, rule, logs, numbers, by_class, bounds[turn])
        cuts = cuts + bounded[0]
        highest = max(highest, bounded[1])
    if must_pay and cuts and highest < math.log2(cuts):
        return 0.0, 0.0, cuts, -1, -1, 1
    floor = _NEARLY_BEST * highest / node.weight - 4 * rule.tie
    best = 0.0
    best_left = 0.0
    best_at = -1
    best_turn = 0
    for has_floor in range(int(floor > rule.tie and not len(trace)) if cuts or len(trace) else -1, -1, -1):
        best = floor if has_floor else _INADMISSIBLE
        best_at = -1
        is_unsure = False
        bar = _NO_CUT if len(trace) else floor * node.weight if has_floor else _INADMISSIBLE
        for turn in range(turns):
            left, end = _start_turn(entries, span, turn, lefts)
            of_turn = bounds[turn]
            while end > span[0] and of_turn[np.uint64(end - 1)] <= bar:
                end -= 1
            for i in range(span[0], end):
                at = np.uint64(i)
                lefts[entries.label[at]] += entries.weight[at]
                left += entries.weight[at]
                if of_turn[at] <= bar:
                    continue
                gain = _gain_at(lefts, left, known, node, rule, logs)
                admissible = of_turn[at] >= 0
                if len(trace):
                    note_cut(trace, entries.code[i], entries.code[i + 1], gain, admissible)
                if admissible and gain - best > rule.tie:
                    best = gain if gain > rule.tie else 0.0
                    best_left = left
                    best_at = i
                    best_turn = turn
                    bar = bar if len(trace) else best * node.weight
                is_unsure |= admissible and best_at < 0 and gain > best
        if best_at >= 0 and not is_unsure:
            break
    terms = x_log_x(best_left, logs, node.tolerance) + x_log_x(node.known - best_left, logs, node.tolerance)
    if best_at < 0:
        return 0.0, terms, cuts, -1, -1, 1
    return best, terms, cuts, int(entries.code[best_at]), int(entries.code[best_at + 1]), 1 - best_turn
