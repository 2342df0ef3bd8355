"""The test at a node. Whatever reads, writes or draws a tree asks the split, and never its column's type."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import filterfalse

import numpy as np

from gainly.core.kernels.layout import BRANCH, Tests
from gainly.core.models.node_tests import NodeTest, node_test
from gainly.core.preparing.binning import LARGEST
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.features import Feature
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
    known_part,
    labels_in_step,
    members_of,
    subset_step,
)
from gainly.core.support.arrays import Ints

ABOVE_ALL = LARGEST  # No number exceeds this threshold, so the branch above it holds only missing values.


def position_in(feature: Feature, label: str) -> int | None:
    """Find a label from a path among a feature's values, as it is or cleaned. Give its position, or None."""
    exact = feature.position_of(label)
    return feature.position_of(clean(label)) if exact is None else exact


@dataclass(frozen=True)
class _GroupingSplit(ABC):
    """A split whose branches each take several values: a range of numbers, or a subset of the categories."""

    feature: Feature
    # The branch whose condition says that it takes the missing values, if any does.
    missing: int | None = field(default=None, kw_only=True)

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def has_missing_branch(self) -> bool:
        """Whether the last branch holds only the missing values."""

    @abstractmethod
    def _known_condition(self, branch: int) -> Known:
        """Give the condition that a branch puts on the rows that have a value."""

    @abstractmethod
    def _path_condition(self, branch: int) -> str:
        """Write a branch's condition as a path has it."""

    @abstractmethod
    def _matches_path(self, branch: int, written: str) -> bool:
        """Whether a path's condition means this branch, however it is spelled."""

    @abstractmethod
    def _branches_of_codes(self, dataset: Dataset, column: int) -> Ints:
        """Give each code's branch. A code that no branch names gets the number after the last branch."""

    @property
    def asks_if_known(self) -> bool:
        """Whether the split only tells the rows that have a value from those that lack one."""
        return self.has_missing_branch and len(self) == 2

    def _is_missing_branch(self, branch: int) -> bool:
        return self.has_missing_branch and branch == len(self) - 1

    def condition(self, branch: int) -> Condition:
        if self._is_missing_branch(branch):
            return OrMissing()
        known = self._known_condition(branch)
        return OrMissing(known) if branch == self.missing else known

    def step(self, branch: int) -> tuple[str, str]:
        """Give the column and the written condition by which a path names a branch."""
        if self._is_missing_branch(branch):
            return self.feature.name, IS_MISSING
        if self.asks_if_known:
            return self.feature.name, IS_KNOWN
        return self.feature.name, self._path_condition(branch)

    def branch_of(self, written: str) -> int | None:
        """Find the branch that a path's written condition names, or None if this split lacks it."""
        if self.has_missing_branch and written == IS_MISSING:
            return len(self) - 1
        if self.asks_if_known:
            return 0 if written == IS_KNOWN else None
        for branch in range(len(self)):
            if not self._is_missing_branch(branch) and self._matches_path(branch, written):
                return branch
        return None

    def branches_of_rows(self, dataset: Dataset, column: int, rows: Ints) -> Ints:
        """Give each row's branch. A row that is shared out gets the number after the last branch."""
        branch_of_missing = len(self) if self.missing is None else self.missing
        branch_of_code = np.append(self._branches_of_codes(dataset, column), branch_of_missing)
        return branch_of_code[dataset.data.codes.of(column)[rows]]

    def _file_keys(self, **test: object) -> dict[str, object]:
        """Make the split's keys in a model file, around the keys of its `test`."""
        keys = {"column": self.feature.name, **test}
        return keys | ({"missing_branch": True} if self.has_missing_branch else {})


