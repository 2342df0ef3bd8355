"""The test at a node. Whatever reads, writes or draws a tree asks the split, and never its column's type."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gainly.core.kernels.layout import Tests
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.features import Feature
from gainly.core.reading.cells import clean
from gainly.core.recipe.conditions import Condition, Interval, OneOf, labels_in_step, subset_step
from gainly.core.support.arrays import Ints
from gainly.core.support.numbers import spelled


def _position(feature: Feature, label: str) -> int | None:
    exact = feature.position_of(label)
    return feature.position_of(clean(label)) if exact is None else exact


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
        labels = labels_in_step(written) or ()
        return _position(self.feature, labels[0]) if len(labels) == 1 else None

    def branches_of_rows(self, dataset: Dataset, column: int, rows: Ints) -> Ints:
        return dataset.data.codes.of(column)[rows]

    def as_dict(self) -> dict[str, object]:
        return {"column": self.feature.name, "values": self.feature.values}


@dataclass(frozen=True)
class SubsetSplit:
    """Two subsets of the categories or bins that reached the node."""

    feature: Feature
    subsets: tuple[tuple[int, ...], ...]  # positions among the feature's values

    def __len__(self) -> int:
        return 2

    def labels(self, branch: int) -> list[str]:
        return [self.feature.values[position] for position in self.subsets[branch]]

    def condition(self, branch: int) -> Condition:
        members = tuple(map(self.feature.condition, self.labels(branch)))
        return members[0] if len(members) == 1 else OneOf(members)

    def step(self, branch: int) -> tuple[str, str]:
        return self.feature.name, subset_step(self.labels(branch))

    def branch_of(self, written: str) -> int | None:
        named = {_position(self.feature, label) for label in labels_in_step(written) or ()}
        return next((branch for branch, subset in enumerate(self.subsets) if named == set(subset)), None)

    def branches_of_rows(self, dataset: Dataset, column: int, rows: Ints) -> Ints:
        sides = np.full(len(self.feature.values) + 1, 2)
        for branch, subset in enumerate(self.subsets):
            sides[list(subset)] = branch
        return sides[dataset.data.codes.of(column)[rows]]

    def as_dict(self) -> dict[str, object]:
        return {"column": self.feature.name, "subsets": [self.labels(0), self.labels(1)]}


Split = ThresholdSplit | ValueSplit | SubsetSplit


def split_on(feature: Feature, threshold: float, members: Sequence[int] = ()) -> Split:
    """From the form that `Tests` holds."""
    if members:
        return SubsetSplit(feature, tuple(tuple(m >> 1 for m in members if m & 1 == side) for side in (0, 1)))
    return ValueSplit(feature) if math.isnan(threshold) else ThresholdSplit(feature, float(threshold))


def split_at(features: Sequence[Feature], tests: Tests, node: int) -> Split:
    start, end = tests.subset[node]
    return split_on(features[tests.column[node]], tests.threshold[node], tests.members[start:end].tolist())


def branch_text(split: Split, branch: int) -> str:
    """For people who read a file: as a path writes it, but a subset in braces."""
    condition = split.condition(branch)
    return condition.as_text("").strip() if isinstance(condition, OneOf) else split.step(branch)[1]


def branch_taken(split: Split, step: tuple[str, str]) -> int | None:
    return split.branch_of(step[1]) if split.feature.name == step[0] else None
