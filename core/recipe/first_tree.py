"""The settings of the tree that a table opens on, and the edits that end them.

`simplest` and the depth go together. Nobody asked for that depth, so it must not limit another algorithm, or
a larger tree that somebody does ask for.
"""

from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import TreeParams, changes_to_set, is_simplest

FIRST_TREE = TreeParams(algorithm="compact", objective="overall", simplest=True, max_depth=5)
# A small greedy tree stands in for it while the search is being compiled. Nobody asked for these either.
QUICK_KEYS = {"algorithm": "cart", "prune": "none", "min_split": 20}
QUICK_DEPTH = 3


def is_quick(params: TreeParams) -> bool:
    """Whether this is a quick tree. The recipe alone tells, so the offer of a better one survives reloads."""
    return QUICK_KEYS.items() <= params.as_dict().items() and 0 < (params.max_depth or 0) <= QUICK_DEPTH


def keys_of_the_quick_tree(params: TreeParams) -> list[str]:
    """List the settings that a quick tree brought along, which nobody asked for. Any other tree has none."""
    if not is_quick(params):
        return []
    has_own_depth = params.max_depth != QUICK_DEPTH
    return list(QUICK_KEYS) if has_own_depth else [*QUICK_KEYS, "max_depth"]


def lifting_first_limits(params: TreeParams) -> Changes:
    """The changes that let a tree have all its leaves. A depth that the user chose stays."""
    if not is_simplest(params):
        return {}
    changes: Changes = {("tree", "simplest"): None}
    if params.max_depth == FIRST_TREE.max_depth:
        changes["tree", "max_depth"] = None
    return changes


def asking_for_leaves(params: TreeParams, wanted: int, present: int) -> Changes:
    """The changes that set the number of leaves by hand. Asking for more than the `present` gives them."""
    changes = changes_to_set("max_leaves", wanted)
    return changes | lifting_first_limits(params) if wanted > present else changes


def choosing_algorithm(params: TreeParams, algorithm: str) -> Changes:
    """The changes that choose an algorithm. The first tree's depth leaves with `simplest`, and returns."""
    changes: Changes = {("tree", key): None for key in keys_of_the_quick_tree(params)}
    changes["tree", "algorithm"] = algorithm
    was_simplest = is_simplest(params)
    will_be_simplest = is_simplest(params.model_copy(update={"algorithm": algorithm}))
    if was_simplest and not will_be_simplest and params.max_depth == FIRST_TREE.max_depth:
        changes["tree", "max_depth"] = None
    if will_be_simplest and not was_simplest and params.max_depth is None:
        changes["tree", "max_depth"] = FIRST_TREE.max_depth
    return changes
