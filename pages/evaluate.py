"""How good is the tree, and where does it go wrong?"""

import math

import streamlit as st

from gainly.core.scoring import metrics
from gainly.core.showing import charts
from gainly.core.showing.palette import reading_order
from gainly.pages.parts.frame import frame
from gainly.pages.parts.session import bench
from gainly.pages.parts.studies import report_download
from gainly.pages.parts.tables import chart, table, table_downloads
from gainly.pages.parts.text import caption
from gainly.pages.parts.widgets import remembered, sections
from gainly.pages.sections import matrix

CURVES_AT_FIRST, COLUMNS_CHARTED = 10, 25

with frame():
    run = bench().run
    offered = {
        name: own
        for name, own in {"Test": run.test, "Validation": run.validation, "Training": run.train}.items()
        if own
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        part = sections("Part of the evaluation", ["Confusion matrix", "Curves", "Column importance"])
        st.space("stretch")
        scored = offered[sections("Rows to score", list(offered))]
        report_download()

    counts = metrics.confusion(scored)
    (low, high), kappa = metrics.accuracy_interval(scored), metrics.kappa(counts)
    st.text(
        f"On {scored.source}: {scored.correct:,} of {scored.total:,} right, or {scored.accuracy:.1%} "
        f"(95% interval {low:.1%} to {high:.1%}). The majority baseline is {scored.baseline:.1%}"
        + ("." if math.isnan(kappa) else f", and kappa {kappa:.3f}.")
        + (" The tree has seen these rows, so it will do worse on new ones." if scored is run.train else "")
    )

    if part == "Confusion matrix":
        left, right = st.columns(2) if len(scored.labels) <= 10 else (st.container(), st.container())
        with left:
            matrix.show(scored, counts)
        with right:
            by_class = metrics.per_class(scored).iloc[reading_order(scored.labels)]
            table(by_class, shares=["precision", "recall", "F1"])
            caption(
                "Precision: of the rows predicted as a class, the share that are. Recall: of its rows, "
                "the share found."
            )
            table_downloads("classes", by_class)
        matrix.show_cell(scored)
    elif part == "Curves":
        classes = list(scored.classes)
        usual = classes[1:] if len(classes) == 2 else classes[:CURVES_AT_FIRST]
        chosen = remembered(st.multiselect, "Classes, each against the rest", usual, options=classes)
        curves = metrics.curves_by_class(scored, map(classes.index, chosen))
        left, right = st.columns(2)
        with left:
            st.subheader("ROC")
            chart(charts.roc(curves, classes), "roc")
        with right:
            st.subheader("Precision and recall")
            chart(charts.precision_recall(curves, classes), "precision")
        if len(curves) < len(chosen):
            caption("A class has no curve if none of these rows has it, or all do.")
    else:
        weights = metrics.importance(run.learned)
        caption(f"Each column's share of the entropy that the tree's splits remove from {run.train.source}.")
        top = weights.head(COLUMNS_CHARTED)
        chart(
            charts.bars(top["column"].tolist(), {"importance": top["importance"].tolist()}, ".1%"),
            "importance",
        )
        table_downloads("importance", weights)
