"""The table of segments as a reader sees it, on a page or in the report."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gainly.core.explain.segment_table import SegmentTable
from gainly.core.explain.segments import FAILS
from gainly.core.i18n.messages import Listing, Message, in_context, msg
from gainly.core.support.arrays import Floats
from gainly.core.values.numbers import percent

MOST_LINES = 200
_CLASSES_LISTED = 5


class Column(NamedTuple):
    heading: Message
    write: Callable[[float], object]
    key: str  # of its figures, by which it is sorted
    interval: tuple[str, str] | None = None  # the keys of its two ends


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


def _whole_number(number: float) -> str:
    return "<1" if 1e-6 < number < 0.5 else f"{number:,.0f}"


def _figure_columns(table: SegmentTable) -> list[Column]:
    """The columns of the segments table that hold figures."""
    value = table.segments.value
    is_mean = value == "mean"
    write_value: Callable[[float], object] = table.model.shown if is_mean else percent
    rows = msg("Rows") if table.counts_rows else in_context("of a segment", "Weight")
    test_value = msg("Test mean") if is_mean else msg("Test rate")
    columns = [
        Column(rows, _whole_number, "n_rows"),
        Column(msg("Share"), percent, "share"),
        Column(msg("Mean") if is_mean else msg("Rate"), write_value, value, ("low", "high")),
        Column(msg("Index"), _whole_number, "index"),
        Column(msg("Test rows"), _whole_number, "test_n_rows"),
        Column(test_value, write_value, f"test_{value}", ("test_low", "test_high")),
    ]
    return [one for one in columns if one.key in table.frame and table.frame[one.key].notna().any()]


def _figure_cell(row: Mapping[Hashable, Any], column: Column) -> Cell:
    figure = row[column.key]
    if math.isnan(figure):
        return Cell("")
    remark = ""
    if column.interval and not math.isnan(row[column.interval[0]]):
        low, high = (column.write(row[key]) for key in column.interval)
        remark = str(msg("{low} to {high}", low=low, high=high))
    return Cell(str(column.write(figure)), remark, figure)


def _distribution_cell(table: SegmentTable, figures: Floats) -> Cell:
    """Write a segment's median with its middle half, or its commonest classes with their shares."""
    model = table.model
    if not model.is_regression:
        commonest = [k for k in np.argsort(-figures, kind="stable").tolist() if figures[k]]
        shares = (msg("{label} {share}", label=model.shown(k), share=percent(figures[k])) for k in commonest)
        return Cell(str(msg("{items}", items=Listing(tuple(shares), _CLASSES_LISTED))))
    if np.isnan(figures).any():
        return Cell("")
    low, median, high = map(model.shown, figures.tolist())
    return Cell(str(median), str(msg("{low} to {high}", low=low, high=high)), float(figures[1]))


def segments_for_display(table: SegmentTable, most: int = MOST_LINES) -> SegmentsDisplay:
    """Write out the table of segments for display. Of over `most` segments, only the largest are kept."""
    frame = table.frame
    model = table.model
    figures = _figure_columns(table)
    # Of two classes, the rate says it all.
    distribution = table.distribution if len(model.classes) != 2 else None
    before = [msg("Segment")]
    if table.has_predictions:
        before.append(msg("Predicts") if model.caught_class is None else msg("Verdict"))
    after = [msg("Holds up")] if table.segments.test else []
    if distribution is not None:
        after.insert(0, msg("Median, and middle half") if model.is_regression else msg("All classes"))
    lines = []
    largest = table.largest(most)
    for position, row in zip(largest.index, largest.to_dict("records"), strict=True):
        rule = str(row["segment"])
        cells = [Cell(row["name"], rule) if row["name"] else Cell(rule)]
        if table.has_predictions:
            cells.append(Cell(str(row["prediction"])))
        cells += [_figure_cell(row, column) for column in figures]
        if distribution is not None:
            cells.append(_distribution_cell(table, distribution[position]))
        if table.segments.test:
            cells.append(Cell(str(row["holds_up"])))
        lines.append(Line(row["leaf"], cells, fails=row.get("holds_up") == FAILS))
    headings = [*before, *(column.heading for column in figures), *after]
    is_figure = [False] * len(before) + [True] * len(figures) + [False] * len(after)
    if distribution is not None:
        is_figure[len(before) + len(figures)] = model.is_regression
    note = msg("These are the {most} largest of {count} segments.", most=most, count=len(frame))
    return SegmentsDisplay(
        headings=[str(heading) for heading in headings],
        is_figure=is_figure,
        sorted_by=len(before) + [column.key for column in figures].index(table.segments.value),
        lines=lines,
        note=note if len(frame) > most else None,
    )
