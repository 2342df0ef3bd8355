"""Segments, their files, the report that leads with them, and the PNG."""

import io

import numpy as np
import pandas as pd
import pytest
import python_calamine
from helpers import report_page, sample_run, trained
from PIL import Image
from public import DATA, gainly
from scipy import stats

from gainly.core.evaluation.run import refitted
from gainly.core.explain.segments import segments
from gainly.core.render.tables import in_words


def rows_of(**counts):
    """For each value of x, how many rows are yes and how many no."""
    return "x,y\n" + "".join(f"{x},yes\n" * yes + f"{x},no\n" * no for x, (yes, no) in counts.items())


TRAINING, TEST = rows_of(a=(8, 2), b=(10, 20), c=(2, 58)), rows_of(a=(5, 15), b=(8, 12), c=(0, 3))


@pytest.mark.parametrize("class_weights", [None, "balanced", {"yes": 3}])
def test_the_figures_count_real_rows(class_weights):
    result = trained(TRAINING, TEST, class_weights=class_weights)
    found = segments(result.model, result.test)
    table = in_words(found.table)
    assert table["segment"].tolist() == ["x is a", "x is b", "x is c"]
    expected = [[10, 0.1, 0.8, 4, 20, 0.25], [30, 0.3, 1 / 3, 5 / 3, 20, 0.4], [60, 0.6, 1 / 30, 1 / 6, 3, 0]]
    assert table[["rows", "share", "rate", "lift", "test_rows", "test_rate"]].to_numpy() == pytest.approx(
        np.array(expected)
    )
    assert table.loc[0, ["test_low", "test_high"]].tolist() == pytest.approx([0.1119, 0.4687], abs=1e-4)
    assert table["holds_up"].tolist() == ["no", "yes", "too few rows"]
    assert np.array(found.gains()) == pytest.approx(np.array([[0, 0.1, 0.4, 1], [0, 0.4, 0.9, 1]]))


def test_the_class_of_interest_can_be_named():
    table = segments(trained(TRAINING, positive="no").model).table
    assert table["rate"].tolist() == pytest.approx([58 / 60, 2 / 3, 0.2])


def test_the_means_of_a_regression_tree():
    result = sample_run("cars", algorithm="compact", max_leaves=4)
    table, test = segments(result.model, result.test).table.set_index("leaf").sort_index(), result.test
    by_leaf = pd.Series(test.actual).groupby(test.ends_in(result.model))
    assert table["test_mean"].tolist() == pytest.approx(by_leaf.mean().tolist())
    assert (table["test_high"] - table["test_mean"]).tolist() == pytest.approx(
        (stats.t.ppf(0.975, by_leaf.size() - 1) * by_leaf.sem()).tolist(), rel=0.005
    )


def test_rows_that_are_shared_out_still_add_up_and_folds_give_no_test_figures():
    result = sample_run("penguins")
    assert segments(result.model, result.test).table["test_rows"].sum() == pytest.approx(result.test.total)
    folded = trained(TRAINING, evaluate={"method": "cross_validation", "folds": 2})
    assert "test_rows" not in segments(folded.model, folded.test).table


def test_words_name_a_groups_members_and_the_shorter_list():
    text = rows_of(**dict.fromkeys("abcdef", (0, 9)), g=(9, 0), h=(9, 0))
    model = trained(text, algorithm="cart", columns={"x": {"groups": {"late": ["g", "h"]}}}).model
    assert in_words(segments(model).table)["segment"].tolist() == [
        "x is late (g, h)",
        "x is not late (g, h)",
    ]


def test_the_command_writes_csv_and_a_workbook(tmp_path):
    for name, text in (
        ("train.csv", TRAINING.replace("x,y", "=x,y")),
        ("test.csv", TEST.replace("x,y", "=x,y")),
    ):
        (tmp_path / name).write_text(text)
    gainly(
        "train",
        tmp_path / "train.csv",
        "--test",
        tmp_path / "test.csv",
        "--save",
        saved := tmp_path / "m.json",
    )
    assert gainly("export", saved, "--to", "segments").stdout.splitlines()[:2] == [
        "leaf,segment,prediction,rows,share,rate,lift",
        "1,'=x is a,yes,10,0.1,0.8,4.0",
    ]
    gainly(
        "export", saved, "--to", "segments", "--test", tmp_path / "test.csv", "--output", tmp_path / "s.xlsx"
    )
    first = (
        python_calamine.CalamineWorkbook.from_path(tmp_path / "s.xlsx").get_sheet_by_index(0).to_python()[1]
    )
    assert (first[1], first[-1]) == ("=x is a", "no")


def test_the_report_leads_with_the_tree_and_respects_refitting():
    result = sample_run("penguins")
    plain, refit = (report_page(result, refit=fit).split("<body>")[1] for fit in (None, refitted(result)))
    assert plain.index("<figure") < plain.index("<h2>Methods") < plain.index("<h2>Segments")
    assert "segment of the 241 rows" in plain and "Holds up" in plain
    assert "segment of the 344 rows" in refit and "Holds up" not in refit and "before refitting" in refit


def test_a_png_has_white_cards_with_dark_letters(tmp_path):
    gainly("train", DATA / "weather-nominal.csv", "--save", saved := tmp_path / "m.json")
    picture = np.array(
        Image.open(io.BytesIO(gainly("export", saved, "--to", "png").stdout_bytes)).convert("L")
    )
    assert 0.005 < (picture < 90).mean() < 0.05
