"""What a column says about the target: weights of evidence, information values, and remarks on its bins."""

import math
from statistics import NormalDist

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Message, msg, rows_phrase
from gainly.core.learners.training import TrainingResult
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.features import BinnedFeature
from gainly.core.preparing.information import class_counts
from gainly.core.support.arrays import Floats, Ints, Numbers

TINY_SHARE = 0.01  # of the known rows, in a bin
_ADDED_TO_EMPTY = 0.5
_TELLING_Z = NormalDist().inv_cdf(0.9995)
_FEWEST_ROWS = 20


def _class_shares(counts: Numbers, positive: int) -> tuple[Floats, Floats]:
    """Each bin's share of the negative rows, and its share of the positive rows."""
    is_lopsided = (counts.min(axis=1) == 0) & (counts.max(axis=1) > 0)
    shares = (counts + _ADDED_TO_EMPTY * is_lopsided[:, None]) / np.maximum(counts.sum(axis=0), 1e-300)
    return shares[:, 1 - positive], shares[:, positive]


def weights_of_evidence(counts: Numbers, positive: int) -> Floats:
    """Each bin's weight of evidence from counts (bins, 2): below 0 if rich in positives, NaN if empty."""
    others, positives = _class_shares(counts, positive)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.log(others / positives))


def _bins_of(dataset: Dataset, column: int) -> tuple[Ints, int]:
    """Each row's bin, and the number of bins. Unbinned numbers go by deciles; missing is the last bin."""
    codes = dataset.data.codes.of(column)
    n_values = int(dataset.data.codes.n_values[column])
    if not dataset.features[column].has_thresholds:
        return codes, n_values + 1
    weights = np.bincount(codes, dataset.outcomes.weights, n_values + 1)[:-1]
    tenth = (10 * (np.cumsum(weights) - weights) / (weights.sum() or 1)).astype(np.int64)
    return np.append(tenth, 10)[codes], 11


def information_values(dataset: Dataset) -> "pd.Series[float]":
    """Each column's information value, for a target with two classes."""
    found = {}
    for column, feature in enumerate(dataset.features):
        counts = class_counts(*_bins_of(dataset, column), dataset.data.classes, 2, dataset.outcomes.weights)
        others, positives = _class_shares(counts, 1)
        found[feature.name] = float(np.nansum((others - positives) * weights_of_evidence(counts, 1)))
    return pd.Series(found, name="information value")


def missing_tells(fit: TrainingResult, column: int) -> Message | None:
    """A remark if the training rows without a value differ from the others by far more than chance."""
    model = fit.model
    dataset = fit.dataset
    codes = fit.dataset.data.codes
    is_missing = codes.of(column) == codes.n_values[column]
    if not is_missing.any():
        return None
    weights = dataset.outcomes.without_class_weights
    if min(sizes := np.bincount(is_missing, weights)) < _FEWEST_ROWS:
        return None
    outcomes = dataset.outcomes
    name = model.features[column].name
    labels = range(len(model.classes)) if model.positive is None else [model.positive]
    for label, values in (
        [(0, outcomes.numbers)]
        if outcomes.numbers is not None
        else ((k, outcomes.classes == k) for k in labels)
    ):
        other, missing_mean = (np.bincount(is_missing, weights * values) / sizes).tolist()
        variance = np.average((values - np.average(values, weights=weights)) ** 2, weights=weights)
        error = math.sqrt(variance * (1 / sizes).sum())
        if abs(missing_mean - other) <= _TELLING_Z * error:
            continue
        if model.is_regression:
            return msg(
                "Being missing says something: rows without {column:q} have a mean of {own}, "
                "and the others {other}.",
                column=name,
                own=model.shown(missing_mean),
                other=model.shown(other),
            )
        return msg(
            "Being missing says something: {own:.1%} of the rows without {column:q} are {label:q}, "
            "and {other:.1%} of the others.",
            column=name,
            label=model.shown(label),
            own=missing_mean,
            other=other,
        )
    return None


def tiny_bin(fit: TrainingResult, column: int) -> Message | None:
    feature = fit.dataset.features[column]
    codes = fit.dataset.data.codes.of(column)
    if not isinstance(feature, BinnedFeature):
        return None
    rows = np.bincount(codes, fit.dataset.outcomes.without_class_weights, len(feature.values) + 1)[:-1]
    if rows.min() >= min(TINY_SHARE * rows.sum(), 5 * _FEWEST_ROWS):
        return None
    label = feature.condition(feature.values[rows.argmin()]).label()
    return msg(
        "The bin {bin:q} holds only {rows}, too few to trust its rate.",
        bin=label,
        rows=rows_phrase(rows.min()),
    )
