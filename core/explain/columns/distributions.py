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
from gainly.core.reading.cells import clean
from gainly.core.reading.column_types import type_of
from gainly.core.reading.table import Categorical, Table, is_missing
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.schema import spec_for
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.cache import NO_CACHE, StageCache


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """Counts by class. Under regression, the classes are the ranges of the target that colours stand for."""

    labels: tuple[str, ...]
    counts: Numbers  # (labels, C)
    missing: Numbers  # (C,)
    for_grouping: Numbers  # (labels, ...) as `Outcomes.tally` gives it
    means: Floats | None  # (labels + 1,) under regression, the last for the missing values


def _counts(fit: TrainingResult, table: Table, feature: Feature, first: Sequence[str]) -> ClassCounts:
    outcomes = fit.dataset.outcomes
    text = feature.labels(table.columns[feature.name][fit.dataset.rows])
    n = len(text.labels) + 1
    n_colours = len(fit.model.coloured.values)
    limits.VALUE_CLASS_PAIRS.check(n * n_colours, column=feature.name)
    codes = text.codes.astype(np.int64) % n  # The missing values come last.
    counts = class_counts(codes, n, fit.coloured_rows, n_colours, outcomes.weights)
    sizes = counts[:-1].sum(axis=1)
    places = {label: place for place, label in enumerate(first)}
    by_size = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()
    order = sorted(by_size, key=lambda code: places.get(text.labels[code], len(places)))
    order = list(range(n - 1)) if isinstance(feature, BinnedFeature) else order
    means = None
    if outcomes.is_regression:
        statistics = fit.model.tree.target.tally(outcomes, codes, n, 1)[[*order, -1]]
        means = np.where(statistics[:, 0], statistics[:, 1], np.nan)
    labels = tuple(text.labels[i] for i in order)
    return ClassCounts(labels, counts[order], counts[-1], outcomes.tally(codes, n)[order], means)


def branch_counts(fit: TrainingResult, table: Table, feature: Feature) -> ClassCounts:
    """The class counts of each bin or group, in their order if they have one, or else largest first."""
    return _counts(fit, table, feature, feature.values if feature.is_ordered else ())


def value_counts(fit: TrainingResult, table: Table, feature: Feature) -> ClassCounts:
    """The class counts of each value before grouping, in the column's order or else commonest first."""
    order = tuple(map(clean, spec_for(fit.recipe, feature.name).order))
    return _counts(fit, table, CategoryFeature(feature.name, fill=feature.fill), order)


def missing_counts(fit: TrainingResult, name: str) -> Numbers:
    """The class counts of the training rows that lack a feature's value even after its fill."""
    names = [feature.name for feature in fit.model.features]
    codes = fit.dataset.data.codes
    n_colours = len(fit.model.coloured.values)
    if name not in names:
        return np.zeros(n_colours)
    lacks = codes.of(column := names.index(name)) == codes.n_values[column]
    return np.bincount(fit.coloured_rows[lacks], fit.dataset.outcomes.row_weights[lacks], n_colours)


def missing_note(fit: TrainingResult, table: Table, name: str) -> Message:
    lacks = is_missing(table.columns[name])
    return msg(
        "Before any filling, {count} of the table's {rows} lack this value, and {trained} of the {training}.",
        count=int(lacks.sum()),
        rows=rows_phrase(table.n_rows),
        trained=int(lacks[fit.dataset.rows].sum()),
        training=fit.rows_phrase,
    )


def counts_table(
    found: ClassCounts, feature: Feature, most: int, positive: int | None = None
) -> pd.DataFrame:
    """A table of label, rows and each class's share. Columns go by position, as a class may have any name."""
    labels = [feature.condition(label).label() for label in found.labels[:most]]
    counts = found.counts[:most]
    if found.missing.any():
        labels = [*labels, msg("(missing)")]
        counts = np.vstack([counts, found.missing])
    rows = counts.sum(axis=1)
    shown = [*range(min(most, len(found.labels))), -1][: len(labels)]
    means = {} if found.means is None else {"mean": found.means[shown]}
    if positive is not None and counts.shape[1] == 2:
        means["woe"] = weights_of_evidence(np.vstack([found.counts, found.missing]), positive)[shown]
    shares = counts / np.where(rows, rows, np.nan)[:, None]
    return pd.DataFrame(
        {
            "label": labels,
            "rows": np.rint(rows).astype(int),
            **means,
            **{str(k): shares[:, k] for k in range(counts.shape[1])},
        }
    )


def root_scores(dataset: Dataset, params: TreeParams | None = None) -> pd.DataFrame:
    """Each feature's gain on the training rows; a number at its best threshold.

    It is plain information gain, with its ratio, unless the algorithm splits two ways.
    """
    splits_in_two = params is not None and ALGORITHMS[params.algorithm].splits_in_two
    rules = split_rules(params if params and splits_in_two else TreeParams(algorithm="id3"))._replace(
        min_leaf=0.0
    )
    scores = splitter_for(dataset, rules).scores_at(root_node(dataset, dataset.outcomes.by_class)).scores
    ratio = {} if splits_in_two else {"ratio": scores.ratio}
    return pd.DataFrame({"gain": scores.gain, **ratio}, [feature.name for feature in dataset.features])


def gains_at_root(fit: TrainingResult, cache: StageCache = NO_CACHE) -> pd.DataFrame:
    return cache.run(root_scores, fit.dataset, fit.recipe.tree.only("algorithm", "criterion"))


def column_scores(fit: TrainingResult, cache: StageCache = NO_CACHE) -> pd.DataFrame:
    """Each column's gain and, for two classes, its information value."""
    scores = gains_at_root(fit, cache)[["gain"]]
    return scores.join(cache.run(information_values, fit.dataset)) if len(fit.model.classes) == 2 else scores


def column_facts(table: Table) -> pd.DataFrame:
    facts = []
    for name, column in table.columns.items():
        missing = is_missing(column)
        cells = column.codes if isinstance(column, Categorical) else column
        facts.append((name, type_of(table, name).name, len(pd.unique(cells[~missing])), int(missing.sum())))
    return pd.DataFrame(facts, columns=["column", "type", "distinct", "missing"])
