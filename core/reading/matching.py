"""Match the columns of a file to test or predict with those of the training table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial

from gainly.core.i18n.messages import plural
from gainly.core.reading.cells import Cells, Typing
from gainly.core.reading.files.grid import Grid
from gainly.core.reading.header import (
    Named,
    by_first_row,
    first_row_is_data,
    hold_measures,
    with_second_header,
    without_empty_tail,
)
from gainly.core.support.errors import GainlyError
from gainly.core.values.durations import duration_of
from gainly.core.values.notations import PLAIN
from gainly.core.values.numbers import spelled

_PERCENTAGE = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]{1,3})?%")


@dataclass(frozen=True)
class Expected:
    """What the training table leads one to expect of a second file."""

    names: tuple[str, ...]
    target: str
    typings: dict[str, Typing]  # of the columns that the recipe uses
    labels: frozenset[str] = frozenset()  # the categories that training saw
    original_names: dict[str, str] = field(default_factory=dict)  # to the names that the recipe gave them
    decimal: str = "."
    takes_ticks: bool = False  # See `FittedModel`.

    @property
    def numbers(self) -> tuple[str, ...]:
        return tuple(name for name, typing in self.typings.items() if typing.type != "category")


def _by_position(grid: Grid, expected: Expected) -> dict[str, Cells] | None:
    """The training table's names, with or without the target, if the number of columns fits."""
    features = [name for name in expected.names if name != expected.target]
    filled = without_empty_tail(grid.columns, len(features))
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


def _as_fraction(word: str) -> str:
    return spelled(float(Decimal(word[:-1]) / 100)) if _PERCENTAGE.fullmatch(word) else word


def _as_ticks(word: str, per_second: int) -> str:
    return word if (seconds := duration_of(word)) is None else str(round(Decimal(repr(seconds)) * per_second))


def _as_trained(cells: Cells, typing: Typing | None, expected: Expected) -> Cells:
    """A tree that learned bare numbers gets those that the file stores: fractions, or ticks."""
    if typing is None or typing.trained != PLAIN:
        return cells
    is_known = typing.type == "category" and cells.are_percentages and cells.among(expected.labels).any()
    if cells.are_percentages and not is_known:
        return cells.respelled(_as_fraction)
    if cells.ticks_per_second and expected.takes_ticks:
        return cells.respelled(partial(_as_ticks, per_second=cells.ticks_per_second))
    return cells


def second_columns(grid: Grid, expected: Expected, markers: Sequence[str]) -> Named:
    named = _name_columns(grid, expected, markers)
    columns = {
        name: _as_trained(cells, expected.typings.get(name), expected)
        for name, cells in named.columns.items()
    }
    return replace(named, columns=columns)


def _name_columns(grid: Grid, expected: Expected, markers: Sequence[str]) -> Named:
    """Name a second file's columns: by its own header, or else as in the training table."""
    first = [column.word(0) for column in grid.columns] if grid.names is None else []
    known = {name.casefold() for name in (*expected.names, *expected.original_names)}
    names_found = sum(cell.casefold() in known and cell not in expected.labels for cell in first)
    if grid.names is None and 2 * names_found < len(first) and not set(first) <= set(expected.names):
        columns = _by_position(grid, expected)
        numeric = set(expected.numbers)
        numbers = [cells.word(0) for name, cells in (columns or {}).items() if name in numeric]
        has_labels = not names_found and any(cell in expected.labels for cell in first)
        if columns and (hold_measures(numbers, markers) if any(numbers) else has_labels):
            return Named(columns, 0)
        if not columns and not names_found and (has_labels or first_row_is_data(grid, markers)):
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
    named = by_first_row(grid)
    if grid.names is None and (fuller := with_second_header(named, grid, markers)).header_rows > 1:
        named = max(fuller, named, key=lambda way: len(way.columns.keys() & set(expected.names)))
    names = match_names(list(named.columns), expected)
    return replace(named, columns={names[name]: cells for name, cells in named.columns.items()})
