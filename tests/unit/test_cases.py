"""Each line of fixtures/cases/*/expected.md. The lines about a second upload are among the app's tests."""

import numpy as np
import pytest
from helpers import candidates, gains, predicted, root_of, text_of, trained
from public import CASES

from gainly.core import GainlyError, read_table
from gainly.core.evaluation.diagnostics import per_class
from gainly.core.explain.columns.distributions import branch_counts
from gainly.core.explain.working.node import explain_node
from gainly.core.explain.working.reasons import stop_reason
from gainly.core.export.pictures import tree_svg


def case(name, test=None, table="train.csv", **recipe):
    return trained(CASES / name / table, test and CASES / name / test, **recipe)


def labels(result, name, table="test.csv"):
    return predicted(result, CASES / name / table)[0]


def counts(column):
    return column.value_counts().to_dict()


def bins_of(result, name):
    mix = branch_counts(result.fit, result.table, result.model.by_name[name])
    return dict(zip(mix.labels, mix.counts.sum(axis=1).tolist(), strict=True))


def test_c45_cut_by_gain():
    result = case("c45-cut-by-gain", algorithm="c45-textbook")
    scores = candidates(result).round(4).loc["minutes"]
    assert scores[["cut", "gain", "split information", "gain ratio"]].tolist() == [
        "65",
        0.3476,
        0.9544,
        0.3642,
    ]
    assert text_of(result).startswith("minutes <= 65: soft (6)")
    cuts = explain_node(result.fit, result.fit.with_pruned_branches, 0).cuts(0).set_index("threshold")
    assert round(cuts.at[135, "gain"], 4) == 0.3212
    scores = (
        candidates(case("c45-cut-by-gain", algorithm="c45", tree={"min_leaf": 1})).round(4).loc["minutes"]
    )
    assert scores[["cut", "after a penalty of", "gain", "gain ratio"]].tolist() == [
        "60",
        0.2442,
        0.1034,
        0.1083,
    ]


def test_close_cut_points():
    result = case("close-cut-points", columns={"density": {"bins": {"method": "equal_width", "count": 4}}})
    names = ["(-inf, 2.5001]", "(2.5001, 2.5002]", "(2.5002, 2.5003]", "(2.5003, inf)"]
    assert bins_of(result, "density") == dict.fromkeys(names, 2)
    assert (gains(result)["density"], result.model.tree.n_leaves) == (2.0, 4)
    assert labels(result, "close-cut-points") == list("ABCD")


def test_gbk_chinese():
    table, result = read_table(CASES / "gbk-chinese/train.csv"), case("gbk-chinese")
    assert (list(table), counts(table["茶叶"])) == (
        ["茶叶", "包装", "回购"],
        {"龙井": 3, "鐵觀音": 2, "普洱": 3},
    )
    assert (gains(result), result.model.tree.n_leaves) == ({"茶叶": 0.75, "包装": 0.0}, 4)
    assert predicted(result, CASES / "gbk-chinese/test.csv") == (["会", "不会", "不会"], ())


def test_id_column():
    result = case("id-column")
    assert "“ticket” looks like an identifier: it has 12 distinct values in 12 rows" in str(
        result.messages[0]
    )
    assert gains(result) == {"ticket": 1.0, "priority": 0.6549, "channel": 0.0}
    assert (root_of(result), result.model.tree.n_leaves) == ("ticket", 12)
    answers, warnings = predicted(result, CASES / "id-column/test.csv")
    assert (answers, warnings[0][:11]) == (["yes"] * 3, "3 of 3 rows")
    without = case("id-column", drop=["ticket"])
    assert (root_of(without), labels(without, "id-column")) == ("priority", ["yes", "no", "no"])
    by_ratio = case("id-column", algorithm="c45-textbook")
    assert root_of(by_ratio) == "priority"
    assert candidates(by_ratio).loc[["priority", "ticket"], "gain ratio"].round(4).tolist() == [
        0.6683,
        0.2789,
    ]


