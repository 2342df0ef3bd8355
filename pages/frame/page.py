"""What surrounds every page: its header, the strip of scores, messages, the sidebar and the address."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib.resources import files
from typing import Literal, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gainly.core.i18n.messages import as_is, msg
from gainly.core.workbench.classroom.lessons import hides_test
from gainly.core.workbench.growth import scored_so_far
from gainly.core.workbench.shown_tree import OpenedModel, ShownTree
from gainly.pages.components.library import load_components
from gainly.pages.controls.refusals import show_refusal, showing_every_refusal
from gainly.pages.controls.text import caption, say, showing_errors
from gainly.pages.frame.address import follow_back_or_forward, update_address
from gainly.pages.frame.export import export_menu
from gainly.pages.frame.header import OPENING, model_header, table_header
from gainly.pages.frame.language_switch import language_button
from gainly.pages.frame.lesson import lesson_heading, present_lesson
from gainly.pages.frame.messages import model_messages, presented_messages, table_messages
from gainly.pages.frame.presenting import presented_arrangement, presenter, presenting_style
from gainly.pages.frame.scores import show_scores
from gainly.pages.frame.sharing import sharing_dialog
from gainly.pages.frame.sidebar import sidebar
from gainly.pages.server.language import language_parameter, send_language_to_browser, use_visitors_language
from gainly.pages.server.session import apply_pending, precompute_next_sizes, save, workspace
from gainly.pages.server.visit import visit

_FILES = files(__package__)
_STYLE = "".join(
    _FILES.joinpath(name).read_text("utf-8").replace("\n", " ")  # Streamlit processes each line at every run.
    for name in ("streamlit_internals/page.css", "frame.css", "panels.css")
)
_SCRIPT = "".join(
    _FILES.joinpath(name).read_text("utf-8")
    for name in ("navigation.js", "double_clicks.js", "streamlit_internals/page.js")
)
_LOGO = _FILES.joinpath("logo.svg").read_text("utf-8")
_HOME = "explore"
_MODEL_PAGES = (_HOME, "tree", "evaluate", "predict")  # the pages that can show a saved model


def _switch_page_if_needed(page: str) -> None:
    """Go to another page if the workspace asks for one, or if this page cannot show a newly opened model."""
    current = workspace()
    tab = visit()
    is_new_model = bool(current.opened) and not tab.has_model
    tab.has_model = bool(current.opened)
    if is_new_model and page not in _MODEL_PAGES:
        st.switch_page(f"pages/{_HOME}.py", query_params=language_parameter())
    wanted = current.pages.page_to_open or page
    current.pages.page_to_open = None
    if wanted != page:
        st.switch_page(f"pages/{wanted}.py", query_params=language_parameter())


def _begin_page(page: str) -> None:
    """Do what every page needs first: load the styles and scripts, and bring the workspace up to date."""
    use_visitors_language()
    st.html(f"<style>{_STYLE}</style>")
    st.logo(_LOGO, size="large")
    with st.container(key="unseen"):
        send_language_to_browser()
        load_components()
        st.html(f"<style>/* Present */{presenting_style()}</style>")
        st.html(f"<script>{_SCRIPT}</script>", unsafe_allow_javascript=True)
    with st.container(key="working"):
        if "workspace" in st.session_state:
            follow_back_or_forward()
        apply_pending()
    _switch_page_if_needed(page)


@contextmanager
def frame_without_scores(page: str, address: Callable[[], Mapping[str, str]]) -> Iterator[DeltaGenerator]:
    """Frame a page on which scores would give the answers away. Yield the place for the page's own header.

    `address` gives the parameters that the page wants in the browser's address.
    """
    visit().is_presenting = False
    _begin_page(page)
    with showing_every_refusal(page):
        with st.container(key="header", horizontal=True, vertical_alignment="center"):
            header = st.container(width="stretch", key="page-header")
            export_menu()
            language_button()
        address()  # This first call lets the page read the browser's address before it is rewritten.
        messages = st.container(key="messages")
        with showing_errors():
            yield header
        with messages:
            update_address(address())
        sharing_dialog()


def _show_header(page: str, opened: OpenedModel | None) -> None:
    if visit().is_presenting:
        with st.container(key="presenting-title", width="stretch"):
            say(lesson_heading() or as_is(""))
        presenter(page)
    elif opened:
        model_header(opened)
    else:
        table_header()


def _show_messages(page: str, opened: OpenedModel | None) -> None:
    show_refusal(OPENING)
    if opened:
        model_messages(opened)
    elif visit().is_presenting:
        presented_messages()
    else:
        table_messages(page)


def _show_sidebar(opened: OpenedModel | None, viewed: ShownTree) -> None:
    if opened:
        caption(msg("A saved model has no settings to change. Close it to return to your table."))
    else:
        with st.container(key="sidebar-score"):  # On a phone, the sidebar covers the scores.
            say(viewed.summary)
        sidebar(workspace().run)
    language_button()


@contextmanager
def frame(page: str) -> Iterator[ShownTree]:
    """Draw the header, scores, messages and sidebar around a page. Yield the tree that the page is to show.

    Each part has a fixed place, so that a message that comes or goes does not redraw the page.
    Each page opens its own frame, because AppTest reruns a file in a folder called pages without app.py.
    """
    _begin_page(page)
    current = workspace()
    opened = current.opened if page in _MODEL_PAGES else None
    viewed = ShownTree.of_file(opened) if opened else ShownTree.of_run(current.run, current.previous)
    if hides_test(current):
        without_test = {key: scored for key, scored in viewed.scores.items() if key != "test"}
        viewed = replace(viewed, scores=without_test)
    is_half_grown = page == "tree" and current.pages.steps.is_on and not opened
    scored = scored_so_far(current, viewed) if is_half_grown else viewed
    with showing_every_refusal(page):
        with st.container(key="header", horizontal=True, vertical_alignment="center"):
            _show_header(page, opened)
        if visit().is_presenting:
            with st.container():
                present_lesson()
        with st.container(key="strip", horizontal=True, vertical_alignment="center"):
            show_scores(scored, page == _HOME and not visit().is_presenting)
        with st.container(key="messages"):
            _show_messages(page, opened)
            update_address()
        if not visit().hides_controls:
            with st.sidebar:
                _show_sidebar(opened, scored)
        with showing_errors():
            yield viewed
        sharing_dialog()
    save()
    precompute_next_sizes()


class Panels(NamedTuple):
    """The containers for the tree, the panel beside it, and the confusion matrix under that panel."""

    tree: DeltaGenerator
    side: DeltaGenerator
    matrix: DeltaGenerator


def panels(arrangement: Literal["explore", "tree", "editor"]) -> Panels:
    """Make the containers for the tree and what goes beside it.

    On a wide screen they fill the rest of the window. panels.css defines each `arrangement`.
    """
    with st.container(key=f"panels-{presented_arrangement(arrangement)}"):
        return Panels(*(st.container(key=f"{name}-panel") for name in Panels._fields))
