"""A score's 95% interval, and the paired test between two scores. docs/algorithms.md gives the methods."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainly.core.evaluation.metrics import (
    ACCURACY,
    SPECIFICITY,
    SQUARED_ERRORS,
    ClassMetric,
    Estimate,
    Metric,
)
from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.evaluation.uncertainty import Z_95, critical_t, p_of_t, wilson_interval
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support.arrays import Flags, Ints
from gainly.core.support.lazy import kept_with

# Folds share most of their training rows, so their errors are not independent. They multiply a variance by
# about this much: it is the limit of Nadeau and Bengio's correction, for many folds.
_WIDENING_BY_FOLDS = 2.0
_TAIL_UNITS = 3.0  # The interval of a loss on n independent rows or groups is widened by this much over n.
_MOST_LOG_FACTOR = 20  # It keeps the ends of the interval of a loss finite.
_ROUNDING = 1e-12  # Scores that differ by a smaller share are the same.


def _widening(*scored: Scored) -> float:
    """The factor for the variance of a score, or of the difference between two."""
    return _WIDENING_BY_FOLDS if any(len(one.folds) > 1 for one in scored) else 1.0


class Figure(NamedTuple):
    """A figure with the ends of its 95% interval. Where there is nothing to divide by, all are NaN."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    n_rows: float = math.nan  # for a share, the number of independent rows that it is worth

    def as_dict(self) -> dict[str, object]:
        """The figure as the command line writes it in JSON, which has neither NaN nor infinity."""
        value, low, high = (number if math.isfinite(number) else None for number in self[:3])
        return {"value": value, "interval": None if low is None else [low, high]}


def share_among(scored: Scored, is_hit: Flags, among: Flags) -> Figure:
    """Measure the share of hits among some scored rows, with Wilson's interval for their effective size."""
    rows = np.flatnonzero(among)
    if not len(rows):
        return Figure()
    share = float(np.average(is_hit[rows], weights=scored.row_weights[rows]))
    n_rows = scored.sample[rows].effective_rows(is_hit[rows].astype(np.float64)) / _widening(scored)
    low, high = wilson_interval(share, n_rows)
    return Figure(share, min(float(low), share), max(float(high), share), n_rows)


def interval(scored: Scored, by: Recipe | None = None) -> tuple[float, float]:
    """The 95% interval of the figure that a recipe judges by. It is NaN where there is no such figure."""
    if by:
        return _interval(scored, by)
    return kept_with(scored, "interval", lambda: _interval(scored, scored.model.recipe))


def _interval(scored: Scored, by: Recipe) -> tuple[float, float]:
    sample = scored.sample
    estimate, metric = scored.estimate(np.arange(len(scored.rows)), by)
    value, influence, unseen_variance = estimate
    widening = _widening(scored)
    if metric is ACCURACY:
        low, high = wilson_interval(value, sample.effective_rows(influence) / widening)
        return float(low), float(high)
    if metric is SPECIFICITY and isinstance(scored, Predictions):
        rows = scored.metric_inputs(by=by)
        cleared = share_among(scored, rows.predicted != rows.positive, rows.actual != rows.positive)
        return cleared.low, cleared.high
    error, freedom = sample.standard_error(influence)
    if math.isnan(value) or math.isinf(error):
        return math.nan, math.nan
    margin = float(critical_t(Z_95, freedom)) * math.sqrt(widening * error**2 + unseen_variance)
    if metric.sign > 0:  # Every metric of which more is better is a share.
        return _interval_of_share(value, margin)
    least_loss, most_loss = _interval_of_loss(value, margin, sample.n_units)
    if metric is SQUARED_ERRORS:  # They are reported as an RMSE.
        return math.sqrt(least_loss), math.sqrt(most_loss)
    return least_loss, most_loss


def _interval_of_share(share: float, margin: float) -> tuple[float, float]:
    """Give Wilson's interval of a share, for as many rows as would have this margin of error."""
    variance = share * (1 - share)
    if margin and variance > _ROUNDING:
        low, high = wilson_interval(share, variance * (Z_95 / margin) ** 2)
        return float(low), float(high)
    return max(share - margin, 0.0), min(share + margin, 1.0)


def _interval_of_loss(loss: float, margin: float, n_units: float) -> tuple[float, float]:
    """Give the interval of a mean loss, which is symmetric in the logarithm.

    A mean of losses is skewed upwards, and a few units seldom show its long tail.
    """
    margin *= 1 + _TAIL_UNITS / n_units
    factor = math.exp(min(margin / loss, _MOST_LOG_FACTOR)) if loss > 0 else 1.0
    return loss / factor, loss * factor


def accuracy_interval(scored: Scored) -> tuple[float, float]:
    """The 95% interval of the accuracy, whichever metric the recipe has."""
    if scored.metric is ACCURACY:
        return interval(scored)
    return interval(
        scored, changed(scored.model.recipe, {("evaluate", "metric"): None, ("sensitivity",): None})
    )


def shared_rows(first: Scored, second: Scored) -> tuple[Ints, Ints]:
    """Find the rows that both tested, and give their positions in the first repeat of each."""
    _, in_first, in_second = np.intersect1d(
        first.rows_of_first_repeat, second.rows_of_first_repeat, return_indices=True
    )
    return in_first, in_second


def _estimate(scored: Scored, rows: Ints, by: Recipe, metric: ClassMetric | None) -> tuple[Estimate, Metric]:
    if metric and isinstance(scored, Predictions):
        return metric.estimate(scored.metric_inputs(rows, by)), metric
    return scored.estimate(rows, by)


def paired_t(
    first: Scored, second: Scored, by: Recipe, other_metric: ClassMetric | None = None
) -> tuple[float, float, int]:
    """Compare two scores by a paired t-test on the rows that they share, by the metric of `by` or another.

    Give how much better the first is, the p-value, and the number of shared rows. With too few rows, the
    first two are NaN.
    """
    in_first, in_second = shared_rows(first, second)
    n_shared = len(in_first)
    sample = first.sample[in_first]
    if sample.groups is None:
        sample = replace(sample, groups=second.sample[in_second].groups)
    if n_shared < 2 or sample.n_units < 2:
        return math.nan, math.nan, n_shared
    one, metric = _estimate(first, in_first, by, other_metric)
    other, _ = _estimate(second, in_second, by, other_metric)
    advantage = (one.value - other.value) * metric.sign
    influence = one.influence - other.influence
    plain_error, freedom = sample.standard_error(influence)
    widening = _widening(first, second)
    error = math.sqrt(max(widening * plain_error**2, one.unseen_variance + other.unseen_variance))
    rounding = _ROUNDING * max(first.loss_unit, abs(one.value))
    if abs(advantage) <= rounding:
        return 0.0, 1.0, n_shared
    if error <= rounding:
        return advantage, 0.0, n_shared
    return advantage, p_of_t(advantage / error, freedom), n_shared


def scores_with_interval(scored: Scored) -> dict[str, object]:
    """The scores and the 95% interval of `evaluate.metric`, as the command line writes them in JSON."""
    recipe = scored.model.recipe
    ends = interval(scored, changed(recipe, {("sensitivity",): None}) if recipe.sensitivity else None)
    return {
        **scored.as_dict(),
        "interval": None if math.isnan(ends[0]) else [float(f"{end:.6g}") for end in ends],
    }
