"""Which rows count."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.preparing.specs import check_orders, feature_spec
from gainly.core.preparing.weights import check_weights
from gainly.core.reading.table import Categorical, Table, is_missing
from gainly.core.recipe.schema import Recipe, spec_for
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError, no_such_column

_WRITTEN_BY_PANDAS = re.compile(r"Unnamed: \d+(\.\d+)?|level_0|rownames|row\.names|\.\.\.1")
_MOST_TABLES_JOINED = 10


@dataclass(frozen=True, eq=False)
class KeptRows:
    """The rows that the row rules leave, and how many each rule removed."""

    rows: Ints
    duplicates: int
    without_target: int
    incomplete: int
    weightless: int = 0

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes

    @property
    def warnings(self) -> list[Message]:
        left_out = plural(
            "Left out {count} row without a class or number to predict (the target is missing).",
            "Left out {count} rows without a class or number to predict (the target is missing).",
            self.without_target,
        )
        return [left_out] if self.without_target else []


def check_columns(recipe: Recipe, names: Collection[str]) -> None:
    """Refuse a recipe that names an absent column, since a typing slip would change the tree unnoticed."""
    for name in (
        recipe.target,
        *recipe.drop,
        *recipe.columns,
        *sorted(recipe.roles),
        *filter(None, [recipe.evaluate.dated_by]),
    ):
        if name in names:
            continue
        if name == recipe.target:
            problem = msg("The table has no column {column:q}, which is the target.", column=name)
        elif name == recipe.weight:
            problem = msg("The table has no column {column:q}, which is to hold the weights.", column=name)
        elif name == recipe.evaluate.group_by:
            problem = msg("The table has no column {column:q}, which is to keep rows together.", column=name)
        elif name == recipe.evaluate.by:
            problem = msg(
                "The table has no column {column:q}, which is to find the latest rows.", column=name
            )
        elif name in recipe.drop:
            problem = msg("The table has no column {column:q}, which the recipe drops.", column=name)
        else:
            problem = msg("The table has no column {column:q}, which the recipe has a rule for.", column=name)
        raise no_such_column(problem, name, names)


def is_row_labels(table: Table, name: str) -> bool:
    """Whether a column is row labels as pandas or R writes them. A concatenated table repeats its numbers."""
    if name != table.row_labels and not _WRITTEN_BY_PANDAS.fullmatch(name):
        return False
    column = table.columns[name]
    if isinstance(column, Categorical):
        return bool(column.counts().max(initial=0) == 1)
    return bool(
        np.all(column == np.floor(column)) and len(pd.unique(column)) > len(column) / _MOST_TABLES_JOINED
    )


def unnamed_row_labels(table: Table, recipe: Recipe) -> list[str]:
    """The columns of row labels that the recipe does not speak of. They are never features, unless alone."""
    left_out = {*recipe.roles, *recipe.drop}
    names = [name for name in table.columns if name not in left_out]
    unnamed = (name for name in names if name == "column1" or _WRITTEN_BY_PANDAS.fullmatch(name))
    found = [name for name in unnamed if name not in recipe.columns and is_row_labels(table, name)]
    return found if len(found) < len(names) else []


def feature_names(table: Table, recipe: Recipe) -> list[str]:
    left_out = {*recipe.roles, *recipe.drop, *unnamed_row_labels(table, recipe)}
    return [name for name in table.columns if name not in left_out]


def _unfilled(table: Table, recipe: Recipe, names: list[str]) -> list[str]:
    """The columns whose missing values are neither filled nor kept as a value."""
    specs = (feature_spec(recipe, table, name) for name in names)
    return [asked.name for asked in specs if not (asked.is_filled or asked.spec.keep_missing)]


def _first_of_equals(table: Table, names: list[str]) -> Ints:
    """Number the rows by their cells so far, one column at a time, until they all differ."""
    kinds = np.zeros(table.n_rows, np.int64)
    n_kinds = 1
    for name in names:
        column = table.columns[name]
        codes, values = pd.factorize(
            column.codes if isinstance(column, Categorical) else column, use_na_sentinel=False
        )
        if n_kinds * len(values) >= 2**62:
            kinds, distinct = pd.factorize(kinds)
            n_kinds = len(distinct)
            if n_kinds == table.n_rows:
                break
        kinds = kinds * len(values) + codes
        n_kinds = n_kinds * len(values)
    return np.flatnonzero(~pd.Series(kinds).duplicated())


def _apply_row_rules(
    table: Table, compared: list[str], target: list[str], required: list[str], weight: list[str]
) -> KeptRows:
    rows: Ints = _first_of_equals(table, compared) if compared else np.arange(table.n_rows)
    distinct = len(rows)
    for name in target:
        rows = rows[~is_missing(table.columns[name])[rows]]
    labelled = len(rows)
    for name in required:
        rows = rows[~is_missing(table.columns[name])[rows]]
    complete = len(rows)
    for name in weight:
        check_weights(table, name, rows)
        rows = rows[np.asarray(table.columns[name][rows]) > 0]
    return KeptRows(
        rows, table.n_rows - distinct, distinct - labelled, labelled - complete, complete - len(rows)
    )


def kept_rows(table: Table, recipe: Recipe, features: list[str], cache: StageCache = NO_CACHE) -> KeptRows:
    weight = [recipe.weight] if recipe.weight is not None and recipe.weight in table.columns else []
    compared = [*features, recipe.target, *weight] if recipe.rows.drop_duplicates else []
    required = _unfilled(table, recipe, features) if recipe.rows.drop_missing else []
    kept = cache.run(
        _apply_row_rules, table, compared, _unfilled(table, recipe, [recipe.target]), required, weight
    )
    if kept.weightless and not len(kept.rows):
        raise GainlyError(msg("Every weight in {column:q} is 0, so no row counts.", column=recipe.weight))
    if kept.incomplete and not len(kept.rows):
        raise GainlyError(
            msg("Every row has a missing value, so all are dropped. Fill them, or keep such rows.")
        )
    return kept


def comparable_rows(table: Table, recipe: Recipe, features: list[str]) -> Ints:
    """The rows of a new table that the row rules keep. They need no target."""
    present = [name for name in (recipe.target, recipe.weight) if name is not None and name in table.columns]
    compared = [*features, *present] if recipe.rows.drop_duplicates else []
    required = _unfilled(table, recipe, features) if recipe.rows.drop_missing else []
    return _apply_row_rules(table, compared, [], required, []).rows


def usable_rows(table: Table, recipe: Recipe, cache: StageCache = NO_CACHE) -> KeptRows:
    """Check that the recipe fits a training table, and apply its row rules."""
    check_columns(recipe, table.columns)
    check_orders(recipe, table)
    if not (features := feature_names(table, recipe)):
        raise GainlyError(
            msg(
                "No column is left to learn from beside the target {column:q}. "
                "Keep at least one, and check the separator.",
                column=recipe.target,
            )
        )
    if not table.n_rows:
        raise GainlyError(msg("The table has no rows. Give it at least one."))
    if is_missing(table.columns[recipe.target]).all() and spec_for(recipe, recipe.target).fill is None:
        problem = msg(
            "No row has a value for the target {column:q}. Choose another target.", column=recipe.target
        )
        raise GainlyError(problem)
    return kept_rows(table, recipe, features, cache)
