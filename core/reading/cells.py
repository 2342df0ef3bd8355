"""The rules for cells: trimming, and missing markers.

A file's column is held as its distinct spellings, so each rule runs once per spelling, not once per row.
"""

import re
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
from gainly.core.reading.labels import Declared, Range, numbers_of_labels
from gainly.core.reading.numbers import Words, all_digits, as_words, matches, parse_amounts, parse_numbers
from gainly.core.reading.table import code_type, distinct_codes, recoded
from gainly.core.recipe.schema import TypeKey
from gainly.core.support.arrays import Flags, Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.values.notations import Notation
from gainly.core.values.numbers import spelled
from gainly.core.values.truths import TRUTHS_AS_NUMBERS

ALWAYS_MISSING = ("", "?")
# A workbook holds no value in such a cell, so its CSV file must not either.
SPREADSHEET_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
# These are missing in a column of numbers, dates or durations. Among words, NA may be a real label.
MISSING_AMONG_NUMBERS = (
    "NA",
    "N/A",
    "NaN",
    "null",
    "n/a",
    "nan",
    "NULL",
    "#N/A",
    ".",
    "\\N",
    *SPREADSHEET_ERRORS,
)
PADDING = " \t\r\n\x0b\x0c\x00\xa0\u2009\u202f\u3000\ufeff\u200b"

_SPELLINGS_SAMPLED = 1_000
_MOST_TICKED_LISTS = 300
_FEWEST_ROWS_OF_FEW_LISTS = 20  # In so many rows, decimals would hardly be only 1, 2 and 1,2.
_TICKED_NUMBERS = re.compile(r"[1-9][0-9]?(,[1-9][0-9]?)*")
_FEW_SPELLINGS = 50  # Up to here, Python is quicker than a call of Arrow.


def clean(cell: str) -> str:
    """Trim a cell's padding, and bring its Unicode into one form (NFC)."""
    return unicodedata.normalize("NFC", cell.strip(PADDING))


def quantity_kind(word: str) -> str | None:
    """Tell what kind of quantity a cell holds, under either decimal mark.

    Give "number", a unit such as "$", "date" or "duration". For any other text, give None.
    """
    if word.isascii() and word.isdigit():
        return "number"
    for mark in ".,":
        amounts = parse_amounts([word], mark)
        if np.isfinite(amounts.numbers[0]):
            return amounts.notation.unit or "number"
    if looks_like_a_date(word):
        return "date"
    return "duration" if looks_like_a_duration(word) else None


def _clean_and_merge(spellings: Words) -> tuple[Ints, pa.Array]:
    """Clean spellings, and merge those that become equal. Give each one's new code, and the merged ones."""
    if not isinstance(spellings, pa.Array) and len(spellings) <= _FEW_SPELLINGS:
        index: dict[str, int] = {}
        new_codes = [index.setdefault(clean(word), len(index)) for word in spellings]
        return np.array(new_codes, int), as_words(list(index))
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
    # The other fields are what a typed format, such as Parquet, a workbook or a DataFrame, says of the cells.
    is_category: bool = False  # The file declares the column a category.
    is_text: bool = False  # The file can store digits as text, so 007 is no number.
    has_true_numbers: bool = False  # The file stored fractions as numbers, which have a decimal point here.
    order: tuple[str, ...] = ()  # of the values, if the file declares one
    are_durations: bool = False  # The file stored durations, so 01:30 is no time of day.
    ticks_per_second: int = 0  # of the durations that Parquet stored
    are_percentages: bool = False  # A workbook stored 0.45, and shows 45%.
    declared: Declared | None = None

    @classmethod
    def of(cls, codes: Ints, spellings: Words) -> "Cells":
        """Make cells from codes into raw spellings, which are trimmed and merged. Code -1 is the last one.

        Spellings that no row uses are kept. Slice the result with `[:]` to drop them.
        """
        new_codes, distinct = _clean_and_merge(spellings)
        renumbered = new_codes.astype(code_type(len(new_codes)))
        keeps_its_codes = len(distinct) == len(new_codes) and codes.min(initial=0) >= 0
        if keeps_its_codes:
            return cls(codes.astype(renumbered.dtype, copy=False), distinct)
        return cls(recoded(codes, renumbered), distinct)

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray) -> "Cells":
        """Make cells from an Arrow column, with its values as text. A null becomes an empty cell."""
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
        """Select rows, and drop the spellings that none of them uses."""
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
        """Find two spellings that would be read as one number, as 007 and 7 are, or as twenty digits can be.

        If there are none, the tuple is empty.
        """
        if not matches(self.spellings, r"^(0\d+|\d{16,})$").any():
            return ()
        in_digits = self.spellings.filter(matches(self.spellings, r"^\d+$"))
        first_spelling: dict[float, str] = {}
        for word, number in zip(in_digits.to_pylist(), parse_numbers(in_digits).tolist(), strict=True):
            if first_spelling.setdefault(number, word) != word:
                return first_spelling[number], word
        return ()

    @cached_property
    def _words(self) -> list[str]:
        return list(self.spellings.to_pylist())

    def word(self, row: int) -> str:
        """The text of one row's cell."""
        return str(self.spellings[int(self.codes[row])].as_py())

    @cached_property
    def are_digits(self) -> bool:
        return all_digits(self.spellings)

    @cached_property
    def are_ticked_numbers(self) -> bool:
        """Whether the cells list the numbers of ticked options, so that 1,4 is no decimal.

        No list repeats a number, and its numbers also stand alone, but for a rare option. Halves, as in 2,5,
        do not count.
        """
        if self.are_digits or len(self.spellings) > _MOST_TICKED_LISTS:
            return False
        words = [word for word in self._words if word not in (*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS)]
        if not all(map(_TICKED_NUMBERS.fullmatch, words)):
            return False
        lists = [list(map(int, word.split(","))) for word in words if "," in word]
        alone = {int(word) for word in words if "," not in word}
        are_halves = {numbers[-1] for numbers in lists} == {5}
        if not (lists and alone) or are_halves or any(len(set(numbers)) < len(numbers) for numbers in lists):
            return False
        listed = {number for numbers in lists for number in numbers}
        never_alone = listed - alone
        if len(lists) <= 2:
            return not never_alone and len(self) >= _FEWEST_ROWS_OF_FEW_LISTS
        if any(numbers != sorted(numbers) for numbers in lists):  # They are in the order of the clicks.
            return not never_alone
        is_one_within_reach = len(never_alone) == 1 and max(never_alone) <= max(alone) + 1
        return is_one_within_reach or len(never_alone) <= len(listed) // 5

    @property
    def are_codes(self) -> bool:
        """Whether the cells cannot be numbers: they are a category, ticked options, or 007 stored as text."""
        return (
            self.is_category
            or self.are_ticked_numbers
            or (self.is_text and bool(matches(self.spellings, r"^0\d+$").any()))
        )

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

    def quantity_kind(self, markers: Iterable[str] = ()) -> str | None:
        """Tell what kind of quantity the column holds: "number", a unit, "date", "duration", or else None.

        Only the first spellings that are not missing are judged, and all of those must agree.
        """
        if self.are_digits:
            return "number"
        is_missing = self.among((*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS, *markers))
        words = self.spellings.filter(~is_missing)[:_SPELLINGS_SAMPLED]
        if not len(words):
            return None
        for mark in ".,":
            amounts = parse_amounts(words, mark)
            if not np.isnan(amounts.numbers).any():
                return amounts.notation.unit or "number"
        if mostly_dates(words) and all(map(looks_like_a_date, words.to_pylist())):
            return "date"
        return "duration" if are_durations(words) else None


