"""Judge a frozen model on new rows: have its leaves' shares, its columns or its scores moved?"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainly.core.evaluation.drift import Shift, shift
from gainly.core.evaluation.run import score_file
from gainly.core.evaluation.scored import Scored
from gainly.core.evaluation.separation import Separation, separation
from gainly.core.evaluation.uncertainty import Sample
from gainly.core.i18n.messages import Message, about_file, msg
from gainly.core.kernels.route import Tally
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import predict, read_table_for
from gainly.core.preparing.binning import bin_codes, is_finite
from gainly.core.preparing.features import CategoryFeature, NumberFeature
from gainly.core.preparing.filters import passes_filter
from gainly.core.preparing.outcomes import quantiles
from gainly.core.preparing.rows import comparable_rows
from gainly.core.preparing.weights import check_weights, row_weights
from gainly.core.reading.source import Source
from gainly.core.reading.table import Table, as_categorical
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError, errors_naming_file
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import EPSILON

_DECILES = np.arange(1, 10) / 10
_FEWEST_ROWS_FOR_A_SLOPE = 30
_FEW_VALUES = 2 * len(_DECILES)  # With no more distinct numbers than this, each is a cell.
_SEEN_ONCE = 1.5  # A value counts as seen once if it has at most this many independent rows.


@dataclass(frozen=True)
class Drift:
    """How one column's values have moved between the baseline table and the new one."""

    shift: Shift
    unseen: dict[str, float]  # each new value's share of the new rows, the largest first
    is_tested: bool  # whether the tree asks about the column
    usual_unseen: float = 0.0  # the share of new values to be expected, from those that the baseline has once

    @property
    def psi(self) -> float:
        return self.shift.psi


@dataclass(frozen=True, eq=False)
class Monitoring:
    """What `monitor` found when it compared a table of new rows with a model's training rows."""

    model: FittedModel
    file: str
    rows_counted: int  # in the leaves: those of the `rows` that the row rules keep
    rows: int
    nodes: Ints  # the leaves, and the splits at which rows stopped for an unseen value
    expected: Floats  # each node's share of the training rows
    actual: Floats  # each node's share of the new rows
    unseen_share: float  # the share of the new rows that met a value which training never saw
    test: Scored | None  # None if the new rows have no labels
    columns: dict[str, Drift] | None  # None without a baseline table to compare with
    warnings: list[Message]
    n_old: float  # the effective number of training rows
    n_new: float  # the effective number of new rows

    @cached_property
    def shift(self) -> Shift:
        """How far the rows' shares of the leaves have moved.

        The leaves are put in depth-first order, so that small ones are merged with their neighbours in the
        tree.
        """
        place = {node: number for number, (node, _) in enumerate(self.model.tree.depth_first())}
        order = np.argsort([place[node] for node in self.nodes.tolist()])
        return shift(self.expected[order], self.actual[order], self.n_old, self.n_new)

    @property
    def psi(self) -> float:
        return self.shift.psi

    @cached_property
    def separation(self) -> Separation | None:
        """How well the leaves tell the new rows apart, if enough of them have labels."""
        if self.test is None or self.test.sample.n_units < _FEWEST_ROWS_FOR_A_SLOPE:
            return None
        return separation(self.model, self.test, self.n_old)


def _checked_weights(model: FittedModel, table: Table) -> Floats:
    """Give every row's weight, or ones without weights. Refuse a table with no rows or no weight."""
    rows = np.arange(table.n_rows)
    name = model.recipe.weight
    if name is not None and name in table.columns:
        check_weights(table, name, rows)
    weights = row_weights(table, model.recipe, rows)
    if not table.n_rows or (weights is not None and not weights.sum() > 0):
        raise GainlyError(msg("The table has no rows to judge the model on."))
    return np.ones(table.n_rows) if weights is None else weights


