"""One table of cases for every program that reads a cell.

In each case, every training value has a class of its own. A later cell must count as the value given for it.
"""

import sqlite3
from functools import cache
from typing import NamedTuple

import duckdb
import pandas as pd
import psycopg
import pytest
from databases import OPENERS, Database
from predictors import DECIMAL_MARKS, by_python, by_sql, by_workbooks, text_rows, write_rows
from public import gainly

from gainly.core import GainlyError, Model, Recipe, read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NEW = "the commonest"  # A new category stops at the root, where this class is the largest.


class Case(NamedTuple):
    values: list[str]  # in the training table, beside an empty cell
    later: dict[str, str] = {}
    unreadable: list[str] = []
    settings: dict = {}  # of the column
    read: dict = {}
    doubts: dict[str, list[str]] = {}  # by locale, the cells that its spreadsheets change beyond repair


CASES = {
    "numbers": Case(
        ["-1", "2.2", "2.3", "40"],
        {"2.20": "2.2", "2.200000047683716": "2.2", "2.2000001": "2.3", "4e1": "40", "NA": "", "?": ""},
        settings={"edges": [0, 2.2, 3]},
    ),
    "a marker among numbers": Case(["1", "2"], {"-999": "", "-999.0": ""}, settings={"missing": ["-999"]}),
    "thousands": Case(
        ["900", "1,200", "1,500,000"],
        {"1200": "1,200", " 900 ": "900", "1,500,000.0": "1,500,000"},
        ["many", "1,5"],
        doubts={"de-DE": ["900", " 900 ", "1,200", "1200"]},
    ),
    "dollars": Case(
        ["($5.00)", "$0.50", "$1,200.00"],
        {"-$5": "($5.00)", "1200": "$1,200.00"},
        ["5 kg"],
        doubts={"de-DE": ["1200"]},
    ),
    "percent": Case(["0%", "0.35%", "35%", "80%"], {"35.0%": "35%", "n/a": ""}, ["high"]),
    "decimal comma": Case(["0,5", "1,5", "15"], {"1,50": "1,5"}, ["1,2,3"], read={"decimal": ","}),
    "zero or one": Case(["0", "1"], {"True": "1", "false": "0", "Yes": "1", "f": "0"}, ["maybe"]),
    "yes or no": Case(["Yes", "No"]),
    "t or f": Case(["t", "f"]),
    "other words for true": Case(["True", "False"], {"t": "True", "f": "False", "1": "True", "no": "False"}),
    "words": Case(
        ["a", "A", "a*", "a  b", 'a "b"', "a\\b", "<&> ['] x", "😀 a", "茶", "é"],
        {" a ": "a", "\xa0a  b ": "a  b", "a b": NEW, "ab": NEW, "e\u0301": "é", "?": ""},
    ),
    "numbers as categories": Case(
        ["0", "1.5", "2", "20240101"],
        {"1.50": "1.5", "2.0": "2", "3": NEW},
        settings={"type": "category"},
    ),
    "labelled codes": Case(
        ["1", "2", "3"],
        {"Agree": "1", "3.0": "3", "2 or less": "2", "9": "", "Don't know": "", "7": NEW},
        settings={
            "labels": {"1": "Agree", "2": "2 or less", "3": "Not", "9": "Don't know"},
            "missing": ["9"],
        },
        doubts={"en-US": ["7"], "de-DE": ["7"]},
    ),
    "a scale with labelled ends": Case(
        ["1", "2", "3", "4"],
        {"Not at all": "1", "4 or more": "4", "97": "", "1000": ""},
        ["much"],
        settings={"labels": {"1": "Not at all", "4": "4 or more"}, "missing_range": [97, None]},
    ),
    "marks of SAS and of dumps": Case(["1.5", "2"], {".": "", "\\N": ""}),
    "dates": Case(
        ["1969-12-31", "2023-06-22", "2024-02-29", "2024-03-01"],
        {"2023-06-22 00:00": "2023-06-22", "2024/02/29": "2024-02-29"},
        ["soon", "2024-13-01"],
    ),
    "dates with the day first": Case(["13/01/2024", "14/01/2024", "31/12/2024"], {}, ["31/31/2024"]),
    "years of two digits": Case(["13.01.99", "13.01.01", "14.01.01"]),
    "dates with times": Case(
        ["2024-01-05 09:30", "2024-01-05 09:31", "2024-01-05 21:30"],
        {"2024-01-05T09:31:00": "2024-01-05 09:31"},
    ),
    "times": Case(["00:15", "09:30", "09:31", "21:30"], {"9:30": "09:30", "21:30:00": "21:30"}, ["noon"]),
    "durations": Case(
        ["45 s", "1 h 30 min", "1 h 31 min", "1 d 2 h"],
        {"1:30:00": "1 h 30 min", "26:00:00": "1 d 2 h", "1 day 02:00:00": "1 d 2 h"},
        ["long"],
    ),
}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A case's model, a file of later cells with their classes, and a file for each unreadable cell."""

    @cache
    def prepare(name):
        case, folder = CASES[name], tmp_path_factory.mktemp("case")
        classes = {value: f"class {place}" for place, value in enumerate([*case.values, ""])}
        classes[NEW] = classes[case.values[0]]
        rows = [
            {"cell": value, "y": classes[value]} for value in [*case.values, ""] * 4 + case.values[:1] * 9
        ]
        column = {"keep_missing": True, **case.settings}
        recipe = {"target": "y", "tree": {"algorithm": "id3"}, "columns": {"cell": column}, "read": case.read}
        Recipe(**recipe).save(folder / "recipe.json")
        table = write_rows(folder / "train.csv", rows)
        gainly("train", table, "--recipe", folder / "recipe.json", "--refit", "--save", folder / "model.json")
        later = {"": "", **{value: value for value in case.values}, **case.later}
        path = write_rows(folder / "later.csv", [{"cell": cell, "other": "x"} for cell in later])
        unreadable = [
            write_rows(
                folder / f"{place}.csv", [{"cell": cell, "other": "x"} for cell in (cell, *case.values)]
            )
            for place, cell in enumerate(case.unreadable)
        ]
        return (
            Model.load(folder / "model.json"),
            path,
            [classes[value] for value in later.values()],
            unreadable,
        )

    return prepare


