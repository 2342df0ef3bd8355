"""Find the column that says whose row each is, in a table with several rows for each patient or customer."""

import re
from enum import IntEnum

import numpy as np
import pandas as pd

from gainly.core.preparing.checks.column_names import names_a_subject, names_a_subjects_id, names_an_id
from gainly.core.preparing.rows import feature_names
from gainly.core.reading.table import Categorical, Column, Table, is_missing
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Ints

_FEWEST_SUBJECTS = 10  # Fewer would not fill the usual folds.
_MOST_SHARE_OF_ONE = 0.15  # of the rows. A value with more is a category.
# Where the name does not settle it, there must be more subjects, each with a few rows.
_FEWEST_UNNAMED_SUBJECTS = 20
_MOST_ROWS_EACH = 50
# The share of the target's variance that lies between the subjects, for an id of some kind and for any text
_LEAST_ALIKE_UNDER_AN_ID = 0.3
_LEAST_ALIKE = 0.9
_SHARE_OF_ONE_SIZE = 0.7  # In a planned study, so many of the subjects have the same number of rows.
_COLUMNS_EXAMINED = 200
_SERIAL_LABEL = re.compile(r"(\D*)(\d{1,9})")  # such as P017


class Evidence(IntEnum):
    """How surely a column holds subjects."""

    NONE = 0
    DOUBTFUL = 1  # It is worth asking about. A car's maker gives its country away, and is no subject.
    BY_ROWS = 2
    BY_NAME = 3


def _codes(column: Column) -> Ints:
    return np.asarray(pd.factorize(column.codes if isinstance(column, Categorical) else column)[0])


def _likeness_within(subjects: Ints, target: Column) -> float:
    """How alike the targets of one subject's rows are: 1 if they are equal, and about 0 by chance."""
    rows = np.flatnonzero(~is_missing(target))
    rows = rows[np.argsort(subjects[rows], kind="stable")]
    is_pair = subjects[rows[1:]] == subjects[rows[:-1]]
    first = rows[:-1][is_pair]
    second = rows[1:][is_pair]
    if len(first) < _FEWEST_UNNAMED_SUBJECTS:
        return 0.0
    if isinstance(target, Categorical):
        within = np.mean(target.codes[first] != target.codes[second])
        by_chance = 1 - np.square(target.counts() / len(rows)).sum()
    else:
        ranks = pd.Series(target).rank().to_numpy()
        within = np.mean((ranks[first] - ranks[second]) ** 2)
        by_chance = 2 * ranks[rows].var()
    return float(1 - within / by_chance) if by_chance * len(first) >= _FEWEST_SUBJECTS else 0.0


def _has_serial_labels(column: Column) -> bool:
    """Whether a category's labels are one prefix with numbers that count up, as P001 and P002 are."""
    if not isinstance(column, Categorical):
        return False
    matches = [_SERIAL_LABEL.fullmatch(label) for label in column.labels]
    if not all(matches) or len({match[1] for match in matches if match}) != 1:
        return False
    numbers = [int(match[2]) for match in matches if match]
    return max(numbers) - min(numbers) < 2 * len(numbers)


def _evidence_of_subjects(table: Table, name: str, target: Column) -> Evidence:
    column = table.columns[name]
    is_text = isinstance(column, Categorical)
    is_id = names_an_id(name) or name.casefold() == "name"
    if name in table.notations or not (is_text or is_id or names_a_subject(name)):
        return Evidence.NONE
    rows = np.flatnonzero(~is_missing(column))
    if not isinstance(column, Categorical) and np.any(column[rows] % 1):
        return Evidence.NONE
    subjects = _codes(column[rows])
    sizes = np.bincount(subjects)
    if len(sizes) < _FEWEST_SUBJECTS or not 1 < sizes.max() <= _MOST_SHARE_OF_ONE * len(rows):
        return Evidence.NONE
    is_serial = _has_serial_labels(column)
    is_planned = np.bincount(sizes)[2:].max() >= _SHARE_OF_ONE_SIZE * len(sizes)
    # Words under "Subject" may be history and maths, so those need another sign of being people.
    is_named = names_a_subject(name) and (
        not is_text or is_serial or is_planned or "subject" not in name.casefold()
    )
    if names_a_subjects_id(name) or is_named:
        return Evidence.BY_NAME
    if len(sizes) < _FEWEST_UNNAMED_SUBJECTS or sizes.mean() > _MOST_ROWS_EACH:
        return Evidence.NONE
    likeness = _likeness_within(subjects, target[rows]) if sizes.mean() >= 2 else 0.0
    if likeness >= _LEAST_ALIKE_UNDER_AN_ID and (is_id or is_serial):
        return Evidence.BY_ROWS
    if likeness >= _LEAST_ALIKE:
        return Evidence.BY_ROWS if is_planned else Evidence.DOUBTFUL
    return Evidence.DOUBTFUL if is_id else Evidence.NONE


def subject_column(table: Table, recipe: Recipe, least: Evidence) -> str | None:
    """Name the feature that is likeliest to hold subjects with several rows each.

    Give None if it has less than the `least` evidence, or if the tree has no other feature.
    """
    names = feature_names(table, recipe)
    if len(names) < 2:
        return None
    target = table.columns[recipe.target]
    evidence = {name: _evidence_of_subjects(table, name, target) for name in names[:_COLUMNS_EXAMINED]}
    best = max(evidence, key=evidence.__getitem__)
    return best if evidence[best] >= least else None
