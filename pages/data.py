"""Was my file read properly? Which columns and rows count?"""

import streamlit as st

from gainly.core.i18n.messages import in_context, msg
from gainly.pages.controls.text import showing_errors
from gainly.pages.controls.widgets import sections
from gainly.pages.frame.notes import show_check_up
from gainly.pages.frame.page import frame, panels
from gainly.pages.sections.data import contents, derived, reading, row_filter, scope, sources
from gainly.pages.server.session import workspace
from gainly.pages.views.tree import tree_view, usual_look

PARTS = {
    "rows": in_context("of a table", "Rows"),
    "columns": msg("Columns"),
    "filter": msg("Filter"),
    "derived": msg("Derive"),
    "reading": msg("How it is read"),
    "files": msg("Files"),
}

with frame("data") as viewed:
    place = panels("editor")
    with place.tree:
        tree_view(viewed.model, usual_look("beside", viewed))
    with place.side, showing_errors():
        with st.container():
            sources.describe()
            show_check_up(workspace().run)
        scope.show()
        views = {
            "rows": contents.show_rows,
            "columns": contents.show_columns,
            "filter": row_filter.show,
            "derived": derived.show,
            "reading": reading.show,
            "files": sources.show,
        }
        part = sections("part of the table", msg("Part of the table"), PARTS)
        show_part = views[part]
        show_part()
