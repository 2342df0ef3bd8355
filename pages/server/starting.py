"""Start quickly: import while the first browser loads, and draw small trees before the kernels are ready."""

import asyncio
import gc
import logging
import os
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from importlib import import_module

import streamlit as st

from gainly.core.host.garbage import collect_garbage_seldom
from gainly.core.host.machine import n_cores
from gainly.pages.server.streamlit_internals.serving import keep_tracebacks_out_of_the_log

# Python's switch interval. The thread that sends pages waits this long for the interpreter lock,
# several times for each element.
_SWITCH_SECONDS = 0.001
# Each download waits for its turn on a thread of asyncio's pool, which by default has only a few.
_WAITING_DOWNLOADS = 200
# A course is checked after the first page or, if nobody comes, after this long.
_FIRST_PAGE_IS_MADE = threading.Event()
_SECONDS_BEFORE_CHECKING = 5


def _import_the_first_page() -> None:
    """Import the first page's modules and freeze them, so the garbage collector never scans them."""
    gc.disable()
    try:
        import_module("gainly.pages.sections.explore.linked")
        import_module("pyarrow").set_cpu_count(n_cores())  # By itself it counts the cores of the machine.
        course = import_module("gainly.core.workbench.classroom.course").served_course()
        gc.freeze()
    finally:
        gc.enable()
    if course:
        threading.Thread(target=_log_problems_of_the_course, daemon=True).start()


def _log_problems_of_the_course() -> None:
    """Check the course's files one by one behind the pages, since a large course takes minutes."""
    from gainly.core.workbench.classroom.course import check_served_course
    from gainly.pages.server.queues import PAGE_QUEUE

    _FIRST_PAGE_IS_MADE.wait(_SECONDS_BEFORE_CHECKING)
    for problem in check_served_course(PAGE_QUEUE.give_way):
        logging.getLogger("gainly").warning("%s", problem)


@cache
def _background_import() -> Future[None]:
    """Start to import the first page on another thread. Every call gives the same future."""
    return ThreadPoolExecutor(1).submit(_import_the_first_page)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """Set up the server's process as it starts: its log, garbage collection, threads and first imports."""
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s")
    keep_tracebacks_out_of_the_log()
    collect_garbage_seldom()
    # OpenBLAS's other threads would spin after each small product.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_WAITING_DOWNLOADS))
    sys.setswitchinterval(_SWITCH_SECONDS)
    _background_import()
    yield


@contextmanager
def while_starting() -> Iterator[None]:
    """Wrap a run of the page: wait for the imports, and interpret small work until the kernels are loaded."""
    _background_import().result()  # Two threads that import one package can each see half of it.
    from gainly.core.kernels.compile import interpreting_small_work, on_compiling
    from gainly.core.learners.warmup import COMPILING_NOTICE
    from gainly.pages.controls.text import escaped
    from gainly.pages.server.kernels import KERNELS, load_kernels_soon

    @cache
    def announce_compiling_once() -> None:
        st.toast(escaped(COMPILING_NOTICE))

    try:
        with (
            interpreting_small_work(KERNELS.begin),
            on_compiling(announce_compiling_once),
        ):
            yield
    finally:
        _FIRST_PAGE_IS_MADE.set()
        load_kernels_soon()
