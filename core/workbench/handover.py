"""A private folder through which a notebook gives the app a table, and reads the recipe back."""

import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gainly.core.evaluation.run import Setup, prepare
from gainly.core.reading.sheet import read_sheet, typed_table, typings_of
from gainly.core.reading.source import Source
from gainly.core.recipe.parameters import TreeParams
from gainly.core.recipe.schema import Read, Recipe
from gainly.core.support.cache import NO_CACHE
from gainly.core.workbench.opening.carrying_over import fresh_recipe

_FOLDER_VARIABLE = "GAINLY_NOTEBOOK_FOLDER"
_KEY_VARIABLE = "GAINLY_NOTEBOOK_KEY"
_TABLE_FILE = "table.parquet"
_RECIPE_FILE = "recipe.json"
_ASK_TARGET_FILE = "unasked"  # an empty file that exists while the recipe's target is only a guess


@dataclass(frozen=True)
class Handover:
    """The folder that a notebook shares with the app that it started, and the key that opens it."""

    folder: Path
    key: str  # Other users of the machine can reach the port, so the link has to carry this.

    @classmethod
    def named_by(cls, parameters: Mapping[str, str]) -> "Handover | None":
        """Give this process's handover if an address's parameters carry its key, and else None."""
        key = os.environ.get(_KEY_VARIABLE)
        is_known = key and secrets.compare_digest(parameters.get("notebook", "").encode(), key.encode())
        return cls(Path(os.environ[_FOLDER_VARIABLE]), os.environ[_KEY_VARIABLE]) if is_known else None

    @classmethod
    def folder_of_this_process(cls) -> Path:
        return Path(os.environ[_FOLDER_VARIABLE])

    @property
    def environment(self) -> dict[str, str]:
        """The environment variables that tell the app's process of this handover."""
        return {_FOLDER_VARIABLE: str(self.folder), _KEY_VARIABLE: self.key}

    def source(self) -> Source:
        return Source.at(self.folder / _TABLE_FILE)

    def recipe(self) -> Recipe:
        return Recipe.load(self.folder / _RECIPE_FILE)

    @property
    def asks_for_target(self) -> bool:
        return (self.folder / _ASK_TARGET_FILE).exists()

    def begin(self, content: bytes, recipe: Recipe | None) -> None:
        """Write the app's table and recipe. A recipe that does not fit is refused here, in the notebook."""
        (self.folder / _TABLE_FILE).write_bytes(content)
        sheet = read_sheet(Source(_TABLE_FILE, content), Read())
        if recipe is None:
            recipe = fresh_recipe(sheet, Read(), TreeParams(), None, NO_CACHE)[0]
            (self.folder / _ASK_TARGET_FILE).touch()
        else:
            prepare(typed_table(sheet, typings_of(recipe, list(sheet.columns))), recipe, holds_out=False)
        recipe.save(self.folder / _RECIPE_FILE)

    def report(self, setup: Setup) -> None:
        """Save the app's recipe for the notebook, unless another table has been opened."""
        if (
            setup.source.name == _TABLE_FILE
            and setup.recipe != self.recipe()
            and setup.source == self.source()
        ):
            (self.folder / _ASK_TARGET_FILE).unlink(missing_ok=True)
            setup.recipe.save(self.folder / _RECIPE_FILE)
