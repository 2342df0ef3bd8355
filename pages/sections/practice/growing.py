"""The student grows the tree, and Gainly checks each step."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import cast
from urllib.parse import parse_qsl, urlencode

import numpy as np
import streamlit as st

from gainly.core.evaluation.run import Setup
from gainly.core.explain.rules import rule_at
from gainly.core.explain.working.formulas import typeset
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.models.predicting import shaped_frame
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.render.tables import with_question_marks
from gainly.core.server.practice_progress import PracticeProgress, progress_key
from gainly.core.support.errors import GainlyError
from gainly.core.teaching.conventions import conventions_of
from gainly.core.teaching.exercises import (
    DEPTHS,
    PRACTICE_ALGORITHMS,
    SUBJECT_NAMES,
    Exercise,
)
from gainly.core.teaching.marking import MARKING_RULE
from gainly.core.teaching.practice import CAUSE, HINT, WORKED, Practice, check_practicable, practice_setup
from gainly.core.teaching.questions import Question, answer_text
from gainly.pages.controls.refusals import guarded, show_refusal
from gainly.pages.controls.tables import rows_table
from gainly.pages.controls.text import caption, escaped, heading, notice, say, success, warning
from gainly.pages.controls.widgets import action, bound_widget, choice_options, disclosure, popover
from gainly.pages.server.language import use_visitors_language
from gainly.pages.server.session import autosave, workspace
from gainly.pages.views.tree import Look, tree_view

_ROOM = (560, 330)  # width and height in pixels, until the browser reports its own
_ANSWER = "answer"  # the key of the field for a typed answer
_HOMEWORK_LEFT = "left"  # the parameter of the address that holds the link of homework which was left
_SEEDS = 2**32  # Exercise numbers run from 0 to one less than this.


@dataclass
class _PracticeState:
    """What one session has chosen to practise, and how far it has come."""

    progress: PracticeProgress
    exercise: Exercise
    is_generated: bool = False  # Otherwise the open table is practised on.
    homework_left: Exercise | None = None  # The student went from it to practise, and can go back.
    under_way: Practice | None = None
    under_way_for: tuple[str, str] | None = None  # the progress key and the language of `under_way`
    moves_key: str = ""  # under which the moves of `under_way` are stored


def _state() -> _PracticeState:
    """Give this session's choices for practice. They start from the address, if that names an exercise."""
    if "practice" not in st.session_state:
        algorithm = st.query_params.get("algorithm", workspace().run.recipe.tree.algorithm)
        stored = autosave()
        default_exercise = Exercise(algorithm=algorithm if algorithm in PRACTICE_ALGORITHMS else "id3")
        progress = PracticeProgress(stored.storage if stored else None)
        state = _PracticeState(progress, default_exercise)
        st.session_state["practice"] = state
        with workspace().trying():
            if "exercise" in st.query_params:
                state.exercise = Exercise.in_link(st.query_params.to_dict())
                state.is_generated = True
            if _HOMEWORK_LEFT in st.query_params:
                link = dict(parse_qsl(st.query_params[_HOMEWORK_LEFT]))
                state.homework_left = Exercise.in_link({"exercise": "", **link})
    return cast(_PracticeState, st.session_state["practice"])


def _exercise() -> Exercise:
    return _state().exercise


def address() -> dict[str, str]:
    """Give the query parameters that put the current exercise or algorithm into the page's address."""
    state = _state()
    parameters = state.exercise.link if state.is_generated else {"algorithm": state.exercise.algorithm}
    if state.homework_left:
        parameters[_HOMEWORK_LEFT] = urlencode(state.homework_left.link)
    return parameters


def _change_exercise(key: str, value: object) -> None:
    _state().exercise = Exercise.of(**_exercise().as_dict() | {key: value})


def choose_algorithm() -> str:
    names = choice_options({key: ALGORITHMS[key].name for key in PRACTICE_ALGORITHMS})
    return bound_widget(
        st.selectbox,
        "practised",
        msg("Algorithm"),
        _exercise().algorithm,
        partial(_change_exercise, "algorithm"),
        width=190,
        **names,
    )


