"""What does the tree say for new rows, and how do I take it with me?"""

from functools import partial

import streamlit as st

from gainly.core.errors import counted, quoted
from gainly.core.scoring.run import refitted
from gainly.core.workbench.uploads import open_model
from gainly.pages.parts.frame import frame
from gainly.pages.parts.session import bench, showing_progress
from gainly.pages.parts.text import notice
from gainly.pages.parts.widgets import action, remembered, sections, uploader
from gainly.pages.sections import many_rows, one_row, takeaway

with frame():
    own = bench()
    parts = {"One row": one_row.show, "A table": many_rows.show, "Take it away": takeaway.show}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        part = sections("Way to predict", list(parts))
        st.space("stretch")
        with st.container(width="content"):
            n_rows = len(own.run.kept.rows)
            about = "For predictions and exports. The report and the scores above stay as they are."
            refit = not own.model and n_rows > len(own.run.fit.dataset.rows)
            refit = refit and remembered(
                st.toggle, f"Refit on all {n_rows:,} rows", False, key="refit", help=about
            )
        with st.container(width=230):
            uploader("Open a saved model", partial(open_model, own), "A model file needs no training table.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if own.model:
            name, learned = own.model
            size = counted(learned.tree.n_leaves, "leaf", "leaves")
            about = f"This page uses {name}, which predicts {quoted(learned.target.name)} with {size}."
            notice(f"{about} The scores above and the sidebar belong to {own.run.sheet.name}.")
            action("Close the model", lambda: setattr(own, "model", None))
        elif refit:
            with showing_progress() as progress:
                learned = refitted(own.run, own.memo, progress)
        else:
            learned = own.run.learned
    parts[part](learned)