@pytest.mark.parametrize("name", CASES)
def test_gainly(prepared, name):
    model, path, expected, unreadable = prepared(name)
    gainly("predict", path.with_name("model.json"), path, "--output", output := path.with_name("out.csv"))
    assert pd.read_csv(output)["prediction"].tolist() == expected
    for path in unreadable:
        with pytest.raises(GainlyError):
            model.predict(read_table(path))


@pytest.mark.parametrize("name", CASES)
def test_python(prepared, name):
    model, path, expected, unreadable = prepared(name)
    assert by_python(model, text_rows(path)) == expected
    assert by_python(model, pd.read_csv(path).to_dict("records")) == expected
    assert [by_python(model, text_rows(path))[0] for path in unreadable] == [None] * len(unreadable)


@pytest.fixture(scope="module", params=OPENERS)
def database(request):
    with OPENERS[request.param]() as connection:
        yield Database(request.param.split()[0], connection)


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_sql(prepared, database, name):
    model, path, expected, unreadable = prepared(name)
    assert by_sql(database, model, path) == expected
    for path in unreadable:
        if database.dialect == "mysql":  # A query cannot stop it.
            assert pd.isna(by_sql(database, model, path)[0])
        else:
            with pytest.raises((sqlite3.Error, duckdb.Error, psycopg.Error)):
                by_sql(database, model, path)


@pytest.mark.long
@pytest.mark.parametrize("name", CASES)
def test_pmml(prepared, score, name):
    model, path, expected, unreadable = prepared(name)
    assert score(model, pd.read_csv(path)) == {"JPMML": expected, "pypmml": expected}
    for path in unreadable:
        assert [labels[0] for labels in score(model, pd.read_csv(path)).values()] == [None, None]


