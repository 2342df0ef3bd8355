"""Exercises for a class: a link to one, or different sheets to print."""

from functools import partial
from urllib.parse import urlencode

import streamlit as st

from gainly.core.export.sheets import answer_key, exercise_sheets
from gainly.core.i18n.messages import msg, plural
from gainly.core.support import limits
from gainly.core.teaching.exercises import Exercise, different_exercises, solved
from gainly.pages.controls.tables import rows_table
from gainly.pages.controls.text import caption, escaped, heading, say
from gainly.pages.controls.widgets import remembered
from gainly.pages.sections.practice.growing import choose_algorithm, choose_exercise
from gainly.pages.server.language import speak
from gainly.pages.server.session import showing_progress, workspace
from gainly.pages.views.downloads import download


def _printing(exercise: Exercise) -> None:
    memo, most = workspace().pages.results.sheets, limits.EXERCISES.most
    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = remembered(
            st.number_input, "sheets", msg("Sheets"), 30, min_value=1, max_value=most, width=150
        )
        asked = exercise, count, speak()
        if st.button(escaped(msg("Make the sheets")), key="make sheets", type="primary"):
            with showing_progress(0) as progress:
                memo.get(asked, lambda: different_exercises(exercise, count, progress))
    if made := memo.found(asked):
        with st.container(horizontal=True):
            download(
                plural("{count} sheet", "{count} sheets", count),
                "sheets.html",
                partial(exercise_sheets, made),
                is_of_the_table=False,
            )
            download(msg("Answer key"), "answer-key.html", partial(answer_key, made), is_of_the_table=False)
        caption(
            msg("Open a file in the browser, and print it. Each sheet has a page and a table of its own.")
        )


def show() -> None:
    say(
        msg(
            "Each number gives a small table with a clean answer: no ties, and a tree of the depth "
            "that you choose."
        )
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choose_algorithm()
        exercise = choose_exercise()
    left, right = st.columns(2, gap="medium")
    with left:
        rows_table(solved(exercise).run.table.frame(), height="content")
    with right:
        heading(msg("Share this one"))
        st.code(f"{st.context.url or ''}?{urlencode(exercise.link)}", None, wrap_lines=True)
        heading(msg("Print different ones"))
        _printing(exercise)
