"""The test at a node. Whatever reads, writes or draws a tree asks the split, and never its column's type."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse

import numpy as np

from gainly.core.kernels.layout import Tests
from gainly.core.preparing.binning import LARGEST
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.features import BinnedFeature, Feature
from gainly.core.reading.cells import clean
from gainly.core.recipe.conditions import (
    IS_KNOWN,
    IS_MISSING,
    OR_MISSING,
    AnyBut,
    Condition,
    Equals,
    Interval,
    Known,
    OrMissing,
    any_of,
    labels_in_step,
    members_of,
    subset_step,
)
from gainly.core.support.arrays import Ints

ABOVE_ALL = LARGEST  # the threshold that parts the numbers from the missing values
_KNOWN_OR_NOT = (IS_KNOWN, IS_MISSING)


def position_in(feature: Feature, label: str) -> int | None:
    """The position, among a feature's values, of a label that a path names."""
    exact = feature.position_of(label)
    return feature.position_of(clean(label)) if exact is None else exact


@dataclass(frozen=True)
class _TwoWaySplit(ABC):
    feature: Feature
    # The branch whose condition says that it takes the missing values, if either does.
    missing: int | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return 2

    @property
    @abstractmethod
    def isolates_missing(self) -> bool:
        """Whether the second branch holds only the missing values."""

    @abstractmethod
    def _known(self, branch: int) -> Known: ...

    @abstractmethod
    def _written(self, branch: int) -> str: ...

    @abstractmethod
    def _is_written(self, branch: int, written: str) -> bool: ...

    @abstractmethod
    def _sides(self, dataset: Dataset, column: int) -> Ints:
        """The branch that each code takes, or 2 for a value that neither branch names."""

    def condition(self, branch: int) -> Condition:
        if self.isolates_missing and branch:
            return OrMissing()
        return OrMissing(self._known(branch)) if branch == self.missing else self._known(branch)

    def step(self, branch: int) -> tuple[str, str]:
        """The branch as a path writes it."""
        return self.feature.name, _KNOWN_OR_NOT[branch] if self.isolates_missing else self._written(branch)

    def branch_of(self, written: str) -> int | None:
        if self.isolates_missing:
            return _KNOWN_OR_NOT.index(written) if written in _KNOWN_OR_NOT else None
        return next((branch for branch in (0, 1) if self._is_written(branch, written)), None)

    def branches_of_rows(self, dataset: Dataset, column: int, rows: Ints) -> Ints:
        """The branch that each row takes. A row that is shared out gets the number after the last branch."""
        sides = np.append(self._sides(dataset, column), 2 if self.missing is None else self.missing)
        return sides[dataset.data.codes.of(column)[rows]]

    def _keys(self, **test: object) -> dict[str, object]:
        return {"column": self.feature.name, **test} | (
            {"missing_branch": True} if self.isolates_missing else {}
        )


@dataclass(frozen=True)
class ThresholdSplit(_TwoWaySplit):
    threshold: float

    @property
    def isolates_missing(self) -> bool:
        return self.threshold == ABOVE_ALL

    def _known(self, branch: int) -> Known:
        if self.isolates_missing:
            return Interval()
        return Interval(**{"low" if branch else "high": self.threshold}, notation=self.feature.notation)

    def _written(self, branch: int) -> str:
        bound = self.feature.notation.spelled(self.threshold)
        return f"{'>' if branch else '<='} {bound}{OR_MISSING * (branch == self.missing)}"

    def _is_written(self, branch: int, written: str) -> bool:
        return self._known(branch) == Interval.parse(written)

    def _sides(self, dataset: Dataset, column: int) -> Ints:
        return (dataset.numbers_of(column) > self.threshold).astype(np.int64)

    def as_dict(self) -> dict[str, object]:
        """The keys of the node in a model file."""
        return self._keys(threshold=self.feature.notation.stored(self.threshold))


