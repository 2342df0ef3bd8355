"""Where the table comes from, and the files that go with it."""

from functools import partial

import streamlit as st

from gainly.core.i18n.messages import msg, plural, rows_phrase, sentences
from gainly.core.workbench.opening.uploads import open_recipe, open_test
from gainly.pages.controls.text import say
from gainly.pages.controls.widgets import action, uploader
from gainly.pages.server.session import autosave, workspace


def describe() -> None:
    """Say how large the table is. Add what a sample teaches, or a warning if an upload is not stored."""
    sample = workspace().sample
    sheet = workspace().run.sheet
    columns = plural("{count} column", "{count} columns", len(sheet.columns))
    size = msg("The table has {rows} and {columns}.", rows=rows_phrase(len(sheet.lines)), columns=columns)
    if sample:
        credit = msg("Source: {credit}.", credit=sample.credit) if sample.credit else None
        say(sentences(size, sample.teaches, credit))
    elif autosave():
        say(size)
    else:
        not_stored = msg("Nothing is stored here, so a reload loses it. Save a project to keep your work.")
        say(sentences(size, not_stored))


def show() -> None:
    """Show the uploaders for a test table and a recipe."""
    current = workspace()
    setup = workspace().run.setup
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = msg("It is scored in place of held-out rows.")
        uploader("data test", msg("Open a test table"), partial(open_test, current), about)
        if setup.test:
            label = msg("Remove {file}", file=setup.test.name)
            action("remove test", label, partial(open_test, current, None), icon=":material/close:")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        uploader(
            "data recipe",
            msg("Open a recipe"),
            partial(open_recipe, current),
            msg("A recipe holds every setting. A model file holds its recipe."),
        )
