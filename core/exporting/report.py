"""One HTML file that stands alone: data summary, recipe, tree, scores and curves."""

import math
from collections.abc import Sequence

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from gainly.core.exporting.text import rules_text
from gainly.core.learned import Learned
from gainly.core.learning.settings import ALGORITHM_NAMES
from gainly.core.recipe import recipe_json
from gainly.core.scoring import metrics
from gainly.core.scoring.run import Run
from gainly.core.showing import charts
from gainly.core.showing.layout import READABLE_SCALE, arrange
from gainly.core.showing.mixes import column_facts, root_scores
from gainly.core.showing.outline import Folding, outline
from gainly.core.showing.svg import standalone

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gainly.core.exporting"), undefined=jinja2.StrictUndefined, autoescape=True
)
_NODES_DRAWN = (60, 45, 30, 20)
_PAGE = (1088.0, math.inf)  # The room for the tree: the page scrolls down, but not across.
_COLUMNS_CHARTED = 20
_CLASSES_CHARTED = 12


def _table(frame: pd.DataFrame) -> str:
    with pd.option_context("display.max_colwidth", None):
        return frame.to_html(index=False, border=0, na_rep="", float_format="{:.4f}".format)


def _figure(chart: charts.Chart) -> str:
    return str(chart.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False}))


def _drawing(learned: Learned) -> str:
    """As much of the tree as can be read across the page."""
    for budget in _NODES_DRAWN:
        layout = arrange(outline(learned, Folding(budget)), room=_PAGE)
        if layout.scale_to_fit(_PAGE) >= READABLE_SCALE:
            break
    return standalone(layout, learned.classes)


def html_report(result: Run, studies: Sequence[tuple[str, charts.Chart]] = ()) -> str:
    learned, scored = result.learned, result.headline
    matrix, weights = metrics.confusion(scored), metrics.importance(learned).head(_COLUMNS_CHARTED)
    curves = metrics.curves_by_class(scored, range(min(len(scored.classes), _CLASSES_CHARTED)))
    figures = [
        ("Confusion matrix", charts.confusion_matrix(matrix, scored.labels, False)),
        (
            "Column importance",
            charts.bars(weights["column"].tolist(), {"": weights["importance"].tolist()}, ".1%"),
        ),
        ("ROC curves", charts.roc(curves, scored.labels)),
        ("Precision and recall", charts.precision_recall(curves, scored.labels)),
        *studies,
    ]
    return _TEMPLATES.get_template("report.html.jinja").render(
        run=result,
        algorithm=ALGORITHM_NAMES[result.recipe.tree.algorithm],
        scores=[
            (own, metrics.accuracy_interval(own))
            for own in (result.test, result.validation, result.train)
            if own
        ],
        kappa=metrics.kappa(matrix),
        per_class=_table(metrics.per_class(scored)),
        columns=_table(column_facts(result.table).join(root_scores(result.fit)["gain"], on="column")),
        figures=[(title, _figure(chart)) for title, chart in figures],
        tree=_drawing(learned),
        rules=rules_text(learned),
        recipe=recipe_json(result.recipe),
        plotly=get_plotlyjs(),
    )
