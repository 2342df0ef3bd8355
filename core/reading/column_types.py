"""The types of column. Each parses, orders and writes its cells, and knows which settings suit it."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.cells import (
    ALWAYS_MISSING,
    MISSING_AMONG_NUMBERS,
    SPREADSHEET_ERRORS,
    Cells,
    Typing,
    clean,
    spell_value,
    without_markers,
)
from gainly.core.reading.dates import Dates, mostly_dates, parse_dates
from gainly.core.reading.declarations import with_declarations
from gainly.core.reading.durations import are_durations
from gainly.core.reading.labels import (
    Declared,
    bounds_of,
    by_value,
    in_order_of_codes,
    is_within,
    name_categories,
    reworded_labels,
    with_labels,
)
from gainly.core.reading.numbers import Amounts, are_plain, matches, parse_amounts, parse_numbers
from gainly.core.reading.table import Categorical, Table, TypedColumn, as_categorical, compacted
from gainly.core.recipe.conditions import Interval
from gainly.core.recipe.schema import ColumnSpec, TypeKey
from gainly.core.support.arrays import Flags, Floats, Numbers
from gainly.core.support.errors import GainlyError
from gainly.core.support.lazy import cached_property
from gainly.core.values.amounts import amount_parts
from gainly.core.values.durations import duration_of
from gainly.core.values.notations import (
    DURATIONS,
    DateNotation,
    Moment,
    Notation,
    parse_duration,
    parse_moment,
)
from gainly.core.values.timestamps import moment_parts

_MOST_LABELS_CACHED = 50
_FEWEST_ROWS_OF_TWO_AMOUNTS = 6  # With fewer rows, two amounts are not taken for categories.
_CATEGORY_SETTINGS = ("groups", "rest", "order", "unordered", "match_loosely")  # fields of `ColumnSpec`
CellNamer = Callable[[int], Message]  # Names a row's cell in a message.


@dataclass(frozen=True, eq=False)
class _Spellings:
    """A column's distinct spellings, parsed on demand as each type that the column could have."""

    cells: Cells
    typing: Typing
    decimal: str

    @cached_property
    def missing(self) -> Flags:
        """Which spellings are missing, whatever the column's type."""
        errors = SPREADSHEET_ERRORS if self.typing.trained is None else ()
        return self.cells.among((*ALWAYS_MISSING, *errors, *self.typing.markers))

    @cached_property
    def maybe_missing(self) -> Flags:
        """Which spellings are missing, counting those such as NA that are so only among numbers or dates."""
        return self.missing | self.cells.among(MISSING_AMONG_NUMBERS)

    @cached_property
    def known(self) -> pa.Array:
        """The spellings that cannot be missing. `amounts` and `dates` have one entry for each."""
        return self.cells.spellings.filter(~self.maybe_missing)

    @property
    def are_labelled_categories(self) -> bool:
        if not self.typing.labels:
            return False
        codes = [code for code in self.known.to_pylist() if not is_within(code, self.typing.missing_range)]
        marked = set(map(by_value, self.typing.markers))
        measure = (self.cells.declared or Declared()).measure
        return name_categories(
            dict(self.typing.labels), [code for code in codes if by_value(code) not in marked], measure
        )

    @property
    def decimal_mark(self) -> str:
        return "." if self.cells.has_true_numbers else self.decimal

    @cached_property
    def amounts(self) -> Amounts:
        amounts = parse_amounts(self.known, self.decimal_mark, self.typing.trained)
        if self.typing.words_for_numbers and (unread := np.isnan(amounts.numbers)).any():
            words = self.known.filter(unread).to_pylist()
            amounts.numbers[unread] = [self.typing.words_for_numbers.get(word, np.nan) for word in words]
        return amounts

    @cached_property
    def dates(self) -> Dates:
        return parse_dates(
            self.known,
            day_first=self.typing.day_first,
            usually_day_first=self.decimal == ",",
            is_declared=self.typing.type == "date",
            trained=self.typing.trained,
        )

    @property
    def are_numbers(self) -> bool:
        """Whether the cells are numbers. Infinities alone are words, and so are labels like (1) and (2)."""
        if not len(self.known):
            return bool(self.missing.all())
        first_number = parse_amounts(self.known[:1], self.decimal).numbers[0]
        if np.isnan(first_number) and not (
            self.cells.has_true_numbers or self.typing.labels
        ):  # This spares parsing them all.
            return False
        numbers = self.amounts.numbers
        are_labels = bool(np.all(numbers <= 0) and matches(self.known, r"^\(\d+\)$").all())
        return bool(not np.isnan(numbers).any() and np.isfinite(numbers).any() and not are_labels)

    @property
    def are_two_recurring_amounts(self) -> bool:
        """Whether two amounts, such as 5 € and 9 €, recur. They split rows alike as numbers and as names."""
        if len(self.known) != 2 or len(self.cells) < _FEWEST_ROWS_OF_TWO_AMOUNTS:
            return False
        return bool(self.amounts.notation.suffix) and not self.amounts.notation.is_share

    @property
    def are_dates(self) -> bool:
        return mostly_dates(self.known) and not np.isnan(self.dates.seconds).any()

    @property
    def are_durations(self) -> bool:
        if self.cells.are_durations:
            return all(duration_of(word) is not None for word in self.known.to_pylist())
        return are_durations(self.known)

    def by_row(self, values: Floats, refusal: Callable[[int], Message]) -> Numbers:
        """Spread the `values` of the known spellings over the rows, with NaN in those that are missing.

        If a value is NaN, raise the `refusal` of the first row that has it.
        """
        numbers = np.full(len(self.missing), np.nan)
        numbers[~self.maybe_missing] = values
        if np.isnan(values).any():
            is_unread = np.isnan(numbers) & ~self.maybe_missing
            first_bad_row = int(np.argmax(is_unread[self.cells.codes]))
            raise GainlyError(refusal(first_bad_row))
        if self.typing.missing_range:
            low, high = bounds_of(self.typing.missing_range)
            numbers[(low <= numbers) & (numbers <= high)] = np.nan
        return compacted(without_markers(numbers, self.typing.markers)).take(self.cells.codes)