@dataclass(frozen=True)
class ValueSplit:
    """A branch for each category or bin, and perhaps a last one for the missing values."""

    feature: Feature
    has_missing_branch: bool = False

    def __len__(self) -> int:
        return len(self.feature.values) + self.has_missing_branch

    def condition(self, branch: int) -> Condition:
        values = self.feature.values
        return self.feature.condition(values[branch]) if branch < len(values) else OrMissing()

    def step(self, branch: int) -> tuple[str, str]:
        values = self.feature.values
        return self.feature.name, f"= {values[branch]}" if branch < len(values) else IS_MISSING

    def branch_of(self, written: str) -> int | None:
        if written == IS_MISSING and self.has_missing_branch:
            return len(self) - 1
        labels = labels_in_step(written) or ()
        return position_in(self.feature, labels[0]) if len(labels) == 1 else None

    def branches_of_rows(self, dataset: Dataset, column: int, rows: Ints) -> Ints:
        return dataset.data.codes.of(column)[rows]

    def as_dict(self) -> dict[str, object]:
        keys: dict[str, object] = {"column": self.feature.name, "values": self.feature.values}
        return keys | ({"missing_branch": True} if self.has_missing_branch else {})


@dataclass(frozen=True)
class SubsetSplit(_TwoWaySplit):
    """Two subsets of the categories or bins."""

    subsets: tuple[tuple[int, ...], ...]  # positions among the feature's values
    # The branch whose condition says that it takes the values that neither subset names.
    others: int | None = field(default=None, kw_only=True)

    @property
    def isolates_missing(self) -> bool:
        return not self.subsets[1]

    def labels(self, branch: int) -> list[str]:
        return [self.feature.values[position] for position in self.subsets[branch]]

    def _known(self, branch: int) -> Known:
        if branch != self.others:
            return any_of(list(map(self.feature.condition, self.labels(branch))))
        excluded = self.labels(1 - branch)
        is_excluded = set(excluded).__contains__
        members = list(filterfalse(is_excluded, self.feature.values))
        if self.feature.can_be_new:
            return AnyBut(tuple(map(Equals, excluded)), tuple(map(Equals, members)))
        return any_of(list(map(self.feature.condition, members)))

    def condition(self, branch: int) -> Condition:
        if self.isolates_missing and branch == self.others == 1:  # only in a model of format 2 or 3
            known = self._known(branch)
            return OrMissing(known if isinstance(known, AnyBut) or members_of(known) else None)
        return super().condition(branch)

    def _written(self, branch: int) -> str:
        return subset_step(self.labels(branch), branch == self.missing)

    def _is_written(self, branch: int, written: str) -> bool:
        named = {position_in(self.feature, label) for label in labels_in_step(written) or ()}
        # While a tree grows, a split does not yet name the bins that none of its rows has.
        is_wider = isinstance(self.feature, BinnedFeature) and named.isdisjoint(
            [*self.subsets[1 - branch], None]
        )
        return (
            named >= set(self.subsets[branch])
            if is_wider and self.subsets[branch]
            else named == set(self.subsets[branch])
        )

    def _sides(self, dataset: Dataset, column: int) -> Ints:
        sides = np.full(len(self.feature.values), 2)
        for branch, subset in enumerate(self.subsets):
            sides[list(subset)] = branch
        return sides

    def as_dict(self) -> dict[str, object]:
        return self._keys(subsets=[self.labels(0), self.labels(1)])


Split = ThresholdSplit | ValueSplit | SubsetSplit


def split_on(feature: Feature, threshold: float, members: Sequence[int], missing: int) -> Split:
    """Build a split from the form in which `Tests` holds it."""
    named = None if missing < 0 else missing
    n_values = len(feature.values)
    if not math.isnan(threshold):
        return ThresholdSplit(feature, float(threshold), missing=named)
    if not members:
        return ValueSplit(feature, missing == n_values)
    subsets = tuple(tuple(m >> 1 for m in members if m & 1 == side and m >> 1 < n_values) for side in (0, 1))
    return SubsetSplit(feature, subsets, missing=named)


def split_at(features: Sequence[Feature], tests: Tests, node: int, names_missing: bool = True) -> Split:
    feature = features[tests.column[node]]
    missing = int(tests.missing[node])
    split = split_on(
        feature, tests.threshold[node], tests.members[slice(*tests.subset[node])].tolist(), missing
    )
    return split if names_missing or isinstance(split, ValueSplit) else replace(split, missing=None)


def branch_text(split: Split, branch: int) -> str:
    """Write a branch for a file that people read: as a path writes it, but with a subset in braces."""
    condition = split.condition(branch)
    if isinstance(condition, Interval) and not split.feature.has_thresholds:
        return f"= {condition.written_bin}"
    return split.step(branch)[1] if isinstance(condition, Equals) else condition.as_text("").strip()


def branch_taken(split: Split, step: tuple[str, str]) -> int | None:
    return split.branch_of(step[1]) if split.feature.name == step[0] else None
