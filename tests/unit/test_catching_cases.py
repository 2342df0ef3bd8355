"""`sensitivity`: a rule that catches a share of one class on unseen rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import report_page, trained
from patients import catching, patients
from public import gainly, summary

from gainly.core import Model, Recipe, TreeClassifier, train
from gainly.core.evaluation.assessing.yardsticks import both_yardsticks
from gainly.core.evaluation.comparing import Pin, scoreboard, verdict
from gainly.core.evaluation.diagnostic_table import diagnostic_table
from gainly.core.evaluation.monitoring import monitor
from gainly.core.evaluation.trade_off import trade_off
from gainly.core.explain import monitoring
from gainly.core.explain.decision_path import decision_path
from gainly.core.explain.flagging import reasons_to_flag, rule_in_words
from gainly.core.learners.hand_pruning import removable_splits
from gainly.core.learners.screening.notes import expected_figures
from gainly.core.preparing.binning import bin_labels
from gainly.core.reading.source import Source
from gainly.core.recipe.conditions import Interval, OrMissing, members_of
from gainly.core.render.matrix import drawn_matrix
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import silently
from gainly.core.workbench.edits.testing import choosing_test_method

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
COMPACT = {"algorithm": "compact", "max_leaves": 6}
CART = {"algorithm": "cart", "prune": "none", "min_leaf": 8}
EVERYONE = patients(20_000, seed=999)


def rates(model, table=EVERYONE):
    """The sensitivity and the specificity."""
    is_flagged = model.predict(table) == "CAD"
    is_case = table.diagnosis == "CAD"
    return is_flagged[is_case].mean(), (~is_flagged[~is_case]).mean()


def run_on(table, tree=COMPACT, **keys):
    return trained(
        table.to_csv(index=False), tree=tree, **catching(**{"evaluate": {"method": "holdout"}, **keys})
    )


@pytest.mark.parametrize("tree", [COMPACT, CART], ids=["compact", "cart"])
def test_the_promise_holds_on_unseen_rows_where_the_training_rows_flatter(tree):
    unseen, seen = [], []
    for seed in range(12):
        table = patients(400, seed)
        model = train(table, Recipe(**catching(0.85, tree=tree)))
        unseen.append(rates(model))
        seen.append(rates(model, table)[0])
    sensitivity, specificity = np.mean(unseen, axis=0)
    assert 0.84 < sensitivity < 0.92
    assert min(seen) >= 0.85 and np.mean(seen) > sensitivity + 0.02
    assert specificity > (0.5 if tree is COMPACT else 0.3)


@pytest.mark.long
def test_the_promise_holds_when_each_patient_has_several_equal_rows():
    sensitivities = []
    for seed in range(16):
        table = patients(250, seed).reset_index(names="patient").loc[np.repeat(np.arange(250), 4)]
        recipe = Recipe(**catching(0.85, tree=COMPACT, evaluate={"group_by": "patient"}))
        sensitivities.append(rates(train(table, recipe))[0])
    assert np.mean(sensitivities) > 0.83


def test_the_search_clears_more_than_a_threshold_on_the_tree_that_predicts_best():
    table = patients(1500)
    shaped = rates(train(table, Recipe(**catching(0.95, tree=COMPACT))))
    usual = train(table, Recipe(target="diagnosis", tree=COMPACT))
    least = usual.predict_proba(table[table.diagnosis == "CAD"])["CAD"].quantile(0.05, "lower")
    by_threshold = rates(
        train(table, Recipe(target="diagnosis", tree=COMPACT, threshold={"class": "CAD", "at": least}))
    )
    assert shaped[0] > 0.93 and shaped[1] > by_threshold[1] + 0.1


def test_the_test_rows_play_no_part():
    table = patients(600)
    evaluate = {"method": "first_rows", "rows": 400}
    other_labels = table.assign(diagnosis=np.r_[table.diagnosis[:400], table.diagnosis[:399:-1]])
    first, second = (
        train(one, Recipe(**catching(tree=COMPACT, evaluate=evaluate)), hold_out=True)
        for one in (table, other_labels)
    )
    assert first.rules() == second.rules()


def test_a_clean_table_gets_its_true_rule_even_at_100_percent():
    table = patients(600)
    table["diagnosis"] = np.where(
        (table.age > 60) | ((table.pain == "typical") & (table.sex == "male")), "CAD", "no"
    )
    model = train(table, Recipe(**catching(1, tree=COMPACT)))
    assert rates(model, table) == (1, 1)
    assert sorted(map(sorted, reasons_to_flag(model._fitted))) == [["age"], ["pain", "sex"]]


def test_a_tree_that_can_only_flag_everyone_says_so():
    result = run_on(patients(400), {"algorithm": "id3"}, share=0.95)
    assert (result.test.predicted == result.model.positive).all()
    assert [str(message) for message in result.messages][:2] == [
        "As far as the training rows show, this tree can catch 95% of “CAD” only by flagging everyone, "
        "so it clears nobody.",
        "ID3 grows its usual tree, and the sensitivity only chooses which leaves flag. "
        "Compact also chooses the splits for it.",
    ]
    assert str(rule_in_words(result.model)) == "The rule flags everyone."


def meets(cells, condition):
    is_met = cells.isna() if isinstance(condition, OrMissing) else pd.Series(False, cells.index)
    for member in members_of(condition):
        is_met |= (
            cells.between(member.low, member.high, "right")
            if isinstance(member, Interval)
            else cells == member.value
        )
    return is_met


@pytest.mark.parametrize(
    ("tree", "gaps"), [(COMPACT, 0.1), (CART, 0), ({"algorithm": "c45", "prune": "none", "min_leaf": 15}, 0)]
)
def test_the_short_rule_flags_just_the_rows_that_the_tree_flags(tree, gaps):
    for seed in range(3):
        model = train(patients(500, seed, gaps=gaps), Recipe(**catching(0.7, tree=tree)))
        rows = patients(3000, 50, gaps=gaps)
        reasons = reasons_to_flag(model._fitted)
        by_rule = np.any(
            [np.all([meets(rows[name], one) for name, one in reason.items()], axis=0) for reason in reasons],
            axis=0,
        )
        assert 0 < by_rule.mean() < 1
        assert np.array_equal(by_rule, model.predict(rows) == "CAD")


def test_a_saved_rule_and_its_program_flag_the_same_rows_among_three_classes(tmp_path):
    table = patients(600, gaps=0.1)
    table["diagnosis"] = table.diagnosis.mask((table.diagnosis == "healthy") & (table.sex == "male"), "other")
    for tree in (COMPACT, {"algorithm": "c45", "min_leaf": 10}):
        model = train(table, Recipe(**catching(0.8, tree=tree, class_weights="balanced")))
        model.save(tmp_path / "rule.json")
        predicted = model.predict(table).tolist()
        assert set(predicted) == {"CAD", "healthy", "other"} and rates(model, table)[0] >= 0.8
        assert Model.load(tmp_path / "rule.json").predict(table).tolist() == predicted
        assert pickle.loads(pickle.dumps(model)).predict(table).tolist() == predicted
        program = {}
        exec(model.export("python"), program)
        assert [
            program["predict"](row) for row in table.astype(object).fillna("").astype(str).to_dict("records")
        ] == predicted


def test_weights_decide_which_cases_count():
    table = patients(800).assign(w=lambda rows: np.where(rows.age < 45, 8.0, 1.0))
    model = train(table, Recipe(**catching(0.9, tree=COMPACT, weight="w")))
    cases = EVERYONE[EVERYONE.diagnosis == "CAD"]
    assert np.average(model.predict(cases) == "CAD", weights=np.where(cases.age < 45, 8, 1)) > 0.85


def test_forced_splits_and_trends_are_kept():
    table = patients(500)
    forced = train(table, Recipe(**catching(tree=COMPACT | {"forced": [{"path": [], "column": "sex"}]})))
    assert forced._fitted.split(0).feature.name == "sex" and rates(forced, table)[0] >= 0.9
    with pytest.warns(UserWarning, match="With a trend, the tree is grown as usual"):
        rising = train(table, Recipe(**catching(tree=COMPACT, columns={"age": {"trend": "rises"}})))
    assert rates(rising, table)[0] >= 0.9


def test_pruning_by_hand_chooses_the_verdicts_again():
    table = patients(900)
    whole = run_on(table).model
    sizes = []
    for node in np.flatnonzero(whole.tree.branches).tolist():
        pruned = run_on(table, COMPACT | {"forced": [{"path": whole.path_to(node), "pruned": True}]})
        sizes.append(pruned.model.tree.n_leaves)
        is_refused = "flags everyone" in "".join(map(str, pruned.fit.warnings))
        assert (sizes[-1] == whole.tree.n_leaves) == is_refused
        assert diagnostic_table(pruned.train).sensitivity.value >= 0.9
        assert diagnostic_table(pruned.train).specificity.value > 0
    assert min(sizes) < whole.tree.n_leaves == sizes[0]


def test_each_bar_of_the_trade_off_is_the_rule_that_choosing_it_gives():
    table = patients(400)
    levels = dict(trade_off(run_on(table, CART), StageCache(10**8), silently))
    assert levels[0.7] < levels[0.99]
    assert levels[0.8] == 1 - expected_figures(run_on(table, CART, share=0.8).fit).specificity


def test_yardsticks_pins_and_the_report_follow_the_rule():
    table = patients(900)
    result = run_on(table)
    own = diagnostic_table(result.test).sensitivity.value
    for yardstick in both_yardsticks(result).values():
        assert diagnostic_table(yardstick.scored(result)).sensitivity.value == pytest.approx(own, abs=0.012)
    pins = [Pin.of("90", result), Pin.of("60", run_on(table, share=0.6))]
    assert scoreboard(pins, result.recipe)["test sensitivity"][0] == pytest.approx(own)
    words = str(verdict(*pins))
    assert "Sensitivity: “90” is better" in words and "Specificity: “60” is better" in words
    report = report_page(result)
    assert all(
        text in report
        for text in ("A rule to catch “CAD”", "The rule flags a row if", "Negative likelihood ratio")
    )
    assert "healthy (AUC" not in report


def test_the_estimator_and_the_command_take_it(tmp_path):
    table = patients(400)
    is_case = (table.diagnosis == "CAD").astype(int)
    estimator = TreeClassifier("compact", sensitivity={"class": 1, "at_least": 0.9}).fit(
        table.iloc[:, :-1], is_case
    )
    assert estimator.predict(table.iloc[:, :-1])[is_case == 1].mean() >= 0.9
    table.to_csv(tmp_path / "t.csv", index=False)
    Recipe(**catching(tree=COMPACT)).save(tmp_path / "r.json")
    arguments = tmp_path / "t.csv", "--recipe", tmp_path / "r.json"
    assert list(summary(*arguments)["test"]["diagnostic"]) == ["sensitivity", "specificity", "ppv", "npv"]
    assert "Flag a row if " in gainly("train", *arguments, "--save", tmp_path / "m.json").stdout
    picture = gainly("export", tmp_path / "m.json", "--to", "svg", "--merge-leaves").stdout
    assert "flagged as “CAD”" in picture and ">cleared<" in picture


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (catching(threshold={"class": "CAD", "at": 0.2}), "sensitivity or threshold, not both"),
        (catching(0), "at_least"),
        (catching(95), "at_least"),
        (catching() | {"sensitivity": {"class": "cad", "at_least": 0.9}}, "names the class “cad”"),
        (catching(task="regression") | {"target": "age"}, "sensitivity cannot be set"),
    ],
)
def test_a_wish_that_makes_no_sense_is_refused(keys, cause):
    with pytest.raises(GainlyError, match=cause):
        train(patients(100), Recipe(**keys))


@pytest.mark.parametrize("n_cases", [1, 2, 5])
def test_a_handful_of_cases_gives_a_rule_and_a_warning(n_cases):
    table = (
        patients(60)
        .sort_values("age", ascending=False)
        .assign(diagnosis=["CAD"] * n_cases + ["no"] * (60 - n_cases))
    )
    result = run_on(table, evaluate={"method": "cross_validation", "folds": 3})
    assert diagnostic_table(result.train).sensitivity.value == 1
    assert any("far short" in str(note) or "flagging everyone" in str(note) for note in result.messages)


def test_the_words_say_where_new_values_go_and_for_which_rows_they_do_not_hold():
    lines = "".join(
        f"{pain},{state}\n" * count for pain, state, count in [("severe", "CAD", 90), ("mild", "no", 30)]
    )
    result = trained("pain,diagnosis\n" + lines, tree={"algorithm": "cart"}, **catching())
    assert str(rule_in_words(result.model)) == (
        "Flag a row if pain is severe or a new value. Clear the rest. "
        "These words hold only for rows that have a value for “pain”."
    )
    with_gaps = trained("pain,diagnosis\n" + lines + "?,CAD\n" * 20, tree=COMPACT, **catching())
    assert (
        str(rule_in_words(with_gaps.model))
        == "Flag a row if pain is missing or severe or a new value. Clear the rest."
    )


def test_monitoring_says_when_a_rule_catches_too_few():
    model = run_on(patients(900), share=0.95).model

    def lead(table):
        monitored = monitor(model, Source("new.csv", table.to_csv(index=False).encode()), None, NO_CACHE)
        return str(monitoring.verdict(monitored, monitoring.leaves_table(monitored)).lead)

    assert "fewer cases" not in lead(patients(500, 1))
    assert "fewer cases" in lead(patients(1500, 1, odd_hospital="Porto"))


def test_a_large_table_is_searched_on_a_sample_and_still_just_reaches_the_share():
    table = patients(70_000)
    model = train(table, Recipe(**catching(0.95, tree=COMPACT)))
    sensitivity, specificity = rates(model, table)
    assert 0.95 <= sensitivity < 0.96 and specificity > 0.4


@pytest.mark.parametrize("position", [0, 1, 2])
def test_every_fold_catches_its_own_bin_of_a_number(position):
    table = patients(600).assign(diagnosis=lambda rows: rows.age + 15 * rows.noise).drop(columns="noise")
    text = table.to_csv(index=False)
    keys = {"columns": {"diagnosis": {"bins": {"method": "equal_frequency", "count": 3}}}, "tree": CART}
    edges = trained(text, **keys).model.target.edges
    wanted = {"class": bin_labels(edges)[position], "at_least": 0.8}
    result = trained(text, **keys, sensitivity=wanted, evaluate={"method": "cross_validation", "folds": 5})
    assert all(fold.model.caught_class is not None for fold in result.test.folds)
    assert diagnostic_table(result.test).sensitivity.value > 0.75


def voters(seed):
    """Half of the green voters are under 30. Nothing tells the others apart."""
    random = np.random.default_rng(seed)
    n = 2000
    table = pd.DataFrame({"age": random.integers(16, 90, n), "income": random.lognormal(10, 0.5, n).round()})
    table["region"] = random.choice(list("NESW"), n)
    table["party"] = random.choice(["red", "blue", "green"], n, p=[0.5, 0.4, 0.1])
    table.loc[(table["age"] < 30) & (random.random(n) < 0.4), "party"] = "green"
    return table


def catching_green(seed, **keys):
    tree = {"algorithm": "compact", "objective": "overall", "simplest": True}
    wanted = {"class": "green", "at_least": 0.7}
    return trained(voters(seed).to_csv(index=False), tree=tree, target="party", sensitivity=wanted, **keys)


@pytest.mark.parametrize("seed", range(3))
def test_the_simplest_rule_still_uses_the_misses_that_it_may_make(seed):
    result = catching_green(seed)
    assert expected_figures(result.fit).specificity > 0.3  # One cut of the age gives about 0.48.
    assert removable_splits(result.fit, [0]) == []  # Without its root, the rule would flag everyone.


def test_a_rule_among_three_classes_with_a_filter_and_few_groups():
    result = catching_green(0, rows={"keep": [["age", ">= 18"]]}, evaluate={"group_by": "region"})
    blue, _, red = drawn_matrix(result.train).rows
    assert [cell.is_hit for cell in blue] == [cell.is_hit for cell in red] == [True, False, True]
    assert "this is not one" in str(decision_path(result.model, {"age": "7", "income": "1"}).reason)
    assert "this is not one" not in str(decision_path(result.model, {"age": "27", "income": "1"}).reason)
    assert choosing_test_method(result, "cross_validation")["evaluate", "folds"] == 4


def test_no_reason_to_flag_lies_within_another():
    table = pd.DataFrame({"x": np.repeat(np.arange(10), 20), "z": np.tile([0, 1], 100)})
    table["y"] = np.where((table["x"] > 4) | ((table["x"] > 2) & (table["z"] > 0)), "ill", "well")
    forced = [{"column": "x", "threshold": 7.5}, {"path": [["x", "<= 7.5"]], "column": "x", "threshold": 4.5}]
    wanted = {"class": "ill", "at_least": 0.9}
    model = trained(
        table.to_csv(index=False), algorithm="cart", tree={"forced": forced}, sensitivity=wanted
    ).model
    assert [reason["x"].low for reason in reasons_to_flag(model)] == [4.5, 2.5]
