"""The test figures for each value of a column, and whether one subgroup differs from the rest."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainly.core.evaluation.diagnostic_table import diagnostic_table
from gainly.core.evaluation.intervals import Figure, interval, share_among
from gainly.core.evaluation.metrics import ACCURACY, RMSE, SENSITIVITY, SPECIFICITY, Metric
from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.evaluation.uncertainty import SIGNIFICANT, Z_95
from gainly.core.i18n.messages import Message, as_is, msg
from gainly.core.preparing.binning import roundest_cut
from gainly.core.preparing.features import CategoryFeature, Feature, NumberFeature
from gainly.core.reading.column_types import natural_order
from gainly.core.reading.table import Categorical, Table
from gainly.core.recipe.purposes import purpose_of
from gainly.core.recipe.schema import spec_for
from gainly.core.support.arrays import Flags, Floats
from gainly.core.support.lazy import kept_with

MOST_SUBGROUPS = 50  # Of more values, only the commonest are listed.
MISSING_KEY = "?"  # for the rows without a value. No cell can have it as its label.
_MOST_NUMBERS_APART = 12  # A number with more values is cut into bands.
_QUARTILES = (0.25, 0.5, 0.75)
_LEEWAY = 0.05  # A band may end this share of the rows away from its quartile, to get a round edge.
_FEWEST_ROWS_COMPARED = 10  # for a figure that is no share, since no exact test applies


class Subgroup(NamedTuple):
    key: str  # the value, as files write it
    name: Message
    scored: Scored

    @property
    def n_rows(self) -> int:
        return len(self.scored.rows) // self.scored.repeats


class Difference(NamedTuple):
    """A figure on which one subgroup differs from all the other test rows by more than noise."""

    subgroup: Subgroup
    metric: Metric
    figure: Figure
    of_the_rest: Figure


@dataclass(frozen=True, eq=False)
class Subgroups:
    column: str
    members: list[Subgroup]
    differences: list[Difference]
    n_unlisted: int  # the values beyond MOST_SUBGROUPS

    def as_dict(self) -> dict[str, object]:
        """By value, its diagnostic table or, without a class of interest, its accuracy or RMSE."""
        document: dict[str, object] = {}
        for subgroup in self.members:
            if table := diagnostic_table(subgroup.scored):
                document[subgroup.key] = table.as_dict()
            else:
                key = "accuracy" if isinstance(subgroup.scored, Predictions) else "rmse"
                document[subgroup.key] = {key: overall_figure(subgroup.scored).as_dict()}
        return document


def overall_figure(scored: Scored) -> Figure:
    """The accuracy or the RMSE of some scored rows."""
    if isinstance(scored, Predictions):
        return share_among(scored, scored.right, np.ones(len(scored.rows), bool))
    return Figure(scored.score, *interval(scored))


def compared_figures(scored: Scored) -> list[tuple[Metric, Figure]]:
    """The figures on which subgroups are compared. They follow what the tree is for."""
    if purpose_of(scored.model.recipe) == "segments":
        return [(scored.metric, Figure(scored.score, *interval(scored)))]
    if table := diagnostic_table(scored):
        return [(SENSITIVITY, table.sensitivity), (SPECIFICITY, table.specificity)]
    return [(ACCURACY if isinstance(scored, Predictions) else RMSE, overall_figure(scored))]


def _band_edges(numbers: Floats, feature: NumberFeature) -> tuple[float, ...]:
    """Choose round edges that cut some numbers into about equal quarters."""
    edges = set()
    for share in _QUARTILES:
        low, high = np.quantile(numbers, [share - _LEEWAY, share + _LEEWAY], method="lower").tolist()
        edges.add(roundest_cut(low, high, feature.notation) if low < high else low)
    return tuple(sorted(edge for edge in edges if edge < numbers.max()))


def _dividing_feature(test: Scored, name: str) -> Feature:
    """Give the feature whose labels are the subgroups: the column's bins or groups, if it has any."""
    table: Table = test.table
    feature = test.model.by_name.get(name)
    if feature and not feature.has_thresholds:
        return feature
    spec = spec_for(test.model.recipe, name)
    column = table.columns[name]
    if isinstance(column, Categorical):
        group_of = {value: group for group, values in spec.groups.items() for value in values}
        return CategoryFeature(name, group_of=group_of, rest=spec.rest)
    number = NumberFeature(name, notation=table.notation(name))
    values = column[test.rows].astype(np.float64)
    values = values[np.isfinite(values)]
    if spec.edges:
        return number.binned(spec.edges)
    return (
        number.binned(_band_edges(values, number)) if len(np.unique(values)) > _MOST_NUMBERS_APART else number
    )


