"""The sidebar's settings of the test: which rows it takes, and what it measures."""

from functools import partial

import streamlit as st

from gainly.core.evaluation.metrics import METRICS
from gainly.core.evaluation.plan import method_of
from gainly.core.evaluation.run import Run
from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.fields import Key
from gainly.core.workbench.edits.testing import (
    choosing_test_method,
    columns_of_few_values,
    date_columns,
    test_methods,
    testing_by,
    testing_on_values,
    values_to_test_on,
)
from gainly.pages.controls.widgets import bound_widget, choice_options, recipe_widget, setting
from gainly.pages.server.session import workspace

_SHARES = [twentieths / 20 for twentieths in range(1, 19)]  # 5% to 90%
SEED_OPTIONS = {"min_value": 0, "max_value": 2**32 - 1, "help": msg("Another seed draws other rows.")}


def share_slider(key: Key, label: Message, share: float, help: Message) -> None:
    stops = {stop: f"{100 * stop:g}%" for stop in sorted({*_SHARES, share})}
    setting(st.select_slider, key, label, share, help=help, **choice_options(stops))


def method_menu(result: Run) -> str | None:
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
    changes = partial(choosing_test_method, result)
    return recipe_widget(
        st.selectbox,
        "test method",
        msg("Test on"),
        method,
        changes,
        help=about,
        **choice_options(test_methods(result, method)),
    )


def _named_values_controls(result: Run) -> None:
    """Draw the menus for the column, such as a site or a year, and for those of its values to test on."""
    evaluate = result.recipe.evaluate
    name = evaluate.by or ""
    recipe_widget(
        st.selectbox,
        "test column",
        msg("Column of sites or years"),
        name,
        partial(testing_by, result),
        options=list(dict.fromkeys([*columns_of_few_values(result), name])),
        help=msg("The tree does not see this column."),
    )
    recipe_widget(
        st.multiselect,
        "evaluate.values",
        msg("Values to test on"),
        list(dict.fromkeys(evaluate.values)),
        testing_on_values,
        options=list(dict.fromkeys([*values_to_test_on(result, name), *evaluate.values])),
        help=msg("The rows with any other value are trained on."),
    )


def method_controls(result: Run, method: str | None) -> None:
    """Draw the settings of one way to test. A `method` of None stands for a test table."""
    evaluate = result.recipe.evaluate

    def count_input(key: str, label: Message, least: int, help: Message) -> None:
        setting(st.number_input, ("evaluate", key), label, getattr(evaluate, key), min_value=least, help=help)

    if method == "holdout":
        share_slider(
            ("evaluate", "share"),
            msg("Share held out"),
            evaluate.share,
            msg("Each class gives this share of its rows."),
        )
    elif method == "latest_rows":
        names = list(dict.fromkeys([*date_columns(result.table), evaluate.by]))
        setting(st.selectbox, ("evaluate", "by"), msg("Latest by"), evaluate.by, options=names)
        share_slider(
            ("evaluate", "share"),
            msg("Share held out"),
            evaluate.share,
            msg("Rows of one date stay together."),
        )
    elif method == "by_value":
        _named_values_controls(result)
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
        setting(st.number_input, ("evaluate", "seed"), msg("Seed"), evaluate.seed, **SEED_OPTIONS)


def metric_menu(result: Run) -> None:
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


def group_by_menu(result: Run) -> None:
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


def group_repeats_switch(result: Run) -> None:
    setting(
        st.toggle,
        ("evaluate", "group_repeats"),
        msg("Keep equal rows together"),
        result.recipe.evaluate.group_repeats,
        help=msg("Rows that are equal in every column that the tree sees are all trained on, or all tested."),
    )


def hide_test_switch() -> None:
    current = workspace()
    bound_widget(
        st.toggle,
        "hide test",
        msg("Hide the test scores"),
        current.state.table.hides_test,
        lambda hides: current.update_table_state(hides_test=hides),
        help=msg("If you shape the tree while you watch its test score, that score becomes too hopeful."),
    )
