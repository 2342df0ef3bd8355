"""A number column along an axis: its bars by class, and round ticks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gainly.core.kernels.layout import Frontier
from gainly.core.learners.training import TrainingResult
from gainly.core.preparing.binning import bin_codes, is_finite, rounded
from gainly.core.preparing.features import NumberFeature
from gainly.core.preparing.information import class_counts
from gainly.core.reading.table import Table
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.values.notations import DAY, DURATIONS, PLAIN, DateNotation, Notation

_BARS = 48
_SKEWED_SHARE = 0.6  # With this share of the rows in a tenth of the range, an even axis hides the detail.
_MOST_TICKS = 6
_FEWEST_POWER_TICKS = 3  # With fewer powers of ten on it, a logarithmic axis gets ticks at equal steps.
_POWERS_TRIED = 12
_LARGEST_POWER = 308  # of ten that a float holds
# The steps between ticks that a duration axis may take, in seconds
_ROUND_DURATIONS = (
    1,
    5,
    15,
    60,
    300,
    900,
    3600,
    3 * 3600,
    DAY // 2,
    DAY,
    7 * DAY,
    30 * DAY,
    100 * DAY,
    1000 * DAY,
)


@dataclass(frozen=True, eq=False)
class NumberAxis:
    """Bars of equal width on screen. On a `logarithmic` axis they cover growing ranges."""

    bounds: Floats  # (bars + 1,) right-closed, like bins
    logarithmic: bool
    whole: bool  # all the values are whole numbers
    notation: Notation = PLAIN

    def place(self, numbers: Numbers | Sequence[float]) -> Floats:
        """Each number's position along the axis, from 0 to 1."""
        return np.asarray(np.interp(numbers, self.bounds, np.linspace(0, 1, len(self.bounds))))

    @property
    def has_bar_per_value(self) -> bool:
        return self.whole and bool(np.all(np.diff(self.bounds) == 1))

    def ticks(self) -> list[float]:
        """The axis's ticks, at equal round steps or at powers of ten."""
        low = float(self.bounds[0])
        if self.whole:  # The first bar leaves out its lower bound.
            low += 1
        high = float(self.bounds[-1])
        if isinstance(self.notation, DateNotation):
            return _date_ticks(low, high)
        if self.notation == DURATIONS and 1 < high - low < _MOST_TICKS * _ROUND_DURATIONS[-1]:
            size = next(size for size in _ROUND_DURATIONS if size * _MOST_TICKS >= high - low)
            return [float(i * size) for i in range(math.ceil(low / size), math.floor(high / size) + 1)]
        if self.logarithmic:
            powers = self._powers_of_ten(low, high)
            if len(powers) >= _FEWEST_POWER_TICKS:
                return powers
        least_step = max(high / _MOST_TICKS - low / _MOST_TICKS, 1.0 if self.whole else 1e-300)
        magnitude = 10.0 ** math.floor(math.log10(least_step))
        step = next(times * magnitude for times in (1, 2, 5, 10) if times * magnitude >= least_step)
        return [rounded(i * step) for i in range(math.ceil(low / step), math.floor(high / step) + 1)]

    def _powers_of_ten(self, low: float, high: float) -> list[float]:
        """Ticks at zero and at powers of ten, leaving out the small ones that would crowd others."""
        top = math.ceil(math.log10(max(abs(low), abs(high))))
        sizes = [rounded(10.0**power) for power in range(min(top, _LARGEST_POWER), top - _POWERS_TRIED, -1)]
        ticks = [0.0, *(sign * size for size in sizes for sign in (1, -1))]
        least_gap = 1 / (_MOST_TICKS + 2)
        place_of_kept: dict[float, float] = {}
        for tick, place in zip(ticks, self.place(ticks).tolist(), strict=True):
            has_room = all(abs(place - other) > least_gap for other in place_of_kept.values())
            if low <= tick <= high and has_room:
                place_of_kept[tick] = place
        return sorted(place_of_kept)


def _date_ticks(low: float, high: float) -> list[float]:
    """Ticks at the starts of years, months, days, hours, minutes or seconds: the coarsest that gives two."""
    for unit in "YMDhms":
        first, last = (
            np.datetime64(math.floor(end), "s").astype(f"datetime64[{unit}]") for end in (low, high)
        )
        starts = np.arange(first, last + 1).astype("datetime64[s]").astype(np.float64)
        starts = starts[starts >= low]
        if len(starts) >= 2:
            break
    stride = max(1, math.ceil(len(starts) / _MOST_TICKS))
    return [float(start) for start in starts[::stride]]


