"""A private folder through which a notebook gives the app a table, and reads the recipe back."""

import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gainly.core.evaluation.run import Setup, prepare
from gainly.core.reading.sheet import Source, read_sheet, typed_table, typings_of
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.schema import Read, Recipe
from gainly.core.support.cache import NO_CACHE
from gainly.core.workbench.opening.first_recipe import fresh_recipe

_FOLDER = "GAINLY_NOTEBOOK_FOLDER"
_KEY = "GAINLY_NOTEBOOK_KEY"
_TABLE = "table.parquet"


@dataclass(frozen=True)
class Handover:
    folder: Path
    key: str  # Other users of the machine can reach the port, so the link has to carry this.

    @classmethod
    def named_by(cls, parameters: Mapping[str, str]) -> "Handover | None":
        key = os.environ.get(_KEY)
        is_known = key and secrets.compare_digest(parameters.get("notebook", "").encode(), key.encode())
        return cls(Path(os.environ[_FOLDER]), os.environ[_KEY]) if is_known else None

    @classmethod
    def folder_of_this_process(cls) -> Path:
        return Path(os.environ[_FOLDER])

    @property
    def environment(self) -> dict[str, str]:
        return {_FOLDER: str(self.folder), _KEY: self.key}

    def source(self) -> Source:
        return Source.at(self.folder / _TABLE)

    def recipe(self) -> Recipe:
        return Recipe.load(self.folder / "recipe.json")

    @property
    def asks_for_target(self) -> bool:
        return (self.folder / "unasked").exists()

    def begin(self, content: bytes, recipe: Recipe | None) -> None:
        """Write the app's table and recipe. A recipe that does not fit is refused here, in the notebook."""
        (self.folder / _TABLE).write_bytes(content)
        sheet = read_sheet(Source(_TABLE, content), Read())
        if recipe is None:
            recipe = fresh_recipe(sheet, Read(), TreeParams(), None, NO_CACHE)[0]
            (self.folder / "unasked").touch()
        else:
            prepare(typed_table(sheet, typings_of(recipe, list(sheet.columns))), recipe, holds_out=False)
        recipe.save(self.folder / "recipe.json")

    def report(self, setup: Setup) -> None:
        """Save the app's recipe for the notebook, unless another table has been opened."""
        if setup.source.name == _TABLE and setup.recipe != self.recipe() and setup.source == self.source():
            (self.folder / "unasked").unlink(missing_ok=True)
            setup.recipe.save(self.folder / "recipe.json")
