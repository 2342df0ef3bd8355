"""Where a value that training never saw goes, and that the rule and the reason say so."""

import pandas as pd
import pytest
from helpers import source
from predictors import text_rows
from public import DATA, FIXTURES, gainly

from gainly.core import Model, Recipe, train
from gainly.core.evaluation.run import Setup, run
from gainly.core.explain.decision_path import decision_path

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_a_new_cabin_is_a_known_one():
    table = source(DATA / "titanic-train.csv")
    tree = {"algorithm": "compact", "objective": "overall"}
    recipe = Recipe(target="Survived", drop=["PassengerId", "Name"], tree=tree)
    model = run(Setup(table, recipe)).model
    cabins = model.by_name["Cabin"].values
    with_new_cabins = [
        row for row in text_rows(DATA / "titanic-test.csv") if row["Cabin"] not in ("", *cabins)
    ]
    n_asked = 0
    for row in with_new_cabins:
        path = decision_path(model, row)
        assert path.end == decision_path(model, row | {"Cabin": cabins[0]}).end
        assert "Cabin is missing" not in str(path.reason)
        n_asked += "Cabin is known" in str(path.reason)
    assert n_asked >= 12


def test_a_released_model_says_that_it_takes_a_new_value_for_a_missing_one():
    model = Model.load(FIXTURES / "format-3" / "cart.json")
    row = text_rows(FIXTURES / "format-3" / "new.csv")[0] | {"cabin": "Z9"}
    path = decision_path(model._fitted, row)
    assert path.end == decision_path(model._fitted, row | {"cabin": ""}).end
    assert "cabin is missing or a new value" in str(path.reason)
    assert "(cabin is a new value or missing)" in model.export("rules")


def test_a_rule_names_the_values_that_its_branch_refuses_if_it_takes_the_new_ones():
    table = pd.DataFrame({"colour": ["red"] * 30 + ["blue"] * 10, "y": ["warm"] * 30 + ["cold"] * 10})
    model = train(table, Recipe(target="y", tree={"algorithm": "cart"}))
    assert model.predict(pd.DataFrame({"colour": ["pink"]})).tolist() == ["warm"]
    premises = {line.split("  [")[0] for line in model.export("rules").splitlines()}
    assert premises == {"IF colour != blue THEN y = warm", "IF colour = blue THEN y = cold"}


def test_a_picture_says_where_a_value_goes_that_it_does_not_list():
    table = pd.DataFrame({"town": [*"aaabbc"] * 10, "y": [*"pppqqq"] * 10, "x": range(60)})
    by_town = train(table, Recipe(target="y", drop=["x"], tree={"algorithm": "cart"}))
    by_number = train(table, Recipe(target="y", drop=["town"], tree={"algorithm": "cart"}))
    notes = ["takes the largest branch" in model.export("svg") for model in (by_town, by_number)]
    assert notes == [True, False]


def test_the_rule_of_a_row_that_is_shared_out_says_so(tmp_path):
    table = pd.DataFrame({"x": range(60), "z": 0, "y": ["p"] * 40 + ["q"] * 20})
    train(table, Recipe(target="y")).save(tmp_path / "model.json")
    (tmp_path / "rows.csv").write_text("x,z\n3,\n,0\n")
    gainly(
        "predict", tmp_path / "model.json", tmp_path / "rows.csv", "--leaf", "--output", tmp_path / "o.csv"
    )
    whole, shared = pd.read_csv(tmp_path / "o.csv")["rule"]
    assert whole.startswith("x is up to")
    assert (
        shared == f"A value is missing, so several leaves predict this row together. The heaviest is: {whole}"
    )
