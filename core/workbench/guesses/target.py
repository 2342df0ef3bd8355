"""Guess what a table's tree is to predict: which column, as a number or as classes, and which class."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import msg
from gainly.core.preparing.checks.column_names import names_an_id
from gainly.core.preparing.checks.events import event_among
from gainly.core.preparing.checks.identifiers import names_the_rows, numbers_the_rows
from gainly.core.preparing.weights import rarer_of_two
from gainly.core.reading.column_types import DATE, type_of
from gainly.core.reading.table import Categorical, Table, as_categorical
from gainly.core.recipe.schema import Recipe
from gainly.core.workbench.edits.table import holds_many_numbers, with_task
from gainly.core.workbench.guesses.guess import Guess
from gainly.core.workbench.opening.proposals import rare_class

_NAMES_OF_A_TARGET = ("target", "label", "class", "outcome", "类别", "标签")
_MOST_CLASSES_OF_ANY_KIND = 30  # With more values, names and dates are not proposed as classes.


def _count_values(table: Table, name: str) -> int:
    column = table.columns[name]
    if isinstance(column, Categorical):
        return int(np.count_nonzero(column.counts()))
    return len(pd.unique(column[~np.isnan(column)]))


def _can_be_predicted(table: Table, name: str) -> bool:
    """Whether a column is worth proposing as the target: it varies, and does not just identify the rows."""
    n_values = _count_values(table, name)
    if n_values < 2 or (names_an_id(name) and numbers_the_rows(table, name)):
        return False
    is_name_or_date = names_the_rows(table, name) or type_of(table, name) is DATE
    return n_values <= _MOST_CLASSES_OF_ANY_KIND or not is_name_or_date


def _candidates(table: Table, recipe: Recipe) -> list[str]:
    """The file's own columns from the last to the first, without the weights that it declares."""
    names = [name for name in reversed(table.columns) if name not in recipe.derived]
    return [name for name in names if name != table.weights] or names


def likely_target(table: Table, recipe: Recipe) -> str:
    """The last column if it is worth predicting. Else one with a target's name, or the last that is."""
    last, *others = _candidates(table, recipe)
    named = [name for name in others if name.casefold() in _NAMES_OF_A_TARGET]
    return next((name for name in (last, *named, *others) if _can_be_predicted(table, name)), last)


def guesses_of_target(table: Table, recipe: Recipe) -> Iterator[Guess]:
    """Say why the target is not the last column, if it is the one that was proposed in its place."""
    last = _candidates(table, recipe)[0]
    if (
        recipe.target == last
        or _can_be_predicted(table, last)
        or recipe.target != likely_target(table, recipe)
    ):
        return
    names = {"target": recipe.target, "last": last}
    if _count_values(table, last) < 2:
        message = msg(
            "The tree predicts {target:q}, because the last column, {last:q}, never varies.", **names
        )
    else:
        message = msg(
            "The tree predicts {target:q}, because the last column, {last:q}, only names or dates the rows.",
            **names,
        )
    yield Guess(
        message,
        {("target",): recipe.target},
        msg("Predict the last column"),
        msg("--target chooses another."),
        other_target=last,
    )


def guesses_of_regression(table: Table, recipe: Recipe) -> Iterator[Guess]:
    if holds_many_numbers(table, recipe.target):
        message = msg(
            "{column:q} has many different numbers, so the tree predicts a number: this is regression.",
            column=recipe.target,
        )
        yield Guess(
            message,
            {("task",): "regression"},
            msg("Cut it into three classes instead"),
            msg("With --task classification, each number is a class."),
            lambda recipe, table: with_task(recipe, table, "classification"),
        )


def guesses_of_class_of_interest(table: Table, recipe: Recipe) -> Iterator[Guess]:
    """Of two classes, take the event as the class of interest, and else the rarer one."""
    if recipe.is_regression or _count_values(table, recipe.target) != 2:
        return
    column = as_categorical(table.columns[recipe.target])
    if label := event_among(*column.labels):
        message = msg(
            "The class of interest is {label:q}, taken to be the event that you look for.", label=label
        )
    else:
        label = column.labels[rarer_of_two(column.labels, column.counts())]
        message = msg("The class of interest is {label:q}, the rarer of the two.", label=label)
        if np.ptp(column.counts()) == 0:
            message = msg("The class of interest is {label:q}. The two are equally common.", label=label)
    other = next(other for other in column.labels if other != label)
    reversal = msg("Make it {label:q}", label=other)
    yield Guess(message, {("positive",): label}, reversal, None, lambda *_: {("positive",): other})


def guesses_of_metric(table: Table, recipe: Recipe) -> Iterator[Guess]:
    """Judge a compact tree by AUC if one of two classes is rare."""
    if recipe.tree.algorithm == "compact" and (rare := rare_class(table, recipe)):
        label, share = rare
        message = msg(
            "Only {share:.1%} of the rows are {label:q}, so never predicting it would already be {rest:.1%} "
            "right. The tree is judged by how well it ranks the rows (AUC).",
            label=label,
            share=share,
            rest=1 - share,
        )
        hint = msg("For accuracy alone, give a recipe without evaluate.metric.")
        yield Guess(message, {("evaluate", "metric"): "auc"}, msg("Judge it by accuracy"), hint)
