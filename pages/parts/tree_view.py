"""The drawn tree, with what the visitor has folded, focused and selected in it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from gainly.core.learned import Learned
from gainly.core.learning.tree import node_at, path_to
from gainly.core.recipe import NodePath
from gainly.core.showing import svg
from gainly.core.showing.layout import USUAL_ROOM, arrange
from gainly.core.showing.outline import Card, Folding, outline
from gainly.core.showing.palette import legend
from gainly.pages.components.mount import mount
from gainly.pages.parts.session import bench
from gainly.pages.parts.text import caption

USUAL_NODES = 22
_NARROW_ROOM = (450.0, 500.0)


@dataclass
class Folds:
    opened: dict[str, bool] = field(default_factory=dict)
    branches: dict[str, int] = field(default_factory=dict)
    focus: NodePath = ()


@dataclass(frozen=True)
class Look:
    name: str  # Each name has its own zoom and folds.
    folding: Folding = field(default_factory=lambda: Folding(USUAL_NODES))
    room: tuple[float, float] = USUAL_ROOM
    sideways: bool | None = None
    earlier: Learned | None = None
    selected: int | None = None  # Without one, nodes cannot be selected.
    lit: Collection[int] = ()


def folds_of(name: str) -> Folds:
    folds: Folds = bench().view.setdefault(f"folds of {name}", Folds())
    return folds


def _act(learned: Learned, cards: Sequence[Card], folds: Folds, gesture: dict[str, Any]) -> None:
    if gesture.get("kind") == "whole":
        folds.focus = ()
    card = next((own for own in cards if own.id == gesture.get("id")), None)
    if card is None:
        return
    if card.node < 0 and card.parent:
        folds.branches[card.parent.id] = 3 * len(card.parent.children)
        return
    path = path_to(learned.tree, learned.features, card.node)
    match gesture.get("kind"):
        case "select":
            bench().selected = path
        case "focus":
            folds.focus = path
        case "fold":
            folds.opened[card.id] = "folded" in card.marks
            if not folds.opened[card.id] and bench().selected[: len(path)] == path:
                bench().selected = path


def tree_view(learned: Learned, look: Look) -> list[Card]:
    folds, tree = folds_of(look.name), learned.tree
    focus = node_at(tree, learned.features, folds.focus) or 0
    reveal = [*look.folding.reveal, *([] if look.selected is None else [look.selected])]
    folding = replace(look.folding, opened=folds.opened, branches=folds.branches, focus=focus, reveal=reveal)
    cards = outline(learned, folding, look.earlier)
    for card in cards:
        card.marks |= (
            {"selected"} if card.node == look.selected else {"lit"} if card.node in look.lit else set()
        )
    data = {
        "svg": svg.markup(
            svg.drawing(arrange(cards, look.sideways, look.room), learned.classes, handles=True)
        ),
        "legend": legend(learned.classes),
        "height": look.room[1],
        "view": look.name,
        # The zoom is kept for as long as this stays the same.
        "scene": [bench().run.setup.source.digest[:12], cards[0].id, look.folding.budget, look.sideways],
        "selectable": look.selected is not None,
        "focused": bool(focus),
    }
    mount("tree", look.name, data, lambda gesture: _act(learned, cards, folds, gesture))
    return cards


def small_tree(name: str, learned: Learned, earlier: Learned | None = None) -> None:
    tree_view(
        learned, Look(name, Folding(11, hide_empty=len(learned.tree) > 32), _NARROW_ROOM, earlier=earlier)
    )


def tree_beside() -> None:
    """The current tree, which stays in sight while the column next to it scrolls."""
    own = bench()
    with st.container(key="beside"):
        small_tree("beside", own.run.learned, own.previous.learned if own.previous else None)
        caption(
            f"Grown on {own.run.train.source}."
            + (f" Tested on {own.run.test.source}." if own.run.test else "")
        )
