"""The step of a guided lesson that is under way."""

import re
from functools import partial

import streamlit as st

from gainly.core.i18n.messages import msg
from gainly.core.teaching.lessons import Words
from gainly.core.workbench.lessons import end_lesson, open_step, place_in_lesson, step_under_way
from gainly.pages.controls.text import escaped
from gainly.pages.controls.widgets import action
from gainly.pages.server.session import workspace


def _safe_markdown(words: Words) -> str:
    """Keep a lesson's Markdown and formulas, but disable its pictures and Streamlit's directives.

    An invisible word joiner breaks up `![`, and the likes of `:red[`, `:smile:` and `:material/`.
    """
    without_pictures = str(words).replace("![", "!\u2060[")
    return re.sub(r":(?=[\w-]+(\[|:|/\w))", ":\u2060", without_pictures)


def show_lesson() -> None:
    """If a lesson is under way, show its step with the buttons that lead back and on."""
    current = workspace()
    place = place_in_lesson(current)
    if not place:
        return
    lesson_and_step = step_under_way(current)
    if not lesson_and_step:
        return
    key, number = place
    lesson, step = lesson_and_step
    with st.container(key="lesson", border=True, horizontal=True, vertical_alignment="center"):
        heading = msg(
            "{title}, step {number} of {count}.",
            title=str(lesson.title),
            number=number + 1,
            count=len(lesson.steps),
        )
        question = f"\n\n{_safe_markdown(step.question)}" if str(step.question) else ""
        st.markdown(f"{escaped(heading)} {_safe_markdown(step.text)}{question}")
        if str(step.answer):
            st.popover(escaped(msg("Answer"))).markdown(_safe_markdown(step.answer))
        action("lesson back", msg("Back"), partial(open_step, current, key, number - 1), disabled=number == 0)
        if number + 1 < len(lesson.steps):
            action("lesson next", msg("Next"), partial(open_step, current, key, number + 1), type="primary")
        else:
            action("lesson end", msg("End the lesson"), partial(end_lesson, current), type="primary")
