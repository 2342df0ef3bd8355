"""Columns that only name or number the rows."""

import re

import numpy as np
import pandas as pd

from gainly.core.preparing.checks.spellings import stray_words
from gainly.core.preparing.rows import feature_names, is_row_labels
from gainly.core.reading.table import Categorical, Table
from gainly.core.recipe.schema import Recipe

_FEWEST_ROWS = 5  # In fewer, all-distinct values say nothing.
_FEWEST_RISING_ROWS = 20  # A first column that rises is taken for a numbering from this many rows...
_WIDEST_MEAN_STEP = 10  # ...if it rises by no more than this per row.
_MOST_EMPTY_SHARE = 0.05  # So many cells of a numbering may be empty.
_FIRST_ROWS = 16  # A repeat among these clears most columns quickly.
_NAME_OF_AN_ID = re.compile(r"(?i:(^|[\W_])(id|index|idx|key)$|^(row|no\.?|nr\.?|#)$)|[a-z]I[dD]$|[编序]号$")


def numbers_the_rows(table: Table, name: str) -> bool:
    """Whether a column only numbers the rows.

    Row labels from pandas or R do. So do distinct whole numbers that are consecutive, or rise down the first
    column, or have a name such as id.
    """
    column = table.columns[name]
    if is_row_labels(table, name):
        return True
    if isinstance(column, Categorical) or len(column) < _FEWEST_ROWS or name in table.notations:
        return False
    first_cells = column[:_FIRST_ROWS].tolist()
    if len(set(first_cells)) < len(first_cells):
        return False
    n_rows = len(column)
    column = column[~np.isnan(column)]
    if n_rows - len(column) > max(1, _MOST_EMPTY_SHARE * n_rows):
        return False
    span = float(column.max()) - float(column.min()) + 1
    is_first = name == next(iter(table.columns))
    rises = is_first and len(column) >= _FEWEST_RISING_ROWS and np.all(column[1:] > column[:-1])
    rises_closely = rises and span <= _WIDEST_MEAN_STEP * len(column)
    is_consecutive = len(column) <= span <= n_rows
    if not (is_consecutive or rises_closely or _NAME_OF_AN_ID.search(name)):
        return False
    return bool(np.all(column == np.floor(column)) and len(pd.unique(column)) == len(column))


def _names_the_rows(table: Table, name: str) -> bool:
    """Whether a category has a different value in every row, and is not numbers or dates with stray words."""
    column = table.columns[name]
    if not isinstance(column, Categorical) or not _FEWEST_ROWS <= len(column) <= len(column.labels):
        return False
    if column.codes.min() < 0 or column.counts().max() != 1:
        return False
    stray, _ = stray_words(column, table.decimal)
    return not stray


def identifiers(table: Table, recipe: Recipe) -> list[str]:
    """Name the features that only identify rows. If leaving them out would leave no feature, name none."""
    names = feature_names(table, recipe)
    identifying = [name for name in names if numbers_the_rows(table, name) or _names_the_rows(table, name)]
    return identifying if len(identifying) < len(names) else []
