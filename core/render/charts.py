"""Plotly figures. Plotly reads labels as a kind of HTML, so users' text is escaped and placed by position."""

import html
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from gainly.core.evaluation.metrics import Curves, Rates
from gainly.core.evaluation.scored import NumberPredictions
from gainly.core.evaluation.studies import Study
from gainly.core.render.palette import ACCENT, NEUTRAL, class_colour
from gainly.core.support.arrays import Flags, Floats
from gainly.core.support.messages import Message, msg
from gainly.core.support.numbers import shown

Chart: TypeAlias = go.Figure
_COLUMNS_CHARTED, _MOST_POINTS = 20, 2_000
_SERIES = (ACCENT, "#B45309", "#6F5FC6", "#BE185D", "#4D7C0F", "#0369A1")


def plain(text: Message | str) -> str:
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def _chart(traces: Sequence[dict[str, Any]], height: int, **layout: Any) -> Chart:
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0}
    margin = {"l": 10, "r": 10, "t": 30, "b": 10}
    return go.Figure(
        list(traces),
        {
            "height": height,
            "margin": margin,
            "legend": legend,
            "template": "none",
            "font": {"size": 13},
            **layout,
        },
    )


def _axis(title: Message | None = None, **options: Any) -> dict[str, Any]:
    return {"title": {"text": title and plain(title)}, "automargin": True, "zeroline": False, **options}


def _labelled_axis(
    labels: Sequence[Message | str], title: Message | None = None, **options: Any
) -> dict[str, Any]:
    ticks: dict[str, Any] = {
        "tickvals": list(range(len(labels))),
        "ticktext": [plain(label) for label in labels],
    }
    ticks["tickfont"] = {"size": 14 if len(labels) <= 12 else 12}
    return _axis(title, showgrid=False, fixedrange=True, **ticks, **options)


def bars(labels: Sequence[str], series: dict[Message, Sequence[float]], number_format: str = ".4f") -> Chart:
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": plain(name),
            "x": list(values),
            "marker": {"color": colour},
            "texttemplate": f"%{{x:{number_format}}}",
            "textposition": "outside",
            "cliponaxis": False,
            "hoverinfo": "skip",
        }
        for (name, values), colour in zip(series.items(), (ACCENT, NEUTRAL), strict=False)
    ]
    highest = max((value for values in series.values() for value in values), default=0)
    axes = {
        "yaxis": _labelled_axis(labels, autorange="reversed"),
        "xaxis": _axis(range=[0, 1.2 * highest or 1], visible=False),
    }
    return _chart(traces, 70 + len(labels) * (10 + 16 * len(series)), showlegend=len(series) > 1, **axes)


def _frame(row: int, column: int, colour: str) -> dict[str, Any]:
    corners = {"y0": row - 0.5, "y1": row + 0.5, "x0": column - 0.5, "x1": column + 0.5}
    return {"type": "rect", "line": {"color": colour, "width": 3}, **corners}


def _line(x: Any, y: Any, name: Message, colour: str, **options: Any) -> dict[str, Any]:
    return {
        "type": "scatter",
        "x": list(x),
        "y": list(y),
        "name": plain(name),
        "mode": "lines",
        "line": {"color": colour},
    } | options


def _share_axis(title: Message, **options: Any) -> dict[str, Any]:
    return _axis(title, tickformat=".1~%", **options)


def _measure_axis(study: Study) -> dict[str, Any]:
    return _axis(study.measure.name, tickformat=study.measure.specification)


def _dot(x: float, y: float, name: Message, symbol: str = "circle") -> dict[str, Any]:
    return _line(
        [x],
        [y],
        name,
        ACCENT,
        mode="markers",
        marker={"size": 15, "symbol": symbol, "color": ACCENT},
        hoverinfo="skip",
    )


def _legend_unless(now: Rates | None) -> dict[str, Any]:
    """Beside a threshold's slider there is one curve, and little room."""
    return (
        {"showlegend": False, "margin": {"l": 10, "r": 10, "t": 6, "b": 10}} if now else {"showlegend": True}
    )


