"""A file as people save it gives the table of its clean twin, or a message that names the cause."""

import gzip
import io

import pandas as pd
import pytest
from helpers import predicted, source, text_of, trained
from public import DATA

from gainly.core import GainlyError
from gainly.core.evaluation.run import Setup, run
from gainly.core.export.spreadsheet import to_workbook
from gainly.core.reading.sheet import read_sheet, typed_table
from gainly.core.recipe.schema import Read, changed

CLEAN = "Größe,Stadt,Anzahl,Klasse\n1.5,Köln,3,1\n2.25,São Paulo,,0\n1200.5,Köln,7,1\n-4,Zürich,12,0\n"
FRAME = pd.read_csv(io.StringIO(CLEAN))
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ARFF = (
    "% A comment\n@relation r\n@attribute Größe numeric\n@attribute Stadt {Köln,'São Paulo',Zürich}\n"
    "@attribute Anzahl integer\n@attribute Klasse {0,1}\n@data\n"
    "1.5,Köln,3,1\n2.25,'São Paulo',?,0\n1200.5,Köln,7,1\n-4,Zürich,12,0\n"
)
TWINS = {
    "tab": CLEAN.replace(",", "\t"),
    "bar": CLEAN.replace(",", "|"),
    "semicolon": CLEAN.replace(",", ";"),
    "decimal comma": GERMAN,
    "thousands marks": GERMAN.replace("1200", "1.200"),
    "quoted thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "separator hint": "sep=;\n" + GERMAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("ö", "o\u0308"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "titles": "Survey\n# second wave\n\n" + CLEAN,
    "padded title": "Survey,,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "padding": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "all quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "gzip": gzip.compress(CLEAN.encode()),
    "workbook": to_workbook(FRAME),
    "Parquet": FRAME.to_parquet(),
    "ARFF": ARFF,
}
BAD = {
    "empty": (b"", "empty"),
    "blank": (b"\n \n", "empty"),
    "header alone": (b"a,b\n", "header but no rows"),
    "short row": (b"a,b,c\n1,2,x\n3,4\n", "line 3 there are 2 cells"),
    "open quote": (b'a,b\n"x,1\ny,2\nz,3\n', "line 2 a quote opens"),
    "picture": (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(range(256)), "not a table"),
    "cut-off gzip": (TWINS["gzip"][:-20], "cut off"),
    "cut-off workbook": (TWINS["workbook"][:900], "not a workbook"),
    "cut-off Parquet": (TWINS["Parquet"][:-30], "Parquet file cannot be read"),
    "bad ARFF": (ARFF.replace("7,1", "7,9"), "ARFF file cannot be read"),
    "one column": (b"a\nx\ny\n", "No column is left"),
    "no labels": (b"a,b\n1,\n2,?\n", "No row has a value for the target"),
}


def read(content, **settings):
    sheet = read_sheet(source(content), Read(**settings))
    return typed_table(sheet, {}).frame(), " ".join(map(str, sheet.warnings))


@pytest.mark.parametrize("name", TWINS)
def test_twins(name):
    twin, clean = trained(TWINS[name]), trained(CLEAN)
    assert twin.table.frame().to_csv() == clean.table.frame().to_csv()
    assert (text_of(twin), twin.model.classes) == (text_of(clean), ("1", "0"))
    assert predicted(clean, TWINS[name])[0] == predicted(twin, CLEAN)[0] == list("1010")


@pytest.mark.parametrize("name", BAD)
def test_bad_files_are_named_with_their_cause(name):
    content, cause = BAD[name]
    with pytest.raises(GainlyError, match=f"^table.csv: .*{cause}"):
        trained(content)


def test_what_is_skipped_or_guessed_is_said():
    assert "Skipped 2 lines" in read(TWINS["titles"])[1]
    assert "repeats the name “a”" in read("a,a,b\nx,y,z\n")[1]
    frame, warning = read('n,k\n"1,200",x\n"3,400",y\n')
    assert (frame["n"].tolist(), "thousands mark" in warning) == ([1200, 3400], True)
    assert read('n,k\n"1,200",x\n"3,400",y\n', decimal=",")[0]["n"].tolist() == [1.2, 3.4]


