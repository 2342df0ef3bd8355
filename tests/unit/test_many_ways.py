"""Splits with more than two ranges or subsets. test_one_prediction.py takes them through the exports."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import trained
from three_ways import grow_three_ways

from gainly.core import GainlyError
from gainly.core.explain.rules import as_texts, rules
from gainly.core.learners.prune import by_cp, by_estimated_errors, to_size
from gainly.core.learners.splitter import root_node
from gainly.core.models.model_file import model_json, parse_model
from gainly.core.models.predicting import predict
from gainly.core.models.predicting import table_of_tested_columns as table_of

# The class depends on the third that x lies in, and in the middle third on the third that the letter does.
ROWS = [
    {
        "x": x,
        "letter": letter,
        "y": "low" if x <= 3 else "high" if x > 6 else "ABC"["abcdef".index(letter) // 2],
    }
    for x in range(1, 10)
    for letter in "abcdefef"
]


def usual_fit():
    content = pd.DataFrame(ROWS).to_csv(index=False)
    return trained(content, content, algorithm="c45").fit


def model_with(test, children):
    """A model of one split, from its keys in a model file and the classes of its children."""
    document = json.loads(model_json(usual_fit().model))
    classes = document["classes"]
    leaves = [
        {"weight": n, "class_weights": [n * (k == label) for k in classes], "prediction": label}
        for label, n in children
    ]
    weights = np.sum([leaf["class_weights"] for leaf in leaves], axis=0)
    root = {
        "weight": int(weights.sum()),
        "class_weights": weights.tolist(),
        "prediction": classes[weights.argmax()],
        "children": list(range(1, len(leaves) + 1)),
    }
    return parse_model(json.dumps(document | {"nodes": [root | test, *leaves]}).encode())


def labels(model, **columns):
    predicted = predict(model, table_of(model, pd.DataFrame(columns))).routes.predicted
    return [model.classes[k] for k in predicted]


def test_ranges_hold_their_upper_ends_and_read_as_rules():
    model = model_with({"column": "x", "thresholds": [3, 6]}, [("low", 2), ("A", 5), ("high", 3)])
    assert labels(model, x=[-1, 3, 3.01, 6, 6.01, None]) == ["low", "low", "A", "A", "high", "A"]
    assert [as_texts(rule.conditions) for rule in rules(model)] == [["x <= 3"], ["3 < x <= 6"], ["x > 6"]]
    assert [model.path_to(node)[0][1] for node in (1, 2, 3)] == ["<= 3", "in (3, 6]", "> 6"]
    assert model.node_at((("x", "in (3.0, 6.0]"),)) == 2
    assert json.loads(model_json(model))["nodes"][0]["thresholds"] == [3, 6]


def test_an_unnamed_value_takes_the_largest_subset_but_never_that_of_the_missing_values():
    test = {
        "column": "letter",
        "subsets": [["a"], ["b", "c"], ["d"], []],
        "missing": 3,
        "missing_branch": True,
    }
    model = model_with(test, [("A", 2), ("B", 3), ("C", 4), ("high", 9)])
    assert labels(model, letter=["a", "c", "d", "e", "new", None]) == ["A", "B", "C", "C", "C", "high"]
    assert [as_texts(rule.conditions)[0] for rule in rules(model)] == [
        "letter = a",
        "letter in {b, c}",
        "letter not in {a, b, c}",
        "letter is missing",
    ]
    assert [model.node_at(model.path_to(node)) for node in range(5)] == list(range(5))


@pytest.mark.parametrize(
    "test",
    [
        {"column": "x", "thresholds": [6, 3]},
        {"column": "x", "thresholds": [3, 3]},
        {"column": "x", "thresholds": [2, 3, 6]},
        {"column": "x", "thresholds": [3, 6], "threshold": 3},
        {"column": "letter", "subsets": [["a"], [], ["b"]]},
        {"column": "letter", "subsets": [["a"], ["b"], ["a"]]},
        {"column": "letter", "subsets": [["a"], ["b"]]},
    ],
)
def test_a_split_that_does_not_fit_its_children_is_refused(test):
    with pytest.raises(GainlyError, match="do not fit its column"):
        model_with(test, [("A", 2), ("B", 3), ("C", 4)])


def test_pruning_keeps_the_true_three_way_splits():
    fit = usual_fit()
    dataset, target = fit.dataset, fit.model.tree.target
    tree = grow_three_ways(dataset, fit.growing, target, depth=2, columns=[0, 1, 1, 1])
    assert tree.n_leaves == 9
    root = root_node(dataset, fit.growing)
    for pruned in (
        by_cp(tree, 0.01),
        to_size(tree, 6, tree.loss),
        by_estimated_errors(tree, dataset.data, root, 0.25, raising=True),
    ):
        model = replace(fit.model, tree=pruned.without_pruned())
        assert model.tree.branches.tolist() == [3, 0, 3, 0, 0, 0, 0]
        assert labels(model, **pd.DataFrame(ROWS).to_dict("list")) == [row["y"] for row in ROWS]
