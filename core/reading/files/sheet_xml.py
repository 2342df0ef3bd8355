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
_BUILT_IN_PERCENTAGES = {"9", "10"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')
_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}" for part in ("table", "office"))


class Formats(NamedTuple):
    percentages: list[Place]
    merged: list[tuple[Place, Place]]  # each range's first and last cell


def _place(cell: re.Match[bytes]) -> Place:
    letters = cell[1].rjust(3, b"@")
    return int(cell[2]) - 1, (letters[0] - 64) * 676 + (letters[1] - 64) * 26 + letters[2] - 65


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
    root = ElementTree.fromstring(styles or b"<none/>")
    codes = {
        code.get("numFmtId"): code.get("formatCode", "") for code in root.iterfind("{*}numFmts/{*}numFmt")
    }
    wanted = _BUILT_IN_PERCENTAGES.difference(codes) | {
        number for number, code in codes.items() if is_percent_format(code)
    }
    marks = [
        b' s="%d"' % position
        for position, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in wanted
    ]
    cells = _FILLED_CELL.finditer(xml) if marks else ()
    return Formats([_place(cell) for cell in cells if any(mark in cell[0] for mark in marks)], [])


def ods_formats(content: bytes, name: str) -> Formats:
    found = Formats([], [])
    row = 0
    is_inside = False
    for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end")):
        if element.tag == f"{_TABLE}table":
            is_inside = event == "start" and element.get(f"{_TABLE}name") == name
        if event != "end" or element.tag != f"{_TABLE}table-row":
            continue
        height = int(element.get(f"{_TABLE}number-rows-repeated", 1))
        column = 0
        for cell in element if is_inside else ():
            width, down, across = (
                int(cell.get(f"{_TABLE}number-{key}", 1))
                for key in ("columns-repeated", "rows-spanned", "columns-spanned")
            )
            if down * across > 1:
                found.merged.append(((row, column), (row + down - 1, column + across - 1)))
            if cell.get(f"{_OFFICE}value-type") == "percentage":
                limits.WORKBOOK_CELLS.check(len(found.percentages) + height * width)
                found.percentages.extend((row + i, column + j) for i in range(height) for j in range(width))
            column += width
        row += height * is_inside
        element.clear()
    return found


def cells_without_values(xml: bytes) -> Iterator[Message]:
    """Yield warnings about error cells and formulas without a saved value, which calamine reads as empty."""
    errors: list[Message] = []
    formulas: list[str] = []
    for _, cell in ElementTree.iterparse(io.BytesIO(xml)) if re.search(rb't="e"|[<:]f[ >/]', xml) else ():
        if cell.tag.endswith("}c"):
            value = cell.findtext("{*}v")
            place = cell.get("r", "?")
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
