"""Would other rows give another tree? Fit the same recipe to samples of the training rows."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gainly.core.evaluation.run import Run
from gainly.core.evaluation.scored import Predictions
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

RESAMPLES = 100
_FEWER_RESAMPLES = 30  # for a search, which takes longer
# A bootstrap sample has this share of distinct rows. Its copies would pass for evidence in pruning.
SHARE_DRAWN = 0.632
_MOST_ROWS_COMPARED = 5_000


def _predictions(model: FittedModel, table: Table, rows: Ints) -> Numbers:
    """Numbers, or labels, since each tree numbers its classes in its own way."""
    predicted = route_table(model, table, rows).predicted
    return np.array(model.classes, object)[predicted] if model.classes else predicted


def _agreement(ours: Numbers, theirs: Numbers, weights: Floats) -> float:
    if ours.dtype == object:
        return float(np.average(ours == theirs, weights=weights))
    if not (np.ptp(ours) and np.ptp(theirs)):  # Two single leaves rank alike.
        return float(not (np.ptp(ours) or np.ptp(theirs)))
    spread = np.cov(ours, theirs, aweights=weights)
    return float(spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1]))


def _refitted(
    split: TrainTestSplit, recipe: Recipe, progress: Progress = silently
) -> tuple[FittedModel, Numbers]:
    model = fit(split.table, split.training, recipe, NO_CACHE, progress).model
    return replace(model, tree=replace(model.tree)), _predictions(model, split.test_table, split.test)


def question_at(model: FittedModel, node: int | None) -> str | None:
    return None if node is None or not model.tree.branches[node] else model.split(node).feature.name


def counterpart(model: FittedModel, node: int, other: FittedModel) -> int | None:
    """The node of another tree that the same columns and branches lead to, wherever their cuts lie."""
    place = 0
    for below in model.tree.lineage(node)[1:]:
        split, branch = model.branch_to(below)
        if question_at(other, place) != split.feature.name:
            return None
        theirs = other.split(place)
        children = other.tree.children(place)
        if split.feature.has_thresholds:
            place = children[min(branch, len(children) - 1)]
            continue
        ours = set(members_of(split.condition(branch)))
        shared = [len(ours.intersection(members_of(theirs.condition(side)))) for side in range(len(theirs))]
        place = children[int(np.argmax(shared)) if any(shared) else min(branch, len(children) - 1)]
    return place


@dataclass(frozen=True, eq=False)
class Stability:
    model: FittedModel
    others: tuple[FittedModel, ...]
    agreement: float
    score_by_votes: Floats | None  # on the test rows, of the first tree, the first two together, and so on

    @property
    def nbytes(self) -> int:
        return sum(other.tree.nbytes for other in self.others)

    def _shares(self, counts: Counter[str]) -> dict[str, float]:
        return {name: count / len(self.others) for name, count in counts.most_common()}

    @cached_property
    def roots(self) -> dict[str, float]:
        return self.questions_at(0)

    @cached_property
    def columns(self) -> dict[str, float]:
        return self._shares(
            Counter(feature.name for other in self.others for feature in other.tested_features)
        )

    def questions_at(self, node: int) -> dict[str, float]:
        """The share of the trees that ask about each column at a node's place."""
        asked = (question_at(other, counterpart(self.model, node, other)) for other in self.others)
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
        able = (
            other
            for other in self.others
            if all(feature.name in table.columns for feature in other.tested_features)
        )
        return [_predictions(other, table, np.zeros(1, np.int64))[0] for other in able]


def _by_votes(predictions: list[Numbers], actual: Numbers, weights: Floats) -> Floats:
    if actual.dtype != object:
        means = np.cumsum(predictions, axis=0) / np.arange(1, len(predictions) + 1)[:, None]
        return np.asarray(np.sqrt(np.average((means - actual) ** 2, axis=1, weights=weights)))
    labels = pd.Index(pd.unique(np.concatenate([*predictions, actual])))
    votes = np.zeros((len(actual), len(labels)))
    found = []
    for predicted in predictions:
        votes[np.arange(len(actual)), labels.get_indexer(pd.Index(predicted))] += 1
        found.append(np.average(labels.to_numpy()[votes.argmax(axis=1)] == actual, weights=weights))
    return np.array(found)


def stability(result: Run, workers: Workers) -> Stability:
    """The trees are compared on the test rows or, under cross-validation, on the training rows."""
    table = result.table
    recipe = result.recipe
    rows = result.fit.dataset.rows
    scored = result.test if result.test and len(result.test.folds) == 1 else result.train
    is_complete = all(feature.name in scored.table.columns for feature in result.model.features)
    scored = scored if is_complete else result.train
    compared = np.sort(np.random.RandomState(0).permutation(len(scored.rows))[:_MOST_ROWS_COMPARED])
    groups = row_groups(table, recipe, rows)
    units = np.arange(len(rows)) if groups is None else groups.codes
    n_units = int(units.max()) + 1
    count = RESAMPLES if result.fit.learner.prunes else _FEWER_RESAMPLES

    def sample(seed: int) -> TrainTestSplit:
        is_drawn = np.random.RandomState(seed).permutation(n_units) < max(round(SHARE_DRAWN * n_units), 1)
        return TrainTestSplit(table, rows[is_drawn[units]], scored.table, scored.rows[compared])

    others = []
    predictions = []
    weights = scored.row_weights[compared]
    with closing(
        results_of(_refitted, ((sample(seed), recipe) for seed in range(count)), workers)
    ) as results:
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
        _by_votes(predictions, actual[compared], weights) if scored is result.test else None,
    )