class Typing(NamedTuple):
    """How one column's cells are to be read."""

    type: TypeKey | None = None  # None leaves it to the cells.
    markers: tuple[str, ...] = ()  # Missing, beside the empty cell and "?".
    # The column's notation in training, set only for a table to test or predict. Training has then settled
    # whether NA is missing too.
    trained: Notation | None = None
    day_first: bool | None = None
    may_be_dates: bool = False  # Only its bins make the column a number, so it may be dates or durations.
    takes_truths: bool = False  # Training saw only 0 and 1, so a word for false or true is that number.
    labels: tuple[tuple[str, str], ...] = ()  # each code with its label
    file_labels: tuple[tuple[str, str], ...] = ()  # each code with the label that the training file gave it
    missing_range: Range | None = None

    @property
    def words_for_numbers(self) -> dict[str, float]:
        """The words that stand for numbers: some codes' labels, and perhaps those for false and true."""
        truths = TRUTHS_AS_NUMBERS if self.takes_truths else {}
        return truths | numbers_of_labels(dict(self.file_labels)) | numbers_of_labels(dict(self.labels))


def without_markers(numbers: Numbers, markers: Sequence[str]) -> Numbers:
    """Blank the numbers, such as -999, that stand for missing."""
    candidates = [marker for marker in markers if marker[-1:].isdigit()]
    if not candidates:
        return numbers
    marked = np.isin(numbers, parse_numbers(candidates))
    return np.where(marked, np.nan, numbers) if marked.any() else numbers


def _factorized(series: "pd.Series[str]") -> tuple[Ints, list[Any]]:
    """Give each row's code, which is -1 if it is missing, and the distinct values in order of appearance."""
    array = series.array
    if not isinstance(array, pd.Categorical):
        codes, distinct = array.factorize()
        return codes, distinct.tolist()
    used = distinct_codes(array.codes, len(array.categories))
    values = array.categories.tolist()
    new_codes = np.full(len(values) + 1, -1, array.codes.dtype)
    new_codes[used] = np.arange(len(used))
    return recoded(array.codes, new_codes), [values[code] for code in used]


def cells_of_series(series: "pd.Series[str]") -> Cells:
    """The cells of a DataFrame's column that is not of a numeric type."""
    codes, values = _factorized(series)
    if isinstance(series.dtype, pd.CategoricalDtype) and series.dtype.categories.dtype == np.float32:
        values = [float(str(np.float32(value))) for value in values]
    is_category = isinstance(series.dtype, pd.CategoricalDtype) or series.dtype.kind == "b"
    words = [spell_value(value) for value in values]
    cells = Cells.of(codes, [*words, ""] if (codes < 0).any() else words)
    return replace(
        cells,
        is_category=is_category,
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
