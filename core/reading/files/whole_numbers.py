"""A quicker way for tables of small whole numbers alone, such as pixels, counts or ratings.

Arrow first stores every cell, and so needs twice the memory for them: see docs/performance.md.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from gainly.core.reading.cells import Cells
from gainly.core.support.arrays import Ints

CHARACTERS_AT_ONCE = 300_000
_NUMBERS = 1000  # They run from 0 to 999.


def _rows_of_numbers(lines: str, separator: str, width: int) -> Ints | None:
    """Parse lines of `width` numbers of one to three digits without leading zeros; None for other text."""
    lines = lines.replace("\r\n", "\n") if "\r" in lines else lines
    characters = np.frombuffer(("\n\n\n" + lines.removesuffix("\n") + "\n").encode(), np.uint8)
    digits = characters - np.uint8(ord("0"))
    is_digit = digits < 10
    digits *= is_digit
    # For each character, whether it is a digit, and whether the three before it are.
    current, last, second, third = (is_digit[3 - back : len(is_digit) - back] for back in range(4))
    is_empty = ~current & ~last
    is_long = current & last & second & third
    if (is_empty | is_long | (current & last & ~second & (digits[2:-1] == 0))).any():
        return None
    ends = np.flatnonzero(~current)
    marks = np.frombuffer((separator * (width - 1) + "\n").encode(), np.uint8)
    if len(ends) % width or (characters[3:].take(ends).reshape(-1, width) != marks).any():
        return None
    numbers: Ints = (digits[:-3] * second).astype(np.int16) * 100 + (digits[1:-2] * 10 + digits[2:-1])
    return numbers.take(ends).reshape(-1, width)


def parse_counts(
    first: Sequence[str], text: str, start: int, separator: str, most_rows: int
) -> tuple[Cells, ...] | None:
    """The cells of the `first` row and the `text` from `start`, or None if any line is not that plain."""
    if separator.isdigit():
        return None
    cells = np.empty((len(first), most_rows), np.int16)
    n_rows = 1
    cells[:, 0] = _NUMBERS
    while start < len(text):  # Some lines at a time, since all of them would be one more copy of the file.
        end = text.find("\n", start + CHARACTERS_AT_ONCE) + 1 or len(text)
        rows = _rows_of_numbers(text[start:end], separator, len(first))
        start = end
        if rows is None or n_rows + len(rows) > most_rows:
            return None
        cells[:, n_rows : n_rows + len(rows)] = rows.T
        n_rows += len(rows)
    spellings = pa.array([*map(str, range(_NUMBERS)), *first], pa.string())
    columns = []
    for column, codes in enumerate(cells[:, :n_rows]):
        codes[:], numbers = pd.factorize(codes, size_hint=_NUMBERS)
        numbers[0] += column
        columns.append(Cells.of(codes, spellings.take(numbers)))
    return tuple(columns)
