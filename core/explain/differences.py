"""The settings in which recipes differ, in the words of the screen."""

from collections.abc import Mapping

from gainly.core.evaluation.metrics import METRICS
from gainly.core.i18n.messages import Message, as_is, msg
from gainly.core.recipe.conditions import path_text
from gainly.core.recipe.fields import Key
from gainly.core.recipe.parameters import PARAMETERS, Forced, in_force
from gainly.core.recipe.schema import Recipe
from gainly.core.values.numbers import spelled

_NAMES = {
    "target": msg("Target"),
    "task": msg("Predict it as"),
    "drop": msg("Leave out"),
    "weight": msg("Weight column"),
    "class_weights": msg("Class weights"),
    "costs": msg("Costs"),
    "threshold": msg("Probability threshold"),
    "positive": msg("Class of interest"),
    "read": msg("How it is read"),
    "derived": msg("Derive"),
    "drop_duplicates": msg("Drop duplicate rows"),
    "drop_missing": msg("Drop rows with missing values"),
    "scale_weights": msg("Scale to a mean of 1"),
    "weights_are_counts": msg("Weights are counts"),
    "other_columns": msg("Other columns"),
    "forced": msg("Choices by hand"),
    "validation": msg("Validation rows"),
    "method": msg("Test on"),
    "share": msg("Share held out"),
    "rows": msg("Rows to train on"),
    "by": msg("Latest by"),
    "folds": msg("Folds"),
    "repeats": msg("Repeats"),
    "seed": msg("Seed"),
    "drop_repeats": msg("Leave out repeats"),
    "metric": msg("Evaluation metric"),
    "group_by": msg("Group rows by"),
    "type": msg("Type"),
    "day_first": msg("Day first"),
    "edges": msg("Edges"),
    "bins": msg("Bins"),
    "groups": msg("Groups"),
    "rest": msg("Group everything else as"),
    "trend": msg("Trend"),
    "order": msg("Order"),
    "match_loosely": msg("Merge spellings"),
    **dict.fromkeys(("fill", "fill_with", "keep_missing", "missing"), msg("Missing values")),
    **{key: parameter.label for key, parameter in PARAMETERS.items()},
}
_CHOICES: dict[Key, Mapping[str, Message]] = {
    **{("tree", key): parameter.choices for key, parameter in PARAMETERS.items()},
    ("evaluate", "metric"): {key: metric.title for key, metric in METRICS.items()},
}


def _choice(choice: Forced) -> Message:
    node = path_text(choice.path) if choice.path else msg("the root")
    if choice.pruned:
        return msg("pruned at {node}", node=node)
    if choice.column is None:
        return msg("a leaf at {node}", node=node)
    cut = "" if choice.threshold is None else f" ({choice.as_dict()['threshold']})"
    return msg("a split on {column} at {node}", column=choice.column + cut, node=node)


def _settings(recipe: Recipe) -> dict[Key, object]:
    flat: dict[Key, object] = {}
    for key, value in recipe.model_copy(update={"tree": in_force(recipe.tree)}).as_dict().items():
        if key == "columns":
            flat |= {(key, name, part): inner for name, rule in value.items() for part, inner in rule.items()}
        elif key in ("tree", "evaluate", "rows"):
            flat |= {(key, part): inner for part, inner in value.items()}
        else:
            flat[key,] = value
    if recipe.tree.forced:
        flat["tree", "forced"] = "; ".join(str(_choice(choice)) for choice in recipe.tree.forced)
    return flat


def _name(key: Key) -> Message:
    name = _NAMES.get(key[-1]) or as_is(key[-1])
    return msg("{setting} of {column:q}", setting=name, column=key[1]) if key[0] == "columns" else name


def _value(key: Key, value: object) -> str:
    if isinstance(value, bool):
        return str(msg("yes") if value else msg("no"))
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_value((), inner)}" for name, inner in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(_value((), inner) for inner in value)
    if isinstance(value, str):
        return str(_CHOICES.get(key, {}).get(value, value))
    return "" if value is None else spelled(float(str(value)))


def differences(*recipes: Recipe) -> list[tuple[str, ...]]:
    """Each setting that differs, with its value in each recipe. The algorithms' defaults count as set."""
    settings = list(map(_settings, recipes))
    lines = {key: [_value(key, each.get(key)) for each in settings] for some in settings for key in some}
    return [(str(_name(key)), *values) for key, values in lines.items() if len(set(values)) > 1]
