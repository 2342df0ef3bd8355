"""Grow a tree split by split, and take only splits after which the whole tree still keeps its trends.

The "free" tree is the one that the algorithm learns without the trends.
"""

import heapq
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.learners.grow import node_statistics
from gainly.core.learners.trends.regions import Region, Test, neighbours, stacked, test_of_node
from gainly.core.models.node_tests import NodeTest, as_members, stack_tests
from gainly.core.models.targets import Target
from gainly.core.models.tree import Tree
from gainly.core.preparing.binning import midpoint, roundest_cut
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.parameters import TreeParams, in_force
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import Progress

# A column's cuts are divided into this many stretches. The best cut in each is a candidate, since the very
# best may break a trend.
_STRETCHES = 8
_LEAST_SHARE_GAINED = 1e-9  # the gain that a candidate needs, for each unit of its node's weight
_COPIED_DEPTHS = (math.inf, 2, 0)  # Each attempt starts from the free tree down to one of these depths.


@dataclass(eq=False)
class _Node:
    rows: Ints
    statistics: Floats
    rate: float  # what must keep the trends: the mean, or the rate of the class of interest
    region: Region
    depth: int = 0
    test: Test | None = None
    children: list["_Node"] = field(default_factory=list)
    is_forced: bool = False


@dataclass(frozen=True, eq=False)
class _Task:
    """What every attempt to grow a tree with the trends has in common."""

    dataset: Dataset
    rows: Ints
    free: Tree  # the tree without the trends
    params: TreeParams
    signs: Mapping[int, int]  # by column: 1 if the rate must rise with it, and -1 if it must fall
    positive: int | None  # the class of interest; None under regression

    @property
    def target(self) -> Target:
        return self.free.target

    def node(self, rows: Ints, region: Region, depth: int, parents_rate: float = math.nan) -> _Node:
        statistics = node_statistics(self.dataset, rows, self.target)[0]
        if not len(rows):
            rate = parents_rate
        elif self.positive is None:
            rate = float(statistics[1])
        else:
            rate = float(statistics[self.positive] / statistics.sum())
        return _Node(rows, statistics, rate, region, depth)

    def children(self, node: _Node, test: Test) -> list[_Node]:
        """Make the children that a test would give a node. If only one would have rows, give none."""
        codes = self.dataset.data.codes
        side_of_row = test.sides[codes.of(test.column)[node.rows]]
        if side_of_row.min() == side_of_row.max():
            return []
        missing_side = test.sides[-1]
        weights = np.bincount(side_of_row, self.dataset.outcomes.row_weights[node.rows], test.n_sides)
        if missing_side not in test.sides[:-1]:  # A branch for missing values alone takes no new value.
            weights[missing_side] = -1.0
        follows_missing = self.free.others_follow_missing and weights[missing_side] >= 0
        unseen_side = missing_side if follows_missing else weights.argmax()
        children = []
        for side in range(test.n_sides):
            region = node.region.part(test, side, codes.is_ordered[test.column], side == unseen_side)
            children.append(self.node(node.rows[side_of_row == side], region, node.depth + 1, node.rate))
        return children


