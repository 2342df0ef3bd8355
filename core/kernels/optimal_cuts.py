"""Cut an ordered run of values into the bins with the least impurity, by dynamic programming."""

import math

import numpy as np

from gainly.core.kernels.compile import interpretable, kernel
from gainly.core.kernels.impurity import x_log_x
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.tolerances import TINY


@interpretable
@kernel
def best_bins(
    before: Floats,
    is_regression: bool,
    n_log_n: Floats,
    slack: float,
    rows_before: Floats,
    least_rows: float,
    starts: Ints,
) -> Floats:
    """`before` (values + 1, C) holds the class weights below each place. `n_log_n` may be empty.

    Fill `starts` (bins, values + 1): starts[s, j] is where the last bin begins when the first j
    values form s + 1 bins. Ties go to the lowest place. Return the whole run's impurity in
    each number of bins, which is infinite where one would have under `least_rows`, by `rows_before`.
    """
    n_bins, n_places = starts.shape
    least = np.empty((n_bins, n_places), np.float64)
    cost = np.empty(n_places, np.float64)
    lowest = np.empty(n_bins, np.int64)  # the first place where each bin can still begin
    for last_bin in range(n_bins):
        lowest[last_bin] = last_bin
    for end in range(1, n_places):
        # The last bin matters only where it ends the run.
        bins = n_bins if end == n_places - 1 else n_bins - 1
        for start in range(end if bins > 1 else 1):
            rows = 0.0
            terms = 0.0
            for k in range(before.shape[1]):
                count = before[end, k] - before[start, k]
                rows = rows + count
                terms = terms + (count * count if is_regression else x_log_x(count, n_log_n, TINY))
            cost[start] = -terms / rows if is_regression else x_log_x(rows, n_log_n, TINY) - terms
            cost[start] = math.inf if rows_before[end] - rows_before[start] < least_rows else cost[start]
        least[0, end] = cost[0]
        starts[0, end] = 0
        for last_bin in range(1, bins):
            least[last_bin, end] = math.inf
            for start in range(lowest[last_bin], end):
                total = least[last_bin - 1, start] + cost[start]
                if total < least[last_bin, end] - slack:
                    least[last_bin, end] = total
                    starts[last_bin, end] = start
            # Cutting never adds impurity. So a start that loses to one at `end` now always will (as in PELT).
            for start in range(lowest[last_bin], end if least_rows <= 0 else 0):
                if least[last_bin - 1, start] + cost[start] <= least[last_bin - 1, end] + 100 * slack:
                    break
                lowest[last_bin] = start + 1
    return least[:, -1]
