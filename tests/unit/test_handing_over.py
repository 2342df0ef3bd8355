"""The workbook and PMML for trees of every kind, and what each of them must say or refuse."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from handing_over import CASES, model_and_rows
from lxml import etree
from predictors import by_workbooks, write_rows

from gainly.core import GainlyError, Recipe, read_table, train

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def saved_as_csv(rows, path):
    rows.to_csv(path, index=False)
    return path


@pytest.mark.slow
def test_a_workbook_predicts_as_the_model_does(tmp_path):
    cases = [model_and_rows(case) for case in CASES]
    # A spreadsheet would run the category =1+1 as it opens the file.
    cases = [(model, rows[rows["kind"] != "=1+1"].reset_index(drop=True)) for model, rows in cases]
    jobs = [(model, saved_as_csv(rows, tmp_path / f"{k}.csv")) for k, (model, rows) in enumerate(cases)]
    for (model, rows), shown in zip(cases, by_workbooks(tmp_path, "en-US", jobs), strict=True):
        labels, *probabilities, leaves = map(list, zip(*shown, strict=True))
        expected = model.predict(rows).tolist()
        assert labels == (expected if model.classes else pytest.approx(expected))
        assert leaves == model.apply(rows).tolist()
        if model.classes:
            shares = model.predict_proba(rows)
            asked = ["+ve"] * len(rows) if model.recipe.threshold else expected
            assert probabilities == [pytest.approx([shares.at[row, name] for row, name in enumerate(asked)])]


def discounts(tmp_path):
    rows = [{"discount": f"{n}%", "y": "high" if n > 20 else "low"} for n in range(0, 60, 2)]
    return train(read_table(write_rows(tmp_path / "train.csv", rows)), Recipe(target="y"))


@pytest.mark.slow
def test_a_percentage_that_could_mean_two_things_is_an_error_in_a_workbook(tmp_path):
    columns = {
        ("0.35", "0.05", "0"): ["high", "low", "low"],  # as Paste Values leaves 35% and 5%
        ("35", "5", "50", "0.35"): ["high", "low", "high", None],
        ("0.35", "0.05", "35"): ["high", "low", None],
        ("1.5", "2"): [None, None],
    }
    model = discounts(tmp_path)
    tables = [[{"discount": cell} for cell in cells] for cells in columns]
    jobs = [(model, write_rows(tmp_path / f"{k}.csv", rows)) for k, rows in enumerate(tables)]
    found = by_workbooks(tmp_path, "en-US", jobs, moved=["sorted"])
    assert [[row[0] for row in rows] for rows in found] == list(columns.values())


@pytest.mark.slow
def test_dates_that_a_spreadsheet_may_have_turned_round_are_errors(tmp_path):
    days = pd.date_range("2024-01-01", periods=360)
    rows = [{"day": f"{day:%d/%m/%Y}", "y": "late" if day.month > 4 else "early"} for day in days]
    model = train(read_table(write_rows(tmp_path / "train.csv", rows)), Recipe(target="y"))
    later = write_rows(
        tmp_path / "later.csv", [{"day": day} for day in ("25/12/2024", "09/02/2024", "02/02/2024")]
    )
    [found] = by_workbooks(tmp_path, "en-US", [(model, later)], moved=["sorted"])
    assert [row[0] for row in found] == ["late", None, "early"]


def test_the_first_sheet_says_how_many_rows_it_takes(tmp_path):
    sheet = openpyxl.load_workbook(io.BytesIO(discounts(tmp_path).export("xlsx"))).worksheets[0]
    assert f"predicts up to {sheet.max_row - 1:,} rows" in sheet[1][-1].value


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_pmml_is_valid_and_predicts_as_the_model_does(tmp_path, score, case):
    model, rows = model_and_rows(case)
    expected = model.predict(rows).tolist()
    expected = expected if model.classes else pytest.approx(expected)
    found = score(model, pd.read_csv(saved_as_csv(rows, tmp_path / "rows.csv")))
    assert found == {"JPMML": expected, "pypmml": expected}


@pytest.mark.slow
def test_a_branch_without_training_rows_predicts_as_its_parent(tmp_path, score):
    rows = [("n", "a", "no")] * 30 + [("n", "b", "yes")] * 40 + [("n", "c", "no")] * 35
    table = pd.DataFrame(rows + [("s", "d", "yes")] * 30, columns=["r", "c", "y"])
    forced = [{"column": "r"}, {"path": [["r", "= n"]], "column": "c", "groups": list(map(list, "abcd"))}]
    model = train(table, Recipe(target="y", tree={"algorithm": "cart", "forced": forced}))
    new = pd.DataFrame({"r": "n", "c": ["d", "b"]})
    assert score(model, new) == {"JPMML": ["no", "yes"], "pypmml": ["no", "yes"]}
    (shown,) = by_workbooks(tmp_path, "en-US", [(model, saved_as_csv(new, tmp_path / "new.csv"))])
    assert [row[0] for row in shown] == ["no", "yes"]


def test_pmml_says_what_its_inputs_look_like_and_keeps_its_transformations_where_knime_reads(tmp_path):
    document = etree.fromstring(discounts(tmp_path).export("pmml").encode())
    assert document.findtext(".//{*}Annotation") == "“discount” takes a number, such as 35 or 35% for 35%."
    parents = {etree.QName(field.getparent()).localname for field in document.iter("{*}DerivedField")}
    assert parents == {"TransformationDictionary"}


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["id3", "c45"])
def test_a_tree_that_shares_rows_out_in_too_many_ways_gets_pmml_for_complete_rows(score, algorithm):
    random = np.random.RandomState(0)
    table = pd.DataFrame(random.choice(["p", "q"], size=(700, 21))).add_prefix("x")
    table["x0"] = (random.randn(700) + (table["x20"] == "p")).round(2)
    model = train(table, Recipe(target="x20", tree={"algorithm": algorithm}))
    with pytest.warns(UserWarning, match="exact for complete rows"):
        assert "exact for complete rows" in model.export("pmml")
    rows = pd.concat([table[:100], table[:3].assign(x0=np.nan)], ignore_index=True)
    expected = [*model.predict(table[:100]), None, None, None]
    with pytest.warns(UserWarning, match="exact for complete rows"):
        assert score(model, rows) == {"JPMML": expected, "pypmml": expected}


def test_what_pmml_cannot_hold_is_refused_with_the_way_out():
    table = pd.DataFrame({"x": ["a]]>b", "c"] * 20, "y": ["p", "q"] * 20})
    with pytest.raises(GainlyError, match=r"would cut .* short. Export Python"):
        train(table, Recipe(target="y")).export("pmml")
