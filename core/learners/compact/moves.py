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
    PART_HELD,
    SQUARES,
    Objective,
    Space,
)
from gainly.core.learners.compact.problem import BinnedRows
from gainly.core.support.arrays import Ints

PASSES = 4  # of alternating optimisation, at most
# The `Objective.price` while a tree grows greedily. It steers growth away from columns with very many tests.
_GROWING_PRICE = {ENTROPY: 0.5, SQUARES: 0.125}
_STEPS_PER_CALL = 20_000  # Python's own time for one move, counted as kernel steps


def leaf() -> Ints:
    """Make a tree that is a single leaf."""
    line = np.zeros((1, LINE), np.int16)
    line[0, COLUMN] = -1
    return line


def simple_test(column: int, chosen_bin: int, is_ordered: bool) -> Ints:
    """Make a one-line split that sends `chosen_bin` to the first side, with the lower bins if ordered."""
    line = leaf()
    bins = np.arange(MOST_BINS)
    line[0, :MOST_BINS] = bins > chosen_bin if is_ordered else bins != chosen_bin
    line[0, COLUMN] = column
    return line


def subtree_ends(nodes: Ints) -> Ints:
    """Give for each node the position of the first line past its subtree."""
    after = np.empty(len(nodes), np.int64)
    moves.find_subtree_ends(nodes, after)
    return after


def depths(nodes: Ints) -> Ints:
    """Count the splits above each node. All the parts of a forced split count as one."""
    splits = np.flatnonzero((nodes[:, COLUMN] >= 0) & (nodes[:, HELD] != PART_HELD))
    change = np.zeros(len(nodes) + 1, np.int64)
    change[splits + 1] += 1
    np.subtract.at(change, subtree_ends(nodes)[splits], 1)
    return np.cumsum(change[:-1])


def spliced(nodes: Ints, node: int, subtree: Ints) -> Ints:
    """Put `subtree` in place of the one that starts at `node`."""
    return np.concatenate([nodes[:node], subtree, nodes[subtree_ends(nodes)[node] :]])


def n_leaves(nodes: Ints) -> int:
    return (len(nodes) + 1) // 2


class Scored(NamedTuple):
    nodes: Ints
    score: float  # Less is better.

    def priced(self, leaf_price: float) -> float:
        """Give the score with a charge of `leaf_price` for each leaf."""
        return self.score + leaf_price * n_leaves(self.nodes)


class Growth(NamedTuple):
    """How one greedy tree is grown."""

    measure: int  # the impurity: ENTROPY or SQUARES
    balance: float  # A gain is divided by the split information to this power.
    first_columns: Ints  # that the root may test
    columns: Ints  # that the other nodes may test


