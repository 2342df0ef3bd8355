"""A column's missing values: as a chip in its editor, and what is to be done with them."""

from typing import Any

import streamlit as st

from gainly.core.explain.columns.distributions import missing_counts, missing_note
from gainly.core.explain.unused_settings import idle_fill
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.values import FILL_METHODS, filling, keeping_missing
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import editing, worded
from gainly.pages.server.session import latest, workspace


def chip(editor: ColumnEditor) -> tuple[dict[str, Any], dict[str, Message]]:
    """The data and the words for an editor's component."""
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
    data = (
        {"counts": counts.tolist(), "isKept": is_kept or is_fixed, "isFixed": is_fixed}
        if counts.any()
        else None
    )
    return {"missing": data}, {"missing": msg("missing in training"), "aboutMissing": about}


def show(editor: ColumnEditor) -> None:
    spec = editor.spec
    result = editor.result
    ways = {
        "none": msg("Leave them missing"),
        **({} if editor.is_target else {"keep": msg("Keep them as a value")}),
        **{method: FILL_METHODS[method] for method in editor.kind.fills},
        "value": msg("Fill with a value"),
    }

    choices = workspace().pages.choices
    asks = f"asks for a fill of {editor.name}"

    def switch(way: str) -> Changes:
        """Nothing is filled with a value until one has been typed."""
        choices[asks] = spec.cache_key if way == "value" else None
        if way == "keep":
            return keeping_missing(latest(editor), True)
        return {} if way == "value" else filling(latest(editor), way if way in FILL_METHODS else None)

    def fill_with(text: str) -> Changes:
        changes = filling(latest(editor), value=text.strip() or None)
        choices[asks] = None
        return changes

    label = msg("Missing values")
    way = "keep" if spec.keep_missing else spec.fill_with or ("none" if spec.fill is None else "value")
    is_asking = choices.get(asks) == spec.cache_key
    way = "value" if is_asking else way
    with st.container(horizontal=True, vertical_alignment="bottom"):
        editing(st.selectbox, "fill", label, way, switch, **worded(ways))
        if way not in ("none", "keep"):
            fill = None if is_asking else editor.feature.fill
            value = editor.feature.notation.spelled(fill) if isinstance(fill, float) else fill or ""
            editing(
                st.text_input,
                "fill value",
                msg("Value"),
                value,
                fill_with,
                placeholder=msg("Type it, and press Enter"),
            )
    caption(sentences(missing_note(result.fit, result.table, editor.name), idle_fill(result, editor.name)))
