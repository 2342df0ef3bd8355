"""The figures that a drawing gives for a node: its rows, its share or mean, and its bar.

Rows are counted as they are, and shares go by the rows' weights. Class weights change neither.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from gainly.core.explain.held_out import HeldOut
from gainly.core.i18n.messages import Message, in_context, msg, rows_phrase
from gainly.core.models.fitted import FittedModel
from gainly.core.models.targets import MEAN
from gainly.core.render.palette import FLAGGED_COLOUR, NEUTRAL, colours_of, rate_colour
from gainly.core.support.arrays import Floats
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import EPSILON
from gainly.core.values.numbers import percent, shown, significant

Nodes = tuple[int, ...]  # one node, or merged leaves from the heaviest down
Bar = list[tuple[float, str]]  # its parts, each as a length from 0 to 1 and a colour

_FEW_ROWS = 10  # Below this many, a count with a fraction is said to be approximate.
_FEWEST_ROWS_FOR_A_SHARE = 1.5
_SHORTEST_BAR = 0.02
_FINEST_BAR_PARTS = 500  # A class with no more than one part in this many is left out of a node's bar.
_RARE_RATE = 0.4  # If no node's rate is above this, the bars are stretched to the highest.


class Row(NamedTuple):
    """A node's entries in the columns of a drawing from left to right. Any may be empty."""

    figure: str = ""
    n_rows: str = ""
    test_figure: str = ""
    n_test_rows: str = ""
    prediction: str = ""


def _share_text(share: float) -> str:
    """Write a share in whole percent. It is 0% or 100% only if it is exactly so."""
    if EPSILON < share < 0.0095:
        return percent(share) if share >= 0.0005 else "<0.1%"
    return f"{min(share, 0.99) if share < 1 - EPSILON else 1:.0%}"


class Summaries(ABC):
    """The figures for the nodes of one tree. Each subclass is for one kind of figure."""

    bars_are_shares = False  # A full bar stands for all of a node's rows.
    card_bars_show_one_figure = False  # and not the shares of all the classes
    full_bar = 1.0  # the rate for which a full bar stands, where a bar shows a rate

    def __init__(self, model: FittedModel, held_out: HeldOut | None) -> None:
        self.model = model
        self.held_out = held_out
        self._colours = colours_of(model)
        tree = model.tree
        is_counted = model.has_row_counts
        self._rows = tree.n_rows if is_counted else tree.target.weight(model.unweighted_statistics)
        # A model file of format 3 or earlier has only the weights.
        self.knows_rows = is_counted or model.recipe.weight is None

    @property
    @abstractmethod
    def heading(self) -> Message:
        """The heading of the column of figures."""

    @abstractmethod
    def _figure(self, nodes: Nodes, sums: Floats, weight: float) -> str:
        """Write the figure for some rows at these nodes, from sums as in `HeldOut`."""

    @abstractmethod
    def _training_sums(self, nodes: Nodes) -> tuple[Floats, float]:
        """The sums of the training rows at these nodes, as in `HeldOut`, and their weight."""

    @abstractmethod
    def _with_figure(self, figure: str, rows: Message) -> Message:
        """Join a figure and its rows into one line."""

    @abstractmethod
    def detail(self, nodes: Nodes) -> Message:
        """The line of figures on a card of a drawing from the top down."""

    @abstractmethod
    def bar(self, nodes: Nodes) -> Bar:
        """The bar that shows the figure."""

    def card_bar(self, nodes: Nodes) -> Bar:
        """The bar on a card of a drawing from the top down."""
        return self.bar(nodes)

    def title(self, nodes: Nodes) -> str:
        """What a leaf says first."""
        return str(self.model.shown(self.model.tree.prediction[nodes[0]]))

    def prediction(self, nodes: Nodes) -> str:
        """The prediction of a leaf, unless its figure is the prediction."""
        return ""

    def colour(self, nodes: Nodes) -> str:
        prediction = self.model.tree.prediction[nodes[0] : nodes[0] + 1]
        return self._colours[int(self.model.colour_positions(prediction)[0])]

    def n_rows(self, nodes: Nodes) -> float:
        return float(sum(map(self._rows.item, nodes)))

    def _is_approximate(self, n_rows: float) -> bool:
        return 0.5 <= n_rows < _FEW_ROWS and abs(n_rows - round(n_rows)) > 0.01

    def rows_phrase(self, nodes: Nodes) -> Message:
        n_rows = self.n_rows(nodes)
        if not self.knows_rows:
            return msg("a weight of {weight}", weight=significant(n_rows, 3))
        if self._is_approximate(n_rows):
            return msg("about {rows}", rows=rows_phrase(n_rows))
        return rows_phrase(n_rows)

    def _count_text(self, n_rows: float) -> str:
        if not self.knows_rows:
            return significant(n_rows, 3)
        if EPSILON < n_rows < 0.5:
            return "<1"
        return f"≈{round(n_rows)}" if self._is_approximate(n_rows) else shown(round(n_rows))

    def figure(self, nodes: Nodes) -> str:
        sums, weight = self._training_sums(nodes)
        return self._figure(nodes, sums, weight) if weight >= EPSILON else ""

    def test_line(self, nodes: Nodes) -> Message | None:
        """The test rows' line on a card of a drawing from the top down."""
        if self.held_out is None:
            return None
        n_rows, weight, sums = self.held_out.at(nodes)
        figure = self._figure(nodes, sums, weight) if weight else ""
        rows = rows_phrase(n_rows)
        return msg("test: {figures}", figures=self._with_figure(figure, rows) if figure else rows)

    def row(self, nodes: Nodes, is_leaf: bool) -> Row:
        prediction = self.prediction(nodes) if is_leaf else ""
        row = Row(self.figure(nodes), self._count_text(self.n_rows(nodes)), prediction=prediction)
        if self.held_out is None:
            return row
        n_rows, weight, sums = self.held_out.at(nodes)
        figure = self._figure(nodes, sums, weight) if weight else ""
        return row._replace(test_figure=figure, n_test_rows=shown(n_rows))

    @property
    def headings(self) -> Row:
        rows = msg("rows") if self.knows_rows else in_context("of rows, in a heading", "weight")
        return Row(*map(str, (self.heading, rows, msg("on test"), msg("test rows"), msg("predicts"))))


