"""Which rows count, and which of them are held out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gainly.core.arrays import Ints, digest_of
from gainly.core.errors import GainlyError, counted, no_such_column
from gainly.core.preparing.features import column_type, effective_rule
from gainly.core.reading.table import Table, Text, is_missing
from gainly.core.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Kept:
    """The rows that the row rules leave, and how many each rule removed."""

    rows: Ints
    duplicates: int
    without_target: int
    incomplete: int

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes

    @cached_property
    def digest(self) -> bytes:
        return digest_of(self.rows)

    def warnings(self, kind: str = "row") -> list[str]:
        count = self.without_target
        return [f"Left out {counted(count, kind)} without a class (the target is missing)."] if count else []


def check_columns(recipe: Recipe, names: list[str]) -> None:
    """Every column that the recipe names must exist: a typing slip would otherwise change the tree unseen."""
    known = set(names)
    uses = (
        ([recipe.target], "is the target"),
        (recipe.drop, "the recipe drops"),
        (recipe.columns, "the recipe has a rule for"),
    )
    for wanted, purpose in uses:
        for name in wanted:
            if name not in known:
                raise no_such_column(name, names, purpose)


def feature_names(table: Table, recipe: Recipe) -> list[str]:
    left_out = {recipe.target, *recipe.drop}
    return [name for name in table.columns if name not in left_out]


def unfilled(table: Table, recipe: Recipe, names: list[str]) -> tuple[str, ...]:
    rules = (
        (name, effective_rule(recipe, name, column_type(recipe, name, table.columns[name]))) for name in names
    )
    return tuple(name for name, rule in rules if rule.fill is None and not rule.fill_with)


def _first_of_equals(table: Table, names: list[str]) -> Ints:
    """Number the rows by their cells so far, one column at a time, until they all differ."""
    kinds, n_kinds = np.zeros(table.n_rows, np.int64), 1
    for name in names:
        column = table.columns[name]
        codes, values = pd.factorize(
            column.codes if isinstance(column, Text) else column, use_na_sentinel=False
        )
        if n_kinds * len(values) >= 2**62:
            kinds, distinct = pd.factorize(kinds)
            n_kinds = len(distinct)
            if n_kinds == table.n_rows:
                break
        kinds, n_kinds = kinds * len(values) + codes, n_kinds * len(values)
    return np.flatnonzero(~pd.Series(kinds).duplicated())


def apply_row_rules(table: Table, recipe: Recipe, features: list[str]) -> Kept:
    rows: Ints = np.arange(table.n_rows)
    if recipe.rows.drop_duplicates:
        rows = _first_of_equals(table, [*features, recipe.target])
    distinct = len(rows)
    for name in unfilled(table, recipe, [recipe.target]):
        rows = rows[~is_missing(table.columns[name])[rows]]
    labelled = len(rows)
    for name in unfilled(table, recipe, features) if recipe.rows.drop_missing else ():
        rows = rows[~is_missing(table.columns[name])[rows]]
    return Kept(rows, table.n_rows - distinct, distinct - labelled, labelled - len(rows))


def _shuffled_by_class(classes: Ints, random: np.random.RandomState) -> list[Ints]:
    return [random.permutation(np.flatnonzero(classes == own)) for own in pd.unique(classes)]


def hold_out(classes: Ints, share: float, random: np.random.RandomState) -> tuple[Ints, Ints]:
    """Positions to keep and to hold out, stratified and in order. Each class keeps a row."""
    held = np.zeros(len(classes), bool)
    for members in _shuffled_by_class(classes, random):
        held[members[: min(int(share * len(members) + 0.5 + 1e-9), len(members) - 1)]] = True
    return np.flatnonzero(~held), np.flatnonzero(held)


def folds(classes: Ints, count: int, random: np.random.RandomState) -> list[tuple[Ints, Ints]]:
    """Stratified folds: the classes, each shuffled, are dealt out one after another."""
    if count > len(classes):
        raise GainlyError(f"{count} folds need {count} rows, but there are {len(classes)}. Use fewer folds.")
    fold = np.empty(len(classes), int)
    fold[np.concatenate(_shuffled_by_class(classes, random))] = np.arange(len(classes)) % count
    return [(np.flatnonzero(fold != own), np.flatnonzero(fold == own)) for own in range(count)]
