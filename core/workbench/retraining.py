"""The same settings on a new table."""

from gainly.core.learners.training import TrainingResult, fit
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import read_for
from gainly.core.preparing.rows import usable_rows
from gainly.core.reading.sheet import Source
from gainly.core.reading.table import as_categorical
from gainly.core.recipe.hand_choices import for_refitting
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import naming
from gainly.core.support.progress import Progress
from gainly.core.workbench.opening.first_recipe import without_row_numbers


def retrained(
    model: FittedModel, recipe: Recipe, source: Source, cache: StageCache, progress: Progress
) -> TrainingResult:
    """Retrain on all of a file's rows. Columns the model never had are dropped; new values end an order."""
    table = read_for(model, source, cache)[1]
    used = {*model.by_name, *recipe.roles}
    changes: dict[tuple[str, ...], object] = {("drop",): [name for name in table.columns if name not in used]}
    changes |= {("columns", name): None for name in recipe.columns if name not in (*used, *recipe.sources)}
    changes |= {("derived", name): None for name in recipe.derived if name not in table.columns}
    changes["evaluate", "method"] = "training"
    for name, spec in recipe.columns.items():
        if spec.order and name in used and name in table.columns:
            labels = [
                *as_categorical(table.columns[name]).labels,
                *([] if spec.fill is None else [str(spec.fill)]),
            ]
            changes["columns", name, "order"] = list(
                dict.fromkeys([*(v for v in spec.order if v in (*labels, *spec.groups, spec.rest)), *labels])
            )
    recipe = without_row_numbers(changed(for_refitting(recipe), changes))[0]
    with naming(source.name):
        return fit(table, usable_rows(table, recipe, cache).rows, recipe, cache, progress)
