"""The leaves as segments, with the rows of one and the gains chart."""

from functools import partial

import streamlit as st

from gainly.core.evaluation.run import Run
from gainly.core.explain.rules import Rules
from gainly.core.explain.segment_table import SegmentTable, segment_table
from gainly.core.explain.segments import segments
from gainly.core.explain.working.node import explain_node
from gainly.core.export.segments import segments_frame, segments_workbook
from gainly.core.i18n.messages import msg, sentences
from gainly.core.render.charts import gains_chart
from gainly.core.render.purpose_charts import segment_rates_chart
from gainly.core.render.segments import segments_for_display
from gainly.core.workbench.shown_tree import ShownTree
from gainly.pages.components.mount import Gesture, mount
from gainly.pages.controls.tables import chart
from gainly.pages.controls.text import caption, escaped, heading, say
from gainly.pages.server.language import use_visitors_language
from gainly.pages.server.session import workspace
from gainly.pages.views.downloads import table_downloads
from gainly.pages.views.node_rows import show_rows
from gainly.pages.views.one_segment import show_name_field, show_profile
from gainly.pages.views.positive_class import choose_positive
from gainly.pages.views.tree import selected_node

_IS_DIALOG_OPEN = "segment opened"  # a key in `PageState.choices`


def _show_table(table: SegmentTable, has_rows: bool) -> None:
    """Show the sortable table of segments. If the model `has_rows`, a click opens a segment's rows."""
    current = workspace()
    segmentation = table.segments
    shown = segments_for_display(table)

    def on_gesture(gesture: Gesture) -> None:
        if has_rows and gesture["leaf"] in segmentation.table["leaf"].to_numpy():
            current.update_table_state(selected=segmentation.model.path_to(gesture["leaf"]))
            current.pages.choices[_IS_DIALOG_OPEN] = True

    data = {
        "headings": shown.headings,
        "isFigure": shown.is_figure,
        "sortedBy": shown.sorted_by,
        "lines": [
            line._asdict() | {"cells": [cell._asdict() for cell in line.cells]} for line in shown.lines
        ],
        "chosen": selected_node(segmentation.model) if has_rows else None,
    }
    click_hint = msg("Click a segment to name it, and to see its profile and its rows.") if has_rows else None
    hint = sentences(shown.note, msg("Click a heading to sort."), click_hint)
    mount("segments", "table", data, {"name": msg("Segments"), "hint": hint}, on_gesture)


def _show_one_segment(result: Run, leaf: int) -> None:
    """Fill the dialog with a leaf's rule, its name, its profile and its training rows."""
    use_visitors_language()  # A dialog can rerun by itself, on a thread whose language is not set.
    if not workspace().is_settled:  # Only a run of the whole page applies a new name.
        st.rerun()
    say(Rules(result.model).as_drawn(leaf))
    show_name_field(result.model, leaf)
    show_profile(result, leaf)
    show_rows(explain_node(result.fit, result.model, leaf), result.table)


def show_segment_rates(viewed: ShownTree, height: int) -> None:
    """Chart the segments' rates, in the place that the confusion matrix has for a tree that predicts."""
    model = viewed.model
    segmentation = segments(model, viewed.scores.get("test"))
    bars = msg(
        "Each bar is a segment's share of {label:q} in training.", label=model.shown(model.positive or 0)
    )
    dots = None
    if segmentation.test:
        dots = msg("The dots are for {rows}, with 95% intervals.", rows=segmentation.test.source)
    caption(sentences(bars, dots))
    chart(segment_rates_chart(segmentation, height), "segment rates")


def show_segments(viewed: ShownTree) -> None:
    model = viewed.model
    test = viewed.scores.get("test")
    choices = workspace().pages.choices
    training = viewed.run.train if viewed.run else None
    table = segment_table(model, training, test)
    segmentation = table.segments
    _show_table(table, viewed.fit is not None)
    untested = None
    if not segmentation.test and not (viewed.run and viewed.run.is_test_hidden):
        untested = msg("To check the segments, hold rows out or give a test table.")
    caption(sentences(table.description, untested))
    left, right = st.columns([2, 1], gap="medium")
    with right:
        if viewed.run and not model.is_regression:
            choose_positive(model)
        workbook = partial(segments_workbook, model, training, test)
        texts = table.frame[[*segmentation.table.columns, "name"]]
        table_downloads("segments", texts, partial(segments_frame, model, test), workbook=workbook)
    with left:
        heading(msg("Cumulative gains"))
        if gains := gains_chart(segmentation):
            chart(gains, "gains")
        else:
            caption(segmentation.why_no_gains)
    if choices.get(_IS_DIALOG_OPEN) and viewed.run and model.tree.stop[selected_node(model)]:
        dialog = st.dialog(
            escaped(msg("Segment")),
            width="large",
            on_dismiss=partial(choices.update, {_IS_DIALOG_OPEN: False}),
        )
        dialog(_show_one_segment)(viewed.run, selected_node(model))
