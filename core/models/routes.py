"""Send rows down a finished tree."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.kernels.layout import Codes
from gainly.core.kernels.route import Routes, Tally, Walk, route_rows
from gainly.core.models.fitted import FittedModel
from gainly.core.models.reading_steps import restore_cuts_step
from gainly.core.models.tree import Tree
from gainly.core.preparing.binning import bin_codes
from gainly.core.preparing.encode import EncodedColumn, lay_out
from gainly.core.preparing.features import NumberFeature
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.preparing.ranks import narrowed_codes
from gainly.core.reading.table import Categorical, Column, Table
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.errors import no_such_column


def route(
    tree: Tree, codes: Codes, rows: Ints, tally: Tally | None = None, *, shares: bool = False
) -> Routes:
    """Send encoded rows down the tree, and give each row's prediction and last node.

    With `shares`, also give each row's share of each class. With a `tally`, also sum the amounts of each
    group at every node.
    """
    n_rows = len(rows)
    n_nodes = len(tree)
    target = tree.target
    n_shares = 1 if target.is_regression else tree.statistics.shape[1]
    # The kernel itself predicts only by majority. Any other prediction is made from the shares.
    is_vote = target.is_majority_vote
    needs_shares = shares or not is_vote
    routes = Routes(
        predicted=np.empty(n_rows, np.int32),
        end=np.empty(n_rows, np.int32),
        unseen_at=np.empty(n_rows, np.int32),
        shares=np.empty((n_rows if needs_shares else 0, n_shares)),
        arrivals=np.zeros((n_nodes if tally else 0, n_shares)),
    )
    if tally:
        tally = Tally(tally.group.astype(np.int32), tally.amount)
    else:
        tally = Tally(np.empty(0, np.int32), np.empty(0))
    walk = Walk(
        np.empty((n_nodes, 4), np.int32),
        np.ascontiguousarray(tree.weight),
        np.empty(n_nodes, np.int64),
        np.empty(n_nodes),
        np.empty(n_shares),
    )
    route_rows(codes, tree.nodes, rows.astype(np.int32), tally, target.tolerance, walk, routes)
    if is_vote:
        return routes
    predicted = routes.shares[:, 0] if target.is_regression else target.predict(routes.shares)
    return routes._replace(predicted=predicted)


def with_rows_counted(tree: Tree, codes: Codes, rows: Ints) -> Tree:
    """Fill in the tree's `n_rows` from its training rows, also below the splits that are pruned."""
    unpruned = replace(tree, stop=np.where(tree.branches > 0, 0, tree.stop))
    each_once = Tally(np.zeros(len(rows), np.int32), np.ones(len(rows)))
    return replace(tree, n_rows=route(unpruned, codes, rows, each_once).arrivals[:, 0].copy())


def losses_as_leaves(tree: Tree, send: Callable[[Tally], Routes], outcomes: Outcomes) -> Floats:
    """Compute the loss that each node would have as a leaf, on some rows with these outcomes.

    `send` routes those rows down the tree with the tally that it is given.
    """
    weights = outcomes.row_weights
    if outcomes.numbers is None:
        return tree.target.loss(send(Tally(outcomes.classes, weights)).arrivals, tree.prediction)
    # Measure from the root's mean. At each node, sum the weights, the weighted distances and their
    # weighted squares. The squared error around the node's prediction follows from those three.
    distances = outcomes.numbers - tree.prediction[0]
    predicted = tree.prediction - tree.prediction[0]
    weight, total, squares = (
        send(Tally(outcomes.classes, weights * distances**power)).arrivals[:, 0] for power in range(3)
    )
    return np.asarray(squares - 2 * predicted * total + predicted**2 * weight)


def require_columns(model: FittedModel, present: Collection[str]) -> None:
    """Raise an error if a column that the tree tests is not `present`, and cannot be derived either."""
    for feature in model.tested_features:
        derived = None if feature.name in present else model.recipe.derived.get(feature.name)
        needed = derived.of if derived else [feature.name]
        for name in needed:
            if name not in present:
                problem = msg("The table has no column {column:q}, which the tree tests.", column=name)
                raise no_such_column(problem, name, present)


def with_cuts_restored(model: FittedModel, column: int, cells: Column) -> Column:
    """Give a feature's cells, with each number that is a cut's 32-bit form replaced by that cut."""
    if isinstance(cells, Categorical) or cells.dtype.kind != "f":
        return cells
    step = restore_cuts_step(model, column)
    return cells if step is None else step.apply(cells)


def _encoded_column(model: FittedModel, column: int, cells: Column) -> EncodedColumn:
    """Turn the cells of the feature at this position into the integer codes that routing takes."""
    feature = model.features[column]
    tree = model.tree
    cells = with_cuts_restored(model, column, cells)
    if not feature.has_thresholds:
        return EncodedColumn(feature, narrowed_codes(feature.codes(cells)))
    assert isinstance(feature, NumberFeature)
    # A number matters only by where it lies among the tree's thresholds.
    thresholds = tree.thresholds_of(column)
    codes = bin_codes(feature.numbers(cells), thresholds.tolist())
    return EncodedColumn(feature, narrowed_codes(codes), np.append(thresholds, np.inf))


def route_table(
    model: FittedModel, table: Table, rows: Ints, tally: Tally | None = None, *, shares: bool = False
) -> Routes:
    """Encode rows of a typed table and send them down the tree. Only the tested columns are needed."""
    require_columns(model, table.columns)
    tree = model.tree
    is_whole_table = len(rows) == table.n_rows and np.array_equal(rows, np.arange(table.n_rows))
    encoded = []
    for column in tree.tested_columns:
        cells = table.columns[model.features[column].name]
        if not is_whole_table:
            cells = cells[rows]
        encoded.append(_encoded_column(model, column, cells))
    # Only the tested columns are encoded, so the tree must number its columns among those.
    renumbered = replace(tree, column=np.searchsorted(tree.tested_columns, tree.column))
    return route(renumbered, lay_out(encoded, len(rows), 0), np.arange(len(rows)), tally, shares=shares)
