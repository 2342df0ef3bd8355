"""Dates, money, merged cells, notes and row labels. The cases follow fixtures/cases/*/expected.md."""

import io
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from helpers import predicted, source, text_of, trained
from public import CASES, saved, saved_nodes

from gainly.core import GainlyError, Model, Recipe, read_table, train
from gainly.core.evaluation.run import Setup, run
from gainly.core.export.predictions import Output, predictions
from gainly.core.export.text import rules_text
from gainly.core.models.model_file import model_json, parse_model
from gainly.core.models.predicting import read_table_for
from gainly.core.reading.sheet import read_sheet, typed_table
from gainly.core.recipe.schema import Read, changed
from gainly.core.workbench.edits.cells import editing_cells

WIDTHS = "width <= 4: keep (4)\nwidth > 4: toss (4)\n"
PLAIN = (CASES / "space-separated/train.txt").read_text("utf-8").replace(" ", ",")


def said(result):
    return " ".join(map(str, result.messages))


def column(*cells, separator="\t", **recipe):
    text = f"x{separator}y\n" + "".join(f"{cell}{separator}{'ab'[i % 2]}\n" for i, cell in enumerate(cells))
    return trained(text, **recipe)


@pytest.mark.parametrize(
    ("file", "tree", "warning"),
    [
        ("space-separated/train.txt", WIDTHS, ""),
        ("space-separated/aligned.data", WIDTHS, ""),
        ("footer-comment/train.csv", WIDTHS, "below the table, starting with “# exported 8 rows”"),
        ("footer-comment/padded.csv", WIDTHS.replace("(4)", "(8)"), "“Source: workshop log”"),
        ("two-row-header/units.csv", WIDTHS.replace("(4)", "(8)"), "Line 2 was read as its units"),
        (
            "two-row-header/train.xlsx",
            "Size width <= 4: keep (8)\nSize width > 4: toss (8)\n",
            "as one header",
        ),
        ("merged-cells/train.xlsx", "site = east: yes (4)\nsite = west: no (4)\nsite = hill: yes (4)\n", ""),
        ("merged-cells/merged-target.xlsx", "width <= 6: keep (4)\nwidth > 6: toss (4)\n", ""),
        ("percent-currency/percent.csv", "usage <= 40%: stay (20)\nusage > 40%: leave (20)\n", ""),
        ("percent-currency/currency.csv", "fee <= $4000: stay (20)\nfee > $4000: leave (20)\n", ""),
        *(
            (f"full-width/{name}.csv", "年龄 <= 40: 否 (20)\n年龄 > 40: 是 (20)\n", "")
            for name in ("digits", "mixed", "commas")
        ),
        ("arff-date/train.arff", "seen <= 2023-06-15 00:00: old (6)\nseen > 2023-06-15 00:00: new (6)\n", ""),
        ("sparse-arff/train.arff", "hits <= 3: ham (4)\nhits > 3: junk (4)\n", ""),
        (
            "excel-error-cells/train.xlsx",
            "ratio <= 4\n|   tint = red: keep (2.5)\n|   tint = blue: keep (2.5/0.5)\n"
            "ratio > 4\n|   tint = red: toss (2.5/0.5)\n|   tint = blue: toss (2.5)\n",
            "2 cells hold errors, and count as missing: A10 (#DIV/0!), A11 (#VALUE!).",
        ),
    ],
)
def test_cases(file, tree, warning):
    result = trained(CASES / file)
    assert text_of(result) == tree
    assert warning in said(result) if warning else said(result) == ""


