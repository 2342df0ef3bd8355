"""Shorthands that the unit tests share."""

import json
from pathlib import Path

from public import FIXTURES

from gainly.core.exporting.text import tree_text
from gainly.core.predicting import predict, read_for
from gainly.core.reading.sheet import Source, read_sheet
from gainly.core.recipe import Read, changed, recipe_from
from gainly.core.scoring.run import Setup, run
from gainly.core.showing.working import working_at
from gainly.core.workbench.samples import SAMPLES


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
    return tree_text(result.learned)


def root_of(result):
    return result.learned.features[result.learned.tree.column[0]].name


def candidates(result, node=0):
    return working_at(result.fit, result.fit.judged, node).candidates.set_index("column")


def gains(result):
    return candidates(result)["gain"].round(4).to_dict()


def predicted(result, table):
    """The labels, and the warnings."""
    learned = result.learned
    outcome = predict(learned, read_for(learned, source(table))[1])
    return [learned.classes[own] for own in outcome.routes.predicted], outcome.warnings


TEXTBOOK = json.loads((FIXTURES / "textbook.json").read_text("utf-8"))
