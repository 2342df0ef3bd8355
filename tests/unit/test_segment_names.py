"""A segment's name follows its rule, and its table and profile have the figures that pandas gives."""

import io
import sqlite3

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import trained
from public import DATA, gainly

from gainly.core.api.model import Model
from gainly.core.evaluation.run import Setup, run
from gainly.core.explain.profiles import profile, why_no_differences
from gainly.core.explain.rules import Rules
from gainly.core.explain.segment_names import dropped_names_note, names_of_leaves, rules_of_leaves
from gainly.core.explain.segment_table import segment_table
from gainly.core.export.report.outline import html_report
from gainly.core.export.report.subject import Subject
from gainly.core.export.segments import segments_workbook
from gainly.core.recipe.schema import changed, recipe_json
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.edits.segments import naming_segment

WEATHER = DATA / "weather-nominal.csv"
NAME = "=Grey's <days>"


def edited(result, changes):
    return run(Setup(result.setup.source, changed(result.setup.recipe, changes)))


def leaf_with(result, words):
    rules = Rules(result.model)
    return next(leaf for leaf in rules_of_leaves(result.model) if str(rules.as_drawn(leaf)) == words)


def named(result, words="outlook is overcast", name=NAME):
    return edited(result, naming_segment(result.recipe, result.model, leaf_with(result, words), name))


def test_a_name_stays_with_its_rule_under_another_algorithm():
    result = edited(
        named(trained(WEATHER)),
        {("tree",): {"algorithm": "cart", "prune": "none", "min_leaf": 1, "min_split": 2}},
    )
    assert names_of_leaves(result.model) == {leaf_with(result, "outlook is overcast"): NAME}
    assert dropped_names_note(result.model) is None


