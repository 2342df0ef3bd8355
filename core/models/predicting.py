"""Read a second table as the training table was read, and predict its rows."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gainly.core.kernels.route import Routes
from gainly.core.models.fitted import FittedModel
from gainly.core.models.routes import require_columns, route_table
from gainly.core.reading.frames import names_of, table_of_frame
from gainly.core.reading.header import Expected, match_names
from gainly.core.reading.second import read_second_sheet
from gainly.core.reading.sheet import Sheet, Source, typed_table
from gainly.core.reading.table import Table, as_categorical
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.support.messages import Message, msg, plural


def expected_by(model: FittedModel) -> Expected:
    read = model.recipe.read
    return Expected(
        names=tuple(model.types),
        target=model.target.name,
        typings={name: feature.typing for name, feature in model.by_name.items()},
        labels=frozenset(value for feature in model.by_name.values() for value in feature.raw_values),
        original_names=read.rename,
        decimal=read.decimal or ".",
    )


def read_for(model: FittedModel, source: Source, cache: StageCache = NO_CACHE) -> tuple[Sheet, Table]:
    expected = expected_by(model)
    sheet = read_second_sheet(source, model.recipe.read, expected, cache)
    return sheet, typed_table(sheet, expected.typings, cache)


def tested_table(model: FittedModel, frame: pd.DataFrame) -> Table:
    """The columns of any DataFrame that the tree tests."""
    expected = expected_by(model)
    names = list(match_names(names_of(frame), expected).values())
    require_columns(model, names)
    typings = {feature.name: feature.typing for feature in model.tested_features}
    return table_of_frame(frame, names, typings, expected.decimal)


@dataclass(frozen=True, eq=False)
class Routed:
    routes: Routes
    warnings: tuple[Message, ...]


def _unseen_warnings(model: FittedModel, table: Table, rows: Ints, routes: Routes) -> tuple[Message, ...]:
    stopped = np.flatnonzero(routes.unseen_at >= 0)
    if not len(stopped):
        return ()
    columns, found = model.tree.column[routes.unseen_at[stopped]], Counter[tuple[str, str]]()
    for column in pd.unique(columns):
        name = model.features[column].name
        values = as_categorical(table.columns[name][rows[stopped[columns == column]]])
        for label, count in zip(values.labels, values.counts().tolist(), strict=True):
            found[name, label] += count
    named = [
        msg("{column:q} = {value:q}", column=name, value=label)
        for (name, label), count in found.most_common()
        if count
    ]
    if ALGORITHMS[model.recipe.tree.algorithm].is_two_way:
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


def predict(model: FittedModel, table: Table, rows: Ints | None = None, *, shares: bool = False) -> Routed:
    rows = np.arange(table.n_rows) if rows is None else rows
    routes = route_table(model, table, rows, shares=shares)
    return Routed(routes, _unseen_warnings(model, table, rows, routes))


def predicted_column(model: FittedModel, routes: Routes) -> Any:
    """Labels as text, or numbers."""
    return (
        routes.predicted
        if model.is_regression
        else pd.array(model.classes, dtype="str").take(routes.predicted)
    )


def require_classes(model: FittedModel) -> None:
    if model.is_regression:
        raise GainlyError(msg("This model predicts a number, so it has no probabilities."))
