"""The grower's bookkeeping: which nodes wait to be split, and the arrays of those that are done."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gainly.core.kernels.growing.decisions import Decisions
from gainly.core.kernels.layout import Frontier, Tests
from gainly.core.learners.forcing import UnderWay
from gainly.core.learners.splitter import Splitter
from gainly.core.models.node_tests import member_lines
from gainly.core.models.targets import Target
from gainly.core.models.tree import Tree
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Ints


def _joined(levels: Sequence[Tests]) -> Tests:
    """Join the tests of several levels, keeping only the members that are in use."""
    sizes = [tests.subset[:, 1] - tests.subset[:, 0] for tests in levels]
    members = [
        tests.members[member_lines(tests.subset[:, 0], size)] if len(tests.members) else tests.members
        for tests, size in zip(levels, sizes, strict=True)
    ]
    ends = np.cumsum(np.concatenate([[0], *sizes]))
    column = np.concatenate([tests.column for tests in levels])
    thresholds = np.concatenate([tests.thresholds for tests in levels])
    return Tests(
        column,
        thresholds,
        np.stack([ends[:-1], ends[1:]], axis=1),
        np.concatenate(members),
        np.concatenate([tests.missing for tests in levels]),
    )


class Batch(NamedTuple):
    """Neighbouring nodes of one level. It is the whole level, unless missing values make that too large."""

    depth: int
    rows: Frontier
    statistics: Floats
    choices: UnderWay


class Levels:
    """Hands out the waiting nodes in batches, and puts the tree together from the decisions about them."""

    def __init__(self, splitter: Splitter, root: Batch) -> None:
        self._splitter = splitter
        self._n_nodes = 1
        self._waiting: list[Iterator[Batch]] = [iter([root])]
        self._still_to_come, self._fragments = {0: 1}, Counter[int]()  # by depth
        self._done: list[tuple[Any, ...]] = []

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
        done = 0
        n_children = int(branches.sum())
        while done < n_children:
            rows, statistics = self._splitter.partition(batch.rows, tests, branches, done)
            theirs = [
                (child - done, choice) for child, choice in choices if 0 <= child - done < len(statistics)
            ]
            done += len(statistics)
            yield Batch(batch.depth + 1, rows, statistics, theirs)

    def partition(self, batch: Batch, decisions: Decisions, choices: UnderWay) -> None:
        """Record the decisions about a batch, and let its children wait with the forced `choices` below."""
        tests = _joined([decisions.tests]) if len(decisions.tests.members) else decisions.tests
        branches = decisions.branches
        self._done.append((batch.depth, tests, batch.statistics, branches, decisions.stop, decisions.forced))
        n_children = self._still_to_come[batch.depth + 1] = int(branches.sum())
        self._n_nodes += n_children
        limits.NODES.check(self._n_nodes)
        limits.NODE_CLASS_PAIRS.check(self._n_nodes * self._splitter.dataset.data.n_classes)
        limits.DEPTH.check(batch.depth)
        if n_children:
            self._waiting.append(self._children(batch, decisions.tests, branches, choices))

    def tree(self, target: Target) -> Tree:
        _, tests, *arrays = zip(*sorted(self._done, key=lambda batch: batch[0]), strict=True)
        statistics, branches, stop, forced = map(np.concatenate, arrays)
        return Tree.unpruned(target, statistics, _joined(tests), branches, stop, forced)
