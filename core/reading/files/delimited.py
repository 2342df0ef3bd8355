"""Read CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.files.grid import (
    Grid,
    Row,
    check_size,
    grid_of_rows,
    parse_regular,
    without_empty_rows,
)
from gainly.core.reading.files.quotes import with_double_quotes
from gainly.core.reading.files.separators import LINE, SAMPLE_CHARACTERS, is_aligned, sniff_separator
from gainly.core.reading.files.whole_numbers import parse_small_whole_numbers
from gainly.core.reading.margins import without_ragged_notes
from gainly.core.reading.top_lines import find_table
from gainly.core.recipe.schema import Read
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError

csv.field_size_limit(limits.BYTES.most)


def _check_quotes_close(row_text: str, separator: str, line: int) -> None:
    """Refuse a row of several lines in which a quote does not close properly. Spaces may follow one."""
    unpadded = re.sub(rf'" +(?={re.escape(separator)}|[\r\n]|$)', '"', row_text)
    try:
        next(csv.reader(io.StringIO(unpadded), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise GainlyError(
            msg("On line {line:d} a quote opens and does not close. Close it, or remove it.", line=line)
        ) from error


def _with_spaces_alone(line: str) -> str:
    """Trim a line whose cells are lined up, and turn each tab outside quotes into a space."""
    spaced = re.sub(r'("[^"]*")|\t', lambda match: match[1] or " ", line) if "\t" in line else line
    return spaced.strip(" \r\n") + "\n"


def _rows(text: str, separator: str, doubts: list[Message]) -> Iterator[Row]:
    """Yield a text's rows. Parse leniently, but never let a stray quote swallow the lines after it.

    If quotes join lines that each look like a whole row, a warning is appended to `doubts`.
    """
    row_lines: list[str] = []  # the lines that the reader has taken for the current row
    has_runs_of_spaces = separator == " " and is_aligned(text)

    def lines() -> Iterator[str]:
        for match in LINE.finditer(text):
            row_lines.append(match.group())
            yield _with_spaces_alone(row_lines[-1]) if has_runs_of_spaces else row_lines[-1]

    line = 1
    for cells in csv.reader(
        lines(), delimiter=separator, skipinitialspace=has_runs_of_spaces or separator != " "
    ):
        if len(row_lines) > 1:
            _check_quotes_close("".join(row_lines), separator, line)
            if (
                not doubts
                and len(cells) > 1
                and all(part.count(separator) == len(cells) - 1 for part in row_lines)
            ):
                doubts.append(
                    msg(
                        "Quotes join lines {first:d} to {last:d} into one row, though each looks "
                        "like a row of its own. If the quotes are stray, remove them.",
                        first=line,
                        last=line + len(row_lines) - 1,
                    )
                )
        yield line, cells
        line += len(row_lines)
        row_lines.clear()


def _regular_grid(text: str, separator: str, first: Row, n_lines: int) -> Grid | None:
    """Quickly read the usual file, with no quotes below its first row and rows of one length. Else None."""
    if separator == " " or not separator.isascii():
        return None
    first_line, first_cells = first
    header = next(match for line, match in enumerate(LINE.finditer(text), 1) if line == first_line)
    body_start = header.end()
    unquoted_header = re.sub(r'"([^"]*)"', r"\1", header.group())
    names = unquoted_header.rstrip("\r\n").split(separator)
    if unquoted_header == header.group():  # Spaces after a separator are trimmed from every cell later.
        names = [name.lstrip(" ") for name in names]
    if text.find('"', body_start) >= 0 or names != list(first_cells):
        return None
    check_size(n_lines - first_line, len(first_cells))
    columns = None
    sample = text[body_start : body_start + SAMPLE_CHARACTERS]
    if re.fullmatch(rf"[0-9\r\n{re.escape(separator)}]+", sample):
        most_rows = n_lines - first_line + 2  # with the first row, and a last one that has no line end
        columns = parse_small_whole_numbers(first_cells, text, body_start, separator, most_rows)
    try:
        columns = columns or parse_regular(text[header.start() :].encode(), len(first_cells), separator)
    except pa.ArrowInvalid:
        return None
    return without_empty_rows(Grid(columns, first_line + np.arange(len(columns[0]))))


def _count_line_ends(text: str) -> int:
    return max(text.count(end) if end in text else 0 for end in "\n\r")


def read_delimited(text: str, read: Read) -> Grid:
    """Read the table in a delimited text, without the titles above it and the ragged notes below it."""
    text, quote = with_double_quotes(text, read)
    separator = read.separator or sniff_separator(text, read.header_row)
    n_lines = _count_line_ends(text)
    doubts: list[Message] = []
    if n_lines > limits.ROWS.most:  # A line break inside quotes ends no row.
        limits.ROWS.check(_count_line_ends(re.sub(r'"[^"]*"', "", text)) - 1)
    first, others, header, warnings = find_table(_rows(text, separator, doubts), read)
    check_size(1, len(first[1]))
    grid = _regular_grid(text, separator, first, n_lines)
    n_warnings_above = len(warnings)
    grid = grid or grid_of_rows(first, without_ragged_notes(first, others, warnings), read)
    has_notes_below = len(warnings) > n_warnings_above
    tail = text[-SAMPLE_CHARACTERS:]
    trailing_space = tail[len(tail.rstrip()) :]
    last_line = 0 if has_notes_below else n_lines - _count_line_ends(trailing_space) + 1
    return replace(
        grid,
        header=header,
        quote=quote,
        separator=separator,
        last_line=last_line,
        warnings=(*warnings, *doubts),
    )
