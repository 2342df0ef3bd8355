"""Deal rows into a holdout or into folds: stratified by class, and with each group of rows kept together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import msg
from gainly.core.reading.table import Categorical, Table, is_missing
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Flags, Ints
from gainly.core.support.errors import GainlyError
from gainly.core.support.tolerances import TIE


@dataclass(frozen=True, eq=False)
class RowGroups:
    """Groups of rows that must not be parted between training and testing."""

    column: str  # whose values make the groups
    codes: Ints  # each row's group, from 0

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1


def row_groups(table: Table, recipe: Recipe, rows: Ints) -> RowGroups | None:
    """Group these rows by the recipe's `group_by` column. Without one, give None.

    A row without a value is a group by itself.
    """
    name = recipe.evaluate.group_by
    if name is None:
        return None
    column = table.columns[name][rows]
    if is_missing(column).all():
        raise GainlyError(msg("{column:q} is empty, so it cannot keep rows together.", column=name))
    codes = pd.factorize(column.codes if isinstance(column, Categorical) else column)[0]
    codes_of_their_own = -1 - np.arange(len(rows))
    codes = pd.factorize(np.where(is_missing(column), codes_of_their_own, codes))[0]
    if not codes.any():
        raise GainlyError(
            msg(
                "{column:q} has only one value, so keeping its rows together leaves none to test.",
                column=name,
            )
        )
    return RowGroups(name, codes)


def _strata(classes: Ints, groups: RowGroups | None) -> Ints:
    """Give each row's stratum, which is its class. With groups, give each group's: its rarest class."""
    if groups is None:
        return classes
    strata = np.full(groups.count, len(classes))
    rank_by_size = np.bincount(classes).argsort(kind="stable").argsort()  # 0 for the rarest class
    np.minimum.at(strata, groups.codes, rank_by_size[classes])
    return strata


def _shuffled_by_class(classes: Ints, random: np.random.RandomState) -> list[Ints]:
    """Give the positions of each class's members, shuffled."""
    return [random.permutation(np.flatnonzero(classes == k)) for k in pd.unique(classes)]


def _kept_and_held_rows(is_held: Flags, groups: RowGroups | None) -> tuple[Ints, Ints]:
    """Give the positions of the rows kept and of those held out. With groups, `is_held` flags groups."""
    is_held = is_held[groups.codes] if groups else is_held
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def hold_out(
    classes: Ints, share: float, random: np.random.RandomState, groups: RowGroups | None = None
) -> tuple[Ints, Ints]:
    """Hold out about this share of each class. Give the positions kept and those held out, ascending.

    Each class keeps at least one row, or one group.
    """
    strata = _strata(classes, groups)
    sizes = np.bincount(groups.codes) if groups else np.ones(len(classes))
    held = np.zeros(len(strata), bool)
    for members in _shuffled_by_class(strata, random):
        # A row or a group is held out if its middle lies within the share.
        middles = np.cumsum(sizes[members]) - sizes[members] / 2
        wanted = np.count_nonzero(middles <= share * sizes[members].sum() + TIE)
        held[members[: min(int(wanted), len(members) - 1)]] = True
    if groups and not held.any():
        held[random.randint(len(held))] = True
    return _kept_and_held_rows(held, groups)


def fold_numbers(
    classes: Ints, count: int, random: np.random.RandomState, groups: RowGroups | None = None
) -> Ints:
    """Give each row one of `count` folds. The classes, each shuffled, are dealt out one after another."""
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
