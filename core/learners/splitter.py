"""Ask the kernels for the best split: of every node on a level, or of one node with all its working."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from gainly.core.host.cores import on_idle_cores
from gainly.core.kernels.growing.binary_columns import FlagCounts
from gainly.core.kernels.growing.categories import Values
from gainly.core.kernels.growing.decisions import Decisions, complete_test, decide, values_below_cuts
from gainly.core.kernels.growing.histograms import CELLS_PER_KEY, WIDEST_DIGIT, Entries, Gathered
from gainly.core.kernels.growing.partition import FRAGMENTS_AT_ONCE, sharing_for, split_frontier
from gainly.core.kernels.growing.regress import Sums, describe, find_least_squares, hand_down
from gainly.core.kernels.growing.scan import WINNER_ONLY, Scratch, find_best_splits
from gainly.core.kernels.layout import BestSplits, Frontier, Scores, SplitRules, Tests
from gainly.core.models.splits import ABOVE_ALL
from gainly.core.preparing.binning import LARGEST, midpoint, midpoints
from gainly.core.preparing.encode import Dataset
from gainly.core.reading.column_types import DATE
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.parameters import TreeParams, criterion_of, in_force
from gainly.core.support import limits
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.lazy import cached_property

CELLS_WORTH_A_THREAD = 100_000
_LOTS = 8  # of a level's nodes, which threads take one at a time
_NO_TRACE = np.zeros((0, 3))


def split_rules(params: TreeParams) -> SplitRules:
    algorithm = ALGORITHMS[params.algorithm]
    params = in_force(params)
    return SplitRules(
        criterion=criterion_of(params).code,
        above_average=bool(params.above_average_gain),
        j48=algorithm.j48_rules,
        min_leaf=float(params.min_leaf or 0),
        tolerance=algorithm.tolerance,
        tie=algorithm.tie,
        two_way=algorithm.splits_in_two,
    )


def root_node(dataset: Dataset, rows: Ints) -> Frontier:
    return Frontier(np.array([0, len(rows)]), rows.astype(np.int32), dataset.outcomes.row_weights[rows])


def rows_of(level: Frontier, node: int) -> Frontier:
    start, end = level.start[node], level.start[node + 1]
    return Frontier(np.array([0, end - start]), level.rows[start:end], level.weights[start:end])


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

    def members(self, column: int) -> Ints:
        """The members of a column's best subsets, encoded as in `Scores`."""
        return self.scores.members[self.scores.member_start[column] :][: self.scores.n_members[column]]


