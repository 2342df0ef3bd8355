"""Class counts and their entropy, with the classes on the last axis. Bins and groups are chosen by it."""

from functools import cache

import numpy as np

from gainly.core.support.arrays import Floats, Ints, Numbers

_SHARED_TABLE_LENGTH = 100_000  # A table of n log n up to here is computed only once.


def x_log_x(x: Numbers) -> Floats:
    """Give x times log2(x) for each x, and 0 for 0."""
    return np.asarray(x * np.log2(np.where(x > 0, x, 1)), np.float64)


@cache
def _shared_table() -> Floats:
    return x_log_x(np.arange(_SHARED_TABLE_LENGTH))


def n_log_n(largest: int) -> Floats:
    """A lookup table of n times log2(n), for each n from 0 to `largest`."""
    return (
        _shared_table()[: largest + 1] if largest < _SHARED_TABLE_LENGTH else x_log_x(np.arange(largest + 1))
    )


def information(weights: Numbers) -> Floats:
    """The entropy of class weights, in bits, times their total. The classes are on the last axis."""
    return np.asarray(np.maximum(x_log_x(weights.sum(axis=-1)) - x_log_x(weights).sum(axis=-1), 0.0))


def entropy(weights: Numbers) -> float:
    return float(information(weights) / weights.sum()) if weights.sum() > 0 else 0.0


def class_counts(
    codes: Ints, n_codes: int, classes: Ints, n_classes: int, weights: Floats | None = None
) -> Numbers:
    """Count the rows, or sum their weights, for each code and class. The shape is (n_codes, n_classes)."""
    pairs = codes.astype(np.int64) * n_classes + classes
    return np.bincount(pairs, weights, minlength=n_codes * n_classes).reshape(n_codes, n_classes)
