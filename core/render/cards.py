"""A card stands for a node, for sibling leaves merged, or for the branches of a split that are not shown."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gainly.core.i18n.messages import Message, exact_rows_phrase, leaves_phrase, msg, rows_phrase
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import Split, SubsetSplit, ValueSplit, branch_text
from gainly.core.recipe.conditions import (
    Equals,
    Interval,
    OneOf,
    OrMissing,
    describe_conditions,
    members_of,
    or_missing,
)
from gainly.core.recipe.parameters import applies
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.render.lettering import clipped, text_width, wrapped
from gainly.core.render.palette import colours_of, rate_colour
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import EPSILON
from gainly.core.values.numbers import percent, significant

_LINE_EMS = 7.5
_LONGEST_EMS = 22.0
_VALUES_NAMED = 4
_LIST_EMS = 17.0
_LEAST_WITH_TWO_DECIMALS = 0.1
MISSING = -1  # among `CardOptions.codes_at`
Branch = tuple[int, ...]  # One child, or several merged leaves from the heaviest down.


@dataclass(frozen=True)
class CardOptions:
    hide_empty: bool = False
    merge_leaves: bool = False
    show_pruned: bool = False
    as_in_files: bool = False  # Numbers and intervals as files write them, and no label shortened.
    rate_of: int | None = None  # a class whose rate the nodes show, in place of their predictions
    distribution: Callable[[int], "Distribution | None"] | None = None  # of the column that a node tests
    # The codes that the rows at a split have in its column. A branch then names only what training met.
    codes_at: Callable[[int], Collection[int]] | None = None
    facts: Callable[[int], tuple[str, ...]] = lambda node: ()  # further lines on a node's card


def usual_rate(model: FittedModel) -> int | None:
    """The class whose rate the cards show: the class of interest if the tree is meant to rank, or None."""
    recipe = model.recipe
    ranks = recipe.evaluate.ranks or (
        recipe.tree.objective == "log_loss" and applies("objective", recipe.tree)
    )
    return model.positive if ranks else None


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
    condition: tuple[str, ...]  # the answer on the branch that leads to it, line by line
    title: tuple[str, ...]
    detail: str
    statistics: Floats
    colour: str = ""  # of its prediction, at a leaf
    hidden: str = ""  # what lies below it, to be said while it is folded
    marks: set[str] = field(default_factory=set)
    distribution: Distribution | None = None
    bar: tuple[float, str] | None = None  # its length and colour, in place of the classes' shares
    facts: tuple[str, ...] = ()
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


def _as_met(split: Split, codes: Collection[int], larger: int) -> Split:
    """The split without the values that no training row brought to it, if they take the `larger` branch.

    That is where a reader sends a value that no branch names.
    """
    if isinstance(split, SubsetSplit) and not split.feature.is_ordered and split.feature.raw_values:
        unnamed = larger if split.others is None else split.others
        subsets = [*split.subsets]
        subsets[unnamed] = tuple(code for code in subsets[unnamed] if code in codes) or subsets[unnamed]
        split = replace(split, subsets=tuple(subsets))
    if isinstance(split, ValueSplit) or MISSING in codes or split.missing != larger:
        return split
    return replace(split, missing=None)


def _listed(members: tuple[Interval | Equals, ...]) -> tuple[Message, bool]:
    """As many values as a branch has room for, and whether those are all."""
    labels = [OneOf(members).label(most) for most in range(min(len(members), _VALUES_NAMED), 0, -1)]
    label = next((label for label in labels if text_width(str(label)) <= _LIST_EMS), labels[-1])
    return label, str(label) == str(OneOf(members).label(None))


def _subset_label(split: SubsetSplit, branch: int, takes_others: bool) -> Message | None:
    """The label of one subset. A long list goes as "any other", if it does take every other value."""
    members = tuple(map(split.feature.condition, split.labels(branch)))
    says_others = branch == split.others
    if not members:
        return msg("a new value") if says_others and split.feature.can_be_new else None
    label, is_whole = _listed(members)
    if split.asks_if_known and (not is_whole or (says_others and len(members) > 1)):
        return msg("any value") if takes_others else msg("any value that training saw")
    if takes_others and not is_whole:
        return msg("any other value")
    return msg("{values} or any other", values=label) if says_others else label


def _short_label(split: Split, branches: Sequence[int], others: int) -> Message:
    """The label of a branch, or of several merged ones. `others` takes what no subset names."""
    conditions = [split.condition(branch) for branch in sorted(branches)]
    members = tuple(member for condition in conditions for member in members_of(condition))
    if isinstance(split, SubsetSplit) and len(branches) == 1:
        label = _subset_label(split, branches[0], branches[0] == others)
    else:
        label = _listed(members)[0] if members else None
    if label is None:
        return msg("missing")
    return or_missing(label) if any(isinstance(one, OrMissing) for one in conditions) else label


class CardMaker:
    def __init__(self, model: FittedModel, options: CardOptions) -> None:
        self.model = model
        self.tree = model.tree
        self.options = options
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
        self._colours = colours_of(model)

    def n_leaves(self, node: int) -> int:
        return int(self._leaves[node])

    def weight(self, branch: Branch) -> float:
        return float(sum(map(self.tree.weight.item, branch)))

    def branches(self, node: int) -> list[Branch]:
        """What can be drawn under a node, in order."""
        if node not in self._branches:
            tree = self.tree
            found = defaultdict[int, list[int]](list)
            for child in tree.children(node):
                if self._leaves[child]:
                    merges = self.options.merge_leaves and not (
                        self.can_open[child] or self.model.is_regression or self.options.rate_of is not None
                    )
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
            written = branch_text(split, first)
            return (written.removeprefix("= ") if written[0] == "=" else written.replace("<=", "≤"),)
        if is_top:
            return self._lines(describe_conditions([(split.feature.name, split.condition(first))]))
        parent = int(self.tree.parent[branch[0]])
        if self.options.codes_at and not isinstance(split, ValueSplit):
            split = _as_met(split, self.options.codes_at(parent), int(self.tree.largest_branch[parent]))
        branches = [first + node - branch[0] for node in branch]
        return self._lines(_short_label(split, branches, int(self.tree.others[parent])))

    def _rows(self, weight: float) -> Message:
        return exact_rows_phrase(weight) if self.options.as_in_files else rows_phrase(weight)

    def _rate(self, nodes: Iterable[int]) -> float:
        weights = self.model.unweighted_statistics[list(nodes)].sum(axis=0)
        return float(weights[self.options.rate_of or 0] / (weights.sum() or 1))

    @cached_property
    def _highest_rate(self) -> float:
        weights = self.model.unweighted_statistics
        return (
            float((weights[:, self.options.rate_of or 0] / np.maximum(weights.sum(axis=1), EPSILON)).max())
            or 1.0
        )

    def _rated(self, card: Card) -> Card:
        if (label := self.options.rate_of) is not None and self.weight(card.nodes) >= EPSILON:
            rate = self._rate(card.nodes)
            card.bar = max(rate / self._highest_rate, 0.02), rate_colour(self.model, label, rate)
            if card.colour:
                card.title, card.colour = (percent(rate),), card.bar[1]
        return card

    def _detail(self, branch: Branch) -> Message:
        tree = self.tree
        node = branch[0]
        weight = self.weight(branch)
        errors = sum(map(self.model.misclassified, branch))
        if tree.stop[node] == StopReason.DID_NOT_HOLD and self.can_open[node]:
            return msg("did not hold")
        if tree.stop[node] and self.can_open[node]:
            figures = abs(tree.as_leaf[node]), abs(tree.as_split[node])
            is_tiny = max(figures) < _LEAST_WITH_TWO_DECIMALS
            as_leaf, as_split = (
                significant(figure, 3) if is_tiny else round(figure, 2) for figure in figures
            )
            return msg("leaf {as_leaf}, split {as_split}", as_leaf=as_leaf, as_split=as_split)
        if self.options.rate_of is not None and weight >= EPSILON:
            rows = self._rows(weight)
            rate = self._rate(branch)
            return rows if tree.stop[node] else msg("{rate:.1%} of {rows}", rate=rate, rows=rows)
        if not tree.stop[node]:
            return self.model.split_detail(node, self._rows(weight))
        if errors <= EPSILON:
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
            by_path = _chained(by_path, split.step(branch))
            by_place = _chained(by_place, (split.feature.name, branch))
        return by_path, by_place

    def _new_card(self, branch: Branch, parent: Card | None) -> Card:
        model = self.model
        tree = self.tree
        node = branch[0]
        prediction = tree.prediction[node]
        title: object
        if not tree.stop[node]:
            name = model.split(node).feature.name
            colour = ""
            is_plain = self.options.as_in_files or name.endswith(("?", "？"))
            title = name if is_plain else msg("{column}?", column=name)
        else:
            title = model.written(prediction) if self.options.as_in_files else model.shown(prediction)
            colour = self._colours[model.colour_positions(tree.prediction[node : node + 1])[0]]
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
            tree.target.pooled(tree.statistics[list(branch)]),
            colour,
            self._hidden([node]) if self.can_open[node] else "",
            {mark for mark, applies in flags.items() if applies},
            distribution(node) if distribution and not colour else None,
            facts=self.options.facts(node) if len(branch) == 1 else (),
        )

    def card(self, branch: Branch, parent: Card | None) -> Card:
        if branch not in self._cards:
            self._cards[branch] = self._rated(self._new_card(branch, parent))
        return self._cards[branch]

    def stub(self, branches: Sequence[Branch], parent: Card) -> Card:
        nodes = tuple(node for branch in branches for node in branch)
        if nodes not in self._cards:
            title = str(msg("{count} more", count=len(nodes)))
            rows = str(self._rows(self.weight(nodes)))
            statistics = self.tree.target.pooled(self.tree.statistics[list(nodes)])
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
            self._rated(self._cards[nodes])
        return self._cards[nodes]
