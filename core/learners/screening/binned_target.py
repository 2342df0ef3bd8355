"""The class to catch where the target's bins are learned, so that every fold gives them other names."""

import math

from gainly.core.preparing.binning import bin_labels
from gainly.core.preparing.features import BinnedFeature, Feature
from gainly.core.recipe.conditions import Interval
from gainly.core.recipe.schema import Recipe, changed, spec_for


def catching_own_bin(recipe: Recipe, target: Feature) -> Recipe:
    """Make a recipe catch the bin of this `target` that stands in the place of the bin which it names."""
    named = Interval.parse(recipe.sensitivity.label) if recipe.sensitivity else None
    if not (named and isinstance(target, BinnedFeature) and spec_for(recipe, recipe.target).bins):
        return recipe
    middle = named.high if math.isinf(named.high) else (named.low + named.high) / 2
    position = sum(edge < middle for edge in target.edges)
    return changed(recipe, {("sensitivity", "class"): bin_labels(target.edges, target.notation)[position]})


def with_fixed_target_bins(recipe: Recipe, target: Feature) -> Recipe:
    """Give a recipe the edges that its target has learned, in place of the method that found them."""
    if not (isinstance(target, BinnedFeature) and spec_for(recipe, recipe.target).bins):
        return recipe
    rule = "columns", recipe.target
    return changed(recipe, {(*rule, "bins"): None, (*rule, "edges"): list(target.edges)})
