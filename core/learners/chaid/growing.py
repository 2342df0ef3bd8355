"""Grow a CHAID tree a node at a time. Every row takes one branch, so none is ever shared out."""

import math
from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.learners.chaid.merger import Group, Merger
from gainly.core.learners.forcing import NODE_GONE, LostChoice
from gainly.core.learners.grow import GrownTree, with_every_value_placed
from gainly.core.learners.shapes import column_named, shape_of
from gainly.core.learners.splitter import root_node
from gainly.core.models.node_tests import NodeTest, stack_tests
from gainly.core.models.splits import branch_taken, split_at
from gainly.core.models.targets import target_for_growing
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.parameters import Forced, TreeParams, forced_choices, in_force
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import Progress

# Model files have no stop reasons of CHAID's own.
NOT_SIGNIFICANT = StopReason.NO_GAIN
GROUPS_TOO_SMALL = StopReason.NO_CANDIDATE


class _Waiting(NamedTuple):
    rows: Ints
    statistics: Floats
    depth: int
    choices: list[Forced]  # those whose paths lead here


class _Decision(NamedTuple):
    stop: StopReason
    test: NodeTest = NodeTest()
    n_branches: int = 0
    branch_of_row: Ints = np.empty(0, np.int64)
    choice: Forced | None = None  # if it was made by hand


class _Grower:
    """Decides about one node at a time, and collects in `lost` the choices by hand that fail."""

    def __init__(self, dataset: Dataset, params: TreeParams) -> None:
        self._dataset = dataset
        self._params = in_force(params)
        self._min_leaf = self._params.min_leaf or 0
        self._merger = Merger(dataset, params.merge_significance)
        self.target = target_for_growing(params)
        self.lost: list[LostChoice] = []

    def statistics(self, rows: Ints, branch_of_row: Ints, n_branches: int) -> Floats:
        outcomes = self._dataset.outcomes[rows]
        return self.target.tally(outcomes, branch_of_row, n_branches, self._dataset.data.n_classes)

    def _reason_to_stop(self, node: _Waiting) -> StopReason | None:
        params = self._params
        if not len(node.rows):
            return StopReason.EMPTY
        if self.target.is_pure(node.statistics):
            return StopReason.PURE
        if node.depth >= (params.max_depth or 0):
            return StopReason.DEPTH
        if self._merger.observations[node.rows].sum() < max(params.min_split or 0, 2 * self._min_leaf):
            return StopReason.TOO_FEW_ROWS
        return None

    def _split(self, rows: Ints, column: int, groups: list[Group]) -> _Decision:
        branch_of_row = self._merger.branch_of_rows(column, groups, rows)
        return _Decision(StopReason.SPLIT, self._merger.node_test(column, groups), len(groups), branch_of_row)

    def _own_decision(self, node: _Waiting) -> _Decision:
        if reason := self._reason_to_stop(node):
            return _Decision(reason)
        rows = self._merger.node(node.rows)
        adjusted_log_p = self._merger.adjusted_log_p(rows)
        if adjusted_log_p.min(initial=math.inf) > math.log(self._params.significance):
            return _Decision(NOT_SIGNIFICANT)
        column = int(adjusted_log_p.argmin())
        groups = self._merger.column_test(rows, column, self._min_leaf).final.groups
        return self._split(node.rows, column, groups) if len(groups) > 1 else _Decision(GROUPS_TOO_SMALL)

    def _forced_decision(self, rows: Ints, choice: Forced) -> _Decision:
        """Follow a choice by hand. Raise a GainlyError if it cannot split these rows."""
        dataset = self._dataset
        if choice.column is None:
            return _Decision(StopReason.BY_HAND)
        column = column_named(dataset, choice.column)
        if choice.threshold is not None:
            choice = choice.model_copy(update={"threshold": None, "edges": (choice.threshold,)})
        if choice.is_shaped:
            shape = shape_of(dataset, choice, root_node(dataset, rows), self.target, places_missing=True)
            branch_of_row = shape.branch_of_code[dataset.data.codes.of(column)[rows]]
            return _Decision(StopReason.SPLIT, shape.test, shape.n_branches, branch_of_row)
        groups = []
        if len(rows):
            groups = self._merger.column_test(self._merger.node(rows), column, self._min_leaf).as_split.groups
        if not groups:
            raise GainlyError(msg("{column:q} does not tell the node's rows apart.", column=choice.column))
        return self._split(rows, column, groups)

    def decide(self, node: _Waiting) -> _Decision:
        """Decide what a node tests, or why it is a leaf. Of several choices for it, the last counts."""
        ending_here = [choice for choice in node.choices if len(choice.path) == node.depth]
        if ending_here:
            choice = ending_here[-1]
            try:
                return self._forced_decision(node.rows, choice)._replace(choice=choice)
            except GainlyError as error:
                self.lost.append(LostChoice(choice, error.message))
        return self._own_decision(node)

    def _choices_by_branch(self, node: _Waiting, decision: _Decision) -> list[list[Forced]]:
        """Hand each choice whose path goes on to its branch. If that is gone, the choice is lost."""
        by_branch: list[list[Forced]] = [[] for _ in range(decision.n_branches)]
        onward = [choice for choice in node.choices if len(choice.path) > node.depth]
        split = None
        if onward and decision.n_branches:
            split = split_at(self._dataset.features, stack_tests([decision.test]), 0)
        groups = decision.choice.groups if decision.choice else None
        for choice in onward:
            branch = branch_taken(split, choice.path[node.depth], groups) if split else None
            if branch is None:
                self.lost.append(LostChoice(choice, NODE_GONE))
            else:
                by_branch[branch].append(choice)
        return by_branch

    def children(self, node: _Waiting, decision: _Decision) -> list[_Waiting]:
        choices = self._choices_by_branch(node, decision)
        if not decision.n_branches:
            return []
        statistics = self.statistics(node.rows, decision.branch_of_row, decision.n_branches)
        return [
            _Waiting(node.rows[decision.branch_of_row == branch], line, node.depth + 1, choices[branch])
            for branch, line in enumerate(statistics)
        ]


def grow_chaid(dataset: Dataset, rows: Ints, params: TreeParams, *, progress: Progress) -> GrownTree:
    """Grow a tree on some of the dataset's rows."""
    grower = _Grower(dataset, params)
    (at_root,) = grower.statistics(rows, np.zeros(len(rows), np.int64), 1)
    waiting = deque([_Waiting(rows, at_root, 0, list(forced_choices(params)))])
    tests, branches, stops, forced, statistics = [], [], [], [], []
    n_rows_in_leaves = 0
    while waiting:
        node = waiting.popleft()
        progress(n_rows_in_leaves / len(rows), msg("Growing level {level} of the tree", level=node.depth + 1))
        decision = grower.decide(node)
        waiting += grower.children(node, decision)
        tests.append(decision.test)
        branches.append(decision.n_branches)
        stops.append(int(decision.stop))
        forced.append(decision.choice is not None)
        statistics.append(node.statistics)
        n_rows_in_leaves += 0 if decision.n_branches else len(node.rows)
        limits.NODES.check(len(tests))
        limits.DEPTH.check(node.depth)
    tree = Tree.unpruned(
        grower.target,
        np.array(statistics),
        stack_tests(tests),
        np.array(branches, np.int64),
        np.array(stops, np.int64),
        np.array(forced),
    )
    lacks_missing_branch = (tree.branches > 0) & (tree.missing < 0)
    tree = replace(tree, missing=np.where(lacks_missing_branch, tree.largest_branch, tree.missing))
    return GrownTree(with_every_value_placed(tree, dataset), tuple(grower.lost))
