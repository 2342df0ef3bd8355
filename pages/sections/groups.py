"""Merge a category's values into groups: by dragging, in a table, or as suggested."""

from typing import Any

import pandas as pd
import streamlit as st

from gainly.core.preparing.features import Feature
from gainly.core.preparing.grouping import best_groups, free_name, merge_rare
from gainly.core.showing.mixes import Mix, value_mix
from gainly.core.showing.palette import class_colours, legend
from gainly.core.workbench.editing import regrouping
from gainly.pages.components.mount import mount
from gainly.pages.parts.session import bench
from gainly.pages.parts.text import caption
from gainly.pages.parts.widgets import action, changing, editing, remembered, taken
from gainly.pages.sections.column import with_keys

_MOST_CHIPS = 5_000


def _values(feature: Feature) -> tuple[Mix, dict[str, list[int]]]:
    """The class counts of each value, also of grouped ones that no training row has."""
    run = bench().run
    mix = value_mix(run.fit, run.table, feature)
    counts = dict(zip(mix.labels, mix.counts.tolist(), strict=True))
    return mix, counts | {
        own: [0] * len(run.learned.classes) for own in feature.group_of if own not in counts
    }


def _move(feature: Feature, moves: dict[str, str | None]) -> None:
    bench().change(regrouping(bench().recipe, feature.name, moves))


def _suggestions(feature: Feature, mix: Mix) -> None:
    with st.popover("Suggest groups", icon=":material/lightbulb:"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            count = remembered(st.number_input, "Number of groups", 3, min_value=2, max_value=100)
            changing(
                "Find the best",
                lambda: with_keys(feature, groups=best_groups(mix.labels, mix.counts, count), rest=None),
            )
        caption(
            "The groups with the highest gain: exact for two classes. With more, "
            "the values are ordered along the "
            "first principal component of their class shares, and that order is cut."
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            least = remembered(
                st.number_input,
                "Rare means fewer rows than",
                max(2, int(mix.counts.sum()) // 100),
                min_value=2,
            )
            rare = merge_rare(mix.labels, mix.counts, least)
            moves: dict[str, str | None] = {value: name for name, values in rare.items() for value in values}
            action(
                f"Merge {len(moves):,} rare values",
                lambda: _move(feature, moves),
                disabled=not moves,
                key="rare",
            )


def show(feature: Feature) -> None:
    classes, (mix, counts) = bench().run.learned.classes, _values(feature)
    groups = list(dict.fromkeys(feature.group_of.values()))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        editing(
            st.text_input,
            "Group everything else as",
            feature.rest or "",
            lambda name: with_keys(feature, rest=name.strip() or None),
            placeholder="Ungrouped values stay themselves",
            help="One group for all other values, also for those that training never saw.",
        )
        _suggestions(feature, mix)

    def on_gesture(gesture: dict[str, Any]) -> None:
        if gesture["column"] == feature.name:
            _move(feature, dict.fromkeys(gesture["values"], gesture["group"]))

    shown = [label for i, label in enumerate(counts) if i < _MOST_CHIPS or label in feature.group_of]
    data = {
        "column": feature.name,
        "values": [
            {"label": own, "counts": counts[own], "group": feature.group_of.get(own)} for own in shown
        ],
        "groups": groups,
        "rest": feature.rest,
        "unusedName": free_name(f"group {len(groups) + 1}", [*counts, *groups, feature.rest or ""]),
        "colours": class_colours(classes),
        "legend": legend(classes),
    }
    mount("chips", "groups", data, on_gesture)
    if len(shown) < len(counts):
        caption(f"The {len(counts) - len(shown):,} rarest values are only in the table below.")


def show_twins(feature: Feature) -> None:
    counts = _values(feature)[1]
    labels = list(counts)

    def on_edits(edits: dict[str, Any]) -> None:
        _move(
            feature, {labels[int(position)]: row["group"] for position, row in edits["edited_rows"].items()}
        )

    with st.expander("Group without dragging"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            picked: list[str] = remembered(st.multiselect, "Values", [], options=labels[:_MOST_CHIPS])
            name = remembered(
                st.text_input, "Their group", "", width=160, help="Leave it empty to ungroup them."
            )

            def move() -> None:
                _move(feature, dict.fromkeys(picked, bench().view.get("Their group", name)))
                bench().view.update({"Values": [], "Their group": ""})

            action("Move", move)
        groups = [feature.group_of.get(label, "") for label in labels]
        frame = pd.DataFrame({"value": labels, "rows": list(map(sum, counts.values())), "group": groups})
        st.data_editor(frame, disabled=["value", "rows"], hide_index=True, **taken("groups", on_edits))
