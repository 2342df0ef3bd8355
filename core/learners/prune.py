"""Pruning. Each method returns a new tree that records the two numbers it compared at each split."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from gainly.core.kernels.layout import Data, Nodes
from gainly.core.kernels.route import ErrorPruning, Estimates, prune_by_errors
from gainly.core.learners.splitter import single_node
from gainly.core.models.routes import route
from gainly.core.models.tree import StopReason, Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.parameters import TreeParams, in_force
from gainly.core.support import limits
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import TIE

COLLAPSE_SLACK = 1e-3  # J48 drops a subtree that saves fewer training errors than this.


def protected_nodes(tree: Tree) -> Flags:
    """Forced splits and the splits above them, which no method removes."""
    protected = np.zeros(len(tree), bool)
    for node in np.flatnonzero(tree.forced & (tree.stop == StopReason.SPLIT)):
        protected[tree.lineage(int(node))] = True
    return protected


def _with_verdicts(tree: Tree, pruned_by: StopReason, as_leaf: Floats, as_split: Floats, cut: Flags) -> Tree:
    """Record a method's numbers wherever `as_leaf` has one, and make leaves of the `cut` nodes."""
    weighed = ~np.isnan(as_leaf)
    return replace(
        tree,
        stop=np.where(cut, int(pruned_by), tree.stop),
        pruned_by=np.where(weighed, int(pruned_by), tree.pruned_by),
        as_leaf=np.where(weighed, as_leaf, tree.as_leaf),
        as_split=np.where(weighed, as_split, tree.as_split),
    )


def _open_splits(tree: Tree) -> Flags:
    return np.asarray(tree.live & (tree.stop == StopReason.SPLIT))


def collapse(tree: Tree) -> Tree:
    """J48's first step: undo every split whose leaves make as many training errors as it would alone."""
    as_split = tree.sum_over_leaves(tree.errors)
    cut = _open_splits(tree) & ~protected_nodes(tree) & (as_split >= tree.errors - COLLAPSE_SLACK)
    return _with_verdicts(tree, StopReason.COLLAPSED, np.where(cut, tree.errors, np.nan), as_split, cut)


def by_estimated_errors(tree: Tree, data: Data, rows: Ints, confidence: float, raising: bool) -> Tree:
    """C4.5's error-based pruning. J48 holds the confidence in 32 bits, which can decide a close call."""
    rounded = np.float32(confidence)
    z = NormalDist().inv_cdf(float(1 - rounded)) if rounded <= 0.5 else 0.0
    nodes = Nodes._make(array.copy() for array in tree.nodes)
    found = Estimates(np.full(len(tree), np.nan), np.full(len(tree), np.nan), tree.raised_over.copy())
    complete = np.ones(len(data.classes), bool)
    for column in tree.tested_columns:
        complete &= data.codes.of(column) != int(data.codes.n_values[column])
    rule = ErrorPruning(float(rounded), z, raising, int(StopReason.ERROR), complete)
    try:
        prune_by_errors(data, nodes, protected_nodes(tree), single_node(rows), rule, found)
    except OverflowError as error:
        raise limits.ROW_FRAGMENTS.error() from error
    pruned = _with_verdicts(
        tree, StopReason.ERROR, found.as_leaf, found.as_split, nodes.stop == StopReason.ERROR
    )
    raised = replace(
        pruned,
        statistics=nodes.class_weights,
        column=nodes.column,
        threshold=nodes.threshold,
        raised_over=found.raised_over,
    )
    return raised.relinked(nodes.first_child, nodes.branches)


