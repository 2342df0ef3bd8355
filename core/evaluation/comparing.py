"""Pinned runs: what differs between their recipes, and whether their scores differ by more than noise."""

import json
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from gainly.core.evaluation.diagnostics import accuracy_interval
from gainly.core.evaluation.metrics import METRICS
from gainly.core.evaluation.run import Run, Setup
from gainly.core.evaluation.scored import Errors, NumberPredictions, Predictions, Scored
from gainly.core.i18n.messages import Message, msg, rows_phrase, sentences
from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.fields import Key
from gainly.core.recipe.parameters import in_force
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Ints

SIGNIFICANT = 0.05
_MOST_TOSSES = 1_000_000  # Past this, the normal curve is as good as the exact sum.


@dataclass(frozen=True, eq=False)
class Pin:
    """A run kept for comparison: its setup, model and scores, without the training data."""

    name: str
    setup: Setup
    model: FittedModel
    train: Scored
    validation: Scored | None
    test: Scored | None
    headline: Scored

    @classmethod
    def of(cls, name: str, result: Run) -> "Pin":
        return cls(
            name, result.setup, result.model, result.train, result.validation, result.test, result.headline
        )

    @property
    def tested_file(self) -> Hashable:
        """The identity of the tested file. In runs where it is equal, a row number means the same row."""
        read = self.setup.recipe.read
        return (
            self.setup.test.digest
            if self.setup.test
            else (self.setup.source.digest, read.header_row, read.sheet, read.skip_rows)
        )


def _figures(pin: Pin, by: Recipe) -> dict[str, object]:
    test, metric = pin.test, by.evaluate.metric
    if isinstance(pin.train, NumberPredictions):
        errors = test.errors if isinstance(test, NumberPredictions) else Errors(math.nan, math.nan, math.nan)
        return {
            "test RMSE": errors.rmse,
            "MAE": errors.mae,
            "R²": errors.r2,
            "training RMSE": pin.train.score,
        }
    training = {"training accuracy": pin.train.accuracy}
    if not isinstance(test, Predictions):
        return {"test accuracy": math.nan, "95% interval": "", **training}
    low, high = accuracy_interval(test)
    leading = (
        {} if metric == "accuracy" else {f"test {metric}": METRICS[metric].estimate(test.judged(by=by)).value}
    )
    figures = {
        "test accuracy": test.accuracy,
        "95% interval": msg("{low:.1%} to {high:.1%}", low=low, high=high),
    }
    return {**leading, **figures, **({} if test.cost is None else {"cost": float(test.cost)}), **training}


def scoreboard(pins: Sequence[Pin], by: Recipe) -> pd.DataFrame:
    """A table of the pinned runs, all judged by one recipe's metric, costs and class of interest."""
    return pd.DataFrame(
        {
            "run": pin.name,
            **_figures(pin, by),
            "leaves": pin.model.tree.n_leaves,
            "nodes": pin.model.tree.n_nodes,
            "tested on": pin.test.source if pin.test else msg("no test rows"),
        }
        for pin in pins
    )


def _settings(recipe: Recipe) -> dict[Key, str]:
    flat: dict[Key, str] = {}
    pending: list[tuple[Key, object]] = [((), recipe.as_dict())]
    for key, value in pending:
        if isinstance(value, dict):
            pending += [((*key, name), inner) for name, inner in value.items()]
        else:
            flat[key] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return flat


def differences(*recipes: Recipe) -> list[tuple[str | None, ...]]:
    """Each setting that differs, with its value in each recipe. The algorithms' defaults count as set."""
    settings = [_settings(recipe.model_copy(update={"tree": in_force(recipe.tree)})) for recipe in recipes]
    lines = {key: [each.get(key) for each in settings] for some in settings for key in some}
    return [(".".join(key), *values) for key, values in lines.items() if len(set(values)) > 1]


@dataclass(frozen=True)
class Paired:
    """McNemar's exact test: are the rows that just one run gets right shared out like coin tosses?"""

    rows: int
    only_first: int
    only_second: int

    @property
    def p_value(self) -> float:
        n = self.only_first + self.only_second
        if n > _MOST_TOSSES:
            return 2 * NormalDist().cdf(-abs(self.only_first - self.only_second) / math.sqrt(n))
        logs = (
            math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) - n * math.log(2)
            for k in range(min(self.only_first, self.only_second) + 1)
        )
        return min(1.0, 2 * math.fsum(map(math.exp, logs)))


