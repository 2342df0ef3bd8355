"""Add a recipe's derived columns to a table. They are made from raw values, before any fill."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.preparing.ticks import is_ticked, ticked_options
from gainly.core.reading.column_types import CATEGORY, DATE, DURATION, NUMBER, type_of
from gainly.core.reading.table import Table, compacted
from gainly.core.recipe.derived import Derived
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Floats
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError, no_such_column
from gainly.core.values.notations import DAY, PLAIN, DateNotation, Notation

_ARITHMETIC = {"/": np.divide, "-": np.subtract, "+": np.add, "*": np.multiply}


def is_valid_source(table: Table, operation: str, name: str) -> bool:
    """Whether an operation of `recipe.derived.OPERATIONS` can take this column as a source."""
    if operation == "ticked":
        return ticked_options(table, name) is not None
    notation = table.notation(name)
    kind = type_of(table, name)
    if operation in ("ratio", "difference", "sum", "product"):
        return kind in (NUMBER, DURATION) or (kind is DATE and operation == "difference")
    if not isinstance(notation, DateNotation):
        return False
    if operation == "hour":
        return notation.shows != "date"
    return notation.shows != "time"


def _part_of_dates(part: str, seconds: Floats) -> Floats:
    """Give the year, month, weekday (Monday is 1) or hour of dates, which are seconds since 1970."""
    if part == "hour":
        return np.asarray(seconds % DAY // 3600)
    if part == "weekday":
        return np.asarray((seconds // DAY + 3) % 7 + 1)  # 1970 began on a Thursday.
    days = np.nan_to_num(seconds // DAY).astype("datetime64[D]")
    months = days.astype("datetime64[M]").astype(np.int64)  # since January 1970
    numbers = months // 12 + 1970 if part == "year" else months % 12 + 1
    return np.where(np.isnan(seconds), np.nan, numbers)


def _derived_column(table: Table, derived: Derived) -> tuple[Floats, Notation]:
    """Compute a derived column. A ratio to zero is missing, and the difference of two dates is in days."""
    first = np.asarray(table.columns[derived.of[0]], np.float64)
    if not derived.symbol:
        return _part_of_dates(derived.operation, first), PLAIN
    second = np.asarray(table.columns[derived.of[1]], np.float64)
    if derived.symbol == "/":
        second = np.where(second == 0, np.nan, second)
    with np.errstate(all="ignore"):
        numbers = _ARITHMETIC[derived.symbol](first, second)
    notation, other_notation = map(table.notation, derived.of)
    if isinstance(notation, DateNotation):
        zone, other_zone = map(table.offsets, derived.of)
        if zone is not None and other_zone is not None:  # The time that passed, whatever the clocks say.
            numbers = numbers - zone + other_zone
        return numbers / DAY, PLAIN
    keeps_unit = notation == other_notation and derived.symbol in "+-"
    return numbers, (notation if keeps_unit else PLAIN)


def _with_derived_columns(table: Table, wanted: Mapping[str, Derived]) -> Table:
    columns = dict(table.columns)
    notations = dict(table.notations)
    for name, derived in wanted.items():
        if derived.option is not None:
            columns[name] = is_ticked(table.columns[derived.of[0]], derived.option, derived.separator)
            continue
        numbers, notation = _derived_column(table, derived)
        columns[name] = compacted(numbers)
        if notation != PLAIN:
            notations[name] = notation
    return replace(table, columns=columns, notations=notations)


def with_derived(table: Table, recipe: Recipe, cache: StageCache = NO_CACHE) -> Table:
    """Add those of the recipe's derived columns whose sources the table has, and skip the others."""
    wanted = {
        name: derived for name, derived in recipe.derived.items() if set(derived.of) <= table.columns.keys()
    }
    return cache.run(_with_derived_columns, table, wanted) if wanted else table


def _check_derivable(table: Table, name: str, derived: Derived) -> None:
    if name in table.columns:
        raise GainlyError(
            msg(
                "The table has a column {column:q} already, so none can be derived under that name.",
                column=name,
            )
        )
    for source in derived.of:
        if source not in table.columns:
            problem = msg(
                "The table has no column {column:q}, from which {derived:q} is derived.",
                column=source,
                derived=name,
            )
            raise no_such_column(problem, source, table.columns)
    kinds = {type_of(table, source) for source in derived.of}
    if derived.option is not None:
        if kinds != {CATEGORY} or table.has_labels(derived.of[0]):
            problem = msg(
                "{derived:q} needs a category without labels, which lists the ticked options. "
                "{column:q} is none.",
                derived=name,
                column=derived.of[0],
            )
            raise GainlyError(problem)
        return
    are_numbers = kinds <= {NUMBER, DURATION}
    is_difference_of_dates = kinds == {DATE} and derived.symbol == "-"
    if derived.symbol and not (are_numbers or is_difference_of_dates):
        raise GainlyError(
            msg(
                "{derived:q} needs two columns of numbers or, for a difference, of dates. "
                "{columns:q} are not.",
                derived=name,
                columns=derived.of,
            )
        )
    if not derived.symbol and kinds != {DATE}:
        raise GainlyError(
            msg(
                "{derived:q} needs a column of dates, and {column:q} is none.",
                derived=name,
                column=derived.of[0],
            )
        )


def with_all_derived(table: Table, recipe: Recipe, cache: StageCache = NO_CACHE) -> Table:
    """Add all the recipe's derived columns to a table. Refuse a recipe with one that cannot be derived."""
    for name, derived in recipe.derived.items():
        _check_derivable(table, name, derived)
    return with_derived(table, recipe, cache)