def test_an_accent_far_down_the_file():
    frame = read(("a,b\n" + "plain,text\n" * 40_000 + "café,text\n").encode("cp1252"))[0]
    assert frame["a"].iloc[-1] == "café"


def test_adult_without_a_recipe():
    result = trained(DATA / "adult.data.gz", DATA / "adult.test.gz", algorithm="c45")
    assert (list(result.table.columns)[-1], result.train.total, result.test.total) == (
        "column15",
        32561,
        16281,
    )
    assert "“>50K.” (3,846 rows) nearly matches “>50K”" in str(result.label_advice.message)


def test_a_second_file_without_header_or_target_and_with_a_word_for_a_number():
    result = trained("size,kind,y\n1,a,no\n2,a,no\n8,b,yes\n9,a,yes\n")
    assert predicted(result, "9;a\n1;b\n")[0] == predicted(result, "9,a,no\n1,b,no\n")[0] == ["yes", "no"]
    with pytest.raises(GainlyError, match="line 3, the column “size” holds “big”"):
        predicted(result, "size\n1\nbig\n")


def test_overrides_and_edits():
    settings = {"separator": " ", "header_row": 2, "missing": ["-9"], "rename": {"a": "first"}}
    edits = [{"row": 1, "column": "b", "value": "z"}, {"row": 4, "column": "b", "value": "new"}]
    result = trained("two words\na b\n1 x\n-9 y\n3 w\n", read=settings | {"edits": edits, "skip_rows": [3]})
    assert result.table.frame().to_csv(index=False).split() == ["first,b", "1.0,z", ",y", ",new"]


def column_of(cells, target="pq" * 15):
    rows = zip((cells * 30)[:30], target, strict=True)
    return "x,other,y\n" + "".join(f"{cell},k,{label}\n" for cell, label in rows)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (column_of([f"T{i}" for i in range(30)]), "identifier"),
        ("x,other,y\n" + "".join(f"{7 + i},k,{'pq'[i % 2]}\n" for i in range(60)), "identifier"),
        (column_of(["a", "b"], [i / 7 for i in range(30)]), "looks continuous"),
        (column_of([1, 2.5, 3, 4, "unknown"]), "numbers except for “unknown”"),
        (column_of([*(i / 7 for i in range(29)), "failed"]), "numbers except for “failed”"),
        (column_of(["Red", "red", "blue"]), "letter case"),
        (column_of(["EU", "NA", "US"]), "may mean missing"),
    ],
)
def test_advice_and_its_remedy(table, words):
    result = trained(table)
    (advice,) = result.advice
    assert words in str(advice.message)
    assert run(Setup(result.setup.source, changed(result.recipe, advice.changes))).advice == ()


def test_one_row_one_class_and_no_row_left():
    assert text_of(trained("a,b\nx,yes\n")) == "yes (1)\n"
    assert text_of(trained("a,b\nx,yes\ny,yes\n", algorithm="c45")) == "yes (2)\n"
    with pytest.raises(GainlyError, match="all are dropped"):
        trained("a,c,b\n,u,yes\n?,v,no\n", rows={"drop_missing": True})


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("last", ["7", "007", "00", "+7", " 7", "0x1F", "1000", "-7", "7.0", "", "seven"])
def test_whole_numbers_keep_their_spelling_however_far_down(ending, last):
    rows = [("0", "100"), *[("999", "10")] * 3000, (last, "9")]
    for header in ([("a", "b")], []):
        for final in (ending, ""):
            sheet = read_sheet(source(ending.join(map(",".join, header + rows)) + final), Read())
            words = [cells.spellings.take(cells.codes).to_pylist() for cells in sheet.columns.values()]
            assert list(zip(*words, strict=True))[-3001:] == [*rows[1:-1], (last.strip(), "9")]


@pytest.mark.parametrize("last", ["7", "7,8,9", "7\r8,9"])
def test_a_ragged_row_far_down_among_whole_numbers_is_refused(last):
    for final in ("\n", "\n1,2\n", ""):
        with pytest.raises(GainlyError, match="On line 6002 there"):
            read_sheet(source("a,b\n" + "1,2\n" * 6000 + last + final), Read())
