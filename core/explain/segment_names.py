"""The names that a user has given to leaves. A name belongs to a rule, in whatever tree that occurs."""

import json
from collections.abc import Sequence

import numpy as np

from gainly.core.explain.rules import Rules, members_of_groups
from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.features import CategoryFeature, Feature
from gainly.core.recipe.conditions import (
    IS_KNOWN,
    IS_MISSING,
    OR_MISSING,
    Condition,
    Equals,
    Interval,
    OrMissing,
    joined_up,
    members_of,
)
from gainly.core.recipe.schema import SegmentName
from gainly.core.support.lazy import kept_with

Rule = dict[str, str]  # a condition for each column


def _ungrouped(feature: Feature, labels: list[str]) -> str:
    """Write the values that some categories or groups stand for, as a sorted JSON list."""
    members = members_of_groups(feature)

    def listed(some_labels: list[str]) -> str:
        values = {value for label in some_labels for value in members.get(label, [label])}
        return json.dumps(sorted(values), ensure_ascii=False)

    if isinstance(feature, CategoryFeature) and feature.rest in labels:
        return f"not in {listed([label for label in feature.values if label not in labels])}"
    return f"in {listed(labels)}"


def _takes_the_fill(feature: Feature, members: Sequence[Interval | Equals]) -> bool:
    """Whether the value that stands in for a column's missing ones is in some ranges or categories."""
    if feature.fill is None:
        return False
    if isinstance(feature, CategoryFeature):
        return Equals(feature.label_of(str(feature.fill)) or "") in members
    return any(isinstance(one, Interval) and one.low < float(feature.fill) <= one.high for one in members)


def _written(feature: Feature, condition: Condition) -> str:
    """Write a condition by the cells that meet it, however bins, groups and splits have arrived at them."""
    members = joined_up(members_of(condition))
    ranges = [member.bin_label for member in members if isinstance(member, Interval)]
    labels = [member.value for member in members if not isinstance(member, Interval)]
    takes_missing = isinstance(condition, OrMissing) or _takes_the_fill(feature, members)
    if not members:
        return IS_MISSING if takes_missing else IS_KNOWN
    known = f"in {' or '.join(ranges)}" if ranges else _ungrouped(feature, labels)
    return known + OR_MISSING if takes_missing else known


def _derivation(model: FittedModel, name: str) -> str:
    """Write what a derived column is made of, so that another one of the same name gives another rule."""
    derived = model.recipe.derived.get(name)
    return f" as {derived.operation}({', '.join(derived.operands)})" if derived else ""


def _written_rules(model: FittedModel) -> dict[int, Rule]:
    rules = Rules(model)

    def rule_of(leaf: int) -> Rule:
        return {
            name: _written(model.by_name[name], condition) + _derivation(model, name)
            for name, condition in rules.conditions_at(leaf).items()
        }

    leaves = np.flatnonzero(model.tree.live & (model.tree.stop != 0)).tolist()
    return {leaf: rule_of(leaf) for leaf in leaves}


def rules_of_leaves(model: FittedModel) -> dict[int, Rule]:
    """Give the rule of each leaf, as a recipe's `segments` have it."""
    return kept_with(model, "rules of leaves", lambda: _written_rules(model))


def names_of_leaves(model: FittedModel) -> dict[int, str]:
    """Give the name of each leaf that has one."""

    def find() -> dict[int, str]:
        names = {frozenset(segment.rule.items()): segment.name for segment in model.recipe.segments}
        rules = {leaf: frozenset(rule.items()) for leaf, rule in rules_of_leaves(model).items()}
        return {leaf: names[rule] for leaf, rule in rules.items() if rule in names}

    return kept_with(model, "names of leaves", find) if model.recipe.segments else {}


def dropped_names(model: FittedModel) -> list[SegmentName]:
    """List the recipe's names whose rules no leaf of this tree has."""
    if not model.recipe.segments:
        return []
    rules = list(rules_of_leaves(model).values())
    return [segment for segment in model.recipe.segments if segment.rule not in rules]


def dropped_names_note(model: FittedModel) -> Message | None:
    names = [segment.name for segment in dropped_names(model)]
    note = plural(
        "The name {names:q} was dropped, because no segment has its rule any more.",
        "The names {names:q} were dropped, because no segments have their rules any more.",
        len(names),
        names=names,
    )
    return note if names else None


def about_segment_of_row(model: FittedModel, node: int) -> Message | None:
    """Name the segment of a row that ends at a node, if it has a name."""
    name = names_of_leaves(model).get(node)
    return None if name is None else msg("That is the segment {name:q}.", name=name)
