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
from gainly.pages.components.mount import Gesture, mount
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import remembered_widget
from gainly.pages.sections.prepare import column

_WORDS = {"picture": msg("A map of two columns. The tree holds the same regions, for the keyboard.")}


def _axis_data(axis: MapAxis, points: Ints) -> dict[str, Any]:
    """Describe one axis for the map component, with the places of the rows that are drawn as `points`."""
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
    chosen = column.chosen_name(model)
    default_across = chosen if chosen in names else ranked[0]
    with st.container(horizontal=True):
        across = remembered_widget(st.selectbox, column.CHOSEN, msg("Across"), default_across, options=names)
        # A numeric target can go up too: over one column, a regression tree is a step function.
        candidates = [model.target.name, *ranked] if model.target.has_thresholds else ranked
        others = [name for name in candidates if name != across]
        up = remembered_widget(st.selectbox, "map up", msg("Up"), others[0], options=others)
    return across, up


def show(result: Run, selected: int, marked: Sequence[int], on_select: Callable[[int], object]) -> None:
    """Show the map, with the `selected` node and the `marked` leaves. `on_select` gets a clicked leaf."""
    model = result.model
    n_axes = len(model.features)
    if model.target.has_thresholds:
        n_axes += 1
    if n_axes < 2:
        caption(msg("A map needs two columns besides the target."))
        return
    across, up = _choose_columns(model)
    is_step_function = up == model.target.name
    conditions = conditions_at(model, selected)
    if is_step_function:
        regions = step_function(result.fit, result.table, across)
    else:
        regions = decision_map(result.fit, result.table, (across, up))
    step_heights = None
    if is_step_function and regions.up.numbers:
        step_heights = regions.up.numbers.place(regions.predicted[:, 0]).tolist()
    selection = None
    if selected:
        selection = [regions.across.span(conditions.get(across)), regions.up.span(conditions.get(up))]
    data = {
        "across": _axis_data(regions.across, regions.points),
        "up": _axis_data(regions.up, regions.points),
        "classes": result.fit.row_colour_numbers[regions.points].tolist(),
        "predicted": model.colour_positions(regions.predicted).tolist(),
        "steps": step_heights,
        "leaves": regions.leaves.tolist(),
        "marked": list(marked),
        "colours": colours_of(model),
        "selection": selection,
    }

    def on_gesture(gesture: Gesture) -> None:
        if gesture["leaf"] < len(model.tree):
            on_select(gesture["leaf"])

    mount("map", "regions", data, _WORDS, on_gesture)
    caption(regions.caption(len(result.fit.dataset.rows)))
