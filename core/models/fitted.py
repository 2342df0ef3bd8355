"""What training yields, and all that predicting needs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, ClassVar, cast

import numpy as np

from gainly.core.i18n.messages import Message
from gainly.core.models.number_columns import NumberColumns
from gainly.core.models.routed import Routed
from gainly.core.models.splits import Split, SubsetSplit, branch_taken, split_at
from gainly.core.models.targets import deciding_target
from gainly.core.models.tree import Tree
from gainly.core.preparing.features import Feature, NumberFeature
from gainly.core.preparing.weights import positive_class
from gainly.core.reading.cells import Typing
from gainly.core.reading.table import Column, Table
from gainly.core.recipe.fields import NodePath
from gainly.core.recipe.schema import Recipe, TypeKey
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.support.lazy import cached_property

_SPLITS_KEPT = 500  # A drawing asks for each of its splits many times.


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel(ABC):
    """All that a model file holds. `tasks.py` has the answers that depend on what it predicts."""

    recipe: Recipe  # with fixed edges, fills and class weights in place of the methods that found them
    types: dict[str, TypeKey]  # of every column of the training table, in order
    target: Feature
    features: tuple[Feature, ...]
    tree: Tree
    incomplete: frozenset[str] = frozenset()  # the columns that lacked values, where splits name their branch
    sources: dict[str, NumberFeature] = field(default_factory=dict)  # of the derived columns
    takes_ticks: bool = (
        False  # Models of formats 1 and 2 take a Parquet duration as the number that it stores.
    )

    number_columns: NumberColumns = field(default_factory=NumberColumns)

    why_pure: ClassVar[Message]

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.values

    @cached_property
    def by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in (*self.features, self.target)}

    @property
    def tested_features(self) -> list[Feature]:
        return [self.features[column] for column in self.tree.tested_columns]

    @property
    def inputs(self) -> list[Feature]:
        """The columns that a row needs."""
        return self.inputs_of(self.tested_features)

    def inputs_of(self, features: Sequence[Feature]) -> list[Feature]:
        """The columns that these features need: each feature itself, or those that it is derived from."""
        derived = self.recipe.derived
        names = (
            name
            for feature in features
            for name in (derived[feature.name].of if feature.name in derived else [feature.name])
        )
        return [self.by_name.get(name) or self.sources[name] for name in dict.fromkeys(names)]

    def typing_of(self, feature: Feature) -> Typing:
        """How to read a column of a second table."""
        return feature.typing._replace(takes_truths=feature.name in self.number_columns.zero_or_one)

    def shown_class(self, label: str) -> Message:
        """A class on screen, where a bin of the target reads as any other interval does."""
        return self.target.condition(label).label()

    @property
    def is_regression(self) -> bool:
        return self.tree.target.is_regression

    @cached_property
    def unweighted_statistics(self) -> Floats:
        """The nodes' statistics without the class weights."""
        factors = self.recipe.class_weights
        if not isinstance(factors, dict):
            return self.tree.statistics
        return np.asarray(self.tree.statistics / [factors.get(label, 1.0) for label in self.classes])

    @property
    def positive(self) -> int | None:
        """The class of interest: the recipe's, else its threshold's, else the rarer of two."""
        return positive_class(self.recipe, self.target, self.unweighted_statistics[0])

    @property
    @abstractmethod
    def guess(self) -> float:
        """What to predict without a tree, whatever the costs and the class weights."""

    @cached_property
    @abstractmethod
    def coloured(self) -> Feature:
        """The feature whose values the colours stand for."""

    @abstractmethod
    def colour_positions(self, predictions: Numbers) -> Ints:
        """Each prediction's position among the values of `coloured`."""

    @abstractmethod
    def bar(self, statistics: Floats) -> list[tuple[float, int]]:
        """The parts of a node's bar, each as a length from 0 to 1 and the position of its colour."""

    @abstractmethod
    def shown(self, prediction: float) -> Message:
        """Write a prediction for the screen."""

    @abstractmethod
    def written(self, prediction: float) -> str:
        """Write a prediction for a file that people read."""

    @abstractmethod
    def predicted_column(self, predictions: Numbers) -> Any:
        """The predictions as a column of text or numbers."""

    @abstractmethod
    def actual(self, cells: Column) -> Column:
        """What the target's cells say, in the terms of the predictions."""

    @abstractmethod
    def answers(self, table: Table, rows: Ints, shares: bool = False) -> Routed: ...

    @abstractmethod
    def misclassified(self, node: int) -> float:
        """The weight of a node's rows that have another class than it predicts."""

    @abstractmethod
    def contents(self, node: int) -> Message:
        """Say which training rows a node holds."""

    @abstractmethod
    def leaf_sentence(self, node: int) -> Message:
        """Say what a leaf predicts."""

    @abstractmethod
    def evidence(self, node: int) -> Message:
        """Say how the training rows at a node bear out its prediction."""

    @abstractmethod
    def split_detail(self, node: int, rows: Message) -> Message:
        """Write the line of figures on a split's card."""

    @abstractmethod
    def error_text(self, error: float) -> Message:
        """Write a leaf's mean error."""

    @abstractmethod
    def branch_figures(self, statistics: Floats) -> dict[str, Any]:
        """The columns of a table of branches. A class goes by its position."""

    @cached_property
    def _names_missing(self) -> Flags:
        """For each split, whether its column is `incomplete`, and missing values can come this far."""
        tree = self.tree
        names = np.zeros(len(self.tree), bool)
        branch = np.arange(len(tree)) - tree.first_child[tree.parent]
        takes = tree.missing[tree.parent]
        for column in (k for k, feature in enumerate(self.features) if feature.name in self.incomplete):
            can_come = (tree.column[tree.parent] != column) | (branch == takes)
            can_come[0] = True
            for level in map(tree.children_of, tree.internal_nodes_by_level):
                can_come[level] &= can_come[tree.parent[level]]
            names |= can_come & (tree.column == column) & (tree.missing >= 0)
        return names

    def _names_others(self, node: int, split: SubsetSplit) -> bool:
        """Whether a branch must say that it takes the other values. If none does, the largest takes them."""
        is_unusual = split.asks_if_known or self.tree.others[node] != self.tree.largest_branch[node]
        return bool(is_unusual) and not isinstance(split.feature, NumberFeature)

    @cached_property
    def _splits(self) -> dict[int, Split]:
        return {}

    def split(self, node: int) -> Split:
        """The split of a node that has branches, even if it is pruned."""
        if (found := self._splits.get(node)) is None:
            found = split_at(self.features, self.tree.tests, node, bool(self._names_missing[node]))
            if isinstance(found, SubsetSplit) and self._names_others(node, found):
                found = replace(found, others=int(self.tree.others[node]))
            if len(self._splits) < _SPLITS_KEPT:
                self._splits[node] = found
        return found

    def branch_to(self, node: int) -> tuple[Split, int]:
        """The split above a node, and which of its branches leads there."""
        parent = int(self.tree.parent[node])
        return self.split(parent), int(node - self.tree.first_child[parent])

    def step_to(self, node: int) -> tuple[str, str]:
        split, branch = self.branch_to(node)
        return split.step(branch)

    def path_to(self, node: int) -> NodePath:
        """A node's identity. It survives retraining, and never names a different node."""
        return tuple(map(self.step_to, self.tree.lineage(node)[1:]))

    def follow(self, node: int | None, step: tuple[str, str]) -> int | None:
        """The child that a step leads to, if the node has that branch."""
        if node is None or not self.tree.branches[node]:
            return None
        branch = branch_taken(self.split(node), step)
        return None if branch is None else int(self.tree.first_child[node]) + branch

    def node_at(self, path: NodePath) -> int | None:
        return reduce(self.follow, path, cast(int | None, 0))

    def with_classes(self, wanted: Sequence[str]) -> "FittedModel":
        """The same tree with its classes in another order, which decides ties between them."""
        order = [self.classes.index(label) for label in wanted]
        target = replace(self.target, values=tuple(wanted))
        statistics = np.ascontiguousarray(self.tree.statistics[:, order])
        tree = replace(self.tree, target=deciding_target(self.recipe, target), statistics=statistics)
        return replace(self, target=target, tree=tree)
