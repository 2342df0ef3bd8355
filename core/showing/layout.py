"""Place cards so that none overlaps: each level has its own band, and subtrees are pushed together."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gainly.core.arrays import Floats
from gainly.core.showing.outline import Card

CONDITION_SIZE, TITLE_SIZE, DETAIL_SIZE = 14, 16, 12.5
HEADER, BODY = 21.0, 46.0
PADDING, SWATCH = 9.0, 16.0
_GAP_ACROSS = {False: 12.0, True: 7.0}
_GAP_ALONG = {False: 42.0, True: 62.0}
_MARGIN = 22.0
USUAL_ROOM = (980.0, 430.0)  # The room on screen, to judge which direction reads better.
READABLE_SCALE = 0.72


def _em_width(character: str) -> float:
    if unicodedata.combining(character):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.3 if character > "\U0001f000" else 1.02
    if character in " iljI.,:;!|'·()[]ftr-":
        return 0.38
    if character in "mwMW@%&…" or ord(character) > 0x2FF:
        return 0.98
    return 0.76 if character.isupper() or character in "<>=+#~^" else 0.61


@lru_cache(maxsize=4096)
def text_width(text: str) -> float:
    """In ems, and generous: the reader's font is not known here."""
    return sum(map(_em_width, text))


def card_width(card: Card) -> float:
    title = 1.06 * TITLE_SIZE * text_width(card.title) + (SWATCH if card.prediction >= 0 else 0)
    widths = CONDITION_SIZE * text_width(card.condition), title, 0.95 * DETAIL_SIZE * text_width(card.detail)
    return max(*widths, 52) + 2 * PADDING


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True, eq=False)
class Layout:
    boxes: dict[Card, Box]
    width: float
    height: float
    sideways: bool

    def scale_to_fit(self, room: tuple[float, float]) -> float:
        return min(room[0] / self.width, room[1] / self.height)


def _offsets(cards: Sequence[Card], breadth: dict[Card, float], gap: float) -> dict[Card, float]:
    """Each card's centre, measured from its parent's. A contour is a subtree's two edges, level by level."""
    offsets, contours = {cards[0]: 0.0}, dict[Card, Floats]()
    for card in reversed(cards):
        joined, places = np.empty((0, 2)), []
        for child in card.children:
            contour = contours.pop(child)
            shared = min(len(joined), len(contour))
            places.append(float((joined[:shared, 1] - contour[:shared, 0]).max()) + gap if shared else 0.0)
            contour += places[-1]
            joined[:shared, 1] = contour[:shared, 1]
            joined = np.vstack([joined, contour[shared:]])
        middle = (places[0] + places[-1]) / 2 if places else 0.0
        offsets |= {child: place - middle for child, place in zip(card.children, places, strict=True)}
        contours[card] = np.vstack([[-breadth[card] / 2, breadth[card] / 2], joined - middle])
    return offsets


def _arranged(cards: Sequence[Card], widths: dict[Card, float], sideways: bool) -> Layout:
    heights = {card: BODY + (HEADER if card.condition else 0) for card in cards}
    breadth, length = (heights, widths) if sideways else (widths, heights)
    offsets = _offsets(cards, breadth, _GAP_ACROSS[sideways])
    depth, centre, bands = dict[Card, int](), dict[Card, float](), dict[int, float]()
    for card in cards:
        depth[card] = depth[card.parent] + 1 if card.parent else 0
        centre[card] = offsets[card] + (centre[card.parent] if card.parent else 0.0)
        bands[depth[card]] = max(bands.get(depth[card], 0.0), length[card])
    starts = _MARGIN + np.cumsum([0, *(band + _GAP_ALONG[sideways] for band in bands.values())])
    edge = min(centre[card] - breadth[card] / 2 for card in cards) - _MARGIN
    boxes = {}
    for card in cards:
        across, along = centre[card] - breadth[card] / 2 - edge, float(starts[depth[card]])
        box = (
            (along, across, bands[depth[card]], heights[card])
            if sideways
            else (across, along, widths[card], heights[card])
        )
        boxes[card] = Box(*box)
    width = max(box.x + box.width for box in boxes.values()) + _MARGIN
    return Layout(boxes, width, max(box.y + box.height for box in boxes.values()) + _MARGIN, sideways)


def arrange(
    cards: Sequence[Card], sideways: bool | None = None, room: tuple[float, float] = USUAL_ROOM
) -> Layout:
    """Left to itself, draw downwards unless that is too small to read and sideways is clearly larger."""
    widths = {card: card_width(card) for card in cards}
    layout = _arranged(cards, widths, bool(sideways))
    if sideways is None and layout.scale_to_fit(room) < READABLE_SCALE:
        turned = _arranged(cards, widths, True)
        return turned if turned.scale_to_fit(room) > 1.1 * layout.scale_to_fit(room) else layout
    return layout
