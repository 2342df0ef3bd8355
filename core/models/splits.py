"""The test at a node. Whatever reads, writes or draws a tree asks the split, and never its column's type."""

import math
from dataclasses import dataclass

import numpy as np

from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.features import Feature
from gainly.core.reading.cells import clean
from gainly.core.recipe.conditions import Condition, Interval
from gainly.core.support.arrays import Ints
from gainly.core.support.numbers import spelled


@dataclass(frozen=True)
class ThresholdSplit:
    feature: Feature
    threshold: float

    def __len__(self) -> int:
        return 2

    def condition(self, branch: int) -> Condition:
        return Interval(low=self.threshold) if branch else Interval(high=self.threshold)

    def step(self, branch: int) -> tuple[str, str]:
        """The branch as a path writes it."""
        return self.feature.name, f"{'>' if branch else '<='} {spelled(self.threshold)}"

    def branch_of(self, written: str) -> int | None:
        interval = Interval.parse(written)
        return next((branch for branch in (0, 1) if self.condition(branch) == interval), None)

    def branches_of_rows(self, dataset: Dataset, column: int, rows: Ints) -> Ints:
        """A row without a value gets the number after the last branch."""
        sides = np.append(dataset.numbers_of(column) > self.threshold, 2).astype(np.int64)
        return sides[dataset.data.codes.of(column)[rows]]

    def as_dict(self) -> dict[str, object]:
        """The keys of the node in a model file."""
        return {"column": self.feature.name, "threshold": self.threshold}


@dataclass(frozen=True)
class ValueSplit:
    """A branch for each category or bin."""

    feature: Feature

    def __len__(self) -> int:
        return len(self.feature.values)

    def condition(self, branch: int) -> Condition:
        return self.feature.condition(self.feature.values[branch])

    def step(self, branch: int) -> tuple[str, str]:
        return self.feature.name, f"= {self.feature.values[branch]}"

    def branch_of(self, written: str) -> int | None:
        before, sign, label = written.partition("=")
        if before.strip() or not sign:
            return None
        exact = self.feature.position_of(label.removeprefix(" "))
        return self.feature.position_of(clean(label)) if exact is None else exact

    def branches_of_rows(self, dataset: Dataset, column: int, rows: Ints) -> Ints:
        return dataset.data.codes.of(column)[rows]

    def as_dict(self) -> dict[str, object]:
        return {"column": self.feature.name, "values": self.feature.values}


Split = ThresholdSplit | ValueSplit


def split_on(feature: Feature, threshold: float) -> Split:
    """From the form that a tree's arrays hold, where NaN means that there is no threshold."""
    return ValueSplit(feature) if math.isnan(threshold) else ThresholdSplit(feature, float(threshold))


def branch_taken(split: Split, step: tuple[str, str]) -> int | None:
    return split.branch_of(step[1]) if split.feature.name == step[0] else None
