"""The visitor's bench, and the training of what was last wished for."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from gainly.core.memo import Memo
from gainly.core.progress import Progress
from gainly.core.warmup import COMPILING_NOTICE, warm_up
from gainly.core.workbench.bench import Bench
from gainly.core.workbench.links import follow
from gainly.pages.parts.text import escaped, notice

# Visitors share finished work. Its keys are digests of content, so one finds only what one could compute.
_MEMO = Memo.holding(128_000_000)
_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN_REPORTS = 0.1


@contextmanager
def showing_progress(quiet_seconds: float = _QUIET_SECONDS) -> Iterator[Progress]:
    """Each report also lets Streamlit stop this run in favour of a newer one."""
    place, due = st.empty(), time.monotonic() + quiet_seconds

    def progress(share_done: float, doing: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            place.progress(min(max(float(share_done), 0.0), 1.0), escaped(doing))
            due = time.monotonic() + _SECONDS_BETWEEN_REPORTS

    try:
        yield progress
    finally:
        place.empty()


def bench() -> Bench:
    own: Bench = st.session_state["bench"]
    return own


def settle() -> None:
    if "bench" not in st.session_state:
        with st.empty():
            warm_up(lambda: notice(COMPILING_NOTICE))
            st.empty()
        opened = Bench(_MEMO)
        with showing_progress() as progress:
            follow(opened, st.query_params.to_dict(), progress)
        st.session_state["bench"] = opened
    if not bench().is_settled:
        with st.spinner("Working…"), showing_progress() as progress:
            bench().settle(progress)
