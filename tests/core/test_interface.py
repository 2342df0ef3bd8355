"""What programs and saved files rely on: the Python names, the commands, and format 1."""

import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from helpers import DATA, FIXTURES, ROOT, gainly, summary
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from gainly.core import GainlyError, Model, Recipe, TreeClassifier, read_table, train

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
OLD, WEATHER = FIXTURES / "format-1", DATA / "weather-nominal.csv"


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


def test_format_1_opens_whole_and_predicts_the_same(tmp_path):
    expected = pd.read_csv(OLD / "predictions.csv")
    gainly("train", OLD / "table.csv", "--recipe", OLD / "recipe.json", "--save", tmp_path / "new.json")
    for model in (OLD / "model.json", tmp_path / "new.json"):
        written = gainly("predict", model, OLD / "table.csv", "--probabilities").stdout
        pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(written)), expected)
    for kind, name in ((Model, "model.json"), (Recipe, "recipe.json")):
        kind.load(OLD / name).save(tmp_path / name)
        assert json.loads((tmp_path / name).read_text()) == json.loads((OLD / name).read_text())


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
    assert (tmp_path / "m.json").read_text() == "old"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: model["nodes"][1].update(children=[0, 2]), "cycle"),
        (lambda model: model.update(format=2), "newer Gainly"),
        (lambda model: model["nodes"].pop(), "does not exist"),
        (lambda model: model["nodes"][-1].update(prediction="Adelie"), "contradicts"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage, message):
    model = json.loads((OLD / "model.json").read_text())
    damage(model)
    (tmp_path / "m.json").write_text(json.dumps(model))
    with pytest.raises(GainlyError, match=f"m.json: .*{message}"):
        Model.load(tmp_path / "m.json")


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
