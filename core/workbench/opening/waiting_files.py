"""Files that were given in one tab but are not in use yet. They are not stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from gainly.core.reading.source import Source
from gainly.core.recipe.schema import Read, Recipe


@dataclass(frozen=True)
class RefusedUpload:
    """An upload that gave no tree, kept so that it can be read in another way."""

    source: Source
    read: Read
    names: list[str]  # of its columns, if it got that far
    sheets: Sequence[str] = ()  # the names of the sheets, in a workbook


@dataclass
class WaitingFiles:
    """The files that a visitor has given but that are not in use yet."""

    refused: RefusedUpload | None = None
    # A recipe or a test table may be given before the table that it belongs to.
    recipe: Recipe | None = None
    test: Source | None = None

    @property
    def sources(self) -> list[Source]:
        refused = self.refused.source if self.refused else None
        return [source for source in (refused, self.test) if source]
