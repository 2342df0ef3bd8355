"""The Export menu: everything that can be taken away, grouped by what it is for."""

from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gainly.core.evaluation.assessing.assessment import PARTS, assess
from gainly.core.evaluation.run import refitted
from gainly.core.evaluation.trials import Workers
from gainly.core.export.formats import FORMATS, SOLUTIONS, Format
from gainly.core.export.pictures import PictureOptions
from gainly.core.export.report import html_report
from gainly.core.export.script import reproducing_script
from gainly.core.export.sql.dialects import DIALECTS
from gainly.core.export.sql.query import SqlOptions, sql_program
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.model_file import model_json
from gainly.core.recipe.hand_choices import refit_hand_choices_note
from gainly.core.recipe.schema import recipe_json
from gainly.core.support.progress import Progress
from gainly.core.workbench.pins import side_by_side
from gainly.pages.controls.text import caption, escaped, showing_errors
from gainly.pages.controls.widgets import choice_options, disclosure, popover, remembered_widget
from gainly.pages.frame.picture import picture_options
from gainly.pages.frame.sharing import share_with_a_class
from gainly.pages.server.session import showing_progress, workspace
from gainly.pages.views.downloads import (
    ICON,
    disabled_on_error,
    download,
    download_after_rerun,
    download_in_turn,
)
from gainly.pages.views.project import save_project
from gainly.pages.views.trust import known_stability, known_yardsticks


def _offer_sql(model: FittedModel) -> None:
    with st.popover(escaped(FORMATS["sql"].label), icon=ICON, size="medium"):
        names = {key: dialect.name for key, dialect in DIALECTS.items()}
        dialect = remembered_widget(
            st.selectbox, "dialect", msg("Database"), "sqlite", **choice_options(names)
        )
        about = msg("Write SCHEMA.NAME for a table in another schema.")
        table = remembered_widget(st.text_input, "sql table", msg("Table"), "data", help=about).strip()
        with_leaf = remembered_widget(st.toggle, "sql leaf", msg("Also give the leaf"), False)
        with_probabilities = False
        if not model.is_regression:
            with_probabilities = remembered_widget(
                st.toggle, "sql probabilities", msg("Also give the probabilities"), False
            )
        with showing_errors():
            write = partial(sql_program, model, SqlOptions(dialect, table, with_leaf, with_probabilities))
            download_after_rerun(msg("Download the query"), FORMATS["sql"].file_name, write)


def _offer_format(entry: Format, model: FittedModel, *arguments: object) -> None:
    """Draw the download button of one format, whose writer gets `arguments`.

    If the model fails the format's check, the button is disabled and its tooltip says why.
    """
    if entry.check is None:
        with showing_errors():
            download_after_rerun(entry.label, entry.file_name, partial(entry.write, *arguments))
        return
    with disabled_on_error(entry.label):
        entry.check(model)
        download(entry.label, entry.file_name, partial(entry.write, *arguments))


def _offer_report(fit: TrainingResult) -> None:
    """Draw the button for the HTML report. `fit` is the run's own tree, or the one refitted on all rows."""
    current = workspace()
    result = current.run
    pins = list(current.pins.values())
    studies = list(current.state.table.studies_in_sight.values())
    compared = list(dict.fromkeys(side_by_side(current).values()))

    yardsticks = known_yardsticks(result)
    stability = known_stability(result)

    def write(progress: Progress) -> str:
        figures = [(study.description(result.setup), chart) for study in studies for chart in study.charts]
        # Stability is reported only if it is known already. Known yardsticks are not computed again.
        skipped = {"stability", *(yardsticks or ())}
        parts_to_compute = [part for part in PARTS if part not in skipped]
        computed = assess(result, Workers(progress=progress), parts_to_compute)
        assessment = replace(
            computed, parts=PARTS, yardsticks=yardsticks or computed.yardsticks, stability=stability
        )
        refit = None if fit is result.fit else fit
        return html_report(result, figures, pins, refit, compared, assessment)

    about = msg("One HTML file with the tree, its segments, the scores, the pinned runs and the studies.")
    download_in_turn(msg("Report"), "report.html", write, about, is_heavy=False)


def _button_row(purpose: Message) -> DeltaGenerator:
    """Draw a caption, and return the row under it that takes the buttons."""
    caption(purpose)
    return st.container(horizontal=True)


def _offer_formats(purpose: str, model: FittedModel) -> None:
    """Offer every format that serves this purpose and takes no options."""
    for entry in FORMATS.values():
        if entry.purpose == purpose and entry.options is None:
            _offer_format(entry, model, model)


def _offer_downloads(model: FittedModel, fit: TrainingResult | None) -> None:
    """Draw all the downloads. A saved model has no `fit`, and so lacks those that need training rows."""
    with _button_row(msg("To read or hand over")):
        if fit:
            _offer_report(fit)
        _offer_formats("reading", model)
    pictures = _button_row(msg("As a picture"))  # It is filled once the options below it have been read.
    options = picture_options(model, fit)
    solutions = _button_row(msg("As a worked solution")) if fit else None
    with _button_row(msg("To predict in another program")):
        _offer_formats("predicting", model)
        _offer_sql(model)
    with _button_row(msg("To open again in Gainly")):
        download(msg("Model"), "model.json", partial(model_json, model))
        if fit:
            download_in_turn(
                msg("Recipe"), "recipe.json", lambda _: recipe_json(fit.recipe), None, is_heavy=False
            )
            save_project()
    with pictures:
        for entry in FORMATS.values():
            if entry.options is PictureOptions:
                _offer_format(entry, model, model, options)
    if fit and solutions:
        with solutions:
            for entry in SOLUTIONS.values():
                _offer_format(entry, model, fit, options)
        if expander := disclosure("script", msg("The same tree in a notebook")):
            is_refitted = fit is not workspace().run.fit
            expander.code(reproducing_script(workspace().run, is_refitted), "python")


def export_menu(opened: FittedModel | None = None) -> None:
    """Draw the Export menu for the table's tree or, if a model file is `opened`, for that model."""
    menu = popover("export", msg("Export"), icon=ICON)
    if not menu.open:
        return
    current = workspace()
    with menu, st.container(key="export-menu"), showing_errors():
        if opened:
            _offer_downloads(opened, None)
            return
        fit = current.run.fit
        n_rows = len(current.run.kept.rows)
        if current.state.table.refits and n_rows > len(fit.dataset.rows):
            refit = msg(
                "Refit is on, so these hold the tree that is grown on all {count} rows.", count=n_rows
            )
            caption(sentences(refit, refit_hand_choices_note(fit.recipe.tree)))
            with showing_progress() as progress:
                fit = refitted(current.run, current.cache, progress)
        _offer_downloads(fit.model, fit)
        if sharing := disclosure("for a class", msg("For a class: a link, or a step of a lesson")):
            with sharing:
                share_with_a_class()
