"""How good is the tree, and where does it go wrong?"""

import streamlit as st

from gainly.core.evaluation import diagnostics
from gainly.core.evaluation.scored import NumberPredictions
from gainly.core.explain.scores import errors_table, importance_note, score_in_full
from gainly.core.i18n.messages import msg, sentences
from gainly.core.recipe.purposes import purpose_of
from gainly.core.render import charts
from gainly.pages.controls.tables import chart, table
from gainly.pages.controls.text import caption, say
from gainly.pages.controls.widgets import disclosure, sections
from gainly.pages.frame.page import frame
from gainly.pages.sections.evaluate import curves, diagnostic, matrix, trust
from gainly.pages.views.downloads import table_downloads
from gainly.pages.views.matrix import errors_view, matrix_view
from gainly.pages.views.rule import show_expectation, show_rule, show_trade_off
from gainly.pages.views.segments import show_segments
from gainly.pages.views.weights import costs_and_weights, trade_off

PARTS = {
    "matrix": msg("Confusion matrix"),
    "trust": msg("Trust"),
    "segments": msg("Segments"),
    "subgroups": msg("Subgroups"),
    "curves": msg("Curves"),
    "costs": msg("Costs and threshold"),
    "importance": msg("Column importance"),
}
REGRESSION_PARTS = {"errors": msg("Errors")} | {
    key: PARTS[key] for key in ("trust", "segments", "subgroups", "importance")
}
RULE_PARTS = (
    {"diagnostic": msg("Diagnostic table"), "subgroups": PARTS["subgroups"]}
    | PARTS
    | {"costs": msg("Sensitivity")}
)
PARTS_ON_ANY_ROWS = ("errors", "diagnostic", "matrix", "curves", "costs")
CHART_PIXELS = 340
ROWS = {"test": msg("Test"), "validation": msg("Validation"), "training": msg("Training")}

with frame("evaluate") as viewed:
    scored = viewed.scored
    with st.container(horizontal=True, vertical_alignment="center"):
        parts = REGRESSION_PARTS if viewed.model.is_regression else PARTS
        purpose = purpose_of(viewed.model.recipe)
        if purpose == "catch":
            parts = RULE_PARTS
        if not viewed.run:  # A model file has no training rows, which these two parts need.
            parts = {key: name for key, name in parts.items() if key not in ("costs", "trust")}
        part = sections(
            "evaluation", msg("Part of the evaluation"), parts, "segments" if purpose == "segments" else None
        )
        st.space("stretch")
        is_trade_off = purpose == "catch" and part == "costs"
        if len(viewed.scores) > 1 and part in PARTS_ON_ANY_ROWS and not is_trade_off:
            offered = {key: ROWS[key] for key in viewed.scores}
            chosen_rows = sections("rows to score", msg("Rows to score"), offered)
            scored = viewed.scores[chosen_rows]

    if part == "importance":
        importance = diagnostics.importance(viewed.model)
        say(importance_note(viewed.model))
        chart(charts.importance(importance), "importance")
        table_downloads("importance", importance)
    elif part == "trust" and viewed.run:
        trust.show(viewed.run)
    elif part == "segments":
        show_segments(viewed)
    elif part == "subgroups":
        diagnostic.show_subgroups(viewed)
    elif is_trade_off and viewed.run:
        show_trade_off(viewed.run, CHART_PIXELS)
        show_expectation(viewed.run)
        show_rule(viewed.model)
        if more := disclosure("costs and weights", msg("Costs of errors, and weights")):
            with more:
                costs_and_weights(viewed.run)
    elif scored is None:
        caption(msg("Give the model a table with labels, and its scores appear here."))
    elif part == "diagnostic":
        diagnostic.show_table(scored)
        show_rule(viewed.model)
    else:
        seen = msg("It has seen these rows, so new ones will be harder.")
        say(sentences(score_in_full(scored), seen if scored is viewed.scores.get("training") else None))
        if isinstance(scored, NumberPredictions):
            table(errors_table(scored))
            errors_view(scored, CHART_PIXELS)
        elif part == "costs" and viewed.run:
            left, right = st.columns([3, 2], gap="medium")
            with left:
                trade_off(viewed.run, scored, CHART_PIXELS)
            with right:
                matrix_view(scored, is_compact=True)
                costs_and_weights(viewed.run)
        elif part == "matrix":
            matrix.show(scored, viewed.model)
        else:
            curves.show(scored, viewed.model)
