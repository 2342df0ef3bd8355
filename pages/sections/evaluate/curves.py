"""ROC and precision-recall curves, of each class against the rest."""

import streamlit as st

from gainly.core.evaluation import metrics
from gainly.core.evaluation.scored import Predictions
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.column_types import natural_order
from gainly.core.render import charts
from gainly.core.support.fingerprints import digest
from gainly.core.support.messages import msg
from gainly.pages.parts.tables import chart
from gainly.pages.parts.text import caption, heading
from gainly.pages.parts.widgets import remembered, worded

_CURVES_AT_FIRST = 10


def show(scored: Predictions, model: FittedModel) -> None:
    labels = [model.shown_class(label) for label in scored.classes]
    names = {scored.classes[k]: labels[k] for k in natural_order(scored.classes)}
    usual = [scored.classes[1]] if len(names) == 2 else list(names)[:_CURVES_AT_FIRST]
    key = f"curves of {digest((model.target.name, *sorted(names)))!r}"  # Other classes start afresh.
    chosen = remembered(st.multiselect, key, msg("Classes, each against the rest"), usual, **worded(names))
    curves = metrics.curves_by_class(scored, map(scored.classes.index, chosen))
    left, right = st.columns(2)
    with left:
        heading(msg("ROC curves"))
        chart(charts.roc(curves, labels), "roc")
    with right:
        heading(msg("Precision and recall"))
        chart(charts.precision_recall(curves, labels), "precision")
    if len(curves) < len(chosen):
        caption(msg("A class has no curve if none of these rows has it, or if all do."))
