"""Breiman's random forest and Friedman's gradient boosting.

Each learns from the first rows of its cells, which have outcomes, and answers for the rest: with a share for
each class, or with one number.
"""

import math
import threading
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from gainly.core.host.cores import on_idle_cores
from gainly.core.i18n.messages import msg
from gainly.core.kernels.ensembles import (
    Cells,
    Limits,
    Space,
    Sums,
    add_boosted_tree,
    add_forest_tree,
    space_for,
)
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.progress import Progress, silently

FOREST_TREES = 200
BOOSTING_ROUNDS = 300
BOOSTING_RATE = 0.03
_CELLS_WORTH_A_THREAD = 300_000  # in one round of boosting, over all its trees
_TREES_PER_BATCH = 10  # A batch's votes are summed by one thread, so no sum depends on the number of threads.
_SHARE_DRAWN = 0.7  # of the rows and of the columns, for each boosted tree
# See `Limits` for the meaning of the ridge and the smoothing.
_TINY_RIDGE = 1e-9
_BOOSTED_CLASS_RIDGE = 0.3
_FOREST_SMOOTHING = 2.0
_BOOSTING_SMOOTHING = 5.0


class Opinion(NamedTuple):
    """An ensemble's predictions for the rows that it was asked about."""

    values: Floats  # (rows, classes) or (rows, 1)
    gains: Floats | None = None  # by column, the gain of its splits; only boosting gives it


def _standardised(outcomes: Outcomes) -> tuple[Floats, Floats, float, float]:
    """Rescale outcomes. Return weights with a mean of 1, numbers in standard units, their mean and spread.

    For classes, every number is 1, the mean 0 and the spread 1.
    """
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
    """Grow a random forest on the first rows of `cells`, which have `outcomes`, and predict the rest.

    A `min_leaf` of 0 means the usual one: 1 for classes, and 2 for numbers.
    """
    n_columns, n_all = cells.by_column.shape
    n_rows = len(outcomes.classes)
    weights, numbers, mean, spread = _standardised(outcomes)
    classes = outcomes.classes.astype(np.uint32)
    if outcomes.is_regression:
        n_tried = max(n_columns // 3, 1)  # columns at each split
        usual_min_leaf = 2
    else:
        n_tried = max(round(math.sqrt(n_columns)), 1)
        usual_min_leaf = 1
    limits = Limits(min_leaf or usual_min_leaf, _TINY_RIDGE, _FOREST_SMOOTHING)
    votes = np.zeros((n_all - n_rows, n_classes))
    n_batches = math.ceil(n_trees / _TREES_PER_BATCH)
    batches = iter(range(n_batches))
    done: dict[int, Floats] = {}  # the votes of batches that wait to be added in their order
    lock = threading.Lock()
    n_added = 0

    def grow_batch(batch: int) -> Floats:
        batch_votes = np.zeros_like(votes)
        space = space_for(n_classes)
        random = np.random.RandomState(batch)
        for _ in range(min(_TREES_PER_BATCH, n_trees - batch * _TREES_PER_BATCH)):
            drawn = np.bincount(random.randint(n_rows, size=n_rows), minlength=n_rows) * weights
            rows = np.flatnonzero(drawn > 0).astype(np.uint32)
            asked = np.arange(n_rows, n_all, dtype=np.uint32)
            sums = Sums(classes, drawn * numbers, drawn, n_classes)
            add_forest_tree(
                cells, sums, rows, asked, n_tried, limits, random.randint(2**30), space, batch_votes
            )
        return batch_votes

    def work(thread: int, _: int) -> None:
        nonlocal n_added, votes
        try:
            for batch in batches:
                if thread == 0:
                    progress(batch / n_batches, msg("Growing a forest"))
                batch_votes = grow_batch(batch)
                with lock:
                    done[batch] = batch_votes
                    while n_added in done:
                        votes += done.pop(n_added)
                        n_added += 1
        finally:
            deque(batches, maxlen=0)  # Use up the batches, so that all threads stop if one is cancelled.

    on_idle_cores(work)
    return Opinion(mean + spread * votes / n_trees)


def _shares(scores: Floats) -> Floats:
    """Turn boosting's scores, of (classes, rows), into shares by class.

    Two classes have one line of scores, and get one of shares: those of the second class.
    """
    if len(scores) == 1:
        return np.asarray(1 / (1 + np.exp(-scores.clip(-30, 30))))
    odds = np.exp(scores - scores.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0))


