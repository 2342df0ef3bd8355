"""The types of column. Each parses, orders and writes its cells, and knows which settings suit it."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gainly.core.reading.cells import (
    ALWAYS_MISSING,
    MISSING_AMONG_NUMBERS,
    Cells,
    Typing,
    clean,
    parse_numbers,
    spell_value,
    without_markers,
)
from gainly.core.reading.table import Categorical, Column, as_categorical, compacted
from gainly.core.recipe.conditions import Interval
from gainly.core.recipe.schema import ColumnSpec, TypeKey
from gainly.core.support.arrays import Flags, Floats
from gainly.core.support.errors import GainlyError
from gainly.core.support.messages import Message, msg

Place = Callable[[int], Message]  # Names a row's cell in a message.


@dataclass(frozen=True, eq=False)
class _Spellings:
    """What each distinct spelling of a column could be."""

    cells: Cells
    missing: Flags
    maybe_missing: Flags  # such as NA, which is missing only among numbers
    numbers: Floats

    @classmethod
    def of(cls, cells: Cells, typing: Typing, decimal: str) -> "_Spellings":
        missing = cells.among((*ALWAYS_MISSING, *typing.markers))
        maybe_missing = missing | cells.among(MISSING_AMONG_NUMBERS)
        numbers = np.full(len(missing), np.nan)
        numbers[~maybe_missing] = cells.numbers(~maybe_missing, decimal)
        return cls(cells, missing, maybe_missing, numbers)

    @cached_property
    def words(self) -> Flags:
        return np.asarray(np.isnan(self.numbers) & ~self.maybe_missing)

    @property
    def are_numbers(self) -> bool:
        return bool(not self.words.any() and (self.missing.all() or not self.maybe_missing.all()))


class ColumnType(ABC):
    key: TypeKey  # its name in files
    name: Message
    fills: tuple[str, ...]  # the values of `fill_with` that suit it

    @abstractmethod
    def parse(self, spellings: _Spellings, typing: Typing, place: Place) -> Column: ...

    @abstractmethod
    def parse_value(self, value: object, decimal: str = ".") -> float | str | None:
        """One value from a recipe or a form; None if it is not of this type."""

    @abstractmethod
    def write(self, column: Column, row: int, decimal: str) -> str:
        """One cell as a file would hold it."""

    @abstractmethod
    def _unsuited(self, spec: ColumnSpec) -> Iterable[str]: ...

    def suited(self, spec: ColumnSpec) -> ColumnSpec:
        """The part of a rule for many columns that a column of this type takes."""
        kept = spec.model_fields_set.difference(self._unsuited(spec))
        return spec if kept == spec.model_fields_set else spec.only(*kept)


class _Number(ColumnType):
    key, name, fills = "number", msg("Number"), ("mode", "median")

    def parse(self, spellings: _Spellings, typing: Typing, place: Place) -> Column:
        cells = spellings.cells
        if spellings.words.any():
            row = int(np.argmax(spellings.words.take(cells.codes)))
            raise GainlyError(
                msg(
                    "{place} holds {word:q}, but the column must hold numbers. "
                    "Correct the cell, or add it to the missing markers.",
                    place=place(row),
                    word=cells.word(row),
                )
            )
        return compacted(without_markers(spellings.numbers, typing.markers)).take(cells.codes)

    def parse_value(self, value: object, decimal: str = ".") -> float | None:
        number = float(parse_numbers([clean(spell_value(value))], decimal)[0])
        return None if math.isnan(number) else number

    def write(self, column: Column, row: int, decimal: str) -> str:
        return CATEGORY.write(column, row, decimal).replace(".", decimal)

    def _unsuited(self, spec: ColumnSpec) -> Iterable[str]:
        is_word = isinstance(spec.fill, str) and self.parse_value(spec.fill) is None
        return ("groups", "rest", "order", *["fill"] * is_word)


class _Category(ColumnType):
    key, name, fills = "category", msg("Category"), ("mode",)

    def parse(self, spellings: _Spellings, typing: Typing, place: Place) -> Column:
        missing = (
            spellings.maybe_missing if spellings.are_numbers and not typing.settled else spellings.missing
        )
        labels = zip(spellings.cells.spellings.to_pylist(), missing.tolist(), strict=True)
        return Categorical(spellings.cells.codes, ()).relabelled(
            None if gone else label for label, gone in labels
        )

    def parse_value(self, value: object, decimal: str = ".") -> str:
        return clean(spell_value(value))

    def write(self, column: Column, row: int, decimal: str) -> str:
        cell = as_categorical(column[row : row + 1])
        return cell.labels[cell.codes[0]] if cell.codes[0] >= 0 else ""

    def _unsuited(self, spec: ColumnSpec) -> Iterable[str]:
        return ("edges", "bins", *["fill_with"] * (spec.fill_with not in self.fills))


NUMBER, CATEGORY = _Number(), _Category()
COLUMN_TYPES: dict[str, ColumnType] = {kind.key: kind for kind in (NUMBER, CATEGORY)}


def type_of(column: Column) -> ColumnType:
    return CATEGORY if isinstance(column, Categorical) else NUMBER


def typed(cells: Cells, typing: Typing, decimal: str, place: Place) -> Column:
    """Parse cells as their declared type or, without one, as numbers if they all are."""
    spellings = _Spellings.of(cells, typing, decimal)
    found = NUMBER if spellings.are_numbers and not cells.is_category else CATEGORY
    return (COLUMN_TYPES[typing.type] if typing.type else found).parse(spellings, typing, place)


def natural_order(labels: Sequence[str]) -> list[int]:
    """The positions of labels in the order in which people list them: by size, or else as in an index."""
    bins = [Interval.parse(label) for label in labels]
    sizes = np.array([interval.low for interval in bins if interval]) if all(bins) else parse_numbers(labels)
    if not np.isnan(sizes).any():
        return [int(position) for position in np.argsort(sizes, kind="stable")]

    def key(position: int) -> list[object]:
        parts = re.split(r"([0-9]+)", labels[position].casefold())
        return [(len(part.lstrip("0")), part.lstrip("0")) if i % 2 else part for i, part in enumerate(parts)]

    return sorted(range(len(labels)), key=key)
