"""A file's rows as columns of cells. Rows of the wrong length are refused."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gainly.core.i18n.messages import Message, msg, plural, sentences
from gainly.core.reading.cells import PADDING, Cells
from gainly.core.recipe.schema import Read
from gainly.core.support import limits
from gainly.core.support.arrays import Ints
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import checkpoint

Row = tuple[int, Sequence[str]]  # A line number, from 1, and the cells that start on it.


_BLOCK_BYTES = 1 << 24  # Arrow parses so much at a time, so no row may be longer.
_ROWS_THAT_PROVE_THE_LAYOUT = 10
_ROWS_BETWEEN_CHECKS = 10_000


@dataclass(frozen=True)
class Header:
    """What was found about the header of a text file or a workbook."""

    n_lines: int = 1  # the first rows of the grid. With 0, there is no header.
    row_in_doubt: int | None = None  # from 0: one that is about as likely to be header as to be data
    has_word_above_numbers: bool = False  # The first row cannot be data.
    has_numbers_above_numbers: bool = False
    first_lines: tuple[tuple[int, str], ...] = ()  # by number, to choose the header from

    @property
    def is_doubtful(self) -> bool:
        return self.row_in_doubt is not None


@dataclass(frozen=True)
class Grid:
    """A file's table as columns of cells, before they are named. The first row may be a header."""

    columns: tuple[Cells, ...]
    lines: Ints  # where each row stands in the file, from 1
    kind: str = "text"  # or "workbook", "Parquet", "ARFF", "SPSS", "Stata" or "SAS"
    names: tuple[str, ...] | None = None  # Given by formats that keep names apart from the rows.
    header: Header = Header()
    encoding: str | None = None
    quote: str | None = None
    separator: str | None = None
    last_line: int = 0  # of a text file, not counting blank ones
    sheets: tuple[str, ...] = ()  # the names of all of a workbook's sheets
    sheet: str | None = None  # the one that was read
    row_labels: str | None = None  # the column that the file marks as such
    weights: str | None = None  # the column of row weights, if the file has them
    warnings: tuple[Message, ...] = ()


def check_size(n_rows: int, n_columns: int) -> None:
    """Refuse a table that exceeds the limit on columns, rows or cells."""
    limits.COLUMNS.check(n_columns)
    limits.ROWS.check(n_rows)
    limits.CELLS.check(n_rows * n_columns)


def extent(cells: Sequence[str]) -> int:
    """The number of cells, not counting empty ones at the end."""
    n = len(cells)
    while n and not cells[n - 1].strip(PADDING):
        n -= 1
    return n


def filled_cells(cells: Sequence[str]) -> Iterator[str]:
    return filter(None, (cell.strip(PADDING) for cell in cells))


def has_several_cells(cells: Sequence[str]) -> bool:
    """Whether more than one cell is filled."""
    return any(islice(filled_cells(cells), 1, 2))


def _wrong_length_error(row: Row, first: Row, width: int, read: Read, n_sound_rows: int) -> GainlyError:
    """Refuse a row of the wrong length. A setting is advised only if it is unset and may be the cause."""
    line, cells = row
    n_cells = len(cells) if len(cells) < width else extent(cells)
    problem = plural(
        "On line {line:d} there is {count} cell where the header (line {header:d}) has {width}.",
        "On line {line:d} there are {count} cells where the header (line {header:d}) has {width}.",
        n_cells,
        line=line,
        header=first[0],
        width=width,
    )
    remedy = msg("Correct that line.")
    if n_sound_rows < _ROWS_THAT_PROVE_THE_LAYOUT and read.header_row is None:
        remedy = msg("Correct that line or, if the header is on another line, say on which.")
    elif n_sound_rows < _ROWS_THAT_PROVE_THE_LAYOUT and read.separator is None:
        remedy = msg(
            "Correct that line or, if the cells are parted in the wrong places, choose another separator."
        )
    return GainlyError(sentences(problem, remedy))


def parse_regular(content: bytes, width: int, separator: str) -> tuple[Cells, ...]:
    """Parse UTF-8 rows of one length. An empty line gives a row of empty cells."""
    names = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=b'"' in content, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))),
    )
    checkpoint()
    return tuple(Cells.from_arrow(column) for column in table.columns)


def grid_of_rows(first: Row, others: Iterable[Row], read: Read) -> Grid:
    """Make a grid of rows, and refuse one that is longer or shorter than the first.

    Empty cells at the end do not count. The rows are padded to one length, and written as CSV for Arrow.
    """
    width = len(first[1])
    first_extent = extent(first[1])
    check_size(1, width)
    tidy = io.StringIO()
    lines: list[int] = []
    writer = csv.writer(tidy)
    shortest = first  # the row with the fewest cells
    longest = first_extent  # the most cells that any row fills
    for row in chain([first], others):
        line, cells = row
        if len(cells) != first_extent:
            longest = max(longest, extent(cells))
            if longest > width:
                raise _wrong_length_error(row, first, width, read, len(lines))
            shortest = row if len(cells) < len(shortest[1]) else shortest
            cells = [*cells[:width], *[""] * (width - len(cells))]
        elif first_extent < width:
            shortest = row if len(cells) < len(shortest[1]) else shortest
            cells = [*cells, *[""] * (width - first_extent)]
        if len(shortest[1]) < longest:
            raise _wrong_length_error(shortest, first, longest, read, len(lines))
        writer.writerow(cells)
        lines.append(line)
        if len(lines) % _ROWS_BETWEEN_CHECKS == 1:
            check_size(len(lines), width)
            checkpoint()
    try:
        return Grid(parse_regular(tidy.getvalue().encode(), width, ","), np.array(lines))
    except pa.ArrowInvalid as error:
        raise GainlyError(
            msg("A row is longer than {most} bytes. Check the separator.", most=_BLOCK_BYTES)
        ) from error


def without_empty_rows(grid: Grid) -> Grid:
    empty = np.ones(len(grid.lines), bool)
    for column in grid.columns:
        empty &= column.empty()
        if not empty.any():
            return grid
    return replace(grid, columns=tuple(column[~empty] for column in grid.columns), lines=grid.lines[~empty])
