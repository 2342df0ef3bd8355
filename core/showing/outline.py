"""Choose which nodes of a tree to draw, and word their cards."""

import hashlib
import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from gainly.core.arrays import Floats
from gainly.core.kernels.layout import EPSILON
from gainly.core.learned import Learned
from gainly.core.learning.tree import Stop, Tree, follow, step_to
from gainly.core.numbers import rows_text

WHOLE_TREE_NODES = 32  # A tree of up to this many nodes always opens whole.
BRANCHES_AT_FIRST = 16
MOST_CARDS = 3_000


@dataclass(frozen=True)
class Folding:
    """What the reader has asked to see. The keys are card ids, which survive retraining."""

    budget: int | None = None  # nodes to open, the heaviest first; None opens all
    opened: Mapping[str, bool] = field(default_factory=dict)
    branches: Mapping[str, int] = field(default_factory=dict)  # how many to show of very many
    hide_empty: bool = False
    show_pruned: bool = False
    focus: int = 0
    reveal: Sequence[int] = ()  # nodes that must be seen


@dataclass(eq=False)
class Card:
    id: str
    node: int  # -1 for the card that stands for the branches not shown
    parent: "Card | None"
    condition: str
    title: str
    detail: str
    class_weights: Floats
    prediction: int = -1  # only at a leaf
    marks: set[str] = field(default_factory=set)
    below: int = 0  # nodes under this one
    children: list["Card"] = field(default_factory=list)
    before: int | None = None  # the same node in the earlier tree


def _chained(parent_id: str, step: object) -> str:
    return hashlib.blake2s(ascii((parent_id, step)).encode(), digest_size=8).hexdigest()


def card_id(learned: Learned, node: int) -> str:
    """A digest of the node's path."""
    own = "root"
    for below in learned.tree.lineage(node)[1:]:
        own = _chained(own, step_to(learned.tree, learned.features, below))
    return own


def branch_label(condition: str) -> str:
    return condition.removeprefix("= ") if condition.startswith("=") else condition.replace("<=", "≤")


def pruning_figures(tree: Tree, node: int) -> str:
    return f"leaf {tree.as_leaf[node]:.2f} · split {tree.as_split[node]:.2f}".replace(".00", "")


def _sizes(tree: Tree, with_pruned: bool) -> Floats:
    sizes = np.ones(len(tree))
    for forks in reversed(tree.forks_by_level):
        sizes[forks] += tree.sum_over_children(sizes, forks) * (with_pruned | (tree.stop[forks] == 0))
    return sizes