def _cell_edges(numbers: Floats, weights: Floats) -> list[float]:
    """Choose the edges of the cells in which a numeric column's drift is measured.

    They are the deciles. A value that a tenth of the rows share, or one of only a few, gets a cell to itself.
    """
    values, codes = np.unique(numbers, return_inverse=True)
    is_few = len(values) <= _FEW_VALUES
    is_common = np.bincount(codes, weights) >= weights.sum() / 10
    set_apart = values[is_few | is_common]
    edges = [*set_apart, *np.nextafter(set_apart, -np.inf)]
    if not is_few:
        edges.extend(quantiles(numbers, weights, _DECILES))
    return [float(edge) for edge in np.unique(edges)]


class _WeightedTable(NamedTuple):
    """One of the two tables whose columns are compared."""

    table: Table
    weights: Floats
    size: float  # the effective number of rows


def _number_drift(name: str, old: _WeightedTable, new: _WeightedTable, is_tested: bool) -> Drift:
    """Measure the drift of a column's raw numbers, by the baseline's deciles. Missing is one more value."""
    old_numbers = NumberFeature(name).numbers(old.table.columns[name]).astype(np.float64)
    new_numbers = NumberFeature(name).numbers(new.table.columns[name]).astype(np.float64)
    is_known = is_finite(old_numbers) & (old.weights > 0)
    edges = _cell_edges(old_numbers[is_known], old.weights[is_known])
    n_cells = len(edges) + 2  # the bins, and one cell for missing values
    before = np.bincount(bin_codes(old_numbers, edges), old.weights, n_cells)
    after = np.bincount(bin_codes(new_numbers, edges), new.weights, n_cells)
    return Drift(shift(before, after, old.size, new.size), {}, is_tested)


def _category_drift(name: str, old: _WeightedTable, new: _WeightedTable, is_tested: bool) -> Drift:
    """Measure the drift of a column's raw labels, and list the new ones. Missing is one more value."""
    old_column = old.table.columns[name]
    seen = as_categorical(old_column).in_order_of_appearance()
    old_texts = CategoryFeature(name, values=seen).labels(old_column)
    new_texts = CategoryFeature(name, values=seen).labels(new.table.columns[name])
    labels = list(dict.fromkeys([*seen, *new_texts.in_order_of_appearance()]))
    missing_code = len(labels)
    old_codes = old_texts.positions_in(labels, missing_code, -1)
    new_codes = new_texts.positions_in(labels, missing_code, -1)
    before = np.bincount(old_codes, old.weights, missing_code + 1)
    after = np.bincount(new_codes, new.weights, missing_code + 1)

    # The more values the baseline has only once, the more new ones are to be expected.
    rows_per_draw = len(old_column) / old.size
    n_seen_once = np.count_nonzero(np.bincount(old_codes) <= rows_per_draw * _SEEN_ONCE)
    usual_unseen = min(float((n_seen_once + 1) / (old.size + 1)), 1.0)
    shares = pd.Series(after[:missing_code] / new.weights.sum(), labels)
    unseen_shares = shares.iloc[len(seen) :].sort_values(ascending=False, kind="stable")
    unseen = {str(label): share for label, share in unseen_shares.items()}

    # Small cells are merged with their neighbours. Side by side, the new values would stand out.
    order = np.append(np.argsort(labels), missing_code)
    return Drift(shift(before[order], after[order], old.size, new.size), unseen, is_tested, usual_unseen)


def _effective_size(model: FittedModel, table: Table, weights: Floats, rows: Ints | None = None) -> float:
    """How many independent rows or groups a table is worth, or the part of it that `rows` gives."""
    rows = np.arange(table.n_rows) if rows is None else rows
    is_weighted = model.recipe.weight in table.columns
    return Sample.of(table, model, rows, weights if is_weighted else None).n_units


def _weighted_table(model: FittedModel, table: Table) -> _WeightedTable:
    weights = _checked_weights(model, table)
    return _WeightedTable(table, weights, _effective_size(model, table, weights))


def _filtered(model: FittedModel, table: Table) -> Table:
    """Keep the rows of a table that pass the model's filter."""
    passes = passes_filter(table, model.recipe)
    if passes is None:
        return table
    rows = np.flatnonzero(passes)
    if not len(rows):
        raise GainlyError(msg("The recipe's row rules leave none of these rows to judge the model on."))
    return replace(
        table, columns={name: column[rows] for name, column in table.columns.items()}, n_rows=len(rows)
    )


