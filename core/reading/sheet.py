"""A file read into named columns of cells, and the typed table that a recipe makes of it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from gainly.core.reading.cells import Cells, Typing
from gainly.core.reading.column_types import typed
from gainly.core.reading.decimal import detect_decimal
from gainly.core.reading.formats import read_grid
from gainly.core.reading.grid import Grid, check_size
from gainly.core.reading.header import Expected, name_columns, name_second_columns
from gainly.core.reading.table import Column, Table, place_in_row
from gainly.core.recipe.schema import CellEdit, Read, Recipe, declared_type, spec_for
from gainly.core.support import files, limits
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError, naming, no_such_column
from gainly.core.support.messages import Message, about_file, msg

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
    unedited: "Sheet | None" = None  # Held so that the next change by hand need not read the file again.

    @property
    def nbytes(self) -> int:
        return self.lines.nbytes + sum(cells.nbytes for cells in self.columns.values())

    @property
    def empty_lines(self) -> int:
        """How many lines of the table gave no row of their own. Blank ones at the end do not count."""
        has_breaks = any(
            "\n" in word for cells in self.columns.values() for word in cells.spellings.to_pylist()
        )
        above, last = self.header_line or self.lines[0] - 1, max(self.lines[-1], self.layout.last_line)
        return 0 if has_breaks else int(last - above - len(self.lines))

    def place(self, column: str, row: int) -> Message:
        if self.layout.names is None and self.lines[row]:
            return msg("On line {line:d}, the column {column:q}", line=self.lines[row], column=column)
        return place_in_row(column, row)


def make_sheet(source: Source, read: Read, expected: Expected | None) -> Sheet:
    grid = read_grid(source.content, read)
    pa.default_memory_pool().release_unused()
    if not grid.columns or not len(grid.lines):
        raise GainlyError(msg("The table has no rows. Choose a file with at least one row below the header."))
    check_size(len(grid.lines) - 1, len(grid.columns))
    usual, separator = expected.decimal if expected else None, grid.separator if grid.columns[1:] else None
    decimal, doubts = (read.decimal, ()) if read.decimal else detect_decimal(grid.columns, separator, usual)
    if expected:
        named = name_second_columns(grid, expected, decimal, read.missing)
        numbers = (named.columns[name] for name in expected.numbers if name in named.columns)
        decimal, doubts = detect_decimal(numbers, separator, usual)
    else:
        named = name_columns(grid, read, decimal)
    header_line = int(grid.lines[0]) if named.has_header and grid.names is None else 0
    lines = grid.lines[1:] if header_line else grid.lines
    if not len(lines):
        raise GainlyError(msg("The file holds a header but no rows. Add at least one row below it."))
    warnings = tuple(about_file(source.name, doubt) for doubt in (*grid.warnings, *doubts, *named.warnings))
    return Sheet(source.name, named.columns, lines, replace(grid, columns=()), decimal, header_line, warnings)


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
            cells, blank = columns[name], len(columns[name].spellings)
            codes = np.concatenate([cells.codes, np.full(len(added), blank)])
            codes[[edit.row - 1 for edit in changes]] = blank + 1 + np.arange(len(changes))
            words = pa.concat_arrays([cells.spellings, pa.array(["", *(edit.value for edit in changes)])])
            edited = Cells.of(codes, words)[:]
            columns[name] = replace(cells, codes=edited.codes, spellings=edited.spellings)
    return replace(sheet, columns=columns, lines=np.concatenate([sheet.lines, np.zeros(len(added), int)]))


def _changed_by_hand(sheet: Sheet, read: Read) -> Sheet:
    sheet = _edited(replace(sheet, unedited=sheet), read.edits)
    if read.skip_rows:
        if max(read.skip_rows) > len(sheet.lines):
            raise GainlyError(
                msg("The recipe skips row {row}, which the table does not have.", row=max(read.skip_rows))
            )
        kept = np.delete(np.arange(len(sheet.lines)), np.array(read.skip_rows) - 1)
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
    return replace(sheet, columns=dict(zip(names, sheet.columns.values(), strict=True)))


def as_in_file(read: Read) -> Read:
    """Without the changes made by hand."""
    return read.only(*(Read.model_fields.keys() - HAND_CHANGES))


def read_sheet(source: Source, read: Read, cache: StageCache = NO_CACHE) -> Sheet:
    """Read a training file."""
    with naming(source.name):
        sheet = cache.run(make_sheet, source, as_in_file(read), None)
        is_changed = read.rename or read.edits or read.skip_rows
        return cache.run(_changed_by_hand, sheet, read.only(*HAND_CHANGES)) if is_changed else sheet


def typings_of(recipe: Recipe | None, names: Sequence[str]) -> dict[str, Typing]:
    if recipe is None:
        return {}
    return {
        name: Typing(declared_type(recipe, name), recipe.read.missing + spec_for(recipe, name).missing)
        for name in names
    }


def _typed_column(sheet: Sheet, name: str, typing: Typing) -> Column:
    return typed(sheet.columns[name], typing, sheet.decimal, partial(sheet.place, name))


def typed_table(sheet: Sheet, typings: Mapping[str, Typing], cache: StageCache = NO_CACHE) -> Table:
    with naming(sheet.name):
        columns = {
            name: cache.run(_typed_column, sheet, name, typings.get(name, Typing())) for name in sheet.columns
        }
    conflated = {name: cells.conflated for name, cells in sheet.columns.items() if cells.conflated}
    orders = {name: cells.order for name, cells in sheet.columns.items() if cells.order}
    return Table(columns, len(sheet.lines), sheet.decimal, sheet, conflated, orders)
