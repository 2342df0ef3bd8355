"""Changes to one column's rule, in the form that `recipe.schema.changed` takes."""

from collections.abc import Mapping

from gainly.core.preparing.specs import effective_spec
from gainly.core.reading.column_types import CATEGORY, ColumnType
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe, spec_for


def spec_change(recipe: Recipe, name: str, kind: ColumnType, **keys: object) -> Changes:
    """Give the change that sets some keys of a column's rule. A value of None unsets its key.

    A column without a rule of its own starts from what `other_columns` gave it.
    """
    spec = effective_spec(recipe, name, kind).as_dict() | keys
    return {("columns", name): {key: value for key, value in spec.items() if value is not None}}


def merge_values_change(recipe: Recipe, name: str, into: Mapping[str, str]) -> Changes:
    """Give the change that puts each key of `into` in one group with its value, so that they count as one."""
    groups = {group: list(values) for group, values in spec_for(recipe, name).groups.items()}
    for stray, usual in into.items():
        groups = {group: [value for value in values if value != stray] for group, values in groups.items()}
        group = next((group for group, values in groups.items() if usual in values), usual)
        groups.setdefault(group, [usual]).append(stray)
    groups = {group: values for group, values in groups.items() if values}
    return spec_change(recipe, name, CATEGORY, groups=groups)


TARGET_BINS = {"method": "equal_frequency", "count": 3, "digits": 4}


def binning_the_target(name: str) -> Changes:
    return {("columns", name): {"bins": TARGET_BINS}}
