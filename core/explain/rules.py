"""A node's path as a rule, with the conditions on one column merged."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from gainly.core.i18n.messages import Listing, Message, as_is, joined, later, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import Split
from gainly.core.preparing.features import CategoryFeature, Feature
from gainly.core.reading.column_types import natural_order
from gainly.core.recipe.conditions import Condition, Equals, OneOf, OrMissing, described, members_of, merged
from gainly.core.support.tolerances import EPSILON

Conditions = dict[str, Condition]  # by column
_ALWAYS_NAMED, _VALUES_NAMED = 3, 12
_SEMICOLON = msg("; ")


class Rules:
    """The rules of a model's nodes. What lies above several nodes is worked out once for all of them."""

    def __init__(self, model: FittedModel, in_full: bool = False) -> None:
        self._model, self._most = model, None if in_full else _VALUES_NAMED
        self._splits: dict[int, tuple[Conditions, Split]] = {}
        self._clauses: dict[tuple[str, Condition], Message] = {}

    def _below(self, parent: int, node: int) -> Conditions:
        conditions, split = self._splits[parent]
        name, branch = split.feature.name, node - int(self._model.tree.first_child[parent])
        return conditions | {name: merged(split.condition(branch), conditions.get(name))}

    def conditions_at(self, node: int) -> Conditions:
        line, parents = [node], self._model.tree.parent
        while line[-1] and line[-1] not in self._splits:
            line.append(int(parents[line[-1]]))
        conditions = self._splits[line[-1]][0] if line[-1] else {}
        for parent, child in pairwise(reversed(line)):
            if parent not in self._splits:
                self._splits[parent] = conditions, self._model.split(parent)
            conditions = self._below(parent, child)
        return conditions

    def _words_at(self, node: int) -> Message:
        clauses = []
        for key in self.conditions_at(node).items():
            if (clause := self._clauses.get(key)) is None:
                clause = self._clauses[key] = _clause(self._model.by_name[key[0]], key[1], self._most)
            clauses.append(clause)
        return joined(clauses, _SEMICOLON) if clauses else msg("all rows")

    def in_plain_words(self, node: int) -> Message:
        """A node's rule for a reader who does not know the recipe. It is worked out when it is shown."""
        return later(partial(self._words_at, node))


def conditions_at(model: FittedModel, node: int) -> Conditions:
    return Rules(model).conditions_at(node)


def rule_at(model: FittedModel, node: int) -> Message:
    """A node's rule for the screen. It is put in plain words if "and" beside "or" could be misread."""
    paths = Rules(model)
    conditions = paths.conditions_at(node)
    if any(isinstance(condition, OneOf | OrMissing) for condition in conditions.values()):
        return paths.in_plain_words(node)
    return described(conditions.items()) if node else msg("the root")


def members_of_groups(feature: Feature) -> dict[str, list[str]]:
    members = defaultdict[str, list[str]](list)
    for value, group in feature.group_of.items() if isinstance(feature, CategoryFeature) else ():
        members[group].append(value)
    return {group: values for group, values in members.items() if values != [group]}


def _values_in_words(feature: CategoryFeature, labels: list[str], most: int | None) -> Listing:
    """List values in words, naming each group with its members."""
    members = members_of_groups(feature)

    def words(label: str) -> Message:
        if label == feature.rest:
            return msg("{group} (all other values)", group=label)
        if label in members:
            return msg("{group} ({members})", group=label, members=Listing(tuple(members[label]), most))
        return as_is(label)

    order = range(len(labels)) if feature.is_ordered else natural_order(labels)
    return Listing(tuple(words(labels[i]) for i in order), most, msg(" or "))


def _clause(feature: Feature, condition: Condition, most: int | None) -> Message:
    labels = [member.value for member in members_of(condition) if isinstance(member, Equals)]
    if not (labels and isinstance(feature, CategoryFeature)):
        return described([(feature.name, condition)])
    named = set(labels)
    others = [label for label in feature.values if label not in named]
    words = _values_in_words(feature, labels, most)
    if not others and len(labels) > 1:
        values = msg("known")
    elif len(labels) > max(len(others), _ALWAYS_NAMED):
        listed = replace(_values_in_words(feature, others, most), separator=msg(", "))
        values = msg("none of {values}", values=listed) if others[1:] else msg("not {values}", values=listed)
    else:
        values = msg("{values}", values=words)
    if isinstance(condition, OrMissing):
        return msg("{column} is missing or {values}", column=feature.name, values=values)
    return msg("{column} is {values}", column=feature.name, values=values)


def as_texts(conditions: Conditions) -> list[str]:
    """Write each condition for a file, bracketed where needed so that they can be joined by "and"."""
    return [
        f"({condition.as_text(name)})"
        if isinstance(condition, OrMissing) and condition.known and len(conditions) > 1
        else condition.as_text(name)
        for name, condition in conditions.items()
    ]


@dataclass(frozen=True)
class Rule:
    node: int
    conditions: Conditions
    prediction: str
    rows: float
    coverage: float
    error: float  # the share of rows that are wrong, or the mean squared error; NaN without rows


def rules(model: FittedModel) -> Iterator[Rule]:
    """Yield one rule per leaf, with its figures on the rows that the tree was grown on."""
    tree, paths = model.tree, Rules(model)
    for node, _ in tree.depth_first():
        if tree.stop[node]:
            weight = float(tree.weight[node])
            error = tree.errors[node] / weight if weight >= EPSILON else math.nan
            yield Rule(
                node,
                paths.conditions_at(node),
                model.written(tree.prediction[node]),
                weight,
                weight / tree.weight[0],
                error,
            )
