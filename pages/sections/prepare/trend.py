"""A column's trend, what it costs, and an offer of one where the tree zigzags."""

from dataclasses import replace

import streamlit as st

from gainly.core.evaluation.run import run
from gainly.core.explain.trust.trends import suggested_trend, trend_figure_name
from gainly.core.i18n.messages import msg
from gainly.core.learners.trends.learner import CANNOT_KEEP
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import changed
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.values import setting_trend
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import choice_options, recipe_button, recipe_widget
from gainly.pages.server.session import showing_progress, with_latest_recipe, workspace

_TRENDS = {"": msg("Any"), "rises": msg("Only rises"), "falls": msg("Only falls")}


def _changes_for_trend(editor: ColumnEditor, trend: str) -> Changes:
    return setting_trend(with_latest_recipe(editor), trend)


def _show_cost(editor: ColumnEditor) -> None:
    """Grow the tree without this column's trend, and compare the two scores."""
    result = editor.result
    without_trend = replace(result.setup, recipe=changed(result.recipe, editor.with_keys(trend=None)))
    with showing_progress() as progress:
        free = run(without_trend, workspace().cache, progress)
    free_scores = (free.with_test_hidden if result.is_test_hidden else free).headline
    caption(
        msg(
            "With this trend, the {measure} is {kept} on {rows}. Without it, it is {free}.",
            measure=free_scores.metric.name,
            kept=free_scores.metric.write(result.headline.score),
            free=free_scores.metric.write(free_scores.score),
            rows=free_scores.source,
        )
    )


def show_cost_or_offer(editor: ColumnEditor) -> None:
    """Say what the column's trend costs or, if it has none and the tree zigzags in it, offer one."""
    if editor.is_target:
        return
    if editor.spec.trend:
        _show_cost(editor)
    elif trend := suggested_trend(editor.result.fit, editor.name):
        with st.container(horizontal=True, vertical_alignment="center"):
            what = trend_figure_name(editor.result.model)
            caption(msg("As this column grows, {what} goes both up and down.", what=what))
            label = msg("Make it only rise") if trend == "rises" else msg("Make it only fall")
            recipe_button("offer trend", label, lambda: _changes_for_trend(editor, trend))


def show(editor: ColumnEditor) -> None:
    """Show the control for a trend, if the column is a number or has an order."""
    model = editor.result.model
    if editor.is_target or not (editor.kind.is_numeric or editor.settled_spec.order):
        return
    what = trend_figure_name(model)
    about = msg(
        "With “Only falls”, {what} never rises as this column grows and all else stays the same.",
        what=what,
    )
    can_keep = ALGORITHMS[editor.recipe.tree.algorithm].keeps_trends
    if not (can_keep or editor.spec.trend):
        use_cart: Changes = {("tree", "algorithm"): "cart"}
        recipe_button("use cart", msg("Use CART to set a trend"), use_cart.copy, type="tertiary")
        return
    recipe_widget(
        st.segmented_control,
        "trend",
        msg("Trend of {what}", what=what),
        editor.spec.trend or "",
        lambda new: _changes_for_trend(editor, new),
        required=True,
        help=about if can_keep else CANNOT_KEEP,
        **choice_options(_TRENDS),
    )
