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
    """Strip a column's spec of its bins, groups and fill."""
    spec = asked.spec
    keeps_order = bool(spec.order) and not (spec.is_grouped or asked.is_filled)
    reading = spec.only("labels", "file_labels", "missing_range", "unordered").as_dict()
    plain = ColumnSpec(match_loosely=spec.match_loosely, order=spec.order if keeps_order else (), **reading)
    return replace(asked, spec=plain)


@dataclass(frozen=True, eq=False)
class Binning:
    """The bins in which the ensembles see a dataset's columns. A column's last bin is for missing values."""

    dataset: Dataset
    bin_of: tuple[Ints, ...]  # for each column, by code

    @classmethod
    def of(cls, dataset: Dataset) -> "Binning":
        codes = dataset.data.codes
        bin_of = []
        for column, is_ordered in enumerate(codes.is_ordered.tolist()):
            counts = np.bincount(codes.of(column), minlength=codes.n_values[column] + 1)[:-1]
            make_bins = number_bins if is_ordered else category_bins
            bin_of.append(make_bins(counts, ()).astype(np.uint8))
        return cls(dataset, tuple(bin_of))

    def bins_of_dataset(self) -> Ints:
        """Give the bin of each of the dataset's own cells, as an array of (columns, rows)."""
        return np.stack([bins[self.dataset.data.codes.of(column)] for column, bins in enumerate(self.bin_of)])

    def bins_of_table(self, table: Table, rows: Ints) -> Ints:
        """Give the bins of some rows of any table, as an array of (columns, rows).

        A number takes the bin of the nearest training value. An unseen category, or a column that the table
        lacks, counts as missing.
        """
        row_bins = np.empty((len(self.bin_of), len(rows)), np.uint8)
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
            row_bins[column] = bins[np.minimum(codes, len(bins) - 1)]
        return row_bins

    def cells(self, training: Ints, asked: Ints) -> Cells:
        """Join the bins of the `training` rows and of the rows `asked` about into the ensembles' input."""
        n_bins = np.array([int(bins[-1]) + 1 for bins in self.bin_of], np.int64)
        return Cells(
            np.ascontiguousarray(np.hstack([training, asked])), n_bins, self.dataset.data.codes.is_ordered
        )
