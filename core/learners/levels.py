"""The grower's bookkeeping: which nodes wait to be split, and the arrays of those that are done."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.growing.decisions import Decisions
from gainly.core.kernels.layout import Frontier, Tests
from gainly.core.learners.forcing import UnderWay
from gainly.core.learners.splitter import Splitter
from gainly.core.models.node_tests import member_lines, widened
from gainly.core.models.targets import Target
from gainly.core.models.tree import Tree
from gainly.core.support import limits
from gainly.core.support.arrays import Flags, Floats, Ints


def _joined(levels: Sequence[Tests]) -> Tests:
    """Join the tests of several levels, keeping only the members that are in use."""
    sizes = [tests.subset[:, 1] - tests.subset[:, 0] for tests in levels]
    members = []
    for tests, size in zip(levels, sizes, strict=True):
        if len(tests.members):
            members.append(tests.members[member_lines(tests.subset[:, 0], size)])
        else:
            members.append(tests.members)
    ends = np.cumsum(np.concatenate([[0], *sizes]))
    subset = np.stack([ends[:-1], ends[1:]], axis=1)
    column = np.concatenate([tests.column for tests in levels])
    width = max(tests.thresholds.shape[1] for tests in levels)
    thresholds = np.concatenate([widened(tests.thresholds, width) for tests in levels])
    missing = np.concatenate([tests.missing for tests in levels])
    return Tests(column, thresholds, subset, np.concatenate(members), missing)


class Batch(NamedTuple):
    """Neighbouring nodes of one level. It is the whole level, unless missing values make that too large."""

    depth: int
    rows: Frontier
    statistics: Floats
    choices: UnderWay


class _DecidedBatch(NamedTuple):
    """A batch's part of the tree's arrays. See `Tree` for the fields."""

    depth: int
    tests: Tests
    statistics: Floats
    branches: Ints
    stop: Ints
    forced: Flags


class Levels:
    """Hands out the waiting nodes in batches, and puts the tree together from the decisions about them."""

    def __init__(self, splitter: Splitter, root: Batch) -> None:
        self._splitter = splitter
        self._n_nodes = 1
        self._waiting: list[Iterator[Batch]] = [iter([root])]  # a stack, with the deepest level on top
        self._still_to_come = {0: 1}  # by depth, the waiting nodes that have not been handed out
        self._fragments = Counter[int]()  # by depth, the rows; a shared-out one counts in each of its nodes
        self._done: list[_DecidedBatch] = []

    def __iter__(self) -> Iterator[Batch]:
        """Yield batches, a batch's children before its neighbours. A level is freed with its last batch."""
        while self._waiting:
            batch = next(self._waiting[-1])
            self._still_to_come[batch.depth] -= len(batch.statistics)
            if not self._still_to_come[batch.depth]:
                self._waiting.pop()
            self._fragments[batch.depth] += len(batch.rows.rows)
            limits.ROW_FRAGMENTS.check(self._fragments[batch.depth])
            yield batch

    def _children(self, batch: Batch, tests: Tests, branches: Ints, choices: UnderWay) -> Iterator[Batch]:
        """Hand a batch's rows down to its children, and yield those in batches that fit the memory."""
        n_done = 0
        n_children = int(branches.sum())
        while n_done < n_children:
            rows, statistics = self._splitter.partition(batch.rows, tests, branches, n_done)
            batch_choices = [
                (child - n_done, choice) for child, choice in choices if 0 <= child - n_done < len(statistics)
            ]
            n_done += len(statistics)
            yield Batch(batch.depth + 1, rows, statistics, batch_choices)

    def partition(self, batch: Batch, decisions: Decisions, choices: UnderWay) -> None:
        """Record the decisions about a batch, and let its children wait with the forced `choices` below."""
        tests = _joined([decisions.tests]) if len(decisions.tests.members) else decisions.tests
        branches = decisions.branches
        self._done.append(
            _DecidedBatch(batch.depth, tests, batch.statistics, branches, decisions.stop, decisions.forced)
        )
        n_children = int(branches.sum())
        self._still_to_come[batch.depth + 1] = n_children
        self._n_nodes += n_children
        limits.NODES.check(self._n_nodes)
        limits.NODE_CLASS_PAIRS.check(self._n_nodes * self._splitter.dataset.data.n_classes)
        limits.DEPTH.check(batch.depth)
        if n_children:
            self._waiting.append(self._children(batch, decisions.tests, branches, choices))

    def tree(self, target: Target) -> Tree:
        batches = sorted(self._done, key=lambda batch: batch.depth)
        return Tree.unpruned(
            target,
            np.concatenate([batch.statistics for batch in batches]),
            _joined([batch.tests for batch in batches]),
            np.concatenate([batch.branches for batch in batches]),
            np.concatenate([batch.stop for batch in batches]),
            np.concatenate([batch.forced for batch in batches]),
        )
