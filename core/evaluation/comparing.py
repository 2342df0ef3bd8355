"""Pinned runs: what differs between their recipes, and whether their scores differ by more than noise."""

import json
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.evaluation.metrics import accuracy_interval
from gainly.core.evaluation.run import Run, Setup
from gainly.core.evaluation.scored import Predictions
from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.fields import Key
from gainly.core.recipe.parameters import in_force
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Flags, Ints
from gainly.core.support.messages import Message, msg, rows_phrase, sentences

SIGNIFICANT = 0.05


@dataclass(frozen=True, eq=False)
class Pin:
    """A run without its working."""

    name: str
    setup: Setup
    model: FittedModel
    train: Predictions
    validation: Predictions | None
    test: Predictions | None
    headline: Predictions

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


def scoreboard(pins: Sequence[Pin]) -> pd.DataFrame:
    def interval(scored: Predictions) -> Message:
        low, high = accuracy_interval(scored)
        return msg("{low:.1%} to {high:.1%}", low=low, high=high)

    return pd.DataFrame(
        {
            "run": pin.name,
            "test accuracy": pin.test.accuracy if pin.test else math.nan,
            "95% interval": interval(pin.test) if pin.test else "",
            "training accuracy": pin.train.accuracy,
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


def differences(first: Recipe, second: Recipe) -> list[tuple[str, str | None, str | None]]:
    """Each setting that differs, with its two values. The algorithms' defaults count as set."""
    one, other = (
        _settings(recipe.model_copy(update={"tree": in_force(recipe.tree)})) for recipe in (first, second)
    )
    return [
        (".".join(key), one.get(key), other.get(key)) for key in one | other if one.get(key) != other.get(key)
    ]


@dataclass(frozen=True)
class Paired:
    """McNemar's exact test: are the rows that just one run gets right shared out like coin tosses?"""

    rows: int
    only_first: int
    only_second: int

    @property
    def p_value(self) -> float:
        n = self.only_first + self.only_second
        logs = (
            math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) - n * math.log(2)
            for k in range(min(self.only_first, self.only_second) + 1)
        )
        return min(1.0, 2 * math.fsum(map(math.exp, logs)))


def _first_repeat(scored: Predictions) -> tuple[Ints, Flags]:
    count = scored.total // scored.repeats
    return scored.rows[:count], scored.right[:count]


def _obstacle(first: Pin, second: Pin) -> Message | None:
    targets = first.model.target.name, second.model.target.name
    if targets[0] != targets[1]:
        return msg(
            "One run predicts {one:q} and the other {other:q}, so their scores cannot be compared.",
            one=targets[0],
            other=targets[1],
        )
    if set(first.model.classes) != set(second.model.classes):
        return msg("The two runs predict different classes, so their scores cannot be compared.")
    if not (first.test and second.test):
        return msg("A paired test needs test rows in both runs. Hold rows out, and pin again.")
    if first.tested_file != second.tested_file:
        return msg("The two runs were tested on different files, so there is no paired test.")
    return None


def paired(first: Pin, second: Pin) -> Paired | None:
    """None unless both runs tested some of the same rows for the same classes."""
    if _obstacle(first, second) or not (first.test and second.test):
        return None
    (rows, right), (other_rows, other_right) = _first_repeat(first.test), _first_repeat(second.test)
    common, here, there = np.intersect1d(rows, other_rows, return_indices=True)
    one, other = right[here], other_right[there]
    return Paired(len(common), int((one & ~other).sum()), int((other & ~one).sum())) if len(common) else None


def verdict(first: Pin, second: Pin) -> Message:
    if (test := paired(first, second)) is None:
        return _obstacle(first, second) or msg("The two runs share no test row, so there is no paired test.")
    counts = msg(
        "On the {rows} that both tested, {first:q} alone gets {only_first} right, "
        "and {second:q} alone {only_second}.",
        rows=rows_phrase(test.rows),
        first=first.name,
        second=second.name,
        only_first=test.only_first,
        only_second=test.only_second,
    )
    p_value = "p < 0.0001" if test.p_value < 1e-4 else f"p = {test.p_value:.4f}"
    if test.p_value >= SIGNIFICANT:
        return sentences(msg("The difference could be noise ({p}, McNemar's exact test).", p=p_value), counts)
    better = first if test.only_first > test.only_second else second
    return sentences(
        msg("{run:q} is better by more than noise ({p}, McNemar's exact test).", run=better.name, p=p_value),
        counts,
    )
