"""Read the sheet of a workbook that holds a table."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any
from xml.etree import ElementTree

import python_calamine

from gainly.core.i18n.messages import msg
from gainly.core.reading.cells import Cells, holds_fractions, spell_value
from gainly.core.reading.files.grid import Grid, grid_of_rows
from gainly.core.reading.files.sheet_xml import (
    Formats,
    Place,
    cells_without_values,
    check_extent,
    ods_formats,
    xlsx_formats,
)
from gainly.core.reading.files.xls import xls_formats
from gainly.core.reading.top_lines import find_table
from gainly.core.recipe.schema import Read
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.support.lazy import cached_property

WORKBOOK_SIGNATURES = (
    b"PK\x03\x04",
    b"\xd0\xcf\x11\xe0",
)  # a ZIP archive, as .xlsx and .ods are, and the old .xls
# The name of a sheet that probably holds notes and no data.
_NOTES_SHEET_NAME = re.compile(
    r"read.?me|^(notes?|info|about|cover|contents|instructions|metadata|legend|codebook)$|dictionary|说明|目录",
    re.I,
)
_FAILURES = (
    python_calamine.CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OverflowError,  # a duration of more days than Python can hold
    RuntimeError,
    ElementTree.ParseError,
)
_MOST_ROWS_OF_A_SUMMARY = 30
_ROWS_INSPECTED = 1000
_BYTES_TO_FIND_EMPTINESS = 4000  # An empty sheet says so near the start of its XML.
Values = list[list[Any]]  # a sheet's rows, with "" for an empty cell


class _Percentage(float):
    """A fraction that the sheet shows in percent."""


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """Turn what the libraries raise on a damaged workbook into a `GainlyError`."""
    try:
        yield
    except _FAILURES as error:
        problem = msg(
            "This is not a workbook that can be read ({reason}). Unpack it, or save the table as CSV.",
            reason=str(error),
        )
        raise GainlyError(problem) from error


def _fill_merged_cells(values: Values, start: Place, merged: Iterable[tuple[Place, Place]]) -> None:
    """Copy each merged cell over its range. One alone on its line is a title or note, not spread sideways.

    `start` is where `values` begin on the sheet, and `merged` holds each range's first and last cell.
    """
    top, left = start
    ranges = [  # Each is a first row and column in `values`, and the row and column just past its end.
        (first[0] - top, first[1] - left, last[0] - top + 1, last[1] - left + 1)
        for first, last in merged
        if 0 <= first[0] - top < len(values) and 0 <= first[1] - left < len(values[0])
    ]
    areas = (len(values[row:bottom]) * len(values[0][column:right]) for row, column, bottom, right in ranges)
    limits.WORKBOOK_CELLS.check(sum(areas))
    for row, column, bottom, _ in ranges:
        for line in values[row + 1 : bottom]:
            line[column] = values[row][column]
    first_rows = {row for row, _, _, _ in ranges}
    is_alone = {row: sum(value != "" for value in values[row]) < 2 for row in first_rows}
    for row, column, bottom, right in ranges:
        if is_alone[row]:
            continue
        for line in values[row:bottom]:
            line[column:right] = [values[row][column]] * len(line[column:right])


class Workbook:
    """An open workbook. calamine gives its values, and other readers give the formats that calamine lacks."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        with _refusing_damage():
            self._archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
            if self._archive:
                limits.UNPACKED_BYTES.check(sum(member.file_size for member in self._archive.infolist()))
            self._book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [
            sheet
            for sheet in self._book.sheets_metadata
            if sheet.typ == python_calamine.SheetTypeEnum.WorkSheet
        ]
        self.names = tuple(sheet.name for sheet in sheets)
        self.hidden = {
            sheet.name for sheet in sheets if sheet.visible != python_calamine.SheetVisibleEnum.Visible
        }

    @cached_property
    def _paths(self) -> dict[str, str]:
        """The path of each sheet's XML in the archive, by its name. Empty unless the workbook is an .xlsx."""
        parts = ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        if not self._archive:
            return {}
        members = self._archive.namelist()
        if not set(parts) <= set(members):
            return {}
        book, links = (ElementTree.fromstring(self._archive.read(part)) for part in parts)
        targets = {
            link.get("Id"): "xl/" + link.get("Target", "").lstrip("/").removeprefix("xl/") for link in links
        }
        by_lower_case = {member.lower(): member for member in members}
        return {
            sheet.get("name", ""): by_lower_case.get(targets.get(link, "").lower(), "")
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id")
        }

    def xml(self, name: str) -> bytes:
        """A sheet's XML. Empty unless the workbook is an .xlsx."""
        return self._archive.read(self._paths[name]) if self._archive and self._paths.get(name) else b""

    def _member(self, path: str) -> bytes:
        return self._archive.read(path) if self._archive and path in self._archive.namelist() else b""

    @property
    def _is_open_document(self) -> bool:
        return self._archive is not None and "content.xml" in self._archive.namelist()

    def _formats(self, name: str) -> Formats:
        if self._archive is None:
            return xls_formats(self._content, name)
        if self._is_open_document:
            return ods_formats(self._member("content.xml"), name)
        return xlsx_formats(self.xml(name), self._member("xl/styles.xml"))

    def rows(self, name: str) -> tuple[Values, int]:
        """A sheet's rows, and the line number of the first."""
        check_extent(self.xml(name))
        sheet = self._book.get_sheet_by_name(name)
        values: Values = sheet.to_python() if sheet.height else []
        top, left = sheet.start or (0, 0)
        formats = self._formats(name)
        for row, column in ((row - top, column - left) for row, column in formats.percentages):
            is_inside = 0 <= row < len(values) and 0 <= column < len(values[0])
            if is_inside and type(values[row][column]) in (int, float):
                values[row][column] = _Percentage(values[row][column])
        merged = formats.merged if self._is_open_document else sheet.merged_cell_ranges
        _fill_merged_cells(values, (top, left), merged or ())
        return values, top + 1


