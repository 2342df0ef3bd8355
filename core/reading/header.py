"""Decide whether a grid's first row is a header, and name its columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gainly.core.reading.cells import (
    ALWAYS_MISSING,
    MISSING_AMONG_NUMBERS,
    Cells,
    Typing,
    clean,
    parse_numbers,
)
from gainly.core.reading.grid import Grid
from gainly.core.recipe.schema import Read
from gainly.core.support.errors import GainlyError
from gainly.core.support.messages import Message, msg, plural

_ROWS_TO_DOUBT_A_HEADER = 4


@dataclass(frozen=True)
class Expected:
    """What the training table leads one to expect of a second file."""

    names: tuple[str, ...]
    target: str
    typings: dict[str, Typing]  # of the columns that the recipe uses
    labels: frozenset[str] = frozenset()  # the categories that training saw
    original_names: dict[str, str] = field(default_factory=dict)  # to the names that the recipe gave them
    decimal: str = "."

    @property
    def numbers(self) -> tuple[str, ...]:
        return tuple(name for name, typing in self.typings.items() if typing.type == "number")


@dataclass(frozen=True)
class Named:
    columns: dict[str, Cells]
    has_header: bool
    warnings: tuple[Message, ...] = ()


def _hold_numbers(cells: Sequence[str], decimal: str, markers: Sequence[str]) -> bool:
    """Whether these cells could be a row of numeric columns."""
    known = [cell for cell in cells if cell not in (*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS, *markers)]
    return not np.isnan(parse_numbers(known, decimal)).any() and bool(known or "?" in cells)


def _first_row_is_data(grid: Grid, decimal: str, markers: Sequence[str]) -> bool | None:
    """By the numeric columns; None if there are none to go by."""
    numeric = []
    for column in grid.columns:
        if column.below_first().is_numeric(decimal, markers):
            numeric.append(column.word(0))
            if numeric[-1] and not _hold_numbers(["0", numeric[-1]], decimal, markers):
                return False
    return _hold_numbers(numeric, decimal, markers) if numeric else None


def _without_empty_tail(columns: Sequence[Cells], at_least: int) -> list[Cells]:
    kept = list(columns)
    while len(kept) > at_least and kept[-1].empty().all():
        kept.pop()
    return kept


def _by_header(header: Sequence[str], columns: Sequence[Cells], line: int) -> Named:
    kept = [
        (name, cells) for name, cells in zip(header, columns, strict=True) if name or not cells.empty().all()
    ]
    if 2 * sum(not name for name, _ in kept) > len(kept):
        raise GainlyError(
            msg("Most columns have no name on line {line:d}. Set the line that holds the header.", line=line)
        )
    named: dict[str, Cells] = {}
    warnings, taken = [], set(header)
    for position, (name, cells) in enumerate(kept, 1):
        unique = name
        if not name or name in named:
            unique = f"{name} ({position})" if name else f"column{position}"
            while unique in taken:
                unique += "_"
            taken.add(unique)
            warnings.append(
                msg(
                    "Column {position} repeats the name {name:q}, so it is called {new:q}.",
                    position=position,
                    name=name,
                    new=unique,
                )
                if name
                else msg(
                    "Column {position} has no name, so it is called {new:q}.", position=position, new=unique
                )
            )
        named[unique] = cells
    return Named(named, True, tuple(warnings[:5]))


def _by_first_row(grid: Grid) -> Named:
    if grid.names is not None:
        return _by_header([clean(name) for name in grid.names], grid.columns, 1)
    header = [column.word(0) for column in grid.columns]
    return _by_header(header, [column.below_first() for column in grid.columns], int(grid.lines[0]))


def _by_given_names(grid: Grid, read: Read, names: Sequence[str], decimal: str) -> Named:
    columns = _without_empty_tail(grid.columns, len(names))
    if len(columns) != len(names) or len(set(names)) != len(names):
        raise GainlyError(
            plural(
                "The table has {count} column, but the distinct names given for it number {names}. "
                "Use the recipe that belongs to this table, or correct the names.",
                "The table has {count} columns, but the distinct names given for them number {names}. "
                "Use the recipe that belongs to this table, or correct the names.",
                len(columns),
                names=len(set(names)),
            )
        )
    first = [column.word(0) for column in columns] if grid.names is None else list(grid.names)
    if read.header_row != 0 and sorted(first) == sorted(names):
        return _by_first_row(grid)
    may_have_header = grid.names is None and read.header_row != 0
    if may_have_header and (read.header_row or _first_row_is_data(grid, decimal, read.missing) is False):
        warning = msg("Line {line:d} is a header. The recipe's names replace it.", line=grid.lines[0])
        return Named(
            dict(zip(names, (column.below_first() for column in columns), strict=True)), True, (warning,)
        )
    return Named(dict(zip(names, columns, strict=True)), False)


def _stands_apart(cells: Cells, decimal: str) -> bool:
    """Whether the first cell is a word above numbers, or the only value that does not recur."""
    below, counts = cells.below_first(), np.bincount(cells.codes)
    if counts[cells.codes[0]] > 1 or len(below) < _ROWS_TO_DOUBT_A_HEADER:
        return False
    return (counts == 1).sum() == 1 or (below.is_numeric(decimal) and not cells.is_numeric(decimal))


def _header_doubts(named: Named, grid: Grid, decimal: str) -> tuple[Message, ...]:
    columns = named.columns
    if len(columns) > 1 and len(grid.lines) > 1:
        if 2 * sum(cells.among([name]).any() for name, cells in columns.items()) > len(columns):
            return (
                msg(
                    "Line {line:d} was read as the header, but its cells also occur below. If the file "
                    "has no header, set the header's line to 0. If it has the header twice, remove one.",
                    line=grid.lines[0],
                ),
            )
        if all(_stands_apart(cells, decimal) for cells in columns.values()):
            return (
                msg(
                    "Line {line:d} looks like a header too. If it is the real one, set its line.",
                    line=grid.lines[1],
                ),
            )
    return ()


def name_columns(grid: Grid, read: Read, decimal: str) -> Named:
    if read.names is not None:
        return _by_given_names(grid, read, [clean(name) for name in read.names], decimal)
    if grid.names is not None or read.header_row:
        return _by_first_row(grid)
    if read.header_row != 0 and not _first_row_is_data(grid, decimal, read.missing):
        named = _by_first_row(grid)
        return replace(named, warnings=(*named.warnings, *_header_doubts(named, grid, decimal)))
    columns = {f"column{n}": cells for n, cells in enumerate(_without_empty_tail(grid.columns, 1), 1)}
    warning = msg(
        "Line {line:d} holds numbers, so it was read as data, not as a header. "
        "The columns are called column1, column2 and so on.",
        line=grid.lines[0],
    )
    return Named(columns, False, () if read.header_row == 0 else (warning,))


def _by_position(grid: Grid, expected: Expected) -> dict[str, Cells] | None:
    """The training table's names, with or without the target, if the number of columns fits."""
    features = [name for name in expected.names if name != expected.target]
    filled = _without_empty_tail(grid.columns, len(features))
    if len(filled) == len(features) < len(grid.columns) and expected.names[-1] != expected.target:
        return None  # An empty last column, or no target and a trailing separator: it could be either.
    for names in (expected.names, features):
        if len(filled) == len(names):
            return dict(zip(names, filled, strict=True))
    return None


