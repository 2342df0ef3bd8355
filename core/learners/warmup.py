"""Compile the kernels before they are needed, and say so: it takes a while, but only once."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
import psutil

from gainly.core.host.log import log_failure
from gainly.core.host.machine import memory_bytes, n_cores
from gainly.core.host.processes import end_with_the_parent, start_helper, wait_for_failure
from gainly.core.i18n.messages import msg
from gainly.core.kernels.compile import COMPILING_ELSEWHERE, NotCompiled, on_compiling, refuse_to_compile
from gainly.core.kernels.growing.partition import rows_of_branch
from gainly.core.learners.chaid.merger import Merger
from gainly.core.learners.ensembles.cells import Binning
from gainly.core.learners.ensembles.learning import boosting, forest
from gainly.core.learners.grow import grow
from gainly.core.learners.prune import by_estimated_errors
from gainly.core.learners.splitter import root_node, split_rules, splitter_for
from gainly.core.learners.subtrees import cuts_for_size
from gainly.core.learners.training import fit
from gainly.core.models.node_tests import NodeTest, stack_tests
from gainly.core.models.routes import route
from gainly.core.models.targets import impurity_of, target_for_growing
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset, encode, encode_target
from gainly.core.preparing.specs import feature_spec
from gainly.core.reading.table import Table
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.schema import Recipe
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.cache import NO_CACHE
from gainly.core.support.progress import silently

COMPILING_NOTICE = msg("First start: compiling the kernels. This is done once, and later starts are quick.")
COMPILING_MORE = msg("Compiling the kernels for this kind of tree. This is done once.")

# A kernel is loaded or compiled when it is first called, so each `_use_…` function works on a tiny table.
_TABLE = Table({"x": np.arange(4), "class": np.array([0, 0, 1, 1])}, 4)
_ROWS = np.arange(4)
_RECIPE = Recipe(target="class")
_BYTES_FOR_TWO_HELPERS = 2_000_000_000  # Each takes about a third of a gigabyte, beside the app.
# A helper is ended if it does no work for the first of these, or runs for longer than the second.
_HELPER_IDLE_SECONDS = 30
_HELPER_MOST_SECONDS = 900


def _dataset() -> Dataset:
    target, feature = (feature_spec(_RECIPE, _TABLE, name) for name in ("class", "x"))
    encoded = encode_target(target, _TABLE.columns["class"], _ROWS)
    return encode(_TABLE, _ROWS, encoded, [feature], cache=NO_CACHE, progress=silently)


def _use_growing_kernels() -> None:
    dataset = _dataset()
    params = TreeParams(algorithm="c45")
    tree = grow(dataset, _ROWS, params, progress=silently).tree
    root = root_node(dataset, _ROWS)
    splitter_for(dataset, split_rules(params)).threshold(0, 0, 1)
    rows_of_branch(dataset.data.codes, tree.tests, 0, 2, root, 0)


def _use_routing_kernels() -> None:
    dataset = _dataset()
    leaf = Tree.unpruned(
        target_for_growing(_RECIPE.tree),
        statistics=np.ones((1, 2)),
        tests=stack_tests([NodeTest()]),
        branches=np.zeros(1, np.int64),
        stop=np.full(1, StopReason.PURE, np.int64),
        forced=np.zeros(1, bool),
    )
    leaf.without_pruned().sum_over_leaves(leaf.weight)
    route(leaf, dataset.data.codes, _ROWS)
    by_estimated_errors(leaf, dataset.data, root_node(dataset, _ROWS), 0.25, True)
    cuts_for_size(leaf, 1, leaf.loss)
    impurity_of(leaf.target, leaf.statistics[0])
    leaf.target.predict(leaf.statistics)


def _use_search_kernels() -> None:
    rows = np.arange(64)  # A search on fewer would not make every kind of move.
    table = Table({"x": rows, "z": rows % 7, "class": rows // 8 % 2}, len(rows))
    fit(table, rows, Recipe(target="class", tree={"algorithm": "compact", "max_leaves": 6}))


def _use_ensemble_kernels() -> None:
    dataset = _dataset()
    binning = Binning.of(dataset)
    bins = binning.bins_of_dataset()
    cells = binning.cells(bins, bins)
    forest(cells, dataset.outcomes, 2, 1)
    boosting(cells, dataset.outcomes, 2, 1)


def _use_number_kernels() -> None:
    fit(_TABLE, _ROWS, Recipe(target="class", task="regression"))
    fit(_TABLE, _ROWS, Recipe(target="class", columns={"x": {"bins": {"method": "best", "count": 2}}}))


def _use_chaid_kernels() -> None:
    merger = Merger(_dataset(), merge_significance=0.05)
    node = merger.node(_ROWS)
    merger.adjusted_log_p(node)
    merger.branches_test(node, 0, _ROWS % 2)


def _use_trend_kernels() -> None:
    trend = {"x": {"trend": "falls"}}  # The free tree rises.
    fit(_TABLE, _ROWS, Recipe(target="class", positive="1", columns=trend, tree={"algorithm": "cart"}))


_PARTS = {
    "growing": _use_growing_kernels,
    "routing": _use_routing_kernels,
    "search": _use_search_kernels,
    "ensembles": _use_ensemble_kernels,
    "numbers": _use_number_kernels,
    "chaid": _use_chaid_kernels,
    "trends": _use_trend_kernels,
}


def _loads(part: str) -> bool:
    """Try to load a part's kernels from numba's cache, without compiling. Return whether all were there."""
    with suppress(NotCompiled), on_compiling(refuse_to_compile):
        _PARTS[part]()
        return True
    return False


def helpers_at_once() -> int:
    return 2 if n_cores() > 1 and memory_bytes() >= _BYTES_FOR_TWO_HELPERS else 1


def _failure_of_a_helper(part: str) -> BaseException | str | None:
    """Compile a part in a helper process and load it. Return what went wrong, or None."""
    try:
        failure = wait_for_failure(start_helper(__name__, part), _HELPER_IDLE_SECONDS, _HELPER_MOST_SECONDS)
    except OSError as error:
        return error
    if failure:
        return failure
    return None if _loads(part) else "it left no kernels in the cache"


class Warmup:
    """Loads some parts of the kernels in the background.

    Other processes compile what the cache lacks, because the compiler would hold this one's interpreter
    lock. If one of them fails or stalls, the rest is compiled here.
    """

    def __init__(self, parts: Iterable[str] = _PARTS) -> None:
        self._pending = list(parts)
        self._begun = threading.Lock()  # The first call of `begin` takes it for good.
        self._has_checked_cache = threading.Event()
        self._has_ended = threading.Event()

    def _look_in_the_cache(self) -> None:
        try:
            self._pending = [part for part in self._pending if not _loads(part)]
            if self._pending:
                COMPILING_ELSEWHERE.set()
        finally:
            self._has_checked_cache.set()

    def _compile_elsewhere(self) -> None:
        """Compile the pending parts in helper processes. After one failure, no more are started."""
        queue = deque(self._pending)

        def work() -> None:
            with suppress(IndexError):  # The queue is empty.
                while True:
                    part = queue.popleft()
                    failure = _failure_of_a_helper(part)
                    if failure:
                        break
                    self._pending.remove(part)
                queue.clear()
                log_failure("Compiling in a helper process", failure)

        threads = [threading.Thread(target=work, daemon=True) for _ in range(helpers_at_once())]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    def _load(self) -> None:
        try:
            try:
                self._look_in_the_cache()
                self._compile_elsewhere()
            finally:
                COMPILING_ELSEWHERE.clear()
            for part in list(self._pending):
                _PARTS[part]()
                self._pending.remove(part)
        except Exception as error:  # Whoever needs that kernel meets the error again.
            log_failure("Compiling", error)
        finally:
            self._has_ended.set()

    def begin(self) -> None:
        """Start loading, unless that has been done, and return once it is known what the cache lacks."""
        if self._begun.acquire(blocking=False):
            threading.Thread(target=self._load, daemon=True).start()
        self._has_checked_cache.wait()

    def is_compiling(self, part: str) -> bool:
        self.begin()
        return part in self._pending and not self._has_ended.is_set()

    def wait(self, announce: Callable[[], object]) -> None:
        """Wait for all the parts, and `announce` it if any has to be compiled."""
        self.begin()
        if self._pending:
            announce()
        while not self._has_ended.wait(0.2):  # On Windows, Ctrl-C cannot interrupt an endless wait.
            pass


def warm_up(announce: Callable[[], object]) -> None:
    """Wait for the kernels that every tree needs."""
    Warmup(["growing", "routing"]).wait(announce)


def compile_all(announce: Callable[[], object] = lambda: None) -> None:
    """Wait for every kernel. Unlike work in the background, this raises if one cannot be compiled."""
    Warmup().wait(announce)
    for use in _PARTS.values():
        use()


if __name__ == "__main__":
    end_with_the_parent()
    with suppress(psutil.Error, OSError):  # The app comes first.
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))
    _PARTS[sys.argv[1]]()
