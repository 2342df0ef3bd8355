"""Find bin edges, and apply them. Bins are right-closed, and the outer two are open-ended."""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.preparing.information import entropy, information
from gainly.core.preparing.optimal_cuts import Constraints, best_cuts_within_reach, cuts_among
from gainly.core.preparing.outcomes import Outcomes, quantiles
from gainly.core.recipe.conditions import Interval
from gainly.core.recipe.schema import Bins
from gainly.core.support import limits
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.support.errors import GainlyError
from gainly.core.support.tolerances import TIE
from gainly.core.values.notations import DAY, DURATIONS, PLAIN, DateNotation, Notation

LARGEST = sys.float_info.max  # A feature takes an infinite number as this, which lies beyond every edge.
SUPERVISED_BINS = ("mdl", "best")  # These learn from the target, so they cannot bin the target.
_CUT_DIGITS = 12  # the significant digits of a cut, unless fewer are asked for
_HIGHEST_EXACT_POWER = 22  # A float holds the powers of ten up to this one exactly.
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_HIGHEST_EXACT_POWER + 1)])
_ROUND_DURATIONS = (DAY, 3600, 900, 60)  # in seconds, the roundest first
_ROUND_EDGES_TRIED = 400  # evenly spread over the rows, where rounding the best edges breaks a constraint
_EDGES_TO_COMPARE = 8  # Up to here, comparing with each edge is quicker than searching among them.


@lru_cache(maxsize=256)
def bin_labels(edges: tuple[float, ...], notation: Notation = PLAIN) -> tuple[str, ...]:
    return tuple(Interval(*ends, notation).bin_label for ends in pairwise([-math.inf, *edges, math.inf]))


def is_finite(numbers: Numbers) -> Flags:
    """Flag the numbers that are neither missing nor infinite. `LARGEST` counts as infinite."""
    return np.asarray(np.abs(numbers) < LARGEST)


def bin_codes(numbers: Numbers, edges: Sequence[float], out: Ints | None = None) -> Ints:
    """Give each number's bin, from 0. A missing number gets the code after the last bin.

    If `out` is given, it must be an array of uint8, and the codes are written into it.
    """
    is_whole = numbers.dtype.kind != "f"
    codes: Ints
    if 0 < len(edges) <= _EDGES_TO_COMPARE:
        bounds = [math.floor(edge) if is_whole else edge for edge in edges]
        # A number's bin is the count of the edges below it.
        out_as_flags = None if out is None else out.view(bool)
        codes = np.greater(numbers, bounds[0], out=out_as_flags).view(np.uint8)
        for bound in bounds[1:]:
            codes += (numbers > bound).view(np.uint8)
    elif out is None:
        codes = np.searchsorted(edges, numbers)
    else:
        out[:] = np.searchsorted(edges, numbers)
        codes = out
    if not is_whole:
        codes[np.isnan(numbers)] = len(edges) + 1
    return codes


def rounded(number: float, digits: int = _CUT_DIGITS) -> float:
    """Round to a number of significant digits."""
    return float(f"{number:.{digits}g}")


def midpoint(below: float, above: float, notation: Notation = PLAIN) -> float:
    """Choose a cut halfway between two values, rounded if it then still separates them.

    If one of the values is infinite, the cut stays near the other.
    """
    if below == -LARGEST:
        return 0.0 if above > 0 else max(above * 2 - 1, -LARGEST)
    if above == LARGEST:
        return below
    middle = below / 2 + above / 2
    if isinstance(notation, DateNotation):
        return notation.cut_near(middle, below, above)
    return next(cut for cut in (rounded(middle), middle, below) if below <= cut < above)


def _round_steps(below: float, above: float, notation: Notation) -> Iterator[float]:
    """Yield the steps whose multiples count as round near two values, the roundest first: 100, 50, 10, 5…"""
    if notation == DURATIONS:
        yield from _ROUND_DURATIONS
    magnitude = math.ceil(math.log10(max(abs(below), abs(above))))
    # A float holds 15 digits, and the powers must stay within its range.
    for power in range(min(magnitude, 307), max(magnitude - 15, -300), -1):
        yield 10.0**power
        yield 0.5 * 10.0**power


def roundest_cut(below: float, above: float, notation: Notation = PLAIN) -> float:
    """The cut between two values that has the fewest digits, and of those the nearest to their middle."""
    middle = midpoint(below, above, notation)
    if isinstance(notation, DateNotation) or max(-below, above) >= LARGEST:
        return middle
    for step in _round_steps(below, above, notation):
        nearest = rounded(round(middle / step) * step, 15)
        for cut in (nearest, rounded(nearest - step, 15)):
            if below <= cut < above:
                return cut + 0.0  # This turns -0.0 into 0.0.
    return middle


