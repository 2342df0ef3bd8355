"""Sweeps of one threshold, learning curves, and the search for good settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gainly.core import limits
from gainly.core.arrays import Floats
from gainly.core.errors import GainlyError, counted, no_such_column
from gainly.core.fitting import usable_rows
from gainly.core.information import information
from gainly.core.learning.settings import PRUNING_OF_KEY
from gainly.core.preparing.encode import encode_target
from gainly.core.preparing.rows import hold_out
from gainly.core.reading.sheet import typed_table, typings_of
from gainly.core.recipe import Evaluate, Key, Recipe, changed
from gainly.core.scoring.plan import repeated_folds
from gainly.core.scoring.run import Run
from gainly.core.scoring.trials import MEASURES, Division, Workers, measure_all

SWEEPS: dict[str, tuple[float, ...]] = {
    "max_depth": (1, 2, 3, 4, 5, 6, 8, 10, 12, 15),
    "purity": (0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99, 1),
    "min_gain": (0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3),
    "min_leaf": (1, 2, 5, 10, 20, 50, 100, 200),
    "confidence": (0.001, 0.01, 0.05, 0.1, 0.15, 0.25, 0.35, 0.5),
    "alpha": (0, 1, 2, 4, 8, 16, 32, 64),
}

_SEARCHED_LEAVES = (2, 5, 10, 20, 50, 100)
_SEARCHED_CONFIDENCES = (0.25, 0.1, 0.03, 0.01, 0.001, 0.0001)
_SEARCHED_ALPHAS = 10
_SEARCH_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Study:
    """One line per point. Each measure is a mean, with its standard deviation under the name + "_sd"."""

    points: pd.DataFrame
    source: str  # which rows `test` comes from
    changes: tuple[dict[Key, Any], ...] = ()  # what adopting each point does to the recipe
    chosen: int | None = None


def _summary(measured: Floats) -> pd.DataFrame:
    mean = measured.mean(axis=0)
    spread = measured.std(axis=0, ddof=1) if len(measured) > 1 else np.full_like(mean, np.nan)
    columns: dict[str, Floats] = {}
    for position, name in enumerate(MEASURES):
        columns |= {name: mean[:, position], f"{name}_sd": spread[:, position]}
    return pd.DataFrame(columns)


def _training_folds(result: Run, folds: int) -> tuple[list[Division], str]:
    rows, table = result.fit.dataset.rows, result.table
    if len(rows) < 2:
        raise GainlyError("Cross-validation needs at least two training rows.")
    evaluate = Evaluate(
        method="cross_validation", folds=min(folds, len(rows)), seed=result.recipe.evaluate.seed
    )
    splits = repeated_folds(rows, result.fit.dataset.data.classes, evaluate)
    source = f"{evaluate.folds}-fold cross-validation of the {counted(len(rows), 'training row')}"
    return [Division(table, training, table, test) for training, test in splits], source


def _test_rows(result: Run) -> tuple[list[Division], str]:
    if result.test is None:
        raise GainlyError("There are no test rows. Hold some out, or score by cross-validation.")
    rows, batches = result.fit.dataset.rows, result.test.batches
    trainings = [np.setdiff1d(rows, batch.rows) for batch in batches] if len(batches) > 1 else [rows]
    pairs = zip(trainings, batches, strict=True)
    return [
        Division(result.table, own, result.test.table, batch.rows) for own, batch in pairs
    ], result.test.source


def _setting(key: str, value: float) -> dict[Key, Any]:
    pruning: dict[Key, Any] = {("tree", "prune"): PRUNING_OF_KEY[key]} if key in PRUNING_OF_KEY else {}
    return {("tree", key): value, **pruning}


def sweep(result: Run, key: str, values: Sequence[float], folds: int | None, workers: Workers) -> Study:
    """Vary one threshold. Score on folds of the training rows or, without `folds`, on the test rows."""
    values = sorted(set(values))
    if not values:
        raise GainlyError("Give at least one value to try.")
    limits.STUDY_TREES.check(len(values) * (folds or 1), "The study")
    changes = tuple(_setting(key, value) for value in values)
    divisions, source = _training_folds(result, folds) if folds else _test_rows(result)
    points = _summary(measure_all(divisions, [changed(result.recipe, own) for own in changes], workers))
    points.insert(0, key, values)
    return Study(points, source, changes)


def _using(recipe: Recipe, names: Sequence[str], features: Sequence[str]) -> Recipe:
    if not features:
        raise GainlyError("A feature set is empty. Give each at least one column.")
    for name in features:
        if name not in names or name == recipe.target:
            raise no_such_column(name, [own for own in names if own != recipe.target], "could be a feature")
    used = {*features, recipe.target}
    return changed(recipe, {("drop",): [name for name in names if name not in used]})


def learning_curves(
    result: Run,
    feature_sets: Mapping[str, Sequence[str]],
    shares: Sequence[float],
    shuffles: int,
    workers: Workers,
) -> Study:
    """Train on a share of the table's rows and test on the rest. Every set of features gets the same rows."""
    shares, names = sorted(set(shares)), list(result.table.columns)
    if not feature_sets or not shares or not 0 < shares[0] <= shares[-1] < 1:
        raise GainlyError("Give at least one feature set, and training shares between 0 and 100%.")
    limits.STUDY_TREES.check(len(shares) * shuffles * len(feature_sets), "The study")
    limits.FOLD_ROWS.check(len(shares) * shuffles * result.table.n_rows, "The study")
    recipes = [_using(result.recipe, names, features) for features in feature_sets.values()]
    widest = _using(result.recipe, names, [name for features in feature_sets.values() for name in features])
    table = typed_table(result.sheet, typings_of(widest, names))
    rows = usable_rows(table, widest).rows
    classes, random = encode_target(table, rows, widest).codes, np.random.RandomState(widest.evaluate.seed)
    splits = (hold_out(classes, 1 - share, random) for _ in range(shuffles) for share in shares)
    divisions = [Division(table, rows[training], table, rows[test]) for training, test in splits]
    measured = measure_all(divisions, recipes, workers)
    points = _summary(measured.reshape(shuffles, -1, len(MEASURES)))
    points.insert(0, "features", list(feature_sets) * len(shares))
    points.insert(1, "share", np.repeat(shares, len(recipes)))
    return Study(points, f"the rows not trained on, as the mean of {counted(shuffles, 'shuffle')}")


