"""Every released command and flag."""

import json
import sqlite3

import pandas as pd
import pytest
import python_calamine
from public import DATA, gainly, summary

WEATHER = DATA / "weather-nominal.csv"
TITANIC = DATA / "titanic-train.csv", "--recipe", DATA / "titanic.json"
TRAINING_FLAGS = "--recipe --target --algorithm --test"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "weather.json"
    gainly("train", WEATHER, "--algorithm", "id3", "--save", path)
    return path


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("", "--host --port --version"),
        ("train", f"{TRAINING_FLAGS} --save --refit --json"),
        ("predict", "--output --name --id --id-name --probabilities --verbatim"),
        ("export", "--to"),
        ("sweep", f"{TRAINING_FLAGS} --vary --values --folds --on-test --features --shares --shuffles"),
        ("sweep", "--suggest --workers --scheduler --output --verbatim"),
    ],
)
def test_released_flags_are_offered(command, flags):
    assert set(flags.split()) <= set(gainly(*command.split(), "--help").stdout.split())


def test_version():
    assert "version 0." in gainly("--version").stdout


def test_train_prints_the_tree_and_its_scores():
    printed = gainly("train", WEATHER, "--algorithm", "id3", "--test", WEATHER).stdout.splitlines()
    assert printed[:2] == ["outlook = sunny", "|   humidity = high: no (3)"]
    assert printed[-4:] == [
        "Target: play",
        "8 nodes, 3 splits, 5 leaves",
        "Training: 14 of 14 right (100.0%), majority baseline 64.3%, on 14 training rows",
        "Test: 14 of 14 right (100.0%), majority baseline 64.3%, on 14 rows of weather-nominal.csv",
    ]


def test_train_as_json_and_refitted(tmp_path):
    found = summary(*TITANIC, "--save", tmp_path / "m.json", "--refit")
    released = {"nodes": 27, "splits": 9, "leaves": 18, "warnings": []}
    released |= {"train": {"correct": 656, "total": 810}, "test": {"correct": 67, "total": 81}}
    assert found["test"].pop("interval") == [0.730539, 0.894156]
    del found["test"]["diagnostic"], found["test"]["likelihood_ratios"]  # These keys came after the release.
    assert {key: found[key] for key in released} == released
    assert json.loads((tmp_path / "m.json").read_text("utf-8"))["nodes"][0]["weight"] == 891


def test_predict(model, tmp_path):
    def first_lines(*flags):
        return gainly("predict", model, WEATHER, *flags).stdout.splitlines()[:2]

    assert first_lines() == first_lines("--verbatim") == ["prediction", "no"]
    assert first_lines("--id", "outlook", "--name", "play") == ["outlook,play", "sunny,no"]
    assert first_lines("--id", "outlook", "--id-name", "sky") == ["sky,prediction", "sunny,no"]
    assert first_lines("--id-name", "n", "--probabilities") == ["n,prediction,p(no),p(yes)", "1,no,1.0,0.0"]
    assert first_lines("--output", tmp_path / "p.csv") == first_lines("--output", tmp_path / "p.xlsx") == []
    sheet = python_calamine.CalamineWorkbook.from_path(tmp_path / "p.xlsx").get_sheet_by_index(0)
    assert [row[0] for row in sheet.to_python()] == (tmp_path / "p.csv").read_text("utf-8").split()


def test_export(model):
    def exported(kind):
        return gainly("export", model, "--to", kind).stdout

    assert exported("svg").startswith("<svg") and exported("dot").startswith("digraph")
    assert "IF outlook = overcast THEN play = yes  [4 rows, coverage 28.6%, accuracy 100.0%]" in exported(
        "rules"
    )
    table, scope = pd.read_csv(WEATHER, dtype=str), {}
    exec(exported("python"), scope)
    assert [scope["predict"](row) for row in table.to_dict("records")] == table["play"].tolist()
    with sqlite3.connect(":memory:") as database:
        table.to_sql("data", database, index=False)
        assert pd.read_sql(exported("sql"), database)["prediction"].tolist() == table["play"].tolist()


MEASURES = "train,train_sd,test,test_sd,leaves,leaves_sd,nodes,nodes_sd"


@pytest.mark.parametrize("key", ["max_depth", "purity", "min_gain", "min_leaf", "confidence", "alpha"])
def test_sweep_varies(key):
    lines = gainly("sweep", *TITANIC, "--vary", key, "--folds", 2, "--workers", 1).stdout.splitlines()
    assert (lines[0], len(lines) > 8) == (f"{key},{MEASURES}", True)


@pytest.mark.parametrize(
    ("flags", "header", "first_cells"),
    [
        ("--vary min_leaf --values 1,500 --on-test", f"min_leaf,{MEASURES}", ["1.0", "500.0"]),
        ("--features Sex --shares 0.2,0.5 --shuffles 2", f"features,share,{MEASURES}", ["Sex", "Sex"]),
        ("--suggest", "min_leaf,confidence,alpha,leaves,nodes,test,test_se,suggested", ["2.0", "2.0"]),
    ],
)
def test_sweep_studies(tmp_path, flags, header, first_cells):
    gainly("sweep", *TITANIC, *flags.split(), "--output", tmp_path / "study.csv")
    lines = (tmp_path / "study.csv").read_text("utf-8").splitlines()
    assert (lines[0], [line.split(",")[0] for line in lines[1:3]]) == (header, first_cells)


def test_shares_in_percent_are_refused_with_the_right_form():
    result = gainly("sweep", *TITANIC, "--features", "Sex", "--shares", "10,50", code=2)
    assert "--shares takes fractions below 1" in result.stderr


def test_flags_override_the_recipe():
    assert summary(WEATHER, "--recipe", DATA / "weather.json")["test"] is None
    printed = gainly("train", WEATHER, "--recipe", DATA / "weather.json", "--target", "windy").stdout
    assert ": TRUE (" in printed
    assert (
        gainly("train", DATA / "weather-numeric.csv", "--algorithm", "c45-textbook").stdout[:11]
        == "temperature"
    )


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ('{"target": "play", "tree": {"depth": 3}}', "unknown key “tree.depth”"),
        ('{"target": "Play"}', "Did you mean “play”?"),
        (
            '{"target": "play", "columns": {"outlook": {"edges": [1]}}}',
            "line 2, the column “outlook” holds “sunny”",
        ),
        ('{"target": "play", "tree": {"purity": 87}}', "“tree.purity”"),
        ('{"target": "play", "target": "windy"}', "appears twice"),
        ('{"format": 2, "target": "play"}', "newer Gainly"),
        ('{"target": "play",}', "not valid JSON"),
    ],
)
def test_a_bad_recipe_exits_with_one_line_and_keeps_the_old_model(tmp_path, recipe, message):
    (tmp_path / "r.json").write_text(recipe)
    (tmp_path / "m.json").write_text("old")
    result = gainly("train", WEATHER, "--recipe", tmp_path / "r.json", "--save", tmp_path / "m.json", code=2)
    (line,) = result.stderr.splitlines()
    assert message in line
    assert (tmp_path / "m.json").read_text("utf-8") == "old"
