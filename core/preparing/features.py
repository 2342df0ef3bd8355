"""A feature is a column with all that it needs from the training rows already learned."""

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
from gainly.core.reading.labels import Range, number_in
from gainly.core.reading.table import Categorical, Column, as_categorical
from gainly.core.recipe.conditions import Equals, Interval
from gainly.core.support.arrays import Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.values import truths
from gainly.core.values.notations import PLAIN, DateNotation, Notation
from gainly.core.values.spellings import loosely


@dataclass(frozen=True)
class Feature(ABC):
    """A column as the learner sees it. It turns raw cells, of any table, into labels and codes."""

    name: str
    missing: tuple[str, ...] = ()  # markers beside the empty cell and "?"
    fill: float | str | None = None  # what takes the place of a missing value
    values: tuple[str, ...] = ()  # the label of each bin or category, as files write it
    note: Message | None = field(default=None, compare=False)  # why the bins are not what was asked for
    keeps_missing: bool = field(default=False, kw_only=True)  # as a value of their own
    is_ordered: bool = field(default=False, kw_only=True)  # A category's `values` run from low to high.

    notation: Notation = field(default=PLAIN, kw_only=True)
    label: str | None = field(default=None, kw_only=True)  # a longer name, for people
    code_labels: dict[str, str] = field(default_factory=dict, kw_only=True, hash=False)
    file_labels: dict[str, str] = field(default_factory=dict, kw_only=True, hash=False)
    missing_range: Range | None = field(default=None, kw_only=True)

    has_thresholds: ClassVar[bool] = False  # The tree finds its cuts. Otherwise the feature has `values`.

    @property
    @abstractmethod
    def type(self) -> ColumnType:
        """The type of the column's raw cells."""

    @property
    def title(self) -> str:
        """What to call the column in a drawing or a rule."""
        return self.label or self.name

    @property
    def typing(self) -> Typing:
        """How to read this column in another table, so that it matches the training table."""
        day_first = self.notation.day_first if isinstance(self.notation, DateNotation) else None
        labels = tuple(self.code_labels.items())
        return Typing(
            self.type.key,
            self.missing,
            self.notation,
            day_first,
            labels=labels,
            file_labels=tuple(self.file_labels.items()),
            missing_range=self.missing_range,
        )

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
        """Give a column's cells as this feature's labels: filled, then binned or grouped."""

    def codes(self, column: Column) -> Ints:
        """Give each row's place among the V `values`. V means missing, and V + 1 unseen in training."""
        n_values = len(self.values)
        dtype = np.uint8 if n_values < 255 else np.int32
        return self.labels(column).positions_in(self.values, n_values, n_values + 1, dtype)

    def condition(self, label: str) -> Interval | Equals:
        """The condition that a raw cell meets if it has this label."""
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
        """Give a column's numbers with missing ones filled, and infinite ones clipped to ±`LARGEST`."""
        assert not isinstance(column, Categorical)
        if column.dtype.kind != "f":
            return column
        if np.isinf(column).any():
            column = column.clip(-LARGEST, LARGEST)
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
            label=self.label,
            code_labels=self.code_labels,
            file_labels=self.file_labels,
            missing_range=self.missing_range,
        )


@dataclass(frozen=True)
class BinnedFeature(NumberFeature):
    """A numeric feature that is cut into bins at fixed edges. Its `values` are the bins' labels."""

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
    """A feature of categories. Its `values` are the groups, and the raw values that are in none."""

    group_of: dict[str, str] = field(default_factory=dict)  # the group of each raw value that has one
    rest: str | None = None  # the group of all other values; without it, each stays itself

    matches_loosely: bool = False  # Values that differ only by letter case or punctuation count as one.
    uses_format_3_truths: bool = (
        False  # In a model of format 3 or earlier, yes and t are no spellings of true.
    )

    @property
    def type(self) -> ColumnType:
        return CATEGORY

    @property
    def typing(self) -> Typing:
        errors = (error for error in SPREADSHEET_ERRORS if error not in self.raw_values)
        return super().typing._replace(markers=(*self.missing, *errors))

    @cached_property
    def loose_spellings(self) -> dict[str, str]:
        """Map the loose form of each known spelling to that spelling, to match values unseen in training."""
        if not self.matches_loosely:
            return {}
        return {loosely(value): value for value in reversed(self.raw_values)}  # The first spelling wins.

    @cached_property
    def raw_values(self) -> tuple[str, ...]:
        group_names = {*self.group_of.values(), self.rest}
        ungrouped = [value for value in self.values if value not in group_names]
        return tuple(dict.fromkeys([*self.group_of, *ungrouped]))

    @property
    def can_be_new(self) -> bool:
        return self.rest is None or self.rest not in self._positions

    @cached_property
    def truth_aliases(self) -> dict[str, str]:
        """Map the other spellings of true and false to their labels here, since each program has its own."""
        if self.rest or not self.values:
            return {}
        aliases = truths.aliases_of_format_3 if self.uses_format_3_truths else truths.aliases
        return {form: self.group_of.get(value, value) for form, value in aliases(self.raw_values).items()}

    @cached_property
    def counted_as(self) -> dict[str, str]:
        """Map each raw value that is grouped, or is another spelling of true or false, to its label."""
        return self.truth_aliases | self.group_of

    @cached_property
    def spelling_of(self) -> dict[Decimal, str]:
        """Map each number among the known values and missing markers to its spelling, so that 1.0 matches 1.

        A number that training saw in several spellings is left out.
        """
        if not self.values:
            return {}
        spellings = defaultdict(list)
        for label in dict.fromkeys([*self.raw_values, *self.missing]):
            number = number_in(label)
            if number is not None:
                spellings[number].append(label)
        return {number: labels[0] for number, labels in spellings.items() if len(labels) == 1}

    def label_of(self, value: str) -> str | None:
        """Give the label that a raw value counts as. For a missing value that is not filled, give None."""
        if self.spelling_of and value not in self._positions:
            number = number_in(value)
            if number is not None:
                value = self.spelling_of.get(number, value)
                if value in self.missing:
                    return self._label_of_missing()
        if self.loose_spellings and value not in self._positions and value not in self.group_of:
            value = self.loose_spellings.get(loosely(value), value)
        return self._grouped(value)

    def _label_of_missing(self) -> str | None:
        return None if self.fill is None else self._grouped(str(self.fill))

    def _grouped(self, value: str) -> str:
        return self.counted_as.get(value, self.rest or value)

    def labels(self, column: Column) -> Categorical:
        text = as_categorical(column, () if isinstance(column, Categorical) else self.raw_values)
        relabels = (
            self.fill is not None or self.counted_as or self.rest or self.spelling_of or self.loose_spellings
        )
        if not relabels:
            return text
        return text.relabelled(map(self.label_of, text.labels), self._label_of_missing())

    def position_of(self, label: str) -> int | None:
        if label not in self._positions and (number := number_in(label)) is not None:
            label = self.spelling_of.get(number, label)
        return self._positions.get(label)
