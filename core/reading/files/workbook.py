"""Read the sheet of a workbook that holds a table."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

import python_calamine

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.reading.cells import holds_fractions, spell_value
from gainly.core.reading.files.grid import Grid, grid_of_rows
from gainly.core.reading.margins import skip_titles
from gainly.core.recipe.schema import Read
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.support.lazy import cached_property

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_NAMES_NOTES = re.compile(
    r"read.?me|^(notes?|info|about|cover|contents|instructions|metadata|legend|codebook)$|dictionary|说明|目录",
    re.I,
)
_FAILURES = (
    python_calamine.CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ElementTree.ParseError,
)
Values = list[list[Any]]


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        problem = msg(
            "This is not a workbook that can be read ({reason}). Unpack it, or save the table as CSV.",
            reason=str(error),
        )
        raise GainlyError(problem) from error


def _check_extent(xml: bytes) -> None:
    """Refuse a sheet that spans too many cells: calamine allocates the whole rectangle, however empty."""
    rows, columns = 0, 0
    for cell in _FILLED_CELL.finditer(xml):
        letters = cell[1].rjust(3, b"@")
        number = (letters[0] - 64) * 676 + (letters[1] - 64) * 26 + letters[2] - 64
        rows, columns = max(rows, int(cell[2])), max(columns, number)
    limits.WORKBOOK_CELLS.check(rows * columns)


def _cells_without_values(xml: bytes) -> Iterator[Message]:
    """Yield warnings about error cells and formulas without a saved value, which calamine reads as empty."""
    errors, formulas = list[Message](), list[str]()
    for _, cell in ElementTree.iterparse(io.BytesIO(xml)) if re.search(rb't="e"|[<:]f[ >/]', xml) else ():
        if cell.tag.endswith("}c"):
            value, place = cell.findtext("{*}v"), cell.get("r", "?")
            if cell.get("t") == "e":
                errors.append(msg("{cell} ({error})", cell=place, error=value or "?"))
            elif cell.find("{*}f") is not None and (value is None or not (value or cell.get("t") == "str")):
                formulas.append(place)
            cell.clear()
    if errors:
        yield plural(
            "{count} cell holds an error, and counts as missing: {cells}.",
            "{count} cells hold errors, and count as missing: {cells}.",
            len(errors),
            cells=errors,
        )
    if formulas:
        yield plural(
            "{count} formula has no stored value, and counts as missing: {cells}. "
            "Open the workbook in a spreadsheet, and save it again.",
            "{count} formulas have no stored value, and count as missing: {cells}. "
            "Open the workbook in a spreadsheet, and save it again.",
            len(formulas),
            cells=formulas,
        )


def _fill_merged_cells(values: Values, sheet: python_calamine.CalamineSheet) -> None:
    """Copy each merged cell over its range. One alone on its line is a title or note, not spread sideways."""
    top, left = sheet.start or (0, 0)
    ranges = [
        (first[0] - top, first[1] - left, last[0] - top + 1, last[1] - left + 1)
        for first, last in sheet.merged_cell_ranges or ()
        if 0 <= first[0] - top < len(values) and 0 <= first[1] - left < len(values[0])
    ]
    areas = (len(values[row:end]) * len(values[0][column:right]) for row, column, end, right in ranges)
    limits.WORKBOOK_CELLS.check(sum(areas))
    for row, column, end, _ in ranges:
        for line in values[row + 1 : end]:
            line[column] = values[row][column]
    is_alone = {row: sum(value != "" for value in values[row]) < 2 for row in {found[0] for found in ranges}}
    for row, column, end, right in ranges:
        for line in () if is_alone[row] else values[row:end]:
            line[column:right] = [values[row][column]] * len(line[column:right])


class Workbook:
    def __init__(self, content: bytes) -> None:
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
        """The path of each sheet's XML in the archive; empty unless the workbook is in the usual format."""
        parts = ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        if not self._archive or not set(parts) <= set(members := self._archive.namelist()):
            return {}
        book, links = (ElementTree.fromstring(self._archive.read(part)) for part in parts)
        targets = {
            link.get("Id"): "xl/" + link.get("Target", "").lstrip("/").removeprefix("xl/") for link in links
        }
        by_case = {member.lower(): member for member in members}
        return {
            sheet.get("name", ""): by_case.get(targets.get(link, "").lower(), "")
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id")
        }

    def xml(self, name: str) -> bytes:
        return self._archive.read(self._paths[name]) if self._archive and self._paths.get(name) else b""

    def rows(self, name: str) -> tuple[Values, int]:
        """A sheet's rows, and the line number of the first."""
        _check_extent(self.xml(name))
        sheet = self._book.get_sheet_by_name(name)
        values = sheet.to_python() if sheet.height else []
        _fill_merged_cells(values, sheet)
        return values, (sheet.start[0] if sheet.start else 0) + 1


def _holds_a_table(values: Values) -> bool:
    """Whether enough rows have more than one filled cell. Notes, unlike a table, run down one column."""
    widths = [count for row in values[:1000] if (count := sum(value != "" for value in row))]
    return sum(width > 1 for width in widths) >= max(2, len(widths) / 5)


def _likeliest_sheet(book: Workbook) -> tuple[str, Values, int]:
    """The first that holds a table, with notes and hidden sheets last.

    Failing that, the first with anything.
    """
    fallback, refusal = None, None
    for name in sorted(book.names, key=lambda name: (name in book.hidden, bool(_NAMES_NOTES.search(name)))):
        if fallback and name in book.hidden:
            break
        try:
            values, line = book.rows(name)
        except GainlyError as error:
            refusal = refusal or error
            continue
        if _holds_a_table(values):
            return name, values, line
        fallback = fallback or (values and (name, values, line))
    if refusal or not fallback:
        raise refusal or GainlyError(
            msg("The workbook is empty. Choose one with a header and at least one row.")
        )
    return fallback


def _spelled(value: object) -> str:
    if isinstance(value, float):
        value = float(f"{value:.15g}")  # A spreadsheet shows, and exports, 15 digits.
    return str(value).upper() if isinstance(value, bool) else spell_value(value)


def read_workbook(content: bytes, read: Read) -> Grid:
    book = Workbook(content)
    if read.sheet and read.sheet not in book.names:
        raise GainlyError(
            msg(
                "The workbook has no sheet {sheet:q}. It has {sheets:q}.", sheet=read.sheet, sheets=book.names
            )
        )
    with _refusing_damage():
        name, values, top = (read.sheet, *book.rows(read.sheet)) if read.sheet else _likeliest_sheet(book)
        gaps = list(_cells_without_values(book.xml(name)))
        others = [
            other for other in book.names if other != name and b"<sheetData/>" not in book.xml(other)[:4000]
        ]
    rows = ((line, list(map(_spelled, row))) for line, row in enumerate(values, top))
    first, below, warnings = skip_titles(rows, read.header_row)
    if others and not read.sheet:
        warnings.append(
            msg("Read the sheet {sheet:q}. The workbook also has {others:q}.", sheet=name, others=others)
        )
    grid = grid_of_rows(first, below)
    columns = tuple(
        replace(cells, is_text=True, has_true_numbers=holds_fractions(row[position] for row in values))
        for position, cells in enumerate(grid.columns)
    )
    return replace(
        grid, columns=columns, kind="workbook", sheets=book.names, sheet=name, warnings=(*warnings, *gaps)
    )
