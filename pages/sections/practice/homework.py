"""Homework: all the questions at once, with no hint and no answer, and a file to hand in."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from gainly.core.i18n.messages import msg
from gainly.core.render.tables import with_question_marks
from gainly.core.support.names import file_name_for
from gainly.core.teaching.conventions import conventions_of, goal_of
from gainly.core.teaching.exercises import Exercise
from gainly.core.teaching.hand_ins import NEEDS_A_NAME, Answer, hand_in, migrated_answers, questions_of
from gainly.core.teaching.marking import typed_number
from gainly.core.teaching.questions import Question
from gainly.core.workbench.classroom.course import served_course
from gainly.pages.controls.tables import rows_table
from gainly.pages.controls.text import caption, heading, notice, say
from gainly.pages.controls.widgets import action, bound_widget, choice_options
from gainly.pages.sections.practice.growing import leave_homework, practice_progress
from gainly.pages.views.downloads import download_after_rerun


def _show_question(
    number: int, question: Question, answer: Answer, on_answer: Callable[[Answer], None]
) -> None:
    """Show a question as a menu of its choices or, if it has none, as a field for a number."""
    key = f"homework {number}"
    label = msg("Question {number}: {text}", number=number, text=question.text)
    if question.choices:
        choices = choice_options(dict(enumerate(question.choices.values())))
        bound_widget(st.selectbox, key, label, answer, on_answer, placeholder=msg("Choose"), **choices)
    else:
        example = msg("such as 0.123")
        bound_widget(
            st.text_input, key, label, str(answer or ""), on_answer, placeholder=example, max_chars=40
        )


def show(exercise: Exercise) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(msg("Homework {number:d}", number=exercise.seed))
        action("leave homework", msg("Practise instead"), leave_homework)
    course = served_course()
    progress = practice_progress()
    solution, key = progress.resumed(exercise, course.secret if course else None)
    questions = questions_of(solution)
    # Entry 0 is the student's name, and entry n is the answer to question n.
    n_entries = len(questions) + 1
    stored = progress.moves(key)
    entries: list[Answer] = [entry if isinstance(entry, str | int) else None for entry in stored.moves]
    entries = (entries + [None] * n_entries)[:n_entries]
    if stored.is_format_1:
        entries[1:] = migrated_answers(questions, entries[1:])

    def save_entry(number: int, question: Question | None, value: Answer) -> None:
        if question and not question.choices and value:
            typed_number(str(value))  # This refuses text that is no number.
        entries[number] = value
        progress.keep(key, list(entries))

    say(goal_of(solution))
    table, form = st.columns([5, 6], gap="medium")
    with table:
        rows_table(with_question_marks(solution.run.table.frame()), height="content")
        for convention in conventions_of(exercise):
            caption(convention)
    with form:
        bound_widget(
            st.text_input,
            "student",
            msg("Your name"),
            str(entries[0] or ""),
            partial(save_entry, 0, None),
            max_chars=100,
        )
        for number, question in enumerate(questions, 1):
            _show_question(number, question, entries[number], partial(save_entry, number, question))
        caption(
            msg(
                "You have answered {done} of {count} questions.",
                done=sum(answer not in (None, "") for answer in entries[1:]),
                count=len(questions),
            )
        )
        name = str(entries[0] or "").strip()
        if not name:
            notice(NEEDS_A_NAME)
            return
        file_name = file_name_for(name, f"homework-{exercise.seed}.json")
        download_after_rerun(
            msg("Download the hand-in"),
            file_name,
            partial(hand_in, solution, name, entries[1:]),
            is_of_the_table=False,
        )
