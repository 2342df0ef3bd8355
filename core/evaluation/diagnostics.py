"""Measures of a tree's predictions."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainly.core.evaluation.metrics import SHARE_DIGITS, area_under_roc, rankable_folds
from gainly.core.evaluation.scored import Predictions
from gainly.core.evaluation.uncertainty import wilson_interval
from gainly.core.models.fitted import FittedModel
from gainly.core.models.targets import RARE_SHARE
from gainly.core.preparing.information import class_counts
from gainly.core.preparing.outcomes import quantiles
from gainly.core.reading.column_types import natural_order
from gainly.core.support import limits
from gainly.core.support.arrays import Flags, Floats, Numbers

_CALIBRATION_POINTS = 20  # With more distinct shares than this, the rows are grouped by decile.
_CLASSES_CHARTED = 10
_RATE_DIGITS = 12  # False positive rates are rounded to this many decimals, so that equal ones coincide.


def confusion(scored: Predictions) -> Numbers:
    """The confusion matrix, with actual labels as rows and predicted labels as columns."""
    n_unseen_labels = len(scored.labels) - len(scored.classes)
    limits.CLASSES.check(n_unseen_labels, column=scored.folds[0].model.target.name)
    return class_counts(
        scored.actual, len(scored.labels), scored.predicted, len(scored.labels), scored.weights
    )


def kappa(matrix: Numbers) -> float:
    """Cohen's kappa; NaN where chance alone agrees on every row."""
    shares = matrix / matrix.sum()
    chance = float(shares.sum(axis=0) @ shares.sum(axis=1))
    return (float(shares.trace()) - chance) / (1 - chance) if chance < 1 else math.nan


def per_class(scored: Predictions) -> pd.DataFrame:
    """Each class's rows and metrics, NaN where undefined. A row counts once, however many repeats test it."""
    matrix = confusion(scored)
    hits = matrix.diagonal()
    actual = matrix.sum(axis=1)
    predicted = matrix.sum(axis=0)
    with np.errstate(invalid="ignore"):
        measures = {
            "precision": hits / predicted,
            "recall": hits / actual,
            "F1": 2 * hits / (actual + predicted),
        }
    return pd.DataFrame(
        {"class": scored.labels, "rows": np.rint(actual / scored.repeats).astype(int), **measures}
    )


@dataclass(frozen=True, eq=False)
class Curves:
    """The curves of one class against the rest, with a point per predicted share, from the highest down."""

    false_positive_rate: Floats
    recall: Floats
    precision: Floats
    by_fold: Sequence["Curves"] = ()  # the folds' own curves, if these are the mean of several
    area_under_roc: float = math.nan  # `curves_by_class` fills it in.

    @property
    def ks(self) -> float:
        """Kolmogorov and Smirnov's statistic: the widest gap between the two rates."""
        return float(np.abs(self.recall - self.false_positive_rate).max())

    @property
    def average_precision(self) -> float:
        if self.by_fold:
            return float(np.mean([fold.average_precision for fold in self.by_fold]))
        return float(np.diff(self.recall) @ self.precision[1:])


def curves(positive: Flags, shares: Floats, weights: Floats | None = None) -> Curves | None:
    """The curves of one class against the rest, or None unless there are rows of both kinds."""
    if positive.all() or not positive.any():
        return None
    _, rank = np.unique(-shares.round(SHARE_DIGITS), return_inverse=True)
    weights = np.ones(len(shares)) if weights is None else weights
    hits = np.cumsum(np.bincount(rank, positive * weights))
    predicted_positive = np.cumsum(np.bincount(rank, weights))
    false_alarms = predicted_positive - hits
    return Curves(
        false_positive_rate=np.r_[0, false_alarms / false_alarms[-1]],
        recall=np.r_[0, hits / hits[-1]],
        precision=np.r_[1, hits / predicted_positive],
    )


def _recall_at(curve: Curves, rates: Floats) -> Floats:
    """Give a ROC curve's lowest and highest recall at each false positive rate: shape (rates, 2).

    The two differ where the curve rises straight up. Between the curve's points, both are interpolated.
    """
    x = curve.false_positive_rate.round(_RATE_DIGITS)
    y = curve.recall
    first = np.searchsorted(x, rates, "left")
    last = np.searchsorted(x, rates, "right") - 1
    before = np.minimum(first, last)
    after = np.maximum(first, last)
    width = np.maximum(x[after] - x[before], 1e-12)
    interpolated = y[before] + (y[after] - y[before]) * (rates - x[before]) / width
    has_point = first <= last
    return np.where(has_point, [y[first], y[last]], interpolated).T


