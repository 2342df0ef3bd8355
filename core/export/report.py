"""One HTML file that stands alone. It leads with the tree and its segments, and then gives the evidence."""

from collections.abc import Sequence

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from gainly.core.evaluation import diagnostics
from gainly.core.evaluation.assessing.assessment import Assessment
from gainly.core.evaluation.comparing import Pin, scoreboard, verdicts
from gainly.core.evaluation.monitoring import Monitoring
from gainly.core.evaluation.run import TEST_IS_HIDDEN, TUNED_ON_TEST, Run
from gainly.core.evaluation.scored import NumberPredictions, Scored
from gainly.core.evaluation.subgroups import subgroups_of
from gainly.core.explain import monitoring
from gainly.core.explain.columns.distributions import column_facts, column_scores
from gainly.core.explain.diagnostic_table import (
    about_diagnostic_table,
    about_subgroups,
    diagnostic_frame,
    subgroup_warnings,
    subgroups_frame,
)
from gainly.core.explain.flagging import expectation_in_words, rule_in_words
from gainly.core.explain.rules import rule_at
from gainly.core.explain.scores import (
    empty_leaves_note,
    errors_table,
    headline,
    importance_note,
    interval_basis_note,
    rows_in_use_note,
    score_in_full,
)
from gainly.core.explain.segments import segments
from gainly.core.explain.trust.review import review
from gainly.core.explain.trust.splits import about_a_split
from gainly.core.explain.trust.yardsticks import scores_to_chart
from gainly.core.export.pictures import USUAL, PictureOptions, illustration_svg
from gainly.core.export.text import group_definitions, rules_text
from gainly.core.i18n.languages import LANGUAGE
from gainly.core.i18n.messages import Message, leaves_phrase, msg, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.preparing.filters import filter_note
from gainly.core.reading.column_types import natural_order
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.hand_choices import about_hand_choices, refit_hand_choices_note
from gainly.core.recipe.purposes import purpose_of
from gainly.core.recipe.schema import recipe_json
from gainly.core.render import charts
from gainly.core.render.matrix import drawn_matrix
from gainly.core.render.plotting import Chart
from gainly.core.render.segments import segments_for_display
from gainly.core.render.tables import as_shown
from gainly.core.render.trust_charts import columns_chart, yardstick_chart

# The templates of the HTML files. Unlike those of the programs, they escape what they are given.
PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("gainly.core.export"), undefined=jinja2.StrictUndefined, autoescape=True
)
PAGES.globals["language"] = LANGUAGE.get
_ROOM = (1080.0, 5000.0)  # the drawing's width and height in pixels. Some two hundred leaves fit.
_SPLITS_LISTED = 100


def _table_html(frame: pd.DataFrame) -> str:
    with pd.option_context("display.max_colwidth", None):
        return as_shown(frame).to_html(index=False, border=0, na_rep="")


def _chart_html(chart: Chart) -> str:
    return str(chart.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False}))


def _errors_section(scored: Scored) -> dict[str, object]:
    """Give the template's values for where the tree goes wrong: a table, perhaps a matrix, and charts."""
    if isinstance(scored, NumberPredictions):
        titles = msg("Predicted against actual"), msg("Residuals")
        figures = zip(titles, map(_chart_html, charts.errors_charts(scored)), strict=True)
        return {"errors": _table_html(errors_table(scored)), "matrix": None, "curves": list(figures)}
    labels = [scored.model.shown_class(label) for label in scored.labels]
    label = diagnostics.class_of_interest(scored.model)
    curves = diagnostics.curves_by_class(scored, diagnostics.classes_to_chart(scored.model))
    by_class = diagnostics.per_class(scored).assign(**{"class": list(map(str, labels))})
    calibration = diagnostics.calibration(scored, label)
    class_charts = [
        (msg("ROC curves") if len(curves) > 1 else msg("ROC curve"), _chart_html(charts.roc(curves, labels))),
        (msg("Precision and recall"), _chart_html(charts.precision_recall(curves, labels))),
        (msg("Calibration"), _chart_html(charts.calibration(calibration, labels[label]))),
    ]
    return {
        "errors": _table_html(by_class.iloc[natural_order(scored.labels)]),
        "matrix": drawn_matrix(scored),
        "curves": [] if scored.leaves_one_out else class_charts,
    }


def _diagnostic_section(scored: Scored, test: Scored | None) -> dict[str, object]:
    """Give the values for diagnostic.html.jinja: the diagnostic table, and any subgroups of the test rows."""
    table = diagnostic_frame(scored) if purpose_of(scored.model.recipe) != "segments" else None
    subgroups = subgroups_of(test)
    return {
        "diagnostic": None if table is None else _table_html(table),
        "about_diagnostic": table is not None
        and sentences(about_diagnostic_table(scored), interval_basis_note(scored)),
        "subgroups": subgroups and _table_html(subgroups_frame(subgroups)),
        "about_subgroups": subgroups and about_subgroups(subgroups),
        "subgroup_warnings": subgroup_warnings(subgroups),
    }


