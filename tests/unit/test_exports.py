"""Exports agree with the model, and users' text stays text in each."""

import csv
import html
import io
import json
import re
import shutil
import sqlite3
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import python_calamine
from awkward import AWKWARD, awkward_table
from helpers import report_page, sample_run, text_of, trained
from public import CASES, DATA, gainly, n_leaves, reloaded, require

from gainly.core import Model, Recipe, train
from gainly.core.api.model import read_table
from gainly.core.evaluation.comparing import Pin
from gainly.core.export.formats import FORMATS
from gainly.core.export.markdown import solution_markdown
from gainly.core.models.model_file import model_json
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.render.tree.cards import CardOptions
from gainly.core.render.tree.marking import mark_changes
from gainly.core.render.tree.unfolding import Folding, unfolded

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SPECIAL = CASES / "special-characters/train.csv"
LABELS = {
    cell
    for row in list(csv.reader(SPECIAL.read_text("utf-8").splitlines()))[1:]
    for cell in (row[0], row[-1])
}
LABELS.add('part: <"kind">')


@pytest.fixture(scope="module")
def special_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("special") / "model.json"
    gainly("train", SPECIAL, "--algorithm", "id3", "--save", path)
    return path


def texts_of(svg):
    """Each text and each part of one, without the mark that follows a column's name."""
    parts = (own for own in ElementTree.fromstring(svg).iter() if own.tag.endswith(("}text", "}tspan")))
    return {"".join(own.itertext()).removesuffix("?").removesuffix(": ") for own in parts}


def test_labels_in_svg_rules_solution_and_report(special_model):
    assert texts_of(gainly("export", special_model, "--to", "svg").stdout) >= LABELS
    result = trained(SPECIAL)
    for text in (gainly("export", special_model, "--to", "rules").stdout, solution_markdown(result.fit)):
        assert all(label in text for label in LABELS)
    report = report_page(result).split("<body>")[1]
    assert "<b>x</b>" not in report
    assert all(label in html.unescape(report) for label in LABELS)


def test_a_large_tree_can_be_read_across_the_reports_page():
    drawing = report_page(sample_run("adult")).split('<div class="drawing">')[1]
    assert int(re.search(r'viewBox="0 0 (\d+)', drawing)[1]) < 1088 / 0.72


def test_labels_as_graphviz_draws_them(special_model):
    require(shutil.which("dot"), "Graphviz is not installed.")
    dot = gainly("export", special_model, "--to", "dot").stdout
    drawn = subprocess.run(["dot", "-Tsvg"], input=dot, text=True, capture_output=True, check=True).stdout
    assert texts_of(drawn) >= LABELS


def test_formulas_stay_text(special_model, tmp_path):
    test = SPECIAL.with_name("test.csv")
    guarded = gainly("predict", special_model, test, "--id", 'part: <"kind">')
    assert ("'=1+1," in guarded.stdout, ",'=2*3" in guarded.stdout) == (True, True)
    assert "apostrophe" in guarded.stderr
    assert "\n=2*3\n" in gainly("predict", special_model, test, "--verbatim").stdout
    gainly("predict", special_model, test, "--output", tmp_path / "out.xlsx")
    sheet = python_calamine.CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0)
    assert sheet.to_python()[3] == ["=2*3"]


def test_rules_merge_the_conditions_on_a_column():
    rules = FORMATS["rules"].write(trained("x,y\n1,a\n2,b\n3,b\n4,a\n5,a\n").model)
    assert "IF 1.5 < x <= 3.5 THEN y = b  [2 rows, coverage 40.0%, accuracy 100.0%]" in rules


def by_python(model, rows):
    scope = {}
    exec(model.export("python"), scope)
    return [scope["predict"](row) for row in rows.astype(object).where(rows.notna(), None).to_dict("records")]


def by_sql(model, rows):
    with sqlite3.connect(":memory:") as database:
        rows.to_sql("data", database, index=False)
        return pd.read_sql(model.export("sql"), database)["prediction"].tolist()


