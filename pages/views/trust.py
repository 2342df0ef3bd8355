"""What every page can say of how far to trust the tree, and the work that it takes."""

import time

import streamlit as st

from gainly.core.evaluation.assessing.split_tests import SplitTests, split_tests
from gainly.core.evaluation.assessing.stability import Stability
from gainly.core.evaluation.assessing.yardsticks import Yardstick, basis_of, both_yardsticks
from gainly.core.evaluation.run import Run
from gainly.core.explain.trust.stability import about_the_root
from gainly.core.explain.trust.yardsticks import yardstick_line
from gainly.core.i18n.messages import msg, sentences
from gainly.core.learners.warmup import COMPILING_NOTICE
from gainly.core.support.lazy import kept_with
from gainly.core.support.progress import Progress
from gainly.pages.controls.text import caption
from gainly.pages.server.kernels import is_search_compiling
from gainly.pages.server.session import showing_progress, workspace
from gainly.pages.server.streamlit_internals.scripts import presence
from gainly.pages.server.workers import YARDSTICK_WORKER

_SECONDS_BETWEEN_LOOKS = 1.5


def yardsticks_of(result: Run) -> dict[str, Yardstick]:
    """Wait for the yardsticks, in the queue and with progress."""
    behind = workspace().pages.results.yardsticks
    basis = basis_of(result)
    if (found := behind.found(basis, YARDSTICK_WORKER)) is not None:
        return found
    with showing_progress() as progress:
        return behind.keep(basis, YARDSTICK_WORKER, both_yardsticks(result, progress))


def splits_of(result: Run) -> SplitTests:
    current = workspace()

    def work() -> SplitTests:
        with showing_progress() as progress:
            return split_tests(result, current.cache, progress)

    return current.pages.results.splits.get(result.setup, work)


def known_yardsticks(result: Run) -> dict[str, Yardstick] | None:
    return workspace().pages.results.yardsticks.found(basis_of(result), YARDSTICK_WORKER)


def known_stability(result: Run) -> Stability | None:
    return workspace().pages.results.stability.found(result.setup)


@st.fragment(run_every=_SECONDS_BETWEEN_LOOKS)
def _rerun_when_done() -> None:
    if not workspace().pages.results.yardsticks.is_pending:
        st.rerun()


def trust_line(result: Run) -> None:
    """The line keeps its place while it is worked out, so that nothing moves under the pointer."""
    if result.test is None:
        return
    behind = workspace().pages.results.yardsticks
    basis = basis_of(result)
    if found := behind.found(basis, YARDSTICK_WORKER):
        stable = known_stability(result)
        line = kept_with(result, "yardstick line", lambda: yardstick_line(result, found))
        caption(sentences(line, about_the_root(stable) if stable else None))
        return

    def work(progress: Progress) -> dict[str, Yardstick]:
        while is_search_compiling():
            progress(0, COMPILING_NOTICE)
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        return both_yardsticks(result, progress)

    behind.ask(basis, YARDSTICK_WORKER, work, presence())
    if behind.is_pending:
        caption(msg("Gainly is working out what a forest and boosting get on the same rows."))
        with st.container(key="waiting"):
            _rerun_when_done()
