"""Lay a tree out from left to right, with its leaves in one column.

A card's branches begin beside it or, where the width runs out, hang below it. That choice, and where each
label breaks, is made for the least height. It is found from the leaves up, for every width at once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainly.core.render.lettering import text_width
from gainly.core.render.tree.cards import Card
from gainly.core.render.tree.columns import Columns, columns_for, prediction_lines
from gainly.core.render.tree.labels import PADDING_ABOVE, Label, labels_of
from gainly.core.render.tree.layout import LINE, MARGIN, SMALL_TYPE, Box, Layout, Room
from gainly.core.render.tree.summaries import Summaries
from gainly.core.support.arrays import Floats, Ints

FORK = 20.0  # the room between a card and the cards beside it
INDENT = 24.0  # how far the cards that hang below one are moved to the right
_GAP = 3.0  # between two cards, one above the other
_MOST_ADDED_GAP = 14.0
_STEP = 4.0  # Widths are tried in steps of so many pixels.
_OVERFLOW = 600.0  # how far the search may go past the room's width, if nothing fits within it
_OVERHANG = 110.0  # how far a card with hanging branches may reach into the column of leaves
_PRICE_OF_LINES = 1.0  # in pixels of height, times the square of a label's lines: many are hard to read
_MOST_CARDS_SEARCHED = 400
_NEARLY = 0.85  # A drawing that must scroll anyway takes an easier style, if that is not much larger.
_PLAIN_WIDTH = 200.0  # of a label, where there is no search
_USUAL_ROOM = (1100.0, math.inf)


class Style(NamedTuple):
    names_column_once: bool  # on the question's card, and not on each of its answers
    price_of_hanging: float  # in pixels of height


# The styles from the easiest to read to the tightest. The first that fits is taken.
USUAL_STYLES = (Style(False, 45.0), Style(False, 4.0), Style(True, 4.0))
# Where a card says something about its own split, such as its gain, it must also name that split's column.
STYLES_WITH_QUESTIONS = (Style(True, 45.0), Style(True, 4.0))


@dataclass(frozen=True, eq=False)
class LeftToRight(Layout):
    labels: dict[Card, Label]
    hanging: set[Card]  # the cards whose branches hang below them
    columns: Columns
    columns_x: float


class _Options(NamedTuple):
    """The best way to set a subtree at each width."""

    labels: list[Label]
    cost: Floats  # its height with the prices; infinite where it cannot be set
    label: Ints  # a position among `labels`
    hangs: Ints


def handle_width(card: Card) -> float:
    """The room for the button that says what a folded card hides."""
    return SMALL_TYPE * text_width(card.hidden) + 14 if card.is_folded else 0.0


def _steps(width: float) -> int:
    return max(math.ceil(width / _STEP), 0)


def _row_height(card: Card, label: Label) -> float:
    """The height of a card that ends in the column of leaves."""
    return max(label.height, LINE * len(prediction_lines(card.row)) + 2 * PADDING_ABOVE)


class Arranger:
    """Lays out cards of one tree in one room. It remembers each subtree, so that a further card is cheap."""

    def __init__(self, summaries: Summaries, room: Room | None, styles: Sequence[Style]) -> None:
        self._styles = styles
        self._summaries = summaries
        self._room = room or _USUAL_ROOM
        self._n_widths = _steps(self._room[0] + _OVERFLOW)
        self._known: dict[tuple[object, ...], _Options] = {}

    def _new_options(self, card: Card, below: Sequence[_Options], style: Style) -> _Options:
        n_widths = self._n_widths
        labels = labels_of(card, style.names_column_once)
        costs = np.full((2, len(labels), n_widths), np.inf)  # beside and hanging
        of_children = sum((options.cost for options in below), np.zeros(n_widths))
        indent = _steps(INDENT)
        for position, label in enumerate(labels):
            price = _PRICE_OF_LINES * len(label.lines) ** 2
            if not below:
                needed = _steps(label.width + handle_width(card))
                costs[0, position, needed:] = _row_height(card, label) + _GAP + price
                continue
            is_top = card.parent is None  # It shares its line with the headings, so its branches always hang.
            needed = max(_steps(label.width + (FORK if is_top else -_OVERHANG)), indent)
            height = label.height + _GAP
            costs[1, position, needed:] = of_children[needed - indent : -indent] + height + price
            shift = _steps(label.width + FORK)
            if not is_top and shift < n_widths:
                costs[0, position, shift:] = np.maximum(of_children[:-shift], height) + price
        costs[1] += style.price_of_hanging
        flat = costs.reshape(-1, n_widths)
        hangs, chosen = np.divmod(flat.argmin(axis=0), len(labels))
        return _Options(labels, flat.min(axis=0), chosen, hangs)

    def _searched(
        self, cards: Sequence[Card], style: Style, width: float
    ) -> tuple[dict[Card, Label], set[Card]] | None:
        """Choose each card's label, and the cards whose branches hang. Give None if no width will do."""
        options: dict[Card, _Options] = {}
        for card in reversed(cards):
            below = [options[child] for child in card.children]
            key = (card, card.answer, style, *map(id, below))
            if key not in self._known:
                self._known[key] = self._new_options(card, below, style)
            options[card] = self._known[key]
        costs = options[cards[0]].cost
        possible = np.flatnonzero(np.isfinite(costs))
        if not len(possible):
            return None
        widest = max(int(width // _STEP), possible[0])
        steps = {cards[0]: int(np.argmax(costs <= costs[widest]))}
        labels = {}
        hanging = set()
        for card in cards:
            own = options[card]
            labels[card] = own.labels[own.label[steps[card]]]
            if own.hangs[steps[card]]:
                hanging.add(card)
            taken = _steps(INDENT if card in hanging else labels[card].width + FORK)
            steps |= dict.fromkeys(card.children, steps[card] - taken)
        return labels, hanging

    def _plain(self, cards: Sequence[Card]) -> tuple[dict[Card, Label], set[Card]]:
        """Choose the labels of a tree that is too large to search. Only the top card's branches hang."""
        labels = {}
        for card in cards:
            ways = labels_of(card, self._styles[0].names_column_once)
            labels[card] = next((label for label in ways if label.width <= _PLAIN_WIDTH), ways[-1])
        return labels, {cards[0]} if cards[0].children else set()

    def arrange(self, cards: Sequence[Card], style: Style, added_gap: float = 0.0) -> LeftToRight:
        """Lay out the cards, each of which must come after its parent in the list."""
        columns = columns_for([card.row for card in cards if not card.children], self._summaries.headings)
        width = self._room[0] - columns.width - 2 * MARGIN
        choice = self._searched(cards, style, width) if len(cards) <= _MOST_CARDS_SEARCHED else None
        labels, hanging = choice or self._plain(cards)
        boxes = _placed(cards, labels, hanging, columns.heading_height, _GAP + added_gap)
        top = cards[0]
        columns_x = max(
            box.x + box.width + handle_width(card) for card, box in boxes.items() if not card.children
        )
        columns_x = max(columns_x, boxes[top].x + boxes[top].width + FORK / 2)
        overhang = max(box.x + box.width + FORK for box in boxes.values()) - columns.width
        columns_x = max(columns_x, overhang)
        right = columns_x + columns.width
        for card in cards:
            if not card.children:
                boxes[card] = boxes[card]._replace(width=right - boxes[card].x)
        height = max(box.y + box.height for box in boxes.values()) + MARGIN
        return LeftToRight(
            boxes, right + MARGIN, height, self._summaries, labels, hanging, columns, columns_x
        )

    def fits_in_first_style(self, cards: Sequence[Card]) -> bool:
        return self.arrange(cards, self._styles[0]).scale_to_fit(self._room) >= 1

    def fits_in_some_style(self, cards: Sequence[Card]) -> bool:
        return any(self.arrange(cards, style).scale_to_fit(self._room) >= 1 for style in self._styles)

    def best(self, cards: Sequence[Card], key_height: float = 0.0) -> LeftToRight:
        """Lay the cards out in the first style that fits with the key, or else without it.

        If none fits, take the first that is nearly as small as the smallest.
        """
        width, height = self._room
        tried = {}
        for style in self._styles:
            layout = tried[style] = self.arrange(cards, style)
            if len(cards) > _MOST_CARDS_SEARCHED:
                return layout
            if layout.scale_to_fit((width, height - key_height)) >= 1:
                n_gaps = sum(card in layout.hanging or not card.children for card in cards)
                spare = min((height - key_height - layout.height) / n_gaps, _MOST_ADDED_GAP)
                return self.arrange(cards, style, math.floor(spare)) if spare >= 1 else layout
        scales = {layout: layout.scale_to_fit(self._room) for layout in tried.values()}
        enough = 1.0 if max(scales.values()) >= 1 else _NEARLY * max(scales.values())
        return next(layout for layout, scale in scales.items() if scale >= enough)


def _placed(
    cards: Sequence[Card], labels: dict[Card, Label], hanging: set[Card], heading_height: float, gap: float
) -> dict[Card, Box]:
    """Place each card, as wide as its label. One with branches beside it is level with their middle."""
    top = cards[0]
    own = {card: labels[card].height if card.children else _row_height(card, labels[card]) for card in cards}
    of_children: dict[Card, float] = {}
    band: dict[Card, float] = {}  # the height of a card's subtree, with the gap below it
    for card in reversed(cards):
        of_children[card] = sum(band[child] for child in card.children)
        if card in hanging:
            band[card] = own[card] + gap + of_children[card]
        else:
            band[card] = max(own[card] + gap, of_children[card])
    beside_headings = own[top] if top.children else 0.0
    corners = {top: (MARGIN, MARGIN + max(heading_height + PADDING_ABOVE - beside_headings, 0.0))}
    for card in cards:
        x, y = corners[card]
        x += INDENT if card in hanging else labels[card].width + FORK
        y += own[card] + gap if card in hanging else (band[card] - of_children[card]) / 2
        for child in card.children:
            corners[child] = (x, y)
            y += band[child]
    boxes: dict[Card, Box] = {}
    for card in reversed(cards):
        x, y = corners[card]
        if card.children and card not in hanging:
            first, last = boxes[card.children[0]], boxes[card.children[-1]]
            middle = (first.y + first.height / 2 + last.y + last.height / 2) / 2
            y = min(max(middle - own[card] / 2, y), y + band[card] - gap - own[card])
        boxes[card] = Box(x, y, labels[card].width, own[card])
    return {card: boxes[card] for card in cards}
