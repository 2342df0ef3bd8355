"""Rows with what is true of them and what a tree predicted."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self, cast

import numpy as np
import pandas as pd

from gainly.core.evaluation.folds import Fold, predicted_fold
from gainly.core.evaluation.metrics import (
    ACCURACY,
    ERROR_RATE,
    MEAN_COST,
    METRICS,
    RMSE,
    SQUARED_ERRORS,
    ClassMetric,
    Estimate,
    Judged,
    Metric,
    mean_of,
)
from gainly.core.evaluation.uncertainty import Sample
from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import predict
from gainly.core.models.targets import Target, cost_matrix
from gainly.core.preparing.weights import positive_class
from gainly.core.reading.table import Categorical, Table, as_categorical
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import EPSILON


def _joined(arrays: Sequence[Numbers]) -> Numbers:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _count(weight: float) -> float:
    """The weight as an int if it is whole, and otherwise as a float."""
    return round(weight) if abs(weight - round(weight)) < EPSILON else float(weight)


@dataclass(frozen=True, eq=False)
class _Scored(ABC):
    """One tree's rows, or the pooled folds of a cross-validation. Rows count by their weight."""

    source: Message  # which rows these are
    table: Table
    model: FittedModel  # the one on screen
    folds: tuple[Fold, ...]
    repeats: int = 1
    leaves_one_out: bool = False

    @cached_property
    def rows(self) -> Ints:
        return _joined([fold.rows for fold in self.folds])

    @cached_property
    def weights(self) -> Floats | None:
        parts = [fold.weights for fold in self.folds if fold.weights is not None]
        return _joined(parts) if parts else None

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.table, self.model.recipe, self.rows, self.weights)

    @cached_property
    def fold_numbers(self) -> Ints | None:
        """Each row's fold, or None under leave-one-out, whose folds have no rows to rank."""
        if self.leaves_one_out:
            return None
        if len(self.folds) == 1:
            return np.broadcast_to(0, len(self.rows))  # It takes no memory.
        return np.repeat(np.arange(len(self.folds)), [len(fold.rows) for fold in self.folds])

    @cached_property
    def by_the_final_tree(self) -> Self:
        """Under cross-validation, the same rows as the tree on screen predicts them, having learned them."""
        if len(self.folds) == 1 or not isinstance(self.folds[0].model, FittedModel):
            return self
        fold = predicted_fold(self.model, self.table, self.rows[: len(self.rows) // self.repeats])
        positions = pd.Index(fold.rows).get_indexer(pd.Index(self.rows))
        return replace(self, folds=(fold.of_rows(positions),), leaves_one_out=False)

    @property
    def loss_unit(self) -> float:
        """The usual size of one row's loss. Tolerances go by it, whatever the target's unit."""
        return self.model.tree.loss_unit

    def sum_of(self, values: Numbers) -> float:
        return _count(float(values.sum() if self.weights is None else values @ self.weights))

    @cached_property
    def total(self) -> float:
        return self.sum_of(np.ones(len(self.rows)))

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self.rows)) if self.weights is None else self.weights

    @property
    @abstractmethod
    def metric(self) -> Metric:
        """The metric that `score` reports."""

    @property
    @abstractmethod
    def losses(self) -> Numbers:
        """The loss of each row."""

    @cached_property
    @abstractmethod
    def score(self) -> float: ...

    @abstractmethod
    def as_dict(self) -> dict[str, float | None]:
        """The scores as the command line writes them in JSON."""

    @abstractmethod
    def by_name(self) -> dict[str, Callable[[], float]]:
        """Every metric that suits the task, by its key."""

    @abstractmethod
    def estimate(self, rows: Ints, by: Recipe) -> tuple[Estimate, Metric]:
        """Estimate the figure by which a recipe compares runs, on some of the rows."""

    @abstractmethod
    def loss_metric(self, target: Target) -> tuple[Metric, Callable[[Floats], Floats]]:
        """The metric that a tree's mean loss is reported as, and the way from the one to the other."""

    @property
    def unseen(self) -> dict[str, int]:
        """The labels that training never saw, with their numbers of rows."""
        return {}

    def ends_in(self, model: FittedModel) -> Ints:
        """Where each row ends in a tree. Under cross-validation, that is not the tree that predicted it."""
        if len(self.folds) == 1 and self.folds[0].model is model:
            return self.folds[0].ends
        return predict(model, self.table).routes.end[self.rows]

    def end_of(self, position: int) -> tuple[FittedModel, int]:
        """The tree that predicted one of the rows, and the node where the row ended."""
        for fold in self.folds:
            if position < len(fold.rows):
                return cast(FittedModel, fold.model), int(fold.ends[position])
            position -= len(fold.rows)
        raise IndexError(position)