class _Outliner:
    def __init__(self, learned: Learned, folding: Folding, earlier: Learned | None) -> None:
        self.learned, self.tree, self.folding, self.earlier = learned, learned.tree, folding, earlier
        self.sizes = _sizes(self.tree, folding.show_pruned)
        self.needed = {own for node in folding.reveal for own in self.tree.lineage(node)}
        self.on_the_way = {int(self.tree.parent[node]) for node in self.needed if node}

    def card(self, node: int, parent: Card | None) -> Card:
        tree, features = self.tree, self.learned.features
        column, condition = step_to(tree, features, node) if node else ("", "")
        own_id = _chained(parent.id, (column, condition)) if parent else card_id(self.learned, node)
        label = branch_label(condition) if parent or not node else f"{column} {condition}"
        card = Card(own_id, node, parent, label, "", rows_text(tree.weight[node]), tree.class_weights[node])
        card.below = int(self.sizes[node]) - 1
        if tree.stop[node] == Stop.SPLIT:
            card.title = features[tree.column[node]].name
        else:
            card.prediction = int(tree.prediction[node])
            card.title = self.learned.classes[card.prediction]
            if tree.errors[node] > EPSILON:
                card.detail += f" · {min(1 - tree.errors[node] / tree.weight[node], 0.99):.0%}"
        if card.below and tree.stop[node]:
            card.detail = f"{rows_text(tree.weight[node])} · {pruning_figures(tree, node)}"
        flags = {
            "leaf": tree.stop[node],
            "pruned": not tree.live[node],
            "empty": tree.weight[node] < EPSILON,
            "forced": tree.forced[node],
            "waiting": tree.stop[node] == Stop.NOT_YET,
        }
        card.marks = {mark for mark, applies in flags.items() if applies}
        if self.earlier and tree.live[node]:
            card.before = self._counterpart(card, self.earlier)
        return card

    def _counterpart(self, card: Card, earlier: Learned) -> int | None:
        steps = [card.node] if card.parent else self.tree.lineage(card.node)[1:]
        found = card.parent.before if card.parent else 0
        for node in steps:
            step = step_to(self.tree, self.learned.features, node)
            found = None if found is None else follow(earlier.tree, earlier.features, found, step)
        return found

    def shown_children(self, card: Card) -> tuple[list[int], list[int]]:
        """The branches to draw, and those to sum up in one card."""
        weight, folding = self.tree.weight, self.folding
        nodes = [
            n
            for n in self.tree.children(card.node)
            if weight[n] >= EPSILON or n in self.needed or not folding.hide_empty
        ]
        most = folding.branches.get(card.id, max(BRANCHES_AT_FIRST, (folding.budget or 0) // 4))
        if folding.budget is None or len(nodes) <= most + 1:
            return nodes, []
        ranked = sorted(nodes, key=lambda node: (node not in self.needed, -weight[node]))
        return sorted(ranked[:most]), ranked[most:]

    def open(self, card: Card, shown: list[int], others: list[int]) -> None:
        card.children = [self.card(node, card) for node in shown]
        if others:
            weights = self.tree.class_weights[others].sum(axis=0)
            title, detail = f"{len(others):,} more", rows_text(weights.sum())
            card.children.append(Card(f"{card.id}+", -1, card, "…", title, detail, weights, marks={"more"}))

    def outline(self) -> list[Card]:
        folding, cards = self.folding, [self.card(self.folding.focus, None)]
        whole = folding.budget is None or cards[0].below < WHOLE_TREE_NODES
        pending, spent = [(0.0, 0)], 1
        while pending:
            card = cards[heapq.heappop(pending)[1]]
            if not card.below:
                continue
            shown, others = self.shown_children(card)
            # The budget ignores what the reader folds and unfolds, so that doing so moves nothing else.
            by_itself = "by hand" not in card.marks and (
                whole or not card.parent or spent + len(shown) <= (folding.budget or 0)
            )
            spent += len(shown) * by_itself
            wanted = card.node in self.on_the_way or folding.opened.get(card.id, by_itself)
            if not wanted or (folding.budget is not None and len(cards) + len(shown) > MOST_CARDS):
                card.marks.add("folded")
                continue
            self.open(card, shown, others)
            for child in card.children:
                child.marks |= set() if by_itself else {"by hand"}
                heapq.heappush(pending, (-float(child.class_weights.sum()), len(cards)))
                cards.append(child)
        return cards


def _signature(learned: Learned, node: int, leaves: Floats | None) -> object:
    tree = learned.tree
    if tree.stop[node]:
        return learned.classes[tree.prediction[node]]
    feature = learned.features[tree.column[node]]
    test = float(tree.threshold[node]) if feature.has_thresholds else feature.values
    return feature.name, test, None if leaves is None else round(float(leaves[node]), 6)


def _mark_changes(cards: Sequence[Card], learned: Learned, earlier: Learned) -> None:
    """A folded card also stands for the nodes under it, so their number and errors count as its own."""
    now, then = (own.tree.sum_over_leaves(own.tree.errors + np.pi) for own in (learned, earlier))
    for card in cards:
        if card.node < 0 or "pruned" in card.marks:
            continue
        folded = "folded" in card.marks
        old = None if card.before is None else _signature(earlier, card.before, then if folded else None)
        if old != _signature(learned, card.node, now if folded else None):
            card.marks.add("changed")


def outline(learned: Learned, folding: Folding, earlier: Learned | None = None) -> list[Card]:
    """The cards to draw, each after its parent. Those that differ from the `earlier` tree are marked."""
    cards = _Outliner(learned, folding, earlier).outline()
    for card in cards:
        card.marks.discard("by hand")
    if earlier:
        _mark_changes(cards, learned, earlier)
    return cards