def roc(
    by_class: dict[int, Curves], labels: Sequence[Message], now: Rates | None = None, height: int = 360
) -> Chart:
    chance = _line(
        [0, 1], [0, 1], msg("chance"), NEUTRAL, showlegend=False, line={"color": NEUTRAL, "dash": "dot"}
    )
    traces = [
        _line(
            curve.false_positive_rate,
            curve.recall,
            msg("{label} (area {area:.3f})", label=labels[k], area=curve.area_under_roc),
            class_colour(k),
        )
        for k, curve in by_class.items()
    ]
    axes = {"xaxis": _share_axis(msg("False positive rate")), "yaxis": _share_axis(msg("True positive rate"))}
    traces += [_dot(now.false_positive_rate, now.recall, msg("this tree"))] if now else []
    return _chart([chance, *traces], height, **_legend_unless(now), **axes)


def precision_recall(
    by_class: dict[int, Curves], labels: Sequence[Message], now: Rates | None = None, height: int = 360
) -> Chart:
    traces = [
        _line(
            curve.recall,
            curve.precision,
            msg("{label} (average {average:.3f})", label=labels[k], average=curve.average_precision),
            "",
        )
        | {"line": {"color": class_colour(k), "shape": "vh"}}
        for k, curve in by_class.items()
    ]
    axes = {"xaxis": _share_axis(msg("Recall")), "yaxis": _share_axis(msg("Precision"), range=[0, 1.03])}
    traces += [_dot(now.recall, now.precision, msg("this tree"))] if now else []
    return _chart(traces, height, **_legend_unless(now), **axes)


def gain_by_threshold(cuts: pd.DataFrame, name: str) -> Chart:
    allowed, barred = cuts[cuts["allowed"]], cuts[~cuts["allowed"]]
    hover = {"hovertemplate": "%{x:,}: %{y:.4f}<extra></extra>"}
    traces = [
        _line(
            allowed["threshold"],
            allowed["gain"],
            msg("allowed"),
            ACCENT,
            mode="lines+markers" if len(cuts) < 200 else "lines",
            **hover,
        ),
        _line(
            barred["threshold"],
            barred["gain"],
            msg("too few rows on one side"),
            NEUTRAL,
            mode="markers",
            **hover,
        ),
    ]
    return _chart(
        traces,
        260,
        xaxis=_axis(msg("Threshold of {column}", column=name), tickformat=","),
        yaxis=_axis(msg("Gain")),
        showlegend=bool(len(barred)),
    )


def picture(values: Floats, marked: tuple[int, int] | None, colours: str) -> Chart:
    """An image, with a frame round one pixel."""
    shapes = [_frame(*marked, "#FF3B30")] if marked else []
    trace = {"type": "heatmap", "z": values, "colorscale": colours, "showscale": False}
    trace["hovertemplate"] = "(%{y}, %{x}): %{z:,.4g}<extra></extra>"
    axes = {
        "xaxis": {"visible": False},
        "yaxis": {"visible": False, "autorange": "reversed", "scaleanchor": "x"},
    }
    return _chart([trace], 280, shapes=shapes, **axes)


def _with_spread(x: Any, points: pd.DataFrame, measure: str, name: Message, colour: str) -> dict[str, Any]:
    spread = {"array": points[f"{measure}_sd"].tolist(), "color": colour, "thickness": 1, "width": 4}
    return _line(x, points[measure], name, colour, mode="lines+markers", error_y=spread, marker={"size": 9})


def sweep_charts(study: Study, title: Message) -> tuple[Chart, Chart]:
    """Accuracy and size. The values are spaced evenly, as they are seldom chosen evenly."""
    points = study.points
    x, axis = range(len(points)), _labelled_axis([shown(value) for value in points.iloc[:, 0]], title)
    accuracy = [
        _with_spread(x, points, "train", msg("training"), NEUTRAL),
        _with_spread(x, points, "test", msg("test"), ACCENT),
    ]
    return (
        _chart(accuracy, 340, xaxis=axis, yaxis=_measure_axis(study)),
        _chart(
            [_with_spread(x, points, "leaves", msg("leaves"), ACCENT)],
            340,
            xaxis=axis,
            yaxis=_axis(msg("Leaves"), tickformat=",", rangemode="tozero"),
        ),
    )


