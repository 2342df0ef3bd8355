"""The step of a guided lesson that is under way."""

from functools import partial

import streamlit as st

from gainly.core.i18n.messages import msg
from gainly.core.teaching.lessons import LESSONS
from gainly.core.workbench.lessons import open_step
from gainly.pages.controls.text import say
from gainly.pages.controls.widgets import action
from gainly.pages.server.session import workspace


def show_lesson() -> None:
    current = workspace()
    if (place := current.pages.lesson) is None:
        return
    key, number = place
    lesson = LESSONS[key]
    with st.container(key="lesson", border=True, horizontal=True, vertical_alignment="center"):
        step = lesson.steps[number].text
        say(
            msg(
                "{title}, step {number} of {count}. {text}",
                title=lesson.title,
                number=number + 1,
                count=len(lesson.steps),
                text=step,
            )
        )
        action("lesson back", msg("Back"), partial(open_step, current, key, number - 1), disabled=not number)
        if number + 1 < len(lesson.steps):
            action("lesson next", msg("Next"), partial(open_step, current, key, number + 1), type="primary")
        else:
            action(
                "lesson end",
                msg("End the lesson"),
                partial(setattr, current.pages, "lesson", None),
                type="primary",
            )
