"""Gainly beside scikit-learn's entropy tree and Weka's J48: warm, on one thread unless it says two.

python benchmarks/training.py FOLDER [peers] [cart] [scaling] [suggestion]
"""

import os
import sys
import warnings
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import weka
from measuring import (
    ROOT,
    heading,
    large_tables,
    print_machine,
    row,
    seconds,
    side_by_side,
    with_peak,
)
from sklearn.datasets import make_friedman1
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from gainly.core import Recipe, read_table, train
from gainly.core.evaluation import studies
from gainly.core.evaluation.run import Setup, run
from gainly.core.evaluation.trials import Workers
from gainly.core.kernels.compile import Kernel
from gainly.core.reading.sheet import Source
from gainly.core.recipe.schema import changed

DATA = ROOT / "data"
ADULT = Recipe(target="income", read=Recipe.load(DATA / "adult.json").read)


def use_threads(count):
    os.environ["GAINLY_THREADS"] = str(count)
    threadpool_limits(count)
    pa.set_cpu_count(count)
    pd.options.mode.max_threads = count


def on_two_threads(work):
    os.environ["GAINLY_THREADS"] = "2"
    work()
    os.environ["GAINLY_THREADS"] = "1"


def tables(training, test, recipe):
    first = read_table(training, recipe)
    second = read_table(test, recipe)
    for table in first, second:  # Adult's test labels end in a dot.
        table[recipe.target] = table[recipe.target].cat.rename_categories(lambda label: label.rstrip("."))
    return first, second


def ready_arrays(training, test, recipe):
    """Categories one-hot, and pixels binarised if the recipe bins them."""
    features = pd.get_dummies(pd.concat([training, test]).drop(columns=recipe.target)).to_numpy(np.float32)
    if recipe.other_columns:
        features = (features > recipe.other_columns.edges[0]).astype(np.float32)
    return np.asfortranarray(features[: len(training)]), features[len(training) :]


def seconds_in_kernels(work):
    """The time that would be left if Python and numpy took none."""
    times = []
    call = Kernel.__call__

    def timed(kernel, *arguments):
        found = []
        times.append(seconds(lambda: found.append(call(kernel, *arguments))))
        return found[0]

    with patch.object(Kernel, "__call__", timed):
        work()
    return sum(times)


def compare(title, training, test, recipe):
    features, test_features = ready_arrays(training, test, recipe)
    classes, labels = pd.factorize(training[recipe.target].astype(str))
    actual = test[recipe.target].astype(str).to_numpy()
    peer = DecisionTreeClassifier(
        criterion="gini" if recipe.tree.algorithm == "cart" else "entropy", random_state=0
    )
    works = (lambda: train(training, recipe)), (lambda: peer.fit(features, classes))
    train(training.head(500), recipe)
    (model, own_peak), (_, peer_peak) = map(with_peak, works)
    in_kernels = []
    own, other, shared, _ = side_by_side(
        *works, lambda: on_two_threads(works[0]), lambda: in_kernels.append(seconds_in_kernels(works[0]))
    )

    def line(tool, time, peak, nodes, accuracy):
        row(
            title,
            tool,
            f"{time:.3f}",
            f"{time / own:.1f}",
            peak,
            *((f"{nodes:,}", f"{accuracy:.2%}") if nodes else ("", "")),
        )

    right = model.predict(test) == actual
    peer_right = labels[peer.predict(test_features)] == actual
    line("Gainly", own, f"{own_peak:.0f}", model._fitted.tree.n_nodes, right.mean())
    line("Gainly's kernels alone", min(in_kernels), "", 0, 0)
    line("Gainly, two threads", shared, "", model._fitted.tree.n_nodes, right.mean())
    line("scikit-learn", other, f"{peer_peak:.0f}", peer.tree_.node_count, peer_right.mean())
    if weka.PRESENT and recipe.tree.algorithm == "c45":
        time, nodes, accuracy = weka.j48(training, test, recipe.target)
        line("J48", time, "", nodes, accuracy)


def peers(folder):
    heading("Table", "Tool", "Seconds", "Times Gainly's", "Peak MB", "Nodes", "Test accuracy")
    binarised = Recipe.load(DATA / "mnist.json")
    census = Recipe(target="column42")
    mnist = tables(folder / "mnist-train.csv.gz", folder / "mnist-test.csv.gz", binarised)
    compare("MNIST, binarised", *mnist, binarised)
    compare("Adult", *tables(DATA / "adult.data.gz", DATA / "adult.test.gz", ADULT), ADULT)
    files = folder / "census-train.csv.gz", folder / "census-test.csv.gz"
    compare("Census-Income", *tables(*files, census), census)
    compare("MNIST, unbinned", *mnist, Recipe(target="label"))


