"""Read rows of small whole numbers straight into codes."""

import numpy as np

from gainly.core.kernels.compile import lean_kernel
from gainly.core.support.arrays import Ints

_ZERO, _RETURN, _NEWLINE = b"0\r\n"


@lean_kernel
def scan_counts(body: Ints, separator: int, row: int, codes: Ints, code_of: Ints, n_codes: Ints) -> int:
    """Fill `codes` (columns, rows) from `row` on, and return the rows now filled, or 0 at any irregularity.

    `code_of` (columns, numbers) gets each number's code, from 1, as it first appears; `n_codes` counts them.
    """
    column, number, digits = 0, 0, 0
    for at in range(len(body) + 1):
        byte = body[np.uint64(at)] if at < len(body) else _NEWLINE
        if digits and byte == (separator if column < len(codes) - 1 else _NEWLINE) and row < codes.shape[1]:
            place = np.uint64(column), np.uint64(number)
            if not code_of[place]:
                n_codes[column] += 1
                code_of[place] = n_codes[column]
            codes[np.uint64(column), np.uint64(row)] = code_of[place]
            column, number, digits = column + 1, 0, 0
            if byte == _NEWLINE:
                row, column = row + 1, 0
        elif _ZERO <= byte <= _ZERO + 9 and byte != separator and (number or not digits):
            number, digits = 10 * number + byte - _ZERO, digits + 1
            if number >= code_of.shape[1]:
                return 0
        elif at == len(body):
            return 0 if column or digits else row
        elif byte != _RETURN or at + 1 == len(body) or body[at + 1] != _NEWLINE:
            return 0
    return row
