"""Predict a table, and download the result."""

from contextlib import suppress

import streamlit as st

from gainly.core.errors import GainlyError, counted
from gainly.core.exporting.predictions import Output, predictions
from gainly.core.learned import Learned
from gainly.core.predicting import read_for
from gainly.core.reading.sheet import Sheet, Source
from gainly.core.scoring.run import score_file
from gainly.core.scoring.unseen import unseen_labels
from gainly.core.workbench.samples import bundled
from gainly.pages.parts.session import bench
from gainly.pages.parts.tables import SHOWN_ROWS, table, table_downloads
from gainly.pages.parts.text import caption, warning
from gainly.pages.parts.widgets import remembered, uploader, worded

_NO_ID, _RUNNING = -2, -1


def _source(learned: Learned) -> Source | None:
    own = bench()

    def take(source: Source) -> None:
        predictions(learned, *read_for(learned, source, own.memo), Output())  # A bad file replaces nothing.
        own.view["to predict"] = source

    with st.container(width=260):
        uploader(
            "Table to predict", take, "With or without labels. It needs only the columns that the tree tests."
        )
    usual = bundled(own.sample.unlabelled) if own.sample and own.sample.unlabelled else own.run.setup.test
    source: Source | None = own.view.get("to predict", None if own.model else usual)
    return source


def _output(sheet: Sheet) -> Output:
    names = list(sheet.columns)
    ids = {_NO_ID: "None", _RUNNING: "A running number from 1", **dict(enumerate(names))}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = remembered(
            st.selectbox, "Id column", _NO_ID, **worded(ids), help="It comes first in the file."
        )
        column, id_name = names[chosen] if chosen >= 0 else None, None
        if chosen != _NO_ID:
            id_name = remembered(
                st.text_input, "Its name", column or "id", key=f"name of id {column}"
            ).strip()
        name = remembered(st.text_input, "Name of the predictions", "prediction").strip()
        probabilities = remembered(st.toggle, "Probabilities", False, help="One more column per class.")
    return Output(name, column, id_name, probabilities)


def show(learned: Learned) -> None:
    if (source := _source(learned)) is None:
        caption("Upload rows to predict.")
        return
    sheet, rows = read_for(learned, source, bench().memo)
    frame, warnings = predictions(learned, sheet, rows, _output(sheet))
    summary = f"Predicted {counted(len(frame), 'row')} of {source.name}."
    with st.container():
        scored = None
        with suppress(GainlyError):  # The row rules may leave nothing to score. The predictions stand.
            scored = score_file(learned, source, bench().memo)[0]
        if scored:
            summary += (
                " Of those that count and have a label, "
                f"{scored.correct:,} of {scored.total:,} are right ({scored.accuracy:.1%})."
            )
            warnings += [advice.message] if (advice := unseen_labels(scored, learned.recipe)) else []
        st.text(summary)
        for message in warnings:
            warning(message)
        table_downloads("predictions", frame)
    table(frame.head(SHOWN_ROWS), width="content")
