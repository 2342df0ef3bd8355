"""Metrics, groups of rows, monitoring and the scored file, on a book of credit accounts."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from accounts import accounts
from helpers import source, text_of, trained
from public import gainly, summary
from scipy import stats
from sklearn import metrics as peer

from gainly.core import GainlyError
from gainly.core.evaluation import diagnostics, studies
from gainly.core.evaluation.comparing import Pin, verdict
from gainly.core.evaluation.intervals import paired_t
from gainly.core.evaluation.run import run
from gainly.core.evaluation.trials import Workers
from gainly.core.explain.two_trees import about_two_trees, compare_splits
from gainly.core.recipe.schema import changed
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import silently
from gainly.core.workbench.opening.uploads import open_table
from gainly.core.workbench.retraining import retrained
from gainly.core.workbench.workspace import Workspace

BOOK = accounts(8000)
TEXT = BOOK.to_csv(index=False)


def ranked(**evaluate):
    evaluate = {"method": "holdout", "metric": "auc", "group_by": "customer_id", **evaluate}
    return trained(
        TEXT, algorithm="compact", tree={"objective": "log_loss", "max_leaves": 8}, evaluate=evaluate
    )


def rerun(result, changes):
    return run(replace(result.setup, recipe=changed(result.recipe, changes)))


def test_each_metric_is_scikit_learns_and_changes_no_tree():
    result = rerun(
        ranked(),
        {("weight",): "income", ("scale_weights",): True, ("threshold",): {"class": "1", "at": 0.05}},
    )
    test, label = result.test, result.model.positive
    actual, predicted, shares = test.actual == label, test.predicted == label, test.shares[:, label]
    expected = {
        "auc": peer.roc_auc_score(actual, shares, sample_weight=test.weights),
        "log_loss": peer.log_loss(actual, shares, sample_weight=test.weights),
        "balanced_accuracy": peer.balanced_accuracy_score(actual, predicted, sample_weight=test.weights),
        "cost": 1 - test.accuracy,
    }
    for metric, value in expected.items():
        judged = rerun(result, {("evaluate", "metric"): metric})
        assert (judged.test.score, text_of(judged)) == (pytest.approx(value), text_of(result))
    false_alarms, hits, _ = peer.roc_curve(actual, shares, sample_weight=test.weights)
    assert diagnostics.curves_by_class(test, [label])[label].ks == pytest.approx((hits - false_alarms).max())
    points = diagnostics.calibration(result.train, label)
    assert points["actual"].tolist() == pytest.approx(points["predicted"].tolist())


def test_aucs_are_compared_as_delong_does_where_accuracy_sees_nothing():
    good = rerun(ranked(), {("evaluate", "group_by"): None, ("drop",): [ranked().recipe.evaluate.group_by]})
    poor = rerun(good, {("drop",): [*good.recipe.drop, "use", "bureau_score", "income"]})
    is_positive, wins = good.test.actual == good.model.positive, []
    for result in (good, poor):
        shares = result.test.shares[:, result.model.positive].round(12)
        wins.append((np.sign(shares[is_positive][:, None] - shares[~is_positive]) + 1) / 2)
    lead = wins[0] - wins[1]
    error = np.sqrt(sum(lead.mean(axis=axis).var(ddof=1) / lead.shape[1 - axis] for axis in (0, 1)))
    found, p_value, _ = paired_t(good.test, poor.test, good.recipe)
    assert found == pytest.approx(lead.mean())
    rows = np.arange(len(good.test.rows))
    one, other = (result.test.estimate(rows, good.recipe)[0].influence for result in (good, poor))
    size, freedom = good.test.sample.standard_error(one - other)
    assert size == pytest.approx(error, rel=0.01)
    assert np.log(p_value) == pytest.approx(np.log(2 * stats.t.sf(lead.mean() / error, freedom)), rel=0.03)
    pins = Pin.of("good", good), Pin.of("poor", poor)
    assert "“good” is better than “poor” by more than noise" in str(verdict(*pins))
    assert "p = 1.0000" in str(verdict(*pins, changed(good.recipe, {("evaluate", "metric"): None})))
    dearer = Pin.of("dearer", rerun(good, {("costs",): {"1": {"0": 2}}, ("evaluate", "metric"): "cost"}))
    assert "score the same (p = 1.0000" in str(verdict(pins[0], dearer))


@pytest.mark.slow
def test_suggestions_follow_the_metric():
    result = rerun(ranked(), {("tree",): {"algorithm": "cart", "max_depth": 5}, ("drop",): ["region"]})
    study = studies.sweep(result, "alpha", [0.5, 1000], 3, Workers())
    assert (study.best, study.points["test"][1]) == (0, 0.5)


def test_an_upload_with_a_rare_class_opens_on_a_tree_that_ranks():
    workspace = Workspace(StageCache(10**8))
    open_table(workspace, source(TEXT))
    workspace.apply_pending()
    recipe = workspace.run.recipe
    assert (recipe.tree.algorithm, recipe.tree.objective, recipe.evaluate.metric) == (
        "compact",
        "overall",
        "auc",
    )
    # The held-out rows have under 90 defaults, which leaves their AUC unsure by 0.03. Fresh rows do not.
    fresh = replace(workspace.run.setup, test=source(accounts(40_000, seed=99).to_csv(index=False)))
    assert run(fresh).test.score > 0.62


@pytest.mark.parametrize("method", ["holdout", "cross_validation"])
def test_a_customers_rows_stay_together(method):
    tree = {"algorithm": "c45", "prune": "reduced_error", "max_depth": 2}
    result, customers = (
        rerun(ranked(), {("evaluate", "method"): method, ("tree",): tree}),
        BOOK["customer_id"],
    )
    fit = result.fit
    pairs = [(np.setdiff1d(BOOK.index, fold.rows), fold.rows) for fold in result.test.folds]
    pairs += [(split.training, split.test) for split in studies.training_folds(result, 5)[0]]
    for training, test in [*pairs, (fit.dataset.rows[fit.growing], fit.dataset.rows[fit.validation])]:
        assert len(test) > 500 and not set(customers[training]) & set(customers[test])
    assert len(result.test.rows) == pytest.approx(2400 if method == "holdout" else 8000, rel=0.01)
    assert "customer_id" not in result.model.by_name


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"evaluate": {"group_by": "g", "method": "holdout"}}, "“g” has only one value"),
        (
            {"evaluate": {"group_by": "x", "method": "cross_validation", "folds": 3}, "drop": []},
            "3 folds need as many values of “x”",
        ),
        ({"evaluate": {"group_by": "nope"}}, "no column “nope”"),
        ({"positive": "c"}, "names the class “c”"),
    ],
)
def test_bad_input_is_named(keys, words):
    with pytest.raises(GainlyError, match=words):
        trained("g,x,y\n1,1,a\n1,2,b\n1,1,a\n1,2,b\n", **keys)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("month")
    later = accounts(4000, 1, next_month=True)
    for name, table in {"old": BOOK, "new": later, "unlabelled": later.drop(columns="default")}.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    recipe = changed(
        ranked(method="training").recipe, {("columns", "use", "groups"): {"heavy": ["high", "very high"]}}
    )
    recipe.save(folder / "recipe.json")
    assert (
        summary(folder / "old.csv", "--recipe", folder / "recipe.json", "--save", folder / "m.json")["train"][
            "auc"
        ]
        > 0.65
    )
    return folder


def monitored(files, table, *flags):
    return json.loads(gainly("monitor", files / "m.json", files / table, "--json", *flags).stdout)


def scored_file(files, table, *flags):
    return pd.read_csv(
        io.StringIO(gainly("predict", files / "m.json", files / table, *flags).stdout), dtype=str
    )


def psi(old, new):
    shares = (
        pd.concat([part.value_counts(normalize=True, dropna=False) for part in (old, new)], axis=1)
        .fillna(1e-4)
        .to_numpy()
    )
    return (shares[:, 1] - shares[:, 0]) @ np.log(shares[:, 1] / shares[:, 0])


def test_monitoring_finds_the_shift_and_the_new_product(files):
    same = monitored(files, "old.csv", "--baseline", files / "old.csv")
    assert (same["psi"], same["verdict"], max(own["psi"] for own in same["columns"].values())) == (
        0,
        "stable",
        0,
    )
    found = monitored(files, "new.csv", "--baseline", files / "old.csv", "--report", files / "r.html")
    old, new = (scored_file(files, name, "--leaf", "--keep-all") for name in ("old.csv", "new.csv"))
    assert (found["rows"], found["psi"], found["verdict"]) == (
        4000,
        pytest.approx(psi(old["leaf"], new["leaf"])),
        "retrain",
    )
    assert found["columns"]["product"] == {
        "psi": pytest.approx(psi(old["product"], new["product"])),
        "unseen": ["pay later"],
    }
    rates = {str(leaf["leaf"]): leaf["actual_rate"] for leaf in found["leaves"]}
    assert rates == pytest.approx((new["default"] == "1").groupby(new["leaf"]).mean().to_dict())
    assert "of the rows have a new value: “pay later”" in (files / "r.html").read_text("utf-8")
    unlabelled = monitored(files, "unlabelled.csv")
    assert (unlabelled["psi"], unlabelled["test"], "columns" in unlabelled) == (found["psi"], None, False)
    assert (
        f"stability index of {found['psi']:.3f}"
        in gainly("monitor", files / "m.json", files / "new.csv").stdout
    )


def test_rows_that_stop_at_a_new_value_raise_the_index(tmp_path):
    for name, text in {
        "old.csv": "x,y\n" + "a,1\nb,0\n" * 20,
        "new.csv": "x\n" + "a\nb\nc\nc\n" * 20,
    }.items():
        (tmp_path / name).write_text(text)
    gainly("train", tmp_path / "old.csv", "--algorithm", "id3", "--save", tmp_path / "m.json")
    found = monitored(tmp_path, "new.csv")
    assert found["psi"] == pytest.approx(psi(pd.Series(list("ab")), pd.Series(list("abcc"))))
    assert (found["leaves"][0]["rule"], found["verdict"]) == ("x has a new value", "retrain")


def test_what_the_leaves_alone_would_miss(tmp_path):
    random = np.random.RandomState(0)
    old = pd.DataFrame(
        {"g": list("aab") * 100, "flag": (random.rand(300) < 0.95) * 1, "y": list("uuv") * 100}
    )
    tables = {
        "old": old,
        "flags": old.assign(flag=(random.rand(300) < 0.3) * 1),
        "values": old.assign(g=["a", "new", "b"] * 100),
        "labels": old.assign(y=list("vvu") * 100),
    }
    for name, table in tables.items():
        table.to_csv(tmp_path / name, index=False)
    (tmp_path / "r").write_text(
        '{"target": "y", "tree": {"algorithm": "compact"}, "evaluate": {"method": "training"}}'
    )
    gainly("train", tmp_path / "old", "--recipe", tmp_path / "r", "--save", tmp_path / "m.json")
    assert monitored(tmp_path, "flags", "--baseline", tmp_path / "old")["columns"]["flag"][
        "psi"
    ] == pytest.approx(psi(old["flag"], tables["flags"]["flag"]))
    assert [monitored(tmp_path, name)["verdict"] for name in ("old", "values", "labels")] == [
        "stable",
        "watch",
        "retrain",
    ]
    (tmp_path / "r").write_text(
        '{"target": "y", "rows": {"drop_duplicates": true}, "tree": {"algorithm": "id3"}}'
    )
    gainly("train", tmp_path / "old", "--recipe", tmp_path / "r", "--save", tmp_path / "m.json")
    assert monitored(tmp_path, "old")["psi"] == 0


def test_retraining_marks_the_splits_that_differ():
    old = trained("a,b,y\n1,u,0\n2,u,0\n3,u,1\n3,v,2\n4,u,1\n4,v,2\n", algorithm="cart")
    later = source("b,a,y,more\nu,1,0,x\nu,3,0,x\nu,5,1,x\nv,5,2,x\nu,6,1,x\nv,6,2,x\n")
    new = retrained(old.model, old.recipe, later, StageCache(10**7), silently).model
    assert (compare_splits(new, old.model).differing, new.tree.n_leaves) == ([0], 3)
    assert str(about_two_trees(new, new)) == "The two trees make the same splits."


def test_the_scored_file_keeps_columns_and_defines_groups(files):
    scored = scored_file(
        files, "new.csv", "--id", "region", "--id", "customer_id", "--keep", "income,use", "--leaf"
    )
    assert list(scored) == ["region", "customer_id", "income", "use", "prediction", "leaf", "rule"]
    assert scored["income"].equals(pd.read_csv(files / "new.csv", dtype=str)["income"])
    assert scored["rule"].str.contains("heavy (high, very high)", regex=False).any()
    assert gainly("export", files / "m.json", "--to", "rules").stdout.endswith(
        "GROUP use = heavy MEANS high, very high\n"
    )
    assert (
        "which is to be kept"
        in gainly("predict", files / "m.json", files / "new.csv", "--keep", "nope", code=2).stderr
    )
