"""Choices made by hand in a tree: how to name them, how to release them, and what a refit does with them.

A forced split or leaf is part of the settings, so every refit keeps it. Pruning by tests on the test rows
belongs to one tree and those rows, so no refit repeats it.
"""

from collections.abc import Collection

from gainly.core.i18n.messages import Message, in_context, joined, msg, plural, sentences
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import Forced, TreeParams, forced_choices, pruned_choices
from gainly.core.recipe.schema import Recipe, changed

# The changes that undo every choice made by hand.
RELEASING_ALL: Changes = {("tree", "forced"): None, ("evaluate", "tuned_on_test"): None}


def releasing_test_pruning(recipe: Recipe) -> Changes:
    """Give the changes that undo all pruning by tests on the test rows. Forced splits stay."""
    kept = forced_choices(recipe.tree)
    if recipe.evaluate.tuned_on_test:  # Stored work in format 2 holds this pruning as forced leaves.
        kept = tuple(choice for choice in kept if choice.column is not None)
    elif not pruned_choices(recipe.tree):
        return {}
    forced = [choice.as_dict() for choice in kept]
    return RELEASING_ALL | {("tree", "forced"): forced or None}


def without_test_pruning(recipe: Recipe) -> Recipe:
    changes = releasing_test_pruning(recipe)
    return changed(recipe, changes) if changes else recipe


def for_refitting(recipe: Recipe) -> Recipe:
    """Give the recipe for growing a tree from the same settings on other rows, without pruning by tests."""
    return without_test_pruning(recipe) if pruned_choices(recipe.tree) else recipe


def forced_phrase(params: TreeParams) -> Message | None:
    """Count the forced choices, as in "2 forced splits and 1 forced leaf"."""
    n_leaves = sum(choice.column is None for choice in forced_choices(params))
    n_splits = len(forced_choices(params)) - n_leaves
    parts = []
    if n_splits:
        parts.append(plural("{count} forced split", "{count} forced splits", n_splits))
    if n_leaves:
        parts.append(plural("{count} forced leaf", "{count} forced leaves", n_leaves))
    return joined(parts, in_context("of things", " and ")) if parts else None


def about_hand_choices(params: TreeParams, lost: Collection[Forced] = ()) -> Message | None:
    """Say which choices were made by hand, if any were. The `lost` ones no longer apply to the tree."""
    gone = {(choice.path, choice.pruned) for choice in lost}
    in_force = tuple(choice for choice in params.forced if (choice.path, choice.pruned) not in gone)
    params = params.model_copy(update={"forced": in_force})
    notes = []
    if forced_choices(params) == (Forced(),):
        notes.append(msg("The tree is held to its root, until you split that by hand."))
    elif forced := forced_phrase(params):
        notes.append(msg("The tree is held to {choices}, chosen by hand.", choices=forced))
    if n_pruned := len(pruned_choices(params)):
        notes.append(
            plural(
                "You pruned the tree in {count} place, where its splits did not hold on the test rows.",
                "You pruned the tree in {count} places, where its splits did not hold on the test rows.",
                n_pruned,
            )
        )
    if lost:
        notes.append(
            plural(
                "{count} choice that you made by hand no longer applies. The Tree page says why.",
                "{count} choices that you made by hand no longer apply. The Tree page says why.",
                len(lost),
            )
        )
    return sentences(*notes) if notes else None


def refit_hand_choices_note(params: TreeParams) -> Message | None:
    """Say what became of the choices made by hand when the tree was grown again. Without any, give None."""
    notes = []
    if forced := forced_phrase(params):
        notes.append(msg("The {choices} stayed fixed, and only the rest was learned anew.", choices=forced))
    splits = [choice for choice in forced_choices(params) if choice.column]
    if any(choice.threshold is None and not choice.is_shaped for choice in splits):
        notes.append(msg("Where only a column was forced, its cut or its grouping was learned anew too."))
    if pruned_choices(params):
        notes.append(msg("The pruning of the splits that do not hold was not repeated."))
    return sentences(*notes) if notes else None
