"""What surrounds every page: its header, the strip of scores, messages, the sidebar and the address."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from typing import Literal, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gainly.core.evaluation.run import Run
from gainly.core.evaluation.unseen import unseen_labels
from gainly.core.i18n.messages import msg, sentences
from gainly.core.preparing.checks.advice import Advice, Harm
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.edits.table import offer_of_classes
from gainly.core.workbench.links import link
from gainly.core.workbench.proposals import why_it_ranks
from gainly.core.workbench.quick_tree import compact_changes, is_quick
from gainly.core.workbench.shown_tree import OpenedModel, Viewed
from gainly.pages.controls.refusals import show_refusal, showing_every_refusal
from gainly.pages.controls.text import caption, notice, reporting, say, warning
from gainly.pages.controls.widgets import action
from gainly.pages.frame.header import OPENING, choose_target, model_header, table_header
from gainly.pages.frame.lesson import show_lesson
from gainly.pages.frame.notes import show_advice
from gainly.pages.frame.scores import strip
from gainly.pages.frame.sidebar import sidebar
from gainly.pages.server.kernels import is_search_compiling, rerun_when_the_search_is_ready
from gainly.pages.server.language import in_the_address, speak, switch, tell_the_browser
from gainly.pages.server.session import apply_pending, autosave, save, workspace
from gainly.pages.server.visit import visit
from gainly.pages.views.reading import show_refused_upload

_FILES = files(__package__)
_STYLE = "".join(
    _FILES.joinpath(name).read_text("utf-8")
    for name in ("streamlit_internals.css", "frame.css", "panels.css")
)
_LOGO = _FILES.joinpath("logo.svg").read_text("utf-8")
_HOME = "explore"
_SHOW_A_MODEL = (_HOME, "tree", "evaluate", "predict")


def _keep_address(own: Mapping[str, str] | None = None) -> None:
    """A page can have its `own` parameters."""
    stored = autosave()
    if stored and stored.problem:
        warning(stored.problem)
    try:
        parameters = link(workspace().state)
    except GainlyError as error:
        if not stored:
            warning(sentences(msg("A reload would lose these settings."), error.message))
        parameters = {}
    if stored and "sample" not in parameters and (key := stored.key_of(workspace().state)):
        parameters["work"] = key
    if handover := workspace().handover:
        parameters = {"notebook": handover.key}
    parameters = {**(own or parameters), **in_the_address()}
    if st.query_params.to_dict() != parameters:
        st.query_params.from_dict(parameters)


def _land(page: str) -> None:
    """A table or a model that has just been opened shows its tree."""
    current, kept = workspace(), visit().arrivals
    arrived = {
        "table": current.asks_for_target and current.state.history.last_table,
        "model": bool(current.opened),
    }
    is_new = {kind: mark and mark != kept.get(kind) for kind, mark in arrived.items()}
    kept.update(arrived)
    if (is_new["table"] and page != _HOME) or (is_new["model"] and page not in _SHOW_A_MODEL):
        st.switch_page(f"pages/{_HOME}.py", query_params=in_the_address())
    wanted, current.pages.page_to_open = current.pages.page_to_open or page, None
    if wanted != page:
        st.switch_page(f"pages/{wanted}.py", query_params=in_the_address())


def _ask_for_target() -> None:
    current = workspace()
    with st.container(key="question", border=True, horizontal=True, vertical_alignment="center"):
        question = msg("Which column should the tree predict?")
        with st.container(key="first-question", width="content"):
            say(question)
        choose_target("first target", question, label_visibility="collapsed", width=220)
        action("keep target", msg("That one is right"), lambda: setattr(current, "asks_for_target", False))


def _offer_the_compact_tree(result: Run) -> None:
    if is_search_compiling():
        notice(
            msg(
                "This is a quick, greedy tree. Gainly is still compiling its search for a better one, "
                "which will be offered here when it is ready."
            )
        )
        rerun_when_the_search_is_ready()
        return
    offer = msg("This is a quick, greedy tree. The search for a better small tree is ready.")
    changes = compact_changes(result.table, result.recipe)
    show_advice("compact offer", Advice(offer, msg("Search for the better tree"), changes), notice)


def _say_once_that_nothing_is_stored() -> None:
    current, tab = workspace(), visit()
    if autosave() or current.handover or current.sample:
        return
    tab.told_unstored_at = tab.told_unstored_at or current.state.history
    if tab.told_unstored_at is current.state.history:
        notice(
            msg(
                "Your work is not stored here, so a reload would lose it. "
                "To keep it, save it as a project on Data."
            )
        )


def _table_messages(page: str) -> None:
    current = workspace()
    show_lesson()
    show_refused_upload()
    if current.asks_for_target:
        _ask_for_target()
    is_new = current.asks_for_target or (
        current.previous and current.previous.model.target.name != current.run.recipe.target
    )
    if is_new and (offer := offer_of_classes(current.run.recipe, current.run.table)):
        show_advice("proposal", offer, notice)
    if is_new and (reason := why_it_ranks(current.run)):
        notice(reason)
    if not current.sample and is_quick(current.run.recipe.tree):
        _offer_the_compact_tree(current.run)
    _say_once_that_nothing_is_stored()
    if current.notices:
        notice(sentences(*current.notices))
    if current.asks_for_target and page == _HOME:
        for message in current.run.sheet.warnings:
            warning(message)
        urgent = [item for item in current.run.advice if item.alternative or item.harm == Harm.FLATTERS]
        for number, advice in enumerate(urgent):
            show_advice(f"first choice {number}", advice)
    if current.run.label_advice:
        show_advice("label advice", current.run.label_advice)
    if current.opened:
        notice(msg("This page is about the table, and not the saved model {file}.", file=current.opened.name))


def _model_messages(opened: OpenedModel) -> None:
    if opened.scored and (advice := unseen_labels(opened.scored, opened.model.recipe)):
        warning(advice.message)


def _begin(page: str) -> None:
    speak()
    st.html(f"<style>{_STYLE}</style>")
    st.logo(_LOGO, size="large")
    with st.container(key="unseen"):
        tell_the_browser()
    with st.container(key="working"):
        apply_pending()
    _land(page)


@contextmanager
def frame_without_scores(page: str, address: Callable[[], Mapping[str, str]]) -> Iterator[DeltaGenerator]:
    """For a page on which they would give the answers away. It gives the place for the page's own header."""
    _begin(page)
    with showing_every_refusal(page):
        with st.container(key="header", horizontal=True, vertical_alignment="center"):
            header = st.container(width="stretch")
            switch()
        address()  # It reads the address before that is rewritten.
        messages = st.container(key="messages")
        with reporting():
            yield header
        with messages:
            _keep_address(address())