class Mover:
    """Grows, prunes, refines and scores trees under one objective, and counts the work that this takes.

    It holds the kernels' working space, and so serves one thread. A move reorders the rows that it gets.
    """

    def __init__(self, binned: BinnedRows, objective: Objective, most_depth: int) -> None:
        self.problem = binned.problem
        self.objective = objective
        self.most_depth = most_depth
        n_rows, n_columns = self.problem.by_row.shape
        n_bins = int(self.problem.first_bin[-1])
        self.columns = np.arange(n_columns, dtype=np.uint64)
        self._width = binned.n_classes + 2  # of a line of statistics: the amounts, the weight and a loss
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
        self._spare_line = leaf()[0]
        self._layout = self._layout_for(1)

    @property
    def work(self) -> int:
        """The kernel steps that all moves have taken so far."""
        return int(self._space.work[0])

    def all_rows(self) -> Ints:
        return np.arange(len(self.problem.weights), dtype=np.uint32)

    def plain_growth(self) -> Growth:
        """Give the usual way to grow a greedy tree: by information gain, on all the columns."""
        return Growth(ENTROPY, 0.0, self.columns, self.columns)

    def _layout_for(self, n_nodes: int) -> moves.Layout:
        return moves.Layout(
            np.zeros(n_nodes, np.int64),
            np.zeros((n_nodes, 2), np.int64),
            np.zeros((n_nodes, self._width)),
            np.zeros((n_nodes, self._width - 1)),
            np.zeros(n_nodes),
            np.zeros(n_nodes, bool),
            np.zeros((n_nodes, 3), np.int64),
        )

    def _begin_move(self, n_nodes: int) -> None:
        """Charge the fixed work of one move, and see that the layout has room for `n_nodes`."""
        self._space.work[0] += _STEPS_PER_CALL
        if n_nodes > len(self._layout.after):
            self._layout = self._layout_for(2 * n_nodes)

    def divide(self, line: Ints, rows: Ints) -> tuple[Ints, Ints]:
        """Divide rows between the two sides of a node's line. The parts are views of `rows`."""
        n_first = moves.divide(self.problem, line, rows, self._space)
        return rows[:n_first], rows[n_first:]

    def refined(self, nodes: Ints, rows: Ints, passes: int = PASSES) -> Scored:
        """Choose each split again with its subtrees fixed, in up to `passes` passes, and score the result."""
        self._begin_move(len(nodes))
        nodes = nodes.copy()
        n_nodes, score = moves.refine(
            self.problem,
            self.objective,
            nodes,
            rows,
            self.columns,
            passes,
            self._layout,
            self._space,
            self._spare_line,
        )
        return Scored(nodes[:n_nodes], score)

    def scored(self, nodes: Ints, rows: Ints) -> Scored:
        """Score a tree as it is. This also fills in the layout, which the kernels of other moves read."""
        return self.refined(nodes, rows, passes=0)

    def rows_of_nodes(self, nodes: Ints) -> list[Ints]:
        rows = self.all_rows()
        self.scored(nodes, rows)
        return [rows[start:end].copy() for start, end in self._layout.span[: len(nodes)].tolist()]

    def overgrown(self, rows: Ints, growth: Growth, leaves: int, depth: int) -> Ints:
        """Grow a greedy subtree with about twice as many `leaves`, for pruning to choose from."""
        return self.grown(rows, growth, 2 * leaves + 3, depth)

    def grown(self, rows: Ints, growth: Growth, leaves: int, depth: int) -> Ints:
        """Grow a subtree greedily, the best leaf first, from a node at this depth."""
        self._begin_move(2 * leaves)
        lines = np.zeros((2 * leaves - 1, LINE), np.int16)
        preorder = np.empty(2 * leaves, np.int64)
        if self.objective.measure == SQUARES:
            measure = SQUARES
            price = self.objective.price
        else:
            measure = growth.measure
            price = _GROWING_PRICE[measure]
        no_costs = self.objective.costs[:0]
        impurity = self.objective._replace(measure=measure, costs=no_costs, price=price, error_weight=0.0)
        n_nodes = moves.overgrow(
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
        return lines[preorder[:n_nodes]]

    def best_test_on(self, rows: Ints, column: int) -> Ints:
        """Find the line of a column's best test by itself. Failing that, split off its lowest bin."""
        only = self.columns[column : column + 1]
        line = self.grown(rows, Growth(ENTROPY, 0.0, only, only), 2, self.most_depth - 1)[0]
        if line[COLUMN] < 0:
            lowest_bin = int(self.problem.by_column[column, rows].min())
            line = simple_test(column, lowest_bin, is_ordered=True)[0]
        return np.asarray(line)

    def pruned(self, nodes: Ints, rows: Ints, most_leaves: int, leaf_price: float = 0.0) -> Ints:
        """Cut a tree back to its best subtree within `most_leaves`, if each leaf costs `leaf_price`."""
        self.scored(nodes, rows)
        least = np.empty((len(nodes), most_leaves + 1))
        sizes = np.empty(len(nodes), np.int64)
        moves.best_subtree(self.problem, self.objective, nodes, leaf_price, self._layout, least, sizes)
        kept = nodes[sizes > 0]
        kept[sizes[sizes > 0] == 1, COLUMN] = -1
        return kept

    def with_best_leaf(self, nodes: Ints, rows: Ints) -> tuple[Ints, float]:
        """Add the leaf that gains most, split off above any node. Return the tree and the gain.

        The gain is minus infinity if no leaf can be added.
        """
        self.scored(nodes, rows)
        tests = np.zeros_like(nodes)
        gains = np.empty(len(nodes))
        after = subtree_ends(nodes)
        moves.find_best_insertions(
            self.problem, self.objective, nodes, rows, self.columns, self._layout, self._space, tests, gains
        )
        # A new split pushes the subtree below it down, so none of that may be at the greatest depth yet.
        n_deepest_before = np.cumsum(np.append(0, depths(nodes) >= self.most_depth))
        gains[n_deepest_before[after] > n_deepest_before[:-1]] = -math.inf
        node = int(gains.argmax())
        larger = np.concatenate([nodes[:node], tests[node : node + 1], leaf(), nodes[node:]])
        return larger, float(gains[node])

    def without_worst_leaf(self, nodes: Ints, rows: Ints) -> Ints:
        """Remove a tree's least useful leaf and the split above it. At least one leaf must not be forced."""
        self.scored(nodes, rows)
        values = np.full(len(nodes), math.inf)
        after = subtree_ends(nodes)
        moves.leaf_removal_costs(self.problem, self.objective, nodes, rows, self._layout, self._space, values)
        node = int(values.argmin())
        parent = next(above for above in range(node - 1, -1, -1) if after[above] > node)
        return np.delete(nodes, [parent, node], axis=0)


def free_subtrees(nodes: Ints) -> list[int]:
    """List the top node of each largest subtree in which nothing is held."""
    after = subtree_ends(nodes)
    tops = []
    node = 0
    while node < len(nodes):
        if nodes[node, HELD]:
            node += 1
        else:
            tops.append(node)
            node = int(after[node])
    return tops
