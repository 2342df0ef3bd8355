"""The one walk over a tree's conditions that the exported programs, queries, workbooks and pages share."""

from dataclasses import dataclass

import numpy as np

from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.models.reading_steps import Derive, LookUp, ReadDate, Reading, reading_of
from gainly.core.models.splits import SubsetSplit, ValueSplit
from gainly.core.recipe.conditions import Equals, members_of
from gainly.core.support.errors import GainlyError
from gainly.core.support.tolerances import EPSILON

Range = tuple[float | None, float | None]  # (low, high) means low < x <= high. None is an open end.


@dataclass(frozen=True)
class Branch:
    """One branch of a split, with the values that take it."""

    child: int  # the number of the node that it leads to
    values: tuple[str, ...]  # the categories that take it, if the split is on categories
    ranges: tuple[Range, ...]  # the numbers that take it, if the split is on numbers
    share: float  # how much of a row with a missing value takes it, from 0 to 1
    is_otherwise: bool = False  # It takes the values that no other branch does.


@dataclass(frozen=True)
class Node:
    """A node of the tree, as the plain data that an export needs."""

    number: int
    column: int | None  # a position in `Walk.columns`, or None at a leaf
    vote: dict[int, float]  # what a row that ends here gets, by class; under regression, {0: the mean}
    shares: list[float]  # each class's share of its rows; empty under regression
    branches: list[Branch]  # A value that none of them takes stops here.

    @property
    def shares_rows(self) -> bool:
        """Whether a row with a missing value is shared out among several branches here."""
        return sum(branch.share > 0 for branch in self.branches) > 1


@dataclass(frozen=True)
class Walk:
    """A tree as plain data, from which every export that predicts is written."""

    columns: list[Reading]  # how to read each column that the tree tests
    nodes: list[Node]  # each after its parent

    @property
    def inputs(self) -> dict[str, Reading]:
        """The columns that a row must have, by name."""
        return {raw.feature.name: raw for column in self.columns for raw in column.inputs}


def _needless_leaves(model: FittedModel) -> set[int]:
    """Find the empty leaves under splits with a branch per value. A row can stop at their parent instead."""
    tree = model.tree
    empty = np.flatnonzero(tree.weight < EPSILON).tolist()
    parents = set(tree.parent[empty].tolist())
    by_value = {parent for parent in parents if isinstance(model.split(parent), ValueSplit)}
    return {leaf for leaf in empty if tree.parent[leaf] in by_value}


def _branches(model: FittedModel, node: int, left_out: set[int]) -> list[Branch]:
    tree = model.tree
    split = model.split(node)
    missing_branch = int(tree.missing[node])  # negative if no one branch takes missing values
    otherwise_branch = int(tree.others[node]) if isinstance(split, SubsetSplit) else None
    branches = []
    for branch, child in enumerate(tree.children(node)):
        is_empty = tree.weight[child] < EPSILON
        if missing_branch >= 0:
            share = 1.0 if branch == missing_branch else 0.0
        else:
            share = 0.0 if is_empty else float(tree.weight[child] / tree.weight[node])
        if branch == otherwise_branch:
            branches.append(Branch(child, (), (), share, is_otherwise=True))
        elif child not in left_out:
            members = members_of(split.condition(branch))
            values = tuple(member.value for member in members if isinstance(member, Equals))
            ranges = tuple(member.as_row()[1:] for member in members if not isinstance(member, Equals))
            branches.append(Branch(child, values, ranges, share))
    return branches


def walk(model: FittedModel, with_empty_leaves: bool = False) -> Walk:
    """List a model's nodes, and how it reads the columns that they test.

    An empty leaf predicts as its parent, so ask for all the empty leaves only where leaf numbers matter.
    """
    tree = model.tree
    place_of = {column: place for place, column in enumerate(tree.tested_columns)}
    statistics = tree.statistics[tree.predicts_as]
    class_weights = statistics[:, : len(model.classes)]
    shares = (class_weights / tree.target.weight(statistics)[:, None]).tolist()
    left_out = set() if with_empty_leaves else _needless_leaves(model)
    nodes = []
    for node in range(len(tree)):
        if node in left_out:
            continue
        is_leaf = tree.stop[node]
        nodes.append(
            Node(
                number=node,
                column=None if is_leaf else place_of[tree.column[node]],
                vote=tree.target.vote(statistics[node]),
                shares=shares[node],
                branches=[] if is_leaf else _branches(model, node, left_out),
            )
        )
    return Walk([reading_of(model, column) for column in tree.tested_columns], nodes)


def needs_zones(tree_walk: Walk) -> bool:
    """Whether the tree compares times in UTC."""
    steps = (raw.step(ReadDate) for column in tree_walk.columns for raw in column.inputs)
    return any(step and step.needs_zones for step in steps)


def refuse_what_only_programs_read(tree_walk: Walk, kind: Message) -> None:
    """Raise a GainlyError if a column needs a step that PMML and workbooks cannot take.

    `kind` names the format in the message.
    """
    for column in tree_walk.columns:
        look_up = column.step(LookUp)
        if look_up and look_up.loose_spellings:
            problem = msg(
                "{kind} cannot match the spellings of {column:q} loosely. Group them by name, or export "
                "Python.",
                kind=kind,
                column=column.feature.name,
            )
            raise GainlyError(problem)
        derive = column.step(Derive)
        if look_up and derive and derive.derived.option is None:
            problem = msg(
                "{kind} cannot take the derived column {column:q} as a category. Bin it, or export Python.",
                kind=kind,
                column=column.feature.name,
            )
            raise GainlyError(problem)
