"""A rule that catches cases: its words, and what each level of sensitivity would cost."""

from functools import partial

import streamlit as st

from gainly.core.evaluation.run import Run
from gainly.core.evaluation.trade_off import Level, trade_off, trade_off_basis
from gainly.core.explain.flagging import (
    expectation_in_words,
    limits_of_the_words,
    rule_in_words,
    short_reasons,
)
from gainly.core.i18n.messages import msg
from gainly.core.learners.screening.notes import expected_figures
from gainly.core.models.fitted import FittedModel
from gainly.core.render.purpose_charts import trade_off_chart
from gainly.pages.controls.refusals import show_refusal
from gainly.pages.controls.text import caption, escaped, say
from gainly.pages.controls.widgets import bound_widget
from gainly.pages.server.session import showing_progress, workspace
from gainly.pages.views.studies import clickable_chart, working_in_the_queue

_MOST_CELLS_UNASKED = 150_000  # On a larger table the chart takes long, so a button starts it.


def show_rule(model: FittedModel) -> None:
    """Show the rule in words, with a line for each reason to flag a row."""
    if reasons := short_reasons(model):
        with st.container(key="rule-in-words"):
            say(msg("Flag a row if any of these holds, and clear the rest."))
            st.markdown("\n".join(f"- {escaped(reason)}" for reason in reasons))
            if limit := limits_of_the_words(model):
                say(limit)
    elif rule := rule_in_words(model):
        say(rule)


def offer_to_join_leaves(model: FittedModel) -> None:
    """Show the switch that joins sibling leaves with one verdict, if the tree has any."""
    tree = model.tree
    leaves = tree.stop != 0
    verdicts = list(
        zip(
            tree.parent[leaves].tolist(),
            (tree.prediction[leaves] == model.caught_class).tolist(),
            strict=True,
        )
    )
    if len(set(verdicts)) < len(verdicts):
        drawing = workspace().pages.drawing
        label = msg("Join leaves with the same verdict")
        bound_widget(
            st.toggle, "join leaves", label, drawing.merge_leaves, partial(setattr, drawing, "merge_leaves")
        )


def _levels(result: Run) -> list[Level] | None:
    """Give the rules of the usual levels. For a large table, give None until a button has asked for them."""
    current = workspace()
    memo = current.pages.results.trade_off
    basis = trade_off_basis(result)
    if (known := memo.result_for(basis)) is not None:
        return known
    if len(result.fit.dataset.rows) * len(result.model.features) <= _MOST_CELLS_UNASKED:
        with showing_progress() as progress:
            return memo.get(basis, partial(trade_off, result, current.cache, progress))
    if st.button(escaped(msg("Compare levels of sensitivity")), key="compare levels"):
        with working_in_the_queue("compare levels") as workers:
            memo.get(basis, partial(trade_off, result, current.cache, workers.progress))
    show_refusal("compare levels")
    return memo.result_for(basis)


def show_trade_off(result: Run, chart_height: int) -> None:
    """Chart the false alarms at each level of sensitivity. A click chooses a level."""
    wanted = result.recipe.sensitivity
    expected = expected_figures(result.fit)
    if wanted is None or expected is None:
        return
    if levels := _levels(result):
        chosen = Level(wanted.at_least, 1 - expected.specificity)
        clickable_chart(
            trade_off_chart(levels, chosen, chart_height),
            "levels chart",
            lambda share: workspace().change({("sensitivity", "at_least"): share}),
        )
        caption(
            msg(
                "Each bar is the share of the other rows that would be flagged in vain. "
                "Click one to choose it."
            )
        )


def show_expectation(result: Run) -> None:
    """Say what the rule should do on unseen rows, by the training rows alone."""
    if expectation := expectation_in_words(result.fit):
        caption(expectation)
