"""A quicker way for tables of small whole numbers alone, such as pixels, counts or ratings.

Arrow takes three times as long over them, since it first stores every cell and then looks its spelling up.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from gainly.core.kernels.counts import scan_counts
from gainly.core.reading.cells import Cells

CHARACTERS_AT_ONCE = 1_000_000
_NUMBERS = 1000  # They run from 0 to 999.


def parse_counts(
    first: Sequence[str], text: str, start: int, separator: str, most_rows: int
) -> tuple[Cells, ...] | None:
    """The cells of the `first` row and the `text` from `start`, or None unless each number is spelled
    plainly.
    """
    codes, code_of = (np.zeros((len(first), length), np.int16) for length in (most_rows, _NUMBERS))
    n_codes, n_rows = np.zeros(len(first), np.int16), 1
    while start < len(text):  # Some lines at a time, since all of them would be one more copy of the file.
        end = text.find("\n", start + CHARACTERS_AT_ONCE) + 1 or len(text)
        lines, start = np.frombuffer(text[start:end].encode(), np.uint8), end
        if not (n_rows := scan_counts(lines, ord(separator), n_rows, codes, code_of, n_codes)):
            return None
    spellings, columns = pa.array([*map(str, range(_NUMBERS)), *first], pa.string()), []
    for column, n in enumerate(n_codes.tolist()):
        in_order = np.append(_NUMBERS + column, np.argsort(code_of[column], kind="stable")[_NUMBERS - n :])
        columns.append(Cells.of(codes[column, :n_rows], spellings.take(in_order)))
    return tuple(columns)
