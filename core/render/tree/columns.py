"""The columns at the right of a drawing from left to right: each leaf's bar, figure, rows and prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

from gainly.core.render.lettering import BOLD, text_width, wrapped
from gainly.core.render.tree.layout import LINE, SMALL_TYPE
from gainly.core.render.tree.summaries import Row

BAR_START = 3.0
BAR_WIDTH = 48.0
SWATCH = 12.0  # the room for the dot before a prediction
GAP = 7.0
_PREDICTION_EMS = 8.0


@dataclass(frozen=True)
class Column:
    """One column of text. Its place is measured from the left end of all the columns."""

    field: str  # of `Row`
    x: float  # its right end or, for the prediction, its left end
    heading: tuple[str, ...]


@dataclass(frozen=True)
class Columns:
    texts: Sequence[Column]
    width: float

    @property
    def heading_height(self) -> float:
        return LINE * max(len(column.heading) for column in self.texts)


def prediction_lines(row: Row) -> tuple[str, ...]:
    return wrapped(row.prediction, _PREDICTION_EMS)


def _widest(texts: Sequence[str]) -> float:
    return SMALL_TYPE * max(text_width(text.rstrip()) for text in texts)


def columns_for(rows: Sequence[Row], headings: Row) -> Columns:
    """Make each column as wide as these rows need. One that they all leave empty is left out."""
    end = BAR_START + BAR_WIDTH + GAP + BOLD * _widest([row.figure for row in rows])
    heading = wrapped(headings.figure, max(end / SMALL_TYPE, text_width(headings.figure) / 3))
    end = max(end, _widest(heading))
    columns = [Column("figure", end, heading)]
    for field in ("n_rows", "test_figure", "n_test_rows"):
        texts = [getattr(row, field) for row in rows]
        if any(texts):
            heading = wrapped(getattr(headings, field), 3.0)
            end += GAP + max(BOLD * _widest(texts), _widest(heading))
            columns.append(Column(field, end, heading))
    if any(row.prediction for row in rows):
        columns.append(Column("prediction", end + 1.5 * GAP, (headings.prediction,)))
        lines = [line for row in set(rows) for line in prediction_lines(row)]
        end += 1.5 * GAP + max(SWATCH + BOLD * _widest(lines), _widest([headings.prediction]))
    return Columns(columns, end + GAP)
