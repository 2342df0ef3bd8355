"""Bring files to a workspace: a table, a test table, a recipe or a model, in any order."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gainly.core.evaluation.run import Setup, run
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.reading.files.formats import sheet_names, unpacked_size
from gainly.core.reading.sheet import Source, as_in_file, read_sheet
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.hand_choices import held_fixed
from gainly.core.recipe.schema import Read, Recipe, changed, recipe_document, recipe_from
from gainly.core.support.errors import GainlyError, naming
from gainly.core.support.progress import Progress
from gainly.core.workbench.edits.table import following_file_names
from gainly.core.workbench.opening.first_recipe import (
    carried_over,
    chosen_tree_params,
    fresh_recipe,
    recipe_for_sheet,
    sheet_of,
    with_own_test_pruning,
    without_row_numbers,
)
from gainly.core.workbench.opening.waiting_files import RefusedUpload
from gainly.core.workbench.page_state import show_the_tree
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.saving.projects import is_project, parse_project
from gainly.core.workbench.state import History, TableState
from gainly.core.workbench.workspace import Workspace


def _fitting(workspace: Workspace, setups: Iterable[Setup], progress: Progress) -> Setup | None:
    """The first of these setups that gives a tree, or None."""
    for setup in setups:
        with suppress(GainlyError):
            run(setup, workspace.cache, progress)
            return setup
    return None


def _with_a_test(
    workspace: Workspace, source: Source, recipe: Recipe, test: Source | None = None
) -> list[Setup]:
    tests = dict.fromkeys([workspace.waiting.test, test])
    return [*(Setup(source, recipe, file) for file in tests if file), Setup(source, recipe)]


def _open_project(workspace: Workspace, source: Source) -> None:
    with naming(source.name):
        work = parse_project(source.content)

    def apply(history: History, _: Progress) -> Outcome:
        opened = history.with_table(work.current)
        return Outcome(opened, tables={opened.current.table: work.table})

    workspace.request(PendingChange(apply))


def open_table(
    workspace: Workspace, source: Source, read: Read | None = None, target: str | None = None
) -> None:
    if is_project(source.content):
        _open_project(workspace, source)
        return
    names: list[str] = []

    def apply(history: History, progress: Progress) -> Outcome:
        progress(0.0, msg("Reading {file}", file=source.name))
        earlier = history.current.setup
        given = workspace.waiting.recipe
        if given and (setup := _fitting(workspace, _with_a_test(workspace, source, given), progress)):
            return Outcome(history.with_table(setup), [msg("The recipe that you gave earlier was applied.")])
        kept = None if read else carried_over(earlier, source, workspace.cache)
        if kept and (
            setup := _fitting(workspace, _with_a_test(workspace, source, kept[0], earlier.test), progress)
        ):
            setup, released = with_own_test_pruning(earlier, setup)
            opened = history.with_table(setup)
            pins = workspace.state.tables.get(history.current.table, TableState()).pins
            notices = [*kept[1], *released]
            if setup.source != earlier.source and (fixed := held_fixed(setup.recipe.tree)):
                notices.append(fixed)
            return Outcome(opened, notices, tables={opened.current.table: TableState(pins)})
        sheet = read_sheet(source, read or Read(), workspace.cache)
        names[:] = sheet.columns
        recipe, notices = fresh_recipe(
            sheet, read or Read(), chosen_tree_params(earlier), target, workspace.cache
        )
        if given:
            notices.append(msg("The recipe that you gave earlier does not fit this table, and was not used."))
        *with_test, without = _with_a_test(workspace, source, workspace.without_waiting(recipe))
        opened = history.with_table(_fitting(workspace, with_test, progress) or without)
        if target is not None:
            return Outcome(opened, notices)
        return Outcome(opened, notices, asks_for_target=True, set_up_pages=show_the_tree)

    def on_refusal(message: Message) -> Message:
        workspace.waiting.refused = RefusedUpload(source, read or Read(), names, sheet_names(source.content))
        return message

    workspace.request(
        PendingChange(apply, reads_a_file=True, size=unpacked_size(source.content), on_refusal=on_refusal)
    )


def open_recipe(workspace: Workspace, source: Source) -> None:
    with naming(source.name):
        recipe = recipe_from(recipe_document(source.content))
    is_early = workspace.sample or workspace.waiting.refused or workspace.is_reading
    workspace.waiting.recipe = recipe if is_early else None

    def on_refusal(message: Message) -> Message:
        workspace.waiting.recipe = recipe
        return sentences(
            msg("{file} does not fit.", file=source.name),
            message,
            msg("It will be tried on your next table."),
        )

    if workspace.waiting.refused:
        setup = Setup(workspace.waiting.refused.source, recipe, workspace.waiting.test)
        workspace.request(
            PendingChange(lambda history, _: Outcome(history.with_table(setup)), on_refusal=on_refusal)
        )
    else:
        workspace.alter(lambda setup: replace(setup, recipe=recipe), on_refusal=on_refusal)


def open_test(workspace: Workspace, source: Source | None) -> None:
    """A test table that comes before the visitor's own table waits for it, in plain sight."""
    is_early = workspace.sample or workspace.waiting.refused or workspace.is_reading
    workspace.waiting.test = None
    if source and is_early:
        read_sheet(source, Read(), workspace.cache)  # What is no table at all is refused for good.
        workspace.waiting.test = source

    workspace.alter(lambda setup: replace(setup, test=source))


