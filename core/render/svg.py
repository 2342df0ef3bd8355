"""Draw laid-out cards as SVG. Users' text only ever becomes the text of an element."""

import math
import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from gainly.core.i18n.messages import msg, rows_phrase
from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.conditions import describe_conditions
from gainly.core.render import layout as sizes
from gainly.core.render import lines
from gainly.core.render.cards import Card, Distribution
from gainly.core.render.layout import Box, Layout
from gainly.core.render.lettering import text_width, wrapped
from gainly.core.render.palette import colours_of
from gainly.core.render.plain_svg import as_plain_svg

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_BAR_HEIGHT = 6
_NOTE_SIZE = 13
_WIDEST_BRANCH = 10
_CLASSES_NAMED = 8
_VERDICTS = {"holds": "M-3,0 l2,2.5 l4,-5", "fails": "M-2.5,-2.5 l5,5 m0,-5 l-5,5", "untested": "M-3,0 h6"}


def in_xml(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)


def _add(
    parent: Element, tag: str, kind: str = "", text: str | None = None, **attributes: float | str
) -> Element:
    values = {
        name.replace("_", "-"): v if isinstance(v, str) else f"{v:.1f}" for name, v in attributes.items()
    }
    element = SubElement(parent, tag, {"class": kind, **values} if kind else values)
    element.text = text and in_xml(text)
    return element


def _branch_path(parent: Card, start: Box, end: Box, layout: Layout) -> str:
    if not layout.sideways:
        x0 = start.x + start.width / 2
        y0 = start.y + start.height
        x1 = end.x + end.width / 2
        y1 = end.y
        return (
            f"M{x0:.1f},{y0:.1f} C{x0:.1f},{(y0 + y1) / 2:.1f} {x1:.1f},{(y0 + y1) / 2:.1f} {x1:.1f},{y1:.1f}"
        )
    x0 = start.x + start.width
    y0 = start.y + start.height / 2
    x1 = end.x
    y1 = end.y + end.height / 2
    if not layout.is_in_lines:
        return (
            f"M{x0:.1f},{y0:.1f} C{(x0 + x1) / 2:.1f},{y0:.1f} {(x0 + x1) / 2:.1f},{y1:.1f} {x1:.1f},{y1:.1f}"
        )
    if x1 > x0:
        return f"M{x0:.1f},{y0:.1f} H{x1 - lines.INDENT + lines.FOOT:.1f} V{y1:.1f} H{x1:.1f}"
    # It leaves the card's foot, and runs back under the answer.
    x0 = start.x + sizes.answer_size(parent, True) + lines.FOOT
    y0 = start.y + start.height
    return f"M{x0:.1f},{y0:.1f} v1.5 H{start.x + lines.FOOT:.1f} V{y1:.1f} H{x1:.1f}"


def _draw_branch(group: Element, card: Card, parent: Card, layout: Layout, share: float) -> None:
    kind = " ".join(["branch", *sorted(card.marks & {"pruned", "empty", "lit"})])
    path = _branch_path(parent, layout.boxes[parent], layout.boxes[card], layout)
    width = 1.5 if layout.is_in_lines else 1.2 + _WIDEST_BRANCH * share
    _add(group, "path", kind, d=path, data_to=card.id, stroke_width=width)


def _bar_parts(card: Card, model: FittedModel, colours: Sequence[str]) -> list[tuple[float, str]]:
    return [card.bar] if card.bar else [(length, colours[k]) for length, k in model.bar(card.statistics)]


def _draw_bar(group: Element, parts: Sequence[tuple[float, str]], box: Box, y: float) -> None:
    x = sizes.PADDING
    room = box.width - 2 * sizes.PADDING
    for share, colour in parts:
        _add(group, "rect", x=x, y=y, width=room * share, height=_BAR_HEIGHT, fill=colour)
        x += room * share


def _draw_distribution(
    group: Element, distribution: Distribution, colours: Sequence[str], box: Box, top: float
) -> None:
    chart = _add(group, "g", "distribution")
    counts = distribution.counts
    room = box.width - 2 * sizes.PADDING
    floor = top + sizes.DISTRIBUTION - 3
    width = room / max(len(counts), 1)
    totals = counts.sum(axis=1)
    for bar in np.flatnonzero(totals):
        x, y = sizes.PADDING + int(bar) * float(width), floor
        height = max((sizes.DISTRIBUTION - 6) * totals[bar] / totals.max(), 1.5)
        for k in np.flatnonzero(counts[bar]).tolist():
            y -= (part := height * counts[bar, k] / totals[bar])
            _add(chart, "rect", x=x, y=y, width=width * 0.9, height=part, fill=colours[k])
    for cut in distribution.cuts:
        x = sizes.PADDING + cut * room
        _add(chart, "line", "cut", x1=x, x2=x, y1=top + 1, y2=floor + 1)


