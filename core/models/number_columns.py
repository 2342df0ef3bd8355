"""What training saw of the columns of numbers, as far as it decides how later cells are read."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from gainly.core.models.tree import Tree
from gainly.core.preparing.features import BinnedFeature, Feature
from gainly.core.reading.column_types import NUMBER
from gainly.core.reading.numbers import widened_cuts
from gainly.core.reading.table import Categorical, Table
from gainly.core.support.arrays import Floats, Numbers

_ROWS_CHECKED_FIRST = 32  # A look at these rules out most columns of other numbers than 0 and 1.


@dataclass(frozen=True)
class NumberColumns:
    """The names of the columns of numbers that are read in a special way.

    A model file marks each such column with the field's name as a key.
    """

    # Training saw only 0 and 1 in these, so words for false and true count as those numbers.
    zero_or_one: frozenset[str] = frozenset()
    written_out: frozenset[str] = frozenset()  # Their cells were like 1,200, which few programs can read.
    # Numbers in these are compared as they are. In any other column with a cut at 2.2, 2.200000047683716
    # is read as 2.2, since that is how a 32-bit 2.2 arrives.
    exact: frozenset[str] = frozenset()


def cuts_of(feature: Feature, tree: Tree, column: int) -> Floats:
    """List the bins' edges or the thresholds at which the tree cuts a column, in ascending order."""
    if isinstance(feature, BinnedFeature):
        return np.array(feature.edges, np.float64)
    return tree.thresholds_of(column)


def _is_zero_or_one(numbers: Numbers) -> bool:
    """Whether a column holds a 1, and otherwise only zeros, ones and missing values."""
    if numbers.dtype.kind == "u":
        return bool(numbers.max() == 1)
    if any(
        number not in (0, 1) and not math.isnan(number) for number in numbers[:_ROWS_CHECKED_FIRST].tolist()
    ):
        return False
    return bool(np.any(numbers == 1) and np.all((numbers == 0) | (numbers == 1) | np.isnan(numbers)))


def learn_number_columns(
    table: Table, features: Iterable[Feature], sources: Mapping[str, Feature], tree: Tree
) -> NumberColumns:
    """Find which of the training table's columns of numbers must be read in a special way.

    `sources` are the columns that others are derived from.
    """
    zero_or_one: set[str] = set()
    written_out: set[str] = set()
    exact: set[str] = set()
    tested = set(tree.tested_columns)
    for column, feature in enumerate([*features, *sources.values()]):
        name = feature.name
        numbers = table.columns[name]
        if name not in table.typed or isinstance(numbers, Categorical) or feature.type is not NUMBER:
            continue
        if not feature.notation.unit and _is_zero_or_one(numbers):
            zero_or_one.add(name)
        if not feature.notation.unit and table.typed[name].is_written_out:
            written_out.add(name)
        if column in tested and numbers.dtype.kind == "f":
            widened = list(widened_cuts(cuts_of(feature, tree, column)))
            # If training met a cut's 32-bit form, it treated that as another number than the cut.
            if widened and np.isin(numbers, widened).any():
                exact.add(name)
    return NumberColumns(frozenset(zero_or_one), frozenset(written_out), frozenset(exact))
