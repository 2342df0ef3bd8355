"""The options and the output that several commands share."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, get_args

import click
import pandas as pd

from gainly.core import files, limits
from gainly.core.errors import naming
from gainly.core.exporting.spreadsheet import formula_warning, to_csv, to_workbook
from gainly.core.memo import Memo
from gainly.core.reading.sheet import Source, read_sheet
from gainly.core.recipe import Algorithm, changed, recipe_document, recipe_from
from gainly.core.scoring.run import Run, Setup, first_recipe, run
from gainly.core.warmup import COMPILING_NOTICE, warm_up

Command = TypeVar("Command", bound=Callable[..., Any])
_MEMORY = 2_000_000_000


def training_options(command: Command) -> Command:
    options = (
        click.argument("table"),
        click.option("--recipe", metavar="R.json", help="A recipe file. Flags override it."),
        click.option("--target", metavar="COLUMN", help="The class column; by default the last."),
        click.option("--algorithm", type=click.Choice(get_args(Algorithm)), help="By default c45."),
        click.option("--test", metavar="TABLE", help="A table to test on, in place of held-out rows."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def output_options(command: Command) -> Command:
    verbatim = click.option(
        "--verbatim", is_flag=True, help="Put no apostrophe before text that looks like a formula."
    )
    output = click.option(
        "--output", metavar="OUT.csv", help="Write here, not to standard output; .xlsx gives a workbook."
    )
    return output(verbatim(command))


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        click.echo(f"Warning: {message}", err=True)


def emit(text: str) -> None:
    """Standard output is UTF-8, whatever the locale says."""
    click.echo(text.encode(), nl=False)


def write_table(frame: pd.DataFrame, output: str | None, verbatim: bool) -> None:
    is_workbook = output is not None and output.lower().endswith(".xlsx")
    content = to_workbook(frame) if is_workbook else to_csv(frame, verbatim)
    if not (is_workbook or verbatim) and (warning := formula_warning(frame)):
        warn([warning])
    if output is None:
        click.echo(content, nl=False)
    else:
        files.write_whole(output, content)


def run_of(
    table: str, recipe: str | None, target: str | None, algorithm: str | None, test: str | None
) -> Run:
    source, memo = Source.at(table), Memo.holding(_MEMORY)
    with naming(recipe or table):
        document = recipe_document(files.read_bytes(recipe, limits.RECIPE_BYTES)) if recipe else {}
        if target is not None and isinstance(document.get("drop"), list):
            document["drop"] = [name for name in document["drop"] if name != target]
        named = {} if target is None else {"target": target}
        chosen = recipe_from({"target": "", **document, **named})
    last = None if chosen.target else first_recipe(read_sheet(source, chosen.read, memo)).target
    overrides = {("target",): last, ("tree", "algorithm"): algorithm}
    chosen = changed(chosen, {key: value for key, value in overrides.items() if value})
    setup = Setup(source, chosen, None if test is None else Source.at(test))
    read_sheet(source, chosen.read, memo)  # A bad file is refused before any wait for the compiler.
    warm_up(lambda: click.echo(COMPILING_NOTICE, err=True))
    return run(setup, memo)
