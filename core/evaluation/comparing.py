"""Pinned runs: what differs between their recipes, and whether their scores differ by more than noise."""

import json
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from gainly.core.evaluation.metrics import accuracy_interval
from gainly.core.evaluation.run import Run, Setup
from gainly.core.evaluation.scored import Errors, NumberPredictions, Predictions, Scored
from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.fields import Key
from gainly.core.recipe.parameters import in_force
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.messages import Message, msg, rows_phrase, sentences

SIGNIFICANT = 0.05
_MOST_TOSSES = 1_000_000  # Past this, the normal curve is as good as the exact sum.


@dataclass(frozen=True, eq=False)
class Pin:
    """A run without its working."""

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
        """Where this is equal, a row number means the same row."""
        read = self.setup.recipe.read
        return (
            self.setup.test.digest
            if self.setup.test
            else (self.setup.source.digest, read.header_row, read.sheet, read.skip_rows)
        )


def _figures(pin: Pin) -> dict[str, object]:
    test = pin.test
    if isinstance(pin.train, NumberPredictions):
        errors = test.errors if isinstance(test, NumberPredictions) else Errors(math.nan, math.nan, math.nan)
        return {
            "test RMSE": errors.rmse,
            "MAE": errors.mae,
            "R²": errors.r2,
            "training RMSE": pin.train.score,
        }
    if not isinstance(test, Predictions):
        return {"test accuracy": math.nan, "95% interval": "", "training accuracy": pin.train.score}
    low, high = accuracy_interval(test)
    figures = {
        "test accuracy": test.score,
        "95% interval": msg("{low:.1%} to {high:.1%}", low=low, high=high),
    }
    return (
        figures
        | ({} if test.cost is None else {"cost": float(test.cost)})
        | {"training accuracy": pin.train.score}
    )


def scoreboard(pins: Sequence[Pin]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "run": pin.name,
            **_figures(pin),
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


def _shared_losses(first: Scored, second: Scored) -> tuple[Numbers, Numbers, Floats]:
    """On the rows that both tested, in the first repeat: each one's losses, and the rows' weights."""
    rows, other_rows = (scored.rows[: len(scored.rows) // scored.repeats] for scored in (first, second))
    _, here, there = np.intersect1d(rows, other_rows, return_indices=True)
    return (
        first.losses[here],
        second.losses[there],
        np.ones(len(here)) if first.weights is None else first.weights[here],
    )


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
    """None unless both runs tested some of the same rows for the same classes."""
    if _obstacle(first, second) or not (isinstance(first.test, Predictions) and second.test):
        return None
    one, other, weights = _shared_losses(first.test, second.test)
    counts = (round(weights[rows].sum()) for rows in (one | ~one, other & ~one, one & ~other))
    return Paired(*counts) if len(weights) else None


def _p_text(p_value: float) -> str:
    return "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.4f}"


def _verdict_on_numbers(first: Pin, second: Pin) -> Message | None:
    """Is the mean difference of the squared errors, row by row, far from zero?"""
    if _obstacle(first, second) or not (isinstance(first.test, NumberPredictions) and second.test):
        return None
    one, other, weights = _shared_losses(first.test, second.test)
    if (rows := weights.sum()) < 2:
        return None
    mean = np.average(one - other, weights=weights)
    error = math.sqrt(np.average((one - other - mean) ** 2, weights=weights) / (rows - 1))
    p_value = 2 * NormalDist().cdf(-abs(mean) / error) if error else float(not mean)
    test = msg(
        "{p}, a paired z-test of the squared errors on {rows}", p=_p_text(p_value), rows=rows_phrase(rows)
    )
    if p_value >= SIGNIFICANT:
        return msg(
            "The difference between {first:q} and {second:q} could be noise ({test}).",
            first=first.name,
            second=second.name,
            test=test,
        )
    return msg(
        "{run:q} is better by more than noise ({test}).", run=(second if mean > 0 else first).name, test=test
    )


def verdict(first: Pin, second: Pin) -> Message:
    if (test := paired(first, second)) is None:
        return (
            _obstacle(first, second)
            or _verdict_on_numbers(first, second)
            or msg("The two runs share no test row, so there is no paired test.")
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
