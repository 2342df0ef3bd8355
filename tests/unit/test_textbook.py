"""The classic teaching tables: every root score, the full trees, and Zhou's pruning example."""

import re

import pytest
from helpers import TEXTBOOK, candidates, gains, root_of, sample_run, text_of, trained
from public import DATA

from gainly.core.explain.working.formulas import impurity_formula, score_formulas
from gainly.core.explain.working.node import explain_node
from gainly.core.explain.working.reasons import pruning_table, split_reason
from gainly.core.explain.working.solution import written_path
from gainly.core.explain.working.steps import split_order, tree_before_splits
from gainly.core.export.markdown import solution_markdown
from gainly.core.render.tables import in_words

VALIDATION = {"rows": [4, 5, 8, 9, 11, 12, 13]}
BOOK = {"validation": VALIDATION, "forced": [{"column": "脐部"}]}


def lines(result):
    """The book does not print a leaf's errors."""
    return re.sub(r"/\d+\)", ")", text_of(result)).splitlines()


def decisions(result):
    frame = in_words(pruning_table(result.fit, 100, written_path))
    return {row[0]: (row[3][:3], row[4][:3], row[5]) for row in frame.to_numpy().tolist()}


@pytest.mark.parametrize("key", TEXTBOOK["tables"])
def test_scores_and_tree(key):
    expected, result = TEXTBOOK["tables"][key], sample_run(key)
    tree = result.model.tree
    assert impurity_formula(tree.target, tree.statistics[0]).text.endswith(f"= {expected['entropy']}")
    found = candidates(result).round(4)
    assert list(found.index) == expected["columns"]
    assert {name: found[name].tolist() for name in expected["scores"]} == expected["scores"]
    assert text_of(result).splitlines() == expected["tree"]


def test_three_readings_of_c45_on_the_numeric_weather():
    assert root_of(sample_run("weather-numeric", algorithm="c45-textbook")) == "temperature"
    guarded = sample_run("weather-numeric", algorithm="c45-textbook", above_average_gain=True)
    assert root_of(guarded) == "outlook"
    assert candidates(guarded).at["temperature", "outcome"] == "gain below the average"
    assert "humidity <= 75: yes (2)" in text_of(sample_run("weather-numeric", algorithm="c45"))


def test_row_number_as_a_category():
    result = trained(DATA / "watermelon-2.0.csv", columns={"编号": {"type": "category"}})
    scores = candidates(result).loc["编号", ["gain", "split information", "gain ratio"]]
    assert scores.astype(float).round(4).tolist() == [0.9975, 4.0875, 0.2440]


def test_unpruned_tree_with_the_root_forced():
    result = sample_run("watermelon", **BOOK)
    assert list(gains(result).values()) == [0.2755, 0.1145, 0.1735, 0.1735, 0.2755, 0.0]
    assert lines(result) == TEXTBOOK["pruning"]["unpruned"]
    assert (result.validation.rows[result.validation.right] + 1).tolist() == [4, 11, 12]


def test_stopping_early():
    result = sample_run("watermelon", **BOOK, stop_early=True)
    assert (lines(result), result.validation.correct) == (TEXTBOOK["pruning"]["stopped early"], 5)
    assert decisions(result) == {
        "the root": ("3/7", "5/7", "keep"),
        "脐部 = 凹陷": ("5/7", "4/7", "prune"),
        "脐部 = 稍凹": ("5/7", "5/7", "prune"),
    }


def test_reduced_error():
    result = sample_run("watermelon", **BOOK, prune="reduced_error")
    assert (lines(result), result.validation.correct) == (TEXTBOOK["pruning"]["reduced error"], 5)
    assert decisions(result) == {
        "脐部 = 稍凹 and 根蒂 = 稍蜷 and 色泽 = 乌黑": ("4/7", "3/7", "prune"),
        "脐部 = 稍凹 and 根蒂 = 稍蜷": ("4/7", "4/7", "keep"),
        "脐部 = 凹陷": ("5/7", "4/7", "prune"),
        "脐部 = 稍凹": ("5/7", "5/7", "keep"),
        "the root": ("3/7", "5/7", "keep"),
    }
    on_ties = sample_run("watermelon", **BOOK, prune="reduced_error", prune_ties=True)
    assert lines(on_ties) == TEXTBOOK["pruning"]["stopped early"]


@pytest.mark.parametrize(
    ("settings", "right", "leaves"),
    [({}, 2, 9), ({"stop_early": True}, 4, 3), ({"prune": "reduced_error"}, 4, 5)],
)
def test_pruning_without_the_forced_root(settings, right, leaves):
    result = sample_run("watermelon", validation=VALIDATION, **settings)
    assert (result.validation.correct, result.model.tree.n_leaves) == (right, leaves)


@pytest.mark.parametrize(("alpha", "leaves"), [(3.2, 5), (3.3, 1)])
def test_cost_complexity(alpha, leaves):
    """The pure tree saves 14 x 0.9403 bits with four more leaves: 3.291 each."""
    assert sample_run("weather", prune="cost_complexity", alpha=alpha).model.tree.n_leaves == leaves


def test_sums_and_ties_are_written_out():
    fit = sample_run("weather").fit
    root = explain_node(fit, fit.model, 0)
    assert [formula.text for formula in score_formulas(root, 0, root.branches(0))] == [
        "gain = 0.9403 − (5/14 × 0.9710 + 4/14 × 0.0000 + 5/14 × 0.9710) = 0.2467",
        "split information = − 5/14 log₂(5/14) − 4/14 log₂(4/14) − 5/14 log₂(5/14) = 1.5774",
        "gain ratio = 0.2467 / 1.5774 = 0.1564",
    ]
    fit = sample_run("watermelon").fit
    assert "0.4581. It ties with “脐部”, “触感”" in str(split_reason(explain_node(fit, fit.model, 1)))
    solution = solution_markdown(fit)
    assert solution.count("\n### ") == 14
    assert "| `纹理` | 0.3806 | 1.4466 | 0.2631 | best |" in solution


def test_growth_one_split_at_a_time():
    grown = sample_run("weather").fit.grown.tree
    order = split_order(grown)
    assert [tree_before_splits(grown, order[made:]).n_leaves for made in range(4)] == [1, 3, 4, 5]


def test_forced_choices_and_one_that_no_longer_applies():
    forced = [{"path": [["outlook", "= sunny"]], "column": "temperature", "threshold": 77}]
    forced.append({"path": [["outlook", "= rainy"]]})
    printed = text_of(sample_run("weather-numeric", forced=forced))
    assert "|   temperature > 77: no (2)" in printed
    assert "outlook = rainy: yes (5/2)" in printed
    lost = sample_run("weather-numeric", forced=[{"column": "windy"}, *forced]).warnings
    assert "The forced leaf at outlook = rainy no longer applies. The tree no longer has that node." in map(
        str, lost
    )


@pytest.mark.parametrize("written", ["<= 82.5", "<= 82.50", "<=8.25e1", "≤ 82.5"])
def test_a_forced_path_goes_by_value(written):
    forced = [{"column": "humidity", "threshold": 82.5}, {"path": [["humidity", written]]}]
    assert "humidity <= 82.5: yes (7/1)" in text_of(sample_run("weather-numeric", forced=forced))


def test_a_forced_path_through_a_bin_goes_by_value():
    forced = [{"column": "humidity"}, {"path": [["humidity", "= (-inf, 80.0]"]]}]
    result = trained(
        DATA / "weather-numeric.csv", columns={"humidity": {"edges": [80]}}, tree={"forced": forced}
    )
    assert "humidity = (-inf, 80]: yes (7/1)" in text_of(result)
