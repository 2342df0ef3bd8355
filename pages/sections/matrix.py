"""The confusion matrix, and the rows in one of its cells."""

import numpy as np
import streamlit as st

from gainly.core.arrays import Ints
from gainly.core.errors import counted
from gainly.core.preparing.grouping import free_name
from gainly.core.scoring.scored import Scored
from gainly.core.showing import charts
from gainly.core.showing.images import find_pixels
from gainly.core.showing.palette import reading_order
from gainly.core.showing.rules import conditions_at
from gainly.pages.parts.session import bench
from gainly.pages.parts.tables import SHOWN_COLUMNS, SHOWN_ROWS, chart, numbered, table
from gainly.pages.parts.text import caption
from gainly.pages.parts.widgets import remembered

_PICTURES = 60


def _labels(scored: Scored) -> list[str]:
    return [scored.labels[own] for own in reading_order(scored.labels)]


def _chosen(scored: Scored) -> tuple[int, int] | None:
    actual, predicted = (bench().view.get(key) for key in ("Actual", "Predicted"))
    known = actual in scored.labels and predicted in scored.labels
    return (scored.labels.index(actual), scored.labels.index(predicted)) if known else None


def show(scored: Scored, counts: Ints) -> None:
    def on_select() -> None:
        for point in st.session_state["matrix"].selection.points[:1]:
            actual, predicted = (_labels(scored)[int(point[axis])] for axis in "yx")
            bench().view.update(Actual=actual, Predicted=predicted)

    as_shares = remembered(st.toggle, "Shares of each actual class", False)
    figure = charts.confusion_matrix(counts, scored.labels, as_shares, _chosen(scored))
    chart(figure, "matrix", on_select=on_select, selection_mode="points")


def show_cell(scored: Scored) -> None:
    with st.container(horizontal=True):
        for label in ("Actual", "Predicted"):
            remembered(
                st.selectbox,
                label,
                None,
                options=_labels(scored),
                index=None,
                placeholder="Click a cell to list its rows",
            )
    if (cell := _chosen(scored)) is None:
        return
    found = np.flatnonzero((scored.actual == cell[0]) & (scored.predicted == cell[1]))
    shown, names = found[:SHOWN_ROWS], list(scored.table.columns)
    caption(
        f"{counted(len(found), 'row')}"
        + (f"; the first {len(shown)} are listed." if len(shown) < len(found) else ".")
    )
    if not len(found):
        return
    if pixels := find_pixels(scored.table, bench().run.recipe.target):
        st.image(pixels.contact_sheet(scored.table, scored.rows[found[:_PICTURES]]))
    frame = scored.table.frame(scored.rows[shown], [] if pixels else names[: SHOWN_COLUMNS - 1])
    leaves = [
        " and ".join(conditions_at(*scored.end_of(position))) or "the root" for position in shown.tolist()
    ]
    frame.insert(0, free_name("leaf reached", names), leaves)
    table(numbered(frame), exact=True, hide_index=False)
