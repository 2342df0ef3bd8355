"""The moves of the search, on trees in the form that `kernels/compact/layout.py` describes."""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compact import moves
from gainly.core.kernels.compact.layout import (
    COLUMN,
    ENTROPY,
    HELD,
    LINE,
    MOST_BINS,
    SQUARES,
    Objective,
    Space,
)
from gainly.core.learners.compact.problem import BinnedRows
from gainly.core.support.arrays import Ints

PASSES = 4  # of alternating optimisation, at most
_GROWING_PRICE = {ENTROPY: 0.5, SQUARES: 0.125}  # It steers growth from columns with very many tests.
_STEPS_PER_CALL = 20_000  # What Python takes to make one move


def leaf() -> Ints:
    line = np.zeros((1, LINE), np.int16)
    line[0, COLUMN] = -1
    return line


def simple_test(column: int, code: int, is_ordered: bool) -> Ints:
    """A line that sends one bin to the first side: alone, or with all those below it."""
    line = leaf()
    codes = np.arange(COLUMN)
    line[0, :COLUMN] = codes > code if is_ordered else codes != code
    line[0, COLUMN] = column
    return line


def subtree_ends(nodes: Ints) -> Ints:
    after = np.empty(len(nodes), np.int64)
    moves.find_ends(nodes, after)
    return after


def depths(nodes: Ints) -> Ints:
    splits = np.flatnonzero(nodes[:, COLUMN] >= 0)
    change = np.zeros(len(nodes) + 1, np.int64)
    change[splits + 1] += 1
    np.subtract.at(change, subtree_ends(nodes)[splits], 1)
    return np.cumsum(change[:-1])


def spliced(nodes: Ints, node: int, subtree: Ints) -> Ints:
    return np.concatenate([nodes[:node], subtree, nodes[subtree_ends(nodes)[node] :]])


def n_leaves(nodes: Ints) -> int:
    return (len(nodes) + 1) // 2


class Scored(NamedTuple):
    nodes: Ints
    score: float  # Less is better.

    def priced(self, leaf_price: float) -> float:
        return self.score + leaf_price * n_leaves(self.nodes)


class Growth(NamedTuple):
    """How one greedy tree is grown."""

    measure: int
    balance: float
    first_columns: Ints  # that the root may test
    columns: Ints


