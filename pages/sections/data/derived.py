"""Make a new column from others, by menus."""

from functools import partial

import streamlit as st

from gainly.core.i18n.messages import msg
from gainly.core.preparing.deriving import is_valid_source
from gainly.core.reading.column_types import type_of
from gainly.core.recipe.derived import OPERATIONS
from gainly.core.workbench.edits.table import deriving, removing_derived
from gainly.pages.controls.text import caption, say
from gainly.pages.controls.widgets import choice_options, recipe_button, remembered_widget
from gainly.pages.server.session import workspace


def _new_column_form() -> None:
    table = workspace().run.table
    recipe = workspace().run.recipe
    file_columns = [name for name in table.columns if name != recipe.target and name not in recipe.derived]
    sources = {
        key: [name for name in file_columns if is_valid_source(table, key, name)] for key in OPERATIONS
    }
    offered = {key: OPERATIONS[key].label for key, names in sources.items() if names}
    if not offered:
        caption(msg("A new column is made from numbers, dates or ticked options, and this table has none."))
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        operation = remembered_widget(
            st.selectbox, "operation", msg("New column"), next(iter(offered)), **choice_options(offered)
        )
        names = sources[operation]
        columns = [
            remembered_widget(st.selectbox, "first source", msg("First column"), names[0], options=names)
        ]
        if OPERATIONS[operation].symbol:  # An operation with a symbol combines two columns.
            same_type = [name for name in names if type_of(table, name) is type_of(table, columns[0])]
            default_second = next((name for name in same_type if name != columns[0]), columns[0])
            columns.append(
                remembered_widget(
                    st.selectbox, "second source", msg("Second column"), default_second, options=same_type
                )
            )
        recipe_button(
            "derive",
            msg("Add it"),
            partial(deriving, recipe, table, operation, tuple(columns)),
            type="primary",
        )
    caption(
        msg(
            "A ratio to zero is missing. The difference of two dates is in days. "
            "Rename the new column under Columns."
        )
    )


def show() -> None:
    with st.container():
        _new_column_form()
    recipe = workspace().run.recipe
    for number, name in enumerate(recipe.derived):
        with st.container(horizontal=True, vertical_alignment="center"):
            say(msg("{column:q} is derived from {sources:q}.", column=name, sources=recipe.derived[name].of))
            recipe_button(f"remove derived {number}", msg("Remove"), partial(removing_derived, recipe, name))
