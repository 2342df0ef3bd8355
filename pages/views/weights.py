"""What rows and errors count for: the weight column, class weights, costs and the threshold."""

from functools import partial

import pandas as pd
import streamlit as st

from gainly.core.evaluation import diagnostics
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.scored import Predictions
from gainly.core.explain.marks import flipped_leaves
from gainly.core.i18n.messages import Message, msg, plural, sentences
from gainly.core.models.fitted import FittedModel
from gainly.core.models.targets import cost_matrix
from gainly.core.reading.column_types import natural_order
from gainly.core.recipe.fields import Changes
from gainly.core.render import charts
from gainly.core.render.palette import class_colours
from gainly.core.values.numbers import spelled
from gainly.core.workbench.edits.weights import (
    CLASS_WEIGHTINGS,
    class_weighting,
    weighing_by,
    weighing_classes,
    weight_columns,
    with_cost,
    with_factor,
    with_threshold,
)
from gainly.pages.controls.tables import Edits, chart, editable_table
from gainly.pages.controls.text import caption, say
from gainly.pages.controls.widgets import choice_options, recipe_widget, setting
from gainly.pages.server.session import workspace

_NO_COLUMN = ("none",)  # The menu's option for no column. As a tuple, it equals no column's name.
_OFF = -1.0  # the slider's stop for no threshold
_THRESHOLDS = [percent / 100 for percent in range(1, 100)]
_MOST_CLASSES = 40  # in the tables of costs and class weights


def weight_controls(result: Run) -> None:
    """Show the menu for the weight column and, once one is chosen, how its weights are to be taken."""
    recipe = result.recipe
    columns: dict[object, Message | str] = {_NO_COLUMN: msg("None: each row counts once")}
    columns |= {name: name for name in weight_columns(recipe, result.table)}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        recipe_widget(
            st.selectbox,
            "weight column",
            msg("Weight column"),
            _NO_COLUMN if recipe.weight is None else recipe.weight,
            lambda name: weighing_by(workspace().recipe, None if name == _NO_COLUMN else name),
            help=msg("A row of weight 3 counts as three rows, in the tree and in its scores."),
            **choice_options(columns),
        )
        if recipe.weight is not None:
            about = msg("Survey weights need this, or the table would seem far larger than it is.")
            setting(
                st.toggle, ("scale_weights",), msg("Scale to a mean of 1"), recipe.scale_weights, help=about
            )
            about = msg(
                "Switch this on if a weight of 3 stands for three observations. "
                "Otherwise intervals and tests go by the effective number of rows."
            )
            setting(
                st.toggle,
                ("weights_are_counts",),
                msg("Weights are counts"),
                recipe.weights_are_counts,
                help=about,
            )


def _listed_classes(model: FittedModel) -> list[int]:
    """Give the positions of the classes that get a row in a table, in natural order."""
    return natural_order(model.classes)[:_MOST_CLASSES]


def _class_weight_controls(result: Run) -> None:
    """Show the menu of class weights and, if they are set by hand, a table of each class's factor."""
    recipe = result.recipe
    model = result.model
    about = msg(
        "They multiply the rows' weights in training, but not in the scores. "
        "Balanced makes all classes weigh the same."
    )
    changes = partial(weighing_classes, classes=model.classes)
    recipe_widget(
        st.selectbox,
        "class weights",
        msg("Class weights"),
        class_weighting(recipe),
        changes,
        help=about,
        **choice_options(CLASS_WEIGHTINGS),
    )
    factors = recipe.class_weights
    if not isinstance(factors, dict):
        return
    labels = [model.classes[k] for k in _listed_classes(model)]

    def on_edits(edits: Edits) -> None:
        for (position, _), text in edits.items():
            workspace().change(with_factor(labels[position], text))

    frame = pd.DataFrame(
        {
            "class": [str(model.shown_class(label)) for label in labels],
            "factor": [spelled(factors.get(label, 1)) for label in labels],
        }
    )
    editable_table("class factors", frame, ["factor"], on_edits)


