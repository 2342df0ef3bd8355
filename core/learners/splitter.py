"""Ask the kernels for the best split: of every node on a level, or of one node with all its working."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gainly.core.host.cores import on_idle_cores
from gainly.core.kernels.growing.binary_columns import FlagCounts
from gainly.core.kernels.growing.categories import Values
from gainly.core.kernels.growing.decisions import Decisions, complete_test, decide, values_below_cuts
from gainly.core.kernels.growing.histograms import CELLS_PER_KEY, WIDEST_DIGIT, Entries, Gathered
from gainly.core.kernels.growing.partition import FRAGMENTS_AT_ONCE, sharing_for, split_frontier
from gainly.core.kernels.growing.regress import (
    Sums,
    fill_regression_statistics,
    find_least_squares,
    hand_down_keys,
)
from gainly.core.kernels.growing.scan import WINNER_ONLY, Scratch, find_best_splits
from gainly.core.kernels.layout import BestSplits, Frontier, Scores, SplitRules, Tests
from gainly.core.models.splits import ABOVE_ALL
from gainly.core.preparing.binning import LARGEST, midpoint, midpoints
from gainly.core.preparing.encode import Dataset
from gainly.core.reading.column_types import DATE
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.parameters import TreeParams, criterion_of, in_force, is_regression
from gainly.core.support import limits
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.lazy import cached_property

CELLS_WORTH_A_THREAD = 100_000  # rows times columns in a level, not counting its largest node
_LOTS = 8  # A level's nodes are dealt into this many lots, which threads take one at a time.
# A trace records every cut of one number column. Its line for the code below a cut holds these three.
_TRACE_GAIN, _TRACE_ABOVE, _TRACE_ADMISSIBLE = range(3)
_NO_TRACE = np.zeros((0, 3))


def split_rules(params: TreeParams) -> SplitRules:
    """Give the kernels' rules for scoring splits. Under regression, they score only two-way ones."""
    algorithm = ALGORITHMS[params.algorithm]
    params = in_force(params)
    return SplitRules(
        criterion=criterion_of(params).code,
        above_average=bool(params.above_average_gain),
        j48=algorithm.j48_rules,
        min_leaf=float(params.min_leaf or 0),
        tolerance=algorithm.tolerance,
        tie=algorithm.tie,
        two_way=algorithm.splits_in_two or is_regression(params),
    )


def root_node(dataset: Dataset, rows: Ints) -> Frontier:
    """Make a level of one node that has these rows of the dataset."""
    return Frontier(np.array([0, len(rows)]), rows.astype(np.int32), dataset.outcomes.row_weights[rows])


def rows_of(level: Frontier, node: int) -> Frontier:
    """Take one node out of a level, as a level of its own."""
    start, end = level.start[node], level.start[node + 1]
    return Frontier(np.array([0, end - start]), level.rows[start:end], level.weights[start:end])


@dataclass(frozen=True, eq=False)
class Cuts:
    """Every place where one number column can be cut at a node, by the codes on either side."""

    below: Ints
    above: Ints
    gain: Floats
    admissible: Flags  # The cut leaves enough rows on both sides.


@dataclass(frozen=True, eq=False)
class CandidateScores:
    """Every column's score at one node."""

    scores: Scores
    winner: int  # the best column, or -1 if none wins
    average_gain: float
    cuts: Cuts  # of the traced column; empty if none was traced

    def members(self, column: int) -> Ints:
        """The members of a column's best subsets, encoded as in `Scores`."""
        start = self.scores.member_start[column]
        return self.scores.members[start : start + self.scores.n_members[column]]


