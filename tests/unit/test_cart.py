"""CART against rpart's recorded trees, scikit-learn, a slow version and Li Hang's worked example."""

import itertools
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
import pytest
import slow_cart
from helpers import predicted, sample_run, text_of, trained
from public import FIXTURES, saved_nodes
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from gainly.core import Recipe, TreeClassifier, TreeRegressor, train
from gainly.core.evaluation import studies
from gainly.core.evaluation.run import run
from gainly.core.evaluation.sequence import pruning_sequence
from gainly.core.evaluation.trials import Workers
from gainly.core.explain.working.formulas import impurity_formula, score_formulas
from gainly.core.explain.working.node import explain_node
from gainly.core.explain.working.subsets import subsets_tried
from gainly.core.learners.prune import by_cp
from gainly.core.models.node_tests import NodeTest, stack_tests
from gainly.core.models.tree import Tree
from gainly.core.preparing.binning import midpoint, midpoints
from gainly.core.recipe.schema import changed
from gainly.core.recipe.stop_reasons import StopReason

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RECORDED = sorted((FIXTURES / "rpart").glob("*.csv.gz"))


def goes_left(node, frame):
    cells = frame[node["column"]]
    return cells <= node["threshold"] if "threshold" in node else cells.isin(node["subsets"][0])


def exact_rows(frame):
    return [
        (cells, Fraction(cells.get("w", 1)))
        for cells in frame.astype(object).where(frame.notna(), None).to_dict("records")
    ]


def parts_equal_means(rows, side):
    """Whether a split runs between two categories that tie in the order by mean.

    Either may come first, and a minimum leaf can then allow a cut in one order that it forbids in the other.
    """
    for name in rows.select_dtypes("str").columns if rows["y"].dtype.kind in "if" else ():
        one, other = (rows[part].groupby(name)["y"].mean() for part in (side, ~side))
        if not set(one.index) & set(other.index) and set(one) & set(other):
            return True
    return False


def ties_against(frame, fit, criterion, peer_sides):
    """Walk both trees. Where they part the rows differently, prove a tie, and go on with the peer's parts.

    `peer_sides(rows, depth)` says which of a node's rows the peer sends left, or None at its leaves.
    """
    pending, ties = [(frame, 0, fit(frame), 0)], 0
    for rows, depth, nodes, position in pending:
        if (theirs := peer_sides(rows, depth)) is None:
            continue
        node = nodes[position]
        ours = goes_left(node, rows) if "column" in node else None
        if ours is not None and (ours.equals(theirs) or ours.equals(~theirs)):
            pending += [
                (rows[side], depth + 1, nodes, child)
                for side, child in zip((ours, ~ours), node["children"], strict=True)
            ]
            continue
        scores = [
            0
            if side is None
            else slow_cart.saved([exact_rows(rows[side]), exact_rows(rows[~side])], criterion)
            for side in (ours, theirs)
        ]
        is_tie = scores[0] == (pytest.approx(scores[1], abs=1e-11) if criterion != "gini" else scores[1])
        assert is_tie or parts_equal_means(rows, theirs)
        ties += 1
        pending += [(rows[side], depth + 1, fit(rows[side]), 0) for side in (theirs, ~theirs)]
    return ties


def recorded(path):
    frame = pd.read_csv(path)
    leaves = frame.filter(like="rpart ")
    table = frame.drop(columns=leaves.columns)
    criterion = (
        "squared_error" if table["y"].dtype.kind in "if" else "entropy" if "entropy" in path.name else "gini"
    )

    def fit(rows, **tree):
        keys = {"task": "regression"} if criterion == "squared_error" else {}
        tree = {"algorithm": "cart", "criterion": criterion, "min_leaf": 1 if "w" in table else 3, **tree}
        return train(rows, Recipe(target="y", weight="w" if "w" in table else None, tree=tree, **keys))

    return table, leaves, criterion, fit


