"""ARFF as Weka reads it; and what Parquet files and workbooks declare."""

import io
import uuid
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter
from helpers import source, trained
from hypothesis import given, settings
from hypothesis import strategies as st
from public import DATA

from gainly.core import GainlyError, read_table, train
from gainly.core.reading.files.formats import sheet_names
from gainly.core.reading.sheet import read_sheet, typed_table
from gainly.core.recipe.schema import Read
from gainly.core.support import limits

HEAD = "@relation r\n@attribute n numeric\n@attribute s string\n@attribute c {a,'b c'}\n@data\n"
TABLE = [["x", "y"], [1, "a"], [2, "b"]]


def read(content, **keys):
    sheet = read_sheet(source(content), Read(**keys))
    return typed_table(sheet, {}).frame().to_csv(index=False).splitlines(), " ".join(map(str, sheet.warnings))


@pytest.mark.parametrize(
    "text",
    [
        HEAD + "1.5,'01234',a\n2,007,'b c'\n",
        HEAD + "1.5 01234 a % a comment\n\n% another\n\t2.0d ,, \"007\"\t'b c',\n",
        HEAD.replace("\n", " % codes\r\n") + "{0 1.5, 1 '01234'}\r\n{0 2 1 007 2 'b c'} {1}",
        "%\n@RELATION 'r'\n@ATTRIBUTE\tn\tREAL [0,9]\n@Attribute 's' STRING\n@attribute "
        "c{ a 'b c', }\n@DATA 1.5,01234,a\n2,'00\\67','b c'",
    ],
)
def test_ways_of_writing_arff(text):
    assert read(text) == (["n,s,c", "1.5,01234,a", "2.0,007,b c"], "")


def test_arff_keeps_text_exact():
    values = ["'a\tb'", "'a b'", r"'it\'s'", "'50%'", "'{x}'", r"'a\\b'"]
    table = trained(
        f"@relation r\n@attribute s {{{','.join(values)}}}\n@attribute y string\n@data\n"
        + " y\n".join([*values, ""])
    ).table
    assert table.columns["s"].labels == ("a\tb", "a b", "it's", "50%", "{x}", "a\\b")


def test_instance_weights_count(tmp_path):
    (tmp_path / "w.arff").write_text(HEAD + "1,u,a,{5}\n1,u,'b c'\n1,u,'b c'\n")
    frame = read_table(tmp_path / "w.arff")
    model = train(frame, trained(tmp_path / "w.arff").recipe)
    assert (model.recipe.weight, model.predict(frame)[1]) == ("instance weight", "a")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + "1,u,a\n1,u\n", "line 7. The row has 2 values"),
        (HEAD + "x,u,a\n", "line 6. “x” does not suit the attribute “n”"),
        (HEAD + "1,u,z\n", "line 6. “z” does not suit"),
        (HEAD + "{2 a, 0 1}\n", "rising order"),
        (HEAD.replace("string", "text"), "line 3. .* no known type"),
        (HEAD.replace("@data", ""), "and then @data"),
    ],
)
def test_bad_arff_names_its_line(text, cause):
    with pytest.raises(GainlyError, match=cause):
        read(text)


def test_long_lists_of_values():
    values = ",".join(f"v{i}" for i in range(20_000))
    assert read(f"@relation r\n@attribute a {{{values}}} % codes\n@data\nv19999\n")[0] == ["a", "v19999"]


PIECES = [
    *"{}',\"%\\?\n\r \t01a.",
    "@attribute ",
    "@data",
    "@end",
    " date ",
    " relational",
    "yyyy",
    "\x00",
    "é",
    "1e999",
]


@settings(max_examples=500)
@given(st.lists(st.tuples(st.integers(0, 130), st.integers(0, 3), st.sampled_from(PIECES)), max_size=5))
def test_fuzzed_arff_is_read_or_refused(edits):
    text = HEAD + "1,u,a\n{0 2,2 'b c'},{2}\n?,?,?\n"
    for place, gone, piece in edits:
        text = text[:place] + piece + text[place + gone :]
    with suppress(GainlyError):
        sheet = read_sheet(source(text), Read())
        assert {len(column) for column in typed_table(sheet, {}).columns.values()} == {len(sheet.lines)}


