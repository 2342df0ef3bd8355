"""A score's 95% interval, and the paired test between two scores. docs/algorithms.md gives the methods."""

import math
from dataclasses import replace

import numpy as np

from gainly.core.evaluation.metrics import ACCURACY, SQUARED_ERRORS, Estimate, Metric
from gainly.core.evaluation.scored import Scored
from gainly.core.evaluation.uncertainty import Z_95, p_of_t, t_of, wilson_interval
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.lazy import kept_with

_MOST_WIDENING = 2.0  # of the variance, which Nadeau and Bengio's correction comes to for many folds
_TAIL_UNITS = 3.0
_ROUNDING = 1e-12  # Scores that differ by a smaller share are the same.


def _widening(influence: Floats, with_final_trees: Floats, weights: Floats) -> float:
    """Folds share most of their training rows, so their errors are not independent.

    That matters as far as a row's result depends on whether the tree has learned that very row.
    """
    moved, spread = (
        float(np.average(part**2, weights=weights)) for part in (influence - with_final_trees, influence)
    )
    return min(1 + moved / spread, _MOST_WIDENING) if spread > 0 else 1.0


def _estimates(scored: Scored, rows: Ints, by: Recipe) -> tuple[Estimate, Floats, Metric]:
    """Also give each row's influence under the tree on screen."""
    estimate, metric = scored.estimate(rows, by)
    final = estimate if scored.by_the_final_tree is scored else scored.by_the_final_tree.estimate(rows, by)[0]
    return estimate, final.influence, metric


def interval(scored: Scored, by: Recipe | None = None) -> tuple[float, float]:
    """The 95% interval of the figure that a recipe judges by. It is NaN where there is no such figure."""
    return _interval(scored, by) if by else kept_with(scored, "interval", lambda: _interval(scored, None))


def _interval(scored: Scored, by: Recipe | None) -> tuple[float, float]:
    sample = scored.sample
    (value, influence, unseen), final, metric = _estimates(
        scored, np.arange(len(scored.rows)), by or scored.model.recipe
    )
    widening = _widening(influence, final, sample.weights)
    if metric is ACCURACY:
        low, high = wilson_interval(value, sample.effective_rows(influence) / widening)
        return float(low), float(high)
    error, freedom = sample.standard_error(influence)
    if math.isnan(value) or math.isinf(error):
        return math.nan, math.nan
    reach = float(t_of(Z_95, freedom)) * math.sqrt(widening * error**2 + unseen)
    if metric.sign > 0:  # A share: Wilson's interval for as many rows as would give that error.
        if reach and value * (1 - value) > 1e-12:
            low, high = wilson_interval(value, value * (1 - value) * (Z_95 / reach) ** 2)
            return float(low), float(high)
        return max(value - reach, 0.0), min(value + reach, 1.0)
    # A mean of losses is skewed upwards, and a few units seldom show its long tail.
    reach *= 1 + _TAIL_UNITS / sample.n_units
    factor = math.exp(min(reach / value, 20)) if value > 0 else 1.0
    ends = value / factor, value * factor
    return (math.sqrt(ends[0]), math.sqrt(ends[1])) if metric is SQUARED_ERRORS else ends


def accuracy_interval(scored: Scored) -> tuple[float, float]:
    if scored.metric is ACCURACY:
        return interval(scored)
    return interval(scored, changed(scored.model.recipe, {("evaluate", "metric"): None}))


def shared_rows(first: Scored, second: Scored) -> tuple[Ints, Ints]:
    """The positions in each of the rows that both tested, in the first repeat."""
    rows, other_rows = (scored.rows[: len(scored.rows) // scored.repeats] for scored in (first, second))
    _, here, there = np.intersect1d(rows, other_rows, return_indices=True)
    return here, there


def paired_t(first: Scored, second: Scored, by: Recipe) -> tuple[float, float, int]:
    """Return the first's lead, its p-value and the number of shared rows. Too few rows give NaN."""
    here, there = shared_rows(first, second)
    sample = first.sample[here]
    if sample.groups is None:
        sample = replace(sample, groups=second.sample[there].groups)
    if len(here) < 2 or sample.n_units < 2:
        return math.nan, math.nan, len(here)
    one, final, metric = _estimates(first, here, by)
    other, other_final, _ = _estimates(second, there, by)
    lead = (one.value - other.value) * metric.sign
    influence = one.influence - other.influence
    error, freedom = sample.standard_error(influence)
    variance = _widening(influence, final - other_final, sample.weights) * error**2
    error = math.sqrt(max(variance, one.unseen_variance + other.unseen_variance))
    rounding = _ROUNDING * max(first.loss_unit, abs(one.value))
    if abs(lead) <= rounding:
        return 0.0, 1.0, len(here)
    if error <= rounding:
        return lead, 0.0, len(here)
    return lead, p_of_t(lead / error, freedom), len(here)


def with_interval(scored: Scored) -> dict[str, object]:
    """The figures for the command line's JSON."""
    ends = interval(scored)
    return {
        **scored.as_dict(),
        "interval": None if math.isnan(ends[0]) else [float(f"{end:.6g}") for end in ends],
    }
