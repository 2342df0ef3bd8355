"""The three studies: a sweep of one threshold, learning curves, and the search for good settings."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from gainly.core.evaluation import studies
from gainly.core.evaluation.run import Run
from gainly.core.i18n.messages import Message, joined, leaves_phrase, msg, sentences
from gainly.core.recipe.parameters import SWEEPABLE, parameter_for
from gainly.core.support.typed_numbers import typed_numbers, written
from gainly.core.workbench.studies import Finished
from gainly.pages.controls.refusals import OnReading
from gainly.pages.controls.tables import chart
from gainly.pages.controls.text import caption, say
from gainly.pages.controls.widgets import action, remembered, worded
from gainly.pages.server.session import workspace
from gainly.pages.views.studies import RUN_AGAIN, adopt, figures_table, run_study

_SCORINGS = {
    5: msg("5 folds of the training rows"),
    10: msg("10 folds of the training rows"),
    0: msg("The test rows"),
}
_FEATURE_SETS, _NAMES_IN_A_LEGEND = 3, 4
_SPREAD = msg("A bar reaches one standard deviation each way.")


def _adoptable(key: str, finished: Finished, usual: int, settings: Mapping[int, Message]) -> None:
    """Show the charts, on which a click chooses a point, and the button that adopts it."""
    points, choices, figures = finished.study.points, workspace().pages.choices, finished.charts
    choice = f"point of {key} {id(finished)}"

    def on_select() -> None:
        for point in st.session_state[f"{key} 0"].selection.points[:1]:
            if key == "sweep" or point["curve_number"] == 0:
                choices[choice] = point["point_index"]

    for number, (figure, column) in enumerate(zip(figures, st.columns(len(figures)), strict=True)):
        with column:
            chart(
                figure,
                f"{key} {number}",
                **({} if number else {"on_select": on_select, "selection_mode": "points"}),
            )
    words = {
        number: msg(
            "{settings}: {score} with {leaves}",
            settings=described_as,
            score=finished.study.metric.write(points["test"].iloc[number]),
            leaves=leaves_phrase(round(points["leaves"].iloc[number])),
        )
        for number, described_as in settings.items()
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = msg("You can also click a point in the chart.")
        point = remembered(st.selectbox, choice, msg("Point"), usual, help=about, **worded(words))
        is_stale = not finished.suits(workspace().run.setup)
        about = RUN_AGAIN if is_stale else msg("Make these the current settings.")
        action("adopt", msg("Adopt"), partial(adopt, finished, point), help=about, disabled=is_stale)
    figures_table(key, finished.study)


def _setting(key: str, value: float) -> Message:
    return msg("{parameter} {value}", parameter=SWEEPABLE[key].label, value=value)


def _typing(key: str) -> OnReading:
    return lambda reading: workspace().pages.choices.update({key: reading})


def show_sweep() -> None:
    result, params = workspace().run, workspace().run.recipe.tree
    names = {key: parameter_for(key, params).label for key in SWEEPABLE if studies.can_be_swept(key, params)}
    with st.container(horizontal=True):
        key = remembered(st.selectbox, "swept", msg("Threshold"), "max_depth", **worded(names))
        values = remembered(st.text_input, f"values of {key}", msg("Values"), written(SWEEPABLE[key].sweep))
        about = msg("Choosing by the test rows makes their score too hopeful.")
        folds = remembered(st.selectbox, "score on", msg("Score on"), 5, help=about, **worded(_SCORINGS))
    finished = run_study(
        f"sweep of {key}",
        msg("Run the sweep"),
        "sweep",
        lambda workers: studies.sweep(result, key, typed_numbers(values), folds or None, workers),
        _typing(f"values of {key}"),
    )
    if finished:
        points = finished.study.points
        settings = {number: _setting(key, value) for number, value in enumerate(points[key])}
        _adoptable("sweep", finished, finished.study.best, settings)
        if points["test_sd"].notna().any():
            caption(_SPREAD)


def _feature_sets(result: Run) -> dict[str, list[str]]:
    names = [name for name in result.table.columns if name not in result.recipe.roles]
    sets = {}
    for number, column in enumerate(st.columns(_FEATURE_SETS), 1):
        with column:
            label = msg("Feature set {number}", number=number)
            empty = msg("The columns in use") if number == 1 else msg("Optional")
            chosen: list[str] = remembered(
                st.multiselect, f"feature set {number}", label, [], options=names, placeholder=empty
            )
        if chosen := chosen or [feature.name for feature in result.model.features if number == 1]:
            sets[", ".join(chosen) if len(chosen) <= _NAMES_IN_A_LEGEND else str(label)] = chosen
    return sets


def show_learning_curves() -> None:
    result = workspace().run
    sets = _feature_sets(result)
    with st.container(horizontal=True):
        shares = remembered(
            st.text_input, "training shares", msg("Training shares, in percent"), written(range(10, 100, 10))
        )
        about = msg("Each point is the mean of this many random draws.")
        shuffles = remembered(
            st.number_input,
            "shuffles",
            msg("Shuffles"),
            10,
            min_value=1,
            max_value=1000,
            width=160,
            help=about,
        )
    finished = run_study(
        "learning curves",
        msg("Draw the curves"),
        "learning",
        lambda workers: studies.learning_curves(
            result, sets, [share / 100 for share in typed_numbers(shares)], shuffles, workers
        ),
        _typing("training shares"),
    )
    if finished:
        chart(finished.charts[0], "learning")
        caption(_SPREAD)
        figures_table("learning-curves", finished.study)


def _searched(point: "pd.Series[float]") -> Message:
    return joined([_setting(key, point[key]) for key in SWEEPABLE if pd.notna(point.get(key))], msg(", "))


def show_suggestion() -> None:
    result = workspace().run
    fairness = (
        msg("You test on the same rows, so an adopted point's test score is a little too hopeful.")
        if result.test and len(result.test.folds) > 1
        else msg("The test rows play no part.")
    )
    caption(
        sentences(
            msg("This tries the algorithm's settings by cross-validation on the training rows."), fairness
        )
    )
    finished = run_study(
        "suggestion",
        msg("Search"),
        "suggestion",
        partial(studies.suggest, result),
    )
    if finished and (chosen := finished.study.chosen) is not None:
        points = finished.study.points
        point = points.iloc[chosen]
        say(
            msg(
                "Suggested: {settings}, for {leaves} and {score}. "
                "It is the smallest tree within one standard error of the best.",
                settings=_searched(point),
                leaves=leaves_phrase(int(point["leaves"])),
                score=finished.study.metric.write(point["test"]),
            )
        )
        by_size = np.argsort(points["leaves"].to_numpy(), kind="stable").tolist()
        _adoptable(
            "suggestion", finished, chosen, {number: _searched(points.iloc[number]) for number in by_size}
        )
