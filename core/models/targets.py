"""What a tree predicts. A node keeps a few statistics of its rows, and the target reads them.

In every method, the last axis runs over one node's statistics.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from gainly.core.i18n.messages import Message, msg
from gainly.core.kernels.growing.partition import majorities
from gainly.core.kernels.growing.regress import fill_regression_statistics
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

# Under regression, the positions of a node's three statistics. The last is the squared error around the mean.
WEIGHT, MEAN, SQUARED_DEVIATIONS = range(3)


@dataclass(frozen=True, eq=False)
class ClassTarget:
    """A classification target. A node's statistics are the weight of each class."""

    criterion: Criterion
    tolerance: float  # within which weights are equal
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
        """Give the size of the scores at a node, which scales the tolerance for a tie.

        For classes it is 1.
        """
        return 1.0

    def vote(self, statistics: Floats) -> dict[int, float]:
        """Give what a row gets at a node, by class: the shares or, with costs, what each class would save.

        Under a plain majority vote, the classes with no share are left out.
        """
        merits = self.merits(statistics / self.weight(statistics)).tolist()
        return {k: merit for k, merit in enumerate(merits) if merit or not self.is_majority_vote}

    def merits(self, statistics: Floats) -> Floats:
        """Give the numbers that rank the classes: their weights or, with costs, how much each would save."""
        if self.costs is None or self.threshold:
            return statistics
        return np.asarray(statistics @ (1 - self.costs / (self.costs.max() or 1)))

    def predict(self, statistics: Floats) -> Numbers:
        """Give the position of the class that each node predicts. A tie goes to the first class."""
        merits = self.merits(statistics)
        winners = np.empty(len(statistics), np.int64)
        if self.threshold:
            label, least_share = self.threshold
            total = self.weight(statistics)
            is_reached = statistics[:, label] >= (least_share - TIE) * total
            # The other classes get between 1 and 2 totals, so 3 totals always win and 0 always loses.
            merits = statistics + total[:, None]
            merits[:, label] = np.where(is_reached, 3 * total, 0.0)
        majorities(np.ascontiguousarray(merits), self.tolerance, winners)
        return winners

    def errors(self, statistics: Floats, prediction: Numbers) -> Floats:
        """Give, for each node, the weight of the rows that its prediction gets wrong."""
        return np.asarray(self.weight(statistics) - statistics[np.arange(len(prediction)), prediction])

    def loss(self, statistics: Floats, prediction: Numbers) -> Floats:
        """Give, for each node, the total cost of its prediction. Without costs, that is its `errors`."""
        if self.costs is None:
            return self.errors(statistics, prediction)
        return np.asarray((statistics * self.costs.T[prediction]).sum(axis=-1))

    def weighted_impurity(self, statistics: Floats) -> Floats:
        """Give each node's impurity times its weight."""
        impurities = np.empty(len(statistics))
        rules = SplitRules(
            criterion=self.criterion.code,
            above_average=False,
            j48=False,
            min_leaf=0.0,
            tolerance=TINY,
            tie=TINY,
            two_way=False,
        )
        weighted_impurities(np.ascontiguousarray(statistics, np.float64), rules, np.empty(0), impurities)
        return impurities

    def is_pure(self, statistics: Floats) -> Flags:
        return np.asarray(self.weight(statistics) - statistics.max(axis=-1) < self.tolerance)

    def pooled(self, statistics: Floats) -> Floats:
        """Combine the statistics of several nodes into those of one."""
        return np.asarray(statistics.sum(axis=0))

    def tally(self, outcomes: Outcomes, groups: Ints, n_groups: int, n_classes: int) -> Floats:
        """Compute the statistics of each group of rows. `groups` holds each row's group."""
        return class_counts(groups, n_groups, outcomes.classes, n_classes, outcomes.row_weights)


