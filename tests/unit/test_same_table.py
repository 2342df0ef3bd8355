"""A table means the same wherever it comes from."""

import io
import json
import pickle
import warnings
from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
import xlwt
from public import CASES, FIXTURES, gainly, reloaded, saved_nodes
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier

from gainly.core import GainlyError, Model, Recipe, TreeClassifier, TreeRegressor, read_table, train
from gainly.core.export.spreadsheet import formula_warning, to_csv
from gainly.core.reading.dates import first_year_of
from gainly.core.values.durations import duration_of
from gainly.core.values.notations import DURATIONS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
WAIT, FRESH = "wait <= 1 h 30 min: fresh (6)", "fresh fresh stale stale"
DAMP, PRICES = "dry dry damp damp", "Basis Basis Premium Premium"
# file: the first line of its ID3 tree, and what it predicts for other files
TREES = {
    **{
        f"parquet-duration/train{form}": (
            WAIT,
            dict.fromkeys(["new-s.parquet", "new-ns.parquet", "new.xlsx"], FRESH),
        )
        for form in ("-s.parquet", "-ms.parquet", "-ns.parquet", ".xlsx")
    },
    "parquet-duration/huge.parquet": (WAIT, {}),
    "parquet-duration/period.parquet": ("<= 2022-05-16: fresh (6)", {"period-new.parquet": "fresh stale"}),
    "two-digit-years/train.csv": ("born <= 1985-01-15: old (6)", {"new.csv": "old old young young"}),
    "percent-csv-workbook/train.csv": ("humidity <= 50%: dry (6)", {"new.csv": DAMP, "new.xlsx": DAMP}),
    "percent-csv-workbook/train.xlsx": ("humidity <= 50%: dry (6)", {"new.csv": DAMP, "new.xlsx": DAMP}),
    "euro-thousands/train.csv": ("Preis <= 6000 €: Basis (6)", {"new.csv": PRICES}),
    "csv-error-cells/train.csv": ("yield <= 25.15", {}),
    "cp1251-russian/train.csv": ("Почва = ", {"test.csv": "низкий высокий средний"}),
    "big5-chinese/train.csv": ("水果 = ", {"test.csv": "滯銷 暢銷 普通"}),
    "shift-jis-japanese/train.csv": ("商品 = ", {"test.csv": "悪い 良い 普通"}),
    "cover-sheet/train.xlsx": ("weight <= 5: light (6)", {}),
    "two-cell-title/train.csv": ("height <= 10: wait (6)", {}),
    "two-cell-title/train.xlsx": ("height <= 10: wait (6)", {}),
    "numeric-header/train.csv": ("2022 <= 50: falling (6)", {}),
    "headerless-categories/train.csv": ("column1 = violet: keep (1)", {}),
    "ods-merged-cells/train.ods": ("field = clover: light (4)", {}),
    "string-view-codes/train.parquet": ("route = 007: yes (3)", {"new.csv": "no yes no yes"}),
}


def predicted(model, table):
    return " ".join(gainly("predict", model, table).stdout.split()[1:])


def exported(model):
    exec(model.export("python"), program := {})
    return program["predict"]


@pytest.mark.parametrize("file", TREES)
def test_each_case_gives_its_tree_and_its_predictions(tmp_path, file):
    (first_line, others), path = TREES[file], tmp_path / "model.json"
    tree = gainly("train", CASES / file, "--algorithm", "id3", "--save", path).stdout
    assert first_line in tree.splitlines()[0]
    model = Model.load(path)
    assert saved_nodes(train(read_table(CASES / file, model.recipe), model.recipe)) == saved_nodes(model)
    for name, labels in others.items():
        new = (CASES / file).with_name(name)
        assert predicted(path, new) == " ".join(model.predict(frame := model.read_table(new))) == labels
        assert " ".join(map(exported(model), frame.to_dict("records"))) == labels


@pytest.mark.parametrize(
    "path", sorted((FIXTURES / "format-2-readings").glob("*.json")), ids=lambda path: path.stem
)
def test_a_released_model_reads_its_tables_as_it_learned_them(tmp_path, path):
    Model.load(path).save(tmp_path / "again.json")
    for line in path.with_suffix(".txt").read_text("utf-8").splitlines():
        table, labels = line.split(": ")
        assert predicted(path, CASES / table) == predicted(tmp_path / "again.json", CASES / table) == labels


