"""A class keeps one colour everywhere."""

import colorsys

from gainly.core.models.fitted import FittedModel
from gainly.core.reading.column_types import natural_order

# Okabe and Ito's colours, then four of Paul Tol's: all stay apart for colour-blind readers, in both themes.
_COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#D9CB2E", "#8C8C8C", "#882255", "#44AA99", "#999933", "#6F5FC6",
)  # fmt: skip
_LOW_TO_HIGH = ("#2166AC", "#67A9CF", "#A9A9A9", "#EF8A62", "#C8323F")  # after ColorBrewer's red and blue
_CLASSES_IN_LEGEND = 26
NEUTRAL = "#8A94A0"
ACCENT = "#0F766E"


def class_colour(position: int) -> str:
    """Past twelve classes, hues a golden angle apart; the labels then have to do the telling."""
    if position < len(_COLOURS):
        return _COLOURS[position]
    channels = colorsys.hls_to_rgb(position * 0.381966 % 1, 0.42 + 0.1 * (position % 3), 0.55)
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)


def colours_of(model: FittedModel) -> list[str]:
    """One for each of the values of `model.coloured`."""
    n = len(model.coloured.values)
    if model.is_regression:
        return [_LOW_TO_HIGH[round(k * (len(_LOW_TO_HIGH) - 1) / (n - 1))] for k in range(n)]
    return [class_colour(position) for position in range(n)]


def legend(model: FittedModel) -> list[tuple[str, str]]:
    feature, colours = model.coloured, colours_of(model)
    order = natural_order(feature.values)[:_CLASSES_IN_LEGEND]
    return [(str(feature.condition(feature.values[k]).label()), colours[k]) for k in order]
