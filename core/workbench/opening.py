"""The recipe that a newly opened table starts with."""

from gainly.core.errors import listed, quoted
from gainly.core.memo import Memo
from gainly.core.preparing.advice import identifiers
from gainly.core.reading.sheet import Sheet, Source, read_sheet, typed_table
from gainly.core.recipe import Read, Recipe, TreeRule, changed
from gainly.core.scoring.run import Run, Setup, first_recipe
from gainly.core.workbench.editing import targeting
from gainly.core.workbench.samples import sample_of

_TIED_TO_ROWS = ("forced", "validation")


def own_tree_settings(setup: Setup) -> TreeRule:
    """What the user chose, as opposed to a sample, and what would suit any table."""
    sample = sample_of(setup.source)
    given = sample.setup.recipe.tree.as_dict() if sample else {}
    chosen = {key: value for key, value in setup.recipe.tree.as_dict().items() if given.get(key) != value}
    return TreeRule(**{key: value for key, value in chosen.items() if key not in _TIED_TO_ROWS})


def fresh_recipe(
    sheet: Sheet, read: Read, tree: TreeRule, target: str | None, memo: Memo
) -> tuple[Recipe, list[str]]:
    """Return the recipe, and what to tell the user about it."""
    table = typed_table(sheet, {}, memo)
    recipe = changed(first_recipe(sheet), {("read",): read.as_dict(), ("tree",): tree.as_dict()})
    recipe = changed(recipe, targeting(recipe, table, target if target in table.columns else recipe.target))
    notices = [] if target == recipe.target else [f"The target is the last column, {quoted(recipe.target)}."]
    if recipe.target in recipe.columns:
        notices.append("It has too many different numbers to be classes, so it was cut into three.")
    if found := identifiers(table, recipe):
        notices.append(f"Left out as identifiers, with a different value in every row: {listed(found)}.")
    return changed(recipe, {("drop",): found}), notices


def carried_over(earlier: Run, source: Source, memo: Memo) -> Recipe | None:
    """The last upload's recipe, if the new file has the same columns: it is likely a corrected copy."""
    if sample_of(earlier.setup.source):
        return None
    stale = [("read", "edits"), ("read", "skip_rows"), *(("tree", key) for key in _TIED_TO_ROWS)]
    stale += [("read", key) for key in ("encoding", "separator", "decimal", "header_row", "sheet")]
    recipe, before = changed(earlier.recipe, dict.fromkeys(stale)), earlier.sheet.unedited or earlier.sheet
    sheet = read_sheet(source, Read(), memo)
    has_names = sheet.header_line or sheet.layout.names
    return recipe if has_names and set(sheet.columns) == set(before.columns) else None
