"""Sums of a node's rows, from which a browser works out a split's rates and gain during a drag.

A list of sums starts with the number of rows. Then follow the weight of each class or, for a number, the
weight, and the weighted sums of the distances from the node's mean and of their squares.
"""

from typing import Any

import numpy as np

from gainly.core.explain.working.branching import Branching
from gainly.core.explain.working.node import NodeExplanation
from gainly.core.preparing.information import class_counts
from gainly.core.recipe.criteria import ENTROPY, GAIN_RATIO
from gainly.core.support.arrays import Floats, Ints

_MOST_STEPS = 2_000  # With more numbers than this, the figures move in steps until the edge is let go.
_MOST_SUMS = 20_000


def sums_by_group(working: NodeExplanation, group_of_row: Ints, n_groups: int) -> Floats:
    """Sum the node's rows for each of some groups."""
    dataset = working.fit.dataset
    outcomes = dataset.outcomes[working.rows.rows]
    weights = working.rows.weights
    parts_of_rows = weights / outcomes.row_weights  # below 1 for a row that was shared out
    n_rows = np.bincount(group_of_row, parts_of_rows, n_groups)
    if outcomes.numbers is None:
        by_class = class_counts(group_of_row, n_groups, outcomes.classes, dataset.data.n_classes, weights)
        return np.column_stack([n_rows, by_class])
    distances = outcomes.numbers - working.tree.prediction[working.node]
    moments = [np.bincount(group_of_row, weights * distances**power, n_groups) for power in range(3)]
    return np.column_stack([n_rows, *moments])


def sums_by_code(branching: Branching) -> Floats:
    """Sum the node's rows for each of a column's codes. The last line is that of the missing values."""
    working = branching.working
    n_values = int(working.fit.dataset.data.codes.n_values[branching.column])
    return sums_by_group(working, branching.row_codes, n_values + 1)


def steps_along(branching: Branching) -> list[tuple[float, list[float]]]:
    """List a number's values at the node in ascending order, each with the sums of its rows.

    Where there are too many, neighbours are listed together under the highest, but never across an edge.
    """
    sums = sums_by_code(branching)[:-1]
    present = np.flatnonzero(sums[:, 0])
    numbers = branching.working.fit.dataset.numbers_of(branching.column)[present]
    n_steps = min(len(present), _MOST_STEPS, _MOST_SUMS // sums.shape[1])
    evenly = np.arange(n_steps) * len(present) // n_steps
    at_edges = np.searchsorted(numbers, branching.edges, "right")
    starts = np.union1d(evenly, at_edges[at_edges < len(present)])
    highest = numbers[np.append(starts[1:], len(present)) - 1]
    return list(zip(highest.tolist(), np.add.reduceat(sums[present], starts).tolist(), strict=True))


def how_to_read_sums(working: NodeExplanation) -> dict[str, Any]:
    """Describe how the sums give a branch's rate or mean, and a split's gain."""
    model = working.model
    criterion = working.tree.target.criterion
    if model.is_regression:
        return {"impurity": "squares", "mean": float(working.tree.prediction[working.node])}
    factors = working.fit.dataset.outcomes.factors
    return {
        "impurity": "entropy" if criterion.impurity is ENTROPY else "gini",
        "hasRatio": criterion is GAIN_RATIO,
        "classes": [str(model.shown(position)) for position in range(len(model.classes))],
        "classWeights": None if factors is None else factors.tolist(),
        "positive": model.positive,
    }
