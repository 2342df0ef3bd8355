"""One column's editor: in short on Explore, and in full under Prepare."""

from typing import Any

import streamlit as st

from gainly.core.evaluation.run import Run
from gainly.core.explain.columns.distributions import (
    branch_counts,
    column_scores,
    counts_table,
    gains_at_root,
)
from gainly.core.explain.columns.evidence import missing_tells, tiny_bin
from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.column_types import COLUMN_TYPES
from gainly.core.values.notations import DateNotation
from gainly.core.values.numbers import score_text
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.types import can_be_reset, offered_types, resetting, switching_type
from gainly.core.workbench.edits.weights import names_classes
from gainly.pages.controls.refusals import tie_refusals_to
from gainly.pages.controls.tables import shares_table, table
from gainly.pages.controls.text import caption, warning
from gainly.pages.controls.widgets import changing, disclosure, editing, remembered, worded
from gainly.pages.sections.prepare import bins, copy_rule, groups, missing, order, trend
from gainly.pages.server.session import latest, workspace

CHOSEN = "column"  # the key of the workspace's view
_VALUES_SHOWN = 1_000


def chosen_name(model: FittedModel) -> str:
    """The chosen column, at first the sample's choice or the root's. It stays until the target changes."""
    current = workspace()
    sample = workspace().sample
    if current.pages.choices.get("column is for") != model.target.name:
        current.pages.choices.update({"column is for": model.target.name, CHOSEN: None})
    wished = (
        current.pages.choices.get(CHOSEN),
        sample and sample.column != model.target.name and sample.column,
    )
    usual = model.features[max(0, model.tree.column[0])].name
    name = current.pages.choices[CHOSEN] = next(
        (name for name in wished if name and name in model.by_name), usual
    )
    return name


def choose(result: Run, **options: Any) -> ColumnEditor:
    model = result.model
    names: dict[str, Message | str] = {name: name for name in model.by_name}
    names[model.target.name] = msg("{column} (the target)", column=model.target.name)
    name = remembered(st.selectbox, CHOSEN, msg("Column"), chosen_name(model), **worded(names), **options)
    tie_refusals_to("column", name)
    return ColumnEditor(result, result.recipe, name)


def _type_and_reset(editor: ColumnEditor) -> None:
    kinds = {kind.key: kind.name for kind in dict.fromkeys([*offered_types(editor), editor.kind])}
    editing(
        st.segmented_control,
        "type",
        msg("Type"),
        editor.kind.key,
        lambda key: switching_type(latest(editor), COLUMN_TYPES[key], workspace().history.recipes_so_far),
        required=True,
        **worded(kinds),
    )
    notation = editor.feature.notation
    if isinstance(notation, DateNotation) and notation.mark:
        orders = {True: msg("Day first"), False: msg("Month first")}
        editing(
            st.selectbox,
            "day first",
            msg("Order"),
            notation.day_first,
            lambda new: latest(editor).with_keys(day_first=new),
            **worded(orders),
        )
    about = msg("Forget this column's type, bins, groups and fill.")
    changing(
        "reset",
        msg("Reset"),
        lambda: resetting(latest(editor)),
        disabled=not can_be_reset(editor),
        help=about,
    )


def _gain(editor: ColumnEditor) -> None:
    feature = editor.feature
    recipe = editor.recipe
    if feature.note:
        warning(feature.note)
    if editor.is_target:
        if feature.has_thresholds:
            caption(msg("Cutting the target makes the tree predict classes, and no longer a number."))
        elif names_classes(recipe):
            caption(
                msg("Changing the classes clears their costs, their weights and the probability threshold.")
            )
        return
    scores = gains_at_root(editor.result.fit, workspace().cache).loc[feature.name].to_dict()
    figures = {"gain": score_text(scores["gain"]), "rows": editor.result.fit.rows_phrase}
    if "ratio" not in scores:
        impurity = editor.result.model.tree.target.criterion.impurity.name
        caption(
            msg("Its best split lowers the {impurity} by {gain} on {rows}.", impurity=impurity, **figures)
        )
    elif feature.has_thresholds:
        caption(
            msg(
                "Its best cut point has gain {gain} and gain ratio {ratio:.4f} on {rows}.",
                ratio=scores["ratio"],
                **figures,
            )
        )
    else:
        caption(
            msg("It has gain {gain} and gain ratio {ratio:.4f} on {rows}.", ratio=scores["ratio"], **figures)
        )


def _remarks(editor: ColumnEditor) -> None:
    if editor.is_target:
        return
    result = editor.result
    column = editor.result.model.features.index(editor.feature)
    if remark := tiny_bin(result.fit, column):
        (warning if editor.spec.bins else caption)(remark)
    if remark := missing_tells(result.fit, column):
        caption(remark)


def _every_column(result: Run) -> None:
    if expander := disclosure("every column", msg("Every column's gain and information value")):
        with expander:
            scores = column_scores(result.fit, workspace().cache)
            table(scores.sort_values(scores.columns[-1], ascending=False).reset_index(names="column"))
            caption(
                msg(
                    "They are on the {rows}; click a heading to sort. Information value needs two classes, "
                    "and takes a number without bins by its deciles.",
                    rows=result.fit.rows_phrase,
                )
            )


def _class_mix(editor: ColumnEditor) -> None:
    result = editor.result
    feature = editor.feature
    if not feature.has_thresholds:
        counts = branch_counts(result.fit, result.table, feature)
        shares_table(
            counts_table(counts, feature, _VALUES_SHOWN, None if editor.is_target else result.model.positive),
            result.model,
        )


def _shape(editor: ColumnEditor, is_compact: bool) -> None:
    with st.container():
        if editor.kind.is_numeric:
            bins.show(editor, is_compact)
        else:
            groups.show(editor)
    with st.container():
        _gain(editor)
        _remarks(editor)
        trend.remark(editor)


def show_compact(editor: ColumnEditor) -> None:
    _shape(editor, True)
    if more := disclosure("more of the column", msg("Type, missing values and more")):
        with more:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                _type_and_reset(editor)
            trend.show(editor)
            missing.show(editor)
            if not editor.kind.is_numeric:
                order.show(editor)
            _class_mix(editor)
            copy_rule.show(editor)


def show_in_full(result: Run) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        editor = choose(result)
        _type_and_reset(editor)
    _shape(editor, False)
    with st.container():
        _class_mix(editor)
    with st.container():
        trend.show(editor)
    with st.container():
        missing.show(editor)
    with st.container():
        if not editor.kind.is_numeric:
            order.show(editor)
            groups.show_without_dragging(editor)
    copy_rule.show(editor)
    _every_column(result)
