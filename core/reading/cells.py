"""The rules for cells: trimming, and missing markers.

A file's column is held as its distinct spellings, so each rule runs once per spelling, not once per row.
"""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gainly.core.reading.dates import looks_like_a_date, mostly_dates
from gainly.core.reading.durations import are_durations, looks_like_a_duration
from gainly.core.reading.numbers import Words, all_digits, as_words, matches, parse_amounts, parse_numbers
from gainly.core.reading.table import code_type, distinct_codes, recoded
from gainly.core.recipe.schema import TypeKey
from gainly.core.support.arrays import Flags, Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.values.notations import Notation
from gainly.core.values.numbers import spelled

ALWAYS_MISSING = ("", "?")
# A workbook holds no value in such a cell, so its CSV file must not either.
SPREADSHEET_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
MISSING_AMONG_NUMBERS = ("NA", "N/A", "NaN", "null", "n/a", "nan", "NULL", "#N/A", *SPREADSHEET_ERRORS)
PADDING = " \t\r\n\x0b\x0c\x00\xa0\u2009\u202f\u3000\ufeff\u200b"

_SAMPLE = 1_000
_FEW_SPELLINGS = 50  # Up to here, Python is quicker than a call of Arrow.


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip(PADDING))


def measure_in(word: str) -> str | None:
    """What a cell is under either decimal mark: "number", its unit, "date" or "duration". None for a word."""
    if word.isascii() and word.isdigit():
        return "number"
    for mark in ".,":
        if np.isfinite((found := parse_amounts([word], mark)).numbers[0]):
            return found.notation.unit or "number"
    return "date" if looks_like_a_date(word) else "duration" if looks_like_a_duration(word) else None


def _merged(spellings: Words) -> tuple[Ints, pa.Array]:
    """Each spelling's place among those that still differ once they are cleaned, and those."""
    if not isinstance(spellings, pa.Array) and len(spellings) <= _FEW_SPELLINGS:
        index: dict[str, int] = {}
        places = [index.setdefault(clean(word), len(index)) for word in spellings]
        return np.array(places, int), as_words(list(index))
    words = pc.utf8_trim(as_words(spellings).cast(pa.string()).fill_null(""), PADDING)
    if not pc.all(pc.string_is_ascii(words), min_count=0).as_py():
        words = as_words([clean(word) for word in words.to_pylist()])
    merged = words.dictionary_encode()
    return np.asarray(merged.indices), merged.dictionary


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as it was written: `codes` index the distinct, trimmed `spellings`, each of which is used."""

    codes: Ints
    spellings: pa.Array
    is_category: bool = False  # The file itself says so.
    is_text: bool = False  # It stored them as text, so 007 is no number.
    has_true_numbers: bool = False  # It stored fractions as numbers, which are spelled with a point here.
    order: tuple[str, ...] = ()  # of its values, if the file declares one
    are_durations: bool = False  # It stored them as such, so 01:30 is no time of day.
    ticks_per_second: int = 0  # of the durations that Parquet stored
    are_percentages: bool = False  # A workbook stored 0.45, and shows 45%.

    @classmethod
    def of(cls, codes: Ints, spellings: Words) -> "Cells":
        places, distinct = _merged(spellings)
        renumbered = places.astype(code_type(len(places)))
        is_same = len(distinct) == len(places) and codes.min(initial=0) >= 0
        return cls(
            codes.astype(renumbered.dtype, copy=False) if is_same else recoded(codes, renumbered), distinct
        )

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray) -> "Cells":
        plain = column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column
        encoded = pc.dictionary_encode(plain).combine_chunks()
        codes = encoded.indices
        words = encoded.dictionary.cast(pa.string())
        if codes.null_count:
            codes = codes.cast(pa.int32()).fill_null(len(words))
            words = pa.concat_arrays([words, pa.array([""])])
        return cls.of(np.asarray(codes), words)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Flags | slice) -> "Cells":
        codes = self.codes[rows]
        used = np.zeros(len(self.spellings), bool)
        used[codes] = True
        renumbered = (np.cumsum(used) - 1).astype(codes.dtype)
        return replace(self, codes=renumbered.take(codes), spellings=self.spellings.filter(used))

    def respelled(self, spell: Callable[[str], str]) -> "Cells":
        new = Cells.of(self.codes, [spell(word) for word in self.spellings.to_pylist()])
        return replace(self, codes=new.codes, spellings=new.spellings)

    def below_first(self) -> "Cells":
        """The cells below the first row. For a header that no cell repeats, this is quicker than a slice."""
        rest = self.codes[1:]
        if self.codes[0] == 0 and rest.all():
            return replace(self, codes=rest - 1, spellings=self.spellings[1:])
        return self[1:]

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + int(self.spellings.nbytes)

    @cached_property
    def conflated(self) -> tuple[str, ...]:
        """Two codes that are one number, as 007 and 7 are, or as twenty digits can be."""
        if not matches(self.spellings, r"^(0\d+|\d{16,})$").any():
            return ()
        codes = self.spellings.filter(matches(self.spellings, r"^\d+$"))
        first: dict[float, str] = {}
        for code, number in zip(codes.to_pylist(), parse_numbers(codes).tolist(), strict=True):
            if first.setdefault(number, code) != code:
                return first[number], code
        return ()

    @cached_property
    def _words(self) -> list[str]:
        return list(self.spellings.to_pylist())

    def word(self, row: int) -> str:
        return str(self.spellings[int(self.codes[row])].as_py())

    @cached_property
    def are_digits(self) -> bool:
        return all_digits(self.spellings)

    @property
    def are_codes(self) -> bool:
        """Whether the file rules out that they are numbers."""
        return self.is_category or (self.is_text and bool(matches(self.spellings, r"^0\d+$").any()))

    def among(self, words: Iterable[str]) -> Flags:
        """Which spellings are one of `words`."""
        if len(self.spellings) <= _FEW_SPELLINGS:
            wanted = set(words)
            return np.array([word in wanted for word in self._words], bool)
        possible = [word for word in words if word.isdigit() or not self.are_digits]
        if not possible:
            return np.zeros(len(self.spellings), bool)
        return np.asarray(pc.is_in(self.spellings, pa.array(possible, pa.string())), dtype=bool)

    def empty(self) -> Flags:
        """Which rows are empty."""
        return self.among([""]).take(self.codes)

    def measure(self, markers: Iterable[str] = ()) -> str | None:
        """What `measure_in` gives for the first spellings that are not missing, if it holds for them all."""
        if self.are_digits:
            return "number"
        words = self.spellings.filter(~self.among((*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS, *markers)))[
            :_SAMPLE
        ]
        for mark in ".," if len(words) else ():
            if not np.isnan((found := parse_amounts(words, mark)).numbers).any():
                return found.notation.unit or "number"
        if mostly_dates(words) and all(map(looks_like_a_date, words.to_pylist())):
            return "date"
        return "duration" if are_durations(words) else None


class Typing(NamedTuple):
    """How one column's cells are to be read."""

    type: TypeKey | None = None  # None leaves it to the cells.
    markers: tuple[str, ...] = ()  # Missing, beside the empty cell and "?".
    trained: Notation | None = None  # For a second table, where it is settled whether NA is missing too.
    day_first: bool | None = None
    may_be_dates: bool = False  # Only its bins make the column a number, so it may be dates or durations.
    takes_truths: bool = False  # Training saw only 0 and 1, so a word for false or true is that number.


