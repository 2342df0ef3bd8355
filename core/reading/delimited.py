"""Read CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import chardet
import numpy as np
import pyarrow as pa

from gainly.core.reading.counts import parse_counts
from gainly.core.reading.grid import (
    Grid,
    Row,
    check_size,
    grid_of_rows,
    parse_regular,
    skip_titles,
    without_empty_rows,
)
from gainly.core.recipe.schema import Read
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.support.messages import Message, msg

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
SEPARATORS = (",", ";", "\t", "|")

_SAMPLE_LINES = 40
_SAMPLE_CHARACTERS = 20_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")

csv.field_size_limit(limits.BYTES.most)


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text and the encoding used."""
    encoding = (
        encoding
        or chardet.detect(
            content, max_bytes=max(len(content), 1), include_encodings=ENCODINGS, compat_names=False
        )["encoding"]
    )
    if encoding is None:
        raise GainlyError(
            msg(
                "This is not a table: it holds binary data, as a picture does. "
                "Choose a CSV, TSV, Excel, Parquet or ARFF file."
            )
        )
    try:
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    except LookupError as error:
        raise GainlyError(msg("There is no encoding {encoding:q}. Try utf-8.", encoding=encoding)) from error
    except ValueError as error:
        raise GainlyError(
            msg(
                "The file is not valid {encoding} text ({reason}). Set its encoding, or save it as UTF-8.",
                encoding=encoding,
                reason=str(error),
            )
        ) from error


def encoding_doubts(text: str, encoding: str) -> tuple[Message, ...]:
    """Almost any bytes are valid in these two, so only a reader can tell whether the choice was right."""
    name = {"gb18030": "GBK", "cp1252": "Windows-1252"}.get(encoding)
    if not (word := name and re.search(r"[a-zA-Z]{0,12}[^\x00-\x7f]+[a-zA-Z]{0,12}", text)):
        return ()
    return (
        msg(
            "The file was read as {encoding}, which gives {word:q}. If that looks wrong, set the encoding.",
            encoding=name,
            word=word.group(),
        ),
    )


def _sniff_separator(text: str, header_row: int | None) -> str:
    lines = [line for line in _LINE.findall(text[:_SAMPLE_CHARACTERS]) if line.strip()]
    whole = lines[:-1] if len(text) > _SAMPLE_CHARACTERS and len(lines) > 1 else lines
    sample = whole[min(header_row or 1, len(whole)) - 1 :][:_SAMPLE_LINES]
    # A separator stands on most lines; one that does not is part of some cell.
    possible = [mark for mark in SEPARATORS if 2 * sum(mark in line for line in sample) >= len(sample)]
    if len(possible) > 1:
        in_first_row = (
            next(line for line in sample if any(mark in line for mark in possible)) if sample else ""
        )
        possible = (
            [mark for mark in possible if mark in in_first_row] if "," not in in_first_row else possible
        )
    if len(possible) > 1:
        import clevercsv  # Here, because it is slow to load and few files need it.

        with suppress(clevercsv.exceptions.Error):
            dialect = clevercsv.Detector().detect("".join(sample), delimiters=possible, method="consistency")
            if dialect and dialect.delimiter in possible:
                return str(dialect.delimiter)
    return possible[0] if possible else ","


def _rows(text: str, separator: str, doubts: list[Message]) -> Iterator[Row]:
    """Parse leniently, but never let a stray quote swallow the lines after it."""
    held: list[str] = []

    def lines() -> Iterator[str]:
        for match in _LINE.finditer(text):
            held.append(match.group())
            yield held[-1]

    line = 1
    for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=separator != " "):
        if len(held) > 1:
            unpadded = re.sub(rf'" +(?={re.escape(separator)}|[\r\n]|$)', '"', "".join(held))
            try:
                next(
                    csv.reader(io.StringIO(unpadded), delimiter=separator, skipinitialspace=True, strict=True)
                )
            except csv.Error as error:
                raise GainlyError(
                    msg(
                        "On line {line:d} a quote opens and does not close. Close it, or remove it.",
                        line=line,
                    )
                ) from error
            if not doubts and {part.count(separator) for part in held} == {len(cells) - 1} != {0}:
                doubts.append(
                    msg(
                        "Quotes join lines {first:d} to {last:d} into one row, though each looks "
                        "like a row of its own. If the quotes are stray, remove them.",
                        first=line,
                        last=line + len(held) - 1,
                    )
                )
        yield line, cells
        line += len(held)
        held.clear()


def _regular_grid(text: str, separator: str, first: Row, n_lines: int) -> Grid | None:
    """The quick way, for the usual file without quotes in its body and with rows of one length."""
    lines = _LINE.finditer(text)
    opening = next(match for number, match in enumerate(lines, 1) if number == first[0])
    plain_header = re.sub(r'"([^"]*)"', r"\1", opening.group())
    if text.find('"', opening.end()) >= 0 or plain_header.rstrip("\r\n").split(separator) != list(first[1]):
        return None
    check_size(n_lines - first[0], len(first[1]))
    content, columns = text[opening.start() :].encode(), None
    if re.fullmatch(
        rf"[0-9\r\n{re.escape(separator)}]+", text[opening.end() : opening.end() + _SAMPLE_CHARACTERS]
    ):
        body = memoryview(content)[len(opening.group().encode()) :]
        columns = parse_counts(first[1], body, separator, n_lines - first[0] + 2)
    try:
        columns = columns or parse_regular(content, len(first[1]), separator)
    except pa.ArrowInvalid:
        return None
    return without_empty_rows(Grid(columns, first[0] + np.arange(len(columns[0]))))


def _line_ends(text: str) -> int:
    return max(text.count(end) if end in text else 0 for end in "\n\r")


def read_delimited(text: str, read: Read) -> Grid:
    separator = read.separator or _sniff_separator(text, read.header_row)
    n_lines, doubts = _line_ends(text), list[Message]()
    limits.ROWS.check(n_lines - 1)
    first, others, warnings = skip_titles(_rows(text, separator, doubts), read.header_row)
    check_size(1, len(first[1]))
    grid = _regular_grid(text, separator, first, n_lines) or grid_of_rows(first, others)
    tail = text[-_SAMPLE_CHARACTERS:]
    last_line = n_lines - _line_ends(tail[len(tail.rstrip()) :]) + 1
    return replace(grid, separator=separator, last_line=last_line, warnings=(*warnings, *doubts))
