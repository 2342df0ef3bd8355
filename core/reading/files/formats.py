"""Tell a file's format by its content, and read it into a grid of cells."""

import re
from contextlib import suppress
from dataclasses import replace

from gainly.core.i18n.messages import msg
from gainly.core.reading.files.archives import member_of_zip, tables_in_zip, without_gzip
from gainly.core.reading.files.arff import is_arff, read_arff
from gainly.core.reading.files.delimited import read_delimited
from gainly.core.reading.files.encodings import decode
from gainly.core.reading.files.grid import Grid
from gainly.core.reading.files.labelled import labelled_kind, read_labelled
from gainly.core.reading.files.parquet import read_parquet
from gainly.core.reading.files.workbook import WORKBOOK_SIGNATURES, Workbook, read_workbook
from gainly.core.recipe.schema import Read
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import checkpoint

_PARQUET = b"PAR1\x15"
# Formats that are recognised only to refuse them by name.
_OTHER_FORMATS = {
    name: re.compile(signature, re.DOTALL)
    for name, signature in {
        "R data": rb"(RD[AXB][23]\n)?X\n\x00\x00\x00[\x02\x03]",
        "Python pickle": rb"\x80[\x02-\x05]",
        "JSON": rb'(\xef\xbb\xbf)?\s*((\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[[^\]]*\]\s*,\s*\[)',
        "Feather": rb"ARROW1\x00|FEA1\x00",
        "SQLite": rb"SQLite format 3\x00",
        "HDF5": rb"\x89HDF",
        "PDF": rb"%PDF-\d",
    }.items()
}


def sheet_names(content: bytes) -> tuple[str, ...]:
    """The names of a workbook's sheets, or of the tables in a zip. Anything else has none."""
    with suppress(GainlyError):
        content = without_gzip(content)
        if content.startswith(WORKBOOK_SIGNATURES):
            return tables_in_zip(content) or Workbook(content).names
    return ()


def _read_zip(content: bytes, tables: tuple[str, ...], read: Read) -> Grid:
    """Read one of the tables in a zip. Several are chosen among as a workbook's sheets are."""
    if len(tables) == 1:
        return _read_file(without_gzip(member_of_zip(content, tables[0])), read)
    name = read.sheet or tables[0]
    if name not in tables:
        raise GainlyError(
            msg("The zip file has no table {name:q}. It has {tables:q}.", name=name, tables=tables)
        )
    grid = _read_file(without_gzip(member_of_zip(content, name)), read.model_copy(update={"sheet": None}))
    warning = msg(
        "Read the largest table, {name:q}. The zip file also has {others:q}.", name=name, others=tables[1:]
    )
    return replace(
        grid, sheets=tables, sheet=name, warnings=grid.warnings if read.sheet else (warning, *grid.warnings)
    )


def read_grid(content: bytes, read: Read) -> Grid:
    """Read a file of any known format into a grid. The content tells the format, and it may be packed."""
    contents = [without_gzip(content)]  # Popped from a list, the bytes belong to the reader alone.
    del content
    if tables := tables_in_zip(contents[0]):
        return _read_zip(contents[0], tables, read)
    return _read_file(contents.pop(), read)


def _read_file(content: bytes, read: Read) -> Grid:
    if content.startswith(WORKBOOK_SIGNATURES):
        return read_workbook(content, read)
    if content.startswith(_PARQUET):
        return read_parquet(content)
    if kind := labelled_kind(content):
        return read_labelled(content, kind)
    for name, signature in _OTHER_FORMATS.items():
        if signature.match(content):
            problem = msg(
                "This file is in the {kind} format, which Gainly does not read. Save its table as CSV or "
                "Parquet.",
                kind=name,
            )
            raise GainlyError(problem)
    text, encoding = decode(content, read.encoding)
    del content
    checkpoint()
    grid = read_arff(text) if is_arff(text) else read_delimited(text, read)
    return replace(grid, encoding=encoding)
