"""`simplest` on tables whose truth is known, and what asking for more leaves does to it."""

import numpy as np
import pandas as pd
import pytest
from helpers import source, trained
from patients import patients

from gainly.core import Recipe, TreeClassifier, train
from gainly.core.evaluation.run import Setup, run
from gainly.core.explain.unused_settings import unused_setting_notes
from gainly.core.explain.working.alternatives import alternatives
from gainly.core.explain.working.node import explain_node
from gainly.core.export.markdown import solution_markdown
from gainly.core.recipe.first_tree import FIRST_TREE, asking_for_leaves, choosing_algorithm
from gainly.core.recipe.schema import changed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def simulated(seed, n_rows, has_signal=False):
    random = np.random.RandomState(seed)
    numbers = {f"x{i}": random.randn(n_rows) for i in range(6)}
    table = pd.DataFrame(numbers | {f"c{i}": random.choice([*"abcdef"], n_rows) for i in range(3)})
    three_leaves = np.where(table["x0"] <= 0, 0.15, np.where(table["c0"].isin(["a", "b"]), 0.85, 0.5))
    rate = three_leaves if has_signal else 0.4
    return table.assign(y=np.where(random.rand(n_rows) < rate, "yes", "no"))


def leaves(table, **keys):
    return train(table, Recipe(target="y", tree=FIRST_TREE, **keys)).apply(table).nunique()


def ran(table, **tree):
    recipe = Recipe(target="y", tree=FIRST_TREE.as_dict() | tree)
    return run(Setup(source(table.to_csv(index=False)), recipe))


@pytest.mark.long
def test_noise_is_one_leaf_and_three_leaves_are_at_most_four():
    sizes = [300, 1500] * 20
    assert sum(leaves(simulated(seed, size)) == 1 for seed, size in enumerate(sizes)) >= 32
    found = [leaves(simulated(seed, size, has_signal=True)) for seed, size in enumerate(sizes)]
    assert sum(2 <= count <= 4 for count in found) >= 32
    assert found.count(3) >= 20


def with_uneven_weights(table, random):
    return table.assign(w=np.exp(1.2 * random.randn(len(table))) * 500), {"weight": "w"}


def with_six_rows_a_patient(table, _):
    repeated = table[:80].assign(patient=range(80)).loc[np.repeat(range(80), 6)]
    return repeated, {"evaluate": {"group_by": "patient"}}


def with_copies(table, _):
    return pd.concat([table[:120]] * 4), {"evaluate": {"group_repeats": True}}


def with_a_skewed_number(table, random):
    return table.assign(y=np.exp(1.5 * random.randn(len(table)))), {"task": "regression"}


def with_a_rare_class_weighed_up(table, random):
    return table.assign(y=random.rand(len(table)) < 0.06), {"class_weights": "balanced"}


@pytest.mark.long
@pytest.mark.parametrize(
    "vary",
    [
        with_uneven_weights,
        with_six_rows_a_patient,
        with_copies,
        with_a_skewed_number,
        with_a_rare_class_weighed_up,
    ],
)
def test_nothing_else_makes_noise_look_real(vary):
    variants = (vary(simulated(seed, 400), np.random.RandomState(99 + seed)) for seed in range(15))
    assert sum(leaves(table, **keys) == 1 for table, keys in variants) >= 12


def test_counts_are_evidence_and_survey_weights_are_not():
    table = pd.DataFrame({"x": [*"aabb"], "y": ["yes", "no"] * 2, "n": [700, 300, 300, 700]})
    assert leaves(table, weight="n", weights_are_counts=True) == 2
    assert leaves(table, weight="n") == 1


def test_a_split_stays_for_the_sake_of_those_below_it():
    table = simulated(0, 600)
    assert leaves(table.assign(y=(table["x0"] > 0) ^ (table["x1"] > 0))) >= 4


def test_one_leaf_says_why_and_more_leaves_by_hand_are_given():
    result = ran(simulated(1, 400))
    assert result.model.tree.n_leaves == 1
    assert "These columns do not predict “y”" in str(result.messages[0])
    assert "stops at 1 leaf" in str(unused_setting_notes(result.fit)["max_leaves"])
    larger = changed(result.recipe, asking_for_leaves(result.recipe.tree, 3, 1))
    assert run(Setup(result.setup.source, larger)).model.tree.n_leaves == 3


def test_a_forced_split_is_kept_without_grounds():
    assert ran(simulated(1, 400), forced=[{"column": "x3"}]).model.split(0).feature.name == "x3"


def test_the_first_depth_limits_no_other_algorithm():
    first = Recipe(target="y", tree=FIRST_TREE)
    id3 = changed(first, choosing_algorithm(first.tree, "id3"))
    assert id3.tree.max_depth is None
    assert changed(id3, choosing_algorithm(id3.tree, "compact")) == first
    own = changed(first, {("tree", "max_depth"): 3})
    assert changed(own, choosing_algorithm(own.tree, "id3")).tree.max_depth == 3


def test_the_estimator_takes_it():
    table = simulated(1, 400)
    rows = table.drop(columns="y")
    fitted = TreeClassifier("compact", objective="overall", simplest=True).fit(rows, table["y"])
    assert len(set(fitted.apply(rows))) == 1


def test_other_columns_are_compared_on_the_tree_as_it_is_shown():
    result = ran(simulated(1, 400), forced=[{"column": "x3"}])
    assert result.model.tree.n_leaves < result.fit.grown.tree.n_leaves
    table = alternatives(explain_node(result.fit, result.model, 0)).table
    assert table["leaves"].max() == table["leaves"][0] == result.model.tree.n_leaves


def test_the_worked_solution_also_explains_the_splits_that_had_no_grounds():
    tree = {"algorithm": "compact", "objective": "overall", "simplest": True}
    result = trained(patients(200).assign(diagnosis=["a", "b"] * 100).to_csv(index=False), tree=tree)
    assert result.model.tree.n_leaves == 1 < result.fit.grown.tree.n_leaves
    assert solution_markdown(result.fit).count("(no split)") == result.fit.grown.tree.n_splits
