"""The leaves as segments: who is in each, how many, at what rate, and whether that holds on the test rows."""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainly.core.evaluation.scored import NumberPredictions, Scored
from gainly.core.evaluation.uncertainty import Z_95, t_of, wilson_interval
from gainly.core.explain.rules import Rules
from gainly.core.i18n.messages import Message, msg, rows_phrase, sentences
from gainly.core.kernels.route import Tally
from gainly.core.models.fitted import FittedModel
from gainly.core.models.routes import route_table
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import CART_TIE, EPSILON, TIE

HOLDS = msg("yes")
FAILS = msg("no")
TOO_FEW = msg("too few rows")
_FEWEST_TEST_ROWS = 5
_NOTABLE_MOVE = 0.2  # of a leaf's distance from the overall figure
_LEAST_MOVE = 0.05  # of the standard deviation of all rows


@dataclass(frozen=True, eq=False)
class Segments:
    """The leaves, from the highest rate or mean down. `leaf` is the node's position in the model file."""

    model: FittedModel
    table: pd.DataFrame
    label: int | None  # the class whose rate is given; None for a mean, or for each leaf's own class
    test: Scored | None
    labels: Ints  # for each line, the class whose rate it gives
    overall: Floats  # the same figure of all the training rows...
    spread: Floats  # ...and its standard deviation
    in_test: "Observed | None"

    @property
    def value(self) -> str:
        """The name of the table's column that holds the rate or the mean."""
        return "mean" if self.model.is_regression else "rate"

    @property
    def description(self) -> Message:
        model = self.model
        rows = rows_phrase(self.table["rows"].sum())
        if model.is_regression:
            what = msg("The mean is that of {column:q}.", column=model.target.name)
        elif self.label is None:
            what = msg("The rate is the share of a segment's rows that have its predicted class.")
        else:
            what = msg(
                "The rate is the share of a segment's rows that are {label:q}.", label=model.shown(self.label)
            )
        lift = msg("Lift says how many times the overall figure that is.")
        training = msg("Each leaf is a segment of the {rows} that the tree was grown on.", rows=rows)
        if self.test is None:
            return sentences(training, what, lift)
        tested = msg(
            "The test figures count {rows}, with a 95% interval. A segment does not hold up if its figure "
            "rises or falls by over a fifth of its distance from the overall one, "
            "and by more than chance explains.",
            rows=self.test.source,
        )
        return sentences(training, what, lift, tested)

    @property
    def why_no_gains(self) -> Message:
        if self.model.is_regression:
            return msg("The target has values below zero, so its shares cannot be added up.")
        return msg("Choose a class of interest to see how much of it the best segments hold.")

    def in_training(self, n_rows: float) -> "Observed":
        """The training figures, as if all the leaves together held this many independent rows."""
        rows = self.table["rows"].to_numpy(float)
        values = self.table[self.value].to_numpy()
        statistics = self.model.tree.statistics
        variance = (
            statistics[self.table["leaf"], 2] / rows if self.model.is_regression else values * (1 - values)
        )
        return Observed(
            rows, values, np.sqrt(np.maximum(variance, 0)), rows / rows.sum() * n_rows, self.overall
        )

    def gains(self, prefix: str = "") -> tuple[Floats, Floats] | None:
        """Segment by segment, the share of the rows and the share of the class or the total so far."""
        rows = self.table[f"{prefix}rows"].to_numpy()
        amounts = rows * np.nan_to_num(self.table[prefix + self.value].to_numpy())
        if amounts.min() < 0 or not amounts.sum() or (self.label is None and not self.model.is_regression):
            return None
        return np.append(0, rows.cumsum() / rows.sum()), np.append(0, amounts.cumsum() / amounts.sum())


def _arrivals(model: FittedModel, test: Scored, groups: Ints, amounts: Floats) -> Floats:
    return route_table(model, test.table, test.rows, Tally(groups, amounts)).arrivals


class Observed(NamedTuple):
    """What some new rows show at each leaf."""

    rows: Floats  # their weight
    values: Floats  # the rate or the mean
    spread: Floats  # the standard deviation of one row
    effective_rows: Floats
    overall: Floats

    def interval(self, is_rate: bool, z: float = Z_95) -> tuple[Floats, Floats]:
        n = np.where(self.rows > EPSILON, self.effective_rows, math.nan)
        if is_rate:
            return wilson_interval(self.values, n, z)
        reach = t_of(z, n - 1) * self.spread / np.sqrt(np.where(n > 1, n - 1, math.nan))
        return self.values - reach, self.values + reach


