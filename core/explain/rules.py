"""A node's path as a rule, with the conditions on one column merged."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from gainly.core.i18n.messages import Listing, Message, as_is, joined, later, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import Split, SubsetSplit, ValueSplit
from gainly.core.preparing.features import CategoryFeature, Feature
from gainly.core.reading.column_types import natural_order
from gainly.core.reading.table import Column, Table, is_missing
from gainly.core.recipe.conditions import (
    AnyBut,
    Condition,
    Equals,
    Interval,
    Known,
    OrMissing,
    any_of,
    describe_conditions,
    joined_up,
    known_part,
    members_of,
    merged,
    or_missing,
)
from gainly.core.support.arrays import Flags
from gainly.core.support.tolerances import EPSILON

Conditions = dict[str, Condition]  # by column
_ALWAYS_NAMED = 3  # A condition with this few values names them, even if the other values are fewer.
_VALUES_NAMED = 12  # A longer list of values is cut short, unless the rule is asked for in full.
_SEMICOLON = msg("; ")


def lacks_value(feature: Feature, cells: Column) -> Flags:
    """Which cells are missing to the tree. A column that is filled has none."""
    if feature.fill is not None:
        return np.zeros(len(cells), bool)
    if isinstance(feature, CategoryFeature):
        return np.asarray(feature.codes(cells) == len(feature.values))
    return is_missing(cells)


class Rules:
    """The rules of a model's nodes. What lies above several nodes is worked out once for all of them.

    A rule holds for every value that training saw. For the columns in `with_new_values`, it also says where
    the others go. Saying so everywhere would bury a rule such as "sex is male". With `in_full`, no list of
    values is cut short.
    """

    def __init__(
        self, model: FittedModel, in_full: bool = False, with_new_values: Collection[str] = ()
    ) -> None:
        self._model = model
        self._most_listed = None if in_full else _VALUES_NAMED
        self._with_new_values = with_new_values
        # For each split met so far: the conditions that lead to it, and the split itself.
        self._splits: dict[int, tuple[Conditions, Split]] = {}
        self._clauses: dict[tuple[str, Condition], Message] = {}

    @classmethod
    def for_rows(cls, model: FittedModel, table: Table, in_full: bool = False) -> "Rules":
        """Rules that hold for the rows of a table, since they say where its missing and new values go."""
        incomplete = set(model.incomplete)
        with_new_values = set()
        for feature in model.tested_features:
            cells = table.columns[feature.name]
            # The code len(feature.values) stands for a missing value, and a higher one for a new value.
            if isinstance(feature, CategoryFeature) and (feature.codes(cells) > len(feature.values)).any():
                with_new_values.add(feature.name)
            if lacks_value(feature, cells).any():
                incomplete.add(feature.name)
        return cls(replace(model, incomplete=frozenset(incomplete)), in_full, with_new_values)

    @classmethod
    def for_any_row(cls, model: FittedModel, in_full: bool = False) -> "Rules":
        """Rules that say for every column where missing and new values go."""
        names = frozenset(feature.name for feature in model.tested_features)
        unfilled = frozenset(name for name in names if model.by_name[name].fill is None)
        return cls(replace(model, incomplete=unfilled), in_full, names)

    def _split_at(self, node: int) -> Split:
        """A node's split. One into subsets is told which branch takes the values that none of them names."""
        split = self._model.split(node)
        if isinstance(split, SubsetSplit):
            return replace(split, others=int(self._model.tree.others[node]))
        return split

    def branch_condition(self, node: int) -> Condition:
        """The condition of the branch that leads to a node, including where new values go."""
        parent = int(self._model.tree.parent[node])
        split = self._splits[parent][1] if parent in self._splits else self._split_at(parent)
        name = split.feature.name
        branch = node - int(self._model.tree.first_child[parent])
        condition = split.condition(branch)
        takes_missing = name in self._model.incomplete and self._model.tree.missing[parent] == branch
        if takes_missing and isinstance(split, ValueSplit) and not isinstance(condition, OrMissing):
            return OrMissing(condition)
        return condition

    def _conditions_of_child(self, parent: int, node: int) -> Conditions:
        """Merge the condition of the branch to `node` into its parent's, which must be in `_splits`."""
        conditions, split = self._splits[parent]
        name = split.feature.name
        return conditions | {name: merged(self.branch_condition(node), conditions.get(name))}

    def _exact_conditions_at(self, node: int) -> Conditions:
        """The conditions that lead to a node, including where new values go in every column."""
        parents = self._model.tree.parent
        # Climb to the root, or to a split whose conditions are known. Then work back down.
        top = node
        way_up = [node]
        while top != 0 and top not in self._splits:
            top = int(parents[top])
            way_up.append(top)
        conditions: Conditions = {}
        if top != 0:
            conditions, _ = self._splits[top]
        for parent, child in pairwise(reversed(way_up)):
            if parent not in self._splits:
                self._splits[parent] = conditions, self._split_at(parent)
            conditions = self._conditions_of_child(parent, child)
        return conditions

    def conditions_at(self, node: int) -> Conditions:
        """The conditions that lead to a node, merged into one for each column."""
        return {
            name: condition if name in self._with_new_values else _among_training_values(condition)
            for name, condition in self._exact_conditions_at(node).items()
        }

    def clauses(self, conditions: Conditions) -> list[Message]:
        """Put each column's condition into plain words."""
        clauses = []
        for name, condition in conditions.items():
            clause = self._clauses.get((name, condition))
            if clause is None:
                names_new_values = name in self._with_new_values
                clause = _clause(self._model.by_name[name], condition, self._most_listed, names_new_values)
                self._clauses[name, condition] = clause
            clauses.append(clause)
        return clauses

    def _words_at(self, node: int) -> Message:
        clauses = self.clauses(self._exact_conditions_at(node))
        return joined(clauses, _SEMICOLON) if clauses else msg("all rows")

    def in_plain_words(self, node: int) -> Message:
        """A node's rule for a reader who does not know the recipe. It is worked out when it is shown."""
        return later(partial(self._words_at, node))

    def as_drawn(self, node: int) -> Message:
        """A node's rule in plain words, with whole numbers as in a drawing: "2 or more", not "over 1.5"."""

        def words() -> Message:
            conditions = self._exact_conditions_at(node)
            clauses = [
                _clause_in_whole_numbers(self._model, name, condition) or usual
                for (name, condition), usual in zip(conditions.items(), self.clauses(conditions), strict=True)
            ]
            return joined(clauses, _SEMICOLON) if clauses else msg("all rows")

        return later(words)

    def of_rows_ending_at(self, node: int) -> Message:
        """A leaf's rule in plain words, or that of the rows that stop at a split with a new value."""
        words = self.in_plain_words(node)
        if self._model.tree.stop[node]:
            return words
        new = msg("{column} has a new value", column=self._model.split(node).feature.title)
        return msg("{rule}; {more}", rule=words, more=new) if node else new

    def for_the_screen(self, node: int) -> Message:
        """A node's rule. It is put in plain words if "and" beside "or" could be misread."""
        conditions = self.conditions_at(node)
        if not all(isinstance(condition, Interval | Equals) for condition in conditions.values()):
            return self.in_plain_words(node)
        return describe_conditions(by_title(self._model, conditions).items()) if node else msg("the root")


