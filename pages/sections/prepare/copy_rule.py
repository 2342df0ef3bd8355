"""Give parts of this column's rule to other columns."""

import streamlit as st

from gainly.core.i18n.messages import msg, plural
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.copy_column_rule import (
    RULE_PARTS,
    columns_alike,
    copying_rule,
    overwritten_by_copy,
    parts_set,
)
from gainly.pages.controls.text import escaped, warning
from gainly.pages.controls.widgets import choice_options, recipe_button, remembered_widget
from gainly.pages.server.session import with_latest_recipe


def show(editor: ColumnEditor) -> None:
    alike = columns_alike(editor)
    available = parts_set(editor)
    if not (alike and available):
        return
    with st.popover(escaped(msg("Give this rule to other columns")), icon=":material/content_copy:"):
        names = choice_options({key: RULE_PARTS[key].name for key in available})
        # Groups name this column's own values, so they are passed on only when asked for.
        default_parts = [key for key in available if key != "groups"]
        parts = remembered_widget(
            st.pills,
            f"parts of {editor.name}",
            msg("What to pass on"),
            default_parts,
            selection_mode="multi",
            **names,
        )
        all_columns_label = plural(
            "The {count} other column of this type", "All {count} other columns of this type", len(alike)
        )
        chosen: list[str] = remembered_widget(
            st.multiselect,
            "spread to",
            msg("To these columns"),
            [],
            options=alike,
            placeholder=all_columns_label,
        )
        recipients = chosen or alike
        for key, columns in overwritten_by_copy(editor, parts, recipients).items():
            warning(
                msg(
                    "This replaces the setting {part:q} of {columns:q}.",
                    part=RULE_PARTS[key].name,
                    columns=columns,
                )
            )
        recipe_button(
            "spread",
            msg("Apply"),
            lambda: copying_rule(with_latest_recipe(editor), parts, recipients),
            disabled=not parts,
            type="primary",
        )