def boosting(
    cells: Cells,
    outcomes: Outcomes,
    n_classes: int,
    n_rounds: int = BOOSTING_ROUNDS,
    rate: float = BOOSTING_RATE,
    n_leaves: int = 8,
    progress: Progress = silently,
) -> Opinion:
    """Boost trees on the first rows of `cells`, which have `outcomes`, and predict the rest.

    Each round adds a tree of up to `n_leaves` for each line of scores, scaled by the learning `rate`.
    """
    n_columns, n_all = cells.by_column.shape
    n_rows = len(outcomes.classes)
    weights, numbers, mean, spread = _standardised(outcomes)
    random = np.random.RandomState(0)
    if outcomes.is_regression:
        actual = numbers[None]
        first_scores = np.zeros(1)
    elif n_classes == 1:
        return Opinion(np.ones((n_all - n_rows, 1)), np.zeros(n_columns))
    else:
        scored_classes = np.array([1]) if n_classes == 2 else np.arange(n_classes)
        actual = np.equal.outer(scored_classes, outcomes.classes)
        log_counts = np.log(np.bincount(outcomes.classes, weights, n_classes) + 0.5)
        first_scores = np.diff(log_counts) if n_classes == 2 else log_counts
    scores = np.repeat(first_scores[:, None], n_all, axis=1)
    # Each line of scores has its own gains, so that threads can share a round.
    gains = np.zeros((len(scores), n_columns))
    spaces: defaultdict[int, Space] = defaultdict(lambda: space_for(1))  # by thread
    min_leaf = min(20, max(n_rows // 25, 1))
    ridge = _TINY_RIDGE if outcomes.is_regression else _BOOSTED_CLASS_RIDGE
    limits = Limits(min_leaf, ridge, _BOOSTING_SMOOTHING)
    n_drawn_columns = math.ceil(_SHARE_DRAWN * n_columns)
    outputs = np.zeros(n_rows, np.uint32)
    is_drawn = np.zeros(n_all, bool)
    all_rows = np.arange(n_all, dtype=np.uint32)
    is_worth_threads = len(scores) > 1 and len(scores) * n_rows * n_columns > _CELLS_WORTH_A_THREAD

    def add_trees(
        trees: Iterator[tuple[int, Floats, Ints]], drawn: Ints, undrawn: Ints, thread: int, _: int
    ) -> None:
        for output, predicted, columns in trees:
            hessians = weights if outcomes.is_regression else weights * predicted * (1 - predicted)
            sums = Sums(outputs, weights * (actual[output] - predicted), hessians, 1)
            add_boosted_tree(
                cells,
                sums,
                drawn.copy(),
                undrawn.copy(),
                columns,
                n_leaves,
                limits,
                rate,
                spaces[thread],
                scores[output],
                gains[output],
            )

    for round_number in range(n_rounds):
        progress(round_number / n_rounds, msg("Boosting"))
        is_drawn[:n_rows] = np.frombuffer(random.bytes(n_rows), np.uint8) < 256 * _SHARE_DRAWN
        is_drawn[round_number % n_rows] = True  # so that there is always at least one row
        predictions = scores[:, :n_rows].copy() if outcomes.is_regression else _shares(scores[:, :n_rows])
        drawn_rows = all_rows.take(np.flatnonzero(is_drawn))
        undrawn_rows = all_rows.take(np.flatnonzero(~is_drawn))
        trees = [
            (output, predicted, np.sort(random.permutation(n_columns)[:n_drawn_columns]).astype(np.int64))
            for output, predicted in enumerate(predictions)
        ]
        work = partial(add_trees, iter(trees), drawn_rows, undrawn_rows)
        if is_worth_threads:
            on_idle_cores(work)
        else:
            work(0, 1)
    if outcomes.is_regression:
        return Opinion(mean + spread * scores[:, n_rows:].T, gains[0])
    shares = _shares(scores[:, n_rows:])
    if n_classes == 2:
        shares = np.vstack([1 - shares, shares])
    return Opinion(shares.T, gains.sum(axis=0))
