"""The sidebar's settings: the algorithm, its thresholds, pruning and testing.

The few that matter most are always in sight. The others are under More settings.
"""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any, cast

import streamlit as st

from gainly.core.evaluation.run import Run
from gainly.core.explain.unused_settings import active_settings_outside_sidebar, unused_setting_notes
from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.first_tree import (
    FIRST_TREE,
    asking_for_leaves,
    choosing_algorithm,
    lifting_first_limits,
)
from gainly.core.recipe.parameters import (
    PARAMETERS,
    TreeParams,
    choices_for,
    in_force,
    is_simplest,
    parameter_for,
    validation_of,
)
from gainly.core.recipe.purposes import purpose_of
from gainly.core.values.numbers import shown
from gainly.core.workbench.edits.discretising import numbers_without_bins
from gainly.core.workbench.edits.table import TASKS, can_be_regressed, holds_many_numbers, with_task
from gainly.core.workbench.edits.testing import (
    validated_by,
    validation_way,
    validation_ways,
)
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import (
    choice_options,
    disclosure,
    recipe_button,
    recipe_widget,
    setting,
)
from gainly.pages.frame.testing import (
    SEED_OPTIONS,
    group_by_menu,
    group_repeats_switch,
    hide_test_switch,
    method_controls,
    method_menu,
    metric_menu,
    share_slider,
)
from gainly.pages.server.session import workspace
from gainly.pages.views.discretising import offer_to_discretise
from gainly.pages.views.positive_class import choose_positive
from gainly.pages.views.purpose import show_settings_of_the_purpose

_MOST_ROWS_AS_PILLS = 60  # With more rows, the validation rows are chosen from a menu.
_MOST_ROWS_OFFERED = 5_000  # as validation rows
_TEXTBOOK_ALGORITHMS = {"id3": msg("Use ID3"), "c45-textbook": msg("Use C4.5")}
Remarks = Mapping[str, Message]  # why a setting had no effect, by its key


def _show_remark(remarks: Remarks, key: str) -> None:
    if key in remarks:
        caption(remarks[key])


def _parameter_control(key: str, params: TreeParams, remarks: Remarks) -> None:
    """Draw a parameter of the tree as a menu, a slider or a toggle, with any remark under it."""
    parameter = parameter_for(key, params)
    value = getattr(in_force(params), key)
    recipe_key = ("tree", key)

    def changes(new: Any) -> Changes:
        latest = workspace().recipe.tree
        if key == "algorithm":
            return choosing_algorithm(latest, new)
        if key == "max_leaves" and new != parameter.off:
            return asking_for_leaves(latest, new, workspace().run.model.tree.n_leaves)
        return {recipe_key: None if new == parameter.off else new}

    if parameter.choices:
        recipe_widget(
            st.selectbox,
            ".".join(recipe_key),
            parameter.label,
            value,
            changes,
            help=parameter.help,
            **choice_options(choices_for(key, params)),
        )
    elif parameter.stops:
        value = cast(float, parameter.off if value is None else value)
        stops: list[float] = sorted({*parameter.stops, value})  # A value from a recipe file is one more stop.
        labels = {stop: msg("off") if stop == parameter.off else shown(stop) for stop in stops}
        recipe_widget(
            st.select_slider,
            ".".join(recipe_key),
            parameter.label,
            value,
            changes,
            help=parameter.help,
            **choice_options(labels),
        )
    else:
        setting(st.toggle, recipe_key, parameter.label, value, help=parameter.help)
    _show_remark(remarks, key)


def _validation_controls(result: Run, remarks: Remarks) -> None:
    params = result.recipe.tree
    key = ("tree", "validation")
    about = msg("Training rows that the tree is not grown on. They show which splits to prune.")
    ways = choice_options(validation_ways(params))
    validation = validation_of(params)
    recipe_widget(
        st.selectbox,
        "validation",
        msg("Validation rows"),
        validation_way(params),
        validated_by,
        help=about,
        **ways,
    )
    if validation and validation.rows is None:
        share_slider(
            (*key, "share"),
            msg("Validation share"),
            validation.share,
            msg("This is a share of the training rows."),
        )
        setting(st.number_input, (*key, "seed"), msg("Validation seed"), validation.seed, **SEED_OPTIONS)
    elif validation and validation.rows is not None:
        training_numbers = (result.fit.dataset.rows[:_MOST_ROWS_OFFERED] + 1).tolist()
        numbers = sorted({*training_numbers, *validation.rows})
        widget = st.pills if len(numbers) <= _MOST_ROWS_AS_PILLS else st.multiselect
        options = {"selection_mode": "multi"} if widget == st.pills else {}
        label = msg("Rows to validate on")
        about = msg("The rows are numbered as on the Data page.")
        setting(widget, (*key, "rows"), label, list(validation.rows), options=numbers, help=about, **options)
    _show_remark(remarks, "validation")


