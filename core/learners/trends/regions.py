"""The regions of a tree's leaves, and which of them one row could move between."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.layout import BRANCH, CODE
from gainly.core.models.node_tests import node_test
from gainly.core.models.splits import ABOVE_ALL
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.support.arrays import Flags, Floats, Ints

# A region's values are bits. Categories share the low ones, which can only make regions seem to meet.
_VALUE_BITS = 62
_UNSEEN = 1 << 62
_MISSING = 1 << 63
_KNOWN = (1 << _VALUE_BITS) - 1


class Test(NamedTuple):
    """A split, as the side that each code of a column takes. Only a forced one has more than two sides."""

    column: int
    sides: Ints  # by code, with the missing values' last
    thresholds: tuple[float, ...] = ()  # none for subsets
    n_sides: int = 2
    named: Ints = np.empty(0, np.int64)  # codes that its subsets name, even if they cannot come there


def test_of_node(dataset: Dataset, tree: Tree, node: int) -> Test:
    """Read a node's test from a tree. Missing values that it would share out follow its largest child."""
    test = node_test(tree.tests, node)
    sides = np.full(dataset.data.codes.n_values[test.column] + 1, tree.others[node], np.int64)
    if test.thresholds:
        sides[:-1] = np.searchsorted(test.thresholds, dataset.numbers_of(test.column))
    else:
        sides[test.members[:, CODE]] = test.members[:, BRANCH]
    sides[-1] = test.missing if test.missing >= 0 else tree.largest_branch[node]
    codes = test.members[:, CODE]
    named = codes[(codes < len(sides) - 1) & tree.forced[node]]
    return Test(test.column, sides, tuple(test.thresholds), int(tree.branches[node]), named)


@dataclass(frozen=True, eq=False)
class Region:
    """The values that can reach a node. Each field has an entry for each column.

    Numbers, and the positions of ordered values, lie in (low, high]. `bits` has a bit for each category, and
    one each for unseen and missing values. `stacked` makes one Region of many, with a line for each.
    """

    low: Floats
    high: Floats
    bits: Ints

    @classmethod
    def whole(cls, n_columns: int) -> "Region":
        return cls(
            np.full(n_columns, -np.inf), np.full(n_columns, np.inf), np.full(n_columns, 2**64 - 1, np.uint64)
        )

    def part(self, test: Test, side: int, is_ordered: bool, takes_unseen: bool) -> "Region":
        """Narrow the region to one side of a test. `takes_unseen` says whether new values go that way."""
        low = self.low.copy()
        high = self.high.copy()
        bits = self.bits.copy()
        column = test.column
        codes = np.flatnonzero(test.sides[:-1] == side)
        known = _KNOWN
        if test.thresholds:
            bounds = (-math.inf, *test.thresholds, math.inf)
            ends = bounds[side], bounds[side + 1]
            takes_unseen = False
            if ends[0] == ABOVE_ALL:  # Only missing values come this way.
                known = 0
        elif is_ordered and len(codes):
            ends = codes[0] - 1.0, float(codes[-1])
        else:
            ends = (-math.inf, math.inf)
            known = sum(1 << bit for bit in set((codes % _VALUE_BITS).tolist()))
        low[column] = max(low[column], ends[0])
        high[column] = min(high[column], ends[1])
        missing = _MISSING if test.sides[-1] == side else 0
        unseen = _UNSEEN if takes_unseen else 0
        bits[column] &= np.uint64(known | missing | unseen)
        return Region(low, high, bits)


def stacked(regions: list[Region]) -> Region:
    """Join regions into one whose fields have a line for each."""
    return Region(
        low=np.stack([region.low for region in regions]),
        high=np.stack([region.high for region in regions]),
        bits=np.stack([region.bits for region in regions]),
    )


def neighbours(region: Region, others: Region, column: int) -> tuple[Flags, Flags]:
    """Mark the stacked `others` that a row of `region` can reach if only its value in `column` changes.

    Return those that it reaches as the value falls, and those that it reaches as the value rises.
    """
    shared = region.bits & others.bits
    known = np.uint64(_KNOWN)
    in_range = np.maximum(region.low, others.low) < np.minimum(region.high, others.high)
    shares_unseen_or_missing = shared > known
    shares_known_value = ((shared & known) > 0) & in_range
    meets = shares_unseen_or_missing | shares_known_value
    # In the column that changes, both only need some known value.
    meets[:, column] = ((others.bits[:, column] & known) > 0) & ((region.bits[column] & known) > 0)
    is_reached = meets.all(axis=1)
    lower = others.low[:, column] < region.high[column]
    higher = others.high[:, column] > region.low[column]
    return is_reached & lower, is_reached & higher
