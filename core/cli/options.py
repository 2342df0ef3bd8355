"""The options and the output that several commands share."""

import sys
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

import click
import pandas as pd

from gainly.core.cli.wording import option
from gainly.core.export.spreadsheet import formula_warning, to_csv, to_workbook
from gainly.core.i18n.messages import Message, msg
from gainly.core.support import files
from gainly.core.support.errors import GainlyError
from gainly.core.support.lines import one_line

Command = TypeVar("Command", bound=Callable[..., Any])
_UNWRITTEN_FORMATS = (".parquet", ".xls", ".ods", ".arff", ".sav", ".dta", ".sas7bdat", ".zip", ".gz")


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


def names_a_workbook(output: str | None) -> bool:
    return output is not None and output.lower().endswith(".xlsx")


def write_table(frame: pd.DataFrame, output: str | None, verbatim: bool) -> None:
    """Write a table as CSV, or as a workbook if `output` ends in .xlsx.

    Unless `verbatim` is set, text in a CSV that looks like a formula gets an apostrophe, with a warning.
    """
    if output is not None and output.lower().endswith(_UNWRITTEN_FORMATS):
        raise GainlyError(
            msg("{file:q} names a format that Gainly only reads. End the name in .csv or .xlsx.", file=output)
        )
    is_workbook = names_a_workbook(output)
    content = to_workbook(frame) if is_workbook else to_csv(frame, verbatim)
    if not (is_workbook or verbatim) and (warning := formula_warning(frame)):
        warn([warning])
    emit(content, output)


def picture_options(command: Command) -> Command:
    """Give a command --show and --style."""
    from gainly.core.export.pictures import STYLES  # It is slow to load, and predicting does not need it.

    show = option(
        "--show",
        metavar="A,B,...",
        help=msg("What a picture's nodes also show: counts, impurity, score, test."),
    )
    style = option(
        "--style", type=click.Choice(list(STYLES)), help=msg("Of a picture; print is black and white.")
    )
    return show(style(command))