def _searched_settings(result: Run) -> list[dict[Key, Any]]:
    """Minimum leaves crossed with prunings. Alpha runs from mild up to where only a few leaves are left."""
    root = result.fit.grown.tree.class_weights[0]
    alphas = np.geomspace(1.5, max(3.0, float(information(root)) / 50), _SEARCHED_ALPHAS)
    prunings = [_setting("confidence", confidence) for confidence in _SEARCHED_CONFIDENCES]
    prunings += [_setting("alpha", alpha) for alpha in dict.fromkeys(float(f"{own:.2g}") for own in alphas)]
    lifted: dict[Key, Any] = {
        ("tree", key): None for key in ("max_depth", "purity", "min_gain", "confidence", "alpha")
    }
    leaves = [size for size in _SEARCHED_LEAVES if size == _SEARCHED_LEAVES[0] or 10 * size <= root.sum()]
    return [{**lifted, **_setting("min_leaf", size), **pruning} for size in leaves for pruning in prunings]


def suggest(result: Run, workers: Workers) -> Study:
    """Choose the smallest tree within one standard error of the best, from the training rows alone.

    The sizes are those of the tree that adopting a point gives: the one grown on all the training rows.
    """
    changes = _searched_settings(result)
    recipes = [changed(result.recipe, own) for own in changes]
    divisions, source = _training_folds(result, _SEARCH_FOLDS)
    whole = Division(result.table, result.fit.dataset.rows, result.table, np.zeros(0, int))
    measured = measure_all([whole, *divisions], recipes, workers)
    folded = _summary(measured[1:])
    points = pd.DataFrame(
        {key: [own["tree", key] for own in changes] for key in ("min_leaf", "confidence", "alpha")},
        dtype=float,
    ).assign(
        leaves=measured[0, :, MEASURES.index("leaves")].astype(int),
        nodes=measured[0, :, MEASURES.index("nodes")].astype(int),
        test=folded["test"],
        test_se=folded["test_sd"] / np.sqrt(len(divisions)),
    )
    best = int(points["test"].argmax())
    good = points[points["test"] >= points["test"].iloc[best] - points["test_se"].iloc[best] - 1e-12]
    chosen = int(good.sort_values(["leaves", "test"], ascending=[True, False], kind="stable").index[0])
    return Study(points.assign(suggested=points.index == chosen), source, tuple(changes), chosen)
