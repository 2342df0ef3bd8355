"""The leaves as segments: who is in each, how many, at what rate, and whether that holds on the test rows."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gainly.core.evaluation.scored import NumberPredictions, Scored
from gainly.core.evaluation.uncertainty import Z_95, critical_t, wilson_interval
from gainly.core.explain.rules import Rules
from gainly.core.i18n.messages import Message, msg
from gainly.core.kernels.route import Tally
from gainly.core.models.fitted import FittedModel
from gainly.core.models.routes import route_table
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import CART_TIE, EPSILON, TIE

# The answers to "Does this segment hold up on the test rows?"
HOLDS = msg("yes")
FAILS = msg("no")
TOO_FEW = msg("too few rows")
_FEWEST_TEST_ROWS = 5  # A leaf with fewer effective test rows gets the verdict TOO_FEW.
# A leaf's rate or mean must move by more than both of these to matter.
_NOTABLE_MOVE = 0.2  # of a leaf's distance from the overall figure
_LEAST_MOVE = 0.05  # of the standard deviation of all rows
# The places in a regression node's statistics, after its weight
_MEAN = 1
_SQUARED_ERROR = 2


@dataclass(frozen=True, eq=False)
class Segments:
    """A tree's leaves as a table of segments, from the highest rate or mean down.

    The table's column `leaf` is the node's position in the model file.
    """

    model: FittedModel
    table: pd.DataFrame
    label: int | None  # the class whose rate is given; None for a mean, or for each leaf's own class
    test: Scored | None  # None unless this very tree made the predictions
    labels: Ints  # for each line, the class whose rate it gives
    overall: Floats  # for each line, that class's rate, or the mean, over all the training rows
    spread: Floats  # for each line, the standard deviation of one training row around `overall`
    in_test: "Observed | None"  # the test rows' figures, in the order of the table

    @property
    def value(self) -> str:
        """The name of the table's column that holds the rate or the mean."""
        return "mean" if self.model.is_regression else "rate"

    @property
    def why_no_gains(self) -> Message:
        """The sentence to show in place of the gains curve when `gains` gives None."""
        if self.model.is_regression:
            return msg("The target has values below zero, so its shares cannot be added up.")
        return msg("Choose a class of interest to see how much of it the best segments hold.")

    def in_training(self, n_rows: float) -> "Observed":
        """The training figures, as if all the leaves together held this many independent rows."""
        rows = self.table["rows"].to_numpy(float)
        values = self.table[self.value].to_numpy()
        if self.model.is_regression:
            variance = self.model.tree.statistics[self.table["leaf"], _SQUARED_ERROR] / rows
        else:
            variance = values * (1 - values)
        spread = np.sqrt(np.maximum(variance, 0))
        effective_rows = rows / rows.sum() * n_rows
        return Observed(rows, values, spread, effective_rows, self.overall)

    def gains(self, prefix: str = "") -> tuple[Floats, Floats] | None:
        """The cumulative gains curve: segment by segment, the share of the rows and of the target so far.

        The target is the class of interest, or the total of a number. `prefix` is "" for the training rows
        and "test_" for the test rows. Where the shares cannot be added up, give None.
        """
        rows = self.table[f"{prefix}rows"].to_numpy()
        amounts = rows * np.nan_to_num(self.table[prefix + self.value].to_numpy())
        mixes_classes = self.label is None and not self.model.is_regression
        if amounts.min() < 0 or not amounts.sum() or mixes_classes:
            return None
        return np.append(0, rows.cumsum() / rows.sum()), np.append(0, amounts.cumsum() / amounts.sum())


def arrivals(model: FittedModel, test: Scored, groups: Ints, amounts: Floats) -> Floats:
    """Send the test rows down the tree, and sum their `amounts` by node and group, as (nodes, groups)."""
    return route_table(model, test.table, test.rows, Tally(groups, amounts)).arrivals


class Observed(NamedTuple):
    """What some rows show at each leaf. Every field has one entry per leaf."""

    rows: Floats  # their weight
    values: Floats  # the rate or the mean
    spread: Floats  # the standard deviation of one row
    effective_rows: Floats  # how many independent rows they are worth
    overall: Floats  # the same rate or mean over the rows of all the leaves

    def interval(self, is_rate: bool, z: float = Z_95) -> tuple[Floats, Floats]:
        """Each leaf's confidence interval: Wilson's for a rate, and Student's for a mean."""
        n = np.where(self.rows > EPSILON, self.effective_rows, math.nan)
        if is_rate:
            return wilson_interval(self.values, n, z)
        margin = critical_t(z, n - 1) * self.spread / np.sqrt(np.where(n > 1, n - 1, math.nan))
        return self.values - margin, self.values + margin


