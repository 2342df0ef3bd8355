"""Which ways a finished tree's prediction moves as one column grows and all the others stay the same."""

from typing import NamedTuple

import numpy as np

from gainly.core.kernels.layout import BRANCH, CODE
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import ABOVE_ALL
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.features import Feature
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import CART_TIE, EPSILON

_NO_BRANCH = -1
_N_UNORDERED = 2  # A column's last two cells are a new value and a missing one.


class Direction(NamedTuple):
    """How a tree's prediction can move as one column grows."""

    rises: bool  # for some row
    falls: bool  # for some row
    mostly_rises: bool  # The steps up outweigh those down, each weighted by the smaller of its two leaves.

    @property
    def zigzags(self) -> bool:
        return self.rises and self.falls


def _branches_of_cells(tree: Tree, node: int, feature: Feature, cuts: Floats) -> Ints:
    """Give the branch that each of a column's cells takes at a split.

    The cells are its values or the ranges between its `cuts`, in order, and then a new and a missing value.
    """
    members = tree.members_at(node)
    new = _NO_BRANCH
    if feature.has_thresholds:
        known = np.searchsorted(tree.thresholds_at(np.array([node])), np.append(-np.inf, cuts), "right")
    elif len(members):
        members = members[members[:, CODE] < len(feature.values)]
        known = np.full(len(feature.values), tree.others[node])
        known[members[:, CODE]] = members[:, BRANCH]
        new = tree.others[node] if feature.can_be_new else _NO_BRANCH
    else:
        known = np.arange(len(feature.values))
    return np.append(known, [new, tree.missing[node]])


def _cells_reaching(tree: Tree, column: int, feature: Feature) -> Flags:
    """Mark, for each node, which of a column's cells can get there. `_branches_of_cells` defines cells."""
    thresholds = tree.thresholds_of(column)
    cuts = thresholds[thresholds < ABOVE_ALL]
    n_ordered = len(cuts) + 1 if feature.has_thresholds else len(feature.values)
    reaches = np.ones((len(tree), n_ordered + _N_UNORDERED), bool)
    for parents in tree.internal_nodes_by_level:
        reaches[tree.children_of(parents)] = np.repeat(reaches[parents], tree.branches[parents], axis=0)
        for node in parents[tree.column[parents] == column].tolist():
            taken = _branches_of_cells(tree, node, feature, cuts)
            for branch, child in enumerate(tree.children(node)):
                reaches[child] &= taken == branch
    return reaches


def _predicted_values(model: FittedModel) -> Floats:
    """Give each node's mean, or its rate of the class of interest. An empty leaf has its parent's."""
    tree = model.tree
    nodes = np.where(tree.weight < EPSILON, tree.parent, np.arange(len(tree)))
    statistics = tree.statistics[nodes]
    if model.is_regression:
        return statistics[:, 1]
    return np.asarray(statistics[:, model.positive] / statistics.sum(axis=1))


def directions(model: FittedModel, dataset: Dataset) -> dict[str, Direction]:
    """Find, by column name, how the prediction moves with each ordered column that the tree tests.

    A tree of classes needs a class of interest. A row can move between two leaves by one column if that is
    the only column that tells them apart. Time and memory grow with the square of the number of leaves.
    """
    tree = model.tree
    leaves = np.flatnonzero(tree.branches == 0)
    n_telling_apart = np.zeros((len(leaves), len(leaves)), np.int32)
    told_apart_by = np.zeros_like(n_telling_apart)
    positions = {}  # for each ordered column, each leaf's lowest cell, or NaN if it has no known value
    for column in tree.tested_columns:
        cells = _cells_reaching(tree, column, model.features[column])[leaves]
        as_numbers = cells.astype(np.float32)
        share_no_cell = as_numbers @ as_numbers.T == 0
        n_telling_apart += share_no_cell
        told_apart_by[share_no_cell] = column
        if dataset.data.codes.is_ordered[column]:
            ordered = cells[:, :-_N_UNORDERED]
            positions[column] = np.where(ordered.any(axis=1), ordered.argmax(axis=1), np.nan)

    values = _predicted_values(model)[leaves]
    weights = tree.weight[leaves]
    rounding = CART_TIE * np.abs(values).max()
    starts, ends = np.nonzero(n_telling_apart == 1)
    by_name = {}
    for column, position in positions.items():
        is_step_up = (told_apart_by[starts, ends] == column) & (position[starts] < position[ends])
        lower = starts[is_step_up]
        higher = ends[is_step_up]
        steps = values[higher] - values[lower]
        by_name[model.features[column].name] = Direction(
            rises=bool(np.any(steps > rounding)),
            falls=bool(np.any(steps < -rounding)),
            mostly_rises=bool(steps @ np.minimum(weights[lower], weights[higher]) > 0),
        )
    return by_name
