"""Draw laid-out cards as SVG, with the key under them."""

import math
from xml.etree.ElementTree import Element, tostring

import numpy as np

from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.conditions import describe_conditions
from gainly.core.render.lettering import in_xml
from gainly.core.render.tree.cards import Card
from gainly.core.render.tree.elements import add, add_face, add_halo, add_lines
from gainly.core.render.tree.layout import LINE, MARGIN, Layout
from gainly.core.render.tree.painters import Painter, painter_for

_MOST_IN_A_TOOLTIP = 8  # conditions, and classes
_VERDICT_SIGNS = {
    "holds": "M-3,0 l2,2.5 l4,-5",
    "fails": "M-2.5,-2.5 l5,5 m0,-5 l-5,5",
    "untested": "M-3,0 h6",
}


def _tooltip(card: Card, model: FittedModel) -> str:
    """A card's exact condition, which the words on its branch may round, and the shares of its classes."""
    lines: list[Message | str] = []
    if card.parent and not card.is_stub:
        branches = map(model.branch_to, card.nodes[:_MOST_IN_A_TOOLTIP])
        lines += [describe_conditions([(split.feature.title, split.condition(k))]) for split, k in branches]
    lines.append(card.detail)
    weights = model.unweighted_statistics[list(card.nodes), : len(model.classes)].sum(axis=0)
    for k in np.argsort(-weights, kind="stable")[:_MOST_IN_A_TOOLTIP].tolist():
        if weights[k]:
            lines.append(msg("{label}: {share:.1%}", label=model.shown(k), share=weights[k] / weights.sum()))
    return "\n".join(map(str, lines))


def _draw_card(parent: Element, card: Card, painter: Painter, model: FittedModel, is_live: bool) -> None:
    kinds = ["card", *sorted(card.marks)]
    if card.is_folded:
        kinds.append("folded")
    if card.parent and "marked" in card.parent.marks:  # It names the column that a marked split tests.
        kinds.append("asked")
    face = painter.face(card)
    group = add(parent, "g", " ".join(kinds), transform=f"translate({face.x:.1f},{face.y:.1f})")
    if is_live:
        data = {
            "id": card.id,
            "place": card.place,
            "parent": card.parent.id if card.parent else "",
            # The outline is made of these, since the drawing may break, shorten or leave out each.
            "answer": str(card.wording.text()) if card.wording else card.answer,
            "name": card.heading,
            "detail": card.detail,
        }
        for name, value in data.items():
            group.set(f"data-{name}", in_xml(value))
        add(group, "title", text=_tooltip(card, model))
    add_face(group, card, face)
    if "marked" in card.marks:
        add_halo(group, painter.marked_part(card))
    painter.draw_contents(group, card, can_fold=is_live)
    for verdict in card.marks & _VERDICT_SIGNS.keys():
        badge = add(group, "g", f"verdict is-{verdict}", transform=f"translate({face.width - 1:.1f},1)")
        add(badge, "circle", r=6.5)
        add(badge, "path", d=_VERDICT_SIGNS[verdict])
    if "changed" in card.marks:
        add(group, "path", "spark", d=f"M{face.width - 2:.1f},-5 l6,6 l-6,6 l-6,-6 z")


def blank_svg(width: float, height: float) -> Element:
    size = {"width": str(math.floor(width)), "height": str(math.floor(height))}
    view = f"0 0 {size['width']} {size['height']}"
    return Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "class": "tree", "viewBox": view, **size})


def drawing(layout: Layout, *, is_live: bool = False) -> Element:
    """Draw a tree. A live one, for a page, also has buttons to fold, tooltips and its cards' identities."""
    model = layout.summaries.model
    painter = painter_for(layout)
    root = blank_svg(layout.full_width, layout.full_height)
    root.set("data-direction", painter.direction)
    if is_live:
        remarks = (str(card.wording.remark) for card in layout.boxes if card.wording and card.wording.remark)
        root.set("data-remarks", in_xml(" ".join(dict.fromkeys(remarks))))
    branches = add(root, "g")
    cards = add(root, "g")
    total_weight = next(iter(layout.boxes)).weight or 1.0
    for card in layout.boxes:
        if card.parent:
            path, width = painter.branch(card.parent, card, card.weight / total_weight)
            kind = " ".join(["branch", *sorted(card.marks & {"pruned", "empty", "lit"})])
            add(branches, "path", kind, d=path, data_to=card.id, stroke_width=width)
        _draw_card(cards, card, painter, model, is_live)
    painter.draw_headings(root)
    for number, line in enumerate(layout.key_lines):
        add_lines(root, "key start", [line], MARGIN, layout.height + number * LINE)
    return root


def markup(root: Element) -> str:
    return tostring(root, encoding="unicode")
