"""The search for a compact tree: its quality, its limits, its choices by hand and its working."""

import functools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from awkward import AWKWARD, awkward_table
from helpers import sample_run, text_of, trained
from public import CASES, DATA, n_leaves, reloaded, saved_nodes, shared

from gainly.core import GainlyError, Recipe, TreeClassifier, train
from gainly.core.evaluation import studies
from gainly.core.evaluation.run import run
from gainly.core.evaluation.sizes import size_against_accuracy
from gainly.core.evaluation.trials import Workers
from gainly.core.explain.working.alternatives import alternatives
from gainly.core.explain.working.node import explain_node
from gainly.core.explain.working.steps import changes_to_force
from gainly.core.export.markdown import solution_markdown
from gainly.core.recipe.parameters import Forced
from gainly.core.recipe.schema import changed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def compact(table, leaves=12, tree=None, **keys):
    return train(
        table, Recipe(target="y", tree={"algorithm": "compact", "max_leaves": leaves, **(tree or {})}, **keys)
    )


def errors_of(model, table):
    return int((model.predict(table) != table["y"].astype(str)).sum())


def titanic(*forced, leaves=8):
    tree = {"max_leaves": leaves, "forced": list(forced)}
    keys = {"target": "Survived", "drop": ["PassengerId", "Name", "Ticket", "Cabin"]}
    return trained(DATA / "titanic-train.csv", algorithm="compact", tree=tree, **keys)


def rerun(result, changes):
    return run(replace(result.setup, recipe=changed(result.recipe, changes)))


@pytest.mark.parametrize(("name", "leaves"), [("adult", 32), ("letter", 8), ("satellite", 8)])
def test_training_accuracy_reaches_the_best_peers(name, leaves):
    peers = pd.read_csv(shared("small-trees/peers.csv")).query("table == @name and max_leaves == @leaves")
    result = trained(
        shared(f"small-trees/{name}-train.csv.gz"), algorithm="compact", tree={"max_leaves": leaves}
    )
    assert result.model.tree.n_leaves <= leaves
    assert 100 * result.train.score >= peers["train"].max() - 0.2


