"""Rows with their true and predicted classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import predict
from gainly.core.models.routes import route
from gainly.core.preparing.binning import bin_labels
from gainly.core.preparing.features import BinnedFeature
from gainly.core.reading.table import Categorical, Table
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.messages import Message


@dataclass(frozen=True, eq=False)
class Fold:
    """The rows that one tree predicted."""

    model: FittedModel
    rows: Ints  # positions in the table
    actual: Categorical
    predicted: Ints  # positions among `classes`
    ends: Ints  # the node that took most of each row
    classes: tuple[str, ...]  # the tree's classes, under the names they are reported by
    warnings: tuple[Message, ...] = ()

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.actual.positions_in(self.classes, -1, -1) == self.predicted))

    def named_as(self, model: FittedModel) -> "Fold":
        """Report a fold's bins of the target under the names that they have in another tree."""
        here, there = self.model.target, model.target
        if not (isinstance(here, BinnedFeature) and isinstance(there, BinnedFeature)) or len(
            here.edges
        ) != len(there.edges):
            return self
        names = dict(zip(self.actual.labels, bin_labels(there.edges), strict=True))
        actual = Categorical(self.actual.codes, tuple(names.values()))
        return replace(self, actual=actual, classes=tuple(names[label] for label in self.classes))


def predicted_fold(model: FittedModel, table: Table, rows: Ints) -> Fold:
    predicted = predict(model, table, rows)
    actual = model.target.labels(table.columns[model.target.name][rows])
    routes = predicted.routes
    return Fold(model, rows, actual, routes.predicted, routes.end, model.classes, predicted.warnings)


def training_fold(fitted: TrainingResult, positions: Ints | None = None) -> Fold:
    """The same for some of the training rows, which are already encoded."""
    dataset, model = fitted.dataset, fitted.model
    positions = np.arange(len(dataset.rows)) if positions is None else positions
    routes = route(model.tree, dataset.data.codes, positions)
    actual = Categorical(dataset.data.classes[positions], model.classes)
    return Fold(model, dataset.rows[positions], actual, routes.predicted, routes.end, model.classes)


def _joined(arrays: Sequence[Ints]) -> Ints:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


@dataclass(frozen=True, eq=False)
class Predictions:
    """One tree's rows, or the pooled folds of a cross-validation."""

    source: Message  # which rows these are
    table: Table
    classes: tuple[str, ...]
    folds: tuple[Fold, ...]
    repeats: int = 1

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The classes, then any labels that training never saw."""
        found = (
            label for fold in self.folds for label in (*fold.classes, *fold.actual.in_order_of_appearance())
        )
        return tuple(dict.fromkeys([*self.classes, *found]))

    def _positions(self, fold: Fold) -> Ints:
        return Categorical(np.arange(len(fold.classes)), fold.classes).positions_in(self.labels, -1, -1)

    @cached_property
    def rows(self) -> Ints:
        return _joined([fold.rows for fold in self.folds])

    @cached_property
    def actual(self) -> Ints:
        return _joined([fold.actual.positions_in(self.labels, -1, -1) for fold in self.folds])

    @cached_property
    def predicted(self) -> Ints:
        return _joined([self._positions(fold)[fold.predicted] for fold in self.folds])

    @property
    def right(self) -> Flags:
        return np.asarray(self.actual == self.predicted)

    @cached_property
    def correct(self) -> int:
        return int(np.count_nonzero(self.right))

    @property
    def total(self) -> int:
        return len(self.rows)

    @property
    def accuracy(self) -> float:
        return self.correct / self.total

    @cached_property
    def baseline(self) -> float:
        """The accuracy of always answering the training rows' commonest class."""
        answers = [
            np.full(len(fold.rows), self._positions(fold)[fold.model.tree.prediction[0]])
            for fold in self.folds
        ]
        return float(np.mean(_joined(answers) == self.actual))

    def ends_in(self, model: FittedModel) -> Ints:
        """Where each row ends in a tree. Under cross-validation, that is not the tree that predicted it."""
        if len(self.folds) == 1 and self.folds[0].model is model:
            return self.folds[0].ends
        return predict(model, self.table).routes.end[self.rows]

    def shares_of(self, label: int) -> Floats:
        """The share that the tree gave one label in each row."""
        parts = []
        for fold in self.folds:
            shares = predict(fold.model, self.table, fold.rows, shares=True).routes.shares
            parts.append(shares[:, self._positions(fold) == label].sum(axis=1))
        return np.concatenate(parts)

    def end_of(self, position: int) -> tuple[FittedModel, int]:
        """The tree that predicted one of the rows, and the node where the row ended."""
        for fold in self.folds:
            if position < len(fold.rows):
                return fold.model, int(fold.ends[position])
            position -= len(fold.rows)
        raise IndexError(position)
