"""Gainly's public interface. Everything below `gainly.core` that is not named here is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gainly.core.api.assessing import assess
    from gainly.core.api.estimator import TreeClassifier, TreeRegressor
    from gainly.core.api.guessing import first_recipe
    from gainly.core.api.model import Model, read_table, train
    from gainly.core.api.notebook import explore
    from gainly.core.recipe.schema import Recipe
    from gainly.core.support.errors import GainlyError

__all__ = [
    "GainlyError",
    "Model",
    "Recipe",
    "TreeClassifier",
    "TreeRegressor",
    "assess",
    "explore",
    "first_recipe",
    "read_table",
    "train",
]

# Each is imported when it is first used, so that the command can start before pandas and numba have loaded.
_HOMES = {
    "GainlyError": "support.errors",
    "Recipe": "recipe.schema",
    "assess": "api.assessing",
    "explore": "api.notebook",
    "first_recipe": "api.guessing",
    **dict.fromkeys(["Model", "read_table", "train"], "api.model"),
    **dict.fromkeys(["TreeClassifier", "TreeRegressor"], "api.estimator"),
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
