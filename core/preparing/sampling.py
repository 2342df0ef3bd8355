"""Deal rows into a holdout or into folds: stratified by class, and with each group of rows kept together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import msg
from gainly.core.preparing.rows import feature_names, first_equal_rows
from gainly.core.reading.table import Categorical, Table, is_missing
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Flags, Ints
from gainly.core.support.errors import GainlyError
from gainly.core.support.lazy import kept_with
from gainly.core.support.tolerances import TIE


@dataclass(frozen=True, eq=False)
class RowGroups:
    """Groups of rows that must not be parted between training and testing."""

    column: str | None  # whose values make the groups; None if only rows that repeat one another do
    codes: Ints  # each row's group, from 0

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1


def _codes_by_column(table: Table, name: str, rows: Ints) -> Ints:
    """Code the rows by their value in a column. A row without a value gets a code of its own."""
    column = table.columns[name][rows]
    codes = pd.factorize(column.codes if isinstance(column, Categorical) else column)[0]
    return np.where(is_missing(column), ~rows, codes)  # `~rows` is negative, so it equals no code.


def _codes_by_features(table: Table, names: Sequence[str], rows: Ints) -> Ints:
    """Code the rows so that those which are equal in every feature have one code."""
    return kept_with(table, ("repeats", *names), lambda: first_equal_rows(table, names))[rows]


def _joined(first: Ints, second: Ints) -> Ints:
    """Join two groupings of the same rows. Rows that share a group in either one end up together."""
    from scipy.sparse import coo_array, csgraph  # It is slow to load, and few recipes need it.

    first = pd.factorize(first)[0]
    second = pd.factorize(second)[0] + len(first)
    n_nodes = 2 * len(first)
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(n_nodes, n_nodes))
    return np.asarray(csgraph.connected_components(links, directed=False)[1][first])


def group_codes(table: Table, recipe: Recipe, features: Sequence[str], rows: Ints) -> Ints | None:
    """Number these rows' groups from 0, under `group_by` and `group_repeats`. With neither, give None.

    A table to test on may lack the columns that one of them needs. It then does not apply.
    """
    name = recipe.evaluate.group_by
    groupings = []
    if name is not None and name in table.columns:
        groupings.append(_codes_by_column(table, name, rows))
    if recipe.evaluate.group_repeats and all(feature in table.columns for feature in features):
        groupings.append(_codes_by_features(table, features, rows))
    return np.asarray(pd.factorize(reduce(_joined, groupings))[0]) if groupings else None


def row_groups(table: Table, recipe: Recipe, rows: Ints) -> RowGroups | None:
    """Group the rows that are to be dealt out, or give None. Refuse groups that leave nothing to test."""
    name = recipe.evaluate.group_by
    if name is not None and is_missing(table.columns[name][rows]).all():
        raise GainlyError(msg("{column:q} is empty, so it cannot keep rows together.", column=name))
    codes = group_codes(table, recipe, feature_names(table, recipe), rows)
    if codes is None:
        return None
    if codes.any():
        return RowGroups(name, codes)
    if recipe.evaluate.group_repeats:
        raise GainlyError(
            msg("Keeping equal rows together puts all rows in one group, so none can be tested.")
        )
    raise GainlyError(
        msg("{column:q} has only one value, so keeping its rows together leaves none to test.", column=name)
    )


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
    if groups and groups.column is None and count > len(strata):
        raise GainlyError(
            msg(
                "{folds} folds need as many different rows, but there are {rows}. Use fewer folds.",
                folds=count,
                rows=len(strata),
            )
        )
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
