"""Grow a tree split by split, and take only splits after which the whole tree still keeps its trends.

The "free" tree is the one that the algorithm learns without the trends.
"""

import math
import time
from collections.abc import Iterator, Mapping

import numpy as np

from gainly.core.host.cores import in_turns
from gainly.core.i18n.messages import msg
from gainly.core.kernels.layout import CODE
from gainly.core.kernels.links import list_reached
from gainly.core.kernels.trends.growing import (
    FINISHED,
    NEEDS_A_CUT,
    add_best_splits,
    all_leaves_keep_trends,
    copy_splits,
    sort_rows_of_leaves,
)
from gainly.core.kernels.trends.layout import N_LEAVES, N_NODES, Problem
from gainly.core.learners.grow import node_statistics
from gainly.core.learners.splitter import CELLS_WORTH_A_THREAD, split_rules
from gainly.core.learners.trends.arrays import empty_queue, single_leaf, working_space
from gainly.core.models.node_tests import NodeTest, as_members, stack_tests
from gainly.core.models.tree import Tree
from gainly.core.preparing.binning import midpoint, roundest_cut
from gainly.core.preparing.encode import Dataset
from gainly.core.reading.column_types import DATE
from gainly.core.recipe.criteria import GINI
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Flags, Ints
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import Progress

_COPIED_DEPTHS = (math.inf, 2, 0)  # Each attempt starts from the free tree down to one of these depths.
_SECONDS_BETWEEN_PAUSES = 0.05


def _problem(
    dataset: Dataset, free: Tree, params: TreeParams, signs: Mapping[int, int], positive: int | None
) -> Problem:
    outcomes = dataset.outcomes
    rule = split_rules(params)
    smallest_free_leaf = float(free.weight[(free.branches == 0) & (free.weight > 0)].min())
    criterion = GINI.code if outcomes.is_regression else rule.criterion  # See kernels/trends/candidates.py.
    rule = rule._replace(criterion=criterion, min_leaf=max(rule.min_leaf, smallest_free_leaf / 2))
    is_date = np.array([feature.type is DATE for feature in dataset.features])
    return Problem(
        codes=dataset.data.codes,
        classes=dataset.data.classes,
        numbers=np.empty(0) if outcomes.numbers is None else np.array(outcomes.numbers, np.float64),
        weights=np.array(outcomes.row_weights, np.float64),
        rule=rule,
        logs=dataset.data.n_log_n,
        positive=-1 if positive is None else int(positive),
        trend_columns=np.array(list(signs), np.int64),
        trend_signs=np.array(list(signs.values()), np.int64),
        others_follow_missing=bool(free.others_follow_missing),
        most_depth=math.inf if params.max_depth is None else float(params.max_depth),
        least_to_split=float(params.min_split or 0),
        asks_for_cuts=is_date | (params.objective == "overall"),
    )


def _held_splits(free: Tree) -> Flags:
    """Mark the splits that stay whatever the trends say: the forced ones, and those above any choice."""
    is_held = np.zeros(len(free), bool)
    for forced in np.flatnonzero(free.forced).tolist():
        is_held[free.lineage(forced)] = True
    return is_held & (free.branches > 0)


def _splits_down_to(free: Tree, depth: float) -> Flags:
    is_above = np.zeros(len(free), bool)
    for level, nodes in enumerate(free.internal_nodes_by_level):
        is_above[nodes] = level < depth
    return is_above


