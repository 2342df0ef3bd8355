"""Choices made by hand: carry each one down its path while the tree grows, and report any that is lost."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.kernels.growing.decisions import Decisions, complete_test
from gainly.core.kernels.layout import Frontier
from gainly.core.learners.splitter import Splitter, rows_of, splitter_for
from gainly.core.models.node_tests import NO_MEMBERS, as_members
from gainly.core.models.splits import ABOVE_ALL, branch_taken, split_at
from gainly.core.models.targets import Target
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.conditions import path_text
from gainly.core.recipe.parameters import Forced
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Ints
from gainly.core.support.errors import GainlyError


@dataclass(frozen=True)
class LostChoice:
    choice: Forced
    reason: Message

    @property
    def message(self) -> Message:
        column = self.choice.column
        node = path_text(self.choice.path) if self.choice.path else msg("the root")
        if self.choice.pruned:
            return sentences(msg("The pruning at {node} no longer applies.", node=node), self.reason)
        if column is None:
            return sentences(msg("The forced leaf at {node} no longer applies.", node=node), self.reason)
        lost = msg("The forced split on {column:q} at {node} no longer applies.", column=column, node=node)
        return sentences(lost, self.reason)


UnderWay = list[tuple[int, Forced]]  # Each choice, with the node of a level that its path has reached.
NODE_GONE = msg("The tree no longer has that node.")


def column_named(dataset: Dataset, name: str | None) -> int:
    names = [feature.name for feature in dataset.features]
    if name not in names:
        raise GainlyError(msg("{column:q} is not among the columns in use.", column=name))
    return names.index(name)


def checked_column(dataset: Dataset, choice: Forced, rows: Ints) -> int:
    """The column of a forced split. It raises the reason if these rows cannot be split so."""
    column = column_named(dataset, choice.column)
    codes = np.unique(dataset.data.codes.of(column)[rows])
    n_kinds = len(codes)
    codes = codes[codes < dataset.data.codes.n_values[column]]
    if (n_kinds if dataset.data.codes.keeps_missing[column] else len(codes)) < 2:
        raise GainlyError(msg("{column:q} does not tell the node's rows apart.", column=choice.column))
    if choice.threshold is None:
        return column
    if not dataset.features[column].has_thresholds:
        raise GainlyError(
            msg("{column:q} is binned or a category, so it takes no cut point.", column=choice.column)
        )
    if not dataset.numbers_of(column)[codes[0]] <= choice.threshold < dataset.numbers_of(column)[codes[-1]]:
        raise GainlyError(msg("All the node's rows lie on one side of the cut point."))
    return column


def side_for_missing(dataset: Dataset, target: Target, node: Frontier, column: int, threshold: float) -> int:
    """The side of a threshold on which the missing values add least impurity."""
    outcomes = replace(dataset.outcomes[node.rows], weights=node.weights)
    codes = dataset.data.codes.of(column)

    def impurity(side: int) -> float:
        sides = np.append(dataset.numbers_of(column) > threshold, side)[codes[node.rows]]
        return float(target.weighted_impurity(target.tally(outcomes, sides, 2, dataset.data.n_classes)).sum())

    return 1 if threshold == ABOVE_ALL else min((0, 1), key=impurity)


class Forcing:
    def __init__(self, splitter: Splitter, target: Target) -> None:
        self._splitter = splitter
        self._target = target
        self._features = splitter.dataset.features

        self.lost: list[LostChoice] = []

    def _split(self, choice: Forced, node: Frontier) -> tuple[int, float]:
        splitter = self._splitter
        column = checked_column(splitter.dataset, choice, node.rows)
        if not self._features[column].has_thresholds:
            return column, np.nan
        if choice.threshold is not None:
            return column, choice.threshold
        cuts = splitter.scores_at(node, column).cuts
        if not len(cuts.gain):
            raise GainlyError(msg("The values of {column:q} are too close to cut.", column=choice.column))
        gains = np.where(cuts.admissible | ~cuts.admissible.any(), cuts.gain, -1.0)
        tie = splitter.rules.tie * (gains.max() if splitter.dataset.outcomes.is_regression else 1)
        best = np.argmax(gains >= gains.max() - tie)
        return column, splitter.threshold(column, cuts.below[best], cuts.above[best])

    def _members(self, column: int, threshold: float, node: Frontier) -> Ints:
        """A forced split's members as in `Scores`. If the minimum leaf allows no subsets, it is ignored."""
        splitter = self._splitter
        codes = self._splitter.dataset.data.codes
        if (
            column >= 0
            and codes.is_number[column]
            and np.any(codes.of(column)[node.rows] == codes.n_values[column])
        ):
            side = side_for_missing(splitter.dataset, self._target, node, column, threshold)
            return as_members([codes.n_values[column]], [side]) if codes.keeps_missing[column] else NO_MEMBERS
        if column < 0 or not splitter.rules.two_way or codes.is_number[column]:
            return NO_MEMBERS
        if len(members := splitter.scores_at(node).members(column)):
            return members
        return (
            splitter_for(splitter.dataset, splitter.rules._replace(min_leaf=0.0))
            .scores_at(node)
            .members(column)
        )

    def overrule(self, decisions: Decisions, level: Frontier, choices: UnderWay, depth: int) -> None:
        """Apply the choices whose paths end on this level. Of several for one node, the last counts."""
        arrived = {node: choice for node, choice in choices if len(choice.path) == depth}
        for node, choice in arrived.items():
            try:
                split = (-1, np.nan) if choice.column is None else self._split(choice, rows_of(level, node))
            except GainlyError as error:
                self.lost.append(LostChoice(choice, error.message))
                continue
            tests = decisions.tests
            members = self._members(*split, rows_of(level, node))
            codes = self._splitter.dataset.data.codes
            start = level.start[node]
            tests.column[node], tests.thresholds[node, 0] = split
            tests.members[start : start + len(members)] = members
            decisions.branches[node] = complete_test(
                codes, self._splitter.rules.two_way, tests, node, start, len(members)
            )
            decisions.stop[node] = StopReason.BY_HAND if choice.column is None else StopReason.SPLIT
            decisions.forced[node] = True

    def descend(self, decisions: Decisions, choices: UnderWay, depth: int) -> UnderWay:
        """Move the other choices to the next level."""
        if not choices:
            return []
        onward = []
        branches = decisions.branches
        first_child = np.cumsum(branches) - branches

        @cache
        def branch_at(node: int, step: tuple[str, str]) -> int | None:
            return (
                branch_taken(split_at(self._features, decisions.tests, node), step)
                if branches[node]
                else None
            )

        for node, choice in choices:
            if len(choice.path) == depth:
                continue
            if (branch := branch_at(node, choice.path[depth])) is None:
                self.lost.append(LostChoice(choice, NODE_GONE))
            else:
                onward.append((int(first_child[node]) + branch, choice))
        return onward