class _Means(Summaries):
    """A regression tree's figure is the mean."""

    card_bars_show_one_figure = True

    @property
    def heading(self) -> Message:
        return msg("mean {target}", target=self.model.target.title)

    def _figure(self, nodes: Nodes, sums: Floats, weight: float) -> str:
        return str(self.model.shown(sums[0] / weight))

    def _training_sums(self, nodes: Nodes) -> tuple[Floats, float]:
        tree = self.model.tree
        weights = tree.weight[list(nodes)]
        return np.array([weights @ tree.statistics[list(nodes), MEAN]]), float(weights.sum())

    def _with_figure(self, figure: str, rows: Message) -> Message:
        return msg("{rows}, mean {mean}", rows=rows, mean=figure)

    def detail(self, nodes: Nodes) -> Message:
        rows = self.rows_phrase(nodes)
        return rows if self.model.tree.stop[nodes[0]] else self._with_figure(self.figure(nodes), rows)

    @cached_property
    def _scale(self) -> tuple[float, float]:
        """The means for an empty and a full bar. Bars start at 0, unless they would then look alike."""
        means = self.model.tree.prediction
        low, high = float(means.min()), float(means.max())
        return (0.0, high) if 0 <= low < 0.7 * high else (low - (high - low) / 8, high)

    def bar(self, nodes: Nodes) -> Bar:
        sums, weight = self._training_sums(nodes)
        if weight < EPSILON:
            return []
        low, high = self._scale
        mean = sums / weight
        length = (mean[0] - low) / (high - low) if high > low else 0.5
        return [(max(length, _SHORTEST_BAR), self._colours[self.model.colour_positions(mean)[0]])]


class _Classes(Summaries):
    """Among many classes, a leaf's figure is the share of the class that it predicts."""

    bars_are_shares = True

    @property
    def heading(self) -> Message:
        return msg("share of the predicted class")

    def _share_of(self, label: int, nodes: Nodes, sums: Floats, weight: float) -> str:
        share = float(sums[label]) / weight
        is_part_of_a_row = self.knows_rows and self.n_rows(nodes) < _FEWEST_ROWS_FOR_A_SHARE
        return "" if is_part_of_a_row and EPSILON < share < 1 - EPSILON else _share_text(share)

    def _figure(self, nodes: Nodes, sums: Floats, weight: float) -> str:
        tree = self.model.tree
        is_one_leaf = all(
            tree.stop[node] and tree.prediction[node] == tree.prediction[nodes[0]] for node in nodes
        )
        return self._share_of(tree.prediction[nodes[0]], nodes, sums, weight) if is_one_leaf else ""

    def _training_sums(self, nodes: Nodes) -> tuple[Floats, float]:
        sums = self.model.unweighted_statistics[list(nodes)].sum(axis=0)
        return sums, float(sums.sum())

    def _with_figure(self, figure: str, rows: Message) -> Message:
        return msg("{share} of {rows}", share=figure, rows=rows)

    def detail(self, nodes: Nodes) -> Message:
        share = self.figure(nodes)
        rows = self.rows_phrase(nodes)
        return rows if share in ("", "100%") else self._with_figure(share, rows)

    def bar(self, nodes: Nodes) -> Bar:
        sums, weight = self._training_sums(nodes)
        if weight < EPSILON:
            return []
        visible = np.flatnonzero(sums > sums.sum() / _FINEST_BAR_PARTS).tolist()
        return [(sums[label] / sums.sum(), self._colours[label]) for label in visible]

    def prediction(self, nodes: Nodes) -> str:
        return self.title(nodes)


