"""Pinned runs: what differs between their recipes, and whether their scores differ by more than noise."""

import json
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.arrays import Flags, Ints
from gainly.core.learned import Learned
from gainly.core.learning.settings import Growth, pruning_of
from gainly.core.recipe import Key, Recipe, changed
from gainly.core.scoring.metrics import accuracy_interval
from gainly.core.scoring.run import Run, Setup
from gainly.core.scoring.scored import Scored

SIGNIFICANT = 0.05


@dataclass(frozen=True, eq=False)
class Pin:
    """A run without its working."""

    name: str
    setup: Setup
    learned: Learned
    train: Scored
    validation: Scored | None
    test: Scored | None
    headline: Scored

    @classmethod
    def of(cls, name: str, result: Run) -> "Pin":
        return cls(
            name, result.setup, result.learned, result.train, result.validation, result.test, result.headline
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
    return pd.DataFrame(
        {
            "run": pin.name,
            "test accuracy": pin.test.accuracy if pin.test else math.nan,
            "95% interval": "{:.1%} to {:.1%}".format(*accuracy_interval(pin.test)) if pin.test else "",
            "training accuracy": pin.train.accuracy,
            "leaves": pin.learned.tree.n_leaves,
            "nodes": pin.learned.tree.n_nodes,
            "tested on": pin.test.source if pin.test else "no test rows",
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


def _in_force(recipe: Recipe) -> Recipe:
    """With the defaults that depend on the algorithm written out."""
    rule = Growth.of(recipe.tree).criterion
    implied = {
        "min_leaf": rule.min_leaf,
        "above_average_gain": rule.above_average,
        "prune": pruning_of(recipe.tree),
    }
    return changed(recipe, {("tree", key): value for key, value in implied.items()})


def differences(first: Recipe, second: Recipe) -> list[tuple[str, str, str]]:
    """Each setting that differs, with its two values."""
    one, other = (
        {("tree", "algorithm"): own.tree.algorithm} | _settings(_in_force(own)) for own in (first, second)
    )
    keys = [key for key in one | other if one.get(key) != other.get(key)]
    return [(".".join(key), one.get(key, "(not set)"), other.get(key, "(not set)")) for key in keys]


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


def _first_repeat(scored: Scored) -> tuple[Ints, Flags]:
    count = scored.total // scored.repeats
    return scored.rows[:count], scored.right[:count]


def paired(first: Pin, second: Pin) -> Paired | None:
    """None unless both runs tested some of the same rows for the same classes."""
    asked, other_asked = (
        (pin.tested_file, pin.learned.target.name, set(pin.learned.classes)) for pin in (first, second)
    )
    if not (first.test and second.test and asked == other_asked):
        return None
    (rows, right), (other_rows, other_right) = _first_repeat(first.test), _first_repeat(second.test)
    common, here, there = np.intersect1d(rows, other_rows, return_indices=True)
    one, other = right[here], other_right[there]
    return Paired(len(common), int((one & ~other).sum()), int((other & ~one).sum())) if len(common) else None
