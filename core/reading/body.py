"""The body of a table: the rows whose columns agree in type. A line is judged by how unlike them it is."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, clean, quantity_kind
from gainly.core.support.lazy import cached_property
from gainly.core.values.timestamps import moment_of, moment_parts

# What one cell says for its line being a header, as a rough log of the odds. Below 0 it speaks for data.
WORD_ABOVE_NUMBERS = 5.0
_MOST_FOR_A_NEW_VALUE = 3.0  # above a column whose values recur
_EMPTY_ABOVE_FILLED = 2.0
_UNLIKE_NUMBER = 1.0
_KNOWN_VALUE = -4.0
_LIKE_NUMBER = -3.0

_COLUMNS_AT_EACH_END = 30  # A wider table is judged by these alone.
_MOST_HEADER_LINES_BELOW = (
    3  # So many of the first rows may be header too, and do not decide a column's type.
)
_FEWEST_ROWS = 3  # that are left to decide it
_SHARE_OF_REPEATED_HEADERS = 0.1
_SPELLINGS_TYPED = 25
_SHARE_OF_ONE_TYPE = 0.8
_FEWEST_IN_A_SERIES = 3
_YEAR = re.compile(r"(19|20)\d\d")
_PLAIN_NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?")


@lru_cache(maxsize=4096)
def _kind(word: str) -> str | None:
    return "number" if _PLAIN_NUMBER.fullmatch(word) else quantity_kind(word)


def _size(word: str) -> float:
    """A plain number's value or a date's seconds. Anything else gives NaN."""
    if _PLAIN_NUMBER.fullmatch(word):
        return float(word.replace(",", "."))
    seconds = moment_of(moment_parts(word)) if _kind(word) == "date" else None
    return math.nan if seconds is None else seconds


def _is_a_series(words: Sequence[str]) -> bool:
    """Whether numbers run in even steps, as 1, 2 and 3 do, or a long row of them only rises."""
    steps = [later - earlier for earlier, later in pairwise(map(_size, words))]
    if len(words) < _FEWEST_IN_A_SERIES or not (
        all(step > 0 for step in steps) or all(step < 0 for step in steps)
    ):
        return False
    return len({round(step, 9) for step in steps}) == 1 or len(words) > 2 * _FEWEST_IN_A_SERIES


class _Column:
    """One column of the body: a kind of quantity, or else values that may recur."""

    def __init__(self, cells: Sequence[str], missing: Collection[str]) -> None:
        self._cells = cells
        self._missing = missing
        self._counts = Counter(filter(None, cells))

    @cached_property
    def _typed_words(self) -> list[str]:
        n_skipped = max(0, min(_MOST_HEADER_LINES_BELOW, len(self._cells) - _FEWEST_ROWS))
        words = [word for word in self._cells[n_skipped:] if word not in self._missing]
        return (words or [word for word in self._cells if word not in self._missing])[:_SPELLINGS_TYPED]

    @cached_property
    def kind(self) -> str | None:
        """What nearly all the cells are: "number", a unit, "date" or "duration". For text it is None."""
        kinds = [kind for kind in map(_kind, self._typed_words) if kind]
        if not kinds or len(kinds) < _SHARE_OF_ONE_TYPE * len(self._typed_words):
            return None
        return Counter(kinds).most_common(1)[0][0]

    def _is_unlike(self, word: str) -> bool:
        """Whether a quantity is of another kind than the column's, a year among others, or far from them."""
        if _kind(word) not in (self.kind, "number") or (_kind(word) == "number" and self.kind == "date"):
            return True
        n_years = sum(bool(_YEAR.fullmatch(other)) for other in self._typed_words)
        if _YEAR.fullmatch(word) and n_years < len(self._typed_words) / 4:
            return True
        if len(self._cells) <= _FEWEST_ROWS:
            return False
        sizes = [size for size in map(_size, self._counts) if not math.isnan(size)]
        if len(sizes) < 2:
            return False
        low = min(sizes)
        high = max(sizes)
        return abs(_size(word) - (low + high) / 2) > 3 * (high - low)

    def evidence(self, word: str) -> float:
        """How strongly a cell above this column speaks for a header."""
        if not word:
            return _EMPTY_ABOVE_FILLED if all(self._cells[-_SPELLINGS_TYPED:]) and self._counts else 0.0
        if self.kind and word in self._missing:
            return _KNOWN_VALUE if word == "?" else 0.0
        if self.kind and _kind(word):
            return _UNLIKE_NUMBER if self._is_unlike(word) else _LIKE_NUMBER
        # A word that recurs only in the next lines may be a header that is repeated there.
        if word in (self._cells[_MOST_HEADER_LINES_BELOW:] if self.kind else self._counts):
            # Survey tools head a column of ticks with the very word that it holds.
            holds_ticks = "" in self._cells and set(self._cells[_MOST_HEADER_LINES_BELOW:]) <= {"", word}
            return 0.0 if holds_ticks else _KNOWN_VALUE
        if self.kind:
            return WORD_ABOVE_NUMBERS
        n_seen_once = list(self._counts.values()).count(1)  # Good and Turing's estimate of new values
        return min(math.log((self._counts.total() + 1) / (n_seen_once + 1)), _MOST_FOR_A_NEW_VALUE)


