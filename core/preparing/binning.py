"""Find bin edges, and apply them. Bins are right-closed, and the outer two are open-ended."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from gainly.core.kernels.segment import best_segments
from gainly.core.preparing.information import entropy, information, n_log_n
from gainly.core.preparing.outcomes import Outcomes, quantiles
from gainly.core.recipe.conditions import Interval
from gainly.core.recipe.schema import Bins
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Ints, Numbers
from gainly.core.support.messages import Message, msg, plural
from gainly.core.support.tolerances import TIE

SUPERVISED_BINS = ("mdl", "best")  # These learn from the target, so they cannot bin the target.
MOST_PLACES = 4_000  # `best` is exact up to this many places to cut.
_MOST_STEPS = 2e9  # With many bins or classes it takes fewer places, to stay within seconds.
_VARIANCE_TIE = 1e-15  # per row, in squares of the target's range
_LONGEST_TABLE = 10_000_000  # of n log n
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])
_EDGES_TO_COMPARE = 8  # Up to here, comparing with each edge is quicker than searching among them.


def intervals(edges: Sequence[float]) -> tuple[Interval, ...]:
    return tuple(Interval(low, high) for low, high in pairwise([-math.inf, *edges, math.inf]))


@lru_cache(maxsize=256)
def bin_labels(edges: tuple[float, ...]) -> tuple[str, ...]:
    return tuple(interval.bin_label for interval in intervals(edges))


def bin_codes(numbers: Numbers, edges: Sequence[float]) -> Ints:
    """Each number's bin; a missing one gets the code after the last bin."""
    whole = numbers.dtype.kind != "f"
    codes: Ints
    if 0 < len(edges) <= _EDGES_TO_COMPARE:
        bounds = [math.floor(edge) if whole else edge for edge in edges]
        codes = (numbers > bounds[0]).view(np.uint8)
        for bound in bounds[1:]:
            codes += (numbers > bound).view(np.uint8)
    else:
        codes = np.searchsorted(edges, numbers)
    if not whole:
        codes[np.isnan(numbers)] = len(edges) + 1
    return codes


def rounded(number: float) -> float:
    return float(f"{number:.12g}")


def midpoint(below: float, above: float) -> float:
    """A cut between two values, as short as rounding allows."""
    middle = below / 2 + above / 2
    return next(cut for cut in (rounded(middle), middle, below) if below <= cut < above)


def midpoints(below: Floats, above: Floats) -> Floats:
    """The same for many. Only those that arithmetic cannot round safely take the slow way."""
    middle = below / 2 + above / 2
    with np.errstate(all="ignore"):
        decimals = 11 - np.floor(np.log10(np.abs(middle)))
        is_safe = (decimals >= 0) & (decimals <= 22)  # These powers of ten are exact.
        scale = _POWERS_OF_TEN[np.where(is_safe, decimals, 0).astype(int)]
        digits = np.rint(middle * scale)
        cuts = digits / scale
    is_safe &= (np.abs(middle * scale - digits) < 0.499) & (below <= cuts) & (cuts < above)
    cuts[~is_safe] = list(map(midpoint, below[~is_safe].tolist(), above[~is_safe].tolist()))
    return np.asarray(cuts)


def best_cuts(counts: Numbers, n_segments: int, by_variance: bool = False) -> list[int]:
    """The places, as numbers of values below, that cut `counts` (values, C) with the highest gain."""
    n_segments = min(n_segments, len(counts))
    before = np.vstack([np.zeros((1, counts.shape[1])), np.cumsum(counts, axis=0)])
    starts = np.zeros((n_segments, len(before)), np.int64)
    total = float(counts.sum())
    logs = (
        n_log_n(int(total)) if total <= _LONGEST_TABLE and np.all(counts == np.floor(counts)) else np.empty(0)
    )
    best_segments(before, by_variance, logs, (total + 1) * (_VARIANCE_TIE if by_variance else TIE), starts)
    cuts = [len(counts)]
    for segment in range(n_segments - 1, 0, -1):
        cuts.append(int(starts[segment, cuts[-1]]))
    return cuts[:0:-1]


