"""Splits whose edges or groups are laid down by hand, and trees built of them, under every algorithm."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import trained
from predictors import by_python
from public import reloaded

from gainly.core import GainlyError, Recipe, train
from gainly.core.evaluation.rival import algorithms_tree
from gainly.core.evaluation.run import run
from gainly.core.explain.working.branching import Branching
from gainly.core.explain.working.candidates import ranked_candidates
from gainly.core.explain.working.node import explain_node
from gainly.core.explain.working.steps import changes_to_force, changes_to_release, choices_at
from gainly.core.export.markdown import solution_markdown
from gainly.core.export.text import tree_text
from gainly.core.learners.training import fit
from gainly.core.learners.trends.directions import directions
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.parameters import Forced
from gainly.core.recipe.schema import changed
from gainly.core.support.cache import NO_CACHE
from gainly.core.support.progress import silently
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.groups import renaming_group
from gainly.core.workbench.edits.splits import STARTING_FROM_THE_ROOT, forcing_split, waits_for_a_split

pytestmark = pytest.mark.filterwarnings("ignore")
TASKS = [(name, "classification") for name in ALGORITHMS]
TASKS += [(name, "regression") for name, algorithm in ALGORITHMS.items() if algorithm.predicts_numbers]
AGES = {"column": "age", "edges": [30, 45, 60], "missing": 4}
REGIONS = {"path": [["age", "in (30, 45]"]], "column": "region", "groups": [["a", "d"], ["b"], ["c", "e"]]}


def people(task="classification", n=600):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": random.integers(18, 80, n) / 1,
            "region": random.choice(list("abcde"), n),
            "z": random.random(n),
        }
    )
    y = table["age"] / 40 + 3 * (table["z"] > 0.5) + random.normal(0, 0.3, n)
    table.loc[random.random(n) < 0.1, "age"] = np.nan
    return table.assign(y=y if task == "regression" else np.where(y > 2.7, "yes", "no"))


def shaped(algorithm, forced, task="classification", table=None, tree=None, **recipe):
    table = people(task) if table is None else table
    tree = {"forced": forced, "min_leaf": 5, "min_split": 10, "max_depth": 3, **(tree or {})}
    return trained(table.to_csv(index=False), algorithm=algorithm, tree=tree, task=task, **recipe)


def after(result, changes):
    return run(replace(result.setup, recipe=changed(result.recipe, changes)))


def best_branching(result, node, name):
    working = explain_node(result.fit, result.model, node)
    (candidate,) = (
        one for one in ranked_candidates(working) if result.model.features[one.column].name == name
    )
    return Branching.of_test(working, candidate.best_test())


@pytest.mark.parametrize(("algorithm", "task"), TASKS)
def test_the_branches_are_those_asked_for_and_the_subtrees_grow_as_usual(algorithm, task):
    table = people(task)
    result = shaped(algorithm, [AGES, REGIONS], task, tree={"max_leaves": 16})
    tree = result.model.tree
    ranges = pd.cut(table["age"], [0, 30, 45, 60, 99])
    assert not result.fit.lost
    assert tree.weight[1:6].tolist() == [*ranges.value_counts(sort=False), ranges.isna().sum()]
    regions = table["region"][table["age"].between(31, 45)]
    assert tree.weight[tree.children(2)].tolist() == [
        regions.isin(group).sum() for group in REGIONS["groups"]
    ]
    # A split of several branches is one question, so the third level is still open under the second.
    assert all(2 in tree.column[tree.subtrees([node])] for node in (1, 3, 4))  # the column z
    assert tree.branches[tree.children(2)].any()
    assert "chosen by hand" in solution_markdown(result.fit)


@pytest.mark.parametrize(("algorithm", "task"), TASKS)
def test_a_branch_without_rows_predicts_as_its_parent_also_in_files(algorithm, task):
    table = people(task, 120)
    forced = [{"column": "age", "edges": [40.2, 40.7, 60], "missing": 0}]
    model = train(table, Recipe(target="y", task=task, tree={"algorithm": algorithm, "forced": forced}))
    rows = pd.concat([table.drop(columns="y"), pd.DataFrame([{"age": 40.5, "region": "new", "z": 0.1}])])
    expected = model.predict(rows).tolist()
    usual = table["y"].mean() if task == "regression" else table["y"].mode()[0]
    assert expected[-1] == pytest.approx(usual)
    assert reloaded(model).predict(rows).tolist() == pytest.approx(expected)
    assert by_python(model, rows.to_dict("records")) == pytest.approx(expected)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_choices_below_a_group_survive_values_that_come_and_go(algorithm):
    forced = [
        {"column": "region", "groups": [["a", "b", "gone"], ["absent"], ["c"], ["d"]]},
        {"path": [["region", 'in ["a", "b", "gone"]']]},
    ]
    result = shaped(algorithm, forced)
    assert not result.fit.lost
    assert [result.model.split(0).labels(branch) for branch in (1, 2)] == [["c"], ["d"]]
    assert sorted(result.model.split(0).labels(0)) == ["a", "b", "e"]  # The largest takes the unnamed value.
    assert choices_at(result.fit, result.model, 1) == [result.recipe.tree.forced[1]]
    assert result.model.tree.forced[1]


@pytest.mark.parametrize("algorithm", ["cart", "compact"])
def test_a_trend_is_kept_below_a_shaped_split_or_the_split_is_refused(algorithm):
    rising = {"columns": {"age": {"trend": "rises"}}}
    result = shaped(
        algorithm, [{"column": "age", "edges": [48, 48.5]}], "regression", tree={"cp": 0}, **rising
    )
    assert result.model.tree.branches[0] == 3
    assert not directions(result.model, result.fit.dataset)["age"].falls
    with pytest.raises(GainlyError, match="go against a trend"):
        shaped(
            algorithm,
            [{"column": "age", "edges": [35, 60]}],
            "regression",
            columns={"age": {"trend": "falls"}},
        )


def test_a_choice_reaches_a_node_that_only_the_tree_with_a_trend_has():
    table = people("regression")
    table["y"] += 4 * table["age"].between(30, 45)
    result = shaped("cart", [], "regression", table, columns={"age": {"trend": "rises"}})
    for node in np.flatnonzero(result.model.tree.branches == 0).tolist():
        chosen = after(result, changes_to_force(result.fit, result.model, node, Forced()))
        assert not chosen.fit.lost
        assert chosen.model.tree.forced[chosen.model.node_at(result.model.path_to(node))]


@pytest.mark.parametrize(
    "keys",
    [
        {"tree": {"objective": "overall", "simplest": True}},
        {"sensitivity": {"class": "yes", "at_least": 0.9}},
    ],
)
def test_the_other_searches_keep_a_shaped_split(keys):
    result = shaped("compact", [AGES | {"edges": [30, 30.5, 60]}], table=people(n=200), **keys)
    assert result.model.tree.thresholds_at(np.array([0]))[:3].tolist() == [30, 30.5, 60]
    assert result.model.tree.n_leaves > 5


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ({"column": "age", "edges": [500]}, "would take one branch"),
        ({"column": "age", "groups": [["1"], ["2"]]}, "has no values to group"),
        ({"column": "region", "edges": [1]}, "takes no cut point"),
        ({"column": "region", "groups": [["x"], ["y"]]}, "has none of the values"),
    ],
)
def test_a_shape_that_does_not_fit_is_lost_with_its_reason(choice, words):
    for algorithm in ("c45", "compact", "chaid"):
        (lost,) = shaped(algorithm, [choice], table=people(n=60)).fit.lost
        assert words in str(lost.message)


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ({"column": "x", "edges": [1], "threshold": 1}, "only one of"),
        ({"edges": [1]}, "needs a column"),
        ({"column": "x", "edges": [1], "missing": 3}, "must number a branch"),
        ({"column": "x", "groups": [["a"], ["a"]]}, "no value twice"),
    ],
)
def test_a_malformed_shape_is_refused(choice, words):
    with pytest.raises(GainlyError, match=words):
        Recipe(target="y", tree={"forced": [choice]})


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_tree_that_is_built_by_hand_is_the_same_in_every_fold(algorithm):
    result = after(shaped(algorithm, []), STARTING_FROM_THE_ROOT)
    assert waits_for_a_split(result.model.tree, 0)
    result = after(result, forcing_split(best_branching(result, 0, "age").with_edges([40, 60])))
    n_first = result.model.tree.n_leaves
    regions = best_branching(result, 2, "region").with_groups([[0, 1], [2], [3, 4]])
    result = after(result, forcing_split(regions))
    assert result.model.tree.n_leaves == n_first + 2
    fold = fit(result.table, np.arange(0, 600, 2), result.recipe)
    assert not fold.lost
    assert fold.model.tree.branches.tolist() == result.model.tree.branches.tolist()
    rival = algorithms_tree(result, NO_CACHE, silently)
    assert rival.n_leaves <= result.model.tree.n_leaves
    assert rival.training > result.train.accuracy + 0.3  # It has found the column z.
    finished = after(result, changes_to_release(result.recipe, choices_at(result.fit, result.model, 1)))
    assert finished.model.split(1).feature.name == "z"
    assert waits_for_a_split(finished.model.tree, 3)


def test_missing_values_stay_with_their_branch_through_an_edit():
    branching = best_branching(shaped("chaid", []), 0, "age").with_edges([30, 50]).with_missing(1)
    assert branching.with_edges([20, 30, 50]).missing == 2
    assert branching.with_missing(3).with_edges([50]).missing == 2
    with pytest.raises(GainlyError, match="would take the branch over 500"):
        forcing_split(branching.with_edges([30, 500]))


def test_a_shape_follows_a_group_that_is_renamed():
    forced = [{"column": "region", "groups": [["north", "c"], ["d"], ["e"]]}]
    result = shaped("cart", forced, columns={"region": {"groups": {"north": ["a", "b"]}}})
    renamed = after(result, renaming_group(ColumnEditor(result, result.recipe, "region"), "north", "top"))
    assert renamed.recipe.tree.forced[0].groups[0] == ("top", "c")


def test_a_group_without_rows_predicts_as_its_parent_also_in_programs():
    rows = [("n", "a", "no")] * 30 + [("n", "b", "yes")] * 40 + [("n", "c", "no")] * 35
    table = pd.DataFrame(rows + [("s", "d", "yes")] * 30, columns=["r", "c", "y"])
    forced = [{"column": "r"}, {"path": [["r", "= n"]], "column": "c", "groups": list(map(list, "abcd"))}]
    model = train(table, Recipe(target="y", tree={"algorithm": "cart", "forced": forced}))
    new = pd.DataFrame({"r": "n", "c": ["d", "new"]})
    assert model.predict(new).tolist() == by_python(model, new.to_dict("records")) == ["no", "yes"]


def test_a_middle_range_and_an_empty_one_are_written_in_full():
    result = shaped("cart", [{"column": "age", "edges": [40.2, 40.7, 60], "missing": 2}], "regression")
    assert "age in (40.2, 40.7]: " in tree_text(result.model)
    assert "age in (40.7, 60] or missing" in tree_text(result.model)
    assert str(result.model.contents(2)) == "It holds no training rows."


def test_a_grouped_value_that_no_row_has_is_named():
    result = shaped("cart", [{"column": "region", "groups": [["a"], ["B"], ["c"]]}])
    assert "name “B”, which no training row has" in str(result.fit.warnings[0])


@pytest.mark.parametrize("algorithm", ["c45", "compact", "chaid"])
def test_a_branch_that_is_only_reshaped_keeps_its_choices(algorithm):
    result = after(shaped(algorithm, []), STARTING_FROM_THE_ROOT)
    result = after(result, forcing_split(best_branching(result, 0, "age").with_edges([40, 60])))
    result = after(
        result, forcing_split(best_branching(result, 2, "region").with_groups([[0], [1, 2, 3, 4]]))
    )
    result = after(result, changes_to_release(result.recipe, choices_at(result.fit, result.model, 3)))
    result = after(result, forcing_split(best_branching(result, 0, "age").with_edges([22, 42, 60])))
    tree = result.model.tree
    assert not result.fit.lost
    assert [waits_for_a_split(tree, node) for node in (1, 2, 3, 4)] == [True, True, False, False]
    assert result.model.split(3).subsets == ((0,), (1, 2, 3, 4))
    assert 2 in tree.column[tree.subtrees([4])]  # The algorithm has found the column z.
    assert tree.forced[[3, 4]].tolist() == [True, False]


def test_the_choices_under_a_lost_split_are_lost_with_it():
    result = shaped("cart", [AGES, REGIONS], columns={"age": {"edges": [50]}})
    (warning,) = result.fit.warnings
    assert str(warning).endswith("1 choice below it is lost with it.")


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_candidates_under_compact_count_what_the_gaps_tell(task):
    table = people(task)
    table["z"] = np.where(table["z"] > 0.5, np.nan, table["z"] * 1000 % 1)
    result = shaped("compact", [], task, table)
    best = ranked_candidates(explain_node(result.fit, result.model, 0))[0]
    target = result.model.tree.target
    statistics = best_branching(result, 0, "z").shape().statistics[:-1]
    gain = (
        target.weighted_impurity(result.model.tree.statistics)[0] - target.weighted_impurity(statistics).sum()
    )
    assert result.model.features[best.column].name == "z"
    assert float(str(best.score).split()[-1]) == pytest.approx(gain / len(table), abs=1e-4)
