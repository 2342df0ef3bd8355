"""Short names for array types, and a key for an array's content."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Numbers = NDArray[Any]


def digest_of(array: Numbers) -> bytes:
    return hashlib.sha256(array.tobytes()).digest()
