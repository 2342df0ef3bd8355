"""How big should the tree be? One chart of the score against size, with one recommendation."""

from functools import partial

import streamlit as st

from gainly.core.evaluation import studies
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.sequence import pruning_sequence
from gainly.core.evaluation.sizes import size_against_accuracy
from gainly.core.i18n.messages import msg, sentences
from gainly.core.recipe.parameters import SWEEPABLE, parameter_for
from gainly.core.support.typed_numbers import typed_numbers, written
from gainly.core.workbench.studies import Finished
from gainly.pages.controls.tables import chart
from gainly.pages.controls.text import caption, say
from gainly.pages.controls.widgets import action, disclosure, remembered, worded
from gainly.pages.server.session import workspace
from gainly.pages.views.studies import (
    RUN_AGAIN,
    SPREAD,
    adopt,
    clickable_chart,
    figures_table,
    run_study,
    typing_into,
)

_TRIALS = {
    "suggestion": msg("This algorithm at many sizes"),
    "sizes": msg("Every algorithm at many sizes"),
    "sequence": msg("The pruning sequence (cp)"),
    "sweep": msg("Values of one setting"),
}
_SCORINGS = {
    5: msg("5 folds of the training rows"),
    10: msg("10 folds of the training rows"),
    0: msg("The test rows"),
}
_START = msg("Find the best size")
_MOST_POINTS = 300


def _sweep(result: Run) -> Finished | None:
    params = result.recipe.tree
    names = {key: parameter_for(key, params).label for key in SWEEPABLE if studies.can_be_swept(key, params)}
    with st.container(horizontal=True):
        key = remembered(st.selectbox, "swept", msg("Setting"), "max_depth", **worded(names))
        values = remembered(st.text_input, f"values of {key}", msg("Values"), written(SWEEPABLE[key].sweep))
        about = msg("Choosing by the test rows makes their score too hopeful.")
        folds = remembered(st.selectbox, "score on", msg("Score on"), 5, help=about, **worded(_SCORINGS))
    return run_study(
        f"sweep of {key}",
        _START,
        "sweep",
        lambda workers: studies.sweep(result, key, typed_numbers(values), folds or None, workers),
        typing_into(f"values of {key}"),
    )


def _finished(result: Run, trial: str) -> Finished | None:
    if trial == "sweep":
        return _sweep(result)
    fairness = (
        msg("You test on the same rows, so an adopted point's test score is a little too hopeful.")
        if result.test and len(result.test.folds) > 1
        else msg("The test rows play no part.")
    )
    about = msg("Gainly grows trees of many sizes, and scores them by cross-validation on the training rows.")
    caption(sentences(about, fairness))
    if trial == "sizes":
        return run_study("sizes", _START, "sizes", partial(size_against_accuracy, result))
    if trial == "sequence":
        return run_study("sequence", _START, "sequence", partial(pruning_sequence, result))
    return run_study("suggestion", _START, "suggestion", partial(studies.suggest, result))


def _choice_key(finished: Finished) -> str:
    return f"point of {id(finished)}"


def _show_choice(finished: Finished) -> None:
    choices = workspace().pages.choices
    key = _choice_key(finished)
    point = workspace().pages.choice(key, finished.recommended)
    is_stale = not finished.suits(workspace().run.setup)
    with st.container(horizontal=True, vertical_alignment="center"):
        if point == finished.recommended:
            say(finished.recommendation)
        else:
            say(msg("You chose {point}.", point=finished.point_words(point)))
        about = RUN_AGAIN if is_stale else msg("Make these the current settings.")
        action(
            "adopt",
            msg("Adopt"),
            partial(adopt, finished, point),
            help=about,
            disabled=is_stale,
            type="primary",
        )
    clickable_chart(finished.charts[0], "size chart", lambda position: choices.update({key: position}))


def _details(finished: Finished) -> None:
    key = _choice_key(finished)
    points = finished.study.points
    listed = {*range(min(len(points), _MOST_POINTS)), finished.recommended, workspace().pages.choice(key, 0)}
    words = {position: finished.point_words(position) for position in sorted(listed)}
    about = msg("You can also click a point in the chart.")
    remembered(st.selectbox, key, msg("Point"), finished.recommended, help=about, **worded(words))
    for figure in finished.charts[1:]:
        chart(figure, "leaves chart")
        caption(SPREAD)
    figures_table(finished.kind, finished.study)


def show() -> None:
    result = workspace().run
    trials = {key: name for key, name in _TRIALS.items() if key != "sequence" or result.fit.learner.prunes}
    trial = workspace().pages.choice("what to try", "suggestion")
    with st.container():
        if finished := _finished(result, trial if trial in trials else "suggestion"):
            _show_choice(finished)
    if more := disclosure("more of the size", msg("Other things to try, and the figures")):
        with more:
            remembered(st.selectbox, "what to try", msg("What to try"), "suggestion", **worded(trials))
            if finished:
                _details(finished)