def _drifts(model: FittedModel, baseline: Table, table: Table) -> dict[str, Drift]:
    """The drift of each column that both tables have, largest first."""
    tested = {feature.name for feature in model.tested_features}
    old = _weighted_table(model, baseline)
    new = _weighted_table(model, table)
    drifts = {}
    for feature in model.features:
        name = feature.name
        if name in baseline.columns and name in table.columns:
            drift_of = _number_drift if isinstance(feature, NumberFeature) else _category_drift
            drifts[name] = drift_of(name, old, new, name in tested)
    return dict(sorted(drifts.items(), key=lambda item: -item[1].psi))


def _node_shares(model: FittedModel, arrivals: Floats) -> tuple[Ints, Floats, Floats]:
    """List the nodes at which rows end, with each one's share of the training rows and of the new rows.

    `arrivals` is the weight of the new rows that reached each node of the tree.
    """
    tree = model.tree
    is_leaf = tree.branches == 0
    passed_down = np.bincount(tree.parent[1:], arrivals[1:], len(tree))
    ended = arrivals - passed_down
    nodes = np.flatnonzero(is_leaf | (ended > EPSILON * arrivals[0]))
    training_weights = tree.target.weight(model.unweighted_statistics)
    training_shares = np.where(is_leaf, training_weights / training_weights[0], 0.0)
    return nodes, training_shares[nodes], ended[nodes] / arrivals[0]


def _effective_training_rows(
    model: FittedModel, baseline: Table | None, n_new: float, new_weight: float
) -> float:
    """Estimate how many independent rows a model was trained on.

    A model holds only its rows' total weight. They are taken to be weighted and grouped as the baseline's
    rows are or, without a baseline, as the new rows are.
    """
    training_weight = float(model.tree.target.weight(model.unweighted_statistics[0]))
    if baseline is None:
        return training_weight * n_new / new_weight
    old = _weighted_table(model, baseline)
    old_weight: float = old.weights.sum()
    return training_weight * old.size / old_weight


def monitor(model: FittedModel, source: Source, baseline: Table | None, cache: StageCache) -> Monitoring:
    """Compare a file of new rows with those that a model was trained on.

    The leaves count the rows that the row rules keep. The columns' drift counts all that pass the filter,
    and needs a `baseline` table to compare with.
    """
    sheet, table = read_table_for(model, source, cache)
    with errors_naming_file(source.name):
        present = [feature.name for feature in model.features if feature.name in table.columns]
        rows = comparable_rows(table, model.recipe, present)
        weights = _checked_weights(model, table)[rows]
        if not weights.sum():
            raise GainlyError(msg("The recipe's row rules leave none of these rows to judge the model on."))
        routed = predict(model, table, rows, Tally(np.zeros_like(rows), weights))
        arrivals = routed.routes.arrivals[:, 0]
        warnings = [*sheet.warnings, *routed.warnings]
    if len(rows) < table.n_rows:
        note = msg(
            "The leaves count the {kept} of {rows} rows that the filter and the other rules for rows keep.",
            kept=len(rows),
            rows=table.n_rows,
        )
        warnings.append(about_file(source.name, note))
    nodes, expected, actual = _node_shares(model, arrivals)
    columns = None
    absent = []
    if baseline is not None:
        baseline = _filtered(model, baseline)
        columns = _drifts(model, baseline, _filtered(model, table))
        absent = [feature.name for feature in model.features if feature.name not in columns]
    if absent:
        note = msg(
            "These columns are not in both tables, so their drift is unknown: {columns:q}.", columns=absent
        )
        warnings.append(about_file(source.name, note))
    test = score_file(model, source, cache, predicted=(rows, routed)).scored
    n_new = _effective_size(model, table, weights, rows)
    n_old = _effective_training_rows(model, baseline, n_new, weights.sum())
    return Monitoring(
        model=model,
        file=source.name,
        rows=table.n_rows,
        rows_counted=len(rows),
        nodes=nodes,
        expected=expected,
        actual=actual,
        unseen_share=float(np.average(routed.routes.unseen_at >= 0, weights=weights)),
        test=test,
        columns=columns,
        warnings=warnings,
        n_old=n_old,
        n_new=n_new,
    )