class ColumnType(ABC):
    """A type of column. Its instances are `NUMBER`, `DATE`, `DURATION` and `CATEGORY`."""

    key: TypeKey  # its name in files
    name: Message
    fills: tuple[str, ...]  # the values of `fill_with` that suit it
    is_numeric = True  # Its values lie along an axis, and are cut by thresholds or edges.

    @abstractmethod
    def parse(self, spellings: _Spellings, name_cell: CellNamer) -> TypedColumn:
        """Read a column as this type. The first cell that does not fit raises a `GainlyError`."""

    @abstractmethod
    def parse_value(self, value: object, decimal: str = ".") -> float | str | None:
        """One value from a recipe or a form; None if it is not of this type."""

    @abstractmethod
    def write(self, table: Table, name: str, row: int) -> str:
        """One cell as a file would hold it."""

    @abstractmethod
    def _unsuited(self, spec: ColumnSpec) -> Iterable[str]:
        """Name the settings of `spec` that a column of this type cannot take."""

    def suited(self, spec: ColumnSpec) -> ColumnSpec:
        """Reduce a rule for many columns to the settings that a column of this type can take."""
        kept = spec.model_fields_set.difference(self._unsuited(spec))
        return spec if kept == spec.model_fields_set else spec.only(*kept)


def percent_doubts(name: str, numbers: Numbers, trained: Notation | None) -> tuple[Message, ...]:
    """Warn if a column trained in percent has bare numbers of at most 1, as when pandas read its workbook."""
    if not (trained and trained.is_share):
        return ()
    sizes = np.abs(numbers[np.isfinite(numbers)])
    if not 0 < sizes.max(initial=0) <= 1:
        return ()
    doubt = msg(
        "The tree takes {column:q} in percent, but these numbers are all at most 1. "
        "Here 0.05 counts as 0.05%, so write 5 or 5% if that is meant.",
        column=name,
    )
    return (doubt,)


