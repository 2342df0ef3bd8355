"""The segments as a file: CSV for programs, and a workbook for people."""

import io
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from gainly.core.evaluation.scored import Scored
from gainly.core.explain.profiles import profile, why_no_differences
from gainly.core.explain.segment_table import SegmentTable, segment_table
from gainly.core.export.spreadsheet import check_table_fits_workbook, to_csv
from gainly.core.i18n.messages import Message, in_context, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.column_types import NUMBER, natural_order
from gainly.core.render.lettering import wrapped
from gainly.core.render.tables import in_words

_MOST_PROFILES = 30  # A workbook profiles this many of the largest segments.
_COUNT = "#,##0"
_SHARE = "0.0%"
_MOST_DECIMALS = 12
_WIDE = 40  # the width of a column of sentences, in characters
_NARROW = 12
_TEXT_LOOK = {"text_wrap": True, "align": "left", "indent": 1}
_SHEET_NAME = "&L&B&A"  # Excel's codes for a printed page's header: at the left, in bold, the sheet's name
_LINE_POINTS = 15
_EMS_PER_CHARACTER = 0.5
_TALLEST_ROW = 400  # in points, as Excel allows


def segments_frame(model: FittedModel, test: Scored | None = None) -> pd.DataFrame:
    """Give the segments under the keys that programs read, with their rules in full."""
    table = segment_table(model, test=test, in_full=True)
    keys = ["name"] if table.is_named else []
    if model.has_row_counts:
        keys += [key for key in ("n_rows", "test_n_rows") if key in table.frame]
    return in_words(table.segments.table.join(table.frame[keys]))


def segments_csv(model: FittedModel) -> bytes:
    return to_csv(segments_frame(model))


class _Column(NamedTuple):
    heading: Message
    cells: Sequence[object]
    number_format: str | None = None  # None for text
    width: int = _NARROW


def _with_decimals(count: int) -> str:
    return _COUNT + ("." + "0" * min(count, _MOST_DECIMALS) if count > 0 else "")


def _format_of_means(table: SegmentTable) -> str:
    """Choose a number format that shows about three digits of the target's standard deviation."""
    spread = float(table.segments.spread[0]) or 1.0
    return _with_decimals(2 - math.floor(math.log10(spread)))


def _distribution_columns(table: SegmentTable, number_format: str) -> Iterator[_Column]:
    model = table.model
    if table.distribution is None:
        return
    figures = table.distribution.T.tolist()
    if model.is_regression:
        headings = msg("Lower quartile"), msg("Median"), msg("Upper quartile")
        yield from (_Column(*pair, number_format) for pair in zip(headings, figures, strict=True))
    for k in natural_order(model.classes):
        yield _Column(msg("Share of {label:q}", label=model.shown(k)), figures[k], number_format)


def _heading_of_the_figure(table: SegmentTable) -> Message:
    model = table.model
    if model.is_regression:
        return msg("Mean of {target}", target=model.target.title)
    if model.positive is None:
        return msg("Rate")
    return msg("Rate of {label:q} in {target}", label=model.shown(model.positive), target=model.target.title)


def _segment_columns(table: SegmentTable) -> list[_Column]:
    frame = in_words(table.frame)
    value = table.segments.value
    is_mean = value == "mean"
    of_value = _format_of_means(table) if is_mean else _SHARE

    def column(key: str, heading: Message, number_format: str | None = None, width: int = _NARROW) -> _Column:
        return _Column(heading, frame[key].tolist() if key in frame else [], number_format, width)

    is_weighted = table.model.recipe.weight is not None
    columns = [
        column("leaf", msg("Leaf"), "0", 6),
        column("name", msg("Name"), width=2 * _NARROW),
        column("segment", msg("Segment"), width=_WIDE),
        *([column("prediction", msg("Prediction"))] if table.has_predictions else []),
        column("n_rows", msg("Rows") if table.counts_rows else in_context("of a segment", "Weight"), _COUNT),
        column("share", msg("Weighted share") if is_weighted else msg("Share"), _SHARE),
        column(value, _heading_of_the_figure(table), of_value, 2 * _NARROW),
        column("low", msg("Lower 95%"), of_value),
        column("high", msg("Upper 95%"), of_value),
        column("index", msg("Index"), _COUNT),
        *_distribution_columns(table, of_value),
        column("test_n_rows", msg("Test rows"), _COUNT),
        column(f"test_{value}", msg("Test mean") if is_mean else msg("Test rate"), of_value),
        column("test_low", msg("Test, lower 95%"), of_value),
        column("test_high", msg("Test, upper 95%"), of_value),
        column("holds_up", msg("Holds up")),
    ]
    return [one for one in columns if any(cell != "" and not pd.isna(cell) for cell in one.cells)]


