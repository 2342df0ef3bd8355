"""What a column says about the target: weights of evidence, information values, and remarks on its bins."""

import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Message, msg, rows_phrase
from gainly.core.learners.training import TrainingResult
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.features import BinnedFeature
from gainly.core.preparing.information import class_counts
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers

# A bin is tiny if it has less than this share of the rows with a value, and fewer than this many rows.
TINY_SHARE = 0.01
_TINY_ROWS = 100
_ADDED_TO_EMPTY = 0.5  # to both counts of a bin that lacks one class, to keep its logarithm finite
_N_DECILES = 10
_SIGNIFICANT_Z = NormalDist().inv_cdf(0.9995)  # for a two-sided test at the level 0.001
_FEWEST_ROWS = 20  # with a value, and also without one, for the two to be compared


def _class_shares(counts: Numbers, positive: int) -> tuple[Floats, Floats]:
    """Each bin's share of the negative rows, and its share of the positive rows."""
    lacks_a_class = (counts.min(axis=1) == 0) & (counts.max(axis=1) > 0)
    shares = (counts + _ADDED_TO_EMPTY * lacks_a_class[:, None]) / np.maximum(counts.sum(axis=0), 1e-300)
    return shares[:, 1 - positive], shares[:, positive]


def weights_of_evidence(counts: Numbers, positive: int) -> Floats:
    """Each bin's weight of evidence from counts (bins, 2): below 0 if rich in positives, NaN if empty."""
    negatives, positives = _class_shares(counts, positive)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.log(negatives / positives))


def _bins_of(dataset: Dataset, column: int) -> tuple[Ints, int]:
    """Each row's bin, and the number of bins. Unbinned numbers go by deciles; missing is the last bin."""
    codes = dataset.data.codes.of(column)
    n_values = int(dataset.data.codes.n_values[column])
    if not dataset.features[column].has_thresholds:
        return codes, n_values + 1
    weights = np.bincount(codes, dataset.outcomes.weights, n_values + 1)[:-1]
    weight_below = np.cumsum(weights) - weights
    decile_of_code = (_N_DECILES * weight_below / (weights.sum() or 1)).astype(np.int64)
    return np.append(decile_of_code, _N_DECILES)[codes], _N_DECILES + 1


def information_values(dataset: Dataset) -> "pd.Series[float]":
    """Each column's information value, for a target with two classes."""
    by_name = {}
    for column, feature in enumerate(dataset.features):
        bins, n_bins = _bins_of(dataset, column)
        counts = class_counts(bins, n_bins, dataset.data.classes, 2, dataset.outcomes.weights)
        negatives, positives = _class_shares(counts, 1)
        by_name[feature.name] = float(np.nansum((negatives - positives) * weights_of_evidence(counts, 1)))
    return pd.Series(by_name, name="information value")


def _outcomes_to_compare(fit: TrainingResult) -> Iterator[tuple[int, Floats | Flags]]:
    """Yield the class of interest, or else each class, with flags for its training rows.

    Under regression, yield only the label 0 with the rows' numbers.
    """
    model = fit.model
    outcomes = fit.dataset.outcomes
    if outcomes.numbers is not None:
        yield 0, outcomes.numbers
        return
    labels = range(len(model.classes)) if model.positive is None else [model.positive]
    for label in labels:
        yield label, outcomes.classes == label


def informative_missing_note(fit: TrainingResult, column: int) -> Message | None:
    """Say so if the training rows without a value differ in their target by far more than chance."""
    model = fit.model
    dataset = fit.dataset
    codes = fit.dataset.data.codes
    is_missing = codes.of(column) == codes.n_values[column]
    if not is_missing.any():
        return None
    weights = dataset.outcomes.without_class_weights
    sizes = np.bincount(is_missing, weights)  # of the rows with a value, and of those without
    if min(sizes) < _FEWEST_ROWS:
        return None
    name = model.features[column].name
    for label, values in _outcomes_to_compare(fit):
        known_mean, missing_mean = (np.bincount(is_missing, weights * values) / sizes).tolist()
        variance = np.average((values - np.average(values, weights=weights)) ** 2, weights=weights)
        error = math.sqrt(variance * (1 / sizes).sum())
        if abs(missing_mean - known_mean) <= _SIGNIFICANT_Z * error:
            continue
        if model.is_regression:
            return msg(
                "Being missing says something: rows without {column:q} have a mean of {own}, "
                "and the others {other}.",
                column=name,
                own=model.shown(missing_mean),
                other=model.shown(known_mean),
            )
        return msg(
            "Being missing says something: {own:.1%} of the rows without {column:q} are {label:q}, "
            "and {other:.1%} of the others.",
            column=name,
            label=model.shown(label),
            own=missing_mean,
            other=known_mean,
        )
    return None


def tiny_bin_note(fit: TrainingResult, column: int) -> Message | None:
    """Warn if a column's smallest bin has too few rows to trust its rate. Otherwise give None."""
    feature = fit.dataset.features[column]
    codes = fit.dataset.data.codes.of(column)
    if not isinstance(feature, BinnedFeature):
        return None
    rows = np.bincount(codes, fit.dataset.outcomes.without_class_weights, len(feature.values) + 1)[:-1]
    if rows.min() >= min(TINY_SHARE * rows.sum(), _TINY_ROWS):
        return None
    label = feature.condition(feature.values[rows.argmin()]).label()
    return msg(
        "The bin {bin:q} holds only {rows}, too few to trust its rate.",
        bin=label,
        rows=rows_phrase(rows.min()),
    )
