"""A small greedy tree stands in for a compact one while the search is still being compiled."""

from gainly.core.recipe.first_tree import FIRST_TREE, QUICK_DEPTH, QUICK_KEYS, keys_of_the_quick_tree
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
    dropped = keys_of_the_quick_tree(params)
    if not dropped:
        return params
    kept = {key: value for key, value in params.as_dict().items() if key not in dropped}
    return TreeParams(**FIRST_TREE.as_dict() | kept)
