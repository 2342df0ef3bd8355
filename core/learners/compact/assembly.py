"""From the search's bins back to a tree of thresholds and subsets."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compact.layout import COLUMN, HELD
from gainly.core.learners.compact.forced_top import HeldNode
from gainly.core.learners.compact.moves import n_leaves, subtree_ends
from gainly.core.learners.compact.problem import BinnedRows
from gainly.core.models.node_tests import NodeTest, as_arrays, as_members
from gainly.core.models.splits import ABOVE_ALL
from gainly.core.models.targets import Target
from gainly.core.models.tree import Tree
from gainly.core.preparing.binning import midpoint, roundest_cut
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Ints


class _Place(NamedTuple):
    line: int  # among the search's nodes
    rows: Ints
    depth: int
    values: Mapping[int, Ints]  # that can still come here, of the categories that were tested above


class _Test(NamedTuple):
    sides: Ints  # by code, with the lowest value on the first side
    is_swapped: bool  # against the search's line
    threshold: float = math.nan
    values: Ints = np.empty(0, np.int64)


def _test(
    dataset: Dataset, column: int, sides: Ints, place: _Place, held: HeldNode | None, is_round: bool
) -> _Test:
    """Make a node's test. Values that no row brought here follow the larger child, unless it is forced."""
    codes = dataset.data.codes.of(column)[place.rows]
    weights = dataset.outcomes.row_weights[place.rows]
    by_code = np.bincount(codes, weights, len(sides))
    present = np.flatnonzero(by_code[:-1])
    is_held = held is not None and held.sides is not None
    is_swapped = bool(sides[present[0]])
    sides = sides.astype(np.int64) ^ is_swapped
    isolates_missing = not sides[present].any()
    larger = int(by_code @ sides > by_code.sum() / 2)
    if isolates_missing:
        sides[:-1] = 0
    elif not is_held:
        is_absent = by_code == 0
        is_absent[:-1] &= not dataset.data.codes.is_ordered[column]
        sides[is_absent] = larger
    elif not np.any(dataset.data.codes.of(column) == len(sides) - 1):
        sides[-1] = larger
    if not dataset.features[column].has_thresholds:
        return _Test(sides, is_swapped, values=place.values.get(column, np.arange(len(sides) - 1)))
    if isolates_missing or (held and is_held):
        return _Test(sides, is_swapped, held.threshold if held and is_held else ABOVE_ALL)
    cut = int(sides[present].argmax())
    below, above = dataset.numbers_of(column)[present[cut - 1 : cut + 1]].tolist()
    return _Test(
        sides,
        is_swapped,
        (roundest_cut if is_round else midpoint)(below, above, dataset.features[column].notation),
    )


def assembled(
    dataset: Dataset,
    rows: Ints,
    binned: BinnedRows,
    nodes: Ints,
    held: Sequence[HeldNode],
    params: TreeParams,
    target: Target,
    is_round: bool = False,
) -> tuple[Tree, Ints]:
    """The tree, and the line among `nodes` that each of its nodes came from."""
    after = subtree_ends(nodes)
    places = [_Place(0, rows, 0, {})]
    found = []
    kept = (node for node in held if node.is_forced or node.column >= 0)
    held_at = dict(zip(np.flatnonzero(nodes[:, HELD]).tolist(), kept, strict=True))
    for place in places:
        column = int(nodes[place.line, COLUMN])
        by_hand = held_at.get(place.line)
        groups = np.zeros(len(place.rows), np.int64)
        statistics = target.tally(dataset.outcomes[place.rows], groups, 1, dataset.data.n_classes)[0]
        is_forced = bool(by_hand and by_hand.is_forced)
        if column < 0:
            found.append((statistics, NodeTest(), is_forced))
            continue
        test = _test(dataset, column, binned.sides_of(nodes[place.line]), place, by_hand, is_round)
        thresholds = () if math.isnan(test.threshold) else (test.threshold,)
        members = as_members(test.values, test.sides[test.values])
        found.append((statistics, NodeTest(column, thresholds, members, int(test.sides[-1])), is_forced))
        lines = (place.line + 1, int(after[place.line + 1]))
        taken = dataset.data.codes.of(column)[place.rows]
        for side in (0, 1):
            values = {**place.values, column: test.values[test.sides[test.values] == side]}
            below = place.rows[test.sides[taken] == side]
            places.append(_Place(lines[side ^ test.is_swapped], below, place.depth + 1, values))
    all_statistics, node_tests, forced = zip(*found, strict=True)
    tests = as_arrays(node_tests)
    is_split = tests.column >= 0
    reasons = {
        StopReason.SPLIT: is_split,
        StopReason.BY_HAND: np.array(forced),
        StopReason.PURE: target.is_pure(np.array(all_statistics)),
        StopReason.DEPTH: np.array([place.depth == params.max_depth for place in places]),
    }
    is_full = n_leaves(nodes) >= (params.max_leaves or 0)
    otherwise = StopReason.MAX_LEAVES if is_full else StopReason.NO_GAIN
    stop = np.select(list(reasons.values()), list(map(int, reasons)), int(otherwise))
    tree = Tree.unpruned(
        target,
        np.array(all_statistics),
        tests,
        2 * is_split,
        stop,
        np.array(forced),
        others_follow_missing=True,
    )
    return tree, np.array([place.line for place in places])
