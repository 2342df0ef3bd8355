"""Choose the nodes to draw: all if they fit the room at full size, and otherwise those with the most rows."""

import heapq
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import pairwise

from gainly.core.models.fitted import FittedModel
from gainly.core.render.cards import Branch, Card, CardMaker, CardOptions
from gainly.core.render.layout import Layout, Room, arrange, spread_out
from gainly.core.render.lines import LEAST_LINE, in_lines
from gainly.core.support.lazy import cached_property

MOST_CARDS = 3_000
_BRANCHES_PER_CLICK = 12
_PREFERENCE_FOR_DOWNWARDS = 1.05
Shown = dict[int, frozenset[Branch]]  # for each unfolded node, its branches that have a card of their own


@dataclass(frozen=True)
class Folding:
    room: Room | None = None  # Without one, all is unfolded, up to `most_cards`.
    sideways: bool | None = None  # None takes the direction that shows more.
    most_cards: float = math.inf
    focus: int = 0
    wanted: Sequence[int] = ()  # nodes to bring into sight, if there is room
    required: Sequence[int] = ()  # nodes to show in any case
    clicks: Mapping[str, int] = field(default_factory=dict)  # by card id: 0 folds, more unfolds ever more


class _Unfolder:
    def __init__(self, maker: CardMaker, folding: Folding, sideways: bool) -> None:
        self.maker = maker
        self.folding = folding
        self.sideways = sideways
        self._ranked: dict[int, list[Branch]] = {}

    def ranked(self, node: int) -> list[Branch]:
        if node not in self._ranked:
            self._ranked[node] = sorted(
                self.maker.branches(node), key=lambda branch: -self.maker.weight(branch)
            )
        return self._ranked[node]

    def adding(self, shown: Shown, node: int, branches: Iterable[Branch]) -> frozenset[Branch]:
        """A node's shown branches with these added. A single one left is added too: a stub saves no room."""
        more = shown.get(node, frozenset()).union(branches)
        every = self.ranked(node)
        return frozenset(every) if len(more) + 1 >= len(every) else more

    def cards(self, shown: Shown) -> list[Card]:
        maker = self.maker
        cards = [maker.card((self.folding.focus,), None)]
        for card in cards:
            card.children = []
            if not card.is_stub and (visible := shown.get(card.node)):
                card.children = [
                    maker.card(branch, card) for branch in maker.branches(card.node) if branch in visible
                ]
                if others := [branch for branch in self.ranked(card.node) if branch not in visible]:
                    card.children.append(maker.stub(others, card))
                cards += card.children
        return cards

    def layout(self, shown: Shown) -> Layout:
        return arrange(self.cards(shown), self.sideways)

    def fits(self, shown: Shown) -> bool:
        return self.folding.room is None or self.layout(shown).scale_to_fit(self.folding.room) >= 1

    def down_to(self, shown: Shown, node: int) -> Shown:
        shown = dict(shown)
        lineage = self.maker.tree.lineage(node)
        below_focus = lineage[lineage.index(self.folding.focus) :] if self.folding.focus in lineage else []
        for parent, child in pairwise(below_focus):
            if self.maker.can_open[parent] and (
                way := [branch for branch in self.ranked(parent) if child in branch]
            ):
                shown[parent] = self.adding(shown, parent, way)
        return shown

    def filled(self, start: Shown) -> Shown:
        """Unfold by weight. Once something finds no room, nothing lighter is unfolded in its place."""
        maker = self.maker
        shown = dict(start)
        is_full = False
        n_cards = 1
        pending = [(-math.inf, self.folding.focus, 0)]  # (minus the weight, a node, the rank of its branch)
        while pending and n_cards < self.folding.most_cards:
            _, node, rank = heapq.heappop(pending)
            if not maker.can_open[node] or (is_full and node not in shown):
                continue
            ranked = self.ranked(node)
            before = shown.get(node)
            room_left = rank + int(min(self.folding.most_cards - n_cards, len(ranked)))
            if not before or ranked[rank] not in before:
                shown[node] = self.adding(
                    shown, node, ranked[rank : rank + 1] if self.folding.room else ranked[:room_left]
                )
                if (before or node != self.folding.focus) and not self.fits(shown):
                    is_full = True
                    shown.pop(node)
                    shown.update({node: before} if before else {})
                    continue
            n_cards += 1
            heapq.heappush(pending, (-maker.weight(ranked[rank]), ranked[rank][0], 0))
            if rank + 1 < len(ranked):
                coming = ranked[rank + 1 : rank + 2] if rank + 3 < len(ranked) else ranked[rank + 1 :]
                heapq.heappush(pending, (-sum(map(maker.weight, coming)), node, rank + 1))
        return shown

    def clicked(self, shown: Shown) -> Shown:
        """Apply the reader's folding and unfolding. It comes last, so that a click moves nothing else."""
        shown = dict(shown)
        pending = [self.maker.card((self.folding.focus,), None)]
        for card in pending if self.folding.clicks else ():
            clicks = self.folding.clicks.get(card.id)
            node = card.node
            if clicks == 0:
                shown.pop(node, None)
            elif clicks and self.maker.can_open[node] and len(pending) < MOST_CARDS:
                others = [branch for branch in self.ranked(node) if branch not in shown.get(node, ())]
                shown[node] = self.adding(shown, node, others[: _BRANCHES_PER_CLICK * clicks**2])
            pending += [self.maker.card(branch, card) for branch in shown.get(node, ())]
        return shown

    @cached_property
    def opening(self) -> Shown:
        """The branches that are shown before the reader selects or unfolds anything."""
        return self._including(self.folding.wanted, self.filled({}))

    def _including(self, nodes: Sequence[int], shown: Shown) -> Shown:
        """Bring these nodes into sight if they are not, by filling the room anew from the paths to them."""
        start: Shown = {}
        for node in nodes:
            if self.down_to(shown, node) != shown and self.fits(way := self.down_to(start, node)):
                start = way
                shown = self.filled(way)
        return shown

    def chosen(self) -> Shown:
        shown = self.opening
        if any(
            self.down_to(self.clicked(shown), node) != self.clicked(shown) for node in self.folding.required
        ):
            shown = self._including(self.folding.required, shown)
        return reduce(self.down_to, self.folding.required, self.clicked(shown))

    @property
    def merit(self) -> tuple[bool, float]:
        """Whether it opens on what is wanted, and the rows of all the nodes that have a card of their own."""
        shown = self.opening
        rows = sum(self.maker.weight(branch) for branches in shown.values() for branch in branches)
        has_wanted = all(self.down_to(shown, node) == shown for node in self.folding.wanted)
        return has_wanted, rows * (1.0 if self.sideways else _PREFERENCE_FOR_DOWNWARDS)


