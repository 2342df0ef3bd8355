"""Send rows down a finished tree."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from gainly.core.arrays import Ints
from gainly.core.errors import no_such_column
from gainly.core.kernels.layout import Codes
from gainly.core.kernels.route import Routes, route_rows
from gainly.core.learning.tree import Tree
from gainly.core.preparing.binning import bin_codes
from gainly.core.preparing.encode import Encoded, lay_out, shrunk
from gainly.core.preparing.features import Feature
from gainly.core.reading.table import Table


def route(
    tree: Tree, codes: Codes, rows: Ints, groups: Ints | None = None, *, shares: bool = False
) -> Routes:
    """With `groups`, one small integer per row, also tally the weight of each group at every node."""
    n, n_classes = len(rows), tree.class_weights.shape[1]
    n_groups = 0 if groups is None else max(n_classes, int(groups.max(initial=0)) + 1)
    routes = Routes(
        np.empty(n, np.int32),
        np.empty(n, np.int32),
        np.empty(n, np.int32),
        np.empty((n if shares else 0, n_classes)),
        np.zeros((0 if groups is None else len(tree), n_groups)),
    )
    groups = np.empty(0, np.int32) if groups is None else groups.astype(np.int32)
    route_rows(codes, tree.nodes, rows.astype(np.int32), groups, tree.tolerance, routes)
    return routes


def tested_columns(tree: Tree) -> list[int]:
    return [int(column) for column in np.unique(tree.column[tree.live & (tree.stop == 0)])]


def tested_features(tree: Tree, features: Sequence[Feature], present: Collection[str]) -> list[Feature]:
    """The features that the tree tests, each of which must be among the `present` columns."""
    tested = [features[column] for column in tested_columns(tree)]
    for feature in tested:
        if feature.name not in present:
            raise no_such_column(feature.name, present, "the tree tests")
    return tested


def route_table(
    tree: Tree,
    features: Sequence[Feature],
    table: Table,
    rows: Ints,
    groups: Ints | None = None,
    *,
    shares: bool = False,
) -> Routes:
    """Route rows that training never encoded. Only the tested columns are needed."""
    tested, encoded = tested_columns(tree), []
    for column, feature in zip(tested, tested_features(tree, features, table.columns), strict=True):
        cells = (
            table.columns[feature.name] if len(rows) == table.n_rows else table.columns[feature.name][rows]
        )
        if feature.has_thresholds:  # A number matters only by where it lies among the tree's thresholds.
            thresholds = np.unique(tree.threshold[tree.column == column])
            codes = bin_codes(feature.numbers(cells), thresholds.tolist())
            encoded.append(Encoded(feature, shrunk(codes), np.append(thresholds, np.inf)))
        else:
            encoded.append(Encoded(feature, shrunk(feature.codes(cells))))
    renumbered = replace(tree, column=np.searchsorted(tested, tree.column))
    return route(renumbered, lay_out(encoded, len(rows), 0), np.arange(len(rows)), groups, shares=shares)
