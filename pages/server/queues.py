"""The two queues that all visitors of a server share: one for drawing pages, and one for heavy work."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from gainly.core.host.cores import using_cores
from gainly.core.host.machine import n_cores
from gainly.core.host.siblings import n_processes, shared_folder
from gainly.core.server.lines import SharedLine
from gainly.core.server.queueing import PageQueue, WorkQueue

_FOLDER = shared_folder("queue")  # Through it, several processes share one line for heavy work.

# A second page runs while the first is in a kernel, if the process has a second core.
_PAGES_AT_ONCE = 2 if n_processes() == 1 or n_cores() >= 2 * n_processes() else 1
PAGE_QUEUE = PageQueue(_PAGES_AT_ONCE)
WORK_QUEUE = WorkQueue(
    max(1, n_cores() // 2), give_way=PAGE_QUEUE.give_way, line=SharedLine(_FOLDER) if _FOLDER else None
)


@contextmanager
def turn_for_a_page() -> Iterator[None]:
    """Wait until this visitor's page may be made, and count it among the users of the cores."""
    current = st.session_state.get("workspace")
    reads_a_file = bool(current and current.is_reading)
    with PAGE_QUEUE.turn(is_long=reads_a_file), using_cores():
        yield