def _write_headings(book: Any, sheet: Any, headings: Sequence[Message], is_figure: Sequence[bool]) -> None:
    look = {"bold": True, "text_wrap": True, "valign": "top", "bottom": 1}
    for place, heading in enumerate(headings):
        style = book.add_format(look | ({"align": "right"} if is_figure[place] else _TEXT_LOOK))
        sheet.write_string(0, place, str(heading), style)
    sheet.set_row(0, 2 * _LINE_POINTS)
    sheet.freeze_panes(1, 0)
    sheet.set_header(_SHEET_NAME)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)


def _fit_row(sheet: Any, row: int, text: str, width: int) -> None:
    """Make a row high enough for a text that wraps in a column of this width."""
    n_lines = len(wrapped(text, width * _EMS_PER_CHARACTER, evenly=False))
    sheet.set_row(row, min(n_lines * _LINE_POINTS + 3, _TALLEST_ROW))


def _write_segments(book: Any, table: SegmentTable) -> None:
    sheet = book.add_worksheet(str(msg("Segments")))
    columns = _segment_columns(table)
    is_figure = [column.number_format is not None for column in columns]
    _write_headings(book, sheet, [column.heading for column in columns], is_figure)
    for row, rule in enumerate(table.frame["segment"], 1):
        _fit_row(sheet, row, str(rule), _WIDE)
    for place, column in enumerate(columns):
        look = {"num_format": column.number_format} if column.number_format else _TEXT_LOOK
        style = book.add_format({"valign": "top", **look})
        sheet.set_column(place, place, column.width)
        for row, cell in enumerate(column.cells, 1):
            if isinstance(cell, str):
                sheet.write_string(row, place, cell, style)
            elif isinstance(cell, int | float) and math.isfinite(cell):
                sheet.write_number(row, place, cell, style)


def _write_profiles(book: Any, table: SegmentTable, training: Scored) -> None:
    sheet = book.add_worksheet(str(msg("Profiles")))
    headings = [msg("Segment"), msg("Measure"), msg("This segment"), msg("The rest")]
    _write_headings(book, sheet, headings, is_figure=[False, False, True, True])
    text = book.add_format({"valign": "top", **_TEXT_LOOK})
    share = book.add_format({"valign": "top", "num_format": _SHARE})
    as_written = book.add_format({"valign": "top", "align": "right"})
    sheet.set_column(0, 1, _WIDE)
    sheet.set_column(2, 3, _NARROW)
    row = 1
    for segment in table.largest(_MOST_PROFILES).to_dict("records"):
        name = segment["name"] or str(segment["segment"])
        differences = profile(training, segment["leaf"])
        for line in range(row, row + max(len(differences), 1)):
            _fit_row(sheet, line, name, _WIDE)
            sheet.write_string(line, 0, name, text)
        if not differences:
            reason = str(why_no_differences(training, segment["leaf"]))
            _fit_row(sheet, row, max(name, reason, key=len), _WIDE)
            sheet.write_string(row, 1, reason, text)
            row += 1
        for difference in differences:
            sheet.write_string(row, 1, str(difference.figure_name), text)
            for place, figure in enumerate((difference.inside, difference.outside), 2):
                if difference.value is not None:
                    sheet.write_number(row, place, figure, share)
                elif difference.feature.type is NUMBER:
                    style = book.add_format(
                        {"valign": "top", "num_format": _with_decimals(difference.decimals)}
                    )
                    sheet.write_number(row, place, figure, style)
                else:
                    sheet.write_string(row, place, difference.written(figure), as_written)
            row += 1


def segments_workbook(
    model: FittedModel, training: Scored | None = None, test: Scored | None = None
) -> bytes:
    """Write the segments for a client, with notes. Given the `training` rows, add their profiles."""
    import xlsxwriter  # It is slow to load, and the app's first page does not need it.

    table = segment_table(model, training, test, in_full=True)
    check_table_fits_workbook(in_words(table.frame), table.frame.shape[1] + len(model.classes))
    notes = [table.description]
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        _write_segments(book, table)
        if training:
            _write_profiles(book, table, training)
            about_profiles = msg(
                "A profile lists the other columns in which a segment's training rows differ from the rest "
                "by more than noise."
            )
            notes.append(about_profiles)
            if len(table.frame) > _MOST_PROFILES:
                notes.append(msg("Only the {count} largest segments have a profile.", count=_MOST_PROFILES))
        sheet = book.add_worksheet(str(msg("Notes")))
        sheet.set_column(0, 0, 2 * _WIDE)
        sheet.set_landscape()
        sheet.set_header(_SHEET_NAME)
        for row, note in enumerate(notes):
            _fit_row(sheet, row, str(note), 2 * _WIDE)
            sheet.write_string(row, 0, str(note), book.add_format({"text_wrap": True, "valign": "top"}))
    return content.getvalue()
