"""Train and score many trees through joblib. The order of the results never depends on the workers."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

import joblib
import numpy as np

from gainly.core import limits
from gainly.core.arrays import Floats, Ints
from gainly.core.errors import GainlyError
from gainly.core.fitting import fit
from gainly.core.learning.settings import Growth
from gainly.core.memo import Memo
from gainly.core.progress import Progress, silently
from gainly.core.reading.table import Table
from gainly.core.recipe import Recipe
from gainly.core.scoring.scored import batch_of, training_batch

MEASURES = ("train", "test", "leaves", "nodes")
_TASK_MEMORY = 2_000_000_000
_CONNECT_SECONDS = 10


@dataclass(frozen=True, eq=False)
class Division:
    """Rows to train on, and rows of the same or another table to test on."""

    table: Table
    training: Ints
    test_table: Table
    test: Ints

    def to_send(self) -> "Division":
        """Without the cells that the tables were read from, which a worker does not need."""
        table = replace(self.table, origin=None)
        test_table = table if self.test_table is self.table else replace(self.test_table, origin=None)
        return Division(table, self.training, test_table, self.test)


@dataclass(frozen=True)
class Workers:
    count: int = 1
    scheduler: str | None = None  # the address of a Dask scheduler, whose workers then do the work
    progress: Progress = silently


def _measure(division: Division, recipes: Sequence[Recipe]) -> list[list[float]]:
    """The recipes differ only in pruning, so the memo lets them share one grown tree."""
    memo, measured = Memo.holding(_TASK_MEMORY), []
    for recipe in recipes:
        fitted = fit(division.table, division.training, recipe, memo)
        tree, tested = fitted.learned.tree, len(division.test)
        test = batch_of(fitted.learned, division.test_table, division.test).accuracy if tested else np.nan
        measured.append([training_batch(fitted).accuracy, test, tree.n_leaves, tree.n_nodes])
    return measured


@contextmanager
def _backend(workers: Workers) -> Iterator[None]:
    if workers.scheduler is None:
        # The kernels release the interpreter lock, so threads work side by side and share the table.
        with joblib.parallel_config("threading", n_jobs=workers.count):
            yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise GainlyError("A scheduler needs Dask. Install Gainly with its extra: gainly[dask].") from error
    try:
        client = Client(workers.scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise GainlyError(
            f"No Dask scheduler answers at {workers.scheduler} ({error}). Check the address."
        ) from error
    with client, joblib.parallel_config("dask", n_jobs=-1):
        yield


def measure_all(divisions: Sequence[Division], recipes: Sequence[Recipe], workers: Workers) -> Floats:
    """The MEASURES of every recipe on every division: shape (divisions, recipes, measures)."""
    limits.STUDY_TREES.check(len(divisions) * len(recipes), "The study")
    families: dict[Hashable, list[int]] = defaultdict(list)
    for position, recipe in enumerate(recipes):
        families[Growth.of(recipe.tree), recipe.drop].append(position)
    tasks = [(number, family) for number in range(len(divisions)) for family in families.values()]
    calls = (
        joblib.delayed(_measure)(divisions[number].to_send(), [recipes[i] for i in family])
        for number, family in tasks
    )
    measured, done = np.empty((len(divisions), len(recipes), len(MEASURES))), 0
    total = len(divisions) * len(recipes)
    with _backend(workers), closing(joblib.Parallel(return_as="generator", batch_size=1)(calls)) as results:
        for (number, family), result in zip(tasks, results, strict=True):
            measured[number, family] = result
            done += len(family)
            workers.progress(done / total, f"{done:,} of {total:,} trees")
    return measured
