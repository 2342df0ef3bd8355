"""What a tree predicts. A node keeps statistics that add up over rows, and the target reads them."""

from dataclasses import dataclass

import numpy as np

from gainly.core.kernels.layout import SplitRules
from gainly.core.kernels.route import majorities
from gainly.core.kernels.scan import weighted_impurities
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.criteria import Criterion
from gainly.core.recipe.parameters import TreeParams
from gainly.core.support.arrays import Floats, Ints


@dataclass(frozen=True)
class ClassTarget:
    """The statistics are the weight of each class. In every method, the last axis runs over them."""

    criterion: Criterion
    tolerance: float

    @classmethod
    def under(cls, params: TreeParams) -> "ClassTarget":
        algorithm = ALGORITHMS[params.algorithm]
        return cls(algorithm.criterion, algorithm.tolerance)

    def weight(self, statistics: Floats) -> Floats:
        return np.asarray(statistics.sum(axis=-1))

    def predict(self, statistics: Floats) -> Ints:
        """The heaviest class; a tie goes to the first."""
        winners = np.empty(len(statistics), np.int64)
        majorities(np.ascontiguousarray(statistics), self.tolerance, winners)
        return winners

    def loss(self, statistics: Floats, prediction: Ints) -> Floats:
        """The weight of the rows that the prediction gets wrong."""
        return np.asarray(self.weight(statistics) - statistics[np.arange(len(prediction)), prediction])

    def weighted_impurity(self, statistics: Floats) -> Floats:
        rules = SplitRules(self.criterion.code, False, False, 0.0, float(np.finfo(float).tiny))
        found = np.empty(len(statistics))
        weighted_impurities(np.ascontiguousarray(statistics, np.float64), rules, np.empty(0), found)
        return found

    def impurity(self, statistics: Floats) -> float:
        """Of one node or branch."""
        weight = float(self.weight(statistics))
        return float(self.weighted_impurity(statistics[None])[0]) / weight if weight > 0 else 0.0
