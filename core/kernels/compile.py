"""The decorators that compile kernels."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):  # type: ignore[misc]
    """A cache that is damaged, or cannot be written, only costs the time to compile."""

    def load_overload(self, sig: object, target_context: object) -> object:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def _compiled(function: Function, **options: object) -> Function:
    # nogil lets visitors train side by side; numba's own parallel mode is unsafe under Streamlit's threads.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError):  # Neither the installation nor the home folder is writable.
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls and that may allocate arrays."""
    return _compiled(function)


def lean_kernel(function: Function) -> Function:
    """Compile a function that allocates nothing, and so needs no reference counting in its loops."""
    return _compiled(function, _nrt=False)


def subroutine(function: Function) -> Function:
    """Compile a large function that allocates nothing, once, for several kernels to call."""
    return _compiled(function, _nrt=False, no_cpython_wrapper=True)


def helper(function: Function) -> Function:
    """Compile a small function that allocates nothing into the kernels that call it."""
    compiler = numba.njit(
        error_model="numpy", _nrt=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )
    return cast(Function, compiler(function))