def choose_exercise() -> Exercise:
    """Show the options of a generated exercise, and return the exercise that they describe."""
    exercise = _exercise()
    bound_widget(
        st.number_input,
        "exercise",
        msg("Exercise number"),
        exercise.seed,
        partial(_change_exercise, "seed"),
        min_value=0,
        max_value=_SEEDS - 1,
        width=160,
    )
    bound_widget(
        st.selectbox,
        "exercise depth",
        msg("Depth"),
        exercise.depth,
        partial(_change_exercise, "depth"),
        options=DEPTHS,
        width=100,
    )
    bound_widget(
        st.toggle,
        "disagree",
        msg("Gain and gain ratio disagree"),
        exercise.disagree,
        partial(_change_exercise, "disagree"),
    )
    subjects = choice_options(SUBJECT_NAMES)
    bound_widget(
        st.selectbox,
        "subject",
        msg("Subject"),
        exercise.subject,
        partial(_change_exercise, "subject"),
        width=130,
        **subjects,
    )
    for key, label in (("numbers", msg("One column is a number")), ("missing", msg("Two cells are missing"))):
        bound_widget(
            st.toggle, f"exercise {key}", label, getattr(exercise, key), partial(_change_exercise, key)
        )
    return exercise


def assigned_homework() -> Exercise | None:
    """Give the exercise if a teacher's link has set it as homework, or else None."""
    return _exercise() if _exercise().homework else None


def leave_homework() -> None:
    """Go from homework to practice on another table of the same kind."""
    _state().homework_left = _exercise()
    _change_exercise("homework", False)


def _return_to_homework() -> None:
    state = _state()
    state.exercise = state.homework_left or state.exercise
    state.homework_left = None
    state.is_generated = True


def practice_progress() -> PracticeProgress:
    return _state().progress


def _choose_table() -> Setup | None:
    """Show the controls for what to practise. Return the open table's setup, or None for a generated one."""
    current = workspace()
    state = _state()
    # The menu's options are the values of `is_generated`.
    tables: dict[bool, Message | str] = {True: msg("A generated exercise")}
    with suppress(GainlyError):
        check_practicable(current.run)
        tables[False] = current.sample.title if current.sample else current.run.sheet.name
    can_use_open_table = False in tables
    if not can_use_open_table:
        state.is_generated = True
    is_generated = state.is_generated
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = msg(
            "You can also practise on the table that is open, if it has up to 60 rows and 10 columns."
        )
        bound_widget(
            st.selectbox,
            "practice table",
            msg("Table"),
            is_generated,
            partial(setattr, state, "is_generated"),
            help=about,
            width=240,
            **choice_options(tables),
        )
        choose_algorithm()
        if is_generated:
            with popover("exercise options", msg("Exercise {number:d}", number=_exercise().seed)):
                choose_exercise()
            action(
                "another",
                msg("Another exercise"),
                lambda: _change_exercise("seed", (_exercise().seed + 1) % _SEEDS),
            )
        action("start over", msg("Start over"), _start_over)
        if state.homework_left:
            action("to homework", msg("Back to the homework"), _return_to_homework, type="primary")
    return None if is_generated else current.run.setup


def _start_over() -> None:
    state = _state()
    state.progress.keep(state.moves_key, [])
    state.under_way = None


def _current_practice() -> Practice:
    """Show the controls for what to practise, and return that practice, resumed from its stored moves.

    A generated table is in the visitor's language, so a change of language plays the moves again.
    """
    table = _choose_table()
    state = _state()
    cache = workspace().cache
    key = progress_key(state.exercise, table)
    language = use_visitors_language()
    if state.under_way is None or state.under_way_for != (key, language):
        state.moves_key = key
        if table is None:
            solved, state.moves_key = state.progress.resumed(state.exercise)
            table = solved.run.setup
        setup = practice_setup(table, state.exercise.algorithm, cache)
        state.under_way = Practice(setup, cache, *state.progress.moves(state.moves_key))
        state.under_way_for = (key, language)
    state.progress.keep(state.moves_key, list(state.under_way.moves))
    return state.under_way


