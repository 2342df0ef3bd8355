"""A file read into named columns of cells, and the typed table that a recipe makes of it."""

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from gainly.core import files, limits
from gainly.core.arrays import Ints
from gainly.core.errors import GainlyError, listed, naming, no_such_column, quoted
from gainly.core.memo import FORGETFUL, Memo
from gainly.core.reading.cells import Cells, Typing, typed
from gainly.core.reading.decimal import detect_decimal
from gainly.core.reading.formats import read_grid
from gainly.core.reading.grid import Grid, check_size
from gainly.core.reading.header import Expected, name_columns, name_second_columns
from gainly.core.reading.table import Table, Text
from gainly.core.recipe import CellEdit, Read, Recipe, declared_type, rule_for

HAND_CHANGES = {"rename", "edits", "skip_rows"}


@dataclass(frozen=True, eq=False)
class Source:
    """A file's name and bytes."""

    name: str
    content: bytes = field(repr=False)

    @classmethod
    def at(cls, path: files.FilePath) -> "Source":
        with naming(str(path)):
            return cls(Path(path).name, files.read_bytes(path, limits.BYTES))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    key: Hashable
    columns: dict[str, Cells]
    lines: Ints  # where each row stands in the file; 0 for a row added by hand
    layout: Grid  # what was detected, without the cells
    decimal: str
    header_line: int  # 0 without a header
    warnings: tuple[str, ...]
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

    def place(self, column: str, row: int) -> str:
        if self.layout.names is None and self.lines[row]:
            return f"On line {self.lines[row]}, the column {quoted(column)}"
        return f"In row {row + 1}, the column {quoted(column)}"


def make_sheet(source: Source, key: Hashable, read: Read, expected: Expected | None) -> Sheet:
    grid = read_grid(source.content, read)
    pa.default_memory_pool().release_unused()
    if not grid.columns or not len(grid.lines):
        raise GainlyError("The table has no rows. Choose a file with at least one row below the header.")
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
        raise GainlyError("The file holds a header but no rows. Add at least one row below it.")
    warnings = tuple(f"{source.name}: {text}" for text in (*grid.warnings, *doubts, *named.warnings))
    return Sheet(
        source.name, key, named.columns, lines, replace(grid, columns=()), decimal, header_line, warnings
    )


def _edited(sheet: Sheet, edits: Sequence[CellEdit]) -> Sheet:
    """Apply cell edits. An edit just past the last row adds a row."""
    added = sorted({edit.row for edit in edits if edit.row > len(sheet.lines)})
    if added and added[-1] != len(sheet.lines) + len(added):
        raise GainlyError(f"The recipe edits row {added[-1]:,}, but the table has {len(sheet.lines):,} rows.")
    by_column: dict[str, list[CellEdit]] = {name: [] for name in sheet.columns}
    for edit in edits:
        if edit.column not in by_column:
            raise no_such_column(edit.column, sheet.columns, "the recipe edits")
        by_column[edit.column].append(edit)
    columns = dict(sheet.columns)
    for name, own in by_column.items():
        if own or added:
            cells, blank = columns[name], len(columns[name].spellings)
            codes = np.concatenate([cells.codes, np.full(len(added), blank)])
            codes[[edit.row - 1 for edit in own]] = blank + 1 + np.arange(len(own))
            words = pa.concat_arrays([cells.spellings, pa.array(["", *(edit.value for edit in own)])])
            edited = Cells.of(codes, words)[:]
            columns[name] = replace(cells, codes=edited.codes, spellings=edited.spellings)
    return replace(sheet, columns=columns, lines=np.concatenate([sheet.lines, np.zeros(len(added), int)]))


def _changed_by_hand(sheet: Sheet, read: Read, key: Hashable) -> Sheet:
    sheet = _edited(replace(sheet, unedited=sheet), read.edits)
    if read.skip_rows:
        if max(read.skip_rows) > len(sheet.lines):
            raise GainlyError(f"The recipe skips row {max(read.skip_rows):,}, which the table does not have.")
        kept = np.delete(np.arange(len(sheet.lines)), np.array(read.skip_rows) - 1)
        if not len(kept):
            raise GainlyError("Every row is skipped. Keep at least one.")
        sheet = replace(
            sheet, columns={n: c[kept] for n, c in sheet.columns.items()}, lines=sheet.lines[kept]
        )
    for name in read.rename:
        if name not in sheet.columns:
            raise no_such_column(name, sheet.columns, "the recipe renames")
    names = [read.rename.get(name, name) for name in sheet.columns]
    if len(set(names)) < len(names):
        twice = {name for name in read.rename.values() if names.count(name) > 1}
        raise GainlyError(f"Two columns would be called {listed(sorted(twice))}. Choose another name.")
    return replace(sheet, key=key, columns=dict(zip(names, sheet.columns.values(), strict=True)))


def read_sheet(source: Source, read: Read, memo: Memo = FORGETFUL) -> Sheet:
    """Read a training file."""
    with naming(source.name):
        key = (source.digest if memo.store else None, source.name, read.model_dump_json(exclude=HAND_CHANGES))
        sheet = memo.get(("sheet", key), lambda: make_sheet(source, key, read, None))
        if not (read.rename or read.edits or read.skip_rows):
            return sheet
        edited_key = (key, read.model_dump_json(include=HAND_CHANGES))
        return memo.get(("sheet", edited_key), lambda: _changed_by_hand(sheet, read, edited_key))


def typings_of(recipe: Recipe | None, names: Sequence[str]) -> dict[str, Typing]:
    if recipe is None:
        return {}
    return {
        name: Typing(declared_type(recipe, name), recipe.read.missing + rule_for(recipe, name).missing)
        for name in names
    }


def typed_table(sheet: Sheet, typings: Mapping[str, Typing], memo: Memo = FORGETFUL) -> Table:
    columns, outcome = {}, []
    memo = memo.under("typed", sheet.key)
    with naming(sheet.name):
        for name, cells in sheet.columns.items():
            typing = typings.get(name, Typing())
            compute = partial(typed, cells, typing, sheet.decimal, partial(sheet.place, name))
            columns[name] = memo.get((name, typing), compute)
            outcome.append((isinstance(columns[name], Text), typing.markers, typing.settled))
    key = hashlib.sha256(repr((sheet.key, outcome)).encode()).hexdigest()
    conflated = {name: cells.conflated for name, cells in sheet.columns.items() if cells.conflated}
    return Table(columns, len(sheet.lines), key, sheet.decimal, sheet, conflated)
