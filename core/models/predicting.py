"""Read a second table as the training table was read, and predict its rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.kernels.route import Routes, Tally
from gainly.core.models.fitted import FittedModel
from gainly.core.models.routed import Routed
from gainly.core.models.routes import require_columns, route_table, with_cuts_restored
from gainly.core.preparing.deriving import with_derived
from gainly.core.preparing.features import BinnedFeature, Feature
from gainly.core.reading.cells import Typing
from gainly.core.reading.dates import parse_dates
from gainly.core.reading.frames import names_of, notation_in, table_of_frame
from gainly.core.reading.matching import Expected, match_names
from gainly.core.reading.numbers import parse_amounts
from gainly.core.reading.sheet import Sheet, typed_table, typings_of
from gainly.core.reading.source import Source
from gainly.core.reading.table import Column, Table, TypedColumn, as_categorical, is_missing
from gainly.core.reading.test_tables import read_second_sheet
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.values.durations import duration_of
from gainly.core.values.notations import DURATIONS, DateNotation, Notation


def _typings_of_picking_columns(model: FittedModel) -> dict[str, Typing]:
    """Say how to read the columns that filter or divide a table's rows, for those that are no features."""
    recipe = model.recipe
    names = [name for name in recipe.columns_that_pick_rows if name not in recipe.derived]
    return typings_of(recipe, names)


def expected_columns(model: FittedModel) -> Expected:
    """Describe the training table's columns, so that a second table can be matched to them and read alike."""
    read = model.recipe.read
    return Expected(
        names=tuple(name for name in model.types if name not in model.recipe.derived),
        target=model.target.name,
        typings=_typings_of_picking_columns(model)
        | {name: model.typing_of(feature) for name, feature in (model.sources | model.by_name).items()},
        labels=frozenset(value for feature in model.by_name.values() for value in feature.raw_values),
        original_names=read.rename,
        decimal=read.decimal or ".",
        takes_ticks=model.takes_ticks,
    )


def read_table_for(model: FittedModel, source: Source, cache: StageCache = NO_CACHE) -> tuple[Sheet, Table]:
    """Read a file as the model's training table was read.

    Give its sheet, and its table with derived columns.
    """
    expected = expected_columns(model)
    sheet = read_second_sheet(source, model.recipe.read, expected, cache)
    return sheet, with_derived(typed_table(sheet, expected.typings, cache), model.recipe, cache)


def _with_training_spellings(
    feature: Feature, series: "pd.Series[Any]", notation: Notation, decimal: str
) -> "pd.Series[Any]":
    """Restore the spellings of categories, such as 5% or dates, that `read_table` turned into numbers.

    `notation` is the one by which `read_table` parsed the column.
    """
    spellings = feature.raw_values
    if isinstance(notation, DateNotation):
        seconds, _, _, offsets = parse_dates(
            spellings, notation.day_first, usually_day_first=False, is_declared=True, trained=notation
        )
        # A table of one unnamed column gives the same timestamps as `read_table` does.
        typed = {"": TypedColumn(seconds, notation, offsets=offsets)}
        dates = Table({"": seconds}, len(seconds), typed=typed, notations={"": notation})
        values = dates.frame()[""].tolist()
    elif notation == DURATIONS:
        values = pd.to_timedelta(list(map(duration_of, spellings)), unit="s").tolist()
    else:
        values = parse_amounts(spellings, decimal, notation).numbers.tolist()
    spelling_of = {value: text for value, text in zip(values, spellings, strict=True) if not pd.isna(value)}
    return series.astype(object).map(lambda value: spelling_of.get(value, value))


def typed_table_for(
    model: FittedModel, frame: pd.DataFrame, features: Iterable[Feature], is_to_score: bool = False
) -> Table:
    """Make a typed table of those of these features that a DataFrame has, and of the derived columns.

    With `is_to_score`, the table also gets the filter's columns. Raise an error if the frame lacks a
    column that the tree tests.
    """
    expected = expected_columns(model)
    wanted = {feature.name: feature for feature in features}
    matched = match_names(names_of(frame), expected)
    frame = frame.copy(deep=False)
    require_columns(model, list(matched.values()))
    for position, (frame_name, name) in enumerate(matched.items()):
        if name not in wanted or not wanted[name].raw_values:
            continue
        if notation := notation_in(frame, frame_name):
            cells = _with_training_spellings(
                wanted[name], frame.iloc[:, position], notation, expected.decimal
            )
            frame.isetitem(position, cells.to_numpy())
    typings = {name: model.typing_of(feature) for name, feature in wanted.items()}
    if is_to_score:
        typings = dict(expected.typings) | typings
    table = table_of_frame(frame, list(matched.values()), typings, expected.decimal)
    return with_derived(table, model.recipe)


