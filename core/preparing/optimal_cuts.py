"""The cuts of an ordered run of values with the highest gain, freely or under constraints.

`counts` is (values, C), and a cut is the number of values below it.
"""

import math
from dataclasses import dataclass

import numpy as np

from gainly.core.kernels.optimal_cuts import best_bins
from gainly.core.preparing.information import information, n_log_n
from gainly.core.support.arrays import Floats, Ints, Numbers
from gainly.core.support.tolerances import TIE

MOST_PLACES, MOST_MONOTONE_PLACES = 4_000, 1_000  # The search is exact up to this many places to cut.
_MOST_STEPS, _MOST_STATES = 2e9, 2e7  # With many bins or classes it takes fewer, to stay within seconds.
_PLACES_AT_ONCE = 200
_CLOSER_LOOKS = 3
_SLACK_ROWS = 1e-7
_VARIANCE_TIE = 1e-15  # per row, in squares of the target's range
_LONGEST_TABLE = 10_000_000  # of n log n


@dataclass(frozen=True)
class Constraints:
    min_share: float = 0.0
    monotone_in: int | None = None  # the class whose rate may only rise or only fall
    factors: tuple[float, ...] | None = None  # the class weights, which a share leaves out

    def rows(self, counts: Numbers) -> Floats:
        return np.asarray((counts / (self.factors or 1)).sum(axis=-1), np.float64)

    def hold(self, counts: Numbers, cuts: list[int]) -> bool:
        bins = np.diff(_before(counts)[[0, *cuts, -1]], axis=0)
        rows = bins.sum(axis=1)
        if self.rows(bins).min() < max(self.min_share * self.rows(bins).sum() - _SLACK_ROWS, TIE):
            return False
        steps = np.zeros(0) if self.monotone_in is None else np.diff(bins[:, self.monotone_in] / rows)
        return bool(np.all(steps >= 0) or np.all(steps <= 0))


_FREE = Constraints()


def _before(counts: Numbers) -> Floats:
    return np.vstack([np.zeros((1, counts.shape[1])), np.cumsum(counts, axis=0)])


def _slack(counts: Numbers, is_regression: bool) -> float:
    return (float(counts.sum()) + 1) * (_VARIANCE_TIE if is_regression else TIE)


def _fewest(impurities: Floats, slack: float) -> int:
    """The fewest bins that are as good as any number."""
    return 1 + int(np.argmax(impurities <= impurities.min() + slack))


def best_cuts(
    counts: Numbers, n_bins: int, is_regression: bool = False, limits: Constraints = _FREE
) -> list[int]:
    """The cuts of the best `n_bins` bins. With a minimum share per bin, there may be fewer bins."""
    n_bins = min(n_bins, len(counts))
    total = float(counts.sum())
    slack = _slack(counts, is_regression)
    starts = np.zeros((n_bins, len(counts) + 1), np.int64)
    is_whole = total <= _LONGEST_TABLE and np.all(counts == np.floor(counts))
    logs = n_log_n(int(total)) if is_whole else np.empty(0)
    before = _before(counts)
    min_share = limits.min_share
    rows = limits.rows(before)
    impurities = best_bins(
        before, is_regression, logs, slack, rows, min_share * rows[-1] - _SLACK_ROWS, starts
    )
    cuts = [len(counts)]
    for last_bin in range((_fewest(impurities, slack) if min_share else n_bins) - 1, 0, -1):
        cuts.append(int(starts[last_bin, cuts[-1]]))
    return cuts[:0:-1]


def _monotone_run(impurity: Floats, rate: Floats, n_bins: int, slack: float) -> tuple[float, list[int]]:
    """The least impurity with a rising rate, and its cuts. Both matrices go by a bin's start and end."""
    n = len(rate) - 1
    least = np.full((n_bins, n + 1, n + 1), math.inf)  # by the bins so far, and the last one's ends
    least[0, 0] = impurity[0]
    for middle in range(1, n):
        order = rate[:middle, middle].argsort()
        best_below = np.minimum.accumulate(least[:-1, order, middle], axis=1)
        n_lower = rate[order, middle].searchsorted(rate[middle, middle + 1 :], "right")
        onward = np.where(n_lower > 0, impurity[middle, middle + 1 :], math.inf)
        least[1:, middle, middle + 1 :] = best_below[:, n_lower - 1] + onward
    last_bin = _fewest(least[:, :, n].min(axis=1), slack) - 1
    cuts = [n, int(least[last_bin, :, n].argmin())]
    total = float(least[last_bin, cuts[1], n])
    for earlier in range(last_bin - 1, -1, -1):
        end, start = cuts[-2:]
        is_lower = rate[:start, start] <= rate[start, end]
        cuts.append(int(np.where(is_lower, least[earlier, :start, start], math.inf).argmin()))
    return total, cuts[-2:0:-1]


