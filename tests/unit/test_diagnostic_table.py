"""The diagnostic table and the subgroups. Their intervals and tests are held to simulated truths."""

import json
import math

import numpy as np
import pytest
from helpers import trained
from patients import catching, patients
from simulating import pinned, population, recipe_for, typed

from gainly.core.evaluation.diagnostic_table import diagnostic_table
from gainly.core.evaluation.documents import scores_with_subgroups
from gainly.core.evaluation.folds import predicted_fold
from gainly.core.evaluation.scored import scored_rows
from gainly.core.evaluation.subgroups import subgroups_of
from gainly.core.explain.diagnostic_table import about_subgroups, subgroup_warnings, subgroups_frame
from gainly.core.i18n.messages import msg

TREE = {"algorithm": "cart", "max_depth": 2}
CART = {"algorithm": "cart", "prune": "impurity", "max_leaves": 12}


def table_with(true_positives, false_negatives, false_positives, true_negatives):
    """Score a test whose result is the only column, trained where it is always right."""
    counts = {
        "+,ill": true_positives,
        "-,ill": false_negatives,
        "+,well": false_positives,
        "-,well": true_negatives,
    }
    test = "result,state\n" + "".join(f"{line}\n" * count for line, count in counts.items())
    return trained("result,state\n" + "+,ill\n-,well\n" * 3, test, positive="ill").test


def test_the_figures_of_altmans_liver_scans():
    """Altman and Bland, BMJ 1994. The intervals of the shares are Wilson's."""
    table = diagnostic_table(table_with(231, 27, 32, 54))
    assert [round(figure.value, 3) for figure in table] == [0.895, 0.628, 0.878, 0.667]
    assert table.sensitivity[1:3] == pytest.approx((0.8520, 0.9271), abs=1e-4)
    # The usual intervals, in the logarithm, are 1.82 to 3.18 and 0.113 to 0.247.
    assert table.positive_likelihood_ratio[:3] == pytest.approx((2.406, 1.82, 3.18), rel=0.035)
    assert table.negative_likelihood_ratio[:3] == pytest.approx((0.1667, 0.113, 0.247), rel=0.035)


def test_empty_cells_give_open_ends_and_valid_json():
    perfect = table_with(20, 0, 0, 30)
    table = diagnostic_table(perfect)
    assert table.positive_likelihood_ratio.value == math.inf and 5 < table.positive_likelihood_ratio.low < 12
    assert table.negative_likelihood_ratio[:2] == (0, 0) and 0.1 < table.negative_likelihood_ratio.high < 0.2
    json.dumps(scores_with_subgroups(perfect), allow_nan=False)
    without_cases = scores_with_subgroups(table_with(0, 0, 0, 30))["diagnostic"]
    assert without_cases["sensitivity"] == without_cases["ppv"] == {"value": None, "interval": None}


def scored_by(model, table):
    rows = typed(table, model.recipe)
    return scored_rows(msg("one fold"), rows, model, [predicted_fold(model, rows, np.arange(len(table)))])


def six_figures(scored):
    table = diagnostic_table(scored)
    return [*table, table.positive_likelihood_ratio, table.negative_likelihood_ratio]


@pytest.mark.parametrize(
    "kind", [{}, {"per_customer": 8}, {"weights": True}, {"per_customer": 8, "weights": True}], ids=str
)
def test_each_interval_holds_the_truth_95_times_in_100(kind):
    random = np.random.RandomState(0)
    first = population(random, 2000, **kind)
    model = pinned(first, recipe_for(first, {}, tree=TREE)).model
    truths = [figure.value for figure in six_figures(scored_by(model, population(random, 300_000, **kind)))]
    held = []
    for _ in range(200):
        figures = six_figures(scored_by(model, population(random, 480, **kind)))
        held.append([figure.low <= true <= figure.high for figure, true in zip(figures, truths, strict=True)])
    coverage = np.mean(held, axis=0)
    assert coverage.min() >= 0.91 and 0.935 <= coverage.mean() <= 0.98


