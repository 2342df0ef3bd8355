"""How far each tested number runs, so that a drawing can say "0" where that is all of "up to 0"."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gainly.core.i18n.messages import Message, as_is, msg
from gainly.core.models.tree import Tree
from gainly.core.preparing.features import Feature, NumberFeature
from gainly.core.reading.column_types import NUMBER
from gainly.core.reading.table import Table
from gainly.core.recipe.conditions import Interval
from gainly.core.support.arrays import Floats, Numbers

_ROWS_CHECKED_FIRST = 32  # A look at these rules out most columns with fractions.
_LARGEST_WHOLE = 2.0**52  # Past this, every float is whole, and adding 1 may change nothing.


class Extent(NamedTuple):
    """What the table holds of a number. The defaults say that nothing is known."""

    is_whole: bool = False
    least: float = -math.inf
    most: float = math.inf

    def only_value(self, interval: Interval) -> float | None:
        """The one value that the column has in an interval, if it can have no other."""
        if not self.is_whole:
            return self.least if interval.low == -math.inf and interval.high == self.least else None
        first = math.floor(interval.low) + 1 if math.isfinite(interval.low) else self.least
        last = math.floor(interval.high) if math.isfinite(interval.high) else self.most
        return first if first == last else None

    def words_if_whole(self, interval: Interval, write: Callable[[float], str]) -> Message | None:
        """Word an interval by its whole numbers. If it has all of them or none, or fractions, give None."""
        is_unbounded = (interval.low, interval.high) == (-math.inf, math.inf)
        if not self.is_whole or is_unbounded or np.floor(interval.low) == np.floor(interval.high):
            return None
        only_value = self.only_value(interval)
        return in_whole_numbers(interval, write) if only_value is None else as_is(write(only_value))

    def beside(self, cuts: Floats) -> "Extent":
        """Keep only the ends that stand alone beside a cut. Any other would give away one row's value."""
        below = np.floor(cuts) if self.is_whole else cuts
        least = self.least if self.least in below else -math.inf
        most = self.most if self.is_whole and self.most - 1 in below else math.inf
        return Extent(self.is_whole, least, most)


def _are_whole(numbers: Numbers) -> bool:
    return numbers.dtype.kind != "f" or not np.any(np.floor(numbers) < numbers)


def extent_of(numbers: Numbers) -> Extent:
    least = float(np.fmin.reduce(numbers))
    most = float(np.fmax.reduce(numbers))
    if not max(abs(least), abs(most)) < _LARGEST_WHOLE:
        return Extent()
    return Extent(_are_whole(numbers[:_ROWS_CHECKED_FIRST]) and _are_whole(numbers), least, most)


def learn_extents(table: Table, features: Sequence[Feature], tree: Tree) -> dict[str, Extent]:
    """Find the extent of each plain number that the tree tests, by name. It changes no prediction."""
    tested = (features[column] for column in tree.tested_columns)
    return {
        feature.name: extent_of(feature.numbers(table.columns[feature.name]))
        for feature in tested
        if isinstance(feature, NumberFeature) and feature.type is NUMBER
    }


def in_whole_numbers(interval: Interval, write: Callable[[float], str]) -> Message:
    """Word an interval of a whole number by the first and the last number in it."""
    if interval.low == -math.inf:
        return msg("up to {high}", high=write(math.floor(interval.high)))
    first = write(math.floor(interval.low) + 1)
    if interval.high == math.inf:
        return msg("{least} or more", least=first)
    return msg("{low} to {high}", low=first, high=write(math.floor(interval.high)))
