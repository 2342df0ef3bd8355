"""The one grower behind ID3 and C4.5: stop, choose a split, partition, and go on with the next level."""

from dataclasses import dataclass

import numpy as np

from gainly.core import limits
from gainly.core.arrays import Flags, Floats, Ints
from gainly.core.kernels.layout import EPSILON, TIE, Level
from gainly.core.kernels.route import split_level
from gainly.core.learning.forcing import Decisions, Forcing
from gainly.core.learning.settings import Growth
from gainly.core.learning.splits import Splitter, single_node
from gainly.core.learning.tree import Stop, Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.progress import Progress
from gainly.core.recipe import Forced


@dataclass(frozen=True, eq=False)
class Grown:
    tree: Tree
    lost: tuple[tuple[Forced, str], ...]  # forced choices that no longer apply, each with the reason

    @property
    def nbytes(self) -> int:
        return self.tree.nbytes


def _first_that_holds(reasons: dict[Stop, Flags], stop: Ints) -> Ints:
    """Give each node that has no reason to stop yet the first one that holds for it."""
    for reason, holds in reasons.items():
        stop = np.where(stop, stop, holds * reason.value)
    return stop


def _reasons_to_stop(class_weights: Floats, depth: int, growth: Growth) -> Ints:
    """What makes each node a leaf before any column is looked at; SPLIT where nothing does."""
    rule = growth.criterion
    weight, majority = class_weights.sum(axis=1), class_weights.max(axis=1)
    reasons = {
        Stop.EMPTY: weight < EPSILON,
        Stop.PURE: weight - majority < rule.tolerance,
        Stop.PURITY: majority > (1 if growth.purity is None else growth.purity + TIE) * weight,
        Stop.DEPTH: np.full(len(weight), depth == growth.max_depth or depth > (growth.max_depth or np.inf)),
        Stop.TOO_FEW_ROWS: 2 * rule.min_leaf - weight > rule.tolerance,
    }
    return _first_that_holds(reasons, np.zeros(len(weight), np.int64))


def _choose_splits(splitter: Splitter, level: Level, stop: Ints, growth: Growth) -> Decisions:
    winners = splitter.winners(level, np.flatnonzero(stop == Stop.SPLIT))
    reasons = {
        Stop.NO_CANDIDATE: winners.candidates == 0,
        Stop.NO_GAIN: winners.column < 0,
        Stop.MIN_GAIN: winners.gain < growth.min_gain - TIE,
    }
    stop = _first_that_holds(reasons, stop)
    column, threshold = np.where(stop, -1, winners.column), np.full(len(stop), np.nan)
    cut = np.flatnonzero((column >= 0) & (winners.below >= 0))
    places = (own[cut].tolist() for own in (column, winners.below, winners.above))
    threshold[cut] = list(map(splitter.threshold, *places))
    return Decisions(column, threshold, stop, np.zeros(len(stop), bool))


def _partition(dataset: Dataset, level: Level, decisions: Decisions, n_children: int) -> tuple[Level, Floats]:
    class_weights = np.empty((n_children, dataset.data.n_classes))
    try:
        below = split_level(dataset.data, level, decisions.column, decisions.threshold, class_weights)
    except OverflowError as error:
        raise limits.ROW_FRAGMENTS.error("The tree") from error
    return below, class_weights


def _check_size(n_nodes: int, n_classes: int, depth: int) -> None:
    limits.NODES.check(n_nodes, "The tree")
    limits.NODE_CLASS_PAIRS.check(n_nodes * n_classes, "The tree")
    limits.DEPTH.check(depth, "The tree")


def grow(dataset: Dataset, rows: Ints, growth: Growth, progress: Progress) -> Grown:
    """Grow a tree on some of the dataset's rows, all the nodes of one level at a time."""
    data, splitter = dataset.data, Splitter(dataset, growth.criterion)
    forcing = Forcing(splitter, growth.forced)
    branches_of = np.append(np.where(data.codes.is_number, 2, data.codes.n_values), 0)
    level = single_node(rows)
    class_weights = np.bincount(data.classes[rows], minlength=data.n_classes)[None].astype(np.float64)
    levels: list[tuple[np.ndarray, ...]] = []
    n_nodes = 1
    while len(class_weights):
        depth = len(levels)
        progress(1 - class_weights.sum() / len(rows), f"Growing level {depth + 1} of the tree")
        stop = _reasons_to_stop(class_weights, depth, growth)
        decisions = _choose_splits(splitter, level, stop, growth)
        forcing.overrule(decisions, level, depth)
        branches = branches_of[decisions.column]
        levels.append(
            (class_weights, decisions.column, decisions.threshold, branches, decisions.stop, decisions.forced)
        )
        n_nodes += int(branches.sum())
        _check_size(n_nodes, data.n_classes, depth)
        forcing.descend(decisions, branches, depth)
        level, class_weights = _partition(dataset, level, decisions, int(branches.sum()))
    tree = Tree.unjudged(growth.criterion.tolerance, *map(np.concatenate, zip(*levels, strict=True)))
    return Grown(tree, tuple(forcing.lost))
