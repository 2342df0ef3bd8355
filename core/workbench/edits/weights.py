"""Edits of what rows and errors count for: weights, costs and the threshold."""

from collections.abc import Sequence

from gainly.core.i18n.messages import msg
from gainly.core.preparing.rows import feature_names
from gainly.core.preparing.specs import column_type
from gainly.core.reading.column_types import NUMBER
from gainly.core.reading.table import Table
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe, names_classes
from gainly.core.support.errors import GainlyError
from gainly.core.support.typed_numbers import typed_numbers

CLASS_WEIGHTINGS = {
    "none": msg("None"),
    "balanced": msg("Balanced"),
    "factors": msg("A factor for each class"),
}


def weight_columns(recipe: Recipe, table: Table) -> list[str]:
    """The numeric columns that could be the weights and still leave a feature to learn from."""
    features = feature_names(table, recipe)
    return [
        name
        for name in table.columns
        if name not in recipe.roles - {recipe.weight}
        and column_type(recipe, table, name) is NUMBER
        and features != [name]
    ]


def weighing_by(recipe: Recipe, name: str | None) -> Changes:
    """The changes that take the rows' weights from this column or, with None, from none."""
    return {("weight",): name, ("drop",): [other for other in recipe.drop if other != name]}


def class_weighting(recipe: Recipe) -> str:
    """The key of `CLASS_WEIGHTINGS` that the recipe uses."""
    return "factors" if isinstance(recipe.class_weights, dict) else recipe.class_weights or "none"


def weighing_classes(way: str, classes: Sequence[str]) -> Changes:
    """The changes that choose one of `CLASS_WEIGHTINGS`. Factors start at 1."""
    if way == "factors":
        return {("class_weights",): dict.fromkeys(classes, 1)}
    return {("class_weights",): "balanced" if way == "balanced" else None}


def _typed_number(text: str, usual: float) -> float:
    """Parse a text that holds one number. If it holds none, give `usual`."""
    numbers = typed_numbers(text)
    if len(numbers) > 1:
        raise GainlyError(
            msg("{text:q} is more than one number. Type one, with a point for decimals.", text=text)
        )
    return numbers[0] if numbers else usual


def with_factor(label: str, text: str) -> Changes:
    """The change that sets one class's weight to a typed number."""
    if (factor := _typed_number(text, 1)) <= 0:
        raise GainlyError(msg("The weight of the class {label:q} must be above 0.", label=label))
    return {("class_weights", label): factor}


def with_cost(recipe: Recipe, actual: str, predicted: str, text: str) -> Changes:
    """The change that sets one cost. A cost that equals the default is left out of the recipe."""
    usual = 0.0 if actual == predicted else 1.0
    if (cost := _typed_number(text, usual)) < 0:
        raise GainlyError(msg("A cost cannot be negative. Add the same amount to all in its row instead."))
    costs = {label: value for label, value in recipe.costs.get(actual, {}).items() if label != predicted}
    if cost != usual:
        costs[predicted] = cost
    return {("costs", actual): costs or None}


def with_threshold(label: str, at: float | None) -> Changes:
    return {("threshold",): None if at is None else {"class": label, "at": at}}


def forgetting_classes(recipe: Recipe) -> Changes:
    """The changes that unset whatever names classes, for an edit that gives the target other classes."""
    if not names_classes(recipe):
        return {}
    changes: Changes = {("costs",): None, ("threshold",): None, ("sensitivity",): None, ("positive",): None}
    if isinstance(recipe.class_weights, dict):
        changes[("class_weights",)] = None
    return changes
