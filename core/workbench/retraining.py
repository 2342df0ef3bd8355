"""Retrain a model's recipe on a new table."""

from gainly.core.learners.training import TrainingResult, fit
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import read_table_for
from gainly.core.preparing.rows import usable_rows
from gainly.core.reading.source import Source
from gainly.core.reading.table import Table, as_categorical
from gainly.core.recipe.hand_choices import for_refitting
from gainly.core.recipe.schema import ColumnSpec, Recipe, changed
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import errors_naming_file
from gainly.core.support.progress import Progress
from gainly.core.workbench.opening.carrying_over import without_row_numbers


def _updated_order(spec: ColumnSpec, table: Table, name: str) -> list[str]:
    """Fit a column's order to a new table: values that are gone leave it, and new ones go at its end."""
    labels = list(as_categorical(table.columns[name]).labels)
    if spec.fill is not None:
        labels.append(str(spec.fill))
    possible = (*labels, *spec.groups, spec.rest)
    kept = [value for value in spec.order if value in possible]
    return list(dict.fromkeys([*kept, *labels]))


def retrained(
    model: FittedModel, recipe: Recipe, source: Source, cache: StageCache, progress: Progress
) -> TrainingResult:
    """Train the recipe on all of a file's rows. Columns that the model never had are dropped."""
    table = read_table_for(model, source, cache)[1]
    used = {*model.by_name, recipe.weight, recipe.evaluate.group_by}
    consulted = {*used, *recipe.sources, *recipe.rows.filtered_columns}
    changes: dict[tuple[str, ...], object] = {("drop",): [name for name in table.columns if name not in used]}
    changes |= {("columns", name): None for name in recipe.columns if name not in consulted}
    changes |= {("derived", name): None for name in recipe.derived if name not in table.columns}
    changes["evaluate", "method"] = "training"
    changes |= {("evaluate", key): None for key in ("by", "values", "subgroups")}
    for name, spec in recipe.columns.items():
        if spec.order and name in used and name in table.columns:
            changes["columns", name, "order"] = _updated_order(spec, table, name)
    recipe = without_row_numbers(changed(for_refitting(recipe), changes))[0]
    with errors_naming_file(source.name):
        return fit(table, usable_rows(table, recipe, cache).rows, recipe, cache, progress)