class Predictions(_Scored):
    """The scored rows of a classification tree."""

    @property
    def metric(self) -> ClassMetric:
        return METRICS[self.model.recipe.evaluate.metric]

    @property
    def classes(self) -> tuple[str, ...]:
        return self.model.classes

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The classes, then any labels that training never saw."""
        found = (
            label
            for fold in self.folds
            for label in (*fold.classes, *as_categorical(fold.actual).in_order_of_appearance())
        )
        return tuple(dict.fromkeys([*self.classes, *found]))

    @property
    def unseen(self) -> dict[str, int]:
        counts = np.bincount(self.actual, minlength=len(self.labels)).tolist()
        return dict(list(zip(self.labels, counts, strict=True))[len(self.classes) :])

    def _among_the_labels(self, column: Categorical) -> Ints:
        is_same = column.codes.dtype == np.int32 and self.labels[: len(column.labels)] == column.labels
        return column.codes if is_same else column.positions_in(self.labels, -1, -1)

    def _positions(self, fold: Fold) -> Ints:
        return self._among_the_labels(Categorical(np.arange(len(fold.classes)), fold.classes))

    @cached_property
    def actual(self) -> Ints:
        return _joined([self._among_the_labels(as_categorical(fold.actual)) for fold in self.folds])

    @cached_property
    def predicted(self) -> Ints:
        return _joined(
            [self._among_the_labels(Categorical(fold.predicted, fold.classes)) for fold in self.folds]
        )

    @property
    def right(self) -> Flags:
        return np.asarray(self.actual == self.predicted)

    @property
    def losses(self) -> Numbers:
        return ~self.right

    @cached_property
    def correct(self) -> float:
        return self.sum_of(self.right)

    @property
    def accuracy(self) -> float:
        return self.correct / self.total

    def judged(self, rows: Ints | slice = slice(None), by: Recipe | None = None) -> Judged:
        """These rows as a metric takes them, with the costs and class of interest of `by` or the model."""
        model = self.model
        by = by or self.model.recipe
        costs = cost_matrix(by.costs, replace(model.target, values=self.labels))
        answers = self.actual[rows], self.predicted[rows], self.row_weights[rows]
        return Judged(
            *answers,
            lambda: self.shares[rows],
            costs,
            positive_class(by, model.target, model.unweighted_statistics[0]),
            None if self.fold_numbers is None else self.fold_numbers[rows],
        )

    @cached_property
    def score(self) -> float:
        return self.accuracy if self.metric is ACCURACY else self.metric.estimate(self.judged()).value

    @cached_property
    def baseline(self) -> float:
        """The accuracy of always answering the training rows' commonest class."""
        answers = [
            np.full(len(fold.rows), self._positions(fold)[int(fold.model.guess)]) for fold in self.folds
        ]
        return self.sum_of(_joined(answers) == self.actual) / self.total

    @cached_property
    def cost(self) -> float | None:
        """The sum over the rows, if the recipe has costs."""
        if not self.model.recipe.costs:
            return None
        return self.sum_of(self.judged().costs[self.actual, self.predicted])

    def as_dict(self) -> dict[str, float | None]:
        figures: dict[str, float | None] = {"correct": self.correct, "total": self.total}
        if (key := self.model.recipe.evaluate.metric) not in ("accuracy", "cost"):
            figures[key] = None if math.isnan(self.score) else self.score
        return figures if self.cost is None else figures | {"cost": self.cost}

    def by_name(self) -> dict[str, Callable[[], float]]:
        def value(metric: ClassMetric) -> float:
            return metric.estimate(self.judged()).value

        return {key: partial(value, metric) for key, metric in METRICS.items()}

    def estimate(self, rows: Ints, by: Recipe) -> tuple[Estimate, Metric]:
        return METRICS[by.evaluate.metric].estimate(self.judged(rows, by)), METRICS[by.evaluate.metric]

    def loss_metric(self, target: Target) -> tuple[Metric, Callable[[Floats], Floats]]:
        return ERROR_RATE if target.counts_hits else MEAN_COST, np.asarray

    @property
    def usual_score(self) -> float:
        return self.score

    @cached_property
    def shares(self) -> Floats:
        """The share that the tree gave each label in each row."""
        found = np.zeros((len(self.rows), len(self.labels)))
        start = 0
        for fold in self.folds:
            shares = fold.model.answers(self.table, fold.rows, shares=True).routes.shares
            found[start : start + len(shares), self._positions(fold)] = shares
            start += len(shares)
        return found


