"""Missing as a value, and ordered categories, under every algorithm."""

import json

import pandas as pd
import pytest
from awkward import AWKWARD, awkward_table
from helpers import predicted, text_of, trained
from public import n_leaves, reloaded, saved_nodes

from gainly.core import GainlyError, Recipe, train
from gainly.core.explain.working.node import explain_node
from gainly.core.export.markdown import solution_markdown
from gainly.core.export.text import rules_text
from gainly.core.models.model_file import model_json
from gainly.core.recipe.algorithms import ALGORITHMS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
KEEP, LEVELS = {"keep_missing": True}, ["low", "medium", "high", "very high"]
SMALL = {"min_leaf": 2, "min_split": 4}  # CHAID's own sizes are for larger tables.
KINDS = [*((algorithm, {}) for algorithm in ALGORITHMS), ("cart", {"task": "regression"})]


def nodes_of(fitted):
    return json.loads(model_json(fitted))["nodes"]


def as_text(y, **columns):
    return pd.DataFrame({**columns, "y": y}).to_csv(index=False)


@pytest.mark.parametrize("algorithm", ["id3", "c45-textbook", "c45", "cart"])
def test_a_kept_gap_is_one_more_category_or_bin(algorithm):
    table = awkward_table(0, AWKWARD).drop(columns="select")
    edges = {"it's size": {"edges": [-0.5, 0.5], **KEEP}}
    kept = train(table, Recipe(target="y", other_columns=KEEP, columns=edges, tree={"algorithm": algorithm}))
    named = table.assign(**{"it's size": pd.cut(table["it's size"], [-9, -0.5, 0.5, 9]).astype(str)}).fillna(
        "gap"
    )
    plain = train(named, Recipe(target="y", tree={"algorithm": algorithm}))
    assert n_leaves(kept) == n_leaves(plain) > 5
    assert kept.predict_proba(table).to_numpy() == pytest.approx(plain.predict_proba(named).to_numpy())


@pytest.mark.parametrize(("algorithm", "keys"), KINDS)
@pytest.mark.parametrize(
    ("y", "rule"),
    [
        ([0, 0, 1, 1, 0], "or missing THEN y = 0"),
        ([0, 0, 1, 1, 1], "or missing THEN y = 1"),
        ([0, 0, 0, 0, 1], "x is missing THEN y = 1"),
    ],
)
def test_a_numbers_gaps_join_the_better_side_or_stand_alone(algorithm, keys, y, rule):
    text = as_text(y * 9, x=[1, 2, 3, 4, None] * 9)
    n_leaves = 3 if algorithm == "chaid" and "is missing" in rule else 2  # CHAID keeps two groups of numbers.
    for forced in ([], [{"column": "x"}]):
        result = trained(
            text, algorithm=algorithm, columns={"x": KEEP}, tree={"forced": forced, **SMALL}, **keys
        )
        assert (result.model.tree.n_leaves, rule in rules_text(result.model)) == (n_leaves, True)
        assert result.train.score == (0 if keys else 1)
    if "sums" in result.fit.learner.working:
        branches = explain_node(result.fit, result.model, 0).branches(0)
        assert branches.statistics == pytest.approx(result.model.tree.statistics[1:])
    assert "missing" in solution_markdown(result.fit)


@pytest.mark.parametrize(("algorithm", "keys"), KINDS)
def test_no_row_is_shared_out_and_the_file_keeps_that(algorithm, keys):
    table, new = awkward_table(0, AWKWARD[:7]), awkward_table(1, AWKWARD)
    table = table.assign(y=table["y"].map(AWKWARD.index), select=table["select"].fillna(0))
    model = train(table, Recipe(target="y", other_columns=KEEP, tree={"algorithm": algorithm}, **keys))
    nodes, loaded = saved_nodes(model), reloaded(model)
    assert all(node["weight"] % 1 == 0 and ("missing" in node) == ("children" in node) for node in nodes)
    assert loaded.predict(new).equals(model.predict(new))
    assert loaded.rules() == model.rules()


def test_the_last_branch_holds_the_gaps():
    result = trained(as_text(list("abc"), x=["u", "v", None]), columns={"x": KEEP})
    root = nodes_of(result.model)[0]
    assert (root["values"], root["missing"], root["missing_branch"]) == (["u", "v"], 2, True)
    assert predicted(result, "x,z\n,1\nnew,1\n")[0] == ["c", "a"]


@pytest.mark.parametrize(("algorithm", "keys"), KINDS)
def test_branches_keep_an_order_and_two_way_splits_join_only_neighbours(algorithm, keys):
    x = ["very high", "low", "high", "medium", None] * 12
    text = as_text([0, 0, 1, 1, 0] * 12, x=x)
    result = trained(text, algorithm=algorithm, columns={"x": {"order": LEVELS, **KEEP}}, tree=SMALL, **keys)
    assert result.train.score == (0 if keys else 1)
    assert result.model.tree.n_leaves == (5 if algorithm in ("id3", "c45-textbook", "c45") else 3)
    for node in nodes_of(result.model):
        listed = [*node.get("values", ()), *(value for subset in node.get("subsets", ()) for value in subset)]
        assert " ".join(listed) in " ".join(LEVELS)
    assert solution_markdown(result.fit)


def test_groups_lie_where_their_members_do():
    rule = {"order": LEVELS, "groups": {"top": ["very high", "high"]}}
    result = trained(as_text([0, 0, 1, 2], x=LEVELS[::-1]), columns={"x": rule})
    assert text_of(result) == "x = low: 2 (1)\nx = medium: 1 (1)\nx = top: 0 (2)\n"


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"order": [value.replace("medium", "meduim") for value in LEVELS]}, "lacks “medium”"),
        ({"order": LEVELS[1:]}, "lacks “low”"),
        ({"order": [*LEVELS, "low"]}, "“low” twice"),
        ({"fill": "low", **KEEP}, "cannot both keep"),
    ],
)
def test_bad_rules_are_named(rule, words):
    with pytest.raises(GainlyError, match=words):
        trained(as_text([0, 0, 1, 1], x=LEVELS), columns={"x": rule})