def _shaped_column(feature: Feature, column: Column) -> Column:
    """Give a column as the tree sees it: filled numbers, or the labels of its categories or bins."""
    if not feature.has_thresholds:
        return feature.labels(column)
    if feature.fill is None:
        return column
    return np.where(is_missing(column), feature.fill, np.asarray(column))


def shaped_frame(table: Table, features: Sequence[Feature]) -> pd.DataFrame:
    """Make a DataFrame of those of these features that the table has, filled, binned and grouped."""
    features = [feature for feature in features if feature.name in table.columns]
    columns = {feature.name: _shaped_column(feature, table.columns[feature.name]) for feature in features}
    frame = replace(table, columns=columns).frame()
    for feature in features:
        if isinstance(feature, BinnedFeature):
            frame[feature.name] = frame[feature.name].cat.as_ordered()
    return frame


def transformed_frame(model: FittedModel, table: Table) -> pd.DataFrame:
    """Make a DataFrame of those of the model's features that the table has, as the tree sees them."""
    columns = {
        feature.name: with_cuts_restored(model, column, table.columns[feature.name])
        for column, feature in enumerate(model.features)
        if feature.name in table.columns
    }
    return shaped_frame(replace(table, columns=columns), model.features)


def table_of_tested_columns(model: FittedModel, frame: pd.DataFrame) -> Table:
    """Make a typed table of just those columns of a DataFrame that the tree needs in order to predict."""
    return typed_table_for(model, frame, [*model.tested_features, *model.inputs])


def _unseen_warnings(model: FittedModel, table: Table, rows: Ints, routes: Routes) -> tuple[Message, ...]:
    """Warn of the rows that met a category which training never saw, naming the commonest first."""
    stopped = np.flatnonzero(routes.unseen_at >= 0)
    if not len(stopped):
        return ()
    columns = model.tree.column[routes.unseen_at[stopped]]
    n_rows_by_value = Counter[tuple[str, str]]()
    for column in pd.unique(columns):
        name = model.features[column].name
        unseen_rows = rows[stopped[columns == column]]
        values = as_categorical(table.columns[name][unseen_rows])
        for label, count in zip(values.labels, values.counts().tolist(), strict=True):
            n_rows_by_value[name, label] += count
    named = [
        msg("{column:q} = {value:q}", column=name, value=label)
        for (name, label), count in n_rows_by_value.most_common()
        if count
    ]
    if model.tree.has_subsets[routes.unseen_at[stopped]].all():
        note = plural(
            "{met} of {count} row met an unseen category, one that training never saw, "
            "and took the branch for other values: {values}.",
            "{met} of {count} rows met an unseen category, one that training never saw, "
            "and took the branch for other values: {values}.",
            len(rows),
            met=len(stopped),
            values=named,
        )
        return (note,)
    return (
        plural(
            "{stopped} of {count} row stopped at an unseen category, one that training never saw, "
            "and took that node's majority: {values}.",
            "{stopped} of {count} rows stopped at an unseen category, one that training never saw, "
            "and took that node's majority: {values}.",
            len(rows),
            stopped=len(stopped),
            values=named,
        ),
    )


def predict(
    model: FittedModel,
    table: Table,
    rows: Ints | None = None,
    tally: Tally | None = None,
    *,
    shares: bool = False,
) -> Routed:
    """Predict these rows of a table, or all of them, with warnings about its cells and unseen categories.

    `tally` and `shares` are as in `routes.route`.
    """
    rows = np.arange(table.n_rows) if rows is None else rows
    routes = route_table(model, table, rows, tally, shares=shares)
    return Routed(routes, (*table.doubts, *_unseen_warnings(model, table, rows, routes)))


def require_classes(model: FittedModel) -> None:
    if model.is_regression:
        raise GainlyError(msg("This model predicts a number, so it has no probabilities."))
