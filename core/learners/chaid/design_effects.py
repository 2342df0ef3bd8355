"""By how much the design of a sample inflates a test statistic: Rao and Scott's first-order correction.

The tests already count a group of rows as its effective number. That is enough while the weights have
nothing to do with the target, and every row was drawn by itself.
"""

import numpy as np
import pandas as pd

from gainly.core.kernels.chaid.merging import NodeRows
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.tolerances import TIE, TINY


def _at_least_one(effect: float) -> float:
    return effect if effect > 1 + TIE else 1.0


def effect_of_weights(node: NodeRows) -> float:
    """Measure how much more a mean or a share varies because the heavy rows have unusual outcomes."""
    squares = node.squared_weights / node.squared_weights.sum()
    if len(node.numbers):  # Their weighted variance is 1.
        return _at_least_one(float(squares @ node.numbers**2))
    shares = np.bincount(node.classes, node.weights) / node.weights.sum()
    own_squares = np.bincount(node.classes, squares)
    variances = own_squares * (1 - shares) ** 2 + (1 - own_squares) * shares**2
    return _at_least_one(float(np.max(variances / np.maximum(shares * (1 - shares), TINY))))


def _sum_of_squared_residuals(node: NodeRows, cells: Ints) -> float:
    """Add the rows' weighted residuals within each cell, and sum the squares of these totals.

    For classes, each class's residual counts relative to its share, as in a chi-square.
    """
    if len(node.numbers):
        return float(np.square(np.bincount(cells, node.weights * node.numbers)).sum())
    shares = np.bincount(node.classes, node.weights) / node.weights.sum()
    cell_and_class, pairs = pd.factorize(cells * len(shares) + node.classes)
    by_class: Floats = np.bincount(cell_and_class, node.weights) ** 2 / shares[pairs % len(shares)]
    return float(by_class.sum() - np.square(np.bincount(cells, node.weights)).sum())


def effect_of_subjects(node: NodeRows, subjects: Ints, categories: Ints) -> float:
    """Measure how much more a column's categories vary because the rows of one subject are alike."""
    cells = pd.factorize(subjects.astype(np.int64) * (int(categories.max()) + 1) + categories)[0]
    together = _sum_of_squared_residuals(node, cells)
    apart = _sum_of_squared_residuals(node, np.arange(len(cells)))
    return _at_least_one(together / max(apart, TINY))
