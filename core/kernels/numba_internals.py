"""All that relies on private parts of numba: a kernel's cache on disk, and the prefetch instruction."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba.core import cgutils
from numba.core.caching import FunctionCache, NullCache
from numba.extending import lower_builtin, type_callable, typeof_impl

from gainly.core.host.log import log_failure
from gainly.core.kernels.intrinsics import prefetch


class _CacheOfSources(FunctionCache):  # type: ignore[misc]
    """A cache that notices changes to functions and constants in other files, which numba would miss."""

    def __init__(self, function: Callable[..., Any], digest: str) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = digest


class _Cache(NullCache):  # type: ignore[misc]
    """A kernel's cache on disk, which calls `on_miss` before the kernel is compiled.

    If it is damaged, or cannot be written, that only costs the time to compile.
    """

    def __init__(self, function: Callable[..., Any], on_miss: Callable[[], None], digest: str) -> None:
        self._on_miss = on_miss
        try:
            self._stored = _CacheOfSources(function, digest)
        except RuntimeError:  # Neither the installation nor the home folder is writable.
            self._stored = NullCache()

    def load_overload(self, sig: object, target_context: object) -> object:
        try:
            compiled = self._stored.load_overload(sig, target_context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            compiled = None
            with suppress(OSError):
                self._stored.flush()
        if compiled is None:
            self._on_miss()
        return compiled

    def save_overload(self, sig: object, data: object) -> None:
        try:
            self._stored.save_overload(sig, data)
        except Exception as error:
            log_failure("Caching a compiled kernel", error)


@cache
def call_dispatchers_of(wrapper: type) -> None:
    """Make a kernel that names an instance of this class call that instance's `dispatcher`."""
    typeof_impl.register(wrapper)(lambda wrapped, _: numba.typeof(wrapped.dispatcher))


def dispatcher(
    function: Callable[..., Any],
    on_miss: Callable[[], None] | None,
    digest: str,
    *,
    allocates: bool,
    is_called_by_python: bool,
) -> Any:
    """Wrap a function so that numba compiles it when it is first called.

    With `on_miss`, the compiled code is cached while the `digest` of its sources holds, and `on_miss` is
    called when the cache lacks it. Without, the function is inlined into the kernels that call it.
    """
    is_inlined = on_miss is None
    compiled = numba.njit(
        nogil=not is_inlined,  # Visitors train side by side. numba's parallel mode is unsafe under threads.
        forceinline=is_inlined,
        error_model="numpy",
        no_cfunc_wrapper=True,
        no_cpython_wrapper=not is_called_by_python,
        _nrt=allocates,  # numba's runtime allocates arrays and counts the references to them.
    )(function)
    if on_miss:
        compiled._cache = _Cache(function, on_miss, digest)
    return compiled


def _emit_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> object:
    """Emit the LLVM instruction for a call of `prefetch(array, index)`."""
    array_start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    address = builder.bitcast(builder.gep(array_start, [arguments[1]]), cgutils.voidptr_t)
    options = [cgutils.int32_t(option) for option in (0, 3, 1)]  # to read, into every cache, as data
    function_type = cgutils.ir.FunctionType(
        cgutils.ir.VoidType(), [address.type, *(option.type for option in options)]
    )
    builder.call(
        cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0"), [address, *options]
    )
    return context.get_dummy_value()


# Tell numba that `prefetch` returns nothing, and how to compile a call of it.
type_callable(prefetch)(lambda _: lambda array, index: numba.void)
lower_builtin(prefetch, numba.types.Array, numba.types.Integer)(_emit_prefetch)
