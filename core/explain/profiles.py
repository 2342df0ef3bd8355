"""A segment's profile: how its rows differ from the rest, in the columns that its rule does not name."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainly.core.evaluation.scored import Scored
from gainly.core.evaluation.uncertainty import SIGNIFICANT, Sample, p_of_t
from gainly.core.explain.rules import conditions_at
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.preparing.features import Feature, NumberFeature
from gainly.core.support.arrays import Flags, Floats
from gainly.core.support.tolerances import TIE
from gainly.core.values.notations import PLAIN
from gainly.core.values.numbers import percent

_MOST_DIFFERENCES = 8
_MOST_DECIMALS = 6
_FEWEST_EXPECTED_ROWS = 5  # A value is compared if both sides are large enough to have so many of it.


class Difference(NamedTuple):
    """One figure, in a segment and in the rest of the rows."""

    feature: Feature
    value: str | None  # whose share the figure is. For a number's mean, it is None.
    inside: float
    outside: float
    size: float  # of the gap, in standard deviations
    adjusted_p: float  # the p-value times the number of the column's values, so possibly over 1

    @property
    def figure_name(self) -> Message:
        column = self.feature.title
        if self.value is None:
            return msg("mean {target}", target=column)
        return msg("{column} is {values}", column=column, values=self.feature.condition(self.value).label())

    @property
    def decimals(self) -> int:
        """How many decimals of a mean show three digits of the column's standard deviation."""
        spread = abs(self.inside - self.outside) / self.size
        return 2 - math.floor(math.log10(spread))

    def written(self, figure: float) -> str:
        if self.value is None:
            rounded = round(figure, self.decimals)
            if self.feature.notation == PLAIN and 0 < self.decimals <= _MOST_DECIMALS:
                return f"{rounded:,.{self.decimals}f}".replace("-", "−")
            return self.feature.notation.shown(rounded)
        return percent(figure)


def _compared(
    feature: Feature, value: str | None, numbers: Floats, is_inside: Flags, sample: Sample
) -> Difference:
    """Test whether the mean of some numbers differs between the two sides, by a score test."""
    weights = sample.weights
    share_inside = np.average(is_inside, weights=weights)
    inside = float(np.average(numbers[is_inside], weights=weights[is_inside]))
    outside = float(np.average(numbers[~is_inside], weights=weights[~is_inside]))
    distances = numbers - np.average(numbers, weights=weights)
    spread = float(np.sqrt(np.average(distances**2, weights=weights)))
    if spread <= TIE * np.abs(numbers).max():
        return Difference(feature, value, inside, outside, 0.0, 1.0)
    influence = distances / spread * np.where(is_inside, 1 / share_inside, -1 / (1 - share_inside))
    size = abs(inside - outside) / spread
    error, freedom = sample.standard_error(influence - np.average(influence, weights=weights))
    # A small side may happen to vary little, so the error is never taken below that of one common spread.
    common_error = np.sqrt(
        1 / sample[np.flatnonzero(is_inside)].n_rows + 1 / sample[np.flatnonzero(~is_inside)].n_rows
    )
    return Difference(feature, value, inside, outside, size, p_of_t(size / max(error, common_error), freedom))


def _largest_difference(feature: Feature, training: Scored, is_in_segment: Flags) -> Difference | None:
    """Compare a number's mean, or the share of that value of a category which differs most."""
    cells = training.table.columns[feature.name][training.rows]
    if isinstance(feature, NumberFeature):
        numbers = feature.numbers(cells).astype(np.float64)
        known = np.flatnonzero(np.abs(numbers) < np.sqrt(np.finfo(float).max))
    else:
        codes = feature.codes(cells)
        known = np.flatnonzero(codes < len(feature.values))
    is_inside = is_in_segment[known]
    n_on_smaller_side = min(is_inside.sum(), (~is_inside).sum())
    if n_on_smaller_side < _FEWEST_EXPECTED_ROWS:
        return None
    sample = training.sample[known]
    if isinstance(feature, NumberFeature):
        return _compared(feature, None, numbers[known], is_inside, sample)
    codes = codes[known]
    overall = np.bincount(codes, sample.weights) / sample.weights.sum()
    inside = np.bincount(codes, sample.weights * is_inside) / (sample.weights @ is_inside)
    common = np.flatnonzero((overall * n_on_smaller_side >= _FEWEST_EXPECTED_ROWS) & (overall < 1 - TIE))
    if not len(common):
        return None
    gaps = (inside - overall)[common] / np.sqrt(overall * (1 - overall))[common]
    code = common[(np.abs(gaps) + TIE * gaps).argmax()]  # Of two values, the one that the segment favours.
    difference = _compared(feature, feature.values[code], (codes == code) * 1.0, is_inside, sample)
    return difference._replace(adjusted_p=difference.adjusted_p * (len(common) if len(common) > 2 else 1))


def profile(training: Scored, leaf: int) -> list[Difference]:
    """List the largest differences between a leaf's training rows and the rest that are more than noise."""
    model = training.model
    in_rule = conditions_at(model, leaf)
    is_in_segment = training.ends_in(model) == leaf
    others = [feature for feature in model.features if feature.name not in in_rule]
    differences = [_largest_difference(feature, training, is_in_segment) for feature in others]
    real = [one for one in differences if one and one.adjusted_p * len(others) < SIGNIFICANT]
    return sorted(real, key=lambda one: -one.size)[:_MOST_DIFFERENCES]


def profile_frame(differences: list[Difference]) -> pd.DataFrame:
    lines = [(one.figure_name, one.written(one.inside), one.written(one.outside)) for one in differences]
    return pd.DataFrame(lines, columns=["measure", "this segment", "the rest"])


def why_no_differences(training: Scored, leaf: int) -> Message:
    """Say why a leaf's profile is empty."""
    is_in_segment = training.ends_in(training.model) == leaf
    if min(is_in_segment.sum(), (~is_in_segment).sum()) < _FEWEST_EXPECTED_ROWS:
        return msg("There are too few rows to compare this segment with the rest.")
    return msg("No other column shows a difference from the rest that is more than noise.")


def about_profile(training: Scored, leaf: int, differences: list[Difference]) -> Message:
    if not differences:
        return sentences(
            why_no_differences(training, leaf), msg("The figures count {rows}.", rows=training.source)
        )
    return msg(
        "Among {rows}, this segment also differs from the rest by more than noise in these columns.",
        rows=training.source,
    )
