"""Score a forest and boosting on a tree's own test rows. They see the columns without bins or groups."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gainly.core.evaluation.assessing.effort import EFFORTS
from gainly.core.evaluation.diagnostic_table import diagnostic_table
from gainly.core.evaluation.folds import Fold
from gainly.core.evaluation.run import Run, Setup
from gainly.core.evaluation.scored import Scored
from gainly.core.i18n.messages import Message, msg
from gainly.core.kernels.ensembles import Cells
from gainly.core.kernels.route import Routes
from gainly.core.learners.ensembles.cells import Binning, unbinned
from gainly.core.learners.ensembles.learning import (
    BOOSTING_RATE,
    BOOSTING_ROUNDS,
    FOREST_TREES,
    Opinion,
    boosting,
    forest,
)
from gainly.core.models.routed import Routed
from gainly.core.models.targets import ClassTarget
from gainly.core.preparing.encode import EncodedTarget, encode
from gainly.core.preparing.features import Feature
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.preparing.specs import feature_spec
from gainly.core.reading.table import Column, Table
from gainly.core.recipe.fields import Key
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.cache import NO_CACHE
from gainly.core.support.lazy import kept_with
from gainly.core.support.progress import Progress, silently
from gainly.core.support.tolerances import TIE

USUAL_SIZES = {"forest": FOREST_TREES, "boosting": BOOSTING_ROUNDS}  # by the kind of yardstick
_MOST_FITS = 10  # for one repeat of a cross-validation. If it has more folds, several share a fit.


@dataclass(frozen=True, eq=False)
class _KnownAnswers:
    """A `Predictor` whose answers for one fold's rows are known already."""

    fold: Fold
    routes: Routes

    @property
    def recipe(self) -> Recipe:
        return self.fold.model.recipe

    @property
    def target(self) -> Feature:
        return self.fold.model.target

    @property
    def guess(self) -> float:
        return self.fold.model.guess

    def actual(self, cells: Column) -> Column:
        return self.fold.model.actual(cells)

    def answers(self, table: Table, rows: Ints, shares: bool = False) -> Routed:
        assert rows is self.fold.rows
        return Routed(self.routes, ())


@dataclass(frozen=True, eq=False)
class Yardstick:
    """What a forest or boosting predicted for a run's test rows, to measure the tree against."""

    values: Floats  # for each scored row, the classes' shares or the number
    classes: tuple[str, ...]
    gain_shares: dict[str, float]  # each column's share of the gain
    sampled: int | None  # the number of rows that it learned from, if that was a sample
    kind: str  # a key of `USUAL_SIZES`
    size: int  # its trees or its rounds

    @property
    def name(self) -> Message:
        if self.kind == "forest":
            return msg("a forest of {count} trees", count=self.size)
        return msg("boosting with {count} rounds", count=self.size)

    def _threshold_catching(self, test: Scored, label: int, share: float) -> float:
        """Find the highest probability from which flagging catches this share of the test rows' cases."""
        is_case = test.actual == label
        order = np.argsort(-self.values[is_case, label], kind="stable")
        caught = np.cumsum(test.row_weights[is_case][order])
        last_needed = min(int(np.searchsorted(caught, (share - TIE) * caught[-1])), len(order) - 1)
        return float(self.values[is_case, label][order[last_needed]])

    def scored(self, result: Run, catching: float | None = None) -> Scored:
        """Score the yardstick's predictions on the run's test rows, under its costs and threshold.

        Beside a rule that catches cases, it flags just enough rows to catch as many of the test rows' cases
        as the rule does, or else the share `catching`.
        """
        assert result.test
        target = result.model.tree.target
        label = result.model.caught_class
        table = diagnostic_table(result.test) if label is not None else None
        if label is not None and table and not math.isnan(table.sensitivity.value):
            assert isinstance(target, ClassTarget)
            share = table.sensitivity.value if catching is None else catching
            target = replace(target, threshold=(label, self._threshold_catching(result.test, label, share)))
        folds = []
        start = 0
        for fold in result.test.folds:
            values = self.values[start : start + len(fold.rows)]
            start += len(fold.rows)
            predicted = target.predict(values) if self.classes else values[:, 0]
            # An ensemble has no nodes of its own, so `end`, `unseen_at` and `arrivals` are only fillers.
            routes = Routes(predicted, end=fold.ends, unseen_at=fold.ends, shares=values, arrivals=values[:0])
            answers = _KnownAnswers(fold, routes)
            folds.append(replace(fold, model=answers, predicted=predicted, classes=self.classes))
        return replace(result.test, folds=tuple(folds))


