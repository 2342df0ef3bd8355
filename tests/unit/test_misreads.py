"""Files and settings that could be taken in two ways: each gives the right result, or says what was done."""

import io
import json
import sqlite3

import pandas as pd
import pytest
from helpers import predicted, source, text_of, trained
from public import DATA

from gainly.core import GainlyError, Model, Recipe, train
from gainly.core.evaluation.comparing import Pin, mcnemar_counts
from gainly.core.evaluation.run import Setup, run
from gainly.core.export.predictions import Output, predictions
from gainly.core.export.python.program import python_program
from gainly.core.export.spreadsheet import to_workbook
from gainly.core.export.sql.query import sql_program
from gainly.core.models.model_file import model_json
from gainly.core.models.predicting import read_table_for
from gainly.core.recipe.schema import changed

COMMAS = "w;y\n1,1;low\n1,2;low\n1,8;high\n1,9;high\n"
LABELS = "colour,y\n" + "red,a\nblue,b\n" * 3


def said(table, **recipe):
    return " ".join(map(str, trained(table, **recipe).messages))


def exported(result):
    program = {}
    exec(python_program(result.model), program)
    return program["predict"]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("version;price;y\n1.1;1,250;a\n1.2;2,500;b\n", "mark in “1,250” was read as a thousands mark"),
        ("answers;price;y\n1,2;1.250;a\n2,3;2.500;b\n", "mark in “1.250” was read as a thousands mark"),
        ('part,size,y\npipe,"5,a\nrod,3",b\nnut,1,a\n', "Quotes join lines 2 to 3"),
        ("Survey, March 2020\n" + LABELS, "Line 2 looks like a header too"),
        ("Survey, March 2020\nsize,y\n1,a\n2,a\n3,b\n4,b\n", "Line 2 looks like a header too"),
        ("# Exported on Monday, 2020, by the office\n" + LABELS, "Skipped 1 line"),
        (LABELS.removeprefix("colour,y\n"), "also occur below, so it was read as data"),
        (LABELS + LABELS, "its cells also occur below"),
        ("code,y\n007,a\n7,b\n", "“007”, “7” were read as one"),
        (f"code,y\n{10**19 + 1},a\n{10**19 + 2},b\n", "were read as one"),
    ],
)
def test_a_guess_is_said(table, words):
    assert words in said(table)


@pytest.mark.parametrize(
    "table",
    [
        COMMAS,
        LABELS,
        "#,y\n3,a\n1,b\n",
        "w,y\n1.250,a\n2.500,b\n",
        "w;v;y\n1,5;1,250;a\n1.200,5;2,500;b\n",
        'note,y\n"two\nlines",a\nplain,b\n',
        "zip,y\n01234,a\n56789,b\n",
    ],
)
def test_a_clear_file_draws_no_warning(table):
    assert said(table) == ""


def test_stored_numbers_are_not_guessed_at():
    frame = pd.DataFrame({"w": [1.125, 2.375], "text": ["1,5", "2,5"], "y": ["a", "b"]})
    arff = "@relation r\n@attribute w integer\n@attribute text string\n@attribute y {a,b}\n@data\n"
    for file in (to_workbook(frame), frame.to_parquet(), arff + "1.125,'1,5',a\n2.375,'2,5',b\n"):
        assert trained(file).table.columns["w"].tolist() == [1.125, 2.375]
        assert predicted(trained(COMMAS), file)[0] == ["low", "high"]


@pytest.mark.parametrize(
    "second",
    [
        "w\n1,9\n1,1\n",
        "1,9\n1,1\n",
        "w\n2\n1,1\n",
        "w,note\n1.900,x\n1.100,x\n",
        "w;v\n1,900;1.1\n1,100;1.2\n",
    ],
)
def test_a_second_file_for_a_model_with_decimal_commas(second):
    assert predicted(trained(COMMAS), second)[0] == ["high", "low"]


