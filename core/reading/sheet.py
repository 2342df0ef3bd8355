"""A file read into named columns of cells, and the typed table that a recipe makes of it.

It passes once through each step, and none looks back: format, header, footer, decimal mark, edits, types.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from gainly.core.i18n.messages import Message, about_file, msg, plural
from gainly.core.reading.cells import SPREADSHEET_ERRORS, Cells, Typing, clean
from gainly.core.reading.column_types import parse_column
from gainly.core.reading.decimal import detect_decimal
from gainly.core.reading.files.formats import read_grid
from gainly.core.reading.files.grid import Grid, check_size
from gainly.core.reading.header import name_columns
from gainly.core.reading.margins import count_footer_rows, footer_warning
from gainly.core.reading.matching import Expected, match_columns
from gainly.core.reading.source import Source
from gainly.core.reading.table import Table, TypedColumn, place_in_row
from gainly.core.reading.typed_columns import table_of
from gainly.core.recipe.schema import CellEdit, Read, Recipe, declared_type, spec_for
from gainly.core.support import files
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError, errors_naming_file, no_such_column
from gainly.core.support.lazy import cached_property

HAND_CHANGES = {"rename", "edits", "skip_rows"}  # the fields of `Read` that change a sheet after it is read


@dataclass(frozen=True, eq=False)
class Sheet:
    """A file's cells as text, in named columns, with what was detected and doubted in reading them."""

    name: str
    columns: dict[str, Cells]
    lines: Ints  # where each row stands in the file; 0 for a row added by hand
    layout: Grid  # what was detected, without the cells
    decimal: str
    header_line: int  # 0 without a header
    warnings: tuple[Message, ...]
    # Both hold row numbers from 1. A recipe's row numbers count these rows too, so they stay valid whatever
    # is detected.
    not_data: tuple[int, ...] = ()  # the rows detected as units, notes or totals
    skipped: tuple[int, ...] = ()  # in an edited sheet, all the rows that were removed
    unedited: "Sheet | None" = None  # Held so that the next change by hand need not read the file again.

    @cached_property
    def nbytes(self) -> int:
        return self.lines.nbytes + sum(cells.nbytes for cells in self.columns.values())

    @property
    def empty_lines(self) -> int:
        """Count the lines of the table that gave no row, except blank ones at the end.

        Skipped rows and line breaks within cells would spoil the count, so with those it is 0.
        """
        has_breaks = any(
            "\n" in word for cells in self.columns.values() for word in cells.spellings.to_pylist()
        )
        if has_breaks or self.skipped:
            return 0
        line_above = self.header_line or self.lines[0] - 1
        last_line = max(self.lines[-1], self.layout.last_line)
        return int(last_line - line_above - len(self.lines))

    def place(self, column: str, row: int) -> Message:
        """Name a cell at the start of a message: by its line in the file, or without one by its row."""
        if self.layout.names is None and self.lines[row]:
            return msg("On line {line:d}, the column {column:q}", line=self.lines[row], column=column)
        return place_in_row(column, row)


def make_sheet(source: Source, read: Read, expected: Expected | None) -> Sheet:
    """Read a file, without the changes made by hand. Pass `expected` for a file to test or predict."""
    return _sheet_of(source.name, read_grid(source.content, read), read, expected)


def _sheet_of(name: str, grid: Grid, read: Read, expected: Expected | None) -> Sheet:
    """Make a sheet of a grid: name the columns, and find the footer and the decimal mark."""
    pa.default_memory_pool().release_unused()
    if not grid.columns or not len(grid.lines):
        raise GainlyError(msg("The table has no rows. Choose a file with at least one row below the header."))
    check_size(len(grid.lines) - 1, len(grid.columns))
    named = match_columns(grid, expected, read.missing) if expected else name_columns(grid, read)
    header_line = int(grid.lines[0]) if named.header_rows and grid.names is None else 0
    lines = grid.lines[1:] if header_line else grid.lines
    warnings = [*grid.warnings, *named.warnings]
    if not len(lines):
        raise GainlyError(msg("The file holds a header but no rows. Add at least one row below it."))
    n_footer = 0 if grid.names or read.keep_every_row else count_footer_rows(named.columns, lines)
    n_extra_header_rows = max(named.header_rows - 1, 0)
    data_rows = range(n_extra_header_rows, len(lines) - n_footer)
    if n_footer:
        first_of_footer = (cells.word(data_rows.stop) for cells in named.columns.values())
        warnings.append(footer_warning(n_footer, first_of_footer))
    warnings += _error_cell_warnings(named.columns, expected)
    decimal: str | None = read.decimal
    if not decimal:
        decimal, doubts = _decimal_mark(named.columns, data_rows, grid, expected)
        warnings += doubts
    return Sheet(
        name,
        named.columns,
        lines,
        layout=replace(grid, columns=(), row_labels=grid.row_labels or named.row_labels),
        decimal=decimal,
        header_line=header_line,
        warnings=tuple(about_file(name, warning) for warning in warnings),
        not_data=(*range(1, data_rows.start + 1), *range(data_rows.stop + 1, len(lines) + 1)),
    )


