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
from gainly.core.reading.files.separators import LINE, SAMPLE_CHARACTERS, is_aligned, sniff_separator
from gainly.core.reading.files.whole_numbers import parse_counts
from gainly.core.reading.margins import skip_titles, without_ragged_notes
from gainly.core.recipe.schema import Read
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError

csv.field_size_limit(limits.BYTES.most)


def _rows(text: str, separator: str, doubts: list[Message]) -> Iterator[Row]:
    """Parse leniently, but never let a stray quote swallow the lines after it."""
    held: list[str] = []
    in_runs = separator == " " and is_aligned(text)

    def lines() -> Iterator[str]:
        for match in LINE.finditer(text):
            held.append(match.group())
            yield held[-1].strip(" \r\n") + "\n" if in_runs else held[-1]

    line = 1
    for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=in_runs or separator != " "):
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
    if separator == " " or not separator.isascii():
        return None
    lines = LINE.finditer(text)
    opening = next(match for number, match in enumerate(lines, 1) if number == first[0])
    plain_header = re.sub(r'"([^"]*)"', r"\1", opening.group())
    names = plain_header.rstrip("\r\n").split(separator)
    if plain_header == opening.group():  # Spaces after a separator are trimmed from every cell later.
        names = [name.lstrip(" ") for name in names]
    if text.find('"', opening.end()) >= 0 or names != list(first[1]):
        return None
    check_size(n_lines - first[0], len(first[1]))
    columns = None
    if re.fullmatch(
        rf"[0-9\r\n{re.escape(separator)}]+", text[opening.end() : opening.end() + SAMPLE_CHARACTERS]
    ):
        columns = parse_counts(first[1], text, opening.end(), separator, n_lines - first[0] + 2)
    try:
        columns = columns or parse_regular(text[opening.start() :].encode(), len(first[1]), separator)
    except pa.ArrowInvalid:
        return None
    return without_empty_rows(Grid(columns, first[0] + np.arange(len(columns[0]))))


def _line_ends(text: str) -> int:
    return max(text.count(end) if end in text else 0 for end in "\n\r")


def read_delimited(text: str, read: Read) -> Grid:
    separator = read.separator or sniff_separator(text, read.header_row)
    n_lines = _line_ends(text)
    doubts: list[Message] = []
    if n_lines > limits.ROWS.most:  # A line break inside quotes ends no row.
        limits.ROWS.check(_line_ends(re.sub(r'"[^"]*"', "", text)) - 1)
    first, others, warnings = skip_titles(_rows(text, separator, doubts), read.header_row)
    check_size(1, len(first[1]))
    grid = _regular_grid(text, separator, first, n_lines)
    n_doubts = len(warnings)
    grid = grid or grid_of_rows(first, without_ragged_notes(first, others, warnings))
    tail = text[-SAMPLE_CHARACTERS:]
    last_line = 0 if warnings[n_doubts:] else n_lines - _line_ends(tail[len(tail.rstrip()) :]) + 1
    return replace(grid, separator=separator, last_line=last_line, warnings=(*warnings, *doubts))
