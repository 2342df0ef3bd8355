"""The parts of SVG that both directions of a drawing share. Users' text only ever becomes text."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from gainly.core.render.lettering import in_xml
from gainly.core.render.tree.cards import Card, Distribution
from gainly.core.render.tree.layout import DISTRIBUTION_HEIGHT, LINE, SMALL_TYPE, Box
from gainly.core.render.tree.summaries import Bar

CORNER = 6  # the radius of a card's corners
HANDLE_RADIUS = 6


def add(
    parent: Element, tag: str, kind: str = "", text: str | None = None, **attributes: float | str
) -> Element:
    """Add a child element. `kind` is its class, and an underscore in an attribute's name becomes a dash."""
    values = {
        name.replace("_", "-"): in_xml(value) if isinstance(value, str) else f"{value:.1f}".removesuffix(".0")
        for name, value in attributes.items()
    }
    element = SubElement(parent, tag, {"class": kind, **values} if kind else values)
    element.text = text and in_xml(text)
    return element


def add_lines(
    group: Element,
    kind: str,
    lines: Sequence[str],
    x: float,
    top: float,
    size: float = SMALL_TYPE,
    step: float = LINE,
) -> None:
    """Add one text element of several lines, each `step` below the one before."""
    text = add(group, "text", kind, lines[0], x=x, y=top + size, font_size=size)
    for number, line in enumerate(lines[1:], 1):
        add(text, "tspan", text=line, x=x, y=top + size + number * step)


def add_face(group: Element, card: Card, face: Box) -> None:
    """Add a card's outline, with a leaf's tint."""
    add(group, "rect", "face", width=face.width, height=face.height, rx=CORNER)
    if card.colour:
        add(group, "rect", "tint", width=face.width, height=face.height, rx=CORNER, fill=card.colour)


def add_halo(group: Element, place: Box) -> None:
    x, y, width, height = place
    add(group, "rect", "halo", x=x - 2, y=y - 2, width=width + 4, height=height + 4, rx=CORNER + 2)


def add_bar(group: Element, parts: Bar, place: Box, has_track: bool = False) -> None:
    """Add a bar. A track behind it shows how long a full one would be."""
    bar = add(group, "g", "share", data_box=" ".join(f"{number:.0f}" for number in place))
    if has_track:
        add(bar, "rect", "track", x=place.x, y=place.y, width=place.width, height=place.height)
    x = place.x
    for length, colour in parts:
        add(bar, "rect", x=x, y=place.y, width=place.width * length, height=place.height, fill=colour)
        x += place.width * length


def add_distribution(
    group: Element, distribution: Distribution, colours: Sequence[str], left: float, top: float, width: float
) -> None:
    """Add a small stacked histogram, with a dashed line at each cut."""
    chart = add(group, "g", "distribution")
    counts = distribution.counts
    floor = top + DISTRIBUTION_HEIGHT - 3
    bar_width = width / max(len(counts), 1)
    totals = counts.sum(axis=1)
    for bar in np.flatnonzero(totals).tolist():
        height = max((DISTRIBUTION_HEIGHT - 6) * totals[bar] / totals.max(), 1.5)
        y = floor
        for k in np.flatnonzero(counts[bar]).tolist():
            part = height * counts[bar, k] / totals[bar]
            y -= part
            add(
                chart,
                "rect",
                x=left + bar * bar_width,
                y=y,
                width=bar_width * 0.9,
                height=part,
                fill=colours[k],
            )
    for cut in distribution.cuts:
        x = left + cut * width
        add(chart, "line", "cut", x1=x, x2=x, y1=top + 1, y2=floor + 1)


def add_folding_handle(group: Element, x: float, y: float) -> None:
    """Add the round button that folds a card, with its centre at a point."""
    handle = add(group, "g", "handle")
    add(handle, "circle", cx=x, cy=y, r=HANDLE_RADIUS)
    add(handle, "line", x1=x - 3, x2=x + 3, y1=y, y2=y)


def add_unfolding_handle(group: Element, card: Card, place: Box) -> None:
    """Add the button that says what a folded card hides."""
    handle = add(group, "g", "handle")
    add(handle, "rect", x=place.x, y=place.y, width=place.width, height=place.height, rx=5)
    baseline = place.y + place.height / 2 + 4
    add(handle, "text", text=card.hidden, x=place.x + place.width / 2, y=baseline, font_size=SMALL_TYPE)
