"""Regression trees: their scores, bins, files, commands and estimator."""

import itertools
import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import sample_run, trained
from public import DATA, gainly, summary
from sklearn import metrics as reference
from sklearn.utils.estimator_checks import check_estimator

from gainly.core import GainlyError, Model, Recipe, TreeRegressor, read_table, train
from gainly.core.evaluation import studies
from gainly.core.evaluation.comparing import Pin, verdict
from gainly.core.evaluation.trials import Workers
from gainly.core.explain.columns.distributions import value_counts
from gainly.core.preparing.grouping import best_groups

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CARS = DATA / "cars.csv", "--recipe", DATA / "cars.json"


def test_scores_against_scikit_learn_and_the_mean():
    result = sample_run("cars")
    scored = result.test
    pair = scored.actual, scored.predicted
    expected = (
        reference.root_mean_squared_error(*pair),
        reference.mean_absolute_error(*pair),
        reference.r2_score(*pair),
    )
    found = summary(*CARS)["test"]
    low, high = found.pop("interval")
    assert low < found["rmse"] < high
    assert found == pytest.approx({"total": 119, **dict(zip(("rmse", "mae", "r2"), expected, strict=True))})
    guesses = np.full(119, result.train.actual.mean())
    assert scored.baseline.rmse == pytest.approx(reference.root_mean_squared_error(scored.actual, guesses))


def test_a_model_is_saved_whole_and_predicts_numbers(tmp_path):
    gainly("train", *CARS, "--refit", "--save", tmp_path / "model.json")
    document, table = json.loads((tmp_path / "model.json").read_text("utf-8")), read_table(DATA / "cars.csv")
    root = document["nodes"][0]
    assert (document["format"], "class_weights" in root) == (4, False)
    assert (root["prediction"], root["squared_error"]) == pytest.approx(
        (table["mpg"].mean(), table["mpg"].var() * 397)
    )
    expected = train(table, Recipe.load(DATA / "cars.json")).predict(table)
    assert Model.load(tmp_path / "model.json").predict(table).equals(expected)
    written = gainly("predict", tmp_path / "model.json", DATA / "cars.csv").stdout.split()[1:]
    assert list(map(float, written)) == expected.tolist()
    assert (
        "no probabilities"
        in gainly("predict", tmp_path / "model.json", DATA / "cars.csv", "--probabilities", code=2).stderr
    )


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-9), (-5e12, 1e6)])
def test_the_tree_is_the_same_in_any_units(offset, scale):
    table, recipe = read_table(DATA / "cars.csv"), Recipe.load(DATA / "cars.json")
    usual = train(table, recipe).predict(table)
    moved = train(table.assign(mpg=table["mpg"] * scale + offset), recipe).predict(table)
    assert ((moved - offset) / scale).tolist() == pytest.approx(usual.tolist(), abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_best_bins_and_groups_leave_the_least_variance(seed):
    random = np.random.RandomState(seed)
    frame = pd.DataFrame({"x": random.randint(0, 6, 80)})
    frame["y"] = random.randn(6)[frame["x"]] * 50 + random.randn(80) + 1e4

    def error(groups):
        return ((frame["y"] - frame.groupby(np.asarray(groups))["y"].transform("mean")) ** 2).sum()

    result = trained(
        frame.to_csv(index=False),
        algorithm="cart",
        task="regression",
        columns={"x": {"bins": {"method": "best", "count": 3}}},
    )
    least = min(error(np.searchsorted(edges, frame["x"])) for edges in combinations(range(5), 2))
    assert error(np.searchsorted(result.model.features[0].edges, frame["x"])) == pytest.approx(least)
    mix = value_counts(result.fit, result.table, result.model.features[0])
    group_of = {
        int(value): name
        for name, values in best_groups(mix.labels, mix.for_grouping, 3, True).items()
        for value in values
    }
    assert error(frame["x"].map(group_of)) == pytest.approx(
        min(error(np.array(some)[frame["x"]]) for some in itertools.product(range(3), repeat=6))
    )


def test_studies_go_by_the_lowest_error():
    result = sample_run("cars")
    study = studies.sweep(result, "max_leaves", [1, 2, 6], 5, Workers())
    assert (study.best, study.points["leaves"].tolist()) == (2, [1, 2, 6])
    suggested = studies.suggest(result, Workers())
    assert suggested.points["test"][suggested.chosen] < study.points["test"][1]
    pins = Pin.of("stump", sample_run("cars", max_leaves=2)), Pin.of("full", result)
    assert str(verdict(*pins)).startswith("“full” is better than “stump” by more than noise")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tree": {"algorithm": "id3"}}, "tree.algorithm must be one of"),
        ({"tree": {"prune": "error"}}, "tree.prune must be one of"),
        ({"costs": {"1": {"2": 3}}}, "there are no classes"),
        ({"columns": {"mpg": {"edges": [20]}}}, "must stay a plain number"),
        ({"target": "origin"}, "“USA”, but the column must hold numbers"),
    ],
)
def test_what_regression_cannot_do_is_named(keys, message):
    with pytest.raises(GainlyError, match=message):
        train(read_table(DATA / "cars.csv"), Recipe(**{"target": "mpg", "task": "regression", **keys}))


def test_the_estimator_passes_scikit_learns_checks():
    results = check_estimator(TreeRegressor(), on_fail=None, on_skip=None)
    assert len(results) > 40
    assert {
        result["check_name"]: result["exception"] for result in results if result["status"] == "failed"
    } == {}
