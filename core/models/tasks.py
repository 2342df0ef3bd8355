"""A model of classes and a model of a number: how each sums up a node, colours it and writes a prediction."""

import math
from typing import Any, cast

import numpy as np
import pandas as pd

from gainly.core.i18n.messages import Listing, Message, as_is, exact_rows_phrase, msg, rows_phrase, sentences
from gainly.core.models.fitted import FittedModel
from gainly.core.models.predicting import predict
from gainly.core.models.routed import Routed
from gainly.core.models.targets import MEAN, SQUARED_DEVIATIONS, WEIGHT, target_for_growing
from gainly.core.preparing.features import Feature, NumberFeature
from gainly.core.reading.column_types import natural_order
from gainly.core.reading.table import Column, Table
from gainly.core.recipe.schema import Recipe
from gainly.core.support.arrays import Floats, Ints, Numbers
from gainly.core.support.lazy import cached_property
from gainly.core.support.tolerances import EPSILON
from gainly.core.values.numbers import exact_percent, percent, weight_text

_CLASSES_NAMED = 12  # the most that a sentence about a node lists
_CLASSES_IN_A_TABLE = 60  # the most that get a column in a table of branches
_FIFTHS_OF_A_NORMAL = (-0.84, -0.25, 0.25, 0.84)  # the quintiles, in standard deviations from the mean


class _TreeModel(FittedModel):
    """What both kinds of model share. It lies here because `predicting.py` imports `FittedModel`."""

    def answers(self, table: Table, rows: Ints, shares: bool = False) -> Routed:
        return predict(self, table, rows, shares=shares)


class ClassificationModel(_TreeModel):
    why_pure = msg("It is pure: all its rows have one class.")

    @property
    def guess(self) -> int:
        return int(target_for_growing(self.recipe.tree).predict(self.unweighted_statistics[:1])[0])

    @cached_property
    def colour_feature(self) -> Feature:
        return self.target

    def colour_positions(self, predictions: Numbers) -> Ints:
        return predictions

    def shown(self, prediction: float) -> Message:
        return self.shown_class(self.classes[int(prediction)])

    def written(self, prediction: float) -> str:
        return self.classes[int(prediction)]

    def predicted_column(self, predictions: Numbers) -> Any:
        return pd.array(self.classes, dtype="str").take(predictions)

    def actual(self, cells: Column) -> Column:
        return self.target.labels(cells)

    def misclassified(self, node: int) -> float:
        return float(self.tree.errors[node])

    def contents(self, node: int) -> Message:
        weights = self.tree.statistics[node]
        order = [k for k in natural_order(self.classes) if weights[k]]
        if not order:
            return msg("It holds no training rows.")

        def by_class(amounts: Floats) -> Listing:
            parts = (msg("{weight:w} {label:q}", weight=amounts[k], label=self.shown(k)) for k in order)
            return Listing(tuple(parts), _CLASSES_NAMED)

        if self.has_row_counts:
            return msg(
                "It holds {rows}, and their weight by class is {classes}.",
                rows=rows_phrase(self.tree.n_rows[node]),
                classes=by_class(weights),
            )
        counts = self.unweighted_statistics[node]
        reweighted = msg("With the class weights, they count as {classes}.", classes=by_class(weights))
        if self.recipe.weight is not None:
            why_fractions = msg("Each row counts by its weight.")
        else:
            why_fractions = msg(
                "A row without a value is shared among the branches, so these counts have fractions."
            )
        is_whole = np.allclose(counts, counts.round(), rtol=0, atol=EPSILON)
        return sentences(
            msg(
                "It holds {rows}: {classes}.", rows=exact_rows_phrase(counts.sum()), classes=by_class(counts)
            ),
            None if is_whole else why_fractions,
            reweighted if self.recipe.class_weights else None,
        )

    def _verdict_sentence(self, node: int, caught: int) -> Message:
        figures = {"label": self.shown(caught), "at": exact_percent(self.flags_from or 0)}
        if not self.flags_from:
            return msg("This leaf flags its rows as {label:q}, as every leaf does.", label=figures["label"])
        if self.tree.prediction[node] == caught:
            return msg("This leaf flags its rows, because its share of {label:q} reaches {at}.", **figures)
        return msg("This leaf clears its rows, because its share of {label:q} is below {at}.", **figures)

    def leaf_sentence(self, node: int) -> Message:
        weights = self.tree.statistics[node]
        label = self.tree.prediction[node]
        if self.caught_class is not None:
            return self._verdict_sentence(node, self.caught_class)
        if self.recipe.threshold:
            why = msg("That is not its commonest class, because of the probability threshold.")
        else:
            why = msg("That is not its commonest class, but it has the least expected cost.")
        is_overruled = weights[label] < weights.max() - EPSILON
        return sentences(
            msg("This leaf predicts {label:q}.", label=self.shown(label)), why if is_overruled else None
        )

    def evidence(self, node: int) -> Message:
        label = self.shown(self.tree.prediction[node])
        weight = self.tree.weight[node]
        if self.caught_class is not None and weight >= EPSILON:
            statistics = self.unweighted_statistics[node]
            return msg(
                "In training, {share} of the {rows} there had the class {label:q}.",
                share=percent(statistics[self.caught_class] / statistics.sum()),
                rows=rows_phrase(self.n_rows_at(node)),
                label=self.shown(self.caught_class),
            )
        if weight < EPSILON:
            return msg("No training row came there, so the node above answers with {label:q}.", label=label)
        if self.has_row_counts:
            return msg(
                "In training, {share:.0%} of the weight of the {rows} there had the class {label:q}.",
                share=1 - self.tree.errors[node] / weight,
                rows=rows_phrase(self.n_rows_at(node)),
                label=label,
            )
        figures = {
            "right": round(weight - self.tree.errors[node]),
            "rows": rows_phrase(weight),
            "label": label,
        }
        return msg("In training, {right} of the {rows} there had the class {label:q}.", **figures)

    def error_text(self, error: float) -> Message:
        return msg("accuracy {share:.1%}", share=1 - error)

    def branch_figures(self, statistics: Floats) -> dict[str, Any]:
        listed = natural_order(self.classes)[:_CLASSES_IN_A_TABLE]
        return {str(k): list(map(weight_text, statistics[:, k])) for k in listed}


