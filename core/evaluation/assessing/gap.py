"""Why do the larger models beat the tree? Look for a trend that costs much, or a column that it misses."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from gainly.core.evaluation.assessing.yardsticks import Yardstick
from gainly.core.evaluation.run import Run, run
from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.reading.table import Categorical, Column
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.hand_choices import for_refitting
from gainly.core.recipe.schema import changed
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.cache import StageCache

_LEAST_SHARE_OF_GAIN = 0.05  # A missed column must give boosting at least this share of its gain.
_COLUMNS_TRIED = 3  # the unused columns with the most gain
_SHUFFLES = 299  # A column of noise beats them all once in 300 times.
_MOST_ROWS = 5_000  # of the test rows, to keep the shuffles quick
_SIXTHS = np.linspace(0, 1, 7)[1:-1]


def score_without_trends(result: Run, cache: StageCache) -> Scored | None:
    """Train the run's recipe again without any trend, and give its scored test rows."""
    recipe = for_refitting(result.recipe)
    changes: Changes = {("columns", name, "trend"): None for name in recipe.columns}
    if recipe.other_columns:
        changes["other_columns", "trend"] = None
    return run(replace(result.setup, recipe=changed(recipe, changes)), cache).test


def _residuals(test: Scored) -> Floats:
    """For each test row, the truth less the tree's answer: one number, or one for each class."""
    if not isinstance(test, Predictions):
        return np.asarray(test.actual - test.predicted)[:, None]
    shares = test.shares
    return np.asarray(np.equal.outer(test.actual, np.arange(shares.shape[1])) - shares)


def _cells(column: Column) -> Ints:
    """Number a column's categories, or the sixths of its numbers. Missing values are one more cell."""
    if isinstance(column, Categorical):
        return np.asarray(pd.factorize(column.codes)[0])
    numbers = column.astype(np.float64)
    known = numbers[np.isfinite(numbers)]
    edges = np.quantile(known, _SIXTHS) if len(known) else known
    bins = np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers))
    return np.asarray(pd.factorize(bins)[0])


def _cells_explain(cells: Ints, residuals: Floats) -> bool:
    """Whether the residuals differ more between these cells than between any of many shuffled ones."""

    def squares_between(assigned: Ints) -> float:
        sums = np.stack([np.bincount(assigned, part) for part in residuals.T])
        return float((sums**2 / np.bincount(assigned)).sum())

    random = np.random.RandomState(0)
    observed = squares_between(cells)
    return all(squares_between(random.permutation(cells)) < observed for _ in range(_SHUFFLES))


def missed_column(result: Run, yardsticks: Mapping[str, Yardstick]) -> str | None:
    """Find a column that boosting uses and the tree leaves out, and that predicts the tree's test errors.

    Boosting's gain alone would not do, since boosting also fits noise.
    """
    test = result.test
    if test is None or "boosting" not in yardsticks:
        return None
    gains = yardsticks["boosting"].gain_shares
    tested = {feature.name for feature in result.model.tested_features}
    unused = [name for name in gains if name not in tested and name in test.table.columns]
    # Rows of one group, and repeats of one row, are not independent, so only the first of each counts.
    units = test.rows if test.sample.groups is None else test.sample.groups
    _, first_of_each_unit = np.unique(units, return_index=True)
    independent = np.random.RandomState(0).permutation(first_of_each_unit)[:_MOST_ROWS]
    residuals = _residuals(test)[independent]
    residuals = residuals - residuals.mean(axis=0)
    for name in sorted(unused, key=gains.__getitem__, reverse=True)[:_COLUMNS_TRIED]:
        cells = _cells(test.table.columns[name][test.rows[independent]])
        if gains[name] >= _LEAST_SHARE_OF_GAIN and _cells_explain(cells, residuals):
            return name
    return None
