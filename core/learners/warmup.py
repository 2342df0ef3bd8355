"""Compile the kernels before they are needed, and say so: it takes a while, but only once."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache

import numpy as np

from gainly.core.kernels.compile import on_compiling
from gainly.core.kernels.layout import Tests
from gainly.core.learners.grow import grow
from gainly.core.learners.prune import by_estimated_errors
from gainly.core.learners.splitter import root_node
from gainly.core.learners.training import fit
from gainly.core.models.routes import route
from gainly.core.models.targets import impurity_of, target_under
from gainly.core.models.tree import StopReason, Tree
from gainly.core.preparing.encode import Dataset, encode, encode_target
from gainly.core.preparing.specs import feature_spec
from gainly.core.reading.table import Table
from gainly.core.recipe.schema import Recipe
from gainly.core.support.cache import NO_CACHE
from gainly.core.support.messages import msg
from gainly.core.support.progress import silently

COMPILING_NOTICE = msg("First start: compiling the kernels. This takes about 20 seconds, once.")
COMPILING_MORE = msg("Compiling the kernels for this kind of tree. This takes up to a minute, once.")

_TABLE = Table({"x": np.arange(4), "class": np.array([0, 0, 1, 1])}, 4)
_ROWS, _RECIPE = np.arange(4), Recipe(target="class")
_SECONDS_FOR_THE_BROWSER = 3  # Loading holds the interpreter lock, and the first page still fetches scripts.
_compiling = threading.Event()


def _dataset() -> Dataset:
    target, feature = (feature_spec(_RECIPE, _TABLE, name) for name in ("class", "x"))
    encoded = encode_target(target, _TABLE.columns["class"], _ROWS)
    return encode(_TABLE, _ROWS, encoded, [feature], cache=NO_CACHE, progress=silently)


def _use_growing_kernels() -> None:
    grow(_dataset(), _ROWS, _RECIPE.tree, progress=silently)


def _use_routing_kernels() -> None:
    dataset, one = _dataset(), np.ones(1, np.int64)
    tests = Tests(-one, np.full(1, np.nan), np.zeros((1, 2), np.int64), one[:0], -one)
    leaf = Tree.unpruned(
        target_under(_RECIPE.tree), np.ones((1, 2)), tests, 0 * one, one * StopReason.PURE, one < 0
    )
    route(leaf, dataset.data.codes, _ROWS)
    by_estimated_errors(leaf, dataset.data, root_node(dataset, _ROWS), 0.25, True)
    impurity_of(leaf.target, leaf.statistics[0])


def _use_other_kernels() -> None:
    fit(_TABLE, _ROWS, Recipe(target="class", tree={"algorithm": "compact", "max_leaves": 2}))
    fit(_TABLE, _ROWS, Recipe(target="class", task="regression"))


def _compile_elsewhere(part: str) -> "subprocess.Popen[bytes]":
    """A second process compiles into the cache. It ends with this one, when its input closes."""
    command = [sys.executable, "-P", "-m", __name__, part]  # -P keeps the user's folder off its path.
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


class _NotCompiled(Exception):
    """The cache lacks a kernel."""


def _give_up() -> None:
    raise _NotCompiled


def _load() -> None:
    """Other processes do the compiling, which would hold this one's interpreter lock."""
    try:
        with on_compiling(_give_up):
            _use_growing_kernels()
            _use_routing_kernels()
    except _NotCompiled:
        _compiling.set()
        for helper in [_compile_elsewhere("growing"), _compile_elsewhere("routing")]:
            with helper:
                helper.wait()
        _use_growing_kernels()
        _use_routing_kernels()
    fit(_TABLE, _ROWS, _RECIPE)


def _compile_the_rest() -> None:
    time.sleep(_SECONDS_FOR_THE_BROWSER)
    begin_warming().result()
    if _compiling.is_set():
        with _compile_elsewhere("others") as helper:
            helper.wait()


@cache
def begin_warming() -> Future[None]:
    """Load the kernels in the background, once."""
    return ThreadPoolExecutor(1).submit(_load)


@cache
def warm_up_behind_the_app() -> None:
    """After a first start, the kernels of the search and of regression are compiled too."""
    threading.Thread(target=_compile_the_rest, daemon=True).start()


def is_warm() -> bool:
    return bool(begin_warming.cache_info().currsize) and begin_warming().done()


def warm_up(announce: Callable[[], object]) -> None:
    """Wait for the kernels, and `announce` it if they are being compiled."""
    loading = begin_warming()
    while wait([loading], timeout=0.05).not_done:
        if _compiling.is_set():
            announce()
            break
    loading.result()


def compile_all() -> None:
    """For a host or a test run that would rather wait once, beforehand."""
    begin_warming().result()
    _use_other_kernels()


def _end_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)  # The app comes first.
    {"growing": _use_growing_kernels, "routing": _use_routing_kernels, "others": _use_other_kernels}[
        sys.argv[1]
    ]()
