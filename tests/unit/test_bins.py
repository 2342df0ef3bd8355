"""Bins under constraints, against brute force; and weights of evidence."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from accounts import accounts
from helpers import text_of, trained

from gainly.core import GainlyError, Recipe
from gainly.core.explain.columns.distributions import branch_counts, column_scores, counts_table
from gainly.core.explain.columns.evidence import informative_missing_note, tiny_bin_note
from gainly.core.preparing import encode
from gainly.core.preparing.binning import find_edges
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.recipe.schema import Bins


def impurity(x, y, edges, is_number, min_share, monotone):
    """Infinite where a constraint is broken."""
    groups = pd.Series(y).groupby(np.searchsorted(edges, x))
    rows, steps = groups.size().to_numpy(), np.diff(groups.mean())
    if rows.min() < min_share * len(x) - 1e-9 or (
        monotone and steps.min(initial=0) < 0 < steps.max(initial=0)
    ):
        return np.inf
    if is_number:
        return rows @ groups.var(ddof=0)
    shares = np.stack([groups.mean(), 1 - groups.mean()])
    return rows @ -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=0)


@pytest.mark.parametrize("is_number", [False, True])
@pytest.mark.parametrize(("min_share", "monotone"), [(0.15, False), (0, True), (0.2, True)])
def test_the_best_bins_under_constraints_are_those_of_brute_force(min_share, monotone, is_number):
    for seed in range(8):
        random = np.random.RandomState(seed)
        x = random.randint(8, size=60) * 1.0
        y = (random.rand(60) < random.rand(8)[x.astype(int)]) + is_number * random.randn(60)
        outcomes = Outcomes(np.zeros(60, int), None, y) if is_number else Outcomes(y.astype(int))
        edges = find_edges(
            "x", x, outcomes, Bins(method="best", count=4, min_share=min_share, monotone=monotone)
        ).edges
        every = (cuts for size in range(4) for cuts in combinations(np.arange(7) + 0.5, size))
        least = min(impurity(x, y, cuts, is_number, min_share, monotone) for cuts in every)
        assert len(edges) < 4
        assert impurity(x, y, edges, is_number, min_share, monotone) == pytest.approx(least)


@pytest.mark.parametrize("digits", [None, 1, 2])
def test_constraints_hold_on_a_long_column_and_after_rounding(digits):
    table = accounts()
    x, y = table["income"].to_numpy(), table["default"].to_numpy()
    bins = Bins(method="best", count=6, min_share=0.05, monotone=True, digits=digits)
    edges = find_edges("income", x, Outcomes(y), bins).edges
    assert 2 < len(edges) < 6
    assert impurity(x, y, edges, False, 0.05, True) < impurity(
        x, y, np.quantile(x, [0.25, 0.5, 0.75]), False, 0, False
    )
    assert all(float(f"{edge:.{digits or 12}g}") == edge for edge in edges)


@pytest.mark.parametrize("monotone", [False, True])
def test_a_least_share_counts_rows_and_not_class_weights(monotone):
    table, bins = (
        accounts(1000)[["income", "default"]],
        {"method": "best", "count": 6, "min_share": 0.05, "monotone": monotone},
    )
    result = trained(table.to_csv(index=False), class_weights="balanced", columns={"income": {"bins": bins}})
    sizes = np.bincount(np.searchsorted(result.model.features[0].edges, table["income"]))
    assert len(sizes) > 2 and sizes.min() >= 50


def test_any_method_rounds_its_edges():
    bins = Bins(method="equal_width", count=3, digits=2)
    assert find_edges("x", np.array([0.0, 1000]), Outcomes(np.arange(2)), bins).edges == (330, 670)


@pytest.mark.parametrize(
    ("bins", "words"),
    [
        ({"method": "best", "min_share": 0.6}, "min_share"),
        ({"method": "mdl", "monotone": True}, "need the method best"),
    ],
)
def test_constraints_that_make_no_sense_are_refused(bins, words):
    with pytest.raises(GainlyError, match=words):
        Recipe(target="y", columns={"x": {"bins": bins}})


def test_constraints_that_cannot_be_met_are_named():
    lopsided = trained(
        "x,y\n" + "1,a\n" * 9 + "2,b\n", columns={"x": {"bins": {"method": "best", "min_share": 0.2}}}
    )
    assert "least share (min_share) of 20.0%" in str(lopsided.warnings[0])
    monotone = {"columns": {"x": {"bins": {"method": "best", "monotone": True}}}}
    with pytest.raises(GainlyError, match="Name the class of interest"):
        trained("x,y\n1,a\n2,b\n3,c\n", **monotone)
    assert trained("x,y\n1,a\n2,b\n3,c\n", positive="b", **monotone).model.features[0].edges in (
        (1.5,),
        (2.5,),
    )


def test_weights_of_evidence_and_information_value():
    result = trained(
        "x,y\n"
        + "a,bad\n" * 30
        + "a,good\n" * 70
        + "b,bad\n" * 10
        + "b,good\n" * 80
        + ",bad\n" * 10
        + ",good\n" * 10
    )
    feature, bad, good = result.model.features[0], np.array([30, 10, 10]) / 50, np.array([70, 80, 10]) / 160
    table = counts_table(branch_counts(result.fit, result.table, feature), feature, 10, result.model.positive)
    assert table["woe"].tolist() == pytest.approx(np.log(good / bad))
    assert column_scores(result.fit)["information value"]["x"] == pytest.approx(
        (good - bad) @ np.log(good / bad)
    )


def test_a_tiny_bin_and_a_telling_gap_are_remarked_on():
    table = accounts().assign(region=lambda rows: rows["region"].mask(rows.index % 9 == 0))
    fit = trained(
        table.to_csv(index=False),
        drop=["customer_id"],
        columns={"income": {"edges": [9000, 40000]}},
        tree={"max_depth": 1},
    ).fit
    assert "“up to 9,000” holds only" in str(tiny_bin_note(fit, 0))
    assert [informative_missing_note(fit, column) is not None for column in range(5)] == [
        False,
        True,
        False,
        False,
        False,
    ]


@pytest.mark.parametrize("n_edges", [1, 3, 12])
@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_columns_binned_as_a_block_give_the_tree_of_columns_binned_singly(monkeypatch, algorithm, n_edges):
    random = np.random.RandomState(n_edges)
    table = pd.DataFrame(random.randint(0, 14, (300, 20))).add_prefix("x")
    labels = (table.x0 + table.x7 + table.x19 + random.randint(9, size=300)) // 12
    table[["x7", "x8"]] = table[["x7", "x8"]].mask(random.random((300, 2)) < 0.1)
    content = table.assign(y=labels).to_csv(index=False)
    rule = {"edges": np.linspace(0, 13, n_edges + 2)[1:-1].round(1).tolist()}
    for columns in ({}, {"x9": {"edges": [2]}}):
        keys = {"algorithm": algorithm, "other_columns": rule, "columns": columns}
        with monkeypatch.context() as singly:
            singly.setattr(encode, "_FEWEST_IN_A_BLOCK", 99)
            singly.setattr(encode, "_FEWEST_FLAGS", 99)
            expected = trained(content, **keys)
        found = trained(content, **keys)
        assert len(found.fit.dataset.encoded) < 5 < found.model.tree.n_leaves
        assert text_of(found) == text_of(expected)
