"""A tree as flat arrays, level by level, so that nothing depends on Python's recursion limit."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from gainly.core.kernels.layout import Nodes, Tests
from gainly.core.kernels.links import list_reached, mark_live, sum_leaves_upwards
from gainly.core.models.targets import Target
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import EPSILON


def splits_of_known_against_missing(tests: Tests, n_values: Ints | None = None) -> Flags:
    """Which nodes split a category so that the second branch has no value, and only missing ones go there.

    If the members include the code for a missing value, give each column's `n_values`, which is that code.
    """
    start, end = tests.subset.T
    has_subsets = (end > start) & np.isnan(tests.threshold) & (tests.missing == 1)
    if not has_subsets.any():
        return np.asarray(has_subsets)
    if n_values is not None:
        end = end - (has_subsets & (tests.members[end - 1] >> 1 == n_values[tests.column]))
    on_second_branch = np.append(0, np.cumsum(tests.members & 1))
    return np.asarray(has_subsets & (on_second_branch[end] == on_second_branch[start]))


@dataclass(frozen=True, eq=False)
class Tree:
    """A tree as arrays, with the root at 0. A pruned node is a leaf that keeps its branches, to be shown."""

    target: Target
    members: Ints  # See `Tests` for this and for `subset`.
    others_follow_missing: bool  # If not, a value that neither subset names follows the larger child.
    statistics: Floats  # one line per node
    column: Ints  # -1 without branches
    threshold: Floats  # NaN unless a number is cut
    subset: Ints
    missing: Ints  # the branch for missing values, or -1
    branches: Ints
    stop: Ints
    forced: Flags
    pruned_by: Ints  # the StopReason of the last method that weighed this split against a leaf, or 0...
    as_leaf: Floats  # ...and the two numbers it compared
    as_split: Floats
    raised_over: Ints  # the column whose test a raised one replaced, or -1
    asks_if_known: Flags  # The first subset takes every value, even a new one, and the second only missing.

    @classmethod
    def unpruned(
        cls,
        target: Target,
        statistics: Floats,
        tests: Tests,
        branches: Ints,
        stop: Ints,
        forced: Flags,
        others_follow_missing: bool = False,
    ) -> "Tree":
        n = len(stop)
        asks_if_known = splits_of_known_against_missing(tests)
        verdicts = np.zeros(n, np.int64), np.full(n, np.nan), np.full(n, np.nan), np.full(n, -1)
        splits = tests.column, tests.threshold, tests.subset, tests.missing
        return cls(
            target,
            tests.members,
            others_follow_missing,
            statistics,
            *splits,
            branches,
            stop,
            forced,
            *verdicts,
            asks_if_known,
        )

    def __len__(self) -> int:
        return len(self.stop)

    @property
    def nbytes(self) -> int:
        return self.statistics.nbytes + self.members.nbytes + 136 * len(self)

    @cached_property
    def first_child(self) -> Ints:
        return np.cumsum(self.branches) - self.branches + 1

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent. The root is its own parent."""
        return np.concatenate([[0], np.repeat(np.arange(len(self)), self.branches)])

    @cached_property
    def weight(self) -> Floats:
        return self.target.weight(self.statistics)

    @cached_property
    def prediction(self) -> Numbers:
        """What each node predicts. An empty leaf predicts as its parent does."""
        decided = self.target.predict(self.statistics)
        return np.where(self.weight < EPSILON, decided[self.parent], decided)

    @cached_property
    def errors(self) -> Floats:
        """The weight of the rows that each node would get wrong as a leaf, or their squared error."""
        return self.target.errors(self.statistics, self.prediction)

    @cached_property
    def loss(self) -> Floats:
        """Each node's loss as a leaf: its `errors`, weighted by their costs where there are any."""
        return self.target.loss(self.statistics, self.prediction)

    @property
    def loss_unit(self) -> float:
        """The usual size of one row's loss: 1 for classes, and the variance for numbers."""
        return self.target.score_unit(self.statistics[0])

    @cached_property
    def internal_nodes_by_level(self) -> list[Ints]:
        """The nodes that have branches, from the root down."""
        levels: list[Ints] = []
        start = 0
        end = 1
        while len(internal_nodes := start + np.flatnonzero(self.branches[start:end])):
            levels.append(internal_nodes)
            start, end = end, end + int(self.branches[internal_nodes].sum())
        return levels

    @cached_property
    def live(self) -> Flags:
        """The nodes that are not below a pruned one."""
        mark_live(self.branches, self.stop, live := np.empty(len(self), bool))
        return live

    @cached_property
    def tested_columns(self) -> list[int]:
        return [int(column) for column in np.unique(self.column[self.live & (self.stop == 0)])]

    @property
    def n_splits(self) -> int:
        return int(np.count_nonzero(self.live & (self.stop == 0)))

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.live & (self.stop != 0)))

    @property
    def n_empty_leaves(self) -> int:
        return int(np.count_nonzero(self.live & (self.stop != 0) & (self.weight < EPSILON)))

    @property
    def n_nodes(self) -> int:
        return int(np.count_nonzero(self.live))

    @property
    def tests(self) -> Tests:
        return Tests(self.column, self.threshold, self.subset, self.members, self.missing)

    @property
    def nodes(self) -> Nodes:
        return Nodes(self.statistics, self.tests, self.others, self.first_child, self.branches, self.stop)

    def children(self, node: int) -> range:
        return range(int(self.first_child[node]), int(self.first_child[node] + self.branches[node]))

    @cached_property
    def others(self) -> Ints:
        """For each split into two subsets, the branch for a value that neither names."""
        usual = self.missing if self.others_follow_missing else self.larger_branch
        return np.where(self.asks_if_known, 0, usual)

    @cached_property
    def larger_branch(self) -> Ints:
        """For each two-way split, the branch with more training rows. A tie goes to the first."""
        first = np.minimum(self.first_child, len(self) - 1)
        return np.asarray(self.weight[np.minimum(first + 1, len(self) - 1)] > self.weight[first], np.int64)

    def children_of(self, internal_nodes: Ints) -> slice:
        """The level below one of `internal_nodes_by_level`."""
        return slice(int(self.first_child[internal_nodes[0]]), self.children(int(internal_nodes[-1])).stop)

    def sum_over_children(self, values: Floats, internal_nodes: Ints) -> Floats:
        below = self.children_of(internal_nodes)
        return np.add.reduceat(values[below], self.first_child[internal_nodes] - below.start)

    def sum_over_leaves(self, values: Floats) -> Floats:
        """For each node, the sum of `values` over the leaves under it."""
        sum_leaves_upwards(self.first_child, self.branches, self.stop, sums := values.astype(np.float64))
        return sums

    def subtrees(self, tops: Sequence[int]) -> Flags:
        """Which nodes are among these, or lie below one of them."""
        inside = np.zeros(len(self), bool)
        inside[list(tops)] = True
        for internal_nodes in self.internal_nodes_by_level:
            inside[self.children_of(internal_nodes)] |= np.repeat(
                inside[internal_nodes], self.branches[internal_nodes]
            )
        return inside

    def lineage(self, node: int) -> list[int]:
        """The nodes from the root down to this one."""
        nodes = [node]
        while nodes[-1]:
            nodes.append(int(self.parent[nodes[-1]]))
        return nodes[::-1]

    def depth_first(self) -> list[tuple[int, int]]:
        """Each live node with its depth, in the order of a printed tree."""
        order = []
        pending = [(0, 0)]
        firsts = self.first_child.tolist()
        counts = np.where(self.stop == 0, self.branches, 0).tolist()
        while pending:
            node, depth = pending.pop()
            order.append((node, depth))
            if count := counts[node]:
                pending += [(firsts[node] + branch, depth + 1) for branch in reversed(range(count))]
        return order

    def relinked(self, first_child: Ints, branches: Ints) -> "Tree":
        """The nodes that these links reach from the root, renumbered level by level."""
        order = np.empty(len(self), np.int64)
        kept = order[: list_reached(first_child, branches, order)]
        arrays = {field.name: getattr(self, field.name).take(kept, axis=0) for field in fields(self)[3:]}
        arrays["branches"] = branches[kept]
        is_leaf = arrays["branches"] == 0
        arrays["column"][is_leaf] = -1
        arrays["threshold"][is_leaf] = np.nan
        return replace(self, **arrays)

    def without_pruned(self) -> "Tree":
        return self.relinked(self.first_child, np.where(self.stop == 0, self.branches, 0))