@pytest.mark.parametrize("algorithm", ["id3", "c45-textbook", "c45"])
@pytest.mark.parametrize(
    "columns",
    [
        {},
        {name: {"keep_missing": True} for name in ('the "kind"', "it's size", "select")},
        {"it's size": {"edges": [-0.5, 0, 99], "fill": 0.2}, "select": {"type": "category"}},
        {
            'the "kind"': {
                "groups": {"it's": AWKWARD[2:4], "b": AWKWARD[:2]},
                "rest": "r'",
                "fill_with": "mode",
            }
        },
        {'the "kind"': {"groups": {"g": AWKWARD[4:]}, "missing": ["茶"]}, "select": {"missing": ["3"]}},
    ],
)
def test_python_and_sql_agree_with_the_model(algorithm, columns):
    model = train(
        awkward_table(0, AWKWARD), Recipe(target="y", columns=columns, tree={"algorithm": algorithm})
    )
    new = awkward_table(1, [*AWKWARD, "never seen", "?", " it's "]).drop(columns="y")
    expected = model.predict(new).tolist()
    assert len(set(expected)) == 4
    assert by_python(model, new) == expected
    assert by_sql(model, new) == expected


def test_programs_take_the_raw_text_of_adult():
    model = Model(sample_run("adult").model)
    names = model.recipe.read.names
    raw = pd.read_csv(DATA / "adult.test.gz", names=names, skiprows=1, nrows=1500, dtype=str)
    assert by_python(model, raw) == by_sql(model, raw) == model.predict(raw).tolist()


@pytest.mark.slow
def test_a_tree_3000_levels_deep(tmp_path):
    table = pd.DataFrame({"x": range(3001), "y": ["ab"[i % 2] for i in range(3001)]})
    train(table, Recipe(target="y", tree={"algorithm": "id3"})).save(tmp_path / "deep.json")
    model = Model.load(tmp_path / "deep.json")
    assert n_leaves(model) == 3001
    assert model.predict(table).tolist() == table["y"].tolist()
    assert by_python(model, table.tail(2)) == by_sql(model, table.tail(2)) == ["b", "a"]
    svg = ElementTree.parse(io.StringIO(model.export("svg")))
    # All its splits are on one column, so they are drawn as one question.
    assert sum("leaf" in group.get("class", "") for group in svg.findall(".//{*}g")) == 3001
    assert model.export("dot").count("->") == 3001
    assert model.export("dot", show="score").count("->") == 6000
    assert len(model.export("rules").splitlines()) == 3001
    assert len(json.loads((tmp_path / "deep.json").read_text("utf-8"))["nodes"]) == 6001


@pytest.mark.parametrize("key", ["watermelon-missing", "adult", "mnist"])
@pytest.mark.parametrize("sideways", [False, True])
def test_cards_never_overlap(key, sideways):
    boxes = unfolded(
        sample_run(key).model, Folding(sideways=sideways, most_cards=200), CardOptions()
    ).boxes.values()
    x, y, width, height = np.array([(own.x, own.y, own.width, own.height) for own in boxes]).T
    before = (x[:, None] < x + width) & (y[:, None] < y + height)
    assert np.array_equal(before & before.T, np.eye(len(x), dtype=bool))


def test_only_the_nodes_that_a_change_altered_are_marked():
    whole, cut = sample_run("weather").model, sample_run("weather", max_depth=1).model
    cards = list(unfolded(cut, Folding(), CardOptions()).boxes)
    mark_changes(cards, cut, whole)
    marked = [card.answer for card in cards if "changed" in card.marks]
    assert marked == ["sunny", "rainy"]


def test_a_line_break_in_a_label_keeps_its_rule_on_one_line():
    result = trained('"two\nlines",y\n"a\nb","c\r\nd"\ne,f\n')
    assert len(FORMATS["rules"].write(result.model).splitlines()) == len(text_of(result).splitlines()) == 2


