"""Give a column a longer name, and labels for its codes."""

import streamlit as st

from gainly.core.i18n.messages import msg
from gainly.core.reading.column_types import CATEGORY, NUMBER
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.labels import labelling, labels_as_text, naming
from gainly.pages.controls.widgets import disclosure, recipe_widget
from gainly.pages.server.session import with_latest_recipe


def show(editor: ColumnEditor) -> None:
    if not (fields := disclosure("labels", msg("Labels and a longer name"))):
        return
    with fields:
        recipe_widget(
            st.text_input,
            "longer name",
            msg("Name to show in the tree"),
            editor.feature.label or "",
            lambda text: naming(with_latest_recipe(editor), text),
            placeholder=editor.name,
        )
        if editor.name in editor.result.sheet.columns and editor.kind in (NUMBER, CATEGORY):
            recipe_widget(
                st.text_area,
                "code labels",
                msg("Labels of the codes, one to a line"),
                labels_as_text(editor),
                lambda text: labelling(with_latest_recipe(editor), text),
                placeholder=msg("1 = Agree"),
                help=msg(
                    "Type or paste them, and click outside the box. "
                    "If only a scale's ends have labels, it stays a number."
                ),
                height=150,
            )
