"""The rows as the ensembles see them: every column in at most 256 bins, without the user's bins or groups."""

from dataclasses import dataclass, replace

import numpy as np

from gainly.core.kernels.ensembles import Cells
from gainly.core.learners.compact.problem import category_bins, number_bins
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.features import NumberFeature
from gainly.core.preparing.specs import FeatureSpec
from gainly.core.reading.table import Table
from gainly.core.recipe.schema import ColumnSpec
from gainly.core.support.arrays import Ints


def unbinned(asked: FeatureSpec) -> FeatureSpec:
    """A column's rule without its bins, groups and fill."""
    spec = asked.spec
    keeps_order = bool(spec.order) and not (spec.is_grouped or asked.is_filled)
    plain = ColumnSpec(match_loosely=spec.match_loosely, order=spec.order if keeps_order else ())
    return replace(asked, spec=plain)


@dataclass(frozen=True, eq=False)
class Binning:
    dataset: Dataset
    bin_of: tuple[Ints, ...]  # for each column, by code

    @classmethod
    def of(cls, dataset: Dataset) -> "Binning":
        codes = dataset.data.codes
        found = []
        for column, is_ordered in enumerate(codes.is_ordered.tolist()):
            counts = np.bincount(codes.of(column), minlength=codes.n_values[column] + 1)[:-1]
            found.append((number_bins if is_ordered else category_bins)(counts, ()).astype(np.uint8))
        return cls(dataset, tuple(found))

    def of_the_dataset(self) -> Ints:
        return np.stack([bins[self.dataset.data.codes.of(column)] for column, bins in enumerate(self.bin_of)])

    def of_table(self, table: Table, rows: Ints) -> Ints:
        """The bins of other rows. An unseen value, or a column that the table lacks, counts as missing."""
        found = np.empty((len(self.bin_of), len(rows)), np.uint8)
        for column, (feature, bins) in enumerate(zip(self.dataset.features, self.bin_of, strict=True)):
            if feature.name not in table.columns:
                codes = np.full(len(rows), len(bins) - 1)
            elif isinstance(feature, NumberFeature):
                numbers = feature.numbers(table.columns[feature.name][rows])
                known = self.dataset.numbers_of(column)
                nearest = np.searchsorted(known[:-1] / 2 + known[1:] / 2, numbers)
                codes = np.where(np.isnan(numbers), len(known), nearest)
            else:
                codes = feature.codes(table.columns[feature.name][rows])
            found[column] = bins[np.minimum(codes, len(bins) - 1)]
        return found

    def cells(self, training: Ints, asked: Ints) -> Cells:
        n_bins = np.array([int(bins[-1]) + 1 for bins in self.bin_of], np.int64)
        return Cells(
            np.ascontiguousarray(np.hstack([training, asked])), n_bins, self.dataset.data.codes.is_ordered
        )
