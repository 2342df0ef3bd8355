"""The one grower behind ID3, C4.5 and CART: stop, choose a split, partition, go on with the next level."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.kernels.growing.decisions import StopRules, stop_before_scoring
from gainly.core.learners.forcing import Forcing, LostChoice
from gainly.core.learners.levels import Batch, Levels
from gainly.core.learners.splitter import root_node, split_rules, splitter_for
from gainly.core.models.targets import Target, target_under
from gainly.core.models.tree import Tree, splits_of_known_against_missing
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
    """A bin that no training row brought to a two-way split goes with its neighbour, the lower of two."""
    if not len(tree.members):
        return tree
    is_binned = np.array([*(isinstance(feature, BinnedFeature) for feature in dataset.features), False])
    nodes = np.flatnonzero(is_binned[tree.column] & (tree.subset[:, 1] > tree.subset[:, 0]))
    subset = tree.subset.copy()
    members = [tree.members]
    sides_at: dict[int, Ints] = {}
    parent = tree.parent.tolist()
    column_of = tree.column.tolist()
    end = len(tree.members)
    for node in nodes.tolist():
        n_bins = len(dataset.features[column_of[node]].values)
        below = node
        above = parent[node]
        while below and column_of[above] != column_of[node]:
            below, above = above, parent[above]
        can_come = sides_at[above] == below - tree.first_child[above] if below else np.ones(n_bins, bool)
        named = tree.members[slice(*tree.subset[node])]
        known = np.sort(named[named >> 1 < n_bins])
        sides = known[np.maximum(np.searchsorted(known >> 1, np.arange(n_bins), "right") - 1, 0)] & 1
        sides_at[node] = np.where(can_come, sides, -1)
        if can_come.sum() > len(known):
            members.append(
                np.concatenate([2 * np.flatnonzero(can_come) + sides[can_come], named[len(known) :]])
            )
            subset[node] = (end, end + len(members[-1]))
            end = end + len(members[-1])
    return replace(tree, subset=subset, members=np.concatenate(members)) if members[1:] else tree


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
    asks_if_known = splits_of_known_against_missing(tree.tests, dataset.data.codes.n_values)
    return GrownTree(replace(tree, asks_if_known=asks_if_known), tuple(forcing.lost))
