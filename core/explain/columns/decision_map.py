"""A map of two columns: the training rows as points, and what the tree predicts in each region."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gainly.core.explain.columns.histograms import NumberAxis, number_axis
from gainly.core.i18n.messages import Message, as_is, msg, sentences
from gainly.core.kernels.route import Routes
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.routes import route_table
from gainly.core.preparing.features import BinnedFeature, CategoryFeature, Feature, NumberFeature
from gainly.core.reading.column_types import natural_order
from gainly.core.reading.table import Categorical, Column, Table
from gainly.core.recipe.conditions import Condition, Equals, Interval, known_part
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers

_MOST_POINTS = 1_000
_MOST_CATEGORIES = 12
_MOST_CUTS = 60


@dataclass(frozen=True, eq=False)
class MapAxis:
    """An axis of the decision map, from 0 to 1, cut into bands whose values the tree treats alike."""

    feature: Feature
    borders: Floats  # (bands + 1,)
    examples: Column  # a value from each band
    ticks: list[tuple[float, Message]]
    places: Floats  # of each training row; NaN for one that is not on the map
    numbers: NumberAxis | None = None

    def span(self, condition: Condition | None) -> tuple[float, float]:
        """The part of the axis that meets a condition."""
        condition = known_part(condition)
        if isinstance(condition, Interval) and self.numbers:
            low, high = self.numbers.place([condition.low, condition.high]).tolist()
            return low, high
        if isinstance(condition, Equals) and isinstance(self.examples, Categorical):
            bands = [i for i, label in enumerate(self.examples.labels) if label == condition.value]
            return (self.borders[bands[0]], self.borders[bands[0] + 1]) if bands else (0.0, 0.0)
        return 0.0, 1.0


def _cuts(model: FittedModel, feature: NumberFeature) -> Floats:
    """The edges, or the thresholds of the heaviest splits."""
    if isinstance(feature, BinnedFeature):
        return np.array(feature.edges[:: 1 + len(feature.edges) // _MOST_CUTS])
    nodes = np.flatnonzero(
        model.tree.column == (-2 if feature is model.target else model.features.index(feature))
    )
    heaviest = nodes[np.argsort(-model.tree.weight[nodes], kind="stable")]
    return np.sort(pd.unique(model.tree.thresholds_at(heaviest))[:_MOST_CUTS])


def _number_axis(model: FittedModel, feature: NumberFeature, cells: Column) -> MapAxis:
    numbers = feature.numbers(cells).astype(np.float64)
    axis = number_axis(numbers, notation=feature.notation)
    cuts = _cuts(model, feature)
    tops = np.append(cuts[(axis.bounds[0] <= cuts) & (cuts < axis.bounds[-1])], axis.bounds[-1])
    ticks = [(float(axis.place([tick])[0]), as_is(feature.notation.shown(tick))) for tick in axis.ticks()]
    return MapAxis(feature, np.append(0.0, axis.place(tops)), tops, ticks, axis.place(numbers), axis)


def _category_axis(feature: Feature, cells: Column, seed: int) -> MapAxis:
    """An axis with a band per value. Rows are scattered within their band so as not to hide one another."""
    text = feature.labels(cells)
    commonest = [
        text.labels[i] for i in np.argsort(-text.counts(), kind="stable") if text.labels[i] in feature.values
    ]
    labels = commonest[:_MOST_CATEGORIES]
    labels, n = (
        sorted(labels, key=feature.values.index)
        if feature.is_ordered
        else [labels[i] for i in natural_order(labels)],
        max(len(labels), 1),
    )
    bands = text.positions_in(labels, -1, -1)
    scatter = np.random.RandomState(seed).uniform(0.12, 0.88, len(text))
    examples = Categorical(np.arange(n) if labels else np.full(1, -1), tuple(labels))
    ticks = [((i + 0.5) / n, as_is(label)) for i, label in enumerate(labels)]
    return MapAxis(
        feature, np.linspace(0, 1, n + 1), examples, ticks, np.where(bands < 0, np.nan, (bands + scatter) / n)
    )


@dataclass(frozen=True, eq=False)
class DecisionMap:
    across: MapAxis
    up: MapAxis
    predicted: Numbers  # (bands across, bands up)
    leaves: Ints  # the leaf that takes most of each region
    points: Ints  # the positions of the training rows that are drawn
    others: list[str]  # the further columns that the tree tests

    def caption(self, n_rows: int) -> Message:
        some = msg("The points are {shown} of the {rows} training rows.", shown=len(self.points), rows=n_rows)
        points = some if len(self.points) < n_rows else msg("The points are the training rows.")
        if not self.others:
            return sentences(
                points, msg("The tree tests no other column, so a region shows its prediction there.")
            )
        blurred = msg(
            "The tree also tests {columns:q}. A region shows the prediction when those are unknown, "
            "so a row inside it can be predicted differently.",
            columns=self.others,
        )
        return sentences(points, blurred)


def _bare(feature: Feature) -> Feature:
    """The feature without fill or groups, so that it takes its branches' labels and missing stays missing."""
    return (
        replace(feature, fill=None)
        if feature.type.is_numeric
        else CategoryFeature(feature.name, values=feature.values)
    )


def _axes(fit: TrainingResult, table: Table, names: Sequence[str]) -> list[MapAxis]:
    model = fit.model
    axes = []
    for seed, name in enumerate(names):
        feature = model.by_name[name]
        cells = table.columns[name][fit.dataset.rows]
        axes.append(
            _number_axis(model, feature, cells)
            if isinstance(feature, NumberFeature)
            else _category_axis(feature, cells, seed)
        )
    return axes


def _predicted(model: FittedModel, known: dict[str, Column], n_regions: int) -> Routes:
    """Predict each region from the `known` columns, with all the other columns missing."""
    columns: dict[str, Column] = {
        feature.name: np.full(n_regions, np.nan) for feature in model.tested_features
    }
    bare = replace(
        model,
        features=tuple(map(_bare, model.features)),
        tree=replace(model.tree, missing=np.full(len(model.tree), -1)),
    )
    return route_table(bare, Table(columns | known, n_regions), np.arange(n_regions))


def _drawn(drawable: Flags) -> Ints:
    return np.sort(np.random.RandomState(0).permutation(np.flatnonzero(drawable))[:_MOST_POINTS])


def step_function(fit: TrainingResult, table: Table, name: str) -> DecisionMap:
    """A map with one column across and a numeric target up. Each band has a single region."""
    model = fit.model
    across, up = _axes(fit, table, (name, fit.model.target.name))
    routes = _predicted(model, {name: across.examples}, len(across.examples))
    others = [feature.name for feature in model.tested_features if feature.name != name]
    points = _drawn(~np.isnan(across.places))
    return DecisionMap(
        across,
        replace(up, borders=np.array([0.0, 1.0])),
        routes.predicted[:, None],
        routes.end[:, None],
        points,
        others,
    )


def decision_map(fit: TrainingResult, table: Table, names: tuple[str, str]) -> DecisionMap:
    model = fit.model
    across, up = _axes(fit, table, names)
    shape = len(across.examples), len(up.examples)
    regions = np.arange(shape[0] * shape[1])
    columns = {names[1]: up.examples[regions % shape[1]], names[0]: across.examples[regions // shape[1]]}
    routes = _predicted(model, columns, len(regions))
    points = _drawn(~np.isnan(across.places + up.places))
    others = [feature.name for feature in model.tested_features if feature.name not in names]
    return DecisionMap(across, up, routes.predicted.reshape(shape), routes.end.reshape(shape), points, others)
