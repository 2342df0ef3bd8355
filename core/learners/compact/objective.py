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
# On real rows, `overall` weighs errors so that it makes about as few as `errors`, and still ranks well.
_ERROR_WEIGHT = 12.0
_OVERALL_GUARD = _Guard(0.35 * _ERROR_WEIGHT, 1.0, 0.0, 7.0, 1 / 40)
_PRIOR_ROWS = 1.0


def regrets(costs: Floats | None, shares: Floats) -> Floats:
    """The costs above the cheapest answer for each class, in units of a typical error."""
    if costs is None:
        return np.zeros((0, 0))
    above = costs - costs.min(axis=1, keepdims=True)
    return np.asarray(above / (shares @ above.sum(axis=1) / max(len(shares) - 1, 1) or 1))


def _measure(params: TreeParams, target: Target) -> int:
    return SQUARES if target.is_regression else ERRORS if params.objective == "errors" else ENTROPY


def _error_weight(params: TreeParams, target: Target) -> float:
    return _ERROR_WEIGHT if params.objective == "overall" and not target.is_regression else 0.0


def _guard(params: TreeParams, target: Target) -> _Guard:
    return _OVERALL_GUARD if _error_weight(params, target) else _GUARDS[_measure(params, target)]


def subset_factor(params: TreeParams, target: Target) -> float:
    return _guard(params, target).subset_factor


def guarded_objective(
    binned: BinnedRows, params: TreeParams, target: Target, factors: Floats | None, noise: float
) -> Objective:
    """The search's objective. `noise` is the share of the root's loss that a cautious tree leaves."""
    by_class = np.bincount(binned.problem.classes, binned.problem.weights, binned.n_classes)
    total = by_class.sum()
    measure = _measure(params, target)
    error_weight = _error_weight(params, target)
    costs = regrets(target.costs if measure == ERRORS or error_weight else None, by_class / total)
    # Class weights add no rows, so they must not make noise look like evidence.
    unit = 1.0 if factors is None else math.exp(by_class / total @ np.log(factors))
    guard = _guard(params, target)
    return Objective(
        measure,
        costs,
        _PRIOR_ROWS * np.maximum(by_class / total, TIE),
        max(params.min_leaf or 0.0, min(guard.least_rows * noise, guard.largest_share * total), TIE),
        guard.price * noise * unit,
        guard.optimism * math.sqrt(unit),
        TIE * total,
        error_weight,
    )
