"""Choices made by hand: carry each one down its path while the tree grows, and report any that is lost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from gainly.core.i18n.messages import Message, msg, plural, sentences
from gainly.core.kernels.growing.decisions import Decisions, complete_test
from gainly.core.kernels.layout import Frontier
from gainly.core.learners.shapes import column_named, shape_of
from gainly.core.learners.splitter import Splitter, rows_of, splitter_for
from gainly.core.models.node_tests import NO_MEMBERS, NodeTest, as_members, node_test, with_tests
from gainly.core.models.splits import ABOVE_ALL, branch_taken, split_at
from gainly.core.models.targets import Target
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.conditions import path_text
from gainly.core.recipe.parameters import Forced
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Ints
from gainly.core.support.errors import GainlyError


@dataclass(frozen=True, eq=False)
class LostChoice:
    """A choice made by hand that no longer applies to the tree, and why."""

    choice: Forced
    reason: Message
    below: tuple[Forced, ...] = ()  # further choices that were lost with it

    @property
    def message(self) -> Message:
        if not self.below:
            return self._about_itself()
        further = plural(
            "{count} choice below it is lost with it.",
            "{count} choices below it are lost with it.",
            len(self.below),
        )
        return sentences(self._about_itself(), further)

    def _about_itself(self) -> Message:
        column = self.choice.column
        node = path_text(self.choice.path) if self.choice.path else msg("the root")
        if self.choice.pruned:
            return sentences(msg("The pruning at {node} no longer applies.", node=node), self.reason)
        if column is None:
            return sentences(msg("The forced leaf at {node} no longer applies.", node=node), self.reason)
        lost = msg("The forced split on {column:q} at {node} no longer applies.", column=column, node=node)
        return sentences(lost, self.reason)


def topmost(lost: Sequence[LostChoice]) -> list[LostChoice]:
    """Keep the lost choices that lie under no lost split, and give each the ones `below` it."""
    splits = {one.choice.path: one for one in lost if one.choice.column and not one.choice.pruned}
    below: dict[LostChoice, list[Forced]] = {}
    for one in lost:
        path = one.choice.path
        above = [splits[path[:depth]] for depth in range(len(path)) if path[:depth] in splits]
        if above:
            below.setdefault(above[0], []).append(one.choice)
        else:
            below.setdefault(one, [])
    return [replace(one, below=tuple(choices)) for one, choices in below.items()]


UnderWay = list[tuple[int, Forced]]  # Each choice, with the node of a level that its path has reached.
NODE_GONE = msg("The tree no longer has that node.")


def _arrived(choices: UnderWay, depth: int) -> dict[int, Forced]:
    """Give, by node, the last of the choices whose paths end on the level at this depth."""
    return {node: choice for node, choice in choices if len(choice.path) == depth}


def checked_column(dataset: Dataset, choice: Forced, rows: Ints) -> int:
    """Find the position of a forced split's column. Raise a GainlyError if it cannot split these rows."""
    column = column_named(dataset, choice.column)
    codes = dataset.data.codes
    present = np.unique(codes.of(column)[rows])
    known = present[present < codes.n_values[column]]
    n_distinct = len(present) if codes.keeps_missing[column] else len(known)
    if n_distinct < 2:
        raise GainlyError(msg("{column:q} does not tell the node's rows apart.", column=choice.column))
    if choice.threshold is None:
        return column
    if not dataset.features[column].has_thresholds:
        raise GainlyError(
            msg("{column:q} is binned or a category, so it takes no cut point.", column=choice.column)
        )
    numbers = dataset.numbers_of(column)
    if not numbers[known[0]] <= choice.threshold < numbers[known[-1]]:
        raise GainlyError(msg("All the node's rows lie on one side of the cut point."))
    return column


def side_for_missing(dataset: Dataset, target: Target, node: Frontier, column: int, threshold: float) -> int:
    """Choose the side of a threshold, 0 or 1, on which a node's missing values add least impurity."""
    outcomes = replace(dataset.outcomes[node.rows], weights=node.weights)
    codes = dataset.data.codes.of(column)

    def impurity(side: int) -> float:
        sides = np.append(dataset.numbers_of(column) > threshold, side)[codes[node.rows]]
        return float(target.weighted_impurity(target.tally(outcomes, sides, 2, dataset.data.n_classes)).sum())

    return 1 if threshold == ABOVE_ALL else min((0, 1), key=impurity)


