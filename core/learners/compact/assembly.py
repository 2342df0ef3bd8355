"""From the search's bins back to a tree of thresholds and subsets."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compact.layout import COLUMN, HELD, PART_HELD
from gainly.core.kernels.layout import CODE
from gainly.core.learners.compact.forced_top import HeldNode
from gainly.core.learners.compact.moves import subtree_ends
from gainly.core.learners.compact.problem import BinnedRows
from gainly.core.learners.grow import node_statistics
from gainly.core.learners.shapes import Shape
from gainly.core.models.node_tests import NodeTest, as_members, stack_tests
from gainly.core.models.splits import ABOVE_ALL
from gainly.core.models.targets import Target
from gainly.core.models.tree import Tree
from gainly.core.preparing.binning import midpoint, roundest_cut
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Flags, Ints

NO_LINE = -1  # The search has no line for a forced branch without rows.


class _Place(NamedTuple):
    """A node of the tree that is being assembled."""

    line: int  # among the search's nodes
    rows: Ints
    depth: int
    values: Mapping[int, Ints]  # for each category that was tested above, the codes that can still come here


class _Test(NamedTuple):
    """A node's test in terms of the dataset's codes."""

    sides: Ints  # by code, with the lowest value on the first side
    is_swapped: bool  # The sides are the reverse of those in the search's line.
    threshold: float = math.nan  # NaN for subsets
    values: Ints = np.empty(0, np.int64)  # the codes that the subsets name


def _node_test(
    dataset: Dataset, column: int, sides: Ints, place: _Place, held: HeldNode | None, round_thresholds: bool
) -> _Test:
    """Make a node's test. Values that no row brought here follow the larger child, unless it is forced."""
    codes = dataset.data.codes.of(column)[place.rows]
    weights = dataset.outcomes.row_weights[place.rows]
    missing_code = len(sides) - 1
    weight_by_code = np.bincount(codes, weights, len(sides))
    present = np.flatnonzero(weight_by_code[:-1])
    is_held = held is not None and held.sides is not None
    is_swapped = bool(sides[present[0]])
    sides = sides.astype(np.int64) ^ is_swapped
    isolates_missing = not sides[present].any()
    larger_side = int(weight_by_code @ sides > weight_by_code.sum() / 2)
    if isolates_missing:
        sides[:-1] = 0
    elif not is_held:
        is_absent = weight_by_code == 0
        if dataset.data.codes.is_ordered[column]:
            is_absent[:-1] = False  # The cut decides for every known value.
        sides[is_absent] = larger_side
    elif not np.any(dataset.data.codes.of(column) == missing_code):
        sides[-1] = larger_side
    if not dataset.features[column].has_thresholds:
        return _Test(sides, is_swapped, values=place.values.get(column, np.arange(missing_code)))
    if held and is_held:
        return _Test(sides, is_swapped, held.threshold)
    if isolates_missing:
        return _Test(sides, is_swapped, ABOVE_ALL)
    first_above = int(sides[present].argmax())
    below, above = dataset.numbers_of(column)[present[first_above - 1 : first_above + 1]].tolist()
    cut_between = roundest_cut if round_thresholds else midpoint
    return _Test(sides, is_swapped, cut_between(below, above, dataset.features[column].notation))


def _lines_of_branches(line: int, after: Ints, nodes: Ints) -> Iterator[int]:
    """Yield, in order, the lines at which the two-way parts of a shaped split end."""
    for child in (line + 1, int(after[line + 1])):
        if nodes[child, HELD] == PART_HELD:
            yield from _lines_of_branches(child, after, nodes)
        else:
            yield child


