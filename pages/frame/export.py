"""The Export menu: the four files that most people want, and the rest folded under who they are for."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st

from gainly.core.evaluation.run import refitted, training_scores
from gainly.core.explain.segment_names import dropped_names_note
from gainly.core.export.formats import FORMATS, SOLUTIONS, Format
from gainly.core.export.pictures import PictureOptions
from gainly.core.export.script import reproducing_script
from gainly.core.export.segments import segments_workbook
from gainly.core.export.sql.dialects import DIALECTS
from gainly.core.export.sql.query import SqlOptions, sql_program
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.model_file import model_json
from gainly.core.recipe.hand_choices import refit_hand_choices_note
from gainly.core.recipe.schema import recipe_json
from gainly.pages.controls.text import caption, escaped, notice, showing_errors
from gainly.pages.controls.widgets import choice_options, disclosure, popover, remembered_widget
from gainly.pages.frame.picture import picture_options, show_picture_settings
from gainly.pages.frame.reporting import offer_appendix, offer_web_report, offer_word_report
from gainly.pages.frame.sharing import offer_sharing
from gainly.pages.server.session import showing_progress, workspace
from gainly.pages.views.downloads import (
    ICON,
    disabled_on_error,
    download,
    download_after_rerun,
    download_in_turn,
)
from gainly.pages.views.project import save_project

_MAIN_BUTTON_PIXELS = 135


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
    choices = workspace().pages.choices
    was_written = f"has written {entry.file_name}"

    def write() -> str | bytes:
        choices[was_written] = True
        return entry.write(*arguments)

    if entry.check is None:
        with showing_errors():
            download_after_rerun(entry.label, entry.file_name, write)
            if choices.get(was_written):  # Finding the caveats takes as long as writing the file.
                for caveat in entry.caveats(model):
                    caption(caveat)
        return
    with disabled_on_error(entry.label):
        entry.check(model)
        download(entry.label, entry.file_name, partial(entry.write, *arguments))


@contextmanager
def _main_download(about: Message) -> Iterator[None]:
    """Draw a line with a description. The button that is drawn inside the block stands before it."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        with st.container(width=_MAIN_BUTTON_PIXELS):
            yield
        caption(about)


def _offer_the_main_four(model: FittedModel, fit: TrainingResult | None, options: PictureOptions) -> None:
    """Offer the picture, the report, the segments and the project. A saved model has only two of them."""
    with _main_download(msg("The tree as a PNG, for a slide or a page")):
        _offer_format(FORMATS["png"]._replace(label=msg("Picture")), model, model, options)
    run = workspace().run
    if fit:
        with _main_download(msg("A Word file with the finding, methods, results and limits")):
            offer_word_report(fit, options)

    def write_segments() -> bytes:
        if fit is None:
            return segments_workbook(model)
        return segments_workbook(
            model, run.train if fit is run.fit else training_scores(fit, run.table), run.test
        )

    with _main_download(msg("A workbook with each segment's rule, size and rate")):
        download(msg("Segments"), "tree-segments.xlsx", write_segments)
    if fit:
        with _main_download(msg("Your tables, settings and pins, to open again under “Open your table”")):
            button_place = st.container()
        save_project(button_place)


def _offer_formats(purpose: str, model: FittedModel) -> None:
    """Offer every format that serves this purpose and takes no options."""
    for entry in FORMATS.values():
        if entry.purpose == purpose and entry.options is None:
            _offer_format(entry, model, model)


def _offer_other_pictures(model: FittedModel, fit: TrainingResult | None, options: PictureOptions) -> None:
    with st.container(horizontal=True):
        for key, entry in FORMATS.items():
            if entry.options is PictureOptions and key != "png":
                _offer_format(entry, model, model, options)
    show_picture_settings(model, fit, options)


def _offer_for_a_reader(model: FittedModel, fit: TrainingResult | None, options: PictureOptions) -> None:
    with st.container(horizontal=True):
        if fit:
            offer_web_report(fit, options)
        _offer_formats("reading", model)
    if fit:
        offer_appendix()


def _offer_for_later(model: FittedModel, fit: TrainingResult | None) -> None:
    with st.container(horizontal=True):
        download(msg("Model"), "model.json", partial(model_json, model))
        if fit is None:
            return
        download_in_turn(
            msg("Recipe"), "recipe.json", lambda _: recipe_json(fit.recipe), None, is_heavy=False
        )
    caption(msg("The same tree in a notebook"))
    st.code(reproducing_script(workspace().run, fit is not workspace().run.fit), "python")


def _offer_downloads(model: FittedModel, fit: TrainingResult | None) -> None:
    """Draw all the downloads. A saved model has no `fit`, and so lacks those that need training rows."""
    options = picture_options(model, fit)
    _offer_the_main_four(model, fit, options)
    if section := disclosure("picture", msg("For a slide or a paper: the picture's title, size and format")):
        with section:
            _offer_other_pictures(model, fit, options)
    if section := disclosure("for a reader", msg("For a reader: the report's other forms, and the rules")):
        with section:
            _offer_for_a_reader(model, fit, options)
    if fit and (section := disclosure("for a student", msg("For a student: the worked solution"))):
        with section, st.container(horizontal=True):
            for entry in SOLUTIONS.values():
                _offer_format(entry, model, fit, options)
    if section := disclosure("for predicting", msg("For someone who predicts without Gainly")):
        with section, st.container(horizontal=True):
            _offer_formats("predicting", model)
            _offer_sql(model)
    if section := disclosure("for later", msg("For yourself: the model, the recipe and a notebook")):
        with section:
            _offer_for_later(model, fit)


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
            with showing_progress() as progress:
                fit = refitted(current.run, current.cache, progress)
            caption(sentences(refit, refit_hand_choices_note(current.run.recipe.tree)))
            if dropped := dropped_names_note(fit.model):
                notice(dropped)
        _offer_downloads(fit.model, fit)
        offer_sharing(inside="export")
