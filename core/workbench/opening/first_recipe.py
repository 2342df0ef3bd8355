"""The recipe that a newly opened table starts with."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from gainly.core.evaluation.plan import FEWEST_ROWS_TO_HOLD_OUT
from gainly.core.evaluation.run import Setup, first_recipe
from gainly.core.i18n.messages import Message, msg
from gainly.core.preparing.checks.identifiers import identifiers
from gainly.core.preparing.rows import unnamed_row_labels
from gainly.core.reading.sheet import Sheet, Source, as_in_file, read_sheet, typed_table
from gainly.core.reading.table import Table
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes, Key
from gainly.core.recipe.hand_choices import without_test_pruning
from gainly.core.recipe.parameters import PARAMETERS, TreeParams, applies, pruned_choices
from gainly.core.recipe.schema import Read, Recipe, changed
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.edits.table import following_file_names, set_by_the_task, targeting
from gainly.core.workbench.opening.proposals import NOT_RANKING, suiting_the_target
from gainly.core.workbench.opening.quick_tree import without_quick_settings
from gainly.core.workbench.opening.samples import sample_of

PRUNING_RELEASED = msg(
    "Your pruning of the splits that do not hold was released. It does not carry over to another tree."
)
_TIED_TO_ROWS = ("forced", "validation", "stop_early", "prune_ties")
_LAYOUT = ("encoding", "separator", "decimal", "header_row", "sheet")


def chosen_tree_params(setup: Setup) -> TreeParams:
    """What the user chose, as opposed to a sample, and what would suit any table."""
    sample = sample_of(setup.source)
    tree = without_quick_settings(setup.recipe.tree)
    given = sample.setup.recipe.tree.as_dict() if sample else {}
    given |= {"objective": tree.objective}  # The table's classes chose this.
    if tree.algorithm == "compact":
        given["algorithm"] = "compact"
    if tree.prune == "reduced_error":  # It goes with the validation rows.
        given["prune"] = "reduced_error"
    given |= {key: getattr(tree, key) for key in set_by_the_task(setup.recipe)}
    chosen = {key: value for key, value in tree.as_dict().items() if given.get(key) != value}
    return TreeParams(**{key: value for key, value in chosen.items() if key not in _TIED_TO_ROWS})


def _readable(chosen: TreeParams, n_rows: int) -> dict[str, object]:
    """The parameters with a compact tree, unless the user chose another kind. A tiny table keeps C4.5."""
    keys = chosen.as_dict()
    is_open = n_rows >= FEWEST_ROWS_TO_HOLD_OUT and not keys.keys() & {
        "algorithm",
        *ALGORITHMS["compact"].ignores,
    }
    return {"algorithm": "compact", **keys} if is_open else keys


def fresh_recipe(
    sheet: Sheet, read: Read, tree: TreeParams, target: str | None, cache: StageCache
) -> tuple[Recipe, list[Message]]:
    """Return the recipe, and what to tell the user about it."""
    table = typed_table(sheet, {}, cache)
    recipe = changed(
        first_recipe(sheet), {("read",): read.as_dict(), ("tree",): _readable(tree, table.n_rows)}
    )
    recipe = changed(recipe, targeting(recipe, table, target if target in table.columns else recipe.target))
    recipe = changed(recipe, suiting_the_target(table, recipe))
    notices = []
    if kept := [PARAMETERS[key].label for key in tree.as_dict() if applies(key, recipe.tree)]:
        notices.append(msg("These settings of the tree were kept: {settings:q}.", settings=kept))
    if found := [*unnamed_row_labels(table, recipe), *identifiers(table, recipe)]:
        notices.append(
            msg(
                "These columns only name or number the rows, so they are left out: {columns:q}.",
                columns=found,
            )
        )
    return changed(recipe, {("drop",): found}), notices


def first_targeting(recipe: Recipe, table: Table, name: str) -> Changes:
    """The answer to the first question about an upload, which is as if it had opened with that target."""
    changes = targeting(recipe, table, name) | NOT_RANKING
    return changes | suiting_the_target(table, changed(recipe, changes))


def without_row_numbers(recipe: Recipe) -> tuple[Recipe, list[Message]]:
    """The recipe without what goes by row number, for a table whose rows have moved; and notices of that."""
    keys: list[Key] = [("read", "edits"), ("read", "skip_rows")]
    picked = recipe.tree.validation and recipe.tree.validation.rows
    notice = msg("The rows have changed, so cells edited and rows deleted or picked by hand were not kept.")
    notices = [notice] if recipe.read.edits or recipe.read.skip_rows or picked else []
    return changed(recipe, dict.fromkeys([*keys, *[("tree", "validation", "rows")] * bool(picked)])), notices


def sheet_of(setup: Setup, cache: StageCache) -> str | None:
    """The name of the sheet that a setup reads, whether it was chosen or detected. A CSV has none."""
    return read_sheet(setup.source, as_in_file(setup.recipe.read), cache).layout.sheet


def with_own_test_pruning(before: Setup, after: Setup) -> tuple[Setup, list[Message]]:
    """Undo a pruning by tests that `after` has inherited, if its tree or its test rows are others now.

    Return the setup, and what to tell the user about it.
    """

    def choices(setup: Setup) -> object:
        return setup.recipe.tree.forced, setup.recipe.evaluate.tuned_on_test

    def what_was_tested(setup: Setup) -> object:
        recipe = setup.recipe
        evaluate = recipe.evaluate
        files = setup.source.digest, setup.test and setup.test.digest
        test_rows = evaluate.method or "holdout", evaluate.share, evaluate.seed, evaluate.rows
        return files, test_rows, recipe.task, recipe.tree.algorithm

    if choices(before) != choices(after):
        is_released = pruned_choices(before.recipe.tree) and not pruned_choices(after.recipe.tree)
        return after, [PRUNING_RELEASED] if is_released else []
    if what_was_tested(before) == what_was_tested(after):
        return after, []
    if (recipe := without_test_pruning(after.recipe)) is after.recipe:
        return after, []
    return replace(after, recipe=recipe), [PRUNING_RELEASED]


def _layouts_to_try(recipe: Recipe, sheet: str | None) -> list[Recipe]:
    """Ways to read a newer file like an earlier one, which was read from the sheet of that name."""
    detected = changed(recipe, {("read", key): None for key in _LAYOUT})
    if recipe.read.sheet is None or sheet is None:
        return [detected, recipe]
    return [changed(detected, {("read", "sheet"): sheet}), recipe, detected]


def carried_over(earlier: Setup, source: Source, cache: StageCache) -> tuple[Recipe, list[Message]] | None:
    """The last upload's recipe, if the new file has the same columns: it is likely next month's."""
    if earlier.source.is_bundled:
        return None
    before = read_sheet(earlier.source, as_in_file(earlier.recipe.read), cache)
    for candidate in _layouts_to_try(earlier.recipe, before.layout.sheet):
        with suppress(GainlyError):
            as_found = as_in_file(candidate.read)
            sheet = read_sheet(source, as_found, cache)
            unnamed = read_sheet(source, as_found.only(*_LAYOUT), cache)
            has_header = bool(unnamed.header_line or unnamed.layout.names)
            # Names that were typed for one file would fit any table as wide, and would hide its header.
            is_alike = (
                set(unnamed.columns) == set(before.columns)
                if has_header
                else source.name == earlier.source.name
            )
            if is_alike and set(sheet.columns) == set(before.columns):
                kept = msg(
                    "The columns are those of the last table, so its settings and pinned runs were kept."
                )
                is_same_sheet = (source.digest, sheet.layout.sheet) == (
                    earlier.source.digest,
                    before.layout.sheet,
                )
                if is_same_sheet and np.array_equal(sheet.lines, before.lines):
                    return candidate, [kept]
                recipe, lost = without_row_numbers(candidate)
                return recipe, [kept, *lost]
    return None


def recipe_for_sheet(
    earlier: Setup, name: str | None, cache: StageCache
) -> tuple[Recipe, list[Message]] | None:
    """The settings of one sheet for another with the same header, or None if the header is another.

    Names that were typed, edits of cells and pruning by tests stay with their own sheet.
    """
    read = earlier.recipe.read
    before = read_sheet(earlier.source, read.only(*_LAYOUT), cache)
    after = read_sheet(earlier.source, Read(sheet=name), cache)
    if read.names or not after.header_line or set(before.columns) != set(after.columns):
        return None
    recipe = without_row_numbers(without_test_pruning(earlier.recipe))[0]
    recipe = changed(recipe, following_file_names(recipe, {column: column for column in before.columns}))
    recipe = changed(recipe, {("read",): read.only("missing").as_dict() | Read(sheet=name).as_dict()})
    return recipe, [msg("This sheet has the same columns, so it starts with a copy of the settings.")]
