"""Judge a frozen model on new rows: have its leaves' shares, its columns or its scores moved?"""

from dataclasses import dataclass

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
from gainly.core.models.predicting import predict, read_for
from gainly.core.preparing.binning import bin_codes, is_finite
from gainly.core.preparing.features import CategoryFeature, Feature, NumberFeature
from gainly.core.preparing.outcomes import quantiles
from gainly.core.preparing.rows import comparable_rows
from gainly.core.preparing.weights import check_weights, row_weights
from gainly.core.reading.sheet import Source
from gainly.core.reading.table import Table, as_categorical
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError, naming
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import EPSILON

_DECILES = np.arange(1, 10) / 10
_FEWEST_ROWS_FOR_A_SLOPE = 30


@dataclass(frozen=True)
class Drift:
    shift: Shift
    unseen: dict[str, float]  # each new value's share of the new rows, the largest first
    is_tested: bool
    usual_unseen: float = 0.0  # the share of new values to be expected, from those that the baseline has once

    @property
    def psi(self) -> float:
        return self.shift.psi


@dataclass(frozen=True, eq=False)
class Monitoring:
    model: FittedModel
    file: str
    rows: int
    nodes: Ints  # the leaves, and the splits at which rows stopped for an unseen value
    expected: Floats  # each one's share of the training rows...
    actual: Floats  # ...and of the new ones
    unseen_share: float  # of the new rows, those that met a value which training never saw
    test: Scored | None
    columns: dict[str, Drift] | None
    warnings: list[Message]
    n_old: float  # the effective number of training rows...
    n_new: float  # ...and of new ones

    @cached_property
    def shift(self) -> Shift:
        """Neighbours in the tree are merged where leaves are small."""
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


def _weights(model: FittedModel, table: Table) -> Floats:
    rows = np.arange(table.n_rows)
    name = model.recipe.weight
    if name is not None and name in table.columns:
        check_weights(table, name, rows)
    weights = row_weights(table, model.recipe, rows)
    if not table.n_rows or (weights is not None and not weights.sum() > 0):
        raise GainlyError(msg("The table has no rows to judge the model on."))
    return np.ones(table.n_rows) if weights is None else weights


def _edges(numbers: Floats, weights: Floats) -> list[float]:
    """Cut at the deciles. A value that many rows share, or one of only a few, gets a cell to itself."""
    values, codes = np.unique(numbers, return_inverse=True)
    is_few = len(values) <= 2 * len(_DECILES)
    common = values[is_few | (np.bincount(codes, weights) >= weights.sum() / 10)]
    edges = [
        *common,
        *np.nextafter(common, -np.inf),
        *([] if is_few else quantiles(numbers, weights, _DECILES)),
    ]
    return [float(edge) for edge in np.unique(edges)]


def _drift(
    feature: Feature,
    tables: tuple[Table, Table],
    weights: tuple[Floats, Floats],
    sizes: tuple[float, float],
    is_tested: bool,
) -> Drift:
    """The drift of a column's raw values. Numbers go by the baseline's deciles; missing is one more value."""
    old, new = (table.columns[feature.name] for table in tables)
    unseen = dict[str, float]()
    usual = 0.0
    if isinstance(feature, NumberFeature):
        numbers = [NumberFeature(feature.name).numbers(column).astype(np.float64) for column in (old, new)]
        known = is_finite(numbers[0]) & (weights[0] > 0)
        edges = _edges(numbers[0][known], weights[0][known])
        codes = [bin_codes(part, edges) for part in numbers]
        n_codes = len(edges) + 2
        order = np.arange(n_codes)
    else:
        seen = as_categorical(old).in_order_of_appearance()
        texts = [CategoryFeature(feature.name, values=seen).labels(column) for column in (old, new)]
        labels = list(dict.fromkeys([*seen, *texts[1].in_order_of_appearance()]))
        codes = [text.positions_in(labels, len(labels), -1) for text in texts]
        n_codes = len(labels) + 1
        usual = (np.count_nonzero(np.bincount(codes[0]) <= len(old) / sizes[0] * 1.5) + 1) / (sizes[0] + 1)
        shares = pd.Series(np.bincount(codes[1], weights[1], n_codes)[:-1] / weights[1].sum(), labels)
        unseen = {
            str(k): share
            for k, share in shares.iloc[len(seen) :].sort_values(ascending=False, kind="stable").items()
        }
        # Small cells are merged with their neighbours. Side by side, the new values would stand out.
        order = np.append(np.argsort(labels), len(labels))
    before, after = (np.bincount(part, weight, n_codes) for part, weight in zip(codes, weights, strict=True))
    return Drift(shift(before[order], after[order], *sizes), unseen, is_tested, min(float(usual), 1.0))


