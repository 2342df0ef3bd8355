"""Do a tree's leaves still tell new rows apart as they did the training rows?

The new outcomes are regressed on the leaves' training rates or means. A slope of 1 means that the leaves
differ as much as they did, and 0 that the tree is no better than guessing.
"""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.evaluation.uncertainty import Z_95
from gainly.core.models.fitted import FittedModel
from gainly.core.support.arrays import Floats
from gainly.core.support.tolerances import EPSILON, TINY

# A search among many columns and cuts finds a split that explains about this many rows' variance by chance.
_ROWS_EXPLAINED_BY_CHANCE = 9
_SMALL_SLOPE = 0.4  # A slope that is surely below this could be mere guessing.
_ALLOWANCE = 0.7  # It scales the least usual slope down, for a model whose training rows happened to suit it.


class Separation(NamedTuple):
    """The slope of new outcomes on the leaves' training rates or means."""

    slope: float
    error: float  # its standard error
    least_usual: float  # Unchanged rows give at least this. It is below 1, since a tree also fits noise.

    @property
    def could_be_guessing(self) -> bool:
        """Whether the rows are enough to show that the slope is small, and leave room for none at all."""
        margin = Z_95 * self.error
        return self.slope - margin <= 0 and self.slope + margin < _SMALL_SLOPE


def _node_values(model: FittedModel) -> Floats:
    """For each node, its classes' shares or its mean. An empty leaf has its parent's."""
    tree = model.tree
    node_or_parent = np.where(tree.weight < EPSILON, tree.parent, range(len(tree)))
    statistics = model.unweighted_statistics[node_or_parent]
    if model.is_regression:
        return statistics[:, 1:2]  # the mean, as a matrix of one column
    return np.asarray(statistics / np.maximum(statistics.sum(axis=1, keepdims=True), TINY))


def _least_usual_slope(model: FittedModel, values: Floats, n_training: float) -> float:
    """Give the least slope to be expected of rows that have not changed.

    It is the share of the variance between the leaves that chance does not explain, less an allowance.
    """
    tree = model.tree
    is_leaf = tree.branches == 0
    weights = tree.target.weight(model.unweighted_statistics)
    squared_distances = ((values - values[0]) ** 2).sum(axis=1)  # from the root
    explained = np.average(squared_distances[is_leaf], weights=weights[is_leaf])
    root = model.unweighted_statistics[0]
    if model.is_regression:
        root_weight, _, squared_error = root
        variance = squared_error / root_weight
    else:
        variance = 1 - values[0] @ values[0]  # the Gini impurity
    # A split among many values or branches has more room to fit noise.
    n_values = np.maximum(tree.subset[:, 1] - tree.subset[:, 0], 2 * tree.branches)[~is_leaf]
    by_chance = variance * np.maximum(n_values, _ROWS_EXPLAINED_BY_CHANCE).sum() / n_training
    return float(_ALLOWANCE * (1 - by_chance / explained)) if explained > by_chance else 0.0


def separation(model: FittedModel, test: Scored, n_training: float) -> Separation:
    """Regress labelled rows' outcomes on their leaves' training rates or means.

    `n_training` is the effective number of training rows.
    """
    values = _node_values(model)
    weights = test.sample.weights
    if isinstance(test, Predictions):
        outcomes = np.equal.outer(test.actual, np.arange(len(model.classes))).astype(np.float64)
    else:
        outcomes = test.actual[:, None]
    outcomes = outcomes - np.average(outcomes, axis=0, weights=weights)
    forecasts = values[test.ends_in(model)]
    if not np.ptp(forecasts, axis=0).any():
        return Separation(1.0, math.inf, 0.0)
    forecasts = forecasts - np.average(forecasts, axis=0, weights=weights)
    spread = np.average((forecasts**2).sum(axis=1), weights=weights)
    slope = float(np.average((forecasts * outcomes).sum(axis=1), weights=weights) / spread)
    influence = (forecasts * (outcomes - slope * forecasts)).sum(axis=1) / spread
    error = test.sample.standard_error(influence).size
    return Separation(slope, error, _least_usual_slope(model, values, n_training))
