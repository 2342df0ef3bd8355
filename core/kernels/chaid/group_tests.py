"""Test whether some groups of rows differ: by Pearson's chi-square for classes, and by F for a number.

A group is a line of sums. Under unequal weights it counts as its effective number of rows (Kish), with the
class shares or the mean that the weights give.
"""

import math

from gainly.core.kernels.chaid.p_values import log_p_of_chi_square, log_p_of_f
from gainly.core.kernels.compile import helper, lean_kernel, subroutine
from gainly.core.support.arrays import Floats, Ints

# The sums in a group's line. From OUTCOME on stand the weight of each class or, for a number, the weighted
# sums of its values and of their squares.
OBSERVATIONS, WEIGHT, SQUARED_WEIGHTS, OUTCOME = range(4)
_ROUNDING = 1e-12  # A sum of squares that is this share of the uncentred one, or less, is only rounding.


@helper
def _rows_per_weight(sums: Floats, group: int) -> float:
    """The factor that turns a group's weights into effective rows."""
    return float(sums[group, WEIGHT] / sums[group, SQUARED_WEIGHTS])


@helper
def _effective_total(sums: Floats, groups: Ints, place: int) -> float:
    total = 0.0
    for group in groups:
        total += sums[group, place] * _rows_per_weight(sums, group)
    return total


@helper
def _chi_square(sums: Floats, groups: Ints) -> tuple[float, float]:
    """Give the statistic and its degrees of freedom. A class that none of the groups has does not count."""
    n_rows = _effective_total(sums, groups, WEIGHT)
    statistic = 0.0
    n_classes = 0
    for place in range(OUTCOME, sums.shape[1]):
        share = _effective_total(sums, groups, place) / n_rows
        if share > 0:
            n_classes += 1
            for group in groups:
                expected = share * sums[group, WEIGHT]
                statistic += _rows_per_weight(sums, group) * (sums[group, place] - expected) ** 2 / expected
    return statistic, (n_classes - 1.0) * (len(groups) - 1)


@helper
def _f_ratio(sums: Floats, groups: Ints) -> tuple[float, float]:
    """Give the statistic of a one-way analysis of variance, and its degrees of freedom within the groups."""
    n_rows = _effective_total(sums, groups, WEIGHT)
    mean = _effective_total(sums, groups, OUTCOME) / n_rows
    rounding = _ROUNDING * _effective_total(sums, groups, OUTCOME + 1)
    between = 0.0
    within = 0.0
    for group in groups:
        scale = _rows_per_weight(sums, group)
        own_mean = sums[group, OUTCOME] / sums[group, WEIGHT]
        between += scale * sums[group, WEIGHT] * (own_mean - mean) ** 2
        within += scale * (sums[group, OUTCOME + 1] - own_mean * sums[group, OUTCOME])
    freedom_within = n_rows - len(groups)
    if len(groups) < 2 or between <= rounding or freedom_within < 1 - _ROUNDING:
        return 0.0, freedom_within
    if within <= rounding:
        return math.inf, freedom_within
    return between / (len(groups) - 1) / (within / freedom_within), freedom_within


@subroutine
def compare_groups(
    sums: Floats, groups: Ints, is_regression: bool, design_effect: float
) -> tuple[float, float, float, float]:
    """Test the `groups`, which are lines of `sums`.

    Return the statistic divided by the design effect, its degrees of freedom, those within the groups (0 for
    classes), and the logarithm of p.
    """
    if is_regression:
        statistic, freedom_within = _f_ratio(sums, groups)
        statistic /= design_effect
        freedom = len(groups) - 1.0
        return statistic, freedom, freedom_within, log_p_of_f(statistic, freedom, freedom_within)
    statistic, freedom = _chi_square(sums, groups)
    statistic /= design_effect
    return statistic, freedom, 0.0, log_p_of_chi_square(statistic, freedom)


@lean_kernel
def compare_branches(
    sums: Floats, branches: Ints, is_regression: bool, design_effect: float
) -> tuple[float, float, float, float]:
    """Give `compare_groups` to Python, for branches that no merging made."""
    return compare_groups(sums, branches, is_regression, design_effect)
