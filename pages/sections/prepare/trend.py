"""A column's trend, what it costs, and an offer of one where the tree zigzags."""

from dataclasses import replace

import streamlit as st

from gainly.core.evaluation.run import run
from gainly.core.explain.trust.trends import what_moves, zigzag_in
from gainly.core.i18n.messages import msg
from gainly.core.learners.trends.learner import CANNOT_KEEP
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import changed
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import changing, editing, worded
from gainly.pages.server.session import latest, showing_progress, workspace

_TRENDS = {"": msg("Any"), "rises": msg("Only rises"), "falls": msg("Only falls")}


def _setting(editor: ColumnEditor, trend: str) -> Changes:
    return latest(editor).with_keys(trend=trend or None)


def _cost(editor: ColumnEditor) -> None:
    result = editor.result
    free = replace(result.setup, recipe=changed(result.recipe, editor.with_keys(trend=None)))
    with showing_progress() as progress:
        scored = run(free, workspace().cache, progress).headline
    caption(
        msg(
            "With this trend, the {measure} is {kept} on {rows}. Without it, it is {free}.",
            measure=scored.metric.name,
            kept=scored.metric.write(result.headline.score),
            free=scored.metric.write(scored.score),
            rows=scored.source,
        )
    )


def remark(editor: ColumnEditor) -> None:
    if editor.is_target:
        return
    if editor.spec.trend:
        _cost(editor)
    elif trend := zigzag_in(editor.result.fit, editor.name):
        with st.container(horizontal=True, vertical_alignment="center"):
            what = what_moves(editor.result.model)
            caption(msg("As this column grows, {what} goes both up and down.", what=what))
            label = msg("Make it only rise") if trend == "rises" else msg("Make it only fall")
            changing("offer trend", label, lambda: _setting(editor, trend))


def show(editor: ColumnEditor) -> None:
    model = editor.result.model
    if editor.is_target or not (editor.kind.is_numeric or editor.spec.order):
        return
    what = what_moves(model)
    about = msg(
        "With “Only falls”, {what} never rises as this column grows and all else stays the same.",
        what=what,
    )
    can_keep = ALGORITHMS[editor.recipe.tree.algorithm].keeps_trends
    with st.container(horizontal=True, vertical_alignment="bottom"):
        editing(
            st.segmented_control,
            "trend",
            msg("Trend of {what}", what=what),
            editor.spec.trend or "",
            lambda new: _setting(editor, new),
            required=True,
            disabled=not can_keep,
            help=about if can_keep else CANNOT_KEEP,
            **worded(_TRENDS),
        )
        if not can_keep:
            changing("use cart", msg("Use CART to set a trend"), lambda: {("tree", "algorithm"): "cart"})