class _Number(ColumnType):
    key = "number"
    name = msg("Number")
    fills = ("mode", "median")

    def parse(self, spellings: _Spellings, name_cell: CellNamer) -> TypedColumn:
        numbers, notation = spellings.amounts

        def refusal(row: int) -> Message:
            word = spellings.cells.word(row)
            parts = amount_parts(word)
            has_another_unit = parts is not None and "".join(parts[1:]) != notation.unit
            if has_another_unit:
                return msg(
                    "{place} holds {word:q}, but its numbers are written like {usual}.",
                    usual=notation.written(5),
                    place=name_cell(row),
                    word=word,
                )
            return msg(
                "{place} holds {word:q}, but the column must hold numbers. "
                "Correct the cell, or add it to the missing markers.",
                place=name_cell(row),
                word=word,
            )

        lacks_unit = notation.is_share and not matches(spellings.known, "[%％‰]").any()
        is_plain = spellings.cells.are_digits or are_plain(spellings.known, spellings.decimal_mark)
        values = spellings.by_row(numbers, refusal)
        return TypedColumn(values, notation, lacks_unit=lacks_unit, is_written_out=not is_plain)

    def parse_value(self, value: object, decimal: str = ".") -> float | None:
        number = float(parse_amounts([clean(spell_value(value))], decimal).numbers[0])
        return number if math.isfinite(number) else None

    def write(self, table: Table, name: str, row: int) -> str:
        return CATEGORY.write(table, name, row).replace(".", table.decimal)

    def _unsuited(self, spec: ColumnSpec) -> Iterable[str]:
        settings = [*_CATEGORY_SETTINGS, "day_first"]
        if isinstance(spec.fill, str) and self.parse_value(spec.fill) is None:
            settings.append("fill")
        if spec.has_date_edges or spec.has_duration_edges:
            settings.append("edges")
        return settings


class _Date(ColumnType):
    key = "date"
    name = msg("Date")
    fills = ("mode", "median")

    def parse(self, spellings: _Spellings, name_cell: CellNamer) -> TypedColumn:
        seconds, notation, guessed_from, offsets = spellings.dates
        trained = spellings.typing.trained
        expected = trained if isinstance(trained, DateNotation) else notation
        if (expected.shows == "time") != (notation.shows == "time"):
            seconds = np.full_like(seconds, np.nan)  # Times of day and dates cannot stand for each other.

        def refusal(row: int) -> Message:
            iso_example = "09:30" if expected.shows == "time" else "2024-12-31"
            return msg(
                "{place} holds {word:q}, but the column must hold dates or times such as {example}. "
                "Correct the cell, or add it to the missing markers.",
                place=name_cell(row),
                word=spellings.cells.word(row),
                example=notation.example or iso_example,
            )

        values = spellings.by_row(seconds, refusal)
        row_offsets = None if offsets is None else spellings.by_row(offsets, refusal)
        return TypedColumn(values, notation, guessed_from, offsets=row_offsets)

    def parse_value(self, value: object, decimal: str = ".") -> Moment | None:
        return parse_moment(clean(spell_value(value)))

    def write(self, table: Table, name: str, row: int) -> str:
        seconds = float(np.asarray(table.columns[name])[row])
        return "" if math.isnan(seconds) else table.notation(name).spelled(seconds)

    def _unsuited(self, spec: ColumnSpec) -> Iterable[str]:
        settings = [*_CATEGORY_SETTINGS]
        if spec.fill is not None and self.parse_value(spec.fill) is None:
            settings.append("fill")
        if not spec.has_date_edges:
            settings.append("edges")
        return settings