def _task_control(result: Run) -> None:
    """Draw the choice between classification and regression."""
    recipe_widget(
        st.segmented_control,
        "task",
        msg("Predict it as"),
        result.recipe.task,
        lambda task: with_task(workspace().recipe, result.table, task),
        required=True,
        help=msg(
            "A regression tree predicts a number. As classes, many different numbers are cut into three."
        ),
        **choice_options(TASKS),
    )


def _parameters_in_sight(params: TreeParams, applicable: Collection[str]) -> list[str]:
    """Choose, in order, the keys of the `applicable` parameters that stand above More settings."""
    thresholds = [key for key in applicable if PARAMETERS[key].pruning and PARAMETERS[key].stops]
    prominent = ("algorithm", *ALGORITHMS[params.algorithm].prominent, "prune", *thresholds)
    keys = [key for key in prominent if key in applicable]
    if "objective" in applicable and params.objective == "log_loss":
        keys.append("objective")
    return keys


def _explain_algorithm(result: Run) -> None:
    """Say what a student's lecture would not: what Compact is, and what ID3 does here with numbers."""
    params = result.recipe.tree
    if params.algorithm == "compact":
        caption(msg("Compact is Gainly's own search for a small, accurate tree."))
        if "id3" in choices_for("algorithm", params):
            with st.container(key="textbook-algorithms", horizontal=True):
                for key, label in _TEXTBOOK_ALGORITHMS.items():
                    recipe_button(f"use {key}", label, partial(choosing_algorithm, params, key))
    elif params.algorithm == "id3" and numbers_without_bins(result):
        caption(msg("The textbook's ID3 needs numbers in bins. Here Gainly cuts them in two for it."))
        offer_to_discretise("discretise for id3", result)


def sidebar(result: Run) -> None:
    """Draw the settings that apply to the run's learner, and those of its test."""
    params = result.recipe.tree
    remarks = unused_setting_notes(result.fit)
    applicable = result.fit.learner.settings
    target = result.recipe.target
    if result.recipe.is_regression:
        can_choose_task = task_in_sight = True
    else:
        can_choose_task = workspace().cache.run(can_be_regressed, result.table, target)
        task_in_sight = can_choose_task and workspace().cache.run(holds_many_numbers, result.table, target)
    in_sight = _parameters_in_sight(params, applicable)
    validation_in_sight = in_force(params).prune == "reduced_error"
    with st.container():
        if task_in_sight:
            _task_control(result)
        show_settings_of_the_purpose(result)
        for key in in_sight:
            _parameter_control(key, params, remarks)
            if key == "algorithm":
                _explain_algorithm(result)
            if key == "max_leaves" and result.model.tree.stopped_short:
                recipe_button(
                    "all leaves", msg("Show the other splits"), partial(lifting_first_limits, params)
                )
        if validation_in_sight:
            _validation_controls(result, remarks)
    with st.container():
        method = method_menu(result)
        if method == "by_value":  # It means nothing without its settings.
            method_controls(result, method)
        purpose = purpose_of(result.recipe)
        metric_in_sight = purpose == "predict" and result.recipe.evaluate.metric != "accuracy"
        if metric_in_sight:
            metric_menu(result)
        if purpose == "catch":
            hide_test_switch()
    others = [key for key in applicable if key not in in_sight]
    defaults = in_force(FIRST_TREE if is_simplest(params) else params.only("algorithm"))
    changed = [key for key in others if getattr(in_force(params), key) != getattr(defaults, key)]
    if more := disclosure("more settings", msg("More settings")):
        with more:
            if can_choose_task and not task_in_sight:
                _task_control(result)
            if not result.recipe.is_regression:
                if not metric_in_sight and purpose != "catch":
                    metric_menu(result)
                if purpose == "predict":
                    choose_positive(result.model, "class of interest")
            if method != "by_value":
                method_controls(result, method)
            if purpose != "catch":
                hide_test_switch()
            group_by_menu(result)
            group_repeats_switch(result)
            for key in others:
                _parameter_control(key, params, remarks)
            if not validation_in_sight:
                _validation_controls(result, remarks)
    else:  # A setting that shapes the tree is never out of sight.
        for key in changed:
            _parameter_control(key, params, remarks)
        if validation_of(params) and not validation_in_sight:
            _validation_controls(result, remarks)
        if result.recipe.evaluate.group_by is not None:
            group_by_menu(result)
        if result.recipe.evaluate.group_repeats:
            group_repeats_switch(result)
    if elsewhere := active_settings_outside_sidebar(result.recipe):
        caption(msg("These also shape the tree: {settings}.", settings=elsewhere))
