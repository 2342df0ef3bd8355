"""The recipe that a newly opened table starts with."""

from contextlib import suppress

from gainly.core.evaluation.plan import FEWEST_ROWS_TO_HOLD_OUT
from gainly.core.evaluation.run import Setup, first_recipe
from gainly.core.i18n.messages import Message, msg
from gainly.core.preparing.checks.identifiers import identifiers
from gainly.core.preparing.rows import unnamed_row_labels
from gainly.core.reading.sheet import Sheet, Source, as_in_file, read_sheet, typed_table
from gainly.core.reading.table import Table
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes, Key
from gainly.core.recipe.parameters import PARAMETERS, TreeParams, applies
from gainly.core.recipe.schema import Read, Recipe, changed
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.edits.table import set_by_the_task, targeting
from gainly.core.workbench.proposals import NOT_RANKING, suiting_the_target
from gainly.core.workbench.quick_tree import without_quick_settings
from gainly.core.workbench.samples import sample_of

_TIED_TO_ROWS = ("forced", "validation", "stop_early", "prune_ties")
_LAYOUT = ("encoding", "separator", "decimal", "header_row", "sheet")


def chosen_tree_params(setup: Setup) -> TreeParams:
    """What the user chose, as opposed to a sample, and what would suit any table."""
    sample, tree = sample_of(setup.source), without_quick_settings(setup.recipe.tree)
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
    recipe, notices = changed(recipe, suiting_the_target(table, recipe)), []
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


def _with_rows_that_stayed(recipe: Recipe, before: Sheet, after: Sheet) -> tuple[Recipe, list[Message]]:
    """The recipe and notices. What goes by row number is kept only if those rows still hold what they did."""
    before, after = before.unedited or before, after.unedited or after
    picked = (recipe.tree.validation and recipe.tree.validation.rows) or ()
    named = {*picked, *recipe.read.skip_rows, *(edit.row for edit in recipe.read.edits)}
    rows = [row - 1 for row in named if row <= len(before.lines)]
    same_length = len(before.lines) == len(after.lines)
    if same_length and all(
        cells.word(row) == after.columns[name].word(row)
        for name, cells in before.columns.items()
        for row in rows
    ):
        return recipe, []
    return without_row_numbers(recipe) if named else (recipe, [])


def carried_over(earlier: Setup, source: Source, cache: StageCache) -> tuple[Recipe, list[Message]] | None:
    """The last upload's recipe, if the new file has the same columns: it is likely a corrected copy."""
    if earlier.source.is_bundled:
        return None
    recipe, before = earlier.recipe, read_sheet(earlier.source, as_in_file(earlier.recipe.read), cache)
    detected = changed(recipe, {("read", key): None for key in _LAYOUT})
    for candidate in (detected, recipe):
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
                kept, notices = _with_rows_that_stayed(candidate, before, sheet)
                return kept, [
                    msg(
                        "The columns are those of the last table, so its settings and pinned runs were kept."
                    ),
                    *notices,
                ]
    return None
