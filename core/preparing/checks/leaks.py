"""Find columns that give the target away."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from gainly.core.preparing.checks.identifiers import numbers_the_rows
from gainly.core.reading.table import Categorical, Column, Table, is_missing
from gainly.core.support.arrays import Ints, Numbers

_FEWEST_ROWS = 50
_FEWEST_ERRORS = 10
_SAMPLES = (100, 3_000, 30_000)  # Most columns are cleared by the first few rows.
_SHARE_OF_ERRORS = 0.02  # of those that always guessing the commonest class makes
_ROWS_PER_VALUE = 10
_CELLS_AT_ONCE = 300_000
_LEAST_CORRELATION = 0.999


def _values(column: Column, rows: Ints) -> Numbers:
    return (column.codes if isinstance(column, Categorical) else column)[rows]


def _telling_classes(
    table: Table, names: Sequence[str], rows: Ints, classes: Ints, allowed: float, is_final: bool
) -> Iterator[str]:
    """The columns by whose order the class changes only between values. Each error adds two changes."""
    for start in range(0, len(names), step := _CELLS_AT_ONCE // len(rows)):
        columns = [table.columns[name] for name in names[start : start + step]]
        values = np.array([_values(column, rows) for column in columns])
        order = values.argsort(axis=1, kind="stable")
        values = np.take_along_axis(values, order, 1)
        changes = np.diff(classes[order]) != 0
        is_missing_twice = np.isnan(values[:, 1:]) & np.isnan(values[:, :-1])
        is_tie = (values[:, 1:] == values[:, :-1]) | is_missing_twice
        tells = (changes & is_tie).sum(axis=1) <= 2 * allowed
        if is_final:
            has_few_values = ((~is_tie).sum(axis=1) + 1) * _ROWS_PER_VALUE <= len(rows)
            has_few_runs = changes.sum(axis=1) - classes.max() - 1 <= 2 * allowed
            tells &= has_few_values | (
                has_few_runs & [not isinstance(column, Categorical) for column in columns]
            )
        yield from compress(names[start:], tells)


def _tells_number(column: Column, rows: Ints, ranks: "pd.Series[float]") -> bool:
    if (
        isinstance(column, Categorical)
        or np.isnan(values := column[rows]).mean() > 0.5
        or len(pd.unique(values)) < 4
    ):
        return False
    return abs(ranks.corr(pd.Series(values).rank())) >= _LEAST_CORRELATION


def leaking_columns(table: Table, target: str, names: Sequence[str]) -> list[str]:
    outcome = table.columns[target]
    shuffled = np.random.RandomState(0).permutation(np.flatnonzero(~is_missing(outcome)))
    if len(shuffled) < _FEWEST_ROWS or len(names) < 2:
        return []
    for size in _SAMPLES:
        rows = shuffled[:size]
        classes = pd.factorize(_values(outcome, rows))[0]
        errors = len(rows) - np.bincount(classes).max()
        is_last = size in (_SAMPLES[-1], max(size, len(shuffled)))
        if not isinstance(outcome, Categorical) and classes.max() > _ROWS_PER_VALUE:
            ranks = pd.Series(outcome[rows]).rank()
            names = [name for name in names if _tells_number(table.columns[name], rows, ranks)]
        elif is_last and errors < _FEWEST_ERRORS:
            return []
        else:
            allowed = errors * _SHARE_OF_ERRORS + (0 if is_last else 4)
            names = list(_telling_classes(table, names, rows, classes, allowed, is_last))
        if is_last or not names:
            break
    return [name for name in names if not numbers_the_rows(table, name)]
