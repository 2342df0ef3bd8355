"""Has a distribution changed, by more than the sizes of the two samples explain?"""

from typing import NamedTuple

import numpy as np

from gainly.core.evaluation.uncertainty import p_of_chi_square
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.tolerances import EPSILON

EMPTY_SHARE = 1e-4  # An empty cell counts as this share, so that its logarithm is finite.
_FEWEST_EXPECTED = 5  # A cell that expects fewer rows is too small for the G-test, and is merged.
# A model's training rows stay the same from batch to batch, and so does their chance error. If that is
# large, an ordinary test raises false alarms month after month. Every test therefore takes those rows for
# fewer than they are, which keeps alarms rare even if they lie three standard errors from the truth.
BASELINE_SHARE = 1 / 3


def _shares(weights: Numbers) -> Floats:
    total = weights.sum()
    return np.where(weights > EPSILON * total, weights / total, EMPTY_SHARE)


def stability_terms(old: Numbers, new: Numbers) -> Floats:
    """The terms of the population stability index, which is their sum."""
    before = _shares(old)
    after = _shares(new)
    return np.asarray((after - before) * np.log(after / before))


class Shift(NamedTuple):
    """How far a distribution has moved, and whether chance could explain it."""

    psi: float  # the population stability index
    beyond_chance: float  # the index of the merged cells, less what chance adds to it
    p_value: float  # of the G-test


def _with_small_cells_merged(counts: Floats, expected: Floats) -> Floats:
    """Merge each small cell with the small ones that follow it, and drop empty cells.

    `counts` has the shape (samples, cells). A large cell takes no small ones in, or it would hide their
    growth.
    """
    is_small = expected < _FEWEST_EXPECTED
    expected_before = np.cumsum(expected[is_small]) - expected[is_small]
    merged_cell = (expected_before // _FEWEST_EXPECTED).astype(np.int64)
    joined = np.stack([np.bincount(merged_cell, sample[is_small], 1) for sample in counts])
    cells = np.concatenate([counts[:, ~is_small], joined], axis=1)
    return np.asarray(cells[:, cells.sum(axis=0) > 0])


def shift(old: Numbers, new: Numbers, n_old: float, n_new: float) -> Shift:
    """Compare two distributions over the same cells, by the population stability index and the G-test.

    `old` and `new` are the cells' weights. `n_old` and `n_new` say how many independent rows each is worth.
    """
    n_old *= BASELINE_SHARE
    counts = np.stack([old / old.sum() * n_old, new / new.sum() * n_new])
    expected_in_smaller_sample = counts.sum(axis=0) * min(n_old, n_new) / (n_old + n_new)
    cells = _with_small_cells_merged(counts, expected_in_smaller_sample)
    expected = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / cells.sum()
    statistic = 2 * float((cells * np.log(np.where(cells > 0, cells / expected, 1))).sum())
    freedom = cells.shape[1] - 1
    # The statistic runs high in small samples.
    williams_correction = 1 + (freedom + 2) / (6 * min(n_old, n_new))
    old_cells, new_cells = cells + 0.5  # Half a row keeps a cell from being empty.
    psi_by_chance = freedom * (1 / n_old + 1 / n_new)
    return Shift(
        psi=float(stability_terms(old, new).sum()),
        beyond_chance=float(stability_terms(old_cells, new_cells).sum()) - psi_by_chance,
        p_value=p_of_chi_square(statistic / williams_correction, freedom),
    )
