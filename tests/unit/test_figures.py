"""Counts, trees and sentences that could mislead."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from public import CASES, DATA, gainly, saved_nodes, summary
from simulating import population

from gainly.core import Recipe, train
from gainly.core.i18n.messages import msg


def with_recipe(tmp_path, table, **keys):
    table.to_csv(tmp_path / "table.csv", index=False)
    (tmp_path / "recipe.json").write_text(json.dumps({"target": "y", **keys}))
    return tmp_path / "table.csv", "--recipe", tmp_path / "recipe.json"


def test_the_training_score_leaves_out_the_validation_rows(tmp_path):
    table = pd.DataFrame({"x": [1, 2, 3, 4, 1, 1, 4], "y": [*"aabb", *"bab"]})
    tree = {"algorithm": "id3", "prune": "reduced_error", "validation": {"rows": [5, 6, 7]}}
    found = summary(*with_recipe(tmp_path, table, tree=tree))
    assert (found["train"], found["validation"]) == ({"correct": 4, "total": 4}, {"correct": 2, "total": 3})


def test_empty_leaves_are_counted_aloud():
    assert (
        "9 leaves, 1 of them empty"
        in gainly("train", DATA / "watermelon-2.0.csv", "--algorithm", "id3").stdout
    )


@pytest.mark.parametrize("algorithm", ["cart", "compact"])
def test_a_two_way_split_joins_only_neighbouring_bins(algorithm):
    table = pd.DataFrame({"x": np.repeat([1, 2, 3, 4], 50), "y": np.repeat([*"abab"], 50)})
    recipe = Recipe(target="y", columns={"x": {"edges": [1.5, 2.5, 3.5]}}, tree={"algorithm": algorithm})
    model = train(table, recipe)
    bins = list(model.transform(table)["x"].unique())
    splits = [node["subsets"] for node in saved_nodes(model) if "subsets" in node]
    assert len(splits) == 3
    for sides in splits:
        first, second = sorted(sorted(map(bins.index, side)) for side in sides)
        assert first[-1] < second[0]


@pytest.mark.parametrize("flags", [(), ("--algorithm", "id3")])
@pytest.mark.parametrize(("file", "column"), [("numbered.csv", "row"), ("coded.csv", "plot_id")])
def test_without_a_recipe_identifiers_are_left_out(tmp_path, file, column, flags):
    folder = CASES / "row-number-column"
    found = summary(folder / file, *flags, "--save", tmp_path / "model.json")
    assert (found["leaves"], found["train"]["correct"]) == (2, 10)
    assert f"“{column}”. To keep them" in found["warnings"][0]
    assert gainly("predict", tmp_path / "model.json", folder / "new.csv").stdout.split()[1:] == ["no", "yes"]
    table = pd.read_csv(folder / file)
    kept = with_recipe(tmp_path, table, target=table.columns[-1], tree={"algorithm": "id3"})
    assert summary(*kept)["train"]["correct"] == 12


def test_a_saved_index_is_a_feature_only_if_the_recipe_names_it(tmp_path):
    table = pd.DataFrame({"": range(12), "x": [*"pq"] * 6, "y": np.repeat([*"ab"], 6)})
    assert summary(*with_recipe(tmp_path, table))["leaves"] == 1
    assert summary(*with_recipe(tmp_path, table, columns={"column1": {}}))["train"]["correct"] == 12


def test_under_auc_the_size_chart_keeps_splits_that_only_rank(tmp_path):
    table = population(np.random.RandomState(0), 1500, rate=-3)
    arguments = with_recipe(tmp_path, table, evaluate={"metric": "auc"})
    points = pd.read_csv(io.StringIO(gainly("sweep", *arguments, "--sizes").stdout))
    auc = points[points["max_leaves"] == 4].set_index("algorithm")["test"]
    assert auc["cart"] > 0.72


def test_a_rare_rate_is_never_written_as_none_or_all():
    written = [str(msg("{rate:.1%}", rate=rate)) for rate in (0, 0.0003, 0.5, 0.9997, 1)]
    assert written == ["0.0%", "0.030%", "50.0%", "99.970%", "100.0%"]
