"""Find the rows that meet a recipe's filter, or that have one of some named values."""

import operator
from collections.abc import Collection, Sequence

import numpy as np

from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.column_types import NUMBER, type_of
from gainly.core.reading.labels import number_in
from gainly.core.reading.numbers import parse_amounts
from gainly.core.reading.table import Categorical, Table, is_missing
from gainly.core.recipe.row_conditions import (
    Bound,
    RowCondition,
    bounds_in,
    filter_in_words,
    parse_row_condition,
)
from gainly.core.recipe.schema import ColumnSpec, Recipe, spec_for
from gainly.core.support.arrays import Flags, Floats
from gainly.core.support.errors import GainlyError, no_such_column
from gainly.core.values.spellings import loosely
from gainly.core.values.truths import truth_of

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _meaning(label: str, spec: ColumnSpec) -> object:
    """Reduce a label to what its other spellings share with it, as 1.0 does with 1, and TRUE with true."""
    if (number := number_in(label)) is not None:
        return "number", number
    if (truth := truth_of(label)) is not None:
        return "truth", truth
    return loosely(label) if spec.match_loosely else label


def values_named(label: str, present: Collection[str], spec: ColumnSpec) -> Sequence[str]:
    """List the values that a label stands for, among those `present`: a group's members, or else itself.

    A label that is both a value and a group's name is the value, so that grouping changes no filter.
    """
    grouped = {value for values in spec.groups.values() for value in values}
    if label in grouped or label in present:
        return [label]
    if label == spec.rest:
        return [value for value in present if value not in grouped] or [label]
    return spec.groups.get(label, [label])


def _has_label(column: Categorical, wanted: Collection[str], spec: ColumnSpec) -> Flags:
    """Flag the cells that have one of the `wanted` labels, in any spelling that means the same."""
    members = {value for label in wanted for value in values_named(label, column.labels, spec)}
    meanings = {_meaning(member, spec) for member in members.difference(column.labels)}
    is_wanted = [label in members or _meaning(label, spec) in meanings for label in column.labels]
    return np.asarray(np.array([*is_wanted, False])[column.codes])  # A missing cell has the code -1.


def _numbers(table: Table, name: str) -> Floats:
    """Give a column as numbers, also where it is read as categories. Refuse one that holds words."""
    column = table.columns[name]
    if not isinstance(column, Categorical):
        return np.asarray(column, np.float64)
    numbers = parse_amounts(column.labels, table.decimal).numbers
    if np.isnan(numbers).any():
        raise GainlyError(
            msg(
                "{column:q} holds {word:q}, which is no number, so it cannot be filtered by a range.",
                column=name,
                word=column.labels[int(np.isnan(numbers).argmax())],
            )
        )
    return np.asarray(np.append(numbers, np.nan)[column.codes])


def _parsed_value(table: Table, name: str, text: str) -> float:
    """Read a value of a condition as the column's own cells are read."""
    kind = type_of(table, name)
    value = (kind if kind.is_numeric else NUMBER).parse_value(text)
    if not isinstance(value, float):
        raise GainlyError(
            msg("{text:q} cannot be compared with the values of {column:q}.", text=text, column=name)
        )
    return value


def _is_within(table: Table, name: str, bounds: Collection[Bound]) -> Flags:
    is_within = ~is_missing(table.columns[name])
    for sign, text in bounds:
        is_within &= _COMPARISONS[sign](_numbers(table, name), _parsed_value(table, name, text))
    return is_within


def has_value(table: Table, recipe: Recipe, name: str, values: Collection[str]) -> Flags:
    """Flag the rows in which a column has one of these values. Those of a number may also be bins."""
    column = table.columns[name]
    if isinstance(column, Categorical):
        return _has_label(column, values, spec_for(recipe, name))
    has_one = np.zeros(table.n_rows, bool)
    for text in values:
        bounds = bounds_in(text)
        has_one |= _is_within(
            table, name, [Bound(">=", text), Bound("<=", text)] if bounds is None else bounds
        )
    return has_one


def _meets(table: Table, recipe: Recipe, name: str, condition: RowCondition) -> Flags:
    if condition.labels is None:
        meets = _is_within(table, name, condition.bounds)
    else:
        meets = has_value(table, recipe, name, condition.labels)
    return meets | is_missing(table.columns[name]) if condition.takes_missing else meets


def passes_filter(table: Table, recipe: Recipe) -> Flags | None:
    """Flag the rows that meet every condition of the recipe's filter. Without a filter, give None."""
    if not recipe.rows.keep:
        return None
    passes = np.ones(table.n_rows, bool)
    for name, written in recipe.rows.keep:
        if name not in table.columns:
            problem = msg("The table has no column {column:q}, by which the rows are filtered.", column=name)
            raise no_such_column(problem, name, table.columns)
        passes &= _meets(table, recipe, name, parse_row_condition(written))
    return passes


def absent_value_warnings(table: Table, recipe: Recipe) -> list[Message]:
    """Warn of each column for which the filter names values that no row has. They may be misspelled."""
    warnings = []
    for name, written in recipe.rows.keep:
        labels = parse_row_condition(written).labels or ()
        if absent := [label for label in labels if not has_value(table, recipe, name, [label]).any()]:
            warnings.append(
                msg(
                    "The filter names {values:q}, which no row has in {column:q}.", values=absent, column=name
                )
            )
    return warnings


def marked_if_filtered(rows: Message, recipe: Recipe) -> Message:
    """Add to a phrase that counts rows, such as "200 training rows", that a filter is on, if one is."""
    return msg("{rows} (filtered)", rows=rows) if recipe.rows.keep else rows


def filter_note(recipe: Recipe) -> Message | None:
    """Say which rows the filter keeps. Without a filter, give None."""
    if not recipe.rows.keep:
        return None
    return msg("A filter keeps only the rows where {filter}.", filter=filter_in_words(recipe.rows.keep))
