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

    price: float  # of a split, in units of the loss, for each unit of the log of the number of tests on offer
    subset_factor: float  # See `binned_rows`.
    optimism: float  # A leaf is charged this many standard deviations of its errors.
    least_rows: float  # that a leaf needs
    largest_share: float  # of all rows, which caps `least_rows` so that a textbook's small table is fitted


_GUARDS = {
    ERRORS: _Guard(price=0.35, subset_factor=1.0, optimism=0.5, least_rows=7.0, largest_share=1 / 40),
    ENTROPY: _Guard(price=0.4, subset_factor=6.0, optimism=0.0, least_rows=150.0, largest_share=1 / 12),
    SQUARES: _Guard(price=1.6, subset_factor=1.0, optimism=0.0, least_rows=14.0, largest_share=1 / 40),
}
# On real rows, `overall` weighs errors so that it makes about as few as `errors`, and still ranks well.
_ERROR_WEIGHT = 12.0
_OVERALL_GUARD = _Guard(
    price=0.35 * _ERROR_WEIGHT, subset_factor=1.0, optimism=0.0, least_rows=7.0, largest_share=1 / 40
)
_PRIOR_ROWS = 1.0  # A leaf's class weights are smoothed by this many rows with the root's class shares.


def relative_costs(costs: Floats | None, shares: Floats) -> Floats:
    """Rescale costs for the search: above each class's cheapest answer, in units of a typical error.

    `shares` are the classes' shares of the rows. Without costs, give an empty matrix.
    """
    if costs is None:
        return np.zeros((0, 0))
    above = costs - costs.min(axis=1, keepdims=True)
    typical_cost = shares @ above.sum(axis=1) / max(len(shares) - 1, 1)
    return np.asarray(above / (typical_cost or 1))


def _measure(params: TreeParams, target: Target) -> int:
    if target.is_regression:
        return SQUARES
    return ERRORS if params.objective == "errors" else ENTROPY


def _error_weight(params: TreeParams, target: Target) -> float:
    return _ERROR_WEIGHT if params.objective == "overall" and not target.is_regression else 0.0


def _guard(params: TreeParams, target: Target) -> _Guard:
    return _OVERALL_GUARD if _error_weight(params, target) else _GUARDS[_measure(params, target)]


def subset_factor(params: TreeParams, target: Target) -> float:
    return _guard(params, target).subset_factor


def guarded_objective(
    binned: BinnedRows, params: TreeParams, target: Target, factors: Floats | None, noise: float
) -> Objective:
    """Build the search's objective, with a guard against overfitting that grows with `noise`.

    `noise` is the share of the root's loss that a cautious tree leaves. `factors` are the class weights, if
    any.
    """
    by_class = np.bincount(binned.problem.classes, binned.problem.weights, binned.n_classes)
    total = by_class.sum()
    measure = _measure(params, target)
    error_weight = _error_weight(params, target)
    shares = by_class / total
    counts_errors = measure == ERRORS or error_weight > 0
    costs = relative_costs(target.costs if counts_errors else None, shares)
    # Class weights add no rows, so they must not make noise look like evidence.
    unit = 1.0 if factors is None else math.exp(shares @ np.log(factors))
    guard = _guard(params, target)
    prior = _PRIOR_ROWS * np.maximum(shares, TIE)
    guarded_min_leaf = min(guard.least_rows * noise, guard.largest_share * total)
    min_leaf = max(params.min_leaf or 0.0, guarded_min_leaf, TIE)
    price = guard.price * noise * unit
    optimism = guard.optimism * math.sqrt(unit)
    tie = TIE * total
    return Objective(measure, costs, prior, min_leaf, price, optimism, tie, error_weight)
