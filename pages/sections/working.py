"""The working at the selected node."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from gainly.core.fitting import Fit
from gainly.core.numbers import weight_text
from gainly.core.preparing.grouping import free_name
from gainly.core.reading.table import Text
from gainly.core.showing import charts
from gainly.core.showing.images import Pixels
from gainly.core.showing.reasons import pruning_table
from gainly.core.showing.sums import gain_sums
from gainly.core.showing.working import Working
from gainly.pages.parts.session import bench
from gainly.pages.parts.tables import SHOWN_COLUMNS, SHOWN_ROWS, chart, numbered, table, table_downloads
from gainly.pages.parts.text import caption
from gainly.pages.parts.widgets import remembered

_COLUMNS_CHARTED = 12


def candidates(working: Working) -> None:
    frame, ranked = working.candidates, working.ranked()
    table(
        frame if len(frame) <= _COLUMNS_CHARTED else frame.loc[ranked],
        height="auto" if len(frame) > 15 else "content",
    )
    best = frame.loc[ranked[:_COLUMNS_CHARTED]]
    measures = ("gain ratio", "gain") if working.criterion.by_ratio else ("gain", "gain ratio")
    chart(
        charts.bars(best["column"].tolist(), {name: best[name].tolist() for name in measures}), "candidates"
    )


def sums(working: Working) -> None:
    features, tree = working.fit.dataset.features, working.tree
    names = {features[own].name: own for own in working.ranked()}
    usual = features[tree.column[working.node]].name if tree.branches[working.node] else next(iter(names))
    name = remembered(st.selectbox, "Candidate", usual, options=list(names), width=320)
    branches = working.branches(names[name])
    if branches is None:
        caption("This column cannot be cut here: it has one value, or too few rows would lie on one side.")
        return
    labels, weights = [f"{name} {condition}" for condition in branches.conditions], branches.class_weights
    if branches.missing.any():
        labels, weights = [*labels, "(missing)"], np.vstack([weights, branches.missing])
    classes = working.fit.learned.classes
    counts = {
        str(k): map(weight_text, weights[:SHOWN_ROWS, k]) for k in range(min(len(classes), SHOWN_COLUMNS))
    }
    frame = pd.DataFrame(
        {"branch": labels[:SHOWN_ROWS], "rows": map(weight_text, weights[:SHOWN_ROWS].sum(axis=1)), **counts}
    )
    table(frame, column_config={str(k): label for k, label in enumerate(classes)})
    st.code("\n".join(gain_sums(working, names[name], branches)), language=None, wrap_lines=True)
    if features[names[name]].has_thresholds:
        cuts = working.cuts(names[name])
        left, right = st.columns([3, 1])
        with left:
            chart(charts.gain_by_threshold(cuts, name), "thresholds")
        with right:
            table(
                cuts[["threshold", "gain"]],
                height=260,
                column_config={"gain": st.column_config.NumberColumn(format="%.4f")},
            )


def rows(working: Working) -> None:
    source = bench().run.table
    positions, weights = working.table_rows()
    names = list(source.columns)

    def frame(count: int, columns: list[str]) -> pd.DataFrame:
        own = source.frame(positions[:count], columns)
        if np.any(weights != 1):
            own.insert(0, free_name("weight", names), weights[:count])
        return own

    table(numbered(frame(SHOWN_ROWS, names[:SHOWN_COLUMNS])), exact=True, hide_index=False)
    if len(positions) > SHOWN_ROWS or len(names) > SHOWN_COLUMNS:
        caption(f"The download has all {len(positions):,} rows and {len(names):,} columns.")
    texts = [name for name in names if isinstance(source.columns[name], Text) or not name[0].isalnum()]
    table_downloads("rows", frame(len(positions), texts), lambda: frame(len(positions), names))


def pruning(fit: Fit) -> None:
    if not fit.judged.judge.any():
        caption("No split was weighed for pruning. Choose a method in the sidebar.")
        return
    table(pruning_table(replace(fit.learned, tree=fit.judged), len(fit.validation), SHOWN_ROWS))
    caption(
        "The splits that were weighed, from the root down. Pruning goes bottom up; stopping early, top down."
    )


def pictures(working: Working, pixels: Pixels) -> None:
    names = [feature.name for feature in working.fit.dataset.features]
    tested = None if working.tree.stop[working.node] else names[working.tree.column[working.node]]
    marked = pixels.place(tested) if tested else None
    left, right = st.columns(2)
    with left:
        caption(
            "The mean of the node's pictures" + (f", with the tested {tested} framed." if marked else ".")
        )
        chart(charts.picture(pixels.mean(bench().run.table, *working.table_rows()), marked, "gray"), "mean")
    with right:
        caption("The gain of each pixel: brighter is higher.")
        chart(charts.picture(pixels.painted(names, working.contest.scores.gain), marked, "viridis"), "gains")
