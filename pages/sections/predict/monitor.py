"""Is the tree still fit for a new table? And what would the same settings grow on it?"""

from functools import partial

import streamlit as st

from gainly.core.evaluation.monitoring import Monitoring, monitor
from gainly.core.explain.monitoring import THRESHOLDS, columns_table, leaves_table, verdict
from gainly.core.explain.two_trees import about_two_trees, compare_splits
from gainly.core.export.report import monitoring_report
from gainly.core.i18n.messages import leaves_phrase, msg, rows_phrase, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.model_file import model_json
from gainly.core.models.predicting import read_for
from gainly.core.reading.sheet import Source
from gainly.core.reading.table import Table
from gainly.core.recipe.hand_choices import held_fixed
from gainly.core.workbench.retraining import retrained
from gainly.pages.controls.tables import SHOWN_ROWS, table
from gainly.pages.controls.text import caption, escaped, heading, notice, say, warning
from gainly.pages.controls.widgets import action, uploader
from gainly.pages.sections.predict.many_rows import new_rows
from gainly.pages.server.session import showing_progress, workspace
from gainly.pages.views.downloads import download
from gainly.pages.views.tree import Look, Marks, tree_view

_ROOM = (520, 420)


def _baseline(model: FittedModel, fit: TrainingResult | None) -> Table | None:
    current = workspace()
    if fit:
        return current.run.table

    def take(source: Source) -> None:
        read_for(model, source, current.cache)  # A bad file replaces nothing.
        current.pages.baseline = model, source

    with st.container(key="baseline-table"):
        uploader(
            "baseline", msg("Training table"), take, msg("With it, each column's drift is measured too.")
        )
    given = current.pages.baseline
    return read_for(model, given[1], current.cache)[1] if given and given[0] is model else None


def _side_by_side(model: FittedModel, fit: TrainingResult | None, source: Source) -> None:
    recipe = fit.recipe if fit else model.recipe
    with showing_progress() as progress:
        new = retrained(model, recipe, source, workspace().cache, progress)
    with st.container(horizontal=True, vertical_alignment="center"):
        say(sentences(about_two_trees(model, new.model), held_fixed(recipe.tree)))
        download(msg("New model"), "retrained-model.json", partial(model_json, new.model))
    if fit is None:
        caption(msg("A saved model holds its edges, fills and class weights as fixed values, so these stay."))
    titles = (
        msg("The old tree has {leaves}.", leaves=leaves_phrase(model.tree.n_leaves)),
        msg(
            "The new tree has {leaves}, from all {rows} of {file}.",
            leaves=leaves_phrase(new.model.tree.n_leaves),
            rows=rows_phrase(len(new.dataset.rows)),
            file=source.name,
        ),
    )
    pairs = ("old", model, new.model), ("new", new.model, model)
    for column, title, (name, drawn, other) in zip(st.columns(2), titles, pairs, strict=True):
        with column:
            caption(title)
            marks = Marks(compare_splits(drawn, other).differing, msg("differs"))
            tree_view(drawn, Look(name, _ROOM, marks=marks))


def _findings(found: Monitoring, source: Source) -> None:
    leaves = leaves_table(found)
    judged = verdict(found, leaves)
    (notice if judged.level == "stable" else warning)(judged.lead)
    st.markdown("\n".join(f"- {escaped(reason)}" for reason in judged.reasons))
    caption(THRESHOLDS)
    with st.container(horizontal=True):
        download(msg("Monitoring report"), "monitoring.html", partial(monitoring_report, found))
        action(
            "retrain",
            msg("Retrain with these settings"),
            partial(setattr, workspace().pages, "retrained_on", source),
            disabled=found.test is None,
            help=msg("This needs labels. It shows a new tree beside the old one, and changes nothing."),
        )


def show(model: FittedModel, fit: TrainingResult | None) -> None:
    source = new_rows(model, msg("Newer table"))
    baseline = _baseline(model, fit)
    if source is None:
        caption(msg("Upload newer rows, with labels or without, to see whether the tree still suits them."))
        return
    found = monitor(model, source, baseline, workspace().cache)
    with st.container():
        _findings(found, source)
    with st.container():
        if found.test and workspace().pages.retrained_on == source:
            _side_by_side(model, fit, source)
    heading(msg("Leaves"))
    caption(
        msg(
            "Expected figures are those of the rows that the tree was grown on, "
            "and actual ones those of the new rows."
        )
    )
    leaves = leaves_table(found).head(SHOWN_ROWS)
    table(
        leaves.drop(columns="leaf"),
        {"rule": st.column_config.TextColumn(str(msg("rule")), width=470)},
        row_height=62,
    )
    if found.columns:
        heading(msg("Columns"))
        table(columns_table(found).head(SHOWN_ROWS))
    for message in found.warnings:
        warning(message)
