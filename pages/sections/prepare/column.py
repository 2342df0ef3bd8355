"""One column's editor: in short on Explore, and in full under Prepare."""

from typing import Any

import streamlit as st

from gainly.core.evaluation.run import Run
from gainly.core.explain.distributions import branch_counts, counts_table, gains_at_root
from gainly.core.explain.idle import idle_fill
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.cells import spell_value
from gainly.core.reading.column_types import COLUMN_TYPES, NUMBER
from gainly.core.reading.table import is_missing
from gainly.core.recipe.fields import Changes
from gainly.core.support.messages import Message, msg
from gainly.core.support.numbers import score_text
from gainly.core.workbench.column_edits import FILL_METHODS, ColumnEditor
from gainly.core.workbench.weight_edits import names_classes
from gainly.pages.parts.session import latest, workspace
from gainly.pages.parts.tables import shares_table
from gainly.pages.parts.text import caption, warning
from gainly.pages.parts.widgets import changing, disclosure, editing, remembered, worded
from gainly.pages.sections.prepare import bins, groups, spreading

CHOSEN = "column"  # the key of the workspace's view
_VALUES_SHOWN = 1_000


def chosen_name(model: FittedModel) -> str:
    """At first the sample's own choice, or else what the root tests. It stays until the target changes."""
    current, sample = workspace(), workspace().sample
    if current.view.get("column is for") != model.target.name:
        current.view.update({"column is for": model.target.name, CHOSEN: None})
    wished = (current.view.get(CHOSEN), sample and sample.column != model.target.name and sample.column)
    usual = model.features[max(0, model.tree.column[0])].name
    name = current.view[CHOSEN] = next((name for name in wished if name and name in model.by_name), usual)
    return name


def choose(result: Run, **options: Any) -> ColumnEditor:
    model = result.model
    names: dict[str, Message | str] = {name: name for name in model.by_name}
    names[model.target.name] = msg("{column} (the target)", column=model.target.name)
    name = remembered(st.selectbox, CHOSEN, msg("Column"), chosen_name(model), **worded(names), **options)
    return ColumnEditor(result, result.recipe, name)


def _type_and_reset(editor: ColumnEditor) -> None:
    kinds = {kind.key: kind.name for kind in dict.fromkeys([*editor.types, editor.kind])}
    editing(
        st.segmented_control,
        "type",
        msg("Type"),
        editor.kind.key,
        lambda key: latest(editor).retyping(COLUMN_TYPES[key]),
        required=True,
        **worded(kinds),
    )
    about = msg("Forget this column's type, bins, groups and fill.")
    changing(
        "reset",
        msg("Reset"),
        lambda: latest(editor).resetting(),
        disabled=not editor.can_be_reset,
        help=about,
    )


def _gain(editor: ColumnEditor) -> None:
    feature, recipe = editor.feature, editor.recipe
    if feature.note:
        warning(feature.note)
    if editor.is_target:
        if recipe.is_regression:
            caption(msg("Cutting the target makes the tree predict classes, and no longer a number."))
        elif names_classes(recipe):
            caption(msg("Changing the classes clears their costs, their weights and the threshold."))
        return
    scores = gains_at_root(editor.result.fit, workspace().cache).loc[feature.name].to_dict()
    figures = {"gain": score_text(scores["gain"]), "rows": editor.result.train.source}
    if "ratio" not in scores:
        impurity = editor.result.model.tree.target.criterion.impurity.name
        caption(
            msg("Its best split lowers the {impurity} by {gain} on {rows}.", impurity=impurity, **figures)
        )
    elif feature.has_thresholds:
        caption(
            msg(
                "Its best threshold has gain {gain} and gain ratio {ratio:.4f} on {rows}.",
                ratio=scores["ratio"],
                **figures,
            )
        )
    else:
        caption(
            msg("It has gain {gain} and gain ratio {ratio:.4f} on {rows}.", ratio=scores["ratio"], **figures)
        )


def _class_mix(editor: ColumnEditor) -> None:
    result, feature = editor.result, editor.feature
    if not feature.has_thresholds:
        counts = branch_counts(result.fit, result.table, feature)
        shares_table(counts_table(counts, feature, _VALUES_SHOWN), result.model)


def _fill(editor: ColumnEditor) -> None:
    spec, result = editor.spec, editor.result
    ways = {
        "none": msg("Leave them missing"),
        **{method: FILL_METHODS[method] for method in editor.kind.fills},
        "value": msg("Fill with a value"),
    }

    def switch(way: str) -> Changes:
        first = "0" if editor.kind is NUMBER else str(msg("unknown"))
        return latest(editor).filling(way if way in FILL_METHODS else None, first if way == "value" else None)

    label = msg("Missing values ({count})", count=int(is_missing(result.table.columns[editor.name]).sum()))
    way = spec.fill_with or ("none" if spec.fill is None else "value")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        editing(st.selectbox, "fill", label, way, switch, **worded(ways))
        if way != "none":
            value = spell_value(editor.feature.fill)
            editing(
                st.text_input,
                "fill value",
                msg("Value"),
                value,
                lambda new: latest(editor).filling(value=new.strip() or None),
            )
    if remark := idle_fill(result, editor.name):
        caption(remark)


def _shape(editor: ColumnEditor, is_compact: bool) -> None:
    with st.container():
        if editor.kind is NUMBER:
            bins.show(editor, is_compact)
        else:
            groups.show(editor)
    with st.container():
        _gain(editor)


def show_compact(editor: ColumnEditor) -> None:
    _shape(editor, True)
    if more := disclosure("more of the column", msg("Type, missing values and more")):
        with more:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                _type_and_reset(editor)
            _fill(editor)
            _class_mix(editor)
            spreading.show(editor)


def show_in_full(result: Run) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        editor = choose(result)
        _type_and_reset(editor)
    _shape(editor, False)
    with st.container():
        _class_mix(editor)
    with st.container():
        _fill(editor)
    with st.container():
        if editor.kind is not NUMBER:
            groups.show_without_dragging(editor)
    spreading.show(editor)
