"""Gainly's public interface. Everything below `gainly.core` that is not named here is internal."""

from gainly.core.errors import GainlyError
from gainly.core.estimator import TreeClassifier
from gainly.core.model import Model, read_table, train
from gainly.core.recipe import Recipe

__all__ = ["GainlyError", "Model", "Recipe", "TreeClassifier", "read_table", "train"]
