"""gainly export."""

import sys
from typing import Any

import click
import pandas as pd

from gainly.core.cli.options import emit, names_a_workbook, names_in, picture_options, warn, write_table
from gainly.core.cli.progress import showing_progress
from gainly.core.cli.wording import command, option
from gainly.core.evaluation.run import score_file
from gainly.core.export.formats import FORMATS, exported, formats_taking
from gainly.core.export.pictures import SIZES
from gainly.core.export.segments import segments_frame, segments_workbook
from gainly.core.export.sql.dialects import DIALECTS
from gainly.core.i18n.messages import leaves_phrase, msg
from gainly.core.kernels.compile import interpreting_small_work
from gainly.core.models.model_file import load_model
from gainly.core.reading.source import Source
from gainly.core.support.cache import NO_CACHE


@command(msg("Write the model file MODEL as a picture, as rules, as segments or as a program."))
@click.argument("model")
@option("--to", type=click.Choice(list(FORMATS)), required=True)
@option("--output", metavar="FILE", help=msg("Write here. For segments, .xlsx gives a workbook."))
@option("--dialect", type=click.Choice(list(DIALECTS)), help=msg("Of the SQL; by default sqlite."))
@option("--table", metavar="NAME", help=msg("The table that the SQL reads; by default data."))
@option("--leaf", is_flag=True, help=msg("The SQL also gives each row's leaf."))
@option("--probabilities", is_flag=True, help=msg("The SQL also gives each class's share."))
@option("--test", metavar="TABLE", help=msg("Check the segments on this table's rows."))
@option("--verbatim", is_flag=True, help=msg("Put no apostrophe before a segment that looks like a formula."))
@picture_options
@option("--title", metavar="TEXT", help=msg("Of a picture. An empty one leaves it out."))
@option(
    "--size", type=click.Choice(list(SIZES)), help=msg("Fit a picture to a 16:9 slide or a portrait page.")
)
@option("--merge-leaves", is_flag=True, help=msg("In a picture, merge leaves that predict the same."))
def export(model: str, to: str, output: str | None, **flags: Any) -> None:
    given = {name: value for name, value in flags.items() if value not in (None, False)}
    for name in given:
        suited = formats_taking(name) or ["segments"]  # --test and --verbatim are no format's options.
        if to not in suited:
            raise click.UsageError(
                str(msg("--{flag} needs --to {format}.", flag=name.replace("_", "-"), format=suited))
            )
    if to in ("png", "pdf", "xlsx") and output is None and sys.stdout.isatty():
        raise click.UsageError(str(msg("This file cannot be shown here. Name a file with --output.")))
    if "show" in given:
        given["show"] = names_in(given["show"], ())
    with interpreting_small_work(), showing_progress() as progress:
        fitted = load_model(model)
        tested = score_file(fitted, Source.at(given["test"]), NO_CACHE) if "test" in given else None
        progress(0, msg("Writing {leaves}", leaves=leaves_phrase(fitted.tree.n_leaves)))
        test = tested.scored if tested else None
        content: str | bytes | pd.DataFrame
        if to != "segments":
            content = exported(fitted, to, given)
        elif names_a_workbook(output):
            content = segments_workbook(fitted, test=test)
        else:
            content = segments_frame(fitted, test)
    if tested:
        warn(tested.warnings)
    warn(FORMATS[to].caveats(fitted))
    if isinstance(content, str | bytes):
        emit(content, output)
    else:
        write_table(content, output, flags["verbatim"])