def without_markers(numbers: Numbers, markers: Sequence[str]) -> Numbers:
    """Blank the numbers, such as -999, that stand for missing."""
    candidates = [marker for marker in markers if marker[-1:].isdigit()]
    marked = np.isin(numbers, parse_numbers(candidates)) if candidates else None
    return numbers if marked is None or not marked.any() else np.where(marked, np.nan, numbers)


def _factorized(series: "pd.Series[str]") -> tuple[Ints, list[Any]]:
    """The distinct values in order of appearance, and each row's place among them, or -1."""
    if not isinstance(array := series.array, pd.Categorical):
        codes, distinct = array.factorize()
        return codes, distinct.tolist()
    used = distinct_codes(array.codes, len(array.categories))
    values = array.categories.tolist()
    places = np.full(len(values) + 1, -1, array.codes.dtype)
    places[used] = np.arange(len(used))
    return recoded(array.codes, places), [values[code] for code in used]


def cells_of_series(series: "pd.Series[str]") -> Cells:
    """The cells of a DataFrame's column that is not of a numeric type."""
    codes, values = _factorized(series)
    if isinstance(series.dtype, pd.CategoricalDtype) and series.dtype.categories.dtype == np.float32:
        values = [float(str(np.float32(value))) for value in values]
    declared = isinstance(series.dtype, pd.CategoricalDtype) or series.dtype.kind == "b"
    words = [spell_value(value) for value in values]
    cells = Cells.of(codes, [*words, ""] if (codes < 0).any() else words)
    return replace(
        cells,
        is_category=declared,
        is_text=True,
        has_true_numbers=holds_fractions(values),
        are_durations=holds_durations(values),
    )


def holds_durations(values: Iterable[object]) -> bool:
    return any(isinstance(value, timedelta) for value in values)


def holds_fractions(values: Iterable[object]) -> bool:
    return any(isinstance(value, float | Decimal) and "." in spell_value(value) for value in values)


def spell_value(value: object) -> str:
    """A typed value of a workbook or DataFrame, as it would stand in a CSV file."""
    if isinstance(value, float):
        return spelled(value)
    return "" if value is None else str(value)