def _summary(card: Card, model: FittedModel) -> str:
    """The full text of a card, for its tooltip."""
    weights = card.statistics[: len(model.classes)]
    heaviest = [k for k in np.argsort(-weights, kind="stable")[:_CLASSES_NAMED] if weights[k]]
    said = [
        msg(
            "{label}: {rows}", label=model.shown_class(model.classes[k]), rows=rows_phrase(card.statistics[k])
        )
        for k in heaviest
    ]
    if card.node and not card.is_stub:
        branches = (model.branch_to(node) for node in card.nodes[:_CLASSES_NAMED])
        said[:0] = [
            describe_conditions([(split.feature.name, split.condition(branch))]) for split, branch in branches
        ]
    return "\n".join(map(str, said))


def _draw_handle(group: Element, card: Card, box: Box, sideways: bool) -> None:
    """The button that folds a node or, on a folded one, says what it hides."""
    handle = _add(group, "g", "handle")
    if card.is_folded:
        y = box.height - sizes.LINE - 5
        _add(handle, "rect", x=4, y=y, width=box.width - 8, height=sizes.LINE + 1, rx=5)
        _add(handle, "text", text=card.hidden, x=box.width / 2, y=y + 12, font_size=sizes.DETAIL_SIZE)
        return
    x, y = (box.width + 3, box.height / 2) if sideways else (box.width / 2, box.height + 3)
    _add(handle, "circle", cx=x, cy=y, r=6.5)
    _add(handle, "line", x1=x - 3, x2=x + 3, y1=y, y2=y)


def _draw_lines(group: Element, kind: str, texts: Sequence[str], x: float, top: float, size: float) -> None:
    step = sizes.TITLE_LINE if size == sizes.TITLE_SIZE else sizes.LINE
    text = _add(group, "text", kind, texts[0], x=x, y=top + size, font_size=size)
    for number, line in enumerate(texts[1:], 1):
        _add(text, "tspan", text=line, x=x, y=top + size + number * step)


def _draw_answer(group: Element, card: Card, face: Box, sideways: bool) -> None:
    """Write the answer on the end of the branch. The group's origin is the corner of the card's face."""
    size = sizes.answer_size(card, sideways)
    stem = sizes.STEM
    if sideways:
        x = -(size + stem) / 2
        top = (face.height - sizes.LINE * len(card.condition)) / 2 - 0.5
        _add(group, "line", "stem", x1=1 - stem, y1=face.height / 2, y2=face.height / 2)
    else:
        x = face.width / 2
        top = -size
        _add(group, "line", "stem", x1=x, x2=x, y1=1 - stem)
    _draw_lines(group, "condition", card.condition, x, top, sizes.CONDITION_SIZE)


def _draw_in_one_line(group: Element, card: Card, face: Box) -> None:
    start = sizes.PADDING + sizes.SWATCH * bool(card.colour)
    end = lines.title_end(card)
    top = face.height / 2 - 7.8
    _draw_lines(group, "name", card.title, (start + end) / 2, top, sizes.DETAIL_SIZE)
    if more := lines.after_title(card):
        inside = _add(group, "g", "handle") if card.is_folded else group
        _draw_lines(inside, "detail", [more], (end + face.width) / 2, top, sizes.DETAIL_SIZE)


def _draw_in_full(group: Element, card: Card, face: Box, model: FittedModel, colours: Sequence[str]) -> None:
    middle = face.width / 2
    _draw_lines(group, "name", card.title, middle + bool(card.colour) * sizes.SWATCH / 2, 1, sizes.TITLE_SIZE)
    top = 2 + sizes.TITLE_LINE * len(card.title)
    for number, line in enumerate((card.detail, *card.facts)):
        _draw_lines(group, "detail", [line], middle, top + number * sizes.LINE, sizes.DETAIL_SIZE)
    top += len(card.facts) * sizes.LINE
    _draw_bar(group, _bar_parts(card, model, colours), face, top + sizes.LINE + 1)
    if card.distribution:
        _draw_distribution(group, card.distribution, colours, face, top + sizes.LINE + sizes.BAR - 2)