@contextmanager
def frame(page: str) -> Iterator[Viewed]:
    """Each part has a fixed place, so that a message that comes or goes does not redraw the page.

    Each page opens its own frame, because AppTest reruns a file in a folder called pages without app.py.
    """
    _begin(page)
    current = workspace()
    opened = current.opened if page in _SHOW_A_MODEL else None
    viewed = Viewed.of_file(opened) if opened else Viewed.of_run(current.run, current.previous)
    with showing_every_refusal(page):
        with st.container(key="header", horizontal=True, vertical_alignment="center"):
            model_header(opened) if opened else table_header()
        with st.container(key="strip", horizontal=True, vertical_alignment="center"):
            strip(viewed)
        with st.container(key="messages"):
            show_refusal(OPENING)
            _model_messages(opened) if opened else _table_messages(page)
            _keep_address()
        with st.sidebar:
            if opened:
                caption(msg("A saved model has no settings to change. Close it to return to your table."))
            else:
                sidebar(current.run)
            switch()
        with reporting():
            yield viewed
    save()


class Panels(NamedTuple):
    tree: DeltaGenerator
    side: DeltaGenerator
    matrix: DeltaGenerator


def panels(arrangement: Literal["explore", "tree", "editor"]) -> Panels:
    """The tree and what goes beside it. On a wide screen they fill the rest of the window: see panels.css."""
    with st.container(key=f"panels-{arrangement}"):
        return Panels(*(st.container(key=f"{name}-panel") for name in Panels._fields))
