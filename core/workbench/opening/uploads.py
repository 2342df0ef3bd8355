"""Bring files to a workspace: a table, a test table, a recipe or a model, in any order."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gainly.core.evaluation.run import Setup, run
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.reading.files.archives import unpacked_size
from gainly.core.reading.files.formats import sheet_names
from gainly.core.reading.sheet import as_in_file, read_sheet
from gainly.core.reading.source import Source
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.hand_choices import refit_hand_choices_note
from gainly.core.recipe.schema import Read, Recipe, changed, recipe_document, recipe_from
from gainly.core.support.errors import GainlyError, errors_naming_file
from gainly.core.support.progress import Progress
from gainly.core.workbench.edits.table import following_file_names
from gainly.core.workbench.opening.carrying_over import (
    chosen_tree_params,
    fresh_recipe,
    recipe_for_newer_file,
    recipe_for_sheet,
    sheet_of,
    with_new_markers,
    without_row_numbers,
    without_stale_test_pruning,
)
from gainly.core.workbench.opening.waiting_files import RefusedUpload
from gainly.core.workbench.page_state import show_the_tree
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.saving.projects import is_project, parse_project
from gainly.core.workbench.state import GUESSED, History, TableState
from gainly.core.workbench.workspace import Workspace


def _first_that_trains(workspace: Workspace, setups: Iterable[Setup], progress: Progress) -> Setup | None:
    """Give the first of these setups that trains to a tree, or None if none does."""
    for setup in setups:
        with suppress(GainlyError):
            run(setup, workspace.cache, progress)
            return setup
    return None


def _candidate_setups(
    workspace: Workspace, source: Source, recipe: Recipe, test: Source | None = None
) -> list[Setup]:
    """List the setups to try for a table: with the waiting test table, with `test`, and last with neither."""
    tests = dict.fromkeys([workspace.waiting.test, test])
    with_test = [Setup(source, recipe, file) for file in tests if file]
    return [*with_test, Setup(source, recipe)]


def _open_project(workspace: Workspace, source: Source) -> None:
    with errors_naming_file(source.name):
        work = parse_project(source.content)

    def apply(history: History, _: Progress) -> Outcome:
        opened = history.with_table(work.current)
        return Outcome(opened, tables={opened.current.table: work.table})

    workspace.request(PendingChange(apply))


def _open_as_newer_file(
    workspace: Workspace, history: History, source: Source, progress: Progress, unfit: list[Message]
) -> Outcome | None:
    """Open a file with the last table's settings and pins. Without the same columns, give None.

    If it has them and the settings still do not suit it, also add a notice to `unfit`.
    """
    earlier = history.current.setup
    carried = recipe_for_newer_file(earlier, source, workspace.cache)
    if carried is None:
        return None
    recipe, recipe_notices = carried
    last_state = workspace.state.tables.get(history.current.table, TableState())
    if last_state.dismissed is not None:
        recipe, marker_notices = with_new_markers(earlier, Setup(source, recipe), workspace.cache)
        recipe_notices += marker_notices
    candidates = _candidate_setups(workspace, source, recipe, earlier.test)
    setup = _first_that_trains(workspace, candidates, progress)
    if setup is None:
        unfit.append(
            msg("The settings of the last table do not fit this file, so it starts afresh. Undo leads back.")
        )
        return None
    setup, pruning_notices = without_stale_test_pruning(earlier, setup)
    opened = history.with_table(setup)
    state = TableState(
        last_state.pins,
        hides_test=last_state.hides_test,
        has_compared_test_scores=last_state.has_compared_test_scores,
        dismissed=last_state.dismissed,
    )
    notices = [*recipe_notices, *pruning_notices]
    if setup.source != earlier.source and (fixed := refit_hand_choices_note(setup.recipe.tree)):
        notices.append(fixed)
    return Outcome(opened, notices, tables={opened.current.table: state})


def open_table(
    workspace: Workspace, source: Source, read: Read | None = None, target: str | None = None
) -> None:
    """Queue the opening of an uploaded table or project file.

    A table gets the first recipe that suits it: one that was given earlier, the last table's (unless `read`
    is given), or a fresh one. With a fresh one and no `target`, the visitor is asked for the target.
    """
    if is_project(source.content):
        _open_project(workspace, source)
        return
    names: list[str] = []  # `apply` notes the columns here, for `on_refusal`.

    def apply(history: History, progress: Progress) -> Outcome:
        progress(0.0, msg("Reading {file}", file=source.name))
        earlier = history.current.setup
        given = workspace.waiting.recipe
        if given:
            setup = _first_that_trains(workspace, _candidate_setups(workspace, source, given), progress)
            if setup:
                notice = msg("The recipe that you gave earlier was applied.")
                return Outcome(history.with_table(setup), [notice])
        unfit: list[Message] = []
        if not read and (outcome := _open_as_newer_file(workspace, history, source, progress, unfit)):
            return outcome
        sheet = read_sheet(source, read or Read(), workspace.cache)
        names[:] = sheet.columns
        recipe, notices = fresh_recipe(
            sheet, read or Read(), chosen_tree_params(earlier), target, workspace.cache
        )
        notices += unfit
        if given:
            notices.append(msg("The recipe that you gave earlier does not fit this table, and was not used."))
        *with_test, without_test = _candidate_setups(workspace, source, workspace.quick_if_compiling(recipe))
        opened = history.with_table(_first_that_trains(workspace, with_test, progress) or without_test)
        outcome = Outcome(opened, notices, tables={opened.current.table: GUESSED})
        if target is not None:
            return outcome
        return replace(outcome, asks_for_target=True, set_up_pages=show_the_tree)

    def on_refusal(message: Message) -> Message:
        workspace.waiting.refused = RefusedUpload(source, read or Read(), names, sheet_names(source.content))
        return message

    workspace.request(
        PendingChange(apply, reads_a_file=True, size=unpacked_size(source.content), on_refusal=on_refusal)
    )


def _awaits_own_table(workspace: Workspace) -> bool:
    """Whether the visitor's table is yet to come: a sample is open, or an upload is refused or unread."""
    return bool(workspace.sample or workspace.waiting.refused or workspace.is_reading)


