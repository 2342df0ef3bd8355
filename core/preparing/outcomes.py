"""What the training rows are to predict, and how much each of them counts."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gainly.core.preparing.information import class_counts
from gainly.core.reading.table import Categorical, Column
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import TIE

FEW_GROUPS = 30  # G groups can show at most √G standard errors, and a split needs about 4.
_STRATA = 5  # the classes that a numeric target is cut into, for a method that needs classes


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The target and the weight of each training row."""

    classes: Ints  # all 0 under regression
    weights: Floats | None = None  # None if each row counts once
    numbers: Floats | None = None  # under regression
    positive: int | None = None  # the class whose rate monotone bins follow, among more than two
    factors: Floats | None = None  # the class weights, which `weights` include
    groups: Ints | None = None  # a code for each row's group, if rows are kept together
    are_groups_subjects: bool = False  # A column names them. Otherwise they are rows that repeat.
    counts: Floats | None = None  # how many observations each row stands for, if the weights are counts

    def __getitem__(self, rows: Ints | Flags) -> "Outcomes":
        return replace(
            self,
            classes=self.classes[rows],
            weights=None if self.weights is None else self.weights[rows],
            numbers=None if self.numbers is None else self.numbers[rows],
            groups=None if self.groups is None else self.groups[rows],
            counts=None if self.counts is None else self.counts[rows],
        )

    @property
    def is_regression(self) -> bool:
        return self.numbers is not None

    @property
    def has_few_groups(self) -> bool:
        """Whether the rows are kept together in too few groups, such as hospitals, to prove anything."""
        return self.groups is not None and len(pd.unique(self.groups)) <= FEW_GROUPS

    @property
    def subjects(self) -> Ints | None:
        """Each row's group, if a column names many groups whose rows were not drawn independently."""
        return self.groups if self.are_groups_subjects and not self.has_few_groups else None

    @property
    def values(self) -> Numbers:
        """Each row's class code or, under regression, its number."""
        return self.classes if self.numbers is None else self.numbers

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self.classes)) if self.weights is None else self.weights

    @cached_property
    def by_class(self) -> Ints:
        """The rows in the order of their classes, in which the kernels count them most quickly."""
        return np.argsort(self.classes.astype(np.int16), kind="stable")

    @property
    def without_class_weights(self) -> Floats:
        """Each row's own weight, before its class's weight is applied."""
        return self.row_weights if self.factors is None else self.row_weights / self.factors[self.classes]

    def as_column(self, labels: tuple[str, ...]) -> Column:
        return Categorical(self.classes, labels) if self.numbers is None else self.numbers

    def in_classes(self) -> "Outcomes":
        """The outcomes as classes, for a method that needs them. Numbers are cut into fifths."""
        if self.numbers is None:
            return self
        edges = quantiles(self.numbers, self.weights, np.arange(1, _STRATA) / _STRATA)
        return Outcomes(np.searchsorted(edges, self.numbers), self.weights)

    def tally(self, codes: Ints, n_codes: int) -> Numbers:
        """Sum the rows' weights for each code and class, as an array of (n_codes, classes).

        Under regression, a row is shared between two classes, by its number's place between the lowest and
        the highest. Their Gini index then ranks splits as the variance does.
        """
        if self.numbers is None:
            n_classes = int(self.classes.max(initial=0)) + 1
            return class_counts(codes, n_codes, self.classes, n_classes, self.weights)
        place = (self.numbers - self.numbers.min()) / (np.ptp(self.numbers) or 1)
        low_class = np.bincount(codes, self.row_weights * (1 - place), n_codes)
        high_class = np.bincount(codes, self.row_weights * place, n_codes)
        return np.stack([low_class, high_class], axis=1)


def quantiles(numbers: Floats, weights: Floats | None, shares: Floats) -> Floats:
    """Give weighted quantiles, interpolated linearly. Whole weights act as if the rows were repeated."""
    if weights is None:
        return np.quantile(numbers, shares)
    order = np.argsort(numbers, kind="stable")
    scale = max(1.0, len(weights) / weights.sum())  # Weights that average under 1 are scaled up.
    ends = np.cumsum(weights[order]) * scale  # where each sorted row's repeats end

    def numbers_at(places: Floats) -> Floats:
        positions = np.searchsorted(ends, places + TIE, "right")
        return numbers[order[np.minimum(positions, len(ends) - 1)]]

    places = shares * (ends[-1] - 1)
    low = numbers_at(np.floor(places))
    high = numbers_at(np.ceil(places))
    return np.asarray(low + (places - np.floor(places)) * (high - low))
