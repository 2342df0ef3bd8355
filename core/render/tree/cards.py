"""A card stands for a node, for sibling leaves merged, or for a question's answers that are not shown."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from gainly.core.explain.held_out import HeldOut
from gainly.core.explain.rules import rule_at
from gainly.core.explain.segment_names import names_of_leaves
from gainly.core.i18n.messages import Message, joined, leaves_phrase, msg, plural
from gainly.core.models.fitted import FittedModel
from gainly.core.models.number_columns import cuts_of
from gainly.core.recipe.parameters import applies
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.render.tree.questions import Answer, Questions, Shape
from gainly.core.render.tree.summaries import Nodes, Row, summaries_of
from gainly.core.render.tree.wording import Wording, answer_wordings
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.tolerances import EPSILON
from gainly.core.values.numbers import significant

_LEAST_WITH_TWO_DECIMALS = 0.1
_UNNUMBERED_LIST = 10  # It stands for a list's number until the cards are chosen, and is at least as wide.


@dataclass(frozen=True, eq=False)
class Distribution:
    """A small histogram of the column that a node tests."""

    counts: Numbers  # (bars, colours)
    cuts: Iterable[float]  # from 0 to 1


@dataclass(frozen=True)
class CardOptions:
    hide_empty: bool = False
    merge_leaves: bool = False
    show_pruned: bool = False
    join_splits: bool = True  # See `Shape` for these four.
    rate_of: int | None = None  # a class whose rate the nodes show, in place of their predictions
    held_out: HeldOut | None = None  # test rows, to count beside the training rows
    distribution: Callable[[int], Distribution | None] | None = None
    facts: Callable[[int], tuple[str, ...]] = lambda node: ()  # further lines on a node's card


def usual_rate(model: FittedModel) -> int | None:
    """The class whose rate the cards show: the class of interest if the tree is meant to rank, or None."""
    recipe = model.recipe
    if recipe.sensitivity:
        return None
    minimises_log_loss = recipe.tree.objective == "log_loss" and applies("objective", recipe.tree)
    return model.positive if recipe.ranks or minimises_log_loss else None


@dataclass(eq=False)
class Card:
    """What is drawn for one node. Its texts are whole; the layouts break them into lines."""

    id: str  # a digest of the node's path, which survives retraining
    place: str  # a digest of its columns and branch numbers alone, which also survives a moved edge
    nodes: Nodes
    parent: "Card | None"
    title: str  # its question, or what it predicts
    detail: str  # its rows, with a share or a mean
    row: Row
    weight: float
    column: str = ""  # the column that is asked on the way to it
    answer: str = ""  # the answer that leads to it
    wording: Wording | None = None  # of that answer
    splits: tuple[int, ...] = ()  # the splits that are joined to its own, or skipped above it
    name: str = ""  # that the user has given to its segment
    colour: str = ""  # of its prediction, at a leaf
    hidden: str = ""  # what lies below it, to be said while it is folded
    marks: set[str] = field(default_factory=set)
    distribution: Distribution | None = None
    facts: tuple[str, ...] = ()
    children: list["Card"] = field(default_factory=list)

    @property
    def node(self) -> int:
        return self.nodes[0]

    @property
    def heading(self) -> str:
        """Its title, after its segment's name if it has one."""
        return str(msg("{name}: {what}", name=self.name, what=self.title)) if self.name else self.title

    @property
    def all_nodes(self) -> tuple[int, ...]:
        """Every node that the card stands for."""
        return self.nodes + self.splits

    @property
    def is_stub(self) -> bool:
        """Whether it stands for the answers of its parent that are not shown."""
        return "more" in self.marks

    @property
    def is_folded(self) -> bool:
        return bool(self.hidden) and not self.children


def _digest(parent: str, step: object) -> str:
    return hashlib.blake2s(ascii((parent, step)).encode(), digest_size=8).hexdigest()


def number_lists(cards: Iterable[Card]) -> list[str]:
    """Number the long lists on the cards, in their order. Give the key, which spells out each."""
    numbers: dict[str, int] = {}
    lists = []
    remarks = []
    for card in cards:
        if card.wording is None:
            continue
        if card.wording.remark:
            remarks.append(str(card.wording.remark))
        if card.wording.long_list:
            values = str(card.wording.long_list[0])
            if values not in numbers:
                numbers[values] = len(numbers) + 1
                lists.append(str(msg("List {number:d}: {values}.", number=len(numbers), values=values)))
            card.answer = str(card.wording.text(numbers[values]))
    return [*lists, *dict.fromkeys(remarks)]


