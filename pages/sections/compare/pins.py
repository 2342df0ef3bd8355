"""Pinned runs, side by side."""

from functools import partial

import pandas as pd
import streamlit as st

from gainly.core.evaluation.comparing import Pin, differences, scoreboard, verdict
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.support.messages import leaves_phrase, msg
from gainly.core.workbench.links import pins_left_out
from gainly.pages.parts.downloads import table_downloads
from gainly.pages.parts.session import workspace
from gainly.pages.parts.tables import table
from gainly.pages.parts.text import caption, say
from gainly.pages.parts.tree_view import Look, tree_view
from gainly.pages.parts.widgets import action, remembered

_SIDES = {"first run": msg("First run"), "second run": msg("Second run")}
_FIRST, _SECOND = _SIDES
_ROOM = (520, 420)


def _pin_current() -> None:
    current = workspace()
    algorithm, size = (
        ALGORITHMS[current.run.recipe.tree.algorithm].name,
        leaves_phrase(current.run.model.tree.n_leaves),
    )
    usual = str(msg("{algorithm}, {leaves}", algorithm=algorithm, leaves=size))
    current.view[_SECOND] = current.pin(current.view.get("pin name", "").strip() or usual)
    current.view.pop("pin name", None)


def _pin_algorithms() -> None:
    current = workspace()
    chosen = current.run.recipe.tree.algorithm
    for side, key in zip(_SIDES, ("id3", "c45" if chosen == "id3" else chosen), strict=True):
        current.view[side] = current.pin(str(ALGORITHMS[key].name), {("tree", "algorithm"): key})


def _side(key: str, usual: str) -> Pin:
    current = workspace()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        pin = current.pins[remembered(st.selectbox, key, _SIDES[key], usual, options=list(current.pins))]
        action(
            f"restore {key}",
            msg("Restore"),
            partial(current.restore, pin),
            help=msg("Make these the current settings."),
        )
        action(f"remove {key}", msg("Remove"), partial(current.unpin, pin.name))
    tree_view(pin.model, Look(key, _ROOM))
    return pin


def show() -> None:
    pins = workspace().pins
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = msg("A name for the current settings")
        remembered(
            st.text_input,
            "pin name",
            msg("Name"),
            "",
            placeholder=about,
            label_visibility="collapsed",
            max_chars=60,
        )
        action("pin", msg("Pin the current run"), _pin_current, icon=":material/push_pin:", type="primary")
        about = msg("Pin both, with the other settings as they are.")
        action("pin algorithms", msg("ID3 against C4.5"), _pin_algorithms, help=about)
    if not pins:
        caption(msg("Pin a run, change something, and pin again to see the two side by side."))
        return
    board = scoreboard(list(pins.values()))
    table(board)
    summary, sides = st.container(), []
    for key, usual, column in zip(_SIDES, (next(iter(pins)), list(pins)[-1]), st.columns(2), strict=True):
        with column:
            sides.append(_side(key, usual))
    first, second = sides
    with summary:
        if unlinked := pins_left_out(workspace().state):
            caption(
                msg("The page's address leaves out {runs:q}, which needs an uploaded file.", runs=unlinked)
            )
        if first is not second:
            say(verdict(first, second))
            if unlike := differences(first.setup.recipe, second.setup.recipe):
                frame = pd.DataFrame(unlike, columns=["setting", "first", "second"]).fillna("")
                table(frame, {"first": first.name, "second": second.name})
    table_downloads("runs", board)
