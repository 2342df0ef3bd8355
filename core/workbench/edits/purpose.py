"""Edits of what a tree is for: to predict, to find segments, or to catch cases."""

from gainly.core.evaluation.diagnostics import class_of_interest
from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.purposes import Purpose, purpose_of
from gainly.core.recipe.schema import Recipe

# Each purpose as the answer to "What is the tree for?", and as the verb between a table and its target
PURPOSES = {"predict": msg("To predict"), "segments": msg("To find segments"), "catch": msg("To catch cases")}
PURPOSE_VERBS = {"predict": msg("predicts"), "segments": msg("finds segments"), "catch": msg("catches cases")}
_FIRST_SHARE_TO_CATCH = 0.95


def choosing_purpose(recipe: Recipe, model: FittedModel, purpose: Purpose) -> Changes:
    """The changes that give a classification tree another purpose. The class of interest stays the same."""
    if purpose == purpose_of(recipe):
        return {}
    changes: Changes = {("sensitivity",): None, ("evaluate", "metric"): None}
    label = model.classes[class_of_interest(model)]
    if purpose == "segments":
        return changes | {("evaluate", "metric"): "auc", ("positive",): label}
    if purpose == "catch":
        wanted = {"class": label, "at_least": _FIRST_SHARE_TO_CATCH}
        return changes | {("sensitivity",): wanted, ("threshold",): None, ("positive",): label}
    return changes


def choosing_class_of_interest(recipe: Recipe, label: str | None) -> Changes:
    """The changes that choose the class of interest. A rule that catches cases then catches that class."""
    changes: Changes = {("positive",): label}
    if recipe.sensitivity and label is not None:
        changes["sensitivity", "class"] = label
    return changes
