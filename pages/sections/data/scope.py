"""The columns and rows that count."""

import streamlit as st

from gainly.core.explain.scores import rows_in_use_note
from gainly.core.i18n.messages import msg, sentences
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import setting
from gainly.pages.server.session import workspace
from gainly.pages.views.weights import weight_controls


def show() -> None:
    """Show the controls that leave out columns and rows or weigh the rows, and count the rows kept."""
    result = workspace().run
    recipe = result.recipe
    rules = result.recipe.rows
    setting(
        st.multiselect,
        ("drop",),
        msg("Leave out"),
        list(dict.fromkeys(recipe.drop)),
        options=[name for name in result.table.columns if name not in recipe.roles or name in recipe.drop],
        placeholder=msg("No column"),
        help=msg("The tree never sees these columns."),
    )
    with st.container(horizontal=True):
        about = msg("Of rows that agree in every column in use, the first is kept.")
        setting(
            st.toggle,
            ("rows", "drop_duplicates"),
            msg("Drop duplicate rows"),
            rules.drop_duplicates,
            help=about,
        )
        about = msg("Otherwise such a row follows every branch, with part of its weight.")
        setting(
            st.toggle,
            ("rows", "drop_missing"),
            msg("Drop rows with missing values"),
            rules.drop_missing,
            help=about,
        )
    weight_controls(result)
    test_tally = None
    if result.setup.test and result.test_kept:
        test_tally = rows_in_use_note(result.setup.test.name, result.test_kept)
    caption(sentences(rows_in_use_note(result.sheet.name, result.kept), test_tally))
