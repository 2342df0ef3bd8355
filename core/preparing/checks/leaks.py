"""Find columns that give the target away."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from gainly.core.preparing.checks.identifiers import numbers_the_rows
from gainly.core.reading.table import Categorical, Column, Table, is_missing
from gainly.core.support.arrays import Ints, Numbers

_FEWEST_ROWS = 50  # with a target; a smaller table is not checked
_FEWEST_ERRORS = 10  # If guessing the commonest class makes fewer, any column may look like a leak.
_SAMPLE_SIZES = (100, 3_000, 30_000)  # Most columns are cleared by the first few rows.
_SHARE_OF_ERRORS = 0.02  # A leak may make this share of the errors of guessing the commonest class...
_SPARE_ERRORS = 4  # ...and this many more in an early sample, so that chance does not clear it.
_ROWS_PER_VALUE = 10  # With fewer, a column's values may each have one class merely by being rare.
_MOST_CLASSES = 11  # A numeric target with more distinct values is checked by rank correlation.
_CELLS_AT_ONCE = 300_000
_LEAST_CORRELATION = 0.999  # between the ranks of a leak and of a numeric target
_MOST_MISSING_SHARE = 0.5  # The correlation is trusted only up to this share of missing values...
_FEWEST_VALUES = 4  # ...and from this many distinct ones.


def _codes_or_numbers(column: Column, rows: Ints) -> Numbers:
    return (column.codes if isinstance(column, Categorical) else column)[rows]


def _columns_that_give_away_classes(
    table: Table, names: Sequence[str], rows: Ints, classes: Ints, allowed_errors: float, is_final: bool
) -> Iterator[str]:
    """Yield the columns whose value alone gives the class of these rows, but for the allowed errors.

    With the rows sorted by such a column, the class changes only where the value does. Each error adds up to
    two changes. A column of all-distinct values would pass that, so in the final sample a column must also
    have few values, or be a number along which the classes form few runs.
    """
    batch_size = _CELLS_AT_ONCE // len(rows)
    for start in range(0, len(names), batch_size):
        batch = names[start : start + batch_size]
        columns = [table.columns[name] for name in batch]
        values = np.array([_codes_or_numbers(column, rows) for column in columns])
        order = values.argsort(axis=1, kind="stable")
        values = np.take_along_axis(values, order, 1)
        changes = np.diff(classes[order]) != 0
        is_missing_twice = np.isnan(values[:, 1:]) & np.isnan(values[:, :-1])
        is_tie = (values[:, 1:] == values[:, :-1]) | is_missing_twice
        gives_away = (changes & is_tie).sum(axis=1) <= 2 * allowed_errors
        if is_final:
            has_few_values = ((~is_tie).sum(axis=1) + 1) * _ROWS_PER_VALUE <= len(rows)
            has_few_runs = changes.sum(axis=1) - classes.max() - 1 <= 2 * allowed_errors
            is_number = [not isinstance(column, Categorical) for column in columns]
            gives_away &= has_few_values | (has_few_runs & is_number)
        yield from compress(batch, gives_away)


def _gives_away_number(column: Column, rows: Ints, ranks: "pd.Series[float]") -> bool:
    """Whether a column orders these rows almost exactly as a numeric target's `ranks` do, or in reverse."""
    if isinstance(column, Categorical):
        return False
    values = column[rows]
    if np.isnan(values).mean() > _MOST_MISSING_SHARE or len(pd.unique(values)) < _FEWEST_VALUES:
        return False
    return abs(ranks.corr(pd.Series(values).rank())) >= _LEAST_CORRELATION


def leaking_columns(table: Table, target: str, names: Sequence[str]) -> list[str]:
    """Name the columns that by themselves predict the target in almost every row.

    Ever larger samples of the rows each clear some of the columns. Those that number the rows are left out.
    """
    outcome = table.columns[target]
    shuffled = np.random.RandomState(0).permutation(np.flatnonzero(~is_missing(outcome)))
    if len(shuffled) < _FEWEST_ROWS or len(names) < 2:
        return []
    for size in _SAMPLE_SIZES:
        rows = shuffled[:size]
        classes = pd.factorize(_codes_or_numbers(outcome, rows))[0]
        baseline_errors = len(rows) - np.bincount(classes).max()
        is_last = size == _SAMPLE_SIZES[-1] or size >= len(shuffled)
        if not isinstance(outcome, Categorical) and classes.max() + 1 > _MOST_CLASSES:
            ranks = pd.Series(outcome[rows]).rank()
            names = [name for name in names if _gives_away_number(table.columns[name], rows, ranks)]
        elif is_last and baseline_errors < _FEWEST_ERRORS:
            return []
        else:
            allowed_errors = baseline_errors * _SHARE_OF_ERRORS + (0 if is_last else _SPARE_ERRORS)
            names = list(
                _columns_that_give_away_classes(table, names, rows, classes, allowed_errors, is_last)
            )
        if is_last or not names:
            break
    return [name for name in names if not numbers_the_rows(table, name)]
