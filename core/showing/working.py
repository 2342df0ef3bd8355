"""The working at a node, computed on demand by the code that chose the split."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from gainly.core.arrays import Floats, Ints
from gainly.core.fitting import Fit
from gainly.core.information import class_counts, x_log_x
from gainly.core.kernels import scan
from gainly.core.kernels.layout import Criterion, Level
from gainly.core.kernels.route import partition
from gainly.core.learning.settings import Growth
from gainly.core.learning.splits import Contest, Splitter, rows_of, single_node
from gainly.core.learning.tree import Tree, conditions
from gainly.core.numbers import spelled

_PASSED_OVER = {
    scan.BELOW_AVERAGE: "gain below the average",
    scan.ONE_VALUE: "does not tell these rows apart",
    scan.TOO_FEW_ROWS: "too few rows in its branches",
    scan.PENALISED: "no gain left after the penalty for thresholds",
}


@dataclass(frozen=True, eq=False)
class Branches:
    """One candidate's class weights."""

    conditions: list[str]
    class_weights: Floats  # (branches, C), of the rows that have a value
    missing: Floats  # (C,)


@dataclass(frozen=True, eq=False)
class Working:
    fit: Fit
    tree: Tree  # the grown or the judged tree of the fit, or a stage of growth
    node: int
    rows: Level  # positions in the dataset, with weights

    @cached_property
    def criterion(self) -> Criterion:
        return Growth.of(self.fit.recipe.tree).criterion

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter(self.fit.dataset, self.criterion)

    @cached_property
    def contest(self) -> Contest:
        return self.splitter.contest(self.rows)

    @property
    def class_weights(self) -> Floats:
        return np.asarray(self.tree.class_weights[self.node])

    def threshold(self, column: int) -> float:
        """Where a number column is best cut; NaN for a category, or if no cut is allowed."""
        scores = self.contest.scores
        if scores.verdict[column] == scan.ONE_VALUE or scores.below[column] < 0:
            return math.nan
        return self.splitter.threshold(column, scores.below[column], scores.above[column])

    @cached_property
    def tied(self) -> list[int]:
        """The columns that score as well as the winner, which is the first of them."""
        scores, winner = self.contest.scores, self.contest.winner
        score = scores.ratio if self.criterion.by_ratio else scores.gain
        level = (scores.verdict == scan.ELIGIBLE) & (
            np.abs(score - score[winner]) <= self.criterion.tolerance
        )
        return [int(column) for column in np.flatnonzero(level)] if winner >= 0 else []

    def outcome(self, column: int) -> str:
        scores, winner = self.contest.scores, self.contest.winner
        if column in self.tied and len(self.tied) > 1:
            return "best: wins the tie as the first column" if column == winner else "ties with the best"
        if column == winner:
            return "best"
        if scores.verdict[column] != scan.ELIGIBLE:
            return _PASSED_OVER[int(scores.verdict[column])]
        if scores.gain[column] <= self.criterion.tolerance:
            return "no gain"
        return "lower gain ratio" if self.criterion.by_ratio else "lower gain"

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """One line per column, indexed by its position. Columns that would say nothing are left out."""
        scores, features, weight = self.contest.scores, self.fit.dataset.features, self.class_weights.sum()
        cuts = [self.threshold(column) for column in range(len(features))]
        frame = pd.DataFrame({"column": [feature.name for feature in features]})
        if not np.isnan(cuts).all():
            frame["cut"] = ["" if math.isnan(cut) else spelled(cut) for cut in cuts]
        frame["gain"] = scores.gain
        if scores.penalty.any():
            frame["after a penalty of"] = scores.penalty
        frame["split information"], frame["gain ratio"] = scores.split_information, scores.ratio
        frame["outcome"] = [self.outcome(column) for column in range(len(features))]
        scored = scores.verdict != scan.ONE_VALUE
        if np.any(scored & (weight - scores.known > 1e-6)):
            known = np.where(scored, scores.known, np.nan)
            branch_terms = (
                x_log_x(np.array(weight)) - x_log_x(weight - known) - scores.split_information * weight
            )
            spread = (x_log_x(known) - branch_terms) / known
            frame["known rows"], frame["split information, known rows"] = known, spread
            frame["gain ratio, known rows"] = scores.gain / np.where(spread > 1e-9, spread, np.nan)
        return frame

    def ranked(self) -> list[int]:
        """The columns from the best down."""
        scores = self.contest.scores
        score = (scores.ratio if self.criterion.by_ratio else scores.gain).round(9)
        return sorted(range(len(score)), key=lambda own: (own != self.contest.winner, -score[own]))

    def branches(self, column: int) -> Branches | None:
        """None for a number that cannot be cut here."""
        dataset, feature, cut = self.fit.dataset, self.fit.dataset.features[column], self.threshold(column)
        if feature.has_thresholds and math.isnan(cut):
            return None
        labels, codes = conditions(feature, cut), dataset.data.codes.of(column)[self.rows.rows]
        if feature.has_thresholds:
            codes = np.append(dataset.numbers_of(column) > cut, 2).astype(np.int64)[codes]
        classes = dataset.data.classes[self.rows.rows]
        counts = class_counts(codes, len(labels) + 1, classes, dataset.data.n_classes, self.rows.weights)
        return Branches(labels, counts[:-1], counts[-1])

    def cuts(self, column: int) -> pd.DataFrame:
        """The gain, before any penalty, at every threshold of a number column."""
        cuts = self.splitter.contest(self.rows, column).cuts
        thresholds = [
            self.splitter.threshold(column, *pair) for pair in zip(cuts.below, cuts.above, strict=True)
        ]
        return pd.DataFrame({"threshold": thresholds, "gain": cuts.gain, "allowed": cuts.admissible})

    def children(self) -> list["Working"]:
        tree, parts = self.tree, _branches_of(self.fit, self.tree, self.node, self.rows)
        return [
            Working(self.fit, tree, child, rows_of(parts, i))
            for i, child in enumerate(tree.children(self.node))
        ]

    def table_rows(self) -> tuple[Ints, Floats]:
        """The node's rows as positions in the table, ascending, with their weights."""
        order = np.argsort(self.rows.rows)
        return self.fit.dataset.rows[self.rows.rows[order]], self.rows.weights[order]


def _branches_of(fit: Fit, tree: Tree, node: int, own: Level) -> Level:
    codes = fit.dataset.data.codes
    return partition(codes, tree.column[node], tree.threshold[node], own.rows, own.weights, np.empty(0))


def working_at(fit: Fit, tree: Tree, node: int) -> Working:
    level, lineage = single_node(fit.growing), tree.lineage(node)
    for fork, child in pairwise(lineage):
        level = rows_of(_branches_of(fit, tree, fork, level), child - int(tree.first_child[fork]))
    return Working(fit, tree, node, level)
