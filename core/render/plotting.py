"""What all charts share. Plotly reads labels as HTML, so users' text is escaped and placed by position."""

import html
from collections.abc import Sequence
from typing import Any, TypeAlias

import plotly.graph_objects as go

from gainly.core.i18n.messages import Message
from gainly.core.render.palette import ACCENT

Chart: TypeAlias = go.Figure
# The colours for the series of a chart.
SERIES = (ACCENT, "#B45309", "#6F5FC6", "#BE185D", "#4D7C0F", "#0369A1")


def escape_for_plotly(text: Message | str) -> str:
    """Escape text so that Plotly shows it as it is, and not as HTML, TeX or a template."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def figure(traces: Sequence[dict[str, Any]], height: int, **layout: Any) -> Chart:
    """Make a chart in Gainly's style. `height` is in pixels, and `layout` overrides Plotly's layout."""
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0, "font": {"size": 13}}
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


def _with_fonts_scaled(node: Any, factor: float, is_font: bool = False) -> Any:
    """Copy a part of a chart's description, with the size of every font in it multiplied."""
    if not isinstance(node, dict):
        return node
    scaled = {key: _with_fonts_scaled(value, factor, key.endswith("font")) for key, value in node.items()}
    if is_font and "size" in scaled:
        scaled["size"] *= factor
    return scaled


def with_larger_text(chart: Chart, factor: float) -> Chart:
    """Copy a chart with all its text enlarged, for a projector."""
    traces = [_with_fonts_scaled(trace.to_plotly_json(), factor) for trace in chart.data]
    return go.Figure(traces, _with_fonts_scaled(chart.layout.to_plotly_json(), factor))


def axis(title: Message | None = None, **options: Any) -> dict[str, Any]:
    lettering = {
        "title": {"text": title and escape_for_plotly(title), "font": {"size": 13}},
        "tickfont": {"size": 12},
    }
    return {**lettering, "automargin": True, "zeroline": False, **options}


def labelled_axis(
    labels: Sequence[Message | str], title: Message | None = None, **options: Any
) -> dict[str, Any]:
    """Make an axis that shows the labels at the positions 0, 1, 2 and so on."""
    ticks: dict[str, Any] = {
        "tickvals": list(range(len(labels))),
        "ticktext": [escape_for_plotly(label) for label in labels],
    }
    ticks["tickfont"] = {"size": 14 if len(labels) <= 12 else 12}
    return axis(title, showgrid=False, fixedrange=True, **ticks, **options)


def line_trace(x: Any, y: Any, name: Message, colour: str, **options: Any) -> dict[str, Any]:
    """Make a line through points. `options` override any key, so `mode` can turn it into markers."""
    return {
        "type": "scatter",
        "x": list(x),
        "y": list(y),
        "name": escape_for_plotly(name),
        "mode": "lines",
        "line": {"color": colour},
    } | options


def share_axis(title: Message, **options: Any) -> dict[str, Any]:
    """Make an axis that shows shares from 0 to 1 as percentages."""
    return axis(title, tickformat=".1~%", **options)
