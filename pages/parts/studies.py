"""Run a study with progress and a way to cancel, and keep its result for the page and the report."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import streamlit as st

from gainly.core.exporting.report import html_report
from gainly.core.scoring.run import Setup
from gainly.core.scoring.studies import Study
from gainly.core.scoring.trials import Workers
from gainly.core.showing.charts import Chart
from gainly.pages.parts.session import bench, showing_progress
from gainly.pages.parts.tables import download
from gainly.pages.parts.text import caption, reporting

_THREADS = min(os.cpu_count() or 1, 4)  # Other visitors need the rest.


@dataclass(frozen=True)
class Finished:
    title: str
    study: Study
    charts: Sequence[Chart]
    setup: Setup


def _finished() -> dict[str, Finished]:
    kept: dict[str, Finished] = bench().view.setdefault("studies", {})
    return kept


def run_study(
    label: str, title: str, work: Callable[[Workers], Study], draw: Callable[[Study], Sequence[Chart]]
) -> Finished | None:
    """Show the button that starts a study. Return the last one that it finished."""
    setup = bench().run.setup
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(label, type="primary"):
            cancel = st.empty()
            cancel.button("Cancel")  # Any press starts a new run of the page, which ends this one.
            with reporting(), showing_progress(0) as progress:
                progress(0, "Starting")
                study = work(Workers(_THREADS, progress=progress))
                _finished()[label] = Finished(title, study, draw(study), setup)
            cancel.empty()
    if finished := _finished().get(label):
        stale = "" if finished.setup == setup else " It was run before your last changes."
        caption(f"Below, test accuracy is on {finished.study.source}.{stale}")
    return finished


def report_download() -> None:
    run = bench().run
    figures = [
        (
            f"{own.title}, on {own.study.source}" + " (with earlier settings)" * (own.setup != run.setup),
            figure,
        )
        for own in _finished().values()
        for figure in own.charts
    ]
    about = "One HTML file: data summary, recipe, tree, scores, curves and the studies under Compare."
    download("Report", "report.html", lambda: html_report(run, figures), help=about)