def test_a_parquet_index_comes_first_and_is_announced():
    frame = pd.read_csv(DATA / "titanic-train.csv").dropna(subset="Age").set_index("PassengerId")
    result = trained(frame[["Age", "Sex", "Survived"]].to_parquet())
    assert (result.recipe.target, result.advice[0].changes) == ("Survived", {("drop",): ["PassengerId"]})


def test_parquet_categories_and_columns_that_hold_no_plain_values():
    frame = pd.DataFrame(
        {"c": pd.Categorical(["01", "2"]), "k": pd.Categorical([1, 2]), "s": ["007", "8"], "y": ["a", "b"]}
    )
    assert set(trained(frame.to_parquet()).model.types.values()) == {"category"}
    odd = {
        "l": [[1], []],
        "r": [{"a": 1}, None],
        "u": pa.array([uuid.UUID(int=2**127).bytes] * 2, pa.uuid()),
        "b": [b"\xff"] * 2,
    }
    pyarrow.parquet.write_table(pa.table({**odd, "x": [1, 2], "y": ["a", "b"]}), file := io.BytesIO())
    lines, warning = read(file.getvalue())
    assert (lines, warning.endswith("left out: “l”, “r”, “u”, “b”.")) == (["x,y", "1,a", "2,b"], True)


def workbook(change=lambda sheets: None, **sheets):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        change(book.worksheets())
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        workbook(First=[["About this file"], ["It has a table."]], Data=TABLE),
        workbook(Readme=[["x", "the width"], ["y", "the class"]], Data=TABLE),
        workbook(
            lambda sheets: (sheets[1].activate(), sheets[0].hide()), Old=[["p", "q"], [3, 4]], Data=TABLE
        ),
        workbook(lambda sheets: sheets[1].write(1_000_000, 16_000, "far"), Data=TABLE, Other=[["a"]]),
        workbook(lambda sheets: sheets[0].write(1_000_000, 16_000, "far"), Other=[["a"]], Data=TABLE),
        workbook(
            lambda sheets: sheets[0].merge_range("A1:B2", "A title"), Data=[[], [], *TABLE], Other=[["a"]]
        ),
    ],
    ids=["notes", "read me", "hidden", "far cell after", "far cell before", "merged title"],
)
def test_the_sheet_that_holds_the_table_is_opened(content):
    lines, warning = read(content)
    assert (lines, "Read the sheet “Data”" in warning, len(sheet_names(content))) == (
        ["x,y", "1,a", "2,b"],
        True,
        2,
    )


def test_formulas_without_a_stored_value_are_counted():
    content = workbook(lambda sheets: sheets[0].write_formula("A3", "=1+1", None, ""), Data=TABLE)
    assert "1 formula has no stored value, and counts as missing: A3." in read(content)[1]


def test_line_breaks_inside_quotes_are_no_rows(monkeypatch):
    monkeypatch.setattr(limits, "ROWS", replace(limits.ROWS, most=5))
    assert trained('x,y\n"a\nb\nc\nd",p\n"e\nf\ng\nh",q\n').table.n_rows == 2
    with pytest.raises(GainlyError, match="5 rows"):
        trained("x,y\n" + '"a",p\n' * 7)


def test_leave_one_out_and_the_limit_on_folds():
    table = DATA / "weather-nominal.csv"
    single, dealt = (
        trained(table, evaluate=way).test
        for way in ({"method": "leave_one_out"}, {"method": "cross_validation", "folds": 14})
    )
    assert (single.correct, single.total, np.sort(single.rows).tolist()) == (
        dealt.correct,
        14,
        list(range(14)),
    )
    with pytest.raises(GainlyError, match="20,000 trees"):
        trained(table, evaluate={"method": "cross_validation", "folds": 300, "repeats": 70})
