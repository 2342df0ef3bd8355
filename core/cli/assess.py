"""gainly assess: how far a tree can be trusted."""

import json
from typing import Any

import click

from gainly.core.cli.options import emit, names_in, warn
from gainly.core.cli.progress import showing_progress
from gainly.core.cli.training import train_from_options, training_options
from gainly.core.cli.wording import command, option
from gainly.core.evaluation.assessing import assessment
from gainly.core.evaluation.trials import Workers
from gainly.core.explain.trust.review import review
from gainly.core.export.report.outline import html_report, word_report
from gainly.core.export.report.subject import Subject
from gainly.core.host.machine import n_cores
from gainly.core.i18n.messages import msg
from gainly.core.support import files
from gainly.core.support.lines import one_line

_MOST_THREADS = 4


@command(
    msg("Compare the tree from TABLE with a forest and boosting, and test its stability and its splits.")
)
@training_options
@option(
    "--parts", metavar="A,B,...", help=msg("Some of forest, boosting, stability and splits; by default all.")
)
@option("--json", "as_json", is_flag=True, help=msg("Print one JSON object in place of the sentences."))
@option("--report", metavar="FILE", help=msg("Write the report: in Word for .docx, and else as a web page."))
@option("--no-appendix", is_flag=True, help=msg("Leave the appendix out of the report."))
@option("--scheduler", metavar="ADDRESS", help=msg("Fit the resampled trees on this Dask cluster."))
def assess(
    parts: str | None,
    as_json: bool,
    report: str | None,
    no_appendix: bool,
    scheduler: str | None,
    **training: Any,
) -> None:
    if no_appendix and report is None:
        raise click.UsageError(str(msg("--no-appendix needs --report.")))
    wanted_parts = assessment.validated_parts(assessment.PARTS if parts is None else names_in(parts, ()))
    result = train_from_options(**training)
    with showing_progress() as progress:
        workers = Workers(min(n_cores(), _MOST_THREADS), scheduler, progress)
        findings = assessment.assess(result, workers, wanted_parts)
    if report is not None:
        subject = Subject(result, assessment=findings, has_appendix=not no_appendix)
        is_word = report.lower().endswith(".docx")
        files.write_whole(report, word_report(subject) if is_word else html_report(subject).encode())
    warn(result.messages)
    if as_json:
        emit(json.dumps(assessment.as_document(findings), ensure_ascii=False) + "\n")
    else:
        emit("\n".join(f"{question}\n{one_line(str(answer))}\n" for question, answer in review(findings)))