def _constrained_cuts(counts: Numbers, n_bins: int, is_regression: bool, limits: Constraints) -> list[int]:
    if limits.monotone_in is None:
        return best_cuts(counts, n_bins, is_regression, limits)
    before = _before(counts)
    n = len(counts) + 1
    sizes = limits.rows(before)
    least = limits.min_share * sizes[-1] - _SLACK_ROWS
    impurity = np.full((n, n), math.inf)
    rate = np.zeros((n, n))
    for start in range(n - 1):
        bins = before[start + 1 :] - before[start]
        rows = np.maximum(bins.sum(axis=1), TIE)
        bin_impurity = -(bins**2).sum(axis=1) / rows if is_regression else information(bins)
        impurity[start, start + 1 :] = np.where(
            sizes[start + 1 :] - sizes[start] < least, math.inf, bin_impurity
        )
        rate[start, start + 1 :] = bins[:, limits.monotone_in] / rows
    slack = _slack(counts, is_regression)
    return min(_monotone_run(impurity, sign * rate, min(n_bins, n - 1), slack) for sign in (1, -1))[1]


def cuts_among(
    places: Ints, counts: Numbers, n_bins: int, is_regression: bool, limits: Constraints
) -> list[int]:
    merged = np.add.reduceat(counts, np.append(0, places), axis=0)
    return [int(places[cut - 1]) for cut in _constrained_cuts(merged, n_bins, is_regression, limits)]


def _by_closer_looks(counts: Numbers, n_bins: int, is_regression: bool, limits: Constraints) -> list[int]:
    """Find cuts among evenly spread places, and then repeatedly among places near the best so far."""
    ends = np.cumsum(limits.rows(counts))
    width = len(counts) / _PLACES_AT_ONCE
    places = ends.searchsorted(np.linspace(0, ends[-1], _PLACES_AT_ONCE + 1)[1:-1] - TIE) + 1
    for _ in range(_CLOSER_LOOKS):
        places = np.unique(places[(places > 0) & (places < len(counts))])
        if not (cuts := cuts_among(places, counts, n_bins, is_regression, limits)):
            break
        steps = np.linspace(-2 * width, 2 * width, max(_PLACES_AT_ONCE // len(cuts), 5))
        places = np.append(cuts, np.add.outer(cuts, steps).round().astype(int))
        width = steps[1] - steps[0]
    return cuts


def best_cuts_within_reach(
    counts: Numbers, n_bins: int, is_regression: bool, limits: Constraints | None = None
) -> tuple[list[int], bool]:
    """The best cuts for any number of values, and whether some places to cut were left untried."""
    most = min(MOST_PLACES, int(math.sqrt(2 * _MOST_STEPS / (n_bins + 2 * counts.shape[1]))))
    if limits:
        n_bins = min(n_bins, int(1 / limits.min_share + TIE) if limits.min_share else _PLACES_AT_ONCE)
        if limits.monotone_in is not None:
            most = min(most, MOST_MONOTONE_PLACES, int(math.sqrt(_MOST_STATES / n_bins)))
        if len(counts) > most:
            return _by_closer_looks(counts, n_bins, is_regression, limits), True
        return _constrained_cuts(counts, n_bins, is_regression, limits), False
    if n_bins == 2 or len(counts) <= most:
        return best_cuts(counts, n_bins, is_regression), False
    # No best cut lies between two values that hold one and the same class (Fayyad and Irani).
    only_class = np.where(np.count_nonzero(counts, axis=1) == 1, counts.argmax(axis=1), -1)
    places = np.flatnonzero((only_class[1:] != only_class[:-1]) | (only_class[1:] < 0)) + 1
    thinned = len(places) > most
    if thinned:
        places = places[np.linspace(0, len(places) - 1, most).round().astype(int)]
    return cuts_among(places, counts, n_bins, is_regression, _FREE), thinned
