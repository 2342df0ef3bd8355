"""Show a visitor the guesses that were made about their table, and let them reverse or dismiss those."""

from dataclasses import replace

from gainly.core.evaluation.run import Run
from gainly.core.preparing.checks.advice import Advice
from gainly.core.recipe.first_tree import FIRST_TREE
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support.cache import StageCache
from gainly.core.support.lazy import kept_with
from gainly.core.workbench.edits.table import choosing_target
from gainly.core.workbench.guesses.first_recipe import first_recipe
from gainly.core.workbench.guesses.guess import Guess
from gainly.core.workbench.guesses.target import guesses_of_target
from gainly.core.workbench.opening.proposals import all_advice
from gainly.core.workbench.workspace import Workspace


def _guesses_for(result: Run, target: str, cache: StageCache) -> tuple[Guess, ...]:
    """The guesses that the first recipe of a run's sheet makes under this target, in force or not."""
    if target not in result.sheet.columns:  # It is a derived column.
        return ()
    read = result.recipe.read
    tree = FIRST_TREE  # Under any other, the guesses are fewer, and those that are not made do not hold.
    return cache.run(first_recipe, result.sheet, read, tree, target, None, cache=cache).guesses


def _guesses_in_force(result: Run, cache: StageCache) -> list[Guess]:
    recipe = result.recipe
    made = [*guesses_of_target(result.table, recipe), *_guesses_for(result, recipe.target, cache)]
    left_out = set(recipe.drop)
    return [
        guess for guess in made if guess.holds(recipe) and not (guess.columns and guess.columns <= left_out)
    ]


def guesses_in_sight(workspace: Workspace) -> list[Guess]:
    """The guesses about the open table that are still in force, and have not been dismissed."""
    dismissed = workspace.state.table.dismissed
    if dismissed is None:
        return []
    result = workspace.run
    in_force = kept_with(result, "guesses", lambda: _guesses_in_force(result, workspace.cache))
    return [guess for guess in in_force if guess.key not in dismissed]


def advice_in_sight(workspace: Workspace) -> list[Advice]:
    """The warnings from reading the open table and the urgent advice on it, unless they were dismissed."""
    dismissed = workspace.state.table.dismissed
    if dismissed is None:
        return []
    result = workspace.run
    on_reading = [Advice(warning, warning, {}) for warning in result.sheet.warnings]
    urgent = [advice for advice in all_advice(result) if advice.is_urgent]
    return [advice for advice in (*on_reading, *urgent) if advice.key not in dismissed]


def is_header_in_question(workspace: Workspace) -> bool:
    """Whether two readings of the file's first lines are about as likely, and the warning is in sight."""
    sheet = workspace.run.sheet
    in_sight = (advice.message in sheet.warnings for advice in advice_in_sight(workspace))
    return sheet.layout.header.is_doubtful and any(in_sight)


def dismiss(workspace: Workspace) -> None:
    """Put away the guesses and the advice that are in sight. The recipe stays as it is."""
    in_sight: list[Guess | Advice] = [*guesses_in_sight(workspace), *advice_in_sight(workspace)]
    earlier = workspace.state.table.dismissed or ()
    workspace.update_table_state(dismissed=(*earlier, *(item.key for item in in_sight)))


def reverse(workspace: Workspace, guess: Guess) -> None:
    table = workspace.run.table
    if guess.other_target:
        choose_target(workspace, guess.other_target)
    else:
        workspace.alter(lambda setup: replace(setup, recipe=guess.reversed(setup.recipe, table)))


def _guessed_anew(result: Run, recipe: Recipe, name: str, cache: StageCache) -> Recipe:
    """Choose a target, and exchange the guesses that went with the last one for those that go with it.

    A guess that is made under both targets stays as the user has left it.
    """
    before = {guess.key: guess for guess in _guesses_for(result, recipe.target, cache)}
    after = {guess.key: guess for guess in _guesses_for(result, name, cache)}
    shared = {key for key in before.keys() & after.keys() if not after[key].is_about_the_target}
    reversed_keys = {key for guess in before.values() if not guess.holds(recipe) for key in guess.settings}
    for key, guess in before.items():
        if key not in shared and ("task",) not in guess.settings and guess.holds(recipe):
            recipe = guess.withdrawn(recipe)
    recipe = changed(recipe, choosing_target(recipe, result.table, name))
    for key, guess in after.items():
        was_reversed = not guess.is_about_the_target and not reversed_keys.isdisjoint(guess.settings)
        if key not in shared and not was_reversed and guess.suits(recipe):
            recipe = guess.applied(recipe)
    return recipe


def choose_target(workspace: Workspace, name: str) -> None:
    """Queue the choice of a target. A table that opened on guesses gets those that suit the new target."""
    result = workspace.run
    is_guessed = workspace.state.table.dismissed is not None

    def retargeted(recipe: Recipe) -> Recipe:
        if is_guessed:
            return _guessed_anew(result, recipe, name, workspace.cache)
        return changed(recipe, choosing_target(recipe, result.table, name))

    retargeted(workspace.recipe)  # What no table could accept is refused at once.
    workspace.alter(lambda setup: replace(setup, recipe=retargeted(setup.recipe)))
