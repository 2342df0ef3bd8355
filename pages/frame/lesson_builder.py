"""Collect screens as the steps of a lesson, and show, reorder, remove and download them."""

from collections.abc import Callable
from functools import partial
from typing import cast

import streamlit as st

from gainly.core.i18n.messages import Message, msg
from gainly.core.server.lesson_drafts import KeptDraft
from gainly.core.teaching.lessons import LessonStep
from gainly.core.workbench.classroom.drafts import LessonDraft, step_on_screen
from gainly.core.workbench.classroom.lessons import show_step
from gainly.core.workbench.opening.samples import SAMPLES, Sample
from gainly.pages.controls.refusals import guarded, show_refusal
from gainly.pages.controls.text import caption, escaped, say
from gainly.pages.controls.widgets import action, bound_widget
from gainly.pages.server.session import autosave, workspace
from gainly.pages.server.visit import visit
from gainly.pages.views.downloads import download_after_rerun

_ADDING = "add step"
_FIELDS = ("step words", "step question", "step answer")
_CHARACTERS_LISTED = 90  # of a step's words


def _kept() -> KeptDraft:
    stored = autosave()
    storage = stored.storage if stored else None
    return cast(KeptDraft, st.session_state.setdefault("lesson draft", KeptDraft(storage)))


def offer_to_add_a_step(sample: Sample) -> None:
    """Show the form that adds what is on screen to the lesson, with the teacher's words."""

    def add_step() -> None:
        words = [st.session_state[key] for key in _FIELDS]
        text = step_on_screen(workspace(), sample, visit().page or "", *words)
        _kept().change(lambda draft: draft.with_step(text))
        st.session_state.update(dict.fromkeys(_FIELDS, ""))

    words_key, question_key, answer_key = _FIELDS
    with st.form("new step", border=False, enter_to_submit=False):
        st.text_area(escaped(msg("What to tell the class at this step")), key=words_key, height=80)
        with st.container(horizontal=True):
            st.text_input(escaped(msg("A question for them, if any")), key=question_key)
            st.text_input(escaped(msg("Its answer")), key=answer_key)
        label = escaped(msg("Add this as a step"))
        st.form_submit_button(label, type="primary", on_click=guarded(add_step, _ADDING))
    show_refusal(_ADDING)


def _step_in_short(number: int, step: LessonStep | None) -> Message:
    if step is None:
        return msg("{number:d}. This step cannot be read.", number=number)
    words = " ".join((str(step.text) or str(step.question)).split())
    if len(words) > _CHARACTERS_LISTED:
        words = words[:_CHARACTERS_LISTED] + "…"
    table = SAMPLES[step.table].title if step.table in SAMPLES else step.table
    return msg("{number:d}. {table}: {words}", number=number, table=table, words=words or msg("no words"))


def _show_listed_step(draft: LessonDraft, position: int) -> None:
    """Show one step's line, with its buttons."""
    step = draft.step(position)

    def put_on_screen(shown: LessonStep) -> None:
        show_step(workspace(), shown)
        visit().is_sharing = False

    def edit(edited: Callable[[LessonDraft], LessonDraft]) -> None:
        # If another tab has changed the steps since they were drawn, this position may be another step's.
        _kept().change(lambda latest: edited(latest) if latest.steps == draft.steps else latest)

    button = partial(action, type="tertiary")
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(width="stretch"):
            say(_step_in_short(position + 1, step))
        if step:
            button(f"show step {position}", msg("Show"), partial(put_on_screen, step))
        for by, label in ((-1, msg("Earlier")), (1, msg("Later"))):
            if 0 <= position + by < len(draft.steps):
                move = partial(LessonDraft.with_step_moved, position=position, by=by)
                button(f"move step {position} by {by}", label, partial(edit, move))
        removal = partial(LessonDraft.without_step, position=position)
        button(f"remove step {position}", msg("Remove"), partial(edit, removal))


def show_draft() -> None:
    """List the steps so far, and offer the lesson as a file. Without steps, show nothing."""
    kept = _kept()
    draft = kept.draft
    if not draft.steps:
        return

    def rename(title: str) -> None:
        kept.change(lambda latest: latest.model_copy(update={"title": title}))

    usual_title = msg("My lesson")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = msg("The lesson's title")
        bound_widget(
            st.text_input, "lesson title", label, draft.title, rename, placeholder=usual_title, max_chars=100
        )
        write = partial(draft.file_text, str(usual_title))
        download_after_rerun(msg("Download the lesson"), "steps.lesson", write, is_of_the_table=False)
    if kept.storage:
        caption(
            msg("The steps are kept for this browser. To teach them, put the file in your course's folder.")
        )
    else:
        caption(msg("This server stores nothing, so download the lesson before you reload or leave."))
    with st.container(key="lesson-steps"):
        for position in range(len(draft.steps)):
            _show_listed_step(draft, position)
