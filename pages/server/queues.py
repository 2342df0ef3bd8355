"""The two queues that all visitors of a server share."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from gainly.core.host.cores import using_cores
from gainly.core.host.machine import n_cores
from gainly.core.host.siblings import n_processes, shared_folder
from gainly.core.server.lines import SharedLine
from gainly.core.server.queueing import PageQueue, WorkQueue

_FOLDER = shared_folder("queue")

# A second page runs while the first is in a kernel, if the process has a second core.
PAGE_QUEUE = PageQueue(2 if n_processes() == 1 or n_cores() >= 2 * n_processes() else 1)
WORK_QUEUE = WorkQueue(
    max(1, n_cores() // 2), give_way=PAGE_QUEUE.give_way, line=SharedLine(_FOLDER) if _FOLDER else None
)


@contextmanager
def turn_for_a_page() -> Iterator[None]:
    """Wait until this visitor's page may be made, and count it among the users of the cores."""
    current = st.session_state.get("workspace")
    with PAGE_QUEUE.turn(is_long=bool(current and current.is_reading)), using_cores():
        yield
