"""Pinned runs, side by side."""

from collections.abc import Mapping
from functools import partial

import pandas as pd
import streamlit as st

from gainly.core.evaluation.comparing import Pin, scoreboard, verdicts
from gainly.core.explain.differences import differences
from gainly.core.i18n.messages import as_is, msg
from gainly.core.recipe.parameters import choices_for
from gainly.core.render.lettering import text_width
from gainly.core.render.tables import HEADINGS
from gainly.core.workbench.pins import (
    SIDES,
    THIRD_SIDE,
    pin_classic_algorithms,
    pin_current,
    return_to,
    side_by_side,
    unpin,
)
from gainly.core.workbench.saving.links import pins_left_out
from gainly.pages.controls.tables import table
from gainly.pages.controls.text import caption, say
from gainly.pages.controls.widgets import action, choice_options, remembered_widget
from gainly.pages.server.session import workspace
from gainly.pages.views.downloads import table_downloads
from gainly.pages.views.tree import Look, tree_view

_PIXELS_PER_EM = 13  # in a table
_ROOM = (520, 420)  # width and height in pixels, until the browser reports its own


def _pin_current() -> None:
    choices = workspace().pages.choices
    pin_current(workspace(), workspace().pages.choice("pin name", "").strip())
    choices.pop("pin name", None)


def _choose_sides(sides: Mapping[str, Pin]) -> None:
    """Show a menu of the pins for each side. The third is there only if it can have a run of its own."""
    names = list(workspace().pins)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for key, label in SIDES.items():
            if key == THIRD_SIDE and len(names) > 2:
                options = choice_options({"": msg("None"), **{name: name for name in names}})
                remembered_widget(st.selectbox, key, label, "", **options)
            elif key in sides:
                remembered_widget(st.selectbox, key, label, sides[key].name, options=names)


def _show_side(key: str, pinned: Pin) -> None:
    """Show one side of the comparison: a pin's name, its buttons and its tree. `key` is in `SIDES`."""
    current = workspace()
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(width="stretch"):
            say(as_is(pinned.name))
        about = msg("Make these the current settings.")
        action(f"restore {key}", msg("Restore"), partial(return_to, current, pinned), help=about)
        action(f"remove {key}", msg("Remove"), partial(unpin, current, pinned.name))
    tree_view(pinned.model, Look(key, _ROOM))


def show() -> None:
    pins = workspace().pins
    with st.container(key="controls", horizontal=True, vertical_alignment="bottom"):
        about = msg("A name for the current settings")
        remembered_widget(
            st.text_input,
            "pin name",
            msg("Name"),
            "",
            placeholder=about,
            label_visibility="collapsed",
            max_chars=60,
        )
        action("pin", msg("Pin the current run"), _pin_current, icon=":material/push_pin:", type="primary")
        if "id3" in choices_for("algorithm", workspace().run.recipe.tree):
            about = msg(
                "Pin each of the three without and with pruning. The other settings stay as they are."
            )
            action(
                "pin algorithms",
                msg("ID3, C4.5 and CART"),
                partial(pin_classic_algorithms, workspace()),
                help=about,
            )
    if not pins:
        caption(msg("Pin a run, change something, and pin again to see the two side by side."))
        return
    current_recipe = workspace().run.recipe
    board = scoreboard(list(pins.values()), current_recipe)
    widest_name = max(map(text_width, pins))
    name_column = st.column_config.TextColumn(
        str(HEADINGS["run"]), width=round(_PIXELS_PER_EM * (widest_name + 2))
    )
    table(board, {"run": name_column})
    sides = side_by_side(workspace())
    _choose_sides(sides)
    summary = st.container()
    for (key, side), column in zip(sides.items(), st.columns(len(sides)), strict=True):
        with column:
            _show_side(key, side)
    with summary:
        if unlinked := pins_left_out(workspace().state):
            caption(
                msg("The page's address leaves out {runs:q}, which needs an uploaded file.", runs=unlinked)
            )
        compared = list(dict.fromkeys(sides.values()))
        for sentence in verdicts(compared, current_recipe):
            say(sentence)
        if differing_settings := differences(*(side.setup.recipe for side in compared)):
            headings = {str(i): side.name for i, side in enumerate(compared)}
            table(pd.DataFrame(differing_settings, columns=["setting", *headings]).fillna(""), headings)
    table_downloads("runs", board, headings=HEADINGS)
