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
from gainly.core.models.targets import Target, target_for_growing
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.parameters import TreeParams, in_force
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import CART_TIE, TIE

COLLAPSE_SLACK = 1e-3  # J48 drops a subtree that saves fewer training errors than this.


def _with_verdicts(tree: Tree, pruned_by: StopReason, as_leaf: Floats, as_split: Floats, cut: Flags) -> Tree:
    """Record a pruning method's two numbers for each node that it weighed, and make leaves of those `cut`.

    `as_leaf` is NaN at the nodes that it did not weigh.
    """
    weighed = ~np.isnan(as_leaf)
    return replace(
        tree,
        stop=np.where(cut, int(pruned_by), tree.stop),
        pruned_by=np.where(weighed, int(pruned_by), tree.pruned_by),
        as_leaf=np.where(weighed, as_leaf, tree.as_leaf),
        as_split=np.where(weighed, as_split, tree.as_split),
    )


def _loss_tolerance(tree: Tree) -> float:
    """Give the difference below which two of this tree's losses are equal, whatever the target's unit."""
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
    # The kernel changes these arrays in place.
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
    estimates = Estimates(np.full(len(tree), np.nan), np.full(len(tree), np.nan), tree.raised_over.copy())
    complete = np.ones(len(data.classes), bool)
    for column in tree.tested_columns:
        complete &= data.codes.of(column) != int(data.codes.n_values[column])
    # A raised subtree gets further rows, whose values its subsets might not name. Forced splits stay put.
    raising = raising and not np.any(tree.has_subsets & ~tree.forced)
    rule = ErrorPruning(float(rounded), z, raising, complete)
    work = sharing_for(len(root.rows), int(tree.branches.max()))
    prune_by_errors(data, nodes, tree.live, protected_nodes(tree), root, rule, work, estimates)
    pruned = _with_verdicts(
        tree, StopReason.ERROR, estimates.as_leaf, estimates.as_split, nodes.stop == StopReason.ERROR
    )
    with_raised_tests = replace(
        pruned,
        statistics=nodes.statistics,
        column=tests.column,
        thresholds=tests.thresholds,
        missing=tests.missing,
        raised_over=estimates.raised_over,
    )
    return with_raised_tests.relinked(nodes.first_child, nodes.branches)


def _cuts_from_the_bottom(tree: Tree, leaf_cost: Floats, margin: float) -> tuple[Floats, Flags]:
    """From the bottom up, mark each split whose subtree costs over `margin` more than a leaf would.

    Return each split's cost with its pruned subtree, which is NaN at other nodes, and the marks. A margin
    below zero also cuts the ties.
    """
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
    """Prune to the subtree with the least sum, over its leaves, of rows times impurity plus `alpha`."""
    leaf_cost = tree.target.weighted_impurity(tree.statistics) + alpha
    as_split, cut = _cuts_from_the_bottom(tree, leaf_cost, -_loss_tolerance(tree))
    as_leaf = np.where(np.isnan(as_split), np.nan, leaf_cost)
    return _with_verdicts(tree, StopReason.COST_COMPLEXITY, as_leaf, as_split, cut)


def by_cp(tree: Tree, cp: float) -> Tree:
    """Prune by rpart's rule: the least total loss, plus `cp` times the root's loss for each leaf."""
    leaf_cost = tree.loss + cp * tree.loss[0]
    margin = -CART_TIE * tree.loss[0] - np.finfo(float).tiny  # below zero even if the root has no loss
    as_split, cut = _cuts_from_the_bottom(tree, leaf_cost, margin)
    as_leaf = np.where(np.isnan(as_split), np.nan, leaf_cost)
    return _with_verdicts(tree, StopReason.CP, as_leaf, as_split, cut)


def to_size(tree: Tree, most_leaves: int, loss: Floats) -> Tree:
    """Prune to the subtree of least loss within `most_leaves`. `loss` is that of each node as a leaf."""
    cut = cuts_for_size(tree, most_leaves, loss)
    as_leaf = np.where(cut, loss, np.nan)
    return _with_verdicts(tree, StopReason.MAX_LEAVES, as_leaf, tree.sum_over_leaves(loss), cut)


