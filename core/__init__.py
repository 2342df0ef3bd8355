"""Gainly's public interface. Everything below `gainly.core` that is not named here is internal."""

from gainly.core.api.estimator import TreeClassifier, TreeRegressor
from gainly.core.api.model import Model, read_table, train
from gainly.core.recipe.schema import Recipe
from gainly.core.support.errors import GainlyError

__all__ = ["GainlyError", "Model", "Recipe", "TreeClassifier", "TreeRegressor", "read_table", "train"]


# Pickles record a class's module. This one is public, and so never moves.
for _class in (GainlyError, Model, Recipe, TreeClassifier, TreeRegressor):
    _class.__module__ = __name__