class CardMaker:
    """Makes the cards of one tree as they are asked for, and each only once."""

    def __init__(self, model: FittedModel, options: CardOptions) -> None:
        self.model = model
        self.options = options
        has_classes_to_merge = not model.is_regression and options.rate_of is None
        merge_leaves = options.merge_leaves and has_classes_to_merge
        shape = Shape(
            options.hide_empty, merge_leaves, options.show_pruned, options.join_splits, model.caught_class
        )
        self.questions = Questions(model.tree, shape)
        self.summaries = summaries_of(model, options.rate_of, options.held_out)
        self._wordings: dict[int, dict[Answer, Wording]] = {}
        self._cuts: dict[int, Floats] = {}  # by column
        self._cards: dict[Answer, Card] = {}
        self._stubs: dict[Nodes, Card] = {}
        self._ids = {0: ("root", "root")}

    def _wording(self, question: int, answer: Answer) -> Wording:
        if question not in self._wordings:
            answers = self.questions.answers(question)
            rows = [round(self.summaries.n_rows(one.nodes), 6) for one in answers]
            column = int(self.model.tree.column[question])
            if column not in self._cuts:
                self._cuts[column] = cuts_of(self.model.features[column], self.model.tree, column)
            wordings = answer_wordings(
                self.model, question, answers, rows.index(max(rows)), self._cuts[column]
            )
            self._wordings[question] = dict(zip(answers, wordings, strict=True))
        return self._wordings[question][answer]

    def _ids_of(self, node: int) -> tuple[str, str]:
        """A node's `Card.id` and `Card.place`."""
        parents = self.model.tree.parent
        way_up = [node]
        while way_up[-1] not in self._ids:
            way_up.append(int(parents[way_up[-1]]))
        by_path, by_place = self._ids[way_up.pop()]
        for below in reversed(way_up):
            split, branch = self.model.branch_to(below)
            by_path = _digest(by_path, split.step(branch))
            by_place = _digest(by_place, (split.feature.name, branch))
            self._ids[below] = by_path, by_place
        return by_path, by_place

    def _pruning_figures(self, node: int) -> Message:
        """Say why a split that is still shown was pruned."""
        tree = self.model.tree
        if tree.stop[node] == StopReason.DID_NOT_HOLD:
            return msg("did not hold")
        if tree.stop[node] == StopReason.NO_GROUNDS:
            return msg("no grounds")
        figures = abs(tree.as_leaf[node]), abs(tree.as_split[node])
        is_tiny = max(figures) < _LEAST_WITH_TWO_DECIMALS
        as_leaf, as_split = (significant(figure, 3) if is_tiny else round(figure, 2) for figure in figures)
        return msg("leaf {as_leaf}, split {as_split}", as_leaf=as_leaf, as_split=as_split)

    def _hidden(self, nodes: Nodes) -> str:
        return str(msg("+ {leaves}", leaves=leaves_phrase(sum(map(self.questions.n_leaves, nodes)))))

    def _skipped_splits(self, answer: Answer) -> list[int]:
        """The splits with one answer that lie between an answer and the node that is drawn at its end."""
        if answer.nodes == answer.children:
            return []
        lineage = self.model.tree.lineage(answer.nodes[0])
        return lineage[lineage.index(answer.children[0]) : -1]

    def _marks(self, node: int, splits: Sequence[int]) -> set[str]:
        tree = self.model.tree
        flags = {
            "leaf": tree.stop[node],
            "pruned": not tree.live[node],
            "empty": tree.weight[node] < EPSILON,
            "forced": any(tree.forced[one] for one in (node, *splits)),
            "waiting": tree.stop[node] == StopReason.NOT_YET,
        }
        return {mark for mark, applies in flags.items() if applies}

    def _new_card(self, answer: Answer, parent: Card | None) -> Card:
        nodes = answer.nodes
        node = nodes[0]
        summaries = self.summaries
        is_leaf = bool(self.model.tree.stop[node])
        can_open = self.questions.can_open[node]
        splits = (*self._skipped_splits(answer), *self.questions.joined_splits(node))
        card = Card(
            *self._ids_of(node),
            nodes=nodes,
            parent=parent,
            title=summaries.title(nodes) if is_leaf else _question(self.model.split(node).feature.title),
            detail=str(self._pruning_figures(node) if is_leaf and can_open else summaries.detail(nodes)),
            row=summaries.row(nodes, is_leaf),
            weight=self.questions.weight(answer),
            splits=splits,
            colour=summaries.colour(nodes) if is_leaf else "",
            hidden=self._hidden(nodes) if can_open else "",
            marks=self._marks(node, splits),
            facts=self.options.facts(node) if len(nodes) == 1 else (),
        )
        names = names_of_leaves(self.model)
        if all(one in names for one in nodes):
            card.name = str(joined(map(names.get, nodes), msg(", ")))
        if self.options.distribution and not is_leaf:
            card.distribution = self.options.distribution(node)
        if parent:
            card.column = self.model.split(parent.node).feature.title
            card.wording = self._wording(parent.node, answer)
            card.answer = str(card.wording.text(_UNNUMBERED_LIST))
        elif answer.children[0]:  # The drawing starts below the root, so its top says how rows get there.
            card.answer = str(rule_at(self.model, answer.children[0]))
        return card

    def card(self, answer: Answer, parent: Card | None) -> Card:
        if answer not in self._cards:
            self._cards[answer] = self._new_card(answer, parent)
        return self._cards[answer]

    def stub(self, answers: Sequence[Answer], parent: Card) -> Card:
        """The card for those of a question's answers that are not shown."""
        nodes = tuple(node for answer in answers for node in answer.nodes)
        if nodes not in self._stubs:
            self._stubs[nodes] = Card(
                id=f"{parent.id}+",
                place=f"{parent.place}+",
                nodes=nodes,
                parent=parent,
                title=str(plural("{count} more branch", "{count} more branches", len(answers))),
                detail=str(self.summaries.rows_phrase(nodes)),
                row=self.summaries.row(nodes, is_leaf=False),
                weight=sum(map(self.questions.weight, answers)),
                column=self.model.split(parent.node).feature.title,
                hidden=self._hidden(nodes),
                marks={"more"},
            )
        return self._stubs[nodes]


def _question(column: str) -> str:
    return column if column.endswith(("?", "？")) else str(msg("{column}?", column=column))
