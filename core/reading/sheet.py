"""A file read into named columns of cells, and the typed table that a recipe makes of it.

It passes once through each step, and none looks back: format, header, footer, decimal mark, edits, types.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from gainly.core.i18n.messages import Message, about_file, msg, plural
from gainly.core.reading.cells import SPREADSHEET_ERRORS, Cells, Typing
from gainly.core.reading.column_types import typed
from gainly.core.reading.decimal import detect_decimal
from gainly.core.reading.files.formats import read_grid
from gainly.core.reading.files.grid import Grid, check_size
from gainly.core.reading.header import name_columns
from gainly.core.reading.margins import rows_of_the_footer, skipped_below
from gainly.core.reading.matching import Expected, second_columns
from gainly.core.reading.table import Table, TypedColumn, place_in_row
from gainly.core.reading.typed_columns import table_of
from gainly.core.recipe.schema import CellEdit, Read, Recipe, declared_type, spec_for
from gainly.core.support import files, limits
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError, naming, no_such_column
from gainly.core.support.lazy import cached_property

HAND_CHANGES = {"rename", "edits", "skip_rows"}


@dataclass(frozen=True, eq=False)
class Source:
    """A file. It is known by its name and the digest of its bytes."""

    name: str
    content: bytes = field(repr=False)
    is_bundled: bool = False  # An upload is never a sample, even with a sample's name and bytes.

    @classmethod
    def at(cls, path: files.FilePath) -> "Source":
        with naming(str(path)):
            return cls(Path(path).name, files.read_bytes(path, limits.BYTES))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def cache_key(self) -> tuple[str, str, bool]:
        return self.name, self.digest, self.is_bundled

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and self.cache_key == other.cache_key

    def __hash__(self) -> int:
        return hash(self.cache_key)


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    columns: dict[str, Cells]
    lines: Ints  # where each row stands in the file; 0 for a row added by hand
    layout: Grid  # what was detected, without the cells
    decimal: str
    header_line: int  # 0 without a header
    warnings: tuple[Message, ...]
    # By their numbers from 1: units, notes and totals; and in an edited sheet, all the rows that are gone.
    # A recipe's row numbers count them, so they hold whatever is detected.
    not_data: tuple[int, ...] = ()
    skipped: tuple[int, ...] = ()
    unedited: "Sheet | None" = None  # Held so that the next change by hand need not read the file again.

    @cached_property
    def nbytes(self) -> int:
        return self.lines.nbytes + sum(cells.nbytes for cells in self.columns.values())

    @property
    def empty_lines(self) -> int:
        """How many lines of the table gave no row of their own. Blank ones at the end do not count."""
        has_breaks = any(
            "\n" in word for cells in self.columns.values() for word in cells.spellings.to_pylist()
        )
        above = self.header_line or self.lines[0] - 1
        last = max(self.lines[-1], self.layout.last_line)
        return 0 if has_breaks or self.skipped else int(last - above - len(self.lines))

    def place(self, column: str, row: int) -> Message:
        if self.layout.names is None and self.lines[row]:
            return msg("On line {line:d}, the column {column:q}", line=self.lines[row], column=column)
        return place_in_row(column, row)


def make_sheet(source: Source, read: Read, expected: Expected | None) -> Sheet:
    return _sheet_of(source.name, read_grid(source.content, read), read, expected)


def _sheet_of(name: str, grid: Grid, read: Read, expected: Expected | None) -> Sheet:
    pa.default_memory_pool().release_unused()
    if not grid.columns or not len(grid.lines):
        raise GainlyError(msg("The table has no rows. Choose a file with at least one row below the header."))
    check_size(len(grid.lines) - 1, len(grid.columns))
    named = second_columns(grid, expected, read.missing) if expected else name_columns(grid, read)
    header_line = int(grid.lines[0]) if named.header_rows and grid.names is None else 0
    lines = grid.lines[1:] if header_line else grid.lines
    warnings = [*grid.warnings, *named.warnings]
    if not len(lines):
        raise GainlyError(msg("The file holds a header but no rows. Add at least one row below it."))
    n_footer = 0 if grid.names or read.keep_every_row else rows_of_the_footer(named.columns, lines)
    data = range(max(named.header_rows - 1, 0), len(lines) - n_footer)
    if n_footer:
        warnings.append(skipped_below(n_footer, (cells.word(data.stop) for cells in named.columns.values())))
    warnings += _errors_note(named.columns, expected)
    decimal, doubts = (
        (read.decimal, ()) if read.decimal else _decimal_mark(named.columns, data, grid, expected)
    )
    return Sheet(
        name,
        named.columns,
        lines,
        replace(grid, columns=(), row_labels=grid.row_labels or named.row_labels),
        decimal,
        header_line,
        tuple(about_file(name, warning) for warning in (*warnings, *doubts)),
        (*range(1, data.start + 1), *range(data.stop + 1, len(lines) + 1)),
    )


def _errors_note(columns: Mapping[str, Cells], expected: Expected | None) -> list[Message]:
    errors = [error for error in SPREADSHEET_ERRORS if not expected or error not in expected.labels]
    found = {name: marked for name, cells in columns.items() if (marked := cells.among(errors)).any()}
    note = plural(
        "{count} cell holds an error, and counts as missing: {cells}.",
        "{count} cells hold errors, and count as missing: {cells}.",
        sum(int(marked[columns[name].codes].sum()) for name, marked in found.items()),
        cells=[
            msg("{cell} ({error})", cell=name, error=error)
            for name, marked in found.items()
            for error in columns[name].spellings.filter(marked).to_pylist()
        ],
    )
    return [note] * bool(found)


def _decimal_mark(
    columns: Mapping[str, Cells], data: range, grid: Grid, expected: Expected | None
) -> tuple[str, tuple[Message, ...]]:
    asked = (columns[name] for name in (expected.numbers if expected else columns) if name in columns)
    cells = (column if len(data) == len(column) else column[data.start : data.stop] for column in asked)
    return detect_decimal(
        cells, grid.separator if grid.columns[1:] else None, expected.decimal if expected else None
    )


def _edited(sheet: Sheet, edits: Sequence[CellEdit]) -> Sheet:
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
            cells = columns[name]
            blank = len(columns[name].spellings)
            codes = np.concatenate([cells.codes, np.full(len(added), blank)])
            codes[[edit.row - 1 for edit in changes]] = blank + 1 + np.arange(len(changes))
            words = pa.concat_arrays([cells.spellings, pa.array(["", *(edit.value for edit in changes)])])
            edited = Cells.of(codes, words)[:]
            columns[name] = replace(cells, codes=edited.codes, spellings=edited.spellings)
    return replace(sheet, columns=columns, lines=np.concatenate([sheet.lines, np.zeros(len(added), int)]))


def as_edited(sheet: Sheet, read: Read) -> Sheet:
    """The sheet with the changes made by hand, and without rows that are not data, unless edited."""
    skipped = tuple(
        sorted({*sheet.not_data}.difference(edit.row for edit in read.edits).union(read.skip_rows))
    )
    sheet = _edited(replace(sheet, unedited=sheet, skipped=skipped), read.edits)
    if skipped:
        if skipped[-1] > len(sheet.lines):
            raise GainlyError(
                msg("The recipe skips row {row}, which the table does not have.", row=max(read.skip_rows))
            )
        kept = np.delete(np.arange(len(sheet.lines)), np.array(skipped) - 1)
        if not len(kept):
            raise GainlyError(msg("Every row is skipped. Keep at least one."))
        sheet = replace(
            sheet, columns={n: c[kept] for n, c in sheet.columns.items()}, lines=sheet.lines[kept]
        )
    for name in read.rename:
        if name not in sheet.columns:
            problem = msg("The table has no column {column:q}, which the recipe renames.", column=name)
            raise no_such_column(problem, name, sheet.columns)
    names = [read.rename.get(name, name) for name in sheet.columns]
    if len(set(names)) < len(names):
        twice = {name for name in read.rename.values() if names.count(name) > 1}
        raise GainlyError(
            msg("Two columns would be called {names:q}. Choose another name.", names=sorted(twice))
        )
    marked: dict[str, Any] = {
        key: read.rename.get(name := getattr(sheet.layout, key), name) for key in ("row_labels", "weights")
    }
    columns = dict(zip(names, sheet.columns.values(), strict=True))
    return replace(sheet, columns=columns, layout=replace(sheet.layout, **marked))


def as_in_file(read: Read) -> Read:
    """The reading settings without the changes made by hand."""
    return read.only(*(Read.model_fields.keys() - HAND_CHANGES))


def _with_hand_changes(sheet: Sheet, read: Read, cache: StageCache) -> Sheet:
    is_changed = read.rename or read.edits or read.skip_rows or sheet.not_data
    return cache.run(as_edited, sheet, read.only(*HAND_CHANGES)) if is_changed else sheet


def read_sheet(source: Source, read: Read, cache: StageCache = NO_CACHE) -> Sheet:
    """Read a training file."""
    with naming(source.name):
        return _with_hand_changes(cache.run(make_sheet, source, as_in_file(read), None), read, cache)


def sheet_at(path: files.FilePath, read: Read) -> Sheet:
    """Read a training file that need not be kept. Its bytes are freed once they are decoded."""
    name = Path(path).name
    content = [Source.at(path).content]
    in_file = as_in_file(read)
    with naming(name):
        sheet = _sheet_of(name, read_grid(content.pop(), in_file), in_file, None)
        return _with_hand_changes(sheet, read, NO_CACHE)


def _typing(recipe: Recipe, name: str) -> Typing:
    spec = spec_for(recipe, name)
    declared = declared_type(recipe, name)
    may_be_dates = declared == "number" and not spec.type and name not in recipe.roles
    return Typing(declared, recipe.read.missing + spec.missing, None, spec.day_first, may_be_dates)


def typings_of(recipe: Recipe | None, names: Sequence[str]) -> dict[str, Typing]:
    if not recipe:
        return {}
    named = recipe.named
    usual = next((_typing(recipe, name) for name in names if name not in named), Typing())
    return {name: _typing(recipe, name) if name in named else usual for name in names}


def _typed_column(sheet: Sheet, name: str, typing: Typing) -> TypedColumn:
    return typed(sheet.columns[name], typing, sheet.decimal, partial(sheet.place, name))


def typed_table(sheet: Sheet, typings: Mapping[str, Typing], cache: StageCache = NO_CACHE) -> Table:
    with naming(sheet.name):
        columns = {
            name: cache.run(_typed_column, sheet, name, typings.get(name, Typing())) for name in sheet.columns
        }
    conflated = {name: cells.conflated for name, cells in sheet.columns.items() if cells.conflated}
    orders = {name: cells.order for name, cells in sheet.columns.items() if cells.order}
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