class Splitter(ABC):
    """Holds the kernels' working space for one dataset, and so serves one thread."""

    def __init__(self, dataset: Dataset, rules: SplitRules) -> None:
        self.dataset = dataset
        self.rules = rules
        self._codes = dataset.data.codes
        self._most_values = int(self._codes.n_values.max(initial=0)) + 1
        in_subsets = self._codes.n_values * ~self._codes.is_number * rules.two_way
        self._member_start = np.cumsum([0, *(in_subsets + self._codes.keeps_missing)])
        self._scores = self._blank_scores()

    @abstractmethod
    def _score(
        self, level: Frontier, nodes: Ints, scores: Scores, traced: int, trace: Floats, best: BestSplits
    ) -> float:
        """Score the nodes, and return the last one's average gain."""

    def _blank_scores(self) -> Scores:
        n_columns = len(self.dataset.features)
        subsets = (
            np.zeros(n_columns, np.int64),
            self._member_start,
            np.empty((self._member_start[-1], 2), np.int32),
        )
        return Scores._make(
            [np.zeros(n_columns, np.int64), *np.zeros((6, n_columns)), *np.full((2, n_columns), -1), *subsets]
        )

    def _blank_splits(self, level: Frontier) -> BestSplits:
        n = len(level.start) - 1
        members = np.empty((len(level.rows) if self._member_start[-1] else 0, 2), np.int32)
        column, below, above, candidates, n_members = (np.zeros(n, np.int64) for _ in range(5))
        return BestSplits(column, np.zeros(n), below, above, candidates, n_members, members)

    def best_splits(self, level: Frontier, nodes: Ints) -> BestSplits:
        self._score(level, nodes, self._scores, WINNER_ONLY, _NO_TRACE, best := self._blank_splits(level))
        return best

    def scores_at(self, node: Frontier, traced: int = -1) -> CandidateScores:
        """Score one node. `traced` names a number column whose every cut is to be recorded."""
        scores = self._blank_scores()
        best = self._blank_splits(node)
        trace = np.zeros((self._codes.n_values[traced] if traced >= 0 else 0, 3))
        average = self._score(node, np.zeros(1, np.int64), scores, traced, trace, best)
        below = np.flatnonzero(trace[:, 1])
        cuts = Cuts(below, trace[below, 1].astype(np.int64), trace[below, 0], trace[below, 2] > 0)
        return CandidateScores(scores, int(best.column[0]), average, cuts)

    def partition(
        self, level: Frontier, tests: Tests, branches: Ints, skipped: int
    ) -> tuple[Frontier, Floats]:
        """The children after the `skipped` ones, with their statistics: all, unless too many rows result."""
        class_weights = np.empty((int(branches.sum()) - skipped, self.dataset.data.n_classes))
        room = len(level.rows) * 2 if self.rules.two_way else len(self.dataset.rows) + FRAGMENTS_AT_ONCE
        work = sharing_for(len(level.rows), int(branches.max()))
        below = split_frontier(self.dataset.data, level, tests, branches, skipped, room, work, class_weights)
        n_children = len(below.start) - 1
        return below, class_weights if n_children == len(class_weights) else class_weights[:n_children].copy()

    def decide(self, level: Frontier, stop: Ints, least_gain: float) -> Decisions:
        """Choose the test of each node that has no reason to `stop`, or else find it such a reason."""
        best = self.best_splits(level, (stop == 0).nonzero()[0])
        n = len(stop)
        tests = Tests(
            best.column, np.empty((n, 1)), np.empty((n, 2), np.int64), best.members, np.empty(n, np.int64)
        )
        decisions = Decisions(tests, np.empty(n, np.int64), stop, np.zeros(n, bool))
        decide(self._codes, self.rules, least_gain, level.start, best, decisions)
        self._centre(tests.thresholds[:, 0], best.column, best.above)
        return decisions

    def test_of(self, column: int, threshold: float, members: Ints) -> Tests:
        """Build the test of a single node."""
        one = np.ones(1, np.int64)
        tests = Tests(column * one, np.full((1, 1), threshold), np.empty((1, 2), np.int64), members, 0 * one)
        complete_test(self._codes, self.rules.two_way, tests, 0, 0, len(members))
        return tests

    @cached_property
    def _is_date(self) -> Flags:
        return np.array([feature.type is DATE for feature in self.dataset.features])

    def _centre(self, cuts: Floats, columns: Ints, above: Ints) -> None:
        """Move `cuts` from the values below them to the midpoints. J48 keeps any that is finite."""
        moved = (cuts == -LARGEST if self.rules.j48 else cuts < ABOVE_ALL).nonzero()[0]
        if not len(moved):
            return
        low = cuts[moved]
        high = self._codes.values[self._codes.value_start[columns[moved]] + above[moved]]
        cuts[moved] = midpoints(low, high)
        for i in np.flatnonzero(self._is_date[columns[moved]]).tolist():
            notation = self.dataset.features[columns[moved[i]]].notation
            cuts[moved[i]] = midpoint(float(low[i]), float(high[i]), notation)

    def thresholds(self, columns: Ints, below: Ints, above: Ints) -> Floats:
        """The threshold between each two codes: the midpoint, or in J48 the last training value up to it."""
        values_below_cuts(self._codes, self.rules.j48, columns, below, above, cuts := np.empty(len(columns)))
        self._centre(cuts, columns, above)
        return cuts

    def threshold(self, column: int, below: int, above: int) -> float:
        return float(self.thresholds(np.array([column]), np.array([below]), np.array([above]))[0])