def _chance_of_difference(one: Figure, other: Figure) -> float:
    """The p-value for two figures on different rows. Shares get Fisher's exact test on effective rows."""
    from scipy.stats import hypergeom, norm  # They are slow to load, and few recipes have subgroups.

    if math.isnan(one.low + other.low):
        return 1.0
    if not math.isnan(one.n_rows):
        n_one, n_other = (max(round(share.n_rows), 1) for share in (one, other))
        hits = round(one.value * n_one)
        draws = hypergeom(n_one + n_other, hits + round(other.value * n_other), n_one)
        return float(2 * min(draws.cdf(hits), draws.sf(hits - 1)))
    lower, higher = sorted([one, other])
    margin = math.hypot(lower.high - lower.value, higher.value - higher.low)
    return float(2 * norm.sf(Z_95 * (higher.value - lower.value) / margin)) if margin else 1.0


def _differences(members: list[Subgroup], rests: list[Scored]) -> list[Difference]:
    """Compare each subgroup with the other test rows, allowing for the number of comparisons (Bonferroni)."""
    tests = []
    for subgroup, rest in zip(members, rests, strict=False):
        is_tiny = min(subgroup.n_rows, len(rest.rows) // rest.repeats) < _FEWEST_ROWS_COMPARED
        pairs = zip(compared_figures(subgroup.scored), compared_figures(rest), strict=True)
        for (metric, figure), (_, of_the_rest) in pairs:
            # Of two subgroups, each is the other's rest. They are compared once, from the worse one.
            is_repeat = len(members) == 2 and not metric.sign * (figure.value - of_the_rest.value) < 0
            if not (is_repeat or (is_tiny and math.isnan(figure.n_rows))):
                tests.append(Difference(subgroup, metric, figure, of_the_rest))
    return [
        test
        for test in tests
        if _chance_of_difference(test.figure, test.of_the_rest) < SIGNIFICANT / len(tests)
    ]


def _measured(test: Scored, name: str) -> Subgroups:
    feature = _dividing_feature(test, name)
    labels = feature.labels(test.table.columns[name])
    counts = np.bincount(
        labels.codes[test.rows] + 1, minlength=len(labels.labels) + 1
    )  # The missing are first.
    commonest = {
        code - 1 for code in np.argsort(-counts, kind="stable")[:MOST_SUBGROUPS].tolist() if counts[code]
    }
    order = list(natural_order(labels.labels))
    if feature.is_ordered:
        place_of = {label: place for place, label in enumerate(feature.values)}
        order.sort(key=lambda code: place_of.get(labels.labels[code], len(place_of)))
    codes = [code for code in (*order, -1) if code in commonest]
    is_about_groups = name == test.model.recipe.evaluate.group_by

    def scored_within(is_kept: Flags) -> Scored:
        return test.within(is_kept, is_about_groups)

    members = []
    for code in codes:
        key = labels.labels[code] if code >= 0 else MISSING_KEY
        shown = feature.condition(key).label() if code >= 0 else msg("missing")
        if isinstance(feature, NumberFeature) and feature.has_thresholds and code >= 0:
            shown = as_is(feature.notation.shown(float(key)))
            key = feature.notation.written(float(key))
        members.append(Subgroup(key, shown, scored_within(labels.codes == code)))
    n_values = int(np.count_nonzero(counts))
    rests = [scored_within(labels.codes != code) for code in codes] if n_values > 1 else []
    return Subgroups(name, members, _differences(members, rests), n_values - len(members))


def subgroups_of(test: Scored | None) -> Subgroups | None:
    """Divide the test rows as `evaluate.subgroups` asks. Without it, or without its column, give None."""
    name = test.model.recipe.evaluate.subgroups if test else None
    if test is None or name is None or name not in test.table.columns:
        return None
    return kept_with(test, "subgroups", lambda: _measured(test, name))
