"""CHAID: its trees, its tests under weights, and its working. See also benchmarks/chaid.py."""

import math

import numpy as np
import pandas as pd
import pytest
import slow_chaid
from helpers import predicted, sample_run, trained
from public import DATA, reloaded, shared
from scipy import stats

from gainly.core import GainlyError, Recipe, TreeRegressor, train
from gainly.core.cli.main import main
from gainly.core.evaluation.run import run
from gainly.core.explain.working.node import explain_node
from gainly.core.explain.working.node_figures import facts_at
from gainly.core.explain.working.reasons import leaf_reason
from gainly.core.export.latex import solution_latex
from gainly.core.export.markdown import solution_markdown
from gainly.core.export.pictures import PictureOptions
from gainly.core.kernels.chaid.p_values import log_p_of_chi_square, log_p_of_f
from gainly.core.learners.chaid.small_tables import smaller_sizes_advice
from gainly.core.learners.chaid.suggesting import merged_groups
from gainly.core.values.numbers import from_logarithm
from gainly.core.workbench.classroom.lessons import step_setup

SMALL = {"algorithm": "chaid", "min_leaf": 25, "min_split": 50}


def survey(seed, n=600):
    """A number `y` that depends on a region and on an age, both of which are sometimes missing."""
    random = np.random.default_rng(seed)
    region = random.choice(list("abcde"), n)
    age = random.normal(45, 15, n).round()
    y = np.isin(region, ["a", "d"]) + (age > 50) * 0.8 + random.normal(0, 1, n)
    table = pd.DataFrame({"region": region, "age": age, "noise": random.integers(4, size=n) / 1, "y": y})
    table.loc[random.random(n) < 0.1, "age"] = np.nan
    table.loc[random.random(n) < 0.1, "region"] = None
    return table


def in_classes(table):
    return table.assign(y=pd.cut(table["y"], [-np.inf, 0.3, 1.2, np.inf], labels=["low", "mid", "high"]))


def chaid_run(table, tree=SMALL, **recipe):
    return trained(table.to_csv(index=False), algorithm="chaid", tree=tree, **recipe)


def working(result, part, node=0):
    return list(explain_node(result.fit, result.model, node).own_working(part))


def test_the_p_values_are_scipys_and_never_underflow():
    for freedom in (1, 2, 3, 10, 171):
        for statistic in (1e-6, 0.3, 2.5, 9.0, 160.0, 900.0):
            assert log_p_of_chi_square(statistic, freedom) == pytest.approx(
                stats.chi2.logsf(statistic, freedom), 1e-9
            )
            for within in (1, 7.5, 200):
                expected = stats.f.logsf(statistic, freedom, within)
                assert log_p_of_f(statistic, freedom, within) == pytest.approx(expected, 1e-9, 1e-12)
    assert log_p_of_chi_square(100_000.0, 2) == pytest.approx(-50_000)  # With 2 degrees, p is exp(-x / 2).
    assert log_p_of_f(1e4, 2, 1e5) == pytest.approx(-5e4 * math.log1p(0.2))
    logarithms = (math.log(0.04999), math.log(9.99e-8), -50_000, math.log(20))
    assert list(map(from_logarithm, logarithms)) == ["0.05", "1.0e-7", "1.9e-21715", "20"]


@pytest.mark.parametrize("seed", range(4))
def test_the_rows_are_parted_as_by_a_slow_and_obvious_chaid(seed):
    table = survey(seed) if seed % 2 else in_classes(survey(seed))
    task = "regression" if seed % 2 else "classification"
    model = train(table, Recipe(target="y", task=task, tree=SMALL | {"max_depth": 2}))
    y = table["y"].to_numpy() if seed % 2 else pd.factorize(table["y"])[0]
    expected = slow_chaid.leaves(table.drop(columns="y"), y, max_depth=2, min_leaf=25)
    assert expected.max() >= 3
    assert pd.factorize(reloaded(model).apply(table))[0].tolist() == expected.tolist()