def observed(model: FittedModel, test: Scored, leaves: Ints, labels: Ints) -> Observed:
    weights = test.row_weights
    zeros = np.zeros_like(test.rows)
    ends = test.ends_in(model)
    is_known = isinstance(test, NumberPredictions) or test.actual < len(model.classes)
    groups = zeros if isinstance(test, NumberPredictions) else test.actual * is_known
    by_class = _arrivals(model, test, groups, weights * is_known)
    rows = (by_class if np.all(is_known) else _arrivals(model, test, zeros, weights))[leaves].sum(axis=1)
    divisor = np.where(rows > EPSILON, rows, math.nan)
    if isinstance(test, NumberPredictions):
        mean = np.average(test.actual, weights=weights)
        outcomes = test.actual
        distance, square = (
            _arrivals(model, test, zeros, weights * (test.actual - mean) ** power)[leaves, 0] / divisor
            for power in (1, 2)
        )
        values = mean + distance
        variance = square - distance**2
        overall = np.full(len(rows), mean)
    else:
        label_at = np.zeros(len(model.tree), np.int64)
        label_at[leaves] = labels
        values = by_class[leaves, labels] / divisor
        outcomes = test.actual == label_at[ends]
        variance = values * (1 - values)
        overall = by_class[0, labels] / test.total
    per_weight = (
        test.sample.effective_rows_by_cell(outcomes, ends, leaves) * test.sample.weights.sum() / weights.sum()
    )
    return Observed(rows, values, np.sqrt(np.maximum(variance, 0)), rows * per_weight, overall)


def _lift(values: Floats, overall: Floats) -> Floats:
    return values / np.where(overall > 0, overall, math.nan)


def is_notable(new: Floats, old: Floats, overall: Floats, spread: Floats) -> Flags:
    """Whether a leaf's figure has moved enough to matter, up or down."""
    least = np.maximum(_NOTABLE_MOVE * np.abs(old - overall), _LEAST_MOVE * spread)
    rounding = CART_TIE * np.abs(old)
    return np.asarray(np.abs(new - old) > least + rounding)


def segments(model: FittedModel, test: Scored | None = None, *, in_full: bool = False) -> Segments:
    """Describe each leaf. A shared-out row counts by its parts. `in_full` lists every value, however many."""
    tree = model.tree
    statistics = model.unweighted_statistics
    label = model.positive
    leaves = np.array([node for node, _ in tree.depth_first()])
    weights = tree.target.weight(statistics)
    leaves = leaves[(tree.stop[leaves] != 0) & (tree.weight[leaves] >= EPSILON)]
    if model.is_regression:
        key = "mean"
        labels = np.zeros_like(leaves)
        values = statistics[leaves, 1]
        overall = np.full(len(leaves), statistics[0, 1])
        spread = np.full(len(leaves), math.sqrt(statistics[0, 2] / weights[0]))
    else:
        key = "rate"
        labels = tree.prediction[leaves] if label is None else np.full(len(leaves), label)
        values = statistics[leaves, labels] / weights[leaves]
        overall = statistics[0, labels] / weights[0]
        spread = np.sqrt(np.maximum(overall * (1 - overall), 0))
    columns = {
        "leaf": leaves,
        "segment": list(map(Rules(model, in_full).in_plain_words, leaves.tolist())),
        **(
            {}
            if model.is_regression
            else {"prediction": list(map(cache(model.shown), tree.prediction[leaves].tolist()))}
        ),
        "rows": weights[leaves],
        "share": weights[leaves] / weights[0],
        key: values,
        "lift": _lift(values, overall),
    }
    new = None
    is_same_tree = test is not None and len(test.folds) == 1 and test.folds[0].model is model
    if test is not None and is_same_tree:  # The folds of a cross-validation have other trees.
        new = observed(model, test, leaves, labels)
        rows = new.rows
        tested = new.values
        tested_overall = new.overall
        low, high = new.interval(key == "rate")
        fails = ((high < values - TIE * spread) | (low > values + TIE * spread)) & is_notable(
            tested, values, overall, spread
        )
        verdicts = np.where(new.effective_rows < _FEWEST_TEST_ROWS - EPSILON, 2, fails)
        columns |= {
            "test_rows": rows,
            "test_share": rows / test.total,
            f"test_{key}": tested,
            "test_low": low,
            "test_high": high,
            "test_lift": _lift(tested, tested_overall),
            "holds_up": [(HOLDS, FAILS, TOO_FEW)[verdict] for verdict in verdicts.tolist()],
        }
    table = pd.DataFrame(columns).sort_values(
        [key, "rows"], ascending=False, kind="stable", ignore_index=True
    )
    for counted in {"rows", "test_rows"} & set(table):
        if np.allclose(table[counted], table[counted].round(), rtol=0, atol=EPSILON):
            table[counted] = table[counted].round().astype(np.int64)
    order = pd.Index(leaves).get_indexer(pd.Index(table["leaf"]))
    in_test = Observed._make(part[order] for part in new) if new else None
    return Segments(
        model,
        table,
        label,
        test if is_same_tree else None,
        labels[order],
        overall[order],
        spread[order],
        in_test,
    )