def rpart_sides(leaves):
    def sides(rows, depth):
        paths = [f"{leaf:b}"[1:] for leaf in leaves[rows.index]]
        return (
            pd.Series([path[depth] == "0" for path in paths], rows.index) if len(paths[0]) > depth else None
        )

    return sides


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: path.name)
def test_rpart_splits_the_same_but_at_exact_ties(path):
    table, leaves, criterion, fit = recorded(path)
    ties = ties_against(
        table, lambda rows: saved_nodes(fit(rows, prune="none")), criterion, rpart_sides(leaves["rpart 0"])
    )
    assert ties < leaves["rpart 0"].nunique() / 2


def rparts_tree(leaves, fit):
    """Its grown tree in Gainly's form, and the node numbers. Sorting them puts them in level order."""
    numbers = sorted({leaf >> shift for leaf in leaves for shift in range(leaf.bit_length())})
    is_split, n = np.array([2 * number in numbers for number in numbers]), len(numbers)
    dataset, target = fit.dataset, fit.model.tree.target
    inside = (np.array([f"{leaf:b}".startswith(f"{number:b}") for leaf in leaves]) for number in numbers)
    statistics = [target.tally(dataset.outcomes, rows * 1, 2, dataset.data.n_classes)[1] for rows in inside]
    tests = stack_tests([NodeTest(0, [0.0]) if splits else NodeTest() for splits in is_split])
    stop = np.where(is_split, StopReason.SPLIT, StopReason.UNKNOWN)
    return Tree.unpruned(target, np.array(statistics), tests, 2 * is_split, stop, np.zeros(n, bool)), numbers


def test_rparts_own_trees_are_pruned_as_rpart_prunes_them_or_to_a_lower_cost():
    """rpart finds a split's cp by looking one level down, so it can miss the subtree of least cost."""
    n_same = 0
    for path in RECORDED:
        table, leaves, criterion, _ = recorded(path)
        task = "regression" if criterion == "squared_error" else "classification"
        keys = {"target": "y", "task": task, "algorithm": "cart"} | ({"weight": "w"} if "w" in table else {})
        tree, numbers = rparts_tree(
            leaves["rpart 0"].tolist(), trained(table.to_csv(index=False), **keys).fit
        )
        for cp in (0.002, 0.01, 0.03):
            pruned = by_cp(tree, cp)
            ours = np.flatnonzero(pruned.live & (pruned.stop > 0)).tolist()
            theirs = sorted(map(numbers.index, set(leaves[f"rpart {cp}"])))
            costs = [tree.loss[nodes].sum() + cp * tree.loss[0] * len(nodes) for nodes in (ours, theirs)]
            assert ours == theirs or costs[0] < costs[1] - 1e-6, (path.name, cp)
            n_same += ours == theirs
    assert n_same == 41


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize("seed", range(4))
def test_scikit_learn_splits_the_same_but_at_exact_ties(seed, criterion):
    random = np.random.RandomState(seed)
    X = pd.DataFrame(random.randint(0, 400, (500, 4)) / 8, columns=list("abcd"))
    y = X["a"] / 10 + np.sin(X["b"] / 5) + random.randn(500) / 2
    y = y if criterion == "squared_error" else y.round().clip(1, 4).astype(int)
    weights = random.randint(4, 12, 500) / 4 if seed % 2 else np.ones(500)
    kinds = (
        (DecisionTreeRegressor, TreeRegressor)
        if criterion == "squared_error"
        else (DecisionTreeClassifier, partial(TreeClassifier, criterion=criterion))
    )
    peer = kinds[0](criterion=criterion, random_state=0).fit(X, y, weights)
    paths = peer.decision_path(X).tolil().rows

    def sides(rows, depth):
        if len(paths[rows.index[0]]) > depth + 1:
            return pd.Series(
                [paths[row][depth + 1] == paths[row][depth] + 1 for row in rows.index], rows.index
            )
        return None

    def fit(rows):
        return saved_nodes(
            kinds[1]("cart", prune="none").fit(rows[list("abcd")], rows["y"], rows["w"]).model_
        )

    assert ties_against(X.assign(y=y, w=weights), fit, criterion, sides) < peer.get_n_leaves() * 0.7


