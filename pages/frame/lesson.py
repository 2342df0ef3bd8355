"""The step of a guided lesson that is under way."""

import re
from functools import partial

import streamlit as st

from gainly.core.i18n.messages import Message, msg
from gainly.core.teaching.lessons import LessonStep, Words
from gainly.core.workbench.classroom.lessons import end_lesson, open_step, place_in_lesson, step_under_way
from gainly.pages.controls.text import escaped
from gainly.pages.controls.widgets import action
from gainly.pages.frame.presenting import presenter
from gainly.pages.server.session import workspace


def _safe_markdown(words: Words) -> str:
    """Keep a lesson's Markdown and formulas, but disable its pictures and Streamlit's directives.

    An invisible word joiner breaks up `![`, and the likes of `:red[`, `:smile:` and `:material/`.
    """
    without_pictures = str(words).replace("![", "!\u2060[")
    return re.sub(r":(?=[\w-]+(\[|:|/\w))", ":\u2060", without_pictures)


def _words_and_question(step: LessonStep) -> str:
    return "\n\n".join(_safe_markdown(words) for words in (step.text, step.question) if str(words))


def lesson_heading() -> Message | None:
    """Name the lesson under way and its step. Outside a lesson, give None."""
    place = place_in_lesson(workspace())
    under_way = step_under_way(workspace())
    if not (place and under_way):
        return None
    _, number = place
    lesson, _ = under_way
    return msg(
        "{title}, step {number} of {count}.",
        title=str(lesson.title),
        number=number + 1,
        count=len(lesson.steps),
    )


def present_lesson() -> None:
    """If a lesson is under way, show its step's words and question, and the answer once it is asked for."""
    if (under_way := step_under_way(workspace())) is None:
        return
    _, step = under_way
    with st.container(key="presented-lesson"):
        st.markdown(_words_and_question(step))
        if workspace().pages.shows_answer and str(step.answer):
            st.container(key="lesson-answer").markdown(_safe_markdown(step.answer))


def show_lesson(page: str) -> None:
    """If a lesson is under way, show its step with the buttons that lead back and on."""
    current = workspace()
    place = place_in_lesson(current)
    under_way = step_under_way(current)
    if not (place and under_way):
        return
    key, number = place
    lesson, step = under_way
    with st.container(key="lesson", border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(f"{escaped(lesson_heading() or '')} {_words_and_question(step)}")
        if str(step.answer):
            st.popover(escaped(msg("Answer"))).markdown(_safe_markdown(step.answer))
        presenter(page)
        action("lesson back", msg("Back"), partial(open_step, current, key, number - 1), disabled=number == 0)
        if number + 1 < len(lesson.steps):
            action("lesson next", msg("Next"), partial(open_step, current, key, number + 1), type="primary")
        else:
            action("lesson end", msg("End the lesson"), partial(end_lesson, current), type="primary")
