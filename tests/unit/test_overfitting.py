"""Overfitting is named where it is real, and discretising leaves no number uncut."""

import numpy as np
import pandas as pd
import pytest

from gainly.core import Recipe
from gainly.core.evaluation.overfitting import overfitting, pruning_offer
from gainly.core.evaluation.run import Setup, run
from gainly.core.reading.sheet import Source
from gainly.core.recipe.schema import changed
from gainly.core.workbench.edits.discretising import discretising, numbers_without_bins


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


@pytest.mark.parametrize("algorithm", ["id3", "c45-textbook", "c45", "cart"])
def test_the_button_prunes_until_the_gap_is_gone(algorithm):
    result = fitted(noisy(1), tree={"algorithm": algorithm, "prune": "none", "min_leaf": 1})
    sizes = [result.model.tree.n_leaves]
    while overfitting(result):
        _, changes = pruning_offer(result)
        result = run(result.setup.with_recipe(changed(result.recipe, changes)))
        sizes.append(result.model.tree.n_leaves)
    assert sizes[-1] < sizes[0] or algorithm == "c45"  # J48's own rules keep this tree small.
    assert len(sizes) <= 5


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
