"""Grow a tree split by split, and take only splits after which the whole tree still keeps its trends."""

import heapq
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.learners.trends.regions import Region, Test, neighbours, stacked, test_of_node
from gainly.core.models.node_tests import NodeTest, as_arrays, as_members
from gainly.core.models.targets import Target
from gainly.core.models.tree import Tree
from gainly.core.preparing.binning import midpoint, roundest_cut
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.parameters import TreeParams, in_force
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import Progress

_STRETCHES = 8  # of a column's cuts. The best cut in each is a candidate, since the very best may be barred.
_LEAST_SHARE_GAINED = 1e-9


@dataclass(eq=False)
class _Node:
    rows: Ints
    statistics: Floats
    region: Region
    depth: int = 0
    test: Test | None = None
    children: list["_Node"] = field(default_factory=list)
    is_forced: bool = False


@dataclass(frozen=True, eq=False)
class _Task:
    dataset: Dataset
    rows: Ints
    free: Tree  # the tree without the trends
    params: TreeParams
    signs: Mapping[int, int]  # by column: 1 if the rate must rise with it, and -1 if it must fall
    positive: int | None  # the class of interest; None under regression

    @property
    def target(self) -> Target:
        return self.free.target

    def rate(self, statistics: Floats) -> float:
        return float(statistics[1] if self.positive is None else statistics[self.positive] / statistics.sum())

    def node(self, rows: Ints, region: Region, depth: int) -> _Node:
        groups = np.zeros(len(rows), np.int64)
        n_classes = self.dataset.data.n_classes
        return _Node(
            rows, self.target.tally(self.dataset.outcomes[rows], groups, 1, n_classes)[0], region, depth
        )

    def children(self, node: _Node, test: Test) -> list[_Node]:
        """Empty unless both get rows."""
        codes = self.dataset.data.codes
        taken = test.sides[codes.of(test.column)[node.rows]]
        if taken.min() == taken.max():
            return []
        weights = np.bincount(taken, self.dataset.outcomes.row_weights[node.rows])
        others = test.sides[-1] if self.free.others_follow_missing else weights[1] > weights[0]
        if not test.sides[:-1].any():  # At a split of known against missing, a new value is known.
            others = 0
        regions = (
            node.region.part(test, side, codes.is_ordered[test.column], side == others) for side in (0, 1)
        )
        return [
            self.node(node.rows[taken == side], region, node.depth + 1) for side, region in enumerate(regions)
        ]