def test_parts_of_a_time_go_by_its_clock_and_a_difference_by_the_time_that_passed():
    folder = CASES / "zoned-times"
    recipe = Recipe.load(folder / "recipe.json")
    text = pd.read_csv(folder / "train.csv")
    for table in (
        read_table(folder / "train.csv"),
        text,
        text.assign(ordered=pd.to_datetime(text["ordered"])),
    ):
        model = reloaded(train(table, recipe))
        assert model.transform(table)["hour"].tolist() == [2, 5, 6, 7, 9, 10, 14, 15, 17, 19, 21, 23]
        new = pd.read_csv(folder / "new.csv")
        assert (
            list(model.predict(new))
            == list(map(exported(model), new.to_dict("records")))
            == ["early", "early", "late"]
        )
    flights = pd.DataFrame(
        {
            "left": "2024-03-04T09:00+08:00",
            "came": ["2024-03-04T09:00+02:00", "2024-03-04T09:00-04:00"],
            "y": [*"ab"],
        }
    )
    derived = {"days": {"operation": "difference", "of": ["came", "left"]}}
    model = train(
        flights, Recipe(target="y", derived=derived, drop=["left", "came"], tree={"algorithm": "id3"})
    )
    assert model.transform(flights)["days"].tolist() == [0.25, 0.5]
    assert list(map(exported(model), flights.to_dict("records"))) == ["a", "b"]


@pytest.mark.parametrize(
    "years",
    [
        [1955, 1973, 1996, 2021],
        [2023, 2024, 2030],
        [2028, 2030],
        [1940, 1945, 1975, 1980, 2010, 2020],
        range(1928, 1991),
        range(1927, 2027),
        range(2020, 2046),
    ],
)
def test_years_of_two_digits_get_their_century(years):
    first = first_year_of([year % 100 for year in years], 2026)
    assert first <= min(years) <= max(years) < first + 100


def test_durations_are_read_back_as_they_are_written():
    for seconds in (0, 0.25, 59, 5400, -5400, 180_000.5, 1e15):
        assert duration_of(DURATIONS.spelled(seconds)) == seconds
    for seconds in (90, -90, 200_000.5):
        forms = timedelta(seconds=seconds), pd.Timedelta(seconds=seconds)
        assert [duration_of(str(form)) for form in forms] == [seconds] * 2
    assert [duration_of(text) for text in ("PT1H30M", "26:30", "1.5 hours", "7", "5 m")] == [
        5400,
        95_400,
        5400,
        None,
        None,
    ]


def test_a_duration_takes_edges_in_words_and_refuses_a_bare_number(tmp_path):
    table = pd.read_parquet(CASES / "parquet-duration/train-ms.parquet")
    model = reloaded(train(table, Recipe(target="state", columns={"wait": {"edges": ["1 h 30 min"]}})))
    assert list(model.transform(table)["wait"].cat.categories) == ["(-inf, 1 h 30 min]", "(1 h 30 min, inf)"]
    with pytest.raises(ValueError, match="must hold durations"):
        model.predict(table.assign(wait=5))


def test_error_cells_of_a_csv_file_are_missing_and_listed():
    with pytest.warns(UserWarning, match=r"2 cells hold errors.*yield \(#DIV/0!\)"):
        assert read_table(CASES / "csv-error-cells/train.csv")["yield"].isna().sum() == 2


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"$FL2@(#) IBM SPSS" + bytes(99), "SPSS file is cut off"),
        (b"<stata_dta><header>" + bytes(99), "Stata file is cut off"),
        (pickle.dumps({"a": [1]}), "pickle format"),
        (json.dumps([{"a": 1, "b": "x"}], indent=1).encode(), "JSON format"),
        (b'{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n', "JSON format"),
    ],
)
def test_a_file_that_is_not_read_is_named_for_what_it_is(tmp_path, content, said):
    (tmp_path / "table").write_bytes(content)
    assert said in gainly("train", tmp_path / "table", code=2).stderr


def test_a_tiny_target_is_fitted_or_else_asked_to_be_rescaled():
    table, recipe = pd.read_csv(CASES / "tiny-target/train.csv"), Recipe(target="rate", task="regression")
    with pytest.raises(ValueError, match="Rescale it"):
        train(table, recipe)
    for factor in (1e80, 1e150):
        assert train(scaled := table.assign(rate=table["rate"] * factor), recipe).score(
            scaled
        ) == pytest.approx(1)


