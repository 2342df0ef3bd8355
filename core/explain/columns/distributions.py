"""How the classes of the training rows spread over one column: per value and per bin."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.explain.columns.evidence import information_values, weights_of_evidence
from gainly.core.i18n.messages import Message, msg, rows_phrase
from gainly.core.learners.splitter import root_node, split_rules, splitter_for
from gainly.core.learners.training import TrainingResult
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.features import BinnedFeature, CategoryFeature, Feature
from gainly.core.preparing.information import class_counts
from gainly.core.preparing.specs import feature_spec
from gainly.core.reading.cells import clean
from gainly.core.reading.column_types import type_of
from gainly.core.reading.table import Categorical, Table, is_missing
from gainly.core.recipe.parameters import TreeParams
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.cache import NO_CACHE, StageCache


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """Counts by class. Under regression, the classes are the ranges of the target that colours stand for."""

    labels: tuple[str, ...]
    counts: Numbers  # (labels, classes)
    missing: Numbers  # (classes,) of the rows without a value
    for_grouping: Numbers  # (labels, ...) as `Outcomes.tally` gives it, for finding the best groups
    means: Floats | None  # (labels + 1,) under regression, the last for the missing values


def _class_counts_by_label(
    fit: TrainingResult, table: Table, feature: Feature, label_order: Sequence[str]
) -> ClassCounts:
    """Count the training rows by the feature's label and by class.

    Bins are all listed, in their own order. Other labels are listed only if they have rows: first those in
    `label_order`, and then the rest, largest first.
    """
    outcomes = fit.dataset.outcomes
    text = feature.labels(table.columns[feature.name][fit.dataset.rows])
    n_codes = len(text.labels) + 1
    n_colours = len(fit.model.colour_feature.values)
    limits.VALUE_CLASS_PAIRS.check(n_codes * n_colours, column=feature.name)
    codes = text.codes.astype(np.int64) % n_codes  # The code -1 of a missing value becomes the last.
    counts = class_counts(codes, n_codes, fit.row_colour_numbers, n_colours, outcomes.weights)
    if isinstance(feature, BinnedFeature):
        order = list(range(n_codes - 1))
    else:
        sizes = counts[:-1].sum(axis=1)
        places = {label: place for place, label in enumerate(label_order)}
        by_size = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()
        order = sorted(by_size, key=lambda code: places.get(text.labels[code], len(places)))
    means = None
    if outcomes.is_regression:
        statistics = fit.model.tree.target.tally(outcomes, codes, n_codes, 1)[[*order, -1]]
        has_rows = statistics[:, 0] != 0
        means = np.where(has_rows, statistics[:, 1], np.nan)
    labels = tuple(text.labels[i] for i in order)
    return ClassCounts(labels, counts[order], counts[-1], outcomes.tally(codes, n_codes)[order], means)


def branch_counts(fit: TrainingResult, table: Table, feature: Feature) -> ClassCounts:
    """The class counts of each bin or group, in their order if they have one, or else largest first."""
    return _class_counts_by_label(fit, table, feature, feature.values if feature.is_ordered else ())


def value_counts(fit: TrainingResult, table: Table, feature: Feature) -> ClassCounts:
    """The class counts of each value before grouping, in the column's order or else commonest first."""
    order = tuple(map(clean, feature_spec(fit.recipe, table, feature.name).spec.order))
    return _class_counts_by_label(fit, table, CategoryFeature(feature.name, fill=feature.fill), order)


def missing_counts(fit: TrainingResult, name: str) -> Numbers:
    """The class counts of the training rows that lack a feature's value even after its fill."""
    names = [feature.name for feature in fit.model.features]
    codes = fit.dataset.data.codes
    n_colours = len(fit.model.colour_feature.values)
    if name not in names:
        return np.zeros(n_colours)
    column = names.index(name)
    lacks = codes.of(column) == codes.n_values[column]
    return np.bincount(fit.row_colour_numbers[lacks], fit.dataset.outcomes.row_weights[lacks], n_colours)


