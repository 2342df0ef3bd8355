"""From a table's training rows to a pruned tree, redoing only what the memo does not hold."""

from dataclasses import dataclass

import numpy as np

from gainly.core.arrays import Ints, digest_of
from gainly.core.errors import GainlyError, first_few, quoted
from gainly.core.learned import Learned
from gainly.core.learning import grow, prune
from gainly.core.learning.forcing import lost_text
from gainly.core.learning.settings import Growth, validation_of
from gainly.core.learning.tree import Tree
from gainly.core.memo import FORGETFUL, Memo
from gainly.core.preparing.encode import Dataset, encode
from gainly.core.preparing.features import column_type, learned_recipe
from gainly.core.preparing.rows import Kept, apply_row_rules, check_columns, feature_names, hold_out, unfilled
from gainly.core.progress import Progress, silently
from gainly.core.reading.table import Table, is_missing
from gainly.core.recipe import Recipe, Validation, rule_for


@dataclass(frozen=True, eq=False)
class Fit:
    """A model with the working behind it."""

    recipe: Recipe
    learned: Learned
    dataset: Dataset
    growing: Ints  # the dataset's rows that the tree was grown on...
    validation: Ints  # ...and the others
    grown: grow.Grown
    judged: Tree  # the final tree, with the pruned branches still attached

    @property
    def warnings(self) -> list[str]:
        noted = [feature for feature in (*self.dataset.features, self.dataset.target) if feature.note]
        notes = [f"{quoted(feature.name)}: {feature.note}." for feature in noted[:3]]
        if len(noted) > 3:
            notes.append(f"The bins of {len(noted) - 3:,} more columns also differ from what was asked for.")
        if not len(self.validation) and validation_of(self.recipe.tree):
            notes.append(
                "There are no validation rows, so none judges the tree. Raise their share, or pick some."
            )
        picked = self.recipe.tree.validation and self.recipe.tree.validation.rows
        if picked and (absent := np.setdiff1d(picked, self.dataset.rows + 1).tolist()):
            numbers = first_few([str(row) for row in absent])
            notes.append(f"These validation rows are not training rows, so they judge nothing: {numbers}.")
        return notes + [lost_text(choice, reason) for choice, reason in self.grown.lost]


def kept_rows(table: Table, recipe: Recipe, features: list[str], memo: Memo = FORGETFUL) -> Kept:
    needed = unfilled(table, recipe, [recipe.target, *(features if recipe.rows.drop_missing else ())])
    key = ("kept", table.key, recipe.target, tuple(features), recipe.rows, needed)
    return memo.get(key, lambda: apply_row_rules(table, recipe, features))


def usable_rows(table: Table, recipe: Recipe, memo: Memo = FORGETFUL) -> Kept:
    """Check that the recipe fits a training table, and apply its row rules."""
    check_columns(recipe, list(table.columns))
    features = feature_names(table, recipe)
    if not features:
        raise GainlyError(
            f"No column is left to learn from beside the target {quoted(recipe.target)}. "
            "Keep at least one, and check the separator."
        )
    if not table.n_rows:
        raise GainlyError("The table has no rows. Give it at least one.")
    kept = kept_rows(table, recipe, features, memo)
    unlabelled = (
        is_missing(table.columns[recipe.target]).all() and rule_for(recipe, recipe.target).fill is None
    )
    if unlabelled:
        raise GainlyError(
            f"No row has a value for the target {quoted(recipe.target)}. Choose another target."
        )
    if not len(kept.rows):
        raise GainlyError("Every row has a missing value, so all are dropped. Fill them, or keep such rows.")
    return kept


def _set_aside(dataset: Dataset, validation: Validation | None) -> tuple[Ints, Ints]:
    """The rows to grow on, sorted by class to make counting quick, and those to validate on."""
    classes = dataset.data.classes
    held = np.zeros(len(classes), bool)
    if validation and validation.rows is not None:
        held = np.isin(dataset.rows + 1, validation.rows)
    elif validation:
        held[hold_out(classes, validation.share, np.random.RandomState(validation.seed))[1]] = True
    if held.all():
        raise GainlyError("Every training row is a validation row. Leave some to grow the tree on.")
    growing = np.flatnonzero(~held)
    return growing[np.argsort(classes[growing].astype(np.int16), kind="stable")], np.flatnonzero(held)


def fit(
    table: Table, rows: Ints, recipe: Recipe, memo: Memo = FORGETFUL, progress: Progress = silently
) -> Fit:
    """Learn from `rows`, which are ascending and have passed the row rules."""
    target_rule = rule_for(recipe, recipe.target).model_dump_json()
    memo = memo.under(table.key, digest_of(rows), recipe.target, target_rule)
    shape = recipe.model_dump_json(include={"drop", "columns", "other_columns"})
    dataset = memo.get(("dataset", shape), lambda: encode(table, rows, recipe, memo, progress))

    growth, validation = Growth.of(recipe.tree), validation_of(recipe.tree)
    growing, held = _set_aside(dataset, validation)
    grown = memo.get(
        ("grown", shape, validation, growth), lambda: grow.grow(dataset, growing, growth, progress)
    )

    progress(1.0, "Pruning the tree")
    judged = memo.get(
        ("pruned", shape, recipe.tree),
        lambda: prune.prune(grown.tree, dataset.data, growing, held, recipe.tree),
    )
    types = {name: column_type(recipe, name, column) for name, column in table.columns.items()}
    fixed = learned_recipe(recipe, [*dataset.features, dataset.target], table.decimal)
    learned = Learned(fixed, types, dataset.target, dataset.features, judged.without_pruned())
    return Fit(recipe, learned, dataset, growing, held, grown, judged)
