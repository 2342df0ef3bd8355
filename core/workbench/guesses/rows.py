"""Guess which columns only identify the rows, and which rows belong together."""

from collections.abc import Iterator

import numpy as np

from gainly.core.evaluation.checks.overlap import count_copied_rows
from gainly.core.i18n.messages import msg
from gainly.core.preparing.checks.identifiers import identifiers
from gainly.core.preparing.checks.subjects import Evidence, subject_column
from gainly.core.preparing.rows import unnamed_row_labels
from gainly.core.reading.table import Table, as_categorical
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe
from gainly.core.workbench.guesses.guess import Guess


def guesses_of_row_labels(table: Table, recipe: Recipe) -> Iterator[Guess]:
    names = unnamed_row_labels(table, recipe)

    def keeping(recipe: Recipe, _: Table) -> Changes:
        own_rules: Changes = {("columns", name): {} for name in names}
        return own_rules | {("drop",): [name for name in recipe.drop if name not in names]}

    if names:
        message = msg("The row labels that pandas or R wrote are left out: {columns:q}.", columns=names)
        hint = msg("To learn from them, give a recipe with a rule for them under columns.")
        yield Guess(message, {("drop",): names}, msg("Keep them"), hint, keeping)


def guesses_of_identifiers(table: Table, recipe: Recipe) -> Iterator[Guess]:
    if names := identifiers(table, recipe):
        message = msg(
            "Identifiers and text that hardly ever repeats are left out: {columns:q}.", columns=names
        )
        hint = msg("To keep them, give a recipe that does not drop them.")
        yield Guess(message, {("drop",): names}, msg("Keep them"), hint)


def guesses_of_subjects(table: Table, recipe: Recipe) -> Iterator[Guess]:
    if name := subject_column(table, recipe, Evidence.BY_ROWS):
        message = msg(
            "{column:q} names {count} subjects with repeated rows. A subject's rows all go to training or "
            "all to the test, and the tree does not see that column.",
            column=name,
            count=np.count_nonzero(as_categorical(table.columns[name]).counts()),
        )
        hint = msg("To learn from it, give a recipe without evaluate.group_by.")
        yield Guess(message, {("evaluate", "group_by"): name}, msg("Use it as any column"), hint)


def guesses_of_copies(table: Table, recipe: Recipe) -> Iterator[Guess]:
    if count := count_copied_rows(table, recipe):
        message = msg(
            "{count} rows repeat another row. Equal rows are kept together, so that none is both trained on "
            "and tested.",
            count=count,
        )
        hint = msg("To part them, give a recipe without evaluate.group_repeats.")
        yield Guess(message, {("evaluate", "group_repeats"): True}, msg("Let them part"), hint)
