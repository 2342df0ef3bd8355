"""What surrounds every page: the strip of scores, messages, the sidebar and the address."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

import streamlit as st

from gainly.core.errors import GainlyError
from gainly.core.workbench.links import link
from gainly.pages.parts.session import bench, settle
from gainly.pages.parts.sidebar import sidebar
from gainly.pages.parts.strip import strip
from gainly.pages.parts.text import notice, problem, reporting, warning
from gainly.pages.parts.widgets import changing

_STYLE, _LOGO = (files(__package__).joinpath(name).read_text("utf-8") for name in ("frame.css", "logo.svg"))


def _keep_address() -> None:
    try:
        parameters = link(bench())
    except GainlyError as error:
        warning(f"A reload would lose these settings. {error}")
        parameters = {}
    if st.query_params.to_dict() != parameters:
        st.query_params.from_dict(parameters)


def _messages() -> None:
    own = bench()
    if own.problem:
        problem(f"{own.problem} The last good state stays.")
    if own.notices:
        notice(" ".join(own.notices))
    if advice := own.run.label_advice:
        with st.container(horizontal=True, vertical_alignment="center"):
            warning(advice.message)
            if advice.changes:
                changing(advice.remedy, lambda: advice.changes)
    _keep_address()


@contextmanager
def frame() -> Iterator[None]:
    """Each part has a fixed place, so that a message that comes or goes does not redraw the page.

    Each page opens its own frame, because AppTest reruns a file in a folder called pages without app.py.
    """
    st.html(f"<style>{_STYLE}</style>")
    st.logo(_LOGO, size="large")
    with st.container(key="working"):
        settle()
    with st.container(key="strip", horizontal=True, vertical_alignment="center", wrap=False):
        strip()
    with st.container(key="messages"):
        _messages()
    with st.sidebar:
        sidebar()
    with reporting():
        yield
