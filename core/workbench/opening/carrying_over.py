"""Which of a table's settings carry over to the next table, to a newer file, or to another sheet."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from gainly.core.evaluation.run import Setup
from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.sheet import Sheet, as_in_file, read_sheet
from gainly.core.reading.source import Source
from gainly.core.recipe.fields import Key
from gainly.core.recipe.first_tree import FIRST_TREE
from gainly.core.recipe.hand_choices import without_test_pruning
from gainly.core.recipe.parameters import (
    TreeParams,
    applies,
    is_simplest,
    parameter_for,
    pruned_choices,
)
from gainly.core.recipe.schema import Read, Recipe, changed, declared_type, name_in_file, spec_for
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.edits.table import following_file_names, tree_keys_set_by_task
from gainly.core.workbench.guesses.first_recipe import first_recipe, tree_for_new_table
from gainly.core.workbench.opening.quick_tree import without_quick_settings
from gainly.core.workbench.opening.samples import sample_of

PRUNING_RELEASED = msg(
    "Your pruning of the splits that do not hold was released. It does not carry over to another tree."
)
# The settings of a tree that make sense only for one table's rows
_TIED_TO_ROWS = ("forced", "validation", "stop_early", "prune_ties")
_LAYOUT_KEYS = ("encoding", "separator", "quote", "decimal", "header_row", "sheet")


def chosen_tree_params(setup: Setup) -> TreeParams:
    """The tree's settings to carry over to a new table.

    These are the ones that the user chose, rather than a sample or the app, and that would suit any table.
    """
    sample = sample_of(setup.source)
    tree = without_quick_settings(setup.recipe.tree)
    not_chosen = sample.setup.recipe.tree.as_dict() if sample else {}
    not_chosen |= {"objective": tree.objective, "simplest": tree.simplest}  # The first recipe sets these.
    if tree.algorithm == "compact":
        not_chosen["algorithm"] = "compact"
    if is_simplest(tree):
        not_chosen["max_depth"] = FIRST_TREE.max_depth
    if tree.prune == "reduced_error":  # It goes with the validation rows.
        not_chosen["prune"] = "reduced_error"
    not_chosen |= {key: getattr(tree, key) for key in tree_keys_set_by_task(setup.recipe)}
    chosen = {key: value for key, value in tree.as_dict().items() if not_chosen.get(key) != value}
    return TreeParams(**{key: value for key, value in chosen.items() if key not in _TIED_TO_ROWS})


def fresh_recipe(
    sheet: Sheet, read: Read, tree: TreeParams, target: str | None, cache: StageCache
) -> tuple[Recipe, list[Message]]:
    """Make the recipe that a sheet opens on in the app. Give it with the notices to show the user.

    `tree` holds the settings to keep from the last table. If `target` names no column, one is guessed.
    """
    settings = tree_for_new_table(tree, len(sheet.lines))
    known_target = target if target in sheet.columns else None
    recipe = cache.run(first_recipe, sheet, read, settings, known_target, None, cache=cache).recipe
    kept = [parameter_for(key, recipe.tree).label for key in tree.as_dict() if applies(key, recipe.tree)]
    return recipe, [msg("These settings of the tree were kept: {settings:q}.", settings=kept)] if kept else []


def without_row_numbers(recipe: Recipe) -> tuple[Recipe, list[Message]]:
    """Drop what goes by row number from a recipe, for a table whose rows have moved.

    That is edited cells, deleted rows and picked validation rows. Give the recipe, and a notice if it had
    any.
    """
    keys: list[Key] = [("read", "edits"), ("read", "skip_rows")]
    picked = recipe.tree.validation and recipe.tree.validation.rows
    notice = msg("The rows have changed, so cells edited and rows deleted or picked by hand were not kept.")
    notices = [notice] if recipe.read.edits or recipe.read.skip_rows or picked else []
    if picked:
        keys.append(("tree", "validation", "rows"))
    return changed(recipe, dict.fromkeys(keys)), notices


def sheet_of(setup: Setup, cache: StageCache) -> str | None:
    """The name of the sheet that a setup reads, whether it was chosen or detected. A CSV has none."""
    return read_sheet(setup.source, as_in_file(setup.recipe.read), cache).layout.sheet


def without_stale_test_pruning(before: Setup, after: Setup) -> tuple[Setup, list[Message]]:
    """Undo a pruning by tests that `after` has inherited, if its kind of tree or its test rows differ.

    Return the setup, and what to tell the user about it.
    """

    def hand_choices(setup: Setup) -> object:
        return setup.recipe.tree.forced, setup.recipe.evaluate.tuned_on_test

    def tree_and_test_rows(setup: Setup) -> object:
        recipe = setup.recipe
        evaluate = recipe.evaluate
        files = setup.source.digest, setup.test and setup.test.digest
        test_rows = evaluate.method or "holdout", evaluate.share, evaluate.seed, evaluate.rows
        # Columns go by their names in the file, since renaming one changes no row.
        filters = [(name_in_file(recipe.read, name), condition) for name, condition in recipe.rows.keep]
        picked_by = evaluate.by and name_in_file(recipe.read, evaluate.by), evaluate.values
        return files, test_rows, filters, picked_by, recipe.task, recipe.tree.algorithm

    if hand_choices(before) != hand_choices(after):
        is_released = pruned_choices(before.recipe.tree) and not pruned_choices(after.recipe.tree)
        return after, [PRUNING_RELEASED] if is_released else []
    if tree_and_test_rows(before) == tree_and_test_rows(after):
        return after, []
    recipe = without_test_pruning(after.recipe)
    if recipe is after.recipe:
        return after, []
    return replace(after, recipe=recipe), [PRUNING_RELEASED]


def _layouts_to_try(recipe: Recipe, sheet: str | None) -> list[Recipe]:
    """List recipes that might read a newer file like an earlier one, in the order in which to try them.

    `sheet` is the name of the sheet that was read in the earlier file.
    """
    detected = changed(recipe, {("read", key): None for key in _LAYOUT_KEYS})
    if recipe.read.sheet is None or sheet is None:
        return [detected, recipe]
    return [changed(detected, {("read", "sheet"): sheet}), recipe, detected]


def recipe_for_newer_file(
    earlier: Setup, source: Source, cache: StageCache
) -> tuple[Recipe, list[Message]] | None:
    """Carry the last upload's recipe over to a file with the same columns, which is likely next month's.

    Give the recipe and the notices to show. If the columns differ or the last table was a sample, give None.
    """
    if earlier.source.is_bundled:
        return None
    before = read_sheet(earlier.source, as_in_file(earlier.recipe.read), cache)
    for candidate in _layouts_to_try(earlier.recipe, before.layout.sheet):
        with suppress(GainlyError):
            read = as_in_file(candidate.read)
            sheet = read_sheet(source, read, cache)
            # Names that were typed for one file would fit any table as wide, and would hide its header.
            without_typed_names = read_sheet(source, read.only(*_LAYOUT_KEYS), cache)
            has_header = without_typed_names.header_line or without_typed_names.layout.names
            if has_header:
                is_alike = set(without_typed_names.columns) == set(before.columns)
            else:
                is_alike = source.name == earlier.source.name
            if not is_alike or set(sheet.columns) != set(before.columns):
                continue
            notice = msg(
                "The columns are those of the last table, so its settings and pinned runs were kept."
            )
            is_same_sheet = (
                source.digest == earlier.source.digest and sheet.layout.sheet == before.layout.sheet
            )
            if is_same_sheet and np.array_equal(sheet.lines, before.lines):
                return candidate, [notice]
            recipe, row_notices = without_row_numbers(candidate)
            return recipe, [notice, *row_notices]
    return None


def with_new_markers(earlier: Setup, newer: Setup, cache: StageCache) -> tuple[Recipe, list[Message]]:
    """Add to a carried recipe the missing codes and stray words that only the newer file has. Say so."""
    recipe = newer.recipe

    def guessed_markers(setup: Setup) -> set[tuple[str, str]]:
        sheet = read_sheet(setup.source, setup.recipe.read, cache)
        target = recipe.target if recipe.target in sheet.columns else None
        guessed = cache.run(first_recipe, sheet, setup.recipe.read, FIRST_TREE, target, None, cache=cache)
        return {(name, word) for name, spec in guessed.recipe.columns.items() for word in spec.missing}

    added = []
    for name, word in sorted(guessed_markers(newer) - guessed_markers(earlier)):
        spec = spec_for(recipe, name)
        if word not in spec.missing and declared_type(recipe, name) != "category" and name not in recipe.drop:
            recipe = changed(recipe, {("columns", name): spec.as_dict() | {"missing": [*spec.missing, word]}})
            added.append(msg("{word:q} in {column:q}", word=word, column=name))
    notice = msg("These are new in this file, and count as missing: {cells}.", cells=added)
    return recipe, [notice] if added else []


def recipe_for_sheet(
    earlier: Setup, name: str | None, cache: StageCache
) -> tuple[Recipe, list[Message]] | None:
    """Copy a recipe to another sheet of the same file, with a notice. If the header differs, give None.

    Names that were typed, edits of cells and pruning by tests stay with their own sheet.
    """
    read = earlier.recipe.read
    before = read_sheet(earlier.source, read.only(*_LAYOUT_KEYS), cache)
    after = read_sheet(earlier.source, Read(sheet=name), cache)
    if read.names or not after.header_line or set(before.columns) != set(after.columns):
        return None
    recipe = without_row_numbers(without_test_pruning(earlier.recipe))[0]
    recipe = changed(recipe, following_file_names(recipe, {column: column for column in before.columns}))
    recipe = changed(recipe, {("read",): read.only("missing").as_dict() | Read(sheet=name).as_dict()})
    return recipe, [msg("This sheet has the same columns, so it starts with a copy of the settings.")]
