"""Bad input is refused where it was given: under its control or, failing that, at the foot of the window."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.resources import files

import streamlit as st

from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.workbench.workspace import Problem
from gainly.pages.controls.text import escaped, problem
from gainly.pages.server.language import use_visitors_language
from gainly.pages.server.session import workspace
from gainly.pages.server.visit import visit

_REVEAL = files(__package__).joinpath("reveal_refusal.js").read_text("utf-8")
OnReading = Callable[[str], object]  # takes the reading of ambiguous input that the visitor chose


def guarded(
    do: Callable[[], object], control: str | None, label: Message | None = None
) -> Callable[[], None]:
    """Wrap `do` as a widget's callback, in which bad input becomes the workspace's problem.

    The refusal is shown under the control with the key `control`, and calls a bad setting by `label`.
    """

    def callback() -> None:
        use_visitors_language()
        with workspace().trying(control, label):
            do()

    return callback


def is_refused(control: str) -> bool:
    """Tell whether the last input to the control with this key was refused."""
    refusal = workspace().problem
    return refusal is not None and refusal.control == control


def show_refusal(control: str, on_reading: OnReading | None = None) -> None:
    """If a control's input was refused, show why.

    With `on_reading`, ambiguous input also gets a button for each way in which it can be read.
    """
    refusal = workspace().problem
    if refusal is None or refusal.control != control:
        return
    visit().shown_problem = refusal
    with st.container(key="refusal", horizontal=True, vertical_alignment="center"):
        problem(refusal.message)
        if on_reading:
            for number, reading in enumerate(refusal.readings):
                take = guarded(partial(on_reading, reading), control)
                st.button(escaped(reading), key=f"reading {number}", on_click=take)
        st.html(f"<script>{_REVEAL}</script>", unsafe_allow_javascript=True)


def tie_refusals_to(kind: str, subject: object) -> None:
    """Say which column or node the controls that follow are about.

    If that has changed, a refusal must leave them, or its text and its buttons would act on the new subject.
    One that the visitor has seen is dropped. Any other moves to the foot of the window.
    """
    tab = visit()
    current = workspace()
    has_changed = tab.subjects.get(kind, subject) != subject
    tab.subjects[kind] = subject
    if has_changed and current.problem:
        was_seen = current.problem is tab.last_shown_problem
        current.problem = None if was_seen else Problem(current.problem.message)


@contextmanager
def showing_every_refusal(page: str) -> Iterator[None]:
    """Show any refusal that the page has not shown itself. A refusal stays on the page where it arose."""
    tab = visit()
    current = workspace()
    if tab.page not in (None, page):
        current.problem = None
    tab.page = page
    tab.last_shown_problem = tab.shown_problem
    tab.shown_problem = None
    yield
    if current.problem and tab.shown_problem is not current.problem:
        with st.container(key="stray-refusal", horizontal=True, vertical_alignment="center", wrap=False):
            problem(sentences(current.problem.message, msg("The last good state stays.")))
            clear_problem = guarded(lambda: None, None)  # Every guarded callback starts by clearing it.
            st.button(escaped(msg("Close")), key="close refusal", on_click=clear_problem)
