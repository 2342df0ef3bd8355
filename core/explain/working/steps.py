"""The growth of a tree, one split at a time, and the forced choices that steer it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import ABOVE_ALL, SubsetSplit, ThresholdSplit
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


def _choice_of_split(model: FittedModel, node: int) -> Forced:
    """Write the split that a node has as a choice by hand."""
    split = model.split(node)
    keys = {name: value for name, value in split.as_dict().items() if name in Forced.model_fields}
    if isinstance(split, SubsetSplit):
        groups = [split.labels(branch) for branch in range(len(split)) if split.subsets[branch]]
        keys |= {"groups": groups, "missing": split.missing}
    elif isinstance(split, ThresholdSplit) and split.missing is not None:
        edges = [split.feature.notation.stored(cut) for cut in split.thresholds if cut != ABOVE_ALL]
        keys |= {"threshold": None, "edges": edges, "missing": split.missing}
    return Forced.model_validate({"path": model.path_to(node)} | keys)


def _choices_that_reach(fit: TrainingResult, model: FittedModel, node: int) -> list[Forced]:
    """The splits above a node that must be forced, so that growth reaches the node. Mostly there are none.

    They are needed where pruning has raised a subtree to a place where it never grew, and where the
    learner follows choices in another tree than the one that it shows.
    """
    path = model.path_to(node)
    choices = []
    ancestors = model.tree.lineage(node)[:-1]
    if fit.learner.needs_paths_forced:
        return [_choice_of_split(model, above) for above in ancestors if not model.tree.forced[above]]
    for depth in reversed(range(len(ancestors))):
        if fit.grown_model.node_at(path[: depth + 1]) is not None:
            break
        choices.append(_choice_of_split(model, ancestors[depth]))
    return choices[::-1]


def choices_under(fit: TrainingResult, model: FittedModel, node: int) -> list[Forced]:
    """The forced choices at a node and below it, however their paths are spelled."""
    depth = len(model.tree.lineage(node)) - 1
    return [choice for choice in fit.recipe.tree.forced if model.node_at(choice.path[:depth]) == node]


def choices_at(fit: TrainingResult, model: FittedModel, node: int) -> list[Forced]:
    return [choice for choice in fit.recipe.tree.forced if model.node_at(choice.path) == node]


def changes_to_force(
    fit: TrainingResult, model: FittedModel, node: int, choice: Forced, new_below: Sequence[Forced] = ()
) -> Changes:
    """The change that makes a choice at a node. A choice without a column is a leaf.

    `new_below` takes the place of the choices below that node.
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
    return {("tree", "forced"): [choice.as_dict() for choice in (*kept, *added, *new_below)]}


def changes_to_release(recipe: Recipe, choices: Collection[Forced]) -> Changes:
    """The change to a recipe that removes these forced choices."""
    kept = [choice.as_dict() for choice in recipe.tree.forced if choice not in choices]
    return {("tree", "forced"): kept or None}
