"""What training yields, and all that predicting needs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from gainly.core.i18n.messages import Message, msg
from gainly.core.models.extents import Extent
from gainly.core.models.number_columns import NumberColumns
from gainly.core.models.routed import Routed
from gainly.core.models.splits import Split, SubsetSplit, branch_taken, split_at
from gainly.core.models.targets import target_for_predicting
from gainly.core.models.tree import Tree
from gainly.core.preparing.features import Feature, NumberFeature
from gainly.core.preparing.weights import positive_class
from gainly.core.reading.cells import Typing
from gainly.core.reading.table import Column, Table
from gainly.core.recipe.fields import NodePath
from gainly.core.recipe.parameters import Forced
from gainly.core.recipe.schema import Recipe, TypeKey
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.support.lazy import cached_property

FLAGGED = msg("flagged")
CLEARED = msg("cleared")
_MOST_CACHED_SPLITS = 500  # A drawing asks for each of its splits many times.


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel(ABC):
    """A trained tree with all that it needs to predict from raw cells. A model file holds the same.

    The subclasses in `tasks.py` implement what differs between classification and regression.
    """

    recipe: Recipe  # with fixed edges, fills and class weights in place of the methods that found them
    types: dict[str, TypeKey]  # of every column of the training table, in order
    target: Feature
    features: tuple[Feature, ...]
    tree: Tree
    # The columns that had missing values in training. Their splits say which branch takes those.
    incomplete: frozenset[str] = frozenset()
    sources: dict[str, Feature] = field(default_factory=dict)  # what the derived columns are made from
    # Models of formats 1 and 2 take a Parquet duration as the number that it stores.
    takes_ticks: bool = False

    number_columns: NumberColumns = field(default_factory=NumberColumns)
    extents: dict[str, Extent] = field(default_factory=dict)  # of the tested numbers, for a drawing's words

    why_pure: ClassVar[Message]  # the sentence that explains why a pure node is a leaf

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels of the target's classes. A regression model has none."""
        return self.target.values

    @cached_property
    def by_name(self) -> dict[str, Feature]:
        """The features and the target, by column name."""
        return {feature.name: feature for feature in (*self.features, self.target)}

    @property
    def tested_features(self) -> list[Feature]:
        return [self.features[column] for column in self.tree.tested_columns]

    @property
    def inputs(self) -> list[Feature]:
        """The columns that a row must have to be predicted."""
        return self.inputs_of(self.tested_features)

    def inputs_of(self, features: Sequence[Feature]) -> list[Feature]:
        """List the columns that these features need: each one itself, or those that it is derived from."""
        derived = self.recipe.derived
        names: list[str] = []
        for feature in features:
            if feature.name in derived:
                names.extend(derived[feature.name].of)
            else:
                names.append(feature.name)
        return [self.by_name.get(name) or self.sources[name] for name in dict.fromkeys(names)]

    def typing_of(self, feature: Feature) -> Typing:
        """Give the rules for reading a feature's column in a table to test or predict."""
        return feature.typing._replace(takes_truths=feature.name in self.number_columns.zero_or_one)

    def shown_class(self, label: str) -> Message:
        """Write a class for the screen. A bin of the target reads as any other interval does."""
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
    def has_row_counts(self) -> bool:
        """Whether the rows have weights of their own, and the tree also counts them one by one."""
        return not np.isnan(self.tree.n_rows[0])

    def n_rows_at(self, node: int) -> float:
        """The number of training rows at a node or, if only that is known, their weight."""
        return float(self.tree.n_rows[node] if self.has_row_counts else self.tree.weight[node])

    @property
    def positive(self) -> int | None:
        """The position of the class of interest: the one that the recipe names, or the rarer of two."""
        return positive_class(self.recipe, self.target, self.unweighted_statistics[0])

    @property
    def caught_class(self) -> int | None:
        """The position of the class that the tree is to flag. It is None unless the tree catches cases."""
        threshold = self.tree.target.threshold
        return threshold[0] if threshold and self.recipe.sensitivity else None

    @property
    def flags_from(self) -> float | None:
        """In a tree that catches cases, the share of them from which a leaf flags. Otherwise None."""
        threshold = self.tree.target.threshold
        return threshold[1] if threshold and self.recipe.sensitivity else None

    @property
    @abstractmethod
    def guess(self) -> float:
        """The baseline prediction: the commonest class's position, or the mean.

        It takes no account of the costs or the class weights.
        """

    @cached_property
    @abstractmethod
    def colour_feature(self) -> Feature:
        """The feature whose values a drawing's colours stand for: the target, in bins if it is a number."""

    @abstractmethod
    def colour_positions(self, predictions: Numbers) -> Ints:
        """Give each prediction's position among the values of `colour_feature`."""

    @abstractmethod
    def shown(self, prediction: float) -> Message:
        """Write a prediction for the screen."""

    def verdict(self, prediction: float) -> Message:
        """Write a leaf's answer for the screen: flagged or cleared in a rule, and else its prediction."""
        if self.caught_class is None:
            return self.shown(prediction)
        return FLAGGED if prediction == self.caught_class else CLEARED

    @abstractmethod
    def written(self, prediction: float) -> str:
        """Write a prediction for a file that people read."""

    @abstractmethod
    def predicted_column(self, predictions: Numbers) -> Any:
        """Turn predictions into a table's column: labels for classes, and otherwise the numbers."""

    @abstractmethod
    def actual(self, cells: Column) -> Column:
        """Read the target's cells as the labels or numbers that predictions are compared with."""

    @abstractmethod
    def answers(self, table: Table, rows: Ints, shares: bool = False) -> Routed:
        """Predict these rows of a table. With `shares`, also give each row's share of each class."""

    @abstractmethod
    def misclassified(self, node: int) -> float:
        """Give the weight of a node's rows that have another class than it predicts; 0 under regression."""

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
    def error_text(self, error: float) -> Message:
        """Write a leaf's mean error: an error rate as accuracy, or a mean squared error as RMSE."""

    @abstractmethod
    def branch_figures(self, statistics: Floats) -> dict[str, Any]:
        """Make the columns of a table with a line per branch, from the branches' statistics.

        Under regression there is one column, "mean". Otherwise a column holds a class's weights, and its key
        is the class's position as text.
        """

    @cached_property
    def _names_missing(self) -> Flags:
        """For each node, whether one of its branches' conditions must say "or missing".

        That is so where the split has a branch for missing values, its column is `incomplete`, and no split
        above has sent that column's missing values elsewhere.
        """
        tree = self.tree
        names_missing = np.zeros(len(tree), bool)
        own_branch = np.arange(len(tree)) - tree.first_child[tree.parent]
        parents_missing_branch = tree.missing[tree.parent]
        for column, feature in enumerate(self.features):
            if feature.name not in self.incomplete:
                continue
            missing_can_reach = (tree.column[tree.parent] != column) | (own_branch == parents_missing_branch)
            missing_can_reach |= parents_missing_branch < 0  # They are shared out there.
            missing_can_reach[0] = True
            for level in map(tree.children_of, tree.internal_nodes_by_level):
                missing_can_reach[level] &= missing_can_reach[tree.parent[level]]
            names_missing |= missing_can_reach & (tree.column == column) & (tree.missing >= 0)
        return names_missing

    def _names_others(self, node: int, split: SubsetSplit) -> bool:
        """Tell whether a branch's condition must say that it takes the values which no subset names.

        Where no condition says so, the largest branch takes them.
        """
        is_unusual = split.asks_if_known or self.tree.others[node] != self.tree.largest_branch[node]
        return bool(is_unusual) and not isinstance(split.feature, NumberFeature)

    @cached_property
    def _cached_splits(self) -> dict[int, Split]:
        return {}

    def split(self, node: int) -> Split:
        """Give the split of a node that has branches, even if the node is pruned."""
        split = self._cached_splits.get(node)
        if split is None:
            split = split_at(self.features, self.tree.tests, node, bool(self._names_missing[node]))
            if isinstance(split, SubsetSplit) and self._names_others(node, split):
                split = replace(split, others=int(self.tree.others[node]))
            if len(self._cached_splits) < _MOST_CACHED_SPLITS:
                self._cached_splits[node] = split
        return split

    def branch_to(self, node: int) -> tuple[Split, int]:
        """Give the split above a node, and which of its branches leads to the node."""
        parent = int(self.tree.parent[node])
        return self.split(parent), int(node - self.tree.first_child[parent])

    def step_to(self, node: int) -> tuple[str, str]:
        """Give the last step of a node's path: its parent's column, and its branch's written condition."""
        split, branch = self.branch_to(node)
        return split.step(branch)

    def path_to(self, node: int) -> NodePath:
        """Give a node's path from the root. A path survives retraining, and never names a different node."""
        return tuple(map(self.step_to, self.tree.lineage(node)[1:]))

    def _child_at(self, node: int | None, step: tuple[str, str], forced: Mapping[int, Forced]) -> int | None:
        if node is None or not self.tree.branches[node]:
            return None
        branch = branch_taken(self.split(node), step, forced[node].groups if node in forced else None)
        return None if branch is None else int(self.tree.first_child[node]) + branch

    @cached_property
    def _forced_groupings(self) -> dict[int, Forced]:
        """The choices that lay down a split's groups, by their nodes."""
        by_node: dict[int, Forced] = {}
        groupings = (choice for choice in self.recipe.tree.forced if choice.groups)
        for choice in sorted(groupings, key=lambda choice: len(choice.path)):
            node: int | None = 0
            for step in choice.path:
                node = self._child_at(node, step, by_node)
            if node is not None:
                by_node[node] = choice
        return by_node

    def follow(self, node: int | None, step: tuple[str, str]) -> int | None:
        """Give the child that one step of a path leads to, or None if the node has no such branch."""
        return self._child_at(node, step, self._forced_groupings)

    def node_at(self, path: NodePath) -> int | None:
        """Find the node with this path, or None if the tree has none."""
        node: int | None = 0
        for step in path:
            node = self.follow(node, step)
        return node

    def with_classes(self, wanted: Sequence[str]) -> "FittedModel":
        """Copy the model with its classes in the `wanted` order, which decides ties between them."""
        order = [self.classes.index(label) for label in wanted]
        target = replace(self.target, values=tuple(wanted))
        statistics = np.ascontiguousarray(self.tree.statistics[:, order])
        deciding = target_for_predicting(self.recipe, target, self.flags_from)
        tree = replace(self.tree, target=deciding, statistics=statistics)
        return replace(self, target=target, tree=tree)
