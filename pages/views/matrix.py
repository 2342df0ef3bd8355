"""Where a tree goes wrong: the confusion matrix with its chosen cell or, for numbers, two charts."""

from collections.abc import Collection, Sequence

import streamlit as st

from gainly.core.evaluation.scored import NumberPredictions, Predictions
from gainly.core.i18n.messages import msg, sentences
from gainly.core.render import charts
from gainly.core.render.matrix import drawn_matrix
from gainly.core.support.arrays import Flags
from gainly.core.values.numbers import weight_text
from gainly.pages.components.mount import mount
from gainly.pages.controls.tables import chart
from gainly.pages.controls.text import caption
from gainly.pages.server.session import workspace

# The keys in `PageState.choices` that hold the two class labels of the chosen cell.
ACTUAL, PREDICTED = "actual class", "predicted class"
_WORDS = {
    "actual": msg("Actual"),
    "predicted": msg("Predicted"),
    "hint": msg("Green is right and red is wrong. Click a cell to follow its rows."),
    # The browser fills in the names in angle brackets.
    "cell": msg("Actual <actual>, predicted <predicted>: <count>"),
}


_WORDS_FOR_A_RULE = {
    "predicted": msg("The rule's verdict"),
    "cell": msg("Actual <actual>, <predicted>: <count>"),
}


def chosen_cell(scored: Predictions) -> tuple[int, int] | None:
    """Give the chosen cell of the matrix, as the positions of its actual and predicted class, or None."""
    choices = workspace().pages.choices
    actual = choices.get(ACTUAL)
    predicted = choices.get(PREDICTED)
    if actual in scored.labels and predicted in scored.labels:
        return scored.labels.index(actual), scored.labels.index(predicted)
    return None


def choose_cell(labels: Sequence[str] | None) -> None:
    """Choose a cell of the matrix by its actual and predicted label. None clears the choice."""
    actual, predicted = labels or (None, None)
    workspace().pages.choices.update({ACTUAL: actual, PREDICTED: predicted})


def matrix_view(
    scored: Predictions,
    *,
    is_compact: bool = False,
    as_shares: bool = False,
    filled: Collection[tuple[int, int]] = (),
) -> None:
    """Show the confusion matrix, with a frame around the cells in `filled`."""
    matrix = drawn_matrix(scored)
    chosen = chosen_cell(scored)
    order = [row[0].actual for row in matrix.rows]  # the classes, in the order in which they are drawn
    chosen_as_drawn = None
    if chosen and set(chosen) <= set(order):
        chosen_as_drawn = [order.index(k) for k in chosen]
    data = {
        "labels": list(map(str, matrix.labels)),
        "answers": list(map(str, matrix.answers)),
        "keys": [scored.labels[k] for k in order],
        "rows": [
            [
                {
                    "text": f"{cell.share:.0%}" if as_shares else weight_text(cell.count),
                    "count": cell.count,
                    "isHit": cell.is_hit,
                    "shade": round(cell.shade, 3),
                    "filled": (cell.actual, cell.predicted) in filled,
                }
                for cell in row
            ]
            for row in matrix.rows
        ],
        "chosen": chosen_as_drawn,
        "isCompact": is_compact,
    }
    words = _WORDS | {"caption": matrix.caption}
    if scored.model.caught_class is not None:
        words |= _WORDS_FOR_A_RULE
    if filled:
        words["hint"] = msg("The framed cells hold the rows of the selected node.")
    mount("matrix", "cells", data, words, lambda gesture: choose_cell(gesture["labels"]))


def errors_view(scored: NumberPredictions, height: int, marked: Flags | None = None) -> None:
    """Chart a regression tree's predictions and residuals. The `marked` rows are coloured."""
    caption(
        sentences(
            msg("Each point is one of {rows}; on the dotted line it is right.", rows=scored.source),
            None if marked is None else msg("The selected node's rows are coloured."),
        )
    )
    with st.container(horizontal=True, wrap=False):
        against_actual, residuals = charts.errors_charts(scored, height, marked)
        chart(against_actual, "predicted against actual")
        chart(residuals, "residuals")
