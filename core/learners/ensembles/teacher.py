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
_MOST_PER_ROW = 60
_MOST_CELLS = 600_000
_MOST_SEARCHED = 1_000
_SHARE_SWAPPED = 0.5
_MIN_LEAF = 3
_ROUNDS = 140

_ROWS_AT_ONCE = 32  # Their distances stay in the processor's cache.


class _Settings(NamedTuple):
    made_up_rows: int
    neighbours: int
    trees: int  # of the forest
    rate: float  # of the boosting...
    leaves: int  # ...and of each of its trees
    share_of_boosting: float


_FOR_CLASSES = _Settings(10_000, 10, 30, 0.05, 4, 0.85)
_FOR_NUMBERS = _Settings(20_000, 60, 60, 0.04, 8, 0.7)


@dataclass(frozen=True, eq=False)
class Teaching:
    """The real rows come first. Each cell is some real row's, so any binning of a column applies to it."""

    sources: Ints  # (columns, rows) the position in the dataset that each cell comes from
    bases: Ints  # (rows,) the real row that each is made from
    opinions: Floats  # (rows, classes) or (rows, 1)

    @property
    def nbytes(self) -> int:
        return self.sources.nbytes + self.bases.nbytes + self.opinions.nbytes


def _neighbours(cells: Ints, is_ordered: Flags, most: int, random: np.random.RandomState) -> Ints:
    """Each row's nearest rows by ranks. On a large table they are sought within a sample."""
    axes = []
    for column, has_order in zip(cells, is_ordered.tolist(), strict=True):
        shares = np.bincount(column) / len(column)
        if has_order:
            axes.append((np.cumsum(shares) - shares / 2)[column])
        else:
            axes += [0.4 * (column == code) for code in np.argsort(-shares, kind="stable")[:8]]
    # Whole numbers make the distances exact, so that no processor's rounding changes the tree.
    points = np.round(64 * np.stack(axes, axis=1)).astype(np.float32)
    pool = random.permutation(len(points))[:_MOST_SEARCHED]
    others = points[pool]
    n_kept = min(most, len(pool) // 5 + 1)
    found = []
    lengths = (others**2).sum(axis=1)
    doubled = 2 * others.T
    for start in range(0, len(points), _ROWS_AT_ONCE):
        keys = (lengths - points[start : start + _ROWS_AT_ONCE] @ doubled).astype(np.int64)
        keys *= len(pool)
        keys += np.arange(len(pool))
        keys.partition(n_kept - 1, axis=1)
        found.append(np.sort(keys[:, :n_kept], axis=1) % len(pool))
    return np.asarray(pool[np.concatenate(found)])


def teach(dataset: Dataset, rows: Ints, *, progress: Progress) -> Teaching:
    binning = Binning.of(dataset)
    random = np.random.RandomState(0)
    outcomes = dataset.outcomes[rows]
    real = binning.of_the_dataset()[:, rows]
    n_rows = len(rows)
    n_classes = dataset.data.n_classes
    settings = _FOR_NUMBERS if outcomes.is_regression else _FOR_CLASSES
    n_made = min(settings.made_up_rows, _MOST_PER_ROW * n_rows, max(_MOST_CELLS // len(real), n_rows))
    near = _neighbours(real, dataset.data.codes.is_ordered, settings.neighbours, random)
    bases = np.concatenate([np.arange(n_rows), np.resize(random.permutation(n_rows), n_made)])
    partners = near[bases, random.randint(near.shape[1], size=len(bases))]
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
