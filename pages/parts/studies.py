"""Run a study with progress and a way to cancel, and keep its result for the page and the report."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from gainly.core.evaluation.run import Setup, refitted
from gainly.core.evaluation.studies import Study
from gainly.core.evaluation.trials import Workers
from gainly.core.export.report import html_report
from gainly.core.render.plotting import Chart
from gainly.core.render.tables import study_table
from gainly.core.support.messages import Message, msg, sentences
from gainly.pages.parts.downloads import download, table_downloads
from gainly.pages.parts.refusals import OnReading, show_refusal
from gainly.pages.parts.session import showing_progress, workspace
from gainly.pages.parts.tables import chart, table
from gainly.pages.parts.text import caption, escaped
from gainly.pages.parts.widgets import taken

REFIT = "refit"  # a key of the workspace's view
_MOST_LINES = 2_000
_THREADS = min(os.cpu_count() or 1, 4)  # Other visitors need the rest.


@dataclass(frozen=True)
class Finished:
    title: Message
    study: Study
    draw: Callable[[Study], Sequence[Chart]]
    setup: Setup

    @property
    def charts(self) -> Sequence[Chart]:
        return self.draw(self.study)

    def description(self, current: Setup) -> Message:
        scope = msg(
            "{title}. The test {measure} is on {rows}.",
            title=self.title,
            measure=self.study.measure.name,
            rows=self.study.source,
        )
        return sentences(
            scope, None if self.setup == current else msg("It was run before your last changes.")
        )


def _finished() -> dict[str, Finished]:
    kept: dict[str, Finished] = workspace().view.setdefault("studies", {})
    return kept


def run_study(
    key: str,
    label: Message,
    title: Message,
    work: Callable[[Workers], Study],
    draw: Callable[[Study], Sequence[Chart]],
    on_reading: OnReading | None = None,
) -> Finished | None:
    """Show the button that starts a study. Return the last one that finished under this key."""
    setup, control = workspace().run.setup, f"run {key}"
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(escaped(label), key=control, type="primary"):
            cancel = st.empty()
            cancel.button(
                escaped(msg("Cancel")), key="cancel"
            )  # Any press starts a new run, which ends this.
            with workspace().trying(control), showing_progress(0) as progress:
                progress(0, msg("Starting"))
                _finished()[key] = Finished(title, work(Workers(_THREADS, progress=progress)), draw, setup)
            cancel.empty()
    show_refusal(control, on_reading)
    if finished := _finished().get(key):
        caption(finished.description(setup))
    return finished


def report_download() -> None:
    current = workspace()
    result, pins, finished = current.run, list(current.pins.values()), list(_finished().values())
    refits = current.view.get(REFIT) and len(result.kept.rows) > len(result.fit.dataset.rows)

    def write() -> str:
        figures = [(entry.description(result.setup), figure) for entry in finished for figure in entry.charts]
        return html_report(result, figures, pins, refitted(result, current.cache) if refits else None)

    about = msg("One HTML file with the tree, its segments, the scores, the pinned runs and the studies.")
    download(msg("Report"), "report.html", write, about)


def clickable_chart(figure: Chart, key: str, on_point: Callable[[int], object]) -> None:
    """`on_point` gets the position in the study of the point that was clicked."""

    def on_click(chosen: Any) -> None:
        for point in [point for point in chosen.selection.points if "customdata" in point][:1]:
            data = point["customdata"]
            on_point(int(data["0"] if isinstance(data, Mapping) else data[0]))

    clicks = taken(key, on_click)
    chart(figure, clicks["key"], on_select=clicks["on_change"], selection_mode="points")


def figures_table(stem: str, study: Study) -> None:
    with st.expander(escaped(msg("The figures"))):
        frame, headings = study_table(study)
        table(frame.head(_MOST_LINES), headings)
    table_downloads(stem, study.points)