def _shaped_split(
    dataset: Dataset, shape: Shape, place: _Place, lines: Iterator[int]
) -> tuple[NodeTest, list[_Place]]:
    """Make the test and the children of a shaped split. `lines` are those of its branches that have rows."""
    test = shape.test
    branch_of_row = shape.branch_of_code[dataset.data.codes.of(test.column)[place.rows]]
    values = np.empty(0, np.int64)
    if len(test.members):
        can_come = place.values.get(test.column, np.arange(len(shape.branch_of_code) - 1))
        values = np.union1d(can_come, test.members[:, CODE])
        test = test._replace(members=as_members(values, shape.branch_of_code[values]))
    children = []
    for branch in range(shape.n_branches):
        rows = place.rows[branch_of_row == branch]
        values_here = {**place.values, test.column: values[shape.branch_of_code[values] == branch]}
        children.append(_Place(next(lines) if len(rows) else NO_LINE, rows, place.depth + 1, values_here))
    return test, children


def _stop_reasons(
    is_split: Flags, forced: Flags, is_pure: Flags, places: Sequence[_Place], params: TreeParams
) -> Ints:
    """Give each node the first StopReason that applies to it."""
    reasons = {
        StopReason.SPLIT: is_split,
        StopReason.EMPTY: np.array([place.line == NO_LINE for place in places]),
        StopReason.BY_HAND: forced,
        StopReason.PURE: is_pure,
        StopReason.DEPTH: np.array([place.depth == params.max_depth for place in places]),
    }
    is_full = np.count_nonzero(~is_split) >= (params.max_leaves or 0)
    otherwise = StopReason.MAX_LEAVES if is_full else StopReason.NO_GAIN
    return np.select(list(reasons.values()), list(map(int, reasons)), int(otherwise))


def assembled(
    dataset: Dataset,
    rows: Ints,
    binned: BinnedRows,
    nodes: Ints,
    held: Sequence[HeldNode],
    params: TreeParams,
    target: Target,
    round_thresholds: bool = False,
) -> tuple[Tree, Ints]:
    """Turn the search's `nodes` into an ordinary tree, with statistics counted from the dataset's `rows`.

    Return the tree, and for each of its nodes the line among `nodes` that it came from. With
    `round_thresholds`, a threshold is the roundest number between two values, and not their midpoint.
    """
    after = subtree_ends(nodes)
    really_held = (node for node in held if node.is_forced or node.column >= 0)
    held_at = dict(zip(np.flatnonzero(nodes[:, HELD]).tolist(), really_held, strict=True))
    places = [_Place(0, rows, 0, {})]
    node_tests = []
    branches = []  # of each split
    for place in places:  # Children are appended on the way, so this goes level by level.
        column = -1 if place.line == NO_LINE else int(nodes[place.line, COLUMN])
        if column < 0:
            node_tests.append(NodeTest())
            continue
        if place.line in held_at and (shape := held_at[place.line].shape):
            lines = _lines_of_branches(place.line, after, nodes)
            node_test, children = _shaped_split(dataset, shape, place, lines)
            node_tests.append(node_test)
            branches.append(len(children))
            places += children
            continue
        branches.append(2)
        sides = binned.sides_of(nodes[place.line])
        test = _node_test(dataset, column, sides, place, held_at.get(place.line), round_thresholds)
        thresholds = () if math.isnan(test.threshold) else (test.threshold,)
        members = as_members(test.values, test.sides[test.values])
        node_tests.append(NodeTest(column, thresholds, members, int(test.sides[-1])))
        child_lines = [place.line + 1, int(after[place.line + 1])]
        if test.is_swapped:
            child_lines.reverse()
        side_of_row = test.sides[dataset.data.codes.of(column)[place.rows]]
        for side, child_line in enumerate(child_lines):
            values = {**place.values, column: test.values[test.sides[test.values] == side]}
            places.append(_Place(child_line, place.rows[side_of_row == side], place.depth + 1, values))

    statistics = np.concatenate([node_statistics(dataset, place.rows, target) for place in places])
    forced = np.array([place.line in held_at and held_at[place.line].is_forced for place in places])
    tests = stack_tests(node_tests)
    is_split = tests.column >= 0
    n_children = np.zeros(len(places), np.int64)
    n_children[is_split] = branches
    stop = _stop_reasons(is_split, forced, target.is_pure(statistics), places, params)
    tree = Tree.unpruned(target, statistics, tests, n_children, stop, forced, others_follow_missing=True)
    return tree, np.array([place.line for place in places])