def yardstick_setup(result: Run) -> Setup:
    """Reduce a run's setup to what the yardsticks depend on, so that it can serve as their key.

    The tree's settings, its bins and its groups are left out.
    """
    return kept_with(result, "basis of the yardsticks", lambda: _basis_of(result))


def _basis_of(result: Run) -> Setup:
    recipe = result.setup.unnamed.recipe
    specs = [unbinned(feature_spec(recipe, result.table, feature.name)) for feature in result.model.features]
    feature_rules = {
        feature.name: feature.spec.as_dict() | {"type": feature.type_key, "missing": feature.markers}
        for feature in specs
    }
    other_rules = {name: spec.as_dict() for name, spec in recipe.columns.items() if name not in feature_rules}
    unset: list[Key] = [
        (key,) for key in ("tree", "other_columns", "costs", "threshold", "sensitivity", "positive")
    ]
    unset += [("evaluate", "metric"), ("evaluate", "subgroups")]
    plain = changed(recipe, dict.fromkeys(unset) | {("columns",): other_rules | feature_rules})
    return replace(result.setup, recipe=plain)


def _rows_of_each_fit(result: Run, test: Scored) -> Iterator[tuple[Ints, Ints]]:
    """For each ensemble that has to be fitted, yield the rows that it learns from and those it predicts.

    The first are positions among the dataset's rows, and the second among the scored rows.
    """
    trained = result.fit.dataset.rows
    n_scored = len(test.rows)
    if len(test.folds) == 1:
        yield np.arange(len(trained)), np.arange(n_scored)
        return
    fold_numbers = np.repeat(np.arange(len(test.folds)), [len(fold.rows) for fold in test.folds])
    repeat, fold_in_repeat = np.divmod(fold_numbers, len(test.folds) // test.repeats)
    fit_numbers = repeat * _MOST_FITS + fold_in_repeat % _MOST_FITS
    for fit_number in np.unique(fit_numbers):
        tested = np.flatnonzero(fit_numbers == fit_number)
        training = np.flatnonzero(~np.isin(trained, test.rows[tested]))
        yield training, tested


def _opinion(
    kind: str, size: int, cells: Cells, outcomes: Outcomes, n_classes: int, progress: Progress
) -> Opinion:
    """Fit an ensemble of this size. With fewer rounds, boosting takes larger steps, and so gets as far."""
    if kind == "forest":
        return forest(cells, outcomes, n_classes, size, progress=progress)
    return boosting(
        cells, outcomes, n_classes, size, BOOSTING_RATE * (BOOSTING_ROUNDS / size), progress=progress
    )


def yardstick(result: Run, kind: str, progress: Progress = silently) -> Yardstick | None:
    """Predict the run's test rows by a forest or by boosting, as `kind` says.

    Without test rows, give None.
    """
    test = result.test
    if test is None:
        return None
    dataset = result.fit.dataset
    specs = [
        unbinned(feature_spec(result.recipe, result.table, feature.name)) for feature in dataset.features
    ]
    target = EncodedTarget(dataset.target, dataset.outcomes)
    binning = Binning.of(encode(result.table, dataset.rows, target, specs, cache=NO_CACHE, progress=silently))
    training_codes = binning.bins_of_dataset()
    test_codes = binning.bins_of_table(test.table, test.rows)
    n_classes = dataset.data.n_classes
    values = np.zeros((len(test.rows), n_classes))
    gains = np.zeros(len(specs))
    fits = list(_rows_of_each_fit(result, test))
    n_training = len(fits[0][0])
    size, most_rows = EFFORTS[kind](n_training, len(specs), n_classes, len(fits))
    for number, (training, tested) in enumerate(fits):

        def report(share: float, doing: Message, done: int = number) -> None:
            progress((done + share) / len(fits), doing)

        rows = np.sort(np.random.RandomState(0).permutation(training)[:most_rows])
        cells = binning.cells(training_codes[:, rows], test_codes[:, tested])
        opinion = _opinion(kind, size, cells, dataset.outcomes[rows], n_classes, report)
        values[tested] = opinion.values
        if opinion.gains is not None:
            gains = gains + opinion.gains
    total_gain = gains.sum() or 1
    gain_shares = {spec.name: float(gain / total_gain) for spec, gain in zip(specs, gains, strict=True)}
    sampled = most_rows if n_training > most_rows else None
    return Yardstick(values, dataset.target.values, gain_shares, sampled, kind, size)


def both_yardsticks(result: Run, progress: Progress = silently) -> dict[str, Yardstick]:
    """Score a forest and boosting on the run's test rows. Without test rows, the result is empty."""
    yardsticks = {}
    for kind in USUAL_SIZES:
        if ensemble := yardstick(result, kind, progress):
            yardsticks[kind] = ensemble
    return yardsticks