@dataclass(frozen=True, eq=False)
class NumberTarget:
    """A regression target. A node's statistics are its weight, its mean and its squared error.

    Plain sums of squares would lose precision by cancelling.
    """

    criterion: Criterion
    tolerance: float

    costs: None = None
    threshold: None = None

    is_regression: ClassVar[bool] = True
    counts_hits: ClassVar[bool] = False
    is_majority_vote: ClassVar[bool] = False
    loss_name: ClassVar[Message] = msg("squared error")

    def score_unit(self, statistics: Floats) -> float:
        """Give the size of the scores at a node, which scales the tolerance for a tie: its variance."""
        return impurity_of(self, statistics)

    def vote(self, statistics: Floats) -> dict[int, float]:
        """Give what a row gets at a node: the mean, under the key 0."""
        return {0: float(statistics[MEAN])}

    def weight(self, statistics: Floats) -> Floats:
        return statistics[..., WEIGHT]

    def predict(self, statistics: Floats) -> Numbers:
        return statistics[..., MEAN]

    def loss(self, statistics: Floats, prediction: Numbers) -> Floats:
        """Give, for each node, the squared error of its rows around this prediction."""
        bias = statistics[:, MEAN] - prediction
        return np.asarray(statistics[:, SQUARED_DEVIATIONS] + statistics[:, WEIGHT] * bias**2)

    errors = loss

    def weighted_impurity(self, statistics: Floats) -> Floats:
        return statistics[:, SQUARED_DEVIATIONS]

    def is_pure(self, statistics: Floats) -> Flags:
        return np.asarray(statistics[..., SQUARED_DEVIATIONS] == 0)

    def pooled(self, statistics: Floats) -> Floats:
        """Combine the statistics of several nodes into those of one."""
        weight = statistics[:, WEIGHT].sum()
        mean = statistics[:, WEIGHT] @ statistics[:, MEAN] / weight if weight else 0.0
        return np.array([weight, mean, self.loss(statistics, np.array(mean)).sum()])

    def tally(self, outcomes: Outcomes, groups: Ints, n_groups: int, n_classes: int) -> Floats:
        """Compute the statistics of each group of rows. `groups` holds each row's group."""
        order = np.argsort(groups, kind="stable")
        statistics = np.empty((n_groups, 3))
        start = np.searchsorted(groups[order], np.arange(n_groups + 1))
        assert outcomes.numbers is not None
        rows_by_group = Frontier(start, order.astype(np.int32), outcomes.row_weights[order])
        fill_regression_statistics(rows_by_group, outcomes.numbers, statistics)
        return statistics


Target = ClassTarget | NumberTarget


def impurity_of(target: Target, statistics: Floats) -> float:
    """Give one node's impurity per unit of weight, or 0 if it is empty."""
    weight = float(target.weight(statistics))
    return float(target.weighted_impurity(statistics[None])[0]) / weight if weight > 0 else 0.0


def target_for_growing(params: TreeParams) -> Target:
    """Make the target that a tree grows with under these parameters. It has no costs and no threshold."""
    kind = NumberTarget if is_regression(params) else ClassTarget
    return kind(criterion_of(params), ALGORITHMS[params.algorithm].tolerance)


def cost_matrix(costs: Mapping[str, Mapping[str, float]], target: Feature) -> Floats:
    """Lay out the costs by actual and predicted class. Unless `costs` differs, an error is 1 and a hit 0."""
    matrix = 1 - np.eye(len(target.values))
    for actual, by_prediction in costs.items():
        for predicted, cost in by_prediction.items():
            row = target.position_of(actual)
            column = target.position_of(predicted)
            if row is not None and column is not None:
                matrix[row, column] = cost
    return matrix


def target_for_predicting(recipe: Recipe, feature: Feature, flags_from: float | None = None) -> Target:
    """Make the target that a finished tree predicts with. It has the recipe's costs and threshold.

    Under `sensitivity`, the threshold is `flags_from`, which training has found.
    """
    target = target_for_growing(recipe.tree)
    if isinstance(target, NumberTarget):
        return target
    threshold = None
    if recipe.threshold:
        position = feature.position_of(recipe.threshold.label)
        if position is not None:
            threshold = (position, recipe.threshold.at)
    elif recipe.sensitivity and flags_from is not None:
        position = feature.position_of(recipe.sensitivity.label)
        if position is not None:
            threshold = (position, flags_from)
    costs = cost_matrix(recipe.costs, feature) if recipe.costs else None
    return replace(target, costs=costs, threshold=threshold)
