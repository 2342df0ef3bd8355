"""The check-up: what in a table will spoil its tree. A clean table gets no advice."""

from collections.abc import Iterator

import numpy as np

from gainly.core.i18n.messages import msg, plural
from gainly.core.preparing.changes import binning_the_target, spec_change
from gainly.core.preparing.checks.advice import Advice, Harm, advice_to_leave_out, as_missing, worst_first
from gainly.core.preparing.checks.identifiers import identifiers
from gainly.core.preparing.checks.leaks import leaking_columns
from gainly.core.preparing.checks.missing_codes import has_spike_at_zero, missing_codes
from gainly.core.preparing.checks.spellings import advice_on_category
from gainly.core.preparing.rows import feature_names, is_row_labels, unnamed_row_labels
from gainly.core.reading.column_types import CATEGORY, DATE, NUMBER, type_of
from gainly.core.reading.numbers import parse_amounts
from gainly.core.reading.table import Categorical, Column, Table, as_categorical
from gainly.core.reading.typed_columns import day_and_month_doubt
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe, declared_type, spec_for
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.values.numbers import spelled

# A column of numbers looks continuous with more distinct values than one of these:
_SURELY_CONTINUOUS_VALUES = 50
_CONTINUOUS_VALUES = 20  # unless they are whole, and each has its share of many rows, as numbered classes do
_FEW_VALUES = 5  # if some have fractions, and they also outnumber half the rows
_RARE_VALUE_SHARE = 0.1  # of the rows that the average value has


def looks_continuous(column: Column, decimal: str) -> bool:
    """Whether a column holds only numbers, with too many distinct ones to be meant as classes."""
    as_text = as_categorical(column)
    labels = as_text.labels
    numbers = parse_amounts(labels, decimal).numbers
    if np.isnan(numbers).any():
        return False
    n_values = len(labels)
    has_fractions = np.any(numbers != np.floor(numbers))
    has_a_rare_value = n_values and as_text.counts().min() < _RARE_VALUE_SHARE * len(column) / n_values
    return bool(
        (has_fractions and n_values > max(_FEW_VALUES, len(column) / 2))
        or (
            n_values > _CONTINUOUS_VALUES and (has_fractions or has_a_rare_value or n_values**2 > len(column))
        )
        or n_values > _SURELY_CONTINUOUS_VALUES
    )


def _advice_on_number(table: Table, recipe: Recipe, name: str) -> Iterator[Advice]:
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
    for code, count, _ in missing_codes(table, name):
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


def advice_on_zeros(table: Table, recipe: Recipe) -> Iterator[Advice]:
    """Ask whether 0 means "not measured" in the features where it stands apart from the other values."""
    measured = (name for name in feature_names(table, recipe) if name not in recipe.derived)
    names = [name for name in measured if type_of(table, name) is NUMBER and has_spike_at_zero(table, name)]
    if not names:
        return
    message = msg(
        "Several rows hold 0 in {columns:q}, far below the other values. Does 0 mean “not measured” there?",
        columns=names,
    )
    changes: Changes = {}
    for name in names:
        changes |= as_missing(recipe, name, NUMBER, ["0"])
    yield Advice(message, msg("Treat 0 as missing"), changes, Harm.MISREADS, is_question=True)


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
            values=np.count_nonzero(as_categorical(table.columns[name]).counts()),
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
    advice = [_advice_on_identifier(table, recipe, name) for name in identifying]
    advice += _advice_on_row_labels(table, recipe)
    advice += _advice_on_continuous_target(table, recipe)
    in_use = [*feature_names(table, recipe), recipe.target, *recipe.sources, *recipe.columns_that_pick_rows]
    for name in dict.fromkeys(in_use):
        if name is None or name in identifying:
            continue
        column = table.columns[name]
        if isinstance(column, Categorical):
            advice += advice_on_category(table, recipe, name, column)
        elif type_of(table, name) is DATE:
            advice += _advice_on_dates(table, recipe, name)
        elif name not in recipe.derived:
            advice += _advice_on_number(table, recipe, name)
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
