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

# Every subset of up to this many values is listed, even where an order makes it needless to try them all.
_LISTED_IN_FULL = 6
_MOST_LINES = 200


class Subsets(NamedTuple):
    table: pd.DataFrame  # from the best down
    method: Message  # says which subsets were tried


def _leading_subsets(key: Floats) -> list[list[int]]:
    """Order the values by a key, and list the first one, the first two, and so on, skipping some if many."""
    order = np.argsort(key, kind="stable").tolist()
    stride = 1 + len(order) // _MOST_LINES
    return [sorted(order[:size]) for size in range(1, len(order), stride)]


def _subsets_of_ordered(n_values: int, has_missing: bool) -> tuple[list[list[int]], Message]:
    """List the subsets to try for an ordered category, with a sentence on the method.

    With `has_missing`, the last value stands for the missing ones, and is tried on either side.
    """
    subsets = [list(range(size)) for size in range(1, n_values)]
    if has_missing:
        subsets += [[*subset, n_values - 1] for subset in subsets[:-1]]
    return subsets, msg("The values have an order, so only neighbours are joined.")


def _subsets_of_unordered(statistics: Floats, target: Target) -> tuple[list[list[int]], Message]:
    """List the subsets to try for a category without an order, with a sentence on the method.

    `statistics` has a line for each value, and a subset is a list of those lines.
    """
    n_values = len(statistics)
    totals = statistics.sum(axis=0)
    one_order_suffices = target.is_regression or np.count_nonzero(totals) <= 2
    if n_values <= (_LISTED_IN_FULL if one_order_suffices else EXACT_SUBSETS):
        every = [
            list(subset)
            for size in range(1, n_values // 2 + 1)
            for subset in combinations(range(n_values), size)
        ]
        method = plural(
            "There is {count} way to make two subsets.",
            "There are {count} ways to make two subsets.",
            2 ** (n_values - 1) - 1,
        )
        # Of two halves of equal size, only the one with the first value is listed.
        return [subset for subset in every if 2 * len(subset) < n_values or 0 in subset], method
    if target.is_regression:
        return _leading_subsets(statistics[:, 1]), msg(
            "The values were ordered by their mean. The best subsets are always the two ends of that order."
        )
    # A class is common if it has at least the mean weight of the classes that are present.
    common_classes = np.flatnonzero(totals * np.count_nonzero(totals) >= totals.sum() - TIE)
    n_orders = 1 if one_order_suffices else ORDERS_TRIED
    tried = []
    for label in common_classes[:n_orders]:
        tried += _leading_subsets(statistics[:, label] / statistics.sum(axis=1))
    if one_order_suffices:
        return tried, msg(
            "The values were ordered by one class's share. For two classes, "
            "the best subsets are always the two ends of that order."
        )
    return tried, msg(
        "There are too many subsets to try, so the values were ordered by the share of each "
        "common class in turn."
    )


def subsets_tried(working: NodeExplanation, column: int) -> Subsets:
    """Score the ways to split a category in two at a node, leaving out those below the minimum leaf."""
    feature = working.model.features[column]
    target = working.tree.target
    codes = working.fit.dataset.data.codes.of(column)[working.rows.rows].astype(np.int64)
    n_values = len(feature.values)
    keeps_missing = working.fit.dataset.data.codes.keeps_missing[column]
    statistics = working.tally(codes, n_values + 1)  # The last line is that of the missing values.
    if not keeps_missing:
        statistics = statistics[:n_values]
    present = np.flatnonzero(target.weight(statistics))
    statistics = statistics[present]
    if feature.is_ordered:
        tried, method = _subsets_of_ordered(len(present), has_missing=n_values in present)
    else:
        tried, method = _subsets_of_unordered(statistics, target)
    lines = []
    for subset in dict.fromkeys(map(tuple, tried)):
        inside = np.isin(np.arange(len(present)), subset)
        sides = np.array([target.pooled(statistics[inside]), target.pooled(statistics[~inside])])
        after = float(target.weighted_impurity(sides).sum())
        weights = target.weight(sides)
        before = target.weighted_impurity(target.pooled(statistics)[None])[0]
        gain = (before - after) / working.tree.weight[working.node]
        if weights.min() >= working.splitter.rules.min_leaf - TIE:
            members = tuple(
                feature.condition(feature.values[code]) for code in present[inside] if code < n_values
            )
            known = OneOf(members) if members else None
            condition = OrMissing(known) if n_values in present[inside] else OneOf(members)
            lines.append((condition.label(), after / weights.sum(), max(gain, 0.0)))
    table = pd.DataFrame(lines, columns=["subset", "impurity after", "gain"])
    return Subsets(table.sort_values("gain", ascending=False, kind="stable").head(_MOST_LINES), method)