class Mover:
    """Holds the kernels' working space, and so serves one thread. A move reorders the rows that it gets."""

    def __init__(self, binned: BinnedRows, objective: Objective, most_depth: int) -> None:
        self.problem = binned.problem
        self.objective = objective
        self.most_depth = most_depth
        n_rows, n_columns = self.problem.by_row.shape
        n_bins = int(self.problem.first_bin[-1])
        self.columns = np.arange(n_columns, dtype=np.uint64)
        self._width = binned.n_classes + 2
        self._space = Space(
            np.zeros((n_bins, self._width)),
            np.zeros((n_bins, 2)),
            np.zeros((4, self._width)),
            np.zeros((3, MOST_BINS + 1), np.int64),
            np.zeros(MOST_BINS),
            np.zeros((3, n_rows)),
            np.zeros((2, n_rows), np.uint32),
            np.zeros(1, np.int64),
        )
        self._line, self._layout = leaf()[0], self._layout_for(1)

    @property
    def work(self) -> int:
        return int(self._space.work[0])

    def all_rows(self) -> Ints:
        return np.arange(len(self.problem.weights), dtype=np.uint32)

    def _layout_for(self, n: int) -> moves.Layout:
        return moves.Layout(
            np.zeros(n, np.int64),
            np.zeros((n, 2), np.int64),
            np.zeros((n, self._width)),
            np.zeros((n, self._width - 1)),
            np.zeros(n),
            np.zeros(n, bool),
            np.zeros((n, 3), np.int64),
        )

    def _make_room(self, n_nodes: int) -> None:
        self._space.work[0] += _STEPS_PER_CALL
        if n_nodes > len(self._layout.after):
            self._layout = self._layout_for(2 * n_nodes)

    def divide(self, line: Ints, rows: Ints) -> tuple[Ints, Ints]:
        n_first = moves.divide(self.problem, line, rows, self._space)
        return rows[:n_first], rows[n_first:]

    def refined(self, nodes: Ints, rows: Ints, passes: int = PASSES) -> Scored:
        """Re-choose each split with its subtrees fixed. Without passes, this only scores the tree."""
        self._make_room(len(nodes))
        nodes = nodes.copy()
        n, score = moves.refine(
            self.problem,
            self.objective,
            nodes,
            rows,
            self.columns,
            passes,
            self._layout,
            self._space,
            self._line,
        )
        return Scored(nodes[:n], score)

    def rows_of_nodes(self, nodes: Ints) -> list[Ints]:
        rows = self.all_rows()
        self.refined(nodes, rows, 0)
        return [rows[start:end].copy() for start, end in self._layout.span[: len(nodes)].tolist()]

    def overgrown(self, rows: Ints, growth: Growth, leaves: int, depth: int) -> Ints:
        """Grow a tree large enough to choose that many leaves from."""
        return self.grown(rows, growth, 2 * leaves + 3, depth)

    def grown(self, rows: Ints, growth: Growth, leaves: int, depth: int) -> Ints:
        """Grow a subtree greedily, the best leaf first, from a node at this depth."""
        self._make_room(2 * leaves)
        lines = np.zeros((2 * leaves - 1, LINE), np.int16)
        preorder = np.empty(2 * leaves, np.int64)
        measure = SQUARES if self.objective.measure == SQUARES else growth.measure
        costs = self.objective.costs
        price = self.objective.price if self.objective.measure == SQUARES else _GROWING_PRICE[measure]
        impurity = self.objective._replace(measure=measure, costs=costs[:0], price=price, error_weight=0.0)
        n = moves.overgrow(
            self.problem,
            impurity,
            growth.balance,
            self.most_depth - depth,
            rows,
            growth.first_columns,
            growth.columns,
            self._layout,
            self._space,
            lines,
            preorder,
        )
        return lines[preorder[:n]]

    def test_on(self, rows: Ints, column: int) -> Ints:
        """The line of a column's best test by itself. Failing that, its first value goes against the rest."""
        only = self.columns[column : column + 1]
        line = self.grown(rows, Growth(ENTROPY, 0.0, only, only), 2, self.most_depth - 1)[0]
        if line[COLUMN] < 0:
            line = simple_test(column, int(self.problem.by_column[column, rows].min()), True)[0]
        return np.asarray(line)

    def pruned(self, nodes: Ints, rows: Ints, most_leaves: int, leaf_price: float = 0.0) -> Ints:
        self.refined(nodes, rows, 0)
        least = np.empty((len(nodes), most_leaves + 1))
        sizes = np.empty(len(nodes), np.int64)
        moves.best_subtree(self.problem, self.objective, nodes, leaf_price, self._layout, least, sizes)
        kept = nodes[sizes > 0]
        kept[sizes[sizes > 0] == 1, COLUMN] = -1
        return kept

    def with_best_leaf(self, nodes: Ints, rows: Ints) -> tuple[Ints, float]:
        """The tree with one more leaf, split off above any node, and the gain, perhaps minus infinity."""
        self.refined(nodes, rows, 0)
        tests = np.zeros_like(nodes)
        gains = np.empty(len(nodes))
        after = subtree_ends(nodes)
        moves.survey(
            self.problem, self.objective, nodes, rows, self.columns, self._layout, self._space, tests, gains
        )
        too_deep = np.cumsum(np.append(0, depths(nodes) >= self.most_depth))
        gains[too_deep[after] > too_deep[:-1]] = -math.inf
        node = int(gains.argmax())
        return np.concatenate([nodes[:node], tests[node : node + 1], leaf(), nodes[node:]]), float(
            gains[node]
        )

    def without_worst_leaf(self, nodes: Ints, rows: Ints) -> Ints:
        """The tree without its least useful leaf. At least one leaf must not be forced."""
        self.refined(nodes, rows, 0)
        values = np.full(len(nodes), math.inf)
        after = subtree_ends(nodes)
        moves.leaf_values(self.problem, self.objective, nodes, rows, self._layout, self._space, values)
        node = int(values.argmin())
        parent = next(above for above in range(node - 1, -1, -1) if after[above] > node)
        return np.delete(nodes, [parent, node], axis=0)


def free_subtrees(nodes: Ints) -> list[int]:
    """The tops of the parts in which nothing is held."""
    after = subtree_ends(nodes)
    tops = []
    node = 0
    while node < len(nodes):
        tops += [] if nodes[node, HELD] else [node]
        node = node + 1 if nodes[node, HELD] else int(after[node])
    return tops