def _among_training_values(condition: Condition) -> Condition:
    """Turn "any value but these" into a list of the training values that it takes.

    A condition that excludes nothing, or takes no training value, stays as it is.
    """
    known = known_part(condition)
    if not (isinstance(known, AnyBut) and known.excluded and known.members):
        return condition
    named = any_of(known.members)
    return OrMissing(named) if isinstance(condition, OrMissing) else named


def by_title(model: FittedModel, conditions: Conditions) -> Conditions:
    """Put conditions under what their columns are called for people. Two with one label keep their names."""
    titled = {model.by_name[name].title: condition for name, condition in conditions.items()}
    return titled if len(titled) == len(conditions) else conditions


def conditions_at(model: FittedModel, node: int) -> Conditions:
    """The conditions that lead to a node, one for each column. For many nodes, share one `Rules`."""
    return Rules(model).conditions_at(node)


def rule_at(model: FittedModel, node: int) -> Message:
    """A node's rule as the screen shows it. For many nodes, share one `Rules`."""
    return Rules(model).for_the_screen(node)


def members_of_groups(feature: Feature) -> dict[str, list[str]]:
    """The values in each of a category's groups. A value that only stands for itself is left out."""
    if not isinstance(feature, CategoryFeature):
        return {}
    members = defaultdict[str, list[str]](list)
    for value, group in feature.group_of.items():
        members[group].append(value)
    return {group: values for group, values in members.items() if values != [group]}


