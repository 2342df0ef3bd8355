"""The tree, the panel beside it and the matrix. What is chosen in one is marked in the others."""

from functools import partial

import streamlit as st

from gainly.core.evaluation.scored import Predictions
from gainly.core.explain.marks import cells_filled_by, flipped_leaves, leaves_filling
from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import FittedModel
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.lessons import place_in_lesson
from gainly.core.workbench.shown_tree import Viewed
from gainly.pages.controls.text import escaped, reporting
from gainly.pages.controls.widgets import disclosure, sections
from gainly.pages.frame.page import panels
from gainly.pages.sections.explore import map_panel
from gainly.pages.sections.prepare import column
from gainly.pages.sections.tree import node
from gainly.pages.server.session import workspace
from gainly.pages.views.matrix import choose_cell, chosen_cell, errors_view, matrix_view
from gainly.pages.views.tree import Marks, marks_of_column, selected_node, tree_view, usual_look
from gainly.pages.views.weights import costs_and_weights, trade_off

_PANEL = "panel"
_PANELS = {"column": msg("Column"), "node": msg("Node"), "map": msg("Map"), "costs": msg("Costs")}
_ROOM = (660, 550)
_CHART_PIXELS = 175


def _select(model: FittedModel, chosen: int) -> None:
    """Select a node. A split opens its column; a leaf has none, so it opens the node panel."""
    current = workspace()
    current.keep(selected=model.path_to(chosen))
    choose_cell(None)
    if not model.tree.stop[chosen]:
        current.pages.choices[column.CHOSEN] = model.split(chosen).feature.name
    elif current.pages.choice(_PANEL, "column") == "column":
        current.pages.choices[_PANEL] = "node"


def _marks_of_cell(viewed: Viewed) -> Marks | None:
    scored = viewed.scored
    model = viewed.model
    if not (isinstance(scored, Predictions) and (cell := chosen_cell(scored))):
        return None
    actual, predicted = (model.shown_class(scored.labels[k]) for k in cell)
    meaning = msg("takes {actual:q} rows predicted as {predicted:q}", actual=actual, predicted=predicted)
    return Marks(leaves_filling(scored, model, cell), meaning)


def _suggest_a_first_step(editor: ColumnEditor) -> None:
    """Show the sample's suggestion. It stays after an edit, or the editor would move under the pointer."""
    sample = None if place_in_lesson(workspace()) else workspace().sample
    with st.container(key="suggestion"):
        if (
            sample
            and not sample.given
            and (editor.name, editor.recipe.target) == (sample.column, sample.setup.recipe.target)
        ):
            st.info(escaped(sample.suggestion), icon=":material/lightbulb:")


def _side(viewed: Viewed, selected: int, in_cell: Marks | None) -> None:
    if (result := viewed.run) is None:
        node.show_saved(viewed.model, selected)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        panel = sections(
            _PANEL,
            msg("Panel"),
            {key: name for key, name in _PANELS.items() if key != "costs" or not viewed.model.is_regression},
        )
        if panel == "column":
            editor = column.choose(result, label_visibility="collapsed", width="stretch")
    if panel == "column":
        _suggest_a_first_step(editor)
        column.show_compact(editor)
    elif panel == "node":
        node.show(result.fit, viewed.model, selected)
    elif panel == "costs" and isinstance(result.headline, Predictions):
        trade_off(result, result.headline, _CHART_PIXELS)
        if more := disclosure("costs and weights", msg("Costs of errors, and weights")):
            with more:
                costs_and_weights(result)
    else:
        map_panel.show(result, selected, in_cell.nodes if in_cell else (), partial(_select, viewed.model))


def show(viewed: Viewed) -> None:
    model = viewed.model
    scored = viewed.scored
    place = panels("explore")
    selected = selected_node(model)
    in_cell = _marks_of_cell(viewed)
    marks = in_cell or (viewed.run and marks_of_column(model, column.chosen_name(model)))
    if (
        viewed.run
        and not in_cell
        and workspace().pages.choices.get(_PANEL) == "costs"
        and not model.is_regression
    ):
        marks = Marks(flipped_leaves(model), msg("no longer its commonest class"))
    with place.tree:
        is_shown = selected or not viewed.run or workspace().pages.choices.get(_PANEL) == "node"
        keys = {"room": _ROOM, "marks": marks, "selected": selected if is_shown else None}
        tree_view(model, usual_look("explore", viewed, on_select=partial(_select, model), **keys))
    with place.matrix:
        if isinstance(scored, Predictions):
            filled = cells_filled_by(scored, model, selected) if selected and not in_cell else ()
            matrix_view(scored, is_compact=True, filled=filled)
        elif scored:
            errors_view(
                scored,
                _CHART_PIXELS,
                model.tree.subtrees([selected])[scored.ends_in(model)] if selected else None,
            )
    with place.side, reporting():
        _side(viewed, selected, in_cell)
