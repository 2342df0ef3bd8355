"""gainly monitor."""

import json

import click

from gainly.core.cli.options import emit, warn
from gainly.core.cli.progress import showing_progress
from gainly.core.cli.wording import command, option
from gainly.core.evaluation import monitoring
from gainly.core.explain.monitoring import THRESHOLDS, as_document, columns_table, leaves_table, verdict
from gainly.core.export.monitoring import monitoring_report
from gainly.core.i18n.messages import msg
from gainly.core.models.model_file import load_model
from gainly.core.models.predicting import read_table_for
from gainly.core.reading.source import Source
from gainly.core.render.tables import as_shown
from gainly.core.support.cache import StageCache
from gainly.core.support.lines import one_line

_CACHE_BYTES = 2_000_000_000
_MOST_ROWS_SHOWN = 30  # of each printed table


@command(msg("Judge the model file MODEL on the new rows of TABLE, which need no labels."))
@click.argument("model")
@click.argument("table")
@option("--baseline", metavar="TRAINING_TABLE", help=msg("Also measure each column's drift from this table."))
@option("--json", "as_json", is_flag=True, help=msg("Print one JSON object."))
@option("--report", metavar="R.html", help=msg("Also write a report."))
def monitor(model: str, table: str, baseline: str | None, as_json: bool, report: str | None) -> None:
    with showing_progress() as progress:
        fitted = load_model(model)
        cache = StageCache(_CACHE_BYTES)
        baseline_rows = None
        if baseline is not None:
            _, baseline_rows = read_table_for(fitted, Source.at(baseline))
        progress(0, msg("Reading {file}", file=table))
        source = Source.at(table)
        read_table_for(
            fitted, source, cache
        )  # This fills the cache, so that reading is reported as its own step.
        progress(0, msg("Scoring {file}", file=table))
        findings = monitoring.monitor(fitted, source, baseline_rows, cache)
    if report is not None:
        emit(monitoring_report(findings), report)
    if as_json:
        emit(json.dumps(as_document(findings), ensure_ascii=False) + "\n")
        return
    warn(findings.warnings)
    leaves = leaves_table(findings)
    conclusion = verdict(findings, leaves)
    paragraphs = [
        "\n".join(one_line(str(line)) for line in (conclusion.lead, *conclusion.reasons, THRESHOLDS))
    ]
    leaves_with_rule_last = leaves[[*leaves.columns.drop("rule"), "rule"]]
    for frame in (leaves_with_rule_last, columns_table(findings)):
        if len(frame):
            shown = as_shown(frame.head(_MOST_ROWS_SHOWN)).map(one_line)
            paragraphs.append(shown.to_string(index=False))
    emit("\n\n".join(paragraphs) + "\n")
