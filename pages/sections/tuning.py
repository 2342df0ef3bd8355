"""The three studies: a sweep of one threshold, learning curves, and the search for good settings."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from gainly.core.errors import counted
from gainly.core.numbers import number_list, spelled
from gainly.core.scoring import studies
from gainly.core.showing import charts
from gainly.pages.parts.session import bench
from gainly.pages.parts.studies import Finished, run_study
from gainly.pages.parts.tables import chart, table, table_downloads
from gainly.pages.parts.text import caption
from gainly.pages.parts.widgets import changing, remembered, worded

_THRESHOLDS = {
    "max_depth": "Maximum depth",
    "purity": "Purity",
    "min_gain": "Minimum gain",
    "min_leaf": "Minimum leaf",
    "confidence": "Confidence",
    "alpha": "Alpha",
}
_SCORINGS = {5: "5 folds of the training rows", 10: "10 folds of the training rows", 0: "The test rows"}
_SHARES = ("train", "train_sd", "test", "test_sd", "test_se", "share")


def _figures(stem: str, finished: Finished) -> None:
    points = finished.study.points
    with st.expander("The figures"):
        table(
            points.round({"leaves": 1, "leaves_sd": 1, "nodes": 1, "nodes_sd": 1}),
            shares=[n for n in _SHARES if n in points],
            exact=True,
        )
    table_downloads(stem, points)


def _adoptable(
    key: str, finished: Finished, usual: int, describe: Callable[["pd.Series[float]"], str]
) -> None:
    """The charts, on which a click chooses a point, and the button that adopts it."""
    points, view = finished.study.points, bench().view
    choice = f"point of {key} {id(finished)}"

    def on_select() -> None:
        for point in st.session_state[f"{key} 0"].selection.points[:1]:
            if key == "sweep" or point["curve_number"] == 0:
                view[choice] = point["point_index"]

    for number, (figure, column) in enumerate(
        zip(finished.charts, st.columns(len(finished.charts)), strict=True)
    ):
        with column:
            chart(
                figure,
                f"{key} {number}",
                **({} if number else {"on_select": on_select, "selection_mode": "points"}),
            )
    ordered = points.sort_values("leaves", kind="stable") if key == "suggestion" else points
    words = {
        number: f"{describe(point)}: {point['test']:.1%} with {point['leaves']:,.0f} leaves"
        for number, point in ordered.iterrows()
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        point = remembered(
            st.selectbox, "Point", usual, key=choice, **worded(words), help="Or click one in the chart."
        )
        changing("Adopt", lambda: finished.study.changes[point], help="Make these the current settings.")
    _figures(key, finished)


def show_sweep() -> None:
    run = bench().run
    with st.container(horizontal=True):
        key = remembered(st.selectbox, "Threshold", "max_depth", **worded(_THRESHOLDS))
        values = remembered(
            st.text_input, "Values", ", ".join(map(spelled, studies.SWEEPS[key])), key=f"values of {key}"
        )
        about = "Choosing by the test rows makes their score too hopeful."
        folds = remembered(st.selectbox, "Score on", 5, **worded(_SCORINGS), help=about)
    finished = run_study(
        "Run the sweep",
        f"Sweep of {_THRESHOLDS[key].lower()}",
        lambda workers: studies.sweep(run, key, number_list(values), folds or None, workers),
        lambda study: charts.sweep_charts(study, _THRESHOLDS[key]),
    )
    if finished:
        swept, best = str(finished.study.points.columns[0]), int(finished.study.points["test"].argmax())
        _adoptable("sweep", finished, best, lambda point: f"{_THRESHOLDS[swept]} {point[swept]:g}")
        if finished.study.points["test_sd"].notna().any():
            caption("A bar reaches one standard deviation each way, over the folds.")


def show_learning_curves() -> None:
    run = bench().run
    names = [name for name in run.table.columns if name != run.recipe.target]
    in_use = [feature.name for feature in run.learned.features]
    sets: dict[str, list[str]] = {}
    for number, column in enumerate(st.columns(3), 1):
        with column:
            empty = "The columns in use" if number == 1 else "Optional"
            chosen: list[str] = remembered(
                st.multiselect, f"Feature set {number}", [], options=names, placeholder=empty
            )
        if chosen := chosen or (in_use if number == 1 else []):
            sets[", ".join(chosen) if len(chosen) <= 4 else f"Set {number} ({len(chosen)} columns)"] = chosen
    with st.container(horizontal=True):
        shares = remembered(
            st.text_input, "Training shares, in percent", "10, 20, 30, 40, 50, 60, 70, 80, 90"
        )
        about = "Each point is the mean of this many random draws."
        shuffles = remembered(
            st.number_input, "Shuffles", 10, min_value=1, max_value=1000, width=160, help=about
        )
    finished = run_study(
        "Draw the curves",
        "Learning curves",
        lambda workers: studies.learning_curves(
            run, sets, [own / 100 for own in number_list(shares)], shuffles, workers
        ),
        lambda study: [charts.learning_chart(study)],
    )
    if finished:
        chart(finished.charts[0], "learning")
        caption("A bar reaches one standard deviation each way.")
        _figures("learning-curves", finished)


def _settings(point: "pd.Series[float]") -> str:
    pruning = (
        f"confidence {point['confidence']:g}" if pd.isna(point["alpha"]) else f"alpha {point['alpha']:g}"
    )
    return f"Minimum leaf {point['min_leaf']:g}, {pruning}"


def show_suggestion() -> None:
    run = bench().run
    fairness = (
        "You test on the same rows, so an adopted point's test accuracy is a little too hopeful."
        if run.test and len(run.test.batches) > 1
        else "The test rows play no part."
    )
    caption(f"Tries minimum leaves and prunings by cross-validation on the training rows. {fairness}")
    finished = run_study(
        "Search",
        "Accuracy against size",
        lambda workers: studies.suggest(run, workers),
        lambda study: [charts.suggestion_chart(study)],
    )
    if finished and (chosen := finished.study.chosen) is not None:
        point = finished.study.points.iloc[chosen]
        st.text(
            f"Suggested: {_settings(point).lower()}, "
            f"for {counted(int(point['leaves']), 'leaf', 'leaves')} and "
            f"{point['test']:.1%}. It is the smallest tree within one standard error of the best."
        )
        _adoptable("suggestion", finished, chosen, _settings)
