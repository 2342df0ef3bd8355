"""Rows with what is true of them and what a tree predicted."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self, cast

import numpy as np

from gainly.core.evaluation.folds import Fold
from gainly.core.evaluation.metrics import (
    ACCURACY,
    ERROR_RATE,
    MEAN_COST,
    METRICS,
    RMSE,
    SENSITIVITY,
    SPECIFICITY,
    SQUARED_ERRORS,
    ClassMetric,
    Estimate,
    Metric,
    MetricInputs,
    mean_of,
    metric_of,
)
from gainly.core.evaluation.uncertainty import Sample
from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import predict
from gainly.core.models.targets import Target, cost_matrix
from gainly.core.preparing.filters import marked_if_filtered
from gainly.core.preparing.weights import positive_class
from gainly.core.reading.table import Categorical, Table, as_categorical
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import EPSILON


def _joined(arrays: Sequence[Numbers]) -> Numbers:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _int_if_whole(weight: float) -> float:
    """The weight as an int if it is whole, and otherwise as a float."""
    return round(weight) if abs(weight - round(weight)) < EPSILON else float(weight)


@dataclass(frozen=True, eq=False)
class _Scored(ABC):
    """One tree's rows, or the pooled folds of a cross-validation. Rows count by their weight."""

    source: Message  # which rows these are
    table: Table
    model: (
        FittedModel  # the final tree, which is shown and saved; under cross-validation each fold has its own
    )
    folds: tuple[Fold, ...]
    repeats: int = 1  # how many times the cross-validation was repeated, and so each row scored
    leaves_one_out: bool = False
    is_about_its_groups: bool = False  # Its figures are about just these groups, so their rows are the draws.

    @cached_property
    def rows(self) -> Ints:
        """The rows' positions in the table, fold after fold. A repeated cross-validation repeats them."""
        return _joined([fold.rows for fold in self.folds])

    @property
    def rows_of_first_repeat(self) -> Ints:
        """Each scored row once, however often the cross-validation was repeated."""
        return self.rows[: len(self.rows) // self.repeats]

    @cached_property
    def weights(self) -> Floats | None:
        """The rows' weights, or None if they have none. `row_weights` gives ones in that case."""
        parts = [fold.weights for fold in self.folds if fold.weights is not None]
        return _joined(parts) if parts else None

    @cached_property
    def sample(self) -> Sample:
        sample = Sample.of(self.table, self.model, self.rows, self.weights)
        return replace(sample, groups=None) if self.is_about_its_groups else sample

    def within(self, is_kept: Flags, is_about_its_groups: bool = False) -> Self:
        """Keep only some of the scored rows. `is_kept` has a flag for each row of the table."""
        parts = (fold.only(np.flatnonzero(is_kept[fold.rows])) for fold in self.folds)
        folds = tuple(fold for fold in parts if len(fold.rows))
        return replace(self, folds=folds, is_about_its_groups=is_about_its_groups)

    @cached_property
    def fold_numbers(self) -> Ints | None:
        """Each row's fold. It is None under leave-one-out, where a fold has too few rows to rank."""
        if self.leaves_one_out:
            return None
        if len(self.folds) == 1:
            return np.broadcast_to(0, len(self.rows))  # It takes no memory.
        return np.repeat(np.arange(len(self.folds)), [len(fold.rows) for fold in self.folds])

    @property
    def loss_unit(self) -> float:
        """The usual size of one row's loss. Tolerances go by it, whatever the target's unit."""
        return self.model.tree.loss_unit

    def sum_of(self, values: Numbers) -> float:
        """Sum one value for each row, by the rows' weights. A whole sum is given as an int."""
        return _int_if_whole(float(values.sum() if self.weights is None else values @ self.weights))

    @cached_property
    def total(self) -> float:
        """The number of rows, or their total weight."""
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
        """For the key of every metric that suits the task, a function that computes it."""

    @abstractmethod
    def estimate(self, rows: Ints, by: Recipe) -> tuple[Estimate, Metric]:
        """Estimate the metric that the recipe `by` compares runs on. `rows` index the scored rows."""

    @abstractmethod
    def loss_metric(self, target: Target) -> tuple[Metric, Callable[[Floats], Floats]]:
        """The metric that reports a tree's mean loss, and a function from mean losses to its values."""

    @property
    def unseen(self) -> dict[str, int]:
        """The labels that training never saw, with their numbers of rows."""
        return {}

    def ends_in(self, model: FittedModel) -> Ints:
        """The node of `model` at which each row ends, whichever fold's tree predicted the row."""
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
    """The scored rows of a classification tree. `actual` and `predicted` are positions in `labels`."""

    @property
    def metric(self) -> ClassMetric:
        return metric_of(self.model.recipe)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.model.classes

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The classes, then any labels that training never saw."""
        labels = list(self.classes)
        for fold in self.folds:
            labels.extend(fold.classes)
            labels.extend(as_categorical(fold.actual).in_order_of_appearance())
        return tuple(dict.fromkeys(labels))

    @property
    def unseen(self) -> dict[str, int]:
        counts = np.bincount(self.actual, minlength=len(self.labels)).tolist()
        n_classes = len(self.classes)
        return dict(zip(self.labels[n_classes:], counts[n_classes:], strict=True))

    def _label_numbers(self, column: Categorical) -> Ints:
        """Each cell's position in `labels`. The column's own codes are reused if they already agree."""
        is_same = column.codes.dtype == np.int32 and self.labels[: len(column.labels)] == column.labels
        return column.codes if is_same else column.positions_in(self.labels, -1, -1)

    def _label_numbers_of_classes(self, fold: Fold) -> Ints:
        """The position in `labels` of each class of a fold's tree."""
        return self._label_numbers(Categorical(np.arange(len(fold.classes)), fold.classes))

    @cached_property
    def actual(self) -> Ints:
        return _joined([self._label_numbers(as_categorical(fold.actual)) for fold in self.folds])

    @cached_property
    def predicted(self) -> Ints:
        return _joined(
            [self._label_numbers(Categorical(fold.predicted, fold.classes)) for fold in self.folds]
        )

    @property
    def right(self) -> Flags:
        return np.asarray(self.actual == self.predicted)

    @property
    def losses(self) -> Numbers:
        return ~self.right

    @cached_property
    def correct(self) -> float:
        """The number, or the weight, of the rows that were predicted correctly."""
        return self.sum_of(self.right)

    @property
    def accuracy(self) -> float:
        return self.correct / self.total

    def metric_inputs(self, rows: Ints | slice = slice(None), by: Recipe | None = None) -> MetricInputs:
        """Gather what a metric needs of some rows.

        The costs and the class of interest come from the recipe `by`, or else from the model's own.
        """
        model = self.model
        by = by or self.model.recipe
        costs = cost_matrix(by.costs, replace(model.target, values=self.labels))
        return MetricInputs(
            actual=self.actual[rows],
            predicted=self.predicted[rows],
            weights=self.row_weights[rows],
            shares=lambda: self.shares[rows],
            costs=costs,
            positive=positive_class(by, model.target, model.unweighted_statistics[0]),
            folds=None if self.fold_numbers is None else self.fold_numbers[rows],
        )

    @cached_property
    def score(self) -> float:
        return self.accuracy if self.metric is ACCURACY else self.metric.estimate(self.metric_inputs()).value

    @cached_property
    def baseline(self) -> float:
        """The accuracy of always answering the training rows' commonest class."""
        guesses = []
        for fold in self.folds:
            guess = self._label_numbers_of_classes(fold)[int(fold.model.guess)]
            guesses.append(np.full(len(fold.rows), guess))
        return self.sum_of(_joined(guesses) == self.actual) / self.total

    @cached_property
    def cost(self) -> float | None:
        """The total cost of the predictions, or None if the recipe has no costs."""
        if not self.model.recipe.costs:
            return None
        return self.sum_of(self.metric_inputs().costs[self.actual, self.predicted])

    def as_dict(self) -> dict[str, float | None]:
        figures: dict[str, float | None] = {"correct": self.correct, "total": self.total}
        key = self.model.recipe.evaluate.metric
        if key not in ("accuracy", "cost"):
            figures[key] = None if math.isnan(self.usual_score) else self.usual_score
        if self.cost is not None:
            figures["cost"] = self.cost
        return figures

    def by_name(self) -> dict[str, Callable[[], float]]:
        def value(metric: ClassMetric) -> float:
            return metric.estimate(self.metric_inputs()).value

        metrics = METRICS
        if self.model.positive is not None:
            metrics = METRICS | {"sensitivity": SENSITIVITY, "specificity": SPECIFICITY}
        return {key: partial(value, metric) for key, metric in metrics.items()}

    def estimate(self, rows: Ints, by: Recipe) -> tuple[Estimate, Metric]:
        metric = metric_of(by)
        return metric.estimate(self.metric_inputs(rows, by)), metric

    def loss_metric(self, target: Target) -> tuple[Metric, Callable[[Floats], Floats]]:
        metric = ERROR_RATE if target.counts_hits else MEAN_COST
        return metric, np.asarray

    @property
    def usual_score(self) -> float:
        """What the scikit-learn estimator's `score` gives: for classes, the metric that the recipe names."""
        key = self.model.recipe.evaluate.metric
        return self.score if METRICS[key] is self.metric else self.by_name()[key]()

    @cached_property
    def shares(self) -> Floats:
        """The probability that the tree gave each label in each row: shape (rows, labels)."""
        pooled = np.zeros((len(self.rows), len(self.labels)))
        start = 0
        for fold in self.folds:
            shares = fold.model.answers(self.table, fold.rows, shares=True).routes.shares
            pooled[start : start + len(shares), self._label_numbers_of_classes(fold)] = shares
            start += len(shares)
        return pooled


class Errors(NamedTuple):
    rmse: float
    mae: float
    r2: float  # NaN if the rows all have one value


class NumberPredictions(_Scored):
    """The scored rows of a regression tree."""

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
    """Pool predicted folds into the scored rows that suit the model's task. `source` names the rows."""
    kind = NumberPredictions if model.is_regression else Predictions
    if folds[0].weights is None:
        source = marked_if_filtered(source, model.recipe)
    elif model.recipe.rows.keep:
        source = msg("{rows} (filtered and weighted)", rows=source)
    else:
        source = msg("{rows} (weighted)", rows=source)
    return kind(source, table, model, tuple(folds), repeats, leaves_one_out)
