"""Trust says only what is true, also where pruning, forced splits, trends and refits meet."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from public import gainly
from tabs import CACHE

from gainly.core import Recipe
from gainly.core.evaluation import studies
from gainly.core.evaluation.assessing.gap import missed_column
from gainly.core.evaluation.assessing.split_tests import (
    prunable_splits,
    pruning_at,
    split_tests,
    splits_under,
)
from gainly.core.evaluation.assessing.stability import stability
from gainly.core.evaluation.assessing.yardsticks import Yardstick, both_yardsticks
from gainly.core.evaluation.comparing import Pin, verdict, verdicts
from gainly.core.evaluation.run import Setup, refitted, run
from gainly.core.evaluation.trials import Workers
from gainly.core.explain.segments import segments
from gainly.core.explain.trust.splits import about_splits
from gainly.core.explain.trust.stability import about_stability
from gainly.core.explain.trust.trends import about_trends
from gainly.core.explain.trust.yardsticks import about_yardsticks
from gainly.core.explain.two_trees import about_two_trees
from gainly.core.explain.unused_settings import unused_setting_notes
from gainly.core.export.text import rules_text
from gainly.core.learners.trends.directions import directions
from gainly.core.models.predicting import predict, typed_table_for
from gainly.core.reading.source import Source
from gainly.core.recipe.hand_choices import about_hand_choices
from gainly.core.recipe.schema import changed
from gainly.core.support.progress import silently
from gainly.core.workbench.retraining import retrained
from gainly.core.workbench.studies import FinishedStudy

CART = {"algorithm": "cart", "cp": 0.002}
TREES = [
    CART,
    {"algorithm": "c45"},
    {"algorithm": "c45-textbook", "max_depth": 4},
    {"algorithm": "compact", "max_leaves": 16},
]


def churn(seed, n=700, by="a", numbers=False):
    """The column `by` tells much, `b` a little, and the others nothing. Some values of `c` are missing."""
    random = np.random.RandomState(seed)
    table = pd.DataFrame(random.normal(size=(n, 4)).round(1), columns=["a", "b", "c", "d"])
    risk = 1.5 * table[by] + 0.6 * table["b"] + random.normal(size=n)
    table.loc[random.rand(n) < 0.1, "c"] = np.nan
    town = random.choice([*"pqr"], n)
    return table.assign(town=town, y=risk if numbers else np.where(risk > 0, "yes", "no"))


def file_of(table):
    return Source("churn.csv", table.to_csv(index=False).encode())


def trained(table, **keys):
    return run(Setup(file_of(table), Recipe(target="y", **keys)), CACHE)


def after(result, changes):
    return run(replace(result.setup, recipe=changed(result.recipe, changes)), CACHE)


def pruned(result):
    return after(result, pruning_at(result.model, prunable_splits(result, split_tests(result))))


def splits_by_path(model):
    nodes = np.flatnonzero(model.tree.branches).tolist()
    return {model.path_to(node): model.split(node).as_dict() for node in nodes}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("tree", TREES)
def test_pruning_removes_just_the_splits_that_it_counts(tree, seed):
    before = trained(churn(seed), tree=tree)
    tests = split_tests(before)
    counted = splits_under(before.model.tree, prunable_splits(before, tests))
    kept = splits_by_path(before.model)
    for node in counted:
        assert not tests.by_node[node].holds
        del kept[before.model.path_to(node)]
    result = pruned(before)
    assert splits_by_path(result.model) == kept
    assert unused_setting_notes(result.fit) == unused_setting_notes(before.fit)
    assert counted or tree["algorithm"] == "compact"
    assert result.is_tuned_on_test == bool(counted)


@pytest.mark.parametrize("seed", range(6))
def test_pruning_keeps_a_trend_and_a_forced_split(seed):
    tree = CART | {"forced": [{"column": "d", "threshold": 0}]}
    result = pruned(trained(churn(seed), tree=tree, positive="yes", columns={"b": {"trend": "rises"}}))
    assert (result.model.split(0).feature.name, result.fit.lost) == ("d", ())
    assert not moves(result.model, churn(50), "b")[1]


def test_a_refit_does_not_inherit_the_pruning_and_says_so():
    before = trained(churn(0), tree={"algorithm": "compact", "max_leaves": 12, "objective": "errors"})
    result = pruned(before)
    assert result.model.tree.n_leaves < before.model.tree.n_leaves
    stable = [stability(each, Workers()) for each in (before, result)]
    assert stable[0].columns == stable[1].columns
    assert "was not repeated" in str(about_stability(stable[1]))
    assert rules_text(refitted(result).model) == rules_text(refitted(before).model)
    sweeps = [studies.sweep(each, "max_leaves", [2, 4], 2, Workers()) for each in (before, result)]
    assert sweeps[0].points.equals(sweeps[1].points)
    new = retrained(result.model, result.recipe, file_of(churn(1, by="d")), CACHE, silently).model
    assert "from the first question on: the old one begins with “a”" in str(
        about_two_trees(result.model, new)
    )


def test_a_pin_and_the_notice_of_choices_tell_the_truth_about_a_pruning():
    before = trained(churn(0), tree=CART)
    result = pruned(before)
    said = verdicts([Pin.of("whole", before), Pin.of("pruned", result)], result.recipe)
    assert "helped to prune “pruned”" in str(said[-1])
    other = after(result, {("drop",): ["a"]})
    notice = str(about_hand_choices(other.recipe.tree, other.fit.lost_choices))
    assert ("You pruned" in notice, "no longer appl" in notice, other.is_tuned_on_test) == (
        False,
        True,
        False,
    )
    assert pruned(other).fit.lost == ()


def test_whatever_refits_a_forced_tree_says_what_it_held_fixed():
    forced = [{"column": "town"}]
    folds = {"method": "cross_validation", "folds": 2}
    result = trained(churn(0), tree={"algorithm": "id3", "max_depth": 2, "forced": forced}, evaluate=folds)
    sizes = FinishedStudy("sweep", studies.sweep(result, "max_leaves", [2], 2, Workers()), result.setup)
    about_resampling = str(about_stability(stability(result, Workers())))
    for said in (" ".join(map(str, result.warnings)), about_resampling, str(sizes.description(result.setup))):
        assert "The 1 forced split stayed fixed" in said
    assert "of those trees begin" not in about_resampling
    assert re.match(r"3 leaves .*\(the fewest that the forced splits allow\)", str(sizes.point_words(0)))


def test_cross_validation_does_not_count_unjudged_splits_as_failures():
    result = trained(churn(0), tree=CART, evaluate={"method": "cross_validation", "folds": 2})
    tests = split_tests(result)
    n_judged = sum(test.holds is not None for test in tests.by_node.values())
    assert f"tested {n_judged} of the {len(tests.by_node)}." in str(about_splits(tests))
    assert prunable_splits(result, tests) == []
    unjudged = tests._replace(
        by_node={node: test._replace(holds=None) for node, test in tests.by_node.items()}
    )
    assert "None of its splits has been judged" in str(about_splits(unjudged))


def moves(model, rows, name):
    """Whether any row's probability rises, and whether any falls, found by trying many values of a column."""
    values = np.arange(-3.975, 4, 0.05)
    moved = pd.concat([rows.assign(**{name: value}) for value in values], ignore_index=True)
    shares = predict(model, typed_table_for(model, moved, model.features), shares=True).routes.shares
    steps = np.diff(shares[:, model.positive].reshape(len(values), -1), axis=0)
    return bool(steps.max() > 1e-9), bool(steps.min() < -1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("algorithm", ["id3", "c45", "c45-textbook", "cart"])
def test_directions_agree_with_moving_rows(algorithm, seed):
    table = churn(seed, 400)[["a", "b", "town", "y"]]
    columns = {"b": {"edges": [-1, 0, 1]}}
    result = trained(table, tree={"algorithm": algorithm, "max_depth": 4}, columns=columns, positive="yes")
    grid = pd.MultiIndex.from_product([np.arange(-3.975, 4, 0.05), [-2, -0.5, 0.5, 2], [*"pqr"]])
    everywhere = grid.to_frame(index=False, name=["a", "b", "town"])
    found = directions(result.model, result.fit.dataset)
    assert "a" in found
    for name, direction in found.items():
        rows = everywhere.assign(**{name: 0}).drop_duplicates()
        assert direction[:2] == moves(result.model, rows, name)


def test_trends_tells_fine_from_not_checked():
    table = churn(0)
    three_classes = table.assign(y=pd.qcut(table["a"], 3, labels=[*"lmh"]))
    cases = {
        "goes both up and down with": trained(table, tree={"algorithm": "c45"}),
        "was checked, and the probability of “yes” zigzags with none. It only rises with “a”.": trained(
            table, tree={"algorithm": "id3", "max_depth": 1}, positive="yes"
        ),
        "This was not checked": trained(three_classes),
        "nothing to check": trained(table[["town", "y"]]),
    }
    for words, result in cases.items():
        assert words in str(about_trends(result.fit))


def test_a_trend_that_causes_the_gap_is_named_and_no_forced_split_is_advised():
    result = trained(churn(0), tree=CART | {"cp": 0.01}, positive="yes", columns={"a": {"trend": "falls"}})
    said = str(about_yardsticks(result, both_yardsticks(result)))
    assert "The trend in “a” holds the tree back" in said
    assert "force" not in said


def test_a_column_of_noise_is_seldom_named_and_a_real_one_mostly_is():
    def named(result, gains):
        return missed_column(result, {"boosting": Yardstick(np.zeros(0), (), gains, None, "boosting", 300)})

    results = [trained(churn(seed, 1500), tree={"algorithm": "cart", "max_depth": 1}) for seed in range(40)]
    assert sum(named(result, {"c": 0.3, "d": 0.3, "town": 0.3}) is not None for result in results) <= 2
    assert sum(named(result, {"d": 0.3, "b": 0.2}) == "b" for result in results) >= 36


@pytest.mark.parametrize(
    "tree", [CART, {"algorithm": "cart", "prune": "reduced_error"}, {"algorithm": "compact"}]
)
def test_no_verdict_depends_on_the_targets_unit(tree):
    def judged(unit):
        table = churn(0, numbers=True)
        result = trained(table.assign(y=table["y"] * unit), task="regression", tree=tree)
        stump = after(result, {("tree", "max_depth"): 1})
        said = [
            verdict(Pin.of("stump", stump), Pin.of("tree", result)),
            about_splits(split_tests(result)),
            about_trends(result.fit),
            *segments(result.model, result.test).table["holds_up"],
        ]
        is_beaten = "more than noise." in str(about_yardsticks(stump, both_yardsticks(stump)))
        suggested = studies.suggest(result, Workers()).chosen if tree is CART else None
        return splits_by_path(result.model), list(map(str, said)), is_beaten, suggested

    assert judged(1) == judged(1e-6) == judged(2.0**-40)


def test_a_constant_target_prints_no_nan(tmp_path):
    churn(0, 100).assign(y=0.1).to_csv(tmp_path / "t.csv", index=False)
    Recipe(target="y", task="regression").save(tmp_path / "r.json")
    for command in ("train", "assess"):
        said = gainly(command, tmp_path / "t.csv", "--recipe", tmp_path / "r.json").stdout
        assert not re.search(r"\bnan\b", said, re.IGNORECASE)


def test_pruning_by_impurity_without_a_maximum_prunes_nothing():
    trees = [trained(churn(0), tree={"algorithm": "c45", "prune": prune}) for prune in ("none", "impurity")]
    assert rules_text(trees[0].model) == rules_text(trees[1].model)
