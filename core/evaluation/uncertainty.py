"""How far a figure could lie from the truth. Rows of one group count as one unit, and weights add no rows."""

import math
from dataclasses import dataclass, replace
from importlib import import_module
from statistics import NormalDist
from types import ModuleType
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainly.core.reading.table import Categorical, Table, is_missing
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Floats, Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import TINY

Z_95 = NormalDist().inv_cdf(0.975)


def z_of(chance: float) -> float:
    """The distance from the mean that a normal variable passes with this chance, on either side."""
    return NormalDist().inv_cdf(1 - chance / 2)


def _distributions() -> ModuleType:
    return import_module("scipy.special")  # It is slow to load, and the first page does not need it.


def t_of(z: float, freedom: Numbers | float) -> Floats:
    """The value of Student's t that is passed as seldom as a normal variable passes `z`."""
    tail = NormalDist().cdf(-z)
    return np.asarray(-_distributions().stdtrit(np.maximum(freedom, 1.0), tail))


def p_of_t(t: float, freedom: float) -> float:
    """The chance that Student's t lies at least this far from zero, on either side."""
    return float(2 * _distributions().stdtr(max(freedom, 1.0), -abs(t)))


def p_of_chi_square(statistic: float, freedom: int) -> float:
    """The chance of a chi-square at least this large."""
    return float(_distributions().chdtrc(freedom, max(statistic, 0.0))) if freedom >= 1 else 1.0


def wilson_interval(share: Numbers | float, n: Numbers | float, z: float = Z_95) -> tuple[Floats, Floats]:
    centre = share + z * z / (2 * n)
    scale = 1 + z * z / n
    spread = z * np.sqrt(np.maximum(share * (1 - share), 0) / n + z * z / (4 * n * n))
    return np.maximum(0, (centre - spread) / scale), np.minimum(1, (centre + spread) / scale)


class StandardError(NamedTuple):
    size: float
    freedom: float  # how well the size itself is known, as degrees of freedom


@dataclass(frozen=True, eq=False)
class Sample:
    """Some scored rows as draws from a population."""

    weights: Floats
    rows: Ints  # A repeated cross-validation scores each row several times, and that adds no draws.
    groups: Ints | None = None
    are_counts: bool = False  # A weight of 3 stands for three rows that were drawn apart.

    @classmethod
    def of(cls, table: Table, recipe: Recipe, rows: Ints, weights: Floats | None) -> "Sample":
        groups = None
        if (name := recipe.evaluate.group_by) in table.columns and name is not None:
            column = table.columns[name][rows]
            codes = pd.factorize(column.codes if isinstance(column, Categorical) else column)[0]
            groups = np.where(is_missing(column), ~rows, codes)  # A row without a value is a group by itself.
        are_counts = weights is not None and recipe.weights_are_counts
        if are_counts and recipe.weight is not None:  # Counts stand as they are, even if they are scaled.
            weights = np.asarray(table.columns[recipe.weight][rows], np.float64)
        return cls(np.broadcast_to(1.0, len(rows)) if weights is None else weights, rows, groups, are_counts)

    def __getitem__(self, positions: Ints) -> "Sample":
        groups = None if self.groups is None else self.groups[positions]
        return replace(self, weights=self.weights[positions], rows=self.rows[positions], groups=groups)

    @property
    def is_simple(self) -> bool:
        """Whether each row is one draw, or as many as its weight says."""
        return self.groups is None and (self.are_counts or not np.ptp(self.weights))

    def _units(self, by_group: bool = True) -> Ints:
        draws = self.groups if by_group and self.groups is not None else self.rows
        return np.arange(len(draws)) if np.all(draws[1:] > draws[:-1]) else np.asarray(pd.factorize(draws)[0])

    def _size(self, by_group: bool) -> float:
        """Kish's effective number of rows or groups."""
        totals = np.bincount(self._units(by_group), self.weights)
        if self.are_counts and not (by_group and self.groups is not None):
            return float(self.weights.sum() * len(totals) / len(self.weights))
        return float(totals.sum() ** 2 / max(np.square(totals).sum(), TINY))

    @cached_property
    def n_rows(self) -> float:
        return self._size(by_group=False)

    @cached_property
    def n_units(self) -> float:
        return self._size(by_group=True)

    def standard_error(self, influence: Numbers) -> StandardError:
        """The error of a figure that is, to first order, the weighted mean of the rows' `influence`."""
        units = self._units()
        n = self.n_units
        sums = np.bincount(units, self.weights * influence) / self.weights.sum()
        copies = np.ones(1)
        if self.are_counts and self.groups is None:
            copies = np.maximum(np.bincount(units, self.weights) / np.bincount(units), TINY)
            sums = sums / copies
        squares = sums**2
        copies = np.broadcast_to(copies, sums.shape)
        variance = float(squares @ copies)
        if n <= 1 or variance <= 0:
            return StandardError(math.inf if n <= 1 else 0.0, max(n - 1, 1.0))
        # Satterthwaite: where a few units make most of the variance, it is poorly known.
        unevenness = float((squares / variance - 1 / copies.sum()) ** 2 @ copies)
        return StandardError(math.sqrt(variance * n / (n - 1)), min(n - 1, 2 / max(unevenness, TINY * 4)))

    def effective_rows(self, values: Numbers) -> float:
        """How many independent rows would give the mean of these values as surely (Korn and Graubard)."""
        if self.is_simple:
            return self.n_rows
        distances = values - np.average(values, weights=self.weights)
        spread = float(np.average(distances**2, weights=self.weights))
        sums = np.bincount(self._units(), self.weights * distances) / self.weights.sum()
        varies = spread > 1e-24 * float(np.max(np.abs(values))) ** 2
        n = min(self.n_rows, spread / max(float(sums @ sums), TINY)) if varies else self.n_units
        if self.groups is None:
            return n
        units = self.n_units
        return max(n * (1 - 1 / units) * float(Z_95 / t_of(Z_95, units - 1)) ** 2, min(units, 1.0))

    def effective_rows_by_cell(self, values: Numbers, cells: Ints, wanted: Ints) -> Floats:
        """For each wanted cell, its effective rows per unit of its weight. One without rows gets the mean."""
        found = np.full(len(wanted), self.n_rows / self.weights.sum())
        if not self.is_simple:
            members = pd.Series(cells).groupby(cells).indices
            for place, cell in enumerate(wanted.tolist()):
                if (inside := members.get(cell)) is not None:
                    part = self[np.asarray(inside)]
                    found[place] = part.effective_rows(values[inside]) / part.weights.sum()
        return found
