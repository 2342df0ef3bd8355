"""What the training rows are to predict, and how much each of them counts."""

from dataclasses import dataclass

import numpy as np

from gainly.core.preparing.information import class_counts
from gainly.core.reading.table import Categorical, Column
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import TIE

_STRATA = 5


@dataclass(frozen=True, eq=False)
class Outcomes:
    classes: Ints  # all 0 under regression
    weights: Floats | None = None  # None if each row counts once
    numbers: Floats | None = None  # under regression
    positive: int | None = None  # the class whose rate monotone bins follow, among more than two
    factors: Floats | None = None  # the class weights, which `weights` include

    def __getitem__(self, rows: Ints | Flags) -> "Outcomes":
        weights, numbers = (None if part is None else part[rows] for part in (self.weights, self.numbers))
        return Outcomes(self.classes[rows], weights, numbers, self.positive, self.factors)

    @property
    def is_regression(self) -> bool:
        return self.numbers is not None

    @property
    def values(self) -> Numbers:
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
        """The weight per code and class.

        A number counts as two classes, by its place between the lowest and the highest. Their Gini index is
        then its variance, but for a factor.
        """
        if self.numbers is None:
            return class_counts(
                codes, n_codes, self.classes, int(self.classes.max(initial=0)) + 1, self.weights
            )
        place = (self.numbers - self.numbers.min()) / (np.ptp(self.numbers) or 1)
        return np.stack(
            [np.bincount(codes, self.row_weights * part, n_codes) for part in (1 - place, place)], axis=1
        )


def quantiles(numbers: Floats, weights: Floats | None, shares: Floats) -> Floats:
    """Linear quantiles. With whole weights, they are those of the rows repeated."""
    if weights is None:
        return np.quantile(numbers, shares)
    order = np.argsort(numbers, kind="stable")
    ends = np.cumsum(weights[order]) * max(1.0, len(weights) / weights.sum())
    places = shares * (ends[-1] - 1)
    low, high = (
        numbers[order[np.minimum(np.searchsorted(ends, place + TIE, "right"), len(ends) - 1)]]
        for place in (np.floor(places), np.ceil(places))
    )
    return np.asarray(low + (places - np.floor(places)) * (high - low))