@pytest.mark.parametrize(
    ("file", "new", "labels"),
    [
        ("percent-currency/percent.csv", "percent-new.csv", ["stay", "leave"]),
        ("percent-currency/currency.csv", "currency-new.csv", ["stay", "leave"]),
        ("full-width/commas.csv", "new.csv", ["否", "是"]),
        ("arff-date/train.arff", "new.csv", ["old", "new"]),
        ("float-spelled-labels/train.csv", "test.csv", ["1.0", "1.0", "2.0", "2.0"]),
    ],
)
def test_cases_predict_alike_from_a_file_a_saved_model_and_a_dataframe(file, new, labels):
    result, new = trained(CASES / file), (CASES / file).with_name(new)
    assert predicted(result, new) == (labels, ())
    loaded = Model(parse_model(model_json(result.model)))
    assert loaded.predict(pd.read_csv(new)).tolist() == labels
    assert loaded.predict(loaded.read_table(new)).tolist() == labels
    assert saved(train(read_table(CASES / file, result.recipe), result.recipe)) == model_json(result.model)


def test_the_other_cases():
    folder = CASES / "float-spelled-labels"
    assert trained(folder / "train.csv", folder / "test.csv").test.correct == 4
    with pytest.raises(GainlyError, match="line 4"):
        trained(CASES / "doubled-tabs/train.txt")
    assert "ratio (#DIV/0!), ratio (#VALUE!)" in said(trained(CASES / "excel-error-cells/saved-as.csv"))


@pytest.mark.parametrize(
    ("name", "key", "lines"),
    [
        ("leading-zero-codes", "ticket", "00420,yes 00007,no 00100,yes 00099,no"),
        (
            "long-integers",
            "ref",
            "7200000000000000011,yes ,yes 7200000000000000013,no 7200000000000000014,no",
        ),
    ],
)
def test_codes(name, key, lines):
    folder = CASES / name
    result = trained(folder / "train.csv", **Recipe.load(folder / "category.json").as_dict())
    frame = predictions(
        result.model, *read_table_for(result.model, source(folder / "new.csv")), Output(ids=(key,))
    )[0]
    assert (result.train.correct, frame.to_csv(index=False, header=False).split()) == (12, lines.split())
    assert "one and the same number" in said(trained(folder / "train.csv"))


@pytest.mark.parametrize(
    ("cells", "numbers", "shown"),
    [
        (["$1,200.50", "($300.00)", "-$5", "$ -", "0"], [1200.5, -300, -5, 0, 0], "$1,000"),
        (["$1,200", "$3,400"], [1200, 3400], "$1,000"),
        (["1.200,50 €", "-3,00 €"], [1200.5, -3], "1,000 €"),
        (["12,5 %", "(3 %)", "0"], [12.5, -3, 0], "1,000%"),
        (["USD 5", "USD 1,000.25"], [5, 1000.25], "USD 1,000"),
        (["￥１，２００．５", "￥３"], [1200.5, 3], "¥1,000"),
        (["₹1,00,000.00", "₹5"], [100000, 5], "₹1,000"),
        (["(1,234.5)", "7"], [-1234.5, 7], "1,000"),
        (["inf", "-Inf", "2"], [np.inf, -np.inf, 2], "1,000"),
    ],
)
def test_numbers_as_people_write_them(cells, numbers, shown):
    result = column(*cells)
    assert (result.table.columns["x"].tolist(), result.table.notation("x").shown(1000), said(result)) == (
        numbers,
        shown,
        "",
    )


@pytest.mark.parametrize(
    "cells",
    [
        ["$5", "€5"],
        ["5%", "0.05"],
        ["(1)", "(2)"],
        ["inf", "INF"],
        ["1.2.10", "1.3.11"],
        ["10-12-14", "11-12-13"],
        ["2:1", "0:3"],
    ],
)
def test_what_only_looks_like_numbers_or_dates_stays_text(cells):
    assert column(*cells).model.types["x"] == "category"