def mixed_table(seed, is_number):
    random = np.random.RandomState(seed)
    frame = pd.DataFrame(
        {
            "flag": random.choice(["u", "v"], 60),
            "colour": random.choice(list("abcdef"), 60),
            "size": random.randint(0, 9, 60) * 1.0,
        }
    )
    y = frame["colour"].map(ord) % 3 + (frame["size"] > 4) + random.randint(0, 2, 60)
    frame = frame.mask(random.rand(60, 3) < 0.12 * (seed % 2))
    return frame.assign(
        y=y + random.randint(0, 8, 60) / 8 if is_number else (y % (2 + seed % 3)).map("c{}".format),
        w=random.randint(1, 4, 60),
    )


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize("seed", range(8))
def test_every_split_is_the_best_that_a_slow_search_finds(seed, criterion):
    frame = mixed_table(seed, criterion == "squared_error")
    task = "regression" if criterion == "squared_error" else "classification"
    tree = {"algorithm": "cart", "criterion": criterion, "prune": "none", "max_depth": 3}
    nodes = saved_nodes(train(frame, Recipe(target="y", weight="w", task=task, tree=tree)))
    pending = [(nodes[0], exact_rows(frame))]
    for node, rows in pending:
        assert node["weight"] == pytest.approx(float(sum(weight for _, weight in rows)))
        best = slow_cart.most_saved(rows, ["flag", "colour", "size"], criterion)
        if "column" not in node:
            assert node["stop"] == "depth" or best < 1e-9
            continue
        known = [row for row in rows if row[0][node["column"]] is not None]
        lefts = goes_left(node, pd.DataFrame([cells for cells, _ in known])).tolist()
        sides = [
            [row for row, left in zip(known, lefts, strict=True) if left == side] for side in (True, False)
        ]
        assert float(slow_cart.saved(sides, criterion)) == pytest.approx(float(best))
        for side, child in zip(sides, node["children"], strict=True):
            share = sum(weight for _, weight in side) / sum(weight for _, weight in known)
            pending.append(
                (
                    nodes[child],
                    side
                    + [(cells, weight * share) for cells, weight in rows if cells[node["column"]] is None],
                )
            )
    assert len(pending) > 5


def test_li_hangs_gini_values():
    fit = sample_run("loan", algorithm="cart").fit
    root = explain_node(fit, fit.model, 0)
    found = [sorted(subsets_tried(root, column).table["impurity after"].round(2)) for column in range(4)]
    assert found == [[0.44, 0.44, 0.48], [0.32], [0.27], [0.32, 0.36, 0.47]]
    assert impurity_formula(root.tree.target, root.statistics).text == "Gini = 1 − (6/15)² − (9/15)² = 0.4800"
    assert [formula.text for formula in score_formulas(root, 2, root.branches(2))] == [
        "Gini after the split = 9/15 × 0.4444 + 6/15 × 0.0000 = 0.2667",
        "gain = 0.4800 − 0.2667 = 0.2133",
    ]


@pytest.mark.parametrize(("n_values", "n_classes"), [(5, 4), (12, 3), (20, 2), (20, 4), (20, 0)])
def test_the_best_of_the_subsets_listed_is_the_one_chosen(n_values, n_classes):
    random = np.random.RandomState(n_values)
    values = random.randint(n_values, size=900)
    y = (values * 7 + random.randint(3, size=900) * (random.rand(900) < 0.6)) % (n_classes or 11)
    text = pd.DataFrame({"x": [f"v{value}" for value in values], "y": y}).to_csv(index=False)
    fit = trained(text, algorithm="cart", **({} if n_classes else {"task": "regression"})).fit
    root = explain_node(fit, fit.grown_model, 0)
    assert subsets_tried(root, 0).table["gain"].iloc[0] == pytest.approx(root.scored.scores.gain[0])


def test_a_category_that_did_not_reach_a_node_follows_the_larger_child():
    result = trained(
        "a,b,y\n" + "p,u,0\n" * 2 + "p,v,1\n" * 3 + "q,w,2\n" * 4 + "q,v,2\n" * 4, algorithm="cart"
    )
    answers, warnings = predicted(result, "a,b\np,w\np,new\np,u\n")
    assert (answers, "1 of 3 rows met an unseen category" in warnings[0]) == (["1", "1", "0"], True)


