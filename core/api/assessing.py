"""Assess a recipe's tree from Python."""

from collections.abc import Collection
from typing import Any

from gainly.core.api.model import Frame, warn
from gainly.core.evaluation.assessing import assessment
from gainly.core.evaluation.run import Setup, run
from gainly.core.evaluation.trials import Workers
from gainly.core.host.machine import n_cores
from gainly.core.preparing.weights import with_declared_weights
from gainly.core.reading.frames import as_parquet, frame_of, names_of
from gainly.core.reading.source import Source
from gainly.core.recipe.schema import Recipe, changed

_MOST_WORKERS = 4


def assess(
    table: Frame, recipe: Recipe, test: Frame | None = None, parts: Collection[str] | None = None
) -> dict[str, Any]:
    """Return what `gainly assess --json` prints: yardsticks, stability, and which splits hold."""
    if not isinstance(recipe, Recipe):
        raise TypeError(f"The recipe must be a Recipe, not {type(recipe).__name__}. Try Recipe(**keys).")
    if parts is None:
        parts = assessment.PARTS
    elif isinstance(parts, str):
        parts = parts.split(",")
    wanted = assessment.validated_parts(list(parts))
    frame = frame_of(table)
    recipe = with_declared_weights(recipe, frame.attrs.get("weights"), names_of(frame))
    # The table has been read already, so of `read` only the markers of missing values apply.
    recipe = changed(recipe, {("read",): recipe.read.only("missing").as_dict()})
    test_source = None if test is None else Source("test", as_parquet(frame_of(test)))
    result = run(Setup(Source("table", as_parquet(frame)), recipe, test_source))
    warn(result.messages)
    workers = Workers(min(n_cores(), _MOST_WORKERS))
    return assessment.as_document(assessment.assess(result, workers, wanted))