def _show_answer_controls(practice: Practice, question: Question) -> None:
    """Show a button for each of the question's choices or, if it has none, a field for a number."""
    position = practice.position

    def answer(given: str) -> None:
        if practice.position == position:  # A second click must not answer the next question.
            practice.answer(given)

    if question.choices:
        with st.container(horizontal=True):
            for number, (key, label) in enumerate(question.choices.items()):
                action(f"choice {position} {number}", label, partial(answer, key))
        return
    with (
        st.form("answering", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input(
            escaped(msg("Your answer")),
            key=_ANSWER,
            placeholder=str(msg("such as 0.123")),
            width=200,
            autocomplete="off",
        )
        st.form_submit_button(
            escaped(msg("Check")),
            type="primary",
            on_click=guarded(lambda: answer(st.session_state[_ANSWER]), _ANSWER),
        )
    show_refusal(_ANSWER)
    caption(MARKING_RULE)


def _show_feedback(practice: Practice, question: Question) -> None:
    """Give more help with each wrong answer: the likely cause, then a hint, then the worked answer."""
    if practice.wrong_answers == CAUSE or practice.cause:
        warning(
            sentences(
                msg("That is not right yet."),
                practice.cause or msg("Count the rows again, and check each step."),
            )
        )
    if practice.wrong_answers >= HINT:
        notice(question.hint)
    if practice.wrong_answers < WORKED:
        label = msg("Show the working") if practice.wrong_answers >= HINT else msg("Give me a hint")
        action("help", label, practice.ask_for_help, type="tertiary", icon=":material/lightbulb:")
        return
    if question.formulas:
        st.latex(typeset(question.formulas))
    if question.choices:
        solution = msg("The answer is {answer:q}.", answer=answer_text(question))
    else:
        solution = msg("The answer is {answer}.", answer=answer_text(question))
    say(sentences(solution, question.reason))
    action("move on", msg("Next question"), practice.move_on, type="primary")


def _show_question(practice: Practice) -> None:
    """Confirm the last right answer, and show the next question or, at the end, the score."""
    with st.container():
        if last := practice.last:
            success(sentences(msg("Right: {answer}.", answer=answer_text(last)), last.reason))
    if (question := practice.question) is None:
        heading(msg("The tree is finished."))
        say(
            msg(
                "You answered {right} of {count} questions at the first try.",
                right=practice.right_at_once,
                count=practice.position,
            )
        )
        return
    with st.container(key="practice-question", border=True):
        if working := question.working:
            if working.node:
                place = msg("You are at the node where {rule}.", rule=rule_at(working.model, working.node))
            else:
                place = msg("You are at the root.")
            say(sentences(place, question.so_far))
        heading(question.text)
        with st.container():
            if practice.wrong_answers < WORKED:
                _show_answer_controls(practice, question)
        _show_feedback(practice, question)


def _show_rows(practice: Practice) -> None:
    """Show the rows at the question's node, or else all training rows, and any validation rows."""
    result = practice.run
    working = practice.question and practice.question.working
    fit = result.fit
    whole = with_question_marks(shaped_frame(result.table, list(result.model.by_name.values())))
    if working:
        rows, weights = working.table_rows()
    else:
        rows = fit.dataset.rows[fit.growing]
        weights = np.ones(len(fit.growing))
    frame = whole.iloc[rows]
    if np.any(weights != 1):
        frame = frame.copy()
        frame.insert(0, str(msg("weight")), weights.round(4), allow_duplicates=True)
    caption(
        msg("These rows reach the node. The class is {target:q}.", target=result.recipe.target)
        if working
        else msg("These are the training rows.")
    )
    rows_table(frame.sort_index(), height="content")
    if len(fit.validation):
        caption(msg("These are the validation rows."))
        rows_table(whole.iloc[fit.dataset.rows[fit.validation]], height="content")


def _offer_conventions(practice: Practice) -> None:
    """Fold away the rules by which this table's tree is grown, which matter most with missing values."""
    if not (fold := disclosure("conventions", msg("The rules of this exercise"))):
        return
    result = practice.run
    kind = Exercise(
        algorithm=_exercise().algorithm,
        numbers=any(feature.has_thresholds for feature in result.model.features),
        missing=bool(result.table.frame().isna().to_numpy().any()),
    )
    with fold:
        for convention in conventions_of(kind):
            say(convention)


def show() -> None:
    practice = _current_practice()
    left, right = st.columns([6, 5], gap="medium")
    question = practice.question
    grown = practice.run.fit.grown_model
    with left:
        _show_question(practice)
        model = replace(grown, tree=question.tree if question else practice.run.model.tree)
        working = question and question.working
        selected = model.node_at(grown.path_to(working.node)) if working else None
        tree_view(model, Look("practice", _ROOM, selected=selected))
    with right:
        _show_rows(practice)
        _offer_conventions(practice)