class RegressionModel(_TreeModel):
    why_pure = msg("All its rows have the same value.")

    @property
    def guess(self) -> float:
        return float(self.tree.statistics[0, MEAN])

    def _deviation(self, node: int = 0) -> float:
        """Give the target's standard deviation at a node, by default the root."""
        statistics = self.tree.statistics[node]
        return math.sqrt(statistics[SQUARED_DEVIATIONS] / statistics[WEIGHT])

    def _rounded(self, number: float, digits: int = 3) -> float:
        """Round a value of the target to this many significant digits of its standard deviation."""
        spread = self._deviation() or abs(self.guess) or 1.0
        return round(float(number), digits - 1 - math.floor(math.log10(spread)))

    @cached_property
    def colour_feature(self) -> Feature:
        edges = {self._rounded(self.guess + z * self._deviation(), digits=2) for z in _FIFTHS_OF_A_NORMAL}
        return cast(NumberFeature, self.target).binned(tuple(sorted(edges)))

    def colour_positions(self, predictions: Numbers) -> Ints:
        return self.colour_feature.codes(predictions)

    def shown(self, prediction: float) -> Message:
        spread = 2 * self._deviation()
        write = self.target.notation.showing_together((self.guess - spread, self.guess + spread))
        return as_is(write(self._rounded(prediction)))

    def written(self, prediction: float) -> str:
        return self.target.notation.written(self._rounded(prediction, digits=6))

    def predicted_column(self, predictions: Numbers) -> Any:
        return predictions

    def actual(self, cells: Column) -> Column:
        return cast(NumberFeature, self.target).numbers(cells).astype(np.float64)

    def misclassified(self, node: int) -> float:
        return 0.0

    def contents(self, node: int) -> Message:
        if not self.tree.weight[node]:
            return msg("It holds no training rows.")
        return msg(
            "It holds {rows}, with a mean of {mean} and a standard deviation of {spread:s}.",
            rows=exact_rows_phrase(self.n_rows_at(node)),
            mean=self.shown(self.tree.statistics[node, MEAN]),
            spread=self._deviation(node),
        )

    def leaf_sentence(self, node: int) -> Message:
        if not self.tree.weight[node]:
            return msg("This leaf predicts {label:q}.", label=self.shown(self.tree.prediction[node]))
        return msg("This leaf predicts that mean.")

    def evidence(self, node: int) -> Message:
        rows = rows_phrase(self.n_rows_at(node))
        mean = self.shown(self.tree.prediction[node])
        return msg("In training, the mean of the {rows} there was {mean}.", rows=rows, mean=mean)

    def error_text(self, error: float) -> Message:
        return msg("RMSE {rmse:.4g}", rmse=math.sqrt(error))

    def branch_figures(self, statistics: Floats) -> dict[str, Any]:
        return {"mean": statistics[:, MEAN]}


def model_class(recipe: Recipe) -> type[ClassificationModel | RegressionModel]:
    return RegressionModel if recipe.is_regression else ClassificationModel