def test_text_is_read_alike_by_the_model_and_its_export():
    result = trained(COMMAS)
    for values in (["1,250", "1,9"], ["1.25", "1.9"], [1.125, "2"]):
        by_model = Model(result.model).predict(pd.DataFrame({"w": values})).tolist()
        assert by_model == [exported(result)({"w": value}) for value in values] == ["low", "high"]


@pytest.mark.parametrize(
    ("table", "read"),
    [
        ("town,y\nМосква,a\nКазань,b\n".encode("cp1251"), {"encoding": "cp1251"}),
        ("size kind y\n1 u a\n2 u b\n", {"separator": " "}),
        ("Survey, 2020\nsize,y\n1,a\n2,b\n", {"header_row": 2}),
    ],
)
def test_a_second_file_may_need_the_overrides_of_the_first(table, read):
    result = trained(table, read=read)
    assert predicted(result, table) == predicted(result, result.table.frame().to_csv()) == (["a", "b"], ())


def test_true_and_false_in_any_spelling():
    result, frame = trained(DATA / "weather-nominal.csv"), pd.read_csv(DATA / "weather-nominal.csv")
    assert frame["windy"].dtype == bool
    with sqlite3.connect(":memory:") as database:
        frame.to_sql("data", database)
        by_sql = pd.read_sql(sql_program(result.model), database)["prediction"].tolist()
    by_python = [exported(result)(row) for row in frame.to_dict("records")]
    by_file = predicted(result, frame.to_parquet())[0]
    assert (
        Model(result.model).predict(frame).tolist() == by_sql == by_python == by_file == list(frame["play"])
    )


@pytest.mark.parametrize("second", ["colour,n\n,\nred,1\n", "colour,n\nred,1\n,\n\n", 'colour\nred\n""\n'])
def test_an_empty_row_without_a_prediction_is_counted(second):
    model = trained(LABELS).model
    frame, warnings = predictions(model, *read_table_for(model, source(second)), Output())
    assert (len(frame), list(map(str, warnings))) == (
        1,
        ["table.csv: Skipped 1 empty line, with no prediction."],
    )


def test_settings_that_do_nothing_are_said():
    assert "alpha has no effect" in said(LABELS, tree={"alpha": 5})
    assert "are not used: 99." in said(LABELS, tree={"validation": {"rows": [1, 99]}})
    result = trained(LABELS, columns={"colour": {"groups": {"any": ["red", "blue2"]}}})
    (advice,) = result.advice
    assert "Is “blue” meant?" in str(advice.message)
    assert text_of(run(Setup(result.setup.source, changed(result.recipe, advice.changes)))) == "a (6/3)\n"
    with pytest.raises(GainlyError, match="not true or false"):
        trained(LABELS, tree={"max_depth": True})


def test_a_column_left_out_may_hold_anything():
    frame = pd.read_csv(io.StringIO(LABELS)).assign(tags=[[1]] * 6, ratio=float("inf"))
    assert train(frame, Recipe(target="y", drop=["tags", "ratio"])).predict(frame).tolist() == list("ababab")
    with pytest.raises(GainlyError, match="“tags” must hold plain values"):
        train(frame, Recipe(target="y"))


def test_a_model_keeps_only_the_values_that_it_tests():
    model = json.loads(model_json(trained("kind,note,y\nu,secret,a\nv,secret,b\n").model))
    assert [column.get("values") for column in model["columns"]] == [["u", "v"], None, None]


def test_runs_with_other_classes_are_not_paired():
    table = "x,y\n1,a\n2,b\n3,c\n"
    merged = trained(table, table, columns={"y": {"groups": {"ab": ["a", "b"]}}})
    assert mcnemar_counts(Pin.of("", trained(table, table)), Pin.of("", merged)) is None


def test_a_column_that_a_tree_would_memorise_is_pointed_out():
    rows = "".join(f"street {i % 12 + 1} {i % 28 + 1},{i % 7},{'ab'[i % 5 > 2]}\n" for i in range(200))
    (advice,) = trained(f"when,x,class\n{rows}", target="class").advice
    assert "84 different" in str(advice.message)
    assert advice.changes == {("drop",): ["when"]}
