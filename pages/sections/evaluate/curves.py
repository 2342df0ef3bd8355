"""ROC and precision-recall curves, of each class against the rest."""

import streamlit as st

from gainly.core.evaluation import diagnostics
from gainly.core.evaluation.metrics import NO_RANKING
from gainly.core.evaluation.scored import Predictions
from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.column_types import natural_order
from gainly.core.render import charts
from gainly.core.render.palette import class_colours
from gainly.core.support.fingerprints import digest
from gainly.pages.controls.tables import chart
from gainly.pages.controls.text import caption, heading
from gainly.pages.controls.widgets import choice_options, remembered_widget


def show(scored: Predictions, model: FittedModel) -> None:
    """Show the chosen classes' ROC and precision-recall curves, and one class's calibration."""
    if scored.leaves_one_out:
        caption(NO_RANKING)
        return
    labels = [model.shown_class(label) for label in scored.classes]
    names = {scored.classes[k]: labels[k] for k in natural_order(scored.classes)}
    of_interest = diagnostics.class_of_interest(model)
    chosen = [scored.classes[k] for k in diagnostics.classes_to_chart(model)]
    key = f"curves of {digest((model.target.name, *sorted(names)))!r}"  # Other classes start afresh.
    if len(names) > 2:
        label = msg("Classes, each against the rest")
        chosen = remembered_widget(st.multiselect, key, label, chosen, **choice_options(names))
    curves = diagnostics.curves_by_class(scored, map(scored.classes.index, chosen))
    colours = class_colours(scored.classes)
    left, right = st.columns(2)
    with left:
        heading(msg("ROC curves") if len(chosen) > 1 else msg("ROC curve"))
        chart(charts.roc(curves, labels, colours), "roc")
    with right:
        heading(msg("Precision and recall"))
        chart(charts.precision_recall(curves, labels, colours), "precision")
    if len(curves) < len(chosen):
        caption(msg("A class has no curve if none of these rows has it, or if all do."))

    if len(scored.folds) > 1:
        caption(msg("Each fold has its own tree, so each curve is the mean of the folds' curves."))
    heading(msg("Calibration"))
    calibrated_class = next(iter(curves)) if len(curves) == 1 else of_interest
    calibration = diagnostics.calibration(scored, calibrated_class)
    chart(charts.calibration(calibration, labels[calibrated_class]), "calibration")
    caption(
        msg(
            "On the dotted line, the tree's chances come true; a bar is a 95% interval. "
            "KS, in the legend above, is the widest gap between the true and the false positive rate."
        )
    )
