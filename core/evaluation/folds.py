"""A fold: some rows, with their true targets and the predictions that one model made for them."""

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

    def only(self, positions: Ints) -> "Fold":
        """Keep the rows at these positions among the fold's own."""
        return replace(
            self,
            rows=self.rows[positions],
            weights=None if self.weights is None else self.weights[positions],
            actual=self.actual[positions],
            predicted=self.predicted[positions],
            ends=self.ends[positions],
        )

    def without_unvisited(self, table: Table) -> "Fold":
        """Drop the parts of the fold's tree that none of its rows reached.

        Thousands of whole trees would fill the memory.
        """
        if not isinstance(self.model, FittedModel):
            return self
        tree = self.model.tree
        in_one_group = Tally(np.zeros(len(self.rows), np.int64), np.ones(len(self.rows)))
        arrivals = route_table(self.model, table, self.rows, in_one_group).arrivals[:, 0]
        is_visited = arrivals > 0
        # A split that no row visited gets a reason to stop, which makes a leaf of it.
        stop = np.where(is_visited | (tree.stop > 0), tree.stop, StopReason.UNKNOWN)
        model = replace(self.model, tree=replace(tree, stop=stop).without_pruned())
        ends = route_table(model, table, self.rows).end
        # The copies have none of the arrays that routing caches.
        return replace(self, model=replace(model, tree=replace(model.tree)), ends=ends)

    def with_bin_names_of(self, model: FittedModel) -> "Fold":
        """Rename the bins of a binned target as `model` names them.

        Each fold learns its own edges, so its names differ, and the folds could not be pooled. If the number
        of bins differs too, the fold is left as it is.
        """
        own_target = self.model.target
        other_target = model.target
        if not (isinstance(own_target, BinnedFeature) and isinstance(other_target, BinnedFeature)):
            return self
        if len(own_target.edges) != len(other_target.edges):
            return self
        actual = as_categorical(self.actual)
        names = dict(zip(actual.labels, bin_labels(other_target.edges, other_target.notation), strict=True))
        actual = Categorical(actual.codes, tuple(names.values()))
        return replace(self, actual=actual, classes=tuple(names[label] for label in self.classes))


def predicted_fold(model: Predictor, table: Table, rows: Ints, routed: Routed | None = None) -> Fold:
    """Predict some rows of a table. Pass the model's answers as `routed` if they are known already."""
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
    """Predict some of a model's training rows, from the codes that they already have.

    `positions` index the dataset's rows. The default is the rows that the tree was grown on.
    """
    dataset = fitted.dataset
    model = fitted.model
    if positions is None:  # the rows that the tree was grown on
        positions = np.delete(np.arange(len(dataset.rows)), fitted.validation)
    routes = route(model.tree, dataset.data.codes, positions)
    outcomes = dataset.outcomes
    rows = dataset.rows
    if len(positions) != len(rows):
        outcomes = outcomes[positions]
        rows = rows[positions]
    actual = outcomes.as_column(model.classes)
    return Fold(
        model,
        rows,
        row_weights(table, model.recipe, rows),
        actual,
        routes.predicted,
        routes.end,
        model.classes,
    )