def midpoints(below: Floats, above: Floats) -> Floats:
    """The `midpoint` of each pair. Only pairs that array arithmetic cannot round safely are done singly."""
    middle = below / 2 + above / 2
    with np.errstate(all="ignore"):
        decimals = _CUT_DIGITS - 1 - np.floor(np.log10(np.abs(middle)))
        is_safe = (decimals >= 0) & (decimals <= _HIGHEST_EXACT_POWER)
        scale = _POWERS_OF_TEN[np.where(is_safe, decimals, 0).astype(int)]
        digits = np.rint(middle * scale)
        cuts = digits / scale
    is_safe &= np.abs(middle * scale - digits) < 0.499  # Near a half, scaling may have tipped the rounding.
    is_safe &= (below <= cuts) & (cuts < above)
    is_safe &= is_finite(below) & is_finite(above)
    cuts[~is_safe] = list(map(midpoint, below[~is_safe].tolist(), above[~is_safe].tolist()))
    return np.asarray(cuts)


def _mdl_cost(total: Numbers, left: Numbers) -> float:
    """The bits that it takes to describe a cut, from the class counts of all its rows and of those below."""

    def classes_times_entropy(counts: Numbers) -> float:
        return int(np.count_nonzero(counts)) * entropy(counts)

    n_rows = float(total.sum())
    n_classes = int(np.count_nonzero(total))
    of_sides = classes_times_entropy(left) + classes_times_entropy(total - left)
    delta = math.log2(3**n_classes - 2) - (classes_times_entropy(total) - of_sides)
    return math.log2(max(n_rows - 1, 1)) + delta


def _mdl_cuts(counts: Numbers) -> list[int]:
    """Cut by Fayyad and Irani's minimum description length: make the best cut while its gain pays for it.

    `counts` is (values, classes), and a cut is the number of values below it.
    """
    cuts = []
    pending = [(0, len(counts))]  # the ranges of values that may still be cut
    while pending:
        low, high = pending.pop()
        if high - low < 2:
            continue
        total = counts[low:high].sum(axis=0)
        left = np.cumsum(counts[low : high - 1], axis=0)
        n = float(total.sum())
        gains = (information(total) - information(left) - information(total - left)) / n
        best = int(np.argmax(gains >= gains.max() - TIE))
        if gains[best] > max(_mdl_cost(total, left[best]) / n, TIE):
            cut = low + best + 1
            cuts.append(cut)
            pending += [(low, cut), (cut, high)]
    return sorted(cuts)


@dataclass(frozen=True)
class FoundEdges:
    edges: tuple[float, ...]
    note: Message | None = None  # if the bins are not what was asked for


def _unsupervised_edges(
    numbers: Floats, weights: Floats | None, values: Floats, bins: Bins
) -> Iterable[float]:
    """Find the edges of equal-width or equal-frequency bins. `values` are the sorted distinct `numbers`."""
    shares = np.arange(1, bins.count) / bins.count
    if bins.method == "equal_width":
        return map(rounded, values[0] * (1 - shares) + values[-1] * shares)
    # An edge on the highest value would leave the last bin empty, so it moves to the value before.
    edges = (rounded(quantile) for quantile in quantiles(numbers, weights, shares))
    return (edge if edge < values[-1] else float(values[-2]) for edge in edges)


def _note_on_bins(name: str, bins: Bins, made: int, thinned: bool) -> Message | None:
    """Explain why the bins are fewer than asked for, or may not be the best. Otherwise give None.

    `made` is the number of bins, and `thinned` says that some cuts were not tried.
    """
    if bins.is_constrained and made == 1:
        return msg(
            "No cut of {column:q} both gains something and leaves each bin its least share (min_share) of "
            "{share:.1%}, so there is one bin.",
            column=name,
            share=bins.min_share,
        )
    if thinned and bins.is_constrained:
        return msg(
            "{column:q} has too many values to try every cut, so the edges may fall just short of the best.",
            column=name,
        )
    if thinned:
        return msg(
            "{column:q} has too many distinct values to try every cut, "
            "so the candidates were thinned evenly.",
            column=name,
        )
    if bins.method == "mdl" and made == 1:
        return msg("No cut of {column:q} gains enough to pay for itself, so there is one bin.", column=name)
    if bins.method == "mdl" or bins.is_constrained or made >= bins.count:
        return None
    if bins.digits:
        return msg(
            "After rounding, {column:q} has {made} of the {wanted} bins.",
            column=name,
            made=made,
            wanted=bins.count,
        )
    return plural(
        "In {column:q}, {count} bin was made instead of {wanted}, because many rows share a value.",
        "In {column:q}, {count} bins were made instead of {wanted}, because many rows share a value.",
        made,
        column=name,
        wanted=bins.count,
    )


