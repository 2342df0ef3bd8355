"""A class keeps one colour everywhere."""

import colorsys
from bisect import bisect_left
from collections.abc import Sequence

from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import CLEARED, FittedModel
from gainly.core.reading.column_types import natural_order

# Okabe and Ito's colours, then four of Paul Tol's: all stay apart for colour-blind readers, in both themes.
_COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#D9CB2E", "#8C8C8C", "#882255", "#44AA99", "#999933", "#6F5FC6",
)  # fmt: skip
LOW_TO_HIGH = ("#2166AC", "#67A9CF", "#A9A9A9", "#EF8A62", "#C8323F")  # after ColorBrewer's red and blue
_CLASSES_IN_LEGEND = 26
_ODDS_RATIOS = (0.5, 0.8, 1.25, 2.0)  # between the five shades of a rate
NEUTRAL = "#8A94A0"
ACCENT = "#0F766E"
FLAGGED_COLOUR = LOW_TO_HIGH[-1]  # A cleared leaf is NEUTRAL.


def _nth_colour(position: int) -> str:
    """Past twelve colours, hues are a golden angle apart, and labels must tell the classes apart."""
    if position < len(_COLOURS):
        return _COLOURS[position]
    channels = colorsys.hls_to_rgb(position * 0.381966 % 1, 0.42 + 0.1 * (position % 3), 0.55)
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)


def class_colours(labels: Sequence[str]) -> list[str]:
    """Give each class its colour. That follows the labels' natural order, so other rows give the same."""
    colour_of = {position: _nth_colour(place) for place, position in enumerate(natural_order(labels))}
    return [colour_of[position] for position in range(len(labels))]


def colours_of(model: FittedModel) -> list[str]:
    """A colour for each of the values of `model.colour_feature`."""
    n = len(model.colour_feature.values)
    if model.colour_feature is not model.target:  # They are ranges of a number.
        return [LOW_TO_HIGH[round(k * (len(LOW_TO_HIGH) - 1) / (n - 1))] for k in range(n)]
    return class_colours(model.classes)


def _rate_edges(model: FittedModel, label: int) -> list[float]:
    weights = model.unweighted_statistics[0]
    class_weight = float(weights[label])
    others = float(weights.sum() - weights[label])
    return [float(f"{ratio * class_weight / (ratio * class_weight + others):.2g}") for ratio in _ODDS_RATIOS]


def rate_colour(model: FittedModel, label: int, rate: float) -> str:
    return LOW_TO_HIGH[bisect_left(_rate_edges(model, label), rate)]


def legend(model: FittedModel, rate_of: int | None = None) -> list[tuple[str, str]]:
    if rate_of is not None:
        *edges, last = (f"{100 * edge:g}%" for edge in _rate_edges(model, rate_of))
        labels = [
            msg("“{label}” up to {rate}", label=model.shown(rate_of), rate=edges[0]),
            *(msg("up to {rate}", rate=edge) for edge in (*edges[1:], last)),
            msg("over {rate}", rate=last),
        ]
        return list(zip(map(str, labels), LOW_TO_HIGH, strict=True))
    if model.caught_class is not None:
        flagged = msg("flagged as {label:q}", label=model.shown(model.caught_class))
        return list(zip(map(str, (flagged, CLEARED)), (FLAGGED_COLOUR, NEUTRAL), strict=True))
    feature = model.colour_feature
    colours = colours_of(model)
    order = natural_order(feature.values)[:_CLASSES_IN_LEGEND]
    return [(str(feature.condition(feature.values[k]).label()), colours[k]) for k in order]
