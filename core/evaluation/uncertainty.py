"""How far a figure could lie from the truth. Rows of one group count as one unit, and weights add no rows."""

import math
from dataclasses import dataclass, replace
from importlib import import_module
from statistics import NormalDist
from types import ModuleType
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.sampling import group_codes
from gainly.core.reading.table import Table
from gainly.core.recipe.schema import changed
from gainly.core.support.arrays import Floats, Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import TINY

SIGNIFICANT = 0.05  # A p-value below this means more than noise.
Z_95 = NormalDist().inv_cdf(0.975)  # about 1.96: a 95% interval reaches this many standard errors each way


def critical_z(chance: float) -> float:
    """The distance from the mean that a normal variable passes with this chance, on either side."""
    return NormalDist().inv_cdf(1 - chance / 2)


def _distributions() -> ModuleType:
    return import_module("scipy.special")  # It is slow to load, and the first page does not need it.


def critical_t(z: float, freedom: Numbers | float) -> Floats:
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
    """Give the ends of Wilson's interval for a share of `n` rows. By default it is the 95% interval."""
    centre = share + z * z / (2 * n)
    scale = 1 + z * z / n
    spread = z * np.sqrt(np.maximum(share * (1 - share), 0) / n + z * z / (4 * n * n))
    return np.maximum(0, (centre - spread) / scale), np.minimum(1, (centre + spread) / scale)


class StandardError(NamedTuple):
    size: float
    freedom: float  # how well the size itself is known, as degrees of freedom


@dataclass(frozen=True, eq=False)
class Sample:
    """Some scored rows as draws from a population, to tell how many independent draws they are worth.

    A unit is what is drawn at once: a group that is kept together, and otherwise a row with all its repeats.
    """

    weights: Floats
    rows: Ints  # A repeated cross-validation scores each row several times, and that adds no draws.
    groups: Ints | None = None  # a code for each row's group, if rows are kept together
    are_counts: bool = False  # A weight of 3 stands for three rows that were drawn independently.

    @classmethod
    def of(cls, table: Table, model: FittedModel, rows: Ints, weights: Floats | None) -> "Sample":
        recipe = model.recipe
        if (
            recipe.evaluate.held_out_by is not None
            and recipe.evaluate.held_out_by == recipe.evaluate.group_by
        ):
            recipe = changed(
                recipe, {("evaluate", "group_by"): None}
            )  # The figures are about the named groups.
        groups = group_codes(table, recipe, [feature.name for feature in model.features], rows)
        are_counts = weights is not None and recipe.weights_are_counts
        if are_counts and recipe.weight is not None:  # Counts stand as they are, even if they are scaled.
            weights = np.asarray(table.columns[recipe.weight][rows], np.float64)
        if weights is None:
            weights = np.broadcast_to(1.0, len(rows))
        return cls(weights, rows, groups, are_counts)

    def __getitem__(self, positions: Ints) -> "Sample":
        groups = None if self.groups is None else self.groups[positions]
        return replace(self, weights=self.weights[positions], rows=self.rows[positions], groups=groups)

    @property
    def is_simple(self) -> bool:
        """Whether each row is one draw, or as many as its weight says."""
        return self.groups is None and (self.are_counts or not np.ptp(self.weights))

    def _unit_numbers(self, by_group: bool = True) -> Ints:
        """Number each row's unit from 0. Without `by_group`, groups are ignored."""
        draws = self.groups if by_group and self.groups is not None else self.rows
        if np.all(draws[1:] > draws[:-1]):  # They are all distinct, so there is no need to hash them.
            return np.arange(len(draws))
        return np.asarray(pd.factorize(draws)[0])

    def _effective_size(self, by_group: bool) -> float:
        """Kish's effective number of rows or groups."""
        totals = np.bincount(self._unit_numbers(by_group), self.weights)
        is_grouped = by_group and self.groups is not None
        if self.are_counts and not is_grouped:  # The sum of the counts, over one repeat.
            return float(self.weights.sum() * len(totals) / len(self.weights))
        return float(totals.sum() ** 2 / max(np.square(totals).sum(), TINY))

    @cached_property
    def n_rows(self) -> float:
        """The effective number of rows, allowing for weights and repeats but not for groups."""
        return self._effective_size(by_group=False)

    @cached_property
    def n_units(self) -> float:
        """The effective number of groups or, if there are none, of rows."""
        return self._effective_size(by_group=True)

    def standard_error(self, influence: Numbers) -> StandardError:
        """The error of a figure that is, to first order, the weighted mean of the rows' `influence`."""
        units = self._unit_numbers()
        n = self.n_units
        sums = np.bincount(units, self.weights * influence) / self.weights.sum()
        copies = np.ones(1)  # how many independent draws each unit stands for
        if self.are_counts and self.groups is None:
            copies = np.maximum(np.bincount(units, self.weights) / np.bincount(units), TINY)
            sums = sums / copies
        squares = sums**2
        copies = np.broadcast_to(copies, sums.shape)
        variance = float(squares @ copies)
        if n <= 1:
            return StandardError(math.inf, 1.0)
        if variance <= 0:
            return StandardError(0.0, max(n - 1, 1.0))
        # Satterthwaite: where a few units make most of the variance, it is poorly known.
        unevenness = float((squares / variance - 1 / copies.sum()) ** 2 @ copies)
        freedom = min(n - 1, 2 / max(unevenness, TINY * 4))
        return StandardError(math.sqrt(variance * n / (n - 1)), freedom)

    def effective_rows(self, values: Numbers) -> float:
        """How many independent rows would give the mean of these values as surely (Korn and Graubard)."""
        if self.is_simple:
            return self.n_rows
        distances = values - np.average(values, weights=self.weights)
        spread = float(np.average(distances**2, weights=self.weights))
        sums = np.bincount(self._unit_numbers(), self.weights * distances) / self.weights.sum()
        variance_of_mean = float(sums @ sums)
        varies = spread > 1e-24 * float(np.max(np.abs(values))) ** 2  # by more than rounding
        n = min(self.n_rows, spread / max(variance_of_mean, TINY)) if varies else self.n_units
        if self.groups is None:
            return n
        # Few groups give the variance only roughly, so the size shrinks by the ratio of z to Student's t.
        n_groups = self.n_units
        shrinkage = float(Z_95 / critical_t(Z_95, n_groups - 1)) ** 2
        return max(n * (1 - 1 / n_groups) * shrinkage, min(n_groups, 1.0))

    def effective_rows_by_cell(self, values: Numbers, cells: Ints, wanted: Ints) -> Floats:
        """For each `wanted` cell, such as a leaf, give its effective rows per unit of its weight.

        `cells` gives each row's cell. A cell without rows gets the ratio of the whole sample.
        """
        ratios = np.full(len(wanted), self.n_rows / self.weights.sum())
        if self.is_simple:
            return ratios
        rows_by_cell = pd.Series(cells).groupby(cells).indices
        for position, cell in enumerate(wanted.tolist()):
            rows = rows_by_cell.get(cell)
            if rows is not None:
                part = self[np.asarray(rows)]
                ratios[position] = part.effective_rows(values[rows]) / part.weights.sum()
        return ratios