def _constraints_for(name: str, bins: Bins, n_classes: int, outcomes: Outcomes) -> Constraints | None:
    if bins.monotone and n_classes > 2 and outcomes.positive is None:
        raise GainlyError(
            msg(
                "Monotone bins of {column:q} follow one class's rate. Name the class of interest (positive).",
                column=name,
            )
        )
    if not bins.is_constrained:
        return None
    factors = None if outcomes.factors is None else tuple(outcomes.factors[:n_classes].tolist())
    monotone_in = (outcomes.positive or 0) if bins.monotone else None
    return Constraints(bins.min_share, monotone_in, factors)


def _rounded_within_constraints(
    edges: list[float],
    values: Floats,
    counts: Numbers,
    bins: Bins,
    is_regression: bool,
    constraints: Constraints,
) -> list[float]:
    """Round the edges. If that breaks a constraint, choose the best of the round numbers near them."""
    digits = bins.digits or 0
    edges = sorted({rounded(edge, digits) for edge in edges})
    if constraints.are_met_by(counts, values.searchsorted(edges, "right").tolist()):
        return edges
    ends = np.cumsum(counts.sum(axis=1))
    finite = is_finite(values)
    candidates = list(edges)
    if finite.any():
        evenly_spread = np.linspace(0, counts.sum(), _ROUND_EDGES_TRIED)
        candidates += np.interp(evenly_spread, ends[finite], values[finite]).tolist()
    options = sorted({rounded(number, digits) for number in candidates})
    edge_at = dict(zip(values.searchsorted(options, "right").tolist(), options, strict=True))
    places = np.array([place for place in edge_at if 0 < place < len(values)], np.int64)
    return [edge_at[cut] for cut in cuts_among(places, counts, bins.count, is_regression, constraints)]


def _best_edges(
    name: str, values: Floats, counts: Numbers, outcomes: Outcomes, bins: Bins
) -> tuple[list[float], bool]:
    """Find the edges with the highest gain. Also say whether some cuts were left untried."""
    # The class of interest needs a column of counts, even if no row with a value has that class.
    n_absent_classes = max((outcomes.positive or 0) + 1 - counts.shape[1], 0)
    counts = np.pad(counts, ((0, 0), (0, n_absent_classes)))
    constraints = _constraints_for(name, bins, counts.shape[1], outcomes)
    cuts, thinned = best_cuts_within_reach(counts, bins.count, outcomes.is_regression, constraints)
    edges = _edges_at(cuts, values)
    if constraints and bins.digits:
        edges = _rounded_within_constraints(edges, values, counts, bins, outcomes.is_regression, constraints)
    return edges, thinned


def _edges_at(cuts: Iterable[int], values: Floats) -> list[float]:
    return [midpoint(float(values[cut - 1]), float(values[cut])) for cut in cuts]


def _as_round_dates(edges: Iterable[float], values: Floats, notation: DateNotation) -> Iterable[float]:
    """Move each edge to the roundest moment that separates the same two values."""
    for edge in edges:
        above = min(max(int(values.searchsorted(edge, "right")), 1), len(values) - 1)
        yield notation.cut_near(edge, float(values[above - 1]), float(values[above]))


def find_edges(
    name: str, numbers: Numbers, outcomes: Outcomes, bins: Bins, notation: Notation = PLAIN
) -> FoundEdges:
    """Find a column's bin edges from its training rows, by the method that `bins` names."""
    known = ~np.isnan(numbers) if bins.method in SUPERVISED_BINS else is_finite(numbers)
    if isinstance(notation, DateNotation) or notation == DURATIONS:
        bins = bins.model_copy(update={"digits": None})  # Rounding a count of seconds makes no round time.
    numbers = numbers[known].astype(np.float64)
    outcomes = outcomes[known]
    values, codes = np.unique(numbers, return_inverse=True)
    thinned = False
    edges: Iterable[float] = ()
    if len(values) > 1 and bins.method not in SUPERVISED_BINS:
        edges = _unsupervised_edges(numbers, outcomes.weights, values, bins)
    elif len(values) > 1:
        limits.VALUE_CLASS_PAIRS.check(len(values) * (int(outcomes.classes.max()) + 1), column=name)
        if bins.method == "mdl":
            counts = outcomes.in_classes().tally(codes, len(values))
            edges = _edges_at(_mdl_cuts(counts), values)
        else:
            counts = outcomes.tally(codes, len(values))
            edges, thinned = _best_edges(name, values, counts, outcomes, bins)
    if isinstance(notation, DateNotation):
        edges = _as_round_dates(edges, values, notation)
    if bins.digits:
        edges = [rounded(edge, bins.digits) for edge in edges]
    distinct_edges = tuple(sorted(set(edges)))
    n_bins = len(distinct_edges) + 1
    limits.BINS.check(n_bins)
    return FoundEdges(distinct_edges, _note_on_bins(name, bins, n_bins, thinned))
