"""Turn numbers into codes: each one's place among the distinct values of its column."""

import numpy as np
import pandas as pd

from gainly.core.support.arrays import Ints, Numbers

_ROWS_SAMPLED = 500
_RANGE_PER_ROW = 4  # Up to here, to mark the numbers that occur beats sorting them.


def shrunk(codes: Ints) -> Ints:
    return (
        codes
        if codes.dtype == np.uint8
        else codes.astype(np.uint8 if codes.max(initial=0) < 256 else np.int32)
    )


def _ranked_fractions(numbers: Numbers) -> tuple[Ints, Numbers]:
    numbers = numbers.astype(np.float64) if numbers.dtype.itemsize == 8 else numbers
    sample = numbers[:: max(1, len(numbers) // _ROWS_SAMPLED)]
    if 2 * len(pd.unique(sample)) > len(sample):  # With so many values, sorting beats hashing.
        values, codes = np.unique(numbers, return_inverse=True)
        return shrunk(codes), values[~np.isnan(values)]
    codes, values = pd.factorize(numbers, sort=True)
    codes[codes < 0] = len(values)
    return shrunk(codes), values


def _ranked_whole(numbers: Numbers) -> tuple[Ints, Numbers]:
    low, high = int(numbers.min()), int(numbers.max())
    if max(-low, high) >= 2**30:
        return _ranked_fractions(numbers)
    offsets = np.subtract(numbers, low, dtype=np.int64)
    if high - low > _RANGE_PER_ROW * len(numbers):  # To sort them with their rows beats `argsort`.
        keys = np.sort(offsets << 32 | np.arange(len(numbers)))
        is_first = np.diff(keys >> 32, prepend=-1) > 0
        offsets[keys & 0xFFFFFFFF] = np.cumsum(is_first) - 1
        return shrunk(offsets), (keys[is_first] >> 32) + low
    is_present = np.zeros(high - low + 1, bool)
    is_present[offsets] = True
    present = np.flatnonzero(is_present)
    places: Ints = np.empty(len(is_present), np.uint8 if len(present) <= 256 else np.int32)
    places[present] = np.arange(len(present))
    return places.take(offsets), present + low


def ranked(numbers: Numbers) -> tuple[Ints, Numbers]:
    """Each number's place among the distinct ones, and those, ascending. A missing one comes after all."""
    return _ranked_whole(numbers) if numbers.dtype.kind in "iu" else _ranked_fractions(numbers)
