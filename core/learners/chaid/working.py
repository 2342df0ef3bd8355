"""CHAID's working at a node, in sentences and tables: the tests, the merges and the counts behind a test."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Message, as_is, joined, msg, plural, sentences
from gainly.core.kernels.chaid import merging
from gainly.core.learners.chaid.merger import ColumnTest, Group, Grouping, Merger
from gainly.core.models.fitted import FittedModel
from gainly.core.models.node_tests import NodeTest
from gainly.core.models.splits import split_at
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.grouping import range_name
from gainly.core.reading.column_types import CATEGORY
from gainly.core.recipe.conditions import Interval, any_of, or_missing
from gainly.core.recipe.parameters import TreeParams, in_force
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import TIE
from gainly.core.values.numbers import from_logarithm, significant, weight_text

Block = Message | pd.DataFrame
_COLUMNS_LISTED = 25
_MERGES_LISTED = 60
_MISSING = msg("(missing)")
_WHY_MERGED = {
    merging.ALIKE: msg("They do not differ."),
    merging.FLOATING: msg("The missing values join the group most like them."),
    merging.TOO_SMALL: msg("One is below the minimum leaf."),
}


def p_text(log_p: float) -> str:
    """Write a p-value from its logarithm. An adjusted one can pass 1, and is then written as 1."""
    return from_logarithm(min(log_p, 0.0))


def statistic_text(statistic: float) -> str:
    return "∞" if math.isinf(statistic) else f"{statistic:,.3f}"


class NodeWorking:
    """The working at one node, from the kernel that grew the tree. `rows` are the node's, and not empty."""

    def __init__(
        self, model: FittedModel, dataset: Dataset, params: TreeParams, node: int, rows: Ints
    ) -> None:
        self._model = model
        self._dataset = dataset
        self._params = in_force(params)
        self._node = node
        self._merger = Merger(dataset, params.merge_significance)
        self._rows = self._merger.node(rows)

    @cached_property
    def adjusted_log_p(self) -> Floats:
        return self._merger.adjusted_log_p(self._rows)

    @cached_property
    def ranked(self) -> list[int]:
        """The columns that can be tested, from the least adjusted p up."""
        order = np.argsort(self.adjusted_log_p, kind="stable").tolist()
        return [column for column in order if self.adjusted_log_p[column] < math.inf]

    def test_of(self, column: int) -> ColumnTest:
        return self._merger.column_test(self._rows, column, self._params.min_leaf or 0)

    @cached_property
    def _explained(self) -> ColumnTest | None:
        """The test of the column that the node splits on or, at a leaf, of the best column."""
        column = int(self._model.tree.column[self._node])
        if column not in self.ranked:
            return self.test_of(self.ranked[0]) if self.ranked else None
        return self.test_of(column)

    @cached_property
    def _branch_of_row(self) -> Ints:
        column = int(self._model.tree.column[self._node])
        split = split_at(self._dataset.features, self._model.tree.tests, self._node)
        return split.branches_of_rows(self._dataset, column, self._rows.rows)

    @cached_property
    def _by_hand(self) -> ColumnTest | None:
        """The test of the node's branches, if its split was chosen by hand."""
        tree = self._model.tree
        if tree.stop[self._node] or not tree.forced[self._node]:
            return None
        return self._merger.branches_test(self._rows, int(tree.column[self._node]), self._branch_of_row)

    @property
    def _symbol(self) -> str:
        return "F" if self._model.is_regression else "χ²"

    def _name(self, test: ColumnTest) -> str:
        return self._dataset.features[test.column].name

    def _group_name(self, column: int, group: Group) -> Message:
        """Name a group by its range or its values."""
        feature = self._dataset.features[column]
        missing_category = self._merger.deciles.categories.n_known[column]
        known = [category for category in group if category != missing_category]
        if not known:
            return _MISSING
        if feature.has_thresholds:
            ends = [-math.inf, *self._merger.deciles.edges[column].tolist(), math.inf]
            name = Interval(ends[known[0]], ends[known[-1] + 1], feature.notation).label()
        elif feature.is_ordered and feature.type is CATEGORY and len(known) > 2:
            name = as_is(range_name(feature.values[known[0]], feature.values[known[-1]]))
        else:
            name = any_of([feature.condition(feature.values[category]) for category in known]).label()
        return name if len(known) == len(group) else or_missing(name)

    def _freedom_text(self, grouping: Grouping) -> str:
        freedom = weight_text(grouping.freedom)
        return f"{freedom}; {weight_text(grouping.freedom_within)}" if self._model.is_regression else freedom

    def best_test(self, column: int) -> NodeTest:
        """Give the split that CHAID would make on a column, whether or not it is significant."""
        return self._merger.node_test(column, self.test_of(column).as_split.groups)

    def _statistic_phrase(self, grouping: Grouping) -> Message:
        return msg(
            "{symbol} = {statistic}, df = {freedom}",
            symbol=self._symbol,
            statistic=statistic_text(grouping.statistic),
            freedom=self._freedom_text(grouping),
        )

    def card_lines(self) -> list[Message]:
        """Write the test of the node's branches, for its card in a drawing."""
        if test := self._by_hand:
            return [self._statistic_phrase(test.final), msg("unadjusted p = {p}", p=p_text(test.final.log_p))]
        if test := self._explained:
            p = p_text(test.final.adjusted_log_p)
            return [self._statistic_phrase(test.final), msg("adjusted p = {p}", p=p)]
        return []

    def about_branches_by_hand(self) -> Message | None:
        """Give the test of a split that was chosen by hand. At any other node, give None."""
        if self._by_hand is None:
            return None
        return msg(
            "The split on {column:q} was chosen by hand. Its branches give {statistic} and p = {p}, which is "
            "not adjusted for the other splits that you could have chosen.",
            column=self._name(self._by_hand),
            statistic=self._statistic_phrase(self._by_hand.final),
            p=p_text(self._by_hand.final.log_p),
        )

    def verdict(self) -> Message:
        """Say which column has the least adjusted p, and whether that is significant."""
        if not self.ranked:
            return msg("No column tells these rows apart.")
        best = self.ranked[0]
        log_p = self.adjusted_log_p[best]
        level = self._params.significance
        figures = {"column": self._dataset.features[best].name, "p": p_text(log_p), "level": level}
        if log_p > math.log(level):
            return msg(
                "The least adjusted p is {p}, for {column:q}. "
                "That is above the significance level of {level}.",
                **figures,
            )
        return msg("{column:q} has the least adjusted p, {p}. The significance level is {level}.", **figures)

    def _notes_on_columns(self) -> Iterator[Message]:
        n_unlisted = len(self.ranked) - _COLUMNS_LISTED
        if n_unlisted > 0:
            yield plural(
                "{count} column with a lower score is not shown.",
                "{count} columns with lower scores are not shown.",
                n_unlisted,
            )
        counts = self._merger.deciles.categories.n_known
        large = np.flatnonzero(np.isinf(self.adjusted_log_p) & (counts >= merging.MOST_CATEGORIES)).tolist()
        too_large = [test for test in map(self.test_of, large) if test.n_categories > merging.MOST_CATEGORIES]
        if too_large:
            yield msg(
                "CHAID passes over {columns:q}: it merges at most {most} values.",
                columns=list(map(self._name, too_large)),
                most=merging.MOST_CATEGORIES,
            )

    def _line_of_tests(self, test: ColumnTest) -> dict[str, object]:
        grouping = test.competing
        return {
            "column": self._name(test),
            "groups": joined(
                [self._group_name(test.column, group) for group in grouping.groups], as_is("; ")
            ),
            self._symbol: statistic_text(grouping.statistic),
            "df": self._freedom_text(grouping),
            "adjusted p": p_text(grouping.adjusted_log_p),
        }

    def tests(self) -> Iterator[Block]:
        """Yield each column's groups and their test."""
        tests = list(map(self.test_of, self.ranked[:_COLUMNS_LISTED]))
        if not tests:
            yield sentences(self.verdict(), *self._notes_on_columns())
            return
        yield pd.DataFrame(list(map(self._line_of_tests, tests)))
        method = msg(
            "Each column's values are merged until the groups differ. The adjusted p is the chance of so "
            "large a difference in noise, times the number of ways to form that many groups. df stands for "
            "degrees of freedom."
        )
        yield sentences(method, *self._notes_on_columns())

    def _adjustment(self, grouping: Grouping) -> Message:
        return msg(
            "The test of the {count} groups gives p = {p}. Times the number of ways to form them, {ways}, "
            "that is an adjusted p of {adjusted}.",
            count=len(grouping.groups),
            p=p_text(grouping.log_p),
            ways=from_logarithm(grouping.log_ways),
            adjusted=p_text(grouping.adjusted_log_p),
        )

    def merges(self) -> Iterator[Block]:
        """Yield the merges of the explained column in order, and the adjustment of its p."""
        test = self._explained
        if test is None:
            yield self.verdict()
            return
        start = plural(
            "{column:q} starts with {count} category here.",
            "{column:q} starts with {count} categories here.",
            test.n_categories,
            column=self._name(test),
        )
        is_number = self._dataset.features[test.column].has_thresholds
        deciles = msg("They are tenths of all the training rows, or fewer where values repeat.")
        rule = msg(
            "While there are more than two, the most alike pair is merged if its p is above {level}.",
            level=self._params.merge_significance,
        )
        not_yours = msg("These are the merges that CHAID would make, whatever branches you chose.")
        yield sentences(not_yours if self._by_hand else None, start, deciles if is_number else None, rule)
        listed = test.merges[:_MERGES_LISTED]
        if listed:
            why = [_WHY_MERGED[merge.why] for merge in listed]
            yield pd.DataFrame(
                {
                    "step": range(1, len(listed) + 1),
                    "group": [self._group_name(test.column, merge.first) for merge in listed],
                    "merged with": [self._group_name(test.column, merge.second) for merge in listed],
                    "p": [p_text(merge.log_p) for merge in listed],
                    **({"why": why} if any(merge.why != merging.ALIKE for merge in listed) else {}),
                }
            )
        if len(listed) < len(test.merges):
            yield msg("Only the first {count} merges are listed.", count=len(listed))
        yield sentences(None if listed else msg("Nothing is merged."), self._adjustment(test.competing))
        if test.as_split.groups != test.competing.groups:
            then = msg("The columns are compared by that. Then the groups below the minimum leaf are merged.")
            yield sentences(then, self._adjustment(test.final))

    def _effective_weights(self, group_of_row: Ints) -> Floats:
        """Scale the rows' weights, so that each group adds up to its effective number of rows."""
        rows = self._rows
        scale = np.bincount(group_of_row, rows.weights) / np.bincount(group_of_row, rows.squared_weights)
        return np.asarray(rows.weights * scale[group_of_row])

    def _class_counts(self, names: list[Message], group_of_row: Ints, weights: Floats) -> pd.DataFrame:
        """Tabulate the observed and expected rows of each group and class, with their terms of the sum."""
        classes, class_of_row = np.unique(self._rows.classes, return_inverse=True)
        observed = np.zeros((len(names), len(classes)))
        np.add.at(observed, (group_of_row, class_of_row), weights)
        expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
        labels = [self._model.shown_class(self._dataset.target.values[k]) for k in classes]
        return pd.DataFrame(
            {
                "group": [name if k == 0 else "" for name in names for k in range(len(classes))],
                "class": labels * len(names),
                "observed": list(map(weight_text, observed.ravel())),
                "expected": [f"{count:,.2f}" for count in expected.ravel()],
                "adds to chi-square": list(
                    map(statistic_text, ((observed - expected) ** 2 / expected).ravel())
                ),
            }
        )

    def _means(self, names: list[Message], group_of_row: Ints, weights: Floats) -> pd.DataFrame:
        """Tabulate each group's rows and mean, and its sums of squares between and within the groups."""
        numbers = self._dataset.outcomes.values[self._rows.rows]
        sizes = np.bincount(group_of_row, weights)
        means = np.bincount(group_of_row, weights * numbers) / sizes
        between = sizes * (means - np.average(means, weights=sizes)) ** 2
        within = np.bincount(group_of_row, weights * (numbers - means[group_of_row]) ** 2)
        return pd.DataFrame(
            {
                "group": names,
                "rows": list(map(weight_text, sizes)),
                "mean": list(map(significant, means)),
                "squares between": list(map(significant, between)),
                "squares within": list(map(significant, within)),
            }
        )

    def counts(self) -> Iterator[Block]:
        """Yield the table behind the statistic of the node's branches or, at a leaf, of the best column."""
        test = self._by_hand or self._explained
        if test is None:
            yield self.verdict()
            return
        grouping = test.as_split
        group_of_row: Ints
        if self._by_hand:
            split = self._model.split(self._node)
            names = [split.condition(branch).label() for (branch,) in grouping.groups]
            group_of_row = np.unique(self._branch_of_row, return_inverse=True)[1]
        else:
            names = [self._group_name(test.column, group) for group in grouping.groups]
            group_of_row = self._merger.branch_of_rows(test.column, grouping.groups, self._rows.rows)
        weights = self._effective_weights(group_of_row)
        figures = {
            "column": self._name(test),
            "statistic": statistic_text(grouping.statistic * test.design_effect),
        }
        if self._model.is_regression:
            yield self._means(names, group_of_row, weights)
            method = msg(
                "F is the sum of squares between the groups of {column:q} over that within them, each "
                "divided by its degrees of freedom: {statistic}.",
                **figures,
            )
        else:
            yield self._class_counts(names, group_of_row, weights)
            method = msg(
                "A count is expected if {column:q} has nothing to do with the class. Each line adds "
                "(observed − expected)² / expected, and the sum is χ² = {statistic}.",
                **figures,
            )
        is_weighted = not np.allclose(weights, self._rows.observations, rtol=TIE)
        effective = msg("Under weights, each group counts as its effective number of rows.")
        corrected = msg(
            "The test divides that by {effect:.3f}, since the weights or the rows that belong together "
            "make chance differences so much larger.",
            effect=test.design_effect,
        )
        yield sentences(
            method, effective if is_weighted else None, corrected if test.design_effect > 1 else None
        )
