"""How the classes of the training rows spread over one column: per value and per bin."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.learners.splitter import Splitter, single_node, split_rules
from gainly.core.learners.training import TrainingResult
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.features import BinnedFeature, CategoryFeature, Feature
from gainly.core.preparing.information import class_counts
from gainly.core.reading.column_types import type_of
from gainly.core.reading.table import Categorical, Table, is_missing
from gainly.core.recipe.parameters import TreeParams
from gainly.core.support import limits
from gainly.core.support.arrays import Ints
from gainly.core.support.messages import msg

_PLAIN = split_rules(TreeParams(algorithm="id3", min_leaf=0))


@dataclass(frozen=True, eq=False)
class ClassCounts:
    labels: tuple[str, ...]
    counts: Ints  # (labels, C)
    missing: Ints  # (C,)


def _counts(fit: TrainingResult, table: Table, feature: Feature) -> ClassCounts:
    data, text = fit.dataset.data, feature.labels(table.columns[feature.name][fit.dataset.rows])
    limits.VALUE_CLASS_PAIRS.check(len(text.labels) * data.n_classes, column=feature.name)
    counts = class_counts(text.codes.astype(np.int64) + 1, len(text.labels) + 1, data.classes, data.n_classes)
    return ClassCounts(text.labels, counts[1:], counts[0])


def _commonest_first(found: ClassCounts) -> ClassCounts:
    order = [i for i in np.argsort(-found.counts.sum(axis=1), kind="stable") if found.counts[i].any()]
    return ClassCounts(tuple(found.labels[i] for i in order), found.counts[order], found.missing)


def branch_counts(fit: TrainingResult, table: Table, feature: Feature) -> ClassCounts:
    """Per bin, in order, or per group, from the largest down."""
    found = _counts(fit, table, feature)
    return found if isinstance(feature, BinnedFeature) else _commonest_first(found)


def value_counts(fit: TrainingResult, table: Table, feature: Feature) -> ClassCounts:
    """Per value of a category before grouping, from the commonest down."""
    return branch_counts(fit, table, CategoryFeature(feature.name, fill=feature.fill))


def counts_table(found: ClassCounts, feature: Feature, most: int) -> pd.DataFrame:
    """Columns go by position, since a class may be called anything: label, rows, then each class's share."""
    labels, counts = [feature.condition(label).label() for label in found.labels[:most]], found.counts[:most]
    if found.missing.any():
        labels, counts = [*labels, msg("(missing)")], np.vstack([counts, found.missing])
    rows = counts.sum(axis=1)
    shares = counts / np.where(rows, rows, np.nan)[:, None]
    return pd.DataFrame(
        {"label": labels, "rows": rows, **{str(k): shares[:, k] for k in range(counts.shape[1])}}
    )


def root_scores(dataset: Dataset) -> pd.DataFrame:
    """Each feature's plain gain and gain ratio on the training rows; a number at its best threshold."""
    rows = np.argsort(dataset.data.classes.astype(np.int16), kind="stable")
    scores = Splitter(dataset, _PLAIN).scores_at(single_node(rows)).scores
    return pd.DataFrame(
        {"gain": scores.gain, "ratio": scores.ratio}, [feature.name for feature in dataset.features]
    )


def column_facts(table: Table) -> pd.DataFrame:
    facts = []
    for name, column in table.columns.items():
        missing = is_missing(column)
        cells = column.codes if isinstance(column, Categorical) else column
        facts.append((name, type_of(column).name, len(pd.unique(cells[~missing])), int(missing.sum())))
    return pd.DataFrame(facts, columns=["column", "type", "distinct", "missing"])
