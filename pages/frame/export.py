"""The Export menu: everything that can be taken away, grouped by what it is for."""

from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gainly.core.evaluation.assessing.assessment import PARTS, assess
from gainly.core.evaluation.run import refitted
from gainly.core.evaluation.trials import Workers
from gainly.core.explain.working.node_figures import FACTS
from gainly.core.export.formats import FORMATS, SOLUTIONS, Format
from gainly.core.export.pictures import STYLES, PictureOptions
from gainly.core.export.report import html_report
from gainly.core.export.script import reproducing_script
from gainly.core.export.sql.dialects import DIALECTS
from gainly.core.export.sql.query import SqlOptions, sql_program
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.model_file import model_json
from gainly.core.recipe.hand_choices import held_fixed
from gainly.core.recipe.schema import recipe_json
from gainly.core.support.progress import Progress
from gainly.core.workbench.pins import side_by_side
from gainly.pages.controls.text import caption, escaped, reporting
from gainly.pages.controls.widgets import disclosure, popover, remembered, worded
from gainly.pages.frame.sharing import for_a_class
from gainly.pages.server.session import showing_progress, workspace
from gainly.pages.views.downloads import ICON, download, download_after_rerun, download_in_turn, offering
from gainly.pages.views.project import save_project
from gainly.pages.views.trust import known_stability, known_yardsticks


def _sql(model: FittedModel) -> None:
    with st.popover(escaped(FORMATS["sql"].label), icon=ICON, size="medium"):
        names = {key: dialect.name for key, dialect in DIALECTS.items()}
        dialect = remembered(st.selectbox, "dialect", msg("Database"), "sqlite", **worded(names))
        about = msg("Write SCHEMA.NAME for a table in another schema.")
        table = remembered(st.text_input, "sql table", msg("Table"), "data", help=about).strip()
        leaf = remembered(st.toggle, "sql leaf", msg("Also give the leaf"), False)
        shares = not model.is_regression and remembered(
            st.toggle, "sql probabilities", msg("Also give the probabilities"), False
        )
        with reporting():
            write = partial(sql_program, model, SqlOptions(dialect, table, leaf, shares))
            download_after_rerun(msg("Download the query"), FORMATS["sql"].file_name, write)


def _picture_options(fit: TrainingResult | None) -> PictureOptions:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        shown: list[str] = remembered(
            st.pills, "facts", msg("The nodes also show"), [], selection_mode="multi", **worded(FACTS)
        )
        is_print = remembered(st.toggle, "for print", STYLES["print"], False)
    return PictureOptions(shown, "print" if is_print else "colour", fit)


def _offer(entry: Format, model: FittedModel, *arguments: object) -> None:
    if entry.check is None:
        with reporting():
            download_after_rerun(entry.label, entry.file_name, partial(entry.write, *arguments))
        return
    with offering(entry.label):
        entry.check(model)
        download(entry.label, entry.file_name, partial(entry.write, *arguments))


def _report(fit: TrainingResult) -> None:
    current = workspace()
    result = current.run
    pins = list(current.pins.values())
    finished = list(current.state.table.studies.values())
    compared = list(dict.fromkeys(side_by_side(current).values()))

    known = known_yardsticks(result)
    stable = known_stability(result)

    def write(progress: Progress) -> str:
        figures = [(entry.description(result.setup), figure) for entry in finished for figure in entry.charts]
        tested = assess(
            result,
            Workers(progress=progress),
            [part for part in PARTS if part != "stability" and not (known and part in known)],
        )
        found = replace(tested, parts=PARTS, yardsticks=known or tested.yardsticks, stability=stable)
        return html_report(result, figures, pins, None if fit is result.fit else fit, compared, found)

    about = msg("One HTML file with the tree, its segments, the scores, the pinned runs and the studies.")
    download_in_turn(msg("Report"), "report.html", write, about, is_heavy=False)


def _group(purpose: Message) -> DeltaGenerator:
    caption(purpose)
    return st.container(horizontal=True)


def _formats(purpose: str, model: FittedModel) -> None:
    for entry in FORMATS.values():
        if entry.purpose == purpose and entry.options is None:
            _offer(entry, model, model)


def _contents(model: FittedModel, fit: TrainingResult | None) -> None:
    with _group(msg("To read or hand over")):
        if fit:
            _report(fit)
        _formats("reading", model)
    pictures = _group(msg("As a picture"))
    solutions = _group(msg("As a worked solution")) if fit else None
    with _group(msg("To predict in another program")):
        _formats("predicting", model)
        _sql(model)
    with _group(msg("To open again in Gainly")):
        download(msg("Model"), "model.json", partial(model_json, model))
        if fit:
            download_in_turn(
                msg("Recipe"), "recipe.json", lambda _: recipe_json(fit.recipe), None, is_heavy=False
            )
            save_project()
    with st.expander(escaped(msg("What the pictures show"))):
        options = _picture_options(fit)
    with pictures:
        for entry in FORMATS.values():
            if entry.options is PictureOptions:
                _offer(entry, model, model, options)
    if fit and solutions:
        with solutions:
            for entry in SOLUTIONS.values():
                _offer(entry, model, fit, options)
        if lines := disclosure("script", msg("The same tree in a notebook")):
            lines.code(reproducing_script(workspace().run, fit is not workspace().run.fit), "python")


def export_menu(opened: FittedModel | None = None) -> None:
    """Offer the tree of the table or, if one is `opened`, that of a model file."""
    if not (menu := popover("export", msg("Export"), icon=ICON)).open:
        return
    current = workspace()
    with menu, st.container(key="export-menu"), reporting():
        if opened:
            _contents(opened, None)
            return
        fit = current.run.fit
        n_rows = len(current.run.kept.rows)
        if current.state.table.refits and n_rows > len(fit.dataset.rows):
            refit = msg(
                "Refit is on, so these hold the tree that is grown on all {count} rows.", count=n_rows
            )
            caption(sentences(refit, held_fixed(fit.recipe.tree)))
            with showing_progress() as progress:
                fit = refitted(current.run, current.cache, progress)
        _contents(fit.model, fit)
        if sharing := disclosure("for a class", msg("For a class: a link, or a step of a lesson")):
            with sharing:
                for_a_class()
