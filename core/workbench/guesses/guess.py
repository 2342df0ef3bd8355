"""One choice that the first recipe makes from the table alone."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from gainly.core.i18n.messages import Message
from gainly.core.reading.table import Table
from gainly.core.recipe.fields import Changes, Key
from gainly.core.recipe.first_tree import is_quick
from gainly.core.recipe.schema import Recipe, changed, spec_for


def _values_at(recipe: Recipe, keys: Iterable[Key]) -> dict[Key, Any]:
    """Look up some keys of a recipe. One that is unset gives None."""
    document = recipe.as_dict()
    values = {}
    for key in keys:
        value: Any = document
        for part in key:
            value = (value or {}).get(part)
        values[key] = value
    return values


@dataclass(frozen=True, eq=False)
class Guess:
    """Some keys of a recipe, with the sentence that says why, and the way back."""

    message: Message
    settings: Changes  # A list is added to what its key holds. Any other value is set.
    reversal: Message  # the words on the button that reverses it
    command_hint: Message | None  # how to reverse it at the command line; None if it changes no result there
    # What the button changes, if that is more than taking the settings out
    alternative: Callable[[Recipe, Table], Changes] | None = None
    other_target: str | None = None  # The button chooses this target instead.

    @property
    def is_about_the_target(self) -> bool:
        return not self.settings.keys().isdisjoint({("task",), ("positive",), ("evaluate", "metric")})

    @property
    def columns(self) -> set[str]:
        """The columns whose rules it sets."""
        return {key[1] for key in self.settings if key[0] == "columns"}

    def suits(self, recipe: Recipe) -> bool:
        """Whether the guess can be added to a recipe that the user has edited, without overruling them."""
        if ("task",) in self.settings:  # Choosing the target has settled it.
            return False
        if self.is_about_the_target:
            spec = spec_for(recipe, recipe.target)
            if recipe.sensitivity:
                return False
            has_plain_classes = not (recipe.is_regression or spec.is_grouped or spec.is_binned)
            is_compact = recipe.tree.algorithm == "compact" or is_quick(recipe.tree)
            return has_plain_classes and (("positive",) in self.settings or is_compact)
        if name := self.settings.get(("evaluate", "group_by")):
            return recipe.evaluate.group_by is None and name not in recipe.named
        return recipe.roles.isdisjoint(self.settings.get(("drop",), ()))

    @property
    def key(self) -> str:
        """A name by which the guess is known again, such as after it has been dismissed."""
        return ascii(self.settings)

    def holds(self, recipe: Recipe) -> bool:
        """Whether the recipe still has all the settings, so that the message is true of it."""
        present = _values_at(recipe, self.settings)
        return all(
            set(value) <= set(present[key] or ()) if isinstance(value, list) else value == present[key]
            for key, value in self.settings.items()
        )

    def applied(self, recipe: Recipe) -> Recipe:
        changes = dict(self.settings)
        for key, present in _values_at(recipe, self.settings).items():
            if isinstance(changes[key], list):
                changes[key] = list(dict.fromkeys([*(present or ()), *changes[key]]))
        return changed(recipe, changes)

    def withdrawn(self, recipe: Recipe) -> Recipe:
        """Take the settings out of a recipe, and any column's rule that is then empty."""
        changes: Changes = {}
        for key, present in _values_at(recipe, self.settings).items():
            value = self.settings[key]
            if present and isinstance(value, list):
                changes[key] = [member for member in present if member not in value] or None
            elif present == value:
                changes[key] = None
        recipe = changed(recipe, changes)
        names = self.columns & recipe.columns.keys()
        return changed(
            recipe, {("columns", name): None for name in names if not recipe.columns[name].as_dict()}
        )

    def reversed(self, recipe: Recipe, table: Table) -> Recipe:
        """The recipe after the button has been pressed."""
        return (
            changed(recipe, self.alternative(recipe, table)) if self.alternative else self.withdrawn(recipe)
        )