class Splitter(ABC):
    """Finds splits and hands rows down them. It holds the kernels' working space, so it serves one thread."""

    def __init__(self, dataset: Dataset, rules: SplitRules) -> None:
        self.dataset = dataset
        self.rules = rules
        self._codes = dataset.data.codes
        self._most_values = int(self._codes.n_values.max(initial=0)) + 1
        # A split has a member for each value that it sorts into subsets, and one for kept missing values.
        has_subsets = ~self._codes.is_number & rules.two_way
        most_members = np.where(has_subsets, self._codes.n_values, 0) + self._codes.keeps_missing
        self._member_start = np.cumsum([0, *most_members])
        self._scores = self._blank_scores()

    @abstractmethod
    def _score(
        self, level: Frontier, nodes: Ints, scores: Scores, traced: int, trace: Floats, best: BestSplits
    ) -> float:
        """Write the best split of each of a level's `nodes` into `best`. Return the last one's average gain.

        `scores` receives the columns' scores, and `trace` every cut of the column `traced`.
        """

    def _blank_scores(self) -> Scores:
        n_columns = len(self.dataset.features)
        verdict = np.zeros(n_columns, np.int64)
        gain, penalty, split_information, ratio, score, known = np.zeros((6, n_columns))
        below, above = np.full((2, n_columns), -1)
        n_members = np.zeros(n_columns, np.int64)
        members = np.empty((self._member_start[-1], 2), np.int32)
        return Scores(
            verdict,
            gain,
            penalty,
            split_information,
            ratio,
            score,
            known,
            below,
            above,
            n_members,
            self._member_start,
            members,
        )

    def _blank_splits(self, level: Frontier) -> BestSplits:
        n_nodes = len(level.start) - 1
        most_members = len(level.rows) if self._member_start[-1] else 0
        members = np.empty((most_members, 2), np.int32)
        column, below, above, candidates, n_members = (np.zeros(n_nodes, np.int64) for _ in range(5))
        gain = np.zeros(n_nodes)
        return BestSplits(column, gain, below, above, candidates, n_members, members)

    def best_splits(self, level: Frontier, nodes: Ints) -> BestSplits:
        best = self._blank_splits(level)
        self._score(level, nodes, self._scores, WINNER_ONLY, _NO_TRACE, best)
        return best

    def scores_at(self, node: Frontier, traced: int = -1) -> CandidateScores:
        """Score one node. `traced` names a number column whose every cut is to be recorded."""
        scores = self._blank_scores()
        best = self._blank_splits(node)
        n_traced_values = self._codes.n_values[traced] if traced >= 0 else 0
        trace = np.zeros((n_traced_values, 3))
        average = self._score(node, np.zeros(1, np.int64), scores, traced, trace, best)
        below = np.flatnonzero(trace[:, _TRACE_ABOVE])
        cuts = Cuts(
            below=below,
            above=trace[below, _TRACE_ABOVE].astype(np.int64),
            gain=trace[below, _TRACE_GAIN],
            admissible=trace[below, _TRACE_ADMISSIBLE] > 0,
        )
        return CandidateScores(scores, int(best.column[0]), average, cuts)

    def partition(
        self, level: Frontier, tests: Tests, branches: Ints, skipped: int
    ) -> tuple[Frontier, Floats]:
        """Hand a level's rows down to its children, and return those with their statistics.

        The first `skipped` children are left out. If the rest would have too many rows, only the first of
        them are returned, and the caller asks again.
        """
        class_weights = np.empty((int(branches.sum()) - skipped, self.dataset.data.n_classes))
        most_branches = int(branches.max())
        room = len(self.dataset.rows) + FRAGMENTS_AT_ONCE
        if self.rules.two_way:  # Regression needs the whole level at once.
            room = len(level.rows) * most_branches
        work = sharing_for(len(level.rows), most_branches)
        below = split_frontier(self.dataset.data, level, tests, branches, skipped, room, work, class_weights)
        n_children = len(below.start) - 1
        if n_children < len(class_weights):
            class_weights = class_weights[:n_children].copy()
        return below, class_weights

    def decide(self, level: Frontier, stop: Ints, least_gain: float) -> Decisions:
        """Choose the test of each node whose `stop` is 0. Where no split will do, `stop` gets the reason."""
        best = self.best_splits(level, (stop == 0).nonzero()[0])
        n_nodes = len(stop)
        thresholds = np.empty((n_nodes, 1))
        subset = np.empty((n_nodes, 2), np.int64)
        missing = np.empty(n_nodes, np.int64)
        tests = Tests(best.column, thresholds, subset, best.members, missing)
        branches = np.empty(n_nodes, np.int64)
        forced = np.zeros(n_nodes, bool)
        decisions = Decisions(tests, branches, stop, forced)
        decide(self._codes, self.rules, least_gain, level.start, best, decisions)
        self._move_to_midpoints(thresholds[:, 0], best.column, best.above)
        return decisions

    def test_of(self, column: int, threshold: float, members: Ints) -> Tests:
        """Build the test of a single node."""
        subset = np.empty((1, 2), np.int64)
        missing = np.zeros(1, np.int64)
        tests = Tests(np.full(1, column, np.int64), np.full((1, 1), threshold), subset, members, missing)
        complete_test(self._codes, self.rules.two_way, tests, 0, 0, len(members))
        return tests

    @cached_property
    def _is_date(self) -> Flags:
        return np.array([feature.type is DATE for feature in self.dataset.features])

    def _move_to_midpoints(self, cuts: Floats, columns: Ints, above: Ints) -> None:
        """Move `cuts`, in place, from the value below each to the midpoint with the code `above` it.

        J48 cuts at training values, so under its rules only a cut at minus infinity moves.
        """
        must_move = cuts == -LARGEST if self.rules.j48 else cuts < ABOVE_ALL
        moved = must_move.nonzero()[0]
        if not len(moved):
            return
        low = cuts[moved]
        high = self._codes.values[self._codes.value_start[columns[moved]] + above[moved]]
        cuts[moved] = midpoints(low, high)
        for i in np.flatnonzero(self._is_date[columns[moved]]).tolist():
            notation = self.dataset.features[columns[moved[i]]].notation
            cuts[moved[i]] = midpoint(float(low[i]), float(high[i]), notation)

    def thresholds(self, columns: Ints, below: Ints, above: Ints) -> Floats:
        """Give the threshold between each two codes of a column.

        It is the midpoint of their values or, in J48, the last training value up to that midpoint.
        """
        cuts = np.empty(len(columns))
        values_below_cuts(self._codes, self.rules.j48, columns, below, above, cuts)
        self._move_to_midpoints(cuts, columns, above)
        return cuts

    def threshold(self, column: int, below: int, above: int) -> float:
        return float(self.thresholds(np.array([column]), np.array([below]), np.array([above]))[0])


