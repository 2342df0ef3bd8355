"""Pruning. Each method returns a new tree that records the two numbers it compared at each split."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from gainly.core import limits
from gainly.core.arrays import Flags, Floats, Ints
from gainly.core.information import information
from gainly.core.kernels.layout import TIE, Data, Nodes
from gainly.core.kernels.route import Estimates, Pessimism, prune_by_errors
from gainly.core.learning.routes import route, tested_columns
from gainly.core.learning.settings import pruning_of
from gainly.core.learning.splits import single_node
from gainly.core.learning.tree import Stop, Tree
from gainly.core.recipe import TreeRule

COLLAPSE_SLACK = 1e-3  # J48 drops a subtree that saves fewer training errors than this.


def pinned_nodes(tree: Tree) -> Flags:
    """Forced splits and the splits above them, which no method removes."""
    pinned = np.zeros(len(tree), bool)
    for node in np.flatnonzero(tree.forced & (tree.stop == Stop.SPLIT)):
        pinned[tree.lineage(int(node))] = True
    return pinned


def _judged(tree: Tree, judge: Stop, as_leaf: Floats, as_split: Floats, cut: Flags) -> Tree:
    """Record a method's numbers wherever `as_leaf` has one, and make leaves of the `cut` nodes."""
    weighed = ~np.isnan(as_leaf)
    return replace(
        tree,
        stop=np.where(cut, int(judge), tree.stop),
        judge=np.where(weighed, int(judge), tree.judge),
        as_leaf=np.where(weighed, as_leaf, tree.as_leaf),
        as_split=np.where(weighed, as_split, tree.as_split),
    )


def _open_splits(tree: Tree) -> Flags:
    return np.asarray(tree.live & (tree.stop == Stop.SPLIT))


def collapse(tree: Tree) -> Tree:
    """J48's first step: undo every split whose leaves make as many training errors as it would alone."""
    as_split = tree.sum_over_leaves(tree.errors)
    cut = _open_splits(tree) & ~pinned_nodes(tree) & (as_split >= tree.errors - COLLAPSE_SLACK)
    return _judged(tree, Stop.COLLAPSED, np.where(cut, tree.errors, np.nan), as_split, cut)


def by_estimated_errors(tree: Tree, data: Data, rows: Ints, confidence: float, raising: bool) -> Tree:
    """C4.5's error-based pruning. J48 holds the confidence in 32 bits, which can decide a close call."""
    rounded = np.float32(confidence)
    z = NormalDist().inv_cdf(float(1 - rounded)) if rounded <= 0.5 else 0.0
    nodes = Nodes._make(array.copy() for array in tree.nodes)
    found = Estimates(np.full(len(tree), np.nan), np.full(len(tree), np.nan), tree.raised_over.copy())
    complete = np.ones(len(data.classes), bool)
    for column in tested_columns(tree):
        complete &= data.codes.of(column) != int(data.codes.n_values[column])
    rule = Pessimism(float(rounded), z, raising, int(Stop.ERROR), complete)
    try:
        prune_by_errors(data, nodes, pinned_nodes(tree), single_node(rows), rule, found)
    except OverflowError as error:
        raise limits.ROW_FRAGMENTS.error("The tree") from error
    judged = _judged(tree, Stop.ERROR, found.as_leaf, found.as_split, nodes.stop == Stop.ERROR)
    raised = replace(
        judged,
        class_weights=nodes.class_weights,
        column=nodes.column,
        threshold=nodes.threshold,
        raised_over=found.raised_over,
    )
    return raised.relinked(nodes.first_child, nodes.branches)


def _upwards(tree: Tree, leaf_cost: Floats, margin: float) -> tuple[Floats, Flags]:
    """From the bottom up, cut each split that costs `margin` more than a leaf. Returns its cost too."""
    cost, as_split = leaf_cost.copy(), np.full(len(tree), np.nan)
    cut, open_splits, pinned = np.zeros(len(tree), bool), _open_splits(tree), pinned_nodes(tree)
    for forks in reversed(tree.forks_by_level):
        as_split[forks] = np.where(open_splits[forks], tree.sum_over_children(cost, forks), np.nan)
        cut[forks] = (as_split[forks] - leaf_cost[forks] > margin) & ~pinned[forks]
        cost[forks] = np.where(open_splits[forks] & ~cut[forks], as_split[forks], leaf_cost[forks])
    return as_split, cut


def by_cost_complexity(tree: Tree, alpha: float) -> Tree:
    """The subtree with the least sum, over its leaves, of rows times entropy plus `alpha`."""
    leaf_cost = information(tree.class_weights) + alpha
    as_split, cut = _upwards(tree, leaf_cost, -TIE)
    return _judged(tree, Stop.COST_COMPLEXITY, np.where(np.isnan(as_split), np.nan, leaf_cost), as_split, cut)


def _right_as_leaf(tree: Tree, data: Data, validation: Ints) -> Floats:
    """The weight of validation rows that each node would get right as a leaf."""
    arrivals = route(tree, data.codes, validation, data.classes[validation]).arrivals
    return np.asarray(arrivals[np.arange(len(tree)), tree.prediction])


def by_reduced_error(tree: Tree, data: Data, validation: Ints, prune_ties: bool) -> Tree:
    """Bottom up, cut where validation accuracy rises. The numbers are the whole tree's right rows."""
    right = _right_as_leaf(tree, data, validation)
    cost_as_split, cut = _upwards(tree, -right, -TIE if prune_ties else TIE)
    change = right + cost_as_split
    order = np.concatenate([np.zeros(0, int), *reversed(tree.forks_by_level)])
    made = np.where(cut, change, 0.0)[order]
    as_split = np.full(len(tree), np.nan)
    as_split[order] = tree.sum_over_leaves(right)[0] + np.cumsum(made) - made
    return _judged(tree, Stop.REDUCED_ERROR, as_split + change, as_split, cut)


def stop_early(tree: Tree, data: Data, validation: Ints) -> Tree:
    """Top down, keep a split only if it raises validation accuracy, as if growth had stopped there."""
    right, pinned = _right_as_leaf(tree, data, validation), pinned_nodes(tree)
    change, kept = np.full(len(tree), np.nan), np.zeros(len(tree), bool)
    for depth, forks in enumerate(tree.forks_by_level):
        reached = (tree.stop[forks] == Stop.SPLIT) & (kept[tree.parent[forks]] | (depth == 0))
        change[forks] = np.where(reached, tree.sum_over_children(right, forks) - right[forks], np.nan)
        kept[forks] = reached & ((change[forks] > TIE) | pinned[forks])
    made = np.where(kept, change, 0.0)
    as_leaf = np.where(np.isnan(change), np.nan, right[0] + np.cumsum(made) - made)
    return _judged(tree, Stop.STOPPED_EARLY, as_leaf, as_leaf + change, ~np.isnan(change) & ~kept)


def prune(tree: Tree, data: Data, growing: Ints, validation: Ints, rule: TreeRule) -> Tree:
    if rule.algorithm == "c45":
        tree = collapse(tree)
    if rule.stop_early and len(validation):
        tree = stop_early(tree, data, validation)
    match pruning_of(rule):
        case "error":
            return by_estimated_errors(tree, data, growing, rule.confidence, rule.subtree_raising)
        case "reduced_error" if len(validation):
            return by_reduced_error(tree, data, validation, rule.prune_ties)
        case "cost_complexity":
            return by_cost_complexity(tree, rule.alpha)
        case _:
            return tree
