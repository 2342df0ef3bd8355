"""The regions of a two-way tree's leaves, and which of them one row could move between."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.layout import BRANCH, CODE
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
    column: int
    sides: Ints  # by code, with the missing values' last
    threshold: float = math.nan


def test_of_node(dataset: Dataset, tree: Tree, node: int) -> Test:
    """A node's test. Where it would share out missing values, they follow its larger child."""
    column = int(tree.column[node])
    threshold = float(tree.thresholds[node, 0])
    sides = np.full(dataset.data.codes.n_values[column] + 1, tree.others[node], np.int64)
    if math.isnan(threshold):
        members = tree.members_at(node)
        sides[members[:, CODE]] = members[:, BRANCH]
    else:
        sides[:-1] = dataset.numbers_of(column) > threshold
    first, second = tree.children(node)
    sides[-1] = tree.missing[node] if tree.missing[node] >= 0 else tree.weight[second] > tree.weight[first]
    return Test(column, sides, threshold)


@dataclass(frozen=True, eq=False)
class Region:
    """For each column, the numbers or positions in (low, high], and the bits of the values."""

    low: Floats
    high: Floats
    bits: Ints

    @classmethod
    def whole(cls, n_columns: int) -> "Region":
        return cls(
            np.full(n_columns, -np.inf), np.full(n_columns, np.inf), np.full(n_columns, 2**64 - 1, np.uint64)
        )

    def part(self, test: Test, side: int, is_ordered: bool, takes_unseen: bool) -> "Region":
        low = self.low.copy()
        high = self.high.copy()
        bits = self.bits.copy()
        column = test.column
        codes = np.flatnonzero(test.sides[:-1] == side)
        known = _KNOWN
        if not math.isnan(test.threshold):
            ends = (test.threshold, math.inf) if side else (-math.inf, test.threshold)
            takes_unseen = False
            known *= not (side and test.threshold == ABOVE_ALL)
        elif is_ordered and len(codes):
            ends = codes[0] - 1.0, float(codes[-1])
        else:
            ends = (-math.inf, math.inf)
            known = sum(1 << bit for bit in set((codes % _VALUE_BITS).tolist()))
        low[column] = max(low[column], ends[0])
        high[column] = min(high[column], ends[1])
        bits[column] &= np.uint64(
            known | _MISSING * int(test.sides[-1] == side) | _UNSEEN * bool(takes_unseen)
        )
        return Region(low, high, bits)


def stacked(regions: list[Region]) -> Region:
    return Region(
        *(np.stack([getattr(region, key) for region in regions]) for key in ("low", "high", "bits"))
    )


def neighbours(region: Region, others: Region, column: int) -> tuple[Flags, Flags]:
    """Which of the stacked others a row of this region reaches if only that column falls, and if it rises."""
    shared = region.bits & others.bits
    known = np.uint64(_KNOWN)
    in_range = np.maximum(region.low, others.low) < np.minimum(region.high, others.high)
    meets = (shared > known) | ((shared & known > 0) & in_range)
    meets[:, column] = (others.bits[:, column] & known > 0) & (region.bits[column] & known > 0)
    is_reached = meets.all(axis=1)
    lower = others.low[:, column] < region.high[column]
    higher = others.high[:, column] > region.low[column]
    return is_reached & lower, is_reached & higher
