"""Keep only some of the rows: adults only, or one region."""

from functools import partial

import streamlit as st

from gainly.core.evaluation.run import Run
from gainly.core.i18n.messages import msg
from gainly.core.recipe.fields import Changes
from gainly.core.workbench.edits.filters import (
    SIGNS,
    about_condition,
    is_filtered_by_range,
    keeping_range,
    keeping_values,
    removing_condition,
    values_in,
)
from gainly.pages.controls.text import caption, say
from gainly.pages.controls.widgets import action, choice_options, recipe_button, remembered_widget
from gainly.pages.server.session import workspace
from gainly.pages.views.studies import typing_into


def _condition_form(result: Run) -> None:
    """Draw the fields of a new condition, and the button that adds it."""
    current = workspace()
    table = result.table
    names = list(table.columns)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = remembered_widget(st.selectbox, "filter column", msg("Column"), names[0], options=names)
        text_key = f"filter bound of {name}"
        values_key = f"filter values of {name}"
        is_range = is_filtered_by_range(table, name)
        if is_range:
            remembered_widget(
                st.selectbox, "filter sign", msg("Condition"), ">=", width=120, **choice_options(SIGNS)
            )
            remembered_widget(st.text_input, text_key, msg("Value"), "", width=130)
        else:
            options = {"options": values_in(table, name), "placeholder": msg("Choose")}
            remembered_widget(st.multiselect, values_key, msg("Values to keep"), list[str](), **options)

    def changes() -> Changes:
        choice = current.pages.choice
        if is_range:
            return keeping_range(
                current.recipe, table, name, choice("filter sign", ">="), choice(text_key, "")
            )
        return keeping_values(current.recipe, name, choice(values_key, list[str]()))

    label = msg("Keep only these rows")
    action("add condition", label, lambda: current.change(changes()), typing_into(text_key), type="primary")


def show() -> None:
    result = workspace().run
    with st.container():
        for position, condition in enumerate(result.recipe.rows.keep):
            with st.container(horizontal=True, vertical_alignment="center"):
                say(about_condition(result.table, *condition))
                remove = partial(removing_condition, result.recipe, position)
                recipe_button(f"remove condition {position}", msg("Remove"), remove)
    _condition_form(result)
    caption(
        msg(
            "A row must meet every condition, and one that lacks the value is left out. "
            "The filter applies to a test table too, but every row can still be predicted."
        )
    )