def _whole(maker: CardMaker, folding: Folding, room: Room) -> Layout | None:
    """Lay out the whole tree, in the first way that fits: top down, sideways or in lines."""
    if maker.n_leaves(folding.focus) * LEAST_LINE > room[1]:
        return None
    everything = _Unfolder(maker, replace(folding, room=None), False)
    shown = everything.filled({})
    for sideways in (False, True) if folding.sideways is None else (folding.sideways,):
        way = _Unfolder(maker, folding, sideways)
        if way.fits(shown):
            return spread_out(way.layout(everything.chosen()), room)
    is_plain = not any(card.distribution or card.facts for card in everything.cards(shown))
    if folding.sideways is False or not is_plain:
        return None
    return in_lines(everything.cards(everything.chosen()), room)


def unfolded(model: FittedModel, folding: Folding, options: CardOptions) -> Layout:
    maker = CardMaker(model, options)
    if folding.room and (whole := _whole(maker, folding, folding.room)):
        return whole
    best = _Unfolder(maker, folding, bool(folding.sideways))
    if folding.sideways is None and any(card.is_folded for card in best.cards(best.opening)):
        best = max(best, _Unfolder(maker, folding, True), key=lambda way: way.merit)
    layout = best.layout(best.chosen())
    return spread_out(layout, folding.room) if folding.room else layout
