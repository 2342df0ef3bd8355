"""Is the tree still fit for a new table? And what would the same settings grow on it?"""

from functools import partial

import streamlit as st

from gainly.core.evaluation.monitoring import Monitoring, monitor
from gainly.core.explain.monitoring import THRESHOLDS, columns_table, leaves_table, verdict
from gainly.core.explain.two_trees import about_two_trees, compare_splits
from gainly.core.export.monitoring import monitoring_report
from gainly.core.i18n.messages import leaves_phrase, msg, rows_phrase, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.model_file import model_json
from gainly.core.models.predicting import read_table_for
from gainly.core.reading.source import Source
from gainly.core.reading.table import Table
from gainly.core.recipe.hand_choices import refit_hand_choices_note
from gainly.core.workbench.retraining import retrained
from gainly.pages.controls.tables import SHOWN_ROWS, table
from gainly.pages.controls.text import caption, escaped, heading, notice, say, warning
from gainly.pages.controls.widgets import action, uploader
from gainly.pages.sections.predict.many_rows import ask_for_new_rows
from gainly.pages.server.session import showing_progress, workspace
from gainly.pages.views.downloads import download
from gainly.pages.views.tree import Look, Marks, tree_view

_ROOM = (520, 420)  # width and height in pixels, until the browser reports its own


def _baseline_table(model: FittedModel, fit: TrainingResult | None) -> Table | None:
    """Give the training table, against which drift is measured.

    A model file holds none, so show an uploader for it, and give None until a table is uploaded.
    """
    current = workspace()
    if fit:
        return current.run.table

    def take(source: Source) -> None:
        read_table_for(model, source, current.cache)  # A bad file replaces nothing.
        current.pages.baseline = model, source

    with st.container(key="baseline-table"):
        uploader(
            "baseline", msg("Training table"), take, msg("With it, each column's drift is measured too.")
        )
    if not current.pages.baseline:
        return None
    uploaded_for, upload = current.pages.baseline
    if uploaded_for is not model:
        return None
    _, baseline = read_table_for(model, upload, current.cache)
    return baseline


def _draw_with_differences(view_name: str, model: FittedModel, other: FittedModel) -> None:
    """Draw a model's tree, and mark the splits in which it differs from the `other`."""
    marks = Marks(compare_splits(model, other).differing, msg("differs"))
    tree_view(model, Look(view_name, _ROOM, marks=marks))


def _show_retrained_tree(model: FittedModel, fit: TrainingResult | None, source: Source) -> None:
    """Grow a tree with the same settings on the newer table, and show it beside the old one."""
    recipe = fit.recipe if fit else model.recipe
    with showing_progress() as progress:
        new_fit = retrained(model, recipe, source, workspace().cache, progress)
    with st.container(horizontal=True, vertical_alignment="center"):
        say(sentences(about_two_trees(model, new_fit.model), refit_hand_choices_note(recipe.tree)))
        download(msg("New model"), "retrained-model.json", partial(model_json, new_fit.model))
    if fit is None:
        caption(msg("A saved model holds its edges, fills and class weights as fixed values, so these stay."))
    old_title = msg("The old tree has {leaves}.", leaves=leaves_phrase(model.tree.n_leaves))
    new_title = msg(
        "The new tree has {leaves}, from all {rows} of {file}.",
        leaves=leaves_phrase(new_fit.model.tree.n_leaves),
        rows=rows_phrase(len(new_fit.dataset.rows)),
        file=source.name,
    )
    left, right = st.columns(2)
    with left:
        caption(old_title)
        _draw_with_differences("old", model, new_fit.model)
    with right:
        caption(new_title)
        _draw_with_differences("new", new_fit.model, model)


def _show_findings(monitoring: Monitoring, source: Source) -> None:
    """Show the verdict with its reasons, and the buttons for the report and for retraining."""
    leaves = leaves_table(monitoring)
    judged = verdict(monitoring, leaves)
    if judged.level == "stable":
        notice(judged.lead)
    else:
        warning(judged.lead)
    st.markdown("\n".join(f"- {escaped(reason)}" for reason in judged.reasons))
    caption(THRESHOLDS)
    with st.container(horizontal=True):
        download(msg("Monitoring report"), "monitoring.html", partial(monitoring_report, monitoring))
        action(
            "retrain",
            msg("Retrain with these settings"),
            partial(setattr, workspace().pages, "retrained_on", source),
            disabled=monitoring.test is None,
            help=msg("This needs labels. It shows a new tree beside the old one, and changes nothing."),
        )


def show(model: FittedModel, fit: TrainingResult | None) -> None:
    source = ask_for_new_rows(model, msg("Newer table"))
    baseline = _baseline_table(model, fit)
    if source is None:
        caption(msg("Upload newer rows, with labels or without, to see whether the tree still suits them."))
        return
    monitoring = monitor(model, source, baseline, workspace().cache)
    with st.container():
        _show_findings(monitoring, source)
    with st.container():
        if monitoring.test and workspace().pages.retrained_on == source:
            _show_retrained_tree(model, fit, source)
    heading(msg("Leaves"))
    caption(
        msg(
            "Expected figures are those of the rows that the tree was grown on, "
            "and actual ones those of the new rows."
        )
    )
    leaves = leaves_table(monitoring).head(SHOWN_ROWS)
    table(
        leaves.drop(columns="leaf"),
        {"rule": st.column_config.TextColumn(str(msg("rule")), width=470)},
        row_height=62,
    )
    if monitoring.columns:
        heading(msg("Columns"))
        table(columns_table(monitoring).head(SHOWN_ROWS))
    for message in monitoring.warnings:
        warning(message)