class _Duration(ColumnType):
    key = "duration"
    name = msg("Duration")
    fills = ("mode", "median")

    def parse(self, spellings: _Spellings, name_cell: CellNamer) -> TypedColumn:
        def refusal(row: int) -> Message:
            return msg(
                "{place} holds {word:q}, but the column must hold durations such as 1 h 30 min or 1:30:00. "
                "Correct the cell, or add it to the missing markers.",
                place=name_cell(row),
                word=spellings.cells.word(row),
            )

        seconds = np.array(list(map(duration_of, spellings.known.to_pylist())), np.float64)
        # In training, a bare number is seconds. In a table to test or predict, it could be in any unit.
        if spellings.typing.trained is None:
            seconds = np.where(np.isnan(seconds), parse_numbers(spellings.known, spellings.decimal), seconds)
        return TypedColumn(spellings.by_row(seconds, refusal), DURATIONS)

    def parse_value(self, value: object, decimal: str = ".") -> float | None:
        duration = parse_duration(clean(spell_value(value)))
        return NUMBER.parse_value(value, decimal) if duration is None else duration

    def write(self, table: Table, name: str, row: int) -> str:
        return DATE.write(table, name, row)

    def _unsuited(self, spec: ColumnSpec) -> Iterable[str]:
        settings = [*_CATEGORY_SETTINGS, "day_first"]
        if spec.fill is not None and parse_duration(str(spec.fill)) is None:
            settings.append("fill")
        if not spec.has_duration_edges:
            settings.append("edges")
        return settings


class _Category(ColumnType):
    key = "category"
    name = msg("Category")
    fills = ("mode",)
    is_numeric = False

    def parse(self, spellings: _Spellings, name_cell: CellNamer) -> TypedColumn:
        # A word such as NA is a label, except in a training column that otherwise holds numbers.
        missing = spellings.missing
        is_training = spellings.typing.trained is None
        if is_training and (spellings.maybe_missing != missing).any() and spellings.are_numbers:
            missing = spellings.maybe_missing
        words = spellings.cells.spellings.to_pylist()
        if spellings.typing.labels:
            marked = set(map(by_value, spellings.typing.markers))
            missing = missing | [by_value(word) in marked for word in words]
            code_labels = dict(spellings.typing.labels)
            code_of = reworded_labels(dict(spellings.typing.file_labels), code_labels)
            words = with_labels((code_of.get(word, word) for word in words), code_labels)
        labels = zip(words, missing.tolist(), strict=True)
        column = Categorical(spellings.cells.codes, ())
        return TypedColumn(column.relabelled(None if is_missing else label for label, is_missing in labels))

    def parse_value(self, value: object, decimal: str = ".") -> str:
        return clean(spell_value(value))

    def write(self, table: Table, name: str, row: int) -> str:
        cell = as_categorical(table.columns[name][row : row + 1])
        return cell.labels[cell.codes[0]] if cell.codes[0] >= 0 else ""

    def _unsuited(self, spec: ColumnSpec) -> Iterable[str]:
        settings = ["edges", "bins", "day_first", "missing_range"]
        if not spec.order:
            settings.append("trend")
        if spec.fill_with not in self.fills:
            settings.append("fill_with")
        return settings


NUMBER = _Number()
DATE = _Date()
DURATION = _Duration()
CATEGORY = _Category()
COLUMN_TYPES: dict[str, ColumnType] = {kind.key: kind for kind in (NUMBER, DATE, DURATION, CATEGORY)}


def numeric_type(notation: Notation) -> ColumnType:
    """Tell by its notation whether a numeric column holds dates, durations or plain numbers."""
    if isinstance(notation, DateNotation):
        return DATE
    return DURATION if notation == DURATIONS else NUMBER


def type_of(table: Table, name: str) -> ColumnType:
    return CATEGORY if isinstance(table.columns[name], Categorical) else numeric_type(table.notation(name))


