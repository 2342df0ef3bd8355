"""Pruning. Each method returns a new tree that records the two numbers it compared at each split."""

from dataclasses import replace
from functools import partial
from statistics import NormalDist

import numpy as np

from gainly.core.kernels.growing.partition import sharing_for
from gainly.core.kernels.growing.prune import ErrorPruning, Estimates, prune_by_errors
from gainly.core.kernels.layout import Data, Frontier, Nodes
from gainly.core.kernels.route import Tally
from gainly.core.learners.splitter import root_node
from gainly.core.learners.subtrees import cuts_for_size, open_splits, protected_nodes
from gainly.core.models.routes import losses_as_leaves, route
from gainly.core.models.targets import Target, target_under
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.parameters import TreeParams, in_force
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import CART_TIE, TIE

COLLAPSE_SLACK = 1e-3  # J48 drops a subtree that saves fewer training errors than this.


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


def _tie(tree: Tree) -> float:
    """Two losses that differ by less than this are equal, whatever the target's unit."""
    return TIE * tree.loss_unit


def collapse(tree: Tree) -> Tree:
    """J48's first step: undo every split whose leaves make as many training errors as it would alone."""
    as_split = tree.sum_over_leaves(tree.errors)
    cut = open_splits(tree) & ~protected_nodes(tree) & (as_split >= tree.errors - COLLAPSE_SLACK)
    return _with_verdicts(tree, StopReason.COLLAPSED, np.where(cut, tree.errors, np.nan), as_split, cut)


def by_estimated_errors(tree: Tree, data: Data, root: Frontier, confidence: float, raising: bool) -> Tree:
    """Prune by C4.5's estimated errors. J48 holds the confidence in 32 bits, which can decide close calls."""
    rounded = np.float32(confidence)
    z = NormalDist().inv_cdf(float(1 - rounded)) if rounded <= 0.5 else 0.0
    tests = tree.tests._replace(
        column=tree.column.copy(), thresholds=tree.thresholds.copy(), missing=tree.missing.copy()
    )
    nodes = Nodes(
        tree.statistics.copy(),
        tests,
        tree.others,
        tree.first_child.copy(),
        tree.branches.copy(),
        tree.stop.copy(),
    )
    found = Estimates(np.full(len(tree), np.nan), np.full(len(tree), np.nan), tree.raised_over.copy())
    complete = np.ones(len(data.classes), bool)
    for column in tree.tested_columns:
        complete &= data.codes.of(column) != int(data.codes.n_values[column])
    # A raised subtree gets further rows, whose values its subsets might not name. Forced splits stay put.
    raising = raising and not np.any(tree.has_subsets & ~tree.forced)
    rule = ErrorPruning(float(rounded), z, raising, complete)
    work = sharing_for(len(root.rows), int(tree.branches.max()))
    prune_by_errors(data, nodes, tree.live, protected_nodes(tree), root, rule, work, found)
    pruned = _with_verdicts(
        tree, StopReason.ERROR, found.as_leaf, found.as_split, nodes.stop == StopReason.ERROR
    )
    raised = replace(
        pruned,
        statistics=nodes.statistics,
        column=tests.column,
        thresholds=tests.thresholds,
        missing=tests.missing,
        raised_over=found.raised_over,
    )
    return raised.relinked(nodes.first_child, nodes.branches)


def _upwards(tree: Tree, leaf_cost: Floats, margin: float) -> tuple[Floats, Flags]:
    """From the bottom up, cut each split that costs `margin` more than a leaf. Returns its cost too."""
    cost = leaf_cost.copy()
    as_split = np.full(len(tree), np.nan)
    cut = np.zeros(len(tree), bool)
    is_open = open_splits(tree)
    protected = protected_nodes(tree)
    for parents in reversed(tree.internal_nodes_by_level):
        as_split[parents] = np.where(is_open[parents], tree.sum_over_children(cost, parents), np.nan)
        cut[parents] = (as_split[parents] - leaf_cost[parents] > margin) & ~protected[parents]
        cost[parents] = np.where(
            is_open[parents] & ~cut[parents],
            as_split[parents],
            leaf_cost[parents],
        )
    return as_split, cut


def by_cost_complexity(tree: Tree, alpha: float) -> Tree:
    """The subtree with the least sum, over its leaves, of rows times impurity plus `alpha`."""
    leaf_cost = tree.target.weighted_impurity(tree.statistics) + alpha
    as_split, cut = _upwards(tree, leaf_cost, -_tie(tree))
    return _with_verdicts(
        tree, StopReason.COST_COMPLEXITY, np.where(np.isnan(as_split), np.nan, leaf_cost), as_split, cut
    )


