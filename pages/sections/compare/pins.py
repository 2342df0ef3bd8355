"""Pinned runs, side by side."""

from functools import partial

import pandas as pd
import streamlit as st

from gainly.core.evaluation.comparing import scoreboard, verdicts
from gainly.core.explain.differences import differences
from gainly.core.i18n.messages import leaves_phrase, msg
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.first_tree import choosing_algorithm
from gainly.core.recipe.hand_choices import RELEASING_ALL
from gainly.core.recipe.parameters import choices_for
from gainly.core.render.tables import HEADINGS
from gainly.core.workbench.pins import SIDES, pin, return_to, side_by_side, unpin
from gainly.core.workbench.saving.links import pins_left_out
from gainly.pages.controls.tables import table
from gainly.pages.controls.text import caption, say
from gainly.pages.controls.widgets import action, remembered_widget
from gainly.pages.server.session import workspace
from gainly.pages.views.downloads import table_downloads
from gainly.pages.views.tree import Look, tree_view

_ROOM = (520, 420)  # width and height in pixels, until the browser reports its own


def _pin_current() -> None:
    """Pin the current run under the typed name or a default one, and show it on the last side in use."""
    current = workspace()
    algorithm = ALGORITHMS[current.run.recipe.tree.algorithm].name
    if current.run.model.tree.forced[0]:
        algorithm = msg("By hand")
    size = leaves_phrase(current.run.model.tree.n_leaves)
    default_name = str(msg("{algorithm}, {leaves}", algorithm=algorithm, leaves=size))
    typed_name = current.pages.choice("pin name", "").strip()
    name = pin(current, typed_name or default_name)
    n_sides = min(len(current.pins), len(SIDES))
    last_side = list(SIDES)[n_sides - 1]
    current.pages.choices[last_side] = name
    current.pages.choices.pop("pin name", None)


def _pin_algorithms() -> None:
    """Pin ID3, C4.5 and CART with the current settings but no choice by hand, and show them side by side."""
    current = workspace()
    params = current.run.recipe.tree
    c45 = "c45-textbook" if params.algorithm == "c45-textbook" else "c45"
    names = [
        pin(current, str(ALGORITHMS[key].name), choosing_algorithm(params, key) | RELEASING_ALL)
        for key in ("id3", c45, "cart")
    ]
    current.pages.choices.update(zip(SIDES, names, strict=True))


def _show_side(key: str, default_name: str) -> None:
    """Show one side of the comparison: a menu of the pins, and the chosen one's tree. `key` is in `SIDES`."""
    current = workspace()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = remembered_widget(st.selectbox, key, SIDES[key], default_name, options=list(current.pins))
        pinned = current.pins[name]
        action(
            f"restore {key}",
            msg("Restore"),
            partial(return_to, current, pinned),
            help=msg("Make these the current settings."),
        )
        action(f"remove {key}", msg("Remove"), partial(unpin, current, pinned.name))
    tree_view(pinned.model, Look(key, _ROOM))


def show() -> None:
    pins = workspace().pins
    with st.container(horizontal=True, vertical_alignment="bottom"):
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
            about = msg("Pin all three, with the other settings as they are.")
            action("pin algorithms", msg("ID3, C4.5 and CART"), _pin_algorithms, help=about)
    if not pins:
        caption(msg("Pin a run, change something, and pin again to see the two side by side."))
        return
    current_recipe = workspace().run.recipe
    board = scoreboard(list(pins.values()), current_recipe)
    table(board)
    summary = st.container()
    sides = side_by_side(workspace())
    for (key, side), column in zip(sides.items(), st.columns(len(sides)), strict=True):
        with column:
            _show_side(key, side.name)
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
