"""Cut every number into bins at once, as the textbook's ID3 needs."""

from gainly.core.evaluation.run import Run
from gainly.core.preparing.specs import effective_spec
from gainly.core.reading.column_types import NUMBER
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.workbench.edits.bins import with_bins
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.copy_column_rule import copying_rule

N_BINS = 4


def numbers_without_bins(result: Run) -> list[str]:
    """The columns in which the tree finds its own cut points. Plain numbers come before dates."""
    features = [feature for feature in result.model.features if feature.has_thresholds]
    return [feature.name for feature in sorted(features, key=lambda feature: feature.type is not NUMBER)]


def discretising(result: Run, recipe: Recipe) -> Changes:
    """The changes that give every number bins of equal frequency. Bins that a column has already stay."""
    by_name = result.model.by_name
    names = [
        name
        for name in numbers_without_bins(result)
        if not effective_spec(recipe, name, by_name[name].type).is_binned
    ]
    changes: Changes = {}
    for kind in dict.fromkeys(by_name[name].type for name in names):
        first, *others = (name for name in names if by_name[name].type is kind)
        changes |= with_bins(ColumnEditor(result, changed(recipe, changes), first), "equal_frequency", N_BINS)
        changes |= copying_rule(ColumnEditor(result, changed(recipe, changes), first), ["bins"], others)
    return changes
