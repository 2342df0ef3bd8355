"""The Export menu's buttons for the report."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from gainly.core.evaluation.assessing.assessment import PARTS, assess
from gainly.core.evaluation.trials import Workers
from gainly.core.export.pictures import PictureOptions
from gainly.core.export.rasters import check_fonts
from gainly.core.export.report.outline import html_report, word_report
from gainly.core.export.report.subject import Subject
from gainly.core.i18n.messages import msg
from gainly.core.learners.training import TrainingResult
from gainly.core.support.progress import Progress
from gainly.core.workbench.pins import side_by_side
from gainly.pages.controls.widgets import remembered_widget
from gainly.pages.server.session import workspace
from gainly.pages.views.downloads import disabled_on_error, download_in_turn
from gainly.pages.views.trust import known_stability, known_yardsticks

_HAS_APPENDIX = "report has appendix"  # a key in `PageState.choices`


def _subject_maker(fit: TrainingResult, picture: PictureOptions) -> Callable[[Progress], Subject]:
    """Gather what the page knows now, and give the function that works out the rest when it is asked for.

    `fit` is the run's own tree, or the one refitted on all the rows.
    """
    current = workspace()
    result = current.run
    studies = list(current.state.table.studies_in_sight.values())
    known = Subject(
        result,
        refit=None if fit is result.fit else fit,
        pins=list(current.pins.values()),
        compared=list(dict.fromkeys(side_by_side(current).values())),
        has_tried_other_trees=current.state.table.may_have_chosen_by_test_rows(result),
        picture=picture,
        has_appendix=current.pages.choice(_HAS_APPENDIX, False),
    )
    yardsticks = known_yardsticks(result)
    stability = known_stability(result)

    def make(progress: Progress) -> Subject:
        charts = [(study.description(result.setup), chart) for study in studies for chart in study.charts]
        # Stability is reported only if it is known already. Known yardsticks are not computed again.
        skipped = {"stability", *(yardsticks or ())}
        computed = assess(result, Workers(progress=progress), [part for part in PARTS if part not in skipped])
        assessment = replace(computed, yardsticks=yardsticks or computed.yardsticks, stability=stability)
        return replace(known, assessment=assessment, studies=charts)

    return make


def offer_word_report(fit: TrainingResult, picture: PictureOptions) -> None:
    label = msg("Report")
    make = _subject_maker(fit, picture)
    with disabled_on_error(label):
        check_fonts(fit.model)
        download_in_turn(
            label, "report.docx", lambda progress: word_report(make(progress)), None, is_heavy=False
        )


def offer_web_report(fit: TrainingResult, picture: PictureOptions) -> None:
    make = _subject_maker(fit, picture)
    label = msg("Report as a web page")
    download_in_turn(label, "report.html", lambda progress: html_report(make(progress)), None, is_heavy=False)


def offer_appendix() -> None:
    about = msg(
        "It has long tables, the working and the recipe. On a web page, it also has charts and your studies."
    )
    remembered_widget(st.toggle, _HAS_APPENDIX, msg("Add the appendix to the report"), False, help=about)
