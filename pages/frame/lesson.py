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


def _markdown(words: Words) -> str:
    """Plain Markdown and formulas, with no picture to load and none of Streamlit's directives."""
    return re.sub(r":(?=[\w-]+(\[|:|/\w))", ":\u2060", str(words).replace("![", "!\u2060["))


def show_lesson() -> None:
    current = workspace()
    if not ((place := place_in_lesson(current)) and (found := step_under_way(current))):
        return
    key, number = place
    lesson, step = found
    with st.container(key="lesson", border=True, horizontal=True, vertical_alignment="center"):
        where = msg(
            "{title}, step {number} of {count}.",
            title=str(lesson.title),
            number=number + 1,
            count=len(lesson.steps),
        )
        question = f"\n\n{_markdown(step.question)}" if str(step.question) else ""
        st.markdown(f"{escaped(where)} {_markdown(step.text)}{question}")
        if str(step.answer):
            st.popover(escaped(msg("Answer"))).markdown(_markdown(step.answer))
        action("lesson back", msg("Back"), partial(open_step, current, key, number - 1), disabled=not number)
        if number + 1 < len(lesson.steps):
            action("lesson next", msg("Next"), partial(open_step, current, key, number + 1), type="primary")
        else:
            action("lesson end", msg("End the lesson"), partial(end_lesson, current), type="primary")
