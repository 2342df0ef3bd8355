"""numba's side of a kernel: its options, its cache on disk, and the one instruction that numba lacks."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core import cgutils
from numba.core.caching import FunctionCache, NullCache
from numba.extending import lower_builtin, type_callable

from gainly.core.kernels.compile import prefetch


class _CacheOfFiles(FunctionCache):  # type: ignore[misc]
    """numba by itself would miss a change to a function that the kernel calls in another file."""

    def __init__(self, function: Callable[..., Any], files: Iterable[str]) -> None:
        super().__init__(function)
        self._digest = sha256(b"".join(Path(file).read_bytes() for file in sorted(files))).hexdigest()

    def _index_key(self, sig: object, codegen: object) -> object:
        return super()._index_key(sig, codegen), self._digest


class _Cache(NullCache):  # type: ignore[misc]
    """A cache that is damaged, or cannot be written, only costs the time to compile."""

    def __init__(
        self, function: Callable[..., Any], on_miss: Callable[[], None], files: Iterable[str]
    ) -> None:
        self._on_miss = on_miss
        try:
            self._stored = _CacheOfFiles(function, files)
        except RuntimeError:  # Neither the installation nor the home folder is writable.
            self._stored = NullCache()

    def load_overload(self, sig: object, target_context: object) -> object:
        try:
            found = self._stored.load_overload(sig, target_context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            found = None
            with suppress(OSError):
                self._stored.flush()
        if found is None:
            self._on_miss()
        return found

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(Exception):
            self._stored.save_overload(sig, data)


def dispatcher(
    function: Callable[..., Any],
    on_miss: Callable[[], None] | None,
    options: Mapping[str, object],
    files: Iterable[str],
) -> Any:
    """Without `on_miss`, it has no cache."""
    # nogil lets visitors train side by side; numba's own parallel mode is unsafe under Streamlit's threads.
    compiled = numba.njit(nogil=bool(on_miss), error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    if on_miss:
        compiled._cache = _Cache(function, on_miss, files)
    return compiled


def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> object:
    first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    address = builder.bitcast(builder.gep(first, [arguments[1]]), cgutils.voidptr_t)
    options = [cgutils.int32_t(option) for option in (0, 3, 1)]  # to read, into every cache, as data
    kind = cgutils.ir.FunctionType(
        cgutils.ir.VoidType(), [address.type, *(option.type for option in options)]
    )
    builder.call(
        cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *options]
    )
    return context.get_dummy_value()


type_callable(prefetch)(lambda _: lambda array, index: numba.void)
lower_builtin(prefetch, numba.types.Array, numba.types.Integer)(_prefetch)
