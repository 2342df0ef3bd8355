"""The short cuts that kernels take change no result."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import trained

from gainly.core import Recipe, train
from gainly.core.explain.working.node import explain_node
from gainly.core.learners.splitter import root_node, split_rules, splitter_for
from gainly.core.preparing.ranks import ranked


@pytest.mark.parametrize(
    "tree", [{"algorithm": "c45"}, {"algorithm": "cart"}, {"algorithm": "cart", "criterion": "entropy"}]
)
@pytest.mark.parametrize("seed", range(20))
def test_bounds_pick_the_cut_that_scoring_every_cut_picks(seed, tree):
    random = np.random.default_rng(seed)
    n_rows, n_classes = random.choice([30, 300, 2000]), random.choice([2, 3, 12])
    classes = random.integers(n_classes, size=n_rows)
    table = pd.DataFrame(
        {
            f"x{scale}": (scale * (classes * seed / 40 + random.normal(size=n_rows))).round()
            for scale in (2, 20, 999)
        }
    )
    table = table.mask(random.random(table.shape) < 0.1 * (seed % 2))
    table["w"], table["y"] = (
        random.choice([1, 0.37, 50] if seed % 3 else [1], n_rows),
        [f"c{k}" for k in classes],
    )
    fitted = trained(table.to_csv(index=False), tree=tree | {"max_depth": 1}, weight="w").fit
    splitter = splitter_for(fitted.dataset, split_rules(fitted.recipe.tree))
    root = root_node(fitted.dataset, fitted.growing)
    bounded = splitter.scores_at(root).scores
    for column in range(3):
        traced = splitter.scores_at(root, column)
        assert (bounded.below[column], bounded.gain[column]) == (
            traced.scores.below[column],
            traced.scores.gain[column],
        )
        best = traced.cuts.gain[traced.cuts.admissible].max()
        assert bounded.gain[column] + bounded.penalty[column] == pytest.approx(best, abs=1e-6)


def test_a_kernel_is_compiled_anew_when_a_helper_in_another_file_changes(tmp_path):
    (tmp_path / "outer.py").write_text(
        "from gainly.core.kernels.compile import kernel\n"
        "from inner import number\n"
        "@kernel\n"
        "def answer():\n"
        "    return number()\n"
    )
    for number in (1, 22):
        (tmp_path / "inner.py").write_text(
            f"from gainly.core.kernels.compile import helper\n@helper\ndef number():\n    return {number}\n"
        )
        command = [sys.executable, "-c", "import outer; print(outer.answer())"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True) == f"{number}\n"


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "int64", "uint64", "float32", "float64"])
@pytest.mark.parametrize("spread", [3, 100, 30_000, 2**29, 2**40])
def test_each_way_of_ranking_numbers_agrees_with_sorting_them(dtype, spread):
    low = 0 if dtype.startswith("u") else -spread
    numbers = np.random.default_rng(0).integers(low, spread, 700).astype(dtype)
    values, codes = np.unique(numbers, return_inverse=True)
    assert [part.tolist() for part in ranked(numbers)] == [codes.tolist(), values.tolist()]


def test_whole_numbers_give_the_same_tree_in_one_block_as_column_by_column():
    random = np.random.default_rng(0)
    cells = random.integers(0, 9, (300, 70))
    block = pd.DataFrame(cells).add_prefix("x")
    apart = pd.DataFrame({name: block[name].to_numpy().copy() for name in block}, copy=False)
    shuffled = block[random.permutation(block.columns)][block.columns]
    labels = np.where(cells[:, 3] + cells[:, 66] > 8, "high", "low")
    rules = [
        train(frame.assign(y=labels), Recipe(target="y")).rules()
        for frame in (block, apart, shuffled, block.astype(float))
    ]
    assert ("x3 " in rules[0], "x66 " in rules[0], rules) == (True, True, [rules[0]] * 4)


@pytest.mark.parametrize("share_missing", [0, 0.05, 0.6])
def test_the_rows_found_for_a_node_weigh_what_the_grower_counted(share_missing):
    random = np.random.default_rng(1)
    table = pd.DataFrame({f"x{n}": random.choice(list("abcdefgh"[:n]), 400) for n in (2, 3, 5, 8)})
    table = table.mask(random.random(table.shape) < share_missing).assign(y=random.choice(["p", "q"], 400))
    fit = trained(table.to_csv(index=False), tree={"algorithm": "id3", "prune": "none"}).fit
    tree = fit.model.tree
    found = [explain_node(fit, fit.model, node).rows.weights.sum() for node in range(tree.n_nodes)]
    assert (tree.n_nodes > 50, found) == (True, pytest.approx(tree.weight.tolist()))
