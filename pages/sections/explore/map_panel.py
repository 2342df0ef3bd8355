"""Two columns as a map, with the tree's regions behind the rows."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from gainly.core.evaluation import diagnostics
from gainly.core.evaluation.run import Run
from gainly.core.explain.columns.decision_map import MapAxis, decision_map, step_function
from gainly.core.explain.rules import conditions_at
from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import FittedModel
from gainly.core.render.palette import colours_of
from gainly.core.support.arrays import Ints
from gainly.pages.components.mount import mount
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import remembered
from gainly.pages.sections.prepare import column

_WORDS = {"picture": msg("A map of two columns. The tree holds the same regions, for the keyboard.")}


def _axis(axis: MapAxis, points: Ints) -> dict[str, Any]:
    return {
        "borders": axis.borders.round(4).tolist(),
        "ticks": [(place, str(label)) for place, label in axis.ticks],
        "points": axis.places[points].round(3).tolist(),
        "isCategory": axis.numbers is None,
    }


def _choose_columns(model: FittedModel) -> tuple[str, str]:
    """Let the user choose the map's two columns. The one across is the column chosen on every page."""
    names = [feature.name for feature in model.features]
    ranked = list(dict.fromkeys([*diagnostics.importance(model)["column"], *names]))
    usual = name if (name := column.chosen_name(model)) in names else ranked[0]
    with st.container(horizontal=True):
        across = remembered(st.selectbox, column.CHOSEN, msg("Across"), usual, options=names)
        # Over one column, a regression tree is a step function.
        others = [
            name for name in (*[model.target.name] * model.target.has_thresholds, *ranked) if name != across
        ]
        up = remembered(st.selectbox, "map up", msg("Up"), others[0], options=others)
    return across, up


def show(result: Run, selected: int, marked: Sequence[int], on_select: Callable[[int], object]) -> None:
    model = result.model
    if len(model.features) + model.target.has_thresholds < 2:
        caption(msg("A map needs two columns besides the target."))
        return
    names = _choose_columns(model)
    is_steps = names[1] == model.target.name
    conditions = conditions_at(model, selected)
    found = (
        step_function(result.fit, result.table, names[0])
        if is_steps
        else decision_map(result.fit, result.table, names)
    )
    data = {
        "across": _axis(found.across, found.points),
        "up": _axis(found.up, found.points),
        "classes": result.fit.coloured_rows[found.points].tolist(),
        "predicted": model.colour_positions(found.predicted).tolist(),
        "steps": found.up.numbers.place(found.predicted[:, 0]).tolist()
        if is_steps and found.up.numbers
        else None,
        "leaves": found.leaves.tolist(),
        "marked": list(marked),
        "colours": colours_of(model),
        "selection": [found.across.span(conditions.get(names[0])), found.up.span(conditions.get(names[1]))]
        if selected
        else None,
    }
    mount(
        "map",
        "regions",
        data,
        _WORDS,
        lambda gesture: gesture["leaf"] < len(model.tree) and on_select(gesture["leaf"]),
    )
    caption(found.caption(len(result.fit.dataset.rows)))