class Forcing:
    """Puts the choices made by hand in place of the grower's, and collects in `lost` those that fail."""

    def __init__(self, splitter: Splitter, target: Target) -> None:
        self._splitter = splitter
        self._target = target
        self._features = splitter.dataset.features
        self.lost: list[LostChoice] = []

    def _column_and_threshold(self, choice: Forced, node: Frontier) -> tuple[int, float]:
        """Give a forced split's column and threshold: the one asked for, else the best, or NaN for none."""
        splitter = self._splitter
        column = checked_column(splitter.dataset, choice, node.rows)
        if not self._features[column].has_thresholds:
            return column, np.nan
        if choice.threshold is not None:
            return column, choice.threshold
        cuts = splitter.scores_at(node, column).cuts
        if not len(cuts.gain):
            raise GainlyError(msg("The values of {column:q} are too close to cut.", column=choice.column))
        gains = cuts.gain
        if cuts.admissible.any():  # Otherwise the minimum leaf is ignored.
            gains = np.where(cuts.admissible, gains, -1.0)
        tie = splitter.rules.tie * (gains.max() if splitter.dataset.outcomes.is_regression else 1)
        best = np.argmax(gains >= gains.max() - tie)
        return column, splitter.threshold(column, cuts.below[best], cuts.above[best])

    def _members(self, column: int, threshold: float, node: Frontier) -> Ints:
        """Give a forced split's members as in `Scores`: its best subsets, or its side for missing numbers.

        If the minimum leaf allows no subsets, that minimum is ignored.
        """
        if column < 0:
            return NO_MEMBERS
        splitter = self._splitter
        codes = splitter.dataset.data.codes
        if codes.is_number[column]:
            missing_code = codes.n_values[column]
            if not np.any(codes.of(column)[node.rows] == missing_code):
                return NO_MEMBERS
            side = side_for_missing(splitter.dataset, self._target, node, column, threshold)
            return as_members([missing_code], [side]) if codes.keeps_missing[column] else NO_MEMBERS
        if not splitter.rules.two_way:
            return NO_MEMBERS
        members = splitter.scores_at(node).members(column)
        if len(members):
            return members
        without_min_leaf = splitter_for(splitter.dataset, splitter.rules._replace(min_leaf=0.0))
        return without_min_leaf.scores_at(node).members(column)

    def best_test(self, column: int, node: Frontier) -> NodeTest:
        """Give the test that a node gets if only its column is forced."""
        column, threshold = self._column_and_threshold(Forced(column=self._features[column].name), node)
        return node_test(self._splitter.test_of(column, threshold, self._members(column, threshold, node)), 0)

    def _force_column(self, decisions: Decisions, level: Frontier, node: int, choice: Forced) -> None:
        """Make a node a leaf, or give it the algorithm's kind of split on the chosen column, in place."""
        rows = rows_of(level, node)
        column = -1
        threshold = np.nan
        if choice.column is not None:
            column, threshold = self._column_and_threshold(choice, rows)
        tests = decisions.tests
        members = self._members(column, threshold, rows)
        codes = self._splitter.dataset.data.codes
        start = level.start[node]
        tests.column[node] = column
        tests.thresholds[node, 0] = threshold
        tests.members[start : start + len(members)] = members
        decisions.branches[node] = complete_test(
            codes, self._splitter.rules.two_way, tests, node, start, len(members)
        )

    def overrule(self, decisions: Decisions, level: Frontier, choices: UnderWay, depth: int) -> Decisions:
        """Apply the choices whose paths end on this level. Of several for one node, the last counts."""
        shaped_tests = {}
        for node, choice in _arrived(choices, depth).items():
            try:
                if choice.is_shaped:
                    rows = rows_of(level, node)
                    shape = shape_of(self._splitter.dataset, choice, rows, self._target, places_missing=False)
                    shaped_tests[node] = shape.test
                    decisions.branches[node] = shape.n_branches
                else:
                    self._force_column(decisions, level, node, choice)
            except GainlyError as error:
                self.lost.append(LostChoice(choice, error.message))
                continue
            decisions.stop[node] = StopReason.BY_HAND if choice.column is None else StopReason.SPLIT
            decisions.forced[node] = True
        return decisions._replace(tests=with_tests(decisions.tests, shaped_tests))

    def descend(self, decisions: Decisions, choices: UnderWay, depth: int) -> UnderWay:
        """Move each choice whose path goes on to its node on the next level. If that is gone, it is lost."""
        if not choices:
            return []
        onward = []
        branches = decisions.branches
        first_child = np.cumsum(branches) - branches
        arrived = _arrived(choices, depth)

        @cache
        def branch_at(node: int, step: tuple[str, str]) -> int | None:
            if not branches[node]:
                return None
            groups = arrived[node].groups if decisions.forced[node] else None
            return branch_taken(split_at(self._features, decisions.tests, node), step, groups)

        for node, choice in choices:
            if len(choice.path) == depth:
                continue
            branch = branch_at(node, choice.path[depth])
            if branch is None:
                self.lost.append(LostChoice(choice, NODE_GONE))
            else:
                onward.append((int(first_child[node]) + branch, choice))
        return onward