def open_model(workspace: Workspace, source: Source) -> None:
    workspace.keep(model=source, model_table=None)


def _at_sheet(workspace: Workspace, history: History, name: str | None, progress: Progress) -> Outcome:
    """Open another sheet of the same file. It is another table, with work of its own."""
    earlier = history.current.setup
    cache = workspace.cache
    read = Read(sheet=name)
    sheet = read_sheet(earlier.source, read, cache)
    for step in history.steps[history.position :: -1]:
        if step.setup.source == earlier.source and sheet_of(step.setup, cache) == sheet.layout.sheet:
            return Outcome(history.back_at_table(step))
    kept = recipe_for_sheet(earlier, name, cache)
    if kept and (
        setup := _fitting(workspace, _with_a_test(workspace, earlier.source, kept[0], earlier.test), progress)
    ):
        return Outcome(history.with_table(setup), kept[1])
    recipe, notices = fresh_recipe(sheet, read, chosen_tree_params(earlier), None, cache)
    setup = Setup(earlier.source, workspace.without_waiting(recipe))
    return Outcome(history.with_table(setup), notices, asks_for_target=True)


def reread(workspace: Workspace, changes: Changes) -> None:
    """Read the file in another way. The settings follow their columns, as long as there are as many."""
    changed(workspace.recipe, changes)

    def apply(history: History, progress: Progress) -> Outcome:
        setup = history.current.setup
        notices = list[Message]()
        recipe = changed(setup.recipe, changes)
        if recipe.read.sheet != setup.recipe.read.sheet:
            chosen = read_sheet(setup.source, recipe.read.only("sheet"), workspace.cache).layout.sheet
            if chosen != sheet_of(setup, workspace.cache):
                return _at_sheet(workspace, history, recipe.read.sheet, progress)
        before, after = (
            read_sheet(setup.source, as_in_file(way.read), workspace.cache) for way in (setup.recipe, recipe)
        )
        if len(before.columns) != len(after.columns):
            recipe, notices = fresh_recipe(
                after, as_in_file(recipe.read), chosen_tree_params(setup), recipe.target, workspace.cache
            )
            notices.append(
                msg("The table has other columns now, so its settings start afresh. Undo brings them back.")
            )
        elif set(before.columns) != set(after.columns):
            recipe = changed(
                recipe, following_file_names(recipe, dict(zip(before.columns, after.columns, strict=True)))
            )
        if not np.array_equal(before.lines, after.lines):
            recipe, lost = without_row_numbers(recipe)
            notices += lost
        return Outcome(history.then(replace(setup, recipe=recipe)), notices)

    workspace.request(PendingChange(apply, reads_a_file=True))
