"""A tree as flat arrays, level by level, so that nothing depends on Python's recursion limit."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from gainly.core.arrays import Flags, Floats, Ints
from gainly.core.kernels.layout import EPSILON, Nodes
from gainly.core.numbers import spelled
from gainly.core.preparing.features import Feature
from gainly.core.recipe import NodePath


class Stop(IntEnum):
    """Why a node is a leaf. Model files hold these names in lower case."""

    SPLIT = 0
    EMPTY = 1
    PURE = 2
    PURITY = 3
    DEPTH = 4
    TOO_FEW_ROWS = 5
    NO_CANDIDATE = 6
    NO_GAIN = 7
    MIN_GAIN = 8
    BY_HAND = 9
    UNKNOWN = 10
    NOT_YET = 11
    COLLAPSED = 12
    STOPPED_EARLY = 13
    ERROR = 14
    REDUCED_ERROR = 15
    COST_COMPLEXITY = 16


def majorities(class_weights: Floats, tolerance: float) -> Ints:
    """The heaviest class of each node; a tie goes to the first."""
    winner, best = np.zeros(len(class_weights), np.int64), np.zeros(len(class_weights))
    for own, weights in enumerate(class_weights.T):
        better = weights - best > tolerance
        winner[better], best[better] = own, weights[better]
    return winner


def _ranges(first: Ints, lengths: Ints) -> Ints:
    """The runs first[i], first[i] + 1, ... of the given lengths, end to end."""
    return np.asarray(np.repeat(first - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum()))


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root. A pruned node is a leaf that still has its branches, so that they can be shown."""

    tolerance: float
    class_weights: Floats  # (nodes, C)
    column: Ints  # -1 without branches
    threshold: Floats  # NaN unless the column is a number
    branches: Ints
    stop: Ints
    forced: Flags
    judge: Ints  # the Stop of the last method that weighed this split against a leaf, or 0...
    as_leaf: Floats  # ...and the two numbers it compared
    as_split: Floats
    raised_over: Ints  # the column whose test a raised one replaced, or -1

    @classmethod
    def unjudged(
        cls,
        tolerance: float,
        class_weights: Floats,
        column: Ints,
        threshold: Floats,
        branches: Ints,
        stop: Ints,
        forced: Flags,
    ) -> "Tree":
        n = len(stop)
        verdicts = np.zeros(n, np.int64), np.full(n, np.nan), np.full(n, np.nan), np.full(n, -1)
        return cls(tolerance, class_weights, column, threshold, branches, stop, forced, *verdicts)

    def __len__(self) -> int:
        return len(self.stop)

    @property
    def nbytes(self) -> int:
        return self.class_weights.nbytes + 112 * len(self)

    @cached_property
    def first_child(self) -> Ints:
        return np.cumsum(self.branches) - self.branches + 1

    @cached_property
    def parent(self) -> Ints:
        """The root is its own parent."""
        return np.concatenate([[0], np.repeat(np.arange(len(self)), self.branches)])

    @cached_property
    def weight(self) -> Floats:
        return np.asarray(self.class_weights.sum(axis=1))

    @cached_property
    def prediction(self) -> Ints:
        """An empty leaf predicts as its parent."""
        own = majorities(self.class_weights, self.tolerance)
        return np.where(self.weight < EPSILON, own[self.parent], own)

    @cached_property
    def errors(self) -> Floats:
        return np.asarray(self.weight - self.class_weights[np.arange(len(self)), self.prediction])

    @cached_property
    def forks_by_level(self) -> list[Ints]:
        """The nodes that have branches, from the root down."""
        levels, start, end = list[Ints](), 0, 1
        while len(forks := start + np.flatnonzero(self.branches[start:end])):
            levels.append(forks)
            start, end = end, end + int(self.branches[forks].sum())
        return levels

    @cached_property
    def live(self) -> Flags:
        """The nodes that are not below a pruned one."""
        live = np.ones(len(self), bool)
        for forks in self.forks_by_level:
            live[self.children_of(forks)] = np.repeat(
                live[forks] & (self.stop[forks] == 0), self.branches[forks]
            )
        return live

    @property
    def n_splits(self) -> int:
        return int(np.count_nonzero(self.live & (self.stop == 0)))

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.live & (self.stop != 0)))

    @property
    def n_nodes(self) -> int:
        return int(np.count_nonzero(self.live))

    @property
    def nodes(self) -> Nodes:
        return Nodes(
            self.class_weights, self.column, self.threshold, self.first_child, self.branches, self.stop
        )

    def children(self, node: int) -> range:
        return range(int(self.first_child[node]), int(self.first_child[node] + self.branches[node]))

    def children_of(self, forks: Ints) -> slice:
        """The level below one of `forks_by_level`."""
        return slice(int(self.first_child[forks[0]]), self.children(int(forks[-1])).stop)

    def sum_over_children(self, values: Floats, forks: Ints) -> Floats:
        below = self.children_of(forks)
        return np.add.reduceat(values[below], self.first_child[forks] - below.start)

    def sum_over_leaves(self, values: Floats) -> Floats:
        """For each node, the sum of `values` over the leaves under it."""
        sums = values.astype(np.float64)
        for forks in reversed(self.forks_by_level):
            sums[forks] = np.where(self.stop[forks] == 0, self.sum_over_children(sums, forks), sums[forks])
        return sums

    def lineage(self, node: int) -> list[int]:
        """The nodes from the root down to this one."""
        nodes = [node]
        while nodes[-1]:
            nodes.append(int(self.parent[nodes[-1]]))
        return nodes[::-1]

    def depth_first(self) -> list[tuple[int, int]]:
        """Each live node with its depth, in the order of a printed tree."""
        order, pending = [], [(0, 0)]
        while pending:
            node, depth = pending.pop()
            order.append((node, depth))
            if not self.stop[node]:
                pending += [(child, depth + 1) for child in reversed(self.children(node))]
        return order

    def relinked(self, first_child: Ints, branches: Ints) -> "Tree":
        """The nodes that these links reach from the root, renumbered level by level."""
        levels: list[Ints] = [np.zeros(1, np.int64)]
        while len(levels[-1]):
            levels.append(_ranges(first_child[levels[-1]], branches[levels[-1]]))
        kept, linked = np.concatenate(levels), branches > 0
        source = replace(
            self,
            branches=branches,
            column=np.where(linked, self.column, -1),
            threshold=np.where(linked, self.threshold, np.nan),
        )
        arrays = {field.name: getattr(source, field.name)[kept] for field in fields(self)[1:]}
        return replace(self, **arrays)

    def without_pruned(self) -> "Tree":
        return self.relinked(self.first_child, np.where(self.stop == 0, self.branches, 0))


