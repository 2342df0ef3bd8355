"""The leaves as segments, with the rows of one and the gains chart."""

from functools import partial

import streamlit as st

from gainly.core.explain.rules import Rules
from gainly.core.explain.segments import Segments, segments
from gainly.core.explain.working.node import explain_node
from gainly.core.export.segments import HEADINGS, segments_frame
from gainly.core.i18n.messages import msg, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.render.charts import gains_chart
from gainly.core.render.segments import listed
from gainly.core.workbench.shown_tree import Viewed
from gainly.pages.components.mount import Gesture, mount
from gainly.pages.controls.tables import chart
from gainly.pages.controls.text import caption, escaped, heading, say
from gainly.pages.server.language import speak
from gainly.pages.server.session import workspace
from gainly.pages.views.downloads import table_downloads
from gainly.pages.views.node_rows import show_rows
from gainly.pages.views.positive_class import choose_positive
from gainly.pages.views.tree import selected_node

_OPENED = "segment opened"


def _table(found: Segments, has_rows: bool) -> None:
    current = workspace()
    shown = listed(found)

    def on_gesture(gesture: Gesture) -> None:
        if has_rows and gesture["leaf"] in found.table["leaf"].to_numpy():
            current.keep(selected=found.model.path_to(gesture["leaf"]))
            current.pages.choices[_OPENED] = True

    data = {
        "headings": shown.headings,
        "isFigure": shown.is_figure,
        "sortedBy": shown.sorted_by,
        "lines": [
            line._asdict() | {"cells": [cell._asdict() for cell in line.cells]} for line in shown.lines
        ],
        "chosen": selected_node(found.model) if has_rows else None,
    }
    opening = msg("Click a segment to see its rows.") if has_rows else None
    hint = sentences(shown.note, msg("Click a heading to sort."), opening)
    mount("segments", "table", data, {"name": msg("Segments"), "hint": hint}, on_gesture)


def _rows(fit: TrainingResult, leaf: int) -> None:
    speak()
    say(Rules(fit.model).in_plain_words(leaf))
    show_rows(explain_node(fit, fit.model, leaf), workspace().run.table)


def show_segments(viewed: Viewed) -> None:
    model = viewed.model
    test = viewed.scores.get("test")
    choices = workspace().pages.choices
    found = segments(model, test)
    _table(found, viewed.fit is not None)
    untested = msg("To check the segments, hold rows out or give a test table.") if not found.test else None
    caption(sentences(found.description, untested))
    left, right = st.columns([2, 1], gap="medium")
    with right:
        if viewed.run and not model.is_regression:
            choose_positive(model)
        table_downloads("segments", found.table, partial(segments_frame, model, test), headings=HEADINGS)
    with left:
        heading(msg("Cumulative gains"))
        if gains := gains_chart(found):
            chart(gains, "gains")
        else:
            caption(found.why_no_gains)
    if choices.get(_OPENED) and viewed.fit:
        dialog = st.dialog(
            escaped(msg("The segment's training rows")),
            width="large",
            on_dismiss=partial(choices.update, {_OPENED: False}),
        )
        dialog(_rows)(viewed.fit, selected_node(model))
