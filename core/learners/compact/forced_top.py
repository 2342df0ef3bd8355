"""Choices made by hand, as the top of a tree that the search must keep.

A search could drop any node, so the splits on a choice's path are held too, just as the path writes them.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gainly.core.learners.forcing import NODE_GONE, LostChoice, checked_column, side_for_missing
from gainly.core.learners.shapes import Shape, column_named, shape_of
from gainly.core.learners.splitter import root_node
from gainly.core.models.splits import ABOVE_ALL, branch_taken, position_in
from gainly.core.models.targets import Target
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.conditions import IS_KNOWN, IS_MISSING, Interval, labels_in_step, step_takes_missing
from gainly.core.recipe.parameters import Forced
from gainly.core.support.arrays import Ints
from gainly.core.support.errors import GainlyError

_MISSING_SIDE = 2  # stands for a missing value where it must be told from both real sides


@dataclass(frozen=True, eq=False)
class HeldNode:
    """A node of the top of the tree that forced choices fix, or a free leaf just below that top."""

    rows: Ints
    column: int = -1  # -1 at a leaf
    sides: Ints | None = None  # by code, the missing values' last. Without them, the search chooses the test.
    threshold: float = math.nan
    is_forced: bool = False  # If not, a leaf is a place for the search to fill.
    # The search knows only two-way tests, so a shaped split becomes several. The first has the `shape`.
    shape: Shape | None = None
    is_part: bool = False  # It is a further test of a shaped split.


class _Waiting(NamedTuple):
    """A node that choices may have reached, and that has yet to be listed."""

    rows: Ints
    choices: list[Forced]
    depth: int


class _Holder:
    """Turns forced choices into held nodes, and collects in `lost` those that no longer apply."""

    def __init__(self, dataset: Dataset, target: Target) -> None:
        self._dataset = dataset
        self._target = target
        self.lost: list[LostChoice] = []

    def _sides_of_rows(self, node: HeldNode) -> Ints:
        assert node.sides is not None
        return node.sides[self._dataset.data.codes.of(node.column)[node.rows]]

    def _test_of_step(self, step: tuple[str, str], rows: Ints) -> tuple[HeldNode, int]:
        """Rebuild the test that a step of a path stands for, and give the side that the step takes.

        Raise a GainlyError if that test does not divide these rows.
        """
        dataset = self._dataset
        name, condition = step
        column = column_named(dataset, name)
        tests_missing = condition in (IS_KNOWN, IS_MISSING)
        threshold = math.nan
        side = 0
        feature = dataset.features[column]
        sides = np.zeros(dataset.data.codes.n_values[column] + 1, np.int64)
        if tests_missing:
            threshold = ABOVE_ALL if feature.has_thresholds else math.nan
            side = 1 if condition == IS_MISSING else 0
        elif not feature.has_thresholds:
            named = {position_in(feature, label) for label in labels_in_step(condition) or ()}
            sides[:] = [code not in named for code in range(len(sides))]
        else:
            interval = Interval.parse(condition)
            if interval and math.isinf(interval.low) != math.isinf(interval.high):  # open at just one end
                side = 1 if math.isinf(interval.high) else 0
                threshold = interval.low if side == 1 else interval.high
                sides[:-1] = dataset.numbers_of(column) > threshold
        sides[-1] = side if step_takes_missing(condition) else 1 - side
        node = HeldNode(rows, column, sides, threshold)
        with_missing_apart = replace(node, sides=np.append(sides[:-1], _MISSING_SIDE))
        sides_with_rows = np.unique(self._sides_of_rows(with_missing_apart)).tolist()
        sides_needed = [0, _MISSING_SIDE] if tests_missing else [0, 1]
        if sides_with_rows[:2] != sides_needed:
            raise GainlyError(NODE_GONE)
        return node, side

    def _with_missing_placed(self, node: HeldNode) -> HeldNode:
        """Fill in the sides of a forced threshold, with missing values where they add least impurity."""
        dataset = self._dataset
        rows = root_node(self._dataset, node.rows)
        side = side_for_missing(dataset, self._target, rows, node.column, node.threshold)
        return replace(node, sides=np.append(dataset.numbers_of(node.column) > node.threshold, side))

    def _forced_node(self, choice: Forced, rows: Ints) -> HeldNode:
        """Make the node that a choice forces. If it cannot be applied, note that and give a free leaf."""
        try:
            if choice.is_shaped:
                at_node = root_node(self._dataset, rows)
                shape = shape_of(self._dataset, choice, at_node, self._target, places_missing=True)
                return HeldNode(rows, shape.test.column, is_forced=True, shape=shape)
            column = -1 if choice.column is None else checked_column(self._dataset, choice, rows)
        except GainlyError as error:
            self.lost.append(LostChoice(choice, error.message))
            return HeldNode(rows)
        threshold = math.nan if choice.threshold is None else choice.threshold
        return HeldNode(rows, column, None, threshold, is_forced=True)

    def _with_step(self, node: HeldNode, step: tuple[str, str]) -> tuple[HeldNode, int]:
        """Give a node the test of a path's step, and return it with the side that the step takes.

        Raise a GainlyError if the node already has a test that divides its rows differently.
        """
        test, side = self._test_of_step(step, node.rows)
        if node.is_forced or node.sides is not None:
            is_same_cut = math.isnan(node.threshold) or test.threshold == node.threshold
            if test.column != node.column or not is_same_cut:
                raise GainlyError(NODE_GONE)
        if node.sides is None:
            return replace(test, is_forced=node.is_forced), side
        is_known = self._dataset.data.codes.of(node.column)[node.rows] < len(node.sides) - 1
        differs = (self._sides_of_rows(test) != self._sides_of_rows(node))[is_known]
        is_mirrored = differs.all()
        if differs.any() != is_mirrored:
            raise GainlyError(NODE_GONE)
        if is_mirrored:
            side = 1 - side
        return node, side

    def _two_way_parts(
        self, node: HeldNode, shape: Shape, children: dict[int, _Waiting]
    ) -> Iterator[HeldNode | _Waiting]:
        """Halve a shaped split's `children`, which are by branch, until each is alone. Yield in preorder."""
        branches = list(children)
        if len(branches) == 1:
            yield children[branches[0]]
            return
        middle = len(branches) // 2
        yield replace(node, sides=(shape.branch_of_code >= branches[middle]).astype(np.int64))
        for half in (branches[:middle], branches[middle:]):
            rows = np.concatenate([children[branch].rows for branch in half])
            part = HeldNode(rows, node.column, is_part=True)
            yield from self._two_way_parts(part, shape, {branch: children[branch] for branch in half})

    def _shaped_nodes(
        self, node: HeldNode, shape: Shape, groups: Sequence[Sequence[str]] | None, waiting: _Waiting
    ) -> list[HeldNode | _Waiting]:
        """List a shaped split's two-way parts and its children with rows, and hand the choices down."""
        branch_of_row = shape.branch_of_code[self._dataset.data.codes.of(node.column)[node.rows]]
        children = {
            branch: _Waiting(node.rows[branch_of_row == branch], [], waiting.depth + 1)
            for branch in np.unique(branch_of_row).tolist()
        }
        split = shape.split(self._dataset)
        for choice in waiting.choices:
            if len(choice.path) > waiting.depth:
                branch = branch_taken(split, choice.path[waiting.depth], groups)
                if branch in children:
                    children[branch].choices.append(choice)
                elif branch is None or choice.column is not None:  # An empty branch is a leaf already.
                    self.lost.append(LostChoice(choice, NODE_GONE))
        return list(self._two_way_parts(node, shape, children))

    def hold(self, rows: Ints, choices: Sequence[Forced]) -> list[HeldNode]:
        """Follow all the choices down from the root, and list in preorder the nodes that they make."""
        nodes = []
        pending: list[HeldNode | _Waiting] = [_Waiting(rows, list(choices), 0)]
        while pending:
            waiting = pending.pop()
            if isinstance(waiting, HeldNode):
                nodes.append(waiting)
                continue
            rows, under_way, depth = waiting
            ending_here = [choice for choice in under_way if len(choice.path) == depth]
            node = self._forced_node(ending_here[-1], rows) if ending_here else HeldNode(rows)
            if node.shape:
                pending += reversed(self._shaped_nodes(node, node.shape, ending_here[-1].groups, waiting))
                continue
            onward = defaultdict(list)
            side_of: dict[tuple[str, str], int | None] = {}  # None for a step that this node does not have
            for choice in under_way:
                if len(choice.path) <= depth:
                    continue
                step = choice.path[depth]
                if step not in side_of:
                    side_of[step] = None
                    with suppress(GainlyError):
                        node, side_of[step] = self._with_step(node, step)
                if side_of[step] is None:
                    self.lost.append(LostChoice(choice, NODE_GONE))
                else:
                    onward[side_of[step]].append(choice)
            if node.sides is None and node.column >= 0 and not math.isnan(node.threshold):
                node = self._with_missing_placed(node)
            nodes.append(node)
            if node.sides is not None:
                sides = self._sides_of_rows(node)
                pending += [_Waiting(rows[sides == side], onward[side], depth + 1) for side in (1, 0)]
            elif node.column >= 0:  # The search will choose the test, so the children's rows are not known.
                nodes += [HeldNode(rows[:0])] * 2
        return nodes


