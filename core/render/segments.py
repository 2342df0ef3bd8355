"""The table of segments as a reader sees it, on a page or in the report."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

from gainly.core.explain.segments import FAILS, Segments
from gainly.core.i18n.messages import Message, in_context, msg
from gainly.core.values.numbers import percent

_MOST_LINES = 200


class Column(NamedTuple):
    heading: Message
    write: Callable[[float], object]
    key: str  # of its figures, by which it is sorted


def _rows_text(rows: float) -> str:
    return f"{rows:,.0f}"


def _lift_text(lift: float) -> str:
    return f"{lift:.2f}×"


def _figure_columns(segmentation: Segments) -> list[Column]:
    """The columns of the segments table that hold figures."""
    is_mean = segmentation.value == "mean"
    write_value: Callable[[float], object] = segmentation.model.shown if is_mean else percent
    is_weighted = segmentation.model.recipe.weight is not None
    columns = [
        Column(in_context("of a segment", "Weight") if is_weighted else msg("Rows"), _rows_text, "rows"),
        Column(msg("Share"), percent, "share"),
        Column(msg("Mean") if is_mean else msg("Rate"), write_value, segmentation.value),
        Column(msg("Lift"), _lift_text, "lift"),
        Column(msg("Test weight") if is_weighted else msg("Test rows"), _rows_text, "test_rows"),
        Column(msg("Test mean") if is_mean else msg("Test rate"), write_value, f"test_{segmentation.value}"),
        Column(msg("Test lift"), _lift_text, "test_lift"),
    ]
    return [column for column in columns if column.key in segmentation.table]


class Cell(NamedTuple):
    text: str
    remark: str = ""  # small print below the text
    order: float | None = None  # the number by which the cell is sorted


class Line(NamedTuple):
    leaf: int
    cells: list[Cell]
    fails: bool  # whether the segment does not hold up on the test rows


class SegmentsDisplay(NamedTuple):
    """The table of segments as text, ready for a page or a template."""

    headings: list[str]
    is_figure: list[bool]  # for each column, whether it holds numbers
    sorted_by: int  # the position of the column with the rate or the mean
    lines: list[Line]
    note: Message | None  # It says so if some segments are left out.


def _figure_cell(row: Mapping[Hashable, Any], column: Column) -> Cell:
    figure = row[column.key]
    remark = ""
    if math.isnan(figure):
        return Cell("")
    if column.key in ("test_rate", "test_mean") and not math.isnan(row["test_low"]):
        remark = str(
            msg("{low} to {high}", low=column.write(row["test_low"]), high=column.write(row["test_high"]))
        )
    elif column.key == "test_rows":
        remark = percent(row["test_share"])
    return Cell(str(column.write(figure)), remark, figure)


def segments_for_display(segmentation: Segments) -> SegmentsDisplay:
    """Write out the table of segments for display. Of very many segments, only the largest are kept."""
    table = segmentation.table
    figures = _figure_columns(segmentation)
    # The headings of the columns of text before and after the figures, by their keys.
    before = {"segment": msg("Segment")}
    if "prediction" in table:
        before["prediction"] = msg("Predicts")
    after = {"holds_up": msg("Holds up")} if segmentation.test else {}
    lines = []
    for row in table.nlargest(_MOST_LINES, "rows").sort_index().to_dict("records"):
        cells = [Cell(str(row[key])) for key in before]
        cells += [_figure_cell(row, column) for column in figures]
        cells += [Cell(str(row[key])) for key in after]
        lines.append(Line(row["leaf"], cells, fails=row.get("holds_up") == FAILS))
    headings = [*before.values(), *(column.heading for column in figures), *after.values()]
    note = msg("These are the {most} largest of {count} segments.", most=_MOST_LINES, count=len(table))
    return SegmentsDisplay(
        headings=[str(heading) for heading in headings],
        is_figure=[False] * len(before) + [True] * len(figures) + [False] * len(after),
        sorted_by=len(before) + [column.key for column in figures].index(segmentation.value),
        lines=lines,
        note=note if len(table) > _MOST_LINES else None,
    )
