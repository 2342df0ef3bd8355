"""Turn columns of codes into rows of bins."""

import numpy as np

from gainly.core.kernels.compile import interpretable, kernel
from gainly.core.support.arrays import Ints

_BLOCK = 128  # Rows turned at a time, so that the buffer stays in the processor's cache.
_FLAG_BLOCK = 2048  # Rows whose flags are packed at a time.


@interpretable
@kernel
def pack_rows(
    narrow: Ints, slots: Ints, first_bin: Ints, commonest: Ints, row_start: Ints, of_rows: Ints
) -> None:
    """List each row's bins, by filling in the `row_start` and `of_rows` of a `Bins`.

    The columns are these `slots` of `narrow`. Each has its `first_bin`, and its `commonest` code is left out.
    """
    n_columns = len(slots)
    n_rows = narrow.shape[1]
    width = n_columns + 1
    buffer = np.empty(_BLOCK * width, np.uint32)
    ends = np.empty(_BLOCK, np.uint32)
    for first in range(0, n_rows, _BLOCK):
        size = min(_BLOCK, n_rows - first)
        for i in range(size):
            ends[i] = i * width
        for column in range(n_columns):
            codes = narrow[slots[column], first : first + size]
            skipped = np.uint8(commonest[column])
            offset = first_bin[column]
            differing = np.uint8(0)
            for i in range(size):
                differing |= codes[i] ^ skipped
            if differing:
                for i in range(size):  # Write always and advance sometimes: no branch to mispredict.
                    end = ends[i]
                    buffer[end] = offset + codes[i]
                    ends[i] = end + (codes[i] != skipped)
        for i in range(size):
            source = buffer[i * width : ends[i]]
            target = of_rows[row_start[first + i] :]
            for k in range(len(source)):
                target[k] = source[k]
            row_start[first + i + 1] = row_start[first + i] + len(source)


@interpretable
@kernel
def pack_flags(narrow: Ints, slots: Ints, flags: Ints) -> None:
    """Set the bits of `flags`, laid out as `Bins` describes, from these `slots` of `narrow`."""
    octets = np.empty((8, _FLAG_BLOCK), np.uint8)
    for first in range(0, narrow.shape[1], _FLAG_BLOCK):
        size = min(_FLAG_BLOCK, narrow.shape[1] - first)
        for word in range(flags.shape[1]):
            for byte in range(8):
                octet = octets[byte]
                for i in range(size):
                    octet[i] = 0
                for flag in range(64 * word + byte, min(64 * word + 64, len(slots)), 8):
                    codes = narrow[slots[flag], first : first + size]
                    bit = np.uint8(1 << (flag % 64 // 8))
                    for i in range(size):
                        octet[i] |= bit if codes[i] else np.uint8(0)
            for i in range(size):
                bits = np.uint64(0)
                for byte in range(8):
                    bits |= np.uint64(octets[byte, i]) << np.uint64(8 * byte)
                flags[first + i, word] = bits
