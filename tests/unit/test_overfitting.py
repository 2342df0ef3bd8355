"""Overfitting is named where it is real, and discretising leaves no number uncut."""

import numpy as np
import pandas as pd
import pytest

from gainly.core import Recipe
from gainly.core.evaluation.overfitting import overfitting, usual_pruning
from gainly.core.evaluation.run import Setup, run
from gainly.core.reading.source import Source
from gainly.core.recipe.first_tree import FIRST_TREE, choosing_algorithm
from gainly.core.recipe.schema import changed
from gainly.core.workbench.edits.discretising import discretising, numbers_without_bins
from gainly.core.workbench.opening.quick_tree import quick_recipe


def noisy(seed, n_rows=200):
    """One yes-or-no column decides the class, up to 25% of noise. Three numbers say nothing."""
    random = np.random.RandomState(seed)
    frame = pd.DataFrame(random.normal(size=(n_rows, 3)).round(3), columns=list("abc"))
    signal = random.rand(n_rows) < 0.5
    frame["signal"] = np.where(signal, "high", "low")
    frame["y"] = np.where(signal ^ (random.rand(n_rows) < 0.25), "ill", "well")
    frame["amount"] = (signal + random.normal(size=n_rows)).round(3)
    frame["w"] = random.lognormal(0, 0.7, n_rows).round(2)
    return frame


def fitted(frame, **keys):
    keys = {"target": "y", "evaluate": {"method": "holdout"}} | keys
    drop = [name for name in ("y", "amount", "w") if name in frame and name not in keys.values()]
    return run(Setup(Source("t.csv", frame.to_csv(index=False).encode()), Recipe(drop=drop, **keys)))


KINDS = {
    "holdout": {},
    "folds": {"evaluate": {"method": "cross_validation", "folds": 5}},
    "weights": {"weight": "w"},
    "auc": {"evaluate": {"method": "holdout", "metric": "auc"}},
    "numbers": {"target": "amount", "task": "regression"},
}


@pytest.mark.long
@pytest.mark.parametrize("kind", KINDS)
def test_it_is_seldom_named_for_the_true_tree_and_mostly_for_a_full_one(kind):
    def share_named(count, **tree):
        results = (
            fitted(noisy(seed), tree={"algorithm": "cart", **tree}, **KINDS[kind]) for seed in range(count)
        )
        return np.mean([overfitting(result) is not None for result in results])

    assert share_named(150, max_depth=1) <= 0.05
    assert share_named(30, prune="none") >= 0.9


@pytest.mark.parametrize("algorithm", ["id3", "c45-textbook", "cart"])
def test_the_button_prunes_an_unpruned_tree(algorithm):
    result = fitted(noisy(1), tree={"algorithm": algorithm, "prune": "none"})
    pruned = run(result.setup.with_recipe(changed(result.recipe, usual_pruning(result))))
    assert overfitting(result)[1:] == (1, result.test.accuracy)
    assert (pruned.model.tree.n_leaves < result.model.tree.n_leaves, usual_pruning(pruned)) == (True, None)


def test_a_regression_is_told_in_the_figures_that_stand_beside_it():
    result = fitted(noisy(1), tree={"algorithm": "cart", "prune": "none"}, **KINDS["numbers"])
    gap = overfitting(result)
    assert (str(gap.metric.name), gap.test) == ("RMSE", result.test.errors.rmse)


def test_the_limits_of_a_quick_tree_do_not_pass_to_another_algorithm():
    quick = quick_recipe(Recipe(target="y", tree=FIRST_TREE))
    assert changed(quick, choosing_algorithm(quick.tree, "id3")).tree.as_dict() == {"algorithm": "id3"}


@pytest.mark.parametrize("n_more", [0, 25])
def test_discretising_bins_every_number_and_keeps_the_bins_that_were_set(n_more):
    frame = noisy(2)
    frame["rare"] = (np.arange(200) % 10 > 0).astype(int)
    frame["day"] = pd.date_range("2024-01-01", periods=200)
    frame = frame.assign(**{f"x{number}": frame["a"] + number for number in range(n_more)})
    result = fitted(frame, tree={"algorithm": "id3"}, columns={"b": {"edges": [0.5]}})
    binned = run(result.setup.with_recipe(changed(result.recipe, discretising(result, result.recipe))))
    n_edges = {name: len(binned.model.by_name[name].edges) for name in ("a", "b", "c", "rare", "day")}
    assert (numbers_without_bins(binned), n_edges) == ([], {"a": 3, "b": 1, "c": 3, "rare": 1, "day": 3})
