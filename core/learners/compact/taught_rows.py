"""When a compact tree is searched on made-up rows, and how they become a dataset for the search."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gainly.core.learners.ensembles.teacher import Teaching, teach
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import Progress

# With more rows, more classes or more cells, the real rows show a small tree all that it can learn.
_MOST_ROWS = 8_000
_MOST_CLASSES = 12
_MOST_CELLS = 1_000_000
FEWEST_TAUGHT_ROWS = 50
# A tree is taught only above this much noise. Opinions would blur a cleaner table.
_LEAST_NOISE_FOR_CLASSES = 0.12
_LEAST_NOISE_FOR_NUMBERS = 0.05
_NOISE_PER_ROW = 5e-5  # The more rows there are, the more noise they overcome by themselves.
_LEAST_SHARE = 0.01  # A smaller share of a class in a made-up row is left out.


def taught_rows(dataset: Dataset, rows: Ints, teaching: Teaching) -> tuple[Dataset, Floats | None]:
    """Turn the made-up rows into a dataset that weighs as much as the real one.

    For classes, a made-up row becomes a line for each class but class 0, whose share is added to the weight
    of the row's first line. The second result has the amount of each line's weight that belongs to its own
    class. Under regression it is None.
    """
    codes = dataset.data.codes
    opinions = teaching.opinions
    amounts = None
    weights = dataset.outcomes.row_weights[teaching.bases]
    weights = weights * dataset.outcomes.row_weights[rows].sum() / weights.sum()
    if dataset.outcomes.is_regression:
        row_of_line = np.arange(len(weights))
        outcomes = Outcomes(np.zeros(len(row_of_line), np.int32), weights, opinions[:, 0])
    else:
        has_line = opinions > _LEAST_SHARE
        shares = opinions * has_line * weights[:, None]
        has_line[:, 0] = ~has_line[:, 1:].any(axis=1)
        row_of_line, classes = np.nonzero(has_line)
        amounts = shares[row_of_line, classes] * (classes > 0)
        is_first_line = np.diff(row_of_line, prepend=-1) > 0
        outcomes = Outcomes(classes, amounts + np.where(is_first_line, shares[row_of_line, 0], 0.0))
    narrow, wide = (
        np.empty((len(block), len(row_of_line)), block.dtype) for block in (codes.narrow, codes.wide)
    )
    for column, slot in enumerate(codes.slot.tolist()):
        column_codes = codes.of(column)[teaching.sources[column]][row_of_line]
        if slot >= 0:
            narrow[slot] = column_codes
        else:
            wide[~slot] = column_codes
    data = dataset.data._replace(codes=codes._replace(narrow=narrow, wide=wide))
    return replace(dataset, data=data, outcomes=outcomes), amounts


def noise_of(dataset: Dataset, rows: Ints, teaching: Teaching) -> float:
    """Measure a table's noise: the share of the outcomes' variance that the opinions do not explain."""
    outcomes = dataset.outcomes[rows]
    if outcomes.is_regression:
        actual = outcomes.values[:, None]
    else:
        actual = np.eye(dataset.data.n_classes)[outcomes.classes]
    made_up = teaching.opinions[len(rows) :]
    share_explained = made_up.var(axis=0).sum() / (actual.var(axis=0).sum() or 1)
    return float(np.clip(1 - share_explained, 0.02, 1))


def teaching_for(
    dataset: Dataset, rows: Ints, unbinned: Callable[[], Dataset], cache: StageCache, progress: Progress
) -> Teaching | None:
    """Make up rows for a small table. For a large or a tiny one, give None: its real rows are searched."""
    n_cells = len(rows) * len(dataset.features)
    is_small = len(rows) <= _MOST_ROWS and dataset.data.n_classes <= _MOST_CLASSES and n_cells <= _MOST_CELLS
    if not is_small or len(rows) < FEWEST_TAUGHT_ROWS:
        return None
    return cache.run(teach, unbinned(), rows, progress=progress)


def is_noisy(dataset: Dataset, rows: Ints, teaching: Teaching) -> bool:
    """Whether a table has so much noise that its made-up rows show more than its real ones."""
    least_noise = _LEAST_NOISE_FOR_CLASSES + _NOISE_PER_ROW * len(rows)
    if dataset.outcomes.is_regression:
        least_noise = _LEAST_NOISE_FOR_NUMBERS
    return noise_of(dataset, rows, teaching) > least_noise
