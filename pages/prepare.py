"""Where should this column be cut or merged? The tree stays in sight."""

import streamlit as st

from gainly.pages.parts.frame import frame
from gainly.pages.parts.tree_view import tree_beside
from gainly.pages.sections import bins, column, groups

with frame():
    left, right = st.columns([4, 3], gap="medium")
    with right:
        tree_beside()
    with left:
        feature = column.choose()
        with st.container():
            (bins if feature.type == "number" else groups).show(feature)
        column.show_mix(feature)
        with st.container():
            if feature.type == "category":
                groups.show_twins(feature)
        column.show_fill(feature)
        column.show_spreading(feature)
