"""A class keeps one colour, and one place among the others, everywhere."""

import colorsys
from collections.abc import Sequence

import numpy as np

from gainly.core.reading.cells import parse_numbers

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


def reading_order(labels: Sequence[str]) -> list[int]:
    """The positions of the labels: as they first appeared, but by size if they are all numbers."""
    numbers = parse_numbers(labels)
    return (
        list(range(len(labels))) if np.isnan(numbers).any() else np.argsort(numbers, kind="stable").tolist()
    )


def legend(classes: Sequence[str]) -> list[tuple[str, str]]:
    return [(classes[own], class_colour(own)) for own in reading_order(classes)[:_CLASSES_IN_LEGEND]]
