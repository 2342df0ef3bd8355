"""What a release saved opens, whole."""

import io
import json

import pandas as pd
import pytest
from public import FIXTURES, FORMAT_1, gainly

from gainly.core import GainlyError, Model, Recipe

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def contents(path):
    """A file is always written in the current format, whichever it was read in."""
    document = json.loads(path.read_text("utf-8"))
    assert document.pop("format") in (1, 2, 3, 4)
    document.pop("durations", None)  # The migration records how the model reads them, and dates too.
    for column in document.get("columns", ()) if "nodes" in document else ():
        for key in ("first_year", "to_utc"):
            column.get("dates", {}).pop(key, None)
        for key in ("exact", "few_truths"):
            column.pop(key, None)
        for key in ("whole", "least", "most"):  # Format 4 adds these, and they only word the drawing.
            column.pop(key, None)
    for node in document.get("nodes", ()):
        node.pop("new_as_missing", None)
    for key in (
        ("edits", "skip_rows") if "nodes" in document else ()
    ):  # A model never keeps the table's cells.
        document["recipe"].get("read", {}).pop(key, None)
    return document


def test_format_1_opens_whole_and_predicts_the_same(tmp_path):
    expected = pd.read_csv(FORMAT_1 / "predictions.csv")
    gainly(
        "train", FORMAT_1 / "table.csv", "--recipe", FORMAT_1 / "recipe.json", "--save", tmp_path / "new.json"
    )
    for model in (FORMAT_1 / "model.json", tmp_path / "new.json"):
        written = gainly("predict", model, FORMAT_1 / "table.csv", "--probabilities").stdout
        pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(written)), expected)
    for kind, name in ((Model, "model.json"), (Recipe, "recipe.json")):
        kind.load(FORMAT_1 / name).save(tmp_path / name)
        assert contents(tmp_path / name) == contents(FORMAT_1 / name)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: model["nodes"][1].update(children=[0, 2]), "cycle"),
        (lambda model: model.update(format=99), "newer Gainly"),
        (lambda model: model["nodes"].pop(), "does not exist"),
        (lambda model: model["nodes"][-1].update(prediction="Adelie"), "contradicts"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage, message):
    model = json.loads((FORMAT_1 / "model.json").read_text("utf-8"))
    damage(model)
    (tmp_path / "m.json").write_text(json.dumps(model))
    with pytest.raises(GainlyError, match=f"m.json: .*{message}"):
        Model.load(tmp_path / "m.json")


def test_the_same_table_and_recipe_still_give_the_same_file(tmp_path):
    gainly("train", FORMAT_1 / "table.csv", "--recipe", FORMAT_1 / "recipe.json", "--save", tmp_path / "m")
    assert contents(tmp_path / "m") == contents(FORMAT_1 / "model.json")
    assert json.loads((tmp_path / "m").read_text("utf-8"))["format"] == 4


FORMAT_2 = sorted((FIXTURES / "format-2").glob("*.json"))


@pytest.mark.parametrize("path", FORMAT_2, ids=lambda path: path.stem)
def test_format_2_opens_whole_and_predicts_the_same(path, tmp_path):
    written = gainly("predict", path, FORMAT_1 / "table.csv", "--leaf").stdout
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(written))[["prediction", "leaf"]], pd.read_csv(path.with_suffix(".csv"))
    )
    Model.load(path).save(tmp_path / "again.json")
    assert contents(tmp_path / "again.json") == contents(path)


@pytest.mark.parametrize("path", FORMAT_2, ids=lambda path: path.stem)
def test_damage_to_a_format_2_node_gives_a_message_or_a_model_that_works(path, tmp_path):
    table, n_refused = Model.load(path).read_table(FORMAT_1 / "table.csv"), 0
    damages = {
        "missing": [None, 0, 7],
        "missing_branch": [True, False],
        "subsets": [[[], []], [["x"], []]],
        "threshold": [None],
        "prediction": ["x", 1],
    }
    for position in range(3):
        for key, value in ((key, value) for key, values in damages.items() for value in values):
            document = json.loads(path.read_text("utf-8"))
            document["nodes"][position][key] = value
            (tmp_path / "m.json").write_text(json.dumps(document))
            try:
                model = Model.load(tmp_path / "m.json")
            except GainlyError:
                n_refused += 1
            else:
                assert model.predict(table).notna().all()
    assert n_refused > 5


FORMAT_3 = FIXTURES / "format-3"


@pytest.mark.parametrize("name", ["c45", "cart", "compact", "overall"])
def test_format_3_predicts_the_same_even_when_it_is_saved_again(name, tmp_path):
    Model.load(FORMAT_3 / f"{name}.json").save(tmp_path / "again.json")
    for model in (FORMAT_3 / f"{name}.json", tmp_path / "again.json"):
        written = gainly("predict", model, FORMAT_3 / "new.csv", "--leaf").stdout
        pd.testing.assert_frame_equal(
            pd.read_csv(io.StringIO(written))[["prediction", "leaf"]], pd.read_csv(FORMAT_3 / f"{name}.csv")
        )
    assert contents(tmp_path / "again.json") == contents(FORMAT_3 / f"{name}.json")