def cart(folder):
    """Both trees are fully grown."""
    heading("Table", "Tool", "Seconds", "Times Gainly's", "Peak MB", "Nodes", "Test accuracy or R²")
    full = {("tree",): {"algorithm": "cart", "prune": "none"}}
    adult = changed(ADULT, full)
    digits = changed(Recipe(target="label"), full)
    compare("Adult", *tables(DATA / "adult.data.gz", DATA / "adult.test.gz", adult), adult)
    compare(
        "MNIST, unbinned",
        *tables(folder / "mnist-train.csv.gz", folder / "mnist-test.csv.gz", digits),
        digits,
    )
    X, y = make_friedman1(110_000, noise=1.0, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    ready = np.asfortranarray(X[:100_000], np.float32)
    recipe = changed(Recipe(target="y", task="regression"), full)
    peer = DecisionTreeRegressor(random_state=0)
    works = (lambda: train(table[:100_000], recipe)), (lambda: peer.fit(ready, y[:100_000]))
    train(table[:500], recipe)
    ((model, own_peak), (_, peer_peak)), times = map(with_peak, works), side_by_side(*works)
    for tool, time, peak, nodes, predicted in (
        ("Gainly", times[0], own_peak, model._fitted.tree.n_nodes, model.predict(table[100_000:])),
        ("scikit-learn", times[1], peer_peak, peer.tree_.node_count, peer.predict(X[100_000:])),
    ):
        figures = (
            f"{time:.3f}",
            f"{time / times[0]:.1f}",
            f"{peak:.0f}",
            f"{nodes:,}",
            f"{r2_score(y[100_000:], predicted):.3f}",
        )
        row("Friedman's first, 100,000 rows", tool, *figures)


def resampled(adult, n_rows):
    """Drawn with replacement. Each number is moved by about a twentieth of its column's spread."""
    random = np.random.default_rng(0)
    table = adult.iloc[random.integers(len(adult), size=n_rows)].reset_index(drop=True)
    for name in adult.select_dtypes("number"):
        table[name] = (table[name] + random.normal(0, adult[name].std() / 20, n_rows)).round()
    return table


def scaling(_):
    heading("Adult rows", "Training, s", "On two threads, s", "Peak MB", "Nodes", "Predicting them, s")
    adult = read_table(DATA / "adult.data.gz", ADULT)
    train(adult, ADULT).predict(adult)

    def measure(table):
        model, peak = with_peak(lambda: train(table, ADULT))
        works = (lambda: train(table, ADULT)), (lambda: model.predict(table))
        times = side_by_side(*works, lambda: on_two_threads(works[0]))
        row(
            f"{len(table):,}",
            f"{times[0]:.2f}",
            f"{times[2]:.2f}",
            f"{peak:.0f}",
            f"{model._fitted.tree.n_nodes:,}",
            f"{times[1]:.2f}",
        )
        return np.array([times[0], times[2], peak])

    small = measure(resampled(adult, 100_000))
    large = measure(resampled(adult, 1_000_000))
    row("ratio", *(large / small).round(1), "", "")


def suggestion(_):
    """The test file is read only to report on what the search chose."""
    labels = Recipe.load(DATA / "adult.json").columns["income"].as_dict()
    recipe = changed(ADULT, {("columns", "income"): labels})
    setup = Setup(Source.at(DATA / "adult.data.gz"), recipe, Source.at(DATA / "adult.test.gz"))
    start = run(setup)
    found = []
    time = seconds(lambda: found.append(studies.suggest(start, Workers(2))))
    study = found[0]

    def adopted(point):
        return run(replace(setup, recipe=changed(recipe, study.changes[point])))

    small = [adopted(point) for point in study.points.index[study.points["nodes"] <= 200]]
    heading(f"Adult, searched in {time:.0f} s on two threads", "Nodes", "Test accuracy")
    for name, result in {
        "The defaults": start,
        "The suggestion": adopted(study.chosen),
        "The best point with up to 200 nodes": max(small, key=lambda own: own.test.accuracy),
    }.items():
        row(name, result.model.tree.n_nodes, f"{result.test.accuracy:.2%}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    use_threads(1)
    print_machine()
    for part in (peers, cart, scaling, suggestion):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(large_tables())
