"""A tree as flat arrays, level by level, so that nothing depends on Python's recursion limit."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from gainly.core.kernels.layout import BRANCH, CODE, Nodes, Tests
from gainly.core.kernels.links import list_reached, mark_live, sum_leaves_upwards
from gainly.core.models.node_tests import member_lines
from gainly.core.models.targets import Target
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import EPSILON

_N_WHOLE_TREE_FIELDS = 3  # The fields of `Tree` after these have a line for each node.
_OTHER_BYTES_PER_NODE = 136  # an estimate for the arrays that `Tree.nbytes` does not measure


def splits_with_missing_apart(tests: Tests, branches: Ints, n_values: Ints | None = None) -> Flags:
    """Flag the splits into subsets whose last branch takes the missing values and no category.

    If the members include the code for a missing value, give each column's `n_values`, which is that code.
    """
    start, end = tests.subset.T
    is_apart = (end > start) & (tests.missing == branches - 1)
    candidates = np.flatnonzero(is_apart)
    n_members = (end - start)[candidates]
    members = tests.members[member_lines(start[candidates], n_members)]
    node_of_member = np.repeat(candidates, n_members)
    is_value_on_last = members[:, BRANCH] == tests.missing[node_of_member]
    if n_values is not None:
        is_value_on_last &= members[:, CODE] != n_values[tests.column[node_of_member]]
    is_apart[node_of_member[is_value_on_last]] = False
    return np.asarray(is_apart)


@dataclass(frozen=True, eq=False)
class Tree:
    """A tree as arrays, with the root at 0. A pruned node is a leaf that keeps its branches, to be shown."""

    target: Target
    members: Ints  # See `Tests` for this, and for `column`, `thresholds`, `subset` and `missing`.
    others_follow_missing: bool  # If not, a value that no subset names follows the largest child.

    # Each of the other fields has a line for each node.
    statistics: Floats  # class weights; or the weight, the mean and the squared error
    column: Ints  # -1 without branches
    thresholds: Floats
    subset: Ints
    missing: Ints
    branches: Ints  # how many children the node has
    stop: Ints  # 0 at a split, else the StopReason that makes the node a leaf
    forced: Flags  # The split or the leaf was chosen by hand.
    pruned_by: Ints  # the StopReason of the last method that weighed this split against a leaf, or 0
    as_leaf: Floats  # what that method computed for the node as a leaf, such as its estimated errors
    as_split: Floats  # what it computed for the node with its split
    raised_over: Ints  # the column of the split that subtree raising replaced here, or -1
    has_missing_apart: Flags  # The last subset is empty, and takes missing values but no new ones.
    n_rows: Floats  # The training rows, each counted once. NaN unless they have weights of their own.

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
        """Make a tree on which no method of pruning has given a verdict yet."""
        n_nodes = len(stop)
        return cls(
            target=target,
            members=tests.members,
            others_follow_missing=others_follow_missing,
            statistics=statistics,
            column=tests.column,
            thresholds=tests.thresholds,
            subset=tests.subset,
            missing=tests.missing,
            branches=branches,
            stop=stop,
            forced=forced,
            pruned_by=np.zeros(n_nodes, np.int64),
            as_leaf=np.full(n_nodes, np.nan),
            as_split=np.full(n_nodes, np.nan),
            raised_over=np.full(n_nodes, -1),
            has_missing_apart=splits_with_missing_apart(tests, branches),
            n_rows=np.full(n_nodes, np.nan),
        )

    def __len__(self) -> int:
        return len(self.stop)

    @property
    def nbytes(self) -> int:
        measured = self.statistics.nbytes + self.members.nbytes + self.thresholds.nbytes
        return measured + _OTHER_BYTES_PER_NODE * len(self)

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
        """The nodes that have branches, pruned or not, as one array per level from the root down."""
        levels: list[Ints] = []
        start = 0
        end = 1
        while True:
            internal_nodes = start + np.flatnonzero(self.branches[start:end])
            if not len(internal_nodes):
                return levels
            levels.append(internal_nodes)
            start = end
            end += int(self.branches[internal_nodes].sum())

    @cached_property
    def live(self) -> Flags:
        """For each node, whether it is part of the pruned tree, and so not below a pruned node."""
        live = np.empty(len(self), bool)
        mark_live(self.branches, self.stop, live)
        return live

    @cached_property
    def tested_columns(self) -> list[int]:
        """The positions of the features that the pruned tree splits on, in ascending order."""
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
    def stopped_short(self) -> bool:
        """Whether `simplest` has removed a split."""
        return bool(np.any(self.live & (self.stop == StopReason.NO_GROUNDS)))

    @property
    def n_nodes(self) -> int:
        return int(np.count_nonzero(self.live))

    @property
    def tests(self) -> Tests:
        return Tests(self.column, self.thresholds, self.subset, self.members, self.missing)

    @property
    def nodes(self) -> Nodes:
        """The tree in the form that kernels take."""
        return Nodes(self.statistics, self.tests, self.others, self.first_child, self.branches, self.stop)

    def children(self, node: int) -> range:
        return range(int(self.first_child[node]), int(self.first_child[node] + self.branches[node]))

    def members_at(self, node: int) -> Ints:
        """Give a node's lines of `members`: the code and the branch of each value that its subsets name."""
        start, end = self.subset[node]
        return self.members[start:end]

    def thresholds_at(self, nodes: Ints | Flags) -> Floats:
        """List all the thresholds of some nodes, in the order of the nodes."""
        thresholds = self.thresholds[nodes]
        return np.asarray(thresholds[~np.isnan(thresholds)])

    def thresholds_of(self, column: int) -> Floats:
        """List the different thresholds at which the tree cuts a column, in ascending order."""
        return np.unique(self.thresholds_at(self.column == column))

    @property
    def has_subsets(self) -> Flags:
        return np.asarray(self.subset[:, 1] > self.subset[:, 0])

    @property
    def asks_if_known(self) -> Flags:
        """For each node, whether it only parts a category's missing values from all others, even new ones."""
        return np.asarray(self.has_missing_apart & (self.branches == 2))

    @cached_property
    def others(self) -> Ints:
        """For each split into subsets, the branch for a value that none of them names."""
        usual = self.missing if self.others_follow_missing else self.largest_branch
        if not self.has_missing_apart.any():
            return usual
        apart = self.has_missing_apart & (self.branches > 0)
        weights = self.weight.copy()
        last_child = self.first_child + self.branches - 1
        weights[last_child[apart]] = -1.0  # A branch for missing values alone never takes the others.
        return np.where(apart, self._heaviest_branch(weights), usual)

    @cached_property
    def largest_branch(self) -> Ints:
        """For each split, the branch with the most training rows. A tie goes to the first."""
        return self._heaviest_branch(self.weight)

    def _heaviest_branch(self, weights: Floats) -> Ints:
        """Find, for each split, its first branch whose node has the highest of these weights."""
        heaviest = np.zeros(len(self), np.int64)
        splits = np.flatnonzero(self.branches)
        if len(splits):
            starts = self.first_child[splits]
            highest = np.repeat(np.maximum.reduceat(weights, starts), self.branches[splits])
            winners = 1 + np.flatnonzero(weights[1:] == highest)  # Every node but the root is a child.
            heaviest[splits] = winners[np.searchsorted(winners, starts)] - starts
        return heaviest

    def children_of(self, internal_nodes: Ints) -> slice:
        """Give the slice of all the children of one level's internal nodes, which is the level below."""
        start = int(self.first_child[internal_nodes[0]])
        end = self.children(int(internal_nodes[-1])).stop
        return slice(start, end)

    def sum_over_children(self, values: Floats, internal_nodes: Ints) -> Floats:
        """Sum `values` over the children of each node in one level of `internal_nodes_by_level`."""
        below = self.children_of(internal_nodes)
        return np.add.reduceat(values[below], self.first_child[internal_nodes] - below.start)

    def sum_over_leaves(self, values: Floats) -> Floats:
        """Sum, for each node, the `values` of the leaves under it."""
        sums = values.astype(np.float64)
        sum_leaves_upwards(self.first_child, self.branches, self.stop, sums)
        return sums

    @cached_property
    def predicts_as(self) -> Ints:
        """For each node, the node whose statistics give its prediction. An empty one takes its parent."""
        return np.where(self.weight < EPSILON, self.parent, np.arange(len(self)))

    def subtrees(self, tops: Sequence[int]) -> Flags:
        """Flag the nodes that are among `tops`, or lie below one of them."""
        inside = np.zeros(len(self), bool)
        inside[list(tops)] = True
        for internal_nodes in self.internal_nodes_by_level:
            inside[self.children_of(internal_nodes)] |= np.repeat(
                inside[internal_nodes], self.branches[internal_nodes]
            )
        return inside

    def lineage(self, node: int) -> list[int]:
        """List the nodes from the root down to this one."""
        nodes = [node]
        while nodes[-1]:
            nodes.append(int(self.parent[nodes[-1]]))
        return nodes[::-1]

    def depth_first(self) -> list[tuple[int, int]]:
        """List each live node with its depth, in the order of a printed tree."""
        order = []
        pending = [(0, 0)]
        first_children = self.first_child.tolist()
        counts = np.where(self.stop == 0, self.branches, 0).tolist()
        while pending:
            node, depth = pending.pop()
            order.append((node, depth))
            if count := counts[node]:
                pending += [(first_children[node] + branch, depth + 1) for branch in reversed(range(count))]
        return order

    def relinked(self, first_child: Ints, branches: Ints) -> "Tree":
        """Make a tree of the nodes that these links reach from the root, renumbered level by level."""
        order = np.empty(len(self), np.int64)
        n_reached = list_reached(first_child, branches, order)
        kept = order[:n_reached]
        node_fields = fields(self)[_N_WHOLE_TREE_FIELDS:]
        arrays = {field.name: getattr(self, field.name).take(kept, axis=0) for field in node_fields}
        arrays["branches"] = branches[kept]
        is_leaf = arrays["branches"] == 0
        arrays["column"][is_leaf] = -1
        arrays["thresholds"][is_leaf] = np.nan
        return replace(self, **arrays)

    def without_pruned(self) -> "Tree":
        """Make a tree in which pruned nodes have lost their branches. The nodes are renumbered."""
        return self.relinked(self.first_child, np.where(self.stop == 0, self.branches, 0))
