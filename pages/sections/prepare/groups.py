"""Merge a category's values into groups: by dragging, in a table, or as suggested."""

import pandas as pd
import streamlit as st

from gainly.core.explain.columns.distributions import ClassCounts, value_counts
from gainly.core.i18n.messages import msg
from gainly.core.learners.chaid.suggesting import merged_groups
from gainly.core.preparing.grouping import best_groups
from gainly.core.recipe.fields import Changes
from gainly.core.render.palette import colours_of
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.groups import (
    group_of,
    groups_of,
    merging_rare,
    moving_to_group,
    moving_to_member,
    naming_the_rest,
    renaming_group,
    with_groups,
)
from gainly.core.workbench.edits.values import keeping_missing
from gainly.pages.components.mount import Gesture, mount
from gainly.pages.controls.refusals import show_refusal
from gainly.pages.controls.tables import Edits, editable_table
from gainly.pages.controls.text import caption, escaped
from gainly.pages.controls.widgets import action, disclosure, recipe_button, recipe_widget, remembered_widget
from gainly.pages.sections.prepare import missing
from gainly.pages.server.session import with_latest_recipe, workspace
from gainly.pages.views.editors import CHIP_WORDS

_MOST_CHIPS = 5_000  # A chip is a value that can be dragged. Grouped values get one even beyond this.


def _values_and_groups(editor: ColumnEditor) -> tuple[ClassCounts, dict[str, list[int]], dict[str, str]]:
    """Give the class counts of the training rows' values, those counts by value, and each value's group.

    The counts by value also list grouped values that no training row has, with zeros.
    """
    result = editor.result
    class_counts = value_counts(result.fit, result.table, editor.feature)
    counts = dict(zip(class_counts.labels, class_counts.counts.round(2).tolist(), strict=True))
    group_by_value = {value: name for name, values in groups_of(editor).items() for value in values}
    for value in group_by_value:
        if value not in counts:
            counts[value] = [0] * len(result.model.colour_feature.values)
    return class_counts, counts, group_by_value


