"""Charts of many trees."""

from itertools import cycle
from typing import Any

import pandas as pd

from gainly.core.evaluation.studies import Study
from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.render.palette import ACCENT, NEUTRAL
from gainly.core.render.plotting import SERIES, Chart, axis, figure, labelled_axis, line_trace, share_axis
from gainly.core.values.numbers import shown

_STAR = {"mode": "markers", "marker": {"size": 20, "symbol": "star", "color": SERIES[3]}, "hoverinfo": "skip"}


def _measure_axis(study: Study) -> dict[str, Any]:
    return axis(study.metric.name, tickformat=study.metric.specification)


def _trace_with_error_bars(
    x: Any, points: pd.DataFrame, measure: str, name: Message, colour: str
) -> dict[str, Any]:
    """Make the line of one column of `points`, with bars of one standard deviation."""
    spread = {"array": points[f"{measure}_sd"].tolist(), "color": colour, "thickness": 1, "width": 4}
    return line_trace(
        x, points[measure], name, colour, mode="lines+markers", error_y=spread, marker={"size": 9}
    )


def sweep_charts(study: Study, title: Message) -> tuple[Chart, Chart]:
    """Chart the score, and the number of leaves, against a swept setting.

    The swept values are spaced evenly, as they are seldom chosen evenly.
    """
    points = study.points
    x = range(len(points))
    x_axis = labelled_axis([shown(value) for value in points.iloc[:, 0]], title)
    score_traces = [
        _trace_with_error_bars(x, points, "train", msg("training"), NEUTRAL),
        _trace_with_error_bars(x, points, "test", msg("test"), ACCENT)
        | {"customdata": [[position] for position in x]},
        line_trace([study.best], [points["test"].iloc[study.best]], msg("suggested"), SERIES[3], **_STAR),
    ]
    return (
        figure(score_traces, 340, xaxis=x_axis, yaxis=_measure_axis(study)),
        figure(
            [_trace_with_error_bars(x, points, "leaves", msg("leaves"), ACCENT)],
            340,
            xaxis=x_axis,
            yaxis=axis(msg("Leaves"), tickformat=",", rangemode="tozero"),
        ),
    )


def learning_chart(study: Study) -> Chart:
    """Chart the test and training scores against the share of the rows trained on."""
    traces = []
    for position, (name, points) in enumerate(study.points.groupby("features", sort=False)):
        colour = SERIES[position % len(SERIES)]
        traces.append(
            _trace_with_error_bars(
                points["share"], points, "test", msg("{features}: test", features=name), colour
            )
        )
        traces.append(
            line_trace(
                points["share"],
                points["train"],
                msg("{features}: training", features=name),
                colour,
                line={"color": colour, "dash": "dot"},
            )
        )
    return figure(
        traces,
        400,
        xaxis=share_axis(msg("Share of the rows trained on")),
        yaxis=_measure_axis(study),
    )


def _hover(study: Study) -> dict[str, str]:
    return {
        "hovertemplate": f"%{{x:,}}: %{{y:{study.metric.specification}}}<extra>%{{fullData.name}}</extra>"
    }


def _score_by_leaves_chart(study: Study, traces: list[dict[str, Any]], height: int) -> Chart:
    """Chart the score against the number of leaves, and mark the choice by one standard error."""
    points = study.points
    best = points.iloc[study.best]
    chosen = points[points["suggested"]]
    one_error_worse = best["test"] - study.metric.sign * best["test_se"]
    span = [points["leaves"].min(), points["leaves"].max()]
    dotted = {"color": NEUTRAL, "dash": "dot"}
    marks = [
        line_trace(
            span,
            [one_error_worse] * 2,
            msg("one standard error from the best"),
            "",
            line=dotted,
            hoverinfo="skip",
        ),
        line_trace(chosen["leaves"], chosen["test"], msg("suggested"), SERIES[3], **_STAR),
    ]
    ticks = [step * 10**power for power in range(7) for step in (1, 2, 5)]
    return figure(
        [*traces, *marks],
        height,
        xaxis=axis(msg("Leaves"), type="log", tickformat=",", tickvals=ticks),
        yaxis=_measure_axis(study),
    )


def _clickable_trace(
    study: Study, points: pd.DataFrame, name: Message, colour: str, mode: str
) -> dict[str, Any]:
    """A trace in which each point carries its position in the study, so that a click can identify it."""
    options = {"mode": mode, "marker": {"size": 9}, "customdata": [[position] for position in points.index]}
    return line_trace(points["leaves"], points["test"], name, colour, **options, **_hover(study))


def suggestion_chart(study: Study) -> Chart:
    """Chart the score of each setting that was tried against its number of leaves."""
    tried = _clickable_trace(study, study.points, msg("settings tried"), ACCENT, "markers")
    return _score_by_leaves_chart(study, [tried], 340)


def sequence_chart(study: Study) -> Chart:
    """Chart the cross-validated and training scores of a sequence of trees against their leaves."""
    points = study.points
    traces = [
        _clickable_trace(study, points, msg("cross-validated"), ACCENT, "lines+markers"),
        line_trace(points["leaves"], points["train"], msg("training"), NEUTRAL, hoverinfo="skip"),
    ]
    return _score_by_leaves_chart(study, traces, 340)


def sizes_chart(study: Study) -> Chart:
    """Chart the score against the number of leaves, with a line for each algorithm."""
    colours = dict(
        zip(ALGORITHMS, cycle((NEUTRAL, SERIES[5], SERIES[2], SERIES[1], ACCENT, SERIES[3])), strict=False)
    )
    traces = [
        _clickable_trace(
            study, points.sort_values("leaves"), ALGORITHMS[str(key)].name, colours[str(key)], "lines+markers"
        )
        for key, points in study.points.groupby("algorithm", sort=False)
    ]
    return _score_by_leaves_chart(study, traces, 380)
