"""Made-up rows with the ensembles' opinion of them, from which a small tree learns more than from real ones.

After Breiman and Shang's born-again trees, and Buciluă, Caruana and Niculescu-Mizil's made-up rows.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainly.core.learners.ensembles.cells import Binning
from gainly.core.learners.ensembles.learning import boosting, forest
from gainly.core.preparing.encode import Dataset
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.progress import Progress

# These were chosen by cross-validation on the tables of benchmarks/tuning-tables.csv.
_MOST_PER_ROW = 60  # made-up rows for each real one
_MOST_CELLS = 600_000  # in the made-up rows, unless the real ones have more
_MOST_SEARCHED = 1_000  # rows among which neighbours are sought
_SHARE_SWAPPED = 0.5  # of a made-up row's cells, which come from the neighbour
_MIN_LEAF = 3  # of the forest
_ROUNDS = 140  # of the boosting

_CATEGORY_AXES = 8  # Only this many of a category's commonest values count in a distance.
_CATEGORY_AXIS_LENGTH = 0.4  # where an ordered column's ranks run from 0 to 1
_ROWS_AT_ONCE = 32  # Their distances stay in the processor's cache.


class _Settings(NamedTuple):
    made_up_rows: int  # at most
    neighbours: int  # how many nearest rows a row may swap cells with
    trees: int  # of the forest
    rate: float  # of the boosting
    leaves: int  # of each boosted tree
    share_of_boosting: float  # in the opinions. The forest has the rest.


_FOR_CLASSES = _Settings(
    made_up_rows=10_000, neighbours=10, trees=30, rate=0.05, leaves=4, share_of_boosting=0.85
)
_FOR_NUMBERS = _Settings(
    made_up_rows=20_000, neighbours=60, trees=60, rate=0.04, leaves=8, share_of_boosting=0.7
)


@dataclass(frozen=True, eq=False)
class Teaching:
    """Rows for a small tree to learn from, with the ensembles' opinion of each.

    The real rows come first, and then the made-up ones. Each cell is some real row's, so any binning of a
    column applies to it.
    """

    sources: Ints  # (columns, rows) the position in the dataset that each cell comes from
    bases: Ints  # (rows,) the real row that each is made from
    opinions: Floats  # (rows, classes) or (rows, 1)

    @property
    def nbytes(self) -> int:
        return self.sources.nbytes + self.bases.nbytes + self.opinions.nbytes


def _neighbours(cells: Ints, is_ordered: Flags, most: int, random: np.random.RandomState) -> Ints:
    """Find each row's nearest rows by ranks, up to `most`. On a large table, search only a sample."""
    axes = []
    for column, has_order in zip(cells, is_ordered.tolist(), strict=True):
        shares = np.bincount(column) / len(column)
        if has_order:
            axes.append((np.cumsum(shares) - shares / 2)[column])
        else:
            commonest = np.argsort(-shares, kind="stable")[:_CATEGORY_AXES]
            axes += [_CATEGORY_AXIS_LENGTH * (column == code) for code in commonest]
    # Whole numbers make the distances exact, so that no processor's rounding changes the tree.
    points = np.round(64 * np.stack(axes, axis=1)).astype(np.float32)
    pool = random.permutation(len(points))[:_MOST_SEARCHED]
    others = points[pool]
    n_kept = min(most, len(pool) // 5 + 1)
    nearest = []
    squared_lengths = (others**2).sum(axis=1)
    doubled = 2 * others.T
    for start in range(0, len(points), _ROWS_AT_ONCE):
        # The squared distance, less the row's own squared length, which does not change the order.
        keys = (squared_lengths - points[start : start + _ROWS_AT_ONCE] @ doubled).astype(np.int64)
        # Each key also carries its position in the pool, which breaks ties.
        keys *= len(pool)
        keys += np.arange(len(pool))
        keys.partition(n_kept - 1, axis=1)
        nearest.append(np.sort(keys[:, :n_kept], axis=1) % len(pool))
    return np.asarray(pool[np.concatenate(nearest)])


def teach(dataset: Dataset, rows: Ints, *, progress: Progress) -> Teaching:
    """Make up rows by swapping cells between neighbours among `rows`, and have the ensembles predict them."""
    binning = Binning.of(dataset)
    random = np.random.RandomState(0)
    outcomes = dataset.outcomes[rows]
    real = binning.bins_of_dataset()[:, rows]
    n_rows = len(rows)
    n_classes = dataset.data.n_classes
    settings = _FOR_NUMBERS if outcomes.is_regression else _FOR_CLASSES
    n_made = min(settings.made_up_rows, _MOST_PER_ROW * n_rows, max(_MOST_CELLS // len(real), n_rows))
    neighbours = _neighbours(real, dataset.data.codes.is_ordered, settings.neighbours, random)
    bases = np.concatenate([np.arange(n_rows), np.resize(random.permutation(n_rows), n_made)])
    partners = neighbours[bases, random.randint(neighbours.shape[1], size=len(bases))]
    is_swapped = random.random_sample((len(real), len(bases))) < _SHARE_SWAPPED
    is_swapped[:, :n_rows] = False
    sources = np.where(is_swapped, partners, bases)
    cells = binning.cells(real, np.take_along_axis(real, sources, axis=1))
    by_forest = forest(cells, outcomes, n_classes, settings.trees, _MIN_LEAF, progress).values
    by_boosting = boosting(
        cells, outcomes, n_classes, _ROUNDS, settings.rate, settings.leaves, progress
    ).values
    opinions = by_forest + settings.share_of_boosting * (by_boosting - by_forest)
    return Teaching(rows.astype(np.int32)[sources], rows[bases], opinions)