def missing_note(fit: TrainingResult, table: Table, name: str) -> Message:
    """Say how many rows of the table, and how many training rows, lack a column's value before filling."""
    lacks = is_missing(table.columns[name])
    return msg(
        "Before any filling, {count} of the table's {rows} lack this value, and {trained} of the {training}.",
        count=int(lacks.sum()),
        rows=rows_phrase(table.n_rows),
        trained=int(lacks[fit.dataset.rows].sum()),
        training=fit.rows_phrase,
    )


def counts_table(
    by_label: ClassCounts, feature: Feature, most: int, positive: int | None = None
) -> pd.DataFrame:
    """Tabulate the rows and the class shares of the first `most` labels, and of the missing values.

    Under regression it adds the mean, and with a `positive` class among two, the weight of evidence ("woe").
    The class columns are named by position, as a class may have any name.
    """
    labels = [feature.condition(label).label() for label in by_label.labels[:most]]
    counts = by_label.counts[:most]
    shown = list(range(len(labels)))  # each line's place among all the labels, with -1 for the missing values
    if by_label.missing.any():
        shown.append(-1)
        labels = [*labels, msg("(missing)")]
        counts = np.vstack([counts, by_label.missing])
    rows = counts.sum(axis=1)
    figures = {}
    if by_label.means is not None:
        figures["mean"] = by_label.means[shown]
    if positive is not None and counts.shape[1] == 2:
        figures["woe"] = weights_of_evidence(np.vstack([by_label.counts, by_label.missing]), positive)[shown]
    shares = counts / np.where(rows, rows, np.nan)[:, None]
    return pd.DataFrame(
        {
            "label": labels,
            "rows": np.rint(rows).astype(int),
            **figures,
            **{str(k): shares[:, k] for k in range(counts.shape[1])},
        }
    )


def root_scores(dataset: Dataset, params: TreeParams | None = None) -> pd.DataFrame:
    """Score each feature by its gain on all the training rows. A number is cut at its best threshold.

    Regression, and an algorithm that splits two ways, give their own gain of two branches. Any other gives
    plain information gain and its ratio.
    """
    splits_in_two = params is not None and split_rules(params).two_way
    scoring_params = params if params and splits_in_two else TreeParams(algorithm="id3")
    rules = split_rules(scoring_params)._replace(min_leaf=0.0)
    splitter = splitter_for(dataset, rules)
    scores = splitter.scores_at(root_node(dataset, dataset.outcomes.by_class)).scores
    ratio = {} if splits_in_two else {"ratio": scores.ratio}
    return pd.DataFrame({"gain": scores.gain, **ratio}, [feature.name for feature in dataset.features])


def gains_at_root(fit: TrainingResult, cache: StageCache = NO_CACHE) -> pd.DataFrame:
    """Give `root_scores` for a fit, cached so that only its data, algorithm and criterion count."""
    return cache.run(root_scores, fit.dataset, fit.recipe.tree.only("algorithm", "criterion"))


def column_scores(
    fit: TrainingResult, cache: StageCache = NO_CACHE, with_information_value: bool = True
) -> pd.DataFrame:
    """Each column's gain and, if it is asked for and there are two classes, its information value."""
    scores = gains_at_root(fit, cache)[["gain"]]
    if with_information_value and len(fit.model.classes) == 2:
        return scores.join(cache.run(information_values, fit.dataset))
    return scores


def column_facts(table: Table) -> pd.DataFrame:
    """Tabulate each column's type, and its numbers of distinct values and missing cells."""
    facts = []
    for name, column in table.columns.items():
        missing = is_missing(column)
        cells = column.codes if isinstance(column, Categorical) else column
        facts.append((name, type_of(table, name).name, len(pd.unique(cells[~missing])), int(missing.sum())))
    return pd.DataFrame(facts, columns=["column", "type", "distinct", "missing"])