@dataclass(frozen=True)
class ThresholdSplit(_GroupingSplit):
    """A split with a branch for each range of a number. A threshold belongs to the range below it."""

    thresholds: tuple[float, ...]  # Ascending. ABOVE_ALL at the end makes a branch for the missing values.

    def __len__(self) -> int:
        return len(self.thresholds) + 1

    @property
    def has_missing_branch(self) -> bool:
        return self.thresholds[-1] == ABOVE_ALL

    def _known_condition(self, branch: int) -> Interval:
        ends = (-math.inf, *(cut for cut in self.thresholds if cut != ABOVE_ALL), math.inf)
        return Interval(ends[branch], ends[branch + 1], self.feature.notation)

    def _path_condition(self, branch: int) -> str:
        interval = self._known_condition(branch)
        spelled = self.feature.notation.spelled
        if interval.low == -math.inf:
            written = f"<= {spelled(interval.high)}"
        elif interval.high == math.inf:
            written = f"> {spelled(interval.low)}"
        else:
            written = f"in {interval.bin_label}"
        return written + OR_MISSING if branch == self.missing else written

    def _matches_path(self, branch: int, written: str) -> bool:
        return self._known_condition(branch) == Interval.parse(
            written.removeprefix("in ").removesuffix(OR_MISSING)
        )

    def _branches_of_codes(self, dataset: Dataset, column: int) -> Ints:
        return np.searchsorted(self.thresholds, dataset.numbers_of(column))

    def as_dict(self) -> dict[str, object]:
        """Give the split's keys in a model file."""
        stored = list(map(self.feature.notation.stored, self.thresholds))
        if len(stored) == 1:
            return self._file_keys(threshold=stored[0])
        return self._file_keys(thresholds=stored)


@dataclass(frozen=True)
class ValueSplit:
    """A split with a branch for each category or bin, and perhaps a last one for the missing values."""

    feature: Feature
    has_missing_branch: bool = False

    def __len__(self) -> int:
        n_values = len(self.feature.values)
        return n_values + 1 if self.has_missing_branch else n_values

    def condition(self, branch: int) -> Condition:
        values = self.feature.values
        return self.feature.condition(values[branch]) if branch < len(values) else OrMissing()

    def step(self, branch: int) -> tuple[str, str]:
        """Give the column and the written condition by which a path names a branch."""
        values = self.feature.values
        written = f"= {values[branch]}" if branch < len(values) else IS_MISSING
        return self.feature.name, written

    def branch_of(self, written: str) -> int | None:
        """Find the branch that a path's written condition names, or None if this split lacks it."""
        if written == IS_MISSING and self.has_missing_branch:
            return len(self) - 1
        labels = labels_in_step(written) or ()
        return position_in(self.feature, labels[0]) if len(labels) == 1 else None

    def branches_of_rows(self, dataset: Dataset, column: int, rows: Ints) -> Ints:
        return dataset.data.codes.of(column)[rows]

    def as_dict(self) -> dict[str, object]:
        """Give the split's keys in a model file."""
        keys: dict[str, object] = {"column": self.feature.name, "values": self.feature.values}
        return keys | ({"missing_branch": True} if self.has_missing_branch else {})


@dataclass(frozen=True)
class SubsetSplit(_GroupingSplit):
    """A split with a branch for each of two or more subsets of the categories or bins."""

    subsets: tuple[tuple[int, ...], ...]  # positions among the feature's values
    # The branch whose condition says that it takes the values that no subset names.
    others: int | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.subsets)

    @property
    def has_missing_branch(self) -> bool:
        return not self.subsets[-1]

    def labels(self, branch: int) -> list[str]:
        return [self.feature.values[position] for position in self.subsets[branch]]

    def _named_elsewhere(self, branch: int) -> list[int]:
        """List the positions of the values in the subsets of all branches but this one."""
        other_subsets = self.subsets[:branch] + self.subsets[branch + 1 :]
        return sorted(position for subset in other_subsets for position in subset)

    def _known_condition(self, branch: int) -> Known:
        if branch != self.others:
            return any_of(list(map(self.feature.condition, self.labels(branch))))
        excluded = [self.feature.values[position] for position in self._named_elsewhere(branch)]
        is_excluded = set(excluded).__contains__
        members = list(filterfalse(is_excluded, self.feature.values))
        if self.feature.can_be_new:
            return AnyBut(tuple(map(Equals, excluded)), tuple(map(Equals, members)))
        return any_of(list(map(self.feature.condition, members)))

    def condition(self, branch: int) -> Condition:
        if self._is_missing_branch(branch) and branch == self.others:  # only in a model of format 2 or 3
            known = self._known_condition(branch)
            takes_values = isinstance(known, AnyBut) or members_of(known)
            return OrMissing(known if takes_values else None)
        return super().condition(branch)

    def _path_condition(self, branch: int) -> str:
        return subset_step(self.labels(branch), branch == self.missing)

    def _matches_path(self, branch: int, written: str) -> bool:
        named = {position_in(self.feature, label) for label in labels_in_step(written) or ()}
        subset = set(self.subsets[branch])
        if not self.feature.is_ordered or not subset:
            return named == subset
        # While a tree grows, a split does not yet name the bins that none of its rows has.
        return named >= subset and named.isdisjoint([*self._named_elsewhere(branch), None])

    def _branches_of_codes(self, dataset: Dataset, column: int) -> Ints:
        branches = np.full(len(self.feature.values), len(self))
        for branch, subset in enumerate(self.subsets):
            branches[list(subset)] = branch
        return branches

    def as_dict(self) -> dict[str, object]:
        """Give the split's keys in a model file."""
        return self._file_keys(subsets=[self.labels(branch) for branch in range(len(self))])