def test_a_name_is_dropped_with_a_word_when_its_edge_moves(tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("x,y\n" + "".join(f"{x},{'ab'[x > 5]}\n" for x in range(1, 11)))
    result = trained(table, columns={"x": {"edges": [5]}})
    leaf = min(rules_of_leaves(result.model))
    result = edited(result, naming_segment(result.recipe, result.model, leaf, "Low"))
    moved = edited(result, {("columns", "x", "edges"): [4]})
    assert (names_of_leaves(result.model), names_of_leaves(moved.model)) == ({leaf: "Low"}, {})
    (tmp_path / "r.json").write_text(recipe_json(moved.recipe))
    assert "“Low” was dropped" in gainly("train", table, "--recipe", tmp_path / "r.json").stderr


@pytest.mark.parametrize(
    "column, changes, is_kept",
    [
        ("x", {("columns", "x", "fill"): 2}, True),
        ("x", {("columns", "x", "fill"): 9}, False),
        ("gap", {("derived", "gap", "of"): ["z", "x"]}, False),
    ],
)
def test_a_name_is_dropped_when_the_same_words_come_to_mean_other_rows(column, changes, is_kept):
    table = "x,z,y\n,5,a\n" + "".join(f"{x},{11 - x},{'ab'[x > 5]}\n" for x in range(1, 11))
    keys = {"columns": {"x": {"fill": 1}}, "derived": {"gap": {"operation": "difference", "of": ["x", "z"]}}}
    result = trained(table, tree={"max_depth": 1, "forced": [{"column": column, "threshold": 4}]}, **keys)
    result = edited(result, naming_segment(result.recipe, result.model, 1, "Low"))
    assert bool(names_of_leaves(edited(result, changes).model)) == is_kept


def test_a_tiny_segment_is_not_said_to_be_like_the_rest():
    result = trained(WEATHER)
    assert "too few rows" in str(why_no_differences(result.train, leaf_with(result, "outlook is overcast")))


def test_two_segments_cannot_share_a_name_and_an_empty_name_is_none():
    result = named(trained(WEATHER))
    with pytest.raises(GainlyError, match="already"):
        named(result, "outlook is sunny; humidity is high")
    assert named(result, name="  ").recipe.segments == ()


def test_a_name_reaches_the_exports_and_the_predictions_of_a_saved_model(tmp_path):
    result = named(trained(WEATHER))
    Model(result.model).save(saved := tmp_path / "m.json")
    model = Model.load(saved)
    for to in ("svg", "dot", "latex", "rules", "segments", "html", "python", "pmml"):
        assert "Grey" in model.export(to), to
    assert "<days>" not in model.export("svg") + html_report(Subject(result))
    table = pd.read_csv(WEATHER, dtype=str)
    expected = np.where(table.outlook == "overcast", NAME, "").tolist()
    predictions = pd.read_csv(io.StringIO(gainly("predict", saved, WEATHER, "--verbatim").stdout))
    assert predictions.segment_name.fillna("").tolist() == expected
    database = sqlite3.connect(":memory:")
    table.to_sql("data", database)
    assert pd.read_sql(model.export("sql", leaf=True), database).segment_name.tolist() == expected
    database.close()


def survey(seed, n=600, n_households=None):
    """Only the region tells who buys. Income goes with the region, and nothing else goes with anything."""
    random = np.random.RandomState(seed)
    n_drawn = n_households or n
    table = pd.DataFrame(
        {
            "household": np.arange(n_drawn),
            "region": random.choice(["north", "south"], n_drawn, p=[0.25, 0.75]),
            "age": random.exponential(30, n_drawn).round(),
            "pet": random.choice(["cat", "dog", "fish", "none"], n_drawn),
            "weight": random.lognormal(0, 0.8, n_drawn).round(3),
        }
    ).iloc[np.arange(n) % n_drawn]
    is_north = table.region == "north"
    return table.assign(
        income=(random.normal(50, 10, n) + 12 * is_north).round(),
        buys=np.where(random.rand(n) < np.where(is_north, 0.7, 0.2), "yes", "no"),
    )


def by_region(table, **keys):
    tree = {"max_depth": 1, "forced": [{"path": [], "column": "region"}]}
    keys = {"weight": "weight", "positive": "yes", "drop": ["household"], **keys}
    return trained(table.to_csv(index=False), tree=tree, **keys)


def test_the_table_has_real_rows_and_weighted_shares_and_the_workbook_formats_them():
    table = survey(0)
    result = named(by_region(table), "region is north")
    north = table[table.region == "north"]
    rate = np.average(north.buys == "yes", weights=north.weight)
    overall = np.average(table.buys == "yes", weights=table.weight)
    sheet = openpyxl.load_workbook(io.BytesIO(segments_workbook(result.model, result.train))).worksheets[0]
    cells = {heading.value: cell for heading, cell in zip(sheet[1], sheet[2], strict=True)}
    expected = {
        "Rows": (len(north), "#,##0"),
        "Weighted share": (north.weight.sum() / table.weight.sum(), "0.0%"),
        "Rate of “yes” in buys": (rate, "0.0%"),
        "Index": (100 * rate / overall, "#,##0"),
        "Share of “no”": (1 - rate, "0.0%"),
    }
    for heading, (value, number_format) in expected.items():
        assert (cells[heading].value, cells[heading].number_format) == (pytest.approx(value), number_format)
    assert (cells["Name"].value, cells["Name"].data_type) == (NAME, "s")


@pytest.mark.slow
@pytest.mark.parametrize("n_households", [None, 200])
def test_intervals_cover_and_profiles_list_what_is_real_but_seldom_noise(n_households):
    evaluate = {"method": "training", **({"group_by": "household"} if n_households else {})}
    covers, has_income, has_noise = [], [], []
    for seed in range(100):
        result = by_region(survey(seed, n_households=n_households), evaluate=evaluate)
        north = segment_table(result.model, result.train).frame.iloc[0]
        columns = {difference.feature.name for difference in profile(result.train, north["leaf"])}
        covers.append(north["low"] < 0.7 < north["high"])
        has_income.append("income" in columns)
        has_noise.append(bool(columns - {"income"}))
    assert np.mean(covers) >= 0.9 and np.mean(has_income) >= 0.95 and np.mean(has_noise) <= 0.08


def test_rules_count_real_rows_under_weights():
    table = survey(0).assign(weight=lambda table: 1000 * table.weight)
    assert f"[{(table.region == 'north').sum()} rows" in Model(by_region(table).model).export("rules")


def test_a_report_on_segments_has_their_profiles():
    table = survey(0)
    result = named(
        by_region(table, evaluate={"method": "training", "metric": "auc"}), "region is north", "North"
    )
    north = table[table.region == "north"]
    profiles = html_report(Subject(result)).split("How the segments differ")[1].split("</table>")[0]
    assert all(words in profiles for words in ("North", "mean income"))
    assert f"{np.average(north.income, weights=north.weight):.1f}" in profiles


@pytest.mark.slow
def test_pmml_with_names_is_valid_and_predicts_as_before(score):
    table = pd.read_csv(WEATHER, dtype=str)
    expected = table.play.tolist()
    assert score(Model(named(trained(WEATHER)).model), table) == {"JPMML": expected, "pypmml": expected}
