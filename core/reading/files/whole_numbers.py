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
_NUMBERS = 1000  # The numbers 0 to 999 are their own codes. The first row's cells have the codes from here.


def _rows_of_numbers(lines: str, separator: str, width: int) -> Ints | None:
    """Parse lines of `width` numbers of one to three digits without leading zeros; None for other text."""
    lines = lines.replace("\r\n", "\n") if "\r" in lines else lines
    # Three line ends in front give every character three before it.
    characters = np.frombuffer(("\n\n\n" + lines.removesuffix("\n") + "\n").encode(), np.uint8)
    digits = characters - np.uint8(ord("0"))
    is_digit = digits < 10
    digits *= is_digit
    # For each character, whether it is a digit, and whether the three before it are.
    current, one_back, two_back, three_back = (is_digit[3 - back : len(is_digit) - back] for back in range(4))
    is_empty = ~current & ~one_back
    is_long = current & one_back & two_back & three_back
    has_leading_zero = current & one_back & ~two_back & (digits[2:-1] == 0)
    if (is_empty | is_long | has_leading_zero).any():
        return None
    ends = np.flatnonzero(~current)  # of the cells
    ends_of_a_row = np.frombuffer((separator * (width - 1) + "\n").encode(), np.uint8)
    if len(ends) % width or (characters[3:].take(ends).reshape(-1, width) != ends_of_a_row).any():
        return None
    # The number that ends before each character. Without a digit two back, the one three back is not its own.
    hundreds = (digits[:-3] * two_back).astype(np.int16)
    numbers: Ints = hundreds * 100 + (digits[1:-2] * 10 + digits[2:-1])
    return numbers.take(ends).reshape(-1, width)


def parse_small_whole_numbers(
    first: Sequence[str], text: str, start: int, separator: str, most_rows: int
) -> tuple[Cells, ...] | None:
    """Parse `text` from `start` as rows of whole numbers below 1000, and put the `first` row above them.

    Give None if any line is not that plain, or if there are more than `most_rows` rows in all.
    """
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
        numbers[0] += column  # the code of this column's cell in the first row
        columns.append(Cells.of(codes, spellings.take(numbers)))
    return tuple(columns)
