"""The one grower behind ID3, C4.5 and CART: stop, choose a split, partition, go on with the next level."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.kernels.layout import Frontier
from gainly.core.learners.forcing import Decisions, Forcing, LostChoice
from gainly.core.learners.levels import Batch, Levels
from gainly.core.learners.splitter import Splitter, root_node, split_rules, splitter_for
from gainly.core.models.targets import Target, target_under
from gainly.core.models.tree import StopReason, Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.parameters import TreeParams, in_force
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.lazy import cached_property
from gainly.core.support.progress import Progress
from gainly.core.support.tolerances import EPSILON, TIE


@dataclass(frozen=True, eq=False)
class GrownTree:
    tree: Tree
    lost: tuple[LostChoice, ...]

    @cached_property
    def nbytes(self) -> int:
        return self.tree.nbytes


def _first_that_holds(reasons: dict[StopReason, Flags], stop: Ints) -> Ints:
    """Give each node that has no reason to stop yet the first one that holds for it."""
    for reason, holds in reasons.items():
        stop = np.where(stop, stop, holds * reason.value)
    return stop


def _reasons_to_stop(target: Target, statistics: Floats, depth: int, params: TreeParams) -> Ints:
    """What makes each node a leaf before any column is looked at; SPLIT where nothing does."""
    weight, least = target.weight(statistics), max(2 * (params.min_leaf or 0), params.min_split or 0)
    reasons = {
        StopReason.EMPTY: weight < EPSILON,
        StopReason.PURE: target.is_pure(statistics),
        StopReason.PURITY: target.purity(statistics)
        > (math.inf if params.purity is None else params.purity + TIE),
        StopReason.DEPTH: np.full(len(weight), params.max_depth is not None and depth >= params.max_depth),
        StopReason.TOO_FEW_ROWS: least - weight > target.tolerance,
    }
    return _first_that_holds(reasons, np.zeros(len(weight), np.int64))


def _choose_splits(splitter: Splitter, level: Frontier, stop: Ints, params: TreeParams) -> Decisions:
    best_splits = splitter.best_splits(level, np.flatnonzero(stop == StopReason.SPLIT))
    reasons = {
        StopReason.NO_CANDIDATE: best_splits.candidates == 0,
        StopReason.NO_GAIN: best_splits.column < 0,
        StopReason.MIN_GAIN: best_splits.gain < (params.min_gain or 0) - TIE,
    }
    stop = _first_that_holds(reasons, stop)
    column, threshold = np.where(stop, -1, best_splits.column), np.full(len(stop), np.nan)
    cut = np.flatnonzero((column >= 0) & (best_splits.below >= 0))
    threshold[cut] = splitter.thresholds(column[cut], best_splits.below[cut], best_splits.above[cut])
    tests = splitter.tests(column, threshold, level.start[:-1], best_splits.n_members, best_splits.members)
    return Decisions(tests, stop, np.zeros(len(stop), bool))


def _with_every_missing_branch(tree: Tree, dataset: Dataset) -> Tree:
    """Send kept missing values to the largest child of each split that none of them reached in training."""
    keeps = np.array([*(feature.keeps_missing for feature in dataset.features), False])
    missing = tree.missing.copy()
    for node in np.flatnonzero(keeps[tree.column] & (missing < 0)).tolist():
        missing[node] = tree.weight[tree.children(node)].argmax()
    return replace(tree, missing=missing)


def grow(dataset: Dataset, rows: Ints, params: TreeParams, *, progress: Progress) -> GrownTree:
    """Grow a tree on some of the dataset's rows, all the nodes of one level at a time."""
    params, target = in_force(params), target_under(params)
    splitter, root = splitter_for(dataset, split_rules(params)), root_node(dataset, rows)
    statistics = target.tally(
        dataset.outcomes[rows], np.zeros(len(rows), np.int64), 1, dataset.data.n_classes
    )
    levels = Levels(splitter, Batch(0, root, statistics, [(0, choice) for choice in params.forced]))
    forcing, total = Forcing(splitter, target), root.weights.sum()
    for nodes in levels:
        progress(
            1 - nodes.rows.weights.sum() / total,
            msg("Growing level {level} of the tree", level=nodes.depth + 1),
        )
        stop = _reasons_to_stop(target, nodes.statistics, nodes.depth, params)
        decisions = _choose_splits(splitter, nodes.rows, stop, params)
        forcing.overrule(decisions, nodes.rows, nodes.choices, nodes.depth)
        branches = splitter.n_branches(decisions.tests)
        levels.partition(
            nodes, decisions, branches, forcing.descend(decisions, branches, nodes.choices, nodes.depth)
        )
    return GrownTree(_with_every_missing_branch(levels.tree(target), dataset), tuple(forcing.lost))
