"""Class counts and their entropy, with the classes on the last axis. Bins and groups are chosen by it."""

from functools import cache

import numpy as np

from gainly.core.support.arrays import Floats, Ints, Numbers

_USUAL_ROWS = 100_000


def x_log_x(x: Numbers) -> Floats:
    return np.asarray(x * np.log2(np.where(x > 0, x, 1)), np.float64)


@cache
def _usual_table() -> Floats:
    return x_log_x(np.arange(_USUAL_ROWS))


def n_log_n(largest: int) -> Floats:
    return _usual_table()[: largest + 1] if largest < _USUAL_ROWS else x_log_x(np.arange(largest + 1))


def information(weights: Numbers) -> Floats:
    """Total weight times entropy, in bits."""
    return np.asarray(np.maximum(x_log_x(weights.sum(axis=-1)) - x_log_x(weights).sum(axis=-1), 0.0))


def entropy(weights: Numbers) -> float:
    return float(information(weights) / weights.sum()) if weights.sum() > 0 else 0.0


def class_counts(
    codes: Ints, n_codes: int, classes: Ints, n_classes: int, weights: Floats | None = None
) -> Numbers:
    """The rows, or their weights, per code and class: shape (n_codes, n_classes)."""
    pairs = codes.astype(np.int64) * n_classes + classes
    return np.bincount(pairs, weights, minlength=n_codes * n_classes).reshape(n_codes, n_classes)
