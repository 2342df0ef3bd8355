"""gainly sweep: the studies of the Compare page."""

from typing import Any

import click

from gainly.core.cli.options import (
    names_in,
    output_options,
    warn,
    write_table,
)
from gainly.core.cli.progress import showing_progress
from gainly.core.cli.training import train_from_options, training_options
from gainly.core.cli.wording import command, option
from gainly.core.evaluation import studies
from gainly.core.evaluation.run import Run
from gainly.core.evaluation.sequence import pruning_sequence
from gainly.core.evaluation.sizes import size_against_accuracy
from gainly.core.evaluation.trials import Workers
from gainly.core.host.machine import n_cores
from gainly.core.i18n.messages import msg
from gainly.core.recipe.parameters import SWEEPABLE
from gainly.core.support.errors import GainlyError
from gainly.core.support.typed_numbers import flag_numbers

# The studies that take no options of their own, by their flags.
_PLAIN_STUDIES = {"suggest": studies.suggest, "sequence": pruning_sequence, "sizes": size_against_accuracy}


def _study(result: Run, given: dict[str, Any], workers: Workers) -> studies.Study:
    """Carry out the one study that the `given` options ask for."""
    if parameter := given["vary"]:
        values = SWEEPABLE[parameter].sweep if given["values"] is None else flag_numbers(given["values"])
        folds = None if given["on_test"] else given["folds"]
        return studies.sweep(result, parameter, values, folds, workers)
    if given["features"]:
        feature_sets = {text: names_in(text, result.table.columns) for text in given["features"]}
        shares = flag_numbers(given["shares"])
        if max(shares, default=0) >= 1:
            raise GainlyError(msg("--shares takes fractions below 1, such as 0.1,0.5."))
        return studies.learning_curves(result, feature_sets, shares, given["shuffles"], workers)
    flag = next(flag for flag in _PLAIN_STUDIES if given[flag])
    return _PLAIN_STUDIES[flag](result, workers)


@command(msg("Train many trees on TABLE and write their scores as CSV. Each study has its own flag."))
@training_options
@option("--vary", type=click.Choice(list(SWEEPABLE)), help=msg("Sweep this setting."))
@option("--values", metavar="A,B,...", help=msg("Its values; by default a usual range."))
@option(
    "--folds", type=click.IntRange(2), default=5, show_default=True, help=msg("Folds of the training rows.")
)
@option("--on-test", is_flag=True, help=msg("Score the sweep on the test rows instead."))
@option(
    "--features",
    multiple=True,
    metavar="A,B,...",
    help=msg("Draw a learning curve for these columns; repeatable."),
)
@option(
    "--shares",
    default="0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9",
    metavar="A,B,...",
    help=msg("Its training shares, as fractions."),
)
@option("--shuffles", type=click.IntRange(1), default=10, show_default=True, help=msg("Shuffles per share."))
@option(
    "--suggest", is_flag=True, help=msg("Search for the smallest tree that is about as good as the best.")
)
@option(
    "--workers",
    type=click.IntRange(1, 256),
    default=n_cores(),
    help=msg("Threads; by default one per core."),
)
@option("--sequence", is_flag=True, help=msg("List the weakest-link sequence, cross-validated."))
@option("--sizes", is_flag=True, help=msg("Cross-validate every algorithm at a range of sizes."))
@option("--scheduler", metavar="ADDRESS", help=msg("Run on this Dask cluster."))
@output_options
def sweep(**given: Any) -> None:
    asked_studies = [flag for flag in ("vary", "features", *_PLAIN_STUDIES) if given[flag]]
    if len(asked_studies) != 1:
        raise click.UsageError(str(msg("Give one of --vary, --features, --suggest, --sequence and --sizes.")))
    result = train_from_options(
        given["table"], given["recipe"], given["target"], given["task"], given["algorithm"], given["test"]
    )
    warn(result.messages)
    with showing_progress() as progress:
        study = _study(result, given, Workers(given["workers"], given["scheduler"], progress))
    click.echo(
        str(msg("Test {measure} is on {rows}.", measure=study.metric.name, rows=study.source)), err=True
    )
    write_table(study.points, given["output"], given["verbatim"])
