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
    chosen_parts,
    heading,
    large_tables,
    print_machine,
    row,
    side_by_side,
    with_peak,
    with_seconds,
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
from gainly.core.reading.source import Source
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


def read_training_and_test(training_path, test_path, recipe):
    training = read_table(training_path, recipe)
    test = read_table(test_path, recipe)
    for table in training, test:  # Adult's test labels end in a dot.
        table[recipe.target] = table[recipe.target].cat.rename_categories(lambda label: label.rstrip("."))
    return training, test


def ready_arrays(training, test, recipe):
    """The training and test arrays for scikit-learn: categories one-hot, and pixels binarised if binned."""
    features = pd.get_dummies(pd.concat([training, test]).drop(columns=recipe.target)).to_numpy(np.float32)
    if recipe.other_columns:
        features = (features > recipe.other_columns.edges[0]).astype(np.float32)
    return np.asfortranarray(features[: len(training)]), features[len(training) :]


def seconds_in_kernels(work):
    """The seconds that a function spends in kernels: what would be left if Python and numpy took none."""
    times = []
    call = Kernel.__call__

    def timed(kernel, *arguments):
        result, kernel_seconds = with_seconds(lambda: call(kernel, *arguments))
        times.append(kernel_seconds)
        return result

    with patch.object(Kernel, "__call__", timed):
        work()
    return sum(times)


def compare(title, training, test, recipe):
    """Train on one table with Gainly and its peers, and print a row for each."""
    features, test_features = ready_arrays(training, test, recipe)
    classes, labels = pd.factorize(training[recipe.target].astype(str))
    actual = test[recipe.target].astype(str).to_numpy()
    peer = DecisionTreeClassifier(
        criterion="gini" if recipe.tree.algorithm == "cart" else "entropy", random_state=0
    )

    def train_own():
        return train(training, recipe)

    def train_peer():
        return peer.fit(features, classes)

    train(training.head(500), recipe)  # to load the kernels
    model, own_peak = with_peak(train_own)
    _, peer_peak = with_peak(train_peer)
    in_kernels = []
    own_seconds, peer_seconds, two_thread_seconds, _ = side_by_side(
        train_own,
        train_peer,
        lambda: on_two_threads(train_own),
        lambda: in_kernels.append(seconds_in_kernels(train_own)),
    )

    def line(tool, time, peak, nodes, accuracy):
        tree_cells = (f"{nodes:,}", f"{accuracy:.2%}") if nodes else ("", "")
        row(title, tool, f"{time:.3f}", f"{time / own_seconds:.1f}", peak, *tree_cells)

    right = model.predict(test) == actual
    peer_right = labels[peer.predict(test_features)] == actual
    line("Gainly", own_seconds, f"{own_peak:.0f}", model._fitted.tree.n_nodes, right.mean())
    line("Gainly's kernels alone", np.median(in_kernels), "", 0, 0)
    line("Gainly, two threads", two_thread_seconds, "", model._fitted.tree.n_nodes, right.mean())
    line("scikit-learn", peer_seconds, f"{peer_peak:.0f}", peer.tree_.node_count, peer_right.mean())
    if weka.PRESENT and recipe.tree.algorithm == "c45":
        time, nodes, accuracy = weka.j48(training, test, recipe.target)
        line("J48", time, "", nodes, accuracy)


def peers(folder):
    """Compare Gainly with scikit-learn and J48 on the large tables."""
    heading("Table", "Tool", "Seconds", "Times Gainly's", "Peak MB", "Nodes", "Test accuracy")
    binarised = Recipe.load(DATA / "mnist.json")
    census = Recipe(target="column42")
    mnist = read_training_and_test(folder / "mnist-train.csv.gz", folder / "mnist-test.csv.gz", binarised)
    compare("MNIST, binarised", *mnist, binarised)
    compare("Adult", *read_training_and_test(DATA / "adult.data.gz", DATA / "adult.test.gz", ADULT), ADULT)
    files = folder / "census-train.csv.gz", folder / "census-test.csv.gz"
    compare("Census-Income", *read_training_and_test(*files, census), census)
    compare("MNIST, unbinned", *mnist, Recipe(target="label"))


