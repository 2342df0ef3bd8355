"""The one grower behind ID3 and C4.5: stop, choose a split, partition, and go on with the next level."""

from dataclasses import dataclass

import numpy as np

from gainly.core.kernels.layout import Frontier, SplitRules
from gainly.core.kernels.route import split_frontier
from gainly.core.learners.forcing import Decisions, Forcing, LostChoice
from gainly.core.learners.splitter import Splitter, single_node, split_rules
from gainly.core.models.targets import ClassTarget
from gainly.core.models.tree import StopReason, Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.parameters import TreeParams
from gainly.core.support import limits
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.messages import msg
from gainly.core.support.progress import Progress
from gainly.core.support.tolerances import EPSILON, TIE


@dataclass(frozen=True, eq=False)
class GrownTree:
    tree: Tree
    lost: tuple[LostChoice, ...]

    @property
    def nbytes(self) -> int:
        return self.tree.nbytes


def _first_that_holds(reasons: dict[StopReason, Flags], stop: Ints) -> Ints:
    """Give each node that has no reason to stop yet the first one that holds for it."""
    for reason, holds in reasons.items():
        stop = np.where(stop, stop, holds * reason.value)
    return stop


def _reasons_to_stop(class_weights: Floats, depth: int, params: TreeParams, rules: SplitRules) -> Ints:
    """What makes each node a leaf before any column is looked at; SPLIT where nothing does."""
    weight, majority = class_weights.sum(axis=1), class_weights.max(axis=1)
    reasons = {
        StopReason.EMPTY: weight < EPSILON,
        StopReason.PURE: weight - majority < rules.tolerance,
        StopReason.PURITY: majority > (1 if params.purity is None else params.purity + TIE) * weight,
        StopReason.DEPTH: np.full(len(weight), params.max_depth is not None and depth >= params.max_depth),
        StopReason.TOO_FEW_ROWS: 2 * rules.min_leaf - weight > rules.tolerance,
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
    places = (array[cut].tolist() for array in (column, best_splits.below, best_splits.above))
    threshold[cut] = list(map(splitter.threshold, *places))
    return Decisions(column, threshold, stop, np.zeros(len(stop), bool))


def _partition(
    dataset: Dataset, level: Frontier, decisions: Decisions, n_children: int
) -> tuple[Frontier, Floats]:
    class_weights = np.empty((n_children, dataset.data.n_classes))
    try:
        below = split_frontier(dataset.data, level, decisions.column, decisions.threshold, class_weights)
    except OverflowError as error:
        raise limits.ROW_FRAGMENTS.error() from error
    return below, class_weights


def _check_size(n_nodes: int, n_classes: int, depth: int) -> None:
    limits.NODES.check(n_nodes)
    limits.NODE_CLASS_PAIRS.check(n_nodes * n_classes)
    limits.DEPTH.check(depth)


def grow(dataset: Dataset, rows: Ints, params: TreeParams, *, progress: Progress) -> GrownTree:
    """Grow a tree on some of the dataset's rows, all the nodes of one level at a time."""
    data, splitter = dataset.data, Splitter(dataset, split_rules(params))
    forcing = Forcing(splitter, params.forced)
    n_values = np.append(data.codes.n_values, 0)  # A leaf's column is -1.
    frontier = single_node(rows)
    class_weights = np.bincount(data.classes[rows], minlength=data.n_classes)[None].astype(np.float64)
    levels: list[tuple[np.ndarray, ...]] = []
    n_nodes = 1
    while len(class_weights):
        depth = len(levels)
        progress(
            1 - class_weights.sum() / len(rows), msg("Growing level {level} of the tree", level=depth + 1)
        )
        stop = _reasons_to_stop(class_weights, depth, params, splitter.rules)
        decisions = _choose_splits(splitter, frontier, stop, params)
        forcing.overrule(decisions, frontier, depth)
        branches = np.where(np.isnan(decisions.threshold), n_values[decisions.column], 2)
        levels.append(
            (class_weights, decisions.column, decisions.threshold, branches, decisions.stop, decisions.forced)
        )
        n_nodes += int(branches.sum())
        _check_size(n_nodes, data.n_classes, depth)
        forcing.descend(decisions, branches, depth)
        frontier, class_weights = _partition(dataset, frontier, decisions, int(branches.sum()))
    tree = Tree.unpruned(ClassTarget.under(params), *map(np.concatenate, zip(*levels, strict=True)))
    return GrownTree(tree, tuple(forcing.lost))
