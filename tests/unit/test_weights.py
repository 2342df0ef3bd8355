"""Row weights, class weights, costs and the threshold."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from helpers import trained
from public import DATA, saved_nodes, summary

from gainly.core import GainlyError, Model, Recipe, read_table, train
from gainly.core.recipe.algorithms import ALGORITHMS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SHAPING = {
    "Age": {"fill_with": "median", "bins": {"method": "equal_frequency", "count": 5}},
    "Fare": {"bins": {"method": "best", "count": 4}},
    "SibSp": {"bins": {"method": "mdl"}},
    "Embarked": {"fill_with": "mode"},
}


def titanic():
    return pd.read_csv(DATA / "titanic-train.csv").drop(columns=["PassengerId", "Name", "Ticket", "Cabin"])


def tree_of(table, **keys):
    """The rules, each with its weight. Without weights, that is its number of rows."""
    rules = train(table, Recipe(**{"target": "Survived", **keys})).rules()
    return re.sub(r"\[(\S+) rows?, (?:weight (\S+), )?", lambda match: f"[{match[2] or match[1]}, ", rules)


@pytest.mark.parametrize("columns", [{}, SHAPING])
@pytest.mark.parametrize(
    "keys", [*({"tree": {"algorithm": key}} for key in ALGORITHMS), {"task": "regression"}]
)
def test_whole_weights_give_the_tree_of_repeated_rows(keys, columns):
    table = titanic()
    weights = np.random.RandomState(0).choice([0, 1, 2, 3, 40], len(table), p=[0.1, 0.4, 0.3, 0.19, 0.01])
    repeated = table.loc[table.index.repeat(weights)]
    are_counts = keys == {"tree": {"algorithm": "chaid"}}  # Its tests must know that they are no survey's.
    weighted = tree_of(
        table.assign(w=weights), weight="w", weights_are_counts=are_counts, columns=columns, **keys
    )
    assert weighted == tree_of(repeated, columns=columns, **keys)


def test_scores_count_rows_by_weight_but_not_by_class_weight(tmp_path):
    (tmp_path / "t.csv").write_text("x,w,y\na,3,yes\na,1,no\nb,2,no\nb,0,yes\n")

    def scores(**keys):
        (tmp_path / "r.json").write_text(
            json.dumps({"target": "y", "weight": "w", "tree": {"algorithm": "id3"}, **keys})
        )
        return summary(tmp_path / "t.csv", "--recipe", tmp_path / "r.json")["train"]

    assert scores() == {"correct": 5, "total": 6}
    assert scores(class_weights={"no": 4}) == {"correct": 3, "total": 6}
    assert scores(scale_weights=True) == {"correct": 2.5, "total": 3}
    assert scores(costs={"no": {"yes": 2.5}}) == {"correct": 5, "total": 6, "cost": 2.5}
    assert scores(costs={"no": {"yes": 4}}) == {"correct": 3, "total": 6, "cost": 3}


def test_class_weights_are_weights_by_class():
    table = titanic()
    by_hand = tree_of(table.assign(w=1 + 2 * table["Survived"]), weight="w")
    assert tree_of(table, class_weights={"1": 3}) == by_hand != tree_of(table)
    root = saved_nodes(train(table, Recipe(target="Survived", class_weights="balanced")))[0]["class_weights"]
    assert root == pytest.approx([445.5, 445.5])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_costs_and_a_threshold_decide_the_prediction(algorithm, tmp_path):
    table = read_table(DATA / "penguins.csv").drop(columns="species")
    costs = {"Torgersen": {"Biscoe": 6, "Dream": 5}, "Dream": {"Dream": 0.2}}

    def model(**keys):
        train(table, Recipe(target="island", tree={"algorithm": algorithm, "max_leaves": 6}, **keys)).save(
            tmp_path / "m.json"
        )
        return Model.load(tmp_path / "m.json")

    priced = model(costs=costs)
    shares = priced.predict_proba(table)
    matrix = pd.DataFrame({b: {a: costs.get(a, {}).get(b, float(a != b)) for a in shares} for b in shares})
    assert (
        priced.predict(table).tolist()
        == (shares @ matrix).idxmin(axis=1).tolist()
        != shares.idxmax(axis=1).tolist()
    )
    plain, cut = model().predict_proba(table), model(threshold={"class": "Torgersen", "at": 0.2})
    assert cut.predict_proba(table).equals(plain)
    others = plain.drop(columns="Torgersen").idxmax(axis=1)
    assert cut.predict(table).tolist() == others.mask(plain["Torgersen"] >= 0.2, "Torgersen").tolist()
    assert shares.equals(plain) == (algorithm in ("id3", "c45-textbook", "c45", "chaid"))


@pytest.mark.parametrize(
    ("cell", "keys", "message"),
    [
        ("-1", {}, "row 2, the column “w” holds the weight −1"),
        ("", {}, "row 2, the column “w” has no weight"),
        ("heavy", {}, "“w” holds “heavy”"),
        ("1", {"weight": "mass"}, "no column “mass”"),
        ("1", {"costs": {"yes": {"maybe": 2}}}, "“costs” names the class “maybe”"),
        ("1", {"class_weights": {"Yes": 2}}, "“class_weights” names the class “Yes”"),
        ("1", {"threshold": {"class": "0", "at": 0.5}}, "“threshold” names the class “0”"),
        ("1", {"costs": {"yes": {"no": -2}}}, "must be at least 0"),
    ],
)
def test_bad_weights_and_costs_are_named(cell, keys, message):
    with pytest.raises(GainlyError, match=message):
        trained(f"x,w,y\na,1,yes\nb,{cell},no\n", **{"weight": "w", **keys})


def test_a_test_table_is_weighed_too_or_says_that_it_is_not():
    table = "x,w,y\na,1,yes\nb,1,no\n"
    assert trained(table, "x,w,y\na,4,yes\nb,1,yes\n", weight="w").test.accuracy == 0.8
    assert "no weight column “w”" in str(trained(table, "x,y\na,yes\n", weight="w").warnings[-1])
    with pytest.raises(GainlyError, match="“lots”, but a weight must be a number"):
        trained(table, "x,w,y\na,4,yes\nb,lots,yes\n", weight="w")
