"""How large a yardstick is, and how often a tree is resampled, so that neither is a long wait.

The work is reckoned from the table's shape and not by a clock, so a table always gets the same yardstick.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from gainly.core.learners.ensembles.learning import BOOSTING_ROUNDS, FOREST_TREES

_MOST_ROWS = 100_000  # however narrow the table is
_FEWEST_ROWS = 300  # however wide it is
# A unit of work takes a core about ten nanoseconds. Both ensembles use a second core where they can.
_FOREST_WORK = 600_000_000
_BOOSTING_WORK = 600_000_000
_FEWEST_TREES = 50
_FEWEST_ROUNDS = 40
_FOREST_OVERHEAD = 8  # What a row costs at a split apart from its classes, counted in classes.

_MOST_RESAMPLES = 100
USUAL_RESAMPLES = 30  # for a search, or past so many cells:
_MOST_CELLS_FOR_ALL = 100_000
_FEWEST_RESAMPLES = 10
_RESAMPLING_WORK = 60_000_000  # in cells, summed over the resamples
_CELLS_PER_COLUMN = 300  # Preparing a column takes as long as learning from so many cells.
_COST_OF_A_SEARCH = 4  # for each cell, beside growing a tree


class Effort(NamedTuple):
    size: int  # the trees of a forest, or the rounds of boosting
    most_rows: int  # that it learns from


def _within(budget: float, work_per_row: float, n_rows: int, usual: int, fewest: int) -> Effort:
    """Fit an ensemble into a budget of work: first by making it smaller, and then by sampling the rows."""
    affordable = budget / work_per_row  # its size times its rows
    size = min(max(int(affordable / min(n_rows, _MOST_ROWS)) // 10 * 10, fewest), usual)
    return Effort(size, min(max(int(affordable / size), _FEWEST_ROWS), _MOST_ROWS))


def _forest_effort(n_rows: int, n_columns: int, n_classes: int, n_fits: int) -> Effort:
    n_tried = math.sqrt(n_columns) if n_classes > 1 else max(n_columns / 3, 1)
    work_per_row = n_fits * n_tried * (n_classes + _FOREST_OVERHEAD)
    return _within(_FOREST_WORK, work_per_row, n_rows, FOREST_TREES, _FEWEST_TREES)


def _boosting_effort(n_rows: int, n_columns: int, n_classes: int, n_fits: int) -> Effort:
    trees_per_round = n_classes if n_classes > 2 else 1
    work_per_row = n_fits * n_columns * trees_per_round
    return _within(_BOOSTING_WORK, work_per_row, n_rows, BOOSTING_ROUNDS, _FEWEST_ROUNDS)


# By the kind of yardstick. `n_fits` is how many are fitted, and `n_classes` is 1 under regression.
EFFORTS: dict[str, Callable[[int, int, int, int], Effort]] = {
    "forest": _forest_effort,
    "boosting": _boosting_effort,
}


def affordable_resamples(n_rows: int, n_columns: int, is_search: bool) -> int:
    """How many trees are fitted to judge the stability of one. With `is_search`, each is a compact tree."""
    n_cells = (n_rows + _CELLS_PER_COLUMN) * n_columns
    if n_cells <= _MOST_CELLS_FOR_ALL and not is_search:
        return _MOST_RESAMPLES
    work = n_cells * (_COST_OF_A_SEARCH if is_search else 1)
    return min(max(_RESAMPLING_WORK // max(work, 1) // 10 * 10, _FEWEST_RESAMPLES), USUAL_RESAMPLES)
