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
    """Find the best bins for ordered values, and return the least impurity in 1 bin, in 2 bins and so on.

    `before` (values + 1, C) holds the class weights below each place, and `rows_before` the rows. The
    impurity is infinite where a bin would have under `least_rows`. The table `n_log_n` may be empty.

    The bins are written into `starts` (bins, values + 1): starts[s, j] is where the last bin begins when the
    first j values form s + 1 bins. Impurities within `slack` tie, and ties go to the lowest place.
    """
    n_bins, n_places = starts.shape
    least = np.empty((n_bins, n_places), np.float64)  # the least impurity, indexed as `starts` is
    cost = np.empty(n_places, np.float64)  # the impurity of one bin from each start to the current end
    lowest = np.empty(n_bins, np.int64)  # the first place where each bin can still begin
    for last_bin in range(n_bins):
        lowest[last_bin] = last_bin
    for end in range(1, n_places):
        # The last bin matters only where it ends the run.
        n_bins_here = n_bins if end == n_places - 1 else n_bins - 1
        for start in range(end if n_bins_here > 1 else 1):
            weight = 0.0
            terms = 0.0
            for k in range(before.shape[1]):
                count = before[end, k] - before[start, k]
                weight = weight + count
                terms = terms + (count * count if is_regression else x_log_x(count, n_log_n, TINY))
            impurity = -terms / weight if is_regression else x_log_x(weight, n_log_n, TINY) - terms
            is_too_small = rows_before[end] - rows_before[start] < least_rows
            cost[start] = math.inf if is_too_small else impurity
        least[0, end] = cost[0]
        starts[0, end] = 0
        for last_bin in range(1, n_bins_here):
            least[last_bin, end] = math.inf
            for start in range(lowest[last_bin], end):
                total = least[last_bin - 1, start] + cost[start]
                if total < least[last_bin, end] - slack:
                    least[last_bin, end] = total
                    starts[last_bin, end] = start
            if least_rows > 0:  # The shortcut below does not hold for bins with a least size.
                continue
            # Cutting never adds impurity. So a start that loses to one at `end` now always will (as in PELT).
            for start in range(lowest[last_bin], end):
                if least[last_bin - 1, start] + cost[start] <= least[last_bin - 1, end] + 100 * slack:
                    break
                lowest[last_bin] = start + 1
    return least[:, -1]
