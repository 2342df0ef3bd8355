"""The search: diverse greedy starts, then rounds in which each subtree meets a rival."""

import math

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.kernels.compact.layout import COLUMN, ENTROPY, HELD, PART_HELD, SQUARES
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
_PLAIN_STARTS = 4  # The first starts use the first criteria on all rows and columns. The rest are random.
_MOST_STARTS = 40
_MOST_ROUNDS = 12

# Shares of the search's work.
_SHARE_FOR_STARTS = 0.45
_SHARE_FOR_SIMPLIFYING = 0.3  # This comes on top.
_RESIZING_UNTIL = 1.5  # Leaves may still be moved after the work is used up, until this much is.

# A random tree is grown on a sample of the columns and the rows.
_LEAST_COLUMNS_SHARE = 0.7
_MOST_COLUMNS = 64
_ROWS_PER_LEAF = 200
_FEW_ROOTS_CHANCE = 0.9  # that its root has only a few columns to choose from, which greed would pass over

_ROTATION_CHANCE = 0.25  # that a subtree's rival is a rotation of it, and is not grown anew
_NEARER_IS_LIKELIER = 2.5  # A split is this much likelier to be rotated up than one a level deeper.
_SPARE_LEAVES = 2  # A rival may have this many more, if each pays what a leaf is worth elsewhere.
_RIVAL_PASSES = 2  # of `Mover.refined`, before a new tree is compared with others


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
        """Report progress, and say whether less than `share` of the allowed work has been done."""
        self._progress(self._mover.work / self._work, msg("Searching for the best tree"))
        return self._mover.work < share * self._work

    def _random_growth(self) -> Growth:
        columns = self._mover.columns
        random = self._random
        criterion = _CRITERIA[random.randint(len(_CRITERIA))]
        n_columns = min(_MOST_COLUMNS, math.ceil(len(columns) * random.uniform(_LEAST_COLUMNS_SHARE, 1)))
        sampled = np.sort(random.permutation(columns)[:n_columns])
        root_columns = sampled
        if random.rand() < _FEW_ROOTS_CHANCE:
            shuffled = random.permutation(sampled)
            n_root_columns = random.randint(1, 2 + int(math.sqrt(len(sampled))))
            root_columns = shuffled[:n_root_columns]
        return Growth(*criterion, root_columns, sampled)

    def _overgrown(self, rows: Ints, leaves: int, depth: int, criterion: int | None = None) -> Ints:
        """Grow an oversized subtree for a node at `depth`, to be pruned to `leaves`.

        With `criterion`, a position in `_CRITERIA`, it uses all the rows and columns. Without, it is random.
        """
        mover = self._mover
        if criterion is not None:
            growth = Growth(*_CRITERIA[criterion], mover.columns, mover.columns)
            return mover.overgrown(rows, growth, leaves, depth)
        if len(rows) > _ROWS_PER_LEAF * leaves:
            rows = rows[self._random.rand(len(rows)) < _ROWS_PER_LEAF * leaves / len(rows)]
        return mover.overgrown(rows, self._random_growth(), leaves, depth)

    def _pruned_and_refined(self, large: Ints) -> Scored:
        pruned = self._mover.pruned(large, self._rows, self._most_leaves)
        return self._mover.refined(pruned, self._rows, _RIVAL_PASSES)

    def _starting_tree(self, skeleton: Ints, criterion: int | None) -> Scored:
        """Make a starting tree: grow in every place that the skeleton leaves free, and prune to size."""
        mover = self._mover
        nodes = skeleton
        depth_of = depths(skeleton)
        rows_at = mover.rows_of_nodes(skeleton)
        leaves = self._most_leaves - n_leaves(skeleton) + 1
        for top in reversed(free_subtrees(skeleton)):
            subtree = self._overgrown(rows_at[top], leaves, int(depth_of[top]), criterion)
            nodes = spliced(nodes, top, subtree)
        return self._pruned_and_refined(nodes)

    def _rotated(self, nodes: Ints, rows: Ints, top: int | None = None) -> Ints:
        """Move one of a subtree's lower tests to its top, with a full copy of the subtree on both sides.

        `top` is the node whose test moves. By default it is drawn at random.
        """
        if top is None:
            splits = np.flatnonzero(nodes[:, COLUMN] >= 0)[1:]
            odds = _NEARER_IS_LIKELIER ** -depths(nodes)[splits].astype(float)
            top = int(self._random.choice(splits, p=odds / odds.sum()))
        doubled = np.concatenate([nodes[top : top + 1], nodes, nodes])
        return self._mover.refined(doubled, rows, passes=1).nodes

    def _challenged(self, nodes: Ints, rows: Ints, depth: int, leaf_price: float) -> Ints:
        """Make a rival for a subtree, by rotating it or growing anew. Return the rival unless it is worse."""
        mover = self._mover
        leaves = n_leaves(nodes)
        has_room = depth + depths(nodes).max() < mover.most_depth
        rotates = leaves > 2 and self._random.rand() < _ROTATION_CHANCE and has_room
        large = self._rotated(nodes, rows) if rotates else self._overgrown(rows, leaves, depth)
        pruned = mover.pruned(large, rows, min(leaves + _SPARE_LEAVES, self._most_leaves), leaf_price)
        rival = mover.refined(pruned, rows, _RIVAL_PASSES)
        current = mover.scored(nodes, rows)
        is_no_worse = rival.priced(leaf_price) < current.priced(leaf_price) + self._tie
        return rival.nodes if is_no_worse else nodes

    def _challenge_subtrees(self, nodes: Ints, leaf_price: float) -> Ints:
        """Challenge each subtree that is not held, in preorder, for as long as work is left."""
        node = 0
        pending = [(self._rows.copy(), 0)]
        while pending and self._has_work_left():
            rows, depth = pending.pop()
            if not nodes[node, HELD]:
                subtree = nodes[node : subtree_ends(nodes)[node]]
                nodes = spliced(nodes, node, self._challenged(subtree, rows, depth, leaf_price))
            if nodes[node, COLUMN] >= 0:
                first, second = self._mover.divide(nodes[node], rows)
                below = depth if nodes[node, HELD] == PART_HELD else depth + 1
                pending += [(second, below), (first, below)]
            node += 1
        return nodes

    def _resized(self, nodes: Ints) -> tuple[Scored, float]:
        """Move leaves from where they help least to where they help most.

        Return the tree, and what one more leaf would gain. That gain is the price of a leaf in the next
        round.
        """
        mover = self._mover
        rows = self._rows
        while n_leaves(nodes) > self._most_leaves:
            nodes = mover.without_worst_leaf(nodes, rows)
        best = mover.refined(nodes, rows)
        gain = 0.0
        while self._has_work_left(_RESIZING_UNTIL):
            nodes, gain = mover.with_best_leaf(best.nodes, rows)
            if gain <= self._tie:
                return best, 0.0
            if n_leaves(nodes) > self._most_leaves:
                nodes = mover.without_worst_leaf(nodes, rows)
            moved = mover.refined(nodes, rows, passes=1)
            if moved.score > best.score - self._tie:
                break
            best = moved
        return best, gain

    def _better_of(self, best: Scored, large: Ints) -> Scored:
        """Prune and refine the oversized tree `large`, and return the better of it and `best`."""
        rival = self._pruned_and_refined(large)
        return rival if rival.score < best.score - self._tie else best

    def _with_best_root(self, best: Scored) -> Scored:
        """Try other thresholds or single values at the root, in random order, and return the best tree.

        This needs work to be left, as it is on a very small table. At most `_MOST_STARTS` tests are tried.
        """
        mover = self._mover
        problem = self._mover.problem
        columns = zip(np.diff(problem.first_bin).tolist(), problem.is_ordered.tolist(), strict=True)
        tests = [
            (column, chosen_bin, is_ordered)
            for column, (n_bins, is_ordered) in enumerate(columns)
            for chosen_bin in range(n_bins - 1)
        ]
        for position in self._random.permutation(len(tests))[:_MOST_STARTS]:
            if not self._has_work_left():
                break
            root = simple_test(*tests[position])
            sides = mover.divide(root[0], self._rows)
            if min(problem.weights[side].sum() for side in sides) >= mover.objective.min_leaf:
                below = [self._overgrown(side, self._most_leaves, depth=1, criterion=0) for side in sides]
                best = self._better_of(best, np.concatenate([root, *below]))
        return best

    def simplified(self, nodes: Ints) -> Ints:
        """Shrink and rotate a tree, since one with leaves to spare is often a long form of a smaller one."""
        if nodes[0, HELD] or n_leaves(nodes) >= self._most_leaves:
            return nodes
        best = self._mover.scored(nodes, self._rows)
        until = self._mover.work / self._work + _SHARE_FOR_SIMPLIFYING
        while len(nodes) > 1 and self._has_work_left(until - _SHARE_FOR_SIMPLIFYING / 2):
            nodes = self._mover.without_worst_leaf(nodes, self._rows)
            smaller = self._mover.refined(nodes, self._rows, passes=2)
            if smaller.score < best.score - self._tie:
                best = smaller
            nodes = smaller.nodes
        # Rotate each split to the top in turn, and start over whenever that helps.
        top = 1
        while top < len(best.nodes) and self._has_work_left(until):
            before = best
            if best.nodes[top, COLUMN] >= 0 and depths(best.nodes).max() < self._mover.most_depth:
                best = self._better_of(best, self._rotated(best.nodes, self._rows, top))
            top = top + 1 if best is before else 1
        return best.nodes

    def improved(self, nodes: Ints) -> Ints:
        """Adapt a tree that is good under a similar objective, until a round brings no gain."""
        best, leaf_price = self._resized(nodes)
        while self._has_work_left():
            after_round, leaf_price = self._resized(self._challenge_subtrees(best.nodes, leaf_price))
            if after_round.score > best.score - self._tie:
                break
            best = after_round
        return best.nodes

    def run(self, skeleton: Ints) -> Ints:
        """Find the best tree that keeps the held nodes of `skeleton`.

        The best starting tree is improved until a round brings no gain, then the next best, and so on.
        """
        starts = [self._starting_tree(skeleton, criterion=0)]
        while len(starts) < _MOST_STARTS and self._has_work_left(_SHARE_FOR_STARTS):
            criterion = len(starts) if len(starts) < _PLAIN_STARTS else None
            starts.append(self._starting_tree(skeleton, criterion))
        one_per_score = {start.score: start for start in starts}
        waiting = sorted(one_per_score.values(), key=lambda start: -start.score)  # the best last
        current, leaf_price = self._resized(waiting.pop().nodes)
        best = current
        for _ in range(_MOST_ROUNDS):
            if not self._has_work_left():
                break
            after_round, new_leaf_price = self._resized(self._challenge_subtrees(current.nodes, leaf_price))
            if after_round.score < current.score - self._tie:
                current = after_round
                leaf_price = new_leaf_price
            elif waiting and self._has_work_left():
                current, leaf_price = self._resized(waiting.pop().nodes)
            if current.score < best.score - self._tie:
                best = current
        if skeleton[0, HELD] or self._most_leaves == 1 or not self._mover.most_depth:
            return best.nodes
        return self._with_best_root(best).nodes
