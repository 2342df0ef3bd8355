"""Cut an ordered run of values into the segments with the least impurity, by dynamic programming."""

import math

import numpy as np

from gainly.core.kernels.compile import helper, interpretable, kernel
from gainly.core.support.arrays import Floats, Ints


@helper
def _x_log_x(x: float, n_log_n: Floats) -> float:
    if len(n_log_n):
        return n_log_n[np.uint64(x)]  # type: ignore[no-any-return]
    return x * math.log2(x) if x > 0 else 0.0


@interpretable
@kernel
def best_segments(
    before: Floats,
    by_variance: bool,
    n_log_n: Floats,
    slack: float,
    rows_before: Floats,
    least_rows: float,
    starts: Ints,
) -> Floats:
    """`before` (values + 1, C) holds the class weights below each place. `n_log_n` may be empty.

    Fill `starts` (segments, values + 1): starts[s, j] is where the last segment begins when the first j
    values form s + 1 segments. Ties go to the lowest place. Return the whole run's impurity in
    each number of segments, which is infinite where one would have under `least_rows`, by `rows_before`.
    """
    n_segments, n_places = starts.shape
    least = np.empty((n_segments, n_places), np.float64)
    cost = np.empty(n_places, np.float64)
    lowest = np.empty(n_segments, np.int64)  # the first place where each segment can still begin
    for segment in range(n_segments):
        lowest[segment] = segment
    for end in range(1, n_places):
        # The last segment matters only where it ends the run.
        segments = n_segments if end == n_places - 1 else n_segments - 1
        for start in range(end if segments > 1 else 1):
            rows, terms = 0.0, 0.0
            for k in range(before.shape[1]):
                count = before[end, k] - before[start, k]
                rows, terms = (
                    rows + count,
                    terms + (count * count if by_variance else _x_log_x(count, n_log_n)),
                )
            cost[start] = -terms / rows if by_variance else _x_log_x(rows, n_log_n) - terms
            cost[start] = math.inf if rows_before[end] - rows_before[start] < least_rows else cost[start]
        least[0, end], starts[0, end] = cost[0], 0
        for segment in range(1, segments):
            least[segment, end] = math.inf
            for start in range(lowest[segment], end):
                total = least[segment - 1, start] + cost[start]
                if total < least[segment, end] - slack:
                    least[segment, end], starts[segment, end] = total, start
            # Cutting never adds impurity. So a start that loses to one at `end` now always will (as in PELT).
            for start in range(lowest[segment], end if least_rows <= 0 else 0):
                if least[segment - 1, start] + cost[start] <= least[segment - 1, end] + 100 * slack:
                    break
                lowest[segment] = start + 1
    return least[:, -1]
