"""Charts of one tree: its splits, its curves and its errors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gainly.core.evaluation.diagnostics import Curves, Rates
from gainly.core.evaluation.scored import NumberPredictions
from gainly.core.explain.segments import Segments
from gainly.core.i18n.messages import Message, msg
from gainly.core.render.palette import ACCENT, NEUTRAL
from gainly.core.render.plotting import (
    SERIES,
    Chart,
    axis,
    escape_for_plotly,
    figure,
    labelled_axis,
    line_trace,
    share_axis,
)
from gainly.core.support.arrays import Flags, Floats
from gainly.core.values.notations import DURATIONS, DateNotation, Notation, as_datetime

_COLUMNS_CHARTED = 20
_MOST_POINTS = 2_000  # in a scatter plot, which draws a sample of any more
_MOST_MARKED_CUTS = 199  # With more cuts, the line of gains has no markers.


def bars(labels: Sequence[str], series: dict[Message, Sequence[float]], number_format: str = ".4f") -> Chart:
    """Chart one or two series as horizontal bars, with a row for each label."""
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": escape_for_plotly(name),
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
        "yaxis": labelled_axis(labels, autorange="reversed"),
        "xaxis": axis(range=[0, 1.2 * highest or 1], visible=False),
    }
    height_per_label = 10 + 16 * len(series)  # in pixels
    return figure(traces, 70 + len(labels) * height_per_label, showlegend=len(series) > 1, **axes)


def _pixel_frame(row: int, column: int, colour: str) -> dict[str, Any]:
    corners = {"y0": row - 0.5, "y1": row + 0.5, "x0": column - 0.5, "x1": column + 0.5}
    return {"type": "rect", "line": {"color": colour, "width": 3}, **corners}


def _dot(x: float, y: float, name: Message, symbol: str = "circle") -> dict[str, Any]:
    return line_trace(
        [x],
        [y],
        name,
        ACCENT,
        mode="markers",
        marker={"size": 15, "symbol": symbol, "color": ACCENT},
        hoverinfo="skip",
    )


def _legend_options(tree_rates: Rates | None) -> dict[str, Any]:
    """Give the layout options for the legend of a chart of curves.

    A chart with `tree_rates` stands beside a threshold's slider. It has one curve and little room, so it gets
    no legend.
    """
    if tree_rates:
        return {"showlegend": False, "margin": {"l": 10, "r": 10, "t": 6, "b": 10}}
    return {"showlegend": True}


def roc(
    by_class: dict[int, Curves],
    labels: Sequence[Message],
    colours: Sequence[str],
    tree_rates: Rates | None = None,
    height: int = 360,
) -> Chart:
    """Chart each class's ROC curve. With `tree_rates`, a dot marks where the tree stands."""
    chance = line_trace(
        [0, 1], [0, 1], msg("chance"), NEUTRAL, showlegend=False, line={"color": NEUTRAL, "dash": "dot"}
    )
    traces = [
        line_trace(
            curve.false_positive_rate,
            curve.recall,
            msg(
                "{label} (AUC {area:.3f}, KS {ks:.3f})",
                label=labels[k],
                area=curve.area_under_roc,
                ks=curve.ks,
            ),
            colours[k],
        )
        for k, curve in by_class.items()
    ]
    axes = {"xaxis": share_axis(msg("False positive rate")), "yaxis": share_axis(msg("True positive rate"))}
    if tree_rates:
        traces.append(_dot(tree_rates.false_positive_rate, tree_rates.recall, msg("this tree")))
    return figure([chance, *traces], height, **_legend_options(tree_rates), **axes)


def precision_recall(
    by_class: dict[int, Curves],
    labels: Sequence[Message],
    colours: Sequence[str],
    tree_rates: Rates | None = None,
    height: int = 360,
) -> Chart:
    """Chart each class's precision against its recall. With `tree_rates`, a dot marks the tree."""
    traces = [
        line_trace(
            curve.recall,
            curve.precision,
            msg("{label} (average {average:.3f})", label=labels[k], average=curve.average_precision),
            "",
        )
        | {"line": {"color": colours[k], "shape": "vh"}}
        for k, curve in by_class.items()
    ]
    axes = {"xaxis": share_axis(msg("Recall")), "yaxis": share_axis(msg("Precision"), range=[0, 1.03])}
    if tree_rates:
        traces.append(_dot(tree_rates.recall, tree_rates.precision, msg("this tree")))
    return figure(traces, height, **_legend_options(tree_rates), **axes)


def calibration(points: pd.DataFrame, label: Message) -> Chart:
    """Chart the actual against the predicted rates, with 95% intervals as error interval."""
    top = min(1.0, 1.15 * max(points["predicted"].max(), points["actual"].max())) or 1.0
    interval = {"array": points["high"] - points["actual"], "arrayminus": points["actual"] - points["low"]}
    options = {
        "mode": "markers",
        "marker": {"size": 10},
        "error_y": {**interval, "color": ACCENT, "thickness": 1, "width": 3},
        "hovertemplate": "%{x:.1%}: %{y:.1%}<extra></extra>",
    }
    traces = [
        line_trace([0, top], [0, top], label, "", line={"color": NEUTRAL, "dash": "dot"}, hoverinfo="skip"),
        line_trace(points["predicted"], points["actual"], label, ACCENT, **options),
    ]
    x_title = msg("Predicted chance of “{label}”", label=label)
    y_title = msg("Actual rate")
    return figure(
        traces,
        360,
        showlegend=False,
        xaxis=share_axis(x_title),
        yaxis=share_axis(y_title, range=[-0.03 * top, 1.03 * top]),
    )


