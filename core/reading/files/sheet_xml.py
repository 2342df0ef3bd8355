"""What a workbook's XML says and calamine does not: percent formats, merged cells in ODS, and errors."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.support import limits

Place = tuple[int, int]  # a row and a column, from 0
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_BUILT_IN_PERCENTAGES = {"9", "10"}  # Excel's ids for the number formats 0% and 0.00%
# The parts of a number format in which % is just a character: quoted, escaped or in brackets.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')
_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}" for part in ("table", "office"))


class Formats(NamedTuple):
    """Which of a sheet's cells are shown in percent, and which are merged. Only ODS fills in the latter."""

    percentages: list[Place]
    merged: list[tuple[Place, Place]]  # each range's first and last cell


def _place(cell: re.Match[bytes]) -> Place:
    """Turn a reference such as AB12, as `_FILLED_CELL` matched it, into a row and a column."""
    first, second, third = cell[1].rjust(3, b"@")  # @ is 64 and comes just before A, so it counts as 0.
    column = (first - 64) * 26**2 + (second - 64) * 26 + (third - 64)
    return int(cell[2]) - 1, column - 1


def check_extent(xml: bytes) -> None:
    """Refuse a sheet that spans too many cells: calamine allocates the whole rectangle, however empty."""
    rows = 0
    columns = 0
    for row, column in map(_place, _FILLED_CELL.finditer(xml)):
        rows = max(rows, row + 1)
        columns = max(columns, column + 1)
    limits.WORKBOOK_CELLS.check(rows * columns)


def is_percent_format(code: str) -> bool:
    return "%" in _LITERAL.sub("", code)


def xlsx_formats(xml: bytes, styles: bytes) -> Formats:
    """Find the cells in percent, from an .xlsx sheet's XML and the workbook's styles."""
    root = ElementTree.fromstring(styles or b"<none/>")
    codes = {
        code.get("numFmtId"): code.get("formatCode", "") for code in root.iterfind("{*}numFmts/{*}numFmt")
    }
    own_percent_ids = {format_id for format_id, code in codes.items() if is_percent_format(code)}
    percent_ids = _BUILT_IN_PERCENTAGES.difference(codes) | own_percent_ids
    style_attributes = [
        b' s="%d"' % position
        for position, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in percent_ids
    ]
    cells = _FILLED_CELL.finditer(xml) if style_attributes else ()
    percentages = [_place(cell) for cell in cells if any(style in cell[0] for style in style_attributes)]
    return Formats(percentages, merged=[])


def ods_formats(content: bytes, name: str) -> Formats:
    """Find the merged cells and those in percent on the sheet `name`, from an ODS file's content.xml."""
    formats = Formats(percentages=[], merged=[])
    row = 0
    is_in_sheet = False
    for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end")):
        if element.tag == f"{_TABLE}table":
            is_in_sheet = event == "start" and element.get(f"{_TABLE}name") == name
        if event != "end" or element.tag != f"{_TABLE}table-row":
            continue
        height = int(element.get(f"{_TABLE}number-rows-repeated", 1))
        if not is_in_sheet:
            element.clear()
            continue
        column = 0
        for cell in element:
            width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            down = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
            across = int(cell.get(f"{_TABLE}number-columns-spanned", 1))
            if down * across > 1:
                formats.merged.append(((row, column), (row + down - 1, column + across - 1)))
            if cell.get(f"{_OFFICE}value-type") == "percentage":
                limits.WORKBOOK_CELLS.check(len(formats.percentages) + height * width)
                formats.percentages.extend((row + i, column + j) for i in range(height) for j in range(width))
            column += width
        row += height
        element.clear()
    return formats


def cells_without_values(xml: bytes) -> Iterator[Message]:
    """Yield warnings about error cells and formulas without a saved value, which calamine reads as empty."""
    errors: list[Message] = []
    formulas: list[str] = []
    if not re.search(rb't="e"|[<:]f[ >/]', xml):  # It has neither errors nor formulas.
        return
    for _, cell in ElementTree.iterparse(io.BytesIO(xml)):
        if cell.tag.endswith("}c"):
            value = cell.findtext("{*}v")
            place = cell.get("r", "?")
            lacks_value = value is None or (not value and cell.get("t") != "str")  # Text may be empty.
            if cell.get("t") == "e":
                errors.append(msg("{cell} ({error})", cell=place, error=value or "?"))
            elif cell.find("{*}f") is not None and lacks_value:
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
