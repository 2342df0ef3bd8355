"""The options of the commands that train a tree, and the training that they ask for."""

from dataclasses import replace
from functools import cache as once

import click

from gainly.core.cli.options import Command
from gainly.core.cli.progress import showing_progress
from gainly.core.cli.wording import option
from gainly.core.evaluation.run import Run, Setup, run
from gainly.core.i18n.messages import msg, sentences
from gainly.core.kernels.compile import on_compiling
from gainly.core.learners.warmup import COMPILING_MORE, COMPILING_NOTICE, warm_up
from gainly.core.preparing.weights import with_declared_weights
from gainly.core.reading.sheet import Sheet, read_sheet
from gainly.core.reading.source import Source
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.schema import Read, Recipe, changed, recipe_document, recipe_from
from gainly.core.support import files, limits
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import errors_naming_file
from gainly.core.workbench.edits.table import TASKS, as_regression_target, leaving_regression
from gainly.core.workbench.guesses.first_recipe import FirstRecipe, first_recipe, tree_for_new_table
from gainly.core.workbench.opening.proposals import questions_on_cells
from gainly.core.workbench.saving.projects import is_project, parse_project

_CACHE_BYTES = 2_000_000_000


def training_options(command: Command) -> Command:
    """Give a command the TABLE argument and the options that `train_from_options` takes."""
    options = (
        click.argument("table"),
        option("--recipe", metavar="R.json", help=msg("A recipe or model file. Flags override it.")),
        option("--target", metavar="COLUMN", help=msg("The column to predict; by default the last.")),
        option(
            "--task",
            type=click.Choice(sorted(TASKS)),
            help=msg("By default the recipe's, or else regression for a target with many different numbers."),
        ),
        option(
            "--algorithm",
            type=click.Choice(list(ALGORITHMS)),
            help=msg("By default c45, or cart under regression."),
        ),
        option("--test", metavar="TABLE", help=msg("A table to test on, in place of held-out rows.")),
    )
    for decorate in reversed(options):
        command = decorate(command)
    return command


def _given_recipe(table: str, project: Setup | None, recipe_path: str | None, target: str | None) -> Recipe:
    """The recipe from --recipe, or else the project's, with --target applied.

    If none of them names a target, the recipe's target is empty.
    """
    document = project.recipe.as_dict() if project else {}
    with errors_naming_file(recipe_path or table):
        if recipe_path:
            document = recipe_document(files.read_bytes(recipe_path, limits.MODEL_BYTES))
        document = {"target": "", **document}
        if target is not None:
            if document["target"] not in ("", target):
                document.pop("positive", None)  # It names a class of the other target.
            document["target"] = target
            if isinstance(document.get("drop"), list):
                document["drop"] = [name for name in document["drop"] if name != target]
        return recipe_from(document)


def _with_flags(recipe: Recipe, sheet: Sheet, algorithm: str | None, task: str | None) -> Recipe:
    """Complete a given recipe with a default target and the file's weights, and apply the flags."""
    if not recipe.target:
        recipe = changed(recipe, {("target",): list(sheet.columns)[-1]})
    if task == "regression" and not recipe.is_regression:
        recipe = changed(recipe, as_regression_target(recipe, recipe.target))
    elif task == "classification":
        recipe = changed(recipe, leaving_regression(recipe))
    if algorithm:
        recipe = changed(recipe, {("tree", "algorithm"): algorithm})
    return with_declared_weights(recipe, sheet.layout.weights, sheet.columns)


def _first_recipe(
    sheet: Sheet, target: str | None, algorithm: str | None, task: str | None, cache: StageCache
) -> FirstRecipe:
    """The first recipe, with the algorithm of the flag or the commands' default one in place of the app's."""
    if algorithm is None:
        return first_recipe(sheet, Read(), TreeParams(), target, task, cache=cache)
    if not ALGORITHMS[algorithm].predicts_numbers:
        task = task or "classification"
    tree = tree_for_new_table(TreeParams(algorithm=algorithm), len(sheet.lines))
    first = first_recipe(sheet, Read(), tree, target, task, cache=cache)
    # Regression sets aside an algorithm that does not suit it. Asked for by name, it is refused instead.
    return replace(first, recipe=changed(first.recipe, {("tree", "algorithm"): algorithm}))


def _run_showing_progress(setup: Setup, cache: StageCache) -> Run:
    """Train, and report the progress and any wait for the compiler on standard error."""
    warm_up(lambda: click.echo(str(COMPILING_NOTICE), err=True))
    with (
        on_compiling(once(lambda: click.echo(str(COMPILING_MORE), err=True))),
        showing_progress() as progress,
    ):
        return run(setup, cache, progress)


def train_from_options(
    table: str,
    recipe: str | None,
    target: str | None,
    task: str | None,
    algorithm: str | None,
    test: str | None,
) -> Run:
    """Train the tree that the `training_options` ask for. `table` is the path of a table or of a project.

    Without a recipe or a project, the first recipe is used, and the run's first warnings tell its guesses.
    """
    source = Source.at(table)
    cache = StageCache(_CACHE_BYTES)
    with errors_naming_file(source.name):
        project = parse_project(source.content).current if is_project(source.content) else None
    if project:
        source = project.source

    # The sheet is read first, so that a bad file is refused before any wait for the compiler.
    if recipe or project:
        given = _given_recipe(table, project, recipe, target)
        chosen = FirstRecipe(_with_flags(given, read_sheet(source, given.read, cache), algorithm, task))
    else:
        chosen = _first_recipe(read_sheet(source, Read(), cache), target or None, algorithm, task, cache)

    test_source = project.test if project else None
    if test is not None:
        test_source = Source.at(test)
    result = _run_showing_progress(Setup(source, chosen.recipe, test_source), cache)
    notes = [sentences(guess.message, guess.command_hint) for guess in chosen.guesses if guess.command_hint]
    if not (recipe or project):
        notes += [advice.message for advice in questions_on_cells(result.table, result.recipe)]
    return replace(result, warnings=(*notes, *result.warnings))