def possible_types(cells: Cells, markers: tuple[str, ...], decimal: str) -> list[ColumnType]:
    """List the types that a user could give a column, because all its cells can be read as such."""
    undeclared = _Spellings(cells, Typing(None, markers), decimal)
    as_dates = _Spellings(cells, Typing(DATE.key, markers), decimal)
    if not len(as_dates.known):
        return [CATEGORY]
    types: list[ColumnType] = []
    if undeclared.are_numbers:
        types.append(NUMBER)
    if moment_parts(as_dates.known[0].as_py()) and not np.isnan(as_dates.dates.seconds).any():
        types.append(DATE)
    if all(duration_of(word) is not None for word in undeclared.known.to_pylist()):
        types.append(DURATION)
    return [*types, CATEGORY]


def parse_column(cells: Cells, typing: Typing, decimal: str, name_cell: CellNamer) -> TypedColumn:
    """Parse cells as their declared type or, without one, as numbers, durations or dates if they all are."""
    if typing.trained is None and (cells.declared or typing.labels):
        return _parse_labelled(cells, with_declarations(cells, typing), decimal, name_cell)
    spellings = _Spellings(cells, typing, decimal)
    return _type_to_read_as(spellings).parse(spellings, name_cell)


def _parse_labelled(cells: Cells, typing: Typing, decimal: str, name_cell: CellNamer) -> TypedColumn:
    """Parse a training column that may have labels, and note what a model must remember of them."""
    declared = cells.declared or Declared()
    kind = _type_to_read_as(_Spellings(cells, typing, decimal))
    if kind is CATEGORY and typing.missing_range:  # A category knows its missing codes one by one.
        within = (code for code in cells.spellings.to_pylist() if is_within(code, typing.missing_range))
        typing = typing._replace(markers=tuple(dict.fromkeys([*typing.markers, *within])), missing_range=None)
    spellings = _Spellings(cells, typing, decimal)
    keys = {
        "label": declared.label,
        "labels": dict(typing.labels),
        "file_labels": dict(typing.file_labels),
        "missing": typing.markers,
        "missing_range": typing.missing_range,
    }
    order: tuple[str, ...] = ()
    if kind is CATEGORY and declared.measure == "ordinal" and (typing.labels or spellings.are_numbers):
        order = in_order_of_codes(dict(typing.labels), spellings.known.to_pylist())
    column = kind.parse(spellings, name_cell)
    return replace(column, declared={key: value for key, value in keys.items() if value}, order=order)


def _type_to_read_as(spellings: _Spellings) -> ColumnType:
    cells = spellings.cells
    typing = spellings.typing
    if typing.type and not (typing.may_be_dates and (spellings.are_dates or spellings.are_durations)):
        kind = COLUMN_TYPES[typing.type]
    elif not typing.type and (
        cells.are_codes or spellings.are_labelled_categories or spellings.are_two_recurring_amounts
    ):
        kind = CATEGORY
    elif spellings.are_numbers:
        kind = NUMBER
    elif spellings.are_durations:
        kind = DURATION
    elif spellings.are_dates:
        kind = DATE
    else:
        kind = CATEGORY
    return kind


def natural_order(labels: Sequence[str]) -> list[int]:
    """Give the positions of labels in the order in which people list them.

    Numbers and bins go by size. Other labels go alphabetically, but with a2 before a10.
    """
    if len(labels) <= _MOST_LABELS_CACHED:
        return list(_natural_order(tuple(labels)))
    return _natural_order.__wrapped__(tuple(labels))


@lru_cache(maxsize=256)  # A page asks for the order of the classes a dozen times.
def _natural_order(labels: tuple[str, ...]) -> list[int]:
    bins = [Interval.parse(label) for label in labels]
    sizes = np.array([interval.low for interval in bins if interval]) if all(bins) else parse_numbers(labels)
    if not np.isnan(sizes).any():
        return [int(position) for position in np.argsort(sizes, kind="stable")]

    def key(position: int) -> list[object]:
        # Every second part is a run of digits. By length and then by text, those sort as their numbers do.
        parts = re.split(r"([0-9]+)", labels[position].casefold())
        return [(len(part.lstrip("0")), part.lstrip("0")) if i % 2 else part for i, part in enumerate(parts)]

    return sorted(range(len(labels)), key=key)