def test_another_unit_in_a_second_file():
    percent, bare = trained(CASES / "percent-currency/percent.csv"), column(1, 9)
    assert "all at most 1" in predicted(percent, "usage\n0.12\n0.85\n")[1][0]
    assert predicted(percent, "usage\n12\n85\n") == (["stay", "leave"], ())
    for result, file in ((percent, "usage\n$5\n"), (bare, "x\n5%\n")):
        with pytest.raises(GainlyError, match=r"line 2, .* written like 5"):
            predicted(result, file)


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *(
            (cell, "2024-03-25")
            for cell in ["2024-03-25", "2024/3/25", "25/03/2024", "3/25/24", "25.03.2024", "25-03-2024"]
        ),
        *(
            (cell, "2024-03-25")
            for cell in ["25 March 2024", "25-Mar-24", "Mar 25, 2024", "Monday, March 25th 2024", "25MAR2024"]
        ),
        *((cell, "2024-03-25") for cell in ["2024年3月25日", "２０２４－０３－２５"]),
        *((cell, "2024-03-01") for cell in ["2024-03", "March 2024", "2024年3月"]),
        *(
            (cell, "2024-03-25 21:05")
            for cell in ["2024-03-25T21:05:00", "3/25/2024 9:05 PM", "2024年3月25日 下午9:05"]
        ),
        ("2024-03-25T21:05Z", "2024-03-25 21:05"),
        ("2024-03-26 05:05:00+08:00", "2024-03-26 05:05"),
        ("Mon, 25 Mar 2024 16:05:00 -0500", "2024-03-25 16:05"),
        ("1815-06-18 11:30:00.25", "1815-06-18 11:30:00.250000"),
        ("12:05 AM", "00:05"),
    ],
)
def test_dates(cell, moment):
    for count in (2, 40):
        table = column(*[cell] * count, "", "NA").table
        assert (table.notation("x").shown(table.columns["x"][0]), np.isnan(table.columns["x"]).sum()) == (
            moment,
            2,
        )


def test_day_and_month_that_cannot_be_told_apart_are_asked_about_and_the_answer_is_kept():
    result = column("01/02/2024", "02/01/2024")
    (advice,) = result.advice
    assert "“01/02/2024” were read month first" in str(advice.message)
    for changes, labels in ((advice.changes, ["b", "a"]), (advice.alternative[1], ["a", "b"])):
        chosen = run(Setup(result.setup.source, changed(result.recipe, changes)))
        assert (chosen.advice, predicted(chosen, "x\n2024-01-02\n2024-02-01\n")) == ((), (labels, ()))
        assert predicted(chosen, "x\n01/02/2024\n02/01/2024\n") == (["a", "b"], ())
    with pytest.raises(GainlyError, match=r"“01/25/2024”, but .* such as 31/12/2024"):
        predicted(column("25/01/2024", "26/01/2024"), "x\n01/25/2024\n")
    assert "cannot be told apart" in predicted(column("2024-01-25", "2024-03-01"), "x\n01/02/2024\n")[1][0]


@pytest.mark.parametrize(
    "cells", [["13/01/2024", "01/13/2024", "01/14/2024"], ["2024-02-01", "13/02/2024", "14/02/2024"]]
)
def test_one_format_holds_for_a_column(cells):
    assert "dates in more than one format" in said(column(*cells))


def test_stored_dates():
    frame = pd.DataFrame(
        {"x": pd.to_datetime(["2024-01-01", "2024-01-09", "2024-03-01", "2024-03-09"]), "y": list("aabb")}
    )
    book = io.BytesIO()
    with xlsxwriter.Workbook(book, {"default_date_format": "dd/mm/yy"}) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([["x", "y"], *frame.to_numpy().tolist()]):
            sheet.write_row(number, 0, row)
    for file in (book.getvalue(), frame.to_parquet(), frame.assign(x=frame["x"].dt.date).to_parquet()):
        assert text_of(trained(file)) == "x <= 2024-02-04: a (2)\nx > 2024-02-04: b (2)\n"
    zoned = frame.assign(x=frame["x"].dt.tz_localize("Asia/Shanghai"))
    assert trained(zoned.to_parquet()).table.columns["x"][0] == datetime(2024, 1, 1, tzinfo=UTC).timestamp()
    assert saved(train(zoned, trained(zoned.to_parquet()).recipe)) == model_json(
        trained(zoned.to_parquet()).model
    )


