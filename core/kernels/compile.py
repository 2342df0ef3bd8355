"""The decorators that make kernels. numba is imported when the first one has to run compiled."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Action = Callable[[], object]

COMPILING_ELSEWHERE = threading.Event()  # While it is set, other processes are filling the cache.

_CELLS_QUICKER_THAN_LOADING = 40_000  # The interpreter takes about a second over a tree of that size.
_CELLS_QUICKER_THAN_COMPILING = 2_000_000
_SECONDS_BETWEEN_LOOKS = 0.3
_ON_COMPILING = ContextVar[Action | None]("on compiling", default=None)
_LOAD = ContextVar[Action | None]("load the kernels", default=None)
_LOCK = threading.Lock()


class NotCompiled(Exception):
    """The cache lacks a kernel."""


def refuse_to_compile() -> None:
    raise NotCompiled


@contextmanager
def _setting(variable: ContextVar[Action | None], action: Action) -> Iterator[None]:
    token = variable.set(action)
    try:
        yield
    finally:
        variable.reset(token)


def on_compiling(action: Action) -> AbstractContextManager[None]:
    """Within this, call `action` whenever the thread compiles a kernel or goes on waiting for one."""
    return _setting(_ON_COMPILING, action)


def interpreting_small_work(load: Action) -> AbstractContextManager[None]:
    """Within this, a kernel that is not loaded runs small arrays as plain Python, or calls `load` first."""
    return _setting(_LOAD, load)


def _announce() -> None:
    if action := _ON_COMPILING.get():
        action()


def _cells(value: object) -> int:
    return sum(map(_cells, value)) if isinstance(value, tuple) else getattr(value, "size", 0)


@cache
def _sources_digest(module: str) -> str:
    """A digest of all that is compiled into a module's kernels, including what they import."""
    digest = sha256()
    modules = [module]
    for name in modules:
        digest.update(Path(str(sys.modules[name].__file__)).read_bytes())
        for key, value in vars(sys.modules[name]).items():
            if isinstance(value, int | float | tuple | np.generic | np.ndarray):
                digest.update(f"{key}={value.tolist() if isinstance(value, np.ndarray) else value}".encode())
            elif isinstance(value, _Compiled | type):
                home = (value.function if isinstance(value, _Compiled) else value).__module__
                is_ours = isinstance(value, _Compiled) or home.startswith("gainly.")
                modules += [home] * (is_ours and home not in modules)
    return digest.hexdigest()


class _Compiled:
    """A function with its numba twin. Python calls the function, and a kernel the twin."""

    def __init__(
        self, function: Callable[..., Any], *, allocates: bool = False, is_inlined: bool = False
    ) -> None:
        self.function = function
        self._allocates = allocates
        self._is_inlined = is_inlined
        self._dispatcher: Any = None

    @property
    def dispatcher(self) -> Any:
        if self._dispatcher is None:
            with _LOCK:
                from gainly.core.kernels import numba_internals

                numba_internals.call_dispatchers_of(_Compiled)
                self._dispatcher = self._dispatcher or numba_internals.dispatcher(
                    self.function,
                    None if self._is_inlined else _announce,
                    _sources_digest(self.function.__module__),
                    allocates=self._allocates,
                    is_called_by_python=isinstance(self, Kernel),
                )
        return self._dispatcher

    def __call__(self, *arguments: object) -> object:
        return self.function(*arguments)


class Kernel(_Compiled):
    """A compiled function that Python calls."""

    can_be_interpreted = False

    @property
    def is_loaded(self) -> bool:
        return self._dispatcher is not None and bool(self._dispatcher.overloads)

    def _interpreted(self, arguments: tuple[object, ...]) -> object:
        with np.errstate(all="ignore"):
            return self.function(*arguments)

    def __call__(self, *arguments: object) -> object:
        cells = math.inf
        if (load := _LOAD.get()) and not self.is_loaded:
            cells = _cells(arguments) if self.can_be_interpreted else math.inf
            if cells <= _CELLS_QUICKER_THAN_LOADING:
                return self._interpreted(arguments)
            load()
        while COMPILING_ELSEWHERE.is_set():
            with suppress(NotCompiled), on_compiling(refuse_to_compile):
                return self.dispatcher(*arguments)
            if cells <= _CELLS_QUICKER_THAN_COMPILING:
                return self._interpreted(arguments)
            _announce()
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        return self.dispatcher(*arguments)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls and that may allocate arrays."""
    return cast(Function, Kernel(function, allocates=True))


def lean_kernel(function: Function) -> Function:
    """Compile a function that allocates nothing, and so needs no reference counting in its loops."""
    return cast(Function, Kernel(function))


def interpretable(function: Function) -> Function:
    """Mark a kernel that gives the same result as plain Python, which tests/unit/test_start.py checks."""
    cast(Kernel, function).can_be_interpreted = True
    return function


def subroutine(function: Function) -> Function:
    """Compile a large function that allocates nothing, once, for several kernels to call."""
    return cast(Function, _Compiled(function))


def helper(function: Function) -> Function:
    """Compile a small function that allocates nothing into the kernels that call it."""
    return cast(Function, _Compiled(function, is_inlined=True))