def _values_in_words(feature: CategoryFeature, labels: list[str], most_listed: int | None) -> Listing:
    """List values in words, naming each group with its members."""
    members = members_of_groups(feature)

    def words(label: str) -> Message:
        if label == feature.rest:
            return msg("{group} (all other values)", group=label)
        if label in members:
            return msg(
                "{group} ({members})", group=label, members=Listing(tuple(members[label]), most_listed)
            )
        return as_is(label)

    order = range(len(labels)) if feature.is_ordered else natural_order(labels)
    return Listing(tuple(words(labels[i]) for i in order), most_listed, msg(" or "))


def _categories_in_words(
    feature: CategoryFeature, known: Known, most_listed: int | None, names_new_values: bool
) -> Message:
    """Name the categories that a condition takes or, if that is shorter and still true, the others."""
    labels = [member.value for member in members_of(known) if isinstance(member, Equals)]
    named = set(labels)
    others = [label for label in feature.values if label not in named]
    takes_new_values = isinstance(known, AnyBut)
    refuses_new_values = feature.can_be_new and not takes_new_values
    if not labels:
        return msg("a new value")
    if not others and (takes_new_values or len(labels) > 1):
        return msg("a value that training saw") if refuses_new_values else msg("known")
    always_named = _VALUES_NAMED if refuses_new_values else _ALWAYS_NAMED
    if takes_new_values and names_new_values:  # "Not a" says at once where the new values go.
        always_named = 1
    if len(labels) > max(len(others), always_named):
        listed = replace(_values_in_words(feature, others, most_listed), separator=msg(", "))
        if refuses_new_values:
            return msg("a value that training saw, other than {values}", values=listed)
        if len(others) > 1:
            return msg("none of {values}", values=listed)
        return msg("not {values}", values=listed)
    words = _values_in_words(feature, labels, most_listed)
    if takes_new_values and names_new_values:
        return msg("{values} or a new value", values=words)
    return msg("{values}", values=words)


def _clause(
    feature: Feature, condition: Condition, most_listed: int | None, names_new_values: bool
) -> Message:
    """Put one column's condition into words, such as "colour is missing or red"."""
    known = known_part(condition)
    if known is None or not isinstance(feature, CategoryFeature):
        return describe_conditions([(feature.title, condition)])
    values = _categories_in_words(feature, known, most_listed, names_new_values)
    if isinstance(condition, OrMissing):
        return msg("{column} is missing or {values}", column=feature.title, values=values)
    return msg("{column} is {values}", column=feature.title, values=values)


def _clause_in_whole_numbers(model: FittedModel, name: str, condition: Condition) -> Message | None:
    """Word a condition on one range of a whole number. For any other, give None."""
    extent = model.extents.get(name)
    ranges = joined_up(members_of(condition))
    if not (extent and len(ranges) == 1 and isinstance(interval := ranges[0], Interval)):
        return None
    feature = model.by_name[name]
    ends = [end for end in (interval.low, interval.high) if math.isfinite(end)]
    words = extent.words_if_whole(interval, feature.notation.showing_together(ends)) if ends else None
    if words is None:
        return None
    if isinstance(condition, OrMissing):
        words = or_missing(words)
    return msg("{column} is {condition}", column=feature.title, condition=words)


def as_texts(conditions: Conditions) -> list[str]:
    """Write each condition for a file, bracketed where needed so that they can be joined by "and"."""
    texts = []
    for name, condition in conditions.items():
        text = condition.as_text(name)
        needs_brackets = isinstance(condition, OrMissing) and condition.known and len(conditions) > 1
        texts.append(f"({text})" if needs_brackets else text)
    return texts


@dataclass(frozen=True)
class Rule:
    """A leaf as an if-then rule, with figures on the rows that the tree was grown on."""

    node: int
    conditions: Conditions
    prediction: str
    rows: float  # their weight
    coverage: float  # their share of the root's weight
    error: float  # the share of rows that are wrong, or the mean squared error; NaN without rows


def rules(model: FittedModel) -> Iterator[Rule]:
    """Yield one rule per leaf, with its figures on the rows that the tree was grown on."""
    tree = model.tree
    paths = Rules(model, with_new_values=model.by_name)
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
