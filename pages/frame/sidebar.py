"""The sidebar's settings: the algorithm, its thresholds, pruning and testing.

The few that matter most are always in sight. The others are under More settings.
"""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any, cast

import streamlit as st

from gainly.core.evaluation.metrics import METRICS
from gainly.core.evaluation.plan import method_of
from gainly.core.evaluation.run import Run
from gainly.core.explain.unused_settings import active_settings_outside_sidebar, unused_setting_notes
from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes, Key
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
from gainly.core.values.numbers import shown
from gainly.core.workbench.edits.table import TASKS, can_be_regressed, holds_many_numbers, with_task
from gainly.core.workbench.edits.testing import (
    choosing_test_method,
    date_columns,
    test_methods,
    validated_by,
    validation_way,
    validation_ways,
)
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import (
    bound_widget,
    choice_options,
    disclosure,
    recipe_button,
    recipe_widget,
    setting,
)
from gainly.pages.server.session import workspace
from gainly.pages.views.positive_class import choose_positive

_MOST_ROWS_AS_PILLS = 60  # With more rows, the validation rows are chosen from a menu.
_MOST_ROWS_OFFERED = 5_000  # as validation rows
_SHARES = [twentieths / 20 for twentieths in range(1, 19)]  # 5% to 90%
_SEED_OPTIONS = {"min_value": 0, "max_value": 2**32 - 1, "help": msg("Another seed draws other rows.")}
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


def _share_slider(key: Key, label: Message, share: float, help: Message) -> None:
    stops = {stop: f"{100 * stop:g}%" for stop in sorted({*_SHARES, share})}
    setting(st.select_slider, key, label, share, help=help, **choice_options(stops))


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
        _share_slider(
            (*key, "share"),
            msg("Validation share"),
            validation.share,
            msg("This is a share of the training rows."),
        )
        setting(st.number_input, (*key, "seed"), msg("Validation seed"), validation.seed, **_SEED_OPTIONS)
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


def _test_method_menu(result: Run) -> str | None:
    """Draw the menu of ways to test, and return the chosen one. With a test table, return None."""
    evaluate = result.recipe.evaluate
    n_rows = len(result.kept.rows)
    about = msg("The test score is measured on these rows.")
    if test := result.setup.test:
        about = msg("To hold rows out instead, remove the test table on the Data page.")
        bound_widget(
            st.selectbox,
            "test table",
            msg("Test on"),
            test.name,
            lambda _: None,
            options=[test.name],
            help=about,
        )
        return None
    method = method_of(evaluate, n_rows)
    changes = partial(choosing_test_method, evaluate, result.table, n_rows)
    return recipe_widget(
        st.selectbox,
        "test method",
        msg("Test on"),
        method,
        changes,
        help=about,
        **choice_options(test_methods(result.table, n_rows, method)),
    )


def _test_method_controls(result: Run, method: str | None) -> None:
    """Draw the settings of one way to test. A `method` of None stands for a test table."""
    evaluate = result.recipe.evaluate

    def count_input(key: str, label: Message, least: int, help: Message) -> None:
        setting(st.number_input, ("evaluate", key), label, getattr(evaluate, key), min_value=least, help=help)

    if method == "holdout":
        _share_slider(
            ("evaluate", "share"),
            msg("Share held out"),
            evaluate.share,
            msg("Each class gives this share of its rows."),
        )
    elif method == "latest_rows":
        names = list(dict.fromkeys([*date_columns(result.table), evaluate.by]))
        setting(st.selectbox, ("evaluate", "by"), msg("Latest by"), evaluate.by, options=names)
        _share_slider(
            ("evaluate", "share"),
            msg("Share held out"),
            evaluate.share,
            msg("Rows of one date stay together."),
        )
    elif method == "first_rows":
        count_input("rows", msg("Rows to train on"), 1, msg("The rows after them are the test."))
    elif method == "cross_validation":
        count_input("folds", msg("Folds"), 2, msg("Each fold is tested by a tree grown on the others."))
        count_input("repeats", msg("Repeats"), 1, msg("Each repeat deals the folds anew."))
    elif method is None:
        about = msg("A test row that equals a training row is not scored.")
        setting(
            st.toggle,
            ("evaluate", "drop_repeats"),
            msg("Leave out repeats"),
            evaluate.drop_repeats,
            help=about,
        )
    if method in ("holdout", "cross_validation"):
        setting(st.number_input, ("evaluate", "seed"), msg("Seed"), evaluate.seed, **_SEED_OPTIONS)