def _upwards(tree: Tree, leaf_cost: Floats, margin: float) -> tuple[Floats, Flags]:
    """From the bottom up, cut each split that costs `margin` more than a leaf. Returns its cost too."""
    cost, as_split = leaf_cost.copy(), np.full(len(tree), np.nan)
    cut, open_splits, protected = np.zeros(len(tree), bool), _open_splits(tree), protected_nodes(tree)
    for internal_nodes in reversed(tree.internal_nodes_by_level):
        as_split[internal_nodes] = np.where(
            open_splits[internal_nodes], tree.sum_over_children(cost, internal_nodes), np.nan
        )
        cut[internal_nodes] = (as_split[internal_nodes] - leaf_cost[internal_nodes] > margin) & ~protected[
            internal_nodes
        ]
        cost[internal_nodes] = np.where(
            open_splits[internal_nodes] & ~cut[internal_nodes],
            as_split[internal_nodes],
            leaf_cost[internal_nodes],
        )
    return as_split, cut


def by_cost_complexity(tree: Tree, alpha: float) -> Tree:
    """The subtree with the least sum, over its leaves, of rows times impurity plus `alpha`."""
    leaf_cost = tree.target.weighted_impurity(tree.statistics) + alpha
    as_split, cut = _upwards(tree, leaf_cost, -TIE)
    return _with_verdicts(
        tree, StopReason.COST_COMPLEXITY, np.where(np.isnan(as_split), np.nan, leaf_cost), as_split, cut
    )


def _right_as_leaf(tree: Tree, data: Data, validation: Ints) -> Floats:
    """The weight of validation rows that each node would get right as a leaf."""
    arrivals = route(tree, data.codes, validation, data.classes[validation]).arrivals
    return np.asarray(arrivals[np.arange(len(tree)), tree.prediction])


def by_reduced_error(tree: Tree, data: Data, validation: Ints, prune_ties: bool) -> Tree:
    """Bottom up, cut where validation accuracy rises. The numbers are the whole tree's right rows."""
    right = _right_as_leaf(tree, data, validation)
    cost_as_split, cut = _upwards(tree, -right, -TIE if prune_ties else TIE)
    change = right + cost_as_split
    order = np.concatenate([np.zeros(0, int), *reversed(tree.internal_nodes_by_level)])
    made = np.where(cut, change, 0.0)[order]
    as_split = np.full(len(tree), np.nan)
    as_split[order] = tree.sum_over_leaves(right)[0] + np.cumsum(made) - made
    return _with_verdicts(tree, StopReason.REDUCED_ERROR, as_split + change, as_split, cut)


def stop_early(tree: Tree, data: Data, validation: Ints) -> Tree:
    """Top down, keep a split only if it raises validation accuracy, as if growth had stopped there."""
    right, protected = _right_as_leaf(tree, data, validation), protected_nodes(tree)
    change, kept = np.full(len(tree), np.nan), np.zeros(len(tree), bool)
    for depth, internal_nodes in enumerate(tree.internal_nodes_by_level):
        reached = (tree.stop[internal_nodes] == StopReason.SPLIT) & (
            kept[tree.parent[internal_nodes]] | (depth == 0)
        )
        change[internal_nodes] = np.where(
            reached, tree.sum_over_children(right, internal_nodes) - right[internal_nodes], np.nan
        )
        kept[internal_nodes] = reached & ((change[internal_nodes] > TIE) | protected[internal_nodes])
    made = np.where(kept, change, 0.0)
    as_leaf = np.where(np.isnan(change), np.nan, right[0] + np.cumsum(made) - made)
    return _with_verdicts(
        tree, StopReason.STOPPED_EARLY, as_leaf, as_leaf + change, ~np.isnan(change) & ~kept
    )


def prune(tree: Tree, dataset: Dataset, growing: Ints, validation: Ints, params: TreeParams) -> Tree:
    data = dataset.data
    if ALGORITHMS[params.algorithm].j48_rules:
        tree = collapse(tree)
    if params.stop_early and len(validation):
        tree = stop_early(tree, data, validation)
    match in_force(params).prune:
        case "error":
            return by_estimated_errors(tree, data, growing, params.confidence, params.subtree_raising)
        case "reduced_error" if len(validation):
            return by_reduced_error(tree, data, validation, params.prune_ties)
        case "cost_complexity":
            return by_cost_complexity(tree, params.alpha)
        case _:
            return tree
