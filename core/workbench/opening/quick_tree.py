"""A small greedy tree stands in for a compact one while the search is still being compiled."""

from gainly.core.recipe.first_tree import FIRST_TREE
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.schema import Recipe, changed

_DEPTH = 3
_GREEDY = {"algorithm": "cart", "prune": "none", "min_split": 20}


def is_quick(params: TreeParams) -> bool:
    """Whether this is a quick tree. The recipe alone tells, so the offer of a better one survives reloads."""
    return _GREEDY.items() <= params.as_dict().items() and 0 < (params.max_depth or 0) <= _DEPTH


def quick_recipe(recipe: Recipe) -> Recipe:
    """Replace a compact tree with a small greedy one. A recipe for another algorithm stays as it is."""
    if recipe.tree.algorithm != "compact":
        return recipe
    depth = min(recipe.tree.max_depth or _DEPTH, _DEPTH)
    keys = _GREEDY | {"max_depth": depth, "objective": None, "simplest": None}
    return changed(recipe, {("tree", key): value for key, value in keys.items()})


def without_quick_settings(params: TreeParams) -> TreeParams:
    """Turn a quick tree's settings back into those of the first tree. Any others stay as they are."""
    if not is_quick(params):
        return params
    dropped = list(_GREEDY)
    if params.max_depth == _DEPTH:  # A smaller depth is the user's own.
        dropped.append("max_depth")
    kept = {key: value for key, value in params.as_dict().items() if key not in dropped}
    return TreeParams(**FIRST_TREE.as_dict() | kept)
