"""A tree as a reader sees it: questions, each with two or more answers.

It differs from the model's tree in two ways. Splits in a row on one column are joined into one question.
A split that would show a single branch is skipped.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainly.core.models.tree import Tree
from gainly.core.support.tolerances import EPSILON


@dataclass(frozen=True)
class Shape:
    """Which of a tree's branches are drawn, and which are drawn as one."""

    hide_empty: bool = False
    merge_leaves: bool = False  # Sibling leaves that predict the same become one.
    show_pruned: bool = False
    join_splits: bool = True  # Turn it off where each split has something of its own to show.
    caught_class: int | None = None  # Leaves that clear their rows merge, whichever other class they predict.


class Answer(NamedTuple):
    """One branch of a drawn question."""

    nodes: tuple[int, ...]  # the node that is drawn at its end, or merged leaves from the heaviest down
    # The children of the question's splits that it leads to. They are the `nodes`, unless splits are skipped.
    children: tuple[int, ...]


class Questions:
    """The questions of a tree, by the node of each one's first split."""

    def __init__(self, tree: Tree, shape: Shape) -> None:
        self.tree = tree
        self._shape = shape
        self.can_open = (tree.branches > 0) & ((tree.stop == 0) | shape.show_pruned)
        # Only an empty branch for one value can be left out. Without a range, the others would be misread.
        groups_values = tree.has_subsets | ~np.isnan(tree.thresholds[:, 0])
        is_drawn = (tree.weight >= EPSILON) | groups_values[tree.parent] | (not shape.hide_empty)
        self._n_leaves = is_drawn.astype(np.float64)
        for splits in reversed(tree.internal_nodes_by_level):
            below = tree.sum_over_children(self._n_leaves, splits)
            self._n_leaves[splits] = np.where(self.can_open[splits], below, self._n_leaves[splits])
        is_split = tree.live & (tree.stop == 0)
        is_like_parent = tree.column == tree.column[tree.parent]
        is_like_parent &= (tree.missing < 0) == (tree.missing[tree.parent] < 0)
        is_by_hand = tree.forced | tree.forced[tree.parent]  # It is drawn just as it was made.
        self._is_joined = is_split & is_like_parent & ~is_by_hand & shape.join_splits
        self._groups: dict[int, list[tuple[int, ...]]] = {}
        self._answers: dict[int, list[Answer]] = {}

    def n_leaves(self, node: int) -> int:
        """Count the leaves under a node that can be drawn, before any are merged."""
        return int(self._n_leaves[node])

    def weight(self, answer: Answer) -> float:
        return float(sum(map(self.tree.weight.item, answer.nodes)))

    def _nodes_of_question(self, node: int) -> Iterator[int]:
        """Yield the children of a question's splits in their order, with each joined split before its own."""
        pending = list(reversed(self.tree.children(node)))
        while pending:
            child = pending.pop()
            yield child
            if self._is_joined[child]:
                pending += reversed(self.tree.children(child))

    def joined_splits(self, node: int) -> list[int]:
        """List the further splits that are part of the question at a node."""
        if not self.can_open[node]:
            return []
        return [child for child in self._nodes_of_question(node) if self._is_joined[child]]

    def _outcome(self, leaf: int) -> int:
        """Give a number that is the same for leaves that can be merged."""
        prediction = int(self.tree.prediction[leaf])
        return prediction if self._shape.caught_class is None else int(prediction == self._shape.caught_class)

    def _grouped_children(self, node: int) -> list[tuple[int, ...]]:
        """Group the children that end a question's branches. Only merged leaves share a group."""
        if node not in self._groups:
            tree = self.tree
            groups = defaultdict[tuple[bool, int], list[int]](list)
            for child in self._nodes_of_question(node):
                if self._n_leaves[child] and not self._is_joined[child]:
                    merges = self._shape.merge_leaves and not self.can_open[child]
                    groups[merges, self._outcome(child) if merges else child].append(child)
            self._groups[node] = [
                tuple(sorted(children, key=lambda child: -tree.weight[child])) for children in groups.values()
            ]
        return self._groups[node]

    def answer_for(self, children: tuple[int, ...]) -> Answer:
        """Make the answer that leads to these nodes, and on past any question with one answer."""
        nodes = children
        while not self.tree.stop[nodes[0]] and len(groups := self._grouped_children(nodes[0])) == 1:
            nodes = groups[0]
        return Answer(nodes, children)

    def answers(self, node: int) -> list[Answer]:
        """List the answers of the question at a node that can be opened, in their order."""
        if node not in self._answers:
            self._answers[node] = list(map(self.answer_for, self._grouped_children(node)))
        return self._answers[node]

    def way_to(self, node: int, top: Answer) -> Iterator[tuple[int, Answer]]:
        """Yield each question from `top` down towards a node, with the answer that leads on."""
        lineage = set(self.tree.lineage(node))
        question = top.nodes[0]
        while question in lineage and self.can_open[question]:
            onward = [answer for answer in self.answers(question) if not lineage.isdisjoint(answer.children)]
            if not onward:
                return
            yield question, onward[0]
            question = onward[0].nodes[0]