def by_cp(tree: Tree, cp: float) -> Tree:
    """Prune by rpart's rule: the least total loss, plus `cp` times the root's loss for each leaf."""
    leaf_cost = tree.loss + cp * tree.loss[0]
    as_split, cut = _upwards(tree, leaf_cost, -CART_TIE * tree.loss[0] - np.finfo(float).tiny)
    return _with_verdicts(tree, StopReason.CP, np.where(np.isnan(as_split), np.nan, leaf_cost), as_split, cut)


def to_size(tree: Tree, most_leaves: int, loss: Floats) -> Tree:
    cut = cuts_for_size(tree, most_leaves, loss)
    return _with_verdicts(
        tree, StopReason.MAX_LEAVES, np.where(cut, loss, np.nan), tree.sum_over_leaves(loss), cut
    )


def _merit_as_leaf(tree: Tree, dataset: Dataset, validation: Ints) -> Floats:
    """The weight of validation rows that each node would get right as a leaf, or minus their loss."""
    send = partial(route, tree, dataset.data.codes, validation)
    outcomes = dataset.outcomes[validation]
    if not tree.target.counts_hits:
        return -losses_as_leaves(tree, send, outcomes)
    arrivals = send(Tally(outcomes.classes, outcomes.row_weights)).arrivals
    return np.asarray(arrivals[np.arange(len(tree)), tree.prediction])


def by_reduced_error(tree: Tree, dataset: Dataset, validation: Ints, prune_ties: bool) -> Tree:
    """Bottom up, cut where validation accuracy rises. The numbers are the whole tree's right rows."""
    right = _merit_as_leaf(tree, dataset, validation)
    cost_as_split, cut = _upwards(tree, -right, -_tie(tree) if prune_ties else _tie(tree))
    change = right + cost_as_split
    order = np.concatenate([np.zeros(0, int), *reversed(tree.internal_nodes_by_level)])
    made = np.where(cut, change, 0.0)[order]
    as_split = np.full(len(tree), np.nan)
    as_split[order] = tree.sum_over_leaves(right)[0] + np.cumsum(made) - made
    return _with_verdicts(tree, StopReason.REDUCED_ERROR, as_split + change, as_split, cut)


def stop_early(tree: Tree, dataset: Dataset, validation: Ints) -> Tree:
    """Top down, keep a split only if it raises validation accuracy, as if growth had stopped there."""
    right = _merit_as_leaf(tree, dataset, validation)
    protected = protected_nodes(tree)
    change = np.full(len(tree), np.nan)
    kept = np.zeros(len(tree), bool)
    for depth, parents in enumerate(tree.internal_nodes_by_level):
        reached = (tree.stop[parents] == StopReason.SPLIT) & (kept[tree.parent[parents]] | (depth == 0))
        change[parents] = np.where(reached, tree.sum_over_children(right, parents) - right[parents], np.nan)
        kept[parents] = reached & ((change[parents] > _tie(tree)) | protected[parents])
    made = np.where(kept, change, 0.0)
    as_leaf = np.where(np.isnan(change), np.nan, right[0] + np.cumsum(made) - made)
    return _with_verdicts(
        tree, StopReason.STOPPED_EARLY, as_leaf, as_leaf + change, ~np.isnan(change) & ~kept
    )


def _by_its_method(tree: Tree, dataset: Dataset, growing: Ints, validation: Ints, params: TreeParams) -> Tree:
    match params.prune:
        case "error":
            root = root_node(dataset, growing)
            return by_estimated_errors(tree, dataset.data, root, params.confidence, params.subtree_raising)
        case "reduced_error" if len(validation):
            return by_reduced_error(tree, dataset, validation, params.prune_ties)
        case "cost_complexity":
            return by_cost_complexity(tree, params.alpha)
        case "cp":
            return by_cp(tree, params.cp)
    return tree


def loss_target(params: TreeParams, target: Target) -> Target:
    """The target that shapes a tree. Costs count if the algorithm minds them, and a threshold never does."""
    return (
        replace(target, threshold=None) if ALGORITHMS[params.algorithm].minds_costs else target_under(params)
    )


def priced(tree: Tree, params: TreeParams, target: Target) -> Tree:
    return replace(tree, target=loss_target(params, target))


def prune(
    tree: Tree, dataset: Dataset, growing: Ints, validation: Ints, params: TreeParams, target: Target
) -> Tree:
    tree = priced(tree, params, target)
    params = in_force(params)
    by_impurity = params.prune == "impurity"
    # When a tree is cut to a size by impurity, a split that saves no error can still improve a ranking.
    if ALGORITHMS[params.algorithm].j48_rules and not (by_impurity and params.max_leaves):
        tree = collapse(tree)
    if params.stop_early and len(validation):
        tree = stop_early(tree, dataset, validation)
    tree = _by_its_method(tree, dataset, growing, validation, params)
    if params.max_leaves and tree.n_leaves > params.max_leaves:
        tree = to_size(
            tree,
            params.max_leaves,
            tree.target.weighted_impurity(tree.statistics) if by_impurity else tree.loss,
        )
    return replace(tree, target=target)
