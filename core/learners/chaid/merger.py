"""Ask the kernel to merge and test the columns at one node."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.chaid import merging
from gainly.core.kernels.chaid.group_tests import OUTCOME
from gainly.core.kernels.chaid.merging import MOST_CATEGORIES, MergeRules, Merging, NodeRows, merge_columns
from gainly.core.learners.chaid.deciles import deciles_of
from gainly.core.learners.chaid.design_effects import effect_of_subjects, effect_of_weights
from gainly.core.models.node_tests import NodeTest, as_members
from gainly.core.models.splits import ABOVE_ALL
from gainly.core.preparing.encode import Dataset
from gainly.core.support.arrays import Floats, Ints

Group = tuple[int, ...]  # categories, in ascending order


class Merge(NamedTuple):
    """One step of merging."""

    first: Group
    second: Group
    why: int  # ALIKE, FLOATING or TOO_SMALL
    log_p: float  # of the test of these two groups


@dataclass(frozen=True, eq=False)
class ColumnTest:
    """What became of one column at a node. A column that could not be tested has no groups."""

    column: int
    figures: Floats  # See N_FIGURES.
    design_effect: float
    merges: list[Merge]
    groups: list[Group]  # those that were tested
    branches: list[Group]  # the same, after the small ones were merged away

    @property
    def n_categories(self) -> int:
        return int(self.figures[merging.N_CATEGORIES])

    @property
    def statistic(self) -> float:
        return float(self.figures[merging.STATISTIC])

    @property
    def adjusted_log_p(self) -> float:
        return float(self.figures[merging.LOG_P] + self.figures[merging.LOG_WAYS])


class Merger:
    """Merges categories at any node of one dataset. It holds working space, so it serves one thread."""

    def __init__(self, dataset: Dataset, merge_significance: float) -> None:
        self.dataset = dataset
        self.deciles = deciles_of(dataset)
        outcomes = dataset.outcomes
        self._log_significance = math.log(merge_significance)
        self._weights = outcomes.without_class_weights
        self.observations = np.ones(len(self._weights)) if outcomes.counts is None else outcomes.counts
        self._squared_weights = self._weights**2 / self.observations
        self._subjects = outcomes.subjects
        n_lines = int(self.deciles.categories.count.max(initial=0)) + 2
        n_groups = min(n_lines, MOST_CATEGORIES)
        n_sums = OUTCOME + (2 if outcomes.is_regression else dataset.data.n_classes)
        self._work = Merging(
            sums=np.empty((n_lines, n_sums)),
            groups=np.empty(n_lines, np.int64),
            chosen=np.empty(n_lines, np.int64),
            pair_log_p=np.empty((n_groups, n_groups)),
            slots=np.empty(n_lines, np.int64),
            merges=np.empty((n_groups, 3), np.int64),
            merge_log_p=np.empty(n_groups),
            stirling=np.empty(n_groups + 1),
        )

    def node(self, rows: Ints) -> NodeRows:
        """Gather what the tests need of some of the dataset's rows."""
        outcomes = self.dataset.outcomes
        weights = self._weights[rows]
        numbers = np.empty(0)
        if outcomes.numbers is not None:
            numbers = outcomes.numbers[rows] - np.average(outcomes.numbers[rows], weights=weights)
            numbers /= math.sqrt(np.average(numbers**2, weights=weights)) or 1
        classes = outcomes.classes[rows].astype(np.int32, copy=False)
        return NodeRows(
            rows.astype(np.int32, copy=False),
            self.observations[rows],
            weights,
            self._squared_weights[rows],
            classes,
            numbers,
        )

    def _design_effects(self, node: NodeRows, columns: Ints) -> Floats:
        is_weighted = self.dataset.outcomes.weights is not None
        effects = np.full(len(columns), effect_of_weights(node) if is_weighted else 1.0)
        if self._subjects is not None:
            for nth, column in enumerate(columns.tolist()):
                categories = self.deciles.of_rows(self.dataset, column, node.rows)
                effects[nth] *= effect_of_subjects(node, self._subjects[node.rows], categories)
        return effects

    def _merge(self, node: NodeRows, columns: Ints, effects: Floats, min_leaf: float) -> tuple[Floats, int]:
        """Give each column's line of figures, and the number of branches of the last."""
        rules = MergeRules(self.dataset.outcomes.is_regression, self._log_significance, float(min_leaf))
        results = np.zeros((len(columns), merging.N_FIGURES))
        codes = self.dataset.data.codes
        n_branches = merge_columns(
            codes, self.deciles.categories, columns, node, rules, effects, self._work, results
        )
        return results, n_branches

    def adjusted_log_p(self, node: NodeRows) -> Floats:
        """Give the logarithm of each column's adjusted p. It is infinite if the column cannot be tested."""
        columns = np.arange(len(self.dataset.features))
        results, _ = self._merge(node, columns, self._design_effects(node, columns), min_leaf=0)
        adjusted = results[:, merging.LOG_P] + results[:, merging.LOG_WAYS]
        return np.where(results[:, merging.N_GROUPS] > 0, adjusted, np.inf)

    def column_test(self, node: NodeRows, column: int, min_leaf: float) -> ColumnTest:
        """Merge and test one column, and keep every step."""
        columns = np.array([column])
        effects = self._design_effects(node, columns)
        (figures,), n_branches = self._merge(node, columns, effects, min_leaf)
        if not n_branches:
            return ColumnTest(column, figures, float(effects[0]), [], [], [])
        work = self._work
        n_merges = int(figures[merging.N_CATEGORIES]) - n_branches
        categories = sorted([*work.groups[:n_branches].tolist(), *work.merges[:n_merges, 1].tolist()])
        groups: dict[int, Group] = {category: (category,) for category in categories}
        tested = list(groups.values())
        merges = []
        for (staying, joining, why), log_p in zip(
            work.merges[:n_merges].tolist(), work.merge_log_p, strict=False
        ):
            merges.append(Merge(groups[staying], groups[joining], why, float(log_p)))
            groups[staying] = tuple(sorted(groups[staying] + groups.pop(joining)))
            if why != merging.TOO_SMALL:
                tested = list(groups.values())
        return ColumnTest(column, figures, float(effects[0]), merges, tested, list(groups.values()))

    def branch_of_rows(self, column: int, groups: list[Group], rows: Ints) -> Ints:
        """Give the position of each row's group."""
        branch_of_category = np.zeros(self.deciles.categories.count[column] + 1, np.int64)
        for branch, group in enumerate(groups):
            branch_of_category[list(group)] = branch
        return np.asarray(branch_of_category[self.deciles.of_rows(self.dataset, column, rows)])

    def node_test(self, column: int, groups: list[Group]) -> NodeTest:
        """Write groups as a split. A decile that no row has goes with the group below it.

        If no row lacks a value, the split has no branch for missing values yet.
        """
        missing_category = self.deciles.categories.count[column]
        missing = next((branch for branch, group in enumerate(groups) if group[-1] == missing_category), -1)
        if column in self.deciles.edges:
            edges = [*self.deciles.edges[column].tolist(), ABOVE_ALL]
            return NodeTest(column, [edges[group[0] - 1] for group in groups[1:]], missing=missing)
        branch_of = {code: branch for branch, group in enumerate(groups) for code in group}
        codes = sorted(branch_of.keys() - {missing_category})
        return NodeTest(
            column, members=as_members(codes, [branch_of[code] for code in codes]), missing=missing
        )
