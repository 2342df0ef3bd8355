"""Two columns as a map, with the tree's regions behind the rows."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from gainly.core.evaluation import metrics
from gainly.core.evaluation.run import Run
from gainly.core.explain.regions import MapAxis, decision_map
from gainly.core.explain.rules import conditions_at
from gainly.core.models.fitted import FittedModel
from gainly.core.render.palette import class_colours
from gainly.core.support.arrays import Ints
from gainly.core.support.messages import msg
from gainly.pages.components.mount import mount
from gainly.pages.parts.text import caption
from gainly.pages.parts.widgets import remembered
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
    """The column across is the one that is chosen everywhere."""
    names = [feature.name for feature in model.features]
    ranked = list(dict.fromkeys([*metrics.importance(model)["column"], *names]))
    usual = name if (name := column.chosen_name(model)) in names else ranked[0]
    with st.container(horizontal=True):
        across = remembered(st.selectbox, column.CHOSEN, msg("Across"), usual, options=names)
        others = [name for name in names if name != across]
        up = remembered(
            st.selectbox, "map up", msg("Up"), next(n for n in ranked if n != across), options=others
        )
    return across, up


def show(result: Run, selected: int, marked: Sequence[int], on_select: Callable[[int], object]) -> None:
    model = result.model
    if len(model.features) < 2:
        caption(msg("A map needs two columns besides the target."))
        return
    names = _choose_columns(model)
    found, conditions = decision_map(result.fit, result.table, names), conditions_at(model, selected)
    data = {
        "across": _axis(found.across, found.points),
        "up": _axis(found.up, found.points),
        "classes": result.fit.dataset.data.classes[found.points].tolist(),
        "predicted": found.predicted.tolist(),
        "leaves": found.leaves.tolist(),
        "marked": list(marked),
        "colours": class_colours(model.classes),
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
