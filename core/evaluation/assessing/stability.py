"""Would other rows give another tree? Fit the same recipe to samples of the training rows."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gainly.core.evaluation.assessing.effort import affordable_resamples
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.evaluation.trials import TrainTestSplit, Workers, results_of
from gainly.core.i18n.messages import msg
from gainly.core.learners.training import fit
from gainly.core.models.fitted import FittedModel
from gainly.core.models.routes import route_table
from gainly.core.models.splits import ABOVE_ALL
from gainly.core.preparing.sampling import row_groups
from gainly.core.reading.table import Table
from gainly.core.recipe.conditions import members_of
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Floats, Ints, Numbers
from gainly.core.support.cache import NO_CACHE
from gainly.core.support.lazy import cached_property
from gainly.core.support.progress import Progress, silently

# Each sample draws this share of the rows without replacement, which is a bootstrap sample's share of
# distinct rows. A true bootstrap would not do, since its copies would pass for evidence in pruning.
SHARE_DRAWN = 0.632
_MOST_ROWS_COMPARED = 5_000


def _predictions(model: FittedModel, table: Table, rows: Ints) -> Numbers:
    """Predict some rows. Classes are given as labels, since each tree numbers them in its own way."""
    predicted = route_table(model, table, rows).predicted
    return np.array(model.classes, object)[predicted] if model.classes else predicted


def _agreement(ours: Numbers, theirs: Numbers, weights: Floats) -> float:
    """Measure how alike two trees predict: the share of equal labels, or the correlation of numbers."""
    if ours.dtype == object:
        return float(np.average(ours == theirs, weights=weights))
    ours_vary = bool(np.ptp(ours))
    theirs_vary = bool(np.ptp(theirs))
    if not ours_vary and not theirs_vary:  # Two single leaves rank alike.
        return 1.0
    if not ours_vary or not theirs_vary:
        return 0.0
    covariance = np.cov(ours, theirs, aweights=weights)
    return float(covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]))


def _fit_and_predict(
    split: TrainTestSplit, recipe: Recipe, progress: Progress = silently
) -> tuple[FittedModel, Numbers]:
    model = fit(split.table, split.training, recipe, NO_CACHE, progress).model
    bare_copy = replace(model, tree=replace(model.tree))  # It has none of the arrays that routing caches.
    return bare_copy, _predictions(model, split.test_table, split.test)


def split_column_at(model: FittedModel, node: int | None) -> str | None:
    """The name of the column that a node splits on. It is None for a leaf, or without a node."""
    if node is None or not model.tree.branches[node]:
        return None
    return model.split(node).feature.name


def counterpart(model: FittedModel, node: int, other: FittedModel) -> int | None:
    """Find the node of `other` that the same columns and branches lead to, wherever their cuts lie.

    Give None if `other` asks about another column on the way, or ends sooner.
    """
    place = 0
    for below in model.tree.lineage(node)[1:]:
        split, branch = model.branch_to(below)
        if split_column_at(other, place) != split.feature.name:
            return None
        theirs = other.split(place)
        children = other.tree.children(place)
        same_position = min(branch, len(children) - 1)
        if split.feature.has_thresholds:
            place = children[same_position]
            continue
        # Among categories, follow the branch that shares the most values.
        ours = set(members_of(split.condition(branch)))
        shared = [len(ours.intersection(members_of(theirs.condition(side)))) for side in range(len(theirs))]
        closest = int(np.argmax(shared)) if any(shared) else same_position
        place = children[closest]
    return place


@dataclass(frozen=True, eq=False)
class Stability:
    """A tree, and the trees that its recipe gives on samples of its training rows."""

    model: FittedModel
    others: tuple[FittedModel, ...]  # one tree for each sample
    agreement: float  # with `model`, on average: the share of equal labels, or the correlation of numbers
    # The test score of the first tree, of the first two voting together, and so on. None without a holdout
    # or a test file.
    score_by_votes: Floats | None

    @property
    def nbytes(self) -> int:
        return sum(other.tree.nbytes for other in self.others)

    def _shares(self, counts: Counter[str]) -> dict[str, float]:
        return {name: count / len(self.others) for name, count in counts.most_common()}

    @cached_property
    def roots(self) -> dict[str, float]:
        """The share of the resampled trees that split on each column at the root."""
        return self.questions_at(0)

    @cached_property
    def columns(self) -> dict[str, float]:
        """The share of the resampled trees that split on each column anywhere."""
        return self._shares(
            Counter(feature.name for other in self.others for feature in other.tested_features)
        )

    def questions_at(self, node: int) -> dict[str, float]:
        """The share of the trees that ask about each column at a node's place."""
        asked = (split_column_at(other, counterpart(self.model, node, other)) for other in self.others)
        return self._shares(Counter(filter(None, asked)))

    def cuts_of(self, name: str) -> list[float]:
        """Every threshold at which one of the trees cuts a column."""
        cuts = []
        for other in self.others:
            columns = [column for column, feature in enumerate(other.features) if feature.name == name]
            thresholds = other.tree.thresholds_at(np.isin(other.tree.column, columns))
            cuts += thresholds[thresholds < ABOVE_ALL].tolist()
        return cuts

    def predictions_for(self, table: Table) -> list[object]:
        """What each tree predicts for a table's first row, if the table has the columns that it tests."""
        usable = (
            other
            for other in self.others
            if all(feature.name in table.columns for feature in other.tested_features)
        )
        return [_predictions(other, table, np.zeros(1, np.int64))[0] for other in usable]


