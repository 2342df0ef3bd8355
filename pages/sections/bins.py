"""Cut a number column into bins: by dragging, by typing, or by a method."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from gainly.core import limits
from gainly.core.numbers import number_list, spelled
from gainly.core.preparing.features import Feature, effective_rule
from gainly.core.showing.mixes import Histogram, histogram
from gainly.core.showing.palette import class_colours, legend
from gainly.core.workbench.editing import Changes
from gainly.pages.components.mount import mount
from gainly.pages.parts.session import bench
from gainly.pages.parts.text import caption
from gainly.pages.parts.widgets import editing, worded
from gainly.pages.sections.column import with_keys

_WAYS = {
    "none": "None: the tree finds thresholds",
    "edges": "My own edges",
    "equal_width": "Equal width",
    "equal_frequency": "Equal frequency",
    "mdl": "As many as pay off (MDL)",
    "best": "Best: the highest gain",
}


def _with_edges(feature: Feature, edges: Sequence[float]) -> Changes:
    return with_keys(feature, edges=list(edges) or None, bins=None)


def _halving(bars: Histogram | None) -> list[float]:
    if bars is None:
        return [0.0]
    below = np.cumsum(bars.counts.sum(axis=1))
    return [float(f"{bars.bounds[1 + np.searchsorted(below, below[-1] / 2)]:.4g}")]


def _method(feature: Feature, bars: Histogram | None) -> None:
    run = bench().run
    bins = effective_rule(run.recipe, feature.name, feature.type).bins
    count = bins.count if bins else max(2, len(feature.values) or 4)

    def switch(way: str) -> Changes:
        if way in ("none", "edges"):
            return _with_edges(feature, () if way == "none" else feature.edges or _halving(bars))
        return with_keys(feature, edges=None, bins={"method": way, "count": count})

    way = bins.method if bins else "none" if feature.edges is None else "edges"
    with st.container(horizontal=True):
        about = "Learned edges come from the training rows alone. Moving one makes them your own."
        editing(st.selectbox, "Bins", way, switch, **worded(_WAYS), help=about)
        if bins and way != "mdl":
            editing(
                st.number_input,
                "How many",
                count,
                lambda new: with_keys(feature, bins={"method": way, "count": new}),
                min_value=2,
                max_value=limits.BINS.most,
                width=130,
            )
        editing(
            st.text_input,
            "Edges",
            ", ".join(map(spelled, feature.edges or ())),
            lambda text: _with_edges(feature, number_list(text)),
            placeholder="such as 20, 40, 60",
            help="A value on an edge belongs to the bin below it.",
        )


def show(feature: Feature) -> None:
    run = bench().run
    bars = histogram(run.fit, run.table, feature)
    _method(feature, bars)
    if bars is None:
        caption("No training row has a value in this column.")
        return

    def on_gesture(gesture: dict[str, Any]) -> None:
        if gesture["column"] == feature.name:
            bench().change(_with_edges(feature, gesture["edges"]))

    data = {
        "column": feature.name,
        "bounds": bars.bounds.tolist(),
        "counts": bars.counts.tolist(),
        "whole": bars.whole,
        "stretched": bars.stretched,
        "edges": feature.edges or (),
        "colours": class_colours(run.learned.classes),
        "legend": legend(run.learned.classes),
    }
    mount("bins", "edges", data, on_gesture)
    if bars.stretched:
        caption(
            "This column is skewed, so the axis is stretched where its values lie, "
            "and heights are logarithmic."
        )
