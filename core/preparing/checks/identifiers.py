"""Columns that only name or number the rows."""

import re

import numpy as np
import pandas as pd

from gainly.core.preparing.checks.spellings import stray_words
from gainly.core.preparing.rows import feature_names, is_row_labels
from gainly.core.reading.table import Categorical, Table
from gainly.core.recipe.schema import Recipe

_FEWEST_ROWS = 5  # In fewer, all-distinct values say nothing.
_FEWEST_RISING = 20
_WIDEST_GAPS = 10
_SHARE_OF_GAPS = 0.05  # So many cells of a numbering may be empty.
_NAMES_A_NUMBERING = re.compile(
    r"(?i:(^|[\W_])(id|index|idx|key)$|^(row|no\.?|nr\.?|#)$)|[a-z]I[dD]$|[编序]号$"
)


def numbers_the_rows(table: Table, name: str) -> bool:
    """Whether a column has distinct whole numbers that run on, rise down the first column or are named id."""
    column = table.columns[name]
    if is_row_labels(table, name):
        return True
    if isinstance(column, Categorical) or len(column) < _FEWEST_ROWS or name in table.notations:
        return False
    top = column[:16].tolist()
    if len(set(top)) < len(top):
        return False
    n_rows = len(column)
    column = column[~np.isnan(column)]
    if n_rows - len(column) > max(1, _SHARE_OF_GAPS * n_rows):
        return False
    span = float(column.max()) - float(column.min()) + 1
    is_first = name == next(iter(table.columns))
    rises = is_first and len(column) >= _FEWEST_RISING and np.all(column[1:] > column[:-1])
    looks_so = (
        len(column) <= span <= n_rows
        or (rises and span <= _WIDEST_GAPS * len(column))
        or _NAMES_A_NUMBERING.search(name)
    )
    return bool(looks_so and np.all(column == np.floor(column)) and len(pd.unique(column)) == len(column))


def _names_the_rows(table: Table, name: str) -> bool:
    column = table.columns[name]
    if not isinstance(column, Categorical) or not _FEWEST_ROWS <= len(column) <= len(column.labels):
        return False
    return bool(
        column.codes.min() >= 0 and column.counts().max() == 1 and not stray_words(column, table.decimal)[0]
    )


def identifiers(table: Table, recipe: Recipe) -> list[str]:
    """The features that only identify rows; none if leaving them out would leave no feature."""
    names = feature_names(table, recipe)
    found = [name for name in names if numbers_the_rows(table, name) or _names_the_rows(table, name)]
    return found if len(found) < len(names) else []