def _scores_by_votes(predictions: list[Numbers], actual: Numbers, weights: Floats) -> Floats:
    """Score the first tree, the first two together, and so on.

    Labels are decided by vote and scored by accuracy. Numbers are averaged and scored by RMSE.
    """
    if actual.dtype != object:
        means = np.cumsum(predictions, axis=0) / np.arange(1, len(predictions) + 1)[:, None]
        return np.asarray(np.sqrt(np.average((means - actual) ** 2, axis=1, weights=weights)))
    labels = pd.Index(pd.unique(np.concatenate([*predictions, actual])))
    votes = np.zeros((len(actual), len(labels)))
    accuracies = []
    for predicted in predictions:
        votes[np.arange(len(actual)), labels.get_indexer(pd.Index(predicted))] += 1
        winners = labels.to_numpy()[votes.argmax(axis=1)]
        accuracies.append(np.average(winners == actual, weights=weights))
    return np.array(accuracies)


def _rows_to_compare_on(result: Run) -> Scored:
    """Choose the test rows if they are one fold and have every feature, and else the training rows."""
    test = result.test
    if not test or len(test.folds) != 1:
        return result.train
    has_every_feature = all(feature.name in test.table.columns for feature in result.model.features)
    return test if has_every_feature else result.train


def n_resamples(result: Run) -> int:
    dataset = result.fit.dataset
    is_search = not result.fit.learner.prunes
    return affordable_resamples(len(dataset.rows), len(dataset.features), is_search)


def stability(result: Run, workers: Workers) -> Stability:
    """Fit the run's recipe to many samples of its training rows, and compare the trees with the run's.

    The trees are compared on the test rows or, under cross-validation, on the training rows.
    """
    table = result.table
    recipe = result.recipe
    rows = result.fit.dataset.rows
    scored = _rows_to_compare_on(result)
    compared = np.sort(np.random.RandomState(0).permutation(len(scored.rows))[:_MOST_ROWS_COMPARED])
    groups = row_groups(table, recipe, rows)
    units = np.arange(len(rows)) if groups is None else groups.codes
    n_units = int(units.max()) + 1
    count = n_resamples(result)

    def sample(seed: int) -> TrainTestSplit:
        n_drawn = max(round(SHARE_DRAWN * n_units), 1)
        is_drawn = np.random.RandomState(seed).permutation(n_units) < n_drawn
        return TrainTestSplit(table, rows[is_drawn[units]], scored.table, scored.rows[compared])

    others = []
    predictions = []
    weights = scored.row_weights[compared]
    tasks = ((sample(seed), recipe) for seed in range(count))
    with closing(results_of(_fit_and_predict, tasks, workers)) as results:
        for other, predicted in results:
            others.append(other)
            predictions.append(predicted)
            workers.progress(
                len(others) / count, msg("{done} of {total} trees", done=len(others), total=count)
            )
    ours = _predictions(result.model, scored.table, scored.rows[compared])
    actual = (
        np.array(scored.labels, object)[scored.actual] if isinstance(scored, Predictions) else scored.actual
    )
    return Stability(
        result.model,
        tuple(others),
        float(np.mean([_agreement(ours, theirs, weights) for theirs in predictions])),
        _scores_by_votes(predictions, actual[compared], weights) if scored is result.test else None,
    )