def test_missing_class_labels():
    result = case("missing-class-labels", "test.csv")
    assert "Left out 3 rows without a class" in str(result.messages[0])
    assert dict(zip(result.model.classes, result.model.tree.statistics[0], strict=True)) == {
        "yes": 2,
        "no": 3,
    }
    assert max(gains(result).values()) == 0.971
    assert labels(result, "missing-class-labels") == ["yes", "no", "no", "yes", "no"]
    assert (result.test.correct, result.test.total) == (2, 3)
    assert labels(result, "missing-class-labels", "test-no-class.csv") == ["yes", "no"]
    assert case("missing-class-labels", "test-no-class.csv").test is None


def test_mostly_zero_equal_frequency():
    rule = {"refund": {"bins": {"method": "equal_frequency", "count": 4}}}
    result = case("mostly-zero-equal-frequency", columns=rule)
    assert bins_of(result, "refund") == {"(-inf, 0]": 16, "(0, inf)": 4}
    assert "2 bins were made instead of 4" in str(result.messages[0])
    assert (gains(result)["refund"], result.train.correct) == (0.7219, 20)
    assert text_of(result) == "refund = (-inf, 0]: auto (16)\nrefund = (0, inf): manual (4)\n"


def test_none_na_categories():
    table = read_table(CASES / "none-na-categories/train.csv")
    assert counts(table["cover"]) == {"None": 3, "Basic": 4, "Full": 3}
    assert counts(table["region"]) == {"NA": 5, "EU": 3}
    assert table[["cover", "region", "age"]].isna().sum().tolist() == [0, 2, 5]
    assert table["age"].mean() == pytest.approx(39.2)
    result = case("none-na-categories", drop=["region", "age"])
    assert gains(result) == {"cover": 0.6}
    assert "cover = None: no (3)" in text_of(result)


@pytest.mark.parametrize("seed", range(5))
def test_one_row_class(seed):
    folded = case("one-row-class", evaluate={"method": "cross_validation", "folds": 5, "seed": seed})
    assert (sorted(folded.test.rows), folded.test.correct) == (list(range(21)), 20)
    assert per_class(folded.test).set_index("class").at["metal", "recall"] == 0
    held = case("one-row-class", evaluate={"method": "holdout", "share": 0.3, "seed": seed})
    assert sorted(held.model.tree.statistics[0]) == [1, 7, 7]
    assert (np.bincount(held.test.actual).tolist(), held.test.correct) == ([3, 3], 6)
    assert all(any("“metal” (1 row)" in str(text) for text in result.messages) for result in (folded, held))


def test_reordered_extra_columns():
    result = case("reordered-extra-columns", "test.csv")
    assert (root_of(result), gains(result)["member"], result.test.correct) == ("member", 1.0, 4)
    assert labels(result, "reordered-extra-columns") == ["buy", "skip", "buy", "skip"]
    with pytest.raises(GainlyError, match="no column “member”"):
        labels(result, "reordered-extra-columns", "test-missing-column.csv")


@pytest.mark.parametrize(("name", "unit"), [("train.csv", "€"), ("train-no-euro.csv", "EUR")])
def test_semicolon_decimal_comma(name, unit):
    table = read_table(CASES / "semicolon-decimal-comma" / name)
    assert (table.shape, table["Größe"].agg(["min", "max", "sum"]).tolist()) == ((6, 3), [1.5, 12, 34])
    assert counts(table["Tarif"]) == {f"5 {unit}": 3, f"9 {unit}": 3}
    result = case("semicolon-decimal-comma", table=name, algorithm="c45-textbook")
    assert (result.model.target.name, gains(result)["Größe"]) == ("Qualität", 1.0)
    assert text_of(result) == "Größe <= 3.75: mäßig (3)\nGröße > 3.75: schön (3)\n"


