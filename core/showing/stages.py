"""The growth of a tree, one split at a time, and the forced choices that steer it."""

from dataclasses import replace
from typing import Any

import numpy as np

from gainly.core.fitting import Fit
from gainly.core.learning.tree import Stop, Tree, node_at, path_to
from gainly.core.recipe import Forced, Key, NodePath


def split_order(grown: Tree) -> list[int]:
    """The splits in the order in which the textbook's recursion makes them."""
    return [node for node, _ in grown.depth_first() if not grown.stop[node]]


def stage(grown: Tree, later_splits: list[int]) -> Tree:
    """The tree before these splits are made."""
    stop = grown.stop.copy()
    stop[later_splits] = Stop.NOT_YET
    return replace(grown, stop=stop).without_pruned()


def _choices_that_reach(fit: Fit, tree: Tree, node: int) -> list[Forced]:
    """Pruning can raise a subtree to where it never grew. Forcing the splits above makes it grow there."""
    features, choices = fit.dataset.features, []
    for fork in reversed(tree.lineage(node)[:-1]):
        below = path_to(tree, features, node)[: len(tree.lineage(fork))]
        if node_at(fit.grown.tree, features, below) is not None:
            break
        threshold = None if np.isnan(tree.threshold[fork]) else float(tree.threshold[fork])
        choices.append(Forced(path=below[:-1], column=features[tree.column[fork]].name, threshold=threshold))
    return choices[::-1]


def forcing(fit: Fit, tree: Tree, node: int, column: str | None, threshold: float | None) -> dict[Key, Any]:
    """The change that forces a split at a node or, without a column, a leaf. Choices under it go."""
    path = path_to(tree, fit.dataset.features, node)
    added = [*_choices_that_reach(fit, tree, node), Forced(path=path, column=column, threshold=threshold)]
    replaced = {choice.path for choice in added}
    kept = [
        own for own in fit.recipe.tree.forced if own.path[: len(path)] != path and own.path not in replaced
    ]
    return {("tree", "forced"): [choice.as_dict() for choice in (*kept, *added)]}


def releasing(fit: Fit, paths: set[NodePath]) -> dict[Key, Any]:
    return {
        ("tree", "forced"): [own.as_dict() for own in fit.recipe.tree.forced if own.path not in paths] or None
    }
