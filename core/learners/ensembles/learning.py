"""Breiman's random forest and Friedman's gradient boosting.

Each learns from the first rows of its cells, which have outcomes, and answers for the rest: with a share for
each class, or with one number.
"""

import math
import threading
from collections import deque
from typing import NamedTuple

import numpy as np

from gainly.core.host.cores import on_idle_cores
from gainly.core.i18n.messages import msg
from gainly.core.kernels.ensembles import Cells, Limits, Sums, add_boosted_tree, add_forest_tree, space_for
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.support.arrays import Floats
from gainly.core.support.progress import Progress, silently

FOREST_TREES = 200
BOOSTING_ROUNDS = 300
_TREES_PER_BATCH = 10  # A batch's votes are summed by one thread, so no sum depends on the number of threads.
_SHARE_DRAWN = 0.7  # of the rows and of the columns, for each boosted tree


class Opinion(NamedTuple):
    values: Floats  # (rows, classes) or (rows, 1)
    gains: Floats | None = None  # by column


def _standardised(outcomes: Outcomes) -> tuple[Floats, Floats, float, float]:
    """The weights with a mean of 1; and the numbers in standard units, with their mean and spread."""
    weights = outcomes.row_weights / outcomes.row_weights.mean()
    if outcomes.numbers is None:
        return weights, np.ones(len(weights)), 0.0, 1.0
    mean = float(np.average(outcomes.numbers, weights=weights))
    spread = math.sqrt(np.average((outcomes.numbers - mean) ** 2, weights=weights)) or 1.0
    return weights, (outcomes.numbers - mean) / spread, mean, spread


def forest(
    cells: Cells,
    outcomes: Outcomes,
    n_classes: int,
    n_trees: int = FOREST_TREES,
    min_leaf: int = 0,
    progress: Progress = silently,
) -> Opinion:
    n_columns, n_all = cells.by_column.shape
    n_rows = len(outcomes.classes)
    weights, numbers, mean, spread = _standardised(outcomes)
    classes = outcomes.classes.astype(np.uint32)
    n_tried = max(n_columns // 3 if outcomes.is_regression else round(math.sqrt(n_columns)), 1)
    limits = Limits(min_leaf or 1 + outcomes.is_regression, 1e-9, 2.0)
    votes = np.zeros((n_all - n_rows, n_classes))
    n_batches = math.ceil(n_trees / _TREES_PER_BATCH)
    batches = iter(range(n_batches))
    done: dict[int, Floats] = {}
    lock = threading.Lock()
    n_added = 0

    def grow(batch: int) -> Floats:
        found = np.zeros_like(votes)
        space = space_for(n_classes)
        random = np.random.RandomState(batch)
        for _ in range(min(_TREES_PER_BATCH, n_trees - batch * _TREES_PER_BATCH)):
            drawn = np.bincount(random.randint(n_rows, size=n_rows), minlength=n_rows) * weights
            rows = np.flatnonzero(drawn > 0).astype(np.uint32)
            asked = np.arange(n_rows, n_all, dtype=np.uint32)
            sums = Sums(classes, drawn * numbers, drawn, n_classes)
            add_forest_tree(cells, sums, rows, asked, n_tried, limits, random.randint(2**30), space, found)
        return found

    def work(thread: int, _: int) -> None:
        nonlocal n_added, votes
        try:
            for batch in batches:
                if not thread:
                    progress(batch / n_batches, msg("Growing a forest"))
                found = grow(batch)
                with lock:
                    done[batch] = found
                    while n_added in done:
                        votes += done.pop(n_added)
                        n_added += 1
        finally:
            deque(batches, 0)  # If this thread was cancelled, the others stop too.

    on_idle_cores(work)
    return Opinion(mean + spread * votes / n_trees)


def _shares(scores: Floats) -> Floats:
    """The shares by class. Two classes have one score, that of the second against the first."""
    if len(scores) == 1:
        return np.asarray(1 / (1 + np.exp(-scores.clip(-30, 30))))
    odds = np.exp(scores - scores.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0))


def boosting(
    cells: Cells,
    outcomes: Outcomes,
    n_classes: int,
    n_rounds: int = BOOSTING_ROUNDS,
    rate: float = 0.03,
    n_leaves: int = 8,
    progress: Progress = silently,
) -> Opinion:
    n_columns, n_all = cells.by_column.shape
    n_rows = len(outcomes.classes)
    weights, numbers, mean, spread = _standardised(outcomes)
    random = np.random.RandomState(0)
    if outcomes.is_regression:
        wanted = numbers[None]
        start = np.zeros(1)
    elif n_classes == 1:
        return Opinion(np.ones((n_all - n_rows, 1)), np.zeros(n_columns))
    else:
        wanted = np.equal.outer(np.arange(n_classes == 2, n_classes), outcomes.classes)
        logs = np.log(np.bincount(outcomes.classes, weights, n_classes) + 0.5)
        start = np.diff(logs) if n_classes == 2 else logs
    scores = np.repeat(start[:, None], n_all, axis=1)
    gains = np.zeros(n_columns)
    space = space_for(1)
    limits = Limits(min(20, max(n_rows // 25, 1)), 1e-9 if outcomes.is_regression else 0.3, 5.0)
    outputs = np.zeros(n_rows, np.uint32)
    is_drawn = np.zeros(n_all, bool)
    every = np.arange(n_all, dtype=np.uint32)
    for number in range(n_rounds):
        progress(number / n_rounds, msg("Boosting"))
        is_drawn[:n_rows] = np.frombuffer(random.bytes(n_rows), np.uint8) < 256 * _SHARE_DRAWN
        is_drawn[number % n_rows] = True
        now = scores[:, :n_rows].copy() if outcomes.is_regression else _shares(scores[:, :n_rows])
        rows = every.take(np.flatnonzero(is_drawn))
        others = every.take(np.flatnonzero(~is_drawn))
        for k, value in enumerate(now):
            hessians = weights if outcomes.is_regression else weights * value * (1 - value)
            sums = Sums(outputs, weights * (wanted[k] - value), hessians, 1)
            columns = np.sort(random.permutation(n_columns)[: math.ceil(_SHARE_DRAWN * n_columns)]).astype(
                np.int64
            )
            add_boosted_tree(
                cells,
                sums,
                rows.copy(),
                others.copy(),
                columns,
                n_leaves,
                limits,
                rate,
                space,
                scores[k],
                gains,
            )
    if outcomes.is_regression:
        return Opinion(mean + spread * scores[:, n_rows:].T, gains)
    shares = _shares(scores[:, n_rows:])
    return Opinion((np.vstack([1 - shares, shares]) if n_classes == 2 else shares).T, gains)