class _Grower:
    """One attempt at a tree that keeps the trends. It starts as a single leaf."""

    def __init__(self, task: _Task) -> None:
        self.task = task
        self.root = task.node(task.rows, Region.whole(len(task.dataset.features)), 0)
        self.leaves = [self.root]
        # These two have a line for each of the leaves, in the same order.
        self._regions = stacked([self.root.region])
        self._rates = np.array([self.root.rate])
        smallest_free_leaf = task.free.weight[(task.free.branches == 0) & (task.free.weight > 0)].min()
        self._min_leaf = max(in_force(task.params).min_leaf or 0, smallest_free_leaf / 2)

    @property
    def loss(self) -> float:
        return float(
            self.task.target.weighted_impurity(np.stack([leaf.statistics for leaf in self.leaves])).sum()
        )

    def _leaf_keeps_trends(self, node: _Node, regions: Region, rates: Floats) -> bool:
        """Whether a leaf keeps every trend against its neighbours among leaves of these regions and rates."""
        for column, sign in self.task.signs.items():
            rises = sign * (rates - node.rate)
            lower, higher = neighbours(node.region, regions, column)
            if np.any(lower & (rises > 0)) or np.any(higher & (rises < 0)):
                return False
        return True

    @property
    def keeps_trends(self) -> bool:
        return all(self._leaf_keeps_trends(leaf, self._regions, self._rates) for leaf in self.leaves)

    def split(self, node: _Node, test: Test, is_checked: bool = True) -> bool:
        """Split a leaf by a test, and return whether that was done.

        It is not done if all its rows go one way or, with `is_checked`, if a child would break a trend.
        """
        children = self.task.children(node, test)
        if not children:
            return False
        place = self.leaves.index(node)
        child_regions = stacked([child.region for child in children])

        def with_children(old: Any, added: Any) -> Any:
            return np.concatenate([old[:place], old[place + 1 :], added])

        regions = Region(
            low=with_children(self._regions.low, child_regions.low),
            high=with_children(self._regions.high, child_regions.high),
            bits=with_children(self._regions.bits, child_regions.bits),
        )
        rates = with_children(self._rates, np.array([child.rate for child in children]))
        if is_checked and not all(self._leaf_keeps_trends(child, regions, rates) for child in children):
            return False
        node.test = test
        node.children = children
        self._regions = regions
        self._rates = rates
        del self.leaves[place]
        self.leaves += children
        return True

    def copy_free_tree(self, most_depth: float, is_checked: bool) -> None:
        """Copy the free tree's forced splits and those above them, and then its others down to a depth.

        With `is_checked`, any of those others that would break a trend is left out, with all below it.
        """
        free = self.task.free
        dataset = self.task.dataset
        is_held = np.zeros(len(free), bool)
        for forced in np.flatnonzero(free.forced).tolist():
            is_held[free.lineage(forced)] = True
        is_held &= free.branches > 0
        placed = {0: self.root}  # by their number in the free tree, the nodes that have been copied
        for only_held in (True, False):
            for number in range(len(free)):
                node = placed.get(number)
                if node is None or node.children:
                    continue
                node.is_forced = bool(free.forced[number])
                if only_held:
                    is_wanted = is_held[number]
                else:
                    is_wanted = free.branches[number] > 0 and node.depth < most_depth
                if not is_wanted:
                    continue
                test = test_of_node(dataset, free, number)
                if self.split(node, test, is_checked and not only_held):
                    placed.update(zip(free.children(number), node.children, strict=True))

    def _test_at_cut(self, column: int, present: Ints, cut: int, larger_side: int, missing_side: int) -> Test:
        """Make the test that sends the codes `present`, up to the position `cut`, to the first side.

        The values of an unordered column that are not present go to `larger_side`.
        """
        dataset = self.task.dataset
        feature = dataset.features[column]
        n_values = int(dataset.data.codes.n_values[column])
        sides = np.full(n_values + 1, larger_side)
        sides[present] = np.arange(len(present)) > cut
        thresholds: tuple[float, ...] = ()
        if feature.has_thresholds:
            cut_between = roundest_cut if self.task.params.objective == "overall" else midpoint
            numbers = dataset.numbers_of(column)
            low, high = numbers[present[cut : cut + 2]].tolist()
            thresholds = (cut_between(low, high, feature.notation),)
            sides[:-1] = numbers > thresholds[0]
        elif dataset.data.codes.is_ordered[column]:
            sides[:-1] = np.arange(n_values) > present[cut]
        sides[-1] = missing_side
        return Test(column, sides.astype(np.int8), thresholds)

    def _candidates(self, node: _Node, column: int) -> Iterator[tuple[float, Test]]:
        """Yield a few good tests of a column at a node, each with its gain in Gini index or squared error."""
        codes = self.task.dataset.data.codes
        missing_code = int(codes.n_values[column])
        present, position_of_row = np.unique(codes.of(column)[node.rows], return_inverse=True)
        outcomes = self.task.dataset.outcomes[node.rows]
        counts = outcomes.tally(position_of_row, len(present))
        missing = counts[-1] if present[-1] == missing_code else np.zeros_like(counts[-1])
        is_known = present < missing_code
        counts = counts[is_known]
        present = present[is_known]
        if len(present) < 2:
            return
        if not codes.is_ordered[column]:  # Order the values by their share of the commonest class.
            commonest = counts.sum(axis=0).argmax()
            order = np.argsort(counts[:, commonest] / counts.sum(axis=1), kind="stable")
            counts = counts[order]
            present = present[order]
        below = np.cumsum(counts, axis=0)[:-1]
        total = counts.sum(axis=0) + missing
        # `tally` scales each node's numbers to their own range. This unit makes nodes' gains comparable.
        unit = 1.0 if outcomes.numbers is None else float(np.ptp(outcomes.numbers)) ** 2
        missing_sides = (0, 1) if missing.any() else (None,)
        for missing_side in missing_sides:
            first = below + missing if missing_side == 0 else below
            first_weight = first.sum(axis=1)
            second_weight = total.sum() - first_weight
            with np.errstate(all="ignore"):
                first_purity = (first**2).sum(axis=1) / first_weight
                second_purity = ((total - first) ** 2).sum(axis=1) / second_weight
                purity = first_purity + second_purity
            has_enough_rows = np.minimum(first_weight, second_weight) >= self._min_leaf
            gains = np.where(has_enough_rows, purity - total @ total / total.sum(), 0)
            for stretch in np.array_split(np.arange(len(gains)), min(_STRETCHES, len(gains))):
                cut = int(stretch[gains[stretch].argmax()])
                if gains[cut] > _LEAST_SHARE_GAINED * total.sum():
                    larger_side = 1 if second_weight[cut] > first_weight[cut] else 0
                    side = larger_side if missing_side is None else missing_side
                    yield unit * gains[cut], self._test_at_cut(column, present, cut, larger_side, side)

    def fill_up(self, progress: Progress) -> None:
        """Add the best splits that keep the trends, until the tree is as large as the free one."""
        task = self.task
        pending: list[tuple[float, int, _Node, Test]] = []
        order = count()  # breaks ties between equal gains
        new_leaves = list(self.leaves)
        deepest = math.inf if task.params.max_depth is None else task.params.max_depth
        while len(self.leaves) < task.free.n_leaves:
            for node in new_leaves:
                if node.is_forced or node.depth >= deepest or not len(node.rows):
                    continue
                progress(len(self.leaves) / task.free.n_leaves, msg("Keeping to the trends"))
                if task.target.weight(node.statistics) >= (task.params.min_split or 0):
                    for column in range(len(task.dataset.features)):
                        for gain, test in self._candidates(node, column):
                            heapq.heappush(pending, (-gain, next(order), node, test))
            if not pending:
                break
            *_, node, test = heapq.heappop(pending)
            new_leaves = []
            if not node.children and self.split(node, test):
                new_leaves = node.children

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
            elif not test.thresholds:
                codes = np.union1d(values.get(test.column, np.arange(len(test.sides) - 1)), test.named)
                members = as_members(codes, test.sides[codes])
                node_tests.append(NodeTest(test.column, members=members, missing=int(test.sides[-1])))
                for side in range(test.n_sides):
                    reachable.append(values | {test.column: codes[test.sides[codes] == side]})
            else:
                node_tests.append(NodeTest(test.column, test.thresholds, missing=int(test.sides[-1])))
                reachable += [values] * test.n_sides
        tests = stack_tests(node_tests)
        is_split = tests.column >= 0
        statistics = np.stack([node.statistics for node in nodes])
        forced = np.array([node.is_forced for node in nodes])
        reasons = [StopReason.SPLIT, StopReason.EMPTY, StopReason.BY_HAND, StopReason.PURE]
        stop = np.select(
            [is_split, task.target.weight(statistics) == 0, forced, task.target.is_pure(statistics)],
            list(map(int, reasons)),
            int(StopReason.NO_GAIN),
        )
        branches = np.array([len(node.children) for node in nodes], np.int64)
        return Tree.unpruned(
            task.target, statistics, tests, branches, stop, forced, task.free.others_follow_missing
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
    """Give a tree that keeps the trends: `free` if it does, else the best of a few with no more leaves.

    `signs` has, by column, 1 for a rising trend and -1 for a falling one. `positive` is the class of
    interest, or None under regression.
    """
    task = _Task(dataset, rows, free, params, signs, positive)
    whole = _Grower(task)
    whole.copy_free_tree(math.inf, is_checked=False)
    if whole.keeps_trends:
        return whole.tree()
    options = []
    for depth in _COPIED_DEPTHS:
        grower = _Grower(task)
        grower.copy_free_tree(depth, is_checked=True)
        if not grower.keeps_trends:
            raise GainlyError(
                msg("The splits that you forced go against a trend. Release them, or remove the trend.")
            )
        grower.fill_up(progress)
        options.append(grower)
    return min(options, key=lambda grower: grower.loss).tree()
