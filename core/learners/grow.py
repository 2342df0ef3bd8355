"""The one grower behind ID3, C4.5 and CART: stop, choose a split, partition, go on with the next level."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gainly.core.kernels.layout import Frontier, Tests
from gainly.core.learners.forcing import Decisions, Forcing, LostChoice, UnderWay
from gainly.core.learners.splitter import Splitter, root_node, split_rules, splitter_for
from gainly.core.models.targets import Target, target_under
from gainly.core.models.tree import StopReason, Tree, ranges
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.parameters import TreeParams, in_force
from gainly.core.support import limits
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.lazy import cached_property
from gainly.core.support.messages import msg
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
    purity = math.inf if params.purity is None or target.has_means else params.purity + TIE
    reasons = {
        StopReason.EMPTY: weight < EPSILON,
        StopReason.PURE: target.is_pure(statistics),
        StopReason.PURITY: statistics.max(axis=1) / np.maximum(weight, EPSILON) > purity,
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


def _joined(levels: Sequence[Tests]) -> Tests:
    """With only the members that are in use."""
    sizes = [tests.subset[:, 1] - tests.subset[:, 0] for tests in levels]
    members = [
        tests.members[ranges(tests.subset[:, 0], size)] for tests, size in zip(levels, sizes, strict=True)
    ]
    ends = np.cumsum(np.concatenate([[0], *sizes]))
    column, threshold = (
        np.concatenate([tests.column for tests in levels]),
        np.concatenate([tests.threshold for tests in levels]),
    )
    return Tests(
        column,
        threshold,
        np.stack([ends[:-1], ends[1:]], axis=1),
        np.concatenate(members),
        np.concatenate([tests.missing for tests in levels]),
    )


def _check_size(n_nodes: int, n_classes: int, depth: int) -> None:
    limits.NODES.check(n_nodes)
    limits.NODE_CLASS_PAIRS.check(n_nodes * n_classes)
    limits.DEPTH.check(depth)


def _with_every_missing_branch(tree: Tree, dataset: Dataset) -> Tree:
    """Missing values that are kept follow the largest child of a split that none of them reached."""
    keeps = np.array([*(feature.keeps_missing for feature in dataset.features), False])
    missing = tree.missing.copy()
    for node in np.flatnonzero(keeps[tree.column] & (missing < 0)).tolist():
        missing[node] = tree.weight[tree.children(node)].argmax()
    return replace(tree, missing=missing)


class _Batch(NamedTuple):
    """Neighbouring nodes of one level. It is the whole level, unless missing values make that too large."""

    rows: Frontier
    statistics: Floats
    choices: UnderWay


def _children(
    splitter: Splitter, level: Frontier, tests: Tests, branches: Ints, choices: UnderWay
) -> Iterator[_Batch]:
    done, n_children = 0, int(branches.sum())
    while done < n_children:
        rows, statistics = splitter.partition(level, tests, branches, done)
        own = [(child - done, choice) for child, choice in choices if 0 <= child - done < len(statistics)]
        done += len(statistics)
        yield _Batch(rows, statistics, own)


def grow(dataset: Dataset, rows: Ints, params: TreeParams, *, progress: Progress) -> GrownTree:
    """Grow a tree on some of the dataset's rows, all the nodes of one level at a time."""
    params, target = in_force(params), target_under(params)
    splitter, codes, root = (
        splitter_for(dataset, split_rules(params)),
        dataset.data.codes,
        root_node(dataset, rows),
    )
    forcing, total = Forcing(splitter, target), root.weights.sum()
    n_values = np.append(codes.n_values + codes.keeps_missing, 0)  # A leaf's column is -1.
    statistics = target.tally(
        dataset.outcomes[rows], np.zeros(len(rows), np.int64), 1, dataset.data.n_classes
    )
    pending: list[tuple[int, Iterator[_Batch]]] = [
        (0, iter([_Batch(root, statistics, [(0, choice) for choice in params.forced])]))
    ]
    grown, fragments, n_nodes = list[tuple[Any, ...]](), Counter[int](), 1
    left = {0: 1}  # the nodes that are still to come from the last batches on each level
    while pending:
        depth, batches = pending[-1]
        frontier, statistics, choices = next(batches)
        left[depth] -= len(statistics)
        if not left[depth]:
            pending.pop()
        fragments[depth] += len(frontier.rows)
        limits.ROW_FRAGMENTS.check(fragments[depth])
        progress(
            1 - frontier.weights.sum() / total, msg("Growing level {level} of the tree", level=depth + 1)
        )
        decisions = _choose_splits(
            splitter, frontier, _reasons_to_stop(target, statistics, depth, params), params
        )
        forcing.overrule(decisions, frontier, choices, depth)
        column, threshold = decisions.tests.column, decisions.tests.threshold
        branches = np.where(
            (column >= 0) & (splitter.rules.two_way | ~np.isnan(threshold)), 2, n_values[column]
        )
        tests = _joined([decisions.tests]) if len(decisions.tests.members) else decisions.tests
        grown.append((depth, tests, statistics, branches, decisions.stop, decisions.forced))
        left[depth + 1] = int(branches.sum())
        n_nodes += left[depth + 1]
        _check_size(n_nodes, dataset.data.n_classes, depth)
        choices = forcing.descend(decisions, branches, choices, depth)
        if left[depth + 1]:
            pending.append((depth + 1, _children(splitter, frontier, decisions.tests, branches, choices)))
    _, every_test, *arrays = zip(*sorted(grown, key=lambda batch: batch[0]), strict=True)
    statistics, branches, stop, forced = map(np.concatenate, arrays)
    tree = Tree.unpruned(target, statistics, _joined(every_test), branches, stop, forced)
    return GrownTree(_with_every_missing_branch(tree, dataset), tuple(forcing.lost))
