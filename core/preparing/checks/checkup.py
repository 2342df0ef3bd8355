"""The check-up: what in a table will spoil its tree. A clean table gets no advice."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import msg, plural
from gainly.core.preparing.changes import binning_the_target, spec_change
from gainly.core.preparing.checks.advice import Advice, Harm, advice_to_leave_out, as_missing, worst_first
from gainly.core.preparing.checks.identifiers import identifiers
from gainly.core.preparing.checks.leaks import leaking_columns
from gainly.core.preparing.checks.spellings import advice_on_category
from gainly.core.preparing.rows import feature_names, is_row_labels, unnamed_row_labels
from gainly.core.reading.cells import clean
from gainly.core.reading.column_types import CATEGORY, DATE, NUMBER, type_of
from gainly.core.reading.numbers import parse_amounts
from gainly.core.reading.table import Categorical, Column, Table, as_categorical, is_missing
from gainly.core.reading.typed_columns import day_and_month_doubt
from gainly.core.recipe.schema import Recipe, declared_type, spec_for
from gainly.core.support.arrays import Numbers
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.lazy import kept_with
from gainly.core.values.numbers import spelled

# A column of numbers looks continuous with more distinct values than one of these:
_SURELY_CONTINUOUS_VALUES = 50
_CONTINUOUS_VALUES = 20  # if they also outnumber the square root of the rows
_FEW_VALUES = 5  # if some have fractions, and they also outnumber half the rows
# The numbers that often stand for a missing value: 98, 99, 998, 999 and so on, and their negatives.
_NINES = {10**digits - last for digits in range(2, 10) for last in (1, 2)} | {999.9, 99.99, 9999.9}
_MISSING_CODES = {-1, -9, -1000, *_NINES, *(-code for code in _NINES)}
_TIMES_THE_RANGE = 3  # A code is far from a column's other numbers if the gap is this many times their range.
_FIRST_ROWS = 500  # A number above every code among these spares the search for the highest.


def looks_continuous(column: Column, decimal: str) -> bool:
    """Whether a column holds only numbers, with too many distinct ones to be meant as classes."""
    labels = as_categorical(column).labels
    numbers = parse_amounts(labels, decimal).numbers
    if np.isnan(numbers).any():
        return False
    n_values = len(labels)
    has_fractions = np.any(numbers != np.floor(numbers))
    return bool(
        (has_fractions and n_values > max(_FEW_VALUES, len(column) / 2))
        or n_values > max(_CONTINUOUS_VALUES, np.sqrt(len(column)))
        or n_values > _SURELY_CONTINUOUS_VALUES
    )


def declared_order(table: Table, name: str) -> list[str]:
    """The order that the file declares for a column's values; empty unless it covers all that occur."""
    labels = set(as_categorical(table.columns[name]).labels)
    order = [label for label in map(clean, table.orders.get(name, ())) if label in labels]
    return order if len(order) == len(labels) else []


def _advice_on_orders(table: Table, recipe: Recipe) -> Iterator[Advice]:
    """Advise using the order that the file declares for a category, where the recipe gives none."""
    for name in feature_names(table, recipe):
        if name not in table.orders or spec_for(recipe, name).order:
            continue
        order = declared_order(table, name)
        if len(order) > 2:
            message = msg(
                "The values of {column:q} come with an order: {values:q}. The tree does not keep to it yet.",
                column=name,
                values=order,
            )
            yield Advice(message, msg("Use that order"), spec_change(recipe, name, CATEGORY, order=order))


@lru_cache
def _range_of_missing_codes(dtype: np.dtype[Any]) -> tuple[float, float]:
    """The lowest and the highest of the usual missing codes that this type can hold."""
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    held = [code for code in _MISSING_CODES if float(limits.min) <= code <= float(limits.max)]
    return min(held), max(held)


def _likely_missing_codes(numbers: Numbers) -> Iterator[tuple[float, int]]:
    """Yield the lowest or highest number, with its count, if it is a usual missing code far from the rest."""
    known = numbers[np.isfinite(numbers)] if numbers.dtype.kind == "f" else numbers
    if not len(known):
        return
    least, most = _range_of_missing_codes(known.dtype)
    # If the first rows already lie beyond every code, that end of the column is no code, and is not sought.
    ends = []
    if known.item(0) >= least:
        ends.append(known.min().item())
    if known[:_FIRST_ROWS].max().item() <= most:
        ends.append(known.max().item())
    for code in _MISSING_CODES.intersection(ends):
        others = np.sort(pd.unique(known[known != code])).astype(np.float64)
        if len(others) < 3:
            continue
        count = int(np.count_nonzero(known == code))
        gap = np.abs(others[[0, -1]] - code).min()
        is_far = gap > _TIMES_THE_RANGE * np.ptp(others)
        is_the_only_negative = code < 0 <= others[0]
        # -1 and -9 may well be true values, so they must recur, in a column with many other values.
        is_suspicious = code < -9 or (len(others) > 10 and count > 2)
        if is_far or (is_the_only_negative and is_suspicious):
            yield code, count