def _date_axis(low: float, high: float, bars: int, notation: DateNotation) -> NumberAxis:
    """An axis of at most `bars` even bars, each a whole number of days or, with times of day, of seconds."""
    unit = DAY if notation.shows == "date" else 1
    span = high - low + unit
    step = math.ceil(span / bars / unit) * unit
    bounds = low - unit + step * np.arange(math.ceil(span / step) + 1, dtype=np.float64)
    return NumberAxis(bounds, logarithmic=False, whole=False, notation=notation)


def _logarithmic_bounds(values: Floats, whole: bool) -> Floats:
    """Bar bounds, even near zero and logarithmic beyond. The lowest value, often zero, has its own bar."""
    sizes = np.abs(values[values != 0])
    # The scale is about even within one `unit` of zero, where the smallest 2% of the sizes lie.
    unit = max(float(np.quantile(sizes, 0.02, method="lower")), float(sizes.max()) * 1e-9)
    bounds = unit * np.sinh(np.linspace(math.asinh(values[0] / unit), math.asinh(values[-1] / unit), _BARS))
    inner = (np.round(bounds) if whole else bounds)[1:-1]
    bounds = np.unique([values[0], *inner[(values[0] < inner) & (inner < values[-1])], values[-1]])
    first_width = 1 if whole else bounds[1] - bounds[0]
    return np.concatenate([[bounds[0] - first_width], bounds])


def number_axis(numbers: Floats, bars: int = _BARS, notation: Notation = PLAIN) -> NumberAxis:
    """An axis that spans the finite numbers. Infinite numbers lie at its ends."""
    finite = is_finite(numbers)
    numbers = numbers[finite] if finite.any() else np.zeros(1)
    if isinstance(notation, DateNotation):
        return _date_axis(float(numbers.min()), float(numbers.max()), bars, notation)
    return replace(_plain_axis(numbers, bars), notation=notation)


def _plain_axis(numbers: Floats, bars: int) -> NumberAxis:
    """Choose the bars for finite numbers: one per whole number, even ones, or logarithmic ones if skewed."""
    values = np.unique(numbers)
    whole = bool(np.all(values == np.floor(values)) and np.abs(values).max() < 2**50)
    low, high = float(values[0]), float(values[-1])
    if whole and high - low < 2 * bars:
        return NumberAxis(np.arange(low - 1, high + 1), logarithmic=False, whole=whole)
    if len(values) == 1:
        return NumberAxis(np.array([low - max(1, abs(low)), low]), logarithmic=False, whole=whole)
    start = low
    step = high / bars - low / bars
    if whole:  # Every bar covers equally many whole numbers.
        start = low - 1
        step = np.ceil(step + 1 / bars)
    even = np.unique(start + step * np.arange(bars + 1))
    even = even[: np.searchsorted(even, high) + 1]
    rows_per_bar, _ = np.histogram(numbers, even)
    rows_in_fullest_tenth = np.convolve(rows_per_bar, np.ones(bars // 10 + 1)).max()
    if rows_in_fullest_tenth < _SKEWED_SHARE * len(numbers) or len(values) <= bars // 4:
        return NumberAxis(even, logarithmic=False, whole=whole)
    return NumberAxis(_logarithmic_bounds(values, whole), logarithmic=True, whole=whole)


@dataclass(frozen=True, eq=False)
class Histogram:
    axis: NumberAxis
    counts: Numbers  # (bars, classes)

    @property
    def median(self) -> float:
        """The approximate median, as a round number."""
        below = np.cumsum(self.counts.sum(axis=1))
        bound = float(self.axis.bounds[1 + np.searchsorted(below, below[-1] / 2)])
        notation = self.axis.notation
        return bound if isinstance(notation, DateNotation) else rounded(bound, 4)


def histogram(
    fit: TrainingResult, table: Table, feature: NumberFeature, rows: Frontier | None = None, bars: int = _BARS
) -> Histogram | None:
    """A column's histogram over all the training rows or a node's rows; None if none of them has a value."""
    dataset = fit.dataset
    positions = np.arange(len(dataset.rows)) if rows is None else rows.rows
    numbers = feature.numbers(table.columns[feature.name][dataset.rows[positions]]).astype(np.float64)
    known = ~np.isnan(numbers)
    if not known.any():
        return None
    axis = number_axis(numbers[known], bars, feature.notation)
    weights = dataset.outcomes.weights if rows is None else rows.weights
    weights = None if weights is None else weights[known]
    codes = bin_codes(numbers[known], axis.bounds[1:-1].tolist())
    classes = fit.row_colour_numbers[positions[known]]
    counts = class_counts(codes, len(axis.bounds) - 1, classes, len(fit.model.colour_feature.values), weights)
    return Histogram(axis, counts)
