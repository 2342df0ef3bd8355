"""Rows with their true and predicted classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gainly.core.arrays import Flags, Floats, Ints
from gainly.core.fitting import Fit
from gainly.core.learned import Learned
from gainly.core.learning.routes import route
from gainly.core.predicting import predict
from gainly.core.reading.table import Table, Text


@dataclass(frozen=True, eq=False)
class Batch:
    """The rows that one tree predicted."""

    learned: Learned
    rows: Ints  # positions in the table
    actual: Text
    predicted: Ints  # positions among `classes`
    ends: Ints  # the node that took most of each row
    classes: tuple[str, ...]  # the tree's classes, under the names they are reported by
    warnings: tuple[str, ...] = ()

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.actual.positions_in(self.classes, -1, -1) == self.predicted))

    def named_as(self, learned: Learned) -> "Batch":
        """Report a fold's bins of the target under the names that they have in another tree."""
        own, other = self.learned.target, learned.target
        if own.edges is None or other.edges is None or len(own.edges) != len(other.edges):
            return self
        names = dict(zip(self.actual.labels, other.labels(np.empty(0)).labels, strict=True))
        actual = Text(self.actual.codes, tuple(names.values()))
        return replace(self, actual=actual, classes=tuple(names[label] for label in self.classes))


def batch_of(learned: Learned, table: Table, rows: Ints) -> Batch:
    predicted = predict(learned, table, rows)
    actual = learned.target.labels(table.columns[learned.target.name][rows])
    routes = predicted.routes
    return Batch(learned, rows, actual, routes.predicted, routes.end, learned.classes, predicted.warnings)


def training_batch(fitted: Fit, positions: Ints | None = None) -> Batch:
    """The same for some of the training rows, which are already encoded."""
    dataset, learned = fitted.dataset, fitted.learned
    positions = np.arange(len(dataset.rows)) if positions is None else positions
    routes = route(learned.tree, dataset.data.codes, positions)
    actual = Text(dataset.data.classes[positions], learned.classes)
    return Batch(learned, dataset.rows[positions], actual, routes.predicted, routes.end, learned.classes)


def _joined(arrays: Sequence[Ints]) -> Ints:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


@dataclass(frozen=True, eq=False)
class Scored:
    """One batch, or the pooled folds of a cross-validation."""

    source: str  # which rows these are, to follow "on"
    table: Table
    classes: tuple[str, ...]
    batches: tuple[Batch, ...]
    repeats: int = 1

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The classes, then any labels that training never saw."""
        found = (label for b in self.batches for label in (*b.classes, *b.actual.in_order_of_appearance()))
        return tuple(dict.fromkeys([*self.classes, *found]))

    def _positions(self, batch: Batch) -> Ints:
        return Text(np.arange(len(batch.classes)), batch.classes).positions_in(self.labels, -1, -1)

    @cached_property
    def rows(self) -> Ints:
        return _joined([batch.rows for batch in self.batches])

    @cached_property
    def actual(self) -> Ints:
        return _joined([batch.actual.positions_in(self.labels, -1, -1) for batch in self.batches])

    @cached_property
    def predicted(self) -> Ints:
        return _joined([self._positions(batch)[batch.predicted] for batch in self.batches])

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
            np.full(len(batch.rows), self._positions(batch)[batch.learned.tree.prediction[0]])
            for batch in self.batches
        ]
        return float(np.mean(_joined(answers) == self.actual))

    def shares_of(self, label: int) -> Floats:
        """The share that the tree gave one label in each row."""
        parts = []
        for batch in self.batches:
            shares = predict(batch.learned, self.table, batch.rows, shares=True).routes.shares
            parts.append(shares[:, self._positions(batch) == label].sum(axis=1))
        return np.concatenate(parts)

    def end_of(self, position: int) -> tuple[Learned, int]:
        """The tree that predicted one of the rows, and the node where the row ended."""
        for batch in self.batches:
            if position < len(batch.rows):
                return batch.learned, int(batch.ends[position])
            position -= len(batch.rows)
        raise IndexError(position)
