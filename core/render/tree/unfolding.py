"""Choose the nodes to draw, and the direction.

A tree is drawn from the top down if it all fits so, and otherwise from left to right. If it is small, all of
it is drawn, even past the room. A larger one shows the nodes with the most rows that fit.
"""

import heapq
import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from gainly.core.models.fitted import FittedModel
from gainly.core.render.tree import top_down
from gainly.core.render.tree.cards import Card, CardMaker, CardOptions, number_lists
from gainly.core.render.tree.layout import LINE, Layout, Room
from gainly.core.render.tree.left_to_right import STYLES_WITH_QUESTIONS, USUAL_STYLES, Arranger
from gainly.core.render.tree.questions import Answer

MOST_CARDS = 3_000
_LEAVES_ALWAYS_DRAWN = 12
_MOST_LEAVES_TOP_DOWN = 16  # where there is no room to go by
_BRANCHES_PER_CLICK = 12
Shown = dict[int, frozenset[Answer]]  # for each unfolded question, its answers that have a card of their own


@dataclass(frozen=True)
class Folding:
    room: Room | None = None  # Without one, all is unfolded, up to `most_cards`.
    sideways: bool | None = None  # True is from left to right. None takes the direction that fits.
    most_cards: float = math.inf
    focus: int = 0  # the node at the top of the drawing
    wanted: Sequence[int] = ()  # nodes to bring into sight, if there is room
    required: Sequence[int] = ()  # nodes to show in any case
    clicks: Mapping[str, int] = field(default_factory=dict)  # by card id: 0 folds, more unfolds ever more


class _Unfolder:
    """Chooses the answers that are shown, for one direction."""

    def __init__(self, maker: CardMaker, folding: Folding, arranger: Arranger | None) -> None:
        self._maker = maker
        self._questions = maker.questions
        self._folding = folding
        self._arranger = arranger  # None from the top down
        self._top = maker.questions.answer_for((folding.focus,))
        self._ranked: dict[int, list[Answer]] = {}

    def _by_weight(self, question: int) -> list[Answer]:
        """A question's answers, from the heaviest down."""
        if question not in self._ranked:
            answers = self._questions.answers(question)
            self._ranked[question] = sorted(answers, key=lambda answer: -self._questions.weight(answer))
        return self._ranked[question]

    def _with_added(self, shown: Shown, question: int, answers: Iterable[Answer]) -> frozenset[Answer]:
        """A question's shown answers with these added. A last one is added too: a stub saves no room."""
        more = shown.get(question, frozenset()).union(answers)
        every = self._by_weight(question)
        return frozenset(every) if len(more) + 1 >= len(every) else more

    def cards(self, shown: Shown) -> list[Card]:
        """List the cards level by level, and give each its children."""
        maker = self._maker
        cards = [maker.card(self._top, None)]
        for card in cards:
            card.children = []
            if not card.is_stub and (visible := shown.get(card.node)):
                answers = self._questions.answers(card.node)
                card.children = [maker.card(answer, card) for answer in answers if answer in visible]
                card.children.sort(key=lambda child: bool(child.wording and child.wording.is_any_other))
                if others := [answer for answer in self._by_weight(card.node) if answer not in visible]:
                    card.children.append(maker.stub(others, card))
                cards += card.children
        return cards

    def fits(self, shown: Shown) -> bool:
        room = self._folding.room
        if room is None:
            return True
        cards = self.cards(shown)
        if self._arranger is None:
            return top_down.arrange(cards, self._maker.summaries).scale_to_fit(room) >= 1
        return self._arranger.fits_in_first_style(cards)

    def _down_to(self, shown: Shown, node: int) -> Shown:
        """Add the answers on the way to a node."""
        shown = dict(shown)
        for question, answer in self._questions.way_to(node, self._top):
            shown[question] = self._with_added(shown, question, [answer])
        return shown

    def _steps(self, start: Shown, fits: Callable[[Shown], bool], most_cards: float) -> Iterator[Shown]:
        """Unfold by weight, and yield one dictionary of what is shown after each change to it.

        Once something finds no room, nothing lighter is unfolded in its place.
        """
        weight_of = self._questions.weight
        top = self._top.nodes[0]
        shown = dict(start)
        yield shown
        is_full = False
        n_cards = 1 + sum(map(len, start.values()))
        pending = [(-math.inf, top, 0)]  # minus the weight, a question, and the rank of its next answer
        while pending and n_cards < most_cards:
            _, question, rank = heapq.heappop(pending)
            if not self._questions.can_open[question] or (is_full and question not in shown):
                continue
            ranked = self._by_weight(question)
            before = shown.get(question)
            if not before or ranked[rank] not in before:
                n_added = 1 if self._folding.room else int(min(most_cards - n_cards, len(ranked)))
                shown[question] = self._with_added(shown, question, ranked[rank : rank + n_added])
                is_first = question == top and not before  # The top question is opened in any case.
                if not is_first and not fits(shown):
                    is_full = True
                    del shown[question]
                    if before:
                        shown[question] = before
                    continue
                n_cards += len(shown[question]) - len(before or ())
                yield shown
            heapq.heappush(pending, (-weight_of(ranked[rank]), ranked[rank].nodes[0], 0))
            if rank + 1 < len(ranked):
                # The last two answers come together, as `_with_added` leaves no single one behind.
                coming = ranked[rank + 1 : rank + 2] if rank + 3 < len(ranked) else ranked[rank + 1 :]
                heapq.heappush(pending, (-sum(map(weight_of, coming)), question, rank + 1))

    def filled(self, start: Shown) -> Shown:
        """Add as many of the heaviest nodes as there is room for."""
        room = self._folding.room
        most_cards = self._folding.most_cards
        if room:
            # Laying out every step would take most of the time, so the last that fits is found by bisection.
            n_probed = min(most_cards, room[1] / LINE, MOST_CARDS)
            steps = [dict(shown) for shown in self._steps(start, lambda _: True, n_probed)]
            first_too_large = bisect_left(steps, True, lo=1, key=lambda shown: not self.fits(shown))
            start = steps[first_too_large - 1]
        *_, shown = self._steps(start, self.fits, most_cards)
        return shown

    def _clicked(self, shown: Shown) -> Shown:
        """Apply the reader's folding and unfolding. It comes last, so that a click moves nothing else."""
        if not self._folding.clicks:
            return shown
        shown = dict(shown)
        pending = [self._maker.card(self._top, None)]
        for card in pending:
            clicks = self._folding.clicks.get(card.id)
            node = card.node
            if clicks == 0:
                shown.pop(node, None)
            elif clicks and self._questions.can_open[node] and len(pending) < MOST_CARDS:
                others = [answer for answer in self._by_weight(node) if answer not in shown.get(node, ())]
                shown[node] = self._with_added(shown, node, others[: _BRANCHES_PER_CLICK * clicks**2])
            pending += [self._maker.card(answer, card) for answer in shown.get(node, ())]
        return shown

    def _including(self, nodes: Sequence[int], shown: Shown) -> Shown:
        """Bring these nodes into sight if they are not, by filling the room anew from the paths to them."""
        start: Shown = {}
        for node in nodes:
            if self._down_to(shown, node) != shown and self.fits(way := self._down_to(start, node)):
                start = way
                shown = self.filled(way)
        return shown

    def chosen_cards(self) -> list[Card]:
        """The cards that fit, with the wanted and required nodes, and after the reader's clicks."""
        required = self._folding.required
        shown = self._including(self._folding.wanted, self.filled({}))
        clicked = self._clicked(shown)
        if any(self._down_to(clicked, node) != clicked for node in required):
            clicked = self._clicked(self._including(required, shown))
        return self.cards(reduce(self._down_to, required, clicked))


