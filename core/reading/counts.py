"""A quicker way for tables of small whole numbers alone, such as pixels, counts or ratings.

Parsing a number takes half as long as looking its spelling up.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gainly.core.reading.cells import Cells
from gainly.core.reading.table import code_type

_BLOCK_BYTES = 1 << 22


def parse_counts(first: Sequence[str], body: memoryview, separator: str) -> tuple[Cells, ...] | None:
    """The cells of the `first` row and the `body` below it, or None unless each number is spelled plainly."""
    names = [str(position) for position in range(len(first))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=False, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.uint16()), null_values=[]),
        )
    except pa.ArrowInvalid:
        return None
    columns, digits = [], 0
    for word, column in zip(first, table.columns, strict=True):
        numbers = column.to_numpy().astype(np.intp)
        counts = np.bincount(numbers)
        found = np.flatnonzero(counts)
        digits += len(numbers) + sum(int(counts[10**power :].sum()) for power in range(1, 5))
        codes = np.zeros(len(numbers) + 1, code_type(len(found) + 1))
        np.cumsum(counts > 0, dtype=codes.dtype).take(numbers, out=codes[1:], mode="clip")
        columns.append(Cells.of(codes, [word, *map(str, found.tolist())]))
    # Any other spelling, such as 007, is longer than the plain one, so the length gives it away.
    rest = len(body) - digits - len(table) * (len(first) - 1)
    ends = len(table) - (body[-1] not in b"\r\n")
    is_plain = rest == ends or (rest == 2 * ends and bytes(body).count(b"\r\n") == ends)
    return tuple(columns) if is_plain else None
