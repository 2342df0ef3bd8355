"""CHAID's categories: a category's own values or bins, and the deciles of a number without bins."""

from dataclasses import dataclass

import numpy as np

from gainly.core.kernels.chaid.merging import Categories
from gainly.core.preparing.binning import LARGEST, midpoint
from gainly.core.preparing.encode import Dataset
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.lazy import kept_with
from gainly.core.support.tolerances import TIE

_N_BINS = 10


@dataclass(frozen=True, eq=False)
class Deciles:
    categories: Categories
    edges: dict[int, Floats]  # by number column, the largest value of each bin but the last

    def of_rows(self, dataset: Dataset, column: int, rows: Ints) -> Ints:
        """Give each row's category in a column."""
        codes = dataset.data.codes
        if column not in self.edges:
            return np.asarray(codes.of(column)[rows])
        of_value = self.categories.of_value[codes.value_start[column] : codes.value_start[column + 1]]
        return np.append(of_value, self.categories.n_known[column])[codes.of(column)[rows]]


def _cut(dataset: Dataset, column: int, weights: Floats | None) -> tuple[Ints, Floats]:
    """Cut a number into at most ten bins. Give the bin of each of its values, and the edges."""
    numbers = dataset.numbers_of(column)
    if not len(numbers):
        return np.empty(0, np.int64), numbers
    at_most = np.cumsum(np.bincount(dataset.data.codes.of(column), weights, len(numbers) + 1)[:-1])
    tenths = np.ceil(_N_BINS * at_most / at_most[-1] - TIE)
    ends_a_bin = np.diff(tenths) > 0
    edges = numbers[:-1][ends_a_bin]
    if len(edges) and edges[0] == -LARGEST:  # Minus infinity is no edge that anybody could write.
        edges[0] = midpoint(-LARGEST, float(numbers[1]), dataset.features[column].notation)
    return np.append(0, np.cumsum(ends_a_bin)), edges


def _deciles(dataset: Dataset) -> Deciles:
    codes = dataset.data.codes
    outcomes = dataset.outcomes
    weights = None if outcomes.weights is None else outcomes.without_class_weights
    count = codes.n_values.copy()
    of_value = np.zeros(len(codes.values), np.uint8)
    edges = {}
    for column in np.flatnonzero(codes.is_number).tolist():
        bins, edges[column] = _cut(dataset, column, weights)
        of_value[codes.value_start[column] : codes.value_start[column + 1]] = bins
        count[column] = len(edges[column]) + 1
    return Deciles(Categories(count, codes.is_ordered, of_value), edges)


def deciles_of(dataset: Dataset) -> Deciles:
    """Cut the numbers once, on all the training rows, as bins are."""
    return kept_with(dataset, "deciles", lambda: _deciles(dataset))
