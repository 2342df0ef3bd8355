"""Have a small forest, boosting and a sum of slopes predict each training row from the other rows alone."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gainly.core.kernels.ensembles import Cells
from gainly.core.learners.ensembles.cells import Binning
from gainly.core.learners.ensembles.learning import boosting, forest
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.progress import Progress

_FOLDS = 3
# A larger table is sampled down to these.
_MOST_SAMPLED = 8_000
_MOST_CELLS = 1_000_000
_FEWEST_SAMPLED = 300
_MOST_BOOSTED_CLASSES = 12  # Boosting grows a tree for each class. With more, it is left out.
_TREES = 10
_LEAST_MIN_LEAF = 5
_MIN_LEAF_SHARE = 1 / 60
_ROUNDS = 30
_RATE = 0.15
_BOOSTED_LEAVES = 2
_SHRINKAGE = 0.25  # A value's mean is drawn to the overall one by this share of the rows.


@dataclass(frozen=True, eq=False)
class CrossFitted:
    """Some training rows, each with the opinion of models that did not learn from it or its group."""

    rows: Ints  # positions among the rows that were given
    outcomes: Outcomes
    folds: Ints
    # Both have a column for each class, or one of numbers on a scale from 0 to 1.
    actual: Floats
    opinions: Floats
    n_folds: int = _FOLDS

    @property
    def nbytes(self) -> int:
        return self.actual.nbytes + self.opinions.nbytes + 40 * len(self.rows)


def _slopes_and_means(cells: Cells, actual: Floats, weights: Floats) -> Floats:
    """Predict the last rows of `cells` by adding a slope for each ordered column and a mean for each value.

    The first rows have the `actual` values. Where a class is rare, this finds a trend long before trees do.
    """
    n_known = len(actual)
    weights = weights / weights.mean()
    mean = np.average(actual, axis=0, weights=weights)
    residuals = weights[:, None] * (actual - mean)
    sums = np.zeros((cells.by_column.shape[1], actual.shape[1]))
    for bins, n_bins, is_ordered in zip(cells.by_column, cells.n_bins, cells.is_ordered, strict=True):
        sizes = np.bincount(bins[:n_known], weights, n_bins)
        totals = np.zeros((n_bins, actual.shape[1]))
        np.add.at(totals, bins[:n_known], residuals)
        effects = totals / (sizes[:, None] + _SHRINKAGE * n_known)
        if is_ordered:  # The last bin holds the missing values, and keeps its own mean.
            ranks = np.cumsum(sizes[:-1]) - sizes[:-1] / 2 - sizes[:-1].sum() / 2
            effects[:-1] = np.outer(ranks, ranks @ totals[:-1]) / max(sizes[:-1] @ ranks**2, 1.0)
        sums += effects[bins]
    # Columns that say the same have been counted several times, so the sum is scaled to fit.
    scale = (sums[:n_known] * residuals).sum() / ((weights @ sums[:n_known] ** 2).sum() or 1)
    return np.asarray(mean + scale * sums[n_known:])


def cross_fitted(dataset: Dataset, rows: Ints, *, progress: Progress) -> CrossFitted | None:
    """Predict a dataset's `rows` fold by fold. If they are too few to make the folds, give None."""
    random = np.random.RandomState(0)
    n_classes = dataset.data.n_classes
    n_affordable = _MOST_CELLS // (len(dataset.features) * math.ceil(n_classes / _MOST_BOOSTED_CLASSES))
    sampled = np.sort(random.permutation(len(rows))[: np.clip(n_affordable, _FEWEST_SAMPLED, _MOST_SAMPLED)])
    outcomes = dataset.outcomes[rows[sampled]]
    units = np.arange(len(sampled)) if outcomes.groups is None else pd.factorize(outcomes.groups)[0]
    n_units = int(units.max()) + 1
    if n_units < _FOLDS:
        return None
    if outcomes.numbers is None:
        actual = np.eye(n_classes)[outcomes.classes]
    else:
        numbers = (outcomes.numbers - outcomes.numbers.min()) / (np.ptp(outcomes.numbers) or 1)
        outcomes = replace(outcomes, numbers=numbers)
        actual = numbers[:, None]
    folds = random.permutation(n_units)[units] % _FOLDS
    binning = Binning.of(dataset)
    bins = binning.bins_of_dataset()[:, rows[sampled]]
    min_leaf = max(_LEAST_MIN_LEAF, round(_MIN_LEAF_SHARE * len(sampled)))
    opinions = np.zeros_like(actual)
    for fold in range(_FOLDS):
        is_asked = folds == fold
        cells = binning.cells(bins[:, ~is_asked], bins[:, is_asked])
        known = outcomes[~is_asked]
        answers = [
            _slopes_and_means(cells, actual[~is_asked], known.row_weights),
            forest(cells, known, n_classes, _TREES, min_leaf, progress).values,
        ]
        if n_classes <= _MOST_BOOSTED_CLASSES:
            answers.append(
                boosting(cells, known, n_classes, _ROUNDS, _RATE, _BOOSTED_LEAVES, progress).values
            )
        opinions[is_asked] = np.mean(answers, axis=0)
    return CrossFitted(sampled, outcomes, folds, actual, opinions)