class _Attempt:
    """One attempt at a tree that keeps the trends. It starts as a single leaf."""

    def __init__(self, problem: Problem, dataset: Dataset, rows: Ints, free: Tree) -> None:
        self._problem = problem
        self._dataset = dataset
        self._free = free
        self._growth = single_leaf(problem, rows, node_statistics(dataset, rows, free.target)[0], free)
        self._space = working_space(problem, len(rows), free)
        self._copy_of = np.full(len(free), -1, np.int64)  # each free node's number in this tree
        self._copy_of[0] = 0

    @property
    def keeps_trends(self) -> bool:
        return all_leaves_keep_trends(self._problem, self._growth, self._space)

    @property
    def loss(self) -> float:
        n_nodes = self._growth.counts[N_NODES]
        is_leaf = self._growth.branches[:n_nodes] == 0
        return float(self._free.target.weighted_impurity(self._growth.statistics[:n_nodes][is_leaf]).sum())

    def copy_free_tree(self, depth: float, is_checked: bool) -> None:
        """Copy the free tree's forced splits and those above them, and then its others down to a depth.

        With `is_checked`, any of those others that would break a trend is left out, with all below it.
        Missing values that the free tree would share out follow the largest child.
        """
        free = self._free
        missing = np.where(free.missing >= 0, free.missing, free.largest_branch)
        nodes = free.nodes._replace(tests=free.tests._replace(missing=missing))
        for wanted, checks in ((_held_splits(free), False), (_splits_down_to(free, depth), is_checked)):
            copy_splits(self._problem, self._growth, self._space, nodes, wanted, checks, self._copy_of)
        self._growth.is_forced[self._copy_of[free.forced & (self._copy_of >= 0)]] = True

    def filling_up(self, rounds_cuts: bool) -> Iterator[float]:
        """Add the best splits that keep the trends, until the tree is as large as the free one.

        Pause several times a second, to yield the share of the leaves that are there.
        """
        wide = self._problem.codes.wide
        growth = self._growth._replace(by_code=np.empty((len(wide), len(self._growth.rows)), np.int32))
        leaf_of_row = np.empty(len(self._problem.weights), np.int32)
        places = np.empty(max(len(self._space.present), len(growth.start)), np.int64)
        sort_rows_of_leaves(wide, growth, self._space, leaf_of_row, places)
        queue = empty_queue(self._problem, self._free)
        most_leaves = self._free.n_leaves
        cut_between = roundest_cut if rounds_cuts else midpoint
        cut = math.nan
        ends = np.empty(2)
        next_pause = time.monotonic() + _SECONDS_BETWEEN_PAUSES
        while True:
            outcome, column = add_best_splits(
                self._problem, growth, queue, self._space, most_leaves, cut, ends
            )
            if outcome == FINISHED:
                return
            if time.monotonic() >= next_pause:
                yield growth.counts[N_LEAVES] / most_leaves
                next_pause = time.monotonic() + _SECONDS_BETWEEN_PAUSES
            cut = math.nan
            if outcome == NEEDS_A_CUT:
                low, high = ends.tolist()
                cut = cut_between(low, high, self._dataset.features[column].notation)

    def _codes_to_name(self, node: int, named_above: Mapping[int, Ints]) -> Ints:
        """The codes that a category's split names: those that can reach it, and those that were forced."""
        growth = self._growth
        column = growth.column[node]
        n_values = self._problem.codes.n_values[column]
        codes = np.arange(n_values)
        below = node
        while below and growth.column[growth.parent[below]] != column:
            below = growth.parent[below]
        if below:
            above = growth.parent[below]
            branches = growth.sides[growth.subset[above], named_above[above]]
            codes = named_above[above][branches == below - growth.first_child[above]]
        if growth.is_forced[node]:
            forced = self._free.members_at(int(np.argmax(self._copy_of == node)))[:, CODE]
            codes = np.union1d(codes, forced[forced < n_values])
        return codes

    def _tests(self, nodes: Ints) -> list[NodeTest]:
        """The tests of these nodes, which must come from the top down."""
        growth = self._growth
        tests = [NodeTest()] * len(nodes)
        named: dict[int, Ints] = {}
        for position in np.flatnonzero(growth.branches[nodes]).tolist():
            node = int(nodes[position])
            column = int(growth.column[node])
            missing = int(growth.missing[node])
            if self._problem.codes.is_number[column]:
                thresholds = growth.thresholds[node, : growth.branches[node] - 1].tolist()
                tests[position] = NodeTest(column, thresholds, missing=missing)
            else:
                named[node] = self._codes_to_name(node, named)
                members = as_members(named[node], growth.sides[growth.subset[node], named[node]])
                tests[position] = NodeTest(column, members=members, missing=missing)
        return tests

    def tree(self) -> Tree:
        growth = self._growth
        target = self._free.target
        nodes = np.empty(growth.counts[N_NODES], np.int64)
        list_reached(growth.first_child, growth.branches, nodes)
        statistics = growth.statistics[nodes]
        branches = growth.branches[nodes]
        forced = growth.is_forced[nodes]
        reasons = [StopReason.SPLIT, StopReason.EMPTY, StopReason.BY_HAND, StopReason.PURE]
        stop = np.select(
            [branches > 0, target.weight(statistics) == 0, forced, target.is_pure(statistics)],
            list(map(int, reasons)),
            int(StopReason.NO_GAIN),
        )
        tests = stack_tests(self._tests(nodes))
        return Tree.unpruned(
            target, statistics, tests, branches, stop, forced, self._free.others_follow_missing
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
    problem = _problem(dataset, free, params, signs, positive)
    whole_copy = _Attempt(problem, dataset, rows, free)
    whole_copy.copy_free_tree(math.inf, is_checked=False)
    if whole_copy.keeps_trends:
        return whole_copy.tree()
    del whole_copy  # Its memory goes to the attempts.
    attempts = [_Attempt(problem, dataset, rows, free) for _ in _COPIED_DEPTHS]
    for attempt, depth in zip(attempts, _COPIED_DEPTHS, strict=True):
        attempt.copy_free_tree(depth, is_checked=True)
        if not attempt.keeps_trends:
            raise GainlyError(
                msg("The splits that you forced go against a trend. Release them, or remove the trend.")
            )
    jobs = [attempt.filling_up(params.objective == "overall") for attempt in attempts]
    is_large = len(rows) * len(dataset.features) >= CELLS_WORTH_A_THREAD
    for share_done in in_turns(jobs, on_several_cores=is_large):
        progress(share_done, msg("Keeping to the trends"))
    return min(attempts, key=lambda attempt: attempt.loss).tree()
