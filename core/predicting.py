"""Read a second table as the training table was read, and predict its rows."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.arrays import Ints
from gainly.core.errors import counted, first_few, quoted
from gainly.core.kernels.route import Routes
from gainly.core.learned import Learned
from gainly.core.learning.routes import route_table, tested_features
from gainly.core.memo import FORGETFUL, Memo
from gainly.core.reading.frames import names_of, table_of_frame
from gainly.core.reading.header import Expected, match_names
from gainly.core.reading.second import read_second_sheet
from gainly.core.reading.sheet import Sheet, Source, typed_table
from gainly.core.reading.table import Table, as_text


def expected_by(learned: Learned) -> Expected:
    read = learned.recipe.read
    return Expected(
        names=tuple(learned.types),
        target=learned.target.name,
        typings={name: feature.typing for name, feature in learned.by_name.items()},
        labels=frozenset(value for feature in learned.by_name.values() for value in feature.raw_values),
        original_names=read.rename,
        decimal=read.decimal or ".",
    )


def read_for(learned: Learned, source: Source, memo: Memo = FORGETFUL) -> tuple[Sheet, Table]:
    expected = expected_by(learned)
    sheet = read_second_sheet(source, learned.recipe.read, expected, memo)
    return sheet, typed_table(sheet, expected.typings, memo)


def tested_table(learned: Learned, frame: pd.DataFrame) -> Table:
    """The columns of any DataFrame that the tree tests."""
    expected = expected_by(learned)
    names = list(match_names(names_of(frame), expected).values())
    typings = {own.name: own.typing for own in tested_features(learned.tree, learned.features, names)}
    return table_of_frame(frame, names, typings, expected.decimal)


@dataclass(frozen=True, eq=False)
class Predicted:
    routes: Routes
    warnings: tuple[str, ...]


def _unseen_warnings(learned: Learned, table: Table, rows: Ints, routes: Routes) -> tuple[str, ...]:
    stopped = np.flatnonzero(routes.unseen_at >= 0)
    if not len(stopped):
        return ()
    columns, found = learned.tree.column[routes.unseen_at[stopped]], Counter[str]()
    for column in pd.unique(columns):
        name = learned.features[column].name
        values = as_text(table.columns[name][rows[stopped[columns == column]]])
        for label, count in zip(values.labels, values.counts().tolist(), strict=True):
            found[f"{quoted(name)} = {quoted(label)}"] += count
    named = [text for text, count in found.most_common() if count]
    return (
        f"{len(stopped):,} of {counted(len(rows), 'row')} stopped at an unseen category, one that training "
        f"never saw, and took that node's majority: {first_few(named)}.",
    )


def predict(learned: Learned, table: Table, rows: Ints | None = None, *, shares: bool = False) -> Predicted:
    rows = np.arange(table.n_rows) if rows is None else rows
    routes = route_table(learned.tree, learned.features, table, rows, shares=shares)
    return Predicted(routes, _unseen_warnings(learned, table, rows, routes))
