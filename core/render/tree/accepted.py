"""Which values of its column each answer of a question takes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import SubsetSplit, ThresholdSplit, ValueSplit
from gainly.core.preparing.features import CategoryFeature
from gainly.core.recipe.conditions import Equals, Interval, OrMissing, members_of
from gainly.core.render.tree.questions import Answer

Member = Interval | Equals


class Accepted(NamedTuple):
    """The values that take one way through a question."""

    members: tuple[Member, ...]
    takes_others: bool  # the categories that no answer names
    takes_missing: bool
    names_missing: bool  # Training met missing values that can come here, so the answer should say so.


def _of_branch(model: FittedModel, child: int) -> Accepted:
    """The values that the split above a node sends to it."""
    tree = model.tree
    parent = tree.parent[child]
    split, branch = model.branch_to(child)
    takes_others = False
    if isinstance(split, SubsetSplit):
        takes_others = isinstance(split.feature, CategoryFeature) and tree.others[parent] == branch
        split = replace(split, others=None)
    condition = split.condition(branch)
    takes_missing = tree.missing[parent] == branch
    names_missing = isinstance(condition, OrMissing)
    if isinstance(split, ValueSplit) and split.feature.name in model.incomplete:
        names_missing = takes_missing
    return Accepted(members_of(condition), bool(takes_others), bool(takes_missing), bool(names_missing))


def _within(model: FittedModel, child: int, above: Accepted) -> Accepted:
    """The values that reach a node, given those that reach its parent, which is a joined split."""
    own = _of_branch(model, child)
    split, _ = model.branch_to(child)
    members = own.members
    if not above.members and not above.takes_others:
        members = ()
    elif isinstance(split, ThresholdSplit):
        members = tuple(member.merged(above.members[0]) for member in members)
    elif not above.takes_others:
        can_come = set(above.members)
        members = tuple(member for member in members if member in can_come)
    if own.takes_others:
        siblings = model.tree.children(model.tree.parent[child])
        named = {member for sibling in siblings for member in _of_branch(model, sibling).members}
        members += tuple(member for member in above.members if member not in named)
    takes_missing = above.takes_missing and own.takes_missing
    return Accepted(
        members,
        above.takes_others and own.takes_others,
        takes_missing,
        takes_missing and (above.names_missing or own.names_missing),
    )


def accepted_by(model: FittedModel, question: int, answers: Sequence[Answer]) -> list[Accepted]:
    """Work out the values that take each of the answers to the question at a node."""
    parents = model.tree.parent
    known: dict[int, Accepted] = {}

    def reaching(child: int) -> Accepted:
        way_up = [child]
        while parents[way_up[-1]] != question and parents[way_up[-1]] not in known:
            way_up.append(int(parents[way_up[-1]]))
        for node in reversed(way_up):
            parent = int(parents[node])
            known[node] = (
                _of_branch(model, node) if parent == question else _within(model, node, known[parent])
            )
        return known[child]

    def united(ways: Sequence[Accepted]) -> Accepted:
        return Accepted(
            tuple(member for way in ways for member in way.members),
            any(way.takes_others for way in ways),
            any(way.takes_missing for way in ways),
            any(way.names_missing for way in ways),
        )

    return [united(list(map(reaching, answer.children))) for answer in answers]


def leaves_values_unnamed(model: FittedModel, question: int, accepted: Sequence[Accepted]) -> bool:
    """Whether a category that training saw can come to a question, although none of its answers names it."""
    feature = model.split(question).feature
    unnamed = set(map(feature.condition, feature.values))
    unnamed.difference_update(*(one.members for one in accepted))
    tree = model.tree
    for parent, child in pairwise(tree.lineage(question) if unnamed else ()):
        if tree.column[parent] != tree.column[question]:
            continue
        way = _of_branch(model, child)
        if not way.takes_others:
            unnamed.intersection_update(way.members)
        for sibling in tree.children(parent):
            if sibling != child:
                unnamed.difference_update(_of_branch(model, sibling).members)
    return bool(unnamed)
