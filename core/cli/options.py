"""The options and the output that several commands share."""

import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cache as once
from typing import Any, TypeVar

import click
import pandas as pd

from gainly.core.cli.progress import showing_progress
from gainly.core.cli.wording import option
from gainly.core.evaluation.run import Run, Setup, first_recipe, run
from gainly.core.export.pictures import STYLES
from gainly.core.export.spreadsheet import formula_warning, to_csv, to_workbook
from gainly.core.export.text import one_line
from gainly.core.i18n.messages import Message, msg
from gainly.core.kernels.compile import on_compiling
from gainly.core.learners.warmup import COMPILING_MORE, COMPILING_NOTICE, warm_up
from gainly.core.preparing.checks.identifiers import identifiers
from gainly.core.preparing.weights import with_declared_weights
from gainly.core.reading.sheet import Source, read_sheet, typed_table, typings_of
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.schema import Recipe, changed, recipe_document, recipe_from
from gainly.core.support import files, limits
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import errors_naming_file
from gainly.core.workbench.saving.projects import is_project, parse_project

Command = TypeVar("Command", bound=Callable[..., Any])
_CACHE_BYTES = 2_000_000_000


def training_options(command: Command) -> Command:
    """Give a command the TABLE argument and the options that `train_from_options` takes."""
    options = (
        click.argument("table"),
        option("--recipe", metavar="R.json", help=msg("A recipe or model file. Flags override it.")),
        option("--target", metavar="COLUMN", help=msg("The column to predict; by default the last.")),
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


def picture_options(command: Command) -> Command:
    """Give a command --show and --style."""
    show = option(
        "--show", metavar="A,B,...", help=msg("What a picture's nodes also show: counts, impurity, score.")
    )
    style = option(
        "--style", type=click.Choice(list(STYLES)), help=msg("Of a picture; print is black and white.")
    )
    return show(style(command))


def output_options(command: Command) -> Command:
    """Give a command --output and --verbatim, which `write_table` takes."""
    verbatim = option(
        "--verbatim", is_flag=True, help=msg("Put no apostrophe before text that looks like a formula.")
    )
    output = option(
        "--output", metavar="OUT.csv", help=msg("Write here, not to standard output; .xlsx gives a workbook.")
    )
    return output(verbatim(command))


def names_in(text: str, columns: Collection[str]) -> list[str]:
    """Split a text into column names at its commas, unless the whole text names one column."""
    return [text] if text in columns else [name.strip() for name in text.split(",")]


def warn(messages: Iterable[Message]) -> None:
    for message in messages:
        click.echo(one_line(str(msg("Warning: {message}", message=message))), err=True)


def emit(content: str | bytes, output: str | None = None) -> None:
    """Write to a file, or to standard output, which is UTF-8 whatever the locale says."""
    content = content.encode() if isinstance(content, str) else content
    if output is not None:
        files.write_whole(output, content)
        return
    stream = sys.stdout.buffer
    rest = memoryview(content)
    while rest:  # An unbuffered stream may take only a part.
        n_written = stream.write(rest) or 0
        rest = rest[n_written:]
    stream.flush()


def write_table(frame: pd.DataFrame, output: str | None, verbatim: bool) -> None:
    """Write a table as CSV, or as a workbook if `output` ends in .xlsx.

    Unless `verbatim` is set, text in a CSV that looks like a formula gets an apostrophe, with a warning.
    """
    is_workbook = output is not None and output.lower().endswith(".xlsx")
    content = to_workbook(frame) if is_workbook else to_csv(frame, verbatim)
    if not (is_workbook or verbatim) and (warning := formula_warning(frame)):
        warn([warning])
    emit(content, output)


def _starting_recipe(
    table: str, project: Setup | None, recipe_path: str | None, target: str | None
) -> Recipe:
    """The recipe from --recipe, or else the project's, or else the default one, with --target applied.

    If none of them names a target, the recipe's target is empty.
    """
    document = project.recipe.as_dict() if project else {}
    with errors_naming_file(recipe_path or table):
        if recipe_path:
            document = recipe_document(files.read_bytes(recipe_path, limits.MODEL_BYTES))
        document = {"target": "", **document}
        if target is not None:
            document["target"] = target
            if isinstance(document.get("drop"), list):
                document["drop"] = [name for name in document["drop"] if name != target]
        return recipe_from(document)


def _run_showing_progress(setup: Setup, cache: StageCache) -> Run:
    """Train, and report the progress and any wait for the compiler on standard error."""
    warm_up(lambda: click.echo(str(COMPILING_NOTICE), err=True))
    with (
        on_compiling(once(lambda: click.echo(str(COMPILING_MORE), err=True))),
        showing_progress() as progress,
    ):
        return run(setup, cache, progress)


def train_from_options(
    table: str, recipe: str | None, target: str | None, algorithm: str | None, test: str | None
) -> Run:
    """Train the tree that the `training_options` ask for. `table` is the path of a table or of a project.

    Without a recipe or a project, identifier columns are left out, and the run's first warning says so.
    """
    source = Source.at(table)
    cache = StageCache(_CACHE_BYTES)
    with errors_naming_file(source.name):
        project = parse_project(source.content).current if is_project(source.content) else None
    if project:
        source = project.source

    chosen = _starting_recipe(table, project, recipe, target)
    default_target = None if chosen.target else first_recipe(read_sheet(source, chosen.read, cache)).target
    overrides = {("target",): default_target, ("tree", "algorithm"): algorithm}
    chosen = changed(chosen, {key: value for key, value in overrides.items() if value})
    sheet = read_sheet(source, chosen.read, cache)  # A bad file is refused before any wait for the compiler.
    chosen = with_declared_weights(chosen, sheet.layout.weights, sheet.columns)
    left_out: list[str] = []
    if not (recipe or project) and chosen.target in sheet.columns:
        typed = typed_table(sheet, typings_of(chosen, list(sheet.columns)), cache)
        left_out = identifiers(typed, chosen)
        chosen = changed(chosen, {("drop",): left_out})

    test_source = project.test if project else None
    if test is not None:
        test_source = Source.at(test)
    result = _run_showing_progress(Setup(source, chosen, test_source), cache)
    if not left_out:
        return result
    note = msg(
        "These columns are identifiers, which only name or number the rows, so they are left out: "
        "{columns:q}. To keep them, give a recipe that does not drop them.",
        columns=left_out,
    )
    return replace(result, warnings=(note, *result.warnings))