def gain_by_threshold(cuts: pd.DataFrame, name: str, notation: Notation) -> Chart:
    """Chart the gain of each possible cut of a column. Cuts that leave too few rows are shown apart."""
    ticks = {
        "tickformat": ",",
        "tickprefix": escape_for_plotly(notation.prefix),
        "ticksuffix": escape_for_plotly(notation.suffix),
    }
    if isinstance(notation, DateNotation):
        cuts = cuts.assign(threshold=cuts["threshold"].map(as_datetime))
        ticks = {"tickformat": "%H:%M"} if notation.shows == "time" else {}
    if notation == DURATIONS:
        ticks["ticksuffix"] = " s"
    allowed = cuts[cuts["allowed"]]
    refused = cuts[~cuts["allowed"]]
    hover = {"hovertemplate": "%{x}: %{y:.4f}<extra></extra>"}
    traces = [
        line_trace(
            allowed["threshold"],
            allowed["gain"],
            msg("allowed"),
            ACCENT,
            mode="lines+markers" if len(cuts) <= _MOST_MARKED_CUTS else "lines",
            **hover,
        ),
        line_trace(
            refused["threshold"],
            refused["gain"],
            msg("too few rows on one side"),
            NEUTRAL,
            mode="markers",
            **hover,
        ),
    ]
    return figure(
        traces,
        260,
        xaxis=axis(msg("Cut point of {column}", column=name), **ticks),
        yaxis=axis(msg("Gain")),
        showlegend=len(refused) > 0,
    )


def picture(values: Floats, marked: tuple[int, int] | None, colours: str) -> Chart:
    """Chart an image in the Plotly colour scale `colours`, and frame the `marked` (row, column)."""
    shapes = [_pixel_frame(*marked, "#FF3B30")] if marked else []
    trace = {"type": "heatmap", "z": values, "colorscale": colours, "showscale": False}
    trace["hovertemplate"] = "(%{y}, %{x}): %{z:,.4g}<extra></extra>"
    axes = {
        "xaxis": {"visible": False},
        "yaxis": {"visible": False, "autorange": "reversed", "scaleanchor": "x"},
    }
    return figure([trace], 280, shapes=shapes, **axes)


def importance(weights: pd.DataFrame) -> Chart:
    """Chart the importance of the first columns in `weights` as bars."""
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
    """A scatter plot with a line from the lowest `x` to the highest, at the two heights of `reference`."""
    drawn = np.sort(np.random.RandomState(0).permutation(len(x))[:_MOST_POINTS])
    colours = ACCENT if marked is None else np.where(marked[drawn], SERIES[1], NEUTRAL).tolist()
    hover = {"hovertemplate": "%{x:,.4r}, %{y:,.4r}<extra></extra>"}
    traces = [
        line_trace(
            x[drawn],
            y[drawn],
            titles[1],
            ACCENT,
            mode="markers",
            marker={"size": 6, "opacity": 0.6, "color": colours},
            **hover,
        ),
        line_trace(
            [x.min(), x.max()],
            reference,
            titles[1],
            "",
            line={"color": NEUTRAL, "dash": "dot"},
            hoverinfo="skip",
        ),
    ]
    axes = {"xaxis": axis(titles[0], tickformat=",~r"), "yaxis": axis(titles[1], tickformat=",~r")}
    return figure(traces, height, showlegend=False, margin={"l": 10, "r": 10, "t": 6, "b": 10}, **axes)


def errors_charts(
    scored: NumberPredictions, height: int = 360, marked: Flags | None = None
) -> tuple[Chart, Chart]:
    """Chart predicted against actual values, and the residuals against the predictions.

    The rows that `marked` flags stand out in colour.
    """
    actual = scored.actual
    predicted = scored.predicted
    return (
        _scatter(
            actual, predicted, [actual.min(), actual.max()], (msg("Actual"), msg("Predicted")), height, marked
        ),
        _scatter(predicted, actual - predicted, [0, 0], (msg("Predicted"), msg("Residual")), height, marked),
    )


def gains_chart(segmentation: Segments) -> Chart | None:
    """The cumulative gains chart, or None if there is no single class to add up or numbers are negative."""
    model = segmentation.model
    hover = {"hovertemplate": "%{x:.1%}: %{y:.1%}<extra></extra>", "mode": "lines+markers"}
    training = segmentation.gains()
    if training is None:
        return None
    dotted = {"line": {"color": NEUTRAL, "dash": "dot"}, "hoverinfo": "skip"}
    traces = [
        line_trace([0, 1], [0, 1], msg("rows taken at random"), "", **dotted),
        line_trace(*training, msg("training"), NEUTRAL if segmentation.test else ACCENT, **hover),
    ]
    if segmentation.test and (test := segmentation.gains("test_")):
        traces.append(line_trace(*test, msg("test"), ACCENT, **hover))
    y_title = (
        msg("Share of the total {column}", column=model.target.title)
        if segmentation.label is None
        else msg("Share of all “{label}” rows", label=model.shown(segmentation.label))
    )
    return figure(
        traces,
        340,
        xaxis=share_axis(msg("Share of the rows, best segments first")),
        yaxis=share_axis(y_title),
    )