def _error_cell_warnings(columns: Mapping[str, Cells], expected: Expected | None) -> list[Message]:
    """Warn that cells such as #DIV/0! count as missing, unless training saw them as categories."""
    errors = [error for error in SPREADSHEET_ERRORS if not expected or error not in expected.labels]
    n_cells = 0
    examples: list[Message] = []
    for name, cells in columns.items():
        is_error = cells.among(errors)
        if is_error.any():
            n_cells += int(is_error[cells.codes].sum())
            for error in cells.spellings.filter(is_error).to_pylist():
                examples.append(msg("{cell} ({error})", cell=name, error=error))
    if not examples:
        return []
    warning = plural(
        "{count} cell holds an error, and counts as missing: {cells}.",
        "{count} cells hold errors, and count as missing: {cells}.",
        n_cells,
        cells=examples,
    )
    return [warning]


def _decimal_mark(
    columns: Mapping[str, Cells], data_rows: range, grid: Grid, expected: Expected | None
) -> tuple[str, tuple[Message, ...]]:
    """Detect the decimal mark, and warn if it is a guess. After training, only numeric columns count."""
    names = expected.numbers if expected else columns
    candidates = (columns[name] for name in names if name in columns)
    data_cells = (
        cells if len(data_rows) == len(cells) else cells[data_rows.start : data_rows.stop]
        for cells in candidates
    )
    separator = grid.separator if len(grid.columns) > 1 else None
    return detect_decimal(data_cells, separator, expected.decimal if expected else None)


def _edited_cells(cells: Cells, edits: Sequence[CellEdit], n_added_rows: int) -> Cells:
    """Add empty rows to one column, and then apply its edits."""
    # The spellings gain an empty one, and then one for each edit.
    words = pa.concat_arrays([cells.spellings, pa.array(["", *(edit.value for edit in edits)])])
    empty_code = len(cells.spellings)
    codes = np.concatenate([cells.codes, np.full(n_added_rows, empty_code)])
    codes[[edit.row - 1 for edit in edits]] = empty_code + 1 + np.arange(len(edits))
    edited = Cells.of(codes, words)[:]
    return replace(cells, codes=edited.codes, spellings=edited.spellings)


def _with_cell_edits(sheet: Sheet, edits: Sequence[CellEdit]) -> Sheet:
    """Apply cell edits. An edit just past the last row adds a row."""
    added = sorted({edit.row for edit in edits if edit.row > len(sheet.lines)})
    if added and added[-1] != len(sheet.lines) + len(added):
        raise GainlyError(
            msg(
                "The recipe edits row {row}, but the table ends at row {last}.",
                row=added[-1],
                last=len(sheet.lines),
            )
        )
    by_column: dict[str, list[CellEdit]] = {name: [] for name in sheet.columns}
    for edit in edits:
        if edit.column not in by_column:
            problem = msg("The table has no column {column:q}, which the recipe edits.", column=edit.column)
            raise no_such_column(problem, edit.column, sheet.columns)
        by_column[edit.column].append(edit)
    columns = dict(sheet.columns)
    for name, changes in by_column.items():
        if changes or added:
            columns[name] = _edited_cells(columns[name], changes, len(added))
    return replace(sheet, columns=columns, lines=np.concatenate([sheet.lines, np.zeros(len(added), int)]))


def _without_skipped_rows(sheet: Sheet, read: Read) -> Sheet:
    if not sheet.skipped:
        return sheet
    if sheet.skipped[-1] > len(sheet.lines):
        raise GainlyError(
            msg("The recipe skips row {row}, which the table does not have.", row=max(read.skip_rows))
        )
    kept = np.delete(np.arange(len(sheet.lines)), np.array(sheet.skipped) - 1)
    if not len(kept):
        raise GainlyError(msg("Every row is skipped. Keep at least one."))
    columns = {name: cells[kept] for name, cells in sheet.columns.items()}
    return replace(sheet, columns=columns, lines=sheet.lines[kept])


