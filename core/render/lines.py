"""Lay a tree out from left to right with a leaf to a line, which takes the least room.

A split's branches begin beside it where its whole subtree fits there, and otherwise on the lines below it.
"""

from collections.abc import Sequence

from gainly.core.render.cards import Card
from gainly.core.render.layout import DETAIL_SIZE, PADDING, SWATCH, Box, Layout, Room, answer_size
from gainly.core.render.lettering import BOLD, clipped, text_width

LEAST_LINE = 15.5
_MOST_LINE = 34.0
INDENT, FOOT = 20.0, 9.0  # Branches below a split hang from a point this far into its card.
_BESIDE = 24.0
_MARGIN = 6.0
_LONGEST_EMS = (23, 16, 12, 9, 7)  # Names and answers are shortened until the tree fits.


def after_title(card: Card) -> str:
    """What follows the name on a card of one line."""
    return card.hidden if card.is_folded else card.detail if card.colour else ""


def title_end(card: Card) -> float:
    return PADDING + SWATCH * bool(card.colour) + BOLD * DETAIL_SIZE * text_width(card.title[0])


def _width(card: Card) -> float:
    more = DETAIL_SIZE * text_width(after_title(card))
    return answer_size(card, True) + title_end(card) + (more and more + PADDING) + PADDING


def _places(cards: Sequence[Card], right: float) -> dict[Card, tuple[float, int]]:
    """Each card's left end and its line."""
    reach: dict[Card, float] = {}
    for card in reversed(cards):
        reach[card] = _width(card) + max((_BESIDE + reach[child] for child in card.children), default=0)
    places = {}
    pending = [(cards[0], _MARGIN, False)]
    line = 0
    while pending:
        card, x, starts_a_line = pending.pop()
        line += starts_a_line
        places[card] = (x, line)
        is_beside = x + reach[card] <= right
        # Below a card, branches hang from its answer, so that a deep tree does not run out to the right.
        x += _width(card) + _BESIDE if is_beside else INDENT
        pending += [
            (child, x, not is_beside or child is not card.children[0]) for child in reversed(card.children)
        ]
    return {card: places[card] for card in cards}


def in_lines(cards: Sequence[Card], room: Room) -> Layout | None:
    """The layout, for which the cards' texts become single lines; or None if it cannot fit the room."""
    texts = {card: (card.condition, card.title) for card in cards}
    for ems in _LONGEST_EMS:
        for card, (condition, title) in texts.items():
            card.condition = (clipped("".join(condition), ems),) if condition else ()
            card.title = (clipped("".join(title), ems),)
        places = _places(cards, room[0] - _MARGIN)
        width = max(x + _width(card) for card, (x, _) in places.items()) + _MARGIN
        n_lines = max(line for _, line in places.values()) + 1
        step = min((room[1] - 2 * _MARGIN) // (n_lines / 4) / 4, _MOST_LINE)
        if width <= room[0] and step >= LEAST_LINE:
            height = min(step - 1.5 - (step - LEAST_LINE) / 4, 23)
            boxes = {
                card: Box(x, _MARGIN + line * step + (step - height) / 2, _width(card), height)
                for card, (x, line) in places.items()
            }
            return Layout(boxes, width, n_lines * step + 2 * _MARGIN, True, is_in_lines=True)
    for card, (condition, title) in texts.items():
        card.condition = condition
        card.title = title
    return None
