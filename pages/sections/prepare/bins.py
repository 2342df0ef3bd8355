"""Cut a number column into bins: by dragging, by typing, or by a method."""

from functools import partial
from typing import Any

import streamlit as st

from gainly.core.explain.columns.histograms import Histogram, histogram
from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.preparing.features import NumberFeature
from gainly.core.reading.column_types import DATE, DURATION
from gainly.core.recipe.fields import Changes
from gainly.core.render.palette import colours_of
from gainly.core.support import limits
from gainly.core.support.lazy import kept_with
from gainly.core.support.typed_numbers import numbers_as_typed, typed_numbers
from gainly.core.workbench.edits.bins import (
    BIN_METHODS,
    bin_methods,
    constraining_bins,
    moving_edges,
    with_bins,
    with_edges,
)
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.values import keeping_missing
from gainly.pages.components.mount import Gesture, mount
from gainly.pages.controls.refusals import is_refused, show_refusal
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import Widget, choice_options, recipe_widget
from gainly.pages.sections.prepare import missing
from gainly.pages.server.session import with_latest_recipe, workspace
from gainly.pages.views.editors import histogram_data_and_words

_DEFAULT_BIN_COUNT = 4
_EDGE_EXAMPLES = {DATE: msg("such as 2024-12-31"), DURATION: msg("such as 45 min, 1 h 30 min")}
_LEAST_SHARES = (0.0, 0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2)  # the options for the minimum bin size


def _bin_count(editor: ColumnEditor) -> int:
    """Give the number of bins to ask a method for: as many as the column has, or else the default."""
    if editor.spec.bins:
        return editor.spec.bins.count
    if editor.edges:
        return len(editor.edges) + 1
    return _DEFAULT_BIN_COUNT


def _current_way(editor: ColumnEditor) -> str:
    """Say how the column is binned: by a method in `BIN_METHODS`, by its own "edges", or "none"."""
    if editor.spec.bins:
        return editor.spec.bins.method
    return "none" if editor.spec.edges is None else "edges"


def _show_method_controls(editor: ColumnEditor, bars: Histogram | None) -> None:
    """Show the menu of ways to bin the column, the number of bins, and the field for typed edges."""
    bins = editor.spec.bins
    count = _bin_count(editor)
    ways: dict[str, Message] = {}
    if not editor.is_target or editor.feature.has_thresholds:
        ways["none"] = msg("None")
    ways["edges"] = msg("My own edges")
    ways |= {method: BIN_METHODS[method] for method in bin_methods(editor)}

    def switch(way: str) -> Changes:
        if way in BIN_METHODS:
            return with_bins(with_latest_recipe(editor), way, count)
        if way == "none":
            return with_edges(with_latest_recipe(editor), ())
        if editor.edges:
            return with_edges(with_latest_recipe(editor), editor.edges)
        first_edge = bars.median if bars else 0.0
        return with_edges(with_latest_recipe(editor), [first_edge])

    way = _current_way(editor)
    about = msg(
        "Without bins, the tree finds its own cut points. Learned edges come from the training rows alone, "
        "and moving one makes them your own."
    )
    with st.container(horizontal=True):
        recipe_widget(st.selectbox, "bins", msg("Bins"), way, switch, help=about, **choice_options(ways))
        if bins and way != "mdl":
            recipe_widget(
                st.number_input,
                "bin count",
                msg("How many"),
                count,
                lambda new: with_bins(with_latest_recipe(editor), way, new),
                min_value=2,
                max_value=limits.BINS.most,
                width=80,
            )
        recipe_widget(
            st.text_input,
            "edges",
            msg("Edges"),
            numbers_as_typed(editor.edges, editor.feature.notation),
            lambda text: with_edges(with_latest_recipe(editor), typed_numbers(text, editor.feature.notation)),
            placeholder=_EDGE_EXAMPLES.get(editor.kind, msg("such as 20, 40")),
            help=msg("A value on an edge belongs to the bin below it."),
        )


def _show_constraints(editor: ColumnEditor) -> None:
    """Show the limits on learned bins that apply: minimum size, rounded edges and a monotone rate."""
    bins = editor.spec.bins
    if bins is None:
        return

    def constraint(widget: Widget, key: str, label: Message, **options: Any) -> None:
        recipe_widget(
            widget,
            key,
            label,
            getattr(bins, key) or 0,
            lambda new: constraining_bins(with_latest_recipe(editor), **{key: new}),
            **options,
        )

    if bins.method == "best":
        shares = {share: f"{100 * share:g}%" for share in sorted({*_LEAST_SHARES, bins.min_share})}
        constraint(
            st.selectbox,
            "min_share",
            msg("Minimum bin size"),
            help=msg("With 5%, every bin holds at least 5 of each 100 rows that have a value."),
            **choice_options(shares),
        )
    digits = {
        count: plural("{count} digit", "{count} digits", count)
        for count in sorted({1, 2, 3, 4, bins.digits or 1})
    }
    if editor.kind not in (DATE, DURATION):
        constraint(st.selectbox, "digits", msg("Round edges"), **choice_options({0: msg("No"), **digits}))
    if bins.method == "best" and (
        editor.result.model.positive is not None
        or editor.result.fit.dataset.outcomes.is_regression
        or bins.monotone
    ):
        about = msg("From bin to bin, the rate or the mean only rises or only falls.")
        recipe_widget(
            st.toggle,
            "monotone",
            msg("Monotone"),
            bins.monotone,
            lambda new: constraining_bins(with_latest_recipe(editor), monotone=new),
            help=about,
        )


def _show_histogram(editor: ColumnEditor, bars: Histogram, is_compact: bool) -> None:
    """Show the histogram in which edges are added, dragged and removed."""

    def on_gesture(gesture: Gesture) -> None:
        typed_edges_problem = workspace().problem if is_refused("edges") else None
        with workspace().trying("histogram"):
            if gesture["column"] == editor.name and gesture["kind"] == "missing":
                workspace().change(keeping_missing(with_latest_recipe(editor), gesture["keeps"]))
            elif gesture["column"] == editor.name:
                workspace().change(
                    moving_edges(with_latest_recipe(editor), gesture["added"], gesture["removed"])
                )
        # The click that took the focus from typed edges must not also take away the question about them.
        workspace().problem = workspace().problem or typed_edges_problem

    data, words = histogram_data_and_words(bars, editor.edges, is_compact)
    data |= {"column": editor.name, "colours": colours_of(editor.result.model)}
    chip_data, chip_words = missing.chip_data_and_words(editor)
    mount("bins", "edges", data | chip_data, words | chip_words, on_gesture)
    show_refusal("histogram")


def show(editor: ColumnEditor, is_compact: bool) -> None:
    result = editor.result
    feature = editor.feature
    bars = None
    if isinstance(feature, NumberFeature):
        bars = kept_with(
            result, ("histogram", feature.name), partial(histogram, result.fit, result.table, feature)
        )
    with st.container():
        if bars:
            _show_histogram(editor, bars, is_compact)
        else:
            caption(msg("No training row has a value in this column."))
    _show_method_controls(editor, bars)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _show_constraints(editor)
