"""Ask the kernels for the best split: of every node on a level, or of one node with all its working."""

from dataclasses import dataclass

import numpy as np

from gainly.core.arrays import Floats, Ints
from gainly.core.kernels.layout import Criterion, Level
from gainly.core.kernels.scan import Scores, Scratch, Trace, Winners, find_winners
from gainly.core.preparing.binning import midpoint
from gainly.core.preparing.encode import Dataset


def single_node(rows: Ints, weights: Floats | None = None) -> Level:
    weights = np.ones(len(rows)) if weights is None else weights
    return Level(np.array([0, len(rows)]), rows.astype(np.int32), weights)


def rows_of(level: Level, node: int) -> Level:
    start, end = level.start[node], level.start[node + 1]
    return single_node(level.rows[start:end], level.weights[start:end])


@dataclass(frozen=True, eq=False)
class Contest:
    """Every column's score at one node."""

    scores: Scores
    winner: int  # -1 if none
    average_gain: float
    trace: Trace


class Splitter:
    """Holds the kernels' working space for one dataset, and so serves one thread."""

    def __init__(self, dataset: Dataset, criterion: Criterion) -> None:
        self.dataset, self.criterion = dataset, criterion
        data = dataset.data
        n_bins, n_classes = int(data.bins.start[-1]), data.n_classes
        most_values = int(data.codes.n_values.max(initial=0)) + 1
        self._scratch = Scratch(
            table=np.zeros((n_bins + most_values) * n_classes),
            seen=np.zeros(n_bins, np.uint8),
            code=np.empty(most_values, np.int64),
            at=np.empty(most_values, np.int64),
            local=np.empty(n_classes, np.int64),
            totals=np.empty(n_classes),
            known=np.empty(n_classes),
            left=np.empty(n_classes),
            terms=np.empty(n_classes),
            keys=np.empty((2, len(data.classes)), np.int64),
            digits=np.empty(256, np.int64),
        )

    def _search(self, level: Level, nodes: Ints, traced: int) -> tuple[Winners, Contest]:
        n, n_columns = len(level.start) - 1, len(self.dataset.features)
        n_values = int(self.dataset.data.codes.n_values[traced]) if traced >= 0 else 0
        figures, cuts = np.zeros((5, n_columns)), np.full((2, n_columns), -1)
        scores = Scores(np.zeros(n_columns, np.int64), *figures, *cuts)
        trace = Trace(traced, np.zeros(n_values), np.full(n_values, -1), np.zeros(n_values, np.int64))
        winners = Winners(np.full(n, -1), np.zeros(n), *np.zeros((3, n), np.int64))
        data = self.dataset.data
        average = find_winners(data, self.criterion, level, nodes, self._scratch, scores, trace, winners)
        return winners, Contest(scores, int(winners.column[0]), average, trace)

    def winners(self, level: Level, nodes: Ints) -> Winners:
        return self._search(level, nodes, -1)[0]

    def contest(self, node: Level, traced: int = -1) -> Contest:
        """Score one node. `traced` names a number column whose every cut is to be recorded."""
        return self._search(node, np.zeros(1, np.int64), traced)[1]

    def threshold(self, column: int, below: int, above: int) -> float:
        """The threshold between two codes: the midpoint, or under J48 the last training value within it."""
        values = self.dataset.numbers_of(column)
        low, high = float(values[below]), float(values[above])
        if not self.criterion.j48:
            return midpoint(low, high)
        middle = low / 2 + high / 2
        return float(values[values.searchsorted(middle, "right") - 1]) if low <= middle < high else low