def test_the_credit_tree_of_the_spss_manual():
    sizes = {"min_split": 400, "min_leaf": 200}
    result = trained(
        shared("labelled/tree_credit.sav"), algorithm="chaid", tree=sizes, target="Valoración_credito"
    )
    tree = result.model.tree
    assert sorted(tree.weight[tree.branches == 0]) == [261, 322, 390, 455, 483, 553]
    assert round(result.train.accuracy, 3) == 0.795
    assert {
        facts_at(result.model, ["test"], result.fit, node)[0] for node in np.flatnonzero(tree.branches)
    } == {
        "χ² = 662.457, df = 2",
        "χ² = 193.113, df = 1",
        "χ² = 95.299, df = 1",
        "χ² = 38.587, df = 1",
    }
    assert tree.thresholds_at(tree.branches > 0).round(2).tolist() == [28.08]


def noise(random, design):
    """A column that tells nothing of `y`, in a sample with uneven weights or repeated subjects."""
    n = 600
    subject = np.arange(n) // 10
    if design == "subjects":
        x = random.integers(3, size=60)[subject]
        y = random.random(n) < random.beta(1, 1, 60)[subject]
    else:
        x = random.integers(3, size=n)
        y = random.random(n) < 0.3
    weights = 1000 * random.lognormal(0, 1, n)
    if design == "heavy cases":
        y = random.random(n) < 0.1
        weights = np.where(y, 8.0, 1.0)
    outcome = random.normal(0, 1, n) * np.sqrt(weights) if design == "numbers" else np.where(y, "yes", "no")
    table = pd.DataFrame({"x": np.array(list("abc"))[x], "y": outcome})
    if design == "subjects":
        return table.assign(subject=subject), {"evaluate": {"group_by": "subject"}}
    return table.assign(w=weights), {
        "weight": "w",
        "task": "regression" if design == "numbers" else "classification",
    }


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("design", ["uneven", "heavy cases", "numbers", "subjects"])
def test_the_design_of_a_survey_does_not_make_noise_significant(design):
    random = np.random.default_rng(0)
    n_split = 0
    for _ in range(150):
        table, keys = noise(random, design)
        n_split += train(table, Recipe(target="y", tree=SMALL, **keys))._fitted.tree.n_leaves > 1
    assert n_split <= 12  # At a true 5%, more than this has a chance of 4%.


def test_a_true_difference_is_still_found_under_weights_whatever_their_scale():
    table = in_classes(survey(0, 2000)).assign(w=np.random.default_rng(0).lognormal(0, 0.7, 2000))
    first, second = (
        chaid_run(table.assign(w=table["w"] * scale), target="y", weight="w") for scale in (1, 5000)
    )
    assert {feature.name for feature in first.model.tested_features} >= {"region", "age"}
    assert working(first, "tests")[0].astype(str).equals(working(second, "tests")[0].astype(str))


def test_counts_are_as_many_rows_and_class_weights_change_no_test():
    table = in_classes(survey(2, 200)).assign(n=[1, 2, 5, 4] * 50)
    repeated = chaid_run(table.loc[table.index.repeat(table["n"])].drop(columns="n"))
    counted = chaid_run(table, target="y", weight="n", weights_are_counts=True, class_weights={"high": 9})
    assert repeated.model.tree.n_leaves > 3
    assert counted.model.unweighted_statistics == pytest.approx(repeated.model.tree.statistics)
    for part in ("tests", "counts"):
        assert working(counted, part)[0].astype(str).equals(working(repeated, part)[0].astype(str))


def test_the_table_of_counts_adds_up_to_the_statistic():
    result = sample_run("election")
    counts, sentence = working(result, "counts")
    observed = counts["observed"].astype(int).to_numpy().reshape(4, 2)
    expected = stats.chi2_contingency(observed)
    assert counts["expected"].astype(float).tolist() == pytest.approx(
        expected.expected_freq.ravel(), abs=0.005
    )
    assert f"χ² = {expected.statistic:.3f}" in str(sentence)


def test_the_table_of_means_gives_f():
    result = chaid_run(survey(1), task="regression")
    means, sentence = working(result, "counts")
    between, within = (means[key].astype(float).sum() for key in ("squares between", "squares within"))
    f = between / (len(means) - 1) / (within / (600 - len(means)))
    assert float(str(sentence).removesuffix(".").split()[-1]) == pytest.approx(f, 1e-3)
    assert TreeRegressor(**SMALL).fit(
        survey(1).drop(columns="y"), survey(1)["y"]
    ).model_._fitted.tree.n_leaves == (result.model.tree.n_leaves)


