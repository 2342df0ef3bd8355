"""gainly sweep: the studies of the Compare page."""

import os
import sys
from typing import Any

import click

from gainly.core.cli.options import names_in, output_options, run_of, training_options, warn, write_table
from gainly.core.evaluation import studies
from gainly.core.evaluation.sequence import pruning_sequence
from gainly.core.evaluation.sizes import size_against_accuracy
from gainly.core.evaluation.trials import Workers
from gainly.core.recipe.parameters import SWEEPABLE
from gainly.core.support.messages import Message, msg
from gainly.core.support.typed_numbers import flag_numbers

_PLAIN_STUDIES = {"suggest": studies.suggest, "sequence": pruning_sequence, "sizes": size_against_accuracy}


def _show_progress(share_done: float, doing: Message) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r{doing}", err=True, nl=share_done >= 1)


@click.command()
@training_options
@click.option("--vary", type=click.Choice(list(SWEEPABLE)), help="Sweep this threshold.")
@click.option("--values", metavar="A,B,...", help="Its values; by default a usual range.")
@click.option(
    "--folds", type=click.IntRange(2), default=5, show_default=True, help="Folds of the training rows."
)
@click.option("--on-test", is_flag=True, help="Score the sweep on the test rows instead.")
@click.option(
    "--features",
    multiple=True,
    metavar="A,B,...",
    help="Draw a learning curve for these columns; repeatable.",
)
@click.option(
    "--shares", default="0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9", metavar="A,B,...", help="Its training shares."
)
@click.option("--shuffles", type=click.IntRange(1), default=10, show_default=True, help="Shuffles per share.")
@click.option(
    "--suggest", is_flag=True, help="Search for the smallest tree that is about as good as the best."
)
@click.option(
    "--workers",
    type=click.IntRange(1, 256),
    default=os.cpu_count() or 1,
    help="Threads; by default one per core.",
)
@click.option("--sequence", is_flag=True, help="List the weakest-link sequence, cross-validated.")
@click.option("--sizes", is_flag=True, help="Cross-validate every algorithm at a range of sizes.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@output_options
def sweep(**given: Any) -> None:
    """Train many trees on TABLE and write their scores as CSV. Each study has its own flag."""
    if sum(bool(given[study]) for study in ("vary", "features", *_PLAIN_STUDIES)) != 1:
        raise click.UsageError(str(msg("Give one of --vary, --features, --suggest, --sequence and --sizes.")))
    result = run_of(*(given[name] for name in ("table", "recipe", "target", "algorithm", "test")))
    warn(result.messages)
    workers = Workers(given["workers"], given["scheduler"], _show_progress)
    if given["vary"]:
        values = SWEEPABLE[given["vary"]].sweep if given["values"] is None else flag_numbers(given["values"])
        study = studies.sweep(
            result, given["vary"], values, None if given["on_test"] else given["folds"], workers
        )
    elif given["features"]:
        sets = {text: names_in(text, result.table.columns) for text in given["features"]}
        study = studies.learning_curves(
            result, sets, flag_numbers(given["shares"]), given["shuffles"], workers
        )
    else:
        study = next(work for flag, work in _PLAIN_STUDIES.items() if given[flag])(result, workers)
    click.echo(
        str(msg("Test {measure} is on {rows}.", measure=study.measure.name, rows=study.source)), err=True
    )
    write_table(study.points, given["output"], given["verbatim"])
