"""The confusion matrix, each class's scores, and the rows in one cell."""

import numpy as np
import streamlit as st

from gainly.core.evaluation import diagnostics
from gainly.core.evaluation.scored import Predictions
from gainly.core.explain.rules import rule_at
from gainly.core.i18n.messages import msg, plural, sentences
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.column_types import natural_order
from gainly.core.render.images import find_pixels
from gainly.core.support.names import free_name
from gainly.pages.controls.tables import SHOWN_COLUMNS, SHOWN_ROWS, rows_table, table
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import choice_options, remembered_widget
from gainly.pages.sections.evaluate import diagnostic
from gainly.pages.server.session import workspace
from gainly.pages.views.downloads import table_downloads
from gainly.pages.views.matrix import ACTUAL, PREDICTED, chosen_cell, matrix_view

_MOST_PICTURES = 60
_CLASSES_SIDE_BY_SIDE = 10  # With more classes, their scores go under the matrix.


def _show_class_scores(scored: Predictions, model: FittedModel) -> None:
    frame = diagnostics.per_class(scored).iloc[natural_order(scored.labels)]
    table(frame.assign(**{"class": [str(model.shown_class(label)) for label in frame["class"]]}))
    caption(
        msg(
            "Precision is the share of the rows predicted as a class that have it. "
            "Recall is the share of a class's rows that were found."
        )
    )
    table_downloads("classes", frame)


def _show_rows_in_cell(scored: Predictions, model: FittedModel) -> None:
    """Let the visitor choose a cell of the matrix, and list its rows with the leaf that each reached."""
    labels = {scored.labels[k]: model.shown_class(scored.labels[k]) for k in natural_order(scored.labels)}
    with st.container(horizontal=True):
        for key, label in ((ACTUAL, msg("Actual")), (PREDICTED, msg("Predicted"))):
            remembered_widget(
                st.selectbox,
                key,
                label,
                None,
                placeholder=msg("Click a cell to list its rows"),
                **choice_options(labels),
            )
    if (cell := chosen_cell(scored)) is None:
        return
    actual, predicted = cell
    in_cell = np.flatnonzero((scored.actual == actual) & (scored.predicted == predicted))
    listed = in_cell[:SHOWN_ROWS]
    names = list(scored.table.columns)
    count = plural(
        "This cell holds {count} prediction.", "This cell holds {count} predictions.", len(in_cell)
    )
    caption(
        sentences(
            count,
            msg("The first {count} are listed.", count=len(listed)) if len(listed) < len(in_cell) else None,
        )
    )
    if not len(in_cell):
        return
    if pixels := find_pixels(scored.table, model.target.name):
        st.image(pixels.contact_sheet(scored.table, scored.rows[in_cell[:_MOST_PICTURES]]))
    shown_columns = [] if pixels else names[: SHOWN_COLUMNS - 1]  # One place is left for the leaf.
    frame = scored.table.frame(scored.rows[listed], shown_columns)
    leaves = [str(rule_at(*scored.end_of(position))) for position in listed.tolist()]
    frame.insert(0, free_name(str(msg("leaf reached")), names), leaves)
    rows_table(frame)


def show(scored: Predictions, model: FittedModel) -> None:
    is_small = len(scored.labels) <= _CLASSES_SIDE_BY_SIDE
    left, right = st.columns(2, gap="medium") if is_small else (st.container(), st.container())
    with left:
        matrix_view(scored, as_shares=workspace().pages.choice("matrix shares", False))
        remembered_widget(st.toggle, "matrix shares", msg("Show shares of each actual class"), False)
    with right:
        _show_class_scores(scored, model)
    _show_rows_in_cell(scored, model)
    if not model.recipe.sensitivity:  # A rule has a part of its own for this.
        diagnostic.show_table(scored)