def learning_chart(study: Study) -> Chart:
    traces = []
    for position, (name, points) in enumerate(study.points.groupby("features", sort=False)):
        colour = _SERIES[position % len(_SERIES)]
        traces.append(
            _with_spread(points["share"], points, "test", msg("{features}: test", features=name), colour)
        )
        traces.append(
            _line(
                points["share"],
                points["train"],
                msg("{features}: training", features=name),
                colour,
                line={"color": colour, "dash": "dot"},
            )
        )
    return _chart(
        traces,
        400,
        xaxis=_share_axis(msg("Share of the rows trained on")),
        yaxis=_measure_axis(study),
    )


def suggestion_chart(study: Study, leaves_now: int | None = None) -> Chart:
    """The score against the size. A sequence of subtrees, which has its training score too, is joined up."""
    points = study.points
    is_sequence = "train" in points
    best, chosen = points.iloc[study.best], points[points["suggested"]]
    floor, span = (
        best["test"] - study.measure.sign * best["test_se"],
        [points["leaves"].min(), points["leaves"].max()],
    )
    hover = {"hovertemplate": f"%{{x:,}}: %{{y:{study.measure.specification}}}<extra></extra>"}
    traces = [
        _line(
            points["leaves"],
            points["test"],
            msg("cross-validated") if is_sequence else msg("settings tried"),
            _SERIES[1] if is_sequence else NEUTRAL,
            mode="lines+markers" if is_sequence else "markers",
            marker={"size": 8},
            **hover,
        ),
        _line(
            span,
            [floor, floor],
            msg("one standard error from the best"),
            "",
            line={"color": ACCENT, "dash": "dot"},
        ),
        _line(
            chosen["leaves"],
            chosen["test"],
            msg("suggested"),
            ACCENT,
            mode="markers",
            marker={"size": 17, "symbol": "star"},
            hoverinfo="skip",
        ),
    ]
    traces += (
        [_line(points["leaves"], points["train"], msg("training"), NEUTRAL, **hover)] if is_sequence else []
    )
    return _chart(
        traces,
        340,
        shapes=[
            {
                "type": "line",
                "x0": leaves_now,
                "x1": leaves_now,
                "yref": "paper",
                "y0": 0,
                "y1": 1,
                "line": {"color": NEUTRAL, "width": 1},
            }
        ]
        if leaves_now
        else [],
        xaxis=_axis(
            msg("Leaves"),
            type="log",
            tickformat=",",
            tickvals=[step * 10**power for power in range(7) for step in (1, 2, 5)],
        ),
        yaxis=_measure_axis(study),
    )


def importance(weights: pd.DataFrame) -> Chart:
    top = weights.head(_COLUMNS_CHARTED)
    return bars(top["column"].tolist(), {msg("importance"): top["importance"].tolist()}, ".1%")


def _scatter(
    x: Floats,
    y: Floats,
    reference: Sequence[float],
    titles: tuple[Message, Message],
    height: int,
    marked: Flags | None,
) -> Chart:
    """With a line from the lowest `x` to the highest, which ends at the two heights of `reference`."""
    drawn = np.sort(np.random.RandomState(0).permutation(len(x))[:_MOST_POINTS])
    colours = ACCENT if marked is None else np.where(marked[drawn], _SERIES[1], NEUTRAL).tolist()
    hover = {"hovertemplate": "%{x:,.4r}, %{y:,.4r}<extra></extra>"}
    traces = [
        _line(
            x[drawn],
            y[drawn],
            titles[1],
            ACCENT,
            mode="markers",
            marker={"size": 6, "opacity": 0.6, "color": colours},
            **hover,
        ),
        _line(
            [x.min(), x.max()],
            reference,
            titles[1],
            "",
            line={"color": NEUTRAL, "dash": "dot"},
            hoverinfo="skip",
        ),
    ]
    axes = {"xaxis": _axis(titles[0], tickformat=",~r"), "yaxis": _axis(titles[1], tickformat=",~r")}
    return _chart(traces, height, showlegend=False, margin={"l": 10, "r": 10, "t": 6, "b": 10}, **axes)


def errors_charts(
    scored: NumberPredictions, height: int = 360, marked: Flags | None = None
) -> tuple[Chart, Chart]:
    """Predicted against actual, and the residuals against the predictions."""
    actual, predicted = scored.actual, scored.predicted
    return (
        _scatter(
            actual, predicted, [actual.min(), actual.max()], (msg("Actual"), msg("Predicted")), height, marked
        ),
        _scatter(predicted, actual - predicted, [0, 0], (msg("Predicted"), msg("Residual")), height, marked),
    )
