"""Compile the kernels before they are needed, and say so: it takes a while, but only at the first start."""

import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import cache

import numpy as np
from numba.core import event

from gainly.core.kernels.layout import Tests
from gainly.core.learners.prune import by_estimated_errors
from gainly.core.learners.splitter import root_node
from gainly.core.learners.training import fit
from gainly.core.models.routes import route
from gainly.core.models.targets import impurity_of, target_under
from gainly.core.models.tree import StopReason, Tree
from gainly.core.preparing.encode import encode, encode_target
from gainly.core.preparing.specs import feature_spec
from gainly.core.reading.table import Table
from gainly.core.recipe.schema import Recipe
from gainly.core.support.cache import NO_CACHE
from gainly.core.support.messages import msg
from gainly.core.support.progress import silently

COMPILING_NOTICE = msg("First start: compiling the kernels. This takes about 20 seconds, once.")

_TABLE = Table({"x": np.arange(4), "class": np.array([0, 0, 1, 1])}, 4)
_ROWS, _RECIPE = np.arange(4), Recipe(target="class")
_compiling = threading.Event()


def _use_routing_kernels() -> None:
    target, feature = (feature_spec(_RECIPE, _TABLE, name) for name in ("class", "x"))
    encoded, one = encode_target(target, _TABLE.columns["class"], _ROWS), np.ones(1, np.int64)
    dataset = encode(_TABLE, _ROWS, encoded, [feature], cache=NO_CACHE, progress=silently)
    tests = Tests(-one, np.full(1, np.nan), np.zeros((1, 2), np.int64), one[:0])
    leaf = Tree.unpruned(
        target_under(_RECIPE.tree), np.ones((1, 2)), tests, 0 * one, one * StopReason.PURE, one < 0
    )
    route(leaf, dataset.data.codes, _ROWS)
    by_estimated_errors(leaf, dataset.data, root_node(dataset, _ROWS), 0.25, True)
    impurity_of(leaf.target, leaf.statistics[0])


class _OnFirstCompile(event.Listener):  # type: ignore[misc]
    def __init__(self, action: Callable[[], None]) -> None:
        self._actions = [action]

    def on_start(self, _: object) -> None:
        if self._actions:
            self._actions.pop()()

    def on_end(self, _: object) -> None:
        """Numba requires both methods."""


def _load() -> None:
    """If the kernels must be compiled, a second process compiles some of them into the cache."""
    with ExitStack() as helpers:

        def start() -> None:
            _compiling.set()
            command = [sys.executable, "-P", "-m", __name__]  # -P keeps the user's folder off its path.
            helpers.enter_context(
                subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )

        with event.install_listener("numba:compile", _OnFirstCompile(start)):
            fit(_TABLE, _ROWS, _RECIPE)
            _use_routing_kernels()


@cache
def begin_warming() -> Future[None]:
    """Load the kernels in the background, once."""
    return ThreadPoolExecutor(1).submit(_load)


def warm_up(announce: Callable[[], object]) -> None:
    """Wait for the kernels, and `announce` it if they are being compiled."""
    loading = begin_warming()
    while wait([loading], timeout=0.05).not_done:
        if _compiling.is_set():
            announce()
            break
    loading.result()


if __name__ == "__main__":
    _use_routing_kernels()
