"""The cuts of an ordered run of values with the highest gain, freely or under constraints.

`counts` is (values, C): the weight of each of C classes at each value, as `Outcomes.tally` gives it.
A place lies between two values and is the number of values below it. A cut is a place that was chosen.
"""

import math
from dataclasses import dataclass

import numpy as np

from gainly.core.kernels.optimal_cuts import best_bins
from gainly.core.preparing.information import information, n_log_n
from gainly.core.support.arrays import Floats, Ints, Numbers
from gainly.core.support.tolerances import TIE

MOST_PLACES = 4_000  # The search is exact up to this many places to cut...
MOST_MONOTONE_PLACES = 1_000  # ...or this many for monotone bins.
# With many bins or classes the search takes fewer places, to stay within seconds.
_MOST_STEPS = 2e9  # of the dynamic programme
_MOST_STATES = 2e7  # cells in the table of the monotone search
_PLACES_AT_ONCE = 200  # tried in each round of refining
_REFINING_ROUNDS = 3
_FEWEST_PLACES_PER_CUT = 5  # tried around each cut of the round before
_SLACK_ROWS = 1e-7  # A bin may fall this far short of its minimum share, to allow for rounding.
_VARIANCE_TIE = 1e-15  # per row, in squares of the target's range
_LONGEST_TABLE = 10_000_000  # With more rows, n log n is computed instead of looked up.


@dataclass(frozen=True)
class Constraints:
    """What the bins must satisfy, beside having the highest gain."""

    min_share: float = 0.0  # of all the rows, that each bin must have
    monotone_in: int | None = None  # the class whose rate may only rise or only fall
    factors: tuple[float, ...] | None = None  # the class weights, which a share leaves out

    def n_rows(self, counts: Numbers) -> Floats:
        """Sum counts over their classes, with the class weights taken out again."""
        return np.asarray((counts / (self.factors or 1)).sum(axis=-1), np.float64)

    def are_met_by(self, counts: Numbers, cuts: list[int]) -> bool:
        """Whether the bins that these cuts make are all large enough and, if that is asked, monotone."""
        bins = np.diff(_counts_below(counts)[[0, *cuts, -1]], axis=0)
        sizes = self.n_rows(bins)
        if sizes.min() < max(self.min_share * sizes.sum() - _SLACK_ROWS, TIE):
            return False
        if self.monotone_in is None:
            return True
        steps = np.diff(bins[:, self.monotone_in] / bins.sum(axis=1))
        return bool(np.all(steps >= 0) or np.all(steps <= 0))


_UNCONSTRAINED = Constraints()


def _counts_below(counts: Numbers) -> Floats:
    """The class weights below each place, as an array of (values + 1, C)."""
    return np.vstack([np.zeros((1, counts.shape[1])), np.cumsum(counts, axis=0)])


def _tie_tolerance(counts: Numbers, is_regression: bool) -> float:
    """How close the total impurities of two sets of bins must be to count as equal."""
    return (float(counts.sum()) + 1) * (_VARIANCE_TIE if is_regression else TIE)


def _fewest_best_bins(impurities: Floats, slack: float) -> int:
    """The fewest bins that are as good as any number. `impurities` are those of 1 bin, 2 bins and so on."""
    return 1 + int(np.argmax(impurities <= impurities.min() + slack))


def best_cuts(
    counts: Numbers, n_bins: int, is_regression: bool = False, constraints: Constraints = _UNCONSTRAINED
) -> list[int]:
    """Find the cuts of the best `n_bins` bins, trying every place.

    Of the constraints, only the minimum share is heeded. With one, there may be fewer bins.
    """
    n_bins = min(n_bins, len(counts))
    total = float(counts.sum())
    slack = _tie_tolerance(counts, is_regression)
    starts = np.zeros((n_bins, len(counts) + 1), np.int64)
    is_whole = total <= _LONGEST_TABLE and np.all(counts == np.floor(counts))
    logs = n_log_n(int(total)) if is_whole else np.empty(0)
    before = _counts_below(counts)
    min_share = constraints.min_share
    rows_before = constraints.n_rows(before)
    least_rows = min_share * rows_before[-1] - _SLACK_ROWS
    impurities = best_bins(before, is_regression, logs, slack, rows_before, least_rows, starts)
    if min_share:
        n_bins = _fewest_best_bins(impurities, slack)
    # Walk back from the last bin. Each bin ends where the one after it starts.
    cuts = []
    end = len(counts)
    for last_bin in range(n_bins - 1, 0, -1):
        end = int(starts[last_bin, end])
        cuts.append(end)
    return cuts[::-1]