def observed_at_leaves(model: FittedModel, test: Scored, leaves: Ints, labels: Ints) -> Observed:
    """Measure some scored rows at each leaf: their mean, or the rate of the leaf's class in `labels`."""
    weights = test.row_weights
    one_group = np.zeros_like(test.rows)
    ends = test.ends_in(model)
    if isinstance(test, NumberPredictions):
        rows = arrivals(model, test, one_group, weights)[leaves].sum(axis=1)
        divisor = np.where(rows > EPSILON, rows, math.nan)
        mean = np.average(test.actual, weights=weights)
        outcomes = test.actual
        deviations = test.actual - mean
        mean_deviation = arrivals(model, test, one_group, weights * deviations)[leaves, 0] / divisor
        mean_square = arrivals(model, test, one_group, weights * deviations**2)[leaves, 0] / divisor
        values = mean + mean_deviation
        variance = mean_square - mean_deviation**2
        overall = np.full(len(rows), mean)
    else:
        # A row of a class that training never saw counts among a leaf's rows, but for none of its classes.
        is_known = test.actual < len(model.classes)
        by_class = arrivals(model, test, np.where(is_known, test.actual, 0), np.where(is_known, weights, 0))
        of_any_class = by_class if np.all(is_known) else arrivals(model, test, one_group, weights)
        rows = of_any_class[leaves].sum(axis=1)
        divisor = np.where(rows > EPSILON, rows, math.nan)
        label_at = np.zeros(len(model.tree), np.int64)
        label_at[leaves] = labels
        values = by_class[leaves, labels] / divisor
        outcomes = test.actual == label_at[ends]
        variance = values * (1 - values)
        overall = by_class[0, labels] / test.total
    effective_rows_per_weight = (
        test.sample.effective_rows_by_cell(outcomes, ends, leaves) * test.sample.weights.sum() / weights.sum()
    )
    return Observed(rows, values, np.sqrt(np.maximum(variance, 0)), rows * effective_rows_per_weight, overall)


def _lift(values: Floats, overall: Floats) -> Floats:
    return values / np.where(overall > 0, overall, math.nan)


def is_notable(new: Floats, old: Floats, overall: Floats, spread: Floats) -> Flags:
    """Whether each leaf's rate or mean has moved from `old` to `new` by enough to matter, up or down."""
    least = np.maximum(_NOTABLE_MOVE * np.abs(old - overall), _LEAST_MOVE * spread)
    rounding = CART_TIE * np.abs(old)
    return np.asarray(np.abs(new - old) > least + rounding)


def _verdicts(
    in_test: Observed, interval: tuple[Floats, Floats], values: Floats, overall: Floats, spread: Floats
) -> list[Message]:
    """Say for each leaf whether its training figure in `values` holds up on the test rows."""
    low, high = interval
    is_outside_interval = (high < values - TIE * spread) | (low > values + TIE * spread)
    failing = is_outside_interval & is_notable(in_test.values, values, overall, spread)
    too_small = in_test.effective_rows < _FEWEST_TEST_ROWS - EPSILON
    verdicts = []
    for is_too_small, fails in zip(too_small.tolist(), failing.tolist(), strict=True):
        if is_too_small:
            verdicts.append(TOO_FEW)
        elif fails:
            verdicts.append(FAILS)
        else:
            verdicts.append(HOLDS)
    return verdicts


def _sorted_table(columns: dict[str, Any], figure: str) -> pd.DataFrame:
    """Make the table, from the highest rate or mean down. Counts of rows become integers if all are whole."""
    table = pd.DataFrame(columns).sort_values(
        [figure, "rows"], ascending=False, kind="stable", ignore_index=True
    )
    for counted in {"rows", "test_rows"} & set(table):
        if np.allclose(table[counted], table[counted].round(), rtol=0, atol=EPSILON):
            table[counted] = table[counted].round().astype(np.int64)
    return table


def segments(model: FittedModel, test: Scored | None = None, *, in_full: bool = False) -> Segments:
    """Describe each leaf that holds training rows as a segment, and check it on the test rows, if any.

    A row that is shared among branches counts by its parts. With `in_full`, rules list every value.
    """
    tree = model.tree
    statistics = model.unweighted_statistics
    label = model.positive
    weights = tree.target.weight(statistics)
    nodes = np.array([node for node, _ in tree.depth_first()])
    leaves = nodes[(tree.stop[nodes] != 0) & (tree.weight[nodes] >= EPSILON)]
    if model.is_regression:
        figure = "mean"
        labels = np.zeros_like(leaves)
        values = statistics[leaves, _MEAN]
        overall = np.full(len(leaves), statistics[0, _MEAN])
        spread = np.full(len(leaves), math.sqrt(statistics[0, _SQUARED_ERROR] / weights[0]))
    else:
        figure = "rate"
        labels = tree.prediction[leaves] if label is None else np.full(len(leaves), label)
        values = statistics[leaves, labels] / weights[leaves]
        overall = statistics[0, labels] / weights[0]
        spread = np.sqrt(np.maximum(overall * (1 - overall), 0))

    columns: dict[str, Any] = {
        "leaf": leaves,
        "segment": list(map(Rules(model, in_full).in_plain_words, leaves.tolist())),
    }
    if not model.is_regression:
        columns["prediction"] = list(map(cache(model.verdict), tree.prediction[leaves].tolist()))
    columns |= {
        "rows": weights[leaves],
        "share": weights[leaves] / weights[0],
        figure: values,
        "lift": _lift(values, overall),
    }

    in_test = None
    is_same_tree = test is not None and len(test.folds) == 1 and test.folds[0].model is model
    if test is not None and is_same_tree:  # The folds of a cross-validation have other trees.
        in_test = observed_at_leaves(model, test, leaves, labels)
        low, high = in_test.interval(is_rate=not model.is_regression)
        columns |= {
            "test_rows": in_test.rows,
            "test_share": in_test.rows / test.total,
            f"test_{figure}": in_test.values,
            "test_low": low,
            "test_high": high,
            "test_lift": _lift(in_test.values, in_test.overall),
            "holds_up": _verdicts(in_test, (low, high), values, overall, spread),
        }

    table = _sorted_table(columns, figure)
    order = pd.Index(leaves).get_indexer(pd.Index(table["leaf"]))
    return Segments(
        model,
        table,
        label,
        test if is_same_tree else None,
        labels[order],
        overall[order],
        spread[order],
        Observed._make(part[order] for part in in_test) if in_test else None,
    )
