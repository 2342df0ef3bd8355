"""A quicker way for tables of small whole numbers alone, such as pixels, counts or ratings.

Arrow takes three times as long over them, since it first stores every cell and then looks its spelling up.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from gainly.core.kernels.counts import scan_counts
from gainly.core.reading.cells import Cells

_NUMBERS = 1000  # They run from 0 to 999.


def parse_counts(
    first: Sequence[str], body: memoryview, separator: str, most_rows: int
) -> tuple[Cells, ...] | None:
    """The cells of the `first` row and the `body` below it, or None unless each number is spelled plainly."""
    codes, code_of = (np.zeros((len(first), length), np.int16) for length in (most_rows, _NUMBERS))
    n_codes = np.zeros(len(first), np.int16)
    n_rows = scan_counts(np.frombuffer(body, np.uint8), ord(separator), codes, code_of, n_codes)
    if not n_rows:
        return None
    spellings, columns = pa.array([*map(str, range(_NUMBERS)), *first], pa.string()), []
    for column, n in enumerate(n_codes.tolist()):
        in_order = np.append(_NUMBERS + column, np.argsort(code_of[column], kind="stable")[_NUMBERS - n :])
        columns.append(Cells.of(codes[column, :n_rows], spellings.take(in_order)))
    return tuple(columns)