def _merit_as_leaf(tree: Tree, dataset: Dataset, validation: Ints) -> Floats:
    """Score each node as a leaf on the validation rows. More is better.

    The score is the weight of the rows that it gets right or, under costs or regression, minus their loss.
    """
    send = partial(route, tree, dataset.data.codes, validation)
    outcomes = dataset.outcomes[validation]
    if not tree.target.counts_hits:
        return -losses_as_leaves(tree, send, outcomes)
    arrivals = send(Tally(outcomes.classes, outcomes.row_weights)).arrivals
    return np.asarray(arrivals[np.arange(len(tree)), tree.prediction])


def by_reduced_error(tree: Tree, dataset: Dataset, validation: Ints, prune_ties: bool) -> Tree:
    """From the bottom up, cut each split without which the tree does better on the validation rows.

    The two numbers recorded at a split are the whole tree's merit at that step, without the split and with
    it.
    """
    merit = _merit_as_leaf(tree, dataset, validation)
    tolerance = _loss_tolerance(tree)
    cost_as_split, cut = _cuts_from_the_bottom(tree, -merit, -tolerance if prune_ties else tolerance)
    gain_if_cut = merit + cost_as_split
    bottom_up = np.concatenate([np.zeros(0, int), *reversed(tree.internal_nodes_by_level)])
    gains_made = np.where(cut, gain_if_cut, 0.0)[bottom_up]
    as_split = np.full(len(tree), np.nan)
    as_split[bottom_up] = tree.sum_over_leaves(merit)[0] + np.cumsum(gains_made) - gains_made
    return _with_verdicts(tree, StopReason.REDUCED_ERROR, as_split + gain_if_cut, as_split, cut)


def stop_early(tree: Tree, dataset: Dataset, validation: Ints) -> Tree:
    """Top down, keep a split only if it raises validation accuracy, as if growth had stopped there."""
    merit = _merit_as_leaf(tree, dataset, validation)
    protected = protected_nodes(tree)
    gain = np.full(len(tree), np.nan)
    kept = np.zeros(len(tree), bool)
    for depth, parents in enumerate(tree.internal_nodes_by_level):
        reached = (tree.stop[parents] == StopReason.SPLIT) & (kept[tree.parent[parents]] | (depth == 0))
        gain[parents] = np.where(reached, tree.sum_over_children(merit, parents) - merit[parents], np.nan)
        kept[parents] = reached & ((gain[parents] > _loss_tolerance(tree)) | protected[parents])
    gains_made = np.where(kept, gain, 0.0)
    # The numbers that are recorded are the whole tree's merit, given the splits that were kept earlier.
    as_leaf = np.where(np.isnan(gain), np.nan, merit[0] + np.cumsum(gains_made) - gains_made)
    cut = ~np.isnan(gain) & ~kept
    return _with_verdicts(tree, StopReason.STOPPED_EARLY, as_leaf, as_leaf + gain, cut)


def _by_chosen_method(
    tree: Tree, dataset: Dataset, growing: Ints, validation: Ints, params: TreeParams
) -> Tree:
    """Prune by the method that `params.prune` names. Cutting to a size, also by impurity, comes later."""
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
    """Give the target whose loss shapes a tree: with costs if the algorithm minds them, and no threshold."""
    if ALGORITHMS[params.algorithm].minds_costs:
        return replace(target, threshold=None)
    return target_for_growing(params)


def with_loss_target(tree: Tree, params: TreeParams, target: Target) -> Tree:
    """Give the tree the target of `loss_target`, so that its `loss` is the one that pruning goes by."""
    return replace(tree, target=loss_target(params, target))


def prune(
    tree: Tree, dataset: Dataset, growing: Ints, validation: Ints, params: TreeParams, target: Target
) -> Tree:
    """Apply in turn each kind of pruning that `params` ask for. The result predicts by `target`."""
    tree = with_loss_target(tree, params, target)
    params = in_force(params)
    by_impurity = params.prune == "impurity"
    # When a tree is cut to a size by impurity, a split that saves no error can still improve a ranking.
    if ALGORITHMS[params.algorithm].j48_rules and not (by_impurity and params.max_leaves):
        tree = collapse(tree)
    if params.stop_early and len(validation):
        tree = stop_early(tree, dataset, validation)
    tree = _by_chosen_method(tree, dataset, growing, validation, params)
    if params.max_leaves and tree.n_leaves > params.max_leaves:
        loss = tree.target.weighted_impurity(tree.statistics) if by_impurity else tree.loss
        tree = to_size(tree, params.max_leaves, loss)
    return replace(tree, target=target)
