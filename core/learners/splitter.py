"""Ask the kernels for the best split: of every node on a level, or of one node with all its working."""

from dataclasses import dataclass

import numpy as np

from gainly.core.kernels.layout import Frontier, SplitRules
from gainly.core.kernels.scan import BestSplits, Scores, Scratch, Values, find_best_splits
from gainly.core.preparing.binning import midpoint
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.parameters import TreeParams, in_force
from gainly.core.support.arrays import Flags, Floats, Ints


def split_rules(params: TreeParams) -> SplitRules:
    algorithm, params = ALGORITHMS[params.algorithm], in_force(params)
    return SplitRules(
        criterion=algorithm.criterion.code,
        above_average=bool(params.above_average_gain),
        j48=algorithm.j48_rules,
        min_leaf=float(params.min_leaf or 0),
        tolerance=algorithm.tolerance,
    )


def single_node(rows: Ints, weights: Floats | None = None) -> Frontier:
    weights = np.ones(len(rows)) if weights is None else weights
    return Frontier(np.array([0, len(rows)]), rows.astype(np.int32), weights)


def rows_of(level: Frontier, node: int) -> Frontier:
    start, end = level.start[node], level.start[node + 1]
    return single_node(level.rows[start:end], level.weights[start:end])


@dataclass(frozen=True, eq=False)
class Cuts:
    """Every place where one number column can be cut at a node, by the codes on either side."""

    below: Ints
    above: Ints
    gain: Floats
    admissible: Flags


@dataclass(frozen=True, eq=False)
class CandidateScores:
    """Every column's score at one node."""

    scores: Scores
    winner: int  # -1 if none
    average_gain: float
    cuts: Cuts


class Splitter:
    """Holds the kernels' working space for one dataset, and so serves one thread."""

    def __init__(self, dataset: Dataset, rules: SplitRules) -> None:
        self.dataset, self.rules = dataset, rules
        data = dataset.data
        n_bins, n_classes = int(data.bins.start[-1]), data.n_classes
        most_values = int(data.codes.n_values.max(initial=0)) + 1
        tally = np.zeros(8 * data.bins.flags.shape[1], np.uint64)
        self._scratch = Scratch(
            values=Values(
                np.zeros(most_values, np.int64),
                np.zeros(most_values, np.int64),
                np.zeros((n_bins + most_values) * n_classes),
            ),
            local=np.empty(n_classes, np.int64),
            row_class=np.empty(len(data.classes), np.uint32),
            by_class=np.empty((5, n_classes)),
            seen=np.zeros(n_bins, np.uint8),
            flag_weights=np.zeros((n_classes + 3, 8 * len(tally))),
            tally=tally,
            counters=tally.view(np.uint8),
            keys=np.empty((3, max(len(data.classes), 256)), np.int64),
        )

    def _search(self, level: Frontier, nodes: Ints, traced: int) -> tuple[BestSplits, CandidateScores]:
        data, n, n_columns = self.dataset.data, len(level.start) - 1, len(self.dataset.features)
        scores = Scores(
            np.zeros(n_columns, np.int64), *np.zeros((6, n_columns)), *np.full((2, n_columns), -1)
        )
        best_splits = BestSplits(np.full(n, -1), np.zeros(n), *np.zeros((3, n), np.int64))
        trace = np.zeros((data.codes.n_values[traced] if traced >= 0 else 0, 3))
        average = find_best_splits(
            data, self.rules, level, nodes, self._scratch, scores, traced, trace, best_splits
        )
        below = np.flatnonzero(trace[:, 1])
        cuts = Cuts(below, trace[below, 1].astype(np.int64), trace[below, 0], trace[below, 2] > 0)
        return best_splits, CandidateScores(scores, int(best_splits.column[0]), average, cuts)

    def best_splits(self, level: Frontier, nodes: Ints) -> BestSplits:
        return self._search(level, nodes, -1)[0]

    def scores_at(self, node: Frontier, traced: int = -1) -> CandidateScores:
        """Score one node. `traced` names a number column whose every cut is to be recorded."""
        return self._search(node, np.zeros(1, np.int64), traced)[1]

    def threshold(self, column: int, below: int, above: int) -> float:
        """The threshold between two codes: the midpoint, or under J48 the last training value within it."""
        values = self.dataset.numbers_of(column)
        low, high = float(values[below]), float(values[above])
        if not self.rules.j48:
            return midpoint(low, high)
        middle = low / 2 + high / 2
        return float(values[values.searchsorted(middle, "right") - 1]) if low <= middle < high else low