def subtrees(tree, node=0):
    """(leaves, loss) of every way to prune."""
    below = (
        itertools.product(*(subtrees(tree, child) for child in tree.children(node)))
        if not tree.stop[node]
        else ()
    )
    return {(1, tree.loss[node]), *(tuple(map(sum, zip(*parts, strict=True))) for parts in below)}


@pytest.mark.parametrize(
    ("algorithm", "is_number"), [("id3", False), ("c45-textbook", False), ("cart", False), ("cart", True)]
)
@pytest.mark.parametrize("seed", range(3))
def test_cp_and_max_leaves_match_a_search_of_all_subtrees(seed, algorithm, is_number):
    text = mixed_table(seed, is_number).to_csv(index=False)

    def tree(**keys):
        task = "regression" if is_number else "classification"
        return trained(
            text,
            target="y",
            weight="w",
            task=task,
            algorithm=algorithm,
            tree={"max_depth": 3, "prune": "none", **keys},
        ).model.tree

    def size_and_loss(pruned):
        return pruned.n_leaves, pytest.approx(pruned.sum_over_leaves(pruned.loss)[0])

    whole = tree()
    every = subtrees(whole)
    for most in range(1, min(whole.n_leaves, 9)):
        assert size_and_loss(tree(max_leaves=most)) == min(
            (pair for pair in every if pair[0] <= most), key=lambda pair: (round(pair[1], 9), pair[0])
        )
    for cp in (0, 0.01, 0.05, 0.2):
        best = min(every, key=lambda pair: (round(pair[1] + cp * whole.loss[0] * pair[0], 9), pair[0]))
        assert size_and_loss(tree(prune="cp", cp=cp)) == best


@pytest.mark.parametrize("key", ["penguins", "cars", "titanic"])
def test_adopting_a_size_of_the_sequence_gives_that_size(key):
    result = sample_run(key, algorithm="cart")
    study = pruning_sequence(result, Workers())
    points = study.points
    assert (
        points["leaves"][0] == 1 and points["leaves"].is_monotonic_increasing and points["leaves"].is_unique
    )
    for position in {*range(min(len(points), 8)), len(points) - 1}:
        adopted = run(replace(result.setup, recipe=changed(result.recipe, study.changes[position])))
        assert adopted.model.tree.n_leaves == points["leaves"][position]
    limit = points["test"].min() + points["test_se"][points["test"].idxmin()]
    assert study.chosen == (points["test"] <= limit).idxmax() > 0


def test_the_sequence_is_cross_validated_as_a_sweep_of_cp_is():
    result = sample_run("titanic", algorithm="cart")
    result = run(replace(result.setup, recipe=changed(result.recipe, {("rows", "drop_missing"): True})))
    points = pruning_sequence(result, Workers()).points[::-1]
    swept = studies.sweep(result, "cp", points["cp"].tolist(), 10, Workers()).points
    assert points["test"].tolist() == pytest.approx((1 - swept["test"]).tolist())


def test_a_forced_path_through_a_subset_follows_its_values():
    forced = [{"column": "outlook"}, {"path": [["outlook", 'in ["rainy", "sunny"]']], "column": "windy"}]
    assert text_of(sample_run("weather", algorithm="cart", forced=forced)).startswith(
        "outlook in {sunny, rainy}\n|   windy = FALSE"
    )


def test_many_midpoints_are_the_same_as_one_at_a_time():
    random = np.random.RandomState(0)
    values = np.unique(
        np.concatenate(
            [
                random.randn(5000) * 10.0 ** random.randint(-30, 30, 5000),
                random.rand(5000).round(11),
                [0, 1, 1 + 2e-16, 1 + 5e-16],
            ]
        )
    )
    assert midpoints(values[:-1], values[1:]).tolist() == list(
        map(midpoint, values[:-1].tolist(), values[1:].tolist())
    )
