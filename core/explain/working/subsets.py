"""The subsets of a category that a two-way split weighs at a node, each with its score."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainly.core.explain.working.node import NodeExplanation
from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.kernels.growing.categories import EXACT_SUBSETS, ORDERS_TRIED
from gainly.core.models.targets import Target
from gainly.core.recipe.conditions import OneOf, OrMissing
from gainly.core.support.arrays import Floats
from gainly.core.support.tolerances import TIE

_LISTED_IN_FULL = 6  # values, even where an order makes it needless to try every subset
_MOST_LINES = 200


class Subsets(NamedTuple):
    table: pd.DataFrame  # from the best down
    method: Message


def _by_order(key: Floats) -> list[list[int]]:
    order = np.argsort(key, kind="stable").tolist()
    return [sorted(order[:size]) for size in range(1, len(order), 1 + len(order) // _MOST_LINES)]


def _neighbours(n: int, has_missing: bool) -> tuple[list[list[int]], Message]:
    lower = [list(range(size)) for size in range(1, n)]
    method = msg("The values have an order, so only neighbours are joined.")
    return lower + [[*some, n - 1] for some in lower[:-1] if has_missing], method


def _tried(statistics: Floats, target: Target) -> tuple[list[list[int]], Message]:
    n = len(statistics)
    totals = statistics.sum(axis=0)
    is_ordered = target.is_regression or np.count_nonzero(totals) <= 2
    if n <= (_LISTED_IN_FULL if is_ordered else EXACT_SUBSETS):
        every = [list(some) for size in range(1, n // 2 + 1) for some in combinations(range(n), size)]
        method = plural(
            "There is {count} way to make two subsets.",
            "There are {count} ways to make two subsets.",
            2 ** (n - 1) - 1,
        )
        return [some for some in every if 2 * len(some) < n or 0 in some], method
    if target.is_regression:
        return _by_order(statistics[:, 1]), msg(
            "The values were ordered by their mean. The best subsets are always the two ends of that order."
        )
    common = np.flatnonzero(totals * np.count_nonzero(totals) >= totals.sum() - TIE)[
        : 1 if is_ordered else ORDERS_TRIED
    ]
    tried = [some for k in common for some in _by_order(statistics[:, k] / statistics.sum(axis=1))]
    if is_ordered:
        return tried, msg(
            "The values were ordered by one class's share. For two classes, "
            "the best subsets are always the two ends of that order."
        )
    return tried, msg(
        "There are too many subsets to try, so the values were ordered by the share of each "
        "common class in turn."
    )


def subsets_tried(working: NodeExplanation, column: int) -> Subsets:
    feature = working.model.features[column]
    target = working.tree.target
    codes = working.fit.dataset.data.codes.of(column)[working.rows.rows].astype(np.int64)
    n_values = len(feature.values)
    keeps_missing = working.fit.dataset.data.codes.keeps_missing[column]
    statistics = working.tally(codes, n_values + 1)[: n_values + int(keeps_missing)]
    present = np.flatnonzero(target.weight(statistics))
    statistics = statistics[present]
    lines = []
    tried, method = (
        _neighbours(len(present), n_values in present) if feature.is_ordered else _tried(statistics, target)
    )
    for some in dict.fromkeys(map(tuple, tried)):
        inside = np.isin(np.arange(len(present)), some)
        sides = np.array([target.pooled(statistics[inside]), target.pooled(statistics[~inside])])
        after = float(target.weighted_impurity(sides).sum())
        weights = target.weight(sides)
        gain = (target.weighted_impurity(target.pooled(statistics)[None])[0] - after) / working.tree.weight[
            working.node
        ]
        if weights.min() >= working.splitter.rules.min_leaf - TIE:
            members = tuple(
                feature.condition(feature.values[code]) for code in present[inside] if code < n_values
            )
            known = OneOf(members) if members else None
            condition = OrMissing(known) if n_values in present[inside] else OneOf(members)
            lines.append((condition.label(), after / weights.sum(), max(gain, 0.0)))
    table = pd.DataFrame(lines, columns=["subset", "impurity after", "gain"])
    return Subsets(table.sort_values("gain", ascending=False, kind="stable").head(_MOST_LINES), method)