def _face_of(card: Card, layout: Layout) -> Box:
    x, y, width, height = layout.boxes[card]
    answer = sizes.answer_size(card, layout.sideways)
    return (
        Box(x + answer, y, width - answer, height)
        if layout.sideways
        else Box(x, y + answer, width, height - answer)
    )


def _draw_card(
    parent: Element, card: Card, layout: Layout, model: FittedModel, colours: Sequence[str]
) -> Element:
    kind = " ".join(["card", *sorted(card.marks), *["folded"] * card.is_folded])
    face = _face_of(card, layout)
    identity = {
        "data_id": card.id,
        "data_place": card.place,
        "data_parent": card.parent.id if card.parent else "",
    }
    group = _add(parent, "g", kind, None, transform=f"translate({face.x:.1f},{face.y:.1f})", **identity)
    _add(group, "title", text=_summary(card, model))
    if "marked" in card.marks:
        _add(group, "rect", "halo", x=-2.5, y=-2.5, width=face.width + 5, height=face.height + 5, rx=9)
    _add(group, "rect", "face", width=face.width, height=face.height, rx=7)
    if card.colour:
        _add(group, "rect", "tint", width=face.width, height=face.height, rx=7, fill=card.colour)
        y = face.height / 2 if layout.is_in_lines else 10
        _add(group, "circle", "swatch", cx=sizes.PADDING + 4, cy=y, r=4.5, fill=card.colour)
    if card.condition:
        _draw_answer(group, card, face, layout.sideways)
    if layout.is_in_lines:
        _draw_in_one_line(group, card, face)
    else:
        _draw_in_full(group, card, face, model, colours)
    for verdict in card.marks & _VERDICTS.keys():
        badge = _add(group, "g", f"verdict is-{verdict}", transform=f"translate({face.width - 1:.1f},1)")
        _add(badge, "circle", r=6.5)
        _add(badge, "path", d=_VERDICTS[verdict])
    if "changed" in card.marks:
        _add(group, "path", "spark", d=f"M{face.width - 2:.1f},-5 l6,6 l-6,6 l-6,-6 z")
    return group


def drawing(layout: Layout, model: FittedModel, *, handles: bool = False) -> Element:
    width, height = math.floor(layout.width), math.floor(layout.height)
    size = {"viewBox": f"0 0 {width} {height}", "width": str(width), "height": str(height)}
    root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "class": "tree", **size})
    root.set("data-direction", "sideways" if layout.sideways else "down")
    root.set("data-lines", str(layout.is_in_lines).lower())
    branches = _add(root, "g")
    faces = _add(root, "g")
    weight_of = model.tree.target.weight
    colours = colours_of(model)
    total = float(weight_of(next(iter(layout.boxes)).statistics)) or 1.0
    for card in layout.boxes:
        if card.parent:
            _draw_branch(branches, card, card.parent, layout, float(weight_of(card.statistics)) / total)
        group = _draw_card(faces, card, layout, model, colours)
        if (card.is_folded and not layout.is_in_lines) or (handles and card.children):
            _draw_handle(group, card, _face_of(card, layout), layout.sideways)
    return root


def markup(root: Element) -> str:
    return tostring(root, encoding="unicode")


def _add_note(root: Element, note: str) -> None:
    """Write a note under the drawing, and make room for it."""
    width = int(root.attrib["width"])
    height = int(root.attrib["height"])
    lines = wrapped(note, width / _NOTE_SIZE - 1)
    width = max(width, math.ceil((max(map(text_width, lines)) + 1) * _NOTE_SIZE))
    _draw_lines(root, "detail", lines, width / 2, height, _NOTE_SIZE)
    height += math.ceil(_NOTE_SIZE * (1.5 * len(lines) + 0.5))
    root.attrib |= {"viewBox": f"0 0 {width} {height}", "width": str(width), "height": str(height)}


def standalone(layout: Layout, model: FittedModel, for_print: bool = False, note: str = "") -> str:
    root = drawing(layout, model)
    if note:
        _add_note(root, note)
    return markup(as_plain_svg(root, for_print, colours_of(model))) + "\n"