def test_categories_that_are_numbers_match_by_value(tmp_path):
    model = train(read_table(DATA / "titanic-train.csv"), Recipe.load(DATA / "titanic.json"))
    rows = pd.read_csv(DATA / "titanic-test.csv")
    rows.astype({"Pclass": float}).to_csv(tmp_path / "floats.csv", index=False)
    expected, floats = (
        model.predict(rows).tolist(),
        pd.read_csv(tmp_path / "floats.csv", dtype={"Pclass": str}),
    )
    assert floats["Pclass"][0] == "3.0"
    assert model.predict(model.read_table(tmp_path / "floats.csv")).tolist() == expected
    assert by_python(model, floats) == by_sql(model, floats) == model.predict(floats).tolist() == expected


def test_spellings_that_training_told_apart_stay_apart():
    table = pd.DataFrame({"code": ["1", "1.0", "01", "x"] * 2, "y": list("abca") * 2})
    model = train(table, Recipe(target="y", tree={"algorithm": "id3"}))
    assert (
        by_python(model, table) == by_sql(model, table) == model.predict(table).tolist() == list("abca") * 2
    )


def test_the_python_program_takes_pandas_missing_values():
    table = read_table(DATA / "penguins.csv")
    model, program = train(table, Recipe(target="species")), {}
    exec(model.export("python"), program)
    gaps = [dict.fromkeys(table.columns, gap) for gap in (pd.NA, pd.NaT, None, float("nan"))]
    assert [program["predict"](row) for row in gaps] == ["Adelie"] * 4


def test_the_report_has_the_pinned_runs_and_says_what_importance_counts():
    result = sample_run("penguins")
    report = report_page(
        result, pins=[Pin.of("<first>", result), Pin.of("stump", sample_run("penguins", max_depth=1))]
    )
    assert "“&lt;first&gt;” is better than “" in report
    assert "from the 241 rows that the tree was grown on" in report


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"columns": {"it's size": {"edges": [-1, -0.5, 0, 0.5, 1]}, "select": {"type": "category"}}},
        {"costs": {AWKWARD[0]: {AWKWARD[1]: 7, AWKWARD[2]: 3}}},
        {"threshold": {"class": AWKWARD[1], "at": 0.125}},
        {"task": "regression", "target": "it's size"},
        {"other_columns": {"keep_missing": True}},
    ],
    ids=["plain", "bins", "costs", "threshold", "regression", "kept"],
)
@pytest.mark.parametrize("algorithm", [key for key, entry in ALGORITHMS.items() if entry.splits_in_two])
def test_programs_agree_with_two_way_trees(algorithm, keys):
    table, new = awkward_table(0, AWKWARD[:6]), awkward_table(1, [*AWKWARD, "never seen"])
    model = train(
        table,
        Recipe(
            **{"target": "y", "tree": {"algorithm": algorithm, "max_leaves": 14, "prune": "none"}, **keys}
        ),
    )
    loaded, expected = reloaded(model), model.predict(new).tolist()
    assert loaded.predict(new).tolist() == expected
    assert by_python(loaded, new) == pytest.approx(expected)
    assert by_sql(loaded, new) == pytest.approx(expected)
    assert len(set(expected)) > 2
    assert all(map(loaded.export, FORMATS))


def test_the_current_format_is_always_written():
    def written(key, **tree):
        return json.loads(model_json(sample_run(key, algorithm="cart", **tree).model))

    assert written("penguins", max_leaves=2)["format"] == 4
    document = written("weather")
    assert (document["format"], document["nodes"][0]["subsets"]) == (4, [["sunny", "rainy"], ["overcast"]])


def test_the_report_and_the_solution_of_a_regression_tree():
    result = sample_run("cars", max_depth=2)
    assert "Predicted against actual" in report_page(result, pins=[Pin.of("only", result)])
    assert re.search(r"MSE = Σ \(y − 23\.\d+\)² / 279 = ", solution_markdown(result.fit))
