"""Pinned runs, side by side."""

import pandas as pd
import streamlit as st

from gainly.core.errors import counted, quoted
from gainly.core.learning.settings import ALGORITHM_NAMES
from gainly.core.preparing.grouping import free_name
from gainly.core.scoring.comparing import SIGNIFICANT, Pin, differences, paired, scoreboard
from gainly.pages.parts.session import bench
from gainly.pages.parts.tables import table, table_downloads
from gainly.pages.parts.text import caption
from gainly.pages.parts.tree_view import small_tree
from gainly.pages.parts.widgets import action, remembered

_SIDES = ("First run", "Second run")


def _pin_current() -> None:
    own = bench()
    size = counted(own.run.learned.tree.n_leaves, "leaf", "leaves")
    usual = f"{ALGORITHM_NAMES[own.run.recipe.tree.algorithm]}, {size}"
    name = free_name(own.view.pop("Name", "").strip() or usual, list(own.pins))
    own.pin(name)
    own.view[_SIDES[1]] = name


def _pin_algorithms() -> None:
    own = bench()
    c45 = "c45" if own.run.recipe.tree.algorithm == "id3" else own.run.recipe.tree.algorithm
    for side, algorithm in zip(_SIDES, ("id3", c45), strict=True):
        name = own.view[side] = ALGORITHM_NAMES[algorithm]  # type: ignore[index]
        own.pin(name, {("tree", "algorithm"): algorithm})


def _verdict(first: Pin, second: Pin) -> str:
    if (test := paired(first, second)) is None:
        return (
            "These two were not tested on the same rows, so there is no paired test. Hold rows out, "
            "and pin again."
        )
    counts = (
        f"Of {counted(test.rows, 'shared test row')}, "
        f"{test.only_first:,} are right under {quoted(first.name)} alone, "
        f"and {test.only_second:,} under {quoted(second.name)} alone."
    )
    p_value = "p < 0.0001" if test.p_value < 1e-4 else f"p = {test.p_value:.4f}"
    if test.p_value >= SIGNIFICANT:
        return f"The difference could be noise ({p_value}, McNemar's exact test). {counts}"
    better = first if test.only_first > test.only_second else second
    return f"{quoted(better.name)} is better by more than noise ({p_value}, McNemar's exact test). {counts}"


def _side(label: str, usual: str) -> Pin:
    own = bench()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        pin = own.pins[remembered(st.selectbox, label, usual, options=list(own.pins))]
        action(
            "Restore", lambda: own.want(pin.setup), key=f"restore {label}", help="Make it the current recipe."
        )
        action("Remove", lambda: own.pins.pop(pin.name, None), key=f"remove {label}")
    small_tree(label.replace(" ", "-"), pin.learned)
    return pin


def show() -> None:
    pins = bench().pins
    with st.container(horizontal=True, vertical_alignment="bottom"):
        remembered(
            st.text_input,
            "Name",
            "",
            placeholder="A name for the current settings",
            label_visibility="collapsed",
            max_chars=60,
        )
        action("Pin the current run", _pin_current, icon=":material/push_pin:", type="primary")
        action("ID3 against C4.5", _pin_algorithms, help="Pin both, with the other settings as they are.")
    if not pins:
        caption("Pin a run, change something, and pin again to see the two side by side.")
        return
    board = scoreboard(list(pins.values()))
    table(board, shares=["test accuracy", "training accuracy"])
    summary, sides = st.container(), []
    for label, usual, column in zip(_SIDES, (next(iter(pins)), list(pins)[-1]), st.columns(2), strict=True):
        with column:
            sides.append(_side(label, usual))
    first, second = sides
    if first is not second:
        with summary:
            st.text(_verdict(first, second))
            if unlike := differences(first.setup.recipe, second.setup.recipe):
                frame = pd.DataFrame(unlike, columns=["setting", "first", "second"])
                table(frame, column_config={"first": first.name, "second": second.name})
    table_downloads("runs", board)
