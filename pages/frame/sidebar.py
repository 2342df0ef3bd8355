"""The algorithm, its thresholds, pruning and testing. The few that matter most are in sight."""

from collections.abc import Mapping
from functools import partial
from typing import cast

import streamlit as st

from gainly.core.evaluation.metrics import METRICS
from gainly.core.evaluation.plan import method_of
from gainly.core.evaluation.run import Run
from gainly.core.explain.unused_settings import idle_parameters, set_elsewhere
from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Key
from gainly.core.recipe.parameters import (
    PARAMETERS,
    TreeParams,
    choices_for,
    in_force,
    parameter_for,
    validation_of,
)
from gainly.core.values.numbers import shown
from gainly.core.workbench.edits.table import TASKS, can_be_regressed, holds_many_numbers, with_task
from gainly.core.workbench.edits.testing import (
    date_columns,
    scoring_by,
    test_methods,
    validated_by,
    validation_way,
    validation_ways,
)
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import bound, disclosure, editing, setting, worded
from gainly.pages.server.session import workspace
from gainly.pages.views.positive_class import choose_positive

_ROWS_TO_CLICK = 60
_ROWS_TO_PICK = 5_000
_SHARES = [twentieths / 20 for twentieths in range(1, 19)]
_SEEDS = {"min_value": 0, "max_value": 2**32 - 1, "help": msg("Another seed draws other rows.")}
Remarks = Mapping[str, Message]


def _remark(remarks: Remarks, key: str) -> None:
    if key in remarks:
        caption(remarks[key])


def _parameter(key: str, params: TreeParams, remarks: Remarks) -> None:
    parameter = parameter_for(key, params)
    value = getattr(in_force(params), key)
    place = ("tree", key)
    if parameter.choices:
        setting(
            st.selectbox,
            place,
            parameter.label,
            value,
            help=parameter.help,
            **worded(choices_for(key, params)),
        )
    elif parameter.stops:
        value = cast(float, parameter.off if value is None else value)
        stops: list[float] = sorted({*parameter.stops, value})  # A value from a recipe file is one more stop.
        editing(
            st.select_slider,
            ".".join(place),
            parameter.label,
            value,
            lambda new: {place: None if new == parameter.off else new},
            help=parameter.help,
            **worded({stop: msg("off") if stop == parameter.off else shown(stop) for stop in stops}),
        )
    else:
        setting(st.toggle, place, parameter.label, value, help=parameter.help)
    _remark(remarks, key)


def _share(key: Key, label: Message, share: float, help: Message) -> None:
    stops = {stop: f"{100 * stop:g}%" for stop in sorted({*_SHARES, share})}
    setting(st.select_slider, key, label, share, help=help, **worded(stops))


def _validation(result: Run, remarks: Remarks) -> None:
    params = result.recipe.tree
    key = ("tree", "validation")
    about = msg("Training rows that the tree is not grown on. They show which splits to prune.")
    ways = worded(validation_ways(params))
    validation = validation_of(params)
    editing(
        st.selectbox,
        "validation",
        msg("Validation rows"),
        validation_way(params),
        validated_by,
        help=about,
        **ways,
    )
    if validation and validation.rows is None:
        _share(
            (*key, "share"),
            msg("Validation share"),
            validation.share,
            msg("This is a share of the training rows."),
        )
        setting(st.number_input, (*key, "seed"), msg("Validation seed"), validation.seed, **_SEEDS)
    elif validation and validation.rows is not None:
        numbers = sorted({*(result.fit.dataset.rows[:_ROWS_TO_PICK] + 1).tolist(), *validation.rows})
        widget = st.pills if len(numbers) <= _ROWS_TO_CLICK else st.multiselect
        options = {"selection_mode": "multi"} if widget == st.pills else {}
        label = msg("Rows to validate on")
        about = msg("The rows are numbered as on the Data page.")
        setting(widget, (*key, "rows"), label, list(validation.rows), options=numbers, help=about, **options)
    _remark(remarks, "validation")


def _task(result: Run) -> None:
    editing(
        st.segmented_control,
        "task",
        msg("Predict it as"),
        result.recipe.task,
        lambda task: with_task(workspace().recipe, result.table, task),
        required=True,
        help=msg(
            "A regression tree predicts a number. As classes, many different numbers are cut into three."
        ),
        **worded(TASKS),
    )