class _ClassSplitter(Splitter):
    def __init__(self, dataset: Dataset, rules: SplitRules) -> None:
        super().__init__(dataset, rules)
        self._scratches = {0: (self._scratch(), self._scores)}  # by thread

    def _scratch(self) -> Scratch:
        data = self.dataset.data
        codes = self._codes
        n_rows = len(data.classes)
        n_classes = data.n_classes
        n_cells = int(data.bins.start[-1]) * data.n_classes
        n_keys = min(n_cells // CELLS_PER_KEY, len(data.bins.of_rows))
        n_wide = n_rows * bool(len(codes.wide))
        n_entries = max(n_wide, min(n_rows, n_cells)) + n_classes + 1
        n_values = int(codes.n_values[~codes.is_number].max(initial=0)) + 1
        tally = np.zeros(8 * data.bins.flags.shape[1], np.uint64)
        return Scratch(
            local=np.empty(n_classes, np.int64),
            row_class=np.empty(n_rows, np.uint32),
            by_class=np.empty((5, n_classes)),
            gathered=Gathered(
                np.zeros(n_cells),
                np.empty((2, n_keys), np.int64),
                np.empty((2, n_wide), np.int64),
                np.empty(min(2**WIDEST_DIGIT, 2 * max(n_keys, n_wide)), np.int32),
            ),
            entries=Entries(
                np.empty(n_entries, np.int32), np.empty(n_entries, np.uint32), np.empty(n_entries)
            ),
            bounds=np.empty((1 + bool(codes.keeps_missing.any()), n_entries)),
            values=Values(
                np.empty(n_values, np.int64),
                np.empty(n_values * n_classes),
                np.empty(n_values),
                np.empty(n_values, np.int64),
            ),
            flags=FlagCounts(
                np.zeros((n_classes, 8 * len(tally))),
                np.empty((3, 8 * len(tally))),
                np.empty(8 * len(tally), np.uint32),
                tally,
                tally.view(np.uint8),
            ),
        )

    def _score(
        self, level: Frontier, nodes: Ints, scores: Scores, traced: int, trace: Floats, best: BestSplits
    ) -> float:
        return find_best_splits(
            self.dataset.data, self.rules, level, nodes, self._scratches[0][0], scores, traced, trace, best
        )

    def best_splits(self, level: Frontier, nodes: Ints) -> BestSplits:
        """Find each node's best split. One thread scores a whole node, so the thread count has no effect."""
        sizes = level.start[nodes + 1] - level.start[nodes]
        data = self.dataset.data
        if (sizes.sum() - sizes.max(initial=0)) * len(self.dataset.features) < CELLS_WORTH_A_THREAD:
            return super().best_splits(level, nodes)
        best = self._blank_splits(level)
        by_size = nodes[np.argsort(-sizes)]
        lots = iter([by_size[first::_LOTS].copy() for first in range(min(_LOTS, len(nodes)))])

        def work(thread: int, n_threads: int) -> None:
            if thread not in self._scratches:
                self._scratches[thread] = self._scratch(), self._blank_scores()
            for lot in lots if n_threads > 1 else [nodes]:
                find_best_splits(
                    data, self.rules, level, lot, *self._scratches[thread], WINNER_ONLY, _NO_TRACE, best
                )

        on_idle_cores(work)
        return best


class _NumberSplitter(Splitter):
    def __init__(self, dataset: Dataset, rules: SplitRules, numbers: Floats) -> None:
        super().__init__(dataset, rules)
        self._numbers = numbers
        self._sorted: tuple[Frontier, Ints] | None = None  # the last level, with its keys
        self._spare: Ints = np.empty((0, 0), np.int64)

    def _keys(self, level: Frontier) -> Ints:
        """A level's sorted keys. Only a single node is ever sorted; a level gets keys from the one above."""
        if self._sorted and self._sorted[0] is level:
            return self._sorted[1]
        keys = np.empty((len(self.dataset.features), len(level.rows)), np.int64)
        for column, line in enumerate(keys):
            line[:] = self._codes.of(column)[level.rows]
            line <<= 32
            line |= np.arange(len(line))
            line.sort()
        self._sorted = self._sorted or (level, keys)
        return keys

    def _score(
        self, level: Frontier, nodes: Ints, scores: Scores, traced: int, trace: Floats, best: BestSplits
    ) -> float:
        codes, order = np.empty((2, self._most_values), np.int64)
        work = Sums(np.empty((len(level.rows), 2)), np.empty((3, self._most_values)), codes, order)
        find_least_squares(
            self._codes,
            self._numbers,
            self.rules,
            level,
            self._keys(level),
            nodes,
            work,
            scores,
            traced,
            trace,
            best,
        )
        return math.nan

    def partition(
        self, level: Frontier, tests: Tests, branches: Ints, skipped: int
    ) -> tuple[Frontier, Floats]:
        below = super().partition(level, tests, branches, skipped)[0]
        statistics = np.empty((len(below.start) - 1, 3))
        describe(below, self._numbers, statistics)
        keys = self._keys(level)
        new_keys = self._spare
        if new_keys.shape[1] < len(below.rows):
            limits.CELLS.check(len(keys) * len(below.rows))
            new_keys = np.empty((len(keys), len(below.rows)), np.int64)
        hand_down(
            level,
            np.flatnonzero(tests.column >= 0),
            below,
            keys,
            new_keys,
            np.empty((2, len(level.rows)), np.int32),
        )
        self._sorted = (below, new_keys)
        self._spare = keys
        return below, statistics


def splitter_for(dataset: Dataset, rules: SplitRules) -> Splitter:
    numbers = dataset.outcomes.numbers
    return _ClassSplitter(dataset, rules) if numbers is None else _NumberSplitter(dataset, rules, numbers)