@pytest.mark.long
@pytest.mark.parametrize("locale", DECIMAL_MARKS)
def test_workbook(prepared, tmp_path, locale):
    jobs, expected = {}, {}
    for name, case in CASES.items():
        model, path, classes, unreadable = prepared(name)
        class_of = dict(zip((row["cell"] for row in text_rows(path)), classes, strict=True))
        class_of |= dict.fromkeys([*case.unreadable, *case.doubts.get(locale, ())])
        for table in (path, *unreadable):
            jobs[name, table.name] = model, table
            expected[name, table.name] = [class_of[row["cell"]] for row in text_rows(table)]
    found = by_workbooks(tmp_path, locale, jobs.values())
    assert {key: [row[0] for row in rows] for key, rows in zip(jobs, found, strict=True)} == expected


def early_in_a_month(folder, layout):
    """A model of dates in a layout, and a file in which no date shows its order, with its classes."""
    days = pd.date_range("2026-01-01", "2026-12-31")
    rows = [{"day": f"{day:{layout}}", "y": "late" if day.month > 10 else "early"} for day in days]
    table = write_rows(folder / "train.csv", rows)
    gainly("train", table, "--algorithm", "cart", "--refit", "--save", folder / "model.json")
    november = rows[304:314]
    return Model.load(folder / "model.json"), write_rows(folder / "later.csv", november), ["late"] * 10


@pytest.mark.parametrize(("layout", "example"), [("%m/%d/%Y", "12/31/2024"), ("%d/%m/%y", "31/12/2024")])
def test_duckdb_stops_at_dates_that_its_loader_may_have_turned_round(tmp_path, layout, example):
    model, path, expected = early_in_a_month(tmp_path, layout)
    query = model.export("sql", dialect="duckdb")
    assert f"09:30 or {example}." in query
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE data AS FROM read_csv('{path}')")
        with pytest.raises(duckdb.Error, match="all_varchar"):
            connection.execute(query).fetchall()
        connection.execute(f"CREATE OR REPLACE TABLE data AS FROM read_csv('{path}', all_varchar = true)")
        assert connection.execute(query).df()["prediction"].tolist() == expected


@pytest.mark.long
@pytest.mark.parametrize(("layout", "label"), [("%m/%d/%Y", "late"), ("%d/%m/%Y", None)])
def test_the_workbook_doubts_dates_that_the_spreadsheet_has_turned_round(tmp_path, layout, label):
    model, path, _ = early_in_a_month(tmp_path, layout)
    (rows,) = by_workbooks(tmp_path, "en-US", [(model, path)])
    assert [row[0] for row in rows] == [label] * 10


@pytest.fixture(scope="module", params=[";", ","])
def ticked(request, tmp_path_factory):
    """A model that asks about two ticked options, a file of later cells, and their classes."""
    folder = tmp_path_factory.mktemp("ticked")
    lists = [
        "Bus",
        "Bus;Night bus",
        "Walk; Bus",
        "Night bus;Walk",
        "bus;Bus stop",
        "",
        "Walk ;Night bus ;Bus",
    ]
    classes = ["day", "both", "day", "night", "neither", "unknown", "both"]
    rows = [
        {"modes": cell.replace(";", request.param), "y": y} for cell, y in zip(lists, classes, strict=True)
    ]
    derived = {
        option: {"operation": "ticked", "of": ["modes"], "option": option, "separator": request.param}
        for option in ("Bus", "Night bus")
    }
    recipe = Recipe(
        target="y",
        drop=["modes"],
        derived=derived,
        other_columns={"keep_missing": True},
        tree={"algorithm": "id3"},
    )
    recipe.save(folder / "recipe.json")
    path = write_rows(folder / "rows.csv", rows)
    gainly("train", path, "--recipe", folder / "recipe.json", "--save", folder / "model.json")
    return Model.load(folder / "model.json"), path, classes


def test_ticked_options_in_gainly_and_python(ticked):
    model, path, expected = ticked
    assert model.predict(model.read_table(path)).tolist() == by_python(model, text_rows(path)) == expected


@pytest.mark.slow
def test_ticked_options_in_sql(ticked, database):
    model, path, expected = ticked
    assert by_sql(database, model, path) == expected


@pytest.mark.long
def test_ticked_options_in_pmml_and_a_workbook(ticked, score, tmp_path):
    model, path, expected = ticked
    assert score(model, pd.read_csv(path)) == {"JPMML": expected, "pypmml": expected}
    (rows,) = by_workbooks(tmp_path, "en-US", [(model, path)])
    assert [row[0] for row in rows] == expected
