"""The decorators that make kernels. numba is imported when the first one has to run compiled."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Action = Callable[[], object]

_MOST_CELLS_INTERPRETED = 40_000  # The interpreter takes about a second over a tree of that size.
_ON_COMPILING = ContextVar[list[Action] | None]("on compiling", default=None)
_WAIT = ContextVar[Action | None]("wait for the compiler", default=None)
_LOCK = threading.Lock()


@contextmanager
def on_compiling(action: Action) -> Iterator[None]:
    """Within this, act once if the thread has to compile a kernel."""
    token = _ON_COMPILING.set([action])
    try:
        yield
    finally:
        _ON_COMPILING.reset(token)


def _announce() -> None:
    if actions := _ON_COMPILING.get():
        actions.pop()()


@contextmanager
def interpreting_small_work(wait: Action) -> Iterator[None]:
    """Within this, kernels that can do so run as plain Python on small arrays. Others call `wait` first."""
    token = _WAIT.set(wait)
    try:
        yield
    finally:
        _WAIT.reset(token)


def _cells(value: object) -> int:
    return sum(map(_cells, value)) if isinstance(value, tuple) else getattr(value, "size", 0)


class _Compiled:
    """A function with its numba twin. Python calls the function, and a kernel the twin."""

    def __init__(self, function: Callable[..., Any], is_cached: bool, **options: object) -> None:
        self.function, self._is_cached, self._options = function, is_cached, options
        self._dispatcher: Any = None

    @property
    def dispatcher(self) -> Any:
        if self._dispatcher is None:
            with _LOCK:
                from gainly.core.kernels.dispatchers import dispatcher

                self._dispatcher = self._dispatcher or dispatcher(
                    self.function, _announce if self._is_cached else None, self._options, self.files
                )
        return self._dispatcher

    @property
    def files(self) -> set[str]:
        """Its own, and those of the compiled functions that it may call."""
        found, pending = set[str](), [self.function]
        for function in pending:
            if function.__code__.co_filename not in found:
                found.add(function.__code__.co_filename)
                pending += [
                    own.function for own in function.__globals__.values() if isinstance(own, _Compiled)
                ]
        return found

    @property
    def _numba_type_(self) -> object:
        """numba asks for this when it meets the name in a kernel."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: object) -> object:
        return self.function(*arguments)


class _Kernel(_Compiled):
    can_be_interpreted = False

    def __call__(self, *arguments: object) -> object:
        if wait := _WAIT.get():
            if self.can_be_interpreted and _cells(arguments) <= _MOST_CELLS_INTERPRETED:
                with np.errstate(all="ignore"):
                    return self.function(*arguments)
            wait()
        return self.dispatcher(*arguments)


def prefetch(array: object, index: int) -> None:
    """In a kernel, ask the processor to fetch a cell into its cache. The index may be past the end."""


def kernel(function: Function) -> Function:
    """Compile a function that Python calls and that may allocate arrays."""
    return cast(Function, _Kernel(function, True))


def lean_kernel(function: Function) -> Function:
    """Compile a function that allocates nothing, and so needs no reference counting in its loops."""
    return cast(Function, _Kernel(function, True, _nrt=False))


def interpretable(function: Function) -> Function:
    """Mark a kernel that gives the same result as plain Python, which tests/unit/test_start.py checks."""
    cast(_Kernel, function).can_be_interpreted = True
    return function


def subroutine(function: Function) -> Function:
    """Compile a large function that allocates nothing, once, for several kernels to call."""
    return cast(Function, _Compiled(function, True, _nrt=False, no_cpython_wrapper=True))


def helper(function: Function) -> Function:
    """Compile a small function that allocates nothing into the kernels that call it."""
    return cast(Function, _Compiled(function, False, _nrt=False, forceinline=True, no_cpython_wrapper=True))
