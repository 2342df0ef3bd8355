"""The figures that trees are compared by, and how far each row moves them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Message, msg
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.values.numbers import significant

_T_TEST = msg("a paired t-test")
NO_RANKING = msg(
    "Leave-one-out gives no AUC and no curves, because each row is predicted by another tree, "
    "and their probabilities cannot be ranked together. Use cross-validation."
)
_LEAST_SHARE = 1e-15  # A pure leaf that is wrong would else make the log loss infinite.


class Judged(NamedTuple):
    """Some rows with a tree's answers."""

    actual: Ints
    predicted: Ints
    weights: Floats
    shares: Callable[[], Floats]  # (rows, labels). They take time, and few measures need them.
    costs: Floats
    positive: int | None
    folds: Ints | None  # each row's fold; None if no fold has rows that could be ranked


class Estimate(NamedTuple):
    """A metric's value, whose error is to first order the mean of the rows' `influence`, for paired tests."""

    value: float
    influence: Floats
    unseen_variance: float = 0.0  # what the rows cannot show, as when all of a small class are right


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
    # Agresti and Coull add two rows of each kind.
    sizes = np.bincount(rows.actual)[np.unique(rows.actual)] + 4.0
    is_one_sided = (recalls * (1 - recalls) < 1e-12) & (np.ptp(rows.predicted) > 0)
    unseen = float((2 / sizes * (1 - 2 / sizes) / sizes) @ is_one_sided) / len(recalls) ** 2
    return Estimate(float(recalls.mean()), influence / len(recalls), unseen)


def _placements(is_positive: Flags, shares: Floats, weights: Floats) -> Floats:
    """Each row's place among the rows of the other kind (DeLong and others). A tie counts half."""
    _, step = np.unique(shares.round(12), return_inverse=True)
    negatives, positives = (np.bincount(step, weights * kind) for kind in (~is_positive, is_positive))
    above = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    below = 1 - (np.cumsum(positives) - positives / 2) / positives.sum()
    return np.asarray(np.where(is_positive, above[step], below[step]))


def rankable_folds(is_positive: Flags, folds: Ints | None) -> list[Ints]:
    """The positions of the rows of each fold that has both kinds of row.

    Each fold has a tree of its own, so rows of different folds are never ranked against each other.
    """
    members = () if folds is None else pd.Series(folds).groupby(folds).indices.values()
    return [np.asarray(inside) for inside in members if 0 < is_positive[inside].sum() < len(inside)]


def area_under_roc(
    is_positive: Flags, shares: Floats, weights: Floats, folds: Ints | None
) -> Estimate | None:
    """The AUC of one class against the rest, as the mean over the folds that have rows of both kinds."""
    if not (members := rankable_folds(is_positive, folds)):
        return None
    places = np.zeros(len(shares))
    parts = np.zeros(len(shares))
    for inside in members:
        kind = is_positive[inside]
        counted = weights[inside]
        places[inside] = _placements(kind, shares[inside], counted)
        parts[inside] = 1 / np.bincount(kind, counted)[kind * 1] / len(members)
    area = float((places * parts * weights) @ is_positive)
    n_rarer = min(is_positive.sum(), (~is_positive).sum()) + 4.0
    # A few rows of the rarer kind understate the spread, so allow for one more, which ranks the other way.
    unseen = (1 / n_rarer) ** 2 * (np.ptp(places) > 0 or abs(area - 0.5) > 1e-12)
    return Estimate(area, (places - area) * parts * weights.sum(), unseen)


def _auc(rows: Judged) -> Estimate:
    """The AUC of the class of interest against the rest or, without one, the mean over the classes."""
    present = np.unique(rows.actual).tolist()
    shares = rows.shares()
    labels = [label for label in present if rows.positive in (None, label)] if len(present) > 1 else []
    areas = [
        area
        for k in labels
        if (area := area_under_roc(rows.actual == k, shares[:, k], rows.weights, rows.folds))
    ]
    if not areas:
        return Estimate(math.nan, np.zeros(len(shares)))
    values, influences, unseen = zip(*areas, strict=True)
    return Estimate(float(np.mean(values)), np.mean(influences, axis=0), sum(unseen) / len(areas) ** 2)


def _log_loss(rows: Judged) -> Estimate:
    actual_shares = rows.shares()[np.arange(len(rows.actual)), rows.actual]
    return mean_of(-np.log(np.maximum(actual_shares, _LEAST_SHARE)), rows.weights)


@dataclass(frozen=True)
class Metric:
    name: Message
    sign: int  # 1 if more is better, and -1 if less is
    specification: str  # for Python's `format` and Plotly's alike
    test: Message = field(default=_T_TEST, kw_only=True)  # the name of its paired test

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
