"""Name a pinned run by what sets it apart."""

from collections.abc import Sequence

from gainly.core.evaluation.run import Run, Setup
from gainly.core.explain.differences import differences
from gainly.core.i18n.messages import Message, as_is, joined, msg, plural
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.first_tree import choosing_algorithm
from gainly.core.recipe.parameters import applies, in_force
from gainly.core.recipe.schema import Recipe, changed, spec_for

_MOST_SETTINGS_NAMED = 2
_LONGEST_VALUE = 20  # characters. A setting with a longer value is only named.


def _algorithm_and_pruning(recipe: Recipe) -> Message:
    """Name a recipe's algorithm and, if that can prune, whether it does."""
    params = in_force(recipe.tree)
    name = ALGORITHMS[params.algorithm].name
    if not applies("prune", params):
        return name
    if params.prune == "none":
        return msg("{algorithm}, unpruned", algorithm=name)
    return msg("{algorithm}, pruned", algorithm=name)


def _bins_every_number(result: Run, recipe: Recipe) -> bool:
    numbers = [feature.name for feature in result.model.features if feature.type.is_numeric]
    return bool(numbers) and all(spec_for(recipe, name).is_binned for name in numbers)


def _other_differences(result: Run, recipe: Recipe, earlier: Recipe) -> list[Message]:
    """Word the settings in which a recipe differs from an earlier one, beyond what its name says anyway."""
    alike: Changes = choosing_algorithm(earlier.tree, recipe.tree.algorithm)
    if any(not choice.path for choice in recipe.tree.forced):
        alike["tree", "forced"] = recipe.tree.as_dict()["forced"]
    if str(_algorithm_and_pruning(recipe)) != str(_algorithm_and_pruning(earlier)):
        alike["tree", "prune"] = recipe.tree.prune
    if _bins_every_number(result, recipe) and not _bins_every_number(result, earlier):
        alike |= {(key,): recipe.as_dict().get(key) for key in ("columns", "other_columns")}
    words = []
    for setting, _, value in differences(changed(earlier, alike), recipe):
        if not value:
            words.append(msg("{setting}: none", setting=setting))
        elif len(value) <= _LONGEST_VALUE:
            words.append(msg("{setting}: {value}", setting=setting, value=value))
        else:
            words.append(as_is(setting))
    return words


def pin_name(result: Run, recipe: Recipe, pinned: Sequence[Setup]) -> str:
    """Name a recipe for a run's table by its algorithm, and by how it differs from the first pin."""
    is_by_hand = any(not choice.path for choice in recipe.tree.forced)
    parts = [msg("By hand") if is_by_hand else _algorithm_and_pruning(recipe)]
    if _bins_every_number(result, recipe):
        parts.append(msg("discretised"))
    comparable = [setup.recipe for setup in pinned if setup.recipe.is_regression == recipe.is_regression]
    if comparable:
        others = _other_differences(result, recipe, comparable[0])
        parts += others[:_MOST_SETTINGS_NAMED]
        if (n_more := len(others) - _MOST_SETTINGS_NAMED) > 0:
            parts.append(plural("{count} more change", "{count} more changes", n_more))
    source = result.setup.source
    if other_files := {setup.source.name for setup in pinned if setup.source != source}:
        is_namesake = source.name in other_files
        parts.append(msg("on the newer file") if is_namesake else msg("on {file}", file=source.name))
    return str(joined(parts, msg(", ")))
