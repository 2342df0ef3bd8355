"""The settings in which recipes differ, in the words of the screen."""

from collections.abc import Mapping

from gainly.core.evaluation.metrics import METRICS
from gainly.core.evaluation.plan import TEST_METHODS
from gainly.core.i18n.messages import Message, as_is, msg
from gainly.core.recipe.conditions import path_text
from gainly.core.recipe.fields import Key
from gainly.core.recipe.parameters import PARAMETERS, Forced, in_force
from gainly.core.recipe.row_conditions import filter_in_words
from gainly.core.recipe.schema import Recipe
from gainly.core.values.numbers import exact_percent, spelled

# By the last part of a setting's key
_SETTING_NAMES = {
    "target": msg("Target"),
    "task": msg("Predict it as"),
    "drop": msg("Leave out"),
    "weight": msg("Weight column"),
    "class_weights": msg("Class weights"),
    "costs": msg("Costs"),
    "threshold": msg("Probability threshold"),
    "sensitivity": msg("Share to catch"),
    "keep": msg("Filter"),
    "values": msg("Values to test on"),
    "subgroups": msg("Subgroups"),
    "positive": msg("Class of interest"),
    "read": msg("How it is read"),
    "derived": msg("Derive"),
    "drop_duplicates": msg("Drop duplicate rows"),
    "drop_missing": msg("Drop rows with missing values"),
    "scale_weights": msg("Scale to a mean of 1"),
    "weights_are_counts": msg("Weights are counts"),
    "other_columns": msg("Other columns"),
    "forced": msg("Choices by hand"),
    "segments": msg("Names of segments"),
    "validation": msg("Validation rows"),
    "method": msg("Test on"),
    "share": msg("Share held out"),
    "rows": msg("Rows to train on"),
    "by": msg("Test rows chosen by"),
    "folds": msg("Folds"),
    "repeats": msg("Repeats"),
    "seed": msg("Seed"),
    "drop_repeats": msg("Leave out repeats"),
    "metric": msg("Evaluation metric"),
    "group_by": msg("Group rows by"),
    "group_repeats": msg("Keep equal rows together"),
    "type": msg("Type"),
    "day_first": msg("Day first"),
    "edges": msg("Edges"),
    "bins": msg("Bins"),
    "groups": msg("Groups"),
    "rest": msg("Group everything else as"),
    "trend": msg("Trend"),
    **dict.fromkeys(("order", "unordered"), msg("Order")),
    **dict.fromkeys(("label", "labels", "file_labels"), msg("Labels and a longer name")),
    "match_loosely": msg("Merge spellings"),
    **dict.fromkeys(("fill", "fill_with", "keep_missing", "missing", "missing_range"), msg("Missing values")),
    **{key: parameter.label for key, parameter in PARAMETERS.items()},
}
# For a setting that is picked from a list, what the screen calls each option
_OPTION_NAMES: dict[Key, Mapping[str, Message]] = {
    **{("tree", key): parameter.choices for key, parameter in PARAMETERS.items()},
    ("evaluate", "method"): TEST_METHODS,
    ("evaluate", "metric"): {key: metric.title for key, metric in METRICS.items()},
}


def _choice_in_words(choice: Forced) -> Message:
    node = path_text(choice.path) if choice.path else msg("the root")
    if choice.pruned:
        return msg("pruned at {node}", node=node)
    if choice.column is None:
        return msg("a leaf at {node}", node=node)
    keys = choice.as_dict()
    branches = [str(cut) for cut in keys.get("edges", ())] + [
        ", ".join(group) for group in choice.groups or ()
    ]
    if choice.threshold is not None:
        branches.append(str(keys["threshold"]))
    column = f"{choice.column} ({' | '.join(branches)})" if branches else choice.column
    split = msg("a split on {column} at {node}", column=column, node=node)
    if choice.missing is None:
        return split
    return msg("{split}, with missing values in branch {number:d}", split=split, number=choice.missing + 1)


def _flat_settings(recipe: Recipe) -> dict[Key, object]:
    """Flatten a recipe into one value per setting, under keys such as ("tree", "max_depth")."""
    flat: dict[Key, object] = {}
    with_defaults = recipe.model_copy(update={"tree": in_force(recipe.tree)})
    for key, value in with_defaults.as_dict().items():
        if key == "columns":
            for name, rule in value.items():
                flat |= {(key, name, part): inner for part, inner in rule.items()}
        elif key in ("tree", "evaluate", "rows"):
            flat |= {(key, part): inner for part, inner in value.items()}
        else:
            flat[(key,)] = value
    if recipe.rows.keep:
        flat["rows", "keep"] = str(filter_in_words(recipe.rows.keep))
    if wanted := recipe.sensitivity:
        flat[("sensitivity",)] = str(
            msg("{share} of {label:q}", share=exact_percent(wanted.at_least), label=wanted.label)
        )
    if recipe.segments:
        flat[("segments",)] = [segment.name for segment in recipe.segments]
    if recipe.tree.forced:
        flat["tree", "forced"] = "; ".join(str(_choice_in_words(choice)) for choice in recipe.tree.forced)
    return flat


def _setting_name(key: Key) -> Message:
    name = _SETTING_NAMES.get(key[-1]) or as_is(key[-1])
    return msg("{setting} of {column:q}", setting=name, column=key[1]) if key[0] == "columns" else name


def _value_text(key: Key, value: object) -> str:
    if isinstance(value, bool):
        return str(msg("yes") if value else msg("no"))
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_value_text((), inner)}" for name, inner in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(_value_text((), inner) for inner in value)
    if isinstance(value, str):
        return str(_OPTION_NAMES.get(key, {}).get(value, value))
    return "" if value is None else spelled(float(str(value)))


def differences(*recipes: Recipe) -> list[tuple[str, ...]]:
    """List each setting that differs, as its name followed by its value in each recipe.

    The algorithms' defaults count as set.
    """
    settings_by_recipe = list(map(_flat_settings, recipes))
    keys = dict.fromkeys(key for settings in settings_by_recipe for key in settings)
    lines = []
    for key in keys:
        values = [_value_text(key, settings.get(key)) for settings in settings_by_recipe]
        if len(set(values)) > 1:
            lines.append((str(_setting_name(key)), *values))
    return lines
