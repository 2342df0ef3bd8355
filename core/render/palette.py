"""A class keeps one colour everywhere."""

import colorsys
from collections.abc import Sequence

from gainly.core.models.fitted import FittedModel
from gainly.core.reading.column_types import natural_order

# Okabe and Ito's colours, then four of Paul Tol's: all stay apart for colour-blind readers, in both themes.
_COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#D9CB2E", "#8C8C8C", "#882255", "#44AA99", "#999933", "#6F5FC6",
)  # fmt: skip
_CLASSES_IN_LEGEND = 26
NEUTRAL = "#8A94A0"
ACCENT = "#0F766E"


def class_colour(position: int) -> str:
    """Past twelve classes, hues a golden angle apart; the labels then have to do the telling."""
    if position < len(_COLOURS):
        return _COLOURS[position]
    channels = colorsys.hls_to_rgb(position * 0.381966 % 1, 0.42 + 0.1 * (position % 3), 0.55)
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)


def class_colours(classes: Sequence[str]) -> list[str]:
    return [class_colour(position) for position in range(len(classes))]


def legend(model: FittedModel) -> list[tuple[str, str]]:
    order = natural_order(model.classes)[:_CLASSES_IN_LEGEND]
    return [(str(model.shown_class(model.classes[k])), class_colour(k)) for k in order]
