"""Shorthands that the unit tests share."""

import json
import re
from pathlib import Path

from public import FIXTURES

from gainly.core.evaluation.run import Setup, run
from gainly.core.explain.working.node import explain_node
from gainly.core.export.report.outline import html_report
from gainly.core.export.report.subject import Subject
from gainly.core.export.text import tree_text
from gainly.core.models.predicting import predict, read_table_for
from gainly.core.reading.sheet import read_sheet
from gainly.core.reading.source import Source
from gainly.core.recipe.schema import Read, changed, recipe_from
from gainly.core.render.tables import in_words
from gainly.core.workbench.opening.samples import SAMPLES


def source(table):
    """From a path, from bytes, or from the text of a file."""
    if isinstance(table, Path):
        return Source.at(table)
    return Source("table.csv", table.encode() if isinstance(table, str) else table)


def trained(table, test=None, *, algorithm="id3", tree=None, **recipe):
    """A run on all the rows, with the last column as the target."""
    file = source(table)
    recipe.setdefault("target", list(read_sheet(file, Read(**recipe.get("read", {}))).columns)[-1])
    document = {"tree": {"algorithm": algorithm, **(tree or {})}, "evaluate": {"method": "training"}}
    return run(Setup(file, recipe_from(document | recipe), test and source(test)))


def sample_run(key, **tree):
    setup = SAMPLES[key].setup
    recipe = changed(setup.recipe, {("tree", name): value for name, value in tree.items()})
    return run(Setup(setup.source, recipe, setup.test))


def text_of(result):
    return tree_text(result.model)


def report_page(result, **parts):
    return html_report(Subject(result, **parts))


def root_of(result):
    return result.model.features[result.model.tree.column[0]].name


def candidates(result, node=0):
    frame = in_words(explain_node(result.fit, result.fit.with_pruned_branches, node).candidates)
    return frame.set_index("column")


def gains(result):
    return candidates(result)["gain"].round(4).to_dict()


def predicted(result, table):
    """The labels, and the warnings."""
    model = result.model
    outcome = predict(model, read_table_for(model, source(table))[1])
    return [model.classes[k] for k in outcome.routes.predicted], tuple(map(str, outcome.warnings))


def stated(limit):
    """Its figure with its unit, such as "10,000 columns"."""
    return f"{limit.most:,} " + re.search(r"\{most\} ([^.]*)", limit.refusal.template)[1]


TEXTBOOK = json.loads((FIXTURES / "textbook.json").read_text("utf-8"))
