"""Place cards so that none overlaps: each level has its own band, and subtrees are pushed together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from gainly.core.render.cards import Card
from gainly.core.render.lettering import BOLD, text_width

CONDITION_SIZE, TITLE_SIZE, DETAIL_SIZE = 12.5, 14.0, 12.0  # A drawing never opens at less than its size.
LINE = 15.0
TITLE_LINE = 17.0
BAR = 11.0
DISTRIBUTION = 36.0
PADDING, SWATCH, STEM = 7.0, 13.0, 7.0  # The stem joins an answer to its card.
_GAP_ACROSS = {False: 7.0, True: 6.0}
_GAP_ALONG = {False: 19.0, True: 24.0}
_MOST_ADDED_GAP = 34.0
_MARGIN = 10.0
_DISTRIBUTION_WIDTH = 104.0
Room = tuple[float, float]


def answer_size(card: Card, sideways: bool) -> float:
    """The room that the answer on a card's branch takes: above the card, or else to the left of it."""
    if not card.condition:
        return 0.0
    if sideways:
        return CONDITION_SIZE * max(map(text_width, card.condition)) + 4 + STEM
    return LINE * len(card.condition) + 1 + STEM


@lru_cache(maxsize=4096)
def _width(title: tuple[str, ...], details: tuple[str, ...], is_leaf: bool) -> float:
    return 2 * PADDING + max(
        *(BOLD * TITLE_SIZE * text_width(line) + SWATCH * is_leaf for line in title),
        DETAIL_SIZE * text_width(details[0]) + 4,
        *(DETAIL_SIZE * text_width(line) for line in details[1:]),
    )


def _size(card: Card, sideways: bool) -> tuple[float, float]:
    is_folded = card.is_folded
    answer = answer_size(card, sideways)
    width = _width(card.title, (card.hidden * is_folded, card.detail, *card.facts), bool(card.colour))
    height = 2 + TITLE_LINE * len(card.title) + LINE * (1 + len(card.facts)) + BAR + (LINE + 5) * is_folded
    if card.distribution:
        width = max(width, _DISTRIBUTION_WIDTH)
        height = height + DISTRIBUTION
    if sideways:
        return width + answer, height
    return max([width, *(CONDITION_SIZE * text_width(line) + 4 for line in card.condition)]), height + answer


class Box(NamedTuple):
    """The place of a card together with the answer that leads to it."""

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
    is_in_lines: bool = False  # See `lines.py`.

    def scale_to_fit(self, room: Room) -> float:
        return min(room[0] / self.width, room[1] / self.height)


@dataclass(slots=True)
class _Contour:
    """One side of a subtree, from its deepest level up. Each place is `shift` plus its entry."""

    places: list[float]
    shift: float = 0.0

    def over(self, other: "_Contour") -> "_Contour":
        """This side as far as it reaches, and the other below that. The work is that of the shorter."""
        if len(self.places) >= len(other.places):
            return self
        other.places[-len(self.places) :] = [place + self.shift - other.shift for place in self.places]
        return other


def _offsets(cards: Sequence[Card], breadth: dict[Card, float], gap: float) -> dict[Card, float]:
    """Each card's centre, measured from its parent's."""
    offsets = {cards[0]: 0.0}
    sides: dict[Card, tuple[_Contour, _Contour]] = {}
    for card in reversed(cards):
        left, right = sides.pop(card.children[0]) if card.children else (_Contour([]), _Contour([]))
        places = [0.0]
        for child in card.children[1:]:
            near, far = sides.pop(child)
            overlap = max(a - b for a, b in zip(reversed(right.places), reversed(near.places), strict=False))
            places.append(overlap + right.shift - near.shift + gap)
            near.shift = near.shift + places[-1]
            far.shift = far.shift + places[-1]
            left, right = left.over(near), far.over(right)
        middle = places[-1] / 2
        offsets.update(zip(card.children, [place - middle for place in places], strict=False))
        for side, sign in ((left, -1), (right, 1)):
            side.shift -= middle
            side.places.append(sign * breadth[card] / 2 - side.shift)
        sides[card] = left, right
    return offsets


def arrange(cards: Sequence[Card], sideways: bool, more_gap: float = 0.0) -> Layout:
    """Lay out the cards, each of which must come after its parent in the list."""
    sizes = {card: _size(card, sideways) for card in cards}
    breadth = {card: size[sideways] for card, size in sizes.items()}
    offsets = _offsets(cards, breadth, _GAP_ACROSS[sideways])
    depth: dict[Card, int] = {}
    centre: dict[Card, float] = {}
    bands: dict[int, float] = {}
    for card in cards:
        level = depth[card] = depth[card.parent] + 1 if card.parent else 0
        centre[card] = offsets[card] + (centre[card.parent] if card.parent else 0.0)
        bands[level] = max(bands.get(level, 0.0), sizes[card][not sideways])
    starts = list(
        accumulate((band + _GAP_ALONG[sideways] + more_gap for band in bands.values()), initial=_MARGIN)
    )
    edge = min(centre[card] - breadth[card] / 2 for card in cards) - _MARGIN
    boxes = {}
    for card, (width, height) in sizes.items():
        across = centre[card] - breadth[card] / 2 - edge
        along = starts[depth[card]]
        boxes[card] = (
            Box(along, across, bands[depth[card]], height) if sideways else Box(across, along, width, height)
        )
    width = max(box.x + box.width for box in boxes.values()) + _MARGIN
    return Layout(boxes, width, max(box.y + box.height for box in boxes.values()) + _MARGIN, sideways)


def spread_out(layout: Layout, room: Room) -> Layout:
    """The layout with its levels further apart, if the room has more length than the tree needs."""
    scale = layout.scale_to_fit(room)
    along = int(not layout.sideways)
    spare = room[along] / scale - (layout.width, layout.height)[along]
    n_gaps = len({box[along] for box in layout.boxes.values()}) - 1
    if scale < 1 or not n_gaps or spare < n_gaps:
        return layout
    return arrange(list(layout.boxes), layout.sideways, min(spare // n_gaps, _MOST_ADDED_GAP))
