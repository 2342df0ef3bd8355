"""The training rows as the search sees them: each column in at most 256 bins, and equal rows as one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.kernels.compact.layout import COLUMN, LINE, MOST_BINS, Problem
from gainly.core.preparing.encode import Dataset
from gainly.core.support.arrays import Floats, Ints, Numbers

# A number with too many values is cut at these shares of the rows: evenly, and more finely in both tails.
_TAILS = 2.0 ** -np.arange(8, 14)  # A rare event often lies at one end of a column.
_CUT_SHARES = np.concatenate([_TAILS[::-1], np.arange(1, 128) / 128, 1 - _TAILS])
SPARE_CUTS = MOST_BINS - 2 - len(_CUT_SHARES)  # how many more cuts a column has room for
_FEW_SUBSET_VALUES = 8  # Only a category's values beyond this many count `subset_factor` times.
_FEW_VALUES = 15  # A category with no more values than this has a bin for each.
_RARE_ROWS = 5  # A value with fewer rows than this is rare.
_AMPLE_ROWS = 100  # Values with this many rows on average are not charged for being small.
_TABLED_LOGS = 1 << 20  # the most entries in the table of n log n


@dataclass(frozen=True, eq=False)
class BinnedRows:
    """The search's input, with the mapping from the dataset's codes to its bins."""

    problem: Problem
    bin_of: tuple[Ints, ...]  # for each column, by code. The missing values' code has the last bin.
    n_classes: int
    subset_factor: float  # See `binned_rows`.

    def line_for(self, column: int, sides: Ints) -> Ints:
        """Make the line of a node that tests `column`, from the side that each of its codes takes."""
        line = np.zeros(LINE, np.int16)
        line[self.bin_of[column]] = sides
        line[COLUMN] = column
        return line

    def sides_of(self, line: Ints) -> Ints:
        """Read from a node's line the side that each code of its column takes, the missing values' last."""
        return np.asarray(line[self.bin_of[line[COLUMN]]])

    @property
    def nbytes(self) -> int:
        return sum(np.asarray(part).nbytes for part in (*self.problem, *self.bin_of))


def number_bins(weights: Numbers, held_cuts: Sequence[int]) -> Ints:
    """Give each code of an ordered column a bin. `weights` has the rows of each known value.

    A column with too many values is cut at quantiles, and after each code in `held_cuts`. The result has one
    more entry, for the missing values.
    """
    if len(weights) < MOST_BINS:
        return np.arange(len(weights) + 1)
    cumulative = np.cumsum(weights)
    quantile_cuts = np.searchsorted(cumulative, cumulative[-1] * _CUT_SHARES)
    by_priority = pd.unique(np.append(held_cuts, quantile_cuts).astype(np.int64))
    cuts = np.sort(by_priority[: MOST_BINS - 2])
    bins = np.searchsorted(cuts, np.arange(len(weights)))
    return np.append(bins, bins[-1] + 1)


def category_bins(weights: Numbers, named: Sequence[int]) -> Ints:
    """Give each code of a category a bin. `weights` has the rows of each known value.

    Among many values, the rare ones that are not `named` share a bin, or they would be memorised. The result
    has one more entry, for the missing values.
    """
    if len(weights) <= _FEW_VALUES:
        return np.arange(len(weights) + 1)
    importance = weights.astype(float)
    importance[list(named)] = math.inf
    n_apart = min(int(np.count_nonzero(importance >= _RARE_ROWS)), MOST_BINS - 2)
    if n_apart >= len(weights) - 1:
        return np.arange(len(weights) + 1)
    ranks = np.argsort(np.argsort(-importance, kind="stable"))
    return np.append(np.minimum(ranks, n_apart), n_apart + 1)


def _log_choices(weights: Numbers, is_ordered: bool, subset_factor: float) -> float:
    """Estimate the logarithm of the number of tests that a column offers, from the weight in each bin.

    A rare value counts only in part. Many small values count extra, since they invite fitting noise.
    """
    effective_values = np.sqrt(weights / weights.sum()).sum() ** 2
    if is_ordered:
        return math.log(max(effective_values - 1, 1))
    smallness = max(1 - weights.mean() / _AMPLE_ROWS, 0)
    bits_for_subsets = max(effective_values - 2, 0)
    bits_for_many_values = (subset_factor - 1) * max(effective_values - _FEW_SUBSET_VALUES, 0)
    bits_for_small_values = 2 * smallness * max(len(weights) - _FEW_VALUES, 0)
    return float(bits_for_subsets + bits_for_many_values + bits_for_small_values) * math.log(2)


def binned_rows(
    dataset: Dataset,
    rows: Ints,
    held_codes: Mapping[int, Sequence[int]],
    subset_factor: float,
    amounts: Floats | None = None,
) -> BinnedRows:
    """Bin some of a dataset's rows for the search, and merge those that are then equal.

    Merging also makes a weight of 3 the very same as three rows. `held_codes` has, by column, the cuts or
    values that the bins must keep apart. Past the first few, each value of a category counts `subset_factor`
    times among the choices. With `amounts`, only that much of a row's weight belongs to its class, and the
    rest to class 0.
    """
    codes = dataset.data.codes
    outcomes = dataset.outcomes[rows]
    n_columns = len(dataset.features)
    weights = outcomes.row_weights
    cells = np.empty((len(rows), n_columns + 2), np.uint8)  # two bytes for the class, and then the bins
    bin_of = []
    log_choices = []
    for column, is_ordered in enumerate(codes.is_ordered.tolist()):
        column_codes = codes.of(column)[rows]
        by_value = np.bincount(column_codes, weights, codes.n_values[column] + 1)
        make_bins = number_bins if is_ordered else category_bins
        bins = make_bins(by_value[:-1], held_codes.get(column, ()))
        bin_of.append(bins.astype(np.uint8))
        cells[:, column + 2] = bin_of[-1][column_codes]
        log_choices.append(
            math.log(n_columns) + _log_choices(np.bincount(bins, by_value), is_ordered, subset_factor)
        )
    cells[:, 0], cells[:, 1] = np.divmod(outcomes.classes, 256)
    row_bytes = cells.view(f"V{n_columns + 2}")[:, 0]
    _, distinct_rows, merged_into = np.unique(row_bytes, return_index=True, return_inverse=True)
    has_shares = amounts is not None
    amounts = weights if amounts is None else amounts
    if outcomes.numbers is not None:  # The search sees numbers in standard units.
        distances = outcomes.numbers - np.average(outcomes.numbers, weights=weights)
        spread = math.sqrt(np.average(distances**2, weights=weights)) or 1
        amounts = weights * distances / spread
    by_row = np.ascontiguousarray(cells[distinct_rows, 2:])
    counts = np.arange(1.0 if has_shares else min(weights.sum() + 1.0, _TABLED_LOGS))
    n_log_n = counts * np.log(np.maximum(counts, 1))
    first_bin = np.cumsum([0, *(int(bins[-1]) + 1 for bins in bin_of)]).astype(np.uint32)
    problem = Problem(
        by_row,
        np.ascontiguousarray(by_row.T),
        first_bin,
        codes.is_ordered,
        outcomes.classes[distinct_rows].astype(np.uint32),
        np.bincount(merged_into, weights).astype(float),
        np.bincount(merged_into, amounts).astype(float),
        n_log_n,
        np.array(log_choices),
        has_shares,
    )
    return BinnedRows(problem, tuple(bin_of), dataset.data.n_classes, subset_factor)
