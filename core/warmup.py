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

from gainly.core.fitting import fit
from gainly.core.learning.prune import by_estimated_errors
from gainly.core.learning.routes import route
from gainly.core.learning.tree import Stop, Tree
from gainly.core.memo import FORGETFUL
from gainly.core.preparing.encode import encode
from gainly.core.progress import silently
from gainly.core.reading.table import Table
from gainly.core.recipe import Recipe

COMPILING_NOTICE = "First start: compiling the kernels. This takes about 20 seconds, once."

_TABLE = Table({"x": np.arange(4), "class": np.array([0, 0, 1, 1])}, 4)
_ROWS, _RECIPE = np.arange(4), Recipe(target="class")
_compiling = threading.Event()


def _use_routing_kernels() -> None:
    data, one = encode(_TABLE, _ROWS, _RECIPE, FORGETFUL, silently).data, np.ones(1, np.int64)
    leaf = Tree.unjudged(0.0, np.ones((1, 2)), -one, np.full(1, np.nan), 0 * one, one * Stop.PURE, one < 0)
    route(leaf, data.codes, _ROWS)
    by_estimated_errors(leaf, data, _ROWS, 0.25, True)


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
            command = [sys.executable, "-m", __name__]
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
