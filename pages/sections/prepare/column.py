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
from gainly.core.explain.columns.evidence import informative_missing_note, tiny_bin_note
from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.column_types import COLUMN_TYPES
from gainly.core.values.notations import DateNotation
from gainly.core.values.numbers import score_text
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.types import can_be_reset, offered_types, resetting, switching_type
from gainly.pages.controls.refusals import tie_refusals_to
from gainly.pages.controls.tables import shares_table, table
from gainly.pages.controls.text import caption, warning
from gainly.pages.controls.widgets import (
    choice_options,
    disclosure,
    recipe_button,
    recipe_widget,
    remembered_widget,
)
from gainly.pages.sections.prepare import bins, copy_rule, groups, labels, missing, order, trend
from gainly.pages.server.session import with_latest_recipe, workspace
from gainly.pages.views.discretising import offer_to_discretise

CHOSEN = "column"  # the key in `PageState.choices` of the chosen column's name
_EVIDENCE = "evidence"  # the key of the switch for information value and weight of evidence
_VALUES_SHOWN = 1_000  # the most rows in the table of class shares


def chosen_name(model: FittedModel) -> str:
    """Give the name of the column that is chosen on every page, and remember it until the target changes."""
    choices = workspace().pages.choices
    if choices.get("column is for") != model.target.name:
        choices.update({"column is for": model.target.name, CHOSEN: None})
    name = workspace().pages.choice(CHOSEN, "")
    if name not in model.by_name:
        name = choices[CHOSEN] = workspace().usual_column
    return name


def choose(result: Run, **options: Any) -> ColumnEditor:
    """Show the menu of columns, and return the chosen one's editor. The `options` go to the menu."""
    model = result.model
    names: dict[str, Message | str] = {
        name: f"{name}: {feature.label}" if feature.label else name for name, feature in model.by_name.items()
    }
    names[model.target.name] = msg("{column} (the target)", column=model.target.name)
    name = remembered_widget(
        st.selectbox, CHOSEN, msg("Column"), chosen_name(model), **choice_options(names), **options
    )
    tie_refusals_to("column", name)
    return ColumnEditor(result, result.recipe, name)


def _show_type_and_reset(editor: ColumnEditor) -> None:
    kinds = {kind.key: kind.name for kind in dict.fromkeys([*offered_types(editor), editor.kind])}
    recipe_widget(
        st.segmented_control,
        "type",
        msg("Type"),
        editor.kind.key,
        lambda key: switching_type(
            with_latest_recipe(editor), COLUMN_TYPES[key], workspace().history.recipes_so_far
        ),
        required=True,
        **choice_options(kinds),
    )
    notation = editor.feature.notation
    if isinstance(notation, DateNotation) and notation.mark:
        orders = {True: msg("Day first"), False: msg("Month first")}
        recipe_widget(
            st.selectbox,
            "day first",
            msg("Order"),
            notation.day_first,
            lambda new: with_latest_recipe(editor).with_keys(day_first=new),
            **choice_options(orders),
        )
    if can_be_reset(editor):
        about = msg("Forget this column's type, bins, groups and fill.")
        recipe_button("reset", msg("Reset"), lambda: resetting(with_latest_recipe(editor)), help=about)


def _show_gain(editor: ColumnEditor) -> None:
    """Say what the column gains at the root. For the target, say what an edit of it would change."""
    feature = editor.feature
    recipe = editor.recipe
    if feature.note:
        warning(feature.note)
    if editor.is_target:
        if feature.has_thresholds:
            caption(msg("Cutting the target makes the tree predict classes, and no longer a number."))
        elif recipe.sensitivity:
            caption(msg("Changing the classes ends the wish to catch cases. Choose it again afterwards."))
        elif recipe.costs or recipe.threshold or isinstance(recipe.class_weights, dict):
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


def _show_remarks(editor: ColumnEditor) -> None:
    """Point out a tiny bin, and missing values that tell something about the target."""
    if editor.is_target:
        return
    result = editor.result
    column = editor.result.model.features.index(editor.feature)
    if remark := tiny_bin_note(result.fit, column):
        if editor.spec.bins:
            warning(remark)
        else:
            caption(remark)
    if remark := informative_missing_note(result.fit, column):
        caption(remark)


def _shows_evidence() -> bool:
    return workspace().pages.choice(_EVIDENCE, False)


def _show_scores_of_all_columns(result: Run) -> None:
    """Fold away each column's gain, and the switch for the figures of credit scoring."""
    if not (expander := disclosure("every column", msg("Every column's gain"))):
        return
    with expander:
        scores = column_scores(result.fit, workspace().cache, _shows_evidence())
        table(scores.sort_values(scores.columns[-1], ascending=False).reset_index(names="column"))
        caption(msg("They are on the {rows}. Click a heading to sort.", rows=result.fit.rows_phrase))
        if len(result.model.classes) == 2:
            about = msg(
                "These are used in credit scoring. Each bin's table gets its weight of evidence. Information "
                "value takes a number without bins by its deciles."
            )
            label = msg("Also show information value and weight of evidence")
            remembered_widget(st.toggle, _EVIDENCE, label, False, help=about)


def _show_class_shares(editor: ColumnEditor) -> None:
    """Show a table of the classes in each bin, group or value. A number without bins has none."""
    result = editor.result
    feature = editor.feature
    if not feature.has_thresholds:
        counts = branch_counts(result.fit, result.table, feature)
        positive = result.model.positive if _shows_evidence() and not editor.is_target else None
        shares_table(counts_table(counts, feature, _VALUES_SHOWN, positive), result.model)


def _show_bins_or_groups(editor: ColumnEditor, is_compact: bool) -> None:
    """Show the editor of a number's bins or a category's groups, with its gain and remarks under it."""
    with st.container():
        if editor.kind.is_numeric:
            bins.show(editor, is_compact)
        else:
            groups.show(editor)
    with st.container():
        _show_gain(editor)
        _show_remarks(editor)
        trend.show_cost_or_offer(editor)


def show_compact(editor: ColumnEditor) -> None:
    """Show the column's editor for Explore: its bins or groups, with the rest folded away."""
    _show_bins_or_groups(editor, is_compact=True)
    with st.container():
        if editor.kind.is_numeric and not editor.is_target:
            offer_to_discretise("discretise", editor.result)
    if more := disclosure("more of the column", msg("Type, missing values and more")):
        with more:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                _show_type_and_reset(editor)
            trend.show(editor)
            missing.show(editor)
            if not editor.kind.is_numeric:
                order.show(editor)
            _show_class_shares(editor)
            labels.show(editor)
            copy_rule.show(editor)


def show_in_full(result: Run) -> None:
    """Show the menu of columns and all of the chosen one's editor, for Prepare."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        editor = choose(result)
        _show_type_and_reset(editor)
    _show_bins_or_groups(editor, is_compact=False)
    with st.container():
        offer_to_discretise("discretise", result)
        _show_class_shares(editor)
    with st.container():
        trend.show(editor)
    with st.container():
        missing.show(editor)
    with st.container():
        if not editor.kind.is_numeric:
            order.show(editor)
            groups.show_without_dragging(editor)
    labels.show(editor)
    copy_rule.show(editor)
    _show_scores_of_all_columns(result)
