"""Compact trees beside other tools' trees of the same size.

python benchmarks/small_trees.py FOLDER SMALL_TREES_FOLDER [cells] [others] [ranking]
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import ROOT, chosen_parts, heading, large_tables, print_machine, row, side_by_side
from sklearn import datasets
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier
from training import use_threads

from gainly.core import TreeClassifier, read_table

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def features_and_labels(path, target=None):
    """Read a table, and take out its target, which by default is the last column."""
    table = read_table(path)
    labels = table.pop(target or table.columns[-1]).astype(str).to_numpy()
    return table, labels


def training_and_test(folder, name):
    """Read a table's training file and its test file, each as features and labels."""
    return features_and_labels(folder / f"{name}-train.csv.gz"), features_and_labels(
        folder / f"{name}-test.csv.gz"
    )


def cells(_large_folder, folder):
    """Compare compact trees with the best recorded peer at each table and size, and time one on Adult."""
    heading("Table", "Leaves", "Training", "Best peer's", "Test", "Best peer's")
    peers = pd.read_csv(folder / "peers.csv")
    test_accuracies = []
    best = peers.groupby(["table", "max_leaves"])[["train", "test"]].max()
    for name in peers["table"].unique():
        training, test = training_and_test(folder, name)
        for leaves, peer in best.loc[name].iterrows():
            tree = TreeClassifier("compact", max_leaves=leaves).fit(*training)
            test_accuracies.append(100 * tree.score(*test))
            figures = 100 * tree.score(*training), peer["train"], test_accuracies[-1], peer["test"]
            row(name, leaves, *(f"{figure:.2f}" for figure in figures))
    row("Mean", "", "", "", f"{np.mean(test_accuracies):.2f}", f"{best['test'].mean():.2f}")
    table, labels = training_and_test(folder, "adult")[0]
    one_hot = np.asfortranarray(pd.get_dummies(table).to_numpy(np.float32))
    codes = pd.factorize(labels)[0]
    own_seconds, peer_seconds = side_by_side(
        lambda: TreeClassifier("compact", max_leaves=32).fit(table, labels),
        lambda: DecisionTreeClassifier(random_state=0).fit(one_hot, codes),
    )
    print(
        f"\nAdult at 32 leaves: {own_seconds:.2f} s, {own_seconds / peer_seconds:.1f} times "
        f"scikit-learn's full tree ({peer_seconds:.2f} s)"
    )


def bundled(loader):
    """The features and labels of one of scikit-learn's own tables."""
    return loader(return_X_y=True, as_frame=True)


def titanic():
    table, labels = features_and_labels(ROOT / "data" / "titanic-train.csv", "Survived")
    return table.drop(columns=["PassengerId", "Name", "Ticket", "Cabin"]), labels


def others(large_folder, _folder):
    """Compare with cross-validated CART, on tables that played no part in choosing the search's constants."""
    heading("Table", "Rows", "Leaves", "`compact`", "Cross-validated `cart`")
    census, census_labels = features_and_labels(large_folder / "census-test.csv.gz")
    cancer, cancer_labels = bundled(datasets.load_breast_cancer)
    is_flipped = np.random.RandomState(0).rand(len(cancer_labels)) < 0.2
    tables = {
        "Wine": bundled(datasets.load_wine),
        "Breast cancer": (cancer, cancer_labels),
        "The same, a fifth of the labels flipped": (cancer, cancer_labels ^ is_flipped),
        "Digits": bundled(datasets.load_digits),
        "Census-Income": (census[:3000], census_labels[:3000]),
    }
    for name, (table, labels) in tables.items():
        for leaves in (6, 24):
            cart = GridSearchCV(
                TreeClassifier("cart", max_leaves=leaves), {"cp": [0.1, 0.03, 0.01, 0.003, 0]}, cv=3
            )
            trees = TreeClassifier("compact", max_leaves=leaves), cart
            scores = (cross_val_score(tree, table, labels, cv=FOLDS).mean() for tree in trees)
            row(name, f"{len(table):,}", leaves, *(f"{100 * score:.1f}" for score in scores))


def aucs_on_test(training, test, leaves):
    """The test AUC of a compact tree, and that of scikit-learn's entropy tree with as many leaves."""
    training_table, training_labels = training
    test_table, test_labels = test
    own = TreeClassifier("compact", max_leaves=leaves, objective="log_loss").fit(*training)
    one_hot = pd.get_dummies(pd.concat([training_table, test_table])).to_numpy(np.float32)
    peer = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=leaves, random_state=0)
    peer.fit(one_hot[: len(training_labels)], training_labels)
    own_shares = own.predict_proba(test_table)[:, 1]
    peer_shares = peer.predict_proba(one_hot[len(training_labels) :])[:, 1]
    return [roc_auc_score(test_labels, own_shares), roc_auc_score(test_labels, peer_shares)]


def fold_pairs(table, labels):
    """For each fold, its training rows and its test rows, each as features and labels."""
    labels = np.asarray(labels)
    return [[(table.iloc[rows], labels[rows]) for rows in fold] for fold in FOLDS.split(table, labels)]


def ranking(large_folder, folder):
    """Compare test AUCs. Each cell has compact's, and then that of scikit-learn's best-first entropy tree."""
    heading("Table", "8 leaves", "16 leaves", "32 leaves")
    tables = {
        "Adult": [training_and_test(folder, "adult")],
        "Census-Income": [training_and_test(large_folder, "census")],
        "Letter, vowels": [
            [(table, np.isin(labels, list("AEIOU"))) for table, labels in training_and_test(folder, "letter")]
        ],
        "Satellite, damp grey soil": [
            [(table, labels == "damp grey soil") for table, labels in training_and_test(folder, "satellite")]
        ],
        "Titanic": fold_pairs(*titanic()),
        "Breast cancer": fold_pairs(*bundled(datasets.load_breast_cancer)),
    }
    aucs_by_table = []
    for name, splits in tables.items():
        aucs_by_size = []
        for leaves in (8, 16, 32):
            aucs_by_size.append(np.mean([aucs_on_test(*split, leaves) for split in splits], axis=0))
        aucs_by_table.append(aucs_by_size)
        row(name, *(f"{own:.3f}, {peer:.3f}" for own, peer in aucs_by_size))
    row("Mean", *(f"{own:.3f}, {peer:.3f}" for own, peer in np.mean(aucs_by_table, axis=0)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    use_threads(1)
    print_machine()
    for part in chosen_parts((cells, others, ranking), sys.argv[3:]):
        part(large_tables(), Path(sys.argv[2]))
