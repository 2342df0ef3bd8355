"""A model in Python: what it gives, the script that reproduces it, and the example notebook."""

import json
import pickle
from xml.etree import ElementTree

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
import sklearn
from helpers import sample_run
from public import DATA, ROOT, gainly, saved, summary
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from gainly.core import GainlyError, Model, Recipe, TreeClassifier, TreeRegressor, explore, train
from gainly.core.export.formats import FORMATS
from gainly.core.export.script import reproducing_script
from gainly.core.models.model_file import model_json

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
X = pd.DataFrame({"x": [1, 2, 3, 7, 8, 9] * 2, "flag": [0, 1] * 6})
IS_HIGH = X["x"] > 5


@pytest.mark.parametrize(
    "labels",
    [
        IS_HIGH,
        IS_HIGH * 1,
        IS_HIGH * 1.0,
        IS_HIGH.astype("int8"),
        (IS_HIGH * 1).astype(str),
        (IS_HIGH * 7).astype("category"),
        IS_HIGH.map({True: "a", False: "b"}),
    ],
)
def test_typed_labels(labels, tmp_path):
    table = X.assign(y=labels)
    model = train(table, Recipe(target="y"))
    model.save(tmp_path / "m.json")
    own = np.asarray(labels).dtype if labels.dtype.kind != "O" or labels.dtype == "category" else labels.dtype
    for found in (
        model.predict(X, typed=True),
        pickle.loads(pickle.dumps(model)).predict(X, typed=True),
        Model.load(tmp_path / "m.json").predict(table, typed=True),
    ):
        assert (found.tolist(), found.dtype) == (labels.tolist(), own)
    assert model.predict(X).dtype == "str"


def test_what_a_model_gives(tmp_path):
    table = pd.read_csv(DATA / "titanic-train.csv").set_index("PassengerId")[
        ["Age", "Embarked", "Sex", "Survived"]
    ]
    rules = {"Age": {"edges": [18], "fill": 30}, "Embarked": {"groups": {"away": ["C", "Q"]}}}
    model = train(table, Recipe(target="Survived", columns=rules, tree={"algorithm": "id3", "max_depth": 1}))
    assert model.transform(table).loc[[6, 10]].to_numpy().tolist() == [
        ["(18, inf)", "away", "male"],
        ["(-inf, 18]", "away", "female"],
    ]
    assert (
        model.apply(table).value_counts().to_dict()
        == {1: 577, 2: 314}
        == dict(model.segments()[["leaf", "rows"]].to_numpy())
    )
    assert (model.score(table), model.segments(table)["test_rows"].sum()) == (701 / 891, 891)
    assert model.score(table, "auc") == pytest.approx(
        sklearn.metrics.roc_auc_score(table["Survived"], table["Sex"] == "female")
    )
    assert model.feature_importances.to_dict() == {"Age": 0, "Embarked": 0, "Sex": 1}
    assert model.rules().startswith("IF Sex = male THEN Survived = 0")
    model.save(tmp_path / "m.json")
    for to in FORMATS:
        content = model.export(to)
        assert isinstance(content, bytes if to in ("png", "pdf", "xlsx") else str)
        assert to in ("pdf", "xlsx") or gainly("export", tmp_path / "m.json", "--to", to).stdout_bytes == (
            content if to == "png" else content.encode()
        )
    with pytest.raises(GainlyError, match="has no option “dialect”"):
        model.export("svg", dialect="duckdb")


def test_a_large_model_draws_itself_at_full_size_in_a_cell():
    svg = ElementTree.fromstring(Model(sample_run("adult").model)._repr_svg_())
    assert (int(svg.get("width")) <= 950, len(svg.findall(".//{*}g[@transform]")) > 12) == (True, True)


@pytest.mark.parametrize("key", ["penguins", "weather", "cars", "adult"])
def test_the_script_gives_the_tree_on_screen(key, capsys):
    result, scope = sample_run(key), {}
    exec(reproducing_script(result), scope)
    assert saved(scope["model"]) == model_json(result.model)
    assert float(capsys.readouterr().out) == pytest.approx(
        result.headline.errors.r2 if key == "cars" else result.headline.score
    )


def test_a_model_file_serves_as_a_recipe(tmp_path):
    first = summary(
        DATA / "titanic-train.csv", "--recipe", DATA / "titanic.json", "--save", tmp_path / "m.json"
    )
    assert summary(DATA / "titanic-train.csv", "--recipe", tmp_path / "m.json") == first
    assert Recipe.load(tmp_path / "m.json") == Model.load(tmp_path / "m.json").recipe


@pytest.mark.parametrize("kind", [TreeClassifier, TreeRegressor])
def test_metadata_routing(kind):
    with sklearn.config_context(enable_metadata_routing=True):
        grid = {"tree__max_depth": [1, 2]}
        assert (
            GridSearchCV(Pipeline([("tree", kind())]), grid, cv=2, error_score="raise")
            .fit(X, IS_HIGH * 1)
            .best_score_
            == 1
        )
        weighted = kind().set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        search = GridSearchCV(Pipeline([("tree", weighted)]), grid, cv=2).fit(
            X, IS_HIGH * 1, sample_weight=np.full(12, 3)
        )
        assert search.best_estimator_["tree"].model_.segments()["rows"].sum() == 36


def test_estimators_take_names_and_booleans():
    assert TreeClassifier().fit(X, IS_HIGH.rename("high")).model_.recipe.target == "high"
    fitted = TreeClassifier().fit(X.rename(columns={"x": "class "}), IS_HIGH.to_numpy())
    assert (
        fitted.feature_importances_.tolist(),
        fitted.apply(X.rename(columns={"x": "class "})).tolist(),
    ) == ([1, 0], (IS_HIGH + 1).tolist())
    for columns in (None, {"flag": {"type": "category"}}):
        fitted = TreeClassifier(columns=columns).fit(X, X["flag"])
        assert fitted.predict(X.astype({"flag": bool})).tolist() == X["flag"].tolist()


def test_explore_refuses_a_recipe_that_does_not_fit():
    with pytest.raises(GainlyError, match="no column “y”"):
        explore(X, Recipe(target="y"))


@pytest.mark.slow
def test_the_example_notebook_in_a_real_kernel(tmp_path):
    notebook = nbformat.read(ROOT / "docs/example.ipynb", 4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = {cell.id: json.dumps(cell.outputs[-1]) for cell in notebook.cells if cell.get("outputs")}
    assert (
        "image/svg+xml" in shown["train"],
        "http://127.0.0.1:" in shown["explore"],
        "IF Sex = " in shown["back"],
    ) == (True,) * 3
