"""The growth of a tree, one split at a time, and the forced choices that steer it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.tree import Tree
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import Forced
from gainly.core.recipe.schema import Recipe
from gainly.core.recipe.stop_reasons import StopReason


def split_order(grown: Tree) -> list[int]:
    """The splits in the order in which the textbook's recursion makes them."""
    return [node for node, _ in grown.depth_first() if not grown.stop[node]]


def tree_before_splits(grown: Tree, later_splits: list[int]) -> Tree:
    """The grown tree as it stood before `later_splits` were made."""
    stop = grown.stop.copy()
    stop[later_splits] = StopReason.NOT_YET
    return replace(grown, stop=stop).without_pruned()


def _choices_that_reach(fit: TrainingResult, model: FittedModel, node: int) -> list[Forced]:
    """The splits above a node that must be forced, so that growth reaches the node. Mostly there are none.

    They are needed where pruning has raised a subtree to a place where it never grew.
    """
    path = model.path_to(node)
    choices = []
    ancestors = model.tree.lineage(node)[:-1]
    for depth in reversed(range(len(ancestors))):
        if fit.grown_model.node_at(path[: depth + 1]) is not None:
            break
        split = model.split(ancestors[depth]).as_dict()
        fields = {name: value for name, value in split.items() if name in Forced.model_fields}
        choices.append(Forced.model_validate({"path": path[:depth]} | fields))
    return choices[::-1]


def choices_under(fit: TrainingResult, model: FittedModel, node: int) -> list[Forced]:
    """The forced choices at a node and below it, however their paths are spelled."""
    depth = len(model.tree.lineage(node)) - 1
    return [choice for choice in fit.recipe.tree.forced if model.node_at(choice.path[:depth]) == node]


def choices_at(fit: TrainingResult, model: FittedModel, node: int) -> list[Forced]:
    return [choice for choice in fit.recipe.tree.forced if model.node_at(choice.path) == node]


def changes_to_force(
    fit: TrainingResult, model: FittedModel, node: int, choice: Forced, leaves: Sequence[tuple[str, str]] = ()
) -> Changes:
    """The change that makes a choice at a node, and removes those below. A choice without a column is a leaf.

    `leaves` holds the steps to those of the split's children that are to stay leaves.
    """
    path = model.path_to(node)
    added = [*_choices_that_reach(fit, model, node), choice.model_copy(update={"path": path})]
    replaced = {model.node_at(choice.path) for choice in added}
    below = choices_under(fit, model, node)
    kept = [
        choice
        for choice in fit.recipe.tree.forced
        if choice not in below and model.node_at(choice.path) not in replaced
    ]
    added += [Forced(path=(*path, step)) for step in leaves]
    return {("tree", "forced"): [choice.as_dict() for choice in (*kept, *added)]}


def changes_to_release(recipe: Recipe, choices: Collection[Forced]) -> Changes:
    """The change to a recipe that removes these forced choices."""
    kept = [choice.as_dict() for choice in recipe.tree.forced if choice not in choices]
    return {("tree", "forced"): kept or None}
