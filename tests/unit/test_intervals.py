"""Each statistical claim, counted over seeded tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from simulating import pinned, population, recipe_for, truth, typed

from gainly.core import Recipe
from gainly.core.evaluation.comparing import verdict
from gainly.core.evaluation.diagnostics import curves
from gainly.core.evaluation.intervals import interval
from gainly.core.evaluation.uncertainty import Z_95, critical_t, p_of_chi_square, p_of_t

HOLDOUT, FOLDS = {"method": "holdout"}, {"method": "cross_validation", "folds": 5}
SMALL, GROUPS = {"algorithm": "cart", "max_depth": 2}, {"per_customer": 10}
WAYS = {
    "holdout": ({}, HOLDOUT),
    "groups": (GROUPS, HOLDOUT),
    "weights": ({"weights": True}, HOLDOUT),
    "folds": ({}, FOLDS),
    "grouped folds": (GROUPS, FOLDS),
    "auc": ({"rate": -2}, HOLDOUT | {"metric": "auc"}),
    "auc by folds": ({"rate": -2}, FOLDS | {"metric": "auc"}),
    "grouped auc": (GROUPS, HOLDOUT | {"metric": "auc"}),
    "balanced accuracy": ({"rate": -2}, HOLDOUT | {"metric": "balanced_accuracy"}),
    "rmse": ({"numbers": True}, HOLDOUT),
    "grouped rmse": ({"numbers": True, **GROUPS}, HOLDOUT),
}
N_TABLES = 120


def tables(kind):
    random = np.random.RandomState(0)
    return (population(random, 600 if "per_customer" in kind else 300, **kind) for _ in range(N_TABLES))


@pytest.mark.parametrize("way", WAYS)
def test_an_interval_holds_the_truth_in_about_95_of_100_tables(way):
    kind, evaluate = WAYS[way]
    everyone = population(np.random.RandomState(1), 20_000, **kind | {"per_customer": 1, "weights": False})
    everyone, hits, widths, errors = typed(everyone, recipe_for(everyone, {})), 0, [], []
    for table in tables(kind):
        run = pinned(table, recipe_for(table, evaluate, tree=SMALL))
        (low, high), true = interval(run.test), truth(run.model, everyone)
        hits += low <= true <= high
        widths.append(high - low)
        errors.append(run.test.score - true)
    assert hits >= 0.9 * N_TABLES  # 2.5 standard errors under 95%
    assert np.median(widths) < 1.6 * 2 * 1.96 * np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("way", WAYS)
def test_two_equally_good_trees_seldom_differ_by_more_than_noise(way):
    (kind, evaluate), alarms = WAYS[way], 0

    def stump(table, column):
        forced = [{"path": [], "column": column, "threshold": 0.5}]
        tree = {"algorithm": "cart", "max_depth": 1, "forced": forced}
        return pinned(table, recipe_for(table, evaluate, tree=tree), column)

    for table in tables(kind):
        alarms += "is better" in str(verdict(stump(table, "a"), stump(table, "b")))
    assert alarms <= 0.1 * N_TABLES


@pytest.mark.parametrize("way", ["holdout", "groups", "weights", "folds", "grouped auc", "rmse"])
def test_a_real_difference_is_found_and_both_runs_are_named(way):
    kind, evaluate = WAYS[way]
    table = population(np.random.RandomState(0), 6000, **kind)
    good, bad = (
        pinned(table, recipe_for(table, evaluate, tree=SMALL, drop=drop), name)
        for name, drop in (("good", []), ("bad", ["a", "b"]))
    )
    assert "“good” is better than “bad” by more than noise" in str(verdict(bad, good))
    assert "score the same" in str(verdict(good, good))


def test_weights_add_rows_only_if_they_are_counts():
    table = population(np.random.RandomState(0), 300)
    plain = interval(pinned(table, recipe_for(table, HOLDOUT, tree=SMALL)).test)
    weighted, counted = (
        interval(
            pinned(
                table.assign(w=500), Recipe(target="y", weight="w", tree=SMALL, weights_are_counts=are_counts)
            ).test
        )
        for are_counts in (False, True)
    )
    assert weighted == pytest.approx(plain)
    assert np.ptp(counted) == pytest.approx(np.ptp(plain) / np.sqrt(500), rel=0.05)


def test_a_single_leaf_has_an_auc_of_a_half_by_folds_and_none_by_leave_one_out():
    table = pd.DataFrame({"x": 1, "y": ["yes"] * 23 + ["no"] * 44})
    by_folds, alone = (
        pinned(table, recipe_for(table, {"method": method, "metric": "auc"})).test
        for method in ("cross_validation", "leave_one_out")
    )
    assert by_folds.score == pytest.approx(0.5)
    assert interval(by_folds) == pytest.approx((0.5, 0.5))
    assert alone.as_dict()["auc"] is None


def test_ks_counts_a_ranking_that_is_the_wrong_way_round():
    assert curves(np.array([True, True, False, False]), np.array([0.1, 0.2, 0.8, 0.9])).ks == 1


def test_distributions_agree_with_the_printed_tables_at_few_degrees_of_freedom():
    assert critical_t(Z_95, np.array([1, 2, 10])) == pytest.approx([12.706, 4.303, 2.228], abs=1e-3)
    assert p_of_t(-12.706, 1) == pytest.approx(0.05, abs=1e-5)
    assert p_of_chi_square(10.828, 1) == pytest.approx(0.001, abs=1e-6)
