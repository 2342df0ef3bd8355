"""The one grower behind ID3, C4.5 and CART: stop, choose a split, partition, go on with the next level."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.kernels.growing.decisions import StopRules, stop_before_scoring
from gainly.core.kernels.layout import BRANCH, CODE
from gainly.core.learners.forcing import Forcing, LostChoice
from gainly.core.learners.levels import Batch, Levels
from gainly.core.learners.splitter import root_node, split_rules, splitter_for
from gainly.core.models.node_tests import as_members
from gainly.core.models.targets import Target, target_for_growing
from gainly.core.models.tree import Tree, splits_with_missing_apart
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.features import BinnedFeature
from gainly.core.recipe.parameters import TreeParams, forced_choices, in_force
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.lazy import cached_property
from gainly.core.support.progress import Progress
from gainly.core.support.tolerances import TIE


@dataclass(frozen=True, eq=False)
class GrownTree:
    """A tree before pruning, with the forced choices that could not be applied to it."""

    tree: Tree
    lost: tuple[LostChoice, ...]

    @cached_property
    def nbytes(self) -> int:
        return self.tree.nbytes

    @property
    def apparent_cases(self) -> Floats | None:
        """Each node's share of the cases to catch, if the learner judged it by more than its own rows."""
        return None


def _stop_rules(params: TreeParams, target: Target) -> StopRules:
    min_gain = params.min_gain or 0  # Under regression it is in the target's unit, and so is its tolerance.
    gain_unit = min_gain if target.is_regression and min_gain else 1
    return StopRules(
        is_regression=target.is_regression,
        tolerance=target.tolerance,
        most_purity=math.inf if params.purity is None else params.purity + TIE,
        most_depth=math.inf if params.max_depth is None else float(params.max_depth),
        least_weight=float(max(2 * (params.min_leaf or 0), params.min_split or 0)),
        least_gain=min_gain - TIE * gain_unit,
    )


def _with_every_missing_branch(tree: Tree, dataset: Dataset) -> Tree:
    """Send kept missing values to the largest child of each split that none of them reached in training."""
    # The extra last entry answers for leaves, whose column is -1.
    keeps_missing = np.array([*(feature.keeps_missing for feature in dataset.features), False])
    missing = tree.missing.copy()
    for node in np.flatnonzero(keeps_missing[tree.column] & (missing < 0)).tolist():
        missing[node] = tree.weight[tree.children(node)].argmax()
    return replace(tree, missing=missing)


def _placeable_values(dataset: Dataset, column: int) -> Flags:
    """Flag the values of an ordered column that follow their neighbour at a split that they did not reach."""
    feature = dataset.features[column]
    n_values = len(feature.values)
    if isinstance(feature, BinnedFeature):
        return np.ones(n_values, bool)
    return np.asarray(np.bincount(dataset.data.codes.of(column), minlength=n_values)[:n_values] == 0)


def _with_every_bin(tree: Tree, dataset: Dataset) -> Tree:
    """Put each bin that no training row brought to a split into a subset: that of its lower neighbour.

    A bin below all the others goes with the lowest. Bins that a split above has sent elsewhere stay unnamed.
    In an ordered category, the same goes for the values that no training row has at all.
    """
    if not len(tree.members):
        return tree
    # The extra last entry answers for leaves, whose column is -1.
    is_ordered = np.array([*(feature.is_ordered for feature in dataset.features), False])
    placeable = {
        column: _placeable_values(dataset, column)
        for column in set(tree.column[is_ordered[tree.column]].tolist())
    }
    subset = tree.subset.copy()
    added_members = []
    n_members = len(tree.members)
    branches_of_bins: dict[int, Ints] = {}  # by node, with -1 for a bin that cannot come there
    parent = tree.parent.tolist()
    column_of = tree.column.tolist()
    for node in np.flatnonzero(is_ordered[tree.column] & tree.has_subsets).tolist():
        n_bins = len(dataset.features[column_of[node]].values)
        ancestor = node
        while ancestor != 0 and column_of[parent[ancestor]] != column_of[node]:
            ancestor = parent[ancestor]
        can_come = np.ones(n_bins, bool)
        if ancestor != 0:
            split_above = parent[ancestor]  # the nearest one on the same column
            branch_towards_node = ancestor - tree.first_child[split_above]
            can_come = branches_of_bins[split_above] == branch_towards_node
        members = tree.members_at(node)
        is_bin = members[:, CODE] < n_bins  # and not the code for a missing value
        named = members[is_bin]
        neighbours = np.searchsorted(named[:, CODE], np.arange(n_bins), "right") - 1
        branches = named[np.maximum(neighbours, 0), BRANCH]
        branches_of_bins[node] = np.where(can_come, branches, -1)
        is_listed = can_come & placeable[column_of[node]]
        is_listed[named[:, CODE]] = True
        if is_listed.sum() > len(named):
            every_bin = as_members(np.flatnonzero(is_listed), branches[is_listed])
            completed = np.concatenate([every_bin, members[~is_bin]])
            added_members.append(completed)
            subset[node] = (n_members, n_members + len(completed))
            n_members += len(completed)
    if not added_members:
        return tree
    return replace(tree, subset=subset, members=np.concatenate([tree.members, *added_members]))


def with_every_value_placed(tree: Tree, dataset: Dataset) -> Tree:
    """Finish a grown tree: give a branch to the bins and missing values that no row brought to a split."""
    tree = _with_every_missing_branch(tree, dataset)
    tree = _with_every_bin(tree, dataset)
    has_missing_apart = splits_with_missing_apart(tree.tests, tree.branches, dataset.data.codes.n_values)
    return replace(tree, has_missing_apart=has_missing_apart)


def node_statistics(dataset: Dataset, rows: Ints, target: Target) -> Floats:
    """Sum the statistics of a node with these rows, as an array of one line."""
    one_group = np.zeros(len(rows), np.int64)
    return target.tally(dataset.outcomes[rows], one_group, 1, dataset.data.n_classes)


def grow(dataset: Dataset, rows: Ints, params: TreeParams, *, progress: Progress) -> GrownTree:
    """Grow a tree on some of the dataset's rows, all the nodes of one level at a time."""
    target = target_for_growing(params)
    params = in_force(params)
    splitter = splitter_for(dataset, split_rules(params))
    root = root_node(dataset, rows)
    statistics = node_statistics(dataset, rows, target)
    choices_at_root = [(0, choice) for choice in forced_choices(params)]
    levels = Levels(splitter, Batch(0, root, statistics, choices_at_root))
    forcing = Forcing(splitter, target)
    stop_rules = _stop_rules(params, target)
    total_weight = root.weights.sum()
    for batch in levels:
        share_done = 1 - batch.rows.weights.sum() / total_weight
        progress(share_done, msg("Growing level {level} of the tree", level=batch.depth + 1))
        stop = np.empty(len(batch.statistics), np.int64)
        stop_before_scoring(batch.statistics, batch.depth, stop_rules, stop)
        decisions = splitter.decide(batch.rows, stop, stop_rules.least_gain)
        decisions = forcing.overrule(decisions, batch.rows, batch.choices, batch.depth)
        choices_below = forcing.descend(decisions, batch.choices, batch.depth)
        levels.partition(batch, decisions, choices_below)
    return GrownTree(with_every_value_placed(levels.tree(target), dataset), tuple(forcing.lost))