def _averaged(by_fold: Sequence[Curves], share_positive: float) -> Curves:
    """Average the recall at each false positive rate, so that the area is the mean of the folds' areas."""
    rates = np.unique(np.concatenate([curve.false_positive_rate for curve in by_fold]).round(_RATE_DIGITS))
    lowest_and_highest = np.mean([_recall_at(curve, rates) for curve in by_fold], axis=0)
    points = np.stack([np.repeat(rates, 2), lowest_and_highest.ravel()])
    false_positive_rate, recall = np.unique(points, axis=1)
    hits = share_positive * recall[1:]
    false_alarms = (1 - share_positive) * false_positive_rate[1:]
    return Curves(false_positive_rate, recall, np.r_[1, hits / (hits + false_alarms)], by_fold)


def curves_by_class(scored: Predictions, labels: Iterable[int]) -> dict[int, Curves]:
    """The curves of each of these classes that can be ranked, averaged over the folds."""
    by_class = {}
    weights = scored.row_weights
    for label in labels:
        is_positive = scored.actual == label
        folds = rankable_folds(is_positive, scored.fold_numbers)
        if not folds:
            continue
        shares = scored.shares[:, label]
        by_fold = []
        for rows in folds:
            if curve := curves(is_positive[rows], shares[rows], weights[rows]):
                by_fold.append(curve)
        mean = by_fold[0]
        if len(by_fold) > 1:
            mean = _averaged(by_fold, np.average(is_positive, weights=weights))
        if area := area_under_roc(is_positive, shares, weights, scored.fold_numbers):
            by_class[label] = replace(mean, area_under_roc=area.value)
    return by_class


def calibration(scored: Predictions, label: int) -> pd.DataFrame:
    """Compare a class's predicted and actual rates, with a 95% interval for the actual one.

    There is a line for each predicted share or, if there are many, for each tenth of the rows.
    """
    shares = scored.shares[:, label].round(SHARE_DIGITS)
    weights = scored.row_weights
    keys = shares
    if len(np.unique(shares)) > _CALIBRATION_POINTS:
        deciles = quantiles(shares, scored.weights, np.arange(1, 10) / 10)
        keys = np.searchsorted(deciles, shares).astype(float)
    _, group = np.unique(keys, return_inverse=True)
    is_actual = scored.actual == label
    rows = np.bincount(group, weights)
    predicted = np.bincount(group, weights * shares) / rows
    actual = np.bincount(group, weights * is_actual) / rows
    effective_per_weight = scored.sample.effective_rows_by_cell(is_actual, group, np.arange(len(rows)))
    # The sample's weights may be on another scale than the scored rows'.
    effective_per_weight *= scored.sample.weights.sum() / weights.sum()
    low, high = wilson_interval(actual, rows * effective_per_weight)
    return pd.DataFrame({"rows": rows, "predicted": predicted, "actual": actual, "low": low, "high": high})


class Rates(NamedTuple):
    """The rates of one class against the rest. A rate with nothing to divide by is NaN."""

    recall: float
    precision: float
    false_positive_rate: float


def rates(scored: Predictions, label: int) -> Rates:
    is_actual = scored.actual == label
    is_predicted = scored.predicted == label

    def share(part: Flags, whole: Flags) -> float:
        return scored.sum_of(part & whole) / (scored.sum_of(whole) or math.nan)

    return Rates(
        recall=share(is_predicted, is_actual),
        precision=share(is_actual, is_predicted),
        false_positive_rate=share(is_predicted, ~is_actual),
    )


def class_of_interest(model: FittedModel) -> int:
    """The model's positive class or, among many classes with none named, the rarest."""
    return int(model.unweighted_statistics[0].argmin()) if model.positive is None else model.positive


def classes_to_chart(model: FittedModel) -> list[int]:
    """The classes whose curves are drawn unasked. Of two, one's ROC curve only mirrors the other's."""
    if len(model.classes) == 2 or model.caught_class is not None:
        return [class_of_interest(model)]
    return list(natural_order(model.classes))[:_CLASSES_CHARTED]


def rare_class(scored: Predictions) -> int | None:
    """The smaller of two classes, if it is so small that accuracy says little about it."""
    shares = np.bincount(scored.actual, scored.weights, 2)[:2] / scored.total
    if len(scored.classes) == 2 and 0 < shares.min() <= RARE_SHARE:
        return int(shares.argmin())
    return None


def importance(model: FittedModel) -> pd.DataFrame:
    """Each tested column's share of the impurity that the tree's splits remove, weighted by rows."""
    tree = model.tree
    n_columns = len(model.features)
    impurity = tree.target.weighted_impurity(tree.statistics)
    removed = np.zeros(len(model.tree))
    for internal_nodes in tree.internal_nodes_by_level:
        removed[internal_nodes] = np.maximum(
            impurity[internal_nodes] - tree.sum_over_children(impurity, internal_nodes), 0.0
        )
    splits = np.flatnonzero(tree.branches)
    total = np.bincount(tree.column[splits], removed[splits], n_columns)
    frame = pd.DataFrame(
        {
            "column": [feature.name for feature in model.features],
            "importance": total / (total.sum() or 1),
            "splits": np.bincount(tree.column[splits], minlength=n_columns),
        }
    )
    return frame[frame["splits"] > 0].sort_values(
        "importance", ascending=False, kind="stable", ignore_index=True
    )
