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
from gainly.core.models.targets import Target, target_under
from gainly.core.models.tree import Tree, splits_with_missing_apart
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.features import BinnedFeature
from gainly.core.recipe.parameters import TreeParams, forced_choices, in_force
from gainly.core.support.arrays import Ints
from gainly.core.support.lazy import cached_property
from gainly.core.support.progress import Progress
from gainly.core.support.tolerances import TIE


@dataclass(frozen=True, eq=False)
class GrownTree:
    tree: Tree
    lost: tuple[LostChoice, ...]

    @cached_property
    def nbytes(self) -> int:
        return self.tree.nbytes


def _stop_rules(params: TreeParams, target: Target) -> StopRules:
    min_gain = params.min_gain or 0  # Under regression it is in the target's unit, and so is its tolerance.
    return StopRules(
        is_regression=target.is_regression,
        tolerance=target.tolerance,
        most_purity=math.inf if params.purity is None else params.purity + TIE,
        most_depth=math.inf if params.max_depth is None else float(params.max_depth),
        least_weight=float(max(2 * (params.min_leaf or 0), params.min_split or 0)),
        least_gain=min_gain - TIE * (min_gain if target.is_regression and min_gain else 1),
    )


def _with_every_missing_branch(tree: Tree, dataset: Dataset) -> Tree:
    """Send kept missing values to the largest child of each split that none of them reached in training."""
    keeps = np.array([*(feature.keeps_missing for feature in dataset.features), False])
    missing = tree.missing.copy()
    for node in np.flatnonzero(keeps[tree.column] & (missing < 0)).tolist():
        missing[node] = tree.weight[tree.children(node)].argmax()
    return replace(tree, missing=missing)


def _with_every_bin(tree: Tree, dataset: Dataset) -> Tree:
    """Put each bin that no training row brought to a split into a subset: that of its lower neighbour.

    A bin below all the others goes with the lowest. Bins that a split above has sent elsewhere stay unnamed.
    """
    if not len(tree.members):
        return tree
    is_binned = np.array([*(isinstance(feature, BinnedFeature) for feature in dataset.features), False])
    subset = tree.subset.copy()
    added = []
    n_members = len(tree.members)
    branches_of_bins: dict[int, Ints] = {}  # by node, with -1 for a bin that cannot come there
    parent = tree.parent.tolist()
    column_of = tree.column.tolist()
    for node in np.flatnonzero(is_binned[tree.column] & tree.has_subsets).tolist():
        n_bins = len(dataset.features[column_of[node]].values)
        below = node
        while below and column_of[parent[below]] != column_of[node]:
            below = parent[below]
        can_come = np.ones(n_bins, bool)
        if below:  # Its parent is the nearest split above on the same column.
            can_come = branches_of_bins[parent[below]] == below - tree.first_child[parent[below]]
        members = tree.members_at(node)
        is_bin = members[:, CODE] < n_bins
        named = members[is_bin]
        neighbours = np.searchsorted(named[:, CODE], np.arange(n_bins), "right") - 1
        branches = named[np.maximum(neighbours, 0), BRANCH]
        branches_of_bins[node] = np.where(can_come, branches, -1)
        if can_come.sum() > len(named):
            every_bin = as_members(np.flatnonzero(can_come), branches[can_come])
            added.append(np.concatenate([every_bin, members[~is_bin]]))
            subset[node] = (n_members, n_members + len(added[-1]))
            n_members += len(added[-1])
    return replace(tree, subset=subset, members=np.concatenate([tree.members, *added])) if added else tree


def grow(dataset: Dataset, rows: Ints, params: TreeParams, *, progress: Progress) -> GrownTree:
    """Grow a tree on some of the dataset's rows, all the nodes of one level at a time."""
    params, target = in_force(params), target_under(params)
    splitter = splitter_for(dataset, split_rules(params))
    root = root_node(dataset, rows)
    statistics = target.tally(
        dataset.outcomes[rows], np.zeros(len(rows), np.int64), 1, dataset.data.n_classes
    )
    levels = Levels(splitter, Batch(0, root, statistics, [(0, choice) for choice in forced_choices(params)]))
    forcing = Forcing(splitter, target)
    limits = _stop_rules(params, target)
    total = root.weights.sum()
    for nodes in levels:
        progress(
            1 - nodes.rows.weights.sum() / total,
            msg("Growing level {level} of the tree", level=nodes.depth + 1),
        )
        stop_before_scoring(
            nodes.statistics, nodes.depth, limits, stop := np.empty(len(nodes.statistics), np.int64)
        )
        decisions = splitter.decide(nodes.rows, stop, limits.least_gain)
        forcing.overrule(decisions, nodes.rows, nodes.choices, nodes.depth)
        levels.partition(nodes, decisions, forcing.descend(decisions, nodes.choices, nodes.depth))
    tree = _with_every_bin(_with_every_missing_branch(levels.tree(target), dataset), dataset)
    has_missing_apart = splits_with_missing_apart(tree.tests, tree.branches, dataset.data.codes.n_values)
    return GrownTree(replace(tree, has_missing_apart=has_missing_apart), tuple(forcing.lost))
