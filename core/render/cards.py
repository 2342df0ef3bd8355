"""A card stands for a node, for sibling leaves merged, or for the branches of a split that are not shown."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import Split
from gainly.core.models.tree import StopReason
from gainly.core.recipe.conditions import Condition, Interval, described
from gainly.core.render.lettering import clipped, wrapped
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.messages import Listing, Message, exact_rows_phrase, leaves_phrase, msg, rows_phrase
from gainly.core.support.tolerances import EPSILON

_LINE_EMS, _LONGEST_EMS = 7.5, 22.0
_VALUES_NAMED = 2
Branch = tuple[int, ...]  # One child, or several merged leaves from the heaviest down.


@dataclass(frozen=True)
class CardOptions:
    hide_empty: bool = False
    merge_leaves: bool = False
    show_pruned: bool = False
    as_in_files: bool = False  # Numbers and intervals as files write them, and no label shortened.
    distribution: Callable[[int], "Distribution | None"] | None = None  # of the column that a node tests


@dataclass(frozen=True, eq=False)
class Distribution:
    counts: Numbers  # (bars, C)
    cuts: Iterable[float]  # from 0 to 1


@dataclass(eq=False)
class Card:
    id: str  # a digest of the node's path, which survives retraining
    place: str  # the same of its columns and branch numbers alone, which also survives a moved edge
    nodes: Branch
    parent: "Card | None"
    condition: tuple[str, ...]  # line by line
    title: tuple[str, ...]
    detail: str
    statistics: Floats
    prediction: int = -1  # only at a leaf
    hidden: str = ""  # what lies below it, to be said while it is folded
    marks: set[str] = field(default_factory=set)
    distribution: Distribution | None = None
    children: list["Card"] = field(default_factory=list)

    @property
    def node(self) -> int:
        return self.nodes[0]

    @property
    def is_stub(self) -> bool:
        return "more" in self.marks

    @property
    def is_folded(self) -> bool:
        return bool(self.hidden) and not self.children


def _chained(parent: str, step: object) -> str:
    return hashlib.blake2s(ascii((parent, step)).encode(), digest_size=8).hexdigest()


def _merged_label(split: Split, branches: Sequence[int]) -> Message:
    """Bins that touch read as one interval."""
    conditions: list[Condition] = []
    for branch in sorted(branches):
        last, condition = conditions[-1] if conditions else None, split.condition(branch)
        if isinstance(last, Interval) and isinstance(condition, Interval) and last.high == condition.low:
            conditions[-1] = Interval(last.low, condition.high)
        else:
            conditions.append(condition)
    labels = Listing(tuple(condition.label() for condition in conditions), _VALUES_NAMED, msg(" or "))
    return msg("{labels}", labels=labels)


class CardMaker:
    def __init__(self, model: FittedModel, options: CardOptions) -> None:
        self.model, self.tree, self.options = model, model.tree, options
        tree = self.tree
        self.can_open = (tree.branches > 0) & ((tree.stop == 0) | options.show_pruned)
        self._leaves = ((tree.weight >= EPSILON) | (not options.hide_empty)).astype(np.float64)
        for internal_nodes in reversed(tree.internal_nodes_by_level):
            below = tree.sum_over_children(self._leaves, internal_nodes)
            self._leaves[internal_nodes] = np.where(
                self.can_open[internal_nodes], below, self._leaves[internal_nodes]
            )
        self._branches: dict[int, list[Branch]] = {}
        self._cards: dict[Branch, Card] = {}

    def weight(self, branch: Branch) -> float:
        return float(sum(self.tree.weight[node] for node in branch))

    def branches(self, node: int) -> list[Branch]:
        """What can be drawn under a node, in order."""
        if node not in self._branches:
            tree, found = self.tree, defaultdict[int, list[int]](list)
            for child in tree.children(node):
                if self._leaves[child]:
                    merges = self.options.merge_leaves and not self.can_open[child]
                    found[~int(tree.prediction[child]) if merges else child].append(child)
            self._branches[node] = [
                tuple(sorted(nodes, key=lambda n: -tree.weight[n])) for nodes in found.values()
            ]
        return self._branches[node]

    def _lines(self, text: object, ems: float = _LINE_EMS) -> tuple[str, ...]:
        if self.options.as_in_files:
            return (str(text),)
        return wrapped(clipped(str(text), _LONGEST_EMS), ems)

    def _condition(self, branch: Branch, is_top: bool) -> tuple[str, ...]:
        split, first = self.model.branch_to(branch[0])
        if self.options.as_in_files:
            written = split.step(first)[1]
            return (written.removeprefix("= ") if written[0] == "=" else written.replace("<=", "≤"),)
        if is_top:
            return self._lines(described([(split.feature.name, split.condition(first))]))
        return self._lines(_merged_label(split, [first + node - branch[0] for node in branch]))

    def _rows(self, weight: float) -> Message:
        return exact_rows_phrase(weight) if self.options.as_in_files else rows_phrase(weight)

    def _detail(self, branch: Branch) -> Message:
        tree, node, weight = self.tree, branch[0], self.weight(branch)
        errors = sum(tree.errors[leaf] for leaf in branch)
        if tree.stop[node] and self.can_open[node]:
            as_leaf, as_split = round(tree.as_leaf[node], 2), round(tree.as_split[node], 2)
            return msg("leaf {as_leaf}, split {as_split}", as_leaf=as_leaf, as_split=as_split)
        if not tree.stop[node] or errors <= EPSILON:
            return self._rows(weight)
        if self.options.as_in_files:
            return msg("{rows} · {share:.0%}", rows=self._rows(weight), share=min(1 - errors / weight, 0.99))
        return msg("{share:.0%} of {rows}", rows=self._rows(weight), share=min(1 - errors / weight, 0.99))

    def _hidden(self, nodes: Iterable[int]) -> str:
        return str(msg("+ {leaves}", leaves=leaves_phrase(int(sum(self._leaves[node] for node in nodes)))))

    def _ids(self, node: int, parent: Card | None) -> tuple[str, str]:
        by_path, by_place = (parent.id, parent.place) if parent else ("root", "root")
        for below in [node] if parent else self.tree.lineage(node)[1:]:
            split, branch = self.model.branch_to(below)
            by_path, by_place = (
                _chained(by_path, split.step(branch)),
                _chained(by_place, (split.feature.name, branch)),
            )
        return by_path, by_place

    def _new_card(self, branch: Branch, parent: Card | None) -> Card:
        model, tree, node = self.model, self.tree, branch[0]
        prediction = int(tree.prediction[node]) if tree.stop[node] else -1
        title: object
        if prediction < 0:
            title = model.split(node).feature.name
        else:
            title = (
                model.classes[prediction]
                if self.options.as_in_files
                else model.shown_class(model.classes[prediction])
            )
        flags = {
            "leaf": tree.stop[node],
            "pruned": not tree.live[node],
            "empty": tree.weight[node] < EPSILON,
            "forced": tree.forced[node],
            "waiting": tree.stop[node] == StopReason.NOT_YET,
        }
        distribution = self.options.distribution
        return Card(
            *self._ids(node, parent),
            branch,
            parent,
            self._condition(branch, parent is None) if node else (),
            self._lines(title, 9.0),
            str(self._detail(branch)),
            tree.statistics[list(branch)].sum(axis=0),
            prediction,
            self._hidden([node]) if self.can_open[node] else "",
            {mark for mark, applies in flags.items() if applies},
            distribution(node) if distribution and prediction < 0 else None,
        )

    def card(self, branch: Branch, parent: Card | None) -> Card:
        if branch not in self._cards:
            self._cards[branch] = self._new_card(branch, parent)
        return self._cards[branch]

    def stub(self, branches: Sequence[Branch], parent: Card) -> Card:
        nodes = tuple(node for branch in branches for node in branch)
        if nodes not in self._cards:
            title, rows = str(msg("{count} more", count=len(nodes))), str(self._rows(self.weight(nodes)))
            statistics = self.tree.statistics[list(nodes)].sum(axis=0)
            self._cards[nodes] = Card(
                f"{parent.id}+",
                f"{parent.place}+",
                nodes,
                parent,
                (),
                (title,),
                rows,
                statistics,
                hidden=self._hidden(nodes),
                marks={"more"},
            )
        return self._cards[nodes]
