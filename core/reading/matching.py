"""Match the columns of a file to test or predict with those of the training table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial

from gainly.core.i18n.messages import plural
from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, Cells, Typing, quantity_kind
from gainly.core.reading.declarations import with_training_codes, without_declared_missing
from gainly.core.reading.files.grid import Grid
from gainly.core.reading.header import (
    NamedColumns,
    name_by_first_row,
    name_by_whole_header,
    without_empty_last_columns,
)
from gainly.core.reading.labels import by_value, shown_labels
from gainly.core.support.errors import GainlyError
from gainly.core.values.durations import duration_of
from gainly.core.values.notations import PLAIN
from gainly.core.values.numbers import spelled

_PERCENTAGE = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]{1,3})?%")


@dataclass(frozen=True)
class Expected:
    """What the training table leads one to expect of a "second" file: one to test or predict."""

    names: tuple[str, ...]
    target: str
    typings: dict[str, Typing]  # of the columns that the recipe uses
    labels: frozenset[str] = frozenset()  # the categories that training saw
    original_names: dict[str, str] = field(default_factory=dict)  # the file's name → the recipe's new name
    decimal: str = "."
    takes_ticks: bool = False  # Models of formats 1 and 2 take a Parquet duration as the number stored.

    @property
    def numbers(self) -> tuple[str, ...]:
        """The names of the used columns that are not categories."""
        return tuple(name for name, typing in self.typings.items() if typing.type != "category")


def _by_position(grid: Grid, expected: Expected) -> dict[str, Cells] | None:
    """Give a grid's columns the training table's names, with or without the target. None if neither fits."""
    features = [name for name in expected.names if name != expected.target]
    filled = without_empty_last_columns(grid.columns, len(features))
    if len(filled) == len(features) < len(grid.columns) and expected.names[-1] != expected.target:
        return None  # An empty last column, or no target and a trailing separator: it could be either.
    for names in (expected.names, features):
        if len(filled) == len(names):
            return dict(zip(names, filled, strict=True))
    return None


def match_names(columns: Sequence[str], expected: Expected) -> dict[str, str]:
    """Map the names in a table to test or predict to the training table's.

    If the table has a name that the recipe changed, the recipe's renaming applies, unless names would
    collide. A name that is still unknown matches an absent one that differs only in letter case.
    """
    names = {name: name for name in columns}
    if any(name in expected.original_names and name not in expected.names for name in columns):
        renamed = {name: expected.original_names.get(name, name) for name in columns}
        if len(set(renamed.values())) == len(renamed):
            names = renamed
    absent = {name.casefold(): name for name in expected.names if name not in names.values()}
    return {
        old: new if new in expected.names else absent.pop(new.casefold(), new) for old, new in names.items()
    }


def _as_fraction(word: str) -> str:
    return spelled(float(Decimal(word[:-1]) / 100)) if _PERCENTAGE.fullmatch(word) else word


def _as_ticks(word: str, per_second: int) -> str:
    seconds = duration_of(word)
    return word if seconds is None else str(round(Decimal(repr(seconds)) * per_second))


def _as_trained(cells: Cells, typing: Typing, expected: Expected) -> Cells:
    """Respell a file's codes, percentages and durations as the tree learned them.

    A workbook stores 45% as 0.45, and Parquet stores a duration as a count of ticks.
    """
    if cells.declared and typing.type == "category" and not typing.labels:
        own = shown_labels(cells.declared.labels)  # Training may have seen these words in place of the codes.
        if any(label in expected.labels and by_value(label) != by_value(code) for code, label in own.items()):
            return cells.respelled(lambda code: own.get(code, code))
    if typing.trained != PLAIN:
        return cells
    are_known_labels = (
        typing.type == "category" and cells.are_percentages and cells.among(expected.labels).any()
    )
    if cells.are_percentages and not are_known_labels:
        return cells.respelled(_as_fraction)
    if cells.ticks_per_second and expected.takes_ticks:
        return cells.respelled(partial(_as_ticks, per_second=cells.ticks_per_second))
    return cells


def match_columns(grid: Grid, expected: Expected, markers: Sequence[str]) -> NamedColumns:
    """Name the columns of a file to test or predict, and respell their cells as the tree learned them."""
    named = _name_columns(grid, expected, markers)
    columns = dict(named.columns)
    warnings = list(named.warnings)
    for name, cells in named.columns.items():
        if (typing := expected.typings.get(name)) is None:
            continue
        cells = without_declared_missing(cells, typing)
        if cells.declared and typing.labels:
            cells, doubts = with_training_codes(name, cells, typing)
            warnings += doubts
        columns[name] = _as_trained(cells, typing, expected)
    return replace(named, columns=columns, warnings=tuple(warnings))


def _could_be_quantities(cells: Sequence[str], markers: Sequence[str]) -> bool:
    """Whether these cells could be a row of columns of numbers or dates."""
    known = [cell for cell in cells if cell not in (*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS, *markers)]
    return all(map(quantity_kind, known)) and bool(known or "?" in cells)


def _match_without_header(grid: Grid, expected: Expected, markers: Sequence[str]) -> dict[str, Cells] | None:
    """Name the columns by position if the first row is data. Give None if it seems to be a header.

    A file of data alone whose columns do not fit the training table's is refused.
    """
    first_row = [column.word(0) for column in grid.columns]
    known = {name.casefold() for name in (*expected.names, *expected.original_names)}
    n_names = sum(cell.casefold() in known and cell not in expected.labels for cell in first_row)
    if 2 * n_names >= len(first_row) or set(first_row) <= set(expected.names):
        return None
    has_labels = not n_names and any(cell in expected.labels for cell in first_row)
    if columns := _by_position(grid, expected):
        numeric = set(expected.numbers)
        numbers = [cells.word(0) for name, cells in columns.items() if name in numeric]
        is_data = _could_be_quantities(numbers, markers) if any(numbers) else has_labels
        return columns if is_data else None
    if not n_names and (has_labels or not grid.header.n_lines):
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
    return None


def _name_columns(grid: Grid, expected: Expected, markers: Sequence[str]) -> NamedColumns:
    """Name the columns of a file to test or predict: by its own header, or else as in the training table."""

    def n_expected_names(option: NamedColumns) -> int:
        return len(option.columns.keys() & set(expected.names))

    if grid.names is None and (columns := _match_without_header(grid, expected, markers)):
        return NamedColumns(columns, header_rows=0)
    named = name_by_first_row(grid)
    if grid.names is None and len(grid.lines) > 2:
        # A row to predict must not be lost, so a doubtful second line is a header only if the names say so.
        by_more_lines = name_by_whole_header(grid, max(grid.header.n_lines, 2))
        is_sure = grid.header.n_lines > 1 and not grid.header.is_doubtful
        named = max([by_more_lines, named] if is_sure else [named, by_more_lines], key=n_expected_names)
    names = match_names(list(named.columns), expected)
    return replace(named, columns={names[name]: cells for name, cells in named.columns.items()})