def test_the_lessons_claims_hold():
    first, _, last = (run(step_setup("chaid", number)) for number in range(3))
    tests = working(first, "tests")[0]
    assert tests["column"][0] == "politics"
    assert str(tests["groups"][0]) == (
        "extremely liberal – slightly liberal; moderate; slightly conservative; "
        "conservative or extremely conservative"
    )
    assert "only one of its groups is left" in str(leaf_reason(first.model, 2))
    moderates = last.model.node_at((("politics", "= moderate"),))
    assert last.model.split(moderates).feature.name == "income"
    at_root, below = (
        working(last, "tests", node)[0].set_index("column")["groups"] for node in (0, moderates)
    )
    assert str(at_root["income"]) != str(below["income"])


def test_a_value_that_a_node_never_saw_takes_the_largest_branch():
    rows = [("a", "yes")] * 60 + [("b", "no")] * 90 + [("", "maybe")] * 120 + [("c", "yes")] * 10
    result = chaid_run(pd.DataFrame(rows, columns=["x", "y"]))
    labels, (warning,) = predicted(result, "x,z\nnew,1\n,1\nc,1\n")
    assert labels == ["no", "maybe", "yes"]
    assert "took the branch for other values" in warning


def test_a_small_table_is_offered_smaller_sizes():
    table = in_classes(survey(3, 600)).head(90).assign(y=lambda rows: rows["region"].isin(["a", "d"]))
    stopped = chaid_run(table, tree={})
    advice = smaller_sizes_advice(stopped.fit)
    assert stopped.model.tree.n_leaves == 1
    assert advice.message in stopped.messages
    grown = chaid_run(table, tree={key: value for (_, key), value in advice.changes.items()})
    assert grown.train.accuracy == 1
    assert smaller_sizes_advice(grown.fit) is None


def test_a_column_of_too_many_values_is_passed_over_and_named():
    result = chaid_run(in_classes(survey(0, 1200)).assign(code=[f"c{i}" for i in range(1200)]), target="y")
    assert "CHAID passes over “code”" in str(working(result, "tests")[-1])


def test_suggested_groups_are_the_true_ones_under_any_algorithm():
    table = in_classes(survey(0, 3000))
    result = trained(
        table.to_csv(index=False), algorithm="c45", columns={"region": {"groups": {"x": ["a", "b"]}}}
    )
    groups = merged_groups(result.fit, result.table, "region")
    assert sorted(map(sorted, groups.values())) == [["a", "d"], ["b", "c", "e"]]


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_split_by_hand_shows_the_test_of_its_own_branches(task):
    table = survey(0) if task == "regression" else in_classes(survey(0))
    forced = [{"column": "age", "edges": [30, 30.5, 60], "missing": 4}]
    result = chaid_run(table, SMALL | {"forced": forced}, task=task)
    branches = np.searchsorted([30, 60, 999], table["age"])
    if task == "regression":
        expected = stats.f_oneway(*(part for _, part in table["y"].groupby(branches)))
    else:
        expected = stats.chi2_contingency(pd.crosstab(branches, table["y"]))
    verdict = str(explain_node(result.fit, result.model, 0).own_verdict())
    assert f"= {expected.statistic:.3f}, df" in verdict
    assert f"p = {from_logarithm(math.log(expected.pvalue))}, which is not adjusted" in verdict
    counts, method = working(result, "counts")
    assert str(counts["group"].iloc[0]) == "up to 30"
    assert f"{expected.statistic:.3f}" in str(method)


def test_the_command_puts_the_tests_in_the_solutions_picture(tmp_path):
    main(
        [
            "train",
            str(DATA / "election.csv"),
            "--algorithm=chaid",
            "--show=test",
            f"--solution={tmp_path}/s.tex",
        ],
        standalone_mode=False,
    )
    assert "adjusted p" in (tmp_path / "s.tex").read_text("utf-8").partition(r"\begin{forest}")[2]


def test_the_worked_solution_keeps_users_text_as_text():
    table = in_classes(survey(0)).replace({"region": {"a": "*a|b*"}})
    fit = chaid_run(table).fit
    lines = [line for line in solution_markdown(fit).splitlines() if line.startswith("|") and "*a" in line]
    assert lines
    assert all("*a\\|b*" in line and line.count("`") >= 2 for line in lines)
    assert "χ" not in solution_latex(fit, PictureOptions(show=["test"], fit=fit))
    with pytest.raises(GainlyError, match="Only a CHAID tree"):
        PictureOptions(show=["test"])