def _metric_menu(result: Run) -> None:
    metric = result.recipe.evaluate.metric
    titles = choice_options({key: entry.title for key, entry in METRICS.items()})
    setting(
        st.selectbox,
        ("evaluate", "metric"),
        msg("Evaluation metric"),
        metric,
        help=METRICS[metric].meaning,
        **titles,
    )


def _group_by_menu(result: Run) -> None:
    """Draw the menu for the column whose rows stay together, in training or in the test."""
    recipe = result.recipe
    none = ("none",)  # The option for no grouping. No column's name equals a tuple.
    features = [feature.name for feature in result.model.features]
    names: dict[object, Message | str] = {none: msg("None")}
    for name in result.table.columns:
        is_only_feature = features == [name]
        if name not in (recipe.target, recipe.weight) and not is_only_feature:
            names[name] = name
    recipe_widget(
        st.selectbox,
        "group by",
        msg("Group rows by"),
        none if recipe.evaluate.group_by is None else recipe.evaluate.group_by,
        lambda name: {("evaluate", "group_by"): None if name == none else name},
        help=msg(
            "If a customer has several rows, choose the customer's column. All their rows are then trained "
            "on, or all tested, and the tree does not see that column."
        ),
        **choice_options(names),
    )


def _group_repeats_switch(result: Run) -> None:
    setting(
        st.toggle,
        ("evaluate", "group_repeats"),
        msg("Keep equal rows together"),
        result.recipe.evaluate.group_repeats,
        help=msg("Rows that are equal in every column that the tree sees are all trained on, or all tested."),
    )


def _parameters_in_sight(params: TreeParams, applicable: Collection[str]) -> list[str]:
    """Choose, in order, the keys of the `applicable` parameters that stand above More settings."""
    thresholds = [key for key in applicable if PARAMETERS[key].pruning and PARAMETERS[key].stops]
    prominent = ("algorithm", *ALGORITHMS[params.algorithm].prominent, "prune", *thresholds)
    keys = [key for key in prominent if key in applicable]
    if "objective" in applicable and params.objective == "log_loss":
        keys.append("objective")
    return keys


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
        for key in in_sight:
            _parameter_control(key, params, remarks)
            if key == "max_leaves" and result.model.tree.stopped_short:
                recipe_button(
                    "all leaves", msg("Show the other splits"), partial(lifting_first_limits, params)
                )
        if validation_in_sight:
            _validation_controls(result, remarks)
    with st.container():
        method = _test_method_menu(result)
        metric_in_sight = result.recipe.evaluate.metric != "accuracy"
        if metric_in_sight:
            _metric_menu(result)
    others = [key for key in applicable if key not in in_sight]
    defaults = in_force(FIRST_TREE if is_simplest(params) else params.only("algorithm"))
    changed = [key for key in others if getattr(in_force(params), key) != getattr(defaults, key)]
    if more := disclosure("more settings", msg("More settings")):
        with more:
            if can_choose_task and not task_in_sight:
                _task_control(result)
            if not result.recipe.is_regression:
                if not metric_in_sight:
                    _metric_menu(result)
                choose_positive(result.model, "class of interest")
            _test_method_controls(result, method)
            _group_by_menu(result)
            _group_repeats_switch(result)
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
            _group_by_menu(result)
        if result.recipe.evaluate.group_repeats:
            _group_repeats_switch(result)
    if elsewhere := active_settings_outside_sidebar(result.recipe):
        caption(msg("These also shape the tree: {settings}.", settings=elsewhere))
