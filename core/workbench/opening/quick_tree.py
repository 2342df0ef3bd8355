"""A small greedy tree stands in for a compact one while the search is still being compiled."""

from gainly.core.recipe.first_tree import FIRST_TREE, QUICK_DEPTH, QUICK_KEYS, is_quick
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.schema import Recipe, changed


def quick_recipe(recipe: Recipe) -> Recipe:
    """Replace a compact tree with a small greedy one. A recipe for another algorithm stays as it is."""
    if recipe.tree.algorithm != "compact":
        return recipe
    depth = min(recipe.tree.max_depth or QUICK_DEPTH, QUICK_DEPTH)
    keys = QUICK_KEYS | {"max_depth": depth, "objective": None, "simplest": None}
    return changed(recipe, {("tree", key): value for key, value in keys.items()})


def without_quick_settings(params: TreeParams) -> TreeParams:
    """Turn a quick tree's settings back into those of the first tree. Any others stay as they are."""
    if not is_quick(params):
        return params
    dropped = list(QUICK_KEYS)
    if params.max_depth == QUICK_DEPTH:  # A smaller depth is the user's own.
        dropped.append("max_depth")
    kept = {key: value for key, value in params.as_dict().items() if key not in dropped}
    return TreeParams(**FIRST_TREE.as_dict() | kept)