def _with_columns_renamed(sheet: Sheet, new_names: Mapping[str, str]) -> Sheet:
    for name in new_names:
        if name not in sheet.columns:
            problem = msg("The table has no column {column:q}, which the recipe renames.", column=name)
            raise no_such_column(problem, name, sheet.columns)
    names = [new_names.get(name, name) for name in sheet.columns]
    if len(set(names)) < len(names):
        repeated = {name for name in new_names.values() if names.count(name) > 1}
        raise GainlyError(
            msg("Two columns would be called {names:q}. Choose another name.", names=sorted(repeated))
        )

    def renamed(name: str | None) -> str | None:
        return None if name is None else new_names.get(name, name)

    columns = dict(zip(names, sheet.columns.values(), strict=True))
    layout = replace(
        sheet.layout, row_labels=renamed(sheet.layout.row_labels), weights=renamed(sheet.layout.weights)
    )
    return replace(sheet, columns=columns, layout=layout)


def as_edited(sheet: Sheet, read: Read) -> Sheet:
    """Apply the changes made by hand: cell edits, skipped rows and new names of columns.

    The rows that were detected not to be data are removed too, unless one of their cells was edited.
    """
    edited_rows = {edit.row for edit in read.edits}
    skipped = (set(sheet.not_data) - edited_rows) | set(read.skip_rows)
    sheet = replace(sheet, unedited=sheet, skipped=tuple(sorted(skipped)))
    sheet = _with_cell_edits(sheet, read.edits)
    sheet = _without_skipped_rows(sheet, read)
    return _with_columns_renamed(sheet, read.rename)


def as_in_file(read: Read) -> Read:
    """The reading settings without the changes made by hand."""
    return read.only(*(Read.model_fields.keys() - HAND_CHANGES))


def _with_hand_changes(sheet: Sheet, read: Read, cache: StageCache) -> Sheet:
    is_changed = read.rename or read.edits or read.skip_rows or sheet.not_data
    return cache.run(as_edited, sheet, read.only(*HAND_CHANGES)) if is_changed else sheet


def read_sheet(source: Source, read: Read, cache: StageCache = NO_CACHE) -> Sheet:
    """Read a training file."""
    with errors_naming_file(source.name):
        return _with_hand_changes(cache.run(make_sheet, source, as_in_file(read), None), read, cache)


def sheet_at(path: files.FilePath, read: Read) -> Sheet:
    """Read a training file that need not be kept. Its bytes are freed once they are decoded."""
    name = Path(path).name
    content = [Source.at(path).content]  # Popped from a list, the bytes belong to `read_grid` alone.
    in_file = as_in_file(read)
    with errors_naming_file(name):
        sheet = _sheet_of(name, read_grid(content.pop(), in_file), in_file, None)
        return _with_hand_changes(sheet, read, NO_CACHE)


def _typing(recipe: Recipe, name: str) -> Typing:
    spec = spec_for(recipe, name)
    declared = declared_type(recipe, name)
    may_be_dates = declared == "number" and not spec.type and name not in recipe.roles
    markers = recipe.read.missing + spec.missing
    return Typing(
        declared,
        markers,
        day_first=spec.day_first,
        may_be_dates=may_be_dates,
        labels=tuple(spec.labels.items()),
        file_labels=tuple(spec.file_labels.items()),
        missing_range=spec.missing_range,
    )


def typings_of(recipe: Recipe | None, names: Sequence[str]) -> dict[str, Typing]:
    """Say how the recipe has each of these columns read. Those that it does not name share one typing."""
    if not recipe:
        return {}
    named = recipe.named
    shared = next((_typing(recipe, name) for name in names if name not in named), Typing())
    return {name: _typing(recipe, name) if name in named else shared for name in names}


def _typed_column(sheet: Sheet, name: str, typing: Typing) -> TypedColumn:
    return parse_column(sheet.columns[name], typing, sheet.decimal, partial(sheet.place, name))


def typed_table(sheet: Sheet, typings: Mapping[str, Typing], cache: StageCache = NO_CACHE) -> Table:
    """Parse a sheet's columns into a table. Without a typing, a column's cells decide its type."""
    with errors_naming_file(sheet.name):
        columns = {
            name: cache.run(_typed_column, sheet, name, typings.get(name, Typing())) for name in sheet.columns
        }
    conflated = {name: cells.conflated for name, cells in sheet.columns.items() if cells.conflated}
    orders = {name: tuple(map(clean, cells.order)) for name, cells in sheet.columns.items() if cells.order}
    return table_of(
        columns,
        typings,
        len(sheet.lines),
        decimal=sheet.decimal,
        origin=sheet,
        conflated=conflated,
        orders=orders,
        row_labels=sheet.layout.row_labels,
        weights=sheet.layout.weights,
    )
