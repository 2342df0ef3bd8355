"""What every column has under Prepare: its type, its class mix, its fill, and a rule to pass on."""

import streamlit as st

from gainly.core.errors import counted
from gainly.core.preparing.changes import binning_the_target, rule_change
from gainly.core.preparing.features import Feature, effective_rule
from gainly.core.reading.cells import spell_value
from gainly.core.reading.table import is_missing
from gainly.core.recipe import rule_for
from gainly.core.showing.mixes import branch_mix, mix_table, root_scores
from gainly.core.workbench.editing import Changes, retyping, spreading
from gainly.pages.parts.session import bench
from gainly.pages.parts.tables import share_columns, table
from gainly.pages.parts.text import caption, warning
from gainly.pages.parts.widgets import changing, editing, remembered, worded

_CLASSES_SHOWN, _VALUES_SHOWN = 30, 1_000


def with_keys(feature: Feature, **keys: object) -> Changes:
    return rule_change(bench().recipe, feature.name, **keys)


def choose() -> Feature:
    run = bench().run
    learned, recipe = run.learned, run.recipe
    usual = learned.features[0 if len(learned.features) <= 100 else max(0, learned.tree.column[0])]
    names = {name: f"{name} (the target)" if name == recipe.target else name for name in learned.by_name}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        feature = learned.by_name[remembered(st.selectbox, "Column", usual.name, **worded(names))]
        is_target = feature is learned.target

        def retype(kind: str) -> Changes:
            if is_target and kind == "number":  # A target is a category, unless it is binned.
                return binning_the_target(feature.name)
            return retyping(bench().recipe, feature.name, kind)

        kinds = worded({"number": "Number", "category": "Category"})
        editing(st.segmented_control, "Type", feature.type, retype, required=True, **kinds)
        changing(
            "Reset",
            lambda: {("columns", feature.name): {} if recipe.other_columns and not is_target else None},
            disabled=not rule_for(recipe, feature.name).as_dict(),
            help="Forget this column's type, bins, groups and fill.",
        )
    return feature


def show_mix(feature: Feature) -> None:
    run = bench().run
    with st.container():
        if feature.note:
            warning(f"{feature.note[0].upper()}{feature.note[1:]}.")
        if feature is not run.learned.target:
            scores = root_scores(run.fit).loc[feature.name]
            where = " at its best threshold" if feature.has_thresholds else ""
            rows = counted(len(run.fit.dataset.rows), "training row")
            st.markdown(
                f"Gain **{scores['gain']:.4f}**, gain ratio **{scores['ratio']:.4f}**{where}, on {rows}."
            )
        if not feature.has_thresholds:
            classes = run.learned.classes[:_CLASSES_SHOWN]
            frame = mix_table(branch_mix(run.fit, run.table, feature), classes).head(_VALUES_SHOWN)
            config = {"label": "bin" if feature.type == "number" else "branch", **share_columns(classes)}
            table(frame, column_config=config, row_height=30)


def show_fill(feature: Feature) -> None:
    run = bench().run
    rule = effective_rule(run.recipe, feature.name, feature.type)
    ways = {"none": "Leave them missing", "mode": "Fill with the commonest value"}
    ways |= {"median": "Fill with the median"} if feature.type == "number" else {}
    ways |= {"value": "Fill with a value"}
    first = "0" if feature.type == "number" else "unknown"

    def switch(way: str) -> Changes:
        method = way if way in ("mode", "median") else None
        return with_keys(feature, fill=first if way == "value" else None, fill_with=method)

    missing = int(is_missing(run.table.columns[feature.name]).sum())
    way = rule.fill_with or ("none" if rule.fill is None else "value")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        editing(st.selectbox, f"Missing values ({missing:,})", way, switch, key="fill", **worded(ways))
        if way != "none":
            value = spell_value(feature.fill)
            editing(
                st.text_input,
                "Value",
                value,
                lambda new: with_keys(feature, fill=new.strip() or None, fill_with=None),
            )


def show_spreading(feature: Feature) -> None:
    learned = bench().run.learned
    alike = [own.name for own in learned.features if own.type == feature.type and own is not feature]
    if not alike or feature is learned.target:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "They get this column's bins or groups, and its fill."
        everything = f"All {counted(len(alike), f'other {feature.type} column')}"
        chosen: list[str] = remembered(
            st.multiselect, "Give this rule to", [], options=alike, placeholder=everything, help=about
        )
        everywhere = not chosen and feature.type == "number"
        changing("Apply", lambda: spreading(bench().recipe, feature.name, chosen or alike, everywhere))
    if bench().run.recipe.other_columns and feature.name not in bench().run.recipe.columns:
        caption("This column follows the rule for all columns. Editing it gives it a rule of its own.")
