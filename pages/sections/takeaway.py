"""Download the model, as a file for Gainly or as a program."""

import streamlit as st

from gainly.core.errors import counted
from gainly.core.learned import Learned
from gainly.core.model_file import model_json
from gainly.pages.parts.session import bench
from gainly.pages.parts.studies import report_download
from gainly.pages.parts.tables import download, exports
from gainly.pages.parts.text import caption
from gainly.pages.parts.tree_view import Look, tree_view


def show(learned: Learned) -> None:
    with st.container(horizontal=True):
        download("Model", "model.json", lambda: model_json(learned), type="primary")
        exports(lambda: learned, "python", "sql", "rules", "svg", "dot")
        if not bench().model:
            report_download()
    caption(
        f"{counted(learned.tree.n_leaves, 'leaf', 'leaves')}. "
        "The model opens on this page and in gainly predict. "
        "The Python file defines predict(row), and the SQL is one SELECT over a table called data. "
        "Both take raw values."
    )
    tree_view(learned, Look("takeaway"))
