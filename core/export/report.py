"""One HTML file that stands alone. It leads with the tree and its segments, and then gives the evidence."""

from collections.abc import Sequence

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from gainly.core.evaluation import diagnostics
from gainly.core.evaluation.assessing.assessment import Assessment
from gainly.core.evaluation.comparing import Pin, scoreboard, verdicts
from gainly.core.evaluation.monitoring import Monitoring
from gainly.core.evaluation.run import TUNED_ON_TEST, Run
from gainly.core.evaluation.scored import NumberPredictions, Scored
from gainly.core.explain import monitoring
from gainly.core.explain.columns.distributions import column_facts, column_scores
from gainly.core.explain.rules import rule_at
from gainly.core.explain.scores import (
    empty_leaves_note,
    errors_table,
    grown_on,
    headline,
    importance_note,
    score_in_full,
    tally,
)
from gainly.core.explain.segments import segments
from gainly.core.explain.trust.review import review
from gainly.core.explain.trust.splits import about_a_split
from gainly.core.explain.trust.yardsticks import on_one_scale
from gainly.core.explain.unnamed_values import where_unnamed_values_go
from gainly.core.export.text import group_definitions, rules_text
from gainly.core.i18n.languages import LANGUAGE
from gainly.core.i18n.messages import Message, leaves_phrase, msg
from gainly.core.learners.training import TrainingResult
from gainly.core.reading.column_types import natural_order
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.hand_choices import about_hand_choices, held_fixed
from gainly.core.recipe.schema import recipe_json
from gainly.core.render import charts
from gainly.core.render.cards import CardOptions, usual_rate
from gainly.core.render.marking import codes_met
from gainly.core.render.matrix import drawn_matrix
from gainly.core.render.plotting import Chart
from gainly.core.render.segments import listed
from gainly.core.render.svg import standalone
from gainly.core.render.tables import as_shown
from gainly.core.render.trust_charts import columns_chart, yardstick_chart
from gainly.core.render.unfolding import Folding, unfolded

PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("gainly.core.export"), undefined=jinja2.StrictUndefined, autoescape=True
)
PAGES.globals["language"] = LANGUAGE.get
_ROOM = (1080.0, 5000.0)  # Some three hundred leaves fit.
_CLASSES_CHARTED = 12
_SPLITS_LISTED = 100


def _table(frame: pd.DataFrame) -> str:
    with pd.option_context("display.max_colwidth", None):
        return as_shown(frame).to_html(index=False, border=0, na_rep="")


def _figure(chart: Chart) -> str:
    return str(chart.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False}))


def _errors(scored: Scored) -> dict[str, object]:
    """Where the tree goes wrong: a table, perhaps a matrix, and two charts."""
    if isinstance(scored, NumberPredictions):
        titles = msg("Predicted against actual"), msg("Residuals")
        figures = zip(titles, map(_figure, charts.errors_charts(scored)), strict=True)
        return {"errors": _table(errors_table(scored)), "matrix": None, "curves": list(figures)}
    labels = [scored.model.shown_class(label) for label in scored.labels]
    curves = diagnostics.curves_by_class(scored, range(min(len(scored.classes), _CLASSES_CHARTED)))
    label = diagnostics.class_of_interest(scored.model)
    by_class = diagnostics.per_class(scored).assign(**{"class": list(map(str, labels))})
    return {
        "errors": _table(by_class.iloc[natural_order(scored.labels)]),
        "matrix": drawn_matrix(scored),
        "curves": [
            (msg("ROC curves"), _figure(charts.roc(curves, labels))),
            (msg("Precision and recall"), _figure(charts.precision_recall(curves, labels))),
            (
                msg("Calibration"),
                _figure(charts.calibration(diagnostics.calibration(scored, label), labels[label])),
            ),
        ]
        * (not scored.leaves_one_out),
    }


def _review(found: Assessment | None) -> dict[str, object]:
    if found is None:
        return {"review": None}
    model = found.run.model
    test = found.run.test
    tests = found.splits.by_node if found.splits else {}
    scale = (
        test and found.yardsticks and yardstick_chart(on_one_scale(found.run, found.yardsticks), test.metric)
    )
    return {
        "review": review(found),
        "review_figures": [
            scale and _figure(scale),
            found.stability and found.stability.columns and _figure(columns_chart(found.stability)),
        ],
        "split_verdicts": [
            (
                msg(
                    "{column:q}, at {rule}:", column=model.split(node).feature.name, rule=rule_at(model, node)
                ),
                about_a_split(model, tested),
            )
            for node, tested in list(tests.items())[:_SPLITS_LISTED]
        ],
    }


def html_report(
    result: Run,
    studies: Sequence[tuple[Message, Chart]] = (),
    pins: Sequence[Pin] = (),
    refit: TrainingResult | None = None,
    compared: Sequence[Pin] | None = None,
    assessment: Assessment | None = None,
) -> str:
    """Write the HTML report. It shows the tree of `refit` if given, but always the scores of the run."""
    fit = refit or result.fit
    scored = result.headline
    model = fit.model
    found = segments(fit.model, result.test)
    gains = charts.gains_chart(found)
    return PAGES.get_template("report.html.jinja").render(
        msg=msg,
        run=result,
        algorithm=ALGORITHMS[result.recipe.tree.algorithm].name,
        size=leaves_phrase(model.tree.n_leaves),
        empty_leaves=empty_leaves_note(model),
        headline=headline(result.model, scored, scored is not result.train, result.is_tuned_on_test),
        scores=[score_in_full(rows) for rows in (result.test, result.validation, result.train) if rows],
        **_errors(scored),
        **_review(assessment),
        tree=standalone(
            unfolded(
                model,
                Folding(_ROOM),
                CardOptions(hide_empty=True, rate_of=usual_rate(model), codes_at=codes_met(fit, model)),
            ),
            model,
        ),
        groups=group_definitions(model),
        grown_on=grown_on(fit),
        unnamed_values=where_unnamed_values_go(model),
        is_refitted=refit is not None,
        tuned_on_test=TUNED_ON_TEST,
        hand_choices=held_fixed(result.recipe.tree)
        if refit
        else about_hand_choices(result.recipe.tree, fit.lost_choices),
        segments=listed(found),
        about_segments=found.description,
        gains=gains and _figure(gains),
        rules=rules_text(model),
        importance=(importance_note(model), _figure(charts.importance(diagnostics.importance(model)))),
        pins=_table(scoreboard(pins, result.recipe)) if pins else None,
        verdicts=verdicts(pins if compared is None else compared, result.recipe),
        studies=[(title, _figure(chart)) for title, chart in studies],
        tally=tally(result.sheet.name, result.kept),
        columns=_table(column_facts(result.table).join(column_scores(result.fit), on="column")),
        recipe=recipe_json(result.recipe),
        plotly=get_plotlyjs(),
    )


def monitoring_report(found: Monitoring) -> str:
    leaves = monitoring.leaves_table(found)
    model = found.model
    options = CardOptions(hide_empty=True, rate_of=usual_rate(model))
    return PAGES.get_template("monitoring.html.jinja").render(
        msg=msg,
        found=found,
        verdict=monitoring.verdict(found, leaves),
        thresholds=monitoring.THRESHOLDS,
        leaves=_table(leaves),
        columns=_table(monitoring.columns_table(found)) if found.columns else None,
        tree=standalone(unfolded(model, Folding(_ROOM), options), model),
    )
