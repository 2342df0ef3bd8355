"""The rules for cells: trimming, missing markers and what counts as a number.

A file's column is held as its distinct spellings, so each rule runs once per spelling, not once per row.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gainly.core.reading.table import code_type
from gainly.core.recipe.schema import TypeKey
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.support.numbers import spelled

ALWAYS_MISSING = ("", "?")
MISSING_AMONG_NUMBERS = ("NA", "N/A", "NaN", "null", "n/a", "nan", "NULL", "#N/A")
PADDING = " \t\r\n\x0b\x0c\x00\xa0\u2009\u202f\u3000\ufeff\u200b"

_SPACES = " \xa0\u2009\u202f'’"
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_NUMBER_LIKE = re.compile(rf"[\d.,eE+−{_SPACES}-]+")
_FEW_WORDS = 300  # So few are ruled out sooner than Arrow compiles a pattern.


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip(PADDING))


def _matches(words: pa.Array, pattern: str) -> Flags:
    return np.asarray(pc.match_substring_regex(words, pattern), dtype=bool)


def _all_digits(words: pa.Array) -> bool:
    return bool(pc.all(pc.ascii_is_decimal(words)).as_py())


def parse_numbers(words: pa.Array | Sequence[str], decimal: str = ".") -> Floats:
    """Each word's number, or NaN. Thousands may be grouped with spaces or with the other mark."""
    words = words if isinstance(words, pa.Array) else pa.array(words, pa.string())
    are_whole = _all_digits(words)
    if not are_whole and len(words) < _FEW_WORDS and not any(map(_NUMBER_LIKE.fullmatch, words.to_pylist())):
        return np.full(len(words), np.nan)
    if not are_whole and (decimal == "," or not _matches(words, _PLAIN).all()):
        grouping = "." if decimal == "," else ","
        words = pc.replace_substring(words, "−", "-")
        grouped = _matches(words, rf"^[+-]?[1-9]\d{{0,2}}([{grouping}{_SPACES}]\d{{3}})+([{decimal}]\d*)?$")
        words = pc.if_else(grouped, pc.replace_substring_regex(words, f"[{grouping}{_SPACES}]", ""), words)
        if decimal == ",":
            words = pc.replace_substring(pc.replace_substring(words, ".", "!"), ",", ".")
        words = pc.if_else(_matches(words, _PLAIN), words, "nan")
    numbers = np.array(pc.cast(words, pa.float64()))
    numbers[np.isinf(numbers)] = np.nan
    return numbers


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as it was written: `codes` index the distinct, trimmed `spellings`, each of which is used."""

    codes: Ints
    spellings: pa.Array
    is_category: bool = False  # The file itself says so.
    has_true_numbers: bool = False  # It stored fractions as numbers, which are spelled with a point here.
    order: tuple[str, ...] = ()  # of its values, if the file declares one

    @classmethod
    def of(cls, codes: Ints, spellings: pa.Array | Sequence[str]) -> "Cells":
        words = spellings if isinstance(spellings, pa.Array) else pa.array(spellings, pa.string())
        words = pc.utf8_trim(words.cast(pa.string()).fill_null(""), PADDING)
        if not pc.all(pc.string_is_ascii(words), min_count=0).as_py():
            words = pa.array([clean(word) for word in words.to_pylist()], pa.string())
        merged = words.dictionary_encode()
        renumbered = np.asarray(merged.indices).astype(code_type(len(words)))
        is_same = len(merged.dictionary) == len(words) and codes.min(initial=0) >= 0
        return cls(
            codes.astype(renumbered.dtype, copy=False) if is_same else renumbered.take(codes),
            merged.dictionary,
        )

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray) -> "Cells":
        encoded = pc.dictionary_encode(column).combine_chunks()
        codes, words = encoded.indices, encoded.dictionary.cast(pa.string())
        if codes.null_count:
            codes, words = (
                codes.cast(pa.int32()).fill_null(len(words)),
                pa.concat_arrays([words, pa.array([""])]),
            )
        return cls.of(np.asarray(codes), words)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Flags | slice) -> "Cells":
        codes = self.codes[rows]
        used = np.zeros(len(self.spellings), bool)
        used[codes] = True
        renumbered = (np.cumsum(used) - 1).astype(codes.dtype)
        return replace(self, codes=renumbered.take(codes), spellings=self.spellings.filter(used))

    def below_first(self) -> "Cells":
        """Without the first row. Much quicker than a slice, for a header that no other cell repeats."""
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
        if not _matches(self.spellings, r"^(0\d+|\d{16,})$").any():
            return ()
        codes, first = self.spellings.filter(_matches(self.spellings, r"^\d+$")), dict[float, str]()
        for code, number in zip(codes.to_pylist(), parse_numbers(codes).tolist(), strict=True):
            if first.setdefault(number, code) != code:
                return first[number], code
        return ()

    def word(self, row: int) -> str:
        return str(self.spellings[int(self.codes[row])].as_py())

    @cached_property
    def _are_digits(self) -> bool:
        return _all_digits(self.spellings)

    def among(self, words: Iterable[str]) -> Flags:
        """Which spellings are one of `words`."""
        possible = [word for word in words if word.isdigit() or not self._are_digits]
        if not possible:
            return np.zeros(len(self.spellings), bool)
        return np.asarray(pc.is_in(self.spellings, pa.array(possible, pa.string())), dtype=bool)

    def empty(self) -> Flags:
        """Which rows are empty."""
        return self.among([""]).take(self.codes)

    def numbers(self, spellings: Flags, decimal: str) -> Floats:
        return parse_numbers(self.spellings.filter(spellings), "." if self.has_true_numbers else decimal)

    def is_numeric(self, decimal: str, markers: Iterable[str] = ()) -> bool:
        missing = self.among((*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS, *markers))
        return not missing.all() and not np.isnan(self.numbers(~missing, decimal)).any()


class Typing(NamedTuple):
    """How one column's cells are to be read."""

    type: TypeKey | None = None  # None leaves it to the cells.
    markers: tuple[str, ...] = ()  # Missing, beside the empty cell and "?".
    settled: bool = False  # The training table has decided whether NA is missing here.


def without_markers(numbers: Numbers, markers: Sequence[str]) -> Numbers:
    """Blank the numbers, such as -999, that stand for missing."""
    candidates = [marker for marker in markers if marker[-1:].isdigit()]
    marked = np.isin(numbers, parse_numbers(candidates)) if candidates else None
    return numbers if marked is None or not marked.any() else np.where(marked, np.nan, numbers)


def cells_of_series(series: "pd.Series[str]") -> Cells:
    """The cells of a DataFrame's column that is not of a numeric type."""
    codes, distinct = series.array.factorize()
    values = distinct.tolist()
    declared = isinstance(series.dtype, pd.CategoricalDtype) or series.dtype.kind == "b"
    words = [spell_value(value) for value in values]
    cells = Cells.of(codes, [*words, ""] if (codes < 0).any() else words)
    return replace(cells, is_category=declared, has_true_numbers=holds_fractions(values))


def holds_fractions(values: Iterable[object]) -> bool:
    return any(isinstance(value, float | Decimal) and "." in spell_value(value) for value in values)


def spell_value(value: object) -> str:
    """A typed value of a workbook or DataFrame, as it would stand in a CSV file."""
    if isinstance(value, float):
        return spelled(value)
    return "" if value is None else str(value)
