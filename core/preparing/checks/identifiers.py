"""Columns that only name or number the rows."""

import numpy as np
import pandas as pd

from gainly.core.preparing.checks.column_names import names_a_row_number, names_a_time, names_an_id
from gainly.core.preparing.checks.spellings import holds_measures, stray_words
from gainly.core.preparing.rows import feature_names, is_row_labels
from gainly.core.reading.table import Categorical, Table
from gainly.core.recipe.schema import Recipe

_FEWEST_ROWS = 5  # In fewer, all-distinct values say nothing.
# In a smaller table, a measurement may well count up, so only its name can make a column a numbering.
_FEWEST_ROWS_WITHOUT_A_NAME = 50
_WIDEST_MEAN_STEP = 10  # A numbering with gaps rises by no more than this per row.
_MOST_EMPTY_SHARE = 0.05  # So many cells of a numbering may be empty.
_FIRST_ROWS = 16  # A repeat among these clears most columns quickly.
# Text is nearly unique with so many different values, if they are also this share of its cells.
_FEWEST_TEXTS = 30
_NEARLY_UNIQUE_SHARE = 0.6


def numbers_the_rows(table: Table, name: str) -> bool:
    """Whether a column only numbers the rows.

    Row labels from pandas or R do, and so do distinct whole numbers under a name such as id. Unless the table
    is small, so do distinct whole numbers that are consecutive, or that rise down the first column,
    other than years and the like.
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
    rises = is_first and np.all(column[1:] > column[:-1])
    counts_up = len(column) <= span <= n_rows or (rises and span <= _WIDEST_MEAN_STEP * len(column))
    is_credible = n_rows >= _FEWEST_ROWS_WITHOUT_A_NAME or names_a_row_number(name)
    if not ((counts_up and is_credible and not names_a_time(name)) or names_an_id(name)):
        return False
    return bool(np.all(column == np.floor(column)) and len(pd.unique(column)) == len(column))


def names_the_rows(table: Table, name: str) -> bool:
    """Whether a category has another value in every row, or is text that hardly ever repeats.

    Numbers and dates that were read as a category are not taken for names.
    """
    column = table.columns[name]
    if not isinstance(column, Categorical) or len(column) < _FEWEST_ROWS:
        return False
    counts = column.counts()
    n_values = np.count_nonzero(counts)
    if n_values == len(column):
        return not stray_words(column, table.decimal)[0]
    is_nearly_unique = n_values >= max(_FEWEST_TEXTS, _NEARLY_UNIQUE_SHARE * counts.sum())
    return bool(is_nearly_unique) and not holds_measures(column, table.decimal)


def identifiers(table: Table, recipe: Recipe) -> list[str]:
    """Name the features that only identify rows. If leaving them out would leave no feature, name none."""
    names = feature_names(table, recipe)
    identifying = [name for name in names if numbers_the_rows(table, name) or names_the_rows(table, name)]
    return identifying if len(identifying) < len(names) else []
