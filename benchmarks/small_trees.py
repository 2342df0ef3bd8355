"""Compact trees beside other tools' trees of the same size.

python benchmarks/small_trees.py FOLDER SMALL_TREES_FOLDER [cells] [others] [ranking]
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import ROOT, heading, large_tables, print_machine, row, side_by_side
from sklearn import datasets
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier
from training import use_threads

from gainly.core import TreeClassifier, read_table

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def parted(path, target=None):
    table = read_table(path)
    labels = table.pop(target or table.columns[-1]).astype(str).to_numpy()
    return table, labels


def both(folder, name):
    return parted(folder / f"{name}-train.csv.gz"), parted(folder / f"{name}-test.csv.gz")


def cells(_, folder):
    heading("Table", "Leaves", "Training", "Best peer's", "Test", "Best peer's")
    peers = pd.read_csv(folder / "peers.csv")
    tests = []
    best = peers.groupby(["table", "max_leaves"])[["train", "test"]].max()
    for name in peers["table"].unique():
        training, test = both(folder, name)
        for leaves, peer in best.loc[name].iterrows():
            tree = TreeClassifier("compact", max_leaves=leaves).fit(*training)
            tests.append(100 * tree.score(*test))
            figures = 100 * tree.score(*training), peer["train"], tests[-1], peer["test"]
            row(name, leaves, *(f"{figure:.2f}" for figure in figures))
    row("Mean", "", "", "", f"{np.mean(tests):.2f}", f"{best['test'].mean():.2f}")
    table, labels = both(folder, "adult")[0]
    ready = np.asfortranarray(pd.get_dummies(table).to_numpy(np.float32))
    codes = pd.factorize(labels)[0]
    own, other = side_by_side(
        lambda: TreeClassifier("compact", max_leaves=32).fit(table, labels),
        lambda: DecisionTreeClassifier(random_state=0).fit(ready, codes),
    )
    print(
        f"\nAdult at 32 leaves: {own:.2f} s, {own / other:.1f} times scikit-learn's full tree ({other:.2f} s)"
    )


def bundled(loader):
    return loader(return_X_y=True, as_frame=True)


def titanic():
    table, labels = parted(ROOT / "data" / "titanic-train.csv", "Survived")
    return table.drop(columns=["PassengerId", "Name", "Ticket", "Cabin"]), labels


def others(large, _):
    """Tables that played no part in choosing the search's constants."""
    heading("Table", "Rows", "Leaves", "`compact`", "Cross-validated `cart`")
    census = parted(large / "census-test.csv.gz")
    cancer = bundled(datasets.load_breast_cancer)
    is_flipped = np.random.RandomState(0).rand(len(cancer[1])) < 0.2
    tables = {
        "Wine": bundled(datasets.load_wine),
        "Breast cancer": cancer,
        "The same, a fifth of the labels flipped": (cancer[0], cancer[1] ^ is_flipped),
        "Digits": bundled(datasets.load_digits),
        "Census-Income": (census[0][:3000], census[1][:3000]),
    }
    for name, (table, labels) in tables.items():
        for leaves in (6, 24):
            cart = GridSearchCV(
                TreeClassifier("cart", max_leaves=leaves), {"cp": [0.1, 0.03, 0.01, 0.003, 0]}, cv=3
            )
            trees = TreeClassifier("compact", max_leaves=leaves), cart
            scores = (cross_val_score(tree, table, labels, cv=FOLDS).mean() for tree in trees)
            row(name, f"{len(table):,}", leaves, *(f"{100 * score:.1f}" for score in scores))


def areas(training, test, leaves):
    own = TreeClassifier("compact", max_leaves=leaves, objective="log_loss").fit(*training)
    ready = pd.get_dummies(pd.concat([training[0], test[0]])).to_numpy(np.float32)
    peer = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=leaves, random_state=0)
    peer.fit(ready[: len(training[1])], training[1])
    shares = own.predict_proba(test[0]), peer.predict_proba(ready[len(training[1]) :])
    return [roc_auc_score(test[1], part[:, 1]) for part in shares]


def folded(table, labels):
    labels = np.asarray(labels)
    return [[(table.iloc[rows], labels[rows]) for rows in fold] for fold in FOLDS.split(table, labels)]


def ranking(large, folder):
    """Each cell has compact's test AUC, and then that of scikit-learn's best-first entropy tree."""
    heading("Table", "8 leaves", "16 leaves", "32 leaves")
    tables = {
        "Adult": [both(folder, "adult")],
        "Census-Income": [both(large, "census")],
        "Letter, vowels": [
            [(table, np.isin(labels, list("AEIOU"))) for table, labels in both(folder, "letter")]
        ],
        "Satellite, damp grey soil": [
            [(table, labels == "damp grey soil") for table, labels in both(folder, "satellite")]
        ],
        "Titanic": folded(*titanic()),
        "Breast cancer": folded(*bundled(datasets.load_breast_cancer)),
    }
    found = []
    for name, splits in tables.items():
        found.append([np.mean([areas(*split, leaves) for split in splits], axis=0) for leaves in (8, 16, 32)])
        row(name, *(f"{own:.3f}, {peer:.3f}" for own, peer in found[-1]))
    row("Mean", *(f"{own:.3f}, {peer:.3f}" for own, peer in np.mean(found, axis=0)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    use_threads(1)
    print_machine()
    for part in (cells, others, ranking):
        if part.__name__ in sys.argv[3:] or not sys.argv[3:]:
            part(large_tables(), Path(sys.argv[2]))
