"""Numbers and words that stand in for a missing value, such as -9 beside 1 to 5, or "refused" among ages."""

import re
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainly.core.preparing.checks.column_names import names_a_subject, names_an_id
from gainly.core.preparing.checks.spellings import stray_words
from gainly.core.reading.column_types import CATEGORY, ColumnType
from gainly.core.reading.table import Categorical, Table
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.lazy import kept_with

# The usual codes are 98, 99, 998, 999 and so on. The rarer ones count only beside one of those.
_USUAL_CODES = {10**digits - last for digits in range(2, 10) for last in (1, 2)} | {999.9, 99.99, 9999.9}
_RARER_CODES = {77, 88, 96, 97, 777, 888, 996, 997, 7777, 8888, 9996, 9997}
_HIGH_CODES = {7, 8, 9, *_USUAL_CODES, *_RARER_CODES}
_LOW_CODES = {*range(-9, 0), -1000, *(-code for code in _HIGH_CODES)}
_TIMES_THE_RANGE = 3  # A code is far from a column's other numbers if the gap is this many times their range.
_MOST_SCALE_POINTS = 11
_FEWEST_REPEATS = 3  # A code that could well be a true value must recur so often.
_FEWEST_AT_THE_END = 5  # rows at a scale's last point. With fewer, it is a count that tails off.

_MOST_STRAY_WORDS = 5
_MOST_SLIPS = 3
_LEADING_ZERO = re.compile(r"0\d+")
_MANY_NUMBERS = 12  # Among so many different numbers, a rare word is no category, whatever it says.
_RARE_WORD_SHARE = 0.1
_SAYS_MISSING = re.compile(
    r"[-–—._*?/x]+|unk(nown)?|missing|miss|n\.? ?[ad]\.?|n/[ad]|nil|null|blank|error|dk|refused?|tb[cd]"
    r"|(do not|don.?t) know|no (answer|data|response)|prefer not to (say|answer)"
    r"|not (available|applicable|known|measured|recorded|stated)|未知|缺失|不详|不知道|拒答|未填|未测",
    re.IGNORECASE,
)
_SAYS_AN_AMOUNT = re.compile(
    r".*[<>≤≥+].*|.*\d ?(or )?(more|less|以上|以下)|none|zero|trace|free|无", re.IGNORECASE
)

_FEWEST_MEASURED_VALUES = 20
_MOST_ZERO_SHARE = 0.5
_LEAST_SHARE_OF_THE_MEDIAN = 0.1  # which the lowest of the other values reaches, if 0 stands apart


class MissingCode(NamedTuple):
    number: float
    n_rows: int
    is_sure: bool  # If not, it is only worth asking about.


def _is_a_scale(values: Floats) -> bool:
    """Whether ascending values are the points of a scale, such as 1 to 5, 0 to 10 or -3 to 3."""
    n_points = values[-1] - values[0] + 1
    has_usual_start = values[0] in (0, 1) or values[0] == -values[-1]
    lacks_at_most_one = len(values) >= max(n_points - 1, 2)
    is_whole = np.all(values == np.floor(values))
    return bool(is_whole and has_usual_start and lacks_at_most_one and n_points <= _MOST_SCALE_POINTS)


def _is_far(code: float, others: Floats) -> bool:
    gap = np.abs(others[[0, -1]] - code).min()
    return bool((len(others) > 2 or _is_a_scale(others)) and gap > _TIMES_THE_RANGE * np.ptp(others))


def _stand_above(codes: "pd.Series[int]", rest: "pd.Series[int]") -> bool:
    """Whether a column's highest numbers are codes. Both series count the rows by number, ascending."""
    others = rest.index.to_numpy(np.float64)
    nearest = codes.index[0]
    if nearest > 9:
        are_prices = np.mean(others % 10 == 9) > 0.5
        return _is_far(nearest, others) and not _USUAL_CODES.isdisjoint(codes.index) and not are_prices
    ends_sharply = rest.iloc[-1] >= _FEWEST_AT_THE_END and nearest - others[-1] > 2
    return _is_a_scale(others) and ends_sharply and codes.get(9, 0) >= _FEWEST_REPEATS


def _stand_below(codes: "pd.Series[int]", rest: "pd.Series[int]") -> bool:
    """Whether a column's lowest numbers are codes. Both series count the rows by number, ascending."""
    others = rest.index.to_numpy(np.float64)
    nearest = codes.index[-1]
    recurs = codes.sum() >= _FEWEST_REPEATS
    are_never_negative = others[0] >= 0 and len(others) > 2
    if nearest < -9:
        return _is_far(nearest, others) or (are_never_negative and (recurs or -nearest in _USUAL_CODES))
    if nearest <= -7:
        is_below_a_scale = _is_a_scale(others) and nearest < others[0] - 3
        return is_below_a_scale or (are_never_negative and recurs)
    # These could be the negative half of a scale, unless the other half is longer and 0 lies empty between.
    n_small_codes = np.count_nonzero(codes.index > -7)
    return bool(others[0] >= 1 and len(others) > n_small_codes + 1 and recurs)


