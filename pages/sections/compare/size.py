"""How big should the tree be? One chart of the score against size, with one recommendation."""

from functools import partial

import streamlit as st

from gainly.core.evaluation import studies
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.sequence import pruning_sequence
from gainly.core.evaluation.sizes import size_against_accuracy
from gainly.core.i18n.messages import msg, sentences
from gainly.core.recipe.parameters import SWEEPABLE, parameter_for
from gainly.core.support.typed_numbers import numbers_as_typed, typed_numbers
from gainly.core.workbench.studies import FinishedStudy
from gainly.pages.controls.tables import chart
from gainly.pages.controls.text import caption, say
from gainly.pages.controls.widgets import action, choice_options, disclosure, remembered_widget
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

_STUDIES = {
    "suggestion": msg("This algorithm at many sizes"),
    "sizes": msg("Every algorithm at many sizes"),
    "sequence": msg("The pruning sequence (cp)"),
    "sweep": msg("Values of one setting"),
}
# What a sweep can score on, by the number of folds.
_SCORINGS = {
    5: msg("5 folds of the training rows"),
    10: msg("10 folds of the training rows"),
    0: msg("The test rows"),
}
_START_LABEL = msg("Find the best size")
_MOST_POINTS = 300  # in the menu of a study's points


def _offer_sweep(result: Run) -> FinishedStudy | None:
    """Show the controls for trying values of one setting. Return that setting's last finished study."""
    params = result.recipe.tree
    names = {key: parameter_for(key, params).label for key in SWEEPABLE if studies.can_be_swept(key, params)}
    with st.container(horizontal=True):
        key = remembered_widget(st.selectbox, "swept", msg("Setting"), "max_depth", **choice_options(names))
        values = remembered_widget(
            st.text_input, f"values of {key}", msg("Values"), numbers_as_typed(SWEEPABLE[key].sweep)
        )
        about = msg("Choosing by the test rows makes their score too hopeful.")
        folds = remembered_widget(
            st.selectbox, "score on", msg("Score on"), 5, help=about, **choice_options(_SCORINGS)
        )
    return run_study(
        f"sweep of {key}",
        _START_LABEL,
        "sweep",
        lambda workers: studies.sweep(result, key, typed_numbers(values), folds or None, workers),
        typing_into(f"values of {key}"),
    )


def _offer_study(result: Run, kind: str) -> FinishedStudy | None:
    """Show the button that starts a kind of study in `_STUDIES`. Return the last one that finished."""
    if kind == "sweep":
        return _offer_sweep(result)
    if result.test and len(result.test.folds) > 1:
        fairness = msg("You test on the same rows, so an adopted point's test score is a little too hopeful.")
    else:
        fairness = msg("The test rows play no part.")
    about = msg("Gainly grows trees of many sizes, and scores them by cross-validation on the training rows.")
    caption(sentences(about, fairness))
    if kind == "sizes":
        return run_study("sizes", _START_LABEL, "sizes", partial(size_against_accuracy, result))
    if kind == "sequence":
        return run_study("sequence", _START_LABEL, "sequence", partial(pruning_sequence, result))
    return run_study("suggestion", _START_LABEL, "suggestion", partial(studies.suggest, result))


def _chosen_point_key(finished: FinishedStudy) -> str:
    """Give the key in `PageState.choices` of a study's chosen point. Each finished study has its own."""
    return f"point of {id(finished)}"


def _show_chosen_point(finished: FinishedStudy) -> None:
    """Show the recommended or chosen point, a button to adopt it, and the chart to choose another in."""
    choices = workspace().pages.choices
    key = _chosen_point_key(finished)
    point = workspace().pages.choice(key, finished.recommended)
    is_stale = not finished.is_current_for(workspace().run.setup)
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
    clickable_chart(finished.charts[0], "size chart", lambda position: choices.update({key: int(position)}))


def _show_details(finished: FinishedStudy) -> None:
    """Show a menu of the study's points, its other charts and its figures."""
    key = _chosen_point_key(finished)
    points = finished.study.points
    first_points = range(min(len(points), _MOST_POINTS))
    listed = {*first_points, finished.recommended, workspace().pages.choice(key, 0)}
    words = {position: finished.point_words(position) for position in sorted(listed)}
    about = msg("You can also click a point in the chart.")
    remembered_widget(
        st.selectbox, key, msg("Point"), finished.recommended, help=about, **choice_options(words)
    )
    for figure in finished.charts[1:]:
        chart(figure, "leaves chart")
        caption(SPREAD)
    figures_table(finished.kind, finished.study)


def show() -> None:
    result = workspace().run
    has_sequence = result.fit.learner.prunes and not result.recipe.sensitivity
    offered = {key: name for key, name in _STUDIES.items() if key != "sequence" or has_sequence}
    kind = workspace().pages.choice("what to try", "suggestion")
    if kind not in offered:
        kind = "suggestion"
    with st.container():
        finished = _offer_study(result, kind)
        if finished:
            _show_chosen_point(finished)
    if more := disclosure("more of the size", msg("Other things to try, and the figures")):
        with more:
            remembered_widget(
                st.selectbox, "what to try", msg("What to try"), "suggestion", **choice_options(offered)
            )
            if finished:
                _show_details(finished)
