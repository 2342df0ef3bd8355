"""The figures that trees are compared by, and how far each row moves them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.values.numbers import significant

_T_TEST = msg("a paired t-test")
NO_RANKING = msg(
    "Leave-one-out gives no AUC and no curves, because each row is predicted by another tree, "
    "and their probabilities cannot be ranked together. Use cross-validation."
)
_LEAST_SHARE = 1e-15  # A pure leaf that is wrong would else make the log loss infinite.
_ADDED_ROWS = 4.0  # Agresti and Coull add two successes and two failures to a small count.
_ROUNDING = 1e-12  # A smaller difference is only rounding.
SHARE_DIGITS = 12  # Predicted shares are rounded to this many decimals, so that equal ones tie.


class MetricInputs(NamedTuple):
    """All that a classification metric needs: some rows' labels, and a tree's answers for them."""

    actual: Ints
    predicted: Ints
    weights: Floats
    shares: Callable[[], Floats]  # (rows, labels). They take time, and few metrics need them.
    costs: Floats  # (actual label, predicted label)
    positive: int | None  # the class of interest
    folds: Ints | None  # each row's fold; None if no fold has rows that could be ranked


class Estimate(NamedTuple):
    """A metric's value on some rows, with each row's influence on it.

    To first order, the value's error is the weighted mean of `influence`. Intervals and paired tests follow
    from that.
    """

    value: float
    influence: Floats
    unseen_variance: float = 0.0  # variance that the rows hide, as when all of a small class are right


def mean_of(values: Numbers, weights: Floats) -> Estimate:
    """Estimate a weighted mean. A row's influence is its distance from the mean."""
    mean = float(np.average(values, weights=weights))
    return Estimate(mean, values - mean)


