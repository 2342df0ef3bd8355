"""Until the kernels are compiled, small tables run as plain Python, and give the very same trees."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import sample_run, trained
from public import DATA

from gainly.core.kernels.compile import Kernel, interpreting_small_work
from gainly.core.models.model_file import model_json


def never():
    raise AssertionError("This needed the compiler.")


@pytest.fixture(autouse=True)
def as_if_no_kernel_were_loaded(monkeypatch):
    monkeypatch.setattr(Kernel, "is_loaded", False)


def outcome(result):
    return model_json(result.model), result.train.as_dict(), result.headline.as_dict()


@pytest.mark.parametrize("key", ["penguins", "titanic", "weather-numeric", "watermelon-missing", "cars"])
def test_samples(key):
    with interpreting_small_work(never):
        interpreted = sample_run(key)
    assert outcome(interpreted) == outcome(sample_run(key))


@pytest.mark.parametrize("seed", range(12))
def test_random_tables_with_gaps(seed):
    random, n = np.random.RandomState(seed), 300 if seed % 4 == 1 else 60
    columns = {
        "wide": random.normal(size=n).round(4),
        "narrow": random.randint(0, 9, n),
        "word": random.choice(list("abcdefghijklmno"[: 3 + seed]), n),
    }
    table = pd.DataFrame(columns).mask(random.random((n, 3)) < 0.1)
    flags = {f"flag {k}": random.choice(["u", "v"], n) for k in range(9 if n < 100 else 1)}
    table = table.assign(**flags, y=random.choice(list("pqr"[: 2 + seed % 2]), n))
    content = table.to_csv(index=False).encode()
    tree = {"algorithm": ["id3", "c45", "c45-textbook", "cart"][seed % 4], "max_depth": 5}
    with interpreting_small_work(never):
        interpreted = trained(content, tree=tree)
    assert outcome(interpreted) == outcome(trained(content, tree=tree))


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("seed", range(3))
def test_best_bins_and_regression_with_gaps(seed, task):
    random = np.random.RandomState(seed)
    table = pd.DataFrame(
        {"a": random.normal(size=80), "b": random.normal(size=80), "c": random.choice(list("uvwx"), 80)}
    )
    content = table.mask(random.random((80, 3)) < 0.1).assign(y=random.randint(0, 3, 80)).to_csv(index=False)
    keys = {"task": task, "columns": {"a": {"bins": {"method": "best"}}, "c": {"keep_missing": True}}}
    with interpreting_small_work(never):
        interpreted = trained(content, algorithm="cart", **keys)
    assert outcome(interpreted) == outcome(trained(content, algorithm="cart", **keys))


def test_a_large_table_waits_for_the_compiler():
    with interpreting_small_work(never), pytest.raises(AssertionError, match="needed the compiler"):
        sample_run("adult")


@pytest.mark.slow
def test_the_first_tree_needs_no_numba():
    code = f"""
import sys
from gainly.core import Recipe, read_table, train
from gainly.core.kernels.compile import interpreting_small_work
with interpreting_small_work(print):
    model = train(read_table({str(DATA / "penguins.csv")!r}), Recipe(target="species"))
print(len(model.classes), "numba" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "3 False\n"


@pytest.mark.slow
def test_the_server_answers_before_it_loads_numpy():
    code = "import sys, gainly.app, gainly.core.cli.main; print({'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