def _offer_suggestions(editor: ColumnEditor, class_counts: ClassCounts) -> None:
    """Show the popover that finds the best groups, or merges the alike or the rare values."""

    # The callbacks read the two fields anew, since a number typed just before the click arrives with it.
    def find_best() -> Changes:
        return with_groups(
            with_latest_recipe(editor),
            best_groups(
                class_counts.labels,
                class_counts.for_grouping,
                workspace().pages.choice("group count", n_groups),
                editor.result.fit.dataset.outcomes.is_regression,
                bool(editor.settled_spec.order),
            ),
        )

    def merge_alike() -> Changes:
        groups = merged_groups(editor.result.fit, editor.result.table, editor.name)
        return with_groups(with_latest_recipe(editor), groups)

    def merge_rare() -> Changes:
        return merging_rare(
            with_latest_recipe(editor), class_counts, workspace().pages.choice("rare rows", rare_below)
        )

    can_merge_rare = not editor.settled_spec.order
    if editor.is_target and not can_merge_rare:
        return
    with st.popover(escaped(msg("Suggest groups")), icon=":material/lightbulb:"):
        if not editor.is_target:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                n_groups = remembered_widget(
                    st.number_input, "group count", msg("Number of groups"), 3, min_value=2, max_value=100
                )
                recipe_button("best groups", msg("Find the best"), find_best)
            caption(
                msg(
                    "These groups replace the present ones. They have the highest gain for a number or two "
                    "classes, and nearly the highest for more."
                )
            )
            recipe_button("merge alike", msg("Merge the alike values"), merge_alike)
            caption(
                msg(
                    "These groups also replace the present ones. As in CHAID, values are merged until the "
                    "groups differ significantly, or two are left."
                )
            )
        if can_merge_rare:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                default_rare_below = max(2, int(class_counts.counts.sum()) // 100)  # 1% of the rows
                rare_below = remembered_widget(
                    st.number_input,
                    "rare rows",
                    msg("Rare means fewer rows than"),
                    default_rare_below,
                    min_value=2,
                )
                recipe_button("merge rare", msg("Merge the rare values"), merge_rare)


def _changes_for_gesture(editor: ColumnEditor, gesture: Gesture) -> Changes:
    """Turn a gesture in the chips into changes of the recipe. It names a group by one `member`."""
    match gesture["kind"]:
        case "rename":
            return renaming_group(editor, group_of(editor, gesture["member"]) or "", gesture["name"])
        case "missing":
            return keeping_missing(editor, gesture["keeps"])
        case "loose":
            return moving_to_group(editor, gesture["values"], None)
    return moving_to_member(editor, gesture["values"], gesture["member"])


def show(editor: ColumnEditor) -> None:
    """Show the category's values as chips that can be dragged into groups."""
    class_counts, counts, group_by_value = _values_and_groups(editor)
    rest = editor.spec.rest

    def on_gesture(gesture: Gesture) -> None:
        with workspace().trying("chips"):
            if gesture["column"] == editor.name:
                workspace().change(_changes_for_gesture(with_latest_recipe(editor), gesture))

    chips = [label for i, label in enumerate(counts) if i < _MOST_CHIPS or label in group_by_value]
    if editor.settled_spec.order:  # The groups then follow the order of their values.
        group_names = list(
            dict.fromkeys(group_by_value[label] for label in counts if label in group_by_value)
        )
    else:
        group_names = list(groups_of(editor))
    data = {
        "column": editor.name,
        "values": [
            {"label": label, "counts": counts[label], "group": group_by_value.get(label)} for label in chips
        ],
        "groups": group_names,
        "rest": rest,
        "colours": colours_of(editor.result.model),
    }
    with st.container():
        show_refusal("chips")
    rest_words = {"loose": msg("Everything else: {name}", name=rest)} if rest else {}
    chip_data, chip_words = missing.chip_data_and_words(editor)
    mount("chips", "groups", data | chip_data, CHIP_WORDS | chip_words | rest_words, on_gesture)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        recipe_widget(
            st.text_input,
            "rest",
            msg("Group everything else as"),
            rest or "",
            lambda name: naming_the_rest(with_latest_recipe(editor), name),
            placeholder=msg("No group"),
            help=msg("This group takes all other values, also those that training never saw."),
        )
        _offer_suggestions(editor, class_counts)
    if len(chips) < len(counts):
        caption(
            msg(
                "Only the {count} commonest values are chips. The table under Prepare has all.",
                count=len(chips),
            )
        )


def show_without_dragging(editor: ColumnEditor) -> None:
    """Show a menu and a table that group the values without a mouse."""
    expander = disclosure("group table", msg("Group without dragging"))
    if not expander:
        return
    _, counts, group_by_value = _values_and_groups(editor)
    choices = workspace().pages.choices
    labels = list(counts)

    def move() -> None:
        picked: list[str] = workspace().pages.choice("picked values", [])
        values = [value for value in picked if value in counts]
        group = workspace().pages.choice("picked group", "")
        workspace().change(moving_to_group(with_latest_recipe(editor), values, group))
        choices.update({"picked values": [], "picked group": ""})

    def on_edits(edits: Edits) -> None:
        for name in dict.fromkeys(edits.values()):
            values = [labels[position] for (position, _), group in edits.items() if group == name]
            workspace().change(moving_to_group(with_latest_recipe(editor), values, name))

    with expander:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            remembered_widget(
                st.multiselect, "picked values", msg("Values"), [], options=labels[:_MOST_CHIPS]
            )
            about = msg("Leave it empty to ungroup them.")
            remembered_widget(st.text_input, "picked group", msg("Their group"), "", width=160, help=about)
            action("move", msg("Move"), move)
        names = [group_by_value.get(label, "") for label in labels]
        frame = pd.DataFrame(
            {"value": labels, "rows": [round(sum(by_class)) for by_class in counts.values()], "group": names}
        )
        # Each column has a table of its own, so that an edit cannot reach another's values.
        editable_table(f"groups of {editor.name}", frame, ["group"], on_edits)