Split = ThresholdSplit | ValueSplit | SubsetSplit


def _subsets(test: NodeTest, n_values: int) -> tuple[tuple[int, ...], ...]:
    """List, for each branch of a split into subsets, the codes of the values that take it."""
    n_branches = max(2, int(test.members[:, BRANCH].max()) + 1, test.missing + 1)
    subsets: list[list[int]] = [[] for _ in range(n_branches)]
    for code, branch in test.members.tolist():
        if code < n_values:
            subsets[branch].append(code)
    return tuple(map(tuple, subsets))


def split_at(features: Sequence[Feature], tests: Tests, node: int, names_missing: bool = True) -> Split:
    """Make the split of one node among `tests`. Without `names_missing`, no condition says "or missing"."""
    test = node_test(tests, node)
    feature = features[test.column]
    missing = test.missing if names_missing and test.missing >= 0 else None
    if test.thresholds:
        return ThresholdSplit(feature, tuple(test.thresholds), missing=missing)
    if len(test.members):
        return SubsetSplit(feature, _subsets(test, len(feature.values)), missing=missing)
    return ValueSplit(feature, has_missing_branch=test.missing == len(feature.values))


def branch_text(split: Split, branch: int) -> str:
    """Write a branch for a file that people read: as a path writes it, but with a subset in braces."""
    condition = split.condition(branch)
    if isinstance(condition, Interval) and not split.feature.has_thresholds:
        return f"= {condition.written_bin}"
    if isinstance(condition, Equals):
        _, written = split.step(branch)
        return written
    known = known_part(condition)
    if isinstance(known, Interval) and math.isfinite(known.low) and math.isfinite(known.high):
        return f"in {known.written_bin}" + ("" if known is condition else OR_MISSING)
    return condition.as_text("").strip()


def _branch_of_a_group(split: SubsetSplit, written: str, groups: Sequence[Sequence[str]]) -> int | None:
    """Find the branch for the values that both a path's condition and one of the forced `groups` name."""
    grouped = {position_in(split.feature, label) for group in groups for label in group}
    named = {position_in(split.feature, label) for label in labels_in_step(written) or ()} & grouped
    branches = [branch for branch, subset in enumerate(split.subsets) if named.intersection(subset)]
    return branches[0] if len(branches) == 1 else None


def branch_taken(
    split: Split, step: tuple[str, str], groups: Sequence[Sequence[str]] | None = None
) -> int | None:
    """Find the branch that a path's step names, or None if the split has another column or lacks it.

    Give `groups` if they were forced at this split. A branch then stays the same one, although other
    training rows may add values to it, or lack some.
    """
    column, written = step
    if split.feature.name != column:
        return None
    branch = split.branch_of(written)
    if branch is None and groups and isinstance(split, SubsetSplit):
        return _branch_of_a_group(split, written, groups)
    return branch