def _n_units(model: FittedModel, table: Table, weights: Floats, rows: Ints | None = None) -> float:
    rows = np.arange(table.n_rows) if rows is None else rows
    return Sample.of(
        table, model.recipe, rows, weights if model.recipe.weight in table.columns else None
    ).n_units


def _drifts(model: FittedModel, baseline: Table, table: Table) -> dict[str, Drift]:
    """The drift of each column that both tables have, largest first."""
    tables = (baseline, table)
    tested = {feature.name for feature in model.tested_features}
    weights = _weights(model, baseline), _weights(model, table)
    sizes = _n_units(model, baseline, weights[0]), _n_units(model, table, weights[1])
    found = {
        feature.name: _drift(feature, tables, weights, sizes, feature.name in tested)
        for feature in model.features
        if feature.name in baseline.columns and feature.name in table.columns
    }
    return dict(sorted(found.items(), key=lambda item: -item[1].psi))


def monitor(model: FittedModel, source: Source, baseline: Table | None, cache: StageCache) -> Monitoring:
    """Compare a table with training. Leaves count the rows that the row rules keep; drift counts all rows."""
    sheet, table = read_for(model, source, cache)
    tree = model.tree
    with naming(source.name):
        present = [feature.name for feature in model.features if feature.name in table.columns]
        rows = comparable_rows(table, model.recipe, present)
        if not (weights := _weights(model, table)[rows]).sum():
            raise GainlyError(msg("The recipe's row rules leave none of these rows to judge the model on."))
        routed = predict(model, table, rows, Tally(np.zeros_like(rows), weights))
        arrivals = routed.routes.arrivals[:, 0]
        warnings = [*sheet.warnings, *routed.warnings]
    if len(rows) < table.n_rows:
        note = msg(
            "The leaves count the {kept} of {rows} rows that the row rules keep.",
            kept=len(rows),
            rows=table.n_rows,
        )
        warnings.append(about_file(source.name, note))
    ended = arrivals - np.bincount(tree.parent[1:], arrivals[1:], len(tree))
    nodes = np.flatnonzero((tree.branches == 0) | (ended > EPSILON * arrivals[0]))
    expected = tree.target.weight(model.unweighted_statistics)
    expected = np.where(tree.branches == 0, expected / expected[0], 0.0)
    columns = None if baseline is None else _drifts(model, baseline, table)
    if columns is not None and (
        absent := [feature.name for feature in model.features if feature.name not in columns]
    ):
        note = msg(
            "These columns are not in both tables, so their drift is unknown: {columns:q}.", columns=absent
        )
        warnings.append(about_file(source.name, note))
    test = score_file(model, source, cache, predicted=(rows, routed)).scored
    # A model holds only its rows' weight, so they are taken to be weighted and grouped as other rows are.
    n_new = _n_units(model, table, weights, rows)
    trained = float(tree.target.weight(model.unweighted_statistics[0]))
    n_old = trained * n_new / weights.sum()
    if baseline is not None:
        n_old = trained * _n_units(model, baseline, known := _weights(model, baseline)) / known.sum()
    shares = expected[nodes], ended[nodes] / arrivals[0]
    return Monitoring(
        model,
        source.name,
        table.n_rows,
        nodes,
        *shares,
        float(np.average(routed.routes.unseen_at >= 0, weights=weights)),
        test,
        columns,
        warnings,
        n_old,
        n_new,
    )
