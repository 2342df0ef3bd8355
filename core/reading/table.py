"""A typed table: each column is an array of numbers or a `Categorical`. Dates and durations are seconds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta, timezone
from typing import Any

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Message, msg
from gainly.core.support.arrays import Flags, Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.values.notations import DURATIONS, PLAIN, DateNotation, Notation, as_datetime
from gainly.core.values.numbers import spelled

_LARGE_TABLE_CELLS = 5_000_000  # Above this, a DataFrame keeps the small integer types.
_ROWS_WORTH_TRANSLATING = 1_000  # With fewer, `recoded` simply indexes.
_MOST_SECONDS = 9e12  # that 64 bits hold as microseconds
_BYTES_PER_LABEL = 80  # an estimate


def code_type(n_labels: int) -> np.dtype[np.signedinteger]:
    """The smallest signed integer type for the codes of so many labels."""
    if n_labels < 127:
        return np.dtype(np.int8)
    return np.dtype(np.int16 if n_labels < 32_767 else np.int32)


def distinct_codes(codes: Ints, n_labels: int) -> list[int]:
    """The codes from 0 up that occur, in order of first appearance."""
    if codes.dtype != np.int8:
        return [code for code in pd.unique(codes).tolist() if code >= 0]
    content = codes.tobytes()  # A search for each byte is ten times as quick as hashing them all.
    first_rows = sorted((content.find(code), code) for code in range(n_labels))
    return [code for row, code in first_rows if row >= 0]


def recoded(codes: Ints, new: Ints) -> Ints:
    """Replace each code by its entry in `new`, as `new[codes]` does. Code -1 takes the last entry.

    Codes of one byte are translated as bytes, which spares widening them.
    """
    if codes.dtype != np.int8 or new.itemsize > 1 or len(codes) < _ROWS_WORTH_TRANSLATING:
        return new.take(codes)
    table = new.tobytes().ljust(255, b"\0") + new[-1:].tobytes()  # As a byte, -1 is 255.
    changes_nothing = table.startswith(bytes(range(len(new) - 1))) and table[-1] == 255
    if changes_nothing:
        return codes.astype(new.dtype)
    return np.frombuffer(bytearray(codes.data).translate(table), new.dtype)


@dataclass(frozen=True, eq=False)
class Categorical:
    """A category column: `codes` index `labels`, and -1 is missing."""

    codes: Ints
    labels: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | slice) -> "Categorical":
        return Categorical(self.codes[rows], self.labels)

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + _BYTES_PER_LABEL * len(self.labels)

    def counts(self) -> Ints:
        """Count the rows of each label. Missing ones are left out."""
        return self._counts

    @cached_property
    def _counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:]

    def relabelled(self, labels: Iterable[str | None], missing: str | None = None) -> "Categorical":
        """Give each label a new one, merging equals. None is missing; `missing` is what missing becomes."""
        index: dict[str, int] = {}
        new = [-1 if label is None else index.setdefault(label, len(index)) for label in (*labels, missing)]
        return Categorical(recoded(self.codes, np.array(new, code_type(len(index)))), tuple(index))

    def in_order_of_appearance(self) -> tuple[str, ...]:
        return tuple(self.labels[code] for code in distinct_codes(self.codes, len(self.labels)))

    def positions_in(self, labels: Sequence[str], missing: int, other: int, dtype: type = np.int32) -> Ints:
        """Give each row's position in `labels`: `missing` if it has no label, or `other` if unlisted."""
        index = {label: position for position, label in enumerate(labels)}
        positions = [index.get(label, other) for label in self.labels]
        return recoded(self.codes, np.array([*positions, missing], dtype))


Column = Numbers | Categorical


def is_missing(column: Column) -> Flags:
    return column.codes < 0 if isinstance(column, Categorical) else np.isnan(column)


def as_categorical(column: Column, spellings: Iterable[str] = ()) -> Categorical:
    """A column as categories. A number takes the one of `spellings` that equals it, if any does."""
    if isinstance(column, Categorical):
        return column
    spellings = list(spellings)
    their_numbers = pd.to_numeric(pd.Series(spellings, dtype=object), errors="coerce")
    spelling_of = dict(zip(their_numbers, spellings, strict=True))
    codes, numbers = pd.factorize(column)
    labels = (
        spelling_of.get(number) or (str(number) if isinstance(number, int) else spelled(number))
        for number in numbers.tolist()
    )
    return Categorical(codes, ()).relabelled(labels)


def place_in_row(column: str, row: int) -> Message:
    """Name a cell at the start of a message. `row` counts from 0, and is shown from 1."""
    return msg("In row {row:d}, the column {column:q}", row=row + 1, column=column)


def compacted(numbers: Numbers) -> Numbers:
    """Store numbers in the smallest integer type that holds them. Unless all are whole, leave them alone."""
    if len(numbers) == 0 or not np.all(np.abs(numbers) < 2**53) or np.any(numbers != np.floor(numbers)):
        return numbers
    low, high = int(numbers.min()), int(numbers.max())
    for dtype in (np.uint8, np.int16, np.int32):
        if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            return numbers.astype(dtype)
    return numbers.astype(np.int64)


