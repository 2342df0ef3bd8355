"""The search: diverse greedy starts, then rounds in which each subtree meets a rival."""

import math

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.kernels.compact.layout import COLUMN, ENTROPY, HELD, SQUARES
from gainly.core.learners.compact.moves import (
    Growth,
    Mover,
    Scored,
    depths,
    free_subtrees,
    n_leaves,
    simple_test,
    spliced,
    subtree_ends,
)
from gainly.core.support.arrays import Ints
from gainly.core.support.progress import Progress, silently

# Each is an impurity, and the power of the split information that a gain is divided by.
_CRITERIA = ((ENTROPY, 0.0), (ENTROPY, 1.0), (SQUARES, 0.0), (SQUARES, 0.5), (ENTROPY, 0.5), (SQUARES, 1.0))
_PLAIN_STARTS = 4
_MOST_STARTS = 40
_MOST_ROUNDS = 12
_SHARE_FOR_STARTS, _SHARE_FOR_SIMPLIFYING = 0.45, 0.3  # of the work; the second comes on top
_LEAST_COLUMNS_SHARE, _MOST_COLUMNS = 0.7, 64  # that a random tree is grown on
_ROWS_PER_LEAF = 200  # ...and its rows
_FEW_ROOTS_CHANCE = 0.9  # that its root has only a few columns to choose from, which greed would pass over
_ROTATION_CHANCE = 0.25
_NEARER_IS_LIKELIER = 2.5  # A split is this much likelier to be rotated up than one a level deeper.
_SPARE_LEAVES = 2  # A rival may have this many more, if each pays what a leaf is worth elsewhere.
_RIVAL_PASSES = 2


