"""Homework: all the questions at once, with no hint and no answer, and a file to hand in."""

from functools import partial

import streamlit as st

from gainly.core.export.sheets import goal_of
from gainly.core.i18n.messages import msg
from gainly.core.server.practice_progress import progress_key
from gainly.core.support.names import file_name_for
from gainly.core.teaching.exercises import Exercise, solved
from gainly.core.teaching.hand_ins import Answer, hand_in, questions_of
from gainly.core.teaching.practice import judged
from gainly.core.teaching.questions import Question
from gainly.core.workbench.course import served_course
from gainly.pages.controls.tables import rows_table
from gainly.pages.controls.text import caption, heading, say
from gainly.pages.controls.widgets import action, bound, worded
from gainly.pages.sections.practice.growing import kept_progress, leave_homework
from gainly.pages.views.downloads import download_after_rerun


def show(exercise: Exercise) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(msg("Homework {number:d}", number=exercise.seed))
        action("leave homework", msg("Practise instead"), leave_homework)
    course = served_course()
    progress = kept_progress()
    key = progress_key(exercise, None)
    made = solved(exercise, course.secret if course else None)
    questions = questions_of(made)
    # The student's name comes first.
    kept: list[Answer] = [entry if isinstance(entry, str | int) else None for entry in progress.moves(key)]
    kept = (kept + [None] * (len(questions) + 1))[: len(questions) + 1]

    def keep(place: int, question: Question | None, value: Answer) -> None:
        if question and not question.choices and value:
            judged(question, str(value))  # It refuses what is no number, and says nothing else.
        kept[place] = value
        progress.keep(key, list(kept))

    say(goal_of(made))
    table, form = st.columns([5, 6], gap="medium")
    with table:
        rows_table(made.run.table.frame(), height="content")
    with form:
        bound(
            st.text_input,
            "student",
            msg("Your name"),
            str(kept[0] or ""),
            partial(keep, 0, None),
            max_chars=100,
        )
        for place, question in enumerate(questions, 1):
            label = msg("Question {number}: {text}", number=place, text=question.text)
            on_value = partial(keep, place, question)
            if question.choices:
                choices = worded(dict(enumerate(question.choices.values())))
                bound(
                    st.selectbox,
                    f"homework {place}",
                    label,
                    kept[place],
                    on_value,
                    placeholder=msg("Choose"),
                    **choices,
                )
            else:
                bound(
                    st.text_input,
                    f"homework {place}",
                    label,
                    str(kept[place] or ""),
                    on_value,
                    placeholder=msg("such as 0.123"),
                    max_chars=40,
                )
        caption(
            msg(
                "You have answered {done} of {count} questions.",
                done=sum(answer not in (None, "") for answer in kept[1:]),
                count=len(questions),
            )
        )
        name = str(kept[0] or "")
        file_name = file_name_for(name, f"homework-{exercise.seed}.json")
        download_after_rerun(
            msg("Download the hand-in"),
            file_name,
            partial(hand_in, made, name, kept[1:]),
            is_of_the_table=False,
        )
