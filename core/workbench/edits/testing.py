"""Edits of which rows validate a tree and which test it."""

from gainly.core.evaluation.plan import can_leave_one_out
from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.column_types import DATE, type_of
from gainly.core.reading.table import Table
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import TreeParams, validation_of
from gainly.core.recipe.schema import Evaluate

TEST_METHODS = {
    "holdout": msg("Held-out rows"),
    "first_rows": msg("The last rows"),
    "latest_rows": msg("The latest rows"),
    "cross_validation": msg("Cross-validation"),
    "leave_one_out": msg("Leave-one-out"),
    "training": msg("The training rows"),
}
_VALIDATIONS = {"none": msg("None"), "share": msg("A random share"), "rows": msg("Picked by hand")}


def date_columns(table: Table) -> list[str]:
    return [name for name in table.notations if type_of(table, name) is DATE]


def test_methods(table: Table, n_rows: int, current: str) -> dict[str, Message]:
    """The ways of testing that suit this table's rows and columns, and always the current one."""
    suits = {"latest_rows": bool(date_columns(table)), "leave_one_out": can_leave_one_out(n_rows)}
    return {
        method: name for method, name in TEST_METHODS.items() if suits.get(method, True) or method == current
    }


def choosing_test_method(evaluate: Evaluate, table: Table, n_rows: int, method: str) -> Changes:
    """The changes that choose a test method, and keep its settings within the table's size.

    The settings of the other methods stay.
    """
    changes: Changes = {("evaluate", "method"): method}
    if method == "first_rows" and not 0 < (evaluate.rows or 0) < n_rows:
        changes["evaluate", "rows"] = max(1, n_rows * 7 // 10)  # The first 70% train.
    if method == "latest_rows" and evaluate.by not in table.columns:
        changes["evaluate", "by"] = date_columns(table)[0]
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
