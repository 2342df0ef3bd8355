"""What training yields, and all that predicting needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import cast

import numpy as np

from gainly.core.models.splits import Split, branch_taken, split_on
from gainly.core.models.tree import Tree
from gainly.core.preparing.features import Feature
from gainly.core.recipe.fields import NodePath
from gainly.core.recipe.schema import Recipe, TypeKey
from gainly.core.support.messages import Message


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """All that a model file holds."""

    recipe: Recipe  # with fixed edges and fills in place of the methods that found them
    types: dict[str, TypeKey]  # of every column of the training table, in order
    target: Feature
    features: tuple[Feature, ...]
    tree: Tree

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.values

    @cached_property
    def by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in (*self.features, self.target)}

    @property
    def tested_features(self) -> list[Feature]:
        return [self.features[column] for column in self.tree.tested_columns]

    def shown_class(self, label: str) -> Message:
        """A class on screen, where a bin of the target reads as any other interval does."""
        return self.target.condition(label).label()

    def split(self, node: int) -> Split:
        """Of a node that has branches, pruned ones included."""
        return split_on(self.features[self.tree.column[node]], self.tree.threshold[node])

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
        tree = replace(self.tree, statistics=np.ascontiguousarray(self.tree.statistics[:, order]))
        return replace(self, target=replace(self.target, values=tuple(wanted)), tree=tree)