def _choose(maker: CardMaker, folding: Folding, arranger: Arranger) -> tuple[list[Card], bool]:
    """Choose the cards, and whether they are drawn from left to right."""
    room = folding.room
    n_leaves = maker.questions.n_leaves(folding.focus)
    everything = _Unfolder(maker, replace(folding, room=None), None)
    if room is None:
        sideways = n_leaves > _MOST_LEAVES_TOP_DOWN if folding.sideways is None else folding.sideways
        return everything.chosen_cards(), sideways
    could_fit = n_leaves * LINE <= room[1] or n_leaves <= _LEAVES_ALWAYS_DRAWN
    if could_fit:
        # The direction goes by the whole tree, so that folding a node does not turn the drawing.
        whole = everything.cards(everything.filled({}))
        if not folding.sideways and top_down.arrange(whole, maker.summaries).scale_to_fit(room) >= 1:
            return everything.chosen_cards(), False
        is_small = sum(not card.children for card in whole) <= _LEAVES_ALWAYS_DRAWN
        if folding.sideways is not False and (is_small or arranger.fits_in_some_style(whole)):
            return everything.chosen_cards(), True
    sideways = folding.sideways is not False
    return _Unfolder(maker, folding, arranger if sideways else None).chosen_cards(), sideways


def unfolded(model: FittedModel, folding: Folding, options: CardOptions) -> Layout:
    """Choose the cards of a tree that are shown, and lay them out."""
    maker = CardMaker(model, options)
    styles = USUAL_STYLES if options.join_splits else STYLES_WITH_QUESTIONS
    arranger = Arranger(maker.summaries, folding.room, styles)
    cards, sideways = _choose(maker, folding, arranger)
    key = number_lists(depth_first(cards[0]))
    room = folding.room
    key_height = 0.0
    if room and key:
        key_height = Layout({}, room[0], 0.0, maker.summaries, key=key).full_height
        room = (room[0], max(room[1] - key_height, 1.0))
    layout = (
        arranger.best(cards, key_height) if sideways else top_down.spread_out(cards, maker.summaries, room)
    )
    return replace(layout, key=key)


def all_cards(model: FittedModel, options: CardOptions) -> tuple[list[Card], list[str]]:
    """All the cards of a tree in the order of reading, and their key, for a program that places them."""
    unfolder = _Unfolder(CardMaker(model, options), Folding(), None)
    cards = depth_first(unfolder.chosen_cards()[0])
    return cards, number_lists(cards)


def depth_first(top: Card) -> list[Card]:
    """List a card and those below it in the order of reading."""
    cards = []
    pending = [top]
    while pending:
        cards.append(pending.pop())
        pending += reversed(cards[-1].children)
    return cards
