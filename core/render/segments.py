"""The table of segments as a reader sees it, on a page or in the report."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

from gainly.core.explain.segments import FAILS, Segments
from gainly.core.i18n.messages import Message, msg
from gainly.core.values.numbers import percent

_MOST_LINES = 200


class Column(NamedTuple):
    heading: Message
    write: Callable[[float], object]
    key: str  # of its figures, by which it is sorted


def _whole(rows: float) -> str:
    return f"{rows:,.0f}"


def _times(lift: float) -> str:
    return f"{lift:.2f}×"


def _columns_of(found: Segments) -> list[Column]:
    """The columns of the segments table that hold figures."""
    is_mean = found.value == "mean"
    value: Callable[[float], object] = found.model.shown if is_mean else percent
    columns = [
        Column(msg("Rows"), _whole, "rows"),
        Column(msg("Share"), percent, "share"),
        Column(msg("Mean") if is_mean else msg("Rate"), value, found.value),
        Column(msg("Lift"), _times, "lift"),
        Column(msg("Test rows"), _whole, "test_rows"),
        Column(msg("Test mean") if is_mean else msg("Test rate"), value, f"test_{found.value}"),
        Column(msg("Test lift"), _times, "test_lift"),
    ]
    return [column for column in columns if column.key in found.table]


class Cell(NamedTuple):
    text: str
    remark: str = ""
    order: float | None = None


class Line(NamedTuple):
    leaf: int
    cells: list[Cell]
    fails: bool


class Listed(NamedTuple):
    headings: list[str]
    is_figure: list[bool]
    sorted_by: int
    lines: list[Line]
    note: Message | None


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


def listed(found: Segments) -> Listed:
    figures = _columns_of(found)
    table = found.table
    before = {"segment": msg("Segment")} | ({"prediction": msg("Predicts")} if "prediction" in table else {})
    after = {"holds_up": msg("Holds up")} if found.test else {}
    lines = [
        Line(
            row["leaf"],
            [
                *(Cell(str(row[key])) for key in before),
                *(_figure_cell(row, column) for column in figures),
                *(Cell(str(row[key])) for key in after),
            ],
            row.get("holds_up") == FAILS,
        )
        for row in table.nlargest(_MOST_LINES, "rows").sort_index().to_dict("records")
    ]
    note = msg("These are the {most} largest of {count} segments.", most=_MOST_LINES, count=len(table))
    return Listed(
        [
            str(heading)
            for heading in (*before.values(), *(column.heading for column in figures), *after.values())
        ],
        [*[False] * len(before), *[True] * len(figures), *[False] * len(after)],
        len(before) + [column.key for column in figures].index(found.value),
        lines,
        note if len(table) > _MOST_LINES else None,
    )