def held_nodes(
    dataset: Dataset, rows: Ints, choices: Sequence[Forced], target: Target
) -> tuple[list[HeldNode], tuple[LostChoice, ...]]:
    """List the held nodes in preorder, and the choices that no longer apply.

    Of several choices for one node, the last counts. Without any choices, the only node is a free leaf.
    """
    holder = _Holder(dataset, target)
    nodes = list[HeldNode]()
    kept = list(choices)
    # A lost choice must hold nothing above it, so start again without it until no more are lost.
    while not nodes or len(kept) + len(holder.lost) > len(choices):
        gone = {id(lost.choice) for lost in holder.lost}
        kept = [choice for choice in kept if id(choice) not in gone]
        nodes = holder.hold(rows, kept)
    return nodes, tuple(holder.lost)


def held_codes(nodes: Sequence[HeldNode], dataset: Dataset) -> dict[int, list[int]]:
    """List for each column the cuts or the values that its bins must keep apart for the held tests."""
    codes = defaultdict[int, list[int]](list)
    for node in nodes:
        if node.sides is not None:
            known = node.sides[:-1]
            if dataset.data.codes.is_ordered[node.column]:
                marked = np.diff(known)
            else:
                side_with_fewer_values = 1 if known.mean() < 0.5 else 0
                marked = known == side_with_fewer_values
            codes[node.column] += np.flatnonzero(marked).tolist()
        elif node.column >= 0:  # Its rows must not all fall into one bin.
            codes[node.column].append(int(dataset.data.codes.of(node.column)[node.rows].min()))
    return codes
