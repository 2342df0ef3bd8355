"""The report's appendix: long tables, charts, the working of the first splits, and the recipe."""

from collections.abc import Iterator

from gainly.core.evaluation import diagnostics
from gainly.core.evaluation.scored import NumberPredictions, Predictions, Scored
from gainly.core.explain.columns.distributions import column_facts
from gainly.core.explain.rules import rule_at
from gainly.core.explain.scores import importance_note
from gainly.core.explain.trust.splits import about_a_split
from gainly.core.explain.working.solution import Heading, first_splits_blocks
from gainly.core.export.documents.blocks import (
    Block,
    Bullets,
    Code,
    NewPage,
    WebChart,
    of_the_working,
    table_of,
    table_of_frame,
)
from gainly.core.export.report.results import diagnostic_block
from gainly.core.export.report.subject import Subject
from gainly.core.export.report.tables import long_tables
from gainly.core.i18n.messages import msg
from gainly.core.reading.column_types import natural_order
from gainly.core.recipe.purposes import purpose_of
from gainly.core.recipe.schema import recipe_json
from gainly.core.render import charts
from gainly.core.render.palette import class_colours
from gainly.core.render.segments import MOST_LINES
from gainly.core.values.numbers import percent

_SPLITS_WORKED = 3
_SPLITS_TESTED = 30


def _further_tables(subject: Subject) -> Iterator[Block]:
    run = subject.run
    scored = run.headline
    yield from long_tables(subject)
    if isinstance(scored, Predictions) and purpose_of(run.recipe) == "predict":
        names = [str(scored.model.shown_class(label)) for label in scored.labels]
        by_class = diagnostics.per_class(scored).assign(**{"class": names}).iloc[natural_order(scored.labels)]
        yield table_of_frame(msg("The scores of each class, on {rows}.", rows=scored.source), by_class)
        yield from diagnostic_block(scored)
    importance = diagnostics.importance(subject.model).head(MOST_LINES)
    if len(importance):
        shares = zip(importance["column"], map(percent, importance["importance"]), strict=True)
        headings = msg("Column"), msg("Share")
        yield table_of(
            msg("The importance of the columns."), headings, shares, importance_note(subject.model)
        )
    columns = column_facts(run.table)
    cut_short = (
        msg("Only the first {count} are listed.", count=MOST_LINES) if len(columns) > MOST_LINES else None
    )
    yield table_of_frame(
        msg("The columns of the whole table."), columns.head(MOST_LINES), cut_short, texts=(0, 1)
    )


def _charts_of_scores(scored: Scored) -> Iterator[WebChart]:
    if isinstance(scored, NumberPredictions):
        titles = msg("Predicted against actual"), msg("Residuals")
        yield from map(WebChart, titles, charts.errors_charts(scored))
    elif not scored.leaves_one_out:
        labels = [scored.model.shown_class(label) for label in scored.labels]
        label = diagnostics.class_of_interest(scored.model)
        curves = diagnostics.curves_by_class(scored, diagnostics.classes_to_chart(scored.model))
        colours = class_colours(scored.classes)
        yield WebChart(
            msg("ROC curves") if len(curves) > 1 else msg("ROC curve"), charts.roc(curves, labels, colours)
        )
        yield WebChart(msg("Precision and recall"), charts.precision_recall(curves, labels, colours))
        yield WebChart(
            msg("Calibration"), charts.calibration(diagnostics.calibration(scored, label), labels[label])
        )


def _charts(subject: Subject) -> Iterator[WebChart]:
    scored = subject.run.headline
    for title, chart in _charts_of_scores(scored):
        yield WebChart(msg("{title}, on {rows}", title=title, rows=scored.source), chart)
    if gains := charts.gains_chart(subject.segments.segments):
        yield WebChart(msg("Cumulative gains"), gains)
    yield from (WebChart(*study) for study in subject.studies)


def _tests_of_splits(subject: Subject) -> Iterator[Block]:
    model = subject.run.model
    tests = subject.assessment.splits if subject.assessment else None
    if not (tests and tests.by_node) or tests.is_by_proxy or subject.refit:
        return
    yield Heading(2, msg("Appendix: the splits on unseen rows"))
    if len(tests.by_node) > _SPLITS_TESTED:
        yield msg("Only the first {count} are listed.", count=_SPLITS_TESTED)
    yield Bullets(
        [
            msg(
                "{column:q}, at {rule}: {verdict}",
                column=model.split(node).feature.title,
                rule=rule_at(model, node),
                verdict=about_a_split(model, test),
            )
            for node, test in list(tests.by_node.items())[:_SPLITS_TESTED]
        ]
    )


def appendix_blocks(subject: Subject) -> Iterator[Block]:
    yield NewPage()
    yield Heading(2, msg("Appendix: further figures"))
    yield from _further_tables(subject)
    yield from _charts(subject)
    yield from _tests_of_splits(subject)
    if subject.model.tree.n_leaves > 1:
        yield Heading(2, msg("Appendix: the working of the first splits"))
        yield from map(of_the_working, first_splits_blocks(subject.fit, _SPLITS_WORKED))
    yield Heading(2, msg("Appendix: the recipe"))
    yield msg("With the same table, these settings give the same tree in Gainly.")
    yield Code(recipe_json(subject.run.recipe))
    if messages := subject.run.messages:
        yield msg("Gainly made these notes on the table and the settings.")
        yield Bullets(messages)
