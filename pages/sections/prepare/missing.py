"""A column's missing values: as a chip in its editor, and what is to be done with them."""

from typing import Any

import streamlit as st

from gainly.core.explain.columns.distributions import missing_counts, missing_note
from gainly.core.explain.unused_settings import unused_fill_note
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.labels import declared_missing_note
from gainly.core.workbench.edits.values import (
    FILL_METHODS,
    filling,
    keeping_missing,
    marker_options,
    marking_missing,
)
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import choice_options, recipe_widget
from gainly.pages.server.session import with_latest_recipe, workspace


def chip_data_and_words(editor: ColumnEditor) -> tuple[dict[str, Any], dict[str, Message]]:
    """Describe the chip for missing values, as data and words for the bins or the chips component."""
    result = editor.result
    is_kept = editor.spec.keep_missing
    counts = missing_counts(result.fit, editor.name)
    is_fixed = ALGORITHMS[editor.recipe.tree.algorithm].places_missing
    if is_fixed:
        about = msg("Each split names their branch.")
    elif is_kept:
        about = msg("They are a value of their own.")
    else:
        about = msg("They are shared among the branches. Click to keep them as a value.")
    data = None
    if counts.any():
        data = {"counts": counts.tolist(), "isKept": is_kept or is_fixed, "isFixed": is_fixed}
    return {"missing": data}, {"missing": msg("missing in training"), "aboutMissing": about}


def _current_way(editor: ColumnEditor) -> str:
    """Say what the recipe does with missing values: "keep", a key of `FILL_METHODS`, "value" or "none"."""
    spec = editor.spec
    if spec.keep_missing:
        return "keep"
    if spec.fill_with:
        return spec.fill_with
    return "none" if spec.fill is None else "value"


def _show_markers(editor: ColumnEditor) -> None:
    """Show the menu of the values that mean missing in this column. A derived column has no cells to mark."""
    if editor.name in editor.result.sheet.columns:
        labels = editor.feature.code_labels
        recipe_widget(
            st.multiselect,
            "markers",
            msg("Values that mean missing"),
            list(editor.spec.missing),
            lambda markers: marking_missing(with_latest_recipe(editor), markers),
            **choice_options(
                {
                    code: f"{code} = {labels[code]}" if code in labels else code
                    for code in marker_options(editor)
                }
            ),
            accept_new_options=True,
            placeholder=msg("Choose or type one, such as 99"),
            help=msg("They count as missing in this column alone, in new rows too."),
        )
        if note := declared_missing_note(editor):
            caption(note)


def show(editor: ColumnEditor) -> None:
    """Show the menu of what to do with the column's missing values, and the value that fills them."""
    spec = editor.spec
    result = editor.result
    ways = {"none": msg("Leave them missing")}
    if not editor.is_target:
        ways["keep"] = msg("Keep them as a value")
    ways |= {method: FILL_METHODS[method] for method in editor.kind.fills}
    ways["value"] = msg("Fill with a value")

    choices = workspace().pages.choices
    # While the field waits for a value to fill with, this choice holds the key of the column's settings.
    # Any change to those settings thus ends the wait.
    asking_key = f"asks for a fill of {editor.name}"

    def switch(way: str) -> Changes:
        """Give the changes for a way in the menu. Nothing is filled with a value until one is typed."""
        choices[asking_key] = spec.cache_key if way == "value" else None
        if way == "keep":
            return keeping_missing(with_latest_recipe(editor), True)
        if way == "value":
            return {}
        return filling(with_latest_recipe(editor), way if way in FILL_METHODS else None)

    def fill_with(text: str) -> Changes:
        changes = filling(with_latest_recipe(editor), value=text.strip() or None)
        choices[asking_key] = None
        return changes

    label = msg("Missing values")
    is_asking = choices.get(asking_key) == spec.cache_key
    way = "value" if is_asking else _current_way(editor)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        recipe_widget(st.selectbox, "fill", label, way, switch, **choice_options(ways))
        if way not in ("none", "keep"):
            fill = None if is_asking else editor.feature.fill
            value = editor.feature.notation.spelled(fill) if isinstance(fill, float) else fill or ""
            recipe_widget(
                st.text_input,
                "fill value",
                msg("Value"),
                value,
                fill_with,
                placeholder=msg("Type it, and press Enter"),
            )
    caption(
        sentences(missing_note(result.fit, result.table, editor.name), unused_fill_note(result, editor.name))
    )
    _show_markers(editor)
