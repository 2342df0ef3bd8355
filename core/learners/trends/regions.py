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
    """A two-way split, as the side that each code of a column takes."""

    column: int
    sides: Ints  # by code, with the missing values' last
    threshold: float = math.nan  # NaN for subsets


def test_of_node(dataset: Dataset, tree: Tree, node: int) -> Test:
    """Read a node's test from a tree. Missing values that it would share out follow its larger child."""
    column = int(tree.column[node])
    threshold = float(tree.thresholds[node, 0])
    sides = np.full(dataset.data.codes.n_values[column] + 1, tree.others[node], np.int64)
    if math.isnan(threshold):
        members = tree.members_at(node)
        sides[members[:, CODE]] = members[:, BRANCH]
    else:
        sides[:-1] = dataset.numbers_of(column) > threshold
    first, second = tree.children(node)
    if tree.missing[node] >= 0:
        sides[-1] = tree.missing[node]
    else:
        sides[-1] = 1 if tree.weight[second] > tree.weight[first] else 0
    return Test(column, sides, threshold)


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
        if not math.isnan(test.threshold):
            ends = (test.threshold, math.inf) if side else (-math.inf, test.threshold)
            takes_unseen = False
            if side == 1 and test.threshold == ABOVE_ALL:  # Only missing values come this way.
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
