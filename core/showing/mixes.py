"""How the classes of the training rows spread over one column: per value, per bin and along a number line."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gainly.core.arrays import Floats, Ints
from gainly.core.fitting import Fit
from gainly.core.information import class_counts
from gainly.core.kernels.layout import TIE, Criterion
from gainly.core.learning.splits import Splitter, single_node
from gainly.core.preparing.binning import bin_codes
from gainly.core.preparing.features import Feature
from gainly.core.reading.table import Table, Text, is_missing

_BARS = 48
_SKEWED_SHARE = 0.6  # With this share of the rows in a tenth of the range, an even axis hides the detail.
_PLAIN = Criterion(by_ratio=False, above_average=False, j48=False, min_leaf=0.0, tolerance=TIE)


@dataclass(frozen=True, eq=False)
class Mix:
    labels: tuple[str, ...]
    counts: Ints  # (labels, C)
    missing: Ints  # (C,)


def _mix(fit: Fit, text: Text) -> Mix:
    data = fit.dataset.data
    counts = class_counts(text.codes.astype(np.int64) + 1, len(text.labels) + 1, data.classes, data.n_classes)
    return Mix(text.labels, counts[1:], counts[0])


def _present(mix: Mix) -> Mix:
    order = [own for own in np.argsort(-mix.counts.sum(axis=1), kind="stable") if mix.counts[own].any()]
    return Mix(tuple(mix.labels[own] for own in order), mix.counts[order], mix.missing)


def branch_mix(fit: Fit, table: Table, feature: Feature) -> Mix:
    """Per bin, in order, or per group, from the largest down."""
    mix = _mix(fit, feature.labels(table.columns[feature.name][fit.dataset.rows]))
    return mix if feature.edges is not None else _present(mix)


def value_mix(fit: Fit, table: Table, feature: Feature) -> Mix:
    """Per value of a category before grouping, from the commonest down."""
    return branch_mix(fit, table, replace(feature, group_of={}, rest=None))


def mix_table(mix: Mix, classes: tuple[str, ...]) -> pd.DataFrame:
    """Columns go by position, since a class may be called anything: label, rows, then each class's share."""
    labels, counts = list(mix.labels), mix.counts
    if mix.missing.any():
        labels, counts = [*labels, "(missing)"], np.vstack([counts, mix.missing])
    rows = counts.sum(axis=1)
    shares = counts / np.where(rows, rows, np.nan)[:, None]
    return pd.DataFrame(
        {"label": labels, "rows": rows, **{str(k): shares[:, k] for k in range(len(classes))}}
    )


def root_scores(fit: Fit) -> pd.DataFrame:
    """Each feature's plain gain and gain ratio on the training rows; a number at its best threshold."""
    dataset = fit.dataset
    scores = Splitter(dataset, _PLAIN).contest(single_node(np.arange(len(dataset.rows)))).scores
    return pd.DataFrame(
        {"gain": scores.gain, "ratio": scores.ratio}, [feature.name for feature in dataset.features]
    )


def column_facts(table: Table) -> pd.DataFrame:
    facts = []
    for name, column in table.columns.items():
        missing = int(is_missing(column).sum())
        if isinstance(column, Text):
            facts.append((name, "category", int(np.count_nonzero(column.counts())), missing))
        else:
            facts.append((name, "number", len(pd.unique(column)) - bool(missing), missing))
    return pd.DataFrame(facts, columns=["column", "type", "distinct", "missing"])


@dataclass(frozen=True, eq=False)
class Histogram:
    """Bars of equal width on screen. Under a `stretched` axis they cover unequal ranges."""

    bounds: Floats  # (bars + 1,) right-closed, like bins
    counts: Ints  # (bars, C)
    stretched: bool
    whole: bool  # all the values are whole numbers


def _bounds(numbers: Floats, values: Floats, whole: bool) -> tuple[Floats, bool]:
    low, high = float(values[0]), float(values[-1])
    if whole and high - low < 2 * _BARS:
        return np.arange(low - 1, high + 1), False
    if len(values) == 1:
        return np.array([low - max(1, abs(low)), low]), False
    step = high / _BARS - low / _BARS
    even = (
        low - 1 + np.ceil(step + 1 / _BARS) * np.arange(_BARS + 1)
        if whole
        else low + step * np.arange(_BARS + 1)
    )
    even = even[: np.searchsorted(even, high) + 1]
    crowded = np.convolve(np.histogram(numbers, even)[0], np.ones(_BARS // 10 + 1)).max()
    if crowded < _SKEWED_SHARE * len(numbers):
        return even, False
    # Each bar takes an equal number of the distinct values, and the lowest value has one to itself.
    ranks = np.unique(np.linspace(0, len(values) - 1, _BARS).round().astype(int))
    return np.concatenate([[low - (1 if whole else values[1] - low)], values[ranks]]), True


def histogram(fit: Fit, table: Table, feature: Feature) -> Histogram | None:
    """None if no training row has a value."""
    numbers = feature.numbers(table.columns[feature.name][fit.dataset.rows]).astype(np.float64)
    known, data = ~np.isnan(numbers), fit.dataset.data
    if not known.any():
        return None
    values = np.unique(numbers[known])
    whole = bool(np.all(values == np.floor(values)) and np.abs(values).max() < 2**50)
    bounds, stretched = _bounds(numbers[known], values, whole)
    bars = bin_codes(numbers[known], bounds[1:-1].tolist())
    return Histogram(
        bounds, class_counts(bars, len(bounds) - 1, data.classes[known], data.n_classes), stretched, whole
    )