def best_cuts_within_reach(counts: Numbers, n_segments: int, by_variance: bool) -> tuple[list[int], bool]:
    """The same for any number of values. Also returns whether the places had to be thinned."""
    most = min(MOST_PLACES, int(math.sqrt(2 * _MOST_STEPS / (n_segments + 2 * counts.shape[1]))))
    if n_segments == 2 or len(counts) <= most:
        return best_cuts(counts, n_segments, by_variance), False
    # No best cut lies between two values that hold one and the same class (Fayyad and Irani).
    only_class = np.where(np.count_nonzero(counts, axis=1) == 1, counts.argmax(axis=1), -1)
    places = np.flatnonzero((only_class[1:] != only_class[:-1]) | (only_class[1:] < 0)) + 1
    thinned = len(places) > most
    if thinned:
        places = places[np.linspace(0, len(places) - 1, most).round().astype(int)]
    merged = np.add.reduceat(counts, np.concatenate([[0], places]), axis=0)
    return [int(places[cut - 1]) for cut in best_cuts(merged, n_segments, by_variance)], thinned


def _mdl_cuts(counts: Numbers) -> list[int]:
    """Fayyad and Irani: keep making the best cut while its gain pays for describing it."""
    cuts, pending = [], [(0, len(counts))]
    while pending:
        low, high = pending.pop()
        if high - low < 2:
            continue
        total, left = counts[low:high].sum(axis=0), np.cumsum(counts[low : high - 1], axis=0)
        n = float(total.sum())
        gains = (information(total) - information(left) - information(total - left)) / n
        best = int(np.argmax(gains >= gains.max() - TIE))
        whole, *sides = (
            np.count_nonzero(part) * entropy(part) for part in (total, left[best], total - left[best])
        )
        delta = math.log2(3 ** int(np.count_nonzero(total)) - 2) - (whole - sum(sides))
        if gains[best] > max((math.log2(max(n - 1, 1)) + delta) / n, TIE):
            cuts.append(low + best + 1)
            pending += [(low, cuts[-1]), (cuts[-1], high)]
    return sorted(cuts)


@dataclass(frozen=True)
class FoundEdges:
    edges: tuple[float, ...]
    note: Message | None = None  # if the bins are not what was asked for


def _unsupervised_edges(
    numbers: Floats, weights: Floats | None, values: Floats, bins: Bins
) -> Iterable[float]:
    shares = np.arange(1, bins.count) / bins.count
    if bins.method == "equal_width":
        return map(rounded, values[0] * (1 - shares) + values[-1] * shares)
    # An edge on the highest value would leave the last bin empty, so it moves to the value before.
    edges = (rounded(quantile) for quantile in quantiles(numbers, weights, shares))
    return (edge if edge < values[-1] else float(values[-2]) for edge in edges)


def _note(name: str, bins: Bins, made: int, thinned: bool) -> Message | None:
    if thinned:
        return msg(
            "{column:q} has too many distinct values to try every cut, "
            "so the candidates were thinned evenly.",
            column=name,
        )
    if bins.method == "mdl" and made == 1:
        return msg("No cut of {column:q} gains enough to pay for itself, so there is one bin.", column=name)
    if bins.method == "mdl" or made >= bins.count:
        return None
    return plural(
        "In {column:q}, {count} bin was made instead of {wanted}, because many rows share a value.",
        "In {column:q}, {count} bins were made instead of {wanted}, because many rows share a value.",
        made,
        column=name,
        wanted=bins.count,
    )


def find_edges(name: str, numbers: Numbers, outcomes: Outcomes, bins: Bins) -> FoundEdges:
    known = ~np.isnan(numbers)
    numbers, outcomes = numbers[known].astype(np.float64), outcomes[known]
    values, codes = np.unique(numbers, return_inverse=True)
    thinned = False
    edges: Iterable[float] = ()
    if len(values) > 1 and bins.method not in SUPERVISED_BINS:
        edges = _unsupervised_edges(numbers, outcomes.weights, values, bins)
    elif len(values) > 1:
        limits.VALUE_CLASS_PAIRS.check(len(values) * (int(outcomes.classes.max()) + 1), column=name)
        if bins.method == "mdl":
            cuts = _mdl_cuts(outcomes.in_classes().tally(codes, len(values)))
        else:
            cuts, thinned = best_cuts_within_reach(
                outcomes.tally(codes, len(values)), bins.count, outcomes.by_variance
            )
        edges = (midpoint(float(values[cut - 1]), float(values[cut])) for cut in cuts)
    merged = tuple(sorted(set(edges)))
    limits.BINS.check(len(merged) + 1)
    return FoundEdges(merged, _note(name, bins, len(merged) + 1, thinned))