class Verdict(NamedTuple):
    """How a line compares with the rows below it."""

    evidence: float  # for its being a header, from all its cells
    evidence_of_words: float  # from its words alone
    has_word_above_numbers: bool
    n_cells_like_the_body: int
    has_quantities: bool
    has_numbers_above_numbers: bool


def judged(line: Sequence[str], below: Sequence[Sequence[str]], markers: Collection[str]) -> Verdict:
    """Compare a line's cells with the rows below it. `markers` are further words for a missing value."""
    missing = {*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS, *markers}
    positions = list(range(len(line)))
    if len(line) > 2 * _COLUMNS_AT_EACH_END:
        positions = positions[:_COLUMNS_AT_EACH_END] + positions[-_COLUMNS_AT_EACH_END:]

    def cell(row: Sequence[str], position: int) -> str:
        return clean(row[position]) if position < len(row) else ""

    others = [row for row in below if row != line]
    if len(below) - len(others) < _SHARE_OF_REPEATED_HEADERS * len(below):  # Files were joined end to end.
        below = others
    words = {position: cell(line, position) for position in positions}
    columns = {position: _Column([cell(row, position) for row in below], missing) for position in positions}
    evidence = {position: columns[position].evidence(words[position]) for position in positions}
    numbered = [position for position in positions if columns[position].kind and _kind(words[position])]
    if any(evidence[position] == _LIKE_NUMBER for position in numbered):
        # Beside such numbers an empty cell is a missing value, as in the first row of a lagged series.
        evidence |= {position: 0.0 for position in positions if not words[position]}

    def has_a_series(row: Sequence[str]) -> bool:
        return _is_a_series([cell(row, position) for position in numbered])

    if len(below) > _FEWEST_ROWS and has_a_series(line) and not any(map(has_a_series, below[:_FEWEST_ROWS])):
        # pandas names an array's columns from 0.
        counts_from_zero = len(numbered) == len(positions) and [words[0], words[1]] == ["0", "1"]
        least = _UNLIKE_NUMBER if counts_from_zero else -0.1
        evidence |= {position: max(evidence[position], least) for position in numbered}
    # One word above several columns of numbers, such as "unknown", may be one row's excuse for them all.
    above_numbers = {words[position] for position, value in evidence.items() if value == WORD_ABOVE_NUMBERS}
    of_other_words = [
        value for position, value in evidence.items() if words[position] and value != WORD_ABOVE_NUMBERS
    ]
    return Verdict(
        sum(evidence.values()),
        WORD_ABOVE_NUMBERS * len(above_numbers) + sum(of_other_words),
        has_word_above_numbers=bool(above_numbers),
        n_cells_like_the_body=sum(value < 0 for value in evidence.values()),
        has_quantities=any(_kind(word) for word in words.values() if word),
        has_numbers_above_numbers=bool(numbered),
    )
