"""Name a pinned run by what sets it apart."""

from collections.abc import Sequence

from gainly.core.evaluation.run import Run
from gainly.core.explain.differences import differences
from gainly.core.i18n.messages import Message, as_is, joined, msg, plural
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.first_tree import choosing_algorithm
from gainly.core.recipe.parameters import applies, in_force
from gainly.core.recipe.schema import Recipe, changed, spec_for

_MOST_SETTINGS_NAMED = 2
_LONGEST_VALUE = 14  # characters. A setting with a longer value is only named.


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


def _other_differences(result: Run, earlier: Recipe) -> list[Message]:
    """Word the settings in which a run differs from an earlier recipe, beyond what its name says anyway."""
    recipe = result.recipe
    alike: Changes = choosing_algorithm(earlier.tree, recipe.tree.algorithm)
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


def pin_name(result: Run, recipe: Recipe) -> str:
    """Name a recipe for a run's table by its algorithm, its pruning, and whether its numbers have bins."""
    name = _algorithm_and_pruning(recipe)
    return str(msg("{name}, discretised", name=name) if _bins_every_number(result, recipe) else name)


def usual_pin_name(result: Run, pinned: Sequence[Recipe]) -> str:
    """Name a run by its algorithm and pruning, and by how else it differs from the first pinned recipe."""
    recipe = result.recipe
    parts = [msg("By hand") if result.model.tree.forced[0] else as_is(pin_name(result, recipe))]
    comparable = [earlier for earlier in pinned if earlier.is_regression == recipe.is_regression]
    if comparable:
        others = _other_differences(result, comparable[0])
        parts += others[:_MOST_SETTINGS_NAMED]
        if (n_more := len(others) - _MOST_SETTINGS_NAMED) > 0:
            parts.append(plural("{count} more change", "{count} more changes", n_more))
    return str(joined(parts, msg(", ")))
