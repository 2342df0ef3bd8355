"""The logarithms of p-values, and of the numbers of ways to group categories.

On a large table a p-value is far too small for a float, so scipy's distributions would give 0 for several
columns at once. The series and continued fractions are those of Abramowitz and Stegun, 6.5 and 26.5.
"""

import math

from gainly.core.kernels.compile import helper, subroutine
from gainly.core.support.arrays import Floats

_PRECISION = 1e-15  # A sum or a fraction ends once a further term changes it by less than this share.
_MOST_TERMS = 100_000
_NEARLY_ZERO = 1e-300  # It stands in for a denominator of 0.
_LARGEST_FOR_ERFC = 600.0  # For the root of a larger number, erfc soon underflows.


@helper
def _next_convergent(numerator: float, denominator: float, upper: float, lower: float) -> tuple[float, float]:
    """Take one step along a continued fraction by Lentz's method. The value changes by `upper / lower`."""
    upper = denominator + numerator / upper
    lower = denominator + numerator / lower
    return upper or _NEARLY_ZERO, lower or _NEARLY_ZERO


@subroutine
def log_p_of_chi_square(statistic: float, freedom: float) -> float:
    """The logarithm of the chance of a chi-square at least this large."""
    if freedom <= 0 or statistic <= 0:
        return 0.0
    shape = freedom / 2
    x = statistic / 2
    if freedom == 1 and x < _LARGEST_FOR_ERFC:
        return math.log(math.erfc(math.sqrt(x)))
    log_factor = shape * math.log(x) - x - math.lgamma(shape)
    if x < shape + 1:  # Sum the lower tail.
        term = 1 / shape
        total = term
        for n in range(1, _MOST_TERMS):
            term *= x / (shape + n)
            total += term
            if term < _PRECISION * total:
                break
        return math.log1p(-math.exp(log_factor) * total)
    fraction = x + 1 - shape
    upper = fraction
    lower = math.inf
    for n in range(1, _MOST_TERMS):
        upper, lower = _next_convergent(n * (shape - n), x + 1 - shape + 2 * n, upper, lower)
        fraction *= upper / lower
        if abs(upper / lower - 1) < _PRECISION:
            break
    return log_factor - math.log(fraction)


@subroutine
def _log_incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """The logarithm of the lower tail of a beta distribution, for an `x` below its bulk. `rest` is 1 - x."""
    fraction = 1.0
    upper = 1.0
    lower = math.inf
    for n in range(1, _MOST_TERMS):
        m = n // 2
        numerator = -(a + m) * (a + b + m) if n % 2 else m * (b - m)
        upper, lower = _next_convergent(numerator * x / ((a + n - 1) * (a + n)), 1.0, upper, lower)
        fraction *= upper / lower
        if n % 2 and abs(upper / lower - 1) < _PRECISION:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return a * math.log(x) + b * math.log(rest) - log_beta - math.log(a * fraction)


@subroutine
def log_p_of_f(statistic: float, freedom: float, freedom_within: float) -> float:
    """The logarithm of the chance of an F at least this large."""
    if freedom <= 0 or freedom_within <= 0 or statistic <= 0:
        return 0.0
    if statistic == math.inf:
        return -math.inf
    a = freedom_within / 2
    b = freedom / 2
    total = freedom_within + freedom * statistic
    x = freedom_within / total
    rest = freedom * statistic / total
    if x < (a + 1) / (a + b + 2):
        return _log_incomplete_beta(a, b, x, rest)
    return math.log1p(-math.exp(_log_incomplete_beta(b, a, rest, x)))


@helper
def _log_of_sum(first: float, second: float) -> float:
    """The logarithm of the sum of two numbers, from their logarithms."""
    larger = max(first, second)
    return larger if larger == -math.inf else larger + math.log1p(math.exp(min(first, second) - larger))


@helper
def _log_choose(n: int, k: int) -> float:
    if k < 0 or k > n:
        return -math.inf
    return math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)


@subroutine
def log_ways_to_group(
    n_categories: int, n_groups: int, is_ordered: bool, floats: bool, line: Floats
) -> float:
    """The logarithm of Bonferroni's multiplier: the number of ways to form so many groups.

    With `floats`, one of an ordered column's categories may join any group. `line` is working space.
    """
    if is_ordered and floats:
        alone = _log_choose(n_categories - 2, n_groups - 2)
        joined = math.log(n_groups) + _log_choose(n_categories - 2, n_groups - 1)
        return _log_of_sum(alone, joined)
    if is_ordered:
        return _log_choose(n_categories - 1, n_groups - 1)
    # Stirling's numbers of the second kind, a line of their triangle at a time.
    for k in range(n_groups + 1):
        line[k] = 0.0 if k == 1 else -math.inf
    for n in range(2, n_categories + 1):
        for k in range(min(n, n_groups), 1, -1):
            line[k] = _log_of_sum(math.log(k) + line[k], line[k - 1])
    return float(line[n_groups])
