"""Exercises for a class: a link to one, different sheets to print or import, and the marking of hand-ins."""

import hmac
from functools import partial

import streamlit as st

from gainly.core.export.sheets import answer_key, answers_table, exercise_sheets, moodle_quiz
from gainly.core.export.spreadsheet import to_csv
from gainly.core.i18n.messages import msg, plural
from gainly.core.reading.source import Source
from gainly.core.render.tables import with_question_marks
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.teaching.exercises import Exercise, different_exercises, generate_exercise
from gainly.core.teaching.hand_ins import MARKS_HEADINGS, mark_hand_ins
from gainly.core.workbench.classroom.course import SECRET_FILE, served_course
from gainly.pages.controls.tables import narrow_table, rows_table
from gainly.pages.controls.text import caption, escaped, heading, say, warning
from gainly.pages.controls.widgets import bound_widget, remembered_widget
from gainly.pages.frame.sharing import show_link
from gainly.pages.sections.practice.growing import choose_algorithm, choose_exercise
from gainly.pages.server.language import use_visitors_language
from gainly.pages.server.session import showing_progress, workspace
from gainly.pages.server.visit import visit
from gainly.pages.views.downloads import download


def _offer_sheets(exercise: Exercise, secret: str | None) -> None:
    """Make different exercises like this one on request, and offer them with their answers as files."""
    memo = workspace().pages.results.sheets
    most = limits.EXERCISES.most
    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = remembered_widget(
            st.number_input, "sheets", msg("Sheets"), 30, min_value=1, max_value=most, width=150
        )
        memo_key = exercise, count, use_visitors_language()
        if st.button(escaped(msg("Make the sheets")), key="make sheets", type="primary"):
            with showing_progress(0) as progress:
                memo.get(memo_key, lambda: different_exercises(exercise, count, progress, secret))
    if exercises := memo.result_for(memo_key):
        offer = partial(download, is_of_the_table=False)
        with st.container(horizontal=True):
            offer(
                plural("{count} sheet", "{count} sheets", count),
                "sheets.html",
                partial(exercise_sheets, exercises),
            )
            offer(msg("Answer key"), "answer-key.html", partial(answer_key, exercises))
            offer(msg("Moodle quiz"), "moodle.xml", partial(moodle_quiz, exercises))
            offer(msg("Answers as CSV"), "answers.csv", lambda: to_csv(answers_table(exercises)))
        caption(
            msg("Open a file in the browser, and print it. Each sheet has a page and a table of its own.")
        )


def _mark_hand_ins(secret: str) -> None:
    """Take the students' hand-in files, and show their marks."""
    heading(msg("Mark the hand-ins"))
    uploads = (
        st.file_uploader(escaped(msg("Hand-in files")), accept_multiple_files=True, key="hand-ins") or ()
    )
    # An upload that was cancelled comes as a record without bytes.
    files = [Source(file.name, file.getvalue()) for file in uploads if hasattr(file, "getvalue")]
    if files:
        marks, problems = mark_hand_ins(files, secret)
        for problem in problems:
            warning(problem)
        with st.container(key="marks"):
            narrow_table(marks.astype(str), {key: str(words) for key, words in MARKS_HEADINGS.items()})
        download(msg("Marks"), "marks.csv", partial(to_csv, marks), is_of_the_table=False)


def _ask_for_the_secret(secret: str) -> None:
    def unlock(typed: str) -> None:
        if not hmac.compare_digest(typed.strip().encode(errors="replace"), secret.encode()):
            raise GainlyError(msg("That is not the course's secret."))
        visit().is_teacher = True

    say(
        msg(
            "Homework and its keys are for the teacher. The secret is in the course's folder, in {file}.",
            file=SECRET_FILE,
        )
    )
    bound_widget(st.text_input, "secret", msg("The course's secret"), "", unlock, type="password", width=320)


def show() -> None:
    """Show the teacher's tools. If the served course has a secret, ask for it first."""
    course = served_course()
    secret = course.secret if course else None
    if secret and not visit().is_teacher:
        _ask_for_the_secret(secret)
        return
    if course:
        for problem in course.problems:
            warning(problem)
        if not course.is_checked:
            caption(msg("Gainly is still checking the course's files. Any that is bad will be named here."))
    say(
        msg(
            "Each number gives a small table with a clean answer: no ties, and a tree of the depth that "
            "you choose."
        )
    )
    if not secret:
        caption(
            msg(
                "Anyone can make these keys. For homework that is handed in and marked, serve a course "
                "with a secret."
            )
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choose_algorithm()
        exercise = choose_exercise().model_copy(update={"homework": bool(secret)})
    left, right = st.columns(2, gap="medium")
    with left:
        rows = generate_exercise(exercise, secret).run.table.frame()
        rows_table(with_question_marks(rows), height="content")
    with right:
        heading(msg("Print different ones"))
        _offer_sheets(exercise, secret)
        heading(msg("Share this one"))
        show_link(exercise.link)
    if secret:
        _mark_hand_ins(secret)
