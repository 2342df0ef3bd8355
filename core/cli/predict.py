"""gainly predict."""

from typing import Any

import click

from gainly.core.cli.options import (
    names_in,
    output_options,
    warn,
    write_table,
)
from gainly.core.cli.progress import showing_progress
from gainly.core.cli.wording import command, option
from gainly.core.export.predictions import Output, predictions
from gainly.core.i18n.messages import msg
from gainly.core.kernels.compile import interpreting_small_work
from gainly.core.models.model_file import load_model
from gainly.core.models.predicting import read_table_for
from gainly.core.reading.source import Source


@command(msg("Predict each row of TABLE with the model file MODEL."))
@click.argument("model")
@click.argument("table")
@output_options
@option("--name", default="prediction", show_default=True, help=msg("The name of the predicted column."))
@option(
    "--id", "ids", metavar="COLUMN", multiple=True, help=msg("Copy this column to the front; repeatable.")
)
@option("--id-name", metavar="NAME", help=msg("Rename that column or, without --id, number the rows from 1."))
@option("--keep", metavar="A,B,...", multiple=True, help=msg("Copy these columns, as they are written."))
@option("--keep-all", is_flag=True, help=msg("Copy every column."))
@option("--leaf", is_flag=True, help=msg("Add each row's leaf and its rule."))
@option("--probabilities", is_flag=True, help=msg("Add each class's share."))
def predict(
    model: str,
    table: str,
    output: str | None,
    verbatim: bool,
    keep: tuple[str, ...],
    keep_all: bool,
    **columns: Any,
) -> None:
    with interpreting_small_work(), showing_progress() as progress:
        fitted = load_model(model)
        progress(0, msg("Reading {file}", file=table))
        sheet, rows = read_table_for(fitted, Source.at(table))
        progress(0, msg("Scoring {file}", file=table))
        kept = [name for text in keep for name in names_in(text, sheet.columns)]
        if keep_all:
            kept.extend(sheet.columns)
        frame, warnings = predictions(fitted, sheet, rows, Output(kept=tuple(kept), **columns))
    warn(warnings)
    write_table(frame, output, verbatim)
