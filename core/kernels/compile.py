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

# Up to so many cells in its arguments, running a kernel as plain Python beats loading it or waiting for it.
_CELLS_QUICKER_THAN_LOADING = 40_000  # The interpreter takes about a second over a tree of that size.
_CELLS_QUICKER_THAN_COMPILING = 2_000_000
_SECONDS_BETWEEN_LOOKS = 0.3  # into the cache, while other processes fill it
_ON_COMPILING = ContextVar[Action | None]("on compiling", default=None)
_LOAD = ContextVar[Action | None]("load the kernels", default=None)
_LOCK = threading.Lock()


class NotCompiled(Exception):
    """The cache lacks a kernel."""


def refuse_to_compile() -> None:
    """Raise `NotCompiled`. Give this to `on_compiling` to allow only kernels that are in the cache."""
    raise NotCompiled


@contextmanager
def _setting(variable: ContextVar[Action | None], action: Action) -> Iterator[None]:
    """Set a context variable for the length of a `with` block."""
    token = variable.set(action)
    try:
        yield
    finally:
        variable.reset(token)


def on_compiling(action: Action) -> AbstractContextManager[None]:
    """In a `with` block, call `action` whenever the thread compiles a kernel or goes on waiting for one."""
    return _setting(_ON_COMPILING, action)


def interpreting_small_work(load: Action = lambda: None) -> AbstractContextManager[None]:
    """In a `with` block, spare small work the wait for numba.

    A kernel that is not loaded runs as plain Python if it is `interpretable` and its arrays are small.
    Otherwise it calls `load` first.
    """
    return _setting(_LOAD, load)


def _report_compiling() -> None:
    if action := _ON_COMPILING.get():
        action()


def _count_cells(value: object) -> int:
    """Count the cells of an array, or of all the arrays in nested tuples."""
    if isinstance(value, tuple):
        return sum(map(_count_cells, value))
    return getattr(value, "size", 0)


def _defining_module(value: object) -> str | None:
    """Name the module that defines a compiled function or a class of Gainly's. For all else, give None."""
    if isinstance(value, _Compiled):
        return value.function.__module__
    if isinstance(value, type) and value.__module__.startswith("gainly."):
        return value.__module__
    return None


@cache
def _sources_digest(module: str) -> str:
    """A digest of all that is compiled into a module's kernels, including what they import."""
    digest = sha256()
    modules = [module]
    for name in modules:  # The list grows as imports are found.
        digest.update(Path(str(sys.modules[name].__file__)).read_bytes())
        for key, value in vars(sys.modules[name]).items():
            if isinstance(value, int | float | tuple | np.generic | np.ndarray):
                constant = value.tolist() if isinstance(value, np.ndarray) else value
                digest.update(f"{key}={constant}".encode())
            elif (home := _defining_module(value)) and home not in modules:
                modules.append(home)
    return digest.hexdigest()


class _Compiled:
    """A function that numba compiles on demand. Python calls the original, and kernels the compiled one."""

    def __init__(
        self, function: Callable[..., Any], *, allocates: bool = False, is_inlined: bool = False
    ) -> None:
        self.function = function
        self._allocates = allocates
        self._is_inlined = is_inlined
        self._dispatcher: Any = None

    @property
    def dispatcher(self) -> Any:
        """numba's wrapper of the function, which compiles it or loads it from the cache when called."""
        if self._dispatcher is None:
            with _LOCK:
                from gainly.core.kernels import numba_internals

                numba_internals.call_dispatchers_of(_Compiled)
                self._dispatcher = self._dispatcher or numba_internals.dispatcher(
                    self.function,
                    None if self._is_inlined else _report_compiling,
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

    def _run_as_python(self, arguments: tuple[object, ...]) -> object:
        with np.errstate(all="ignore"):
            return self.function(*arguments)

    def __call__(self, *arguments: object) -> object:
        cells = math.inf  # It stays infinite where the work may not be interpreted.
        load = _LOAD.get()
        if load and not self.is_loaded:
            if self.can_be_interpreted:
                cells = _count_cells(arguments)
            if cells <= _CELLS_QUICKER_THAN_LOADING:
                return self._run_as_python(arguments)
            load()
        while COMPILING_ELSEWHERE.is_set():
            with suppress(NotCompiled), on_compiling(refuse_to_compile):
                return self.dispatcher(*arguments)
            if cells <= _CELLS_QUICKER_THAN_COMPILING:
                return self._run_as_python(arguments)
            _report_compiling()
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        return self.dispatcher(*arguments)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls and that may allocate arrays."""
    return cast(Function, Kernel(function, allocates=True))


def lean_kernel(function: Function) -> Function:
    """Compile a function that Python calls and that allocates nothing, so it needs no reference counting."""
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
