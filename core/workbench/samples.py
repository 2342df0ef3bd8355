"""The tables that come with Gainly."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

from gainly.core.reading.sheet import Source
from gainly.core.recipe import recipe_document, recipe_from
from gainly.core.scoring.run import Setup


@cache
def bundled(name: str) -> Source:
    return Source(name, files("gainly.data").joinpath(name).read_bytes())


@dataclass(frozen=True)
class Sample:
    key: str
    title: str
    teaches: str
    credit: str
    table: str
    test: str | None = None
    unlabelled: str | None = None  # rows to predict

    @cached_property
    def setup(self) -> Setup:
        recipe = recipe_from(recipe_document(bundled(f"{self.key}.json").content))
        return Setup(bundled(self.table), recipe, bundled(self.test) if self.test else None)


SAMPLES = {entry["key"]: Sample(**entry) for entry in json.loads(bundled("samples.json").content)}
FIRST_SAMPLE = next(iter(SAMPLES.values()))


def sample_of(source: Source) -> Sample | None:
    """An upload is never a sample, even if it has the same name and bytes."""
    return next(
        (own for own in SAMPLES.values() if own.table == source.name and bundled(own.table) is source), None
    )
