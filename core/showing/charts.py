"""Plotly figures. Plotly reads labels as a kind of HTML, so users' text is escaped and placed by position."""

import html
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from gainly.core.arrays import Floats, Ints
from gainly.core.scoring.metrics import Curves
from gainly.core.scoring.studies import Study
from gainly.core.showing.palette import ACCENT, NEUTRAL, class_colour, reading_order

Chart: TypeAlias = go.Figure
_CELLS_WITH_NUMBERS = 30
_CELLS_TO_CLICK = 60
_SERIES = (ACCENT, "#B45309", "#6F5FC6", "#BE185D", "#4D7C0F", "#0369A1")
_SHADES = [[0, "rgba(20,160,145,0.04)"], [1, "rgba(20,160,145,0.85)"]]


def plain(text: str) -> str:
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def _chart(traces: Sequence[dict[str, Any]], height: int, **layout: Any) -> Chart:
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0}
    margin = {"l": 10, "r": 10, "t": 30, "b": 10}
    return go.Figure(
        list(traces), {"height": height, "margin": margin, "legend": legend, "template": "none", **layout}
    )


def _axis(title: str | None = None, **options: Any) -> dict[str, Any]:
    return {"title": {"text": title and plain(title)}, "automargin": True, "zeroline": False, **options}


def _labelled_axis(labels: Sequence[str], title: str | None = None, **options: Any) -> dict[str, Any]:
    ticks: dict[str, Any] = {
        "tickvals": list(range(len(labels))),
        "ticktext": [plain(label) for label in labels],
    }
    ticks["tickfont"] = {"size": 14 if len(labels) <= 12 else 12}
    return _axis(title, showgrid=False, fixedrange=True, **ticks, **options)


def bars(labels: Sequence[str], series: dict[str, Sequence[float]], number_format: str = ".4f") -> Chart:
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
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


def _cells(matrix: Ints, shares: Floats | None, labels: Sequence[str], size: float) -> dict[str, Any]:
    """A heatmap cannot be selected, so unseen markers lie on it and carry its numbers."""
    n, counts = len(labels), matrix.ravel().tolist()
    actual, predicted = (own.tolist() for own in np.divmod(np.arange(n * n), n))
    numbers = [f"{c:,}" for c in counts] if shares is None else [f"{s:.{int(n <= 6)}%}" for s in shares.flat]
    cells = zip(actual, predicted, counts, strict=True)
    return {
        "type": "scatter",
        "x": predicted,
        "y": actual,
        "text": [number if count or n <= 6 else "" for number, count in zip(numbers, counts, strict=True)],
        "hovertext": [f"{plain(labels[a])} predicted as {plain(labels[p])}: {c:,}" for a, p, c in cells],
        "hoverinfo": "text",
        "mode": "markers+text" if n <= _CELLS_WITH_NUMBERS else "markers",
        "marker": {"symbol": "square", "size": size, "color": "rgba(0,0,0,0)"},
        "textfont": {"size": 22 if n <= 3 else 14 if n <= 12 else 10},
        "unselected": {"marker": {"opacity": 1}},
    }


def confusion_matrix(
    matrix: Ints, labels: Sequence[str], as_shares: bool, chosen: tuple[int, int] | None = None
) -> Chart:
    """In the labels' reading order, and shaded by the share of each actual class."""
    order = reading_order(labels)
    matrix, labels = matrix[np.ix_(order, order)], [labels[own] for own in order]
    n, side = len(labels), min(760, max(330, 110 + 34 * len(labels)))
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    shading = {
        "type": "heatmap",
        "z": shares,
        "zmin": 0,
        "zmax": 1,
        "colorscale": _SHADES,
        "showscale": False,
    }
    traces = [shading | {"xgap": 2, "ygap": 2, "hoverinfo": "skip"}]
    if n <= _CELLS_TO_CLICK:
        traces.append(_cells(matrix, shares if as_shares else None, labels, (side - 110) / n))
    return _chart(
        traces,
        side,
        xaxis=_labelled_axis(labels, "Predicted", side="top", range=[-0.5, n - 0.5], ticks=""),
        yaxis=_labelled_axis(labels, "Actual", range=[n - 0.5, -0.5], ticks=""),
        shapes=[_frame(order.index(chosen[0]), order.index(chosen[1]), "#D55E00")] if chosen else [],
        showlegend=False,
    )


def _line(x: Any, y: Any, name: str, colour: str, **options: Any) -> dict[str, Any]:
    return {
        "type": "scatter",
        "x": list(x),
        "y": list(y),
        "name": plain(name),
        "mode": "lines",
        "line": {"color": colour},
    } | options


def roc(by_class: dict[int, Curves], labels: Sequence[str]) -> Chart:
    chance = _line(
        [0, 1], [0, 1], "chance", NEUTRAL, showlegend=False, line={"color": NEUTRAL, "dash": "dot"}
    )
    traces = [
        _line(
            own.false_positive_rate,
            own.recall,
            f"{labels[k]} (area {own.area_under_roc:.3f})",
            class_colour(k),
        )
        for k, own in by_class.items()
    ]
    return _chart(
        [chance, *traces],
        360,
        showlegend=True,
        xaxis=_axis("False positive rate"),
        yaxis=_axis("True positive rate"),
    )


