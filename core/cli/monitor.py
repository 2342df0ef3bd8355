"""gainly monitor."""

import json

import click

from gainly.core.cli.options import emit, warn
from gainly.core.cli.progress import showing_progress
from gainly.core.cli.wording import command, option
from gainly.core.evaluation import monitoring
from gainly.core.explain.monitoring import THRESHOLDS, as_document, columns_table, leaves_table, verdict
from gainly.core.export.report import monitoring_report
from gainly.core.export.text import one_line
from gainly.core.i18n.messages import msg
from gainly.core.models.model_file import load_model
from gainly.core.models.predicting import read_for
from gainly.core.reading.sheet import Source
from gainly.core.render.tables import as_shown
from gainly.core.support.cache import StageCache

_MEMORY = 2_000_000_000
_LINES = 30


@command(msg("Judge the model file MODEL on the new rows of TABLE, which need no labels."))
@click.argument("model")
@click.argument("table")
@option("--baseline", metavar="TRAINING_TABLE", help=msg("Also measure each column's drift from this table."))
@option("--json", "as_json", is_flag=True, help=msg("Print one JSON object."))
@option("--report", metavar="R.html", help=msg("Also write a report."))
def monitor(model: str, table: str, baseline: str | None, as_json: bool, report: str | None) -> None:
    with showing_progress() as progress:
        fitted = load_model(model)
        cache = StageCache(_MEMORY)
        old = None if baseline is None else read_for(fitted, Source.at(baseline))[1]
        progress(0, msg("Reading {file}", file=table))
        read_for(fitted, source := Source.at(table), cache)
        progress(0, msg("Scoring {file}", file=table))
        found = monitoring.monitor(fitted, source, old, cache)
    if report is not None:
        emit(monitoring_report(found), report)
    if as_json:
        emit(json.dumps(as_document(found), ensure_ascii=False) + "\n")
        return
    warn(found.warnings)
    leaves = leaves_table(found)
    judged = verdict(found, leaves)
    parts = ["\n".join(one_line(str(line)) for line in (judged.lead, *judged.reasons, THRESHOLDS))]
    for frame in (leaves[[*leaves.columns.drop("rule"), "rule"]], columns_table(found)):
        parts += [as_shown(frame.head(_LINES)).map(one_line).to_string(index=False)] * bool(len(frame))
    emit("\n\n".join(parts) + "\n")
