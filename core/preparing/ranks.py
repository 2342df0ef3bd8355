"""Turn numbers into codes: each one's place among the distinct values of its column."""

import numpy as np
import pandas as pd

from gainly.core.support.arrays import Ints, Numbers

_ROWS_SAMPLED = 500  # to judge whether a column has many distinct values
_RANGE_PER_ROW = 4  # Up to this range per row, marking the integers that occur is quicker than sorting them.


def narrowed_codes(codes: Ints) -> Ints:
    """Give codes as uint8 if they all fit a byte, and otherwise as int32."""
    if codes.dtype == np.uint8:
        return codes
    return codes.astype(np.uint8 if codes.max(initial=0) < 256 else np.int32)


def _ranked_any(numbers: Numbers) -> tuple[Ints, Numbers]:
    """Give the codes and the distinct values of numbers of any type, by sorting or by hashing."""
    if numbers.dtype.itemsize == 8:
        numbers = numbers.astype(np.float64)
    sample = numbers[:: max(1, len(numbers) // _ROWS_SAMPLED)]
    is_short = len(numbers) < _ROWS_SAMPLED
    if is_short or 2 * len(pd.unique(sample)) > len(sample):  # Then sorting beats hashing.
        values, codes = np.unique(numbers, return_inverse=True)
        return narrowed_codes(codes), values[~np.isnan(values)]
    codes, values = pd.factorize(numbers, sort=True)
    codes[codes < 0] = len(values)
    return narrowed_codes(codes), values


def _ranked_integers(numbers: Numbers) -> tuple[Ints, Numbers]:
    """Give the codes and the distinct values of integers, by quicker ways where they are small enough."""
    low, high = int(numbers.min()), int(numbers.max())
    if max(-low, high) >= 2**30:  # The offsets would not fit the keys below.
        return _ranked_any(numbers)
    offsets = np.subtract(numbers, low, dtype=np.int64)
    if high - low > _RANGE_PER_ROW * len(numbers):
        # A key holds an offset in its high 32 bits and its row in the low. Sorting keys beats `argsort`.
        keys = np.sort(offsets << 32 | np.arange(len(numbers)))
        is_first = np.diff(keys >> 32, prepend=-1) > 0
        codes = offsets  # The keys hold the offsets, so their memory is free.
        codes[keys & 0xFFFFFFFF] = np.cumsum(is_first) - 1
        return narrowed_codes(codes), (keys[is_first] >> 32) + low
    is_present = np.zeros(high - low + 1, bool)
    is_present[offsets] = True
    present = np.flatnonzero(is_present)
    places: Ints = np.empty(len(is_present), np.uint8 if len(present) <= 256 else np.int32)
    places[present] = np.arange(len(present))
    return places.take(offsets), present + low


def ranked(numbers: Numbers) -> tuple[Ints, Numbers]:
    """Give each number's place among the distinct values, and those values in ascending order.

    A missing number gets the place after the last value.
    """
    return _ranked_integers(numbers) if numbers.dtype.kind in "iu" else _ranked_any(numbers)
