"""The released Python names."""

import inspect
import subprocess
import sys

import pandas as pd
import pytest
from public import DATA, ROOT
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from gainly.core import GainlyError, Model, Recipe, TreeClassifier, read_table, train

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
WEATHER = DATA / "weather-nominal.csv"


def test_python_interface():
    recipe = Recipe.load(DATA / "adult.json")
    model = train(read_table(DATA / "adult.data.gz", recipe), recipe)
    new = model.read_table(DATA / "adult.test.gz")
    answers = model.predict(new)
    assert (len(answers), answers.iloc[0], list(model.predict_proba(new))) == (
        16281,
        "<=50K",
        ["<=50K", ">50K"],
    )
    counted = new.drop(columns=list(recipe.drop)).drop_duplicates().dropna().index
    assert (answers[counted] == new["income"][counted].str.rstrip(".")).sum() == 11760


def test_estimator_in_a_pipeline_and_a_grid_search():
    table = pd.read_csv(DATA / "penguins.csv")
    pipeline = make_pipeline(FunctionTransformer(lambda own: own.drop(columns="year")), TreeClassifier())
    search = GridSearchCV(pipeline, {"treeclassifier__max_depth": [1, 4]}, scoring="roc_auc_ovr")
    search.fit(table.drop(columns="species"), table["species"])
    assert search.best_params_ == {"treeclassifier__max_depth": 4}
    assert (search.predict(table) == table["species"]).mean() > 0.97


def test_estimator_conventions():
    results = check_estimator(TreeClassifier(), on_fail=None, on_skip=None)
    assert len(results) > 40
    assert {own["check_name"]: own["exception"] for own in results if own["status"] == "failed"} == {}


def test_core_needs_neither_streamlit_nor_scikit_learn():
    program = (
        "import importlib, pkgutil, sys; sys.modules.update(streamlit=None, sklearn=None, distributed=None)\n"
        "import gainly.core as core\n"
        "for own in pkgutil.walk_packages(core.__path__, 'gainly.core.'): importlib.import_module(own.name)\n"
        "print(core.TreeClassifier('id3').fit([[0], [1]], [5, 7]).predict([[1]]))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True, cwd=ROOT / "tests") == "[7]\n"


@pytest.mark.parametrize(
    ("function", "released"),
    [
        (read_table, ["path", "recipe"]),
        (train, ["table", "recipe"]),
        (Recipe.load, ["path"]),
        (Recipe.save, ["self", "path"]),
        (Model.load, ["path"]),
        (Model.save, ["self", "path"]),
        (Model.read_table, ["self", "path"]),
        (Model.predict, ["self", "table"]),
        (Model.predict_proba, ["self", "table"]),
        (TreeClassifier.fit, ["self", "X", "y"]),
        (TreeClassifier.predict, ["self", "X"]),
        (TreeClassifier.predict_proba, ["self", "X"]),
        (TreeClassifier.score, ["self", "X", "y", "sample_weight"]),
    ],
)
def test_released_arguments_keep_their_names_and_places(function, released):
    parameters = list(inspect.signature(function).parameters.values())
    assert [parameter.name for parameter in parameters[: len(released)]] == released
    assert all(later.default is not inspect.Parameter.empty for later in parameters[len(released) :])


def test_the_estimators_released_parameters_and_attributes():
    released = dict.fromkeys(["max_depth", "purity", "min_gain", "min_leaf", "above_average_gain", "prune"])
    released |= {"algorithm": "c45", "confidence": 0.25, "subtree_raising": True, "alpha": 2.0}
    released |= {"columns": None, "other_columns": None}
    assert TreeClassifier().get_params().items() >= released.items()
    table = read_table(WEATHER)
    features, labels = table.drop(columns="play"), table["play"]
    fitted = TreeClassifier("id3").set_params(max_depth=1).fit(features, labels)
    assert repr(fitted) == "TreeClassifier(algorithm='id3', max_depth=1)"
    assert (list(fitted.classes_), list(fitted.feature_names_in_)) == (["no", "yes"], list(features))
    assert (fitted.n_features_in_, fitted.score(features, labels)) == (4, 10 / 14)
    assert isinstance(fitted.model_, Model)


def test_a_recipe_is_frozen_and_has_its_keys_as_attributes():
    forced = [{"path": [["a", "<= 5.0"]], "column": "b"}]
    recipe = Recipe(target="y", columns={"a": {"edges": [2, 1]}}, tree={"forced": forced})
    assert (recipe.format, recipe.target, recipe.drop, recipe.other_columns) == (1, "y", (), None)
    assert (recipe.columns["a"].edges, recipe.tree.forced[0].path) == ((1, 2), (("a", "<= 5.0"),))
    assert (recipe.tree.algorithm, recipe.tree.min_leaf, recipe.tree.confidence) == ("c45", None, 0.25)
    assert (recipe.evaluate.method, recipe.evaluate.share, recipe.evaluate.folds) == (None, 0.3, 10)
    assert (recipe.read.separator, recipe.rows.drop_missing) == (None, False)
    assert Recipe(target="y", tree={"algorithm": "c45"}) == Recipe(target="y")
    assert Recipe(target="z", tree=recipe.tree).tree == recipe.tree
    with pytest.raises(ValueError):
        recipe.target = "z"
    with pytest.raises(ValueError, match="depth"):
        Recipe(target="y", tree={"depth": 3})


def test_a_model_names_its_classes_and_what_it_learned():
    columns = {"humidity": {"bins": {"method": "best", "count": 2}}}
    model = train(read_table(DATA / "weather-numeric.csv"), Recipe(target="play", columns=columns))
    assert (model.classes, model.recipe.columns["humidity"].edges) == (["no", "yes"], (82.5,))


def test_bad_input_is_a_value_error_and_doubts_are_warnings():
    with pytest.raises(GainlyError) as caught:
        train(read_table(WEATHER), Recipe(target="price"))
    assert isinstance(caught.value, ValueError)
    assert "no column “price”" in caught.value.args[0] == str(caught.value)
    assert str(GainlyError("A program's own words.")) == "A program's own words."
    with pytest.warns(UserWarning, match="Skipped 1 line"):
        read_table(DATA / "adult.test.gz")