def match_names(columns: Sequence[str], expected: Expected) -> dict[str, str]:
    """Map a second table's names to the training table's: as renamed, or else but for letter case."""
    renamed = [name for name in columns if name in expected.original_names and name not in expected.names]
    names = {name: expected.original_names.get(name, name) if renamed else name for name in columns}
    if len(set(names.values())) < len(names):
        names = {name: name for name in columns}
    absent = {name.casefold(): name for name in expected.names if name not in names.values()}
    return {
        old: new if new in expected.names else absent.pop(new.casefold(), new) for old, new in names.items()
    }


def name_second_columns(grid: Grid, expected: Expected, decimal: str, markers: Sequence[str]) -> Named:
    """Name a second file's columns: by its own header, or else as in the training table."""
    first = [column.word(0) for column in grid.columns] if grid.names is None else []
    known = {name.casefold() for name in (*expected.names, *expected.original_names)}
    names_found = sum(cell.casefold() in known and cell not in expected.labels for cell in first)
    if grid.names is None and 2 * names_found < len(first) and not set(first) <= set(expected.names):
        columns, numeric = _by_position(grid, expected), set(expected.numbers)
        numbers = [cells.word(0) for name, cells in (columns or {}).items() if name in numeric]
        has_labels = not names_found and any(cell in expected.labels for cell in first)
        if columns and (_hold_numbers(numbers, decimal, markers) if any(numbers) else has_labels):
            return Named(columns, False)
        if not columns and not names_found and (has_labels or _first_row_is_data(grid, decimal, markers)):
            raise GainlyError(
                plural(
                    "The file has no header, and its {count} column cannot be matched with the "
                    "training table's {expected}. Add a header.",
                    "The file has no header, and its {count} columns cannot be matched with the "
                    "training table's {expected}. Add a header.",
                    len(grid.columns),
                    expected=len(expected.names),
                )
            )
    named = _by_first_row(grid)
    names = match_names(list(named.columns), expected)
    return Named({names[name]: cells for name, cells in named.columns.items()}, True, named.warnings)
