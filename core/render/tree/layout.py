"""Where the cards of a drawing are. `top_down.py` and `left_to_right.py` place them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gainly.core.render.lettering import wrapped
from gainly.core.render.tree.cards import Card
from gainly.core.render.tree.summaries import Summaries

Room = tuple[float, float]  # a width and a height, in pixels

SMALL_TYPE = 12.0  # The least size of type. A drawing never opens at less than its own size.
LINE = 15.0  # the height of a line of small type
MARGIN = 8.0
DISTRIBUTION_WIDTH = 104.0
DISTRIBUTION_HEIGHT = 36.0
_NARROWEST_KEY = 420.0


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True, eq=False)
class Layout:
    """Cards with their places. Each card comes after its parent."""

    boxes: dict[Card, Box]
    width: float
    height: float  # without the key
    summaries: Summaries
    key: Sequence[str] = field(default=(), kw_only=True)  # what the short names on the branches stand for

    def scale_to_fit(self, room: Room) -> float:
        return min(room[0] / self.width, room[1] / self.height)

    @property
    def full_width(self) -> float:
        """The width with the key, which may be wider than a small tree."""
        return max(self.width, _NARROWEST_KEY) if self.key else self.width

    @property
    def key_lines(self) -> list[str]:
        ems = (self.full_width - 2 * MARGIN) / SMALL_TYPE
        return [line for entry in self.key for line in wrapped(entry, ems, evenly=False)]

    @property
    def full_height(self) -> float:
        """The height with the key."""
        return self.height + LINE * len(self.key_lines) + MARGIN if self.key else self.height
