"""Word the ranges of a number that a question's answers take, as a person would say them."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from gainly.core.i18n.messages import Message, as_is, msg
from gainly.core.models.extents import Extent, in_whole_numbers
from gainly.core.models.splits import ABOVE_ALL
from gainly.core.recipe.conditions import Equals, Interval, joined_up
from gainly.core.support.arrays import Floats
from gainly.core.values.notations import DateNotation, Notation


def ranges_among(members: Sequence[Interval | Equals]) -> list[Interval]:
    """The intervals among some members in ascending order, with those that touch joined."""
    intervals = sorted((one for one in members if isinstance(one, Interval)), key=lambda one: one.low)
    return [one for one in joined_up(intervals) if isinstance(one, Interval)]


def _has_two_ends(interval: Interval) -> bool:
    return math.isfinite(interval.low) and math.isfinite(interval.high)


class RangeWords:
    """The words for the intervals of one question. They are chosen together, so that they read alike."""

    def __init__(
        self, intervals: Sequence[Interval], notation: Notation, extent: Extent, cuts: Floats
    ) -> None:
        """`cuts` are all those of the column in the tree. They decide whether its numbers look like years."""
        self._intervals = sorted(intervals, key=lambda interval: interval.low)
        self._extent = extent
        self._is_date = isinstance(notation, DateNotation)
        self._shown: Callable[[float], str] = notation.showing_together(cuts[cuts < ABOVE_ALL])
        # A plain cut keeps its digits, as in the working. Otherwise whole numbers are named exactly.
        self._names_whole_numbers = extent.is_whole and any(
            self._extent.only_value(interval) is not None or self._has_whole_numbers(interval)
            for interval in intervals
        )

    def _has_whole_numbers(self, interval: Interval) -> bool:
        return _has_two_ends(interval) and math.floor(interval.low) < math.floor(interval.high)

    @property
    def repeats_an_end(self) -> bool:
        """Whether two answers name one number, and no "up to" or "over" tells which of them takes it."""
        if self._names_whole_numbers:
            return False
        return any(
            _has_two_ends(upper) and (_has_two_ends(lower) or self._extent.only_value(lower) is not None)
            for lower, upper in pairwise(self._intervals)
        )

    def words(self, interval: Interval) -> Message:
        if (interval.low, interval.high) == (-math.inf, math.inf):
            return msg("any value")
        if (value := self._extent.only_value(interval)) is not None:
            return as_is(self._shown(value))
        if self._names_whole_numbers and (self._has_whole_numbers(interval) or not _has_two_ends(interval)):
            return in_whole_numbers(interval, self._shown)
        if interval.low == -math.inf:
            return msg("up to {high}", high=self._shown(interval.high))
        low = self._shown(interval.low)
        if interval.high == math.inf:
            return msg("after {low}", low=low) if self._is_date else msg("over {low}", low=low)
        return msg("{low} to {high}", low=low, high=self._shown(interval.high))