class _ClassSplitter(Splitter):
    """The splitter for classification."""

    def __init__(self, dataset: Dataset, rules: SplitRules) -> None:
        super().__init__(dataset, rules)
        self._scratches = {0: (self._new_scratch(), self._scores)}  # by thread

    def _new_scratch(self) -> Scratch:
        """Allocate one thread's working space for `find_best_splits`."""
        data = self.dataset.data
        codes = self._codes
        n_rows = len(data.classes)
        n_classes = data.n_classes
        n_cells = int(data.bins.start[-1]) * data.n_classes
        n_keys = min(n_cells // CELLS_PER_KEY, len(data.bins.of_rows))
        n_wide = n_rows if len(codes.wide) else 0
        n_entries = max(n_wide, min(n_rows, n_cells)) + n_classes + 1
        n_values = int(codes.n_values[~codes.is_number].max(initial=0)) + 1
        n_bounds = 2 if codes.keeps_missing.any() else 1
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
            bounds=np.empty((n_bounds, n_entries)),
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
        scratch, _ = self._scratches[0]
        return find_best_splits(
            self.dataset.data, self.rules, level, nodes, scratch, scores, traced, trace, best
        )

    def best_splits(self, level: Frontier, nodes: Ints) -> BestSplits:
        """Find each node's best split. One thread scores a whole node, so the thread count has no effect."""
        sizes = level.start[nodes + 1] - level.start[nodes]
        data = self.dataset.data
        rows_beside_largest = sizes.sum() - sizes.max(initial=0)
        if rows_beside_largest * len(self.dataset.features) < CELLS_WORTH_A_THREAD:
            return super().best_splits(level, nodes)
        best = self._blank_splits(level)
        by_size = nodes[np.argsort(-sizes)]
        lots = iter([by_size[first::_LOTS].copy() for first in range(min(_LOTS, len(nodes)))])

        def work(thread: int, n_threads: int) -> None:
            if thread not in self._scratches:
                self._scratches[thread] = self._new_scratch(), self._blank_scores()
            scratch, scores = self._scratches[thread]
            own_lots = lots if n_threads > 1 else [nodes]
            for lot in own_lots:
                find_best_splits(data, self.rules, level, lot, scratch, scores, WINNER_ONLY, _NO_TRACE, best)

        on_idle_cores(work)
        return best


class _NumberSplitter(Splitter):
    """The splitter for regression."""

    def __init__(self, dataset: Dataset, rules: SplitRules, numbers: Floats) -> None:
        assert rules.two_way, "The kernel writes every category's subsets, which need room."
        super().__init__(dataset, rules)
        self._numbers = numbers
        self._sorted: tuple[Frontier, Ints] | None = None  # the last level, with its keys
        self._spare: Ints = np.empty((0, 0), np.int64)  # an earlier level's keys, whose memory is reused

    def _sorted_keys(self, level: Frontier) -> Ints:
        """Give a level's rows in the order of each column, as keys with a line for each column.

        A key has a row's code in its high 32 bits, and its position in the low ones. Below two-way splits,
        nothing is sorted: a level gets its keys from the one above, in `partition`.
        """
        if self._sorted and self._sorted[0] is level:
            return self._sorted[1]
        keys = np.empty((len(self.dataset.features), len(level.rows)), np.int64)
        for column, line in enumerate(keys):
            line[:] = self._codes.of(column)[level.rows]
            line <<= 32
            line |= np.arange(len(line))
            for start, end in pairwise(level.start):
                line[start:end].sort()
        if self._sorted is None:
            self._sorted = (level, keys)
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
            self._sorted_keys(level),
            nodes,
            work,
            scores,
            traced,
            trace,
            best,
        )
        return math.nan  # Regression has no use for the average gain.

    def partition(
        self, level: Frontier, tests: Tests, branches: Ints, skipped: int
    ) -> tuple[Frontier, Floats]:
        below = super().partition(level, tests, branches, skipped)[0]
        statistics = np.empty((len(below.start) - 1, 3))
        fill_regression_statistics(below, self._numbers, statistics)
        if branches.max() > 2:  # Keys are handed down only to two children. Others are sorted anew.
            limits.CELLS.check(len(self.dataset.features) * len(below.rows))
            self._sorted = None
            return below, statistics
        keys = self._sorted_keys(level)
        new_keys = self._spare
        if new_keys.shape[1] < len(below.rows):
            limits.CELLS.check(len(keys) * len(below.rows))
            new_keys = np.empty((len(keys), len(below.rows)), np.int64)
        parents = np.flatnonzero(tests.column >= 0)
        places = np.empty((2, len(level.rows)), np.int32)
        hand_down_keys(level, parents, below, keys, new_keys, places)
        self._sorted = (below, new_keys)
        self._spare = keys
        return below, statistics


def splitter_for(dataset: Dataset, rules: SplitRules) -> Splitter:
    numbers = dataset.outcomes.numbers
    if numbers is None:
        return _ClassSplitter(dataset, rules)
    return _NumberSplitter(dataset, rules, numbers)
