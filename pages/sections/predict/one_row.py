"""Fill in one row, and see its path light up."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from gainly.core.explain.decision_path import check_cell, decision_path
from gainly.core.explain.trust.stability import about_a_row
from gainly.core.explain.unnamed_values import where_unnamed_values_go
from gainly.core.i18n.messages import as_is, msg
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.features import Feature
from gainly.core.reading.table import Table, as_categorical
from gainly.pages.controls.tables import shares_table
from gainly.pages.controls.text import caption, heading, say, showing_errors
from gainly.pages.controls.widgets import bound_widget
from gainly.pages.server.session import workspace
from gainly.pages.views.tree import Look, tree_view
from gainly.pages.views.trust import known_stability

_MOST_FIELDS = 16  # If the tree needs more columns, only those on the row's path get a field.
_MOST_FIELDS_ON_A_PATH = 4 * _MOST_FIELDS
_MOST_OPTIONS = 1_000  # in the menu of a category's values
_ROOM = (790, 420)  # width and height in pixels, until the browser reports its own


def _choose_example_row(features: Sequence[Feature], source: Table) -> dict[str, str]:
    """Let the visitor choose a row of the table to start from. Return its cells as text, by column."""
    pages = workspace().pages
    number = min(pages.choice("example", 1), source.n_rows)

    def restart(new: int) -> None:
        pages.choices["example"] = new
        pages.typed_row = {}

    bound_widget(
        st.number_input,
        "example",
        msg("Start from row"),
        number,
        restart,
        min_value=1,
        max_value=source.n_rows,
    )
    return {feature.name: feature.type.write(source, feature.name, number - 1) for feature in features}


def _show_field(
    model: FittedModel, feature: Feature, value: str, typed: dict[str, str], source: Table | None
) -> None:
    """Show a field for a number, or a menu for a category. A valid new value is written into `typed`."""

    def on_value(new: str | None) -> None:
        check_cell(model, feature, new or "")
        typed[feature.name] = new or ""

    key = f"field {feature.name}"
    label = as_is(feature.title)
    options: dict[str, Any] = {"placeholder": msg("unknown"), "label_visibility": "collapsed"}
    say(label)  # A widget's own label is Markdown, whose escapes would be read aloud.
    if feature.type.is_numeric:
        bound_widget(st.text_input, key, label, value, on_value, **options)
        return
    values = as_categorical(source.columns[feature.name]).labels if source else feature.raw_values
    offered = list(dict.fromkeys(values[:_MOST_OPTIONS]))
    if value and value not in offered:
        offered.append(value)
    bound_widget(
        st.selectbox,
        key,
        label,
        value or None,
        on_value,
        options=offered,
        accept_new_options=True,
        **options,
    )


def show(model: FittedModel, fit: TrainingResult | None) -> None:
    features = model.inputs
    source = workspace().run.table if fit else None
    typed = workspace().pages.typed_row
    left, right = st.columns([1, 3], gap="medium")
    form = left.container(key="row-form")
    example: dict[str, str] = {}
    if source:
        # Resampled trees also predict the row, and they may test columns that this tree does not.
        needed = model.inputs_of(model.features) if known_stability(workspace().run) else features
        with form:
            example = _choose_example_row(needed, source)
    cells = {feature.name: typed.get(feature.name, example.get(feature.name, "")) for feature in features}
    # If the row is refused, it has no path. The typed fields then stay, so that they can be corrected.
    asked = [feature for feature in features if feature.name in typed]
    with right, showing_errors():
        path = decision_path(model, cells)
        on_path = [
            model.split(node).feature for node in model.tree.lineage(path.end) if model.tree.branches[node]
        ]
        asked = model.inputs_of(on_path)
        heading(msg("Prediction: {label}", label=path.prediction))
        say(path.reason)
        if fit and (stability := known_stability(workspace().run)):
            caption(about_a_row(stability, model, example | typed))
        tree_view(model, Look("one-row", _ROOM, fit, lit=[*path.visited, path.end]))
        caption(where_unnamed_values_go(model))
        if not model.is_regression:
            shares = {str(k): [share] for k, share in enumerate(path.shares.tolist())}
            shares_table(pd.DataFrame(shares), model)
    with form:
        if len(features) > _MOST_FIELDS:
            caption(
                msg(
                    "The tree tests {count} columns. These are the ones on this row's path.",
                    count=len(features),
                )
            )
            distinct = {feature.name: feature for feature in asked}
            features = list(distinct.values())[:_MOST_FIELDS_ON_A_PATH]
        for feature in features:
            _show_field(model, feature, cells[feature.name], typed, source)