def _find_codes(numbers: Numbers) -> list[MissingCode]:
    known = numbers[np.isfinite(numbers)] if numbers.dtype.kind == "f" else numbers
    if not len(known) or (known.min().item() not in _LOW_CODES and known.max().item() not in _HIGH_CODES):
        return []
    values, n_rows_by_value = np.unique(known.astype(np.float64), return_counts=True)
    counts = pd.Series(n_rows_by_value, values)
    n_low = len(list(takewhile(_LOW_CODES.__contains__, counts.index)))
    n_high = len(list(takewhile(_HIGH_CODES.__contains__, counts.index[::-1])))
    # Each end is judged beside what lies between the two. The longest run of codes that stands apart wins.
    found: list[tuple[float, int]] = []
    for size in range(n_high, 0, -1):
        rest = counts.iloc[n_low:-size]
        if len(rest) > 1 and _stand_above(counts.iloc[-size:], rest):
            found += zip(counts.index[-size:], counts.iloc[-size:], strict=True)
            counts = counts.iloc[:-size]
            break
    for size in range(n_low, 0, -1):
        if len(counts) - size > 1 and _stand_below(counts.iloc[:size], counts.iloc[size:]):
            found += zip(counts.index[:size], counts.iloc[:size], strict=True)
            break
    may_be_a_count = counts.index[0] == 0 and len(counts) > 2  # Then 9 may be true, as 9 children can be.
    codes = [
        MissingCode(number, int(n_rows), is_sure=not (may_be_a_count and 0 < number <= 9))
        for number, n_rows in sorted(found)
    ]
    may_be_minus_one = counts.index[0] == -1 and len(counts) > _MOST_SCALE_POINTS and counts.index[1] >= 0
    if may_be_minus_one and counts.iloc[0] >= _FEWEST_REPEATS and -1 not in dict(found):
        codes.append(MissingCode(-1.0, int(counts.iloc[0]), is_sure=False))
    return codes


def missing_codes(table: Table, name: str) -> list[MissingCode]:
    """Find the usual codes for a missing value that stand apart at either end of a column of numbers."""
    numbers = table.columns[name]
    if isinstance(numbers, Categorical):
        return []
    # The typed column stays the same from one edit to the next.
    return kept_with(table.typed.get(name, table), ("codes", name), lambda: _find_codes(numbers))


def has_spike_at_zero(table: Table, name: str) -> bool:
    """Whether a measurement is 0 in several rows, and otherwise never near 0, as a blood pressure may be."""
    numbers = table.columns[name]
    if isinstance(numbers, Categorical):
        return False

    def stands_apart() -> bool:
        n_zeros = np.count_nonzero(numbers == 0)
        if not _FEWEST_REPEATS <= n_zeros <= _MOST_ZERO_SHARE * len(numbers) or np.any(numbers < 0):
            return False
        others = numbers[numbers > 0].astype(np.float64)
        values = np.sort(pd.unique(others[np.isfinite(others)]))
        if len(values) < _FEWEST_MEASURED_VALUES or values[0] <= 4 * np.median(np.diff(values)):
            return False
        return bool(values[0] >= _LEAST_SHARE_OF_THE_MEDIAN * np.median(others))

    return kept_with(table.typed.get(name, table), ("spike", name), stands_apart)


def words_for_missing(table: Table, name: str) -> tuple[list[str], ColumnType]:
    """Find the stray words in a column of numbers or dates, if they can safely be taken for missing.

    Give them, and the type that the column has without them. A word that says an amount, as "5 or more" and
    "<0.5" do, is not missing, and neither is one beside a few numbers, which may all be categories.
    """
    column = table.columns[name]
    if not isinstance(column, Categorical) or not re.search(r"\d", "".join(column.labels[:100])):
        return [], CATEGORY
    words, kind = stray_words(column, table.decimal)
    are_codes = (
        table.has_labels(name)
        or names_an_id(name)
        or names_a_subject(name)
        or any(map(_LEADING_ZERO.fullmatch, column.labels))
    )
    if not 0 < len(words) <= _MOST_STRAY_WORDS or are_codes or any(map(_SAYS_AN_AMOUNT.fullmatch, words)):
        return [], CATEGORY
    counts = column.counts()
    n_numbers = len(column.labels) - len(words)
    n_rows_with_words = sum(counts[column.labels.index(word)] for word in words)
    are_rare = n_numbers >= _MANY_NUMBERS and n_rows_with_words <= _RARE_WORD_SHARE * counts.sum()
    if any(re.search(r"\d", word) for word in words):  # It is a slip of the hand, or else a code such as 12A.
        are_rare = are_rare and n_rows_with_words <= _MOST_SLIPS
    is_one_slip = n_numbers > _MOST_STRAY_WORDS and n_rows_with_words == 1
    say_missing = n_numbers > 2 and all(map(_SAYS_MISSING.fullmatch, words))
    return (words, kind) if are_rare or is_one_slip or say_missing else ([], CATEGORY)
