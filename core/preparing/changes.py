"""Changes to one column's rule, in the form that `recipe.changed` takes."""

from collections.abc import Mapping
from typing import Any

from gainly.core.recipe import Key, Recipe, rule_for


def rule_change(recipe: Recipe, name: str, **keys: object) -> dict[Key, Any]:
    """Set keys of a column's own rule. None unsets one."""
    rule = {
        key: value for key, value in (rule_for(recipe, name).as_dict() | keys).items() if value is not None
    }
    if name not in recipe.columns and (rule.get("groups") or rule.get("type") == "category"):
        rule = {key: value for key, value in rule.items() if key not in ("edges", "bins")}
    return {("columns", name): rule}


def merging(recipe: Recipe, name: str, into: Mapping[str, str]) -> dict[Key, Any]:
    """The change that makes each key of `into` count as its value."""
    groups = {group: list(values) for group, values in rule_for(recipe, name).groups.items()}
    for stray, usual in into.items():
        groups = {group: [value for value in values if value != stray] for group, values in groups.items()}
        group = next((group for group, values in groups.items() if usual in values), usual)
        groups.setdefault(group, [usual]).append(stray)
    return rule_change(recipe, name, groups={group: values for group, values in groups.items() if values})


def binning_the_target(name: str) -> dict[Key, Any]:
    return {("columns", name): {"bins": {"method": "equal_frequency", "count": 3}}}
