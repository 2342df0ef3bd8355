"""The short cuts that kernels take change no result."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import trained

from gainly.core.learners.splitter import root_node, split_rules, splitter_for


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
