"""What a tree is for. The purpose is no key of the recipe: it follows from `sensitivity` and the metric."""

from typing import Literal

from gainly.core.recipe.schema import Recipe

Purpose = Literal["predict", "segments", "catch"]


def purpose_of(recipe: Recipe) -> Purpose:
    if recipe.sensitivity:
        return "catch"
    return "segments" if recipe.evaluate.metric == "auc" else "predict"


def metric_for_sizing(recipe: Recipe) -> str:
    """The metric for which to cut a tree to a size. A rule that catches cases needs leaves that rank them."""
    return "auc" if recipe.sensitivity else recipe.evaluate.metric
