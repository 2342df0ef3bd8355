"""Row weights and class weights."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.preparing.features import Feature
from gainly.core.reading.column_types import natural_order
from gainly.core.reading.numbers import parse_numbers
from gainly.core.reading.table import Categorical, Table, place_in_row
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support.arrays import Floats, Ints, Numbers
from gainly.core.support.errors import GainlyError

_HEAVIEST = 1e9


def with_declared_weights(recipe: Recipe, name: str | None, names: Collection[str]) -> Recipe:
    """The recipe with the weights that the file declares, unless it gives their column another role."""
    is_free = (
        name in names and recipe.weight is None and name not in (*recipe.roles, *recipe.drop, *recipe.columns)
    )
    return changed(recipe, {("weight",): name}) if is_free else recipe


def check_weights(table: Table, name: str, rows: Ints) -> None:
    """Refuse a column of weights that holds words, or a missing, negative or huge weight in these rows."""
    column = table.columns[name]
    if isinstance(column, Categorical):
        is_word = np.isnan(parse_numbers(column.labels, table.decimal))
        is_word = np.append(is_word, False)  # A missing cell has the code -1, and is no word.
        row = int(np.argmax(is_word[column.codes]))
        raise GainlyError(
            msg(
                "{place} holds {word:q}, but a weight must be a number.",
                place=place_in_row(name, row),
                word=column.labels[column.codes[row]],
            )
        )
    weights = column[rows]
    is_allowed = (weights >= 0) & (weights <= _HEAVIEST)
    faulty = rows[~is_allowed]
    if len(faulty):
        place = place_in_row(name, int(faulty[0]))
        weight = float(column[faulty[0]])
        if math.isnan(weight):
            raise GainlyError(msg("{place} has no weight. Give every row one; 0 leaves it out.", place=place))
        raise GainlyError(
            msg(
                "{place} holds the weight {weight}. A weight must be from 0 to {most}.",
                place=place,
                weight=weight,
                most=_HEAVIEST,
            )
        )


def row_weights(table: Table, recipe: Recipe, rows: Ints) -> Floats | None:
    """The weights of rows that have passed the row rules, or None if each row counts once.

    Weights that average under 1 are scaled up, or a minimum leaf of 1 would stop the tree.
    """
    if recipe.weight is None or recipe.weight not in table.columns:
        return None
    weights = np.asarray(table.columns[recipe.weight][rows], np.float64)
    mean = weights[weights > 0].mean() if weights.any() else 1.0
    return weights / mean if recipe.scale_weights or mean < 1 else weights


def row_counts(table: Table, recipe: Recipe, rows: Ints) -> Floats | None:
    """How many observations each row stands for, if the recipe's weights are counts. Otherwise None."""
    if recipe.weight is None or recipe.weight not in table.columns or not recipe.weights_are_counts:
        return None
    return np.asarray(table.columns[recipe.weight][rows], np.float64)


def class_factors(totals: Numbers, target: Feature, asked: str | Mapping[str, float]) -> Floats:
    """Give each class's weight factor, from the class `totals` and the recipe's `class_weights`.

    `asked` is a factor for each label, or "balanced", under which all classes weigh the same and the total is
    unchanged.
    """
    if isinstance(asked, str):
        return np.asarray(totals.sum() / (len(totals) * totals), np.float64)
    factors = np.ones(len(target.values))
    for label, factor in asked.items():
        if (position := target.position_of(label)) is not None:
            factors[position] = factor
    return factors


def rarer_of_two(labels: Sequence[str], totals: Numbers) -> int:
    """Give the position of the rarer of two classes. A tie goes to the later name: yes over no."""
    earlier, later = natural_order(labels)
    return earlier if totals[earlier] < totals[later] else later


def positive_class(recipe: Recipe, target: Feature, totals: Numbers) -> int | None:
    """Give the position of the class of interest: the one that the recipe names, or else the rarer of two.

    With any other number of classes and none named, give None.
    """
    label = recipe.named_class
    if label is not None and (position := target.position_of(label)) is not None:
        return position
    return rarer_of_two(target.values, totals) if len(target.values) == 2 else None


def check_class_names(recipe: Recipe, table: Table, target: Feature) -> None:
    """Refuse a recipe that names a class which the table lacks. A class may occur only in held-out rows."""
    named = {
        "class_weights": [] if isinstance(recipe.class_weights, str) else list(recipe.class_weights or ()),
        "costs": [label for actual, costs in recipe.costs.items() for label in (actual, *costs)],
        "positive": [] if recipe.positive is None else [recipe.positive],
        "threshold": [recipe.threshold.label] if recipe.threshold else [],
        "sensitivity": [recipe.sensitivity.label] if recipe.sensitivity else [],
    }
    for key, labels in named.items():
        for label in labels:
            if (
                target.position_of(label) is None
                and label not in target.labels(table.columns[target.name]).labels
            ):
                raise GainlyError(
                    msg(
                        "The setting {key:q} names the class {label:q}, but the classes are {classes:q}.",
                        key=key,
                        label=label,
                        classes=target.values,
                    )
                )
