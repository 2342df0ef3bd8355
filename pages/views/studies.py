"""Run a study with progress and a way to cancel, and keep its result for the page."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import streamlit as st

from gainly.core.evaluation.studies import Study
from gainly.core.evaluation.trials import Workers
from gainly.core.host.machine import n_cores
from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.hand_choices import releasing_test_pruning
from gainly.core.recipe.parameters import pruned_choices
from gainly.core.render.plotting import Chart
from gainly.core.render.tables import study_table
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.studies import FinishedStudy, StudyKind
from gainly.pages.controls.refusals import OnReading, show_refusal
from gainly.pages.controls.tables import chart, table
from gainly.pages.controls.text import caption, escaped
from gainly.pages.controls.widgets import one_shot_options
from gainly.pages.server.queues import PAGE_QUEUE
from gainly.pages.server.session import save, showing_progress, workspace
from gainly.pages.views.downloads import table_downloads

RUN_AGAIN = msg("The settings have changed since this study. Run it again to adopt a point.")
SPREAD = msg("A bar reaches one standard deviation each way.")
_MOST_TABLE_ROWS = 2_000
_THREADS = min(n_cores(), 2)  # The queue lets one study run for every two cores.


@contextmanager
def working_in_the_queue(control: str) -> Iterator[Workers]:
    """Run heavy work in the queue, with progress and a Cancel button. Yield the workers to do it with.

    Pressing any button starts a new run of the page, which ends the work. An error becomes a refusal of
    `control`.
    """
    cancel = st.empty()
    cancel.button(escaped(msg("Cancel")), key="cancel")
    try:
        with workspace().trying(control), showing_progress(0, is_heavy=True) as progress:
            progress(0, msg("Starting"))
            yield Workers(_THREADS, progress=progress, between_steps=PAGE_QUEUE.give_way)
    finally:
        cancel.empty()


def run_study(
    key: str,
    label: Message,
    kind: StudyKind,
    work: Callable[[Workers], Study],
    on_reading: OnReading | None = None,
) -> FinishedStudy | None:
    """Show the button that starts a study. Return the last one that finished under this key.

    If the study refuses typed numbers that can be read in several ways, `on_reading` gets the reading that
    the visitor picks.
    """
    setup = workspace().run.setup
    control = f"run {key}"
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(escaped(label), key=control, type="primary"):
            with working_in_the_queue(control) as workers:
                just_finished = FinishedStudy(kind, work(workers), setup, workspace().run.is_test_hidden)
                workspace().update_table_state(
                    studies={**workspace().state.table.studies, key: just_finished}
                )
                save()
    show_refusal(control, on_reading)
    if finished := workspace().state.table.studies_in_sight.get(key):
        caption(finished.description(setup))
    return finished


def adopt(finished: FinishedStudy, position: int) -> None:
    """Take over the settings of the study's point at `position`. Refuse if the study is out of date."""
    if not finished.is_current_for(workspace().history.current.setup):
        raise GainlyError(RUN_AGAIN)
    recipe = workspace().recipe
    # The study's trees were not pruned by the tests of splits, so that pruning is undone.
    unpruned = releasing_test_pruning(recipe) if pruned_choices(recipe.tree) else {}
    workspace().change(finished.study.changes[position] | unpruned)


def typing_into(key: str) -> OnReading:
    """Make a callback that puts the chosen reading of ambiguous text into the field with this key."""
    return lambda reading: workspace().pages.choices.update({key: reading})


def clickable_chart(figure: Chart, key: str, on_point: Callable[[Any], object]) -> None:
    """Show a chart. `on_point` gets the number that a clicked point carries, such as its place in a study."""

    def on_click(chosen: Any) -> None:
        points = [point for point in chosen.selection.points if "customdata" in point]
        if points:
            data = points[0]["customdata"]
            on_point(data["0"] if isinstance(data, Mapping) else data[0])

    clicks = one_shot_options(key, on_click)
    chart(figure, clicks["key"], on_select=clicks["on_change"], selection_mode="points")


def figures_table(stem: str, study: Study) -> None:
    """Show a study's points as a table, and offer them as files named after `stem`."""
    frame, headings = study_table(study)
    table(frame.head(_MOST_TABLE_ROWS), headings)
    table_downloads(stem, study.points)
