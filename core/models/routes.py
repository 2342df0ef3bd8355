"""Send rows down a finished tree."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.kernels.layout import Codes
from gainly.core.kernels.route import Routes, Tally, Walk, route_rows
from gainly.core.models.fitted import FittedModel
from gainly.core.models.reading_steps import restoring_cuts
from gainly.core.models.tree import Tree
from gainly.core.preparing.binning import bin_codes
from gainly.core.preparing.encode import EncodedColumn, lay_out
from gainly.core.preparing.features import NumberFeature
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.preparing.ranks import shrunk
from gainly.core.reading.table import Categorical, Column, Table
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.errors import no_such_column


def route(
    tree: Tree, codes: Codes, rows: Ints, tally: Tally | None = None, *, shares: bool = False
) -> Routes:
    """Send rows down the tree. With a `tally`, also sum the amounts of each group at every node."""
    n = len(rows)
    target = tree.target
    n_shares = 1 if target.is_regression else tree.statistics.shape[1]
    is_vote = target.is_majority_vote
    routes = Routes(
        np.empty(n, np.int32),
        np.empty(n, np.int32),
        np.empty(n, np.int32),
        np.empty((n if shares or not is_vote else 0, n_shares)),
        np.zeros((len(tree) if tally else 0, n_shares)),
    )
    tally = (
        Tally(tally.group.astype(np.int32), tally.amount)
        if tally
        else Tally(np.empty(0, np.int32), np.empty(0))
    )
    size = len(tree)
    walk = Walk(
        np.empty((size, 4), np.int32),
        np.ascontiguousarray(tree.weight),
        np.empty(size, np.int64),
        np.empty(size),
        np.empty(n_shares),
    )
    route_rows(codes, tree.nodes, rows.astype(np.int32), tally, target.tolerance, walk, routes)
    if is_vote:
        return routes
    return routes._replace(
        predicted=routes.shares[:, 0] if target.is_regression else target.predict(routes.shares)
    )


def losses_as_leaves(tree: Tree, send: Callable[[Tally], Routes], outcomes: Outcomes) -> Floats:
    """The loss that each node would have as a leaf, on the rows that `send` routes."""
    weights = outcomes.row_weights
    if outcomes.numbers is None:
        return tree.target.loss(send(Tally(outcomes.classes, weights)).arrivals, tree.prediction)
    distances = outcomes.numbers - tree.prediction[0]
    predicted = tree.prediction - tree.prediction[0]
    weight, total, squares = (
        send(Tally(outcomes.classes, weights * distances**power)).arrivals[:, 0] for power in range(3)
    )
    return np.asarray(squares - 2 * predicted * total + predicted**2 * weight)


def require_columns(model: FittedModel, present: Collection[str]) -> None:
    for feature in model.tested_features:
        derived = None if feature.name in present else model.recipe.derived.get(feature.name)
        for name in derived.of if derived else [feature.name]:
            if name not in present:
                problem = msg("The table has no column {column:q}, which the tree tests.", column=name)
                raise no_such_column(problem, name, present)


def with_cuts_restored(model: FittedModel, column: int, cells: Column) -> Column:
    """The cells of a feature, with each number that is a cut in 32 bits replaced by that cut."""
    if isinstance(cells, Categorical) or cells.dtype.kind != "f":
        return cells
    step = restoring_cuts(model, column)
    return cells if step is None else step.apply(cells)


def _coded(model: FittedModel, column: int, cells: Column) -> EncodedColumn:
    feature = model.features[column]
    tree = model.tree
    cells = with_cuts_restored(model, column, cells)
    if not feature.has_thresholds:
        return EncodedColumn(feature, shrunk(feature.codes(cells)))
    assert isinstance(feature, NumberFeature)
    # A number matters only by where it lies among the tree's thresholds.
    thresholds = tree.thresholds_of(column)
    codes = bin_codes(feature.numbers(cells), thresholds.tolist())
    return EncodedColumn(feature, shrunk(codes), np.append(thresholds, np.inf))


def route_table(
    model: FittedModel, table: Table, rows: Ints, tally: Tally | None = None, *, shares: bool = False
) -> Routes:
    """Route rows that training never encoded. Only the tested columns are needed."""
    require_columns(model, table.columns)
    tree = model.tree
    encoded = []
    for column in tree.tested_columns:
        cells = table.columns[model.features[column].name]
        encoded.append(_coded(model, column, cells if len(rows) == table.n_rows else cells[rows]))
    renumbered = replace(tree, column=np.searchsorted(tree.tested_columns, tree.column))
    return route(renumbered, lay_out(encoded, len(rows), 0), np.arange(len(rows)), tally, shares=shares)
