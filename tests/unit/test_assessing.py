"""Yardsticks, `overall`, stability, tests of splits and trends, on tables whose truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import sample_run, trained
from public import DATA, gainly, n_leaves, reloaded, saved, saved_nodes
from simulating import population, recipe_for
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score

from gainly.core import GainlyError, Recipe, assess, train
from gainly.core.evaluation.assessing.split_tests import one_split_tested, split_tests
from gainly.core.evaluation.assessing.stability import stability
from gainly.core.evaluation.assessing.yardsticks import yardstick_setup
from gainly.core.evaluation.run import Setup, run
from gainly.core.evaluation.trials import Workers
from gainly.core.explain.trust.trends import suggested_trend
from gainly.core.preparing.binning import roundest_cut
from gainly.core.recipe.schema import changed
from gainly.core.render.trust_charts import vote_map

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
OVERALL = {"algorithm": "compact", "objective": "overall"}
ENSEMBLES = ["forest", "boosting"]


def rows(n, seed=0, **kind):
    return population(np.random.RandomState(seed), n, **kind)


def messy(n, seed, numbers=False):
    """The outcome rises with `a` on the whole, but not everywhere."""
    random, table = np.random.RandomState(seed), rows(n, seed, numbers=True)
    town = random.choice([*"pqrst"], n)
    y = table["y"] + 2 * np.sin(3 * table["a"]) * (town < "r") + (town == "t")
    gaps = {name: table[name].mask(random.rand(n) < 0.1) for name in "ab"}
    return table.assign(
        **gaps,
        town=pd.Series(town).mask(random.rand(n) < 0.05),
        y=y if numbers else np.where(y > 0, "yes", "no"),
    )


def test_the_yardsticks_rank_as_well_as_scikit_learns():
    table, test = rows(1500), rows(4000, 1)
    found = assess(table, Recipe(target="y"), test, ENSEMBLES)
    peers = RandomForestClassifier(60, random_state=0), HistGradientBoostingClassifier(max_leaf_nodes=8)
    for kind, peer in zip(ENSEMBLES, peers, strict=True):
        shares = peer.fit(table[[*"abc"]], table["y"]).predict_proba(test[[*"abc"]])[:, 1]
        assert found[kind]["auc"] > roc_auc_score(test["y"], shares) - 0.005
        assert found[kind]["total"] == found["tree"]["total"] == 4000


@pytest.mark.parametrize("method", ["holdout", "cross_validation", "leave_one_out"])
def test_the_yardsticks_never_see_the_group_of_a_test_row(method):
    random = np.random.RandomState(0)
    table = pd.DataFrame({"x": random.rand(120), "z": random.rand(120), "y": random.choice([*"ab"], 120)})
    table = pd.concat([table.assign(customer=range(120))] * 4, ignore_index=True)
    found = assess(table, recipe_for(table, {"method": method}, tree={"max_depth": 1}), parts=ENSEMBLES)
    assert all(found[kind]["correct"] < 0.7 * found[kind]["total"] for kind in ENSEMBLES)


def test_the_yardsticks_do_not_depend_on_threads_bins_or_the_trees_settings(monkeypatch):
    table = messy(600, 0, numbers=True)
    plain = Recipe(target="y", task="regression")
    edits = {("columns", "a"): {"edges": [0]}, ("tree", "max_depth"): 1}
    edited = changed(plain, edits)
    first = assess(table, plain, parts=ENSEMBLES)
    monkeypatch.setenv("GAINLY_THREADS", "1")
    second = assess(table, edited, parts=ENSEMBLES)
    assert [first[kind] for kind in ENSEMBLES] == [second[kind] for kind in ENSEMBLES]
    assert first["boosting"]["rmse"] < first["tree"]["rmse"]
    result = trained(table.to_csv(index=False), target="y", task="regression", algorithm="cart")
    assert yardstick_setup(result) == yardstick_setup(
        run(Setup(result.setup.source, changed(result.recipe, edits)))
    )


def test_the_command_gives_what_python_does_and_a_report(tmp_path):
    flags = DATA / "penguins.csv", "--recipe", DATA / "penguins.json"
    found = json.loads(gainly("assess", *flags, "--json", "--report", tmp_path / "report.html").stdout)
    assert found == assess(pd.read_csv(DATA / "penguins.csv"), Recipe.load(DATA / "penguins.json"))
    assert list(found) == ["tree", *ENSEMBLES, "stability", "splits"]
    assert (found["splits"][0]["node"], found["splits"][0]["holds"]) == (0, True)
    assert sum(found["stability"]["root"].values()) == pytest.approx(1)
    assert "The same settings were fitted" in (tmp_path / "report.html").read_text("utf-8")
    assert "There is no part “wood”" in gainly("assess", *flags, "--parts", "wood", code=2).stderr


def test_overall_ranks_better_than_errors_and_counts_real_rows():
    test, leads = rows(5000, 99), []
    for seed in range(5):
        table = rows(500, seed)
        models = [train(table, Recipe(target="y", tree=tree)) for tree in (OVERALL, {"algorithm": "compact"})]
        leads.append([models[0].score(test, key) - models[1].score(test, key) for key in ("auc", "accuracy")])
        counts = models[0].apply(table).value_counts()
        assert counts.to_dict() == {leaf: saved_nodes(models[0])[leaf]["weight"] for leaf in counts.index}
        assert len(counts) == n_leaves(models[0]) <= 12
    assert np.all(np.mean(leads, axis=0) > (0.02, 0))
    assert saved(train(table, Recipe(target="y", tree=OVERALL))) == saved(models[0])


def test_overall_spends_few_leaves_where_one_split_tells_all():
    table = rows(1000).assign(y=lambda table: np.where(table["a"] > 0.5, "yes", "no"))
    model = train(table, Recipe(target="y", tree=OVERALL))
    assert (saved_nodes(model)[0]["threshold"], n_leaves(model)) == (0.5, 2)


def test_overall_keeps_forced_splits_bins_and_limits():
    forced = [{"path": [], "column": "c", "threshold": 0.25}]
    recipe = Recipe(
        target="y", columns={"a": {"edges": [0]}}, tree=OVERALL | {"forced": forced, "min_leaf": 40}
    )
    nodes = saved_nodes(train(messy(800, 0), recipe))
    assert (nodes[0]["column"], nodes[0]["threshold"]) == ("c", 0.25)
    assert all("subsets" in node for node in nodes if node.get("column") == "a")
    assert min(node["weight"] for node in nodes) >= 40


def test_the_roundest_cut():
    pairs = [(73, 74), (1977, 1978), (0.4871, 0.5133), (2160, 2272), (-121.2931, -121.2923), (-3, 8)]
    assert [roundest_cut(*pair) for pair in pairs] == [73, 1977, 0.5, 2200, -121.293, 0]


def test_stability_tells_twin_columns_from_noise():
    table = rows(1200).assign(y=lambda table: np.where(table["a"] > 0, "yes", "no"))
    twins = table.assign(a=table["a"] + 0.05 * table["b"], b=table["a"] + 0.05 * table["c"])
    noise = table.assign(y=np.random.RandomState(1).choice([*"ab"], len(table)))
    recipe = Recipe(target="y", tree={"algorithm": "cart", "max_depth": 3, "prune": "none"})
    clear, alike, apart = (
        assess(part, recipe, parts=["stability"])["stability"] for part in (table, twins, noise)
    )
    assert (clear["root"], clear["resamples"]) == ({"a": 1}, 100)
    assert set(alike["root"]) == {"a", "b"}
    assert alike["agreement"] > 0.95 > 0.75 > apart["agreement"]


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        ({}, "holdout"),
        ({"per_customer": 10}, "holdout"),
        ({"weights": True}, "holdout"),
        ({"numbers": True}, "holdout"),
        ({}, "cross_validation"),
    ],
)
def test_few_splits_on_pure_noise_hold(kind, method):
    verdicts = []
    for seed in range(40):
        table = rows(900, seed, **kind).assign(y=rows(900, 1000 + seed, **kind)["y"])
        recipe = recipe_for(
            table, {"method": method, "folds": 2}, tree={"algorithm": "cart", "max_depth": 3, "prune": "none"}
        )
        verdicts += [split["holds"] for split in assess(table, recipe, parts=["splits"])["splits"]]
    assert verdicts.count(True) <= 0.05 * len(verdicts)
    assert verdicts.count(False) > (40 if method == "holdout" else 10)


@pytest.mark.parametrize("method", ["holdout", "cross_validation"])
def test_a_root_of_70_against_30_holds_nine_times_in_ten(method):
    n_holding = 0
    for seed in range(20):
        table, random = rows(900, seed), np.random.RandomState(seed)
        table["y"] = np.where(random.rand(900) < np.where(table["a"] > 0, 0.7, 0.3), "yes", "no")
        recipe = recipe_for(table, {"method": method, "folds": 2}, tree={"algorithm": "cart", "max_depth": 1})
        n_holding += assess(table, recipe, parts=["splits"])["splits"][0]["holds"] is True
    assert n_holding >= 18


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("numbers", [False, True])
@pytest.mark.parametrize("tree", [{"algorithm": "cart", "cp": 0.001}, {"algorithm": "compact"}, OVERALL])
def test_a_trend_holds_for_every_row(tree, numbers, seed):
    table, task = messy(900, seed, numbers), {"task": "regression"} if numbers else {"positive": "yes"}
    rules = {"a": {"trend": "rises"}, "c": {"trend": "falls", "edges": [-1, 0, 1]}}
    model = reloaded(train(table, Recipe(target="y", columns=rules, tree=tree, **task)))
    new = messy(300, 50).replace({"town": {"s": "never seen"}})
    for name, sign in (("a", 1), ("c", -1)):
        moved = pd.concat(
            [new.assign(**{name: value}) for value in np.linspace(-3, 3, 61)], ignore_index=True
        )
        found = model.predict(moved) if numbers else model.predict_proba(moved)["yes"]
        assert np.all(sign * np.diff(found.to_numpy().reshape(61, -1), axis=0) >= -1e-12)
    assert model.feature_importances["a"] > 0.1
    counts = model.apply(table).value_counts()
    assert counts.to_dict() == {leaf: saved_nodes(model)[leaf]["weight"] for leaf in counts.index}


def test_a_zigzag_is_noticed_and_a_trend_is_refused_where_it_cannot_hold():
    table = messy(900, 0)
    free = trained(
        table.to_csv(index=False), target="y", positive="yes", algorithm="cart", tree={"cp": 0.003}
    )
    assert suggested_trend(free.fit, "a") == "rises"
    assert (
        suggested_trend(
            run(Setup(free.setup.source, changed(free.recipe, {("columns", "a", "trend"): "rises"}))).fit, "a"
        )
        is None
    )
    for column, algorithm, said in (("a", "c45", "Choose CART or Compact"), ("town", "cart", "no order")):
        with pytest.raises(GainlyError, match=said):
            train(
                table, Recipe(target="y", columns={column: {"trend": "rises"}}, tree={"algorithm": algorithm})
            )


def test_the_map_of_votes_shows_a_row_that_the_other_columns_leave_open():
    random = np.random.RandomState(0)
    table = pd.DataFrame(random.random((600, 2)), columns=["a", "b"])
    table["plan"] = ["fixed", *random.choice(["fixed", "open"], 599)]
    table["y"] = np.where((table.plan == "open") & (table.a + table.b > 1), "yes", "no")
    result = trained(table.to_csv(index=False), algorithm="cart")
    shading = vote_map(stability(result, Workers()), result).data[0]
    assert (shading.zmin, shading.zmax, np.min(shading.z), np.max(shading.z)) == (0, 1, 0, 1)


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_one_split_is_tested_as_it_is_among_all(algorithm):
    result = sample_run("titanic", algorithm=algorithm)
    together = split_tests(result).by_node
    singly = {node: one_split_tested(result.model, result.test, node) for node in together}
    assert (str(singly), together[0].holds) == (str(together), True)
