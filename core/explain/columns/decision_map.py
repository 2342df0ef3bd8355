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
_MOST_CUTS = 60  # along one axis
_SCATTER = (0.12, 0.88)  # the part of a category's band over which its points are spread


@dataclass(frozen=True, eq=False)
class MapAxis:
    """An axis of the decision map, from 0 to 1, cut into bands whose values the tree treats alike."""

    feature: Feature
    borders: Floats  # (bands + 1,)
    examples: Column  # a value from each band
    ticks: list[tuple[float, Message]]  # each tick's place and label
    places: Floats  # of each training row; NaN for one that is not on the map
    numbers: NumberAxis | None = None  # the scale of a number column; None for a category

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


def _band_cuts(model: FittedModel, feature: NumberFeature) -> Floats:
    """Where to cut a number axis into bands: at the bins' edges, or the thresholds of the heaviest splits."""
    if isinstance(feature, BinnedFeature):
        stride = 1 + len(feature.edges) // _MOST_CUTS
        return np.array(feature.edges[::stride])
    if feature is model.target:  # No node splits on it.
        nodes = np.zeros(0, np.int64)
    else:
        nodes = np.flatnonzero(model.tree.column == model.features.index(feature))
    heaviest = nodes[np.argsort(-model.tree.weight[nodes], kind="stable")]
    return np.sort(pd.unique(model.tree.thresholds_at(heaviest))[:_MOST_CUTS])


def _number_axis(model: FittedModel, feature: NumberFeature, cells: Column) -> MapAxis:
    numbers = feature.numbers(cells).astype(np.float64)
    axis = number_axis(numbers, notation=feature.notation)
    cuts = _band_cuts(model, feature)
    is_on_axis = (axis.bounds[0] <= cuts) & (cuts < axis.bounds[-1])
    # A band includes its upper end, so that end serves as the band's example.
    upper_ends = np.append(cuts[is_on_axis], axis.bounds[-1])
    borders = np.append(0.0, axis.place(upper_ends))
    ticks = [(float(axis.place([tick])[0]), as_is(feature.notation.shown(tick))) for tick in axis.ticks()]
    return MapAxis(feature, borders, upper_ends, ticks, axis.place(numbers), axis)


def _category_axis(feature: Feature, cells: Column, seed: int) -> MapAxis:
    """An axis with a band per value. Rows are scattered within their band so as not to hide one another."""
    text = feature.labels(cells)
    commonest = [
        text.labels[i] for i in np.argsort(-text.counts(), kind="stable") if text.labels[i] in feature.values
    ]
    labels = commonest[:_MOST_CATEGORIES]
    if feature.is_ordered:
        labels = sorted(labels, key=feature.values.index)
    else:
        labels = [labels[i] for i in natural_order(labels)]
    n_bands = max(len(labels), 1)
    bands = text.positions_in(labels, -1, -1)
    scatter = np.random.RandomState(seed).uniform(*_SCATTER, len(text))
    examples = Categorical(np.arange(n_bands) if labels else np.full(1, -1), tuple(labels))
    ticks = [((i + 0.5) / n_bands, as_is(label)) for i, label in enumerate(labels)]
    places = np.where(bands < 0, np.nan, (bands + scatter) / n_bands)
    return MapAxis(feature, np.linspace(0, 1, n_bands + 1), examples, ticks, places)


@dataclass(frozen=True, eq=False)
class DecisionMap:
    """A grid of regions, one for each pair of bands, with the tree's prediction in each."""

    across: MapAxis
    up: MapAxis
    predicted: Numbers  # (bands across, bands up)
    leaves: Ints  # the leaf that takes most of each region
    points: Ints  # the positions of the training rows that are drawn
    others: list[str]  # the further columns that the tree tests

    def caption(self, n_rows: int) -> Message:
        if len(self.points) < n_rows:
            points = msg(
                "The points are {shown} of the {rows} training rows.", shown=len(self.points), rows=n_rows
            )
        else:
            points = msg("The points are the training rows.")
        if not self.others:
            return sentences(
                points, msg("The tree tests no other column, so a region shows its prediction there.")
            )
        caveat = msg(
            "The tree also tests {columns:q}. A region shows the prediction when those are unknown, "
            "so a row inside it can be predicted differently.",
            columns=self.others,
        )
        return sentences(points, caveat)


def _without_fill_or_groups(feature: Feature) -> Feature:
    """Strip a feature, so that it takes its branches' labels as values and a missing value stays missing."""
    if feature.type.is_numeric:
        return replace(feature, fill=None)
    return CategoryFeature(feature.name, values=feature.values)


def _axes(fit: TrainingResult, table: Table, names: Sequence[str]) -> list[MapAxis]:
    model = fit.model
    axes = []
    for seed, name in enumerate(names):
        feature = model.by_name[name]
        cells = table.columns[name][fit.dataset.rows]
        if isinstance(feature, NumberFeature):
            axes.append(_number_axis(model, feature, cells))
        else:
            axes.append(_category_axis(feature, cells, seed))
    return axes


def _route_regions(model: FittedModel, known: dict[str, Column], n_regions: int) -> Routes:
    """Predict each region from the `known` columns, with all the other columns missing."""
    columns: dict[str, Column] = {
        feature.name: np.full(n_regions, np.nan) for feature in model.tested_features
    }
    # Without fills, and without a branch for missing values, a region is shared among a split's branches.
    bare = replace(
        model,
        features=tuple(map(_without_fill_or_groups, model.features)),
        tree=replace(model.tree, missing=np.full(len(model.tree), -1)),
    )
    return route_table(bare, Table(columns | known, n_regions), np.arange(n_regions))


def _sample_of_points(drawable: Flags) -> Ints:
    """Pick the positions of at most `_MOST_POINTS` drawable rows, the same ones every time."""
    return np.sort(np.random.RandomState(0).permutation(np.flatnonzero(drawable))[:_MOST_POINTS])


def step_function(fit: TrainingResult, table: Table, name: str) -> DecisionMap:
    """A map with one column across and a numeric target up. Each band has a single region."""
    model = fit.model
    across, up = _axes(fit, table, (name, fit.model.target.name))
    routes = _route_regions(model, {name: across.examples}, len(across.examples))
    others = [feature.name for feature in model.tested_features if feature.name != name]
    points = _sample_of_points(~np.isnan(across.places))
    return DecisionMap(
        across,
        replace(up, borders=np.array([0.0, 1.0])),
        routes.predicted[:, None],
        routes.end[:, None],
        points,
        others,
    )


def decision_map(fit: TrainingResult, table: Table, names: tuple[str, str]) -> DecisionMap:
    """Map what the tree predicts over two columns. The first runs across, and the second up."""
    model = fit.model
    across, up = _axes(fit, table, names)
    shape = len(across.examples), len(up.examples)
    regions = np.arange(shape[0] * shape[1])
    across_name, up_name = names
    across_bands, up_bands = np.divmod(regions, len(up.examples))
    columns = {up_name: up.examples[up_bands], across_name: across.examples[across_bands]}
    routes = _route_regions(model, columns, len(regions))
    points = _sample_of_points(~np.isnan(across.places + up.places))
    others = [feature.name for feature in model.tested_features if feature.name not in names]
    return DecisionMap(across, up, routes.predicted.reshape(shape), routes.end.reshape(shape), points, others)