class _TwoClasses(_Classes):
    """Of two classes, the figure is the rate of the class of interest, so that leaves can be compared."""

    def __init__(self, model: FittedModel, held_out: HeldOut | None, label: int) -> None:
        super().__init__(model, held_out)
        self._label = label
        statistics = model.unweighted_statistics
        highest = float((statistics[:, label] / np.maximum(statistics.sum(axis=1), EPSILON)).max())
        self.full_bar = highest if 0 < highest <= _RARE_RATE else 1.0
        self.bars_are_shares = self.full_bar == 1

    @property
    def heading(self) -> Message:
        return msg("share of {label:q}", label=self.model.shown(self._label))

    def _figure(self, nodes: Nodes, sums: Floats, weight: float) -> str:
        return self._share_of(self._label, nodes, sums, weight)

    def _with_figure(self, figure: str, rows: Message) -> Message:
        return msg("{rows}, {share} {label:q}", rows=rows, share=figure, label=self.model.shown(self._label))

    def detail(self, nodes: Nodes) -> Message:
        rows = self.rows_phrase(nodes)
        figure = self.figure(nodes)
        is_pure_leaf = self.model.tree.stop[nodes[0]] and figure in ("0%", "100%")  # Its title says it all.
        return self._with_figure(figure, rows) if figure and not is_pure_leaf else rows

    def _rate(self, nodes: Nodes) -> float | None:
        sums, weight = self._training_sums(nodes)
        return float(sums[self._label]) / weight if weight >= EPSILON else None

    def bar(self, nodes: Nodes) -> Bar:
        rate = self._rate(nodes)
        return [(max(rate / self.full_bar, _SHORTEST_BAR), self._bar_colour(nodes))] if rate else []

    def _bar_colour(self, nodes: Nodes) -> str:
        return self._colours[self._label]

    def card_bar(self, nodes: Nodes) -> Bar:
        return super().bar(nodes)


class _Verdicts(_TwoClasses):
    """A tree that catches cases says whether a leaf is flagged or cleared, with its rate of cases."""

    card_bars_show_one_figure = True

    def title(self, nodes: Nodes) -> str:
        return str(self.model.verdict(self.model.tree.prediction[nodes[0]]))

    def colour(self, nodes: Nodes) -> str:
        return FLAGGED_COLOUR if self.model.tree.prediction[nodes[0]] == self._label else NEUTRAL

    def _bar_colour(self, nodes: Nodes) -> str:
        return FLAGGED_COLOUR

    def card_bar(self, nodes: Nodes) -> Bar:
        return self.bar(nodes)

    def detail(self, nodes: Nodes) -> Message:
        rows = self.rows_phrase(nodes)
        figure = self.figure(nodes)
        return self._with_figure(figure, rows) if figure else rows

    @property
    def headings(self) -> Row:
        return super().headings._replace(prediction=str(msg("verdict")))


class _Rates(_TwoClasses):
    """A tree that ranks rows shows one class's rate in place of its predictions, and is shaded by it."""

    card_bars_show_one_figure = True

    def _figure(self, nodes: Nodes, sums: Floats, weight: float) -> str:
        return super()._figure(nodes, sums, weight) and percent(float(sums[self._label]) / weight)

    def title(self, nodes: Nodes) -> str:
        rate = self._rate(nodes)
        return super().title(nodes) if rate is None else percent(rate)

    def prediction(self, nodes: Nodes) -> str:
        return ""

    def _bar_colour(self, nodes: Nodes) -> str:
        return self.colour(nodes)

    def card_bar(self, nodes: Nodes) -> Bar:
        return self.bar(nodes)

    def colour(self, nodes: Nodes) -> str:
        rate = self._rate(nodes)
        return super().colour(nodes) if rate is None else rate_colour(self.model, self._label, rate)

    def detail(self, nodes: Nodes) -> Message:
        rows = self.rows_phrase(nodes)
        figure = self.figure(nodes)
        return rows if self.model.tree.stop[nodes[0]] or not figure else self._with_figure(figure, rows)


def summaries_of(model: FittedModel, rate_of: int | None, held_out: HeldOut | None) -> Summaries:
    """Choose the kind of figure. `rate_of` names a class whose rate takes the place of the predictions."""
    if model.is_regression:
        return _Means(model, held_out)
    if rate_of is not None:
        return _Rates(model, held_out, rate_of)
    if model.caught_class is not None:
        return _Verdicts(model, held_out, model.caught_class)
    if len(model.classes) == 2 and model.positive is not None:
        return _TwoClasses(model, held_out, model.positive)
    return _Classes(model, held_out)
