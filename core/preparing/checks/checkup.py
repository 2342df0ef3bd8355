"""The check-up: what in a table will spoil its tree. A clean table draws nothing."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import msg, plural
from gainly.core.preparing.changes import binning_the_target, spec_change
from gainly.core.preparing.checks.advice import Advice, Harm, as_missing, leaving_out, worst_first
from gainly.core.preparing.checks.identifiers import identifiers
from gainly.core.preparing.checks.leaks import leaking_columns
from gainly.core.preparing.checks.spellings import about_category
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

_CONTINUOUS_VALUES = 20
_FEW_VALUES = 5
_NINES = {10**digits - last for digits in range(2, 10) for last in (1, 2)} | {999.9, 99.99, 9999.9}
_CODES = {-1, -9, -1000, *_NINES, *(-code for code in _NINES)}
_TIMES_THE_RANGE = 3
_FIRST_ROWS = 500


def looks_continuous(column: Column, decimal: str) -> bool:
    labels = as_categorical(column).labels
    numbers = parse_amounts(labels, decimal).numbers
    if np.isnan(numbers).any():
        return False
    fractional = np.any(numbers != np.floor(numbers)) and len(labels) > max(_FEW_VALUES, len(column) / 2)
    return bool(
        fractional
        or len(labels) > max(_CONTINUOUS_VALUES, np.sqrt(len(column)))
        or len(labels) > 2.5 * _CONTINUOUS_VALUES
    )


def declared_order(table: Table, name: str) -> list[str]:
    """The order that the file declares for a column's values; empty unless it covers all that occur."""
    labels = set(as_categorical(table.columns[name]).labels)
    order = [label for label in map(clean, table.orders.get(name, ())) if label in labels]
    return order if len(order) == len(labels) else []


def _about_orders(table: Table, recipe: Recipe) -> Iterator[Advice]:
    for name in feature_names(table, recipe):
        if (
            name in table.orders
            and not spec_for(recipe, name).order
            and len(order := declared_order(table, name)) > 2
        ):
            message = msg(
                "The values of {column:q} come with an order: {values:q}. The tree does not keep to it yet.",
                column=name,
                values=order,
            )
            yield Advice(message, msg("Use that order"), spec_change(recipe, name, CATEGORY, order=order))


@lru_cache
def _range_of_codes(dtype: np.dtype[Any]) -> tuple[float, float]:
    """The lowest and the highest of the usual missing codes that this type can hold."""
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    held = [code for code in _CODES if float(limits.min) <= code <= float(limits.max)]
    return min(held), max(held)


def _likely_codes(numbers: Numbers) -> Iterator[tuple[float, int]]:
    """Yield the lowest or highest number, with its count, if it is a usual missing code far from the rest."""
    if not len(known := numbers[np.isfinite(numbers)] if numbers.dtype.kind == "f" else numbers):
        return
    least, most = _range_of_codes(known.dtype)  # An end that lies beyond these need not be found.
    ends = [known.min().item()] if known.item(0) >= least else []
    ends += [known.max().item()] if known[:_FIRST_ROWS].max().item() <= most else []
    for code in _CODES.intersection(ends):
        others = np.sort(pd.unique(known[known != code])).astype(np.float64)
        if len(others) < 3:
            continue
        count = int(np.count_nonzero(known == code))
        gap = np.abs(others[[0, -1]] - code).min()
        is_the_only_negative = code < 0 <= others[0] and (code < -9 or (len(others) > 10 and count > 2))
        if is_the_only_negative or gap > _TIMES_THE_RANGE * np.ptp(others):
            yield code, count


def _about_number(table: Table, recipe: Recipe, name: str, numbers: Numbers) -> Iterator[Advice]:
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
    typed = table.typed.get(name)  # The numbers stay the same from one edit to the next.
    found = (
        kept_with(typed, "codes", lambda: list(_likely_codes(numbers))) if typed else _likely_codes(numbers)
    )
    for code, count in found:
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


def _about_dates(table: Table, recipe: Recipe, name: str) -> Iterator[Advice]:
    if name in table.typed and table.typed[name].guessed_from:
        by_day, by_month = (spec_change(recipe, name, DATE, day_first=way) for way in (True, False))
        doubt = day_and_month_doubt(name, table.typed[name])
        yield Advice(doubt, msg("Day first"), by_day, Harm.MISREADS, (msg("Month first"), by_month))


def _about_identifier(table: Table, recipe: Recipe, name: str) -> Advice:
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
    return leaving_out(message, recipe, name, Harm.MEMORISES)


def _about_columns(table: Table, recipe: Recipe) -> list[Advice]:
    flagged = identifiers(table, recipe)
    target_spec = spec_for(recipe, recipe.target)
    advice = [*_about_orders(table, recipe), *(_about_identifier(table, recipe, name) for name in flagged)]
    for labels in unnamed_row_labels(table, recipe):
        message = msg(
            "{column:q} holds row labels, as pandas and R write them, so it is left out. "
            "To learn from it, give it a rule under columns in the recipe.",
            column=labels,
        )
        advice.append(Advice(message, msg("Learn from it"), {("columns", labels): {}}))
    is_shaped = target_spec.is_grouped or declared_type(recipe, recipe.target) == "number"
    if not is_shaped and looks_continuous(table.columns[recipe.target], table.decimal):
        message = msg(
            "The target {column:q} looks continuous: each of its numbers counts as a class. "
            "Predict it as a number, by regression, or cut it into classes.",
            column=recipe.target,
        )
        advice.append(
            Advice(
                message, msg("Cut it into three classes"), binning_the_target(recipe.target), Harm.MISREADS
            )
        )
    for name in dict.fromkeys(
        [*feature_names(table, recipe), recipe.target, *recipe.sources, recipe.evaluate.dated_by]
    ):
        if name is None or name in flagged:
            continue
        if isinstance(column := table.columns[name], Categorical):
            advice += about_category(table, recipe, name, column)
        elif type_of(table, name) is DATE:
            advice += _about_dates(table, recipe, name)
        elif name not in recipe.derived:
            advice += _about_number(table, recipe, name, column)
    return advice


def check_up(table: Table, recipe: Recipe, cache: StageCache = NO_CACHE) -> tuple[Advice, ...]:
    shaping = recipe.only(
        "target", "read", "drop", "derived", "columns", "other_columns", "task", "weight", "evaluate"
    )
    advice = list(cache.run(_about_columns, table, shaping))
    for name in cache.run(leaking_columns, table, recipe.target, feature_names(table, recipe)):
        message = msg(
            "{column:q} gives the target away: by itself it predicts almost every row. "
            "If it is not known before the outcome is, the scores mean nothing.",
            column=name,
        )
        advice.append(leaving_out(message, recipe, name, Harm.FLATTERS))
    return worst_first(advice)
