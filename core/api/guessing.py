"""The first recipe for a DataFrame."""

from dataclasses import replace

from gainly.core.api.model import Frame, warn
from gainly.core.reading.cells import clean
from gainly.core.reading.frames import as_parquet, frame_of
from gainly.core.reading.sheet import read_sheet
from gainly.core.reading.source import Source
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.schema import Read, Recipe
from gainly.core.support.cache import NO_CACHE
from gainly.core.workbench.guesses import first_recipe as guessing


def first_recipe(table: Frame, target: str | None = None) -> Recipe:
    """Give the recipe that the app opens a table on. Each guess that shapes the tree is told as a warning."""
    frame = frame_of(table)
    sheet = read_sheet(Source("table", as_parquet(frame)), Read())
    declared = {key: frame.attrs[key] for key in ("weights", "row_labels") if key in frame.attrs}
    sheet = replace(sheet, layout=replace(sheet.layout, **declared))
    tree = guessing.tree_for_new_table(TreeParams(), len(frame))
    name = None if target is None else clean(str(target))
    first = guessing.first_recipe(sheet, Read(), tree, name, None, cache=NO_CACHE)
    warn(guess.message for guess in first.guesses if guess.command_hint)
    return first.recipe