def _shared_rows(first: Scored, second: Scored) -> tuple[Ints, Ints]:
    """The positions, in each run, of the rows that both tested in the first repeat."""
    rows, other_rows = (scored.rows[: len(scored.rows) // scored.repeats] for scored in (first, second))
    _, here, there = np.intersect1d(rows, other_rows, return_indices=True)
    return here, there


def _obstacle(first: Pin, second: Pin) -> Message | None:
    targets = first.model.target.name, second.model.target.name
    if targets[0] != targets[1]:
        return msg(
            "One run predicts {one:q} and the other {other:q}, so their scores cannot be compared.",
            one=targets[0],
            other=targets[1],
        )
    if first.model.is_regression != second.model.is_regression:
        return msg("One run predicts a number and the other a class, so their scores cannot be compared.")
    if first.setup.recipe.weight != second.setup.recipe.weight:
        return msg("The two runs weigh their rows differently, so there is no paired test.")
    if set(first.model.classes) != set(second.model.classes):
        return msg("The two runs predict different classes, so their scores cannot be compared.")
    if not (first.test and second.test):
        return msg("A paired test needs test rows in both runs. Hold rows out, and pin again.")
    if first.tested_file != second.tested_file:
        return msg("The two runs were tested on different files, so there is no paired test.")
    return None


def paired(first: Pin, second: Pin) -> Paired | None:
    """McNemar's test of two runs, or None unless both tested some of the same rows for the same classes."""
    if _obstacle(first, second) or not (isinstance(first.test, Predictions) and second.test):
        return None
    here, there = _shared_rows(first.test, second.test)
    one, other, weights = first.test.losses[here], second.test.losses[there], first.test.row_weights[here]
    counts = (round(weights[rows].sum()) for rows in (one | ~one, other & ~one, one & ~other))
    return Paired(*counts) if len(weights) else None


def _p_text(p_value: float) -> str:
    return "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.4f}"


def paired_z(first: Scored, second: Scored, by: Recipe) -> tuple[float, float, float]:
    """The first run's lead, its p-value, and the shared rows. With too few rows, the first two are NaN."""
    here, there = _shared_rows(first, second)
    if (rows := float((weights := first.row_weights[here]).sum())) < 2:
        return math.nan, math.nan, rows
    (one, metric), (other, _) = first.estimate(here, by), second.estimate(there, by)
    lead = (one.value - other.value) * metric.sign
    error = math.sqrt(np.average((one.influence - other.influence) ** 2, weights=weights) / (rows - 1))
    return lead, 2 * NormalDist().cdf(-abs(lead) / error) if error > 1e-12 else float(abs(lead) < 1e-12), rows


def _verdict_by_z(first: Pin, second: Pin, by: Recipe) -> Message | None:
    if not (first.test and second.test):
        return None
    lead, p_value, rows = paired_z(first.test, second.test, by)
    if math.isnan(lead):
        return None
    metric = first.test.estimate(np.arange(len(first.test.rows)), by)[1]
    test = msg(
        "{p}, {test} of the {measure} on {rows}",
        p=_p_text(p_value),
        test=metric.test,
        measure=metric.name,
        rows=rows_phrase(rows),
    )
    if p_value >= SIGNIFICANT:
        return msg(
            "The difference between {first:q} and {second:q} could be noise ({test}).",
            first=first.name,
            second=second.name,
            test=test,
        )
    return msg(
        "{run:q} is better by more than noise ({test}).", run=(first if lead > 0 else second).name, test=test
    )


def verdict(first: Pin, second: Pin, by: Recipe | None = None) -> Message:
    """Say whether one run is better than the other, judged by the recipe `by` or else the second run's."""
    by = by or second.setup.recipe
    if by.evaluate.metric != "accuracy" or (test := paired(first, second)) is None:
        return (
            _obstacle(first, second)
            or _verdict_by_z(first, second, by)
            or msg("The two runs share too few test rows for a paired test.")
        )
    counts = msg(
        "On the {rows} that both tested, {first:q} alone gets {only_first} right, "
        "and {second:q} alone {only_second}.",
        rows=rows_phrase(test.rows),
        first=first.name,
        second=second.name,
        only_first=test.only_first,
        only_second=test.only_second,
    )
    p_value = _p_text(test.p_value)
    if test.p_value >= SIGNIFICANT:
        return sentences(msg("The difference could be noise ({p}, McNemar's exact test).", p=p_value), counts)
    better = first if test.only_first > test.only_second else second
    return sentences(
        msg("{run:q} is better by more than noise ({p}, McNemar's exact test).", run=better.name, p=p_value),
        counts,
    )
