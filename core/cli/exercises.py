"""gainly exercises."""

import click

from gainly.core.cli.options import emit
from gainly.core.cli.wording import command, option
from gainly.core.export.sheets import answer_key, exercise_sheets
from gainly.core.i18n.messages import msg
from gainly.core.learners.warmup import COMPILING_NOTICE, warm_up
from gainly.core.teaching.exercises import DEPTHS, PRACTISED, Exercise, different_exercises


@command(msg("Write different exercise sheets to print, and their answer key, as HTML."))
@option("--count", type=click.IntRange(1), default=1, show_default=True, help=msg("How many sheets."))
@option("--seed", type=click.IntRange(0), default=1, show_default=True, help=msg("The first sheet's number."))
@option(
    "--depth",
    type=click.IntRange(DEPTHS[0], DEPTHS[-1]),
    default=2,
    show_default=True,
    help=msg("Of each tree."),
)
@option("--algorithm", type=click.Choice(PRACTISED), default="id3", show_default=True)
@option("--disagree", is_flag=True, help=msg("Gain and gain ratio choose different roots."))
@option("--output", metavar="FILE", help=msg("Write the sheets here, not to standard output."))
@option("--key", metavar="FILE", help=msg("Write the answer key here."))
def exercises(
    count: int, seed: int, depth: int, algorithm: str, disagree: bool, output: str | None, key: str | None
) -> None:
    warm_up(lambda: click.echo(str(COMPILING_NOTICE), err=True))
    made = different_exercises(
        Exercise.of(seed=seed, depth=depth, algorithm=algorithm, disagree=disagree), count
    )
    emit(exercise_sheets(made), output)
    if key is not None:
        emit(answer_key(made), key)
