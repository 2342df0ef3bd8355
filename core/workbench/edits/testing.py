"""Edits of which rows validate a tree and which test it."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from gainly.core.evaluation.plan import TEST_METHODS, can_leave_one_out
from gainly.core.evaluation.run import Run
from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.column_types import DATE, type_of
from gainly.core.reading.table import Categorical, Table, is_missing
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import TreeParams, validation_of
from gainly.core.support.arrays import Numbers
from gainly.core.support.errors import GainlyError
from gainly.core.support.lazy import kept_with
from gainly.core.workbench.edits.filters import values_in

_MOST_SITES = 200
_COLUMNS_EXAMINED = 300
_NAMES_A_SITE = re.compile(
    "site|hospital|cent(re|er)|clinic|cohort|wave|year|region|country|school|branch|医院|中心|年份|地区",
    re.IGNORECASE,
)
_VALIDATIONS = {"none": msg("None"), "share": msg("A random share"), "rows": msg("Picked by hand")}


def date_columns(table: Table) -> list[str]:
    return [name for name in table.notations if type_of(table, name) is DATE]


def columns_of_few_values(result: Run) -> list[str]:
    """The columns whose values could name the test rows. Those named like sites or years come first."""

    def find() -> list[str]:
        recipe = result.recipe
        features = [feature.name for feature in result.model.features]
        free = (name for name in result.table.columns if name not in (recipe.target, recipe.weight))
        names = [
            name
            for name in islice(free, _COLUMNS_EXAMINED)
            if features != [name] and 2 <= len(_values_in_use(result, name)) <= _MOST_SITES
        ]
        return sorted(names, key=lambda name: not _NAMES_A_SITE.search(name))

    return kept_with(result, "columns of few values", find)


def _values_in_use(result: Run, name: str) -> Numbers:
    """The different numbers, or codes of categories, that a column has in the rows in use."""
    column = result.table.columns[name][result.kept.rows]
    cells = column.codes if isinstance(column, Categorical) else column
    return np.asarray(pd.unique(cells[~is_missing(column)]))


def values_to_test_on(result: Run, name: str) -> list[str]:
    """The values that a column has in the rows in use, in order."""
    table = result.table
    return values_in(replace(table, columns={name: table.columns[name][result.kept.rows]}), name)


def testing_by(result: Run, name: str) -> Changes:
    """The changes that test on the last value of a column, such as its latest year."""
    return {
        ("evaluate", "method"): "by_value",
        ("evaluate", "by"): name,
        ("evaluate", "values"): values_to_test_on(result, name)[-1:],
    }


def testing_on_values(values: list[str]) -> Changes:
    if not values:
        raise GainlyError(msg("One value must be tested on. Add the new one before you remove the last."))
    return {("evaluate", "values"): values}


def _count_groups(result: Run) -> int | None:
    """Count the groups of `group_by` among the rows in use. Without it, give None."""
    name = result.recipe.evaluate.group_by
    if name is None:
        return None
    n_without_value = int(is_missing(result.table.columns[name][result.kept.rows]).sum())
    return len(_values_in_use(result, name)) + n_without_value


def test_methods(result: Run, current: str) -> dict[str, Message]:
    """The ways of testing that suit a run's rows and columns, and always the current one."""
    suits = {
        "latest_rows": bool(date_columns(result.table)),
        "by_value": len(result.model.features) > 1,
        "leave_one_out": can_leave_one_out(len(result.kept.rows), _count_groups(result)),
    }
    return {
        method: name for method, name in TEST_METHODS.items() if suits.get(method, True) or method == current
    }


def choosing_test_method(result: Run, method: str) -> Changes:
    """The changes that choose a test method, and keep its settings within the table's size.

    The settings of the other methods stay.
    """
    evaluate = result.recipe.evaluate
    n_rows = len(result.kept.rows)
    changes: Changes = {("evaluate", "method"): method}
    if method == "first_rows" and not 0 < (evaluate.rows or 0) < n_rows:
        changes["evaluate", "rows"] = max(1, n_rows * 7 // 10)  # The first 70% train.
    most_folds = _count_groups(result) or n_rows
    if method == "cross_validation" and 2 <= most_folds < evaluate.folds:
        changes["evaluate", "folds"] = most_folds
    if method == "latest_rows" and (evaluate.by not in result.table.columns or evaluate.values):
        changes |= {("evaluate", "by"): date_columns(result.table)[0], ("evaluate", "values"): None}
    if method == "by_value":
        names = columns_of_few_values(result)
        if not names:
            raise GainlyError(
                msg("This needs a column of 2 to {most} values, such as a site or a year.", most=_MOST_SITES)
            )
        is_still_valid = evaluate.by in names and set(evaluate.values) < set(
            values_to_test_on(result, evaluate.by)
        )
        if not (evaluate.values and is_still_valid):
            changes |= testing_by(result, names[0])
    if method == "cross_validation" and evaluate.folds > n_rows:
        changes["evaluate", "folds"] = max(2, n_rows)
    return changes


def validation_way(params: TreeParams) -> str:
    """Tell how the validation rows are chosen: "none", a random "share", or "rows" picked by hand."""
    validation = validation_of(params)
    if validation is None:
        return "none"
    return "share" if validation.rows is None else "rows"


def validation_ways(params: TreeParams) -> dict[str, Message]:
    """The ways of choosing validation rows. "none" is left out while a method needs such rows."""
    is_needed = validation_of(params.only("stop_early", "prune")) is not None
    return {way: name for way, name in _VALIDATIONS.items() if way != "none" or not is_needed}


def validated_by(way: str) -> Changes:
    """The changes that choose validation rows in one of the `validation_ways`."""
    if way == "none":
        return {("tree", "validation"): None}
    return {("tree", "validation", "rows"): [] if way == "rows" else None}
