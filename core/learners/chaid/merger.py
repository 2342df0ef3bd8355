"""Ask the kernel to merge and test the columns at one node."""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.chaid import merging
from gainly.core.kernels.chaid.group_tests import OUTCOME, compare_branches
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


class Grouping(NamedTuple):
    """Some groups of a column's categories, and their test."""

    groups: list[Group]
    statistic: float
    freedom: float
    freedom_within: float  # of an F-test
    log_p: float
    log_ways: float  # to form so many groups

    @classmethod
    def of(cls, groups: list[Group], figures: Floats) -> "Grouping":
        return cls(groups, *figures[merging.STATISTIC :].tolist())

    @property
    def adjusted_log_p(self) -> float:
        return self.log_p + self.log_ways


class ColumnTest(NamedTuple):
    """What became of one column at a node. A column that could not be tested has no groups."""

    column: int
    n_categories: int
    design_effect: float
    merges: list[Merge]
    competing: Grouping  # The columns are compared by this.
    final: Grouping  # after the groups below the minimum leaf were merged away

    @property
    def as_split(self) -> Grouping:
        """The groups of a split on this column. If the minimum leaf would leave only one, it is ignored."""
        return self.final if len(self.final.groups) > 1 else self.competing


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
        n_lines = int(self.deciles.categories.n_known.max(initial=0)) + 2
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

    def _effect_of_weights(self, node: NodeRows) -> float:
        return 1.0 if self.dataset.outcomes.weights is None else effect_of_weights(node)

    def _design_effects(self, node: NodeRows, columns: Ints) -> Floats:
        effects = np.full(len(columns), self._effect_of_weights(node))
        if self._subjects is not None:
            for nth, column in enumerate(columns.tolist()):
                categories = self.deciles.of_rows(self.dataset, column, node.rows)
                effects[nth] *= effect_of_subjects(node, self._subjects[node.rows], categories)
        return effects

    def _merge(self, node: NodeRows, columns: Ints, effects: Floats, min_leaf: float) -> Floats:
        rules = MergeRules(self.dataset.outcomes.is_regression, self._log_significance, float(min_leaf))
        results = np.zeros((len(columns), 2, merging.N_FIGURES))
        codes = self.dataset.data.codes
        merge_columns(codes, self.deciles.categories, columns, node, rules, effects, self._work, results)
        return results

    def adjusted_log_p(self, node: NodeRows) -> Floats:
        """Give the logarithm of each column's adjusted p. It is infinite if the column cannot be tested."""
        columns = np.arange(len(self.dataset.features))
        results = self._merge(node, columns, self._design_effects(node, columns), min_leaf=0)
        figures = results[:, merging.BEFORE]
        adjusted = figures[:, merging.LOG_P] + figures[:, merging.LOG_WAYS]
        return np.where(figures[:, merging.N_GROUPS] > 0, adjusted, np.inf)

    def column_test(self, node: NodeRows, column: int, min_leaf: float) -> ColumnTest:
        """Merge and test one column, and keep every step."""
        columns = np.array([column])
        effects = self._design_effects(node, columns)
        before, after = self._merge(node, columns, effects, min_leaf)[0]
        work = self._work
        n_categories = int(before[merging.N_CATEGORIES])
        n_left = int(after[merging.N_GROUPS])
        steps = work.merges[: n_categories - n_left if n_left else 0]
        categories = sorted([*work.groups[:n_left].tolist(), *steps[:, 1].tolist()])
        groups: dict[int, Group] = {category: (category,) for category in categories}
        competing = list(groups.values())
        merges = []
        for step, (staying, joining, why) in enumerate(steps.tolist()):
            merges.append(Merge(groups[staying], groups[joining], why, float(work.merge_log_p[step])))
            groups[staying] = tuple(sorted(groups[staying] + groups.pop(joining)))
            if why != merging.TOO_SMALL:
                competing = list(groups.values())
        final = Grouping.of(list(groups.values()), after)
        return ColumnTest(
            column, n_categories, float(effects[0]), merges, Grouping.of(competing, before), final
        )

    def branches_test(self, node: NodeRows, column: int, branch_of_row: Ints) -> ColumnTest:
        """Test branches that were chosen by hand. Each that has rows is a group, and nothing is merged."""
        is_regression = self.dataset.outcomes.is_regression
        if is_regression:
            outcomes = [node.weights * node.numbers, node.weights * node.numbers**2]
        else:
            outcomes = [node.weights * (node.classes == label) for label in np.unique(node.classes)]
        summed = [node.observations, node.weights, node.squared_weights, *outcomes]
        sums = np.column_stack([np.bincount(branch_of_row, part) for part in summed]).astype(np.float64)
        effect = self._effect_of_weights(node)
        if self._subjects is not None:
            effect *= effect_of_subjects(node, self._subjects[node.rows], branch_of_row)
        branches = np.unique(branch_of_row).astype(np.int64)
        figures = compare_branches(sums, branches, is_regression, effect)
        grouping = Grouping([(branch,) for branch in branches.tolist()], *figures, log_ways=0.0)
        return ColumnTest(column, len(branches), effect, [], grouping, grouping)

    def branch_of_rows(self, column: int, groups: list[Group], rows: Ints) -> Ints:
        """Give the position of each row's group."""
        branch_of_category = np.zeros(self.deciles.categories.n_known[column] + 1, np.int64)
        for branch, group in enumerate(groups):
            branch_of_category[list(group)] = branch
        return np.asarray(branch_of_category[self.deciles.of_rows(self.dataset, column, rows)])

    def node_test(self, column: int, groups: list[Group]) -> NodeTest:
        """Write groups as a split. A decile that no row has goes with the group below it.

        If no row lacks a value, the split has no branch for missing values yet.
        """
        missing_category = self.deciles.categories.n_known[column]
        missing = next((branch for branch, group in enumerate(groups) if group[-1] == missing_category), -1)
        if column in self.deciles.edges:
            edges = [*self.deciles.edges[column].tolist(), ABOVE_ALL]
            return NodeTest(column, [edges[group[0] - 1] for group in groups[1:]], missing=missing)
        branch_of = {code: branch for branch, group in enumerate(groups) for code in group}
        codes = sorted(branch_of.keys() - {missing_category})
        return NodeTest(
            column, members=as_members(codes, [branch_of[code] for code in codes]), missing=missing
        )
