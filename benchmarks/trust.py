"""The yardsticks, resampling and trends beside their peers, on one thread.

uv run --with lightgbm python benchmarks/trust.py SMALL_TREES_FOLDER
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import heading, print_machine, row, side_by_side, with_peak
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from small_trees import training_and_test
from training import use_threads

from gainly.core import Recipe, TreeClassifier, train
from gainly.core.evaluation.assessing.stability import SHARE_DRAWN, n_resamples, stability
from gainly.core.evaluation.run import Setup, run
from gainly.core.evaluation.trials import Workers
from gainly.core.learners.ensembles.cells import Binning
from gainly.core.learners.ensembles.learning import BOOSTING_ROUNDS, FOREST_TREES, boosting, forest
from gainly.core.learners.warmup import compile_all
from gainly.core.reading.frames import as_parquet
from gainly.core.reading.source import Source


def full_cart(table, labels):
    """The run of an unpruned CART tree on all the rows."""
    recipe = Recipe(target="y", tree={"algorithm": "cart", "prune": "none"}, evaluate={"method": "training"})
    return run(Setup(Source("table", as_parquet(table.assign(y=labels))), recipe))


def fit_ensemble(learn, result):
    """Fit a forest or boosting on a run's training rows, and predict ten rows."""
    dataset = result.fit.dataset
    binning = Binning.of(dataset)
    rows = binning.bins_of_dataset()
    learn(binning.cells(rows, binning.bins_of_table(result.table, np.arange(10))), dataset.outcomes, 2)


def speed(folder):
    """Time the forest, boosting and resampled trees on Adult, each beside its peer."""
    import lightgbm

    table, labels = training_and_test(folder, "adult")[0]
    one_hot = pd.get_dummies(table).to_numpy(np.float32)
    codes = pd.factorize(labels)[0]
    result = full_cart(table, labels)
    tenth = full_cart(table[::10], labels[::10])
    typed = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    settings = {
        "objective": "binary",
        "num_leaves": 8,
        "learning_rate": 0.03,
        "num_threads": 1,
        "verbose": -1,
        "bagging_fraction": 0.7,
        "bagging_freq": 1,
        "feature_fraction": 0.7,
    }

    def peer_resampling():
        for seed in range(n_resamples(result)):
            drawn = np.random.RandomState(seed).rand(len(codes)) < SHARE_DRAWN
            DecisionTreeClassifier().fit(one_hot[drawn], codes[drawn]).predict(one_hot[:5000])

    pairs = {
        "Forest, beside scikit-learn's": (
            partial(fit_ensemble, forest),
            lambda: RandomForestClassifier(FOREST_TREES).fit(one_hot, codes),
        ),
        "Boosting, beside LightGBM": (
            partial(fit_ensemble, boosting),
            lambda: lightgbm.train(settings, lightgbm.Dataset(typed, codes), BOOSTING_ROUNDS),
        ),
        "Resampled full CART trees, beside scikit-learn's": (
            lambda trained: stability(trained, Workers(1)),
            peer_resampling,
        ),
    }
    heading("On Adult", "Gainly, s", "Peer, s", "Peak MB", "On a tenth of the rows")
    for name, (own, peer) in pairs.items():
        peaks = []
        for trained in (result, tenth):
            peak = with_peak(partial(own, trained))[1]
            peaks.append(f"{peak:.0f}")
        own_seconds, peer_seconds = side_by_side(partial(own, result), peer, turns=1)
        row(name, f"{own_seconds:.2f}", f"{peer_seconds:.2f}", *peaks)


def trends(folder):
    """Compare the test AUC of trees that may rise with four of Adult's numbers, and never fall."""
    (table, labels), (test, test_labels) = training_and_test(folder, "adult")
    numbers = table.select_dtypes("number").columns
    rising = [numbers[place] for place in (0, 2, 3, 5)]
    cells = pd.get_dummies(pd.concat([table, test])).astype(np.float32)
    heading("Leaves", "Test AUC with four trends", "scikit-learn's `monotonic_cst`")
    for leaves in (8, 16, 32):
        tree = {"algorithm": "compact", "objective": "log_loss", "max_leaves": leaves}
        rules = {name: {"trend": "rises"} for name in rising}
        own = train(
            table.assign(y=labels), Recipe(target="y", tree=tree, columns=rules, positive=max(labels))
        )
        peer = DecisionTreeClassifier(
            criterion="entropy",
            max_leaf_nodes=leaves,
            monotonic_cst=cells.columns.isin(rising).astype(int),
            random_state=0,
        ).fit(cells[: len(table)], labels)
        is_positive = test_labels == max(test_labels)
        own_auc = roc_auc_score(is_positive, own.predict_proba(test)[max(labels)])
        peer_auc = roc_auc_score(is_positive, peer.predict_proba(cells[len(table) :])[:, 1])
        row(leaves, f"{own_auc:.3f}", f"{peer_auc:.3f}")


def memory_of_overall(folder):
    """Measure the time and memory of `overall` on a hundredth, a tenth and all of Adult.

    A tenth is taught by the ensembles, and the whole is searched as it is.
    """
    table, labels = training_and_test(folder, "adult")[0]
    heading("`overall` on Adult's rows", "Seconds", "Peak MB")
    for step in (100, 10, 1):
        work = partial(TreeClassifier("compact", objective="overall").fit, table[::step], labels[::step])
        peak = with_peak(work)[1]
        row(f"{len(table[::step]):,}", f"{side_by_side(work, turns=3)[0]:.2f}", f"{peak:.0f}")


def accuracy_of_objectives(folder):
    heading("Table", "Test accuracy of `overall`, mean over 4 to 64 leaves", "Of `errors`")
    for name in ("adult", "letter", "satellite"):
        training, test = training_and_test(folder, name)
        means = []
        for objective in ("overall", "errors"):
            accuracies = []
            for leaves in (4, 8, 16, 32, 64):
                tree = TreeClassifier("compact", max_leaves=leaves, objective=objective).fit(*training)
                accuracies.append(tree.score(*test))
            means.append(np.mean(accuracies))
        row(name, *(f"{100 * mean:.2f}" for mean in means))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_machine()
    compile_all()
    use_threads(1)
    for part in (speed, trends, memory_of_overall, accuracy_of_objectives):
        part(Path(sys.argv[1]))