def test_edges_fills_and_forced_splits_are_dates_in_the_recipe():
    cells = ["2024-01-01", "2024-05-01", "2024-02-01", "2024-06-01", ""]
    result = column(
        *cells, columns={"x": {"bins": {"method": "equal_width", "count": 2}, "fill_with": "median"}}
    )
    assert result.model.recipe.as_dict()["columns"]["x"] == {"edges": ["2024-03-17"], "fill": "2024-03-17"}
    assert rules_text(parse_model(model_json(result.model))).startswith("IF x <= 2024-03-17 THEN y = a")
    forced = [{"column": "x", "threshold": "2024-05-15"}, {"path": [["x", "<= 15 May 2024"]]}]
    assert (
        text_of(column(*cells[:4], tree={"forced": forced}))
        == "x <= 2024-05-15: a (3/1)\nx > 2024-05-15: b (1)\n"
    )
    with pytest.raises(GainlyError, match="edges must be dates"):
        column(*cells, columns={"x": {"edges": [5]}})


def test_testing_on_the_latest_rows():
    days = [f"2024-01-{day:02}" for day in (9, 1, 5, 9, 2, 3, 8, 4, 6, 7)]
    result = column(*days, "", evaluate={"method": "latest_rows", "by": "x"})
    assert (result.test.rows.tolist(), str(result.test.source)) == (
        [0, 3, 6],
        "the 3 rows with x after 2024-01-07",
    )
    assert "1 row has no “x”" in said(result)


def test_a_model_that_knows_such_cells_as_categories_predicts_as_it_did(tmp_path):
    (tmp_path / "t.csv").write_text("x,d,y\n5%,25/01/2024,a\n9%,26/01/2024,b\n")
    for used, other in ("xd", "dx"):
        model = Model(trained(tmp_path / "t.csv", drop=[other], columns={used: {"type": "category"}}).model)
        assert model.predict(read_table(tmp_path / "t.csv")).tolist() == ["a", "b"]


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "compact"])
@pytest.mark.parametrize("bins", [None, "equal_width", "equal_frequency", "mdl", "best"])
def test_infinities_lie_beyond_every_edge(algorithm, bins):
    frame = pd.DataFrame({"x": [-np.inf, 1, 2, 3, 4, np.inf] * 20, "y": list("abbbbc") * 20})
    rule = {"bins": {"method": bins, "count": 3}} if bins else {}
    model = train(frame, Recipe(target="y", tree={"algorithm": algorithm}, columns={"x": rule}))
    cuts = [
        *(model.recipe.columns["x"].edges or ()),
        *(node.get("threshold", 0) for node in saved_nodes(model)),
    ]
    assert max(map(abs, cuts)) < 10
    assert bins in ("equal_width", "equal_frequency") or model.predict(frame).tolist() == frame["y"].tolist()


def test_a_short_float_is_the_decimal_that_it_prints_as():
    frame = pd.DataFrame({"x": np.float32([0.1, 0.1, 0.3, 0.3]), "y": list("aabb")})
    for table in (
        frame,
        frame.astype({"x": "Float32"}),
        frame.astype({"x": np.float16}),
        frame.astype({"x": "float[pyarrow]"}),
    ):
        assert saved_nodes(train(table, Recipe(target="y")))[0]["threshold"] == 0.1
        assert trained(table.to_parquet(), algorithm="c45").model.tree.thresholds[0, 0] == 0.1


@pytest.mark.parametrize(
    "footer",
    [
        "\x1a",
        "Source: Bureau of Widths, 2020\n",
        "\nFigures are rounded, and may not add up, as is usual, here\nAll rights reserved\n",
        "Total,,\n",
        "32.5,,\n",
        "TOTAL\n* measured by hand,,\n",
        "(8 rows)\n",
        "注：数据来自车间,,\n",
        "Measured in the workshop,,\nand checked twice,,\n",
    ],
)
def test_whatever_lies_below_the_table(footer):
    result = trained(PLAIN + footer)
    assert (text_of(result), "below the table" in said(result)) == (WIDTHS, footer != "\x1a")
    assert predicted(result, PLAIN + footer)[0] == ["keep"] * 4 + ["toss"] * 4