def test_spaces_round_cells():
    table, result = (
        read_table(CASES / "spaces-round-cells/train.csv"),
        case("spaces-round-cells", drop=["weight"]),
    )
    assert list(table) == ["colour", "weight", "ripe"]
    assert (counts(table["colour"]), counts(table["ripe"])) == ({"red": 3, "green": 3}, {"yes": 3, "no": 3})
    assert table["weight"].agg(["count", "min", "max", "sum"]).tolist() == [5, 90, 150, 600]
    assert (gains(result), result.model.tree.n_leaves) == ({"colour": 1.0}, 2)
    assert predicted(result, CASES / "spaces-round-cells/test.csv") == (["yes", "no"], ())


def test_special_characters():
    """The exports of this tree are checked in test_exports, and the screens in the browser."""
    result = case("special-characters")
    assert (root_of(result), max(gains(result).values())) == ('part: <"kind">', 1.5613)
    assert result.model.tree.weight[1:].tolist() == [2] * 8
    assert labels(result, "special-characters") == (['<=5 & "low"', ">5: $high$", "=2*3"] * 3)[:8]


def test_test_labels_trailing_dot():
    result = case("test-labels-trailing-dot", "test.csv")
    assert labels(result, "test-labels-trailing-dot") == ["pass", "fail", "pass", "pass"]
    assert result.test.correct == 0
    for label in ("pass", "fail"):
        assert f"“{label}.” (2 rows) nearly matches “{label}”" in str(result.messages[-1])
    rule = result.label_advice.changes["columns", "result"]
    mended = case("test-labels-trailing-dot", "test.csv", columns={"result": rule})
    assert (mended.test.correct, mended.label_advice) == (3, None)


@pytest.mark.parametrize(
    ("table", "root", "leaf", "answer"),
    [("train.csv", "zone", "south", "stay"), ("train-swapped.csv", "area", "q", "leave")],
)
def test_ties(table, root, leaf, answer):
    result = case("ties", table=table)
    assert gains(result) == {"zone": 0.5466, "area": 0.5466}
    assert f"{root} = {leaf}: {answer} (4/2)" in text_of(result)
    assert labels(result, "ties") == [answer, answer]


def test_trailing_separator():
    table = read_table(CASES / "trailing-separator/train.csv")
    assert (table.shape, counts(table["shelf"])) == ((5, 3), {"top": 2, "middle": 1, "bottom": 2})
    assert (table["temp"].sum(), counts(table["spoiled"])) == (27, {"yes": 2, "no": 3})
    assert gains(case("trailing-separator"))["shelf"] == 0.971
    with pytest.raises(GainlyError, match=r"line 4 there are 4 cells where the header .* has 3"):
        read_table(CASES / "trailing-separator/train-ragged.csv")


def test_unseen_category():
    result = case("unseen-category")
    assert (root_of(result), gains(result)["route"]) == ("route", 0.5568)
    assert "|   day = weekday: yes (3)\n|   day = weekend: no (1)" in text_of(result)
    answers, (warning,) = predicted(result, CASES / "unseen-category/test.csv")
    assert answers == ["no", "yes", "no", "no"]
    assert warning.startswith("2 of 4 rows")
    assert warning.endswith("“route” = “ferry”, “day” = “holiday”.")


def test_zero_gain_xor():
    result = case("zero-gain-xor")
    assert candidates(result)["gain"].tolist() == [0, 0]
    assert (text_of(result), result.train.correct) == ("on (8/4)\n", 4)
    assert str(stop_reason(result.model, 0)) == "No candidate has a positive gain."
    assert ">on</text>" in tree_svg(result.model)
    assert labels(result, "zero-gain-xor", "train.csv") == ["on"] * 8
    forced = case("zero-gain-xor", tree={"forced": [{"column": "hall"}]})
    assert [candidates(forced, node).at["stairs", "gain"] for node in (1, 2)] == [1, 1]
    assert (forced.model.tree.n_leaves, forced.train.correct) == (4, 8)


@pytest.mark.parametrize(
    ("table", "later"), [("words.csv", "new-letters.csv"), ("digits.csv", "new-words.csv")]
)
def test_boolean_spellings(table, later):
    result = case("boolean-spellings", table=table)
    assert predicted(result, CASES / "boolean-spellings" / later) == (["keep", "drop"], ())
