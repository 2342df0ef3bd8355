"""What a tree predicts. A node keeps a few statistics of its rows, and the target reads them.

In every method, the last axis runs over one node's statistics.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from gainly.core.i18n.messages import Message, msg
from gainly.core.kernels.growing.partition import majorities
from gainly.core.kernels.growing.regress import describe
from gainly.core.kernels.impurity import weighted_impurities
from gainly.core.kernels.layout import Frontier, SplitRules
from gainly.core.preparing.features import Feature
from gainly.core.preparing.information import class_counts
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.criteria import Criterion
from gainly.core.recipe.parameters import TreeParams, criterion_of, is_regression
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.support.tolerances import TIE, TINY

RARE_SHARE = 0.15  # The smaller of two classes is rare with at most this share of the rows.


@dataclass(frozen=True, eq=False)
class ClassTarget:
    """A classification target. A node's statistics are the weight of each class."""

    criterion: Criterion
    tolerance: float
    costs: Floats | None = None  # (actual, predicted)
    threshold: tuple[int, float] | None = None  # a class, and the share from which it is predicted

    is_regression: ClassVar[bool] = False

    @property
    def is_majority_vote(self) -> bool:
        return self.costs is None and self.threshold is None

    @property
    def counts_hits(self) -> bool:
        """Whether validation goes by the rows that are right. If not, it goes by their loss."""
        return self.costs is None

    @property
    def loss_name(self) -> Message:
        return msg("errors") if self.costs is None else msg("cost")

    def weight(self, statistics: Floats) -> Floats:
        if statistics.ndim == 2 and statistics.shape[1] == 2:  # numpy is slow to sum along so short an axis.
            return np.asarray(statistics[:, 0] + statistics[:, 1])
        return np.asarray(statistics.sum(axis=-1))

    def score_unit(self, statistics: Floats) -> float:
        """The size of the scores at a node, by which the tolerance for a tie is scaled."""
        return 1.0

    def vote(self, statistics: Floats) -> dict[int, float]:
        """What a row gets at a node, by class: the shares or, with costs, what each would save."""
        found = self.merits(statistics / self.weight(statistics)).tolist()
        return {k: merit for k, merit in enumerate(found) if merit or not self.is_majority_vote}

    def merits(self, statistics: Floats) -> Floats:
        """What the classes are ranked by: their weights or, with costs, how much each would save."""
        if self.costs is None or self.threshold:
            return statistics
        return np.asarray(statistics @ (1 - self.costs / (self.costs.max() or 1)))

    def predict(self, statistics: Floats) -> Numbers:
        """The class that each node predicts. A tie goes to the first class."""
        merits = self.merits(statistics)
        winners = np.empty(len(statistics), np.int64)
        if self.threshold:
            label, at = self.threshold
            total = self.weight(statistics)
            merits = statistics + total[:, None]
            merits[:, label] = np.where(statistics[:, label] >= (at - TIE) * total, 3 * total, 0.0)
        majorities(np.ascontiguousarray(merits), self.tolerance, winners)
        return winners

    def errors(self, statistics: Floats, prediction: Numbers) -> Floats:
        """The weight of the rows that the prediction gets wrong."""
        return np.asarray(self.weight(statistics) - statistics[np.arange(len(prediction)), prediction])

    def loss(self, statistics: Floats, prediction: Numbers) -> Floats:
        if self.costs is None:
            return self.errors(statistics, prediction)
        return np.asarray((statistics * self.costs.T[prediction]).sum(axis=-1))

    def weighted_impurity(self, statistics: Floats) -> Floats:
        found = np.empty(len(statistics))
        rules = SplitRules(self.criterion.code, False, False, 0.0, TINY, TINY, False)
        weighted_impurities(np.ascontiguousarray(statistics, np.float64), rules, np.empty(0), found)
        return found

    def is_pure(self, statistics: Floats) -> Flags:
        return np.asarray(self.weight(statistics) - statistics.max(axis=-1) < self.tolerance)

    def pooled(self, statistics: Floats) -> Floats:
        """The statistics of several nodes taken as one."""
        return np.asarray(statistics.sum(axis=0))

    def tally(self, outcomes: Outcomes, groups: Ints, n_groups: int, n_classes: int) -> Floats:
        """The statistics of each group of some rows."""
        return class_counts(groups, n_groups, outcomes.classes, n_classes, outcomes.row_weights)