def _test_method(result: Run) -> str | None:
    evaluate = result.recipe.evaluate
    n_rows = len(result.kept.rows)
    about = msg("The test score is measured on these rows.")
    if test := result.setup.test:
        about = msg("To hold rows out instead, remove the test table on the Data page.")
        bound(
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
    changes = partial(scoring_by, evaluate, result.table, n_rows)
    return editing(
        st.selectbox,
        "test method",
        msg("Test on"),
        method,
        changes,
        help=about,
        **worded(test_methods(result.table, n_rows, method)),
    )


def _test_details(result: Run, method: str | None) -> None:
    evaluate = result.recipe.evaluate

    def count(key: str, label: Message, least: int, help: Message) -> None:
        setting(st.number_input, ("evaluate", key), label, getattr(evaluate, key), min_value=least, help=help)

    if method == "holdout":
        _share(
            ("evaluate", "share"),
            msg("Share held out"),
            evaluate.share,
            msg("Each class gives this share of its rows."),
        )
    elif method == "latest_rows":
        names = list(dict.fromkeys([*date_columns(result.table), evaluate.by]))
        setting(st.selectbox, ("evaluate", "by"), msg("Latest by"), evaluate.by, options=names)
        _share(
            ("evaluate", "share"),
            msg("Share held out"),
            evaluate.share,
            msg("Rows of one date stay together."),
        )
    elif method == "first_rows":
        count("rows", msg("Rows to train on"), 1, msg("The rows after them are the test."))
    elif method == "cross_validation":
        count("folds", msg("Folds"), 2, msg("Each fold is tested by a tree grown on the others."))
        count("repeats", msg("Repeats"), 1, msg("Each repeat deals the folds anew."))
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
        setting(st.number_input, ("evaluate", "seed"), msg("Seed"), evaluate.seed, **_SEEDS)


def _metric(result: Run) -> None:
    metric = result.recipe.evaluate.metric
    titles = worded({key: entry.title for key, entry in METRICS.items()})
    setting(
        st.selectbox,
        ("evaluate", "metric"),
        msg("Evaluation metric"),
        metric,
        help=METRICS[metric].meaning,
        **titles,
    )


def _group_by(result: Run) -> None:
    recipe, none = result.recipe, ("none",)  # No column's name equals this.
    features = [feature.name for feature in result.model.features]
    names: dict[object, Message | str] = {none: msg("None")}
    names |= {
        name: name
        for name in result.table.columns
        if name not in (recipe.target, recipe.weight) and [name] != features
    }
    editing(
        st.selectbox,
        "group by",
        msg("Group rows by"),
        none if recipe.evaluate.group_by is None else recipe.evaluate.group_by,
        lambda name: {("evaluate", "group_by"): None if name == none else name},
        help=msg(
            "If a customer has several rows, choose the customer's column. All their rows are then trained "
            "on, or all tested, and the tree does not see that column."
        ),
        **worded(names),
    )


def sidebar(result: Run) -> None:
    params = result.recipe.tree
    remarks = idle_parameters(result.fit)
    applying = result.fit.learner.settings
    target = result.recipe.target
    has_task = result.recipe.is_regression or workspace().cache.run(can_be_regressed, result.table, target)
    task_in_sight = result.recipe.is_regression or (
        has_task and workspace().cache.run(holds_many_numbers, result.table, target)
    )
    thresholds = [key for key in applying if PARAMETERS[key].pruning and PARAMETERS[key].stops]
    in_sight = [
        key
        for key in ("algorithm", *ALGORITHMS[params.algorithm].prominent, "prune", *thresholds)
        if key in applying
    ]
    in_sight += ["objective"] * ("objective" in applying and params.objective == "log_loss")
    validates_in_sight = in_force(params).prune == "reduced_error"
    with st.container():
        if task_in_sight:
            _task(result)
        for key in in_sight:
            _parameter(key, params, remarks)
        if validates_in_sight:
            _validation(result, remarks)
    with st.container():
        method = _test_method(result)
        has_metric = result.recipe.evaluate.metric != "accuracy"
        if has_metric:
            _metric(result)
    others = [key for key in applying if key not in in_sight]
    usual = in_force(params.only("algorithm"))
    in_use = [key for key in others if getattr(in_force(params), key) != getattr(usual, key)]
    if more := disclosure("more settings", msg("More settings")):
        with more:
            if has_task and not task_in_sight:
                _task(result)
            if not result.recipe.is_regression:
                if not has_metric:
                    _metric(result)
                choose_positive(result.model, "class of interest")
            _test_details(result, method)
            _group_by(result)
            for key in others:
                _parameter(key, params, remarks)
            if not validates_in_sight:
                _validation(result, remarks)
    else:  # A setting that shapes the tree is never out of sight.
        for key in in_use:
            _parameter(key, params, remarks)
        if validation_of(params) and not validates_in_sight:
            _validation(result, remarks)
        if result.recipe.evaluate.group_by is not None:
            _group_by(result)
    if elsewhere := set_elsewhere(result.recipe):
        caption(msg("These also shape the tree: {settings}.", settings=elsewhere))
