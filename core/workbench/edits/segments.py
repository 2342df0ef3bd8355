"""Edits of the names of segments."""

from gainly.core.explain.segment_names import dropped_names, names_of_leaves, rules_of_leaves
from gainly.core.i18n.messages import msg
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.cells import clean
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe
from gainly.core.support.errors import GainlyError


def naming_segment(recipe: Recipe, model: FittedModel, leaf: int, typed: str) -> Changes:
    """The change that names a leaf, or takes its name away if nothing is typed. A dropped name is reused."""
    name = clean(" ".join(typed.split()))
    if any(other != leaf and taken == name for other, taken in names_of_leaves(model).items()):
        raise GainlyError(msg("Another segment is called {name:q} already.", name=name))
    rule = rules_of_leaves(model)[leaf]
    others = [one.as_dict() for one in recipe.segments if one.rule != rule and one.name != name]
    return {("segments",): [*others, {"name": name, "rule": rule}] if name else others}


def forgetting_dropped_names(model: FittedModel) -> Changes:
    dropped = dropped_names(model)
    return {("segments",): [one.as_dict() for one in model.recipe.segments if one not in dropped]}
