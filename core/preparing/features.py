"""A feature is a column with all that it needs from the training rows already learned."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from typing import ClassVar

import numpy as np

from gainly.core.i18n.messages import Message
from gainly.core.preparing.binning import LARGEST, bin_codes, bin_labels
from gainly.core.reading.cells import SPREADSHEET_ERRORS, Typing
from gainly.core.reading.column_types import CATEGORY, ColumnType, numeric_type
from gainly.core.reading.table import Categorical, Column, as_categorical
from gainly.core.recipe.conditions import Equals, Interval
from gainly.core.support.arrays import Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.values import truths
from gainly.core.values.notations import PLAIN, DateNotation, Notation
from gainly.core.values.spellings import loosely

_PLAIN_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")


def number_in(label: str) -> Decimal | None:
    """The exact value of a category that is a number. A code of twenty digits is no float."""
    return Decimal(label) if _PLAIN_NUMBER.fullmatch(label) else None


@dataclass(frozen=True)
class Feature(ABC):
    name: str
    missing: tuple[str, ...] = ()  # markers beside the empty cell and "?"
    fill: float | str | None = None
    values: tuple[str, ...] = ()  # the label of each bin or category, as files write it
    note: Message | None = field(default=None, compare=False)
    keeps_missing: bool = field(default=False, kw_only=True)  # as a value of their own
    is_ordered: bool = field(default=False, kw_only=True)  # A category's `values` run from low to high.

    notation: Notation = field(default=PLAIN, kw_only=True)

    has_thresholds: ClassVar[bool] = False  # If not, it has `values`.

    @property
    @abstractmethod
    def type(self) -> ColumnType:
        """The type of the column's raw cells."""

    @property
    def typing(self) -> Typing:
        day_first = self.notation.day_first if isinstance(self.notation, DateNotation) else None
        return Typing(self.type.key, self.missing, self.notation, day_first)

    @property
    def raw_values(self) -> tuple[str, ...]:
        """The spellings that a category is known to take, before grouping."""
        return ()

    @property
    def can_be_new(self) -> bool:
        """Whether a later row can have a value that is none of `values`."""
        return False

    @abstractmethod
    def labels(self, column: Column) -> Categorical:
        """The column filled, then binned or grouped."""

    def codes(self, column: Column) -> Ints:
        """Each row's place among the V `values`. V is missing, and V + 1 is unseen."""
        n = len(self.values)
        return self.labels(column).positions_in(self.values, n, n + 1, np.uint8 if n < 255 else np.int32)

    def condition(self, label: str) -> Interval | Equals:
        """What one of the labels says of the raw cells."""
        return Equals(label)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {label: position for position, label in enumerate(self.values)}

    def position_of(self, label: str) -> int | None:
        """A label's place among the `values`, however its numbers are spelled."""
        return self._positions.get(label)


@dataclass(frozen=True)
class NumberFeature(Feature):
    """A numeric feature without bins, whose thresholds the tree finds."""

    has_thresholds: ClassVar[bool] = True

    @property
    def type(self) -> ColumnType:
        return numeric_type(self.notation)

    def numbers(self, column: Column) -> Numbers:
        assert not isinstance(column, Categorical)
        if column.dtype.kind != "f":
            return column
        column = column.clip(-LARGEST, LARGEST) if np.isinf(column).any() else column
        return column if self.fill is None else np.where(np.isnan(column), self.fill, column)

    def labels(self, column: Column) -> Categorical:
        return as_categorical(self.numbers(column))

    def binned(self, edges: tuple[float, ...], note: Message | None = None) -> "BinnedFeature":
        return BinnedFeature(
            self.name,
            self.missing,
            self.fill,
            bin_labels(edges, self.notation),
            note,
            edges,
            keeps_missing=self.keeps_missing,
            is_ordered=True,
            notation=self.notation,
        )


@dataclass(frozen=True)
class BinnedFeature(NumberFeature):
    edges: tuple[float, ...] = ()

    has_thresholds: ClassVar[bool] = False

    def codes(self, column: Column) -> Ints:
        return bin_codes(self.numbers(column), self.edges)

    def labels(self, column: Column) -> Categorical:
        codes = self.codes(column).astype(np.int16)
        return Categorical(
            np.where(codes > len(self.edges), -1, codes), bin_labels(self.edges, self.notation)
        )

    def condition(self, label: str) -> Interval | Equals:
        return Interval.parse(label, self.notation) or Equals(label)

    def position_of(self, label: str) -> int | None:
        interval = Interval.parse(label, self.notation)
        return self._positions.get(interval.bin_label) if interval else None


@dataclass(frozen=True)
class CategoryFeature(Feature):
    group_of: dict[str, str] = field(default_factory=dict)
    rest: str | None = None

    matches_loosely: bool = False
    has_few_truths: bool = False  # In a model of format 3 or earlier, yes and t are no spellings of true.

    @property
    def type(self) -> ColumnType:
        return CATEGORY

    @property
    def typing(self) -> Typing:
        errors = (error for error in SPREADSHEET_ERRORS if error not in self.raw_values)
        return super().typing._replace(markers=(*self.missing, *errors))

    @cached_property
    def loose_spellings(self) -> dict[str, str]:
        """The known spelling that one which training never saw counts as."""
        return {loosely(value): value for value in self.raw_values[::-1]} if self.matches_loosely else {}

    @cached_property
    def raw_values(self) -> tuple[str, ...]:
        made = {*self.group_of.values(), self.rest}
        return tuple(dict.fromkeys([*self.group_of, *(value for value in self.values if value not in made)]))

    @property
    def can_be_new(self) -> bool:
        return self.rest is None or self.rest not in self._positions

    @cached_property
    def truth_aliases(self) -> dict[str, str]:
        """What the other spellings of true and false count as, since each program has its own."""
        if self.rest or not self.values:
            return {}
        aliases = truths.aliases_of_format_3 if self.has_few_truths else truths.aliases
        return {form: self.group_of.get(value, value) for form, value in aliases(self.raw_values).items()}

    @cached_property
    def counted_as(self) -> dict[str, str]:
        return self.truth_aliases | self.group_of

    @cached_property
    def spelling_of(self) -> dict[Decimal, str]:
        """The one spelling that each number has here. Numbers that training told apart are left out."""
        spellings = defaultdict(list)
        for label in dict.fromkeys([*self.raw_values, *self.missing]) if self.values else ():
            spellings[number_in(label)].append(label)
        return {
            number: found[0] for number, found in spellings.items() if number is not None and not found[1:]
        }

    def label_of(self, value: str) -> str | None:
        if self.spelling_of and value not in self._positions and (number := number_in(value)) is not None:
            value = self.spelling_of.get(number, value)
            if value in self.missing:
                return None if self.fill is None else self._grouped(str(self.fill))
        if self.loose_spellings and value not in self._positions and value not in self.group_of:
            value = self.loose_spellings.get(loosely(value), value)
        return self._grouped(value)

    def _grouped(self, value: str) -> str:
        return self.counted_as.get(value, self.rest or value)

    def labels(self, column: Column) -> Categorical:
        text = as_categorical(column, () if isinstance(column, Categorical) else self.raw_values)
        if self.fill is None and not (
            self.counted_as or self.rest or self.spelling_of or self.loose_spellings
        ):
            return text
        return text.relabelled(
            map(self.label_of, text.labels), None if self.fill is None else self._grouped(str(self.fill))
        )

    def position_of(self, label: str) -> int | None:
        if label not in self._positions and (number := number_in(label)) is not None:
            label = self.spelling_of.get(number, label)
        return self._positions.get(label)
