"""The recipe that a table starts with, and the guesses that it is made of."""

from collections.abc import Iterable
from dataclasses import dataclass

from gainly.core.evaluation.plan import FEWEST_ROWS_TO_HOLD_OUT
from gainly.core.preparing.rows import check_columns
from gainly.core.preparing.weights import with_declared_weights
from gainly.core.reading.sheet import Sheet, typed_table, typings_of
from gainly.core.reading.table import Table
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.first_tree import FIRST_TREE
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.schema import Read, Recipe, changed
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import errors_naming_file
from gainly.core.workbench.edits.table import as_regression_target
from gainly.core.workbench.guesses.guess import Guess
from gainly.core.workbench.guesses.missing import guesses_of_missing_codes, guesses_of_stray_words
from gainly.core.workbench.guesses.rows import (
    guesses_of_copies,
    guesses_of_identifiers,
    guesses_of_row_labels,
    guesses_of_subjects,
)
from gainly.core.workbench.guesses.target import (
    guesses_of_class_of_interest,
    guesses_of_metric,
    guesses_of_regression,
    guesses_of_target,
    likely_target,
)

# Each of these looks at the recipe that those before it have left.
_GUESSES_ONCE_THE_TASK_IS_KNOWN = (
    guesses_of_row_labels,
    guesses_of_subjects,
    guesses_of_identifiers,
    guesses_of_copies,
    guesses_of_class_of_interest,
    guesses_of_metric,
)


@dataclass(frozen=True, eq=False)
class FirstRecipe:
    recipe: Recipe
    guesses: tuple[Guess, ...] = ()

    def with_guesses(self, guesses: Iterable[Guess]) -> "FirstRecipe":
        added = tuple(guesses)
        recipe = self.recipe
        for guess in added:
            recipe = guess.applied(recipe)
        return FirstRecipe(recipe, self.guesses + added)


def tree_for_new_table(chosen: TreeParams, n_rows: int) -> TreeParams:
    """Complete the settings that the user chose with those of the first tree, unless they rule it out.

    A table that is too small to hold rows out keeps C4.5.
    """
    keys = chosen.as_dict()
    if "algorithm" in keys:
        is_compact = chosen.algorithm == "compact"
    else:
        is_compact = n_rows >= FEWEST_ROWS_TO_HOLD_OUT and keys.keys().isdisjoint(
            ALGORITHMS["compact"].ignores
        )
    if not is_compact:
        return chosen
    first = FIRST_TREE.only("algorithm", "objective") if n_rows < FEWEST_ROWS_TO_HOLD_OUT else FIRST_TREE
    return TreeParams(**first.as_dict() | keys)


def first_recipe(
    sheet: Sheet, read: Read, tree: TreeParams, target: str | None, task: str | None, *, cache: StageCache
) -> FirstRecipe:
    """Make the first recipe for a sheet that was read by `read`, with exactly these settings of the tree.

    The `target` and the `task` are guessed unless they are given.
    """
    names = list(sheet.columns)

    def table_under(recipe: Recipe) -> Table:
        return typed_table(sheet, typings_of(recipe, names), cache)

    def untargeted_table(recipe: Recipe) -> Table:
        """Type the target by its cells too, since it is not known yet whether it is a number."""
        typings = typings_of(recipe, names)
        return typed_table(
            sheet, typings | {recipe.target: typings[recipe.target]._replace(type=None)}, cache
        )

    recipe = Recipe(target=names[-1] if target is None else target, read=read, tree=tree)
    recipe = changed(recipe, {})  # This unsets the sections that are empty.
    with errors_naming_file(sheet.name):
        check_columns(recipe, names)
    table = untargeted_table(recipe)
    if target is None:
        recipe = changed(recipe, {("target",): likely_target(table, recipe)})
    recipe = with_declared_weights(recipe, sheet.layout.weights, names)
    cells = [name for name in names if name != recipe.weight]

    first = FirstRecipe(recipe)
    if target is None:
        first = first.with_guesses(guesses_of_target(table, recipe))
    first = first.with_guesses(guesses_of_stray_words(table, cells, recipe.target))
    first = first.with_guesses(guesses_of_missing_codes(untargeted_table(first.recipe), cells))
    regression = () if task else tuple(guesses_of_regression(untargeted_table(first.recipe), first.recipe))
    if regression or task == "regression":
        recipe = changed(first.recipe, as_regression_target(first.recipe, recipe.target))
        first = FirstRecipe(recipe, first.guesses + regression)
    table = table_under(first.recipe)
    for guesses_of in _GUESSES_ONCE_THE_TASK_IS_KNOWN:
        first = first.with_guesses(guesses_of(table, first.recipe))
    return first
