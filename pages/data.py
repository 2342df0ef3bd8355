"""Was my file read properly? What is the target, and which columns and rows count?"""

import streamlit as st

from gainly.pages.parts.frame import frame
from gainly.pages.parts.tree_view import tree_beside
from gainly.pages.parts.widgets import sections
from gainly.pages.sections import contents, reading, scope, sources

with frame():
    sources.show()
    with st.container():
        reading.show_refused()
        scope.show_advice()
    left, right = st.columns([4, 3], gap="medium")
    with right:
        tree_beside()
    with left:
        scope.show()
        reading.show_detected()
        parts = {"Rows": contents.show_rows, "Columns": contents.show_columns, "How it is read": reading.show}
        parts[sections("Part of the table", list(parts))]()
