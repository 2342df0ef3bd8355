"""Score a forest and boosting on a tree's own test rows. They see the columns without bins or groups."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gainly.core.evaluation.folds import Fold
from gainly.core.evaluation.run import Run, Setup
from gainly.core.evaluation.scored import Scored
from gainly.core.i18n.messages import Message, msg
from gainly.core.kernels.route import Routes
from gainly.core.learners.ensembles.cells import Binning, unbinned
from gainly.core.learners.ensembles.learning import BOOSTING_ROUNDS, FOREST_TREES, Opinion, boosting, forest
from gainly.core.models.routed import Routed
from gainly.core.preparing.encode import EncodedTarget, encode
from gainly.core.preparing.features import Feature
from gainly.core.preparing.specs import feature_spec
from gainly.core.reading.table import Column, Table
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.cache import NO_CACHE
from gainly.core.support.lazy import kept_with
from gainly.core.support.progress import Progress, silently

NAMES = {
    "forest": msg("a forest of {count} trees", count=FOREST_TREES),
    "boosting": msg("boosting with {count} rounds", count=BOOSTING_ROUNDS),
}
_LEARNERS: dict[str, Callable[..., Opinion]] = {"forest": forest, "boosting": boosting}
_MOST_ROWS, _FEWEST_ROWS, _MOST_WORK = 100_000, 2_000, 30_000_000  # The work is rows by columns by classes.
_MOST_FITS = 10  # in one repeat. More folds are joined.


@dataclass(frozen=True, eq=False)
class _Answers:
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
    values: Floats  # for each scored row, the classes' shares or the number
    classes: tuple[str, ...]
    leans_on: dict[str, float]  # each column's share of the gain
    sampled: int | None  # the number of rows that it learned from, if that was a sample

    def scored(self, result: Run) -> Scored:
        """Its answers under the run's costs and threshold."""
        assert result.test
        model = result.model
        folds = []
        start = 0
        for fold in result.test.folds:
            values = self.values[start : start + len(fold.rows)]
            start = start + len(fold.rows)
            predicted = model.tree.target.predict(values) if self.classes else values[:, 0]
            answers = _Answers(fold, Routes(predicted, fold.ends, fold.ends, values, values[:0]))
            folds.append(replace(fold, model=answers, predicted=predicted, classes=self.classes))
        return replace(result.test, folds=tuple(folds))


def basis_of(result: Run) -> Setup:
    """All that the yardsticks depend on. The tree's settings, its bins and its groups are not among it."""
    return kept_with(result, "basis of the yardsticks", lambda: _basis_of(result))


def _basis_of(result: Run) -> Setup:
    recipe = result.recipe
    specs = [unbinned(feature_spec(recipe, result.table, feature.name)) for feature in result.model.features]
    rules = {
        asked.name: asked.spec.as_dict() | {"type": asked.type_key, "missing": asked.markers}
        for asked in specs
    }
    kept = {name: spec.as_dict() for name, spec in recipe.columns.items() if name not in rules}
    unset = [("tree",), ("other_columns",), ("costs",), ("threshold",), ("positive",), ("evaluate", "metric")]
    plain = changed(recipe, dict.fromkeys(unset) | {("columns",): kept | rules})
    return replace(result.setup, recipe=plain)


def _fits(result: Run, test: Scored) -> Iterator[tuple[Ints, Ints]]:
    """For each fit, its positions among the dataset's rows, and those that it answers among the scored."""
    trained = result.fit.dataset.rows
    n_scored = len(test.rows)
    if len(test.folds) == 1:
        yield np.arange(len(trained)), np.arange(n_scored)
        return
    folds = np.repeat(np.arange(len(test.folds)), [len(fold.rows) for fold in test.folds])
    repeat, fold = np.divmod(folds, len(test.folds) // test.repeats)
    for block in np.unique(blocks := repeat * _MOST_FITS + fold % _MOST_FITS):
        asked = np.flatnonzero(blocks == block)
        yield np.flatnonzero(~np.isin(trained, test.rows[asked])), asked


def yardstick(result: Run, kind: str, progress: Progress = silently) -> Yardstick | None:
    """None without test rows."""
    if (test := result.test) is None:
        return None
    binned = result.fit.dataset
    specs = [unbinned(feature_spec(result.recipe, result.table, feature.name)) for feature in binned.features]
    target = EncodedTarget(binned.target, binned.outcomes)
    binning = Binning.of(encode(result.table, binned.rows, target, specs, cache=NO_CACHE, progress=silently))
    known = binning.of_the_dataset()
    unknown = binning.of_table(test.table, test.rows)
    n_classes = binned.data.n_classes
    most = int(np.clip(_MOST_WORK // (len(specs) * n_classes), _FEWEST_ROWS, _MOST_ROWS))
    values = np.zeros((len(test.rows), n_classes))
    gains = np.zeros(len(specs))
    fits = list(_fits(result, test))
    for number, (training, asked) in enumerate(fits):

        def report(share: float, doing: Message, done: int = number) -> None:
            progress((done + share) / len(fits), doing)

        rows = np.sort(np.random.RandomState(0).permutation(training)[:most])
        cells = binning.cells(known[:, rows], unknown[:, asked])
        opinion = _LEARNERS[kind](cells, binned.outcomes[rows], n_classes, progress=report)
        values[asked] = opinion.values
        gains = gains + (0 if opinion.gains is None else opinion.gains)
    shares = {asked.name: float(gain / (gains.sum() or 1)) for asked, gain in zip(specs, gains, strict=True)}
    return Yardstick(values, binned.target.values, shares, most if len(fits[0][0]) > most else None)


def both_yardsticks(result: Run, progress: Progress = silently) -> dict[str, Yardstick]:
    return {kind: found for kind in NAMES if (found := yardstick(result, kind, progress))}
