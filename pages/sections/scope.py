"""The target, the columns and rows that count, and advice about them."""

import streamlit as st

from gainly.core.errors import counted
from gainly.core.preparing.rows import Kept
from gainly.core.workbench.editing import targeting
from gainly.pages.parts.session import bench
from gainly.pages.parts.text import caption, warning
from gainly.pages.parts.widgets import changing, editing, setting

_ADVICE_SHOWN = 4


def show_advice() -> None:
    run = bench().run
    for number, advice in enumerate(run.advice[:_ADVICE_SHOWN]):
        with st.container(horizontal=True, vertical_alignment="center"):
            warning(advice.message)
            changing(advice.remedy, advice.changes.copy, key=f"advice {number}")
    if len(run.advice) > _ADVICE_SHOWN:
        with st.expander(f"{len(run.advice) - _ADVICE_SHOWN:,} more"):
            for number, advice in enumerate(run.advice[_ADVICE_SHOWN:50], _ADVICE_SHOWN):
                st.text(advice.message)
                changing(advice.remedy, advice.changes.copy, key=f"advice {number}")
    for message in run.warnings:
        warning(message)


def _tally(name: str, kept: Kept) -> str:
    removed = {
        "duplicates": kept.duplicates,
        "without a class": kept.without_target,
        "with missing values": kept.incomplete,
    }
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in removed.items() if count)
    return f"{name}: {counted(len(kept.rows), 'row')} in use" + (f"; removed {reasons}." if reasons else ".")


def show() -> None:
    run = bench().run
    recipe, names = run.recipe, list(run.table.columns)
    target, left_out = st.columns([2, 3])
    with target:
        editing(
            st.selectbox,
            "Target",
            recipe.target,
            lambda name: targeting(bench().recipe, run.table, name),
            options=names,
            help="The column whose classes the tree predicts.",
        )
    with left_out:
        others = [name for name in names if name != recipe.target]
        about = "The tree never sees these."
        dropped = list(dict.fromkeys(recipe.drop))
        setting(
            st.multiselect,
            "Leave out",
            ("drop",),
            dropped,
            options=others,
            placeholder="No column",
            help=about,
        )
    with st.container(horizontal=True, gap="medium"):
        key, about = ("rows", "drop_duplicates"), "Keep the first of rows that agree in every column in use."
        setting(st.toggle, "Drop duplicate rows", key, recipe.rows.drop_duplicates, help=about)
        key, about = ("rows", "drop_missing"), "Otherwise such a row follows every branch, by weight."
        setting(st.toggle, "Drop rows with missing values", key, recipe.rows.drop_missing, help=about)
    tallies = [_tally(run.sheet.name, run.kept)]
    if run.setup.test and run.test_kept:
        tallies.append(_tally(run.setup.test.name, run.test_kept))
    caption(" ".join(tallies))
