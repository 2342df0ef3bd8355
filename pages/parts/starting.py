"""Start quickly: import while the first browser loads, and draw small trees before the kernels are ready."""

import gc
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, contextmanager
from functools import cache
from importlib import import_module

import streamlit as st


def _import_the_first_page() -> None:
    """Modules last as long as the server, so the garbage collector need never look through them."""
    gc.disable()
    try:
        import_module("gainly.pages.sections.explore.linked")
        gc.freeze()
    finally:
        gc.enable()


@cache
def _importing() -> Future[None]:
    return ThreadPoolExecutor(1).submit(_import_the_first_page)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    _importing()
    yield


@contextmanager
def while_starting() -> Iterator[None]:
    """Around a run of the page."""
    _importing().result()  # Two threads that import one package can each see half of it.
    from gainly.core.kernels.compile import interpreting_small_work
    from gainly.core.learners import warmup
    from gainly.pages.parts.text import escaped

    def wait() -> None:
        with ExitStack() as notice:
            warmup.warm_up(lambda: notice.enter_context(st.spinner(escaped(warmup.COMPILING_NOTICE))))

    with ExitStack() as stack:
        stack.callback(warmup.warm_up_behind_the_app)
        if not warmup.is_warm():
            stack.enter_context(interpreting_small_work(wait))
        yield