def _cost_table(result: Run) -> None:
    """Show the editable table of costs, with a row for each actual class and a column for each prediction."""
    model = result.model
    order = _listed_classes(result.model)
    matrix = cost_matrix(result.recipe.costs, model.target)
    names = {k: model.shown_class(model.classes[k]) for k in order}

    def on_edits(edits: Edits) -> None:
        for (position, column), text in edits.items():
            actual = model.classes[order[position]]
            predicted = model.classes[int(column)]
            workspace().change(with_cost(workspace().recipe, actual, predicted, text))

    say(msg("What does each prediction cost? Double-click a figure to change it."))
    costs = {str(k): list(map(spelled, matrix[order, k])) for k in order}
    headings = {
        "class": str(msg("actual")),
        **{str(k): str(msg("predicted {label}", label=names[k])) for k in order},
    }
    editable_table(
        "costs",
        pd.DataFrame({"class": list(map(str, names.values())), **costs}),
        list(costs),
        on_edits,
        headings,
    )
    if result.recipe.costs and model.tree.target.threshold:
        caption(
            msg(
                "The probability threshold decides the predictions. These costs still add up to the total "
                "cost."
            )
        )


def _threshold_controls(scored: Predictions) -> int:
    """Show the probability threshold's controls, and return the position of the class that it is for."""
    model = scored.model
    threshold = scored.model.recipe.threshold
    names = {model.classes[k]: model.shown_class(model.classes[k]) for k in natural_order(model.classes)}
    position = model.target.position_of(threshold.label) if threshold else None
    if position is None:
        position = diagnostics.class_of_interest(model)
    label = model.classes[position]
    current_stop = threshold.at if threshold else _OFF

    def choose_class(new: str) -> Changes:
        return {("positive",): new} | with_threshold(new, threshold.at if threshold else None)

    stops = {
        stop: msg("off") if stop == _OFF else f"{100 * stop:g}%"
        for stop in sorted({_OFF, current_stop, *_THRESHOLDS})
    }
    about = msg(
        "A leaf predicts the class once at least this share of its rows have it. "
        "A lower threshold finds more, with more false alarms."
    )
    with st.container(horizontal=True):
        recipe_widget(
            st.selectbox,
            "threshold class",
            msg("Class"),
            label,
            choose_class,
            width=130,
            **choice_options(names),
        )
        recipe_widget(
            st.select_slider,
            "threshold",
            msg("Probability threshold"),
            current_stop,
            lambda new: with_threshold(label, None if new == _OFF else new),
            help=about,
            **choice_options(stops),
        )
    return model.classes.index(label)


def trade_off(result: Run, scored: Predictions, chart_height: int) -> None:
    """Show the threshold's controls, and the tree as a dot on the ROC and precision-recall curves."""
    class_position = _threshold_controls(scored)
    model = scored.model
    curves = diagnostics.curves_by_class(scored, [class_position])
    tree_rates = diagnostics.rates(scored, class_position)
    names = [model.shown_class(name) for name in scored.classes]
    colours = class_colours(scored.classes)
    if curves:
        with st.container(horizontal=True, wrap=False):
            chart(charts.roc(curves, names, colours, tree_rates, chart_height), "threshold roc")
            chart(
                charts.precision_recall(curves, names, colours, tree_rates, chart_height),
                "threshold precision",
            )
    flipped = plural(
        "{count} leaf no longer predicts its commonest class.",
        "{count} leaves no longer predict their commonest class.",
        len(flipped_leaves(model)),
    )
    can_flip = result.recipe.costs or result.recipe.threshold
    caption(
        sentences(msg("The dot is this tree, on {rows}.", rows=scored.source), flipped if can_flip else None)
    )


def costs_and_weights(result: Run) -> None:
    with st.container():
        _cost_table(result)
    with st.container():
        _class_weight_controls(result)
    weight_controls(result)