def precision_recall(by_class: dict[int, Curves], labels: Sequence[str]) -> Chart:
    traces = [
        _line(own.recall, own.precision, f"{labels[k]} (average {own.average_precision:.3f})", "")
        | {"line": {"color": class_colour(k), "shape": "vh"}}
        for k, own in by_class.items()
    ]
    return _chart(
        traces, 360, showlegend=True, xaxis=_axis("Recall"), yaxis=_axis("Precision", range=[0, 1.03])
    )


def gain_by_threshold(cuts: pd.DataFrame, name: str) -> Chart:
    allowed, barred = cuts[cuts["allowed"]], cuts[~cuts["allowed"]]
    hover = {"hovertemplate": "%{x}: gain %{y:.4f}<extra></extra>"}
    traces = [
        _line(
            allowed["threshold"],
            allowed["gain"],
            "allowed",
            ACCENT,
            mode="lines+markers" if len(cuts) < 200 else "lines",
            **hover,
        ),
        _line(
            barred["threshold"], barred["gain"], "too few rows on one side", NEUTRAL, mode="markers", **hover
        ),
    ]
    return _chart(
        traces, 260, xaxis=_axis(f"Threshold of {name}"), yaxis=_axis("Gain"), showlegend=bool(len(barred))
    )


def picture(values: Floats, marked: tuple[int, int] | None, colours: str) -> Chart:
    """An image, with a frame round one pixel."""
    shapes = [_frame(*marked, "#FF3B30")] if marked else []
    trace = {"type": "heatmap", "z": values, "colorscale": colours, "showscale": False}
    trace["hovertemplate"] = "row %{y}, column %{x}: %{z:.4g}<extra></extra>"
    axes = {
        "xaxis": {"visible": False},
        "yaxis": {"visible": False, "autorange": "reversed", "scaleanchor": "x"},
    }
    return _chart([trace], 280, shapes=shapes, **axes)


def _with_spread(x: Any, points: pd.DataFrame, measure: str, name: str, colour: str) -> dict[str, Any]:
    spread = {"array": points[f"{measure}_sd"].tolist(), "color": colour, "thickness": 1, "width": 4}
    return _line(x, points[measure], name, colour, mode="lines+markers", error_y=spread, marker={"size": 9})


def sweep_charts(study: Study, title: str) -> tuple[Chart, Chart]:
    """Accuracy and size. The values are spaced evenly, as they are seldom chosen evenly."""
    points = study.points
    x, axis = range(len(points)), _labelled_axis([f"{value:g}" for value in points.iloc[:, 0]], title)
    accuracy = [
        _with_spread(x, points, "train", "training", NEUTRAL),
        _with_spread(x, points, "test", "test", ACCENT),
    ]
    return (
        _chart(accuracy, 340, xaxis=axis, yaxis=_axis("Accuracy", tickformat=".1%")),
        _chart(
            [_with_spread(x, points, "leaves", "leaves", ACCENT)],
            340,
            xaxis=axis,
            yaxis=_axis("Leaves", rangemode="tozero"),
        ),
    )


def learning_chart(study: Study) -> Chart:
    traces = []
    for position, (name, points) in enumerate(study.points.groupby("features", sort=False)):
        colour = _SERIES[position % len(_SERIES)]
        traces.append(_with_spread(points["share"], points, "test", f"{name}: test", colour))
        traces.append(
            _line(
                points["share"],
                points["train"],
                f"{name}: training",
                colour,
                line={"color": colour, "dash": "dot"},
            )
        )
    return _chart(
        traces,
        400,
        xaxis=_axis("Share of the rows trained on", tickformat=".0%"),
        yaxis=_axis("Accuracy", tickformat=".1%"),
    )


def suggestion_chart(study: Study) -> Chart:
    points = study.points
    best, chosen = points.iloc[int(points["test"].argmax())], points[points["suggested"]]
    floor, span = best["test"] - best["test_se"], [points["leaves"].min(), points["leaves"].max()]
    hover = {"hovertemplate": "%{x} leaves: %{y:.2%}<extra></extra>"}
    traces = [
        _line(
            points["leaves"],
            points["test"],
            "settings tried",
            NEUTRAL,
            mode="markers",
            marker={"size": 8},
            **hover,
        ),
        _line(
            span,
            [floor, floor],
            "one standard error below the best",
            "",
            line={"color": ACCENT, "dash": "dot"},
        ),
        _line(
            chosen["leaves"],
            chosen["test"],
            "suggested",
            ACCENT,
            mode="markers",
            marker={"size": 17, "symbol": "star"},
            hoverinfo="skip",
        ),
    ]
    return _chart(
        traces,
        380,
        xaxis=_axis(
            "Leaves", type="log", tickvals=[step * 10**power for power in range(7) for step in (1, 2, 5)]
        ),
        yaxis=_axis("Cross-validated accuracy", tickformat=".1%"),
    )
