"""The training rows as the search sees them: each column in at most 256 bins, and equal rows as one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.kernels.compact.layout import COLUMN, LINE, MOST_BINS, Problem
from gainly.core.preparing.encode import Dataset
from gainly.core.support.arrays import Floats, Ints, Numbers

_TAILS = 2.0 ** -np.arange(8, 14)  # A rare event often lies at one end of a column.
_CUT_SHARES = np.concatenate([_TAILS[::-1], np.arange(1, 128) / 128, 1 - _TAILS])
SPARE_CUTS = MOST_BINS - 2 - len(_CUT_SHARES)
_FEW_SUBSET_VALUES = 8
_FEW_VALUES = 15
_RARE_ROWS = 5
_AMPLE_ROWS = 100
_TABLED_LOGS = 1 << 20


@dataclass(frozen=True, eq=False)
class BinnedRows:
    problem: Problem
    bin_of: tuple[Ints, ...]  # for each column, by code. The missing values' code has the last bin.
    n_classes: int
    subset_factor: float

    def line_for(self, column: int, sides: Ints) -> Ints:
        """A node's line, from the side that each code takes."""
        line = np.zeros(LINE, np.int16)
        line[self.bin_of[column]] = sides
        line[COLUMN] = column
        return line

    def sides_of(self, line: Ints) -> Ints:
        return np.asarray(line[self.bin_of[line[COLUMN]]])

    @property
    def nbytes(self) -> int:
        return sum(np.asarray(part).nbytes for part in (*self.problem, *self.bin_of))


def number_bins(weights: Numbers, held_cuts: Sequence[int]) -> Ints:
    """Each code's bin. A column with too many values is cut at quantiles, and after each of `held_cuts`."""
    if len(weights) < MOST_BINS:
        return np.arange(len(weights) + 1)
    ends = np.cumsum(weights)
    cuts = np.searchsorted(ends, ends[-1] * _CUT_SHARES)
    cuts = np.sort(pd.unique(np.append(held_cuts, cuts).astype(np.int64))[: MOST_BINS - 2])
    bins = np.searchsorted(cuts, np.arange(len(weights)))
    return np.append(bins, bins[-1] + 1)


def category_bins(weights: Numbers, named: Sequence[int]) -> Ints:
    """Each code's bin. Among many values, rare ones not `named` share a bin, or they would be memorised."""
    if len(weights) <= _FEW_VALUES:
        return np.arange(len(weights) + 1)
    importance = weights.astype(float)
    importance[list(named)] = math.inf
    n_apart = min(int(np.count_nonzero(importance >= _RARE_ROWS)), MOST_BINS - 2)
    if n_apart >= len(weights) - 1:
        return np.arange(len(weights) + 1)
    return np.append(np.minimum(np.argsort(np.argsort(-importance, kind="stable")), n_apart), n_apart + 1)


def _log_choices(weights: Numbers, is_ordered: bool, subset_factor: float) -> float:
    """The log of a column's number of tests. A rare value counts in part; many small ones invite noise."""
    n_values = np.sqrt(weights / weights.sum()).sum() ** 2
    if is_ordered:
        return math.log(max(n_values - 1, 1))
    smallness = max(1 - weights.mean() / _AMPLE_ROWS, 0)
    many = (subset_factor - 1) * max(n_values - _FEW_SUBSET_VALUES, 0)
    return float(max(n_values - 2, 0) + many + 2 * smallness * max(len(weights) - _FEW_VALUES, 0)) * math.log(
        2
    )


def binned_rows(
    dataset: Dataset,
    rows: Ints,
    held_codes: Mapping[int, Sequence[int]],
    subset_factor: float,
    amounts: Floats | None = None,
) -> BinnedRows:
    """Merging equal rows also makes a weight of 3 the very same as three rows.

    Past the first few, each value of a category counts `subset_factor` times among the choices. With
    `amounts`, only that much of a row's weight belongs to its class, and the rest to class 0.
    """
    codes = dataset.data.codes
    outcomes = dataset.outcomes[rows]
    n_columns = len(dataset.features)
    weights = outcomes.row_weights
    cells = np.empty((len(rows), n_columns + 2), np.uint8)
    bin_of = []
    log_choices = []
    for column, is_ordered in enumerate(codes.is_ordered.tolist()):
        column_codes = codes.of(column)[rows]
        by_value = np.bincount(column_codes, weights, codes.n_values[column] + 1)
        bins = (number_bins if is_ordered else category_bins)(by_value[:-1], held_codes.get(column, ()))
        bin_of.append(bins.astype(np.uint8))
        cells[:, column + 2] = bin_of[-1][column_codes]
        log_choices.append(
            math.log(n_columns) + _log_choices(np.bincount(bins, by_value), is_ordered, subset_factor)
        )
    cells[:, 0], cells[:, 1] = np.divmod(outcomes.classes, 256)
    _, first, merged = np.unique(cells.view(f"V{n_columns + 2}")[:, 0], True, True)
    has_shares = amounts is not None
    amounts = weights if amounts is None else amounts
    if outcomes.numbers is not None:
        distances = outcomes.numbers - np.average(outcomes.numbers, weights=weights)
        amounts = weights * distances / (math.sqrt(np.average(distances**2, weights=weights)) or 1)
    by_row = np.ascontiguousarray(cells[first, 2:])
    counts = np.arange(1.0 if has_shares else min(weights.sum() + 1.0, _TABLED_LOGS))
    problem = Problem(
        by_row,
        np.ascontiguousarray(by_row.T),
        np.cumsum([0, *(int(bins[-1]) + 1 for bins in bin_of)]).astype(np.uint32),
        codes.is_ordered,
        outcomes.classes[first].astype(np.uint32),
        np.bincount(merged, weights).astype(float),
        np.bincount(merged, amounts).astype(float),
        counts * np.log(np.maximum(counts, 1)),
        np.array(log_choices),
        has_shares,
    )
    return BinnedRows(problem, tuple(bin_of), dataset.data.n_classes, subset_factor)
