"""A column of durations, as seconds."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from gainly.core.support.arrays import Floats
from gainly.core.values.durations import duration_of

TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3]):[\d:.]+|24:[0:]+")
_COULD_BE_A_CODE = re.compile(r"\d+[dhs]|p\d+d", re.IGNORECASE)  # as 3D is, or the 30s


def looks_like_a_duration(word: str) -> bool:
    """Whether a word is a duration even if undeclared, unlike 09:30."""
    is_doubtful = _TIME_OF_DAY.fullmatch(word) or _COULD_BE_A_CODE.fullmatch(word)
    return not is_doubtful and duration_of(word) is not None


def are_durations(words: pa.Array) -> bool:
    """Whether all the words are durations, and at least one could be nothing else."""
    if not len(words) or duration_of(words[0].as_py()) is None:
        return False
    texts = words.to_pylist()
    return all(duration_of(text) is not None for text in texts) and any(map(looks_like_a_duration, texts))


def seconds_of(durations: Any) -> Floats:
    """The seconds in a pandas or Arrow column of durations, whatever its unit."""
    is_arrow = isinstance(durations, pa.Array | pa.ChunkedArray)
    column = durations if is_arrow else pa.array(durations, from_pandas=True)
    ticks = column.cast(pa.int64())
    per_second = TICKS_PER_SECOND[column.type.unit]
    whole, part = np.divmod(np.asarray(ticks.fill_null(0)), per_second)
    is_exact = np.abs(whole) < 2**53 // per_second  # A float holds the ticks, so one division rounds once.
    seconds = np.where(is_exact, (whole * per_second + part) / per_second, whole + part / per_second)
    return np.where(np.asarray(ticks.is_null()), np.nan, seconds)