def _best_rising_cuts(impurity: Floats, rate: Floats, n_bins: int, slack: float) -> tuple[float, list[int]]:
    """Find at most `n_bins` bins whose rate never falls. Give their least total impurity, and their cuts.

    `impurity[start, end]` and `rate[start, end]` describe the bin between those two places.
    """
    n = len(rate) - 1
    # least[b, start, end] is the least impurity of b + 1 rising bins, whose last runs from start to end.
    least = np.full((n_bins, n + 1, n + 1), math.inf)
    least[0, 0] = impurity[0]
    for middle in range(1, n):
        # Put each bin that starts at `middle` after the best one that ends there and has no higher rate.
        order = rate[:middle, middle].argsort()
        best_below = np.minimum.accumulate(least[:-1, order, middle], axis=1)
        n_lower = rate[order, middle].searchsorted(rate[middle, middle + 1 :], "right")
        onward = np.where(n_lower > 0, impurity[middle, middle + 1 :], math.inf)
        least[1:, middle, middle + 1 :] = best_below[:, n_lower - 1] + onward
    last_bin = _fewest_best_bins(least[:, :, n].min(axis=1), slack) - 1
    start, end = int(least[last_bin, :, n].argmin()), n
    total = float(least[last_bin, start, end])
    # Walk back from the last bin, each time to the best bin before it that has no higher rate.
    cuts = []
    for earlier in range(last_bin - 1, -1, -1):
        cuts.append(start)
        is_lower = rate[:start, start] <= rate[start, end]
        earlier_start = int(np.where(is_lower, least[earlier, :start, start], math.inf).argmin())
        start, end = earlier_start, start
    return total, cuts[::-1]


def _constrained_cuts(
    counts: Numbers, n_bins: int, is_regression: bool, constraints: Constraints
) -> list[int]:
    """Find the best cuts that meet the constraints, trying every place. A monotone rate may rise or fall."""
    if constraints.monotone_in is None:
        return best_cuts(counts, n_bins, is_regression, constraints)
    before = _counts_below(counts)
    n = len(counts) + 1
    sizes = constraints.n_rows(before)
    least_rows = constraints.min_share * sizes[-1] - _SLACK_ROWS
    impurity = np.full((n, n), math.inf)
    rate = np.zeros((n, n))
    for start in range(n - 1):
        bins = before[start + 1 :] - before[start]
        rows = np.maximum(bins.sum(axis=1), TIE)
        bin_impurity = -(bins**2).sum(axis=1) / rows if is_regression else information(bins)
        is_too_small = sizes[start + 1 :] - sizes[start] < least_rows
        impurity[start, start + 1 :] = np.where(is_too_small, math.inf, bin_impurity)
        rate[start, start + 1 :] = bins[:, constraints.monotone_in] / rows
    slack = _tie_tolerance(counts, is_regression)
    n_bins = min(n_bins, len(counts))
    rising = _best_rising_cuts(impurity, rate, n_bins, slack)
    falling = _best_rising_cuts(impurity, -rate, n_bins, slack)
    _, cuts = min(rising, falling)
    return cuts


def cuts_among(
    places: Ints, counts: Numbers, n_bins: int, is_regression: bool, constraints: Constraints
) -> list[int]:
    """Find the best cuts that meet the constraints, trying only these ascending places."""
    merged = np.add.reduceat(counts, np.append(0, places), axis=0)
    return [int(places[cut - 1]) for cut in _constrained_cuts(merged, n_bins, is_regression, constraints)]


def _cuts_by_refining(
    counts: Numbers, n_bins: int, is_regression: bool, constraints: Constraints
) -> list[int]:
    """Find cuts among evenly spread places, and then repeatedly among places near the best so far."""
    ends = np.cumsum(constraints.n_rows(counts))
    width = len(counts) / _PLACES_AT_ONCE  # the number of values between two places that are tried
    places = ends.searchsorted(np.linspace(0, ends[-1], _PLACES_AT_ONCE + 1)[1:-1] - TIE) + 1
    for _ in range(_REFINING_ROUNDS):
        places = np.unique(places[(places > 0) & (places < len(counts))])
        cuts = cuts_among(places, counts, n_bins, is_regression, constraints)
        if not cuts:
            break
        steps = np.linspace(-2 * width, 2 * width, max(_PLACES_AT_ONCE // len(cuts), _FEWEST_PLACES_PER_CUT))
        places = np.append(cuts, np.add.outer(cuts, steps).round().astype(int))
        width = steps[1] - steps[0]
    return cuts


def best_cuts_within_reach(
    counts: Numbers, n_bins: int, is_regression: bool, constraints: Constraints | None = None
) -> tuple[list[int], bool]:
    """Find the best cuts that a few seconds allow. Also say whether some places were left untried."""
    most_places = min(MOST_PLACES, int(math.sqrt(2 * _MOST_STEPS / (n_bins + 2 * counts.shape[1]))))
    if constraints:
        most_bins = int(1 / constraints.min_share + TIE) if constraints.min_share else _PLACES_AT_ONCE
        n_bins = min(n_bins, most_bins)
        if constraints.monotone_in is not None:
            most_places = min(most_places, MOST_MONOTONE_PLACES, int(math.sqrt(_MOST_STATES / n_bins)))
        if len(counts) > most_places:
            return _cuts_by_refining(counts, n_bins, is_regression, constraints), True
        return _constrained_cuts(counts, n_bins, is_regression, constraints), False
    if n_bins == 2 or len(counts) <= most_places:
        return best_cuts(counts, n_bins, is_regression), False
    # No best cut lies between two values that hold one and the same class (Fayyad and Irani).
    only_class = np.where(np.count_nonzero(counts, axis=1) == 1, counts.argmax(axis=1), -1)
    places = np.flatnonzero((only_class[1:] != only_class[:-1]) | (only_class[1:] < 0)) + 1
    thinned = len(places) > most_places
    if thinned:
        places = places[np.linspace(0, len(places) - 1, most_places).round().astype(int)]
    return cuts_among(places, counts, n_bins, is_regression, _UNCONSTRAINED), thinned