def test_a_widened_float_means_its_decimal_in_the_exported_program():
    model = train(pd.read_parquet(CASES / "float32-exports/train.parquet"), Recipe(target="crop"))
    rows = pd.read_parquet(CASES / "float32-exports/new.parquet").to_dict("records")
    rows.append({"depth": 2.20000001})
    expected = model.predict(pd.DataFrame(rows)).tolist()
    assert list(map(exported(model), rows)) == expected == ["rice", "rice", "reed", "reed"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_an_estimator_goes_by_the_names_of_any_frame(frame):
    columns = {"width": [1, 2, 3, 4, 6, 7, 8, 9], "height": [9, 1, 8, 2] * 2}
    tree = TreeClassifier("cart").fit(frame(columns), ["small"] * 4 + ["large"] * 4)
    assert list(tree.feature_names_in_) == ["width", "height"]
    assert list(tree.predict(frame({"height": [9, 1], "width": [2, 8]}))) == ["small", "large"]
    numbered = TreeRegressor().fit(pd.DataFrame(columns).set_axis([10, 20], axis=1), [0] * 4 + [1] * 4)
    assert list(numbered.predict(pd.DataFrame({20: [9, 1], 10: [2, 8]}))) == [0, 1]


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_a_cell_that_a_sparse_matrix_does_not_store_is_zero(kind):
    rows = [(0, 0, 1), (0, 0, 0), (2, 0, 0), (0, 0, 3), (0, 4, 1), (0, 5, 0), (2, 4, 0), (0, 6, 3)]
    tree = TreeClassifier("cart").fit(kind(np.array(rows)), [0] * 4 + [1] * 4)
    assert list(tree.predict(kind(np.array([(0, 0, 0), (0, 3, 0)])))) == [0, 1]


@pytest.mark.parametrize("kind", [int, np.int64, bool, np.bool_, float, str])
def test_class_weights_take_keys_of_the_labels_type(kind):
    tree = TreeClassifier("cart", class_weights={kind(0): 1, kind(1): np.int64(5)})
    tree.fit(np.ones((8, 1)), [kind(0)] * 6 + [kind(1)] * 2)
    assert tree.predict_proba([[1]])[0] == pytest.approx([0.375, 0.625])


def test_light_weights_are_scaled_so_that_boosting_works():
    rows, labels = np.arange(12)[:, None], np.repeat([0, 1, 0], 4)
    boosted = AdaBoostClassifier(TreeClassifier("cart", max_depth=1), n_estimators=10)
    assert boosted.fit(rows, labels).score(rows, labels) == 1


def test_only_text_that_could_run_gets_an_apostrophe():
    frame = pd.DataFrame(
        {"kept": ["+ve", "-ve", "@home", "--"], "changed": ["=1", "+A1", "-2+3", "@SUM(A1)"]}
    )
    written = pd.read_csv(io.BytesIO(to_csv(frame)))
    assert written.equals(frame.assign(changed="'" + frame["changed"]))
    assert "in “changed”." in str(formula_warning(frame))


def random_table(random, n=60):
    table = pd.DataFrame(
        {
            "count": random.randint(-5, 2000, n),
            "size": random.normal(size=n).round(2),
            "town": random.choice(["Köln", "天津", "a, b", "NA"], n),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.randint(0, 900, n), unit="D"),
            "wait": pd.to_timedelta(random.randint(1, 4000, n), unit="min"),
            "paid": random.rand(n) < 0.5,
        }
    )
    gaps = {name: table[name].mask(random.rand(n) < 0.1) for name in ("size", "town", "day", "wait")}
    return table.assign(**gaps, y=random.choice(["yes", "no"], n))


def write_workbook(table, path):
    with xlsxwriter.Workbook(path) as book:
        sheet, codes = book.add_worksheet(), {"day": "yyyy-mm-dd", "wait": "[h]:mm"}
        for column, name in enumerate(table):
            sheet.write(0, column, name)
            style = book.add_format({"num_format": codes.get(name, "General")})
            for row, value in table[name].dropna().items():
                sheet.write(
                    row + 1, column, value.total_seconds() / 86400 if name == "wait" else value, style
                )


