"""Train and score many trees side by side. The order of the results never depends on the workers."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

import numpy as np

from gainly.core.evaluation.folds import Fold, predicted_fold, training_fold
from gainly.core.evaluation.scored import scored_rows
from gainly.core.host.cluster import run_on_cluster
from gainly.core.host.cores import using_cores
from gainly.core.i18n.messages import msg
from gainly.core.learners.training import fit
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.table import Table
from gainly.core.recipe.parameters import for_growing
from gainly.core.recipe.schema import Recipe
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import Progress, checkpoint, repeating_at_checkpoints, silently

Result = TypeVar("Result")
MEASURES = ("train", "test", "leaves", "nodes")  # two scores, and two sizes of the tree
_TASKS_PER_WORKER = 3  # that are handed out at once
_SECONDS_BETWEEN_CHECKPOINTS = 0.1
_TASK_MEMORY = 2_000_000_000  # bytes, for one task's stage cache


@dataclass(frozen=True, eq=False)
class TrainTestSplit:
    """Rows to train on, and rows of the same or another table to test on."""

    table: Table
    training: Ints
    test_table: Table
    test: Ints

    def without_origins(self) -> "TrainTestSplit":
        """This split without the cells that its tables were read from, which a worker does not need."""
        table = replace(self.table, origin=None)
        test_table = table if self.test_table is self.table else replace(self.test_table, origin=None)
        return TrainTestSplit(table, self.training, test_table, self.test)


@dataclass(frozen=True)
class Splits:
    """A sequence of train-test splits, each made on demand so that memory does not grow with their number."""

    count: int
    make: Callable[[int], TrainTestSplit]

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[TrainTestSplit]:
        return map(self.make, range(self.count))


@dataclass(frozen=True)
class Workers:
    """Where a study's trees are trained, on `count` threads or a cluster, and how it reports progress."""

    count: int = 1
    scheduler: str | None = None  # the address of a Dask scheduler, whose workers then do the work
    progress: Progress = silently
    between_steps: Callable[[], None] = lambda: None  # Each thread calls it as it trains, and may rest in it.


def _score(table: Table, model: FittedModel, fold: Fold) -> float:
    return scored_rows(msg("one fold"), table, model, [fold]).score


def _measure(
    split: TrainTestSplit, recipes: Sequence[Recipe], progress: Progress = silently
) -> list[list[float]]:
    """Give the MEASURES of each recipe on one split.

    The recipes differ only in pruning, so they share one cached grown tree.
    """
    cache = StageCache(_TASK_MEMORY)
    measured = []
    for recipe in recipes:
        with using_cores():
            fitted = fit(split.table, split.training, recipe, cache, progress)
        model = fitted.model
        test_score = np.nan
        if len(split.test):
            test_fold = predicted_fold(model, split.test_table, split.test)
            test_score = _score(split.test_table, model, test_fold)
        train_score = _score(split.table, model, training_fold(fitted, split.table))
        measured.append([train_score, test_score, model.tree.n_leaves, model.tree.n_nodes])
    return measured


class _Abandoned(Exception):
    """Nobody waits for this thread's result any more."""


def _results_from_threads(
    work: Callable[..., Result], tasks: Iterable[tuple[TrainTestSplit, object]], workers: Workers
) -> Generator[Result, None, None]:
    """Run the tasks on threads, which work side by side since the kernels release the interpreter lock.

    Only a few tasks are handed out ahead, so the threads rest whenever the caller waits for its turn. If the
    caller is cancelled, they stop at their next step.
    """
    is_abandoned = threading.Event()

    def between_steps(*_: object) -> None:
        workers.between_steps()
        if is_abandoned.is_set():
            raise _Abandoned

    def run_task(task: tuple[TrainTestSplit, object]) -> Result:
        with repeating_at_checkpoints(between_steps) as progress:
            progress(0.0, msg("Starting"))
            return work(*task, progress)

    pool = ThreadPoolExecutor(workers.count)
    futures = (pool.submit(run_task, task) for task in tasks)
    try:
        under_way = deque(islice(futures, _TASKS_PER_WORKER * workers.count))
        while under_way:
            oldest = under_way.popleft()
            while not wait([oldest], _SECONDS_BETWEEN_CHECKPOINTS).done:
                checkpoint()
            yield oldest.result()
            under_way.extend(islice(futures, 1))
    finally:
        is_abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)


def results_of(
    work: Callable[..., Result], tasks: Iterable[tuple[TrainTestSplit, object]], workers: Workers
) -> Generator[Result, None, None]:
    """Call `work` with each task's split and recipes, and yield the results in the order of the tasks.

    On a thread, but not on a cluster, `work` gets a `Progress` as its third argument.
    """
    if workers.scheduler is not None:
        yield from run_on_cluster(
            workers.scheduler, work, ((split.without_origins(), recipes) for split, recipes in tasks)
        )
        return
    yield from _results_from_threads(work, tasks, workers)


def measure_all(splits: Splits, recipes: Sequence[Recipe], workers: Workers) -> Floats:
    """The MEASURES of every recipe on every split: shape (splits, recipes, measures)."""
    limits.STUDY_TREES.check(len(splits) * len(recipes))
    # A family lists the recipes that grow the same tree. One task measures it on one split.
    families: dict[Hashable, list[int]] = defaultdict(list)
    for position, recipe in enumerate(recipes):
        families[for_growing(recipe.tree), recipe.drop].append(position)
    tasks = [(number, family) for number in range(len(splits)) for family in families.values()]
    calls = ((splits.make(number), [recipes[i] for i in family]) for number, family in tasks)
    measured = np.empty((len(splits), len(recipes), len(MEASURES)))
    done = 0
    total = len(splits) * len(recipes)
    with closing(results_of(_measure, calls, workers)) as results:
        for (number, family), result in zip(tasks, results, strict=True):
            measured[number, family] = result
            done += len(family)
            workers.progress(done / total, msg("{done} of {total} trees", done=done, total=total))
    return measured
