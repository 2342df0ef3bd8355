"""The segments for a reader: with names, real counts of rows, intervals, an index and the whole target."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainly.core.evaluation.scored import NumberPredictions, Scored
from gainly.core.explain.rules import Rules
from gainly.core.explain.segment_names import names_of_leaves
from gainly.core.explain.segments import Observed, Segments, arrivals, observed_at_leaves, segments
from gainly.core.i18n.messages import Message, msg, rows_phrase, sentences
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.filters import filter_note
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.tolerances import EPSILON

QUARTILES = (0.25, 0.5, 0.75)
_SHARED_ROWS = msg("A row with a missing value counts in part in several segments, so counts are rounded.")


@dataclass(frozen=True, eq=False)
class SegmentTable:
    """A tree's segments, from the highest rate or mean down.

    `frame` has the columns of `Segments.table`, with the rules worded as in the drawing, and also name,
    n_rows, low, high and index. With test rows, it has test_n_rows.
    Where `rows` is a weight, `n_rows` counts each row once.
    """

    segments: Segments
    frame: pd.DataFrame
    # A line for each segment: the share of each class, or the quartiles of a number if its rows are at hand.
    distribution: Floats | None

    @property
    def model(self) -> FittedModel:
        return self.segments.model

    @property
    def is_named(self) -> bool:
        return bool(names_of_leaves(self.model))

    @property
    def counts_rows(self) -> bool:
        """Whether `n_rows` is a count. A weighted model of format 3 or earlier has only the weights."""
        return self.model.has_row_counts or self.model.recipe.weight is None

    @property
    def has_predictions(self) -> bool:
        """Whether the leaves' classes or verdicts mean something. A tree that only ranks has just rates."""
        model = self.model
        if model.is_regression:
            return False
        rate_is_of_the_prediction = self.segments.label is None
        return rate_is_of_the_prediction or model.caught_class is not None or not model.recipe.ranks

    @property
    def _has_shared_rows(self) -> bool:
        counts = self.frame.filter(["n_rows", "test_n_rows"]).to_numpy(float)
        return self.counts_rows and not np.allclose(counts, counts.round(), rtol=0, atol=EPSILON)

    def largest(self, count: int) -> pd.DataFrame:
        """The lines of the largest segments, in the order of the table."""
        return self.frame.nlargest(count, "rows").sort_index()

    def _about_the_figure(self) -> Message:
        model = self.model
        label = self.segments.label
        if model.is_regression:
            return msg("The mean is that of {column:q}.", column=model.target.title)
        if label is None:
            return msg("The rate is the share of a segment's rows that have its predicted class.")
        return msg("The rate is the share of a segment's rows that are {label:q}.", label=model.shown(label))

    @property
    def description(self) -> Message:
        """The note that explains the table's figures."""
        model = self.model
        rows = rows_phrase(self.frame["n_rows"].sum())
        weighted = None
        if model.recipe.weight is not None:
            weighted = msg("Shares, rates and means are weighted by {column:q}.", column=model.recipe.weight)
        index = msg("An index of 100 is the same as in all those rows, and 200 is twice that.")
        intervals = msg("The ranges are 95% intervals.")
        tested = None
        if self.segments.test:
            tested = msg(
                "The test figures count {rows}. Under “Holds up”, yes means only that they do not contradict "
                "the training figure. No means that it lies outside their interval, and that the two differ "
                "by over 20% of the segment's distance from the overall figure.",
                rows=self.segments.test.source,
            )
        return sentences(
            msg("Each leaf is a segment of the {rows} that the tree was grown on.", rows=rows),
            filter_note(model.recipe),
            _SHARED_ROWS if self._has_shared_rows else None,
            weighted,
            self._about_the_figure(),
            index if self.frame["index"].notna().any() else None,
            intervals if self.segments.test or self.frame["low"].notna().any() else None,
            tested,
        )


def _in_training(segmentation: Segments, training: Scored | None) -> Observed:
    """Measure the training rows at each leaf. Without them, weights and groups leave no interval."""
    model = segmentation.model
    if training:
        return observed_at_leaves(model, training, segmentation.table["leaf"].to_numpy(), segmentation.labels)
    evaluate = model.recipe.evaluate
    is_simple = model.recipe.weight is None and evaluate.group_by is None and not evaluate.group_repeats
    return segmentation.in_training(segmentation.table["rows"].sum() if is_simple else math.nan)


def _quartiles(training: NumberPredictions, leaves: Ints) -> Floats:
    """Give each leaf's weighted quartiles. A row that is shared out counts in its heaviest leaf."""
    ends = training.ends_in(training.model)
    rows_by_leaf = pd.Series(ends).groupby(ends).indices
    weights = training.row_weights
    quartiles = np.full((len(leaves), len(QUARTILES)), math.nan)
    for line, leaf in enumerate(leaves.tolist()):
        if leaf in rows_by_leaf:
            rows = np.asarray(rows_by_leaf[leaf])
            order = rows[np.argsort(training.actual[rows])]
            reached = np.cumsum(weights[order]) / weights[order].sum()
            quartiles[line] = training.actual[order[np.searchsorted(reached, QUARTILES)]]
    return quartiles


def _distribution(model: FittedModel, training: Scored | None, leaves: Ints) -> Floats | None:
    if model.is_regression:
        return _quartiles(training, leaves) if isinstance(training, NumberPredictions) else None
    weights = model.unweighted_statistics[leaves]
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def segment_table(
    model: FittedModel, training: Scored | None = None, test: Scored | None = None, *, in_full: bool = False
) -> SegmentTable:
    """Tabulate a tree's segments. `training` holds the rows that it was grown on, if they are at hand."""
    segmentation = segments(model, test, in_full=in_full)
    frame = segmentation.table.copy()
    leaves = frame["leaf"].to_numpy()
    rules = Rules(model, in_full)
    frame["segment"] = np.array([rules.as_drawn(leaf) for leaf in leaves.tolist()], dtype=object)
    names = names_of_leaves(model)
    frame["name"] = [names.get(leaf, "") for leaf in leaves.tolist()]
    frame["n_rows"] = model.tree.n_rows[leaves] if model.has_row_counts else frame["rows"]
    frame["low"], frame["high"] = _in_training(segmentation, training).interval(not model.is_regression)
    has_negative_means = model.is_regression and frame["mean"].min() < 0
    frame["index"] = math.nan if has_negative_means else 100 * frame["lift"]
    if tested := segmentation.test:
        counts = arrivals(model, tested, np.zeros_like(tested.rows), np.ones(len(tested.rows)))
        frame["test_n_rows"] = counts[leaves, 0]
    return SegmentTable(segmentation, frame, _distribution(model, training, leaves))