def _mean_by_stratum(values: Numbers, strata: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """The means of the strata that have rows, and each row's influence on their sum."""
    totals = np.bincount(strata, weights)
    means = np.bincount(strata, weights * values) / np.where(totals > 0, totals, 1)
    return means[totals > 0], (values - means[strata]) * weights.sum() / totals[strata]


def _balanced_accuracy(rows: MetricInputs) -> Estimate:
    recalls, influence = _mean_by_stratum(rows.actual == rows.predicted, rows.actual, rows.weights)
    # A class that is all right or all wrong shows no variance, so it gets that of Agresti and Coull's rate.
    # That is not needed if the tree gives every row the same answer.
    sizes = np.bincount(rows.actual)[np.unique(rows.actual)] + _ADDED_ROWS
    adjusted_rates = _ADDED_ROWS / 2 / sizes
    variances = adjusted_rates * (1 - adjusted_rates) / sizes
    is_one_sided = (recalls * (1 - recalls) < _ROUNDING) & (np.ptp(rows.predicted) > 0)
    unseen_variance = float(variances @ is_one_sided) / len(recalls) ** 2
    return Estimate(float(recalls.mean()), influence / len(recalls), unseen_variance)


def _share_right_among(rows: MetricInputs, are_cases: bool) -> Estimate:
    """The share of the cases that are flagged or, without `are_cases`, of the other rows that are cleared."""
    counts = (rows.actual == rows.positive) == are_cases
    if not counts.any():
        return Estimate(math.nan, np.zeros(len(counts)))
    is_right = (rows.predicted == rows.positive) == are_cases
    share = float(np.average(is_right[counts], weights=rows.weights[counts]))
    return Estimate(share, counts * (is_right - share) * rows.weights.sum() / rows.weights[counts].sum())


def _placements(is_positive: Flags, shares: Floats, weights: Floats) -> Floats:
    """For each row, the share of the rows of the other kind that it is rightly ranked against.

    These are the placement values of DeLong and others. A tie counts half.
    """
    _, rank = np.unique(shares.round(SHARE_DIGITS), return_inverse=True)
    negatives = np.bincount(rank, weights * ~is_positive)
    positives = np.bincount(rank, weights * is_positive)
    negatives_below = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    positives_above = 1 - (np.cumsum(positives) - positives / 2) / positives.sum()
    return np.asarray(np.where(is_positive, negatives_below[rank], positives_above[rank]))


def rankable_folds(is_positive: Flags, folds: Ints | None) -> list[Ints]:
    """For each fold that has both positive and negative rows, give the positions of its rows.

    Each fold has a tree of its own, so rows of different folds are never ranked against each other.
    """
    if folds is None:
        return []
    rows_by_fold = pd.Series(folds).groupby(folds).indices.values()
    return [np.asarray(rows) for rows in rows_by_fold if 0 < is_positive[rows].sum() < len(rows)]


def area_under_roc(
    is_positive: Flags, shares: Floats, weights: Floats, folds: Ints | None
) -> Estimate | None:
    """Estimate the AUC of one class against the rest.

    It is the mean over the folds that have both positive and negative rows. Without such a fold, give None.
    """
    rankable = rankable_folds(is_positive, folds)
    if not rankable:
        return None
    placements = np.zeros(len(shares))
    scales = np.zeros(len(shares))  # They give each kind of row in each fold the same total weight.
    for rows in rankable:
        placements[rows] = _placements(is_positive[rows], shares[rows], weights[rows])
        kinds = is_positive[rows].astype(np.int64)
        weight_by_kind = np.bincount(kinds, weights[rows])
        scales[rows] = 1 / weight_by_kind[kinds] / len(rankable)
    area = float((placements * scales * weights) @ is_positive)
    n_rarer = min(is_positive.sum(), (~is_positive).sum()) + _ADDED_ROWS
    # A few rows of the rarer kind understate the spread, so allow for one more, which ranks the other way.
    ranks_rows = np.ptp(placements) > 0 or abs(area - 0.5) > _ROUNDING
    unseen_variance = (1 / n_rarer) ** 2 if ranks_rows else 0.0
    return Estimate(area, (placements - area) * scales * weights.sum(), unseen_variance)


def _auc(rows: MetricInputs) -> Estimate:
    """The AUC of the class of interest against the rest or, without one, the mean over the classes."""
    present = np.unique(rows.actual).tolist()
    shares = rows.shares()
    labels = []
    if len(present) > 1:
        labels = [label for label in present if rows.positive in (None, label)]
    areas = []
    for label in labels:
        area = area_under_roc(rows.actual == label, shares[:, label], rows.weights, rows.folds)
        if area:
            areas.append(area)
    if not areas:
        return Estimate(math.nan, np.zeros(len(shares)))
    values, influences, unseen_variances = zip(*areas, strict=True)
    unseen_variance = sum(unseen_variances) / len(areas) ** 2
    return Estimate(float(np.mean(values)), np.mean(influences, axis=0), unseen_variance)


def _log_loss(rows: MetricInputs) -> Estimate:
    actual_shares = rows.shares()[np.arange(len(rows.actual)), rows.actual]
    return mean_of(-np.log(np.maximum(actual_shares, _LEAST_SHARE)), rows.weights)


@dataclass(frozen=True)
class Metric:
    """How a figure is named, written and compared."""

    name: Message
    sign: int  # 1 if more is better, and -1 if less is
    specification: str  # the number format, for Plotly and `write`; with "~" it means significant digits
    test: Message = field(default=_T_TEST, kw_only=True)  # the name of its paired test

    def write(self, value: float) -> str:
        if math.isnan(value):
            return "–"
        return significant(value) if "~" in self.specification else format(value, self.specification)


@dataclass(frozen=True)
class ClassMetric(Metric):
    """A metric for a classification tree. A recipe can choose those in METRICS."""

    estimate: Callable[[MetricInputs], Estimate]
    title: Message  # its name as a label; `name` is for use inside a sentence
    meaning: Message  # a sentence that explains it


RMSE = Metric(msg("RMSE"), -1, ",.4~r")
ERROR_RATE = Metric(msg("error rate"), -1, ".1%")
SQUARED_ERRORS = Metric(msg("squared errors"), -1, ",.4~r")
METRICS = {
    "accuracy": ClassMetric(
        msg("accuracy"),
        1,
        ".1%",
        lambda rows: mean_of(rows.actual == rows.predicted, rows.weights),
        msg("Accuracy"),
        msg("Accuracy is the share of the rows that are predicted correctly."),
    ),
    "balanced_accuracy": ClassMetric(
        msg("balanced accuracy"),
        1,
        ".1%",
        _balanced_accuracy,
        msg("Balanced accuracy"),
        msg("Balanced accuracy is the mean of the classes' recalls, so a rare class counts as much as any."),
    ),
    "auc": ClassMetric(
        msg("AUC"),
        1,
        ".3f",
        _auc,
        msg("AUC (ranking)"),
        msg("AUC is the chance that a row of the class ranks above another row. Guessing gives 0.5."),
        test=msg("DeLong's test"),
    ),
    "log_loss": ClassMetric(
        msg("log loss"),
        -1,
        ".4f",
        _log_loss,
        msg("Log loss"),
        msg("Log loss is low where the tree gives each row's own class a high probability."),
    ),
    "cost": ClassMetric(
        msg("cost per row"),
        -1,
        ",.4~r",
        lambda rows: mean_of(rows.costs[rows.actual, rows.predicted], rows.weights),
        msg("Cost"),
        msg("An error costs 1, unless you set other costs."),
    ),
}
ACCURACY = METRICS["accuracy"]
MEAN_COST = METRICS["cost"]
SENSITIVITY = ClassMetric(
    msg("sensitivity"),
    1,
    ".1%",
    lambda rows: _share_right_among(rows, are_cases=True),
    msg("Sensitivity"),
    msg("Sensitivity, or recall, is the share of the cases that are flagged."),
)
SPECIFICITY = ClassMetric(
    msg("specificity"),
    1,
    ".1%",
    lambda rows: _share_right_among(rows, are_cases=False),
    msg("Specificity"),
    msg("Specificity is the share of the other rows that are cleared. The rest of them are false alarms."),
)


def metric_of(recipe: Recipe) -> ClassMetric:
    """The metric that a recipe's trees are compared by. Rules of one sensitivity differ in specificity."""
    return SPECIFICITY if recipe.sensitivity else METRICS[recipe.evaluate.metric]