def cart(folder):
    """Compare Gainly's CART with scikit-learn's. Both trees are fully grown."""
    heading("Table", "Tool", "Seconds", "Times Gainly's", "Peak MB", "Nodes", "Test accuracy or R²")
    full = {("tree",): {"algorithm": "cart", "prune": "none"}}
    adult = changed(ADULT, full)
    digits = changed(Recipe(target="label"), full)
    compare("Adult", *read_training_and_test(DATA / "adult.data.gz", DATA / "adult.test.gz", adult), adult)
    compare(
        "MNIST, unbinned",
        *read_training_and_test(folder / "mnist-train.csv.gz", folder / "mnist-test.csv.gz", digits),
        digits,
    )
    compare_regression(changed(Recipe(target="y", task="regression"), full))


def compare_regression(recipe):
    """Print the rows of Gainly and scikit-learn on Friedman's first function."""
    n_training = 100_000
    X, y = make_friedman1(110_000, noise=1.0, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    features = np.asfortranarray(X[:n_training], np.float32)
    peer = DecisionTreeRegressor(random_state=0)

    def train_own():
        return train(table[:n_training], recipe)

    def train_peer():
        return peer.fit(features, y[:n_training])

    train(table[:500], recipe)  # to load the kernels
    own_seconds, peer_seconds = side_by_side(train_own, train_peer)
    model, own_peak = with_peak(train_own)
    _, peer_peak = with_peak(train_peer)
    for tool, time, peak, nodes, predicted in (
        ("Gainly", own_seconds, own_peak, model._fitted.tree.n_nodes, model.predict(table[n_training:])),
        ("scikit-learn", peer_seconds, peer_peak, peer.tree_.node_count, peer.predict(X[n_training:])),
    ):
        figures = (
            f"{time:.3f}",
            f"{time / own_seconds:.1f}",
            f"{peak:.0f}",
            f"{nodes:,}",
            f"{r2_score(y[n_training:], predicted):.3f}",
        )
        row("Friedman's first, 100,000 rows", tool, *figures)


def resampled(adult, n_rows):
    """Draw rows with replacement, and move each number by about a twentieth of its column's spread."""
    random = np.random.default_rng(0)
    table = adult.iloc[random.integers(len(adult), size=n_rows)].reset_index(drop=True)
    for name in adult.select_dtypes("number"):
        table[name] = (table[name] + random.normal(0, adult[name].std() / 20, n_rows)).round()
    return table


def scaling(_):
    """Measure how time and memory grow from 100,000 rows to a million."""
    heading("Adult rows", "Training, s", "On two threads, s", "Peak MB", "Nodes", "Predicting them, s")
    adult = read_table(DATA / "adult.data.gz", ADULT)
    train(adult, ADULT).predict(adult)

    def measure(table):
        model, peak = with_peak(lambda: train(table, ADULT))
        training, predicting, two_threads = side_by_side(
            lambda: train(table, ADULT),
            lambda: model.predict(table),
            lambda: on_two_threads(lambda: train(table, ADULT)),
        )
        row(
            f"{len(table):,}",
            f"{training:.2f}",
            f"{two_threads:.2f}",
            f"{peak:.0f}",
            f"{model._fitted.tree.n_nodes:,}",
            f"{predicting:.2f}",
        )
        return np.array([training, two_threads, peak])

    small = measure(resampled(adult, 100_000))
    large = measure(resampled(adult, 1_000_000))
    row("ratio", *(large / small).round(1), "", "")


def suggestion(_):
    """Time the search for a suggested tree on Adult. The test file only reports on what it chose."""
    labels = Recipe.load(DATA / "adult.json").columns["income"].as_dict()
    recipe = changed(ADULT, {("columns", "income"): labels})
    setup = Setup(Source.at(DATA / "adult.data.gz"), recipe, Source.at(DATA / "adult.test.gz"))
    start = run(setup)
    study, time = with_seconds(lambda: studies.suggest(start, Workers(2)))

    def adopted(point):
        return run(replace(setup, recipe=changed(recipe, study.changes[point])))

    small = [adopted(point) for point in study.points.index[study.points["nodes"] <= 200]]
    heading(f"Adult, searched in {time:.0f} s on two threads", "Nodes", "Test accuracy")
    for name, result in {
        "The defaults": start,
        "The suggestion": adopted(study.chosen),
        "The best point with up to 200 nodes": max(small, key=lambda trained: trained.test.accuracy),
    }.items():
        row(name, result.model.tree.n_nodes, f"{result.test.accuracy:.2%}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    use_threads(1)
    print_machine()
    for part in chosen_parts((peers, cart, scaling, suggestion), sys.argv[2:]):
        part(large_tables())