def _filled_values(values: Values) -> Values:
    """A sheet's first rows, without empty cells and empty rows."""
    rows = ([value for value in row if value != ""] for row in values[:_ROWS_INSPECTED])
    return [row for row in rows if row]


def _holds_a_table(values: Values) -> bool:
    """Whether enough rows have more than one filled cell. Notes, unlike a table, run down one column."""
    widths = [len(row) for row in _filled_values(values)]
    return sum(width > 1 for width in widths) >= max(2, len(widths) / 5)


def _could_be_a_summary(values: Values) -> bool:
    """Whether a sheet is a few labels, each with its value."""
    rows = _filled_values(values)
    labels = {row[0] for row in rows if isinstance(row[0], str) and len(row) <= 2}
    return len(labels) == len(rows) <= _MOST_ROWS_OF_A_SUMMARY


def _likeliest_sheet(book: Workbook) -> tuple[str, Values, int]:
    """Choose the sheet to read, and give its name, its rows and the line number of the first.

    It is the first that holds a table, with summaries, notes and hidden sheets last. Failing that, it is
    the first with anything.
    """
    fallback = None
    summary = None
    refusal = None
    for name in sorted(
        book.names, key=lambda name: (name in book.hidden, bool(_NOTES_SHEET_NAME.search(name)))
    ):
        if (fallback and name in book.hidden) or (summary and _NOTES_SHEET_NAME.search(name)):
            break
        try:
            values, line = book.rows(name)
        except GainlyError as error:
            refusal = refusal or error
            continue
        sheet = name, values, line
        if _holds_a_table(values):
            if not _could_be_a_summary(values):
                return sheet
            summary = summary or sheet
        if values:
            fallback = fallback or sheet
    if refusal:
        raise refusal
    if summary:
        return summary
    if not fallback:
        raise GainlyError(msg("The workbook is empty. Choose one with a header and at least one row."))
    return fallback


def _spelled(value: object) -> str:
    """Write a workbook's value as a spreadsheet would export it to CSV."""
    if isinstance(value, _Percentage):
        return spell_value(float(f"{100 * value:.15g}")) + "%"
    if isinstance(value, float):
        value = float(f"{value:.15g}")  # A spreadsheet shows, and exports, 15 digits.
    return str(value).upper() if isinstance(value, bool) else spell_value(value)


def _with_stored_types(cells: Cells, values: list[Any]) -> Cells:
    """Mark a column's cells with what its stored `values` reveal: fractions, durations or percentages."""
    kinds = set(map(type, values))
    are_percentages = _Percentage in kinds
    # Among percentages, a fraction that lacks the format is in the same unit.
    if are_percentages and (in_percent := _percent_spellings(values)):
        cells = cells.respelled(lambda word: in_percent.get(word, word))
    return replace(
        cells,
        is_text=True,
        has_true_numbers=are_percentages or holds_fractions(values),
        are_durations=timedelta in kinds,
        are_percentages=are_percentages,
    )


def _percent_spellings(values: list[Any]) -> dict[str, str]:
    """Map each bare number's spelling to its spelling in percent.

    The first filled cell is left out, because it may be the column's name, such as a year.
    """
    filled = [value for value in values if value != ""][1:]
    return {_spelled(value): _spelled(_Percentage(value)) for value in filled if type(value) in (int, float)}


def read_workbook(content: bytes, read: Read) -> Grid:
    """Read the sheet that the recipe names, or else the one that most likely holds the table."""
    book = Workbook(content)
    if read.sheet and read.sheet not in book.names:
        raise GainlyError(
            msg(
                "The workbook has no sheet {sheet:q}. It has {sheets:q}.", sheet=read.sheet, sheets=book.names
            )
        )
    with _refusing_damage():
        if read.sheet:
            name = read.sheet
            values, top = book.rows(name)
        else:
            name, values, top = _likeliest_sheet(book)
        cell_warnings = list(cells_without_values(book.xml(name)))
        others = [
            other
            for other in book.names
            if other != name and b"<sheetData/>" not in book.xml(other)[:_BYTES_TO_FIND_EMPTINESS]
        ]
    rows = ((line, list(map(_spelled, row))) for line, row in enumerate(values, top))
    first, below, header, warnings = find_table(rows, read)
    if others and not read.sheet:
        warnings.append(
            msg("Read the sheet {sheet:q}. The workbook also has {others:q}.", sheet=name, others=others)
        )
    grid = grid_of_rows(first, below, read)
    stored = ([row[position] for row in values] for position in range(len(grid.columns)))
    columns = tuple(map(_with_stored_types, grid.columns, stored))
    return replace(
        grid,
        columns=columns,
        kind="workbook",
        header=header,
        sheets=book.names,
        sheet=name,
        warnings=(*warnings, *cell_warnings),
    )
