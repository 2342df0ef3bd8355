"""gainly exercises and gainly mark."""

from pathlib import Path
from typing import Any

import click

from gainly.core.cli.options import emit, output_options, warn, write_table
from gainly.core.cli.wording import command, option
from gainly.core.export.sheets import answer_key, answers_table, exercise_sheets, moodle_quiz
from gainly.core.i18n.messages import msg
from gainly.core.learners.warmup import COMPILING_NOTICE, warm_up
from gainly.core.reading.source import Source
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.teaching.exercises import (
    DEPTHS,
    PRACTICE_ALGORITHMS,
    SUBJECTS,
    Exercise,
    different_exercises,
)
from gainly.core.teaching.hand_ins import mark_hand_ins
from gainly.core.workbench.classroom.course import secret_of

_course_option = option(
    "--course", metavar="FOLDER", help=msg("The course whose secret is mixed into its homework.")
)


def _course_folder(course: str | None) -> str | None:
    """The course's folder, from this command's --course or else from that of `gainly` itself."""
    folder = course or click.get_current_context().obj
    if folder and not Path(folder).is_dir():
        raise GainlyError(msg("There is no folder {folder:q} for the course.", folder=folder))
    return folder


@command(msg("Write different exercise sheets to print, and their answer key."))
@option("--count", type=click.IntRange(1), default=1, show_default=True, help=msg("How many sheets."))
@option("--seed", type=click.IntRange(0), default=1, show_default=True, help=msg("The first sheet's number."))
@option(
    "--depth",
    type=click.IntRange(DEPTHS[0], DEPTHS[-1]),
    default=2,
    show_default=True,
    help=msg("Of each tree."),
)
@option("--algorithm", type=click.Choice(PRACTICE_ALGORITHMS), default="id3", show_default=True)
@option("--disagree", is_flag=True, help=msg("Gain and gain ratio choose different roots."))
@option("--subject", type=click.Choice(list(SUBJECTS)), default="plants", show_default=True)
@option("--numbers", is_flag=True, help=msg("One column is a number."))
@option("--missing", is_flag=True, help=msg("Two cells are missing."))
@option(
    "--to",
    type=click.Choice(["html", "moodle", "csv"]),
    default="html",
    show_default=True,
    help=msg("Sheets, a Moodle quiz, or the answers."),
)
@option("--output", metavar="FILE", help=msg("Write the sheets here, not to standard output."))
@option("--key", metavar="FILE", help=msg("Write the answer key here."))
@_course_option
def exercises(
    count: int, to: str, output: str | None, key: str | None, course: str | None, **settings: Any
) -> None:
    secret = secret_of(_course_folder(course), creates=True)
    warm_up(lambda: click.echo(str(COMPILING_NOTICE), err=True))
    first = Exercise.of(**settings, homework=secret is not None)
    solved_exercises = different_exercises(first, count, secret=secret)
    if to == "csv":
        write_table(answers_table(solved_exercises), output, verbatim=False)
    elif to == "moodle":
        emit(moodle_quiz(solved_exercises), output)
    else:
        emit(exercise_sheets(solved_exercises), output)
    if key is not None:
        emit(answer_key(solved_exercises), key)


@command(msg("Mark the hand-in FILES, and write a line of CSV for each."))
@click.argument("files", nargs=-1, required=True)
@output_options
@_course_option
def mark(files: tuple[str, ...], output: str | None, verbatim: bool, course: str | None) -> None:
    sources = []
    reading_problems = []
    secret = secret_of(_course_folder(course))
    for path in files:
        try:
            sources.append(Source.at(path, limits.HAND_IN_BYTES))
        except GainlyError as error:
            reading_problems.append(error.message)
    warm_up(lambda: click.echo(str(COMPILING_NOTICE), err=True))
    marks, problems = mark_hand_ins(sources, secret)
    warn([*reading_problems, *problems])
    if marks.empty:
        raise GainlyError(msg("No file could be marked."))
    write_table(marks, output, verbatim)