def _advice_on_number(table: Table, recipe: Recipe, name: str, numbers: Numbers) -> Iterator[Advice]:
    """Yield advice on a number column: codes that were read as one number, and codes that mean missing."""
    if name in table.conflated and not declared_type(recipe, name):
        message = msg(
            "In {column:q}, {codes:q} were read as one and the same number.",
            column=name,
            codes=table.conflated[name],
        )
        yield Advice(
            message,
            msg("Read them as codes"),
            spec_change(recipe, name, CATEGORY, type="category"),
            Harm.MISREADS,
        )
    typed = table.typed.get(name)
    if typed:  # The numbers stay the same from one edit to the next.
        missing_codes = kept_with(typed, "codes", lambda: list(_likely_missing_codes(numbers)))
    else:
        missing_codes = list(_likely_missing_codes(numbers))
    for code, count in missing_codes:
        message = plural(
            "In {column:q}, {count} row holds {code}, far from the other numbers. It probably means missing.",
            "In {column:q}, {count} rows hold {code}, far from the other numbers. It probably means missing.",
            count,
            column=name,
            code=spelled(code),
        )
        yield Advice(
            message,
            msg("Treat it as missing"),
            as_missing(recipe, name, NUMBER, [spelled(code)]),
            Harm.MISREADS,
        )


def _advice_on_dates(table: Table, recipe: Recipe, name: str) -> Iterator[Advice]:
    """Ask whether the day or the month comes first, in a column where that was guessed."""
    if name in table.typed and table.typed[name].guessed_from:
        by_day = spec_change(recipe, name, DATE, day_first=True)
        by_month = spec_change(recipe, name, DATE, day_first=False)
        doubt = day_and_month_doubt(name, table.typed[name])
        yield Advice(doubt, msg("Day first"), by_day, Harm.MISREADS, (msg("Month first"), by_month))


def _advice_on_identifier(table: Table, recipe: Recipe, name: str) -> Advice:
    if is_row_labels(table, name):
        message = msg(
            "{column:q} holds row labels, as pandas and R write them. "
            "A tree can memorise such an identifier, and learns nothing from it.",
            column=name,
        )
    else:
        message = msg(
            "{column:q} looks like an identifier: it has {values} distinct values in {rows} rows. "
            "A tree can memorise it, and learns nothing from it.",
            column=name,
            values=np.count_nonzero(~is_missing(table.columns[name])),
            rows=table.n_rows,
        )
    return advice_to_leave_out(message, recipe, name, Harm.MEMORISES)


def _advice_on_row_labels(table: Table, recipe: Recipe) -> Iterator[Advice]:
    for name in unnamed_row_labels(table, recipe):
        message = msg(
            "{column:q} holds row labels, as pandas and R write them, so it is left out. "
            "To learn from it, give it a rule under columns in the recipe.",
            column=name,
        )
        yield Advice(message, msg("Learn from it"), {("columns", name): {}})


def _advice_on_continuous_target(table: Table, recipe: Recipe) -> Iterator[Advice]:
    target = recipe.target
    if spec_for(recipe, target).is_grouped or declared_type(recipe, target) == "number":
        return
    if looks_continuous(table.columns[target], table.decimal):
        message = msg(
            "The target {column:q} looks continuous: each of its numbers counts as a class. "
            "Predict it as a number, by regression, or cut it into classes.",
            column=target,
        )
        yield Advice(message, msg("Cut it into three classes"), binning_the_target(target), Harm.MISREADS)


def _advice_on_columns(table: Table, recipe: Recipe) -> list[Advice]:
    """Gather all the check-up's advice except that on leaks, which is a cached stage of its own."""
    identifying = identifiers(table, recipe)
    advice = list(_advice_on_orders(table, recipe))
    advice += [_advice_on_identifier(table, recipe, name) for name in identifying]
    advice += _advice_on_row_labels(table, recipe)
    advice += _advice_on_continuous_target(table, recipe)
    in_use = [*feature_names(table, recipe), recipe.target, *recipe.sources, recipe.evaluate.dated_by]
    for name in dict.fromkeys(in_use):
        if name is None or name in identifying:
            continue
        column = table.columns[name]
        if isinstance(column, Categorical):
            advice += advice_on_category(table, recipe, name, column)
        elif type_of(table, name) is DATE:
            advice += _advice_on_dates(table, recipe, name)
        elif name not in recipe.derived:
            advice += _advice_on_number(table, recipe, name, column)
    return advice


def check_up(table: Table, recipe: Recipe, cache: StageCache = NO_CACHE) -> tuple[Advice, ...]:
    """Find what in a table will spoil the recipe's tree, and give advice on it, the worst first."""
    relevant_settings = recipe.only(
        "target", "read", "drop", "derived", "columns", "other_columns", "task", "weight", "evaluate"
    )
    advice = list(cache.run(_advice_on_columns, table, relevant_settings))
    for name in cache.run(leaking_columns, table, recipe.target, feature_names(table, recipe)):
        message = msg(
            "{column:q} gives the target away: by itself it predicts almost every row. "
            "If it is not known before the outcome is, the scores mean nothing.",
            column=name,
        )
        advice.append(advice_to_leave_out(message, recipe, name, Harm.FLATTERS))
    return worst_first(advice)
