"""What the search minimises: the training loss, with a guard against fitting noise.

The constants were chosen by cross-validation, on the tables that docs/algorithms.md names.
"""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compact.layout import ENTROPY, ERRORS, SQUARES, Objective
from gainly.core.learners.compact.problem import BinnedRows
from gainly.core.models.targets import Target
from gainly.core.recipe.parameters import TreeParams
from gainly.core.support.arrays import Floats
from gainly.core.support.tolerances import TIE


class _Guard(NamedTuple):
    """The strength of the guard against overfitting at a noise of 1, where the tree explains nothing."""

    price: float  # of a split, in units of the loss, for each unit of the logarithm of its rivals' number
    subset_factor: float  # See `binned_rows`.
    optimism: float
    least_rows: float  # in a leaf...
    largest_share: float  # ...but no more than this share of the rows, so that a textbook's table is fitted


_GUARDS = {
    ERRORS: _Guard(0.35, 1.0, 0.5, 7.0, 1 / 40),
    ENTROPY: _Guard(0.4, 6.0, 0.0, 150.0, 1 / 12),
    SQUARES: _Guard(1.6, 1.0, 0.0, 14.0, 1 / 40),
}
_PRIOR_ROWS = 1.0


def _regrets(costs: Floats, shares: Floats) -> Floats:
    """The costs above the cheapest answer for each class, in units of a typical error."""
    regrets = costs - costs.min(axis=1, keepdims=True)
    return np.asarray(regrets / (shares @ regrets.sum(axis=1) / max(len(shares) - 1, 1) or 1))


def _measure(params: TreeParams, target: Target) -> int:
    return SQUARES if target.has_means else ENTROPY if params.objective == "log_loss" else ERRORS


def subset_factor(params: TreeParams, target: Target) -> float:
    return _GUARDS[_measure(params, target)].subset_factor


def guarded_objective(
    binned: BinnedRows, params: TreeParams, target: Target, factors: Floats | None, noise: float
) -> Objective:
    """The search's objective. `noise` is the share of the root's loss that a cautious tree leaves."""
    by_class = np.bincount(binned.problem.classes, binned.problem.weights, binned.n_classes)
    total, costs = by_class.sum(), np.zeros((0, 0))
    measure = _measure(params, target)
    if measure == ERRORS and target.costs is not None:
        costs = _regrets(target.costs, by_class / total)
    # Class weights add no rows, so they must not make noise look like evidence.
    unit = 1.0 if factors is None else math.exp(by_class / total @ np.log(factors))
    guard = _GUARDS[measure]
    return Objective(
        measure,
        costs,
        _PRIOR_ROWS * np.maximum(by_class / total, TIE),
        max(params.min_leaf or 0.0, min(guard.least_rows * noise, guard.largest_share * total), TIE),
        guard.price * noise * unit,
        guard.optimism * math.sqrt(unit),
        TIE * total,
    )
