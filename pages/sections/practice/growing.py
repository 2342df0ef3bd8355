"""The student grows the tree, and Gainly checks each step."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np
import streamlit as st

from gainly.core.evaluation.run import Setup
from gainly.core.explain.rules import rule_at
from gainly.core.explain.working.formulas import typeset
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.models.predicting import shaped_frame
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.server.practice_progress import PracticeProgress, progress_key
from gainly.core.support.errors import GainlyError
from gainly.core.teaching.exercises import DEPTHS, PRACTISED, SUBJECT_NAMES, Exercise, solved
from gainly.core.teaching.practice import CAUSE, HINT, WORKED, Practice, check_practicable, practice_setup
from gainly.core.teaching.questions import Question, answer_text
from gainly.pages.controls.refusals import guarded, show_refusal
from gainly.pages.controls.tables import rows_table
from gainly.pages.controls.text import caption, escaped, heading, notice, say, success, warning
from gainly.pages.controls.widgets import action, bound, popover, worded
from gainly.pages.server.language import speak
from gainly.pages.server.session import autosave, workspace
from gainly.pages.views.tree import Look, tree_view

_ROOM = (560, 330)
_ANSWER = "answer"


@dataclass
class _Chosen:
    progress: PracticeProgress
    exercise: Exercise
    is_generated: bool = False
    under_way: tuple[object, Practice] | None = None


def _chosen() -> _Chosen:
    """This session's choices for practice. They start from the address, if that names an exercise."""
    if "practice" not in st.session_state:
        algorithm = st.query_params.get("algorithm", workspace().run.recipe.tree.algorithm)
        stored = autosave()
        usual = Exercise(algorithm=algorithm if algorithm in PRACTISED else "id3")
        chosen = st.session_state["practice"] = _Chosen(
            PracticeProgress(stored.storage if stored else None), usual
        )
        with workspace().trying():
            if "exercise" in st.query_params:
                chosen.exercise = Exercise.in_link(st.query_params.to_dict())
                chosen.is_generated = True
    return cast(_Chosen, st.session_state["practice"])


def _exercise() -> Exercise:
    return _chosen().exercise


def address() -> dict[str, str]:
    return _exercise().link if _chosen().is_generated else {"algorithm": _exercise().algorithm}


def _set(key: str, value: object) -> None:
    _chosen().exercise = Exercise.of(**_exercise().as_dict() | {key: value})


def choose_algorithm() -> str:
    names = worded({key: ALGORITHMS[key].name for key in PRACTISED})
    return bound(
        st.selectbox,
        "practised",
        msg("Algorithm"),
        _exercise().algorithm,
        partial(_set, "algorithm"),
        width=190,
        **names,
    )


def choose_exercise() -> Exercise:
    exercise = _exercise()
    bound(
        st.number_input,
        "exercise",
        msg("Exercise number"),
        exercise.seed,
        partial(_set, "seed"),
        min_value=0,
        max_value=2**32 - 1,
        width=160,
    )
    bound(
        st.selectbox,
        "exercise depth",
        msg("Depth"),
        exercise.depth,
        partial(_set, "depth"),
        options=DEPTHS,
        width=100,
    )
    bound(
        st.toggle,
        "disagree",
        msg("Gain and gain ratio disagree"),
        exercise.disagree,
        partial(_set, "disagree"),
    )
    subjects = worded(SUBJECT_NAMES)
    bound(
        st.selectbox,
        "subject",
        msg("Subject"),
        exercise.subject,
        partial(_set, "subject"),
        width=130,
        **subjects,
    )
    for key, label in (("numbers", msg("One column is a number")), ("missing", msg("Two cells are missing"))):
        bound(st.toggle, f"exercise {key}", label, getattr(exercise, key), partial(_set, key))
    return exercise


def homework_set() -> Exercise | None:
    """The exercise, if a teacher's link has set it as homework."""
    return _exercise() if _exercise().homework else None


def leave_homework() -> None:
    _set("homework", False)


def kept_progress() -> PracticeProgress:
    return _chosen().progress


def _table_to_practise() -> Setup | None:
    """Show the controls, and return the open table unless a generated exercise is wanted."""
    current = workspace()
    kept = _chosen()
    tables: dict[bool, Message | str] = {True: msg("A generated exercise")}
    with suppress(GainlyError):
        check_practicable(current.run)
        tables[False] = current.sample.title if current.sample else current.run.sheet.name
    is_generated = kept.is_generated = kept.is_generated or False not in tables
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = msg(
            "You can also practise on the table that is open, if it has up to 60 rows and 10 columns."
        )
        bound(
            st.selectbox,
            "practice table",
            msg("Table"),
            is_generated,
            partial(setattr, kept, "is_generated"),
            help=about,
            width=240,
            **worded(tables),
        )
        choose_algorithm()
        if is_generated:
            with popover("exercise options", msg("Exercise {number:d}", number=_exercise().seed)):
                choose_exercise()
            action("another", msg("Another exercise"), lambda: _set("seed", (_exercise().seed + 1) % 2**32))
        action("start over", msg("Start over"), _start_over)
    return None if is_generated else current.run.setup


def _start_over() -> None:
    kept = _chosen()
    kept.progress.keep(progress_key(kept.exercise, None if kept.is_generated else workspace().run.setup), [])
    kept.under_way = None


def _practice() -> Practice:
    """A generated table is in the visitor's language, so a change of language plays the moves again."""
    table = _table_to_practise()
    kept = _chosen()
    cache = workspace().cache
    key = progress_key(kept.exercise, table)
    if not kept.under_way or kept.under_way[0] != (key, speak()):
        setup = practice_setup(table or solved(kept.exercise).run.setup, kept.exercise.algorithm, cache)
        kept.under_way = (key, speak()), Practice(setup, cache, kept.progress.moves(key))
    kept.progress.keep(key, list(kept.under_way[1].moves))
    return kept.under_way[1]


def _ask(practice: Practice, question: Question) -> None:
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


def _feedback(practice: Practice, question: Question) -> None:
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
    say(sentences(msg("The answer is {answer}.", answer=answer_text(question)), question.reason))
    action("move on", msg("Next question"), practice.move_on, type="primary")


def _question(practice: Practice) -> None:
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
            place = (
                msg("You are at the node where {rule}.", rule=rule_at(working.model, working.node))
                if working.node
                else msg("You are at the root.")
            )
            say(sentences(place, question.so_far))
        heading(question.text)
        with st.container():
            if practice.wrong_answers < WORKED:
                _ask(practice, question)
        _feedback(practice, question)


def _rows(practice: Practice) -> None:
    result = practice.run
    working = practice.question and practice.question.working
    fit = result.fit
    whole = shaped_frame(result.table, list(result.model.by_name.values()))
    rows, weights = (
        working.table_rows() if working else (fit.dataset.rows[fit.growing], np.ones(len(fit.growing)))
    )
    frame = whole.iloc[rows].copy()
    if np.any(weights != 1):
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


def show() -> None:
    practice = _practice()
    left, right = st.columns([6, 5], gap="medium")
    question = practice.question
    grown = practice.run.fit.grown_model
    with left:
        _question(practice)
        model = replace(grown, tree=question.tree if question else practice.run.model.tree)
        working = question and question.working
        tree_view(
            model,
            Look("practice", _ROOM, selected=model.node_at(grown.path_to(working.node)) if working else None),
        )
    with right:
        _rows(practice)
