"""The figures that trees are compared by, and how far each row moves them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gainly.core.i18n.messages import Message, msg
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.values.numbers import significant

_Z_TEST = msg("a paired z-test")
_LEAST_SHARE = 1e-15  # A pure leaf that is wrong would else make the log loss infinite.


class Judged(NamedTuple):
    """Some rows with a tree's answers."""

    actual: Ints
    predicted: Ints
    weights: Floats
    shares: Callable[[], Floats]  # (rows, labels). They take time, and few measures need them.
    costs: Floats
    positive: int | None


class Estimate(NamedTuple):
    """A metric's value, whose error is to first order the mean of the rows' `influence`, for paired tests."""

    value: float
    influence: Floats


def mean_of(values: Numbers, weights: Floats) -> Estimate:
    mean = float(np.average(values, weights=weights))
    return Estimate(mean, values - mean)


def _mean_by_stratum(values: Numbers, strata: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """The means of the strata that have rows, and each row's influence on their sum."""
    totals = np.bincount(strata, weights)
    means = np.bincount(strata, weights * values) / np.where(totals > 0, totals, 1)
    return means[totals > 0], (values - means[strata]) * weights.sum() / totals[strata]


def _balanced_accuracy(rows: Judged) -> Estimate:
    recalls, influence = _mean_by_stratum(rows.actual == rows.predicted, rows.actual, rows.weights)
    return Estimate(float(recalls.mean()), influence / len(recalls))


def _area(is_positive: Flags, shares: Floats, weights: Floats) -> Estimate:
    """The AUC, from each row's rank among the rows of the other kind (DeLong et al.). A tie counts half."""
    _, step = np.unique(shares.round(12), return_inverse=True)
    negatives, positives = (np.bincount(step, weights * kind) for kind in (~is_positive, is_positive))
    above = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    below = 1 - (np.cumsum(positives) - positives / 2) / positives.sum()
    means, influence = _mean_by_stratum(
        np.where(is_positive, above[step], below[step]), is_positive * 1, weights
    )
    return Estimate(float(means[0]), influence)


def _auc(rows: Judged) -> Estimate:
    """The AUC of the class of interest against the rest or, without one, the mean over the classes."""
    present, shares = np.unique(rows.actual).tolist(), rows.shares()
    labels = [label for label in present if rows.positive in (None, label)] if len(present) > 1 else []
    areas = [_area(rows.actual == label, shares[:, label], rows.weights) for label in labels]
    if not areas:
        return Estimate(math.nan, np.zeros(len(shares)))
    return Estimate(
        float(np.mean([area.value for area in areas])), np.mean([area.influence for area in areas], axis=0)
    )


def _log_loss(rows: Judged) -> Estimate:
    actual_shares = rows.shares()[np.arange(len(rows.actual)), rows.actual]
    return mean_of(-np.log(np.maximum(actual_shares, _LEAST_SHARE)), rows.weights)


@dataclass(frozen=True)
class Metric:
    name: Message
    sign: int  # 1 if more is better, and -1 if less is
    specification: str  # for Python's `format` and Plotly's alike
    test: Message = field(default=_Z_TEST, kw_only=True)  # the name of its paired test

    def write(self, value: float) -> str:
        if math.isnan(value):
            return "–"
        return significant(value) if "~" in self.specification else format(value, self.specification)


@dataclass(frozen=True)
class ClassMetric(Metric):
    """A classification metric that a recipe can choose."""

    estimate: Callable[[Judged], Estimate]
    title: Message
    meaning: Message


RMSE, ERROR_RATE = Metric(msg("RMSE"), -1, ",.4~r"), Metric(msg("error rate"), -1, ".1%")
SQUARED_ERRORS = Metric(msg("squared errors"), -1, ",.4~r")
METRICS = {
    "accuracy": ClassMetric(
        msg("accuracy"),
        1,
        ".1%",
        lambda rows: mean_of(rows.actual == rows.predicted, rows.weights),
        msg("Accuracy"),
        msg("Accuracy is the share of the rows that are predicted correctly."),
        test=msg("McNemar's exact test"),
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
ACCURACY, MEAN_COST = METRICS["accuracy"], METRICS["cost"]
