"""Some rows with what is true of them, and what anything that predicts made of them."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from gainly.core.i18n.messages import Message
from gainly.core.kernels.route import Tally
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.routed import Routed
from gainly.core.models.routes import route, route_table
from gainly.core.preparing.binning import bin_labels
from gainly.core.preparing.features import BinnedFeature, Feature
from gainly.core.preparing.weights import row_weights
from gainly.core.reading.table import Categorical, Column, Table, as_categorical
from gainly.core.recipe.schema import Recipe
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Floats, Ints, Numbers


class Predictor(Protocol):
    """All that scoring needs of a model. A tree has it, and so may an ensemble."""

    @property
    def recipe(self) -> Recipe: ...

    @property
    def target(self) -> Feature: ...

    @property
    def guess(self) -> float: ...

    def actual(self, cells: Column) -> Column: ...

    def answers(self, table: Table, rows: Ints, shares: bool = False) -> Routed: ...


@dataclass(frozen=True, eq=False)
class Fold:
    """The rows that one model predicted."""

    model: Predictor
    rows: Ints  # positions in the table
    weights: Floats | None
    actual: Column
    predicted: Numbers  # numbers, or positions among `classes`
    ends: Ints  # the node that took most of each row
    classes: tuple[str, ...]  # the tree's classes, under the names they are reported by
    warnings: tuple[Message, ...] = ()

    def without_unvisited(self, table: Table) -> "Fold":
        """Cut the tree off where none of these rows came: thousands of whole trees would fill the memory."""
        if not isinstance(self.model, FittedModel):
            return self
        tree = self.model.tree
        every = np.zeros(len(self.rows), np.int64)
        is_visited = (
            route_table(self.model, table, self.rows, Tally(every, np.ones(len(every)))).arrivals[:, 0] > 0
        )
        stop = np.where(is_visited | (tree.stop > 0), tree.stop, StopReason.UNKNOWN)
        model = replace(self.model, tree=replace(tree, stop=stop).without_pruned())
        ends = route_table(model, table, self.rows).end
        # The copies have none of the arrays that routing caches.
        return replace(self, model=replace(model, tree=replace(model.tree)), ends=ends)

    def of_rows(self, positions: Ints) -> "Fold":
        weights = None if self.weights is None else self.weights[positions]
        parts = {name: getattr(self, name)[positions] for name in ("rows", "actual", "predicted", "ends")}
        return replace(self, weights=weights, **parts)

    def named_as(self, model: FittedModel) -> "Fold":
        """Report a fold's bins of the target under the names that they have in another tree."""
        here = self.model.target
        there = model.target
        if not (isinstance(here, BinnedFeature) and isinstance(there, BinnedFeature)) or len(
            here.edges
        ) != len(there.edges):
            return self
        actual = as_categorical(self.actual)
        names = dict(zip(actual.labels, bin_labels(there.edges, there.notation), strict=True))
        actual = Categorical(actual.codes, tuple(names.values()))
        return replace(self, actual=actual, classes=tuple(names[label] for label in self.classes))


def predicted_fold(model: Predictor, table: Table, rows: Ints, routed: Routed | None = None) -> Fold:
    routed = routed or model.answers(table, rows)
    target = model.target
    actual = model.actual(table.columns[target.name][rows])
    weights = row_weights(table, model.recipe, rows)
    return Fold(
        model,
        rows,
        weights,
        actual,
        routed.routes.predicted,
        routed.routes.end,
        target.values,
        routed.warnings,
    )


def training_fold(fitted: TrainingResult, table: Table, positions: Ints | None = None) -> Fold:
    """The model's predictions for some of its training rows, which are already encoded."""
    dataset = fitted.dataset
    model = fitted.model
    if positions is None:  # the rows that the tree was grown on
        positions = np.delete(np.arange(len(dataset.rows)), fitted.validation)
    routes = route(model.tree, dataset.data.codes, positions)
    are_all = len(positions) == len(dataset.rows)
    actual = (dataset.outcomes if are_all else dataset.outcomes[positions]).as_column(model.classes)
    rows = dataset.rows if are_all else dataset.rows[positions]
    return Fold(
        model,
        rows,
        row_weights(table, model.recipe, rows),
        actual,
        routes.predicted,
        routes.end,
        model.classes,
    )
