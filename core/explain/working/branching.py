"""How one column divides a node's rows, in the terms that a person edits: edges, or groups of values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gainly.core.explain.working.node import NodeExplanation
from gainly.core.kernels.layout import BRANCH, CODE
from gainly.core.learners.shapes import Shape, shape_of
from gainly.core.models.node_tests import NodeTest
from gainly.core.models.splits import ABOVE_ALL
from gainly.core.preparing.features import Feature
from gainly.core.recipe.parameters import Forced
from gainly.core.support.arrays import Ints
from gainly.core.support.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Branching:
    """A split of one node that can be edited. Each edit gives a new one."""

    working: NodeExplanation
    column: int
    edges: tuple[float, ...] = ()  # of a number
    groups: tuple[tuple[int, ...], ...] = ()  # of a category: for each branch, the codes that the rows have
    # The branch for the rows that lack a value. It is None if there are none, or if they are shared out.
    missing: int | None = None
    is_branch_per_value: bool = False  # It is the split that ID3 and C4.5 make on a category.

    @classmethod
    def of_test(cls, working: NodeExplanation, test: NodeTest) -> "Branching":
        blank = cls(working, test.column)
        has_missing = len(blank.known_codes) < len(working.rows.rows)
        missing = test.missing if has_missing and test.missing >= 0 else None
        if blank.feature.has_thresholds:
            edges = tuple(cut for cut in test.thresholds if cut != ABOVE_ALL)
            branching = replace(blank, edges=edges, missing=missing)
        else:
            branch_of_code = np.arange(len(blank.feature.values) + 1)
            branch_of_code[test.members[:, CODE]] = test.members[:, BRANCH]
            by_branch: dict[int, list[int]] = {}
            for code in np.unique(blank.known_codes).tolist():
                by_branch.setdefault(int(branch_of_code[code]), []).append(code)
            branches = sorted(by_branch)
            if missing is not None:
                missing = branches.index(missing) if missing in branches else len(branches)
            groups = tuple(tuple(by_branch[branch]) for branch in branches)
            branching = replace(
                blank, groups=groups, missing=missing, is_branch_per_value=not len(test.members)
            )
        if has_missing and missing is None and working.fit.learner.algorithm.places_missing:
            return replace(branching, missing=branching.shape().test.missing)
        return branching

    @property
    def feature(self) -> Feature:
        return self.working.model.features[self.column]

    @cached_property
    def row_codes(self) -> Ints:
        return np.asarray(self.working.fit.dataset.data.codes.of(self.column)[self.working.rows.rows])

    @cached_property
    def known_codes(self) -> Ints:
        """The codes of those of the node's rows that have a value."""
        missing_code = self.working.fit.dataset.data.codes.n_values[self.column]
        return np.asarray(self.row_codes[self.row_codes < missing_code])

    @property
    def n_known_branches(self) -> int:
        return len(self.groups) or len(self.edges) + 1

    @property
    def has_missing_apart(self) -> bool:
        return self.missing == self.n_known_branches

    @property
    def companion(self) -> float | None:
        """The number or the code that the missing values stay with, through any edit.

        It is None unless they share a branch with known values.
        """
        if self.missing is None or self.has_missing_apart:
            return None
        if self.groups:
            return max(self.groups[self.missing], key=np.bincount(self.known_codes).__getitem__)
        if self.missing == 0:
            return -ABOVE_ALL
        if self.missing == len(self.edges):
            return ABOVE_ALL
        return self.edges[self.missing - 1] / 2 + self.edges[self.missing] / 2

    def with_edges(self, edges: Iterable[float]) -> "Branching":
        edges = tuple(sorted(set(edges)))
        missing = len(edges) + 1 if self.has_missing_apart else None
        if (companion := self.companion) is not None:
            missing = int(np.searchsorted(edges, companion))
        return replace(self, edges=edges, missing=missing)

    def with_groups(self, groups: Iterable[Sequence[int]]) -> "Branching":
        """Regroup the values. The branches follow the order of their first values."""
        ordered = tuple(sorted(tuple(sorted(group)) for group in groups if group))
        missing = len(ordered) if self.has_missing_apart else None
        if (companion := self.companion) is not None:
            missing = next(branch for branch, group in enumerate(ordered) if companion in group)
        return replace(self, groups=ordered, missing=missing, is_branch_per_value=False)

    def with_values_moved(self, codes: Sequence[int], branch: int) -> "Branching":
        """Move values into a branch. The number after the last one gives them a new branch."""
        groups = [[code for code in group if code not in codes] for group in (*self.groups, ())]
        groups[branch] += codes
        return self.with_groups(groups)

    def with_missing(self, branch: int) -> "Branching":
        return replace(self, missing=branch, is_branch_per_value=False)

    def choice(self) -> Forced:
        """Write the split as a choice by hand, without its path."""
        feature = self.feature
        keys: dict[str, object] = {"column": feature.name}
        if self.is_branch_per_value:
            return Forced.model_validate(keys)
        if feature.has_thresholds:
            keys["edges"] = list(map(feature.notation.stored, self.edges))
        else:
            keys["groups"] = [[feature.values[code] for code in group] for group in self.groups]
        return Forced.model_validate(keys | {"missing": self.missing})

    def shape(self) -> Shape:
        """Divide the node's rows. Raise a GainlyError if they would all take one branch."""
        working = self.working
        choice = replace(self, is_branch_per_value=False).choice()
        places_missing = working.fit.learner.algorithm.places_missing
        return shape_of(working.fit.dataset, choice, working.rows, working.tree.target, places_missing)
