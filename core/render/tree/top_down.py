"""Lay a tree out from the top down: each level has its own band, and subtrees are pushed together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from gainly.core.render.lettering import BOLD, text_width, wrapped
from gainly.core.render.tree.cards import Card
from gainly.core.render.tree.layout import (
    DISTRIBUTION_HEIGHT,
    DISTRIBUTION_WIDTH,
    LINE,
    MARGIN,
    SMALL_TYPE,
    Box,
    Layout,
    Room,
)
from gainly.core.render.tree.summaries import Summaries

ANSWER_TYPE = 12.5
TITLE_TYPE = 14.0
TITLE_LINE = 17.0
BAR = 11.0  # with the space round it
PADDING = 7.0
SWATCH = 13.0  # the room for the dot before a leaf's title
STEM = 7.0  # the line that joins an answer to its card
HANDLE = LINE + 5  # the height of the button that says what a folded card hides
_GAP_BETWEEN_CARDS = 7.0
_GAP_BETWEEN_LEVELS = 19.0
_MOST_ADDED_GAP = 34.0
_ANSWER_EMS = 7.5  # A text up to this wide stays on one line.
_TITLE_EMS = 9.0
_EMS_PER_LINE = 3.0  # A longer text is broken into a block about this many ems wide for each of its lines.


class Text(NamedTuple):
    """A card's text in lines, and its size with the answer above it."""

    answer: tuple[str, ...]
    title: tuple[str, ...]
    details: tuple[str, ...]
    width: float
    height: float

    @property
    def answer_height(self) -> float:
        return LINE * len(self.answer) + 1 + STEM if self.answer else 0.0


@dataclass(frozen=True, eq=False)
class TopDown(Layout):
    """Each box holds a card together with the answer that leads to it."""

    texts: dict[Card, Text]


def _in_lines(text: str, least_ems: float) -> tuple[str, ...]:
    return wrapped(text, max(least_ems, math.sqrt(_EMS_PER_LINE * text_width(text)))) if text else ()


def _text(card: Card, summaries: Summaries) -> Text:
    answer = _in_lines(card.answer, _ANSWER_EMS)
    title = (*_in_lines(card.name, _TITLE_EMS), *_in_lines(card.title, _TITLE_EMS)) or ("",)
    test_line = summaries.test_line(card.nodes)
    details = (card.detail, *([str(test_line)] if test_line else []), *card.facts)
    widths = [BOLD * TITLE_TYPE * text_width(line) + (SWATCH if card.colour else 0) for line in title]
    widths += [SMALL_TYPE * text_width(line) for line in details]
    height = 2 + TITLE_LINE * len(title) + LINE * len(details) + BAR
    if card.is_folded:
        widths.append(SMALL_TYPE * text_width(card.hidden) + 4)
        height += HANDLE
    if card.distribution:
        widths.append(DISTRIBUTION_WIDTH - 2 * PADDING)
        height += DISTRIBUTION_HEIGHT
    width = max([max(widths) + 2 * PADDING, *(ANSWER_TYPE * text_width(line) + 4 for line in answer)])
    text = Text(answer, title, details, width, height)
    return text._replace(height=height + text.answer_height)


@dataclass(slots=True)
class _Contour:
    """One side of a subtree, from its deepest level up. Each place is `shift` plus its entry."""

    places: list[float]
    shift: float = 0.0

    def over(self, other: "_Contour") -> "_Contour":
        """Merge two contours. Where both exist, this one wins. The work is that of the shorter."""
        if len(self.places) >= len(other.places):
            return self
        other.places[-len(self.places) :] = [place + self.shift - other.shift for place in self.places]
        return other


def _offsets(cards: Sequence[Card], texts: dict[Card, Text]) -> dict[Card, float]:
    """Each card's centre, measured from its parent's."""
    offsets = {cards[0]: 0.0}
    contours: dict[Card, tuple[_Contour, _Contour]] = {}
    for card in reversed(cards):
        left, right = contours.pop(card.children[0]) if card.children else (_Contour([]), _Contour([]))
        places = [0.0]
        for child in card.children[1:]:
            near, far = contours.pop(child)
            overlap = max(a - b for a, b in zip(reversed(right.places), reversed(near.places), strict=False))
            places.append(overlap + right.shift - near.shift + _GAP_BETWEEN_CARDS)
            near.shift += places[-1]
            far.shift += places[-1]
            left, right = left.over(near), far.over(right)
        middle = places[-1] / 2
        offsets.update(zip(card.children, [place - middle for place in places], strict=False))
        for side, sign in ((left, -1), (right, 1)):
            side.shift -= middle
            side.places.append(sign * texts[card].width / 2 - side.shift)
        contours[card] = left, right
    return offsets


def arrange(cards: Sequence[Card], summaries: Summaries, added_gap: float = 0.0) -> TopDown:
    """Lay out the cards, each of which must come after its parent in the list."""
    texts = {card: _text(card, summaries) for card in cards}
    offsets = _offsets(cards, texts)
    depth: dict[Card, int] = {}
    centre: dict[Card, float] = {}
    band_heights: dict[int, float] = {}
    for card in cards:
        depth[card] = depth[card.parent] + 1 if card.parent else 0
        centre[card] = offsets[card] + (centre[card.parent] if card.parent else 0.0)
        band_heights[depth[card]] = max(band_heights.get(depth[card], 0.0), texts[card].height)
    gap = _GAP_BETWEEN_LEVELS + added_gap
    band_tops = list(accumulate((height + gap for height in band_heights.values()), initial=MARGIN))
    left_edge = min(centre[card] - texts[card].width / 2 for card in cards) - MARGIN
    boxes = {
        card: Box(centre[card] - text.width / 2 - left_edge, band_tops[depth[card]], text.width, text.height)
        for card, text in texts.items()
    }
    width = max(box.x + box.width for box in boxes.values()) + MARGIN
    height = max(box.y + box.height for box in boxes.values()) + MARGIN
    return TopDown(boxes, width, height, summaries, texts)


def spread_out(cards: Sequence[Card], summaries: Summaries, room: Room | None) -> TopDown:
    """Lay out the cards, with their levels further apart if the room has more height than they need."""
    layout = arrange(cards, summaries)
    if room is None or (scale := layout.scale_to_fit(room)) < 1:
        return layout
    spare = room[1] / scale - layout.height
    n_gaps = len({box.y for box in layout.boxes.values()}) - 1
    if not n_gaps or spare < n_gaps:
        return layout
    return arrange(cards, summaries, min(spare // n_gaps, _MOST_ADDED_GAP))