@pytest.mark.parametrize("seed", range(6))
def test_four_leaves_are_as_good_as_an_exhaustive_search_finds(seed):
    random = np.random.RandomState(seed)
    X = random.randint(3, size=(81, 4))
    y = (X @ random.randint(1, 4, 4) // 2 + X[:, 0] * X[:, 1]) % 3

    @functools.cache
    def fewest_errors(rows, leaves):
        rows = np.array(rows)
        sides = (X[rows, column] <= cut for column in range(4) for cut in (0, 1))
        splits = (
            fewest_errors(tuple(rows[side]), first) + fewest_errors(tuple(rows[~side]), leaves - first)
            for side in sides
            if side.any() and not side.all()
            for first in range(1, leaves)
        )
        return min([len(rows) - np.bincount(y[rows]).max(), *splits])

    table = pd.DataFrame(X, columns=list("abcd")).assign(y=y, w=1000)  # So many rows leave the guard no say.
    assert errors_of(compact(table, 4, weight="w"), table) == fewest_errors(tuple(range(81)), 4)


def test_it_solves_what_greedy_growth_cannot_see():
    assert trained(CASES / "zero-gain-xor/train.csv", algorithm="compact").train.score == 1
    table = pd.DataFrame(np.random.RandomState(0).rand(2000, 6)).add_prefix("x")
    table["y"] = (table["x2"] > 0.37) ^ (table["x4"] > 0.61)
    model = compact(table)
    assert (errors_of(model, table), n_leaves(model)) == (0, 4)


def test_a_textbooks_table_is_fitted_in_full_and_noise_is_not():
    assert sample_run("weather", algorithm="compact").train.score == 1
    random = np.random.RandomState(0)
    noise = pd.DataFrame(random.rand(400, 5)).add_prefix("x")
    assert n_leaves(compact(noise.assign(y=random.rand(400) < 0.2), 32)) <= 3
    assert n_leaves(compact(noise.assign(y=random.randn(400)), 32, task="regression")) <= 3


@pytest.mark.parametrize("keys", [{}, {"task": "regression"}, {"tree": {"objective": "log_loss"}}])
@pytest.mark.parametrize("seed", range(3))
def test_limits_hold_and_every_row_follows_one_path(seed, keys):
    table = awkward_table(seed, AWKWARD)
    table["y"] = table["y"].map(AWKWARD.index)
    tree = {"max_depth": 3 + seed, "min_leaf": 9, **keys.get("tree", {})}
    model = compact(table, 6 + 5 * seed, **{**keys, "tree": tree})
    nodes, depths = saved_nodes(model), {0: 0}
    for position, node in enumerate(nodes):
        depths |= dict.fromkeys(node.get("children", ()), depths[position] + 1)
    assert 2 < n_leaves(model) <= 6 + 5 * seed
    assert max(depths.values()) <= 3 + seed
    assert all(node["weight"] >= 9 and node["weight"] % 1 == 0 for node in nodes)
    assert all(node["missing"] in (0, 1) for node in nodes if "children" in node)
    assert reloaded(model).predict(table).equals(model.predict(table))
    assert reloaded(model).rules() == model.rules()


def test_the_same_rows_give_the_same_tree_whatever_the_test_rows_hold():
    table = pd.read_csv(DATA / "penguins.csv").sample(frac=1, random_state=0)
    other = pd.concat([table[:200], table[200:].assign(sex="male", body_mass_g=1.0)])
    keys = {"algorithm": "compact", "target": "island", "evaluate": {"method": "first_rows", "rows": 200}}
    assert len({text_of(trained(rows.to_csv(index=False), **keys)) for rows in (table, table, other)}) == 1


def test_it_minimises_the_cost_in_any_currency():
    result, costs = titanic(), {"1": {"0": 6}, "0": {"1": 1}}
    by_cost = rerun(result, {("costs",): costs})
    relabelled = rerun(result, {("costs",): costs, ("tree", "algorithm"): "cart", ("tree", "cp"): 0})
    assert by_cost.train.cost < relabelled.train.cost
    assert text_of(rerun(result, {("costs",): {"1": {"0": 6000}, "0": {"1": 1000}}})) == text_of(by_cost)


def test_rules_say_where_missing_values_go():
    table = pd.DataFrame({"x": [1, 2, 3, 4, None] * 8, "y": list("aabba") * 8})
    assert compact(table).rules().startswith("IF x <= 2.5 or missing THEN y = a")
    alone = compact(table.assign(y=list("aaaab") * 8))
    assert [line.split(" THEN")[0] for line in alone.rules().splitlines()] == [
        "IF x is known",
        "IF x is missing",
    ]
    assert saved_nodes(alone)[0]["missing_branch"] is True
    assert "missing" not in compact(table.dropna()).rules()


def test_a_choice_at_any_node_keeps_the_splits_above_it():
    result = titanic(leaves=14)
    model = result.model
    assert any("missing" in step for node in range(len(model.tree)) for _, step in model.path_to(node))
    for node in range(len(model.tree)):
        column = (
            model.features[explain_node(result.fit, model, node).splittable()[-1]].name if node % 2 else None
        )
        after = rerun(result, changes_to_force(result.fit, model, node, Forced(column=column)))
        there = after.model.node_at(model.path_to(node))
        assert after.fit.grown.lost == ()
        assert after.model.tree.weight[there] == model.tree.weight[node]
        assert (None if after.model.tree.stop[there] else after.model.split(there).feature.name) == column
        assert after.model.tree.n_leaves <= 14


def test_forced_thresholds_lost_choices_and_too_few_leaves():
    at_thirty = {"column": "Age", "threshold": 30.25}
    below = {"path": [["Age", "> 30.25"]], "column": "Embarked"}
    result = titanic(
        at_thirty,
        below,
        {"path": [["Sex", "= male"]]},
        {"path": [["Age", "<= 30.25 or missing"]], "column": "Nope"},
        leaves=2,
    )
    assert text_of(result).startswith("Age <= 30.25 or missing: 0 (586/218)\nAge > 30.25\n|   Embarked")
    assert [str(warning).split(". ")[-1] for warning in result.fit.warnings] == [
        "The forced splits need more leaves than the maximum of 2.",
        "The tree no longer has that node.",
        "“Nope” is not among the columns in use.",
    ]


def test_the_working_gives_the_errors_of_real_trees():
    result = titanic()
    found = alternatives(explain_node(result.fit, result.model, 0))
    table, wrong = found.table.set_index("column"), 891 - result.train.correct
    assert (table["loss"].iloc[0], table["loss"].iloc[-1], table["leaves"].max()) == (wrong, 342, 8)
    assert set(table.index[:-1]) == {feature.name for feature in result.model.features}
    assert table["loss"].iloc[1:-1].is_monotonic_increasing and table["change"].iloc[0] == 0
    assert f"would go from {wrong} to 342" in str(found.verdict)
    assert f"from {wrong} to 342" in solution_markdown(result.fit)


def test_what_it_ignores_is_named_and_its_size_is_limited():
    messages = [str(message) for message in sample_run("weather", algorithm="compact", purity=0.6).messages]
    assert "tree.purity has no effect when tree.algorithm is compact." in messages
    with pytest.raises(GainlyError, match="limited to 1,000 leaves"):
        sample_run("weather", algorithm="compact", max_leaves=1001)
    with pytest.raises(GainlyError, match="no effect on this kind of tree"):
        studies.sweep(sample_run("weather", algorithm="compact"), "cp", [0.1], 2, Workers())


def test_many_values_are_used_if_they_tell_and_not_memorised_if_they_do_not():
    random = np.random.RandomState(0)
    codes = random.randint(200, size=3000)
    X = pd.DataFrame({"code": [f"v{code}" for code in codes]})
    assert TreeClassifier("compact", max_leaves=2).fit(X, codes % 2).score(X, codes % 2) == 1
    table = X.assign(x=random.rand(3000)).assign(
        y=lambda rows: (rows["x"] > 0.5) ^ (random.rand(3000) < 0.25)
    )
    assert {node.get("column") for node in saved_nodes(compact(table))} == {"x", None}
    raw = trained(DATA / "titanic-train.csv", algorithm="compact", target="Survived", tree={"max_leaves": 2})
    assert text_of(raw).startswith("Sex")
    assert text_of(rerun(raw, {("tree", "forced"): [{"column": "Name"}]})).startswith("Name")


def test_adopting_a_point_of_size_against_accuracy_gives_its_tree():
    result = sample_run("watermelon-numeric")
    study = size_against_accuracy(result, Workers())
    points = study.points
    assert set(points["algorithm"]) == {"id3", "c45-textbook", "c45", "cart", "compact", "chaid"}
    assert [rerun(result, change).model.tree.n_leaves for change in study.changes] == points[
        "leaves"
    ].tolist()
    near = points["test"] >= points["test"].max() - points["test_se"][study.best]
    assert points["leaves"][study.chosen] == points["leaves"][near].min()
