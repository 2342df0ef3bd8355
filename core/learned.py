"""What training yields, and all that predicting needs."""

from dataclasses import dataclass
from functools import cached_property

from gainly.core.learning.tree import Tree
from gainly.core.preparing.features import Feature
from gainly.core.recipe import ColumnType, Recipe


@dataclass(frozen=True, eq=False, repr=False)
class Learned:
    """All that a model file holds."""

    recipe: Recipe  # with fixed edges and fills in place of the methods that found them
    types: dict[str, ColumnType]  # of every column of the training table, in order
    target: Feature
    features: tuple[Feature, ...]
    tree: Tree

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.values

    @cached_property
    def by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in (*self.features, self.target)}
