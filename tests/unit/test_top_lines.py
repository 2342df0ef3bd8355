"""Files as their programs write them: where the header is, and how cells are parted, quoted and packed."""

import io
import zipfile

import pytest
from helpers import source
from public import CASES, gainly
from tabs import Tab

from gainly.core import GainlyError, Model, Recipe, read_table
from gainly.core.reading.sheet import read_sheet
from gainly.core.recipe.schema import Read
from gainly.core.workbench.guesses.reviewing import is_header_in_question
from gainly.core.workbench.opening.uploads import open_table, reread

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
BODY = "".join(f"{'ab'[i % 2]},{i % 7}.5,{i * 3 % 11},{'yes' if i % 3 else 'no'}\n" for i in range(30))
NAMES = ["kind", "size", "count", "y"]


@pytest.mark.parametrize(
    ("file", "n_rows", "column", "kind"),
    [
        ("three-header-rows/survey.csv", 120, "Q1", "i"),
        ("three-header-rows/typed.tab", 80, "length", "f"),
        ("survey-subheader/grid.csv", 120, "Which do you use? Tram", "O"),
        ("survey-subheader/grid.csv", 120, "Would you buy a pass?", "O"),
        ("survey-subheader/plain.csv", 120, "RespondentID", "i"),
        ("form-timestamps/responses.csv", 120, "Timestamp", "M"),
        ("multi-select-codes/train.csv", 150, "modes_used", "O"),
        ("multi-select-codes/train.tsv", 150, "modes_used", "O"),
        ("wavelength-header/train.csv", 14, "760", "f"),
        ("title-with-remark/train.xlsx", 14, "boxes", "i"),
        ("unnamed-class-column/table.data", 90, "HUE", "f"),
        ("zipped-table/archive.zip", 80, "size", "i"),
        ("spaces-then-tab/table.data", 100, "column3", "i"),
        ("single-quoted-cells/table.csv", 80, "pack type", "O"),
        ("dot-for-missing/dots.csv", 200, "bmi", "f"),
        ("dot-for-missing/dump.tsv", 200, "bmi", "f"),
    ],
)
def test_the_cases(tmp_path, file, n_rows, column, kind):
    table = read_table(CASES / file)
    assert (len(table), table[column].dtype.kind) == (n_rows, kind)
    gainly("train", CASES / file, "--save", tmp_path / "model.json")
    assert len(Model.load(tmp_path / "model.json").read_table(CASES / file)) == n_rows


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("Stock,,,Draft\nkind,size,count,y\n", NAMES),
        ("Stock,,Draft,\n\nkind,size,count,y\n", NAMES),
        ("Report\nSite,Leeds\nRows,30\n\nkind,size,count,y\n", NAMES),
        ("Stock,,,\nChecked by,Stores,,\n,,,\nkind,size,count,y\n,cm,,\n", NAMES),
        ("kind,size,count,y\nWhich kind?,How large?,How many?,Sold?\ntext,real,integer,flag\n", NAMES),
        ("kind,2019,2020,y\n", ["kind", "2019", "2020", "y"]),
        ("kind,450.5,610.2,y\n", ["kind", "450.5", "610.2", "y"]),
        (",Box,,\nkind,size,count,y\n", NAMES),
        ("kind,Box,,y\n,size,count,\n", ["kind", "Box size", "Box count", "y"]),
    ],
)
def test_the_names_are_found_above_the_body(top, names):
    sheet = read_sheet(source(top + BODY), Read())
    assert (list(sheet.columns), len(sheet.lines)) == (names, 30)


@pytest.mark.parametrize("first", ["a,unknown,unknown,no", "c,900.5,3,yes", ",,4,", "a,,,maybe"])
def test_an_odd_first_row_is_still_data(first):
    assert len(read_sheet(source(f"kind,size,count,y\n{first}\n{BODY}"), Read()).lines) == 31


def test_the_empty_cells_of_a_lagged_series_make_no_header():
    rows = "".join(f"{i % 9}.5,{i % 4},{i % 5},{i % 6}\n" for i in range(30))
    assert len(read_sheet(source(f"4.5,,,\n{rows}"), Read()).lines) == 31


def test_years_head_a_table_of_three_rows():
    sheet = read_sheet(source("site,1999,2000\na,745,2666\nb,37737,80488\nc,212258,213766\n"), Read())
    assert list(sheet.columns) == ["site", "1999", "2000"]