class _Grower:
    def __init__(self, task: _Task) -> None:
        self.task = task
        self.root = task.node(task.rows, Region.whole(len(task.dataset.features)), 0)
        self.leaves, self._regions = [self.root], stacked([self.root.region])
        self._rates = np.array([task.rate(self.root.statistics)])
        smallest = task.free.weight[task.free.branches == 0].min()
        self._min_leaf = max(in_force(task.params).min_leaf or 0, smallest / 2)

    @property
    def loss(self) -> float:
        return float(
            self.task.target.weighted_impurity(np.stack([leaf.statistics for leaf in self.leaves])).sum()
        )

    def _keeps(self, node: _Node, regions: Region, rates: Floats) -> bool:
        for column, sign in self.task.signs.items():
            rises = sign * (rates - self.task.rate(node.statistics))
            lower, higher = neighbours(node.region, regions, column)
            if np.any(lower & (rises > 0)) or np.any(higher & (rises < 0)):
                return False
        return True

    @property
    def keeps_trends(self) -> bool:
        return all(self._keeps(leaf, self._regions, self._rates) for leaf in self.leaves)

    def split(self, node: _Node, test: Test, is_checked: bool = True) -> bool:
        if not (children := self.task.children(node, test)):
            return False
        place = self.leaves.index(node)
        new = stacked([child.region for child in children])

        def with_children(old: Any, added: Any) -> Any:
            return np.concatenate([old[:place], old[place + 1 :], added])

        regions = Region(*map(with_children, vars(self._regions).values(), vars(new).values()))
        rates = with_children(self._rates, np.array([self.task.rate(child.statistics) for child in children]))
        if is_checked and not all(self._keeps(child, regions, rates) for child in children):
            return False
        node.test = test
        node.children = children
        self._regions = regions
        self._rates = rates
        self.leaves[place : place + 1] = []
        self.leaves += children
        return True

    def copy_free_tree(self, most_depth: float, is_checked: bool) -> None:
        """Make the free tree's forced splits, and then its others down to a depth."""
        free = self.task.free
        dataset = self.task.dataset
        is_held = np.zeros(len(free), bool)
        for forced in np.flatnonzero(free.forced).tolist():
            is_held[free.lineage(forced)] = True
        is_held &= free.branches > 0
        placed = {0: self.root}
        for only_held in (True, False):
            for number in range(len(free)):
                if (node := placed.get(number)) is None or node.children:
                    continue
                node.is_forced = bool(free.forced[number])
                is_wanted = (
                    is_held[number] if only_held else free.branches[number] and node.depth < most_depth
                )
                if is_wanted and self.split(
                    node, test_of_node(dataset, free, number), is_checked and not only_held
                ):
                    placed.update(zip(free.children(number), node.children, strict=True))

    def _candidates(self, node: _Node, column: int) -> Iterator[tuple[float, Test]]:
        task = self.task
        dataset = self.task.dataset
        n_codes = int(dataset.data.codes.n_values[column]) + 1
        is_ordered = dataset.data.codes.is_ordered[column]
        present, codes = np.unique(dataset.data.codes.of(column)[node.rows], return_inverse=True)
        outcomes = dataset.outcomes[node.rows]
        counts = outcomes.tally(codes, len(present))
        missing = counts[-1] if present[-1] == n_codes - 1 else 0 * counts[-1]
        counts = counts[present < n_codes - 1]
        present = present[present < n_codes - 1]
        if len(present) < 2:
            return
        if not is_ordered:
            order = np.argsort(counts[:, counts.sum(axis=0).argmax()] / counts.sum(axis=1), kind="stable")
            counts = counts[order]
            present = present[order]
        below = np.cumsum(counts, axis=0)[:-1]
        total = counts.sum(axis=0) + missing
        unit = 1.0 if outcomes.numbers is None else float(np.ptp(outcomes.numbers)) ** 2
        for missing_side in (0, 1) if missing.any() else (None,):
            first = below + missing * (missing_side == 0)
            weights = first.sum(axis=1), total.sum() - first.sum(axis=1)
            with np.errstate(all="ignore"):
                purity = (first**2).sum(axis=1) / weights[0] + ((total - first) ** 2).sum(axis=1) / weights[1]
            gains = np.where(np.minimum(*weights) >= self._min_leaf, purity - total @ total / total.sum(), 0)
            for stretch in np.array_split(np.arange(len(gains)), min(_STRETCHES, len(gains))):
                if gains[cut := int(stretch[gains[stretch].argmax()])] > _LEAST_SHARE_GAINED * total.sum():
                    larger = int(weights[1][cut] > weights[0][cut])
                    sides = np.full(n_codes, larger)
                    threshold = math.nan
                    sides[present] = np.arange(len(present)) > cut
                    if dataset.features[column].has_thresholds:
                        between = roundest_cut if task.params.objective == "overall" else midpoint
                        numbers = dataset.numbers_of(column)
                        low, high = numbers[present[cut : cut + 2]].tolist()
                        threshold = between(low, high, dataset.features[column].notation)
                        sides[:-1] = numbers > threshold
                    elif is_ordered:
                        sides[:-1] = np.arange(n_codes - 1) > present[cut]
                    sides[-1] = larger if missing_side is None else missing_side
                    yield unit * gains[cut], Test(column, sides.astype(np.int8), threshold)

    def fill_up(self, progress: Progress) -> None:
        """Add the best splits that keep the trends, until the tree is as large as the free one."""
        task = self.task
        pending: list[tuple[float, int, _Node, Test]] = []
        order = count()
        fresh = list(self.leaves)
        deepest = math.inf if task.params.max_depth is None else task.params.max_depth
        while len(self.leaves) < task.free.n_leaves:
            for node in (node for node in fresh if not node.is_forced and node.depth < deepest):
                progress(len(self.leaves) / task.free.n_leaves, msg("Keeping to the trends"))
                if task.target.weight(node.statistics) >= (task.params.min_split or 0):
                    for column in range(len(task.dataset.features)):
                        for gain, test in self._candidates(node, column):
                            heapq.heappush(pending, (-gain, next(order), node, test))
            if not pending:
                break
            *_, node, test = heapq.heappop(pending)
            fresh = node.children if not node.children and self.split(node, test) else []

    def tree(self) -> Tree:
        task = self.task
        nodes = [self.root]
        node_tests = []
        reachable: list[dict[int, Ints]] = [{}]  # for each node, the codes left of the categories above it
        for node, values in zip(nodes, reachable, strict=True):
            nodes += node.children
            test = node.test
            if test is None:
                node_tests.append(NodeTest())
            elif math.isnan(test.threshold):
                codes = values.get(test.column, np.arange(len(test.sides) - 1))
                members = as_members(codes, test.sides[codes])
                node_tests.append(NodeTest(test.column, members=members, missing=int(test.sides[-1])))
                reachable += [values | {test.column: codes[test.sides[codes] == side]} for side in (0, 1)]
            else:
                node_tests.append(NodeTest(test.column, (test.threshold,), missing=int(test.sides[-1])))
                reachable += [values, values]
        tests = as_arrays(node_tests)
        is_split = tests.column >= 0
        statistics = np.stack([node.statistics for node in nodes])
        forced = np.array([node.is_forced for node in nodes])
        reasons = [StopReason.SPLIT, StopReason.BY_HAND, StopReason.PURE]
        stop = np.select(
            [is_split, forced, task.target.is_pure(statistics)],
            list(map(int, reasons)),
            int(StopReason.NO_GAIN),
        )
        return Tree.unpruned(
            task.target, statistics, tests, 2 * is_split, stop, forced, task.free.others_follow_missing
        )


def keeping_trends(
    dataset: Dataset,
    rows: Ints,
    free: Tree,
    params: TreeParams,
    signs: Mapping[int, int],
    positive: int | None,
    *,
    progress: Progress,
) -> Tree:
    """The free tree if it keeps the trends, and else the best of a few that have no more leaves."""
    task = _Task(dataset, rows, free, params, signs, positive)
    (whole := _Grower(task)).copy_free_tree(math.inf, is_checked=False)
    if whole.keeps_trends:
        return whole.tree()
    options = [_Grower(task) for _ in range(3)]
    for grower, depth in zip(options, (math.inf, 2, 0), strict=True):
        grower.copy_free_tree(depth, is_checked=True)
        if not grower.keeps_trends:
            raise GainlyError(
                msg("The splits that you forced go against a trend. Release them, or remove the trend.")
            )
        grower.fill_up(progress)
    return min(options, key=lambda grower: grower.loss).tree()
