"""Edits of the filter, which keeps only some of a table's rows."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from gainly.core.i18n.messages import Message, msg, plural, sentences
from gainly.core.preparing.filters import values_named
from gainly.core.reading.column_types import natural_order
from gainly.core.reading.table import Categorical, Table, as_categorical, is_missing
from gainly.core.recipe.conditions import labels_in_step, step_takes_missing, subset_step
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.row_conditions import filter_in_words, parse_row_condition
from gainly.core.recipe.schema import Recipe, spec_for
from gainly.core.support.errors import GainlyError
from gainly.core.support.typed_numbers import typed_numbers

SIGNS = {
    ">=": msg("at least"),
    ">": msg("over"),
    "<=": msg("at most"),
    "<": msg("under"),
    "=": msg("exactly"),
}
_MOST_VALUES_OFFERED = 1_000


def values_in(table: Table, name: str) -> list[str]:
    """List a column's values in order, as a recipe writes them. Of very many, only the first are listed."""
    column = table.columns[name]
    cells = as_categorical(column)
    labels = [label for label, count in zip(cells.labels, cells.counts(), strict=True) if count]
    if isinstance(column, Categorical):
        return [labels[k] for k in natural_order(labels)][:_MOST_VALUES_OFFERED]
    return list(map(table.notation(name).spelled, sorted(map(float, labels))[:_MOST_VALUES_OFFERED]))


def _adding(recipe: Recipe, name: str, condition: str) -> Changes:
    return {("rows", "keep"): list(dict.fromkeys([*recipe.rows.keep, (name, condition)]))}


def keeping_values(recipe: Recipe, name: str, values: Sequence[str]) -> Changes:
    """The change that keeps only the rows with one of these values, in place of any named before."""
    if not values:
        raise GainlyError(msg("Choose at least one value to keep."))
    others = [pair for pair in recipe.rows.keep if pair[0] != name or not labels_in_step(pair[1])]
    return {("rows", "keep"): [*others, (name, subset_step(values))]}


def keeping_range(recipe: Recipe, table: Table, name: str, sign: str, text: str) -> Changes:
    """The change that keeps only the rows on one side of a typed value. `sign` is one of SIGNS."""
    notation = table.notation(name)
    numbers = typed_numbers(text, notation)
    if len(numbers) != 1:
        raise GainlyError(msg("Type one value to compare {column:q} with.", column=name))
    return _adding(recipe, name, f"{sign} {notation.spelled(numbers[0])}")


def is_filtered_by_range(table: Table, name: str) -> bool:
    return not isinstance(table.columns[name], Categorical)


def about_condition(table: Table, name: str, written: str) -> Message:
    """Say what one condition of the filter asks, and how many rows fail it for want of a value."""
    rule = msg("Rows are kept only if {condition}.", condition=filter_in_words(((name, written),)))
    n_missing = 0 if step_takes_missing(written) else int(is_missing(table.columns[name]).sum())
    lacking = plural(
        "That leaves out {count} row without a value.",
        "That leaves out {count} rows without a value.",
        n_missing,
    )
    return sentences(rule, lacking if n_missing else None)


def removing_condition(recipe: Recipe, position: int) -> Changes:
    return {("rows", "keep"): [pair for k, pair in enumerate(recipe.rows.keep) if k != position] or None}


def _with_values_replaced(recipe: Recipe, name: str, replaced: Callable[[str], Sequence[str]]) -> Changes:
    """The changes that replace each value of a column that the filter or the test names by some others."""

    def all_replaced(values: Sequence[str]) -> list[str]:
        return [new for value in values for new in replaced(value)]

    changes: Changes = {}
    if name in recipe.rows.filtered_columns:
        conditions = []
        for column, written in recipe.rows.keep:
            values = labels_in_step(written) if column == name else None
            if values and all_replaced(values) != values:
                written = subset_step(all_replaced(values), step_takes_missing(written))
            conditions.append((column, written))
        changes["rows", "keep"] = conditions
    if name == recipe.evaluate.by and recipe.evaluate.values:
        changes["evaluate", "values"] = all_replaced(recipe.evaluate.values)
    return changes


def following_new_values(recipe: Recipe, name: str, new_value: Mapping[str, str]) -> Changes:
    """The changes that keep the filter and the test rows the same when a column's values get other labels."""
    return _with_values_replaced(recipe, name, lambda value: [new_value.get(value, value)])


def spelling_out_groups(recipe: Recipe, table: Table, name: str) -> Changes:
    """The changes that name a group's members where the filter names the group, which is about to change."""
    column = table.columns[name]
    present = column.labels if isinstance(column, Categorical) else ()
    return _with_values_replaced(
        recipe, name, partial(values_named, present=present, spec=spec_for(recipe, name))
    )


def is_compared_by_range(recipe: Recipe, name: str) -> bool:
    """Whether the filter has a bound on a column, which must then stay a number or a date."""
    return any(column == name and parse_row_condition(written).bounds for column, written in recipe.rows.keep)
