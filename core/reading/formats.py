"""Tell a file's format by its content, and read it into a grid of cells."""

import gzip
import io
import re
import zipfile
import zlib
from dataclasses import replace

import arff
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import python_calamine

from gainly.core.reading.cells import Cells, holds_fractions, spell_value
from gainly.core.reading.delimited import decode, encoding_doubts, read_delimited
from gainly.core.reading.grid import Grid, check_size, grid_of_rows, skip_titles
from gainly.core.recipe.schema import Read
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.support.messages import msg

_ARFF_OPENING = re.compile(r"(?:\s*+%[^\r\n]*+)*+\s*+@relation\s", re.IGNORECASE)
# To Weka this type means any number, but the library would cut 1.7 down to 1.
_ARFF_INTEGER = re.compile(r"(?im)^( *+@attribute .* )integer(?= *\r?$)")


def _gunzip(content: bytes) -> bytes:
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.BYTES.most + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise GainlyError(
            msg("The gzip file is cut off or damaged ({reason}). Fetch or pack it again.", reason=str(error))
        ) from error
    limits.UNPACKED_BYTES.check(len(content))
    return content


def _check_workbook_size(content: bytes) -> None:
    """calamine makes room for the whole rectangle of a sheet, however few of its cells are filled."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.UNPACKED_BYTES.check(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                rows, columns = 0, 0
                for cell in re.finditer(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>', archive.read(name)):
                    letters = cell[1].rjust(3, b"@")
                    number = (letters[0] - 64) * 676 + (letters[1] - 64) * 26 + letters[2] - 64
                    rows, columns = max(rows, int(cell[2])), max(columns, number)
                limits.WORKBOOK_CELLS.check(rows * columns)


def _spell_workbook_cell(value: object) -> str:
    if isinstance(value, float):
        value = float(f"{value:.15g}")  # A spreadsheet shows, and exports, 15 digits.
    return str(value).upper() if isinstance(value, bool) else spell_value(value)


def _read_workbook(content: bytes, read: Read) -> Grid:
    try:
        if content.startswith(b"PK"):
            _check_workbook_size(content)
        workbook = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = tuple(name for name in workbook.sheet_names if workbook.get_sheet_by_name(name).height)
        if not sheets:
            raise GainlyError(msg("The workbook is empty. Choose one with a header and at least one row."))
        if read.sheet and read.sheet not in sheets:
            raise GainlyError(
                msg(
                    "The workbook has no sheet {sheet:q}. It has {sheets:q}.", sheet=read.sheet, sheets=sheets
                )
            )
        name = read.sheet or sheets[0]
        sheet = workbook.get_sheet_by_name(name)
        top = sheet.start[0] if sheet.start else 0
        values = sheet.to_python()
    except (python_calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise GainlyError(
            msg(
                "This is not a workbook that can be read ({reason}). Unpack it, or save the table as CSV.",
                reason=str(error),
            )
        ) from error
    rows = (
        (line, [_spell_workbook_cell(value) for value in row]) for line, row in enumerate(values, top + 1)
    )
    first, others, warnings = skip_titles(rows, read.header_row)
    if len(sheets) > 1 and not read.sheet:
        warnings += (
            msg("Read the sheet {sheet:q}. The workbook also has {others:q}.", sheet=name, others=sheets[1:]),
        )
    grid = grid_of_rows(first, others)
    columns = tuple(
        replace(cells, has_true_numbers=holds_fractions(row[position] for row in values))
        for position, cells in enumerate(grid.columns)
    )
    return replace(grid, columns=columns, kind="workbook", sheets=sheets, sheet=name, warnings=warnings)


def _declared_order(column: pa.ChunkedArray, declared: pa.DataType) -> tuple[str, ...]:
    if not (
        pa.types.is_dictionary(column.type) and getattr(declared, "ordered", False) and column.num_chunks
    ):
        return ()
    return tuple(map(spell_value, column.chunk(0).dictionary.to_pylist()))


def _read_parquet(content: bytes) -> Grid:
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        groups = (file.metadata.row_group(group) for group in range(file.metadata.num_row_groups))
        limits.UNPACKED_BYTES.check(sum(group.total_byte_size for group in groups))
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=names).read(names)
        columns = tuple(
            replace(
                Cells.from_arrow(column)[:],
                has_true_numbers=pa.types.is_floating(column.type) or pa.types.is_decimal(column.type),
                order=_declared_order(column, file.schema_arrow.field(name).type),
            )
            for name, column in zip(names, table.columns, strict=True)
        )
    except (pa.ArrowException, OSError, KeyError) as error:
        raise GainlyError(
            msg(
                "The Parquet file cannot be read ({reason}). It must be whole, "
                "and hold plain numbers and text.",
                reason=str(error),
            )
        ) from error
    return Grid(columns, np.arange(1, table.num_rows + 1), "Parquet", tuple(table.column_names))


def _read_arff(text: str) -> Grid:
    check_size(text.count("\n"), len(re.findall(r"(?im)^\s*@attribute\s", text)))
    try:
        document = arff.loads(_ARFF_INTEGER.sub(r"\1numeric", text.replace("\t", " ")))
    except (arff.ArffException, ValueError) as error:
        reason = type(error).__name__ if "%" in getattr(error, "message", "").replace("%d", "") else error
        raise GainlyError(
            msg("The ARFF file cannot be read: {reason} Correct it, or save it as CSV.", reason=str(reason))
        ) from error
    rows = document["data"]
    columns = []
    for position, (_, kind) in enumerate(document["attributes"]):
        cells = Cells.of(np.arange(len(rows)), [spell_value(row[position]) for row in rows])
        columns.append(
            replace(cells, is_category=isinstance(kind, list), has_true_numbers=kind in ("NUMERIC", "REAL"))
        )
    names = tuple(name for name, _ in document["attributes"])
    return Grid(tuple(columns), np.arange(1, len(rows) + 1), "ARFF", names)


def read_grid(content: bytes, read: Read) -> Grid:
    limits.BYTES.check(len(content))
    if content.startswith(b"\x1f\x8b"):
        content = _gunzip(content)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _read_workbook(content, read)
    if content.startswith(b"PAR1\x15"):
        return _read_parquet(content)
    text, encoding = decode(content, read.encoding)
    del content
    grid = _read_arff(text) if _ARFF_OPENING.match(text) else read_delimited(text, read)
    doubts = () if read.encoding else encoding_doubts(text, encoding)
    return replace(grid, encoding=encoding, warnings=(*doubts, *grid.warnings))
