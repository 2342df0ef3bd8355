"""The diagnostic table, and the test figures for each subgroup."""

import streamlit as st

from gainly.core.evaluation.run import TEST_IS_HIDDEN, Run
from gainly.core.evaluation.scored import Scored
from gainly.core.evaluation.subgroups import subgroups_of
from gainly.core.explain.diagnostic_table import (
    about_diagnostic_table,
    about_subgroups,
    diagnostic_frame,
    subgroup_warnings,
    subgroups_frame,
)
from gainly.core.explain.scores import interval_basis_note
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.workbench.shown_tree import ShownTree
from gainly.pages.controls.tables import narrow_table
from gainly.pages.controls.text import caption, heading, warning
from gainly.pages.controls.widgets import choice_options, recipe_widget
from gainly.pages.views.downloads import table_downloads

_NO_COLUMN = ("none",)  # As a tuple, it equals no column's name.


def show_table(scored: Scored) -> None:
    """Show sensitivity, specificity, predictive values and likelihood ratios for the class of interest."""
    frame = diagnostic_frame(scored)
    numbers = diagnostic_frame(scored, in_numbers=True)
    if frame is None or numbers is None:
        caption(msg("For sensitivity and specificity, choose a class of interest under More settings."))
        return
    heading(msg("Diagnostic table"))
    with st.container(key="diagnostic-table"):
        narrow_table(frame)
    caption(sentences(about_diagnostic_table(scored), interval_basis_note(scored)))
    table_downloads("diagnostic", numbers)


def _choose_column(result: Run) -> None:
    recipe = result.recipe
    names: dict[object, Message | str] = {_NO_COLUMN: msg("None")}
    names |= {name: name for name in result.table.columns if name != recipe.target}
    recipe_widget(
        st.selectbox,
        "subgroups",
        msg("Give the test figures for each value of"),
        _NO_COLUMN if recipe.evaluate.subgroups is None else recipe.evaluate.subgroups,
        lambda name: {("evaluate", "subgroups"): None if name == _NO_COLUMN else name},
        help=msg("A number is cut into four bands, unless you give it bins on Prepare."),
        width=320,
        **choice_options(names),
    )


def _why_no_subgroups(viewed: ShownTree) -> Message:
    name = viewed.model.recipe.evaluate.subgroups
    if viewed.run and viewed.run.is_test_hidden:
        return TEST_IS_HIDDEN
    if "test" not in viewed.scores:
        return msg("Subgroups need test rows. Hold rows out, or give a test table.")
    if name is None:
        return msg("Does the tree do as well at every site, or for every sex or age? Choose a column to see.")
    return msg("There is no column {column:q}, so there are no subgroups.", column=name)


def show_subgroups(viewed: ShownTree) -> None:
    if viewed.run:
        _choose_column(viewed.run)
    subgroups = subgroups_of(viewed.scores.get("test"))
    if subgroups is None:
        caption(_why_no_subgroups(viewed))
        return
    frame = subgroups_frame(subgroups)
    with st.container(key="subgroups-table"):
        narrow_table(frame, {"subgroup": subgroups.column})
    for message in subgroup_warnings(subgroups):
        warning(message)
    caption(about_subgroups(subgroups))
    table_downloads("subgroups", subgroups_frame(subgroups, in_numbers=True))
