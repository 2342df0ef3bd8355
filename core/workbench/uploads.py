"""Bring files to a bench: a table, a test table, a recipe or a model, in any order."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from gainly.core.errors import GainlyError, naming
from gainly.core.model_file import parse_model
from gainly.core.progress import Progress
from gainly.core.reading.sheet import HAND_CHANGES, Source, read_sheet
from gainly.core.recipe import Read, changed, recipe_document, recipe_from
from gainly.core.scoring.run import Setup, run
from gainly.core.workbench.bench import Bench, Outcome, Refused, Wish
from gainly.core.workbench.editing import Changes
from gainly.core.workbench.opening import carried_over, fresh_recipe, own_tree_settings


def open_table(bench: Bench, source: Source, read: Read | None = None, target: str | None = None) -> None:
    names: list[str] = []

    def ready_made() -> Iterator[tuple[Setup, str]]:
        if bench.early_recipe:
            yield Setup(source, bench.early_recipe), "The recipe that you gave earlier was applied."
        if not read and (kept := carried_over(bench.run, source, bench.memo)):
            yield (
                Setup(source, kept),
                "The columns are those of the last table, so its settings were kept.",
            )

    def make(progress: Progress) -> Outcome:
        progress(0.0, f"Reading {source.name}")
        for setup, notice in ready_made():
            with suppress(GainlyError):
                return _with_early_test(bench, setup, [notice], progress)
        sheet = read_sheet(source, read or Read(), bench.memo)
        names[:], tree = sheet.columns, own_tree_settings(bench.run.setup)
        recipe, notices = fresh_recipe(sheet, read or Read(), tree, target, bench.memo)
        if bench.early_recipe:
            notices.append("The recipe that you gave earlier does not fit this table, and was not used.")
        return _with_early_test(bench, Setup(source, recipe), notices, progress)

    def refused() -> None:
        bench.refused = Refused(source, read or Read(), names)

    bench.wish = Wish(make, refused=refused)


def _with_early_test(bench: Bench, setup: Setup, notices: list[str], progress: Progress) -> Outcome:
    if bench.early_test:
        with suppress(GainlyError):
            return run(replace(setup, test=bench.early_test), bench.memo, progress), notices
    return run(setup, bench.memo, progress), notices


def open_recipe(bench: Bench, source: Source) -> None:
    with naming(source.name):
        recipe = recipe_from(recipe_document(source.content))
    bench.early_recipe = recipe if bench.sample or bench.refused else None

    def refused() -> None:
        bench.early_recipe = recipe
        bench.problem = f"{source.name} does not fit. {bench.problem} It will be tried on your next table."

    if bench.refused:
        bench.want(Setup(bench.refused.source, recipe, bench.early_test), refused=refused)
    elif not bench.is_reading:
        bench.want(replace(bench.setup, recipe=recipe), refused=refused)
    else:  # A table is still being read, and will take the recipe up.
        bench.early_recipe = recipe


def open_test(bench: Bench, source: Source | None) -> None:
    bench.early_test = source if bench.sample or bench.is_reading else None
    if not bench.is_reading:
        bench.want(replace(bench.setup, test=source), refused=lambda: setattr(bench, "early_test", source))


def open_model(bench: Bench, source: Source) -> None:
    with naming(source.name):
        bench.model = source.name, parse_model(source.content)


def reread(bench: Bench, changes: Changes) -> None:
    """Read the file in another way. If that gives other columns, the recipe starts afresh."""
    setup, sheet = bench.setup, bench.run.sheet.unedited or bench.run.sheet
    recipe = changed(setup.recipe, changes)
    plain = changed(recipe, {("read", key): None for key in HAND_CHANGES}).read

    def make(progress: Progress) -> Outcome:
        new = read_sheet(setup.source, plain, bench.memo)
        if list(new.columns) == list(sheet.columns) and len(new.lines) == len(sheet.lines):
            return run(replace(setup, recipe=recipe), bench.memo, progress), []
        fresh, notices = fresh_recipe(new, plain, own_tree_settings(setup), recipe.target, bench.memo)
        notices.append("The table changed shape, so its rules start afresh. Undo brings them back.")
        return run(replace(setup, recipe=fresh), bench.memo, progress), notices

    bench.wish = Wish(make)
