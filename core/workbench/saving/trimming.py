"""Work with only the columns that its recipe uses, for a project that must not pass the others on."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from gainly.core.evaluation.run import Run, Setup, run
from gainly.core.export.text import rules_text
from gainly.core.i18n.messages import msg
from gainly.core.models.predicting import read_table_for
from gainly.core.preparing.specs import feature_spec
from gainly.core.reading.sheet import Sheet
from gainly.core.reading.source import Source
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import changed, name_in_file
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.saving.saved_work import Work


def unused_columns(result: Run) -> list[str]:
    """The file's columns that are left out, and that nothing else in the recipe needs."""
    recipe = result.recipe
    needed = {*recipe.roles, *recipe.sources, *recipe.columns_that_pick_rows}
    return [name for name in result.sheet.columns if name in recipe.drop and name not in needed]


def _as_csv(sheet: Sheet, names: Collection[str]) -> Source:
    """Write these columns of a sheet as a CSV file. Cells keep their spellings and the edits made by hand."""
    columns = {
        name: cells.spellings.take(cells.codes).to_pandas()
        for name, cells in sheet.columns.items()
        if name in names
    }
    content = pd.DataFrame(columns).to_csv(index=False, lineterminator="\n").encode()
    return Source(PurePath(sheet.name.removesuffix(".gz")).stem + ".csv", content)


def _rules_and_score(result: Run) -> tuple[object, object]:
    return rules_text(result.model), result.headline.as_dict()


def _trimmed_setup(result: Run, cache: StageCache) -> Setup:
    """Rewrite a run's files as CSV without the unused columns, and adapt its recipe to them.

    Raise a GainlyError if that would change the tree or its score.
    """
    recipe = result.recipe
    sheet = result.sheet
    unused = set(unused_columns(result))
    names = sheet.columns.keys() - unused
    gone = unused | {name for name, derived in recipe.derived.items() if unused & {*derived.of}}
    layout = {
        "encoding": "utf-8",
        "separator": ",",
        "decimal": sheet.decimal,
        "header_row": 1,
        "keep_every_row": True,
    }
    changes: Changes = {
        ("read",): recipe.read.only("missing").as_dict() | layout,
        ("drop",): [name for name in recipe.drop if name not in gone],
        **{(part, name): None for part in ("columns", "derived") for name in gone},
    }
    for name in names & (result.model.by_name.keys() | result.model.sources.keys()):
        cells = sheet.columns[name]
        if cells.is_category or cells.is_text or cells.declared:  # CSV cannot declare what the file did.
            asked = feature_spec(recipe, result.table, name)
            kind = {} if name == recipe.target else {"type": asked.type_key}
            changes["columns", name] = asked.spec.as_dict() | kind
    test = None
    if result.setup.test:
        test_sheet = read_table_for(result.model, result.setup.test, cache)[0]
        test = _as_csv(test_sheet, names)
    setup = Setup(_as_csv(sheet, names), changed(recipe, changes), test)
    retrained = run(setup, cache)
    if _rules_and_score(retrained) != _rules_and_score(result):
        raise GainlyError(
            msg("Without those columns, this table would give another tree. Delete them in the file itself.")
        )
    return setup


def trimmed(work: Work, cache: StageCache) -> Work:
    """Give the work without its unused columns, the pins that use one of them, and its undo history."""
    result = run(work.current, cache)
    pins = {}
    unused = {name_in_file(result.recipe.read, name) for name in unused_columns(result)}
    for name, setup in work.table.pins.items():
        pinned = run(setup, cache)
        if unused <= {name_in_file(setup.recipe.read, column) for column in unused_columns(pinned)}:
            pins[name] = _trimmed_setup(pinned, cache)
    return Work((_trimmed_setup(result, cache),), 0, replace(work.table, pins=pins))