@dataclass(frozen=True, eq=False)
class NumberTarget:
    """A regression target. Statistics are weight, mean and squared error, as sums of squares would cancel."""

    criterion: Criterion
    tolerance: float

    costs: None = None
    threshold: None = None

    is_regression: ClassVar[bool] = True
    counts_hits: ClassVar[bool] = False
    is_majority_vote: ClassVar[bool] = False
    loss_name: ClassVar[Message] = msg("squared error")

    def score_unit(self, statistics: Floats) -> float:
        return impurity_of(self, statistics)

    def vote(self, statistics: Floats) -> dict[int, float]:
        return {0: float(statistics[1])}

    def weight(self, statistics: Floats) -> Floats:
        return statistics[..., 0]

    def predict(self, statistics: Floats) -> Numbers:
        return statistics[..., 1]

    def loss(self, statistics: Floats, prediction: Numbers) -> Floats:
        return np.asarray(statistics[:, 2] + statistics[:, 0] * (statistics[:, 1] - prediction) ** 2)

    errors = loss

    def weighted_impurity(self, statistics: Floats) -> Floats:
        return statistics[:, 2]

    def is_pure(self, statistics: Floats) -> Flags:
        return np.asarray(statistics[..., 2] == 0)

    def pooled(self, statistics: Floats) -> Floats:
        weight = statistics[:, 0].sum()
        mean = statistics[:, 0] @ statistics[:, 1] / weight if weight else 0.0
        return np.array([weight, mean, self.loss(statistics, np.array(mean)).sum()])

    def tally(self, outcomes: Outcomes, groups: Ints, n_groups: int, n_classes: int) -> Floats:
        order = np.argsort(groups, kind="stable")
        statistics = np.empty((n_groups, 3))
        start = np.searchsorted(groups[order], np.arange(n_groups + 1))
        assert outcomes.numbers is not None
        describe(
            Frontier(start, order.astype(np.int32), outcomes.row_weights[order]), outcomes.numbers, statistics
        )
        return statistics


Target = ClassTarget | NumberTarget


def impurity_of(target: Target, statistics: Floats) -> float:
    weight = float(target.weight(statistics))
    return float(target.weighted_impurity(statistics[None])[0]) / weight if weight > 0 else 0.0


def target_under(params: TreeParams) -> Target:
    """The target as it is while the tree grows, before costs and a threshold apply."""
    kind = NumberTarget if is_regression(params) else ClassTarget
    return kind(criterion_of(params), ALGORITHMS[params.algorithm].tolerance)


def cost_matrix(costs: Mapping[str, Mapping[str, float]], target: Feature) -> Floats:
    """The costs by actual and predicted class: 1 for an error and 0 for a hit, unless the recipe differs."""
    matrix = 1 - np.eye(len(target.values))
    for actual, by_prediction in costs.items():
        for predicted, cost in by_prediction.items():
            row = target.position_of(actual)
            column = target.position_of(predicted)
            if row is not None and column is not None:
                matrix[row, column] = cost
    return matrix


def deciding_target(recipe: Recipe, feature: Feature) -> Target:
    target = target_under(recipe.tree)
    if isinstance(target, NumberTarget):
        return target
    label = feature.position_of(recipe.threshold.label) if recipe.threshold else None
    threshold = (label, recipe.threshold.at) if recipe.threshold and label is not None else None
    return replace(
        target, costs=cost_matrix(recipe.costs, feature) if recipe.costs else None, threshold=threshold
    )
