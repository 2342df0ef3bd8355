"""The server's kernels, which load in the background after the first page."""

import threading
from functools import cache

import streamlit as st

from gainly.core.learners.warmup import Warmup

_SECONDS_FOR_THE_BROWSER = 3  # Loading holds the interpreter lock, and the first page still fetches scripts.

KERNELS = Warmup()


@cache
def load_kernels_soon() -> None:
    """Start to load the kernels after a short delay. Only the first call has an effect."""
    timer = threading.Timer(_SECONDS_FOR_THE_BROWSER, KERNELS.begin)
    timer.daemon = True
    timer.start()


def is_search_compiling() -> bool:
    """Tell whether the kernels of the compact search, or those of the ensembles, are being compiled."""
    return KERNELS.is_compiling("search") or KERNELS.is_compiling("ensembles")


@st.fragment(run_every=2)
def rerun_when_the_search_is_ready() -> None:
    """Check every two seconds, and rerun the whole page once the compiling is over."""
    if not is_search_compiling():
        st.rerun()
