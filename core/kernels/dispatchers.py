"""numba's side of a kernel: its options, and its cache on disk."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache


class _Cache(NullCache):  # type: ignore[misc]
    """A cache that is damaged, or cannot be written, only costs the time to compile."""

    def __init__(self, function: Callable[..., Any], on_miss: Callable[[], None]) -> None:
        self._on_miss = on_miss
        try:
            self._stored = FunctionCache(function)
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
    function: Callable[..., Any], on_miss: Callable[[], None] | None, options: Mapping[str, object]
) -> Any:
    """Without `on_miss`, it has no cache."""
    # nogil lets visitors train side by side; numba's own parallel mode is unsafe under Streamlit's threads.
    compiled = numba.njit(nogil=bool(on_miss), error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    if on_miss:
        compiled._cache = _Cache(function, on_miss)
    return compiled