def conditions(feature: Feature, threshold: float) -> list[str]:
    """What each branch of a split asks of the column."""
    if feature.has_thresholds:
        return [f"<= {spelled(threshold)}", f"> {spelled(threshold)}"]
    return [f"= {value}" for value in feature.values]


def step_to(tree: Tree, features: Sequence[Feature], node: int) -> tuple[str, str]:
    """The column and condition of the branch that leads to a node."""
    parent = tree.parent[node]
    feature, branch = features[tree.column[parent]], node - tree.first_child[parent]
    if feature.has_thresholds:
        return feature.name, conditions(feature, tree.threshold[parent])[branch]
    return feature.name, f"= {feature.values[branch]}"


def path_to(tree: Tree, features: Sequence[Feature], node: int) -> NodePath:
    """A node's identity. It survives retraining, and never names a different node."""
    return tuple(step_to(tree, features, own) for own in tree.lineage(node)[1:])


def follow(tree: Tree, features: Sequence[Feature], node: int, step: tuple[str, str]) -> int | None:
    """The child that a step leads to, if the node has that branch."""
    if not tree.branches[node] or features[tree.column[node]].name != step[0]:
        return None
    options = conditions(features[tree.column[node]], tree.threshold[node])
    return int(tree.first_child[node]) + options.index(step[1]) if step[1] in options else None


def node_at(tree: Tree, features: Sequence[Feature], path: NodePath) -> int | None:
    node: int | None = 0
    for step in path:
        node = None if node is None else follow(tree, features, node, step)
    return node


def path_text(path: NodePath) -> str:
    return " and ".join(f"{column} {condition}" for column, condition in path) or "the root"
