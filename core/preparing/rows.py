"""Choose the rows and the columns that a tree learns from, and check that a recipe fits its table."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.preparing.filters import passes_filter
from gainly.core.preparing.specs import feature_spec
from gainly.core.preparing.weights import check_weights
from gainly.core.reading.table import Categorical, Table, is_missing
from gainly.core.recipe.row_conditions import filter_in_words
from gainly.core.recipe.schema import Recipe, spec_for
from gainly.core.support.arrays import Flags, Ints
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError, no_such_column

# The headers that pandas and R give a column of row labels.
_NAME_OF_ROW_LABELS = re.compile(r"Unnamed: \d+(\.\d+)?|level_0|rownames|row\.names|\.\.\.1")
_MOST_KEYS = 2**36  # From here keys are renumbered, or another column's values could make them overflow.
_MOST_TABLES_JOINED = 10  # In concatenated tables, row numbers may repeat up to about this often.


@dataclass(frozen=True, eq=False)
class KeptRows:
    """The rows that the row rules leave, and how many each rule removed."""

    rows: Ints
    duplicates: int
    without_target: int
    incomplete: int  # with a missing value in a feature
    weightless: int = 0  # with a weight of 0
    filtered_out: int = 0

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
        *recipe.columns_that_pick_rows,
    ):
        if name in names:
            continue
        if name == recipe.target:
            problem = msg("The table has no column {column:q}, which is the target.", column=name)
        elif name == recipe.weight:
            problem = msg("The table has no column {column:q}, which is to hold the weights.", column=name)
        elif name == recipe.evaluate.group_by:
            problem = msg("The table has no column {column:q}, which is to keep rows together.", column=name)
        elif name in recipe.rows.filtered_columns:
            problem = msg("The table has no column {column:q}, by which the rows are filtered.", column=name)
        elif name == recipe.evaluate.subgroups:
            problem = msg("The table has no column {column:q}, which is to make the subgroups.", column=name)
        elif name == recipe.evaluate.held_out_by:
            problem = msg("The table has no column {column:q}, which is to name the test rows.", column=name)
        elif name == recipe.evaluate.dated_by:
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
    if name != table.row_labels and not _NAME_OF_ROW_LABELS.fullmatch(name):
        return False
    column = table.columns[name]
    if isinstance(column, Categorical):
        return bool(column.counts().max(initial=0) == 1)
    return bool(
        np.all(column == np.floor(column)) and len(pd.unique(column)) > len(column) / _MOST_TABLES_JOINED
    )


def unnamed_row_labels(table: Table, recipe: Recipe) -> list[str]:
    """Name the columns of row labels that have no header of their own and no rule in the recipe.

    They are left out of the features. If that would leave no feature, none is named.
    """
    left_out = {*recipe.roles, *recipe.drop}
    names = [name for name in table.columns if name not in left_out]
    unnamed = (name for name in names if name == "column1" or _NAME_OF_ROW_LABELS.fullmatch(name))
    row_labels = [name for name in unnamed if name not in recipe.columns and is_row_labels(table, name)]
    return row_labels if len(row_labels) < len(names) else []


def feature_names(table: Table, recipe: Recipe) -> list[str]:
    """Name the columns to learn from: all but those dropped, those with another role, and row labels."""
    left_out = {*recipe.roles, *recipe.drop, *unnamed_row_labels(table, recipe)}
    return [name for name in table.columns if name not in left_out]


def _unfilled_columns(table: Table, recipe: Recipe, names: list[str]) -> list[str]:
    """The columns whose missing values are neither filled nor kept as a value."""
    specs = (feature_spec(recipe, table, name) for name in names)
    return [asked.name for asked in specs if not (asked.is_filled or asked.spec.keep_missing)]


def first_equal_rows(table: Table, names: Iterable[str], among: Ints | None = None) -> Ints:
    """Give, for each row, the position of the first row that equals it in all these columns.

    With `among`, only those rows are compared, and any other row is given its own position.
    """
    # These rows still equal another row in all the columns so far.
    rows = np.arange(table.n_rows) if among is None else among
    keys = np.zeros(len(rows), np.int64)  # Such rows have the same key. Every key is below `n_keys`.
    n_keys = 1
    for name in names:
        column = table.columns[name][rows]
        codes, values = pd.factorize(
            column.codes if isinstance(column, Categorical) else column, use_na_sentinel=False
        )
        keys = keys * len(values) + codes
        n_keys *= len(values)
        if n_keys >= _MOST_KEYS:
            keys, distinct = pd.factorize(keys)
            n_keys = len(distinct)
            has_equal = np.bincount(keys)[keys] > 1
            rows = rows[has_equal]
            keys = keys[has_equal]
    _, first_with_key, key_of_row = np.unique(keys, return_index=True, return_inverse=True)
    firsts = np.arange(table.n_rows)
    firsts[rows] = rows[first_with_key][key_of_row]
    return firsts


def _apply_row_rules(
    table: Table,
    passes: Flags | None,
    compared: list[str],
    target: list[str],
    required: list[str],
    weight: list[str],
) -> KeptRows:
    """Keep what `passes` the filter. Then drop duplicates, and unlabelled, incomplete and weightless rows.

    Each list names the columns that one rule looks at, and is empty if that rule is off. Duplicates agree in
    all the `compared` columns, and a complete row has a value in all the `required` ones.
    """
    rows: Ints = np.arange(table.n_rows) if passes is None else np.flatnonzero(passes)
    n_passed = len(rows)
    if compared:
        rows = rows[first_equal_rows(table, compared, rows)[rows] == rows]
    n_distinct = len(rows)
    for name in target:
        rows = rows[~is_missing(table.columns[name])[rows]]
    n_labelled = len(rows)
    for name in required:
        rows = rows[~is_missing(table.columns[name])[rows]]
    n_complete = len(rows)
    for name in weight:
        check_weights(table, name, rows)
        rows = rows[np.asarray(table.columns[name][rows]) > 0]
    return KeptRows(
        rows,
        duplicates=n_passed - n_distinct,
        without_target=n_distinct - n_labelled,
        incomplete=n_labelled - n_complete,
        weightless=n_complete - len(rows),
        filtered_out=table.n_rows - n_passed,
    )


def kept_rows(table: Table, recipe: Recipe, features: list[str], cache: StageCache = NO_CACHE) -> KeptRows:
    """Apply the recipe's row rules. Refuse if the filter, weights of 0 or missing features leave no row."""
    weight = [recipe.weight] if recipe.weight is not None and recipe.weight in table.columns else []
    compared = [*features, recipe.target, *weight] if recipe.rows.drop_duplicates else []
    required = _unfilled_columns(table, recipe, features) if recipe.rows.drop_missing else []
    target = _unfilled_columns(table, recipe, [recipe.target])
    passes = passes_filter(table, recipe)
    kept = cache.run(_apply_row_rules, table, passes, compared, target, required, weight)
    if passes is not None and table.n_rows and not passes.any():
        raise GainlyError(
            msg(
                "The filter leaves no row: there is none where {filter}.",
                filter=filter_in_words(recipe.rows.keep),
            )
        )
    if kept.weightless and not len(kept.rows):
        raise GainlyError(msg("Every weight in {column:q} is 0, so no row counts.", column=recipe.weight))
    if kept.incomplete and not len(kept.rows):
        raise GainlyError(
            msg("Every row has a missing value, so all are dropped. Fill them, or keep such rows.")
        )
    return kept


def comparable_rows(table: Table, recipe: Recipe, features: list[str]) -> Ints:
    """Give the rows of a new table that can be compared with the training rows.

    The filter and the rules on duplicates and incomplete rows apply, but a row needs no target.
    """
    present = [name for name in (recipe.target, recipe.weight) if name is not None and name in table.columns]
    compared = [*features, *present] if recipe.rows.drop_duplicates else []
    required = _unfilled_columns(table, recipe, features) if recipe.rows.drop_missing else []
    passes = passes_filter(table, recipe)
    return _apply_row_rules(table, passes, compared, target=[], required=required, weight=[]).rows


def usable_rows(table: Table, recipe: Recipe, cache: StageCache = NO_CACHE) -> KeptRows:
    """Check that the recipe fits a training table, and apply its row rules."""
    check_columns(recipe, table.columns)
    features = feature_names(table, recipe)
    if not features:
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
    kept = kept_rows(table, recipe, features, cache)
    if not len(kept.rows):
        raise GainlyError(
            msg("No row that the filter keeps has a value for the target {column:q}.", column=recipe.target)
        )
    return kept
