"""The one walk over a tree's conditions that the exported programs, queries, workbooks and pages share."""

from dataclasses import dataclass

import numpy as np

from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.models.reading_steps import Derive, LookUp, ReadDate, Reading, reading_of
from gainly.core.models.splits import SubsetSplit
from gainly.core.recipe.conditions import Equals, members_of
from gainly.core.support.errors import GainlyError
from gainly.core.support.tolerances import EPSILON

Range = tuple[float | None, float | None]  # above, and up to. None is an open end.


@dataclass(frozen=True)
class Branch:
    child: int
    values: tuple[str, ...]  # the categories that take it...
    ranges: tuple[Range, ...]  # ...or the numbers
    share: float  # of a row without a value
    is_otherwise: bool = False  # It takes the values that no other branch does.


@dataclass(frozen=True)
class Node:
    number: int
    column: int | None  # a position among the tested columns
    vote: dict[int, float]  # what it adds to each class, or to the number
    shares: list[float]  # of the classes among its rows; empty under regression
    branches: list[Branch]  # A value that none of them takes stops here.

    @property
    def shares_rows(self) -> bool:
        return sum(branch.share > 0 for branch in self.branches) > 1


@dataclass(frozen=True)
class Walk:
    columns: list[Reading]
    nodes: list[Node]  # each after its parent

    @property
    def inputs(self) -> dict[str, Reading]:
        """The columns that a row must have, by name."""
        return {raw.feature.name: raw for column in self.columns for raw in column.inputs}


def _branches(model: FittedModel, node: int, with_empty_leaves: bool) -> list[Branch]:
    tree = model.tree
    split = model.split(node)
    missing = int(tree.missing[node])
    otherwise = int(tree.others[node]) if isinstance(split, SubsetSplit) else None
    found = []
    for branch, child in enumerate(tree.children(node)):
        is_empty = tree.weight[child] < EPSILON
        if missing >= 0:
            share = float(branch == missing)
        else:
            share = 0.0 if is_empty else float(tree.weight[child] / tree.weight[node])
        if branch == otherwise:
            found.append(Branch(child, (), (), share, True))
        elif with_empty_leaves or not is_empty:
            members = members_of(split.condition(branch))
            values = tuple(member.value for member in members if isinstance(member, Equals))
            ranges = tuple(member.as_row()[1:] for member in members if not isinstance(member, Equals))
            found.append(Branch(child, values, ranges, share))
    return found


def walk(model: FittedModel, with_empty_leaves: bool = False) -> Walk:
    """List a model's nodes. An empty leaf predicts as its parent, so it matters only to leaf numbers."""
    tree = model.tree
    place_of = {column: place for place, column in enumerate(tree.tested_columns)}
    is_empty = tree.weight < EPSILON
    statistics = tree.statistics[np.where(is_empty, tree.parent, np.arange(len(tree)))]
    class_weights = statistics[:, : len(model.classes)]
    shares = (class_weights / tree.target.weight(statistics)[:, None]).tolist()
    nodes = [
        Node(
            node,
            None if tree.stop[node] else place_of[tree.column[node]],
            tree.target.vote(statistics[node]),
            shares[node],
            [] if tree.stop[node] else _branches(model, node, with_empty_leaves),
        )
        for node in range(len(tree))
        if with_empty_leaves or not is_empty[node]
    ]
    return Walk([reading_of(model, column) for column in tree.tested_columns], nodes)


def needs_zones(found: Walk) -> bool:
    """Whether the tree compares times in UTC."""
    steps = (raw.step(ReadDate) for column in found.columns for raw in column.inputs)
    return any(step and step.needs_zones for step in steps)


def refuse_what_only_programs_read(found: Walk, kind: Message) -> None:
    for column in found.columns:
        look_up = column.step(LookUp)
        if look_up and look_up.loose_spellings:
            problem = msg(
                "{kind} cannot match the spellings of {column:q} loosely. Group them by name, or export "
                "Python.",
                kind=kind,
                column=column.feature.name,
            )
            raise GainlyError(problem)
        if look_up and column.step(Derive):
            problem = msg(
                "{kind} cannot take the derived column {column:q} as a category. Bin it, or export Python.",
                kind=kind,
                column=column.feature.name,
            )
            raise GainlyError(problem)