@pytest.mark.parametrize("last", ["8.1,,", "unknown,red,toss", "8.1,Total,toss", ",red,"])
def test_a_last_row_of_data_stays(last):
    assert trained(PLAIN + last).table.n_rows == 9


def test_row_numbers_count_the_skipped_rows_so_that_older_recipes_hold():
    table = "kind,n,y\n,cm,\n" + "u,1,a\nv,2,b\n" * 3 + "Total,9,\n"
    result = trained(table)
    assert text_of(trained(table, read={"skip_rows": [1, 8]})) == text_of(result)
    assert trained(table, read={"keep_every_row": True}).table.n_rows == 8
    changes = editing_cells(result.recipe, result.sheet, {0: {"n": "7"}, 6: {"n": "5"}}, [1])
    edited = run(Setup(result.setup.source, changed(result.recipe, changes)))
    assert edited.table.columns["n"].tolist() == [7, 1, 2, 1, 2, 5]


def test_two_header_lines_with_gaps():
    result = trained("Size,,grade\nwidth,height,\n" + "1,3,a\n2,4,b\n" * 3)
    assert list(result.table.columns) == ["Size width", "Size height", "grade"]


@pytest.mark.parametrize("header", [",", "", '"",', "Unnamed: 0,", "id,"])
@pytest.mark.parametrize("separator", [",", " "])
def test_row_labels_are_announced(header, separator):
    rows = "".join(
        f"{label},{line}\n"
        for label, line in zip((3, 1, 40, 9, 7, 22, 18, 5), PLAIN.split()[1:], strict=True)
    )
    header = {",": '"",', "Unnamed: 0,": '"Unnamed: 0",'}.get(header, header)
    result = trained(f"{header}width,tint,verdict\n{rows}".replace(",", separator))
    (advice,) = result.advice
    if header == "id,":
        assert "identifier" in str(advice.message)
        assert text_of(run(Setup(result.setup.source, changed(result.recipe, advice.changes)))) == WIDTHS
        return
    assert "holds row labels" in str(advice.message)
    assert text_of(result) == WIDTHS
    kept = run(Setup(result.setup.source, changed(result.recipe, advice.changes)))
    assert len(kept.model.features) == len(result.model.features) + 1


@pytest.mark.parametrize("title", ["A survey of widths\n", "Widths, as surveyed\n"])
def test_many_titles_do_not_hide_the_separator(title):
    assert text_of(
        trained(title * 25 + (PLAIN + PLAIN.split("\n", 1)[1]).replace(",", ";"))
    ) == WIDTHS.replace("(4)", "(8)")


def test_a_column_of_names_is_not_parted_at_its_spaces():
    result = trained("home town,y\nNew York,a\nSan Jose,b\n")
    assert predicted(result, "home town\nSan Jose\nNew York\n") == (["b", "a"], ())


def test_the_separator_is_refused_in_words():
    with pytest.raises(GainlyError, match="must be one character"):
        Recipe(target="y", read={"separator": "::"})


@pytest.mark.parametrize("encoding", ["gbk", "cp1252"])
def test_a_confidently_read_encoding_draws_no_warning(encoding):
    text = {
        "gbk": "色泽,好瓜\n青绿,是\n乌黑,否\n浅白,否\n",
        "cp1252": "Größe,Stadt\ngroß,Köln\nklein,Zürich\n",
    }[encoding]
    sheet = read_sheet(source(text.encode(encoding)), Read())
    assert (typed_table(sheet, {}).frame().to_csv(index=False, lineterminator="\n"), sheet.warnings) == (
        text,
        (),
    )
