"""Monitoring is quiet on unchanged rows, and notices real change."""

import json

import numpy as np
import pandas as pd
import pytest
from public import gainly
from simulating import pinned, population, recipe_for, typed

from gainly.core import Recipe, train
from gainly.core.evaluation.monitoring import monitor
from gainly.core.explain.monitoring import as_document
from gainly.core.reading.source import Source
from gainly.core.support.cache import NO_CACHE

N_BATCHES = 100


def rows(random, n, **kind):
    table = population(random, n, **kind)
    extra = {f"noise{k}": random.exponential(size=n).round(1) for k in range(6)}
    town = random.zipf(1.6, n).clip(max=60)
    return table.assign(**extra, town=[f"town {k}" for k in town])


def judged(model, batch, baseline=None):
    source = Source("batch.csv", batch.to_csv(index=False).encode())
    return as_document(monitor(model, source, baseline, NO_CACHE))


@pytest.mark.parametrize(
    ("tree", "kind", "size"),
    [
        pytest.param({"algorithm": "c45"}, {}, 200, marks=pytest.mark.longest),
        ({"algorithm": "cart"}, {}, 40),
        pytest.param({"algorithm": "compact"}, {}, 200, marks=pytest.mark.longest),
        pytest.param({"algorithm": "compact"}, {"rate": -3}, 2000, marks=pytest.mark.longest),
        pytest.param({"algorithm": "cart"}, {"numbers": True}, 200, marks=pytest.mark.longest),
        pytest.param({"algorithm": "cart"}, {"weights": True}, 200, marks=pytest.mark.longest),
        pytest.param({"algorithm": "cart"}, {"per_customer": 10}, 400, marks=pytest.mark.longest),
    ],
)
def test_at_most_one_unchanged_batch_in_twenty_is_not_stable(tree, kind, size):
    random, alarms = np.random.RandomState(0), 0
    for _ in range(10):
        table = rows(random, 2000, **kind)
        recipe = recipe_for(table, {"method": "training"}, tree=tree)
        model, baseline = pinned(table, recipe).model, typed(table, recipe)
        for _ in range(N_BATCHES // 10):
            alarms += judged(model, rows(random, size, **kind), baseline)["verdict"] != "stable"
    assert alarms <= N_BATCHES / 20


@pytest.mark.long
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", [{}, {"numbers": True}])
def test_one_model_of_few_rows_raises_at_most_one_false_alarm_in_twenty(kind, seed):
    random = np.random.RandomState(seed)
    table = rows(random, 600, **kind)
    recipe = recipe_for(table, {"method": "training"}, tree={"algorithm": "cart", "max_leaves": 12, "cp": 0})
    model, baseline = pinned(table, recipe).model, typed(table, recipe)
    verdicts = [judged(model, rows(random, 200, **kind), baseline)["verdict"] for _ in range(150)]
    assert verdicts.count("stable") >= 0.95 * len(verdicts)


@pytest.mark.parametrize("kind", [{}, {"numbers": True}, {"weights": True}])
def test_a_tree_that_has_fallen_to_chance_is_to_be_retrained(kind):
    random, verdicts = np.random.RandomState(0), []
    for _ in range(5):
        table = rows(random, 800, **kind)
        tree = {"algorithm": "cart", "max_leaves": 6, "cp": 0}
        model = pinned(table, recipe_for(table, {}, tree=tree)).model
        batch = rows(random, 600, **kind)
        verdicts.append(judged(model, batch.assign(y=random.permutation(batch["y"])))["verdict"])
    assert verdicts == ["retrain"] * 5


def test_a_small_batch_with_a_gross_change_says_retrain():
    random = np.random.RandomState(0)
    table = rows(random, 2000)
    model = pinned(table, recipe_for(table, {}, tree={"algorithm": "compact"})).model
    batch = rows(random, 40).drop(columns="y")
    assert judged(model, batch.assign(a=batch["a"] + 3, b=batch["b"] + 3))["verdict"] == "retrain"


def monitored(tmp_path, old, new, *flags):
    train(old, Recipe(target="y", tree={"algorithm": "id3", "max_depth": 1})).save(tmp_path / "model.json")
    old.to_csv(tmp_path / "old.csv", index=False)
    new.to_csv(tmp_path / "new.csv", index=False)
    baseline = "--baseline", tmp_path / "old.csv"
    return gainly("monitor", tmp_path / "model.json", tmp_path / "new.csv", *baseline, *flags).stdout


def with_rates(**percent):
    return pd.DataFrame(
        [(x, "yes" if k < rate else "no") for x, rate in percent.items() for k in range(100)] * 3,
        columns=["x", "y"],
    )


def test_a_rate_that_moves_away_from_the_overall_one_does_not_hold_up(tmp_path):
    said = monitored(tmp_path, with_rates(p=12, q=1, r=2), with_rates(p=56, q=1, r=2))
    assert "1 leaf, with 33% of the rows, does not hold up." in said
    assert "The share of “yes” has gone from 5.0% to 19.7%." in said


@pytest.mark.parametrize("old", [[0] * 600, [0] * 570 + [*range(1, 31)]])
def test_values_below_a_constant_baseline_drift(tmp_path, old):
    table = with_rates(p=12, q=40)
    found = json.loads(monitored(tmp_path, table.assign(z=old), table.assign(z=-5), "--json"))
    assert found["columns"]["z"]["psi"] > 1
    assert found["verdict"] == "watch"


def test_labels_that_the_model_never_saw_are_named(tmp_path):
    table = with_rates(p=12, q=40)
    assert "“maybe”" in monitored(tmp_path, table, table.replace("yes", "maybe"))