class Errors(NamedTuple):
    rmse: float
    mae: float
    r2: float  # NaN if the rows all have one value


class NumberPredictions(_Scored):
    @property
    def metric(self) -> Metric:
        return RMSE

    @cached_property
    def actual(self) -> Floats:
        return _joined([np.asarray(fold.actual) for fold in self.folds])

    @cached_property
    def predicted(self) -> Floats:
        return _joined([fold.predicted for fold in self.folds])

    @property
    def losses(self) -> Numbers:
        return (self.actual - self.predicted) ** 2

    def _errors_of(self, predicted: Floats) -> Errors:
        def mean(values: Floats) -> float:
            return float(np.average(values, weights=self.weights))

        squared = mean((self.actual - predicted) ** 2)
        variance = mean((self.actual - mean(self.actual)) ** 2)
        r2 = 1 - squared / variance if np.ptp(self.actual) else math.nan
        return Errors(math.sqrt(squared), mean(np.abs(self.actual - predicted)), r2)

    @cached_property
    def errors(self) -> Errors:
        return self._errors_of(self.predicted)

    @cached_property
    def baseline(self) -> Errors:
        """The errors of always guessing the training rows' mean."""
        return self._errors_of(_joined([np.full(len(fold.rows), fold.model.guess) for fold in self.folds]))

    @cached_property
    def score(self) -> float:
        return self.errors.rmse

    @property
    def usual_score(self) -> float:
        """R², which scikit-learn's users expect of `score`."""
        return self.errors.r2

    def by_name(self) -> dict[str, Callable[[], float]]:
        return {key: partial(getattr, self.errors, key) for key in Errors._fields}

    def estimate(self, rows: Ints, by: Recipe) -> tuple[Estimate, Metric]:
        return mean_of(self.losses[rows], self.row_weights[rows]), SQUARED_ERRORS

    def loss_metric(self, target: Target) -> tuple[Metric, Callable[[Floats], Floats]]:
        return RMSE, lambda losses: np.sqrt(np.maximum(losses, 0))

    def as_dict(self) -> dict[str, float | None]:
        rmse, mae, r2 = self.errors
        return {"total": self.total, "rmse": rmse, "mae": mae, "r2": None if math.isnan(r2) else r2}


Scored = Predictions | NumberPredictions


def scored_rows(
    source: Message,
    table: Table,
    model: FittedModel,
    folds: Sequence[Fold],
    repeats: int = 1,
    leaves_one_out: bool = False,
) -> Scored:
    kind = NumberPredictions if model.is_regression else Predictions
    if folds[0].weights is not None:
        source = msg("{rows} (weighted)", rows=source)
    return kind(source, table, model, tuple(folds), repeats, leaves_one_out)
