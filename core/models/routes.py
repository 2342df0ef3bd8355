"""Send rows down a finished tree."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from gainly.core.kernels.layout import Codes
from gainly.core.kernels.route import Routes, route_rows
from gainly.core.models.fitted import FittedModel
from gainly.core.models.tree import Tree
from gainly.core.preparing.binning import bin_codes
from gainly.core.preparing.encode import EncodedColumn, lay_out, shrunk
from gainly.core.preparing.features import NumberFeature
from gainly.core.reading.table import Column, Table
from gainly.core.support.arrays import Ints
from gainly.core.support.errors import no_such_column
from gainly.core.support.messages import msg


def route(
    tree: Tree, codes: Codes, rows: Ints, groups: Ints | None = None, *, shares: bool = False
) -> Routes:
    """With `groups`, one small integer per row, also tally the weight of each group at every node."""
    n, n_classes = len(rows), tree.statistics.shape[1]
    n_groups = 0 if groups is None else max(n_classes, int(groups.max(initial=0)) + 1)
    routes = Routes(
        np.empty(n, np.int32),
        np.empty(n, np.int32),
        np.empty(n, np.int32),
        np.empty((n if shares else 0, n_classes)),
        np.zeros((0 if groups is None else len(tree), n_groups)),
    )
    groups = np.empty(0, np.int32) if groups is None else groups.astype(np.int32)
    route_rows(codes, tree.nodes, rows.astype(np.int32), groups, tree.target.tolerance, routes)
    return routes


def require_columns(model: FittedModel, present: Collection[str]) -> None:
    for feature in model.tested_features:
        if feature.name not in present:
            problem = msg("The table has no column {column:q}, which the tree tests.", column=feature.name)
            raise no_such_column(problem, feature.name, present)


def _coded(model: FittedModel, column: int, cells: Column) -> EncodedColumn:
    feature, tree = model.features[column], model.tree
    if not feature.has_thresholds:
        return EncodedColumn(feature, shrunk(feature.codes(cells)))
    assert isinstance(feature, NumberFeature)
    # A number matters only by where it lies among the tree's thresholds.
    thresholds = np.unique(tree.threshold[tree.column == column])
    codes = bin_codes(feature.numbers(cells), thresholds.tolist())
    return EncodedColumn(feature, shrunk(codes), np.append(thresholds, np.inf))


def route_table(
    model: FittedModel, table: Table, rows: Ints, groups: Ints | None = None, *, shares: bool = False
) -> Routes:
    """Route rows that training never encoded. Only the tested columns are needed."""
    require_columns(model, table.columns)
    tree, encoded = model.tree, []
    for column in tree.tested_columns:
        cells = table.columns[model.features[column].name]
        encoded.append(_coded(model, column, cells if len(rows) == table.n_rows else cells[rows]))
    renumbered = replace(tree, column=np.searchsorted(tree.tested_columns, tree.column))
    return route(renumbered, lay_out(encoded, len(rows), 0), np.arange(len(rows)), groups, shares=shares)