@pytest.mark.long
@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ({}, {}),
        ({"per_customer": 8}, {}),
        ({"weights": True}, {}),
        ({"numbers": True}, {}),
        ({}, {"metric": "auc"}),
    ],
    ids=str,
)
def test_subgroups_that_are_alike_seldom_seem_to_differ(kind, keys):
    random = np.random.RandomState(0)

    def with_sites(n):
        table = population(random, n, **kind)
        per_site = kind.get("per_customer", 1)
        return table.assign(
            site=random.choice(list("ABCDE"), n // per_site, p=[0.4, 0.3, 0.15, 0.1, 0.05]).repeat(per_site)
        )

    first = with_sites(2000)
    model = pinned(first, recipe_for(first, {"subgroups": "site", **keys}, tree=TREE, drop=["site"])).model
    alarms = [bool(subgroups_of(scored_by(model, with_sites(600))).differences) for _ in range(200)]
    assert np.mean(alarms) <= 0.06


def by_subgroup(name, table=None, tree=CART, evaluate=(), **keys):
    table = patients(3000, odd_hospital="Porto") if table is None else table
    keys = {
        "target": "diagnosis",
        "evaluate": {"method": "holdout", "subgroups": name, **dict(evaluate)},
        **keys,
    }
    return trained(table.to_csv(index=False), tree=tree, **keys)


def test_the_hospital_that_falls_below_the_target_is_named():
    keys = catching(0.85, drop=["hospital"])
    result = by_subgroup("hospital", **keys)
    below, differs = map(str, subgroup_warnings(subgroups_of(result.test)))
    assert below.startswith("Where hospital is Porto, the sensitivity is below the target of 85%")
    assert "Where it is Porto, the sensitivity is" in differs
    rows = (
        patients(3000, odd_hospital="Porto")
        .iloc[result.test.rows]
        .assign(flagged=result.test.predicted == result.model.positive)
    )
    by_pandas = rows[rows.diagnosis == "CAD"].groupby("hospital").flagged.mean().to_dict()
    document = scores_with_subgroups(result.test)["subgroups"]
    assert {name: figures["sensitivity"]["value"] for name, figures in document.items()} == pytest.approx(
        by_pandas
    )


def test_a_number_is_cut_into_round_bands_or_its_own_bins_and_gaps_are_a_subgroup():
    table = patients(1000, gaps=0.1)
    assert [one.key for one in subgroups_of(by_subgroup("age", table).test).members] == [
        "(-inf, 40]",
        "(40, 50]",
        "(50, 60]",
        "(60, inf)",
    ]
    binned = subgroups_of(by_subgroup("pulse", table, columns={"pulse": {"edges": [150]}}).test)
    assert list(map(str, subgroups_frame(binned)["subgroup"])) == ["up to 150", "over 150", "missing"]
    assert subgroups_frame(binned)["rows"].sum() == 300


def test_a_site_that_is_also_the_group_has_intervals_of_its_own_rows():
    evaluate = {"method": "leave_one_out", "group_by": "hospital"}
    for subgroup in subgroups_of(by_subgroup("hospital", evaluate=evaluate).test).members:
        sensitivity = diagnostic_table(subgroup.scored).sensitivity
        assert sensitivity.high - sensitivity.low < 0.2


def test_repeated_folds_count_each_row_once_and_regression_gives_the_rmse():
    evaluate = {"method": "cross_validation", "folds": 3, "repeats": 2}
    result = by_subgroup("sex", patients(300), TREE, evaluate, target="age", task="regression")
    subgroups = subgroups_of(result.test)
    assert subgroups_frame(subgroups)["rows"].sum() == 300
    assert list(subgroups.as_dict()["male"]) == ["rmse"]
    assert "No subgroup differs" in str(about_subgroups(subgroups))
