"""How numbers are written: one way for files and the command line, and one for the screen."""

import math

_PLAIN_BELOW = 1e15  # From here on, the screen spells a number as a file does, without grouping.
_MOST_PERCENT_DECIMALS = 6
_LEAST_PLAIN_EXPONENT = -4
_MOST_PLAIN_EXPONENT = 8


def spelled(number: float) -> str:
    """Write a number for files: the shortest text that reads back exactly, 3 rather than 3.0."""
    return repr(float(number) + 0.0).removesuffix(".0")  # Adding 0.0 turns -0.0 into 0.0.


def shown(number: float) -> str:
    """Write a number for the screen: all its digits, with the thousands grouped and a real minus sign."""
    text = f"{float(number) + 0.0:,}".removesuffix(".0") if abs(number) < _PLAIN_BELOW else spelled(number)
    return "−" + text[1:] if number < 0 else text


def weight_text(weight: float) -> str:
    """Write a number of rows for a split's working, where missing values can make it fractional."""
    if abs(weight - round(weight)) < 1e-6 or weight >= 1000:
        return f"{weight:,.0f}"
    return f"{weight:.4g}"


def significant(number: float, digits: int = 4) -> str:
    """Write a measured figure for the screen, rounded to so many significant digits.

    Digits before the point are never dropped. NaN and the infinities give empty text.
    """
    if not math.isfinite(number):
        return ""
    if abs(number) >= 10 ** (digits - 1):
        return shown(round(number))
    return shown(float(f"{number:.{digits}g}"))


def score_text(score: float) -> str:
    """Write a gain or an impurity with four decimals, as in the books, unless it is very large or small."""
    is_nearly_zero = abs(score) < 1e-13
    if is_nearly_zero or 1e-4 <= abs(score) < 1000:
        return f"{score:,.4f}"
    return significant(score)


def percent(share: float) -> str:
    """Write a share with one decimal, or with more where that would make it look like none or all."""
    gap = 100 * min(share, 1 - share)  # to the nearer of 0% and 100%, in percentage points
    decimals = 1
    if 1e-7 < gap < 0.1:
        decimals = min(1 - math.floor(math.log10(gap)), _MOST_PERCENT_DECIMALS)
    return f"{share:.{decimals}%}"


def exact_percent(share: float) -> str:
    """Write a share that somebody chose, such as 0.975, as a percentage with just the digits that it has."""
    return f"{100 * share:g}%"


def from_logarithm(logarithm: float) -> str:
    """Write a number from its natural logarithm. A very small or large one is written as in 3.4e-52."""
    if logarithm == -math.inf:
        return "0"
    exponent, fraction = divmod(logarithm / math.log(10), 1)
    if _LEAST_PLAIN_EXPONENT <= exponent <= _MOST_PLAIN_EXPONENT:
        return significant(math.exp(logarithm), 3)
    mantissa, carried = f"{10**fraction:.1e}".split("e")  # Rounding may make it 10.
    return f"{mantissa}e{int(exponent) + int(carried)}"