@dataclass(frozen=True, eq=False)
class TypedColumn:
    """One column's parsed values, with what parsing found out about how they were written."""

    values: Column
    notation: Notation = PLAIN
    guessed_from: str | None = None  # a date whose day and month could be the other way round
    lacks_unit: bool = False  # The numbers came bare, though the training table's may have had a unit.
    offsets: Numbers | None = None  # of the times' zones, in seconds east of UTC
    is_written_out: bool = False  # Some numbers have a unit or grouped thousands, or are infinite.
    # The keys of the column's rule that its file supplies or completes: labels, and missing codes.
    declared: Mapping[str, Any] = field(default_factory=dict)
    order: tuple[str, ...] = ()  # of its values, if the file says that its codes have one

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + (0 if self.offsets is None else self.offsets.nbytes)


def _as_microseconds(seconds: Numbers, kind: str) -> Numbers:
    """Turn seconds into numpy's "datetime" or "timedelta" in microseconds. NaN becomes NaT."""
    seconds = seconds.astype(np.float64)
    whole = np.floor(seconds)
    rest = np.rint((seconds - whole) * 1e6)
    microseconds = np.nan_to_num(whole).astype(np.int64) * 10**6 + np.nan_to_num(rest).astype(int)
    dtype = f"{kind}64[us]"
    return np.where(np.isnan(seconds), np.array("NaT", dtype), microseconds.astype(dtype))


def _as_durations(seconds: Numbers) -> object:
    if not np.any(np.abs(seconds) > _MOST_SECONDS):
        return _as_microseconds(seconds, "timedelta")
    return np.where(np.isnan(seconds), np.nan, np.rint(seconds)).astype("timedelta64[s]")


def _as_dates(seconds: Numbers, notation: DateNotation, offsets: Numbers | None) -> object:
    """Turn seconds since 1970 into a DataFrame's column of dates or times of day, each in its own zone."""
    if notation.shows == "time":
        return np.array([None if np.isnan(time) else as_datetime(time).time() for time in seconds.tolist()])
    dates = pd.DatetimeIndex(_as_microseconds(seconds, "datetime"))
    if offsets is not None and not notation.is_utc:
        zones = {
            offset: timezone(timedelta(seconds=offset))
            for offset in set(offsets[~np.isnan(offsets)].tolist())
        }
        if len(zones) == 1:
            return dates.tz_localize(next(iter(zones.values()))).array
        pairs = zip(dates, offsets.tolist(), strict=True)
        return np.array(
            [None if pd.isna(date) else date.tz_localize(zones[zone]) for date, zone in pairs], object
        )
    return (dates.tz_localize("UTC") if notation.is_utc else dates).array


@dataclass(frozen=True, eq=False)
class Table:
    """The typed columns of a file or a DataFrame, by name, with what it declares about them."""

    columns: dict[str, Column]
    n_rows: int
    decimal: str = "."  # The decimal mark that its file was read with.
    # Its sheet, held so that the stage cache keeps it for as long as the table is in use.
    origin: object = field(default=None, compare=False)
    conflated: dict[str, tuple[str, ...]] = field(default_factory=dict)  # See `Cells.conflated`.
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)  # that the file or DataFrame declares
    typed: Mapping[str, TypedColumn] = field(default_factory=dict, compare=False)  # as each was parsed
    notations: dict[str, Notation] = field(default_factory=dict)  # of the columns with a unit or dates
    row_labels: str | None = None  # the column that the file marks as such
    weights: str | None = None  # the column of row weights, if the file has them
    doubts: tuple[Message, ...] = field(default=(), compare=False)  # about a table to test or predict
    declared: dict[str, Mapping[str, Any]] = field(default_factory=dict)  # See `TypedColumn.declared`.

    def has_labels(self, name: str) -> bool:
        return "labels" in self.declared.get(name, ())

    def order_of(self, name: str) -> tuple[str, ...]:
        """The order that is declared for a column's values, or nothing unless it covers all that occur."""
        order = self.orders.get(name, ())
        return order if order and set(as_categorical(self.columns[name]).labels) <= set(order) else ()

    def notation(self, name: str) -> Notation:
        return self.notations.get(name, PLAIN)

    def offsets(self, name: str) -> Numbers | None:
        """Each row's time zone in a column, in seconds east of UTC. None if the column has no zones."""
        return self.typed[name].offsets if name in self.typed else None

    def frame(self, rows: Ints | slice = slice(None), names: Iterable[str] | None = None) -> pd.DataFrame:
        """Copy rows and columns into a DataFrame.

        Only a large one keeps the small integer types, whose arithmetic can overflow.
        """
        positions = np.arange(self.n_rows)[rows]
        large = len(positions) * len(self.columns) > _LARGE_TABLE_CELLS

        def series(name: str) -> object:
            column = self.columns[name][rows]
            notation = self.notation(name)
            offsets = self.offsets(name)
            if isinstance(column, Categorical):
                order = self.order_of(name)
                codes = column.positions_in(order, missing=-1, other=-1) if order else column.codes
                return pd.Categorical.from_codes(
                    codes, pd.Index(order or column.labels, dtype="str"), bool(order)
                )
            if isinstance(notation, DateNotation):
                return _as_dates(column, notation, None if offsets is None else offsets[rows])
            if notation == DURATIONS:
                return _as_durations(column)
            return column if large or column.dtype.kind == "f" else column.astype(np.int64)

        names = self.columns if names is None else names
        data = {name: series(name) for name in names}
        has_all_rows = isinstance(rows, slice) and rows == slice(None)
        return pd.DataFrame(data, index=pd.RangeIndex(self.n_rows) if has_all_rows else positions)
