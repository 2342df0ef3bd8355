"""The tree, the panel beside it and the matrix. What is chosen in one is marked in the others."""

from functools import partial

import streamlit as st

from gainly.core.evaluation.scored import Predictions
from gainly.core.explain.marks import cells_filled_by, flipped_leaves, leaves_filling
from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.purposes import purpose_of
from gainly.core.render.lettering import text_width
from gainly.core.workbench.classroom.lessons import place_in_lesson
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.shown_tree import ShownTree
from gainly.pages.controls.text import escaped, showing_errors
from gainly.pages.controls.widgets import disclosure, sections
from gainly.pages.frame.page import panels
from gainly.pages.frame.presenting import presented_arrangement
from gainly.pages.sections.explore import map_panel
from gainly.pages.sections.prepare import column
from gainly.pages.sections.tree import node
from gainly.pages.server.session import workspace
from gainly.pages.views.matrix import choose_cell, chosen_cell, errors_view, matrix_view
from gainly.pages.views.rule import offer_to_join_leaves, show_expectation, show_rule, show_trade_off
from gainly.pages.views.segments import show_segment_rates
from gainly.pages.views.tree import Marks, marks_of_column, selected_node, tree_view, usual_look
from gainly.pages.views.weights import costs_and_weights, trade_off

_PANEL = "panel"  # the key in `PageState.choices` of the open side panel
_PANELS = {"column": msg("Column"), "node": msg("Node"), "map": msg("Map"), "costs": msg("Costs")}
_ROOM = (660, 550)  # width and height in pixels, until the browser reports its own
_CHART_PIXELS = 175
_LEVELS_PIXELS = 130
_RATES_PIXELS = 120
_WIDEST_NAME_BESIDE_TABS = 11.0  # in ems. With a wider one, the menu of columns has a line to itself.


def _offered_panels(model: FittedModel) -> dict[str, Message]:
    """The side panels that suit a tree. It opens on the first. For a rule, that takes the place of Costs."""
    without_costs = {key: name for key, name in _PANELS.items() if key != "costs"}
    if model.recipe.sensitivity:
        return {"rule": msg("Rule"), **without_costs}
    return without_costs if model.is_regression else _PANELS


def _open_panel(model: FittedModel) -> str:
    offered = _offered_panels(model)
    chosen = workspace().pages.choice(_PANEL, "")
    return chosen if chosen in offered else next(iter(offered))


def _select(model: FittedModel, chosen: int) -> None:
    """Select a node. A split opens its column; a leaf has none, so it opens the node panel."""
    current = workspace()
    current.update_table_state(selected=model.path_to(chosen))
    choose_cell(None)
    if not model.tree.stop[chosen]:
        current.pages.choices[column.CHOSEN] = model.split(chosen).feature.name
        if _open_panel(model) == "rule":
            current.pages.choices[_PANEL] = "column"
    elif _open_panel(model) in ("column", "rule"):
        current.pages.choices[_PANEL] = "node"


def _marks_of_cell(viewed: ShownTree) -> Marks | None:
    """Mark the leaves whose rows fill the chosen cell of the matrix. With no cell chosen, give None."""
    scored = viewed.scored
    model = viewed.model
    if not isinstance(scored, Predictions) or _shows_rates(model):
        return None
    cell = chosen_cell(scored)
    if cell is None:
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
            and not sample.read_setup  # It is no course's table.
            and (editor.name, editor.recipe.target) == (sample.column, sample.setup.recipe.target)
        ):
            st.info(escaped(sample.suggestion), icon=":material/lightbulb:")


def _show_side_panel(viewed: ShownTree, selected: int, cell_marks: Marks | None) -> None:
    """Show the chosen panel beside the tree. A model file has only the panel of the selected node."""
    result = viewed.run
    if result is None:
        show_rule(viewed.model)
        node.show_saved(viewed.model, selected)
        return
    offered = _offered_panels(viewed.model)
    has_long_names = max(map(text_width, result.table.columns)) > _WIDEST_NAME_BESIDE_TABS
    with st.container(key="panel-tabs", horizontal=not has_long_names, vertical_alignment="center"):
        panel = sections(_PANEL, msg("Panel"), offered)
        if panel == "column":
            editor = column.choose(result, label_visibility="collapsed", width="stretch")
    if panel == "column":
        _suggest_a_first_step(editor)
        column.show_compact(editor)
    elif panel == "node":
        node.show(result.fit, viewed.model, selected)
    elif panel == "rule":
        place_of_chart = st.container()
        show_rule(viewed.model)
        offer_to_join_leaves(viewed.model)
        show_expectation(result)
        with place_of_chart:  # It is filled last, since it can take seconds.
            show_trade_off(result, _LEVELS_PIXELS)
    elif panel == "costs" and isinstance(result.headline, Predictions):
        trade_off(result, result.headline, _CHART_PIXELS)
        if more := disclosure("costs and weights", msg("Costs of errors, and weights")):
            with more:
                costs_and_weights(result)
    else:
        marked = cell_marks.nodes if cell_marks else ()
        map_panel.show(result, selected, marked, partial(_select, viewed.model))


def _marks_of_panel(viewed: ShownTree) -> Marks | None:
    """Mark the nodes that test the chosen column or, beside the costs, the leaves that those have flipped."""
    if not viewed.run or presented_arrangement("explore") != "explore":
        return None
    model = viewed.model
    if _open_panel(model) == "costs":
        return Marks(flipped_leaves(model), msg("no longer its commonest class"))
    return None if _open_panel(model) == "rule" else marks_of_column(model, column.chosen_name(model))


def _shows_rates(model: FittedModel) -> bool:
    """Whether the segments' rates take the matrix's place. With costs or a threshold, they do not."""
    is_for_segments = purpose_of(model.recipe) == "segments" and model.positive is not None
    return is_for_segments and model.tree.target.is_majority_vote


def show(viewed: ShownTree) -> None:
    model = viewed.model
    scored = viewed.scored
    place = panels("explore")
    selected = selected_node(model)
    cell_marks = _marks_of_cell(viewed)
    marks = cell_marks or _marks_of_panel(viewed)
    with place.tree:
        # The root is selected by default, so it is drawn as selected only while the side panel explains it.
        shows_selection = selected or not viewed.run or workspace().pages.choices.get(_PANEL) == "node"
        look = usual_look(
            "explore",
            viewed,
            on_select=partial(_select, model),
            room=_ROOM,
            marks=marks,
            selected=selected if shows_selection else None,
        )
        tree_view(model, look)
    with place.matrix:
        if _shows_rates(model):
            show_segment_rates(viewed, _RATES_PIXELS)
        elif isinstance(scored, Predictions):
            filled = cells_filled_by(scored, model, selected) if selected and not cell_marks else ()
            matrix_view(scored, is_compact=True, filled=filled)
        elif scored:
            reaches_selected = model.tree.subtrees([selected])[scored.ends_in(model)] if selected else None
            errors_view(scored, _CHART_PIXELS, reaches_selected)
    with place.side, showing_errors():
        _show_side_panel(viewed, selected, cell_marks)
