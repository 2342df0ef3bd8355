"""`c45` grows the trees of Weka's J48, node for node."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import trained
from public import FIXTURES, shared

from gainly.core.kernels.growing.prune import ErrorPruning
from gainly.core.learners import prune
from gainly.core.models.model_file import model_json

OWN = sorted(path.stem for path in (FIXTURES / "j48/golden").iterdir())
PUBLIC = "adult breast-cancer contact-lenses diabetes iris labor penguins segment-challenge vote"


def assert_same(nodes, expected_root):
    pending = [(0, expected_root)]
    for position, expected in pending:
        node = nodes[position]
        assert node["weight"] == pytest.approx(expected["weight"], abs=2e-6)
        for key in ("prediction", "column", "threshold", "values"):
            assert node.get(key) == expected.get(key)
        pending += zip(node.get("children", []), expected.get("children", []), strict=True)


@pytest.mark.parametrize("name", [*OWN, *PUBLIC.split(), "weather-nominal", "weather-numeric"])
def test_golden_trees(name):
    folder = FIXTURES / "j48" if name in OWN else shared("c45")
    golden = json.loads((folder / f"golden/{name}.json").read_text("utf-8"))
    for expected in golden["runs"]:
        options = expected["options"] | {"prune": "error" if expected["options"]["prune"] else "none"}
        test = folder / "csv/adult-test.csv" if "test_correct" in expected else None
        table = folder / f"csv/{name}.csv"
        result = trained(table, test, algorithm="c45", tree=options, target=golden["target"])
        assert_same(json.loads(model_json(result.model))["nodes"], expected["tree"])
        tree = result.model.tree
        assert (tree.n_nodes, tree.n_leaves) == (expected["nodes"], expected["leaves"])
        assert result.train.correct == expected["train_correct"]
        assert (result.test and result.test.correct) == expected.get("test_correct")


@pytest.mark.parametrize("seed", range(40))
def test_a_raising_trial_may_skip_the_rows_that_stay(seed, monkeypatch):
    random = np.random.RandomState(seed)
    values = random.randint(0, 4, (400, 5))
    table = pd.DataFrame(values).mask(random.rand(400, 5) < 0.02 * (seed % 8)).add_prefix("x")
    table["class"] = (values[:, 1] > values[:, 3]) ^ (random.rand(400) < 0.25)
    text, rules = table.to_csv(index=False), {"x0": {"type": "category"}, "x3": {"type": "category"}}
    quick = trained(text, algorithm="c45", columns=rules).fit.pruned_tree
    monkeypatch.setattr(prune, "ErrorPruning", lambda *rule: ErrorPruning(*rule[:-1], np.zeros(400, bool)))
    thorough = trained(text, algorithm="c45", columns=rules).fit.pruned_tree
    assert (quick.column.tolist(), quick.stop.tolist()) == (thorough.column.tolist(), thorough.stop.tolist())
    assert quick.statistics == pytest.approx(thorough.statistics)
