"""Deal rows into a holdout or into folds: stratified by class, and with each group of rows kept together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import msg
from gainly.core.reading.table import Categorical, Table, is_missing
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Flags, Ints
from gainly.core.support.errors import GainlyError


@dataclass(frozen=True, eq=False)
class RowGroups:
    column: str
    codes: Ints  # from 0, for each of some rows

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1


def row_groups(table: Table, recipe: Recipe, rows: Ints) -> RowGroups | None:
    """The groups of rows that must stay together, if any. A row without a value is a group by itself."""
    if (name := recipe.evaluate.group_by) is None:
        return None
    column = table.columns[name][rows]
    if is_missing(column).all():
        raise GainlyError(msg("{column:q} is empty, so it cannot keep rows together.", column=name))
    codes = pd.factorize(column.codes if isinstance(column, Categorical) else column)[0]
    codes = pd.factorize(np.where(is_missing(column), ~np.arange(len(rows)), codes))[0]
    if not codes.any():
        raise GainlyError(
            msg(
                "{column:q} has only one value, so keeping its rows together leaves none to test.",
                column=name,
            )
        )
    return RowGroups(name, codes)


def _strata(classes: Ints, groups: RowGroups | None) -> Ints:
    """The stratum of each row, which is its class, or of each group, which is its rarest class."""
    if groups is None:
        return classes
    strata = np.full(groups.count, len(classes))
    np.minimum.at(strata, groups.codes, np.bincount(classes).argsort(kind="stable").argsort()[classes])
    return strata


def _shuffled_by_class(classes: Ints, random: np.random.RandomState) -> list[Ints]:
    return [random.permutation(np.flatnonzero(classes == k)) for k in pd.unique(classes)]


def _positions(is_held: Flags, groups: RowGroups | None) -> tuple[Ints, Ints]:
    is_held = is_held[groups.codes] if groups else is_held
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def hold_out(
    classes: Ints, share: float, random: np.random.RandomState, groups: RowGroups | None = None
) -> tuple[Ints, Ints]:
    """Positions to keep and to hold out, in order. Each class keeps a row, or a group."""
    strata = _strata(classes, groups)
    sizes = np.bincount(groups.codes) if groups else np.ones(len(classes))
    held = np.zeros(len(strata), bool)
    for members in _shuffled_by_class(strata, random):
        middles = np.cumsum(sizes[members]) - sizes[members] / 2
        wanted = np.count_nonzero(middles <= share * sizes[members].sum() + 1e-9)
        held[members[: min(int(wanted), len(members) - 1)]] = True
    if groups and not held.any():
        held[random.randint(len(held))] = True
    return _positions(held, groups)


def fold_numbers(
    classes: Ints, count: int, random: np.random.RandomState, groups: RowGroups | None = None
) -> Ints:
    """Each row's fold. The classes, each shuffled, are dealt out one after another."""
    strata = _strata(classes, groups)
    if groups and count > len(strata):
        raise GainlyError(
            msg(
                "{folds} folds need as many values of {column:q}, but there are {values}. Use fewer folds.",
                folds=count,
                column=groups.column,
                values=len(strata),
            )
        )
    if count > len(strata):
        raise GainlyError(
            msg(
                "{folds} folds need as many rows, but there are {rows}. Use fewer folds.",
                folds=count,
                rows=len(strata),
            )
        )
    fold = np.empty(len(strata), np.int16)
    fold[np.concatenate(_shuffled_by_class(strata, random))] = np.arange(len(strata)) % count
    return fold[groups.codes] if groups else fold
