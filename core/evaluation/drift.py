"""Has a distribution changed, by more than the sizes of the two samples explain?"""

from typing import NamedTuple

import numpy as np

from gainly.core.evaluation.uncertainty import p_of_chi_square
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.tolerances import EPSILON

EMPTY_SHARE = 1e-4
_FEWEST_EXPECTED = 5
# A model's training rows stay the same from batch to batch, and so does their chance error. If that is
# large, an ordinary test raises false alarms month after month. Every test therefore takes those rows for
# fewer than they are, which keeps alarms rare even if they lie three standard errors from the truth.
BASELINE_SHARE = 1 / 3


def stability_terms(old: Numbers, new: Numbers) -> Floats:
    """The terms of the population stability index, which is their sum."""
    before, after = (
        np.where(part > EPSILON * part.sum(), part / part.sum(), EMPTY_SHARE) for part in (old, new)
    )
    return np.asarray((after - before) * np.log(after / before))


class Shift(NamedTuple):
    psi: float
    beyond_chance: float  # the index of the merged cells, less what chance adds to it
    p_value: float


def _merged(counts: Floats, expected: Floats) -> Floats:
    """Join small cells to the next small ones. A large cell takes none in, or it would hide their growth."""
    is_small = expected < _FEWEST_EXPECTED
    runs = ((np.cumsum(expected[is_small]) - expected[is_small]) // _FEWEST_EXPECTED).astype(np.int64)
    joined = np.stack([np.bincount(runs, sample[is_small], 1) for sample in counts])
    cells = np.concatenate([counts[:, ~is_small], joined], axis=1)
    return np.asarray(cells[:, cells.sum(axis=0) > 0])


def shift(old: Numbers, new: Numbers, n_old: float, n_new: float) -> Shift:
    """Compare the weights of some cells by the G-test, as if from these numbers of independent rows."""
    n_old *= BASELINE_SHARE
    counts = np.stack([old / old.sum() * n_old, new / new.sum() * n_new])
    cells = _merged(counts, counts.sum(axis=0) * min(n_old, n_new) / (n_old + n_new))
    expected = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / cells.sum()
    statistic = 2 * float((cells * np.log(np.where(cells > 0, cells / expected, 1))).sum())
    freedom = cells.shape[1] - 1
    williams = 1 + (freedom + 2) / (6 * min(n_old, n_new))  # The statistic runs high in small samples.
    excess = float(stability_terms(*(cells + 0.5)).sum()) - freedom * (1 / n_old + 1 / n_new)
    return Shift(
        float(stability_terms(old, new).sum()), excess, p_of_chi_square(statistic / williams, freedom)
    )
