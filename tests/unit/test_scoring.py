"""Metrics against scikit-learn's, comparisons, and the studies."""

import io
import os
import sys

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from helpers import sample_run, trained
from public import DATA, gainly, saved_nodes
from scipy.stats import binomtest
from sklearn import metrics as reference

from gainly.core import Model, Recipe
from gainly.core.evaluation import diagnostics, studies
from gainly.core.evaluation.comparing import Pin, mcnemar_counts
from gainly.core.evaluation.intervals import accuracy_interval
from gainly.core.evaluation.run import Setup, run
from gainly.core.evaluation.trials import Workers
from gainly.core.explain.differences import differences
from gainly.core.models.predicting import predict
from gainly.core.recipe.schema import changed

FOLDED = {"method": "cross_validation", "folds": 5, "repeats": 2}
TITANIC = DATA / "titanic-train.csv", "--recipe", DATA / "titanic.json"


@pytest.mark.parametrize("evaluate", [{"method": "holdout"}, FOLDED])
def test_metrics(evaluate):
    result = trained(DATA / "penguins.csv", target="island", algorithm="c45", evaluate=evaluate)
    scored, matrix = result.test, diagnostics.confusion(result.test)
    pair = scored.actual, scored.predicted
    assert matrix.tolist() == reference.confusion_matrix(*pair).tolist()
    assert diagnostics.kappa(matrix) == pytest.approx(reference.cohen_kappa_score(*pair))
    expected = np.array(reference.precision_recall_fscore_support(*pair, zero_division=np.nan)).T
    expected[:, 3] /= evaluate.get("repeats", 1)  # A row counts once, however often it was predicted.
    assert diagnostics.per_class(scored)[["precision", "recall", "F1", "rows"]].to_numpy() == pytest.approx(
        expected, nan_ok=True
    )
    for label, curves in diagnostics.curves_by_class(scored, range(3)).items():
        folds = (scored.fold_numbers == fold for fold in range(len(scored.folds)))
        ranked = [(scored.actual[rows] == label, scored.shares[rows, label]) for rows in folds]
        areas = [
            (reference.roc_auc_score(*pair), reference.average_precision_score(*pair)) for pair in ranked
        ]
        assert (curves.area_under_roc, curves.average_precision) == pytest.approx(np.mean(areas, axis=0))
        assert np.trapezoid(curves.recall, curves.false_positive_rate) == pytest.approx(curves.area_under_roc)
    assert sorted(np.bincount(scored.rows))[-1] == evaluate.get("repeats", 1)


def test_interval_baseline_and_importance():
    result = sample_run("titanic")
    assert accuracy_interval(result.test) == pytest.approx(binomtest(67, 81).proportion_ci(method="wilson"))
    died = pd.read_csv(DATA / "titanic-train.csv")["Survived"].tail(81).eq(0).mean()
    assert result.test.baseline == pytest.approx(died)
    weights = diagnostics.importance(sample_run("weather").model).set_index("column")["importance"]
    assert weights["outlook"] == pytest.approx(0.2467 / 0.9403, abs=1e-3)


def test_paired_test_and_differences():
    first, second = Pin.of("a", sample_run("adult")), Pin.of("b", sample_run("adult", algorithm="id3"))
    test = mcnemar_counts(first, second)
    assert test.only_first - test.only_second == first.test.correct - second.test.correct
    assert test.p_value == pytest.approx(
        binomtest(test.only_first, test.only_first + test.only_second).pvalue
    )
    assert differences(first.setup.recipe, second.setup.recipe) == [("Algorithm", "C4.5 (textbook)", "ID3")]
    implied = differences(*(Recipe(target="y", tree={"algorithm": own}) for own in ("id3", "c45")))
    assert {("Minimum leaf", "1", "2"), ("Pruning", "None", "Error-based (C4.5)")} < set(implied)
    assert mcnemar_counts(first, Pin.of("c", sample_run("titanic"))) is None


def test_a_sweep_gives_the_scores_of_single_runs():
    points = studies.sweep(sample_run("titanic"), "max_depth", [1, 3], None, Workers(2)).points
    singles = [sample_run("titanic", max_depth=depth) for depth in (1, 3)]
    assert points["test"].tolist() == [own.test.accuracy for own in singles]
    assert points["leaves"].tolist() == [own.model.tree.n_leaves for own in singles]


def test_results_do_not_depend_on_the_workers():
    def sweep(*flags):
        return gainly("sweep", *TITANIC, "--vary", "min_leaf", *flags).stdout

    alone = sweep("--workers", 1)
    assert len(alone.splitlines()) == 9
    assert sweep("--workers", 4) == alone
    if sys.platform == "win32" and os.environ.get("WINEPREFIX"):
        pytest.skip("Dask's scheduler never settles its clock under Wine.")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert sweep("--scheduler", cluster.scheduler_address) == alone
        assert cluster.scheduler.n_tasks >= 40


@pytest.mark.slow
@pytest.mark.longest
def test_the_titanic_study():
    sets = "--features", "Sex,Embarked", "--features", "Sex,Pclass,Embarked"
    points = pd.read_csv(io.StringIO(gainly("sweep", *TITANIC, *sets, "--shuffles", 100).stdout))
    percent = (100 * points["test"]).round().groupby(points["features"])
    assert percent.get_group("Sex,Embarked").between(77, 79).all()
    assert percent.get_group("Sex,Pclass,Embarked").between(79, 81).all()


@pytest.mark.slow
def test_the_suggestion_is_the_smallest_good_tree_and_ignores_the_test_rows():
    frame = pd.read_csv(DATA / "titanic-train.csv").drop(columns=["PassengerId", "Name", "Ticket", "Cabin"])
    tests = frame.tail(200), frame.tail(200).assign(Survived=0)
    first, second = (
        trained(
            frame.head(600).to_csv(index=False), own.to_csv(index=False), target="Survived", algorithm="c45"
        )
        for own in tests
    )
    study = studies.suggest(first, Workers(2))
    assert study.points.equals(studies.suggest(second, Workers(1)).points)
    points, best = study.points, study.points.loc[study.points["test"].idxmax()]
    smallest = points["leaves"][points["test"] >= best["test"] - best["test_se"]].min()
    adopted = run(Setup(first.setup.source, changed(first.recipe, study.changes[study.chosen])))
    assert adopted.model.tree.n_leaves == points["leaves"][study.chosen] == smallest < points["leaves"].max()


def test_a_listener_cancels_a_study():
    def cancel(share_done, doing):
        raise InterruptedError(doing)

    with pytest.raises(InterruptedError, match="16 of 1,056 trees"):
        studies.suggest(sample_run("adult"), Workers(1, progress=cancel))


def test_refit_uses_the_held_out_rows_too(tmp_path):
    gainly("train", *TITANIC, "--save", tmp_path / "all.json", "--refit")
    assert saved_nodes(Model.load(tmp_path / "all.json"))[0]["weight"] == 891


def test_all_the_rows_in_another_order_get_their_own_predictions():
    result = sample_run("penguins")
    order = np.random.default_rng(0).permutation(result.table.n_rows)
    in_order = predict(result.model, result.table).routes.predicted
    assert predict(result.model, result.table, order).routes.predicted.tolist() == in_order[order].tolist()
