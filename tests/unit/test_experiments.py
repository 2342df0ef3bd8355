"""Three course exercises, from the raw files through `gainly train`."""

import gzip
import json

import pytest
from helpers import candidates, root_of, sample_run, trained
from public import DATA, gainly, shared, summary

from gainly.core.evaluation.run import Setup, run
from gainly.core.explain.columns.distributions import root_scores, value_counts
from gainly.core.preparing.grouping import best_groups
from gainly.core.reading.source import Source
from gainly.core.recipe.schema import Recipe, changed


def figures(found):
    return found["splits"], *found["train"].values(), found["test"]["correct"], found["test"]["total"]


def test_adult():
    found = summary(DATA / "adult.data.gz", "--recipe", DATA / "adult.json", "--test", DATA / "adult.test.gz")
    assert figures(found) == (67, 22416, 26904, 11760, 14130)
    result = sample_run("adult")
    assert root_of(result) == "capitalGain"
    assert round(candidates(result).at["capitalGain", "gain ratio"], 4) == 0.2556


def test_titanic_to_a_kaggle_file(tmp_path):
    model = tmp_path / "model.json"
    found = summary(DATA / "titanic-train.csv", "--recipe", DATA / "titanic.json", "--save", model)
    assert figures(found) == (9, 656, 810, 67, 81)
    assert round(candidates(sample_run("titanic")).at["Sex", "gain"], 4) == 0.2182
    flags = "--id", "PassengerId", "--name", "Survived"
    lines = gainly("predict", model, DATA / "titanic-test.csv", *flags).stdout.splitlines()
    assert (lines[:2], len(lines)) == (["PassengerId,Survived", "892,0"], 419)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "gain", "expected"),
    [(60000, 0.3120, (3033, 57143, 60000, 8646, 10000)), (42000, 0.3101, (2404, 40033, 42000, 8512, 10000))],
)
def test_mnist(tmp_path, rows, gain, expected):
    lines = gzip.decompress(shared("data/mnist-train.csv.gz").read_bytes()).splitlines(keepends=True)
    table, model, test = tmp_path / "train.csv", tmp_path / "model.json", shared("data/mnist-test.csv.gz")
    table.write_bytes(b"".join(lines[: rows + 1]))
    found = summary(table, "--recipe", DATA / "mnist.json", "--test", test, "--save", model)
    assert figures(found) == expected
    assert json.loads(model.read_text("utf-8"))["nodes"][0]["column"] == "pixel378"
    stump = trained(table, target="label", other_columns={"edges": [100]}, tree={"max_depth": 1})
    assert round(candidates(stump).at["pixel378", "gain"], 4) == gain
    written = gainly("predict", model, test, "--id-name", "ImageId", "--name", "Label").stdout.splitlines()
    assert (written[:2], written[-1][:6]) == (["ImageId,Label", "1,7"], "10000,")


def adult_with(column, rule):
    recipe = changed(Recipe.load(DATA / "adult.json"), {("columns", column): rule})
    return run(Setup(Source.at(DATA / "adult.data.gz"), recipe, Source.at(DATA / "adult.test.gz")))


@pytest.mark.parametrize(
    ("column", "by_eye", "best", "highest"),
    [
        ("age", 0.07742, 0.08326, [23, 27, 35, 61]),
        ("capitalGain", 0.05072, 0.09920, [5060, 6849]),
        ("hoursPerWeek", 0.04537, 0.05509, [34, 39, 41, 49]),
    ],
)
def test_best_bins(column, by_eye, best, highest):
    assert round(root_scores(sample_run("adult").fit.dataset).at[column, "gain"], 5) == by_eye
    result = adult_with(column, {"bins": {"method": "best", "count": len(highest) + 1}})
    values = result.table.columns[column][result.kept.rows]
    assert [values[values <= edge].max() for edge in result.model.by_name[column].edges] == highest
    assert round(root_scores(result.fit.dataset).at[column, "gain"], 5) == best


def test_best_groups():
    result = sample_run("adult")
    assert round(root_scores(result.fit.dataset).at["occupation", "gain"], 5) == 0.08923
    mix = value_counts(result.fit, result.table, result.model.by_name["occupation"])
    groups = best_groups(mix.labels, mix.counts, 3)
    assert {"Prof-specialty", "Exec-managerial"} in map(set, groups.values())
    grouped = adult_with("occupation", {"groups": groups})
    assert round(root_scores(grouped.fit.dataset).at["occupation", "gain"], 5) == 0.08103
