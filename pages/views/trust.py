"""What every page can say of how far to trust the tree, and the work that it takes."""

import time

import streamlit as st

from gainly.core.evaluation.assessing.split_tests import SplitTests, split_tests
from gainly.core.evaluation.assessing.stability import Stability
from gainly.core.evaluation.assessing.yardsticks import Yardstick, both_yardsticks, yardstick_setup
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
from gainly.pages.server.streamlit_internals.scripts import connection_check
from gainly.pages.server.workers import YARDSTICK_WORKER

_POLL_SECONDS = 1.5


def yardsticks_of(result: Run) -> dict[str, Yardstick]:
    """Give the scores of a forest and boosting. If they are not ready, work them out with progress shown."""
    background = workspace().pages.results.yardsticks
    basis = yardstick_setup(result)
    if (yardsticks := background.result_for(basis, YARDSTICK_WORKER)) is not None:
        return yardsticks
    with showing_progress() as progress:
        return background.store_result(basis, YARDSTICK_WORKER, both_yardsticks(result, progress))


def splits_of(result: Run) -> SplitTests:
    """Give the tests of whether the run's splits hold on unseen rows. The last result is kept."""
    current = workspace()

    def work() -> SplitTests:
        with showing_progress() as progress:
            return split_tests(result, current.cache, progress)

    return current.pages.results.splits.get(result.setup.unnamed, work)


def known_yardsticks(result: Run) -> dict[str, Yardstick] | None:
    """Give the scores of a forest and boosting if they are ready, or else None. Start no work."""
    return workspace().pages.results.yardsticks.result_for(yardstick_setup(result), YARDSTICK_WORKER)


def known_stability(result: Run) -> Stability | None:
    """Give the run's stability if its rows have been resampled, or else None. Start no work."""
    return workspace().pages.results.stability.result_for(result.setup.unnamed)


@st.fragment(run_every=_POLL_SECONDS)
def _rerun_when_done() -> None:
    """Poll the background work on the yardsticks, and rerun the page once it has ended."""
    if not workspace().pages.results.yardsticks.is_pending:
        st.rerun()


def show_trust_line(result: Run) -> None:
    """Show a line that compares the tree with a forest and boosting, which are scored in the background.

    The line keeps its place while it is worked out, so that nothing moves under the pointer. Without test
    rows there is no line.
    """
    if result.test is None:
        return
    background = workspace().pages.results.yardsticks
    basis = yardstick_setup(result)
    if yardsticks := background.result_for(basis, YARDSTICK_WORKER):
        stability = known_stability(result)
        line = kept_with(result, "yardstick line", lambda: yardstick_line(result, yardsticks))
        caption(sentences(line, about_the_root(stability) if stability else None))
        return

    def work(progress: Progress) -> dict[str, Yardstick]:
        while is_search_compiling():
            progress(0, COMPILING_NOTICE)
            time.sleep(_POLL_SECONDS)
        return both_yardsticks(result, progress)

    background.ask(basis, YARDSTICK_WORKER, work, connection_check())
    if background.is_pending:
        caption(msg("Gainly is working out what a forest and boosting get on the same rows."))
        with st.container(key="waiting"):
            _rerun_when_done()