def open_recipe(workspace: Workspace, source: Source) -> None:
    """Queue a recipe file for the upload that was refused, if there is one, and else for the open table.

    A recipe that does not fit, or that comes before the visitor's own table, waits for the next table.
    """
    with errors_naming_file(source.name):
        recipe = recipe_from(recipe_document(source.content))
    is_early = _awaits_own_table(workspace)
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
    """Queue the use of a file as the test table or, with None, its removal.

    A test table that comes before the visitor's own table also waits for it, in plain sight.
    """
    is_early = _awaits_own_table(workspace)
    workspace.waiting.test = None
    if source and is_early:
        read_sheet(source, Read(), workspace.cache)  # What is no table at all is refused for good.
        workspace.waiting.test = source

    workspace.alter(lambda setup: replace(setup, test=source))


def open_model(workspace: Workspace, source: Source) -> None:
    workspace.update_table_state(model=source, model_table=None)


def _open_sheet(workspace: Workspace, history: History, name: str | None, progress: Progress) -> Outcome:
    """Open another sheet of the same file. It is another table, with work of its own."""
    earlier = history.current.setup
    cache = workspace.cache
    read = Read(sheet=name)
    sheet = read_sheet(earlier.source, read, cache)
    for step in history.steps[history.position :: -1]:
        if step.setup.source == earlier.source and sheet_of(step.setup, cache) == sheet.layout.sheet:
            return Outcome(history.back_at_table(step))
    if copied := recipe_for_sheet(earlier, name, cache):
        recipe, notices = copied
        candidates = _candidate_setups(workspace, earlier.source, recipe, earlier.test)
        if setup := _first_that_trains(workspace, candidates, progress):
            opened = history.with_table(setup)
            last_state = workspace.state.tables.get(history.current.table, TableState())
            state = TableState(hides_test=last_state.hides_test, dismissed=last_state.dismissed)
            return Outcome(opened, notices, tables={opened.current.table: state})
    recipe, notices = fresh_recipe(sheet, read, chosen_tree_params(earlier), None, cache)
    setup = Setup(earlier.source, workspace.quick_if_compiling(recipe))
    opened = history.with_table(setup)
    return Outcome(opened, notices, asks_for_target=True, tables={opened.current.table: GUESSED})


def reread(workspace: Workspace, changes: Changes) -> None:
    """Read the file in another way. The settings follow their columns, as long as there are as many."""
    changed(workspace.recipe, changes)  # What no table could accept is refused at once.

    def apply(history: History, progress: Progress) -> Outcome:
        setup = history.current.setup
        notices = list[Message]()
        tables: dict[int, TableState] = {}
        recipe = changed(setup.recipe, changes)
        if recipe.read.sheet != setup.recipe.read.sheet:
            chosen = read_sheet(setup.source, recipe.read.only("sheet"), workspace.cache).layout.sheet
            if chosen != sheet_of(setup, workspace.cache):
                return _open_sheet(workspace, history, recipe.read.sheet, progress)
        before = read_sheet(setup.source, as_in_file(setup.recipe.read), workspace.cache)
        after = read_sheet(setup.source, as_in_file(recipe.read), workspace.cache)
        if len(before.columns) != len(after.columns):
            recipe, notices = fresh_recipe(
                after, as_in_file(recipe.read), chosen_tree_params(setup), recipe.target, workspace.cache
            )
            notices.append(
                msg("The table has other columns now, so its settings start afresh. Undo brings them back.")
            )
            number = history.current.table
            tables[number] = replace(workspace.state.tables.get(number, TableState()), dismissed=())
        elif set(before.columns) != set(after.columns):
            new_names = dict(zip(before.columns, after.columns, strict=True))
            recipe = changed(recipe, following_file_names(recipe, new_names))
        if not np.array_equal(before.lines, after.lines):
            recipe, row_notices = without_row_numbers(recipe)
            notices += row_notices
        return Outcome(history.then(replace(setup, recipe=recipe)), notices, tables=tables)

    workspace.request(PendingChange(apply, reads_a_file=True))
