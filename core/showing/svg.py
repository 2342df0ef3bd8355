"""Draw laid-out cards as SVG. Users' text only ever becomes the text of an element."""

import re
from collections.abc import Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from gainly.core.learned import Learned
from gainly.core.numbers import weight_text
from gainly.core.showing import layout as sizes
from gainly.core.showing.layout import Box, Layout, arrange, text_width
from gainly.core.showing.outline import Card, Folding, outline
from gainly.core.showing.palette import class_colour

STYLE = files("gainly.core.showing").joinpath("tree.css").read_text(encoding="utf-8")

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_BAR_HEIGHT = 7
_WIDEST_BRANCH = 13
_CLASSES_NAMED = 8


def _add(
    parent: Element, tag: str, kind: str = "", text: str | None = None, **attributes: float | str
) -> Element:
    values = {
        name.replace("_", "-"): v if isinstance(v, str) else f"{v:.1f}" for name, v in attributes.items()
    }
    element = SubElement(parent, tag, {"class": kind, **values} if kind else values)
    element.text = text and _NOT_IN_XML.sub("\ufffd", text)
    return element


def _draw_branch(parent: Element, card: Card, start: Box, end: Box, sideways: bool, share: float) -> None:
    if sideways:
        x0, y0, x1, y1 = start.x + start.width, start.y + start.height / 2, end.x, end.y + end.height / 2
        bend = f"{(x0 + x1) / 2:.1f},{y0:.1f} {(x0 + x1) / 2:.1f},{y1:.1f}"
    else:
        x0, y0, x1, y1 = start.x + start.width / 2, start.y + start.height, end.x + end.width / 2, end.y
        bend = f"{x0:.1f},{(y0 + y1) / 2:.1f} {x1:.1f},{(y0 + y1) / 2:.1f}"
    kind = " ".join(["branch", *sorted(card.marks & {"pruned", "empty", "lit"})])
    path = f"M{x0:.1f},{y0:.1f} C{bend} {x1:.1f},{y1:.1f}"
    _add(parent, "path", kind, d=path, stroke_width=1.2 + _WIDEST_BRANCH * share)


def _draw_mix(group: Element, card: Card, box: Box) -> None:
    x, room, total = sizes.PADDING, box.width - 2 * sizes.PADDING, card.class_weights.sum()
    for own in np.flatnonzero(card.class_weights > total / 500):
        width, y = room * card.class_weights[own] / total, box.height - _BAR_HEIGHT - 4
        _add(group, "rect", x=x, y=y, width=width, height=_BAR_HEIGHT, fill=class_colour(int(own)))
        x += width


def _summary(card: Card, classes: Sequence[str]) -> str:
    heaviest = np.argsort(-card.class_weights, kind="stable")[:_CLASSES_NAMED]
    mix = [
        f"{classes[own]}: {weight_text(card.class_weights[own])}"
        for own in heaviest
        if card.class_weights[own]
    ]
    return "\n".join(filter(None, [card.condition, card.title, card.detail, *mix]))


def _draw_handle(group: Element, card: Card, box: Box, sideways: bool) -> None:
    """The button that folds a node, or says how many nodes are folded under it."""
    label = f"+{card.below:,}" if "folded" in card.marks else "−"
    width = max(17, 8 + 11 * text_width(label))
    x, y = (box.width - 4 + width / 2, box.height / 2) if sideways else (box.width / 2, box.height + 6)
    handle = _add(group, "g", "handle", transform=f"translate({x:.1f},{y:.1f})")
    _add(handle, "rect", x=-width / 2, y=-8, width=width, height=16, rx=8)
    _add(handle, "text", text=label, y=4)


def _draw_card(parent: Element, card: Card, box: Box, classes: Sequence[str]) -> Element:
    kind, place = " ".join(["card", *sorted(card.marks)]), f"translate({box.x:.1f},{box.y:.1f})"
    group = _add(
        parent, "g", kind, transform=place, data_id=card.id, data_parent=card.parent.id if card.parent else ""
    )
    _add(group, "title", text=_summary(card, classes))
    _add(group, "rect", "face", width=box.width, height=box.height, rx=7)
    top, middle = box.height - sizes.BODY, box.width / 2
    if card.prediction >= 0:
        colour = class_colour(card.prediction)
        _add(group, "rect", "tint", y=top, width=box.width, height=sizes.BODY, rx=7, fill=colour)
        _add(group, "circle", cx=sizes.PADDING + 5, cy=top + 12, r=5, fill=colour)
    if card.condition:
        _add(group, "line", "rule", x2=box.width, y1=top, y2=top)
        _add(group, "text", "condition", card.condition, x=middle, y=15.5, font_size=sizes.CONDITION_SIZE)
    shift = sizes.SWATCH / 2 if card.prediction >= 0 else 0
    _add(group, "text", "name", card.title, x=middle + shift, y=top + 17.5, font_size=sizes.TITLE_SIZE)
    _add(group, "text", "detail", card.detail, x=middle, y=top + 31.5, font_size=sizes.DETAIL_SIZE)
    _draw_mix(group, card, box)
    if "changed" in card.marks:
        _add(group, "path", "spark", d=f"M{box.width:.1f},-7 l7,7 l-7,7 l-7,-7 z")
    return group


def drawing(layout: Layout, classes: Sequence[str], *, handles: bool = False) -> Element:
    width, height = round(layout.width + 40 * layout.sideways), round(layout.height)
    size = {"viewBox": f"0 0 {width} {height}", "width": str(width), "height": str(height)}
    root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "class": "tree", **size})
    root.set("data-direction", "sideways" if layout.sideways else "down")
    branches, faces = _add(root, "g"), _add(root, "g")
    total = float(next(iter(layout.boxes)).class_weights.sum()) or 1.0
    for card, box in layout.boxes.items():
        if card.parent:
            share = float(card.class_weights.sum()) / total
            _draw_branch(branches, card, layout.boxes[card.parent], box, layout.sideways, share)
        group = _draw_card(faces, card, box, classes)
        if card.below and (handles or "folded" in card.marks):
            _draw_handle(group, card, box, layout.sideways)
    return root


def markup(root: Element) -> str:
    return tostring(root, encoding="unicode")


def standalone(layout: Layout, classes: Sequence[str]) -> str:
    """A picture with its own style and backdrop."""
    root = drawing(layout, classes)
    backdrop, style = Element("rect", width="100%", height="100%", fill="#fff"), Element("style")
    style.text = STYLE
    root[:0] = [style, backdrop]
    return markup(root) + "\n"


def tree_svg(learned: Learned) -> str:
    return standalone(arrange(outline(learned, Folding())), learned.classes)
