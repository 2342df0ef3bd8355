"""How the classes of the training rows spread over one column: per value and per bin."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.learners.splitter import root_node, split_rules, splitter_for
from gainly.core.learners.training import TrainingResult
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.features import BinnedFeature, CategoryFeature, Feature
from gainly.core.preparing.information import class_counts
from gainly.core.reading.column_types import type_of
from gainly.core.reading.table import Categorical, Table, is_missing
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.parameters import TreeParams
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.messages import msg


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """Under regression, the classes are the ranges of the target that colours stand for."""

    labels: tuple[str, ...]
    counts: Numbers  # (labels, C)
    missing: Numbers  # (C,)
    for_grouping: Numbers  # (labels, ...) as `Outcomes.tally` gives it
    means: Floats | None  # (labels + 1,) under regression, the last for the missing values


def _counts(fit: TrainingResult, table: Table, feature: Feature, keeps_order: bool) -> ClassCounts:
    outcomes, text = fit.dataset.outcomes, feature.labels(table.columns[feature.name][fit.dataset.rows])
    n, n_colours = len(text.labels) + 1, len(fit.model.coloured.values)
    limits.VALUE_CLASS_PAIRS.check(n * n_colours, column=feature.name)
    codes = text.codes.astype(np.int64) % n  # The missing values come last.
    counts = class_counts(codes, n, fit.coloured_rows, n_colours, outcomes.weights)
    sizes = counts[:-1].sum(axis=1)
    order = np.arange(n - 1) if keeps_order else np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    means = None
    if outcomes.by_variance:
        statistics = fit.model.tree.target.tally(outcomes, codes, n, 1)[[*order, -1]]
        means = np.where(statistics[:, 0], statistics[:, 1], np.nan)
    labels = tuple(text.labels[i] for i in order)
    return ClassCounts(labels, counts[order], counts[-1], outcomes.tally(codes, n)[order], means)


def branch_counts(fit: TrainingResult, table: Table, feature: Feature) -> ClassCounts:
    """Per bin, in order, or per group, from the largest down."""
    return _counts(fit, table, feature, isinstance(feature, BinnedFeature))


def value_counts(fit: TrainingResult, table: Table, feature: Feature) -> ClassCounts:
    """Per value of a category before grouping, from the commonest down."""
    return branch_counts(fit, table, CategoryFeature(feature.name, fill=feature.fill))


def counts_table(found: ClassCounts, feature: Feature, most: int) -> pd.DataFrame:
    """Columns go by position, since a class may be called anything: label, rows, then each class's share."""
    labels, counts = [feature.condition(label).label() for label in found.labels[:most]], found.counts[:most]
    if found.missing.any():
        labels, counts = [*labels, msg("(missing)")], np.vstack([counts, found.missing])
    rows, shown = counts.sum(axis=1), [*range(min(most, len(found.labels))), -1][: len(labels)]
    means = {} if found.means is None else {"mean": found.means[shown]}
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
    is_two_way = params is not None and ALGORITHMS[params.algorithm].is_two_way
    rules = split_rules(params if params and is_two_way else TreeParams(algorithm="id3"))._replace(
        min_leaf=0.0
    )
    rows = np.argsort(dataset.data.classes.astype(np.int16), kind="stable")
    scores = splitter_for(dataset, rules).scores_at(root_node(dataset, rows)).scores
    ratio = {} if is_two_way else {"ratio": scores.ratio}
    return pd.DataFrame({"gain": scores.gain, **ratio}, [feature.name for feature in dataset.features])


def gains_at_root(fit: TrainingResult, cache: StageCache = NO_CACHE) -> pd.DataFrame:
    return cache.run(root_scores, fit.dataset, fit.recipe.tree.only("algorithm", "criterion"))


def column_facts(table: Table) -> pd.DataFrame:
    facts = []
    for name, column in table.columns.items():
        missing = is_missing(column)
        cells = column.codes if isinstance(column, Categorical) else column
        facts.append((name, type_of(column).name, len(pd.unique(cells[~missing])), int(missing.sum())))
    return pd.DataFrame(facts, columns=["column", "type", "distinct", "missing"])