class Search:
    """The search for a compact tree. It stops after `work` kernel steps, so timing never affects the tree."""

    def __init__(self, mover: Mover, most_leaves: int, work: float, progress: Progress = silently) -> None:
        self._mover = mover
        self._most_leaves = most_leaves
        self._work = work
        self._progress = progress
        self._random = np.random.RandomState(0)
        self._rows = mover.all_rows()
        self._tie = mover.objective.tie

    def _has_work_left(self, share: float = 1.0) -> bool:
        self._progress(self._mover.work / self._work, msg("Searching for the best tree"))
        return self._mover.work < share * self._work

    def _random_growth(self) -> Growth:
        columns = self._mover.columns
        random = self._random
        criterion = _CRITERIA[random.randint(len(_CRITERIA))]
        n_columns = min(_MOST_COLUMNS, math.ceil(len(columns) * random.uniform(_LEAST_COLUMNS_SHARE, 1)))
        first = some = np.sort(random.permutation(columns)[:n_columns])
        if random.rand() < _FEW_ROOTS_CHANCE:
            first = random.permutation(some)[: random.randint(1, 2 + int(math.sqrt(len(some))))]
        return Growth(*criterion, first, some)

    def _overgrown(self, rows: Ints, leaves: int, depth: int, criterion: int | None = None) -> Ints:
        """Grow an oversized tree by `criterion` on all the rows and columns or, without one, at random."""
        mover = self._mover
        if criterion is not None:
            return mover.overgrown(
                rows, Growth(*_CRITERIA[criterion], mover.columns, mover.columns), leaves, depth
            )
        if len(rows) > _ROWS_PER_LEAF * leaves:
            rows = rows[self._random.rand(len(rows)) < _ROWS_PER_LEAF * leaves / len(rows)]
        return mover.overgrown(rows, self._random_growth(), leaves, depth)

    def _start(self, skeleton: Ints, criterion: int | None) -> Scored:
        """Grow in every place that the skeleton leaves free, and keep the best subtree."""
        mover = self._mover
        nodes = skeleton
        depth_of = depths(skeleton)
        parts = mover.rows_of_nodes(skeleton)
        leaves = self._most_leaves - n_leaves(skeleton) + 1
        for top in reversed(free_subtrees(skeleton)):
            nodes = spliced(nodes, top, self._overgrown(parts[top], leaves, int(depth_of[top]), criterion))
        return mover.refined(mover.pruned(nodes, self._rows, self._most_leaves), self._rows, _RIVAL_PASSES)

    def _rotated(self, nodes: Ints, rows: Ints, top: int | None = None) -> Ints:
        """The subtree with one of its lower tests moved to the top, and a full copy on both sides of that."""
        if top is None:
            splits = np.flatnonzero(nodes[:, COLUMN] >= 0)[1:]
            odds = _NEARER_IS_LIKELIER ** -depths(nodes)[splits].astype(float)
            top = int(self._random.choice(splits, p=odds / odds.sum()))
        return self._mover.refined(np.concatenate([nodes[top : top + 1], nodes, nodes]), rows, 1).nodes

    def _challenged(self, nodes: Ints, rows: Ints, depth: int, leaf_price: float) -> Ints:
        """A subtree, or its rival if that is no worse."""
        mover = self._mover
        leaves = n_leaves(nodes)
        has_room = depth + depths(nodes).max() < mover.most_depth
        rotates = leaves > 2 and self._random.rand() < _ROTATION_CHANCE and has_room
        large = self._rotated(nodes, rows) if rotates else self._overgrown(rows, leaves, depth)
        pruned = mover.pruned(large, rows, min(leaves + _SPARE_LEAVES, self._most_leaves), leaf_price)
        rival = mover.refined(pruned, rows, _RIVAL_PASSES)
        current = mover.refined(nodes, rows, 0)
        return rival.nodes if rival.priced(leaf_price) < current.priced(leaf_price) + self._tie else nodes

    def _round(self, nodes: Ints, leaf_price: float) -> Ints:
        node = 0
        pending = [(self._rows.copy(), 0)]
        while pending and self._has_work_left():
            rows, depth = pending.pop()
            if not nodes[node, HELD]:
                subtree = nodes[node : subtree_ends(nodes)[node]]
                nodes = spliced(nodes, node, self._challenged(subtree, rows, depth, leaf_price))
            if nodes[node, COLUMN] >= 0:
                pending += [(part, depth + 1) for part in self._mover.divide(nodes[node], rows)[::-1]]
            node += 1
        return nodes

    def _resized(self, nodes: Ints) -> tuple[Scored, float]:
        """Move leaves from where they help least to where they help most. Also return a leaf's worth."""
        mover = self._mover
        rows = self._rows
        while n_leaves(nodes) > self._most_leaves:
            nodes = mover.without_worst_leaf(nodes, rows)
        best = mover.refined(nodes, rows)
        gain = 0.0
        while self._has_work_left(1.5):
            nodes, gain = mover.with_best_leaf(best.nodes, rows)
            if gain <= self._tie:
                return best, 0.0
            if n_leaves(nodes) > self._most_leaves:
                nodes = mover.without_worst_leaf(nodes, rows)
            moved = mover.refined(nodes, rows, 1)
            if moved.score > best.score - self._tie:
                break
            best = moved
        return best, gain

    def _better(self, best: Scored, large: Ints) -> Scored:
        mover = self._mover
        rows = self._rows
        rival = mover.refined(mover.pruned(large, rows, self._most_leaves), rows, _RIVAL_PASSES)
        return rival if rival.score < best.score - self._tie else best

    def _with_every_root(self, best: Scored) -> Scored:
        """Try every threshold or single value at the root, if work is left, as on a very small table."""
        mover = self._mover
        problem = self._mover.problem
        columns = zip(np.diff(problem.first_bin).tolist(), problem.is_ordered.tolist(), strict=True)
        tests = [
            (column, code, is_ordered)
            for column, (n_bins, is_ordered) in enumerate(columns)
            for code in range(n_bins - 1)
        ]
        for position in self._random.permutation(len(tests))[:_MOST_STARTS]:
            if not self._has_work_left():
                break
            root = simple_test(*tests[position])
            sides = mover.divide(root[0], self._rows)
            if min(problem.weights[side].sum() for side in sides) >= mover.objective.min_leaf:
                below = [self._overgrown(side, self._most_leaves, 1, 0) for side in sides]
                best = self._better(best, np.concatenate([root, *below]))
        return best

    def simplified(self, nodes: Ints) -> Ints:
        """Shrink and rotate a tree, since one with leaves to spare is often a long form of a smaller one."""
        if nodes[0, HELD] or n_leaves(nodes) >= self._most_leaves:
            return nodes
        best = self._mover.refined(nodes, self._rows, 0)
        top = 1
        until = self._mover.work / self._work + _SHARE_FOR_SIMPLIFYING
        while len(nodes) > 1 and self._has_work_left(until - _SHARE_FOR_SIMPLIFYING / 2):
            smaller = self._mover.refined(self._mover.without_worst_leaf(nodes, self._rows), self._rows, 2)
            best = smaller if smaller.score < best.score - self._tie else best
            nodes = smaller.nodes
        while top < len(best.nodes) and self._has_work_left(until):
            before = best
            if best.nodes[top, COLUMN] >= 0 and depths(best.nodes).max() < self._mover.most_depth:
                best = self._better(best, self._rotated(best.nodes, self._rows, top))
            top = top + 1 if best is before else 1
        return best.nodes

    def improved(self, nodes: Ints) -> Ints:
        """Adapt a tree that is good under a like objective, until a round fails."""
        best, leaf_price = self._resized(nodes)
        while self._has_work_left():
            found, leaf_price = self._resized(self._round(best.nodes, leaf_price))
            if found.score > best.score - self._tie:
                break
            best = found
        return best.nodes

    def run(self, skeleton: Ints) -> Ints:
        """Improve the best starting tree until a round fails, then the next best, and so on."""
        starts = [self._start(skeleton, 0)]
        while len(starts) < _MOST_STARTS and self._has_work_left(_SHARE_FOR_STARTS):
            starts.append(self._start(skeleton, len(starts) if len(starts) < _PLAIN_STARTS else None))
        waiting = sorted({start.score: start for start in starts}.values(), key=lambda start: -start.score)
        current, leaf_price = self._resized(waiting.pop().nodes)
        best = current
        for _ in range(_MOST_ROUNDS):
            if not self._has_work_left():
                break
            found, price = self._resized(self._round(current.nodes, leaf_price))
            if found.score < current.score - self._tie:
                current = found
                leaf_price = price
            elif waiting and self._has_work_left():
                current, leaf_price = self._resized(waiting.pop().nodes)
            best = current if current.score < best.score - self._tie else best
        if skeleton[0, HELD] or self._most_leaves == 1 or not self._mover.most_depth:
            return best.nodes
        return self._with_every_root(best).nodes