@pytest.mark.parametrize("seed", range(6))
def test_one_table_in_six_forms_gives_one_tree_and_one_set_of_predictions(tmp_path, seed):
    table = random_table(np.random.RandomState(seed))
    files = [tmp_path / f"table.{ending}" for ending in ("csv", "xlsx", "parquet")]
    table.to_csv(files[0], index=False)
    write_workbook(table, files[1])
    table.to_parquet(files[2])
    frames = [table, pl.from_pandas(table), pa.Table.from_pandas(table)]
    recipe = Recipe(target="y", tree={"algorithm": ("id3", "c45", "cart")[seed % 3], "prune": "none"})
    with warnings.catch_warnings(action="ignore"):
        models = [reloaded(train(form, recipe)) for form in (*map(read_table, files), *frames)]
    assert len({json.dumps(saved_nodes(model)).lower() for model in models}) == 1
    assert len(saved_nodes(models[0])) > 10
    answers = {
        tuple(model.predict(form)) for model in models for form in (*map(model.read_table, files), *frames)
    }
    assert len(answers) == 1


def test_a_byte_that_the_named_encoding_lacks_is_pointed_out(tmp_path):
    (tmp_path / "t.csv").write_bytes(("a,b\n" + "Zoë,Köln\n" * 5).encode() + b"Jos\xe9,x\n")
    with pytest.raises(GainlyError, match=r"Line 7 is not valid utf-8.*read\.encoding"):
        read_table(tmp_path / "t.csv", Recipe(target="b", read={"encoding": "utf-8"}))


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("line", ["Zoë,Köln", "晴,是", "да,нет", "हाँ,नहीं"])
@pytest.mark.parametrize("damage", [b"\xe9", b"\xff", "天".encode()[:2]])
@pytest.mark.parametrize("before", [0, 5, 40_000])
def test_a_damaged_byte_in_utf_8_is_pointed_out(tmp_path, mark, line, damage, before):
    head, tail = f"{mark}a,b\n" + f"{line}\n" * before, f"{line}\n" * 5
    (tmp_path / "t.csv").write_bytes(head.encode() + b"Jos" + damage + b",x\n" + tail.encode())
    with pytest.raises(GainlyError, match=rf"Line {before + 2} is not valid utf-8.*read\.encoding"):
        read_table(tmp_path / "t.csv")


def test_gbk_is_not_taken_for_damaged_utf_8(tmp_path):
    """In GBK, the two bytes of 女 are valid UTF-8 by chance."""
    (tmp_path / "t.csv").write_bytes(("性别,结果\n" + "女,1\n" * 45 + "男,0\n" * 5).encode("gbk"))
    assert read_table(tmp_path / "t.csv")["性别"].value_counts().to_dict() == {"女": 45, "男": 5}


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "America/St_Johns", "+05:30"])
@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_zoned_times_in_parquet_are_read_as_the_frame_has_them(tmp_path, zone, unit):
    times = pd.to_datetime(["2024-01-01 23:30", None, "2024-07-01 00:15"]).as_unit(unit).tz_localize(zone)
    pd.DataFrame({"when": times, "y": list("aba")}).to_parquet(tmp_path / "t.parquet")
    found = read_table(tmp_path / "t.parquet")["when"]
    assert (list(map(str, found.dropna())), found.isna().sum()) == (list(map(str, times.dropna())), 1)


def test_percentages_in_an_old_workbook_are_read_as_they_are_shown(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("table")
    for column, code in enumerate(["0%", "0.0%;[Red]-0.0%", '0.00"%"', "0.00"]):
        sheet.write(2, column + 1, "abcd"[column])
        for row, value in enumerate([0.45, 0.125], 3):
            sheet.write(row, column + 1, value, xlwt.easyxf(num_format_str=code))
    book.save(tmp_path / "t.xls")
    assert read_table(tmp_path / "t.xls").to_numpy().tolist() == [
        [45, 45, 0.45, 0.45],
        [12.5, 12.5, 0.125, 0.125],
    ]


def test_a_workbook_with_an_impossibly_long_duration_is_refused():
    result = gainly("train", CASES / "parquet-duration/huge.xlsx", code=2)
    assert "not a workbook that can be read" in result.output
