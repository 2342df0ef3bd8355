"""The working at a node, computed on demand by the code that chose the split."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Message, msg
from gainly.core.kernels.growing.partition import rows_of_branch
from gainly.core.kernels.layout import BELOW_AVERAGE, ELIGIBLE, ONE_VALUE, PENALISED, TOO_FEW_ROWS, Frontier
from gainly.core.learners.splitter import (
    CandidateScores,
    Splitter,
    root_node,
    split_rules,
    splitter_for,
)
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import ABOVE_ALL, Split, split_at
from gainly.core.models.targets import impurity_of
from gainly.core.models.tree import Tree
from gainly.core.preparing.information import x_log_x
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import EPSILON, TIE

# Why a column could not win, by the kernel's verdict on it
_PASSED_OVER = {
    BELOW_AVERAGE: msg("gain below the average"),
    ONE_VALUE: msg("does not tell these rows apart"),
    TOO_FEW_ROWS: msg("too few rows in its branches"),
    PENALISED: msg("no gain left after the penalty for cut points"),
}


@dataclass(frozen=True, eq=False)
class Branches:
    """The split that one column would make at a node, with the statistics of its branches."""

    split: Split
    statistics: Floats  # one line per branch, of the rows that have a value
    missing: Floats  # of the rows that lack a value, and are shared among the branches


@dataclass(frozen=True, eq=False)
class NodeExplanation:
    """The working at one node: its training rows, and how each column scores on them.

    Make one with `explain_node`. Its methods take a column by its position among the model's features.
    """

    fit: TrainingResult
    model: FittedModel  # with the grown or the pruned tree of the fit, or a stage of growth
    node: int
    rows: Frontier  # positions in the dataset, with weights

    @property
    def tree(self) -> Tree:
        return self.model.tree

    @cached_property
    def splitter(self) -> Splitter:
        return splitter_for(self.fit.dataset, split_rules(self.fit.recipe.tree))

    @cached_property
    def scored(self) -> CandidateScores:
        return self.splitter.scores_at(self.rows)

    @property
    def statistics(self) -> Floats:
        return np.asarray(self.tree.statistics[self.node])

    @property
    def tie(self) -> float:
        """Two scores tie at this node if they differ by less than this."""
        return self.splitter.rules.tie * self.tree.target.score_unit(self.statistics)

    def tally(self, groups: Ints, n_groups: int) -> Floats:
        """The statistics of each group of the node's rows."""
        dataset = self.fit.dataset
        outcomes = replace(dataset.outcomes[self.rows.rows], weights=self.rows.weights)
        return self.tree.target.tally(outcomes, groups, n_groups, dataset.data.n_classes)

    def is_shared_out(self, column: int) -> Flags:
        """Which of the node's rows a split on this column would share among its branches."""
        codes = self.fit.dataset.data.codes
        return np.asarray(
            (codes.of(column)[self.rows.rows] == codes.n_values[column]) & ~codes.keeps_missing[column]
        )

    def impurity_after(self, column: int, gain: Any) -> Any:
        """Work out the branches' mean impurity from a column's gain, or from an array of gains.

        Rows that would be shared among the branches do not count.
        """
        target = self.tree.target
        known = self.tally(self.is_shared_out(column).astype(np.int64), 2)[0]
        share = float(target.weight(known)) / self.tree.weight[self.node]
        return np.maximum(impurity_of(target, known) - gain / (share or 1), 0.0)

    def threshold(self, column: int) -> float:
        """Where a number column is best cut; NaN for a category, or if no cut is allowed."""
        scores = self.scored.scores
        if scores.verdict[column] == ONE_VALUE or scores.below[column] < 0:
            return math.nan
        return self.splitter.threshold(column, scores.below[column], scores.above[column])

    @cached_property
    def tied(self) -> list[int]:
        """The columns that score as well as the winner, which is the first of them."""
        scores = self.scored.scores
        winner = self.scored.winner
        is_close = np.abs(scores.score - scores.score[winner]) <= self.tie
        return np.flatnonzero(is_close & (scores.verdict == ELIGIBLE)).tolist() if winner >= 0 else []

    def outcome(self, column: int) -> Message:
        """Say in a few words how a column fared at this node: that it won, or why it did not."""
        scores = self.scored.scores
        winner = self.scored.winner
        if column in self.tied and len(self.tied) > 1:
            if column == winner:
                return msg("best: wins the tie as the first column")
            return msg("ties with the best")
        if column == winner:
            return msg("best")
        if scores.verdict[column] != ELIGIBLE:
            return _PASSED_OVER[int(scores.verdict[column])]
        if scores.gain[column] <= self.tie:
            return msg("no gain")
        return msg("lower {criterion}", criterion=self.tree.target.criterion.name)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """A table of scores, with a line for each of the model's columns, indexed by its position.

        A figure that would say nothing, such as the cut where there are no numbers, is left out.
        """
        scores = self.scored.scores
        features = self.model.features
        cuts = [self.threshold(column) for column in range(len(features))]
        frame = pd.DataFrame({"column": [feature.name for feature in features]})
        if not np.isnan(cuts).all():
            frame["cut"] = [
                feature.notation.shown(cut) if cut < ABOVE_ALL else ""
                for feature, cut in zip(features, cuts, strict=True)
            ]
        outcomes = pd.Series([self.outcome(column) for column in range(len(features))], dtype=object)
        if self.splitter.rules.two_way:
            return self._two_way_candidates(frame).assign(outcome=outcomes)
        frame["gain"] = scores.gain
        if scores.penalty.any():
            frame["after a penalty of"] = scores.penalty
        frame["split information"] = scores.split_information
        frame["gain ratio"] = scores.ratio
        frame["outcome"] = outcomes
        self._add_scores_of_known_rows(frame)
        return frame

    def _add_scores_of_known_rows(self, frame: pd.DataFrame) -> None:
        """If some rows lack values, add the split information and gain ratio of the other rows alone."""
        scores = self.scored.scores
        weight = self.tree.weight[self.node]
        varies = scores.verdict != ONE_VALUE
        if np.any(varies & (weight - scores.known > EPSILON)):
            known = np.where(varies, scores.known, np.nan)
            # The sum of w log w over the branches' weights, recovered from the split information.
            branch_terms = (
                x_log_x(np.array(weight)) - x_log_x(weight - known) - scores.split_information * weight
            )
            known_split_information = (x_log_x(known) - branch_terms) / known
            frame["known rows"] = known
            frame["split information, known rows"] = known_split_information
            frame["gain ratio, known rows"] = scores.gain / np.where(
                known_split_information > TIE, known_split_information, np.nan
            )

    def _split(self, column: int) -> Split | None:
        """The split that a column would make at this node, or None if it cannot be split here."""
        feature = self.model.features[column]
        cut = self.threshold(column)
        members = self.scored.members(column)
        if feature.has_thresholds:
            if math.isnan(cut):
                return None
        elif self.splitter.rules.two_way and not len(members):
            return None
        return split_at(self.model.features, self.splitter.test_of(column, cut, members), 0)

    def _two_way_candidates(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Add each column's best subset, impurity after the split and gain to the table of candidates."""
        splits = [
            None if feature.has_thresholds else self._split(column)
            for column, feature in enumerate(self.model.features)
        ]
        if any(splits):
            frame["subset"] = pd.Series(
                [split.condition(0).label() if split else "" for split in splits], dtype=object
            )
        scores = self.scored.scores
        after = [
            self.impurity_after(column, gain) if scores.verdict[column] == ELIGIBLE else math.nan
            for column, gain in enumerate(scores.gain)
        ]
        frame["impurity after"] = after
        frame["gain"] = scores.gain
        return frame

    def ranked(self) -> list[int]:
        """The columns from the best down."""
        score = self.scored.scores.score
        if self.tie:  # Rounding lets scores that tie keep the order of their columns.
            score = (score / self.tie).round()
        return sorted(range(len(score)), key=lambda column: (column != self.scored.winner, -score[column]))

    def splittable(self) -> list[int]:
        """The ranked columns that tell the node's rows apart."""
        codes = self.fit.dataset.data.codes

        def varies(column: int) -> bool:
            known = codes.of(column)[self.rows.rows][~self.is_shared_out(column)]
            return bool(len(known)) and bool(known.min() < known.max())

        return [column for column in self.ranked() if self.scored.scores.gain[column] > 0 or varies(column)]

    def branches(self, column: int) -> Branches | None:
        """The branches that a column would make at this node, or None if it cannot be split here."""
        split = self._split(column)
        if split is None:
            return None
        branch_of_row = split.branches_of_rows(self.fit.dataset, column, self.rows.rows)
        statistics = self.tally(branch_of_row, len(split) + 1)
        return Branches(split, statistics[:-1], statistics[-1])

    def cuts(self, column: int) -> pd.DataFrame:
        """The gain, before any penalty, at every threshold of a number column."""
        cuts = self.splitter.scores_at(self.rows, column).cuts
        thresholds = self.splitter.thresholds(np.full(len(cuts.gain), column), cuts.below, cuts.above)
        after = (
            {"impurity after": self.impurity_after(column, cuts.gain)} if self.splitter.rules.two_way else {}
        )
        frame = pd.DataFrame(
            {"threshold": thresholds, **after, "gain": cuts.gain, "allowed": cuts.admissible}
        )
        return frame[thresholds < ABOVE_ALL]

    def own_working(self, part: str) -> Iterator[Message | pd.DataFrame]:
        """A part of the working that the learner gives itself, as sentences and tables."""
        return self.fit.learner.own_working(part, self.model, self.fit.dataset, self.node, self.rows)

    def own_verdict(self) -> Message | None:
        """Why the node splits or is a leaf, by the learner's own figures if it has any."""
        return self.fit.learner.own_verdict(self.model, self.fit.dataset, self.node, self.rows)

    def children(self) -> Iterator["NodeExplanation"]:
        for branch, child in enumerate(self.tree.children(self.node)):
            rows = _branch_rows(self.fit, self.tree, self.node, self.rows, branch)
            yield NodeExplanation(self.fit, self.model, child, rows)

    def table_rows(self) -> tuple[Ints, Floats]:
        """The node's rows as positions in the table, ascending, with their weights."""
        order = np.argsort(self.rows.rows)
        return self.fit.dataset.rows[self.rows.rows[order]], self.rows.weights[order]


def _branch_rows(fit: TrainingResult, tree: Tree, node: int, rows: Frontier, branch: int) -> Frontier:
    return rows_of_branch(fit.dataset.data.codes, tree.tests, node, int(tree.branches[node]), rows, branch)


def explain_node(fit: TrainingResult, model: FittedModel, node: int) -> NodeExplanation:
    """Start the working at a node, by sending the rows that the tree was grown on down to it."""
    rows = root_node(fit.dataset, fit.growing)
    tree = model.tree
    for parent, child in pairwise(tree.lineage(node)):
        rows = _branch_rows(fit, tree, parent, rows, child - int(tree.first_child[parent]))
    return NodeExplanation(fit, model, node, rows)