def _review_section(assessment: Assessment | None) -> dict[str, object]:
    """Give the values for review.html.jinja, the report's page for a reviewer."""
    if assessment is None:
        return {"review": None}
    run = assessment.run
    model = run.model
    yardsticks_html = None
    if run.test and assessment.yardsticks:
        scores = scores_to_chart(run, assessment.yardsticks)
        yardsticks_html = _chart_html(yardstick_chart(scores, run.test.metric))
    stability_html = None
    if assessment.stability and assessment.stability.columns:
        stability_html = _chart_html(columns_chart(assessment.stability))
    split_tests = assessment.splits.by_node if assessment.splits else {}
    split_verdicts = []
    for node, split_test in list(split_tests.items())[:_SPLITS_LISTED]:
        place = msg(
            "{column:q}, at {rule}:", column=model.split(node).feature.name, rule=rule_at(model, node)
        )
        split_verdicts.append((place, about_a_split(model, split_test)))
    return {
        "review": review(assessment),
        "yardsticks_chart": yardsticks_html,
        "stability_chart": stability_html,
        "split_verdicts": split_verdicts,
    }


def _title(result: Run) -> Message:
    model = result.model
    names = {"target": result.recipe.target, "file": result.sheet.name}
    purpose = purpose_of(result.recipe)
    if purpose == "predict" or model.positive is None:
        return msg("Predicting {target} from {file}", **names)
    if purpose == "segments":
        return msg(
            "Segments of {label:q} in {target}, from {file}", label=model.shown(model.positive), **names
        )
    return msg(
        "A rule to catch {label:q} in {target}, from {file}", label=model.shown(model.positive), **names
    )


def html_report(
    result: Run,
    studies: Sequence[tuple[Message, Chart]] = (),
    pins: Sequence[Pin] = (),
    refit: TrainingResult | None = None,
    compared: Sequence[Pin] | None = None,
    assessment: Assessment | None = None,
) -> str:
    """Write the HTML report. It shows the tree of `refit` if given, but always the scores of the run.

    All the `pins` are listed. The verdicts on them cover only those in `compared`, if that is given.
    """
    fit = refit or result.fit
    scored = result.headline
    model = fit.model
    segmentation = segments(fit.model, result.test)
    gains = charts.gains_chart(segmentation)
    if refit:
        hand_choices = refit_hand_choices_note(result.recipe.tree)
    else:
        hand_choices = about_hand_choices(result.recipe.tree, fit.lost_choices)
    return PAGES.get_template("report.html.jinja").render(
        msg=msg,
        run=result,
        algorithm=ALGORITHMS[result.recipe.tree.algorithm].name,
        size=leaves_phrase(model.tree.n_leaves),
        empty_leaves=empty_leaves_note(model),
        headline=headline(result.model, scored, scored is not result.train, result.is_tuned_on_test),
        scores=[score_in_full(rows) for rows in (result.test, result.validation, result.train) if rows],
        **_errors_section(scored),
        **_diagnostic_section(scored, result.test),
        **_review_section(assessment),
        title=_title(result),
        rule=rule_in_words(model),
        expectation=expectation_in_words(fit),
        filter=filter_note(result.recipe),
        hidden_test=TEST_IS_HIDDEN if result.is_test_hidden else None,
        tree=illustration_svg(model, PictureOptions(fit=fit), _ROOM),
        groups=group_definitions(model),
        is_refitted=refit is not None,
        tuned_on_test=TUNED_ON_TEST,
        hand_choices=hand_choices,
        segments=segments_for_display(segmentation),
        about_segments=segmentation.description,
        gains=gains and _chart_html(gains),
        rules=rules_text(model),
        importance_note=importance_note(model),
        importance_chart=_chart_html(charts.importance(diagnostics.importance(model))),
        pins=_table_html(scoreboard(pins, result.recipe)) if pins else None,
        verdicts=verdicts(pins if compared is None else compared, result.recipe),
        studies=[(title, _chart_html(chart)) for title, chart in studies],
        tally=rows_in_use_note(result.sheet.name, result.kept),
        columns=_table_html(column_facts(result.table).join(column_scores(result.fit), on="column")),
        recipe=recipe_json(result.recipe),
        plotly=get_plotlyjs(),
    )


def monitoring_report(monitored: Monitoring) -> str:
    """Write the HTML report on how a model fares on new rows."""
    leaves = monitoring.leaves_table(monitored)
    model = monitored.model
    return PAGES.get_template("monitoring.html.jinja").render(
        msg=msg,
        monitored=monitored,
        verdict=monitoring.verdict(monitored, leaves),
        thresholds=monitoring.THRESHOLDS,
        leaves=_table_html(leaves),
        columns=_table_html(monitoring.columns_table(monitored)) if monitored.columns else None,
        tree=illustration_svg(model, USUAL, _ROOM),
    )