def test_a_doubt_is_put_to_the_visitor(storage):
    rows = "red,a\nblue,b\n" * 4
    tab = Tab(storage).do(open_table, source(f"Survey,Spring\ncolour,y\n{rows}"))
    assert is_header_in_question(tab.workspace)
    assert tab.workspace.run.sheet.layout.header.first_lines[1] == (2, "colour | y")
    tab.do(reread, {("read", "header_row"): 2})
    assert (list(tab.workspace.run.table.columns), is_header_in_question(tab.workspace)) == (
        ["colour", "y"],
        False,
    )


def test_no_message_advises_a_setting_that_is_in_force():
    def refusal(text, **read):
        with pytest.raises(GainlyError) as raised:
            read_sheet(source(text), Read(**read))
        return str(raised.value)

    short = "a,b,c\n1,2,3\n1,2\n4,5,6\n"
    assert (
        len({refusal(short), refusal(short, header_row=1), refusal(short, header_row=1, separator=",")}) == 3
    )
    assert refusal(f"kind,size,count,y\n{BODY}1,2\n{BODY}").endswith("Correct that line.")


@pytest.mark.parametrize(
    "cells", [["1", "1,5", "2", "2,5", "3", "3,5", "4", "5"], ["1", "1,3", "1,7", "2", "2,3", "2,7"]]
)
def test_halves_and_grades_are_numbers_and_no_ticks(tmp_path, cells):
    (tmp_path / "t.csv").write_text("x;y\n" + "".join(f"{cell};a\n" for cell in cells))
    assert read_table(tmp_path / "t.csv")["x"].dtype.kind == "f"


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "3", "1,2", "1,3", "2,3", "1,4"],
        ["1", "2", "1,2"],
        ["1", "2", "3", "3,1", "1,2", "2,1"],
        ["1", "2", "10", "1,10", "2,10", "1,2"],
    ],
)
def test_ticked_numbers_are_no_decimals(tmp_path, cells):
    (tmp_path / "t.csv").write_text("x,y\n" + "".join(f'"{cell}",a\n' for cell in cells * 10))
    assert read_table(tmp_path / "t.csv")["x"].tolist() == cells * 10


@pytest.mark.parametrize(("zone", "offset"), [("GMT+2", "+0200"), ("GMT-3:30", "-0330"), ("EDT", "-0400")])
def test_the_zones_of_forms(tmp_path, zone, offset):
    (tmp_path / "t.csv").write_text(f"when,y\n2025/06/01 6:11:20 PM {zone},a\n")
    assert f"{read_table(tmp_path / 't.csv')['when'][0]:%H:%M%z}" == f"18:11{offset}"


def test_apostrophes_are_no_quotes(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n'90s,a\n'Tis',b\nrock 'n' roll,a\n")
    assert read_table(tmp_path / "t.csv")["x"].tolist() == ["'90s", "'Tis'", "rock 'n' roll"]
    (tmp_path / "t.csv").write_text("x,y\n'it\\'s, ok',a\n'say \"no\"',b\n")
    assert read_table(tmp_path / "t.csv")["x"].tolist() == ["it's, ok", 'say "no"']


def test_a_model_whose_values_have_their_quotes_still_predicts(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y\n" + "'p',a\n'q',b\n" * 3)
    Recipe(target="y", read={"quote": '"'}).save(tmp_path / "r.json")
    gainly("train", path, "--recipe", tmp_path / "r.json", "--save", tmp_path / "m.json")
    as_released = (tmp_path / "m.json").read_text().replace('"quote": "\\""', "")
    (tmp_path / "m.json").write_text(as_released)
    assert gainly("predict", tmp_path / "m.json", path).stdout.split()[1:] == [*"ababab"]


def test_a_zip_of_several_tables():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in {
            "__MACOSX/._a.csv": BODY * 3,
            "README.txt": BODY * 3,
            "a.csv": BODY * 2,
            "b.csv": BODY,
        }.items():
            archive.writestr(name, text)
    sheet = read_sheet(source(content.getvalue()), Read())
    assert (len(sheet.lines), sheet.layout.sheets) == (60, ("a.csv", "b.csv"))
    assert len(read_sheet(source(content.getvalue()), Read(sheet="b.csv")).lines) == 30
