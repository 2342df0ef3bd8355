"""The charts that go with a tree's purpose: its segments' rates, and what a level of sensitivity costs."""

from collections.abc import Sequence

import numpy as np

from gainly.core.evaluation.trade_off import Level
from gainly.core.explain.segments import Segments
from gainly.core.i18n.messages import msg
from gainly.core.render.palette import ACCENT, NEUTRAL, rate_colour
from gainly.core.render.plotting import SERIES, Chart, figure, labelled_axis, line_trace, share_axis
from gainly.core.values.numbers import exact_percent

_TIGHT_MARGIN = {"l": 10, "r": 10, "t": 8, "b": 4}
_MOST_LABELLED_SEGMENTS = 14
_SMALL_RATE = 0.2  # If no rate is higher, the labels get a decimal.


def trade_off_chart(levels: Sequence[Level], chosen: Level, height: int) -> Chart:
    """Chart the false alarms of each level as a bar. A bar carries its level, for a click to choose."""
    by_share = {level.at_least: level for level in (*levels, chosen)}
    ordered = sorted(by_share.values())
    bars = {
        "type": "bar",
        "y": [level.false_alarms for level in ordered],
        "customdata": [[level.at_least] for level in ordered],
        "marker": {"color": [ACCENT if level == chosen else NEUTRAL for level in ordered]},
        "texttemplate": "%{y:.0%}",
        "textposition": "outside",
        "textfont": {"size": 14},
        "cliponaxis": False,
        "hoverinfo": "none",
    }
    return figure(
        [bars],
        height,
        margin=_TIGHT_MARGIN,
        xaxis=labelled_axis(
            [exact_percent(level.at_least) for level in ordered], msg("Share of the cases to catch")
        ),
        yaxis=share_axis(
            msg("False alarms"), range=[0, 1.2], showticklabels=False, showgrid=False, fixedrange=True
        ),
        hovermode="x",  # A click anywhere above a bar chooses it, however short the bar is.
    )


def segment_rates_chart(segmentation: Segments, height: int) -> Chart:
    """Chart each segment's training rate as a bar, and its test rate as a dot with a 95% interval."""
    table = segmentation.table
    rates = table["rate"].to_numpy()
    places = np.arange(len(table))
    label = segmentation.label or 0
    colours = [rate_colour(segmentation.model, label, rate) for rate in rates]
    traces = [{"type": "bar", "y": rates.tolist(), "marker": {"color": colours}, "hoverinfo": "skip"}]
    if segmentation.test:
        tested = table["test_rate"]
        reach = {"array": table["test_high"] - tested, "arrayminus": tested - table["test_low"]}
        options = {
            "mode": "markers",
            "marker": {"size": 8, "line": {"color": "white", "width": 1}},
            "error_y": {**reach, "color": SERIES[2], "thickness": 1.5, "width": 3},
            "hovertemplate": "%{y:.1%}<extra></extra>",
        }
        traces.append(line_trace(places, tested, msg("test"), SERIES[2], **options))
    digits = 0 if rates.max() > _SMALL_RATE else 1
    labels = [f"{rate:.{digits}%}" for rate in rates] if len(rates) <= _MOST_LABELLED_SEGMENTS else []
    return figure(
        traces,
        height,
        margin=_TIGHT_MARGIN,
        showlegend=False,
        xaxis=labelled_axis(labels) | {"tickfont": {"size": 12}, "tickangle": 0 if not digits else None},
        yaxis=share_axis(msg("Rate"), rangemode="tozero", fixedrange=True),
    )
