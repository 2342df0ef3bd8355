"""Predict a table, and download the result."""

import streamlit as st

from gainly.core.evaluation.checks.unseen import unseen_labels
from gainly.core.evaluation.scored import Scored
from gainly.core.explain.scores import score_in_full
from gainly.core.export.predictions import Output, predictions
from gainly.core.i18n.messages import Message, msg, plural, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import read_table_for
from gainly.core.reading.sheet import Sheet
from gainly.core.reading.source import Source
from gainly.core.recipe.purposes import purpose_of
from gainly.core.workbench.opening.samples import bundled
from gainly.core.workbench.shown_tree import check_predictable, count_trained_rows, scores_on
from gainly.pages.controls.tables import rows_table
from gainly.pages.controls.text import caption, say, warning
from gainly.pages.controls.widgets import choice_options, remembered_widget, uploader
from gainly.pages.server.session import workspace
from gainly.pages.views.downloads import download_after_rerun, table_downloads

# Two options of the menu of id columns. As tuples, they equal no column's name.
_NO_ID = ("none",)
_RUNNING_NUMBER = ("running",)


def ask_for_new_rows(model: FittedModel, label: Message) -> Source | None:
    """Show the uploader for a table to predict, and return that table's file, or None if there is none.

    Until one is uploaded, a sample's unlabelled rows or the test table stand in, except for a model file.
    """
    current = workspace()

    def take(source: Source) -> None:
        if current.opened:
            current.update_table_state(model_table=source)
        else:
            check_predictable(model, source, current.cache)  # A bad file replaces nothing.
            current.update_table_state(to_predict=source)

    with st.container(key="table-to-predict"):
        about = msg("It can have labels or none. It needs only the columns that the tree tests.")
        uploader("to predict", label, take, about)
    if current.opened:
        return current.opened.table
    default = current.run.setup.test
    if current.sample and current.sample.unlabelled:
        default = bundled(current.sample.unlabelled)
    return current.state.table.to_predict or default


def _choose_output(sheet: Sheet, model: FittedModel) -> Output:
    """Let the visitor choose and name the columns of the file of predictions."""
    ids: dict[object, Message | str] = {
        _NO_ID: msg("(none)"),
        _RUNNING_NUMBER: msg("(a running number from 1)"),
    }
    ids |= {name: name for name in sheet.columns}
    last_chosen = workspace().pages.choice("id column", _NO_ID)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = msg("It comes first in the file.")
        chosen: object = remembered_widget(
            st.selectbox, "id column", msg("Id column"), _NO_ID, help=about, **choice_options(ids)
        )
        column = chosen if isinstance(chosen, str) else None
        id_name = None
        if chosen != _NO_ID:
            id_name = remembered_widget(
                st.text_input, f"name of id {column}", msg("Its name"), column or "id"
            ).strip()
        name = remembered_widget(
            st.text_input, "name of predictions", msg("Name of the predictions"), "prediction"
        ).strip()
        about = msg("This adds a column for each class.")
        is_for_segments = purpose_of(model.recipe) == "segments"  # Their rates say more than their classes.
        probabilities = not model.is_regression and remembered_widget(
            st.toggle, "probabilities", msg("Probabilities"), is_for_segments, help=about
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kept_columns: list[str] = remembered_widget(
            st.multiselect,
            "kept columns",
            msg("Also keep"),
            [],
            options=list(sheet.columns),
            placeholder=msg("No other column"),
        )
        with_leaf = remembered_widget(st.toggle, "leaf and rule", msg("Leaf and rule"), False)
    with st.container():
        if last_chosen != chosen:
            warning(
                msg(
                    "This table has no column {column:q}, so the file gets no id. Choose another.",
                    column=last_chosen,
                )
            )
    id_columns = () if column is None else (column,)
    return Output(name, id_columns, id_name, probabilities, tuple(kept_columns), with_leaf)


def _score_with_caveat(scored: Scored, source: Source, fit: TrainingResult | None) -> Message:
    """Put the score on the new rows into words, and warn if the tree may have been trained on them."""
    score = score_in_full(scored)
    if fit is None:
        return sentences(score, msg("If the model was trained on some of these rows, that is too hopeful."))
    seen = count_trained_rows(workspace().run, fit.dataset.rows, scored, source)
    if not seen:
        caveat = None
    elif seen > len(scored.rows) / 2:
        caveat = msg("The tree was trained on {seen} of these rows, so this is no test score.", seen=seen)
    else:
        caveat = msg("{seen} of these rows equal a row that the tree was trained on.", seen=seen)
    return sentences(score, caveat)


def show(model: FittedModel, fit: TrainingResult | None) -> None:
    source = ask_for_new_rows(model, msg("Table to predict"))
    if source is None:
        caption(msg("Upload rows to predict."))
        return
    sheet, rows = read_table_for(model, source, workspace().cache)
    output = _choose_output(sheet, model)
    frame, warnings = predictions(model, sheet, rows, output)
    is_hidden = fit is not None and workspace().run.is_test_hidden  # These may be the test rows.
    scored = None if is_hidden else scores_on(model, source, workspace().cache)
    if scored and (advice := unseen_labels(scored, model.recipe)):
        warnings.append(advice.message)
    with st.container():
        count = plural(
            "{count} row of {file} was predicted.",
            "{count} rows of {file} were predicted.",
            len(frame),
            file=source.name,
        )
        say(sentences(count, _score_with_caveat(scored, source, fit) if scored else None))
        for message in warnings:
            warning(message)
        table_downloads("predictions", frame, offer=download_after_rerun)
    rows_table(frame, width="content")
